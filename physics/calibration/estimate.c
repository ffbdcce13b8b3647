/* estimate.c: refines parameters on a logarithmic scale. */
#include "physics/calibration/estimate.h"

#include "dynode/error.h"
#include "physics/calibration/statistics.h"
#include "physics/correction.h"
#include "solvers/adaptive_step.h"

#include <math.h>

#include <string.h>

enum { STALL_WINDOW = 4, INITIAL_STATE_ITERATIONS = 3 };
enum { SEARCH_STEP_DIVISOR = 3, MAX_SEARCH_SUBSTEPS = 9 };
static const double MAX_STEP_LOG_CHANGE = 0.2;

static const double MAX_LOG_CHANGE = 12; /* in one refinement */
static const double PRIOR_DEVIATION = 5; /* weak: it only stops unconstrained drift */

static const double HIDDEN_PRECISION_RATIO = 0.1; /* to that of a correction's output weights */

static const double NEGLIGIBLE_NRMSE = 1e-4, MAX_NOISE_NRMSE = 0.5;
/* A mistimed switching event leaves a few large residuals, which are uncorrelated too. */
static const double MAX_NOISE_KURTOSIS = 6;
/* White noise stays within this many standard errors of zero autocorrelation. */
static const double WHITE_NOISE_DEVIATIONS = 2.5, MAX_WHITE_AUTOCORRELATION = 0.1;

bool dn_is_at_noise_floor(const dn_parameter_estimate *estimate) {
    const double limit = fmin(WHITE_NOISE_DEVIATIONS / sqrt((double)estimate->residual_count),
                              MAX_WHITE_AUTOCORRELATION);
    return estimate->errors.training < NEGLIGIBLE_NRMSE ||
           (estimate->errors.training < MAX_NOISE_NRMSE &&
            estimate->residual_kurtosis < MAX_NOISE_KURTOSIS &&
            fabs(estimate->residual_autocorrelation) < limit);
}

bool dn_divide_search_step(dn_parameter_estimate *estimate) {
    if (estimate->config.state_count == 0 ||
        estimate->substep_count * SEARCH_STEP_DIVISOR > MAX_SEARCH_SUBSTEPS)
        return false;
    estimate->substep_count *= SEARCH_STEP_DIVISOR;
    return true;
}

bool dn_is_step_dependent(double error, double finer_error) {
    return !(fabs(log(finer_error / error)) < MAX_STEP_LOG_CHANGE);
}

/* A hidden weight's prior is centred on its value, and an output weight's on 0. The factor of a
 * fixed parameter stays 1. */
static void set_correction_priors(const dn_calibration_problem *problem,
                                  const dn_parameter_estimate *estimate, dn_lm_solver *lm) {
    const dn_correction_layout layout = dn_get_correction_layout(&estimate->config);
    const size_t first = dn_physics_config_count_parameters(&estimate->config);
    for (size_t i = 0; i < layout.weight_count; i++) {
        const bool is_hidden = i < layout.hidden_weight_count;
        lm->prior_mean[first + i] = is_hidden ? lm->values[first + i] : 0;
        lm->prior_precision[first + i] =
            estimate->correction_precision * (is_hidden ? HIDDEN_PRECISION_RATIO : 1);
    }
    for (size_t i = 0; i < estimate->config.parameter_count; i++) {
        if (!problem->is_fixed[i] || layout.parameter_factors[i] < 0)
            continue;
        for (size_t unit = 0; unit <= DN_CORRECTION_UNIT_COUNT; unit++) {
            const size_t index = first + layout.hidden_weight_count + unit * layout.factor_count +
                                 (size_t)layout.parameter_factors[i];
            lm->prior_precision[index] = DN_LM_FIXED_PRECISION;
            lm->lower_bounds[index] = lm->upper_bounds[index] = 0;
        }
    }
}

/* Centres the prior of a parameter on its value, and keeps it below its numeric upper bound. */
static void set_parameter_prior(dn_workspace *w, const dn_physics_config *config, size_t index,
                                bool is_fixed) {
    dn_lm_solver *lm = &w->lm;
    const double unknown = lm->prior_mean[index] = lm->values[index];
    const double bound = dn_physics_config_get_parameter(config, index)->upper_bound;
    const double max_unknown =
        w->scales[index] > 0 ? dn_workspace_get_unknown(w, index, bound) - 1e-6 : INFINITY;
    const double max_change = is_fixed ? 0 : MAX_LOG_CHANGE;
    lm->prior_precision[index] =
        is_fixed
            ? DN_LM_FIXED_PRECISION
            : 1 / ((double)w->training.step_table.sample_count * PRIOR_DEVIATION * PRIOR_DEVIATION);
    lm->lower_bounds[index] = unknown - max_change;
    lm->upper_bounds[index] = fmax(fmin(unknown + max_change, max_unknown), unknown);
}

/* The prior of each segment's initial state is centred on rest and truncated at the state bounds.
 */
static dn_status set_priors(const dn_calibration_problem *problem,
                            const dn_parameter_estimate *estimate, dn_workspace *w, dn_error *err) {
    const dn_model *model = w->model;
    dn_lm_solver *lm = &w->lm;
    const size_t parameter_count = model->info.parameter_count,
                 state_count = model->info.state_count;
    const double sample_count = (double)w->training.step_table.sample_count;
    for (size_t i = 0; i < dn_physics_config_count_parameters(&estimate->config); i++)
        set_parameter_prior(w, &estimate->config, i, problem->is_fixed[i] || estimate->correction);
    if (estimate->correction)
        set_correction_priors(problem, estimate, lm);
    double lower_bounds[DN_MAX_CALIBRATION_STATES], upper_bounds[DN_MAX_CALIBRATION_STATES];
    DN_TRY(dn_system_compute_state_bounds(&model->system, model->params, lower_bounds, upper_bounds,
                                          err));
    for (size_t i = parameter_count; state_count > 0 && i < lm->value_count; i++) {
        const size_t state = (i - parameter_count) % state_count;
        const bool is_specified = state < problem->initial_config.state_count &&
                                  !isnan(problem->initial_config.initial_state[state]);
        lm->values[i] = fmin(fmax(lm->values[i], lower_bounds[state]), upper_bounds[state]);
        lm->prior_mean[i] = model->states[state].initial;
        lm->prior_precision[i] = is_specified ? DN_LM_FIXED_PRECISION
                                              : 1 / (sample_count * fmax(pow(lm->values[i], 2), 1));
        lm->lower_bounds[i] = lower_bounds[state];
        lm->upper_bounds[i] = upper_bounds[state];
    }
    lm->loss_floor = 1e-14 * sample_count;
    return DN_OK;
}

typedef struct {
    dn_compute_budget *budget;
    double cost;
} iteration_cost;

static bool consume_budget(void *context) {
    const iteration_cost *iteration = context;
    return dn_budget_consume(iteration->budget, iteration->cost, NAN);
}

/* The objective is the logarithm of the squared error, which doubles the tolerance. */
static size_t run_iterations(dn_lm_solver *lm, size_t max_iterations, double stall_tolerance,
                             double damping, iteration_cost cost) {
    return dn_lm_minimise(lm, &(dn_lm_options){max_iterations, STALL_WINDOW, 2 * stall_tolerance,
                                               damping, .before_iteration = consume_budget,
                                               .context = &cost});
}

/* Fits only the initial states of new segments, so that their error does not bias the parameters.
 */
static void estimate_initial_states(dn_lm_solver *lm, size_t parameter_count, iteration_cost cost) {
    double saved_precision[DN_MAX_CALIBRATION_PARAMETERS];
    memcpy(saved_precision, lm->prior_precision, parameter_count * sizeof(double));
    for (size_t i = 0; i < parameter_count; i++)
        lm->prior_precision[i] = DN_LM_FIXED_PRECISION;
    run_iterations(lm, INITIAL_STATE_ITERATIONS, 0, 0, cost);
    memcpy(lm->prior_precision, saved_precision, parameter_count * sizeof(double));
}

/* A parameter that has not moved keeps its exact value. */
static void store_parameters(const dn_workspace *w, dn_parameter_estimate *estimate) {
    dn_physics_config *config = &estimate->config;
    const size_t named_count = dn_physics_config_count_parameters(config);
    if (estimate->correction)
        memcpy(estimate->correction + 2 * dn_get_correction_layout(config).feature_count,
               w->lm.values + named_count,
               (w->model->info.parameter_count - named_count) * sizeof(double));
    for (size_t i = 0; i < named_count; i++)
        if (w->lm.values[i] != w->lm.prior_mean[i])
            config->values[i] = dn_workspace_get_value(w, i, w->lm.values[i]);
}

/* Starts from the workspace's parameters and initial states, and updates them and the estimate. */
static dn_status minimise_error(const dn_calibration_problem *problem,
                                dn_parameter_estimate *estimate,
                                const dn_refinement_options *options, dn_workspace *w,
                                iteration_cost cost, dn_error *err) {
    DN_TRY(dn_workspace_compile_solver(w, problem, options, err));
    dn_lm_solver *lm = &w->lm;
    const size_t parameter_count = w->model->info.parameter_count,
                 state_bytes = (lm->value_count - parameter_count) * sizeof(double);
    memcpy(lm->values, w->model->params, parameter_count * sizeof(double));
    memcpy(lm->values + parameter_count, w->training.initial_states, state_bytes);
    DN_TRY(set_priors(problem, estimate, w, err));
    if (estimate->segments.items && estimate->segments.items != options->segments.items)
        estimate_initial_states(lm, dn_physics_config_count_parameters(&estimate->config), cost);
    const size_t iteration_count =
        run_iterations(lm, options->max_iterations, options->stall_tolerance,
                       estimate->correction ? 0 : estimate->damping, cost);
    estimate->damping = lm->damping;
    estimate->iteration_count += iteration_count;
    estimate->cost += cost.cost * (double)iteration_count;
    memcpy(w->model->params, lm->values, parameter_count * sizeof(double));
    memcpy(w->training.initial_states, lm->values + parameter_count, state_bytes);
    store_parameters(w, estimate);
    return DN_OK;
}

dn_status dn_refine_estimate(const dn_calibration_problem *problem, dn_parameter_estimate *estimate,
                             const dn_refinement_options *options, dn_error *err) {
    DN_SCOPED_WORKSPACE_CACHE(local_cache);
    dn_workspace *w;
    DN_TRY(dn_acquire_workspace(options->cache ? options->cache : &local_cache, problem, estimate,
                                options, &w, err));
    dn_training_context *training = &w->training;
    const size_t state_bytes =
        options->segments.count * w->model->info.state_count * sizeof(double);
    const bool has_same_segments = estimate->segments.items == options->segments.items;
    if (has_same_segments)
        memcpy(training->initial_states, estimate->initial_states, state_bytes);
    const iteration_cost cost = {problem->budget, dn_compute_calibration_iteration_cost(
                                                      w->model, training->step_table.row_count)};
    if (options->max_iterations > 0 || options->statistics || !has_same_segments)
        DN_TRY(minimise_error(problem, estimate, options, w, cost, err));
    memcpy(estimate->initial_states, training->initial_states, state_bytes);
    estimate->segments = options->segments;
    estimate->cost += cost.cost;
    estimate->errors = dn_training_evaluate(training);
    if (problem->uses_held_out)
        estimate->errors.training = estimate->errors.overall;
    if (dn_physics_config_validate(&estimate->config, NULL) != DN_OK)
        estimate->errors.training = INFINITY;
    dn_summarize_residuals(training, estimate);
    return options->statistics
               ? dn_compute_estimate_statistics(problem, estimate, w, options->statistics, err)
               : DN_OK;
}
