/* test_dynamics.c: the right-hand side against the runner, and its Jacobian against differences. */
#include "dynode/dynamics.h"
#include "dynode/physics.h"
#include "tests/support/device.h"

#include <math.h>

enum { MAX_VALUES = 16 };

static void expect_consistent_dynamics(const dn_model *model, double input, double dt) {
    const size_t state_count = dn_model_describe(model)->state_count;
    dn_dynamics *dynamics;
    dn_runner *runner;
    ASSERT_OK(dn_dynamics_create(model, &dynamics, &err));
    ASSERT_OK(dn_runner_create(model, NULL, &runner, &err));
    cr_assert_leq(state_count, MAX_VALUES);
    cr_assert_leq(dn_dynamics_get_taps(dynamics).count, MAX_VALUES);
    double inputs[MAX_VALUES], state[MAX_VALUES], next[MAX_VALUES], derivative[MAX_VALUES];
    double jacobian[MAX_VALUES * MAX_VALUES], expected_output, output;
    for (size_t i = 0; i < MAX_VALUES; i++)
        inputs[i] = input;
    dn_runner_start(runner, NULL, inputs, &expected_output);
    dn_runner_step(runner, inputs, dt, &expected_output);
    dn_runner_get_state(runner, state);
    dn_dynamics_compute_outputs(dynamics, state, inputs, &(double){0}, &output);
    cr_expect_float_eq(output, expected_output, 1e-9 * fabs(expected_output));

    dn_runner_step(runner, inputs, 1e-5 * dt, &output);
    dn_runner_get_state(runner, next);
    dn_dynamics_compute_derivative(dynamics, state, inputs, derivative);
    dn_dynamics_compute_jacobian(dynamics, state, inputs, jacobian);
    cr_expect_neq(derivative[0], 0);
    for (size_t j = 0; j < state_count; j++)
        cr_expect_float_eq(derivative[j], (next[j] - state[j]) / (1e-5 * dt),
                           1e-3 * fabs(derivative[j]) + 1e-9 / dt);
    for (size_t j = 0; j < state_count; j++) {
        state[j] += 1e-7;
        dn_dynamics_compute_derivative(dynamics, state, inputs, next);
        state[j] -= 1e-7;
        for (size_t i = 0; i < state_count; i++)
            cr_expect_float_eq(jacobian[i * state_count + j], (next[i] - derivative[i]) / 1e-7,
                               1e-4 * fabs(jacobian[i * state_count + j]) + 1e-7 / dt);
    }
    dn_runner_destroy(runner);
    dn_dynamics_destroy(dynamics);
}

Test(dynamics, physics_model_matches_the_runner_and_finite_differences) {
    DN_SCOPED_MODEL model = NULL;
    ASSERT_OK(dn_physics_create("sefet", NULL, 0, &model, &err));
    expect_consistent_dynamics(model, 2, 0.1);
}

Test(dynamics, delay_model_matches_the_runner_and_finite_differences) {
    expect_consistent_dynamics(fit_tiny_model(), 0.7, 1e-3);
}
