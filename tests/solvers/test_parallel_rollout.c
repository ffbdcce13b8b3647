#include "solvers/parallel_rollout.h"

#include <criterion/criterion.h>
#include <math.h>

enum { ROW_COUNT = 25001 };

/* dx/dt = u - leak x */
static void expect_serial_result(double leak, size_t window_count, int thread_count) {
    DN_SCOPED_ARENA(arena);
    dn_system s = {.stepper = DN_STEPPER_RK38};
    dn_graph *g = &s.graph;
    s.output = s.state = dn_record_input(g, 1);
    s.inputs = dn_record_input(g, 1);
    s.input_slope = dn_record_input(g, 1);
    s.derivative = dn_record_axpy(g, s.inputs, -leak, dn_record_constant(g, 1), s.state);

    const dn_step_row_layout layout = dn_get_step_row_layout(&s);
    double *rows = DN_NEW(&arena, double, ROW_COUNT *layout.width);
    for (size_t k = 0; k < ROW_COUNT; k++) {
        double *row = rows + k * layout.width;
        row[layout.step_size] = 0.1;
        row[layout.weight] = 1;
        row[layout.start_inputs] = row[layout.end_inputs] = sin((double)k / 50);
    }
    const double initial_state = 0.3;
    dn_window *windows = DN_NEW(&arena, dn_window, window_count);
    for (size_t w = 0, first = 0; w < window_count; first += windows[w++].row_count)
        windows[w] = (dn_window){rows + first * layout.width,
                                 (w + 1) * ROW_COUNT / window_count - first, &initial_state, NULL};

    dn_rollout rollout;
    dn_parallel_rollout *parallel_rollout;
    cr_assert_eq(dn_rollout_init(&rollout, &s, &arena, NULL), DN_OK);
    cr_assert_eq(dn_parallel_rollout_create(&s, windows, window_count, thread_count, &arena,
                                            &parallel_rollout, NULL),
                 DN_OK);
    const size_t size = (size_t)2 * ROW_COUNT;
    double *expected = DN_NEW(&arena, double, size), *actual = DN_NEW(&arena, double, size);
    const double squared_error =
        dn_rollout_run(&rollout, NULL, windows, window_count, expected, expected + ROW_COUNT);
    cr_assert_float_eq(dn_parallel_rollout_run(parallel_rollout, NULL, actual, actual + ROW_COUNT) /
                           squared_error,
                       1, 1e-12);
    for (size_t k = 0; k < size; k++)
        if (expected[k] != actual[k])
            cr_assert_fail("value %zu differs", k);
    /* The closed form of each step, from the stored state before it. */
    const double gain = leak > 0 ? -expm1(-0.1 * leak) / leak : 0.1;
    for (size_t w = 0, k = 0; w < window_count; w++)
        for (size_t i = 0; i < windows[w].row_count; i++, k++) {
            const double x = i ? actual[k - 1] : initial_state;
            if (!(fabs(actual[k] - x - gain * (sin((double)k / 50) - leak * x)) < 1e-10))
                cr_assert_fail("row %zu does not continue the previous row", k);
        }
    dn_graph_free(g);
}

Test(parallel_rollout, fading_memory_matches_serial_rollout) { expect_serial_result(0.1, 1, 2); }

Test(parallel_rollout, pure_integrator_matches_serial_rollout) { expect_serial_result(0, 1, 3); }

Test(parallel_rollout, slices_cross_window_boundaries) {
    expect_serial_result(0, 3, 1);
    expect_serial_result(5e-2, 5, 1);
}

Test(parallel_rollout, many_windows_match_serial_rollout) { expect_serial_result(0.1, 41, 2); }
