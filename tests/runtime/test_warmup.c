/* test_warmup.c: the warm-up recovers the state of a simulated instance. */
#include "tests/support/physics.h"

static double compute_replay_error(const dn_model *model, dn_simulate_options options) {
    DN_SCOPED_TRACES(stimulus);
    DN_SCOPED_TRACES(measured);
    append_device_trace(&stimulus, (trace_options){.length = 100});
    ASSERT_OK(dn_simulate(model, &stimulus, &options, &measured, &err));
    dn_evaluate_options replay = {.solve.simulation = options, .skip_baselines = true};
    replay.solve.simulation.initial_state = NULL;
    replay.solve.simulation.warmup_sample_count = 20;
    dn_evaluation result = {0};
    ASSERT_OK(dn_evaluate(model, &measured, &replay, &result, NULL, &err));
    return result.nrmse;
}

static const dn_instance_parameters instances[] = {
    {1, 1, 0}, {1, 2, 0}, {3, 1, 0}, {1, 1, 0.3}, {3, -2, 0.3}};

Test(warmup, a_fitted_state_accounts_for_instance_parameters_and_interpolation) {
    const dn_model *model = create_physics_model("colloid");
    for (size_t i = 0; i < sizeof instances / sizeof *instances; i++)
        for (int hold = 0; hold < 2; hold++) {
            const dn_simulate_options options = {
                .initial_state = &(double){0.6},
                .input_interpolation = hold ? DN_INTERPOLATION_HOLD : DN_INTERPOLATION_LINEAR,
                .instance_parameters = &instances[i]};
            const double error = compute_replay_error(model, options);
            cr_expect_lt(error, 1e-5, "instance %zu, hold=%d: NRMSE %g", i, hold, error);
        }
}

Test(warmup, output_taps_account_for_the_gain) {
    const dn_model *model = fit_tiny_model();
    const double expected = compute_replay_error(model, (dn_simulate_options){0});
    const double actual =
        compute_replay_error(model, (dn_simulate_options){.instance_parameters = &instances[1]});
    cr_expect_float_eq(actual, expected, 1e-9);
}
