/* mlp_builder.c: signal scaling, layers and their initial weights. */
#include "training/mlp_builder.h"

#include <math.h>

/* Appends default priors for the parameters from first_index on; NULL if allocation fails. */
static dn_prior *append_priors(dn_mlp_builder *b, size_t first_index) {
    const size_t count = b->graph->parameter_count;
    dn_prior *priors = b->graph->failed ? NULL : reallocarray(b->priors, count + 1, sizeof *priors);
    if (!priors) {
        b->graph->failed = true;
        return NULL;
    }
    b->priors = priors;
    for (size_t i = first_index; i < count; i++)
        priors[i] = (dn_prior){.precision = 1};
    return priors + first_index;
}

dn_value dn_record_trainable_parameters(dn_mlp_builder *b, int width) {
    const size_t first_index = b->graph->parameter_count;
    dn_value parameters = dn_record_parameters(b->graph, width);
    append_priors(b, first_index);
    return parameters;
}

void dn_set_prior(dn_mlp_builder *b, int reverse_index, dn_prior prior) {
    if (!b->graph->failed)
        b->priors[b->graph->parameter_count - 1 - reverse_index] = (dn_prior){
            dn_round_to_float(prior.initial_value), dn_round_to_float(prior.mean), prior.precision};
}

void dn_set_prior_mean(dn_mlp_builder *b, int reverse_index, double mean) {
    dn_set_prior(b, reverse_index, (dn_prior){mean, mean, 0.05});
}

dn_value dn_record_random_layer(dn_mlp_builder *b, dn_op_code code, dn_value input, int width,
                                double gain) {
    const size_t first_index = b->graph->parameter_count;
    const bool is_hidden = code == DN_OP_DENSE_TANH;
    dn_value output = dn_record_layer(b->graph, code, input, width);
    dn_prior *priors = append_priors(b, first_index);
    /* Only hidden neurons get a random bias, which spreads their thresholds over the inputs. */
    const size_t count = (size_t)(input.width + is_hidden) * width;
    for (size_t i = 0; priors && i < count; i++) {
        priors[i].initial_value = gain * dn_random_draw_normal(&b->random) / sqrt(input.width);
        priors[i].mean = is_hidden && b->has_random_prior_mean ? priors[i].initial_value : 0;
    }
    return output;
}

dn_value dn_record_hidden_layers(dn_mlp_builder *b, dn_value input, double width_fraction) {
    for (int i = 0; i < DN_MAX_LAYERS && b->hidden_widths[i]; i++)
        input = dn_record_random_layer(b, DN_OP_DENSE_TANH, input,
                                       (int)ceil(width_fraction * b->hidden_widths[i]), 1);
    return input;
}

dn_value dn_record_log_rates(dn_mlp_builder *b, int state_count, double min_interval_count) {
    const dn_training_data *data = b->data;
    const dn_value log_rates = dn_record_trainable_parameters(b, state_count);
    double max_log_rate = log(data->time_constant / (min_interval_count * data->short_interval));
    double min_log_rate = log(data->time_constant / (data->max_duration / 4));
    for (int i = 0; i < state_count; i++) {
        double fraction = (i + 0.2 + 0.6 * dn_random_draw_uniform(&b->random)) / state_count;
        dn_set_prior_mean(b, i, max_log_rate + fraction * (min_log_rate - max_log_rate));
    }
    return log_rates;
}

static void set_scalings(dn_model *model, const dn_training_data *data) {
    for (size_t i = 0; i < model->info.signals.input_count; i++) {
        const dn_moments *u = &data->input_moments[i];
        /* The range bounds the scaled size of rare pulses. A constant is scaled by its magnitude.
         */
        double scale = fmax(dn_get_standard_deviation(u), (u->maximum - u->minimum) / 6);
        scale = u->maximum > u->minimum ? scale : u->mean != 0 ? fabs(u->mean) : 1;
        model->input_scalings[i] = (dn_scaling){u->mean, scale};
    }
    for (size_t i = 0; i < model->info.signals.output_count; i++) {
        const dn_moments *y = &data->output_moments[i];
        model->output_scalings[i] = (dn_scaling){y->mean, dn_get_standard_deviation(y)};
    }
    model->time_unit = data->time_constant;
}

dn_status dn_mlp_builder_begin(dn_mlp_builder *b, dn_error *err) {
    if (!(b->model = dn_model_create("", &b->data->info.signals)))
        return dn_fail_out_of_memory(err);
    b->graph = &b->model->system.graph;
    b->model->info = b->data->info;
    set_scalings(b->model, b->data);
    return DN_OK;
}

dn_status dn_mlp_builder_finish(dn_mlp_builder *b, dn_model **out, const dn_prior **priors,
                                dn_error *err) {
    DN_SCOPED_MODEL model = dn_model_move(&b->model);
    const size_t count = b->graph->failed ? 0 : b->graph->parameter_count;
    *priors = dn_arena_copy(&model->arena, b->priors, count, sizeof(dn_prior));
    free(b->priors);
    DN_TRY(dn_model_allocate_arrays(model, err));
    for (size_t i = 0; i < count; i++)
        model->params[i] = (*priors)[i].initial_value;
    *out = dn_model_move(&model);
    return DN_OK;
}
