/* baseline.c: the constant and the memoryless fit. */
#include "training/baseline.h"

#include "dynode/error.h"
#include "training/holdout.h"
#include "training/mlp_builder.h"

#include <math.h>

enum { FIT_SAMPLE_COUNT = 3000, SCORE_SAMPLE_COUNT = 100000, MAX_ITERATIONS = 30 };

static double compute_constant_error(const dn_training_data *data) {
    dn_moments errors = {0};
    for (size_t i = 0; i < data->info.signals.output_count; i++) {
        const double mean = data->output_moments[i].mean,
                     deviation = dn_get_standard_deviation(&data->output_moments[i]);
        for (const dn_segment *segment = data->segments.items;
             segment < data->segments.items + data->segments.count; segment++)
            for (size_t k = 0; k < segment->trace.length; k++)
                if (segment->is_held_out[k])
                    dn_moments_add(&errors, (segment->trace.outputs[i][k] - mean) / deviation);
    }
    return dn_get_root_mean_square(&errors);
}

/* One tanh layer and a linear path from the inputs. */
static dn_status build_static_model(const dn_training_data *data, dn_model **out,
                                    const dn_prior **priors, dn_error *err) {
    static const int hidden_widths[DN_MAX_LAYERS] = {6};
    dn_mlp_builder b = {data, hidden_widths, .random = dn_random_create_stream(0, 0)};
    DN_TRY(dn_mlp_builder_begin(&b, err));
    b.model->info.input_interpolation = DN_INTERPOLATION_LINEAR;
    b.model->info.outputs[0].asinh_scale = 0;
    dn_model_declare_inputs(b.model, 0);
    dn_system *system = &b.model->system;
    const dn_value features = dn_record_concat_pair(b.graph, system->inputs,
                                                    dn_record_hidden_layers(&b, system->inputs, 1));
    const dn_value first_output = dn_record_random_layer(&b, DN_OP_DENSE, features, 1, 0.3);
    const int remaining_count = (int)data->info.signals.output_count - 1;
    system->output = dn_record_concat_pair(
        b.graph, first_output,
        dn_record_random_layer(&b, DN_OP_DENSE, features, remaining_count, 0.3));
    return dn_mlp_builder_finish(&b, out, priors, err);
}

dn_status dn_score_baselines(const dn_training_data *data, bool on_held_out, dn_scores *scores,
                             dn_error *err) {
    DN_SCOPED_ARENA(arena);
    DN_SCOPED_MODEL model = NULL;
    DN_SCOPED_TRAINING_CONTEXT(fit_context);
    DN_SCOPED_TRAINING_CONTEXT(score_context);
    dn_lm_training options = {
        .max_iterations = MAX_ITERATIONS, .regularization = 1e-3, .thread_count = 1};
    dn_segment_list fit_segments = dn_subsample_segments(data, FIT_SAMPLE_COUNT, 30, &arena);
    dn_segment_list score_segments = dn_subsample_segments(data, SCORE_SAMPLE_COUNT, 30, &arena);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(build_static_model(data, &model, &options.priors, err));
    DN_TRY(dn_training_context_init(&fit_context, model, fit_segments, !on_held_out, err));
    DN_TRY(dn_train_lm(&fit_context, &options, (dn_iteration_callback){0}, err));
    DN_TRY(dn_training_context_init(&score_context, model, score_segments, true, err));
    dn_fit_errors errors = dn_training_evaluate(&score_context);
    scores->memoryless_baseline = on_held_out ? errors.held_out : errors.overall;
    scores->constant_baseline = on_held_out ? compute_constant_error(data) : 1;
    return DN_OK;
}
