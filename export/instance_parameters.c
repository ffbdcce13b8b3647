/* instance_parameters.c: names, defaults, ranges and descriptions of the instance parameters. */
#include "export/instance_parameters.h"

#include <math.h>
#include <stdio.h>

/* r0 may exceed the tabulated range by this factor, so that its printed limits are valid. */
static const double RESISTANCE_MARGIN = 1.001;

dn_instance_parameter_info dn_get_fixed_parameter(int index) {
    static const dn_instance_parameter_info fixed[DN_INSTANCE_FIRST_STATE] = {
        [DN_INSTANCE_GAIN] = {"gain", 1, -INFINITY, INFINITY, "factor on the outputs"},
        [DN_INSTANCE_TIME_SCALE] = {"time_scale", 1, 1e-30, INFINITY,
                                    "factor on the time constants"},
        [DN_INSTANCE_OFFSET] = {"offset", 0, -INFINITY, INFINITY, "offset added to input 0"},
        [DN_INSTANCE_HOLD] = {"hold", 0, 0, 1, "1 holds the states at their initial values"},
    };
    return fixed[index];
}

dn_instance_parameter_info dn_get_seed_parameter(void) {
    return (dn_instance_parameter_info){
        "seed", -1, 0, DN_SEED_PERIOD - 1,
        "integer that selects the draw; -1 uses the drawn states as they are set"};
}

const char *dn_describe_drawn_state(const dn_model *model, int state_index) {
    const dn_variation_info *info = &model->variation.info;
    if (state_index < dn_count_device_states(model))
        return NULL;
    return info->has_seed_state && (size_t)state_index >= info->seed_state
               ? "drawn state of the cycle process"
               : "drawn state: a latent value of the device, in standard deviations";
}

dn_instance_parameter_info dn_get_circuit_parameter(const dn_compact_model *c, int index) {
    if (index < DN_INSTANCE_FIRST_STATE) {
        dn_instance_parameter_info parameter = dn_get_fixed_parameter(index);
        if (index == DN_INSTANCE_GAIN && c->pins.terminals != DN_SIGNAL_BLOCK)
            parameter.minimum = 0; /* a negative gain would make the device a source */
        return parameter;
    }
    if (index == dn_get_seed_parameter_index(c))
        return dn_get_seed_parameter();
    if (index == dn_get_noise_parameter_index(c))
        return (dn_instance_parameter_info){"fitted_noise", 1, 0, INFINITY,
                                            "factor on the fitted noise power"};
    if (index == dn_get_resistance_parameter_index(c))
        return (dn_instance_parameter_info){"r0", 0, c->resistance.minimum / RESISTANCE_MARGIN,
                                            c->resistance.maximum * RESISTANCE_MARGIN,
                                            "initial resistance in ohms; 0 uses s0, s1, ..."};
    const int state_index = index - DN_INSTANCE_FIRST_STATE;
    dn_instance_parameter_info parameter = {
        "", c->model->states[state_index].initial, -INFINITY, INFINITY,
        c->states[state_index].is_non_volatile ? "stored state, in every analysis"
                                               : "initial state of a transient analysis"};
    if (dn_is_drawn_state(c, state_index))
        parameter.description = dn_describe_drawn_state(c->model, state_index);
    snprintf(parameter.name, sizeof parameter.name, "s%d", state_index);
    return parameter;
}
