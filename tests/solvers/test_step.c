#include "solvers/rollout.h"

#include <criterion/criterion.h>
#include <math.h>

/* dx/dt = u x (1 - x), whose solution is a logistic function of the integral of u. */
static dn_system create_logistic_system(dn_stepper stepper) {
    dn_system s = {.stepper = stepper};
    dn_graph *g = &s.graph;
    s.output = s.state = dn_record_input(g, 1);
    s.inputs = dn_record_input(g, 1);
    s.input_slope = dn_record_input(g, 1);
    s.derivative = dn_record_mul(g, dn_record_mul(g, s.inputs, s.state),
                                 dn_record_sub(g, dn_record_constant(g, 1), s.state));
    s.steady_state = dn_record_constant(g, 1);
    s.log_rate = dn_record_unary(g, DN_OP_LOG, dn_record_mul(g, s.inputs, s.state));
    return s;
}

/* The state at t = 2 under u = 1 + t, from x = 0.1. */
static double compute_final_state(const dn_system *system, size_t step_count) {
    DN_SCOPED_ARENA(arena);
    dn_step_row_layout layout = dn_get_step_row_layout(system);
    double *rows = DN_NEW(&arena, double, step_count *layout.width), h = 2 / (double)step_count;
    for (size_t k = 0; k < step_count; k++) {
        rows[k * layout.width + layout.step_size] = h;
        rows[k * layout.width + layout.start_inputs] = 1 + (double)k * h;
        rows[k * layout.width + layout.end_inputs] = 1 + (double)(k + 1) * h;
    }
    dn_rollout rollout;
    cr_assert_eq(dn_rollout_init(&rollout, system, &arena, NULL), DN_OK);
    double *states = DN_NEW(&arena, double, step_count),
           *outputs = DN_NEW(&arena, double, step_count);
    dn_window window = {rows, step_count, &(double){0.1}, NULL};
    dn_rollout_run(&rollout, NULL, &window, 1, states, outputs);
    return outputs[step_count - 1];
}

static double estimate_order(dn_stepper stepper) {
    dn_system system = create_logistic_system(stepper);
    double exact = 1 / (1 + 9 * exp(-4));
    double order = log2((compute_final_state(&system, 40) - exact) /
                        (compute_final_state(&system, 80) - exact));
    dn_graph_free(&system.graph);
    return order;
}

Test(step, the_three_eighths_rule_has_fourth_order) {
    cr_assert_float_eq(estimate_order(DN_STEPPER_RK38), 4, 0.15);
}

Test(step, the_exponential_stepper_has_second_order) {
    cr_assert_float_eq(estimate_order(DN_STEPPER_EXPONENTIAL), 2, 0.15);
}

/* dx/dt = 1000 (u - x) lags the ramp by 1e-3, even at step sizes for which RK4 is unstable. */
Test(step, the_exponential_stepper_is_accurate_on_a_stiff_system) {
    dn_system system = create_logistic_system(DN_STEPPER_EXPONENTIAL);
    system.steady_state = system.inputs;
    system.log_rate = dn_record_constant(&system.graph, log(1000));
    cr_assert_float_eq(compute_final_state(&system, 4), 3 - 1e-3, 1e-5);
    dn_graph_free(&system.graph);
}

Test(step, a_state_is_clamped_to_its_bound) {
    dn_system system = create_logistic_system(DN_STEPPER_RK38);
    system.upper_bound = dn_record_constant(&system.graph, 0.5);
    cr_assert_eq(compute_final_state(&system, 10), 0.5);
    dn_graph_free(&system.graph);
}
