/* single_model.c: the architecture and the optimizer of a fit without a search. */
#include "node/search/single_model.h"

#include "dynode/error.h"
#include "node/search/search_space.h"
#include "training/adam_training.h"
#include "training/finalize.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_AUTO_LM_PARAMETERS = 2000,
    DEFAULT_LM_ITERATIONS = 100,
    DEFAULT_ADAM_ITERATIONS = 6000,
    DEFAULT_BATCH_SIZE = 64
};

static bool requests_adam(const dn_fit_options *options) {
    if (options->optimizer)
        return options->optimizer == DN_OPTIMIZER_ADAM;
    return options->batch_size || options->window_length || options->dropout > 0 ||
           options->use_continuous_adjoint ||
           (options->resume_model &&
            strcmp(options->resume_model->info.provenance.optimizer, "adam") == 0);
}

static bool is_resuming_finished_fit(const dn_fit_options *options) {
    const dn_provenance *previous =
        options->resume_model ? &options->resume_model->info.provenance : NULL;
    return previous && previous->iteration_count >= previous->planned_iteration_count;
}

/* Adam's iteration_count is a total that includes the resumed run; Levenberg-Marquardt's is added.
 */
static bool requests_further_training(const dn_fit_options *options) {
    if (requests_adam(options))
        return options->iteration_count > options->resume_model->info.provenance.iteration_count;
    return options->iteration_count > 0;
}

/* Copies `model` and the ensemble members after it to *out, which the caller frees on failure. */
static dn_status copy_ensemble(const dn_model *model, dn_model **out, dn_error *err) {
    for (; model; model = model->next_member, out = &(*out)->next_member)
        DN_TRY(dn_model_copy(model, out, err));
    return DN_OK;
}

static dn_status init_candidate(const dn_training_data *data, const dn_fit_options *options,
                                dn_candidate *c, dn_error *err) {
    if (options->resume_model)
        return dn_candidate_init_from_model(c, options->resume_model, err);
    dn_candidate population[DN_MAX_INITIAL_CANDIDATES];
    dn_fit_options resolved = *options;
    if (requests_adam(options)) { /* the published method, with a size that suits Adam */
        bool is_state_model =
            options->structure == DN_STRUCTURE_STATE || options->state_count || options->readout;
        resolved.delay_count = is_state_model || options->delay_count ? options->delay_count : 4;
        resolved.input_interpolation =
            options->input_interpolation ? options->input_interpolation : DN_INTERPOLATION_LINEAR;
        for (size_t i = 0; !options->hidden_widths[0] && i < 2; i++)
            resolved.hidden_widths[i] = 32;
    }
    DN_TRY(dn_validate_architecture_options(data, &resolved, err));
    dn_create_initial_population(data, &resolved, population);
    *c = population[0];
    return dn_build_neural_model(&c->architecture, data, &c->model, &c->priors, err);
}

dn_status dn_is_single_model_fit(const dn_training_data *data, const dn_fit_options *options,
                                 bool *is_single, dn_error *err) {
    dn_candidate c = {0};
    dn_status status = init_candidate(data, options, &c, err);
    *is_single = options->iteration_count || requests_adam(options) ||
                 is_resuming_finished_fit(options) ||
                 (c.model && c.model->info.parameter_count > MAX_AUTO_LM_PARAMETERS);
    dn_candidate_free(&c);
    return status;
}

static size_t get_default_window_length(const dn_training_data *data) {
    size_t window_length = 64;
    for (size_t p = 0; p < data->segments.count; p++)
        window_length =
            (size_t)fmin((double)window_length, (double)data->segments.items[p].trace.length / 4);
    return window_length;
}

static dn_status fit_with_adam(const dn_training_data *data, dn_candidate *c,
                               dn_compute_budget *budget, dn_fit_report *report, dn_error *err) {
    const dn_fit_options *options = budget->options;
    const dn_provenance *provenance = &c->model->info.provenance;
    /* Adam trains with one step per sample; a resumed model has the count selected for simulation.
     */
    dn_model_set_substeps(c->model, 1);
    DN_SCOPED_TRAINING_CONTEXT(training);
    DN_SCOPED_TRAINING_CONTEXT(scoring);
    DN_TRY(dn_training_context_init(&training, c->model, data->segments, false, err));
    dn_adam_training adam_options = {
        .batch_size = options->batch_size ? options->batch_size : DEFAULT_BATCH_SIZE,
        .window_length =
            options->window_length ? options->window_length : get_default_window_length(data),
        .max_iterations =
            options->iteration_count ? options->iteration_count : DEFAULT_ADAM_ITERATIONS,
        .iteration_count = provenance->iteration_count,
        .learning_rate = fmin(1e-2, 0.3 / sqrt((double)c->model->info.parameter_count)),
        .dropout = options->dropout,
        .use_continuous_adjoint = options->use_continuous_adjoint,
        .seed = options->seed,
        .thread_count = options->thread_count};
    budget->planned_cost = (double)adam_options.max_iterations;
    budget->consumed_cost = (double)adam_options.iteration_count;
    DN_TRY(dn_train_adam(&training, &adam_options,
                         (dn_iteration_callback){dn_budget_consume, budget}, err));
    report->iteration_count = adam_options.iteration_count - provenance->iteration_count;
    report->optimizer_seconds = adam_options.update_seconds;
    dn_trained_model result = {c->model,
                               data->segments,
                               training.initial_states,
                               .optimizer = DN_OPTIMIZER_ADAM,
                               .iteration_count = adam_options.iteration_count,
                               .planned_iteration_count = adam_options.max_iterations};
    /* The scores describe the model as it is saved, with its selected substep count. */
    DN_TRY(dn_select_substep_count(data, &result, err));
    DN_TRY(dn_training_context_init(&scoring, c->model, data->segments, false, err));
    result.errors = dn_training_evaluate(&scoring);
    snprintf(result.hyperparameters, sizeof result.hyperparameters,
             "%zu windows of %zu steps, %s adjoint, dropout %g", adam_options.batch_size,
             adam_options.window_length,
             adam_options.use_continuous_adjoint ? "continuous" : "discrete", adam_options.dropout);
    return dn_finalize_fit(data, &result, 1, err);
}

static dn_status fit_with_lm(const dn_training_data *data, dn_candidate *c,
                             dn_compute_budget *budget, dn_fit_report *report, dn_error *err) {
    const dn_fit_options *options = budget->options;
    const size_t planned_count =
        options->iteration_count ? options->iteration_count : DEFAULT_LM_ITERATIONS;
    const dn_provenance previous = c->model->info.provenance;
    const bool was_interrupted = previous.iteration_count < previous.planned_iteration_count;
    dn_candidate_training_options lm_options = {.data = data,
                                                .segments = data->segments,
                                                .max_iterations = planned_count,
                                                .max_cost = INFINITY,
                                                .thread_count = options->thread_count,
                                                .budget = budget};
    if (was_interrupted)
        lm_options.max_iterations =
            planned_count > previous.iteration_count ? planned_count - previous.iteration_count : 1;
    budget->planned_cost =
        (double)lm_options.max_iterations *
        dn_estimate_iteration_cost(c->model, data->sample_count, data->sample_count);
    const double start_time = omp_get_wtime();
    DN_TRY(dn_candidate_train(c, &lm_options, err));
    report->iteration_count = c->iteration_count;
    report->optimizer_seconds = omp_get_wtime() - start_time;
    if (!isfinite(c->score))
        return dn_fail(
            err, DN_ERR_DIVERGED,
            "%s: training diverged after %zu iterations with options.seed=%llu; try another seed",
            data->info.provenance.source_names, c->iteration_count,
            (unsigned long long)options->seed);
    dn_trained_model result = dn_candidate_get_result(c);
    result.iteration_count += previous.iteration_count;
    result.planned_iteration_count = result.iteration_count + budget->is_interrupted;
    snprintf(result.hyperparameters, sizeof result.hyperparameters, "penalty %.2g",
             c->regularization);
    return dn_finalize_fit(data, &result, 1, err);
}

dn_status dn_fit_single_model(const dn_training_data *data, const dn_fit_options *options,
                              dn_model **out, dn_fit_report *report, dn_error *err) {
    const dn_model *resume_model = options->resume_model;
    if (is_resuming_finished_fit(options) && !requests_further_training(options)) {
        dn_log_warning(&options->logger,
                       "the fit to resume had finished after %llu iterations, so the model is "
                       "unchanged; set%s options.iteration_count to train it further",
                       (unsigned long long)resume_model->info.provenance.iteration_count,
                       requests_adam(options) ? " a higher" : "");
        return copy_ensemble(resume_model, out, err);
    }
    if (is_resuming_finished_fit(options) && resume_model->next_member)
        dn_log_warning(&options->logger,
                       "the search had already trained the model to resume on the held-out "
                       "samples, so its new held-out error is optimistically biased");
    dn_candidate c = {0};
    dn_compute_budget budget;
    dn_budget_init(&budget, options, 1);
    dn_status status = init_candidate(data, options, &c, err);
    if (status == DN_OK) {
        const size_t parameter_count = c.model->info.parameter_count;
        if (options->optimizer == DN_OPTIMIZER_LM &&
            parameter_count > (size_t)2 * MAX_AUTO_LM_PARAMETERS)
            status =
                dn_fail(err, DN_ERR_ARG,
                        "the model has %zu weights, and options.optimizer=lm supports at most %d",
                        parameter_count, 2 * MAX_AUTO_LM_PARAMETERS);
        else if (requests_adam(options) ||
                 (!options->optimizer && parameter_count > MAX_AUTO_LM_PARAMETERS))
            status = fit_with_adam(data, &c, &budget, report, err);
        else
            status = fit_with_lm(data, &c, &budget, report, err);
    }
    report->candidate_count = 1;
    report->was_interrupted = budget.is_interrupted;
    if (status == DN_OK && resume_model)
        status = copy_ensemble(resume_model->next_member, &c.model->next_member, err);
    if (status == DN_OK)
        *out = dn_model_move(&c.model);
    dn_candidate_free(&c);
    dn_budget_free(&budget);
    return status;
}
