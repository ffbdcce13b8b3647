/* pins.c: the pins of each kind of device. */
#include "export/compact/pins.h"

#include "datasets/column_names.h"
#include "datasets/terminals.h"
#include "dynode/error.h"
#include "dynode/util/memory.h"

#include <stdio.h>
#include <string.h>

static int add_pin(dn_pins *pins, const char *name) {
    snprintf(pins->names[pins->count], DN_PIN_NAME_SIZE, "%s", name);
    return pins->count++;
}

static dn_port add_signal_port(dn_pins *pins, const char *role, size_t index) {
    char name[DN_PIN_NAME_SIZE];
    snprintf(name, sizeof name, "%s%zu", role, index);
    return (dn_port){add_pin(pins, name), DN_GROUND_PIN};
}

static bool is_per_area(const dn_label *label) {
    return strcmp(strchrnul(label->unit, '/'), "/m2") == 0;
}

/* Returns DN_PORT_VOLTAGE if the label determines no current. */
static dn_port_quantity get_quantity(const dn_label *label) {
    static const char *const units[] = {[DN_PORT_CURRENT] = "A",
                                        [DN_PORT_CONDUCTANCE] = "S",
                                        [DN_PORT_RESISTANCE] = "Ohm",
                                        [DN_PORT_CAPACITANCE] = "F",
                                        [DN_PORT_CHARGE] = "C"};
    if (!*label->unit)
        return dn_is_capacitance(label) ? DN_PORT_CAPACITANCE : DN_PORT_CURRENT;
    for (dn_port_quantity quantity = DN_PORT_CURRENT; quantity < DN_ARRAY_LENGTH(units); quantity++)
        if (strcmp(label->unit, units[quantity]) == 0 ||
            (is_per_area(label) && quantity != DN_PORT_RESISTANCE &&
             label->unit[0] == units[quantity][0] && label->unit[1] == '/'))
            return quantity;
    return DN_PORT_VOLTAGE;
}

/* A model stored as a signal block is a device if its units admit no other reading. A current is
 * ambiguous, because it may flow through other terminals than those of the voltage. */
static dn_terminals select_terminals(const dn_model_info *info, const dn_export_options *options) {
    const dn_label *input = info->signals.inputs, *output = info->signals.outputs;
    if (options->override_terminals)
        return options->terminals;
    const dn_port_quantity quantity = get_quantity(output);
    if (info->terminals != DN_SIGNAL_BLOCK || strcmp(input->unit, "V") != 0 ||
        quantity == DN_PORT_VOLTAGE || (quantity == DN_PORT_CURRENT && options->area == 0))
        return info->terminals;
    return dn_is_gate_name(input->name) && quantity < DN_PORT_CAPACITANCE ? DN_TRANSISTOR
                                                                          : DN_TWO_TERMINAL;
}

static dn_status check_units(const dn_pins *pins, const dn_signals *signals, dn_error *err) {
    const dn_label *input = signals->inputs, *output = signals->outputs;
    const bool is_transistor = pins->terminals == DN_TRANSISTOR;
    if (dn_is_unit_compatible(input, "V") && dn_is_current_output(pins, 0) &&
        !(is_transistor && dn_is_charge_output(pins, 0)))
        return DN_OK;
    return dn_fail(err, DN_ERR_DATA,
                   "a device with terminals requires an input in V and an output in A, S%s; got "
                   "input '%s' (%s) and output '%s' (%s). Use options.terminals=signal",
                   is_transistor ? " or Ohm" : ", Ohm, F, C or C/m2", input->name, input->unit,
                   output->name, output->unit);
}

static void assign_inputs(dn_pins *pins, const dn_signals *signals) {
    for (size_t i = pins->terminals != DN_SIGNAL_BLOCK; i < signals->input_count; i++) {
        const dn_label *input = &signals->inputs[i];
        const bool is_celsius = strcmp(input->unit, "degC") == 0;
        if (dn_lacks_drain_input(pins) && dn_is_drain_voltage(input)) {
            pins->drain_input = (int)i;
            pins->inputs[i] = pins->outputs[0];
        } else if (i > 0 && !pins->temperature_input &&
                   (is_celsius || strcmp(input->unit, "K") == 0)) {
            pins->temperature_input = (int)i;
            pins->temperature_offset = is_celsius ? DN_ZERO_CELSIUS : 0;
        } else {
            pins->inputs[i] = add_signal_port(pins, "in", i);
        }
    }
}

static bool is_gate_output(const dn_label *label) {
    return dn_is_gate_name(label->name) ||
           dn_contains_word(label->name, "ig igs qg qgs cg cgs cgg") ||
           dn_matches_letters(label->name, "ig igs qg qgs cg cgs cgg");
}

/* The gate port takes one output that determines a current and one that determines a charge. */
static void assign_outputs(dn_pins *pins, const dn_signals *signals) {
    bool is_assigned[2] = {false};
    for (size_t i = pins->terminals != DN_SIGNAL_BLOCK; i < signals->output_count; i++) {
        const dn_port_quantity quantity = get_quantity(&signals->outputs[i]);
        bool *is_kind_assigned = &is_assigned[quantity >= DN_PORT_CAPACITANCE];
        if (pins->terminals == DN_TRANSISTOR && is_gate_output(&signals->outputs[i]) &&
            quantity != DN_PORT_VOLTAGE && !*is_kind_assigned) {
            *is_kind_assigned = true;
            pins->quantities[i] = quantity;
            pins->outputs[i] = pins->inputs[0];
        } else {
            pins->outputs[i] = add_signal_port(pins, "out", i);
        }
    }
}

static dn_status apply_area(dn_pins *pins, const dn_signals *signals, double area, dn_error *err) {
    bool is_area_used = false;
    for (size_t i = 0; i < signals->output_count; i++) {
        const dn_label *output = &signals->outputs[i];
        const bool needs_area = dn_is_current_output(pins, i) && is_per_area(output);
        if (needs_area && area == 0)
            return dn_fail(err, DN_ERR_ARG,
                           "output '%s' is in %s; set options.area to the device area in square "
                           "metres, or use options.terminals=signal",
                           output->name, output->unit);
        pins->output_factors[i] = needs_area ? area : 1;
        is_area_used |= needs_area;
    }
    if (area != 0 && !is_area_used)
        return dn_fail(err, DN_ERR_ARG,
                       "options.area=%g requires a device whose output is per square metre; output "
                       "'%s' is in '%s'",
                       area, signals->outputs[0].name, signals->outputs[0].unit);
    return DN_OK;
}

dn_status dn_assign_pins(dn_pins *pins, const dn_model_info *info, const dn_export_options *options,
                         dn_error *err) {
    *pins = (dn_pins){.terminals = select_terminals(info, options)};
    if (pins->terminals == DN_TWO_TERMINAL) {
        const int p = add_pin(pins, "p"), n = add_pin(pins, "n");
        pins->inputs[0] = pins->outputs[0] = (dn_port){p, n};
    } else if (pins->terminals == DN_TRANSISTOR) {
        const int d = add_pin(pins, "d"), g = add_pin(pins, "g"), s = add_pin(pins, "s");
        pins->inputs[0] = (dn_port){g, s};
        pins->outputs[0] = (dn_port){d, s};
    }
    if (pins->terminals != DN_SIGNAL_BLOCK) {
        pins->quantities[0] = get_quantity(info->signals.outputs);
        DN_TRY(check_units(pins, &info->signals, err));
    }
    assign_inputs(pins, &info->signals);
    assign_outputs(pins, &info->signals);
    return apply_area(pins, &info->signals, options->area, err);
}
