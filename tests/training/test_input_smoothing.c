/* test_input_smoothing.c: a capacitor whose voltage is measured with noise or timing jitter. */
#include "base/random.h"
#include "tests/support/device.h"
#include "training/preprocessing.h"

#include <math.h>

enum { LENGTH = 401 };
static const double CAPACITANCE = 1e-9, INTERVAL = 1e-3;

static double compute_triangle(double index) {
    return asin(sin(2 * M_PI * index / 200)) * 2 / M_PI;
}

/* The capacitor is driven by the noise too if is_noise_applied. */
static void append_sweep(dn_traces *traces, double noise, bool is_noise_applied) {
    traces->signals = (dn_signals){1, 1, {{"voltage", "V"}}, {{"current", "A"}}};
    dn_trace *trace;
    ASSERT_OK(dn_traces_append(traces, LENGTH, "simulated", &trace, &err));
    dn_random random = dn_random_create_stream(1, 0);
    double previous = compute_triangle(-1);
    for (size_t k = 0; k < LENGTH; k++) {
        trace->time[k] = INTERVAL * (double)k;
        trace->inputs[0][k] = compute_triangle((double)k) + noise * dn_random_draw_normal(&random);
        const double applied = is_noise_applied ? trace->inputs[0][k] : compute_triangle((double)k);
        trace->outputs[0][k] = CAPACITANCE * (applied - previous) / INTERVAL;
        previous = applied;
    }
}

static double compute_prepared_noise(double noise, bool is_noise_applied) {
    DN_SCOPED_TRACES(traces);
    append_sweep(&traces, noise, is_noise_applied);
    dn_training_data data;
    ASSERT_OK(dn_prepare_training_data(&data, &traces, &(dn_fit_options){0}, &err));
    const double result = data.info.setup.voltage_noise;
    dn_arena_free(&data.arena);
    return result;
}

Test(input_smoothing, only_noise_that_the_current_does_not_follow_is_removed) {
    cr_expect_float_eq(compute_prepared_noise(5e-3, false), 5e-3, 1e-3);
    cr_expect_eq(compute_prepared_noise(5e-3, true), 0);
    cr_expect_eq(compute_prepared_noise(0, false), 0);
}

/* Unsmoothed, the slope's noise is 35 % of its magnitude, and so is the error. */
Test(input_smoothing, a_fit_reproduces_the_smooth_current) {
    DN_SCOPED_TRACES(traces);
    append_sweep(&traces, 5e-3, false);
    const dn_model *model = fit_model(&traces, (dn_fit_options){.structure = DN_STRUCTURE_STATIC,
                                                                .readout = DN_READOUT_CHARGE,
                                                                .iteration_count = 30,
                                                                .thread_count = 1});
    dn_evaluation result;
    ASSERT_OK(dn_evaluate(
        model, &traces,
        &(dn_evaluate_options){.solve.simulation.warmup_sample_count = 1, .skip_baselines = true},
        &result, NULL, &err));
    cr_expect_lt(result.nrmse, 0.12);
}
