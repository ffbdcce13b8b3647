/* test_levenberg_marquardt.c: the normal equations against finite differences, and the driver. */
#include "solvers/levenberg_marquardt.h"
#include "tests/solvers/fixture.h"

#include <string.h>

static dn_lm_solver create_solver(fixture *f, dn_sensitivity_options options) {
    dn_lm_solver lm;
    options.windows = f->windows;
    options.window_count = f->window_count;
    cr_assert_eq(dn_lm_init(&lm, &f->system, f->parameters, &options, &f->arena, NULL), DN_OK);
    cr_assert(dn_lm_evaluate_objective(&lm));
    return lm;
}

/* Stores the weighted residuals of each window, then its periodicity residuals, with values[index]
 * perturbed by `shift`. */
static size_t compute_residuals(const fixture *f, dn_lm_solver *lm, size_t index, double shift,
                                double *out) {
    const dn_step_row_layout layout = dn_get_step_row_layout(&f->system);
    const double original = lm->values[index], *output = lm->outputs;
    lm->values[index] += shift;
    cr_assert(dn_lm_evaluate_objective(lm));
    lm->values[index] = original;
    size_t count = 0, row = 0;
    for (const dn_window *w = lm->windows; w < lm->windows + lm->options.window_count; w++) {
        for (const double *r = w->rows; r < w->rows + w->row_count * layout.width;
             r += layout.width, row++)
            for (int i = 0; i < OUTPUT_COUNT; i++)
                out[count++] = r[layout.weight + i] * (*output++ - r[layout.target + i]);
        for (int i = 0; i < STATE_COUNT; i++)
            out[count++] = lm->options.periodicity_weight *
                           (lm->states[(row - 1) * STATE_COUNT + i] - w->initial_state[i]);
    }
    return count;
}

/* The update must solve the damped normal equations of a central-difference Jacobian. */
static void expect_exact_update(size_t window_count, size_t sample_count,
                                dn_sensitivity_options options) {
    fixture f;
    fixture_init(&f, 3, window_count, sample_count, 2);
    dn_lm_solver lm = create_solver(&f, options);
    dn_sensitivity_assemble(lm.sensitivity, lm.values, lm.states, &lm.equations);
    dn_normal_equations_get_gradient(&lm.equations, lm.gradient + lm.fixed_count);
    for (size_t i = 0; i < lm.value_count; i++)
        lm.diagonal[i] = 0.3;
    cr_assert(dn_normal_equations_solve(&lm.equations, lm.diagonal, lm.gradient + lm.fixed_count,
                                        lm.update + lm.fixed_count));

    const size_t residual_count = f.row_count * OUTPUT_COUNT + window_count * STATE_COUNT;
    double *jacobian = DN_NEW(&f.arena, double, lm.value_count *residual_count);
    double *linearised = DN_NEW(&f.arena, double, residual_count),
           *lower_residuals = DN_NEW(&f.arena, double, residual_count);
    compute_residuals(&f, &lm, 0, 0, linearised);
    for (size_t i = lm.fixed_count; i < lm.value_count; i++) {
        double *column = jacobian + i * residual_count;
        compute_residuals(&f, &lm, i, 1e-6, column);
        compute_residuals(&f, &lm, i, -1e-6, lower_residuals);
        for (size_t k = 0; k < residual_count; k++) {
            column[k] = (column[k] - lower_residuals[k]) / 2e-6;
            linearised[k] += column[k] * lm.update[i];
        }
    }
    for (size_t i = lm.fixed_count; i < lm.value_count; i++) {
        double defect = 0.3 * lm.update[i];
        for (size_t k = 0; k < residual_count; k++)
            defect += jacobian[i * residual_count + k] * linearised[k];
        cr_assert_lt(fabs(defect),
                     (options.single_precision ? 1e-4 : 1e-6) * (1 + fabs(lm.gradient[i])),
                     "unknown %zu: %g", i, defect);
    }
    fixture_free(&f);
}

Test(levenberg_marquardt, one_long_window_across_lanes_and_threads) {
    expect_exact_update(1, 150, (dn_sensitivity_options){.thread_count = 2});
}

Test(levenberg_marquardt, single_precision_jacobian) {
    expect_exact_update(2, 300,
                        (dn_sensitivity_options){.thread_count = 1, .single_precision = true});
}

Test(levenberg_marquardt, more_windows_than_lanes) {
    expect_exact_update(19, 5, (dn_sensitivity_options){.thread_count = 1});
}

Test(levenberg_marquardt, fewer_rows_than_lanes) {
    expect_exact_update(1, 2, (dn_sensitivity_options){.thread_count = 2});
}

Test(levenberg_marquardt, periodic_windows) {
    expect_exact_update(3, 9, (dn_sensitivity_options){.periodicity_weight = 2, .thread_count = 1});
}

Test(levenberg_marquardt, initial_states_only) {
    expect_exact_update(2, 12,
                        (dn_sensitivity_options){.initial_states_only = true, .thread_count = 1});
}

static bool assert_within_bounds(void *context) {
    const dn_lm_solver *lm = context;
    cr_assert_leq(lm->values[0], lm->upper_bounds[0]);
    return true;
}

Test(levenberg_marquardt, recovers_the_generating_system_within_bounds) {
    fixture f;
    fixture_init(&f, 3, 6, 12, 1);
    dn_lm_solver lm = create_solver(&f, (dn_sensitivity_options){.thread_count = 1});
    const dn_step_row_layout layout = dn_get_step_row_layout(&f.system);
    const double *output = lm.outputs;
    for (size_t w = 0; w < f.window_count; w++)
        for (size_t k = 0; k < f.windows[w].row_count; k++, output += OUTPUT_COUNT)
            memcpy((double *)f.windows[w].rows + k * layout.width + layout.target, output,
                   OUTPUT_COUNT * sizeof(double));
    dn_random random = dn_random_create_stream(1, 0);
    lm.upper_bounds[0] = lm.values[0];
    for (size_t i = 1; i < lm.value_count; i++)
        lm.values[i] += 0.1 * dn_random_draw_normal(&random);
    cr_assert(dn_lm_evaluate_objective(&lm));
    const double initial_error = lm.squared_error;
    dn_lm_minimise(&lm,
                   &(dn_lm_options){60, .after_iteration = assert_within_bounds, .context = &lm});
    cr_assert_lt(lm.squared_error, 1e-7 * initial_error);
    fixture_free(&f);
}

typedef struct {
    size_t iteration_count;
    double objective;
} lm_result;

/* Runs the driver call_count times on a new fixture, passing the damping from call to call. */
static lm_result minimise_fixture(dn_lm_options options, int call_count) {
    fixture f;
    fixture_init(&f, 3, 6, 12, 1);
    dn_lm_solver lm = create_solver(&f, (dn_sensitivity_options){.thread_count = 1});
    lm_result result = {0};
    for (int i = 0; i < call_count; i++) {
        result.iteration_count += dn_lm_minimise(&lm, &options);
        options.initial_damping = lm.damping;
    }
    result.objective = lm.objective;
    fixture_free(&f);
    return result;
}

Test(levenberg_marquardt, stops_at_the_first_stalled_window) {
    enum { WINDOW = 3, MAX_ITERATIONS = 2 * DN_LM_MAX_STALL_WINDOW };
    double objectives[MAX_ITERATIONS + 1];
    for (size_t i = 0; i <= MAX_ITERATIONS; i++)
        objectives[i] = minimise_fixture((dn_lm_options){.max_iterations = i}, 1).objective;
    for (size_t last = WINDOW; last <= MAX_ITERATIONS; last++) {
        const double tolerance = objectives[last - WINDOW] - objectives[last];
        size_t expected = WINDOW;
        while (objectives[expected - WINDOW] - objectives[expected] > tolerance)
            expected++;
        const dn_lm_options options = {100, .stall_window = WINDOW, .stall_tolerance = tolerance};
        cr_assert_eq(minimise_fixture(options, 1).iteration_count, expected);
    }
}

Test(levenberg_marquardt, initial_damping_continues_an_earlier_call) {
    cr_assert_eq(minimise_fixture((dn_lm_options){.max_iterations = 2}, 3).objective,
                 minimise_fixture((dn_lm_options){.max_iterations = 6}, 1).objective);
}

static bool decrement_counter(void *context) { return --*(int *)context > 0; }

Test(levenberg_marquardt, callbacks_cancel_before_or_after_an_iteration) {
    const lm_result before = minimise_fixture(
        (dn_lm_options){9, .before_iteration = decrement_counter, .context = &(int){3}}, 1);
    const lm_result after = minimise_fixture(
        (dn_lm_options){9, .after_iteration = decrement_counter, .context = &(int){2}}, 1);
    cr_assert(before.iteration_count == 3 && after.iteration_count == 2);
    cr_assert_eq(before.objective, after.objective);
}

Test(levenberg_marquardt, a_non_finite_objective_runs_no_iteration) {
    fixture f;
    fixture_init(&f, 3, 1, 4, 1);
    dn_lm_solver lm = create_solver(&f, (dn_sensitivity_options){.thread_count = 1});
    lm.values[0] = NAN;
    cr_assert_eq(dn_lm_minimise(&lm, &(dn_lm_options){.max_iterations = 5}), 0);
    cr_assert(isinf(lm.objective));
    fixture_free(&f);
}
