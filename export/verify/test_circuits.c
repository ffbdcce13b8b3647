/* test_circuits.c: selecting the circuits for each kind of device, and scaling them to it. */
#include "export/verify/test_circuits.h"

#include "dynode/error.h"
#include "export/compact/evaluator.h"
#include "export/stimulus.h"

#include <math.h>
#include <string.h>

static const char series_resistor_text[] = {
#include "examples/series_resistor.cir.bytes"
};
static const char current_drive_text[] = {
#include "examples/current_drive.cir.bytes"
};
static const char anti_serial_text[] = {
#include "examples/anti_serial.cir.bytes"
};
static const char memory_cell_text[] = {
#include "examples/memory_cell.cir.bytes"
};
static const char inverter_text[] = {
#include "examples/inverter.cir.bytes"
};
static const char pund_text[] = {
#include "examples/pund.cir.bytes"
};

static const dn_test_circuit
    SERIES_RESISTOR = {"ngspice, behind a resistor", series_resistor_text, DN_NO_COLUMN, 1},
    CURRENT_DRIVE = {"ngspice, driven by a current", current_drive_text, DN_NO_COLUMN, 1},
    ANTI_SERIAL = {"ngspice, two anti-serial", anti_serial_text, DN_NO_COLUMN, 1},
    MEMORY_CELL = {"ngspice, 1T1R write and read", memory_cell_text, DN_READ_MARKER_COLUMN, 2004},
    INVERTER = {"ngspice, inverter", inverter_text, DN_DRAIN_VOLTAGE_COLUMN, 1},
    PUND = {"ngspice, PUND", pund_text, DN_NO_COLUMN, 2.5};

enum {
    TIME_UNITS_PER_PERIOD = 10,
    SAMPLES_PER_PERIOD = 100,
    MAX_TIME_CONSTANTS_PER_PERIOD = 1000000
};
/* The voltage across a series resistor at the peak current, as a fraction of the peak voltage. */
static const double SERIES_DROP = 0.3;

/* ngspice takes no step below 1e-11 of its largest, so it cannot resolve a switching event in a
 * much slower sweep, such as that of a model whose speed is assumed. */
static double select_period(const dn_compact_model *c) {
    double period = TIME_UNITS_PER_PERIOD;
    for (int i = 0; i < c->state.width; i++)
        if (c->states[i].max_rate > 0)
            period = fmin(period, MAX_TIME_CONSTANTS_PER_PERIOD / c->states[i].max_rate);
    return period * c->time_unit;
}

static void add_circuit(dn_test_plan *plan, const dn_test_circuit *circuit) {
    plan->circuits[plan->circuit_count++] = circuit;
}

/* Finds the currents that keep the voltage within its range at every state of the trajectory.
 * Returns the lowest slope of any of those I-V curves in siemens, and at most 0 unless all pass
 * through the origin. */
static double scan_curves(dn_test_plan *plan, dn_compact_evaluator *e) {
    enum { LEVEL_COUNT = 16, SAMPLE_STRIDE = 5 };
    const dn_compact_model *c = e->compact;
    double min_slope = INFINITY, limits[2] = {INFINITY, INFINITY};
    for (size_t k = 0; k < c->trajectory.sample_count; k += SAMPLE_STRIDE) {
        dn_compact_evaluator_load_sample(e, k);
        for (int side = 0; side < 2; side++) {
            const double step = (side ? plan->high : plan->low) / LEVEL_COUNT;
            double previous = 0;
            for (int level = 0; level <= LEVEL_COUNT; level++) {
                dn_compact_evaluator_set_bias(e, step * level);
                const double current = dn_compact_evaluator_run(e)[0] * c->output_scales[0];
                if (level == 0 && fabs(current) > 1e-12 * c->output_scales[0])
                    min_slope = fmin(min_slope, 0);
                if (level > 0 && step != 0)
                    min_slope = fmin(min_slope, (current - previous) / step);
                previous = current;
            }
            limits[side] = fmin(limits[side], fabs(previous));
        }
    }
    plan->low_current = -limits[0];
    plan->high_current = limits[1];
    return min_slope;
}

/* Omits the circuits that have no unique solution: a current determines the voltage only on a
 * rising I-V curve, and a series resistance must be smaller than any negative resistance. */
static void plan_two_terminal(dn_test_plan *plan, dn_compact_evaluator *e) {
    const dn_compact_model *c = e->compact;
    plan->low = fmin(plan->low, 0);
    plan->high = fmax(plan->high, 0);
    const double min_slope = scan_curves(plan, e);
    plan->resistance = SERIES_DROP / fmax(c->conductance_scale, -2 * min_slope);
    add_circuit(plan, &SERIES_RESISTOR);
    if (dn_has_charge(c, 0)) {
        add_circuit(plan, &PUND);
        return;
    }
    if (min_slope > 0)
        add_circuit(plan, &CURRENT_DRIVE);
    if (min_slope > 0 && plan->low < 0 && plan->high > 0)
        add_circuit(plan, &ANTI_SERIAL);
    if (dn_has_non_volatile_state(c))
        add_circuit(plan, &MEMORY_CELL);
}

static void plan_transistor(dn_test_plan *plan, const dn_compact_model *c) {
    plan->supply = c->drain_bias;
    if (c->pins.drain_input) {
        const dn_input_info range = dn_get_stimulus_range(c->model, c->pins.drain_input);
        plan->supply = range.maximum >= -range.minimum ? range.maximum : range.minimum;
    }
    plan->resistance = fabs(plan->supply) / (SERIES_DROP * c->output_scales[0]);
    if (plan->supply != 0)
        add_circuit(plan, &INVERTER);
}

dn_status dn_plan_test_circuits(const dn_export_context *context, dn_test_plan *plan,
                                dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const dn_compact_model *c = &context->compact;
    const dn_input_info range = dn_get_stimulus_range(c->model, 0);
    *plan = (dn_test_plan){context, .period = select_period(c), .low = range.minimum,
                           .high = range.maximum};
    /* The library interpolates a delay line on its own grid, not at the simulator's time points. */
    if (c->pins.terminals == DN_SIGNAL_BLOCK || c->model->timing.tap_count > 1)
        return DN_OK;
    dn_compact_evaluator evaluator;
    DN_TRY(dn_compact_evaluator_init(&evaluator, c, &c->graph, c->resistive_output, &scratch, err));
    dn_compact_evaluator_load_sample(&evaluator, 0);
    dn_compact_evaluator_set_bias(&evaluator, 0);
    for (int i = 0; i < c->inputs.width; i++)
        plan->inputs[i] = evaluator.inputs[i] * c->input_scales[i];
    if (c->pins.terminals == DN_TRANSISTOR)
        plan_transistor(plan, c);
    else
        plan_two_terminal(plan, &evaluator);
    return DN_OK;
}

static void write_device(FILE *stream, const dn_test_plan *plan) {
    const dn_export_context *context = plan->context;
    const dn_pins *pins = &context->compact.pins;
    const bool is_osdi = context->options.target == DN_EXPORT_OSDI;
    if (is_osdi)
        fprintf(stream, ".control\npre_osdi %s\n.endc\n.model under_test %s\n",
                context->include_path, context->result.name);
    else
        fprintf(stream, ".include \"%s\"\n", context->include_path);
    fprintf(stream, ".subckt device_under_test %s\n%s %s %s\n",
            pins->terminals == DN_TRANSISTOR ? "d g s" : "p n", is_osdi ? "N1" : "X1",
            context->result.pins, is_osdi ? "under_test" : context->result.name);
    for (int i = 1; i < context->compact.inputs.width; i++)
        if (i != pins->temperature_input && i != pins->drain_input)
            fprintf(stream, "V%d %s 0 %.15g\n", i, pins->names[pins->inputs[i].plus],
                    plan->inputs[i]);
    fputs(".ends\n", stream);
    if (pins->temperature_input)
        fprintf(stream, ".temp %.15g\n",
                plan->inputs[pins->temperature_input] + pins->temperature_offset - DN_ZERO_CELSIUS);
    if (dn_requires_gear_method(&context->compact))
        fputs(".options method=gear\n", stream);
}

dn_status dn_write_test_netlist(FILE *stream, const void *user_data, dn_error *err) {
    (void)err;
    const dn_test_netlist *netlist = user_data;
    const dn_test_plan *plan = netlist->plan;
    fprintf(stream, "* %s\n", netlist->circuit->tool);
    write_device(stream, plan);

    fprintf(stream,
            ".param period=%.15g steps=%d low=%.15g high=%.15g resistance=%.15g\n"
            ".param low_current=%.15g high_current=%.15g read_voltage=%.15g supply=%.15g\n%s",
            plan->period, SAMPLES_PER_PERIOD * plan->context->steps_per_sample, plan->low,
            plan->high, plan->resistance, plan->low_current, plan->high_current,
            plan->context->compact.read_voltage, plan->supply,
            strstr(netlist->circuit->netlist, "\n* Circuit\n"));
    return DN_OK;
}
