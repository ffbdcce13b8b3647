/* levenberg_marquardt.c: damped Gauss-Newton updates (Nielsen's rule) and the stopping criteria. */
#include "solvers/levenberg_marquardt.h"

#include "base/cpu.h"
#include "dynode/error.h"

#include <assert.h>
#include <math.h>
#include <string.h>

enum { MAX_TRIAL_COUNT = 9 };
static const double INITIAL_DAMPING = 0.1; /* relative to the mean diagonal of J'J */

dn_status dn_lm_init(dn_lm_solver *lm, const dn_system *system, const double *parameters,
                     const dn_sensitivity_options *options, dn_arena *arena, dn_error *err) {
    const size_t parameter_count = system->graph.parameter_count, state_count = system->state.width;
    *lm = (dn_lm_solver){.value_count = parameter_count + options->window_count * state_count,
                         .options = *options,
                         .fixed_count = options->initial_states_only ? parameter_count : 0,
                         .loss_floor = 1e-300};
    double **vectors[] = {&lm->values,       &lm->prior_mean,   &lm->prior_precision,
                          &lm->lower_bounds, &lm->upper_bounds, &lm->trial_values,
                          &lm->update,       &lm->gradient,     &lm->diagonal};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(vectors); i++)
        *vectors[i] = DN_NEW(arena, double, lm->value_count);
    size_t row_count = 0;
    for (size_t w = 0; w < options->window_count; w++)
        row_count += options->windows[w].row_count;
    lm->states = DN_NEW(arena, double, row_count *state_count);
    lm->outputs = DN_NEW(arena, double, row_count * system->output.width);
    lm->options.windows = lm->windows =
        dn_arena_copy(arena, options->windows, options->window_count, sizeof(dn_window));
    lm->equations = dn_normal_equations_create(parameter_count - lm->fixed_count, state_count,
                                               options->window_count, arena);
    if (arena->failed)
        return dn_fail_out_of_memory(err);

    memcpy(lm->values, parameters, parameter_count * sizeof(double));
    for (size_t w = 0; w < options->window_count; w++) {
        memcpy(lm->values + parameter_count + w * state_count, lm->windows[w].initial_state,
               state_count * sizeof(double));
        lm->windows[w].initial_state = lm->trial_values + parameter_count + w * state_count;
    }
    for (size_t i = 0; i < lm->value_count; i++) {
        lm->lower_bounds[i] = -INFINITY;
        lm->upper_bounds[i] = INFINITY;
    }
    DN_TRY(dn_parallel_rollout_create(system, lm->windows, options->window_count,
                                      options->thread_count, arena, &lm->rollout, err));
    return dn_sensitivity_create(system, &lm->options, arena, &lm->sensitivity, err);
}

static double compute_periodicity_error(const dn_lm_solver *lm) {
    const size_t state_count = lm->equations.state_count;
    const double *final_state = lm->states;
    double sum = 0;
    for (size_t w = 0; lm->options.periodicity_weight != 0 && w < lm->options.window_count; w++) {
        final_state += (lm->windows[w].row_count - (w == 0)) * state_count;
        for (size_t i = 0; i < state_count; i++)
            sum += pow(lm->options.periodicity_weight *
                           (final_state[i] - lm->windows[w].initial_state[i]),
                       2);
    }
    return sum;
}

/* Evaluates trial_values, and accepts them if their objective is below `threshold`. */
static bool evaluate_trial(dn_lm_solver *lm, double threshold) {
    double squared_error =
        dn_parallel_rollout_run(lm->rollout, lm->trial_values, lm->states, lm->outputs);
    squared_error += compute_periodicity_error(lm);
    double objective = log(squared_error + lm->loss_floor);
    for (size_t i = lm->fixed_count; i < lm->value_count; i++)
        objective += lm->prior_precision[i] * pow(lm->trial_values[i] - lm->prior_mean[i], 2);
    if (!(objective < threshold))
        return false;
    lm->squared_error = squared_error;
    lm->objective = objective;
    memcpy(lm->values, lm->trial_values, lm->value_count * sizeof(double));
    return true;
}

bool dn_lm_evaluate_objective(dn_lm_solver *lm) {
    memcpy(lm->trial_values, lm->values, lm->value_count * sizeof(double));
    lm->squared_error = lm->objective = INFINITY;
    return evaluate_trial(lm, INFINITY);
}

static void set_diagonal(dn_lm_solver *lm, double damping) {
    for (size_t i = lm->fixed_count; i < lm->value_count; i++) {
        /* An unknown at a bound stays fixed while the descent direction points out of bounds. */
        bool is_bound_active = lm->gradient[i] > 0 ? lm->values[i] <= lm->lower_bounds[i]
                                                   : lm->values[i] >= lm->upper_bounds[i];
        lm->diagonal[i] =
            damping + (lm->squared_error + lm->loss_floor) *
                          (is_bound_active ? DN_LM_FIXED_PRECISION : lm->prior_precision[i]);
    }
}

/* Returns the reduction of the objective that the linear model predicts, or 0 if the damped
 * normal equations are not positive definite. */
static double compute_trial_values(dn_lm_solver *lm) {
    const size_t first = lm->fixed_count;
    set_diagonal(lm, lm->damping);
    if (!dn_normal_equations_solve(&lm->equations, lm->diagonal + first, lm->gradient + first,
                                   lm->update + first))
        return 0;
    double predicted_reduction = 0;
    for (size_t i = first; i < lm->value_count; i++) {
        lm->trial_values[i] =
            fmin(fmax(lm->values[i] + lm->update[i], lm->lower_bounds[i]), lm->upper_bounds[i]);
        predicted_reduction += lm->update[i] * (lm->damping * lm->update[i] - lm->gradient[i]);
    }
    return predicted_reduction / (lm->squared_error + lm->loss_floor);
}

/* Takes one accepted update. Returns false, with `values` unchanged and `states` stale, if no trial
 * lowers the objective. */
static bool run_iteration(dn_lm_solver *lm) {
    DN_SCOPED_THREAD_COUNT(lm->options.thread_count);
    dn_sensitivity_assemble(lm->sensitivity, lm->values, lm->states, &lm->equations);
    double mean_curvature =
        dn_normal_equations_get_gradient(&lm->equations, lm->gradient + lm->fixed_count);
    if (!isfinite(mean_curvature))
        return false;
    for (size_t i = lm->fixed_count; i < lm->value_count; i++)
        lm->gradient[i] += (lm->squared_error + lm->loss_floor) * lm->prior_precision[i] *
                           (lm->values[i] - lm->prior_mean[i]);
    lm->damping = lm->damping > 0 ? fmax(lm->damping, 1e-14 * mean_curvature)
                                  : INITIAL_DAMPING * mean_curvature;

    const double previous_objective = lm->objective;
    for (int trial = 1; trial <= MAX_TRIAL_COUNT; trial++) {
        double predicted_reduction = compute_trial_values(lm);
        if (predicted_reduction > 0 && evaluate_trial(lm, previous_objective)) {
            double gain_ratio = -expm1(lm->objective - previous_objective) / predicted_reduction;
            lm->damping *= fmax(0.25, 1 - pow(2 * gain_ratio - 1, 3));
            return true;
        }
        lm->damping *= 1 << trial;
    }
    lm->damping = 0;
    return false;
}

size_t dn_lm_minimise(dn_lm_solver *lm, const dn_lm_options *options) {
    const size_t window = options->stall_window;
    assert(window <= DN_LM_MAX_STALL_WINDOW);
    double history[DN_LM_MAX_STALL_WINDOW]; /* ring buffer: the objective before each iteration */
    size_t count = 0;
    lm->damping = options->initial_damping;
    bool is_running = dn_lm_evaluate_objective(lm);
    while (is_running && count < options->max_iterations) {
        history[count++ % DN_LM_MAX_STALL_WINDOW] = lm->objective;
        if (options->before_iteration && !options->before_iteration(options->context))
            break;
        is_running = run_iteration(lm);
        if (window > 0 && count >= window)
            is_running &= history[(count - window) % DN_LM_MAX_STALL_WINDOW] - lm->objective >
                          options->stall_tolerance;
        if (options->after_iteration && !options->after_iteration(options->context))
            break;
    }
    return count;
}

bool dn_lm_compute_hessian(dn_lm_solver *lm, double *matrix) {
    if (!dn_lm_evaluate_objective(lm))
        return false;
    dn_sensitivity_assemble(lm->sensitivity, lm->values, lm->states, &lm->equations);
    set_diagonal(lm, 1e-12 * lm->squared_error);
    memset(lm->diagonal, 0, (lm->fixed_count + lm->equations.parameter_count) * sizeof(double));
    return dn_normal_equations_reduce(&lm->equations, lm->diagonal + lm->fixed_count, matrix);
}
