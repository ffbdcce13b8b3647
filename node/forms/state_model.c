/* state_model.c: what the static, switching and relaxing models share: their inputs and their
 * stepper. */
#include "node/forms/equations.h"

#include <math.h>

/* Returns the input as networks see it: centered, and of about unit variance. With
 * `needs_exact_zero` its scaling has no offset, so that 0 V is exactly zero at any precision. */
static dn_value record_input_feature(dn_mlp_builder *b, size_t input, bool needs_exact_zero) {
    dn_graph *g = b->graph;
    dn_scaling *scaling = &b->model->input_scalings[input];
    const dn_moments *u = &b->data->input_moments[input];
    const dn_value value = dn_value_get_element(b->model->system.inputs, (int)input);
    if (needs_exact_zero) {
        const double mean = dn_round_to_float(scaling->offset / scaling->scale);
        scaling->offset = 0;
        return dn_record_add_constant(g, value, fabs(mean) < 0.2 ? 0 : -mean);
    }
    if (!dn_is_logarithmic_input(b->data, input))
        return value;
    *scaling = (dn_scaling){0, sqrt(u->minimum * u->maximum)};
    const double ratio = dn_round_to_float(u->maximum / u->minimum);
    return dn_record_mul_constant(
        g, 3 / log(ratio),
        dn_record_unary(g, DN_OP_LOG, dn_record_max(g, value, dn_record_constant(g, 1 / ratio))));
}

static dn_model_inputs record_inputs(dn_mlp_builder *b, const dn_architecture *architecture) {
    dn_graph *g = b->graph;
    const dn_training_data *data = b->data;
    const dn_system *system = &b->model->system;
    const dn_scaling *scalings = b->model->input_scalings;
    const bool has_threshold = dn_has_threshold(architecture);
    const int drive_count = has_threshold && data->has_differential_drive ? 2 : 1;
    dn_model_inputs inputs = {
        dn_value_slice(system->state, 0, architecture->state_count),
        dn_value_slice(system->state, architecture->state_count, architecture->has_drift)};
    for (int i = 0; i < system->inputs.width; i++) {
        const bool is_port =
            i == dn_get_port_input(data) && dn_is_port_readout(architecture->readout);
        inputs.features = dn_record_concat_pair(
            g, inputs.features,
            record_input_feature(b, (size_t)i, is_port || (has_threshold && i < drive_count)));
    }
    inputs.conditions =
        dn_value_slice(inputs.features, drive_count, inputs.features.width - drive_count);
    inputs.drive = dn_value_get_element(system->inputs, 0);
    inputs.min_drive = data->input_moments[0].minimum / scalings[0].scale;
    inputs.max_drive = data->input_moments[0].maximum / scalings[0].scale;
    if (drive_count == 2) {
        inputs.drive = dn_record_sub(
            g, inputs.drive,
            dn_record_mul_constant(g, dn_round_to_float(scalings[1].scale / scalings[0].scale),
                                   dn_value_get_element(system->inputs, 1)));
        inputs.min_drive -= data->input_moments[1].maximum / scalings[0].scale;
        inputs.max_drive -= data->input_moments[1].minimum / scalings[0].scale;
    }
    return inputs;
}

static void record_dynamics(dn_mlp_builder *b, const dn_architecture *architecture,
                            const dn_model_inputs *inputs) {
    dn_graph *g = b->graph;
    dn_system *system = &b->model->system;
    const int state_count = architecture->state_count;
    const bool is_switching = architecture->dynamics == DN_DYNAMICS_SWITCHING;
    dn_append_description(b, "%d %s state%s", state_count,
                          architecture->is_rate_independent ? "rate-independent switching"
                          : is_switching                    ? "switching"
                          : architecture->is_volatile       ? "relaxing"
                                                            : "gated",
                          state_count > 1 ? "s" : "");
    const dn_relaxation relaxation =
        (is_switching ? dn_record_switching : dn_record_neural_relaxation)(b, architecture, inputs);
    system->steady_state = relaxation.steady_state;
    system->log_rate = relaxation.log_rate;
    system->derivative = dn_record_mul(g, dn_record_unary(g, DN_OP_EXP, system->log_rate),
                                       dn_record_sub(g, system->steady_state, system->state));
    system->stepper = DN_STEPPER_EXPONENTIAL;
    b->model->timing.min_step = b->data->short_interval;
    /* Training steps through the pauses of a trace as finely as a third more steps allow. */
    b->model->timing.max_step = fmax(1.5 * b->data->long_interval,
                                     3 * b->data->pause_duration / (double)b->data->sample_count);
}

void dn_record_state_model(dn_mlp_builder *b, const dn_architecture *architecture) {
    dn_model_declare_inputs(b->model, architecture->state_count + architecture->has_drift);
    const dn_model_inputs inputs = record_inputs(b, architecture);
    if (architecture->state_count == 0)
        dn_append_description(b, "static, with no states");
    else
        record_dynamics(b, architecture, &inputs);
    dn_record_readout(b, architecture, &inputs);
}
