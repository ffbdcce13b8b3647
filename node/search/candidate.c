/* candidate.c: training and scoring a candidate, and accounting for the cost. */
#include "node/search/candidate.h"

#include "dynode/error.h"
#include "node/search/default_state.h"
#include "node/search/score.h"
#include "node/search/trend.h"

#include <math.h>
#include <string.h>

enum {
    LINEAR_ITERATIONS = 20,
    INITIAL_STATE_ITERATIONS = 4,
    MIN_ITERATIONS = 5,
    SHORT_RUN_ITERATIONS = 25,
    VALIDATION_SUBSTEP_FACTOR = 3, /* exposes a fit that exploits the discretization error */
    MAX_TRAINING_SUBSTEPS = 4,
};
static const double WEAK_REGULARIZATION = 1e-3, MIN_DECREASED_REGULARIZATION = 1e-3;
static const double TREND_PENALTY = 2;

void dn_candidate_free(dn_candidate *c) {
    dn_model_destroy(c->model);
    free(c->initial_states);
    c->model = NULL;
    c->initial_states = NULL;
}

dn_trained_model dn_candidate_get_result(const dn_candidate *c) {
    return (dn_trained_model){c->model,
                              c->segments,
                              c->initial_states,
                              c->errors,
                              DN_OPTIMIZER_LM,
                              .iteration_count = c->iteration_count,
                              .planned_iteration_count = c->iteration_count,
                              .has_state_statistics = true};
}

dn_status dn_candidate_init_from_model(dn_candidate *c, const dn_model *model, dn_error *err) {
    *c = (dn_candidate){.is_resumed = true, .regularization = WEAK_REGULARIZATION};
    DN_TRY(dn_model_copy(model, &c->model, err));
    dn_prior *priors = DN_NEW(&c->model->arena, dn_prior, model->info.parameter_count);
    for (size_t i = 0; priors && i < model->info.parameter_count; i++)
        priors[i] = (dn_prior){model->params[i], model->params[i], 1};
    c->priors = priors;
    c->architecture.state_count = (int)model->info.state_count;
    c->architecture.is_volatile = true;
    c->architecture.dynamics = model->states_are_taps ? DN_DYNAMICS_DELAY : DN_DYNAMICS_CASCADE;
    if (model->timing.substep_count > MAX_TRAINING_SUBSTEPS)
        dn_model_set_substeps(c->model, MAX_TRAINING_SUBSTEPS);
    return priors ? DN_OK : dn_fail_out_of_memory(err);
}

dn_status dn_candidate_init_context(const dn_candidate *c, bool use_held_out,
                                    dn_training_context *t, dn_error *err) {
    DN_TRY(dn_training_context_init(t, c->model, c->segments, use_held_out, err));
    if (c->initial_states)
        memcpy(t->initial_states, c->initial_states,
               c->segments.count * c->model->info.state_count * sizeof(double));
    return DN_OK;
}

/* The state of a candidate, for rolling back training on the same segments. */
typedef struct {
    dn_candidate candidate;
    dn_timing timing;
    double *parameters, *initial_states;
    dn_state_info *states;
} candidate_snapshot;

static dn_status save_snapshot(candidate_snapshot *snapshot, const dn_candidate *c, dn_arena *arena,
                               dn_error *err) {
    const dn_model_info *info = &c->model->info;
    *snapshot = (candidate_snapshot){
        *c, c->model->timing,
        dn_arena_copy(arena, c->model->params, info->parameter_count, sizeof(double)),
        dn_arena_copy(arena, c->initial_states, c->segments.count * info->state_count,
                      sizeof(double)),
        dn_arena_copy(arena, c->model->states, info->state_count, sizeof(dn_state_info))};
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

/* Keeps the current iteration_count and cost. */
static void restore_snapshot(const candidate_snapshot *snapshot, dn_candidate *c) {
    const dn_model_info *info = &c->model->info;
    const dn_candidate current = *c;
    *c = snapshot->candidate;
    c->iteration_count = current.iteration_count;
    c->cost = current.cost;
    c->model->timing = snapshot->timing;
    memcpy(c->model->params, snapshot->parameters, info->parameter_count * sizeof(double));
    memcpy(c->initial_states, snapshot->initial_states,
           c->segments.count * info->state_count * sizeof(double));
    memcpy(c->model->states, snapshot->states, info->state_count * sizeof(dn_state_info));
}

/* Fitted to timings: the sweeps through each step, J'J for each sample, and Cholesky. */
double dn_estimate_iteration_cost(const dn_model *model, size_t row_count, size_t sample_count) {
    const double parameter_count = (double)model->info.parameter_count;
    const double state_count = (double)model->info.state_count;
    const double sweep_cost = model->system.stepper == DN_STEPPER_EXPONENTIAL ? 2e-3 : 1.7e-3;
    const double loss_output_count =
        model->states_are_taps
            ? state_count
            : (double)model->info.signals.output_count + dn_has_asinh_loss(model);
    double row_cost =
        0.25 + (sweep_cost * parameter_count + 1.2e-3 * model->system.graph.slot_count) *
                   (state_count + (model->charge.width ? 0.5 : 0));
    double sample_cost = loss_output_count * parameter_count * (2e-5 * parameter_count + 1e-3);
    return 1e-6 * ((double)row_count * row_cost + (double)sample_count * sample_cost + 30 +
                   5e-5 * pow(parameter_count, 3));
}

static double estimate_context_cost(const dn_training_context *t) {
    return dn_estimate_iteration_cost(t->model, t->step_table.row_count,
                                      t->step_table.sample_count);
}

typedef struct {
    dn_candidate *candidate;
    const dn_candidate_training_options *options;
    double iteration_cost;
    double max_total_cost; /* limit on candidate->cost */
    bool should_continue;
} training_run;

static bool charge_iterations(void *context, double iteration_count, double error) {
    training_run *run = context;
    run->candidate->cost += iteration_count * run->iteration_cost;
    return run->should_continue = dn_budget_consume(run->options->budget,
                                                    iteration_count * run->iteration_cost, error);
}

static dn_status run_lm(training_run *run, dn_training_context *t, size_t iteration_count,
                        double regularization, size_t fixed_segment_count, dn_error *err) {
    dn_candidate *c = run->candidate;
    run->iteration_cost = estimate_context_cost(t);
    double budgeted_count =
        fmax((run->max_total_cost - c->cost) / run->iteration_cost, MIN_ITERATIONS);
    dn_lm_training lm_options = {.max_iterations =
                                     (size_t)fmin((double)iteration_count, budgeted_count),
                                 .priors = c->priors,
                                 .regularization = regularization,
                                 .is_periodic = run->options->data->is_periodic,
                                 .has_fixed_initial_states = c->architecture.has_fixed_start,
                                 .fixed_segment_count = fixed_segment_count,
                                 .thread_count = run->options->thread_count,
                                 .damping = c->damping};
    if (run->should_continue)
        DN_TRY(dn_train_lm(t, &lm_options, (dn_iteration_callback){charge_iterations, run}, err));
    c->damping = lm_options.damping;
    c->iteration_count += lm_options.iteration_count;
    c->has_converged = lm_options.iteration_count < lm_options.max_iterations;
    return DN_OK;
}

/* The weights and initial states of synthetic traces depend on the fit, so they are renewed at
 * intervals. Switching states are constrained enough without them. */
static dn_status run_lm_with_prior(training_run *run, dn_training_context *t, size_t max_iterations,
                                   double regularization, dn_error *err) {
    dn_candidate *c = run->candidate;
    const dn_synthetic_traces traces = run->options->synthetic_traces;
    if (traces.count == 0 || c->architecture.dynamics == DN_DYNAMICS_SWITCHING)
        return run_lm(run, t, max_iterations, regularization, 0, err);
    for (size_t count = 0; count < max_iterations; count += SHORT_RUN_ITERATIONS) {
        DN_SCOPED_ARENA(arena);
        DN_SCOPED_TRAINING_CONTEXT(extended);
        DN_TRY(dn_extend_training_context(t, traces, dn_training_evaluate(t).training, &arena,
                                          &extended, err));
        DN_TRY(run_lm(run, &extended, SHORT_RUN_ITERATIONS, regularization, traces.count, err));
        memcpy(t->initial_states, extended.initial_states,
               t->segments.count * c->model->info.state_count * sizeof(double));
        if ((c->has_converged && count > 0) || c->cost >= run->max_total_cost ||
            !run->should_continue)
            break;
    }
    return DN_OK;
}

static dn_status fit_initial_states(training_run *run, dn_training_context *t, dn_error *err) {
    dn_lm_training lm_options = {.max_iterations = INITIAL_STATE_ITERATIONS,
                                 .regularization = run->candidate->regularization,

                                 .thread_count = run->options->thread_count};
    run->iteration_cost = estimate_context_cost(t) / 2;
    run->candidate->damping = 0;
    return t->model->info.state_count
               ? dn_train_lm(t, &lm_options, (dn_iteration_callback){charge_iterations, run}, err)
               : DN_OK;
}

static dn_status store_initial_states(dn_candidate *c, const dn_training_context *t,
                                      dn_error *err) {
    size_t count = c->segments.count * c->model->info.state_count;
    if (!c->initial_states && !(c->initial_states = dn_allocate_zeroed(count, sizeof(double))))
        return dn_fail_out_of_memory(err);
    memcpy(c->initial_states, t->initial_states, count * sizeof(double));
    return DN_OK;
}

/* Stores the errors of the free run in *errors. */
static dn_status run_iterations(training_run *run, size_t iteration_count, dn_fit_errors *errors,
                                dn_error *err) {
    dn_candidate *c = run->candidate;
    DN_SCOPED_TRAINING_CONTEXT(t);
    const bool is_untrained = c->iteration_count == 0 && !c->is_resumed;
    if (c->segments.items != run->options->segments.items) {
        free(c->initial_states);
        c->initial_states = NULL;
        /* More samples need less regularization. */
        if (c->segments.count > 0)
            c->regularization *= (double)dn_count_samples(c->segments) /
                                 (double)dn_count_samples(run->options->segments);
        c->segments = run->options->segments;
        c->is_overfitting = false;
    }
    DN_TRY(dn_candidate_init_context(c, run->options->use_held_out, &t, err));
    if (!c->initial_states && !is_untrained && !c->architecture.has_fixed_start)
        DN_TRY(fit_initial_states(run, &t, err));
    const double regularization = run->options->is_screening
                                      ? fmin(c->regularization, WEAK_REGULARIZATION)
                                      : c->regularization;
    DN_TRY(run_lm_with_prior(run, &t, iteration_count, regularization, err));
    *errors = dn_training_evaluate(&t);
    c->residual_autocorrelation = dn_compute_residual_autocorrelation(&t);
    c->imitates_wear = c->architecture.dynamics == DN_DYNAMICS_SWITCHING &&
                       dn_can_show_wear(run->options->data) &&
                       dn_has_trending_state(&t, (size_t)c->architecture.state_count);
    if (c->model->info.state_count > 0) /* the residuals of a static curve are smooth by nature */
        c->min_regularization = dn_compute_min_regularization(
            dn_count_samples(c->segments) / run->options->data->samples_per_row, errors,
            c->residual_autocorrelation);
    if (run->options->data->has_held_out_traces &&
        c->architecture.dynamics != DN_DYNAMICS_SWITCHING)
        c->min_regularization = fmax(c->min_regularization, dn_compute_gap_regularization(errors));
    if (isfinite(errors->training))
        dn_store_state_statistics(&t);
    DN_TRY(store_initial_states(c, &t, err));
    c->default_state_ratio = 1;
    if (!isfinite(errors->training) || run->options->data->segments.count == 1 ||
        c->model->states_are_taps || c->model->info.state_count == 0 ||
        c->architecture.has_fixed_start || c->model->has_wear_state || run->options->is_screening)
        return DN_OK;
    return dn_compare_with_default_state(&t, run->options->data, &c->default_state_ratio, err);
}

static dn_status build_model(training_run *run, dn_error *err) {
    dn_candidate *c = run->candidate;
    dn_candidate linear = {.architecture = c->architecture, .regularization = WEAK_REGULARIZATION};
    dn_status status = DN_OK;
    if (c->architecture.dynamics == DN_DYNAMICS_RESONANT && c->architecture.hidden_widths[0]) {
        linear.architecture.hidden_widths[0] = 0;
        training_run linear_run = {&linear, run->options, 0, INFINITY, true};
        status = dn_build_neural_model(&linear.architecture, run->options->data, &linear.model,
                                       &linear.priors, err);
        if (status == DN_OK)
            status = run_iterations(&linear_run, LINEAR_ITERATIONS, &linear.errors, err);
        c->cost += linear.cost;
    }
    dn_architecture architecture = c->architecture;
    architecture.linear_model = isfinite(linear.errors.training) ? linear.model : NULL;
    if (status == DN_OK)
        status =
            dn_build_neural_model(&architecture, run->options->data, &c->model, &c->priors, err);
    if (status == DN_OK && architecture.linear_model) {
        c->segments = linear.segments;
        c->initial_states = linear.initial_states;
        linear.initial_states = NULL;
    }
    dn_candidate_free(&linear);
    return status;
}

static dn_status evaluate_with_finer_steps(training_run *run, dn_fit_errors *errors,
                                           dn_error *err) {
    dn_candidate *c = run->candidate;
    DN_SCOPED_TRAINING_CONTEXT(t);
    const dn_timing timing = c->model->timing;
    dn_model_set_substeps(c->model, VALIDATION_SUBSTEP_FACTOR * timing.substep_count);
    dn_status status = dn_candidate_init_context(c, true, &t, err);
    if (status == DN_OK)
        *errors = dn_training_evaluate(&t);
    c->model->timing = timing;
    charge_iterations(run, VALIDATION_SUBSTEP_FACTOR / 2.0, NAN);
    return status;
}

static dn_status train_and_score(dn_candidate *c, const dn_candidate_training_options *options,
                                 dn_error *err) {
    training_run run = {c, options, 0, c->cost + options->max_cost, true};
    if (!c->model)
        DN_TRY(build_model(&run, err));
    dn_fit_errors errors, fine_errors;
    const bool is_short_run = c->is_overfitting && c->segments.items == options->segments.items &&
                              options->max_iterations > SHORT_RUN_ITERATIONS;
    DN_TRY(run_iterations(&run, is_short_run ? SHORT_RUN_ITERATIONS : options->max_iterations,
                          &errors, err));

    for (fine_errors = errors; c->model->info.state_count > 0 && !options->is_screening;) {
        DN_TRY(evaluate_with_finer_steps(&run, &fine_errors, err));
        const int substep_count = c->model->timing.substep_count;
        bool depends_on_step =
            !(fine_errors.training < 1.05 * errors.training) && isfinite(errors.training);
        /* Finer steps are expensive, but a Runge-Kutta model cannot be scored without them. */
        bool is_competitive = c->model->system.stepper == DN_STEPPER_RK38 ||
                              options->use_held_out || errors.held_out < 2 * options->best_error;
        if (!depends_on_step || !is_competitive || !run.should_continue ||
            substep_count >= MAX_TRAINING_SUBSTEPS)
            break;
        dn_model_set_substeps(c->model, 2 * substep_count);
        DN_TRY(run_iterations(&run, options->max_iterations / 5 + 1, &errors, err));
    }
    if (options->use_held_out) { /* the earlier held-out errors remain the estimates */
        c->errors.training = fine_errors.training;
        c->errors.training_asinh = fine_errors.training_asinh;
    } else {
        c->errors = fine_errors;
    }
    c->score = dn_score_candidate(options->data, &c->architecture, c->model, &c->errors,
                                  c->residual_autocorrelation, c->default_state_ratio);
    c->score *= c->imitates_wear ? TREND_PENALTY : 1;
    c->is_scored = !options->is_screening;
    dn_budget_consume(options->budget, 0, c->errors.held_out);
    return DN_OK;
}

/* Trains on the same segments, and rolls back if the score rises by more than the factor
 * `tolerance`. */
static dn_status train_or_roll_back(dn_candidate *c, const dn_candidate_training_options *options,
                                    double tolerance, bool *is_accepted, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    candidate_snapshot snapshot;
    DN_TRY(save_snapshot(&snapshot, c, &arena, err));
    DN_TRY(train_and_score(c, options, err));
    if (!(*is_accepted = c->score <= tolerance * snapshot.candidate.score))
        restore_snapshot(&snapshot, c);
    return DN_OK;
}

bool dn_candidate_can_decrease_regularization(const dn_candidate *c) {
    return !c->is_overfitting && c->errors.held_out < 1.3 * c->errors.training &&
           c->regularization > 1.5 * fmax(c->min_regularization, MIN_DECREASED_REGULARIZATION);
}

dn_status dn_candidate_train(dn_candidate *c, const dn_candidate_training_options *options,
                             dn_error *err) {
    bool is_accepted;
    if (c->is_scored && c->segments.items == options->segments.items && !options->use_held_out) {
        const double regularization = c->regularization;
        if (dn_candidate_can_decrease_regularization(c))
            c->regularization =
                fmax(regularization / 5, fmax(c->min_regularization, MIN_DECREASED_REGULARIZATION));
        DN_TRY(train_or_roll_back(c, options, 1.02, &is_accepted, err));
        c->regularization = is_accepted ? c->regularization : regularization;
        c->is_overfitting |= !is_accepted;
        c->has_converged |= !is_accepted;
        return DN_OK;
    }
    return train_and_score(c, options, err);
}

dn_status dn_candidate_increase_regularization(dn_candidate *c,
                                               const dn_candidate_training_options *options,
                                               dn_error *err) {
    const double regularization = c->regularization;
    if (c->min_regularization < 1.5 * regularization)
        return DN_OK;
    dn_candidate_training_options short_options = *options;
    short_options.max_iterations = SHORT_RUN_ITERATIONS;
    c->regularization = c->min_regularization;
    bool is_accepted;
    DN_TRY(train_or_roll_back(c, &short_options, 2.5, &is_accepted, err));
    c->regularization = is_accepted ? c->regularization : regularization;
    return DN_OK;
}
