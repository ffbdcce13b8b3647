/* neural_model.c: dispatches to the equations of an architecture. */
#include "node/forms/neural_model.h"

#include "node/forms/equations.h"

#include <math.h>
#include <stdio.h>

static const double SWITCHED_STATE = 0.95;

/* The sign of the first large drive, which usually switches a device from the opposite state. */
static double get_first_polarity(const dn_training_data *data) {
    const dn_trace *trace = &data->segments.items->trace;
    const double peak = fmax(data->input_moments[0].maximum, -data->input_moments[0].minimum);
    for (size_t k = 0; k < trace->length; k++) {
        const double drive =
            trace->inputs[0][k] - (data->has_differential_drive ? trace->inputs[1][k] : 0);
        if (fabs(drive) > 0.3 * peak)
            return drive > 0 ? 1 : -1;
    }
    return 1;
}

dn_status dn_build_neural_model(const dn_architecture *architecture, const dn_training_data *data,
                                dn_model **out, const dn_prior **priors, dn_error *err) {
    static void (*const record_equations[])(dn_mlp_builder *, const dn_architecture *) = {
        [DN_DYNAMICS_SWITCHING] = dn_record_state_model,
        [DN_DYNAMICS_CASCADE] = dn_record_state_model,
        [DN_DYNAMICS_COUPLED] = dn_record_state_model,
        [DN_DYNAMICS_RESONANT] = dn_record_resonant_model,
        [DN_DYNAMICS_DELAY] = dn_record_delay_model};
    const int *widths = architecture->hidden_widths;
    /* Relaxation models generalize best when the weights of unused neurons decay to 0. */
    dn_mlp_builder builder = {
        data, widths, dn_random_create_stream(architecture->seed, architecture->stream),
        .has_random_prior_mean = architecture->dynamics >= DN_DYNAMICS_RESONANT};
    *out = NULL;
    DN_TRY(dn_mlp_builder_begin(&builder, err));
    dn_model_info *info = &builder.model->info;
    info->input_interpolation = architecture->input_interpolation;
    snprintf(info->structure_name, sizeof info->structure_name, "%s",
             architecture->dynamics == DN_DYNAMICS_DELAY ? "delay" : "state");
    record_equations[architecture->dynamics](&builder, architecture);
    for (int i = 0; i < DN_MAX_LAYERS && widths[i]; i++)
        dn_append_description(&builder, i ? ",%d" : ", tanh layers of %d", widths[i]);
    DN_TRY(dn_mlp_builder_finish(&builder, out, priors, err));
    for (int i = 0; architecture->dynamics == DN_DYNAMICS_SWITCHING &&
                    architecture->has_fixed_start && i < architecture->state_count;
         i++)
        (*out)->states[i].initial = -SWITCHED_STATE * get_first_polarity(data);
    return DN_OK;
}
