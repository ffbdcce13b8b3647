/* interface_comment.c: describing the pins, the parameters and the probes of a circuit model. */
#include "export/circuit/interface_comment.h"

#include "export/datasheet.h"
#include "export/instance_parameters.h"

#include <math.h>

static void print_inputs(FILE *stream, const char *prefix, const dn_compact_model *compact) {
    const dn_pins *pins = &compact->pins;
    for (size_t i = 0; i < compact->model->info.signals.input_count; i++)
        if (dn_is_temperature_input(pins, i))
            fprintf(stream, "%sInput %zu is the simulator's temperature.\n", prefix, i);
        else
            fprintf(stream, "%sInput %zu is V(%s,%s).\n", prefix, i,
                    dn_get_pin_name(pins, pins->inputs[i].plus),
                    dn_get_pin_name(pins, pins->inputs[i].minus));
}

static void print_output(FILE *stream, const char *prefix, const dn_compact_model *compact,
                         size_t index) {
    static const char *const quantity_names[] = {[DN_PORT_CURRENT] = "current",
                                                 [DN_PORT_CONDUCTANCE] = "conductance",
                                                 [DN_PORT_RESISTANCE] = "resistance",
                                                 [DN_PORT_CAPACITANCE] = "capacitance C",
                                                 [DN_PORT_CHARGE] = "charge"};
    const dn_pins *pins = &compact->pins;
    const char *plus = dn_get_pin_name(pins, pins->outputs[index].plus);
    const char *minus = dn_get_pin_name(pins, pins->outputs[index].minus);
    fprintf(stream, "%sOutput %zu", prefix, index);
    if (!dn_is_current_output(pins, index)) {
        fprintf(stream, " is V(%s,%s), at one volt per SI unit.\n", plus, minus);
        return;
    }
    if (pins->output_factors[index] != 1)
        fprintf(stream, " times an area of %g m2", pins->output_factors[index]);
    fprintf(stream, " is the %s from %s to %s", quantity_names[pins->quantities[index]], plus,
            minus);
    if (pins->quantities[index] == DN_PORT_CAPACITANCE)
        fputs(compact->capacitance_definition == DN_CAPACITANCE_CHORD ? ", with q = C v"
                                                                      : ", with dq/dv = C",
              stream);
    fputs(".\n", stream);
}

static void print_drain_dependence(FILE *stream, const char *prefix,
                                   const dn_compact_model *compact) {
    if (compact->drain_bias == 0) {
        fprintf(stream,
                "%sThe drain bias is unknown, so the channel is a current source that ignores "
                "V(d,s).\n",
                prefix);
        return;
    }
    if (compact->pins.quantities[0] == DN_PORT_CURRENT)
        fprintf(stream, "%sOutput 0 holds at a drain bias of %g V.\n", prefix, compact->drain_bias);
    fprintf(stream, "%sThe drain dependence is assumed: the current is proportional to V(d,s).\n",
            prefix);
}

static void print_analysis_notes(FILE *stream, const char *prefix,
                                 const dn_compact_model *compact) {
    if (dn_has_non_volatile_state(compact))
        fprintf(stream,
                "%s.op, .dc, .ac and .noise read the stored state; only .tran changes it.\n",
                prefix);
    if (dn_requires_gear_method(compact))
        fprintf(stream, "%sThe current jumps where a state stops: use method=gear.\n", prefix);
    if (compact->conductance.width)
        fprintf(stream, "%sNoise of output 0: thermal, 4 k T |dI/dV|", prefix);
    if (compact->fitted_noise_density > 0)
        fprintf(stream, ", and fitted, %.3g A/sqrt(Hz), which includes the instrument's",
                sqrt(compact->fitted_noise_density));
    fputs(compact->conductance.width ? ".\n" : "", stream);
}

void dn_print_interface_comment(FILE *stream, const char *prefix,
                                const dn_export_context *context) {
    const dn_compact_model *compact = &context->compact;
    dn_print_datasheet(stream, prefix, context->model);
    fprintf(stream, "%sPins: %s\n", prefix, context->result.pins);
    print_inputs(stream, prefix, compact);
    for (size_t i = 0; i < compact->model->info.signals.output_count; i++)
        print_output(stream, prefix, compact, i);
    if (dn_lacks_drain_input(&compact->pins))
        print_drain_dependence(stream, prefix, compact);
    print_analysis_notes(stream, prefix, compact);
    fprintf(stream, "%sInstance parameters:\n", prefix);
    for (int i = 0; i < dn_count_circuit_parameters(compact); i++) {
        const dn_instance_parameter_info parameter = dn_get_circuit_parameter(compact, i);
        fprintf(stream, "%s  %-12s  %-12.6g  %s\n", prefix, parameter.name, parameter.default_value,
                parameter.description);
    }
    if (compact->resistance.segment_count)
        fprintf(stream, "%sr0 ranges from %.4g to %.4g ohms, read at %g V with gain=1%s.\n", prefix,
                compact->resistance.minimum, compact->resistance.maximum, compact->read_voltage,
                dn_has_drawn_states(compact->model) ? ", for the typical device and cycle" : "");
    fprintf(stream, "%sProbes: %soutside is positive beyond the trained ranges.\n", prefix,
            compact->state.width ? "state0, state1, ... are the states; " : "");
}
