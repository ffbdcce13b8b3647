/* test_outliers.c: measurement artifacts are excluded, and device behavior is kept. */
#include "tests/support/memristor.h"
#include "training/outliers.h"
#include "training/preprocessing.h"

static dn_traces traces;

static size_t count_excluded_samples(void) {
    dn_training_data data;
    ASSERT_OK(dn_prepare_training_data(&data, &traces, &(dn_fit_options){0}, &err));
    size_t missing_count = data.sample_count - data.output_moments[0].count;
    dn_arena_free(&data.arena);
    return missing_count;
}

static size_t limit_current(dn_trace *trace, double limit) {
    size_t limited_count = 0;
    for (size_t k = 0; k < trace->length; k++) {
        limited_count += trace->outputs[0][k] > limit;
        trace->outputs[0][k] = fmin(trace->outputs[0][k], limit);
    }
    return limited_count;
}

Test(outliers, a_compliance_limit_is_fitted_beside_the_device) {
    cr_assert_gt(limit_current(append_memristor(&traces, (memristor_options){0}), 1.2e-6), 40);
    cr_expect_eq(count_excluded_samples(), 0);
    const dn_model *model = fit_model(&traces, get_one_state_options());
    cr_expect_float_eq(model->info.setup.max_current, 1.2e-6, 1e-9);
    cr_expect_eq(model->info.setup.min_current, 0);
    cr_expect_lt(compute_error_at_new_frequency(model), 0.05, "the device itself has no limit");
}

Test(outliers, samples_at_a_lower_limit_than_the_others_are_excluded) {
    limit_current(append_memristor(&traces, (memristor_options){0}), 1.2e-6);
    const size_t limited_count =
        limit_current(append_memristor(&traces, (memristor_options){0}), 0.6e-6);
    cr_expect(count_excluded_samples() >= limited_count &&
              count_excluded_samples() <= limited_count + 2);
}

static double compute_saturating_current(double x, double v, double slope) {
    return tanh(2e6 * compute_ohmic_current(x, v, slope));
}

Test(outliers, a_device_that_saturates_keeps_its_samples) {
    dn_trace *trace =
        append_memristor(&traces, (memristor_options){.current = compute_saturating_current});
    cr_expect_eq(dn_exclude_compliance_samples(trace, &traces.signals, 0), 0);
}

Test(outliers, spikes_and_gaps_do_not_bias_the_fit) {
    dn_trace *trace = append_memristor(&traces, (memristor_options){0});
    for (size_t k = 13; k < trace->length; k += 47) {
        trace->outputs[0][k] += k % 2 ? 2e-5 : -3e-6;
        trace->outputs[0][k - 9] = trace->inputs[0][k - 5] = NAN;
    }
    cr_expect_lt(compute_error_at_new_frequency(fit_model(&traces, get_one_state_options())), 0.02);
}

Test(outliers, a_spike_that_recurs_at_one_voltage_is_a_response) {
    dn_trace *trace = append_memristor(
        &traces, (memristor_options){.frequency = 2 * M_PI / 100, .is_single_sine = true});
    trace->outputs[0][110] += 2e-6;
    cr_assert_eq(count_excluded_samples(), 1);
    for (size_t k = 210; k < trace->length; k += 100)
        trace->outputs[0][k] += 2e-6;
    cr_expect_eq(count_excluded_samples(), 0);
}

Test(outliers, the_steep_start_of_a_coarse_sweep_is_no_outlier) {
    dn_trace *trace = append_memristor(&traces, (memristor_options){.length = 21});
    for (size_t k = 0; k < trace->length; k++) {
        trace->inputs[0][k] = 0.25 * (double)k;
        trace->outputs[0][k] = tanh(2 * trace->inputs[0][k]) + 0.02 * trace->inputs[0][k];
    }
    cr_expect_eq(count_excluded_samples(), 0);
}

Test(outliers, the_response_to_a_one_sample_pulse_is_no_outlier) {
    dn_trace *trace = append_memristor(&traces, (memristor_options){0});
    for (size_t k = 0; k < trace->length; k++) {
        trace->inputs[0][k] = k % 100 == 70;
        trace->outputs[0][k] =
            trace->inputs[0][k] * (1 + 1e-3 * (double)k) + 1e-3 * sin((double)(k * k));
    }
    cr_expect_eq(count_excluded_samples(), 0);
}

Test(outliers, a_sweep_without_time_is_a_static_curve_despite_settling) {
    dn_trace *trace = append_memristor(&traces, (memristor_options){.length = 300});
    traces.signals.outputs[0] = (dn_label){"capacitance", "F"};
    free(trace->time);
    trace->time = NULL;
    for (size_t k = 0; k < trace->length; k++) {
        trace->inputs[0][k] = (double)k / 100 - 1.5;
        trace->outputs[0][k] =
            1e-12 * (5 + 3 * tanh(2 * trace->inputs[0][k])) * (k < 6 ? 0.3 + 0.08 * (double)k : 1);
    }
    cr_expect_eq(count_excluded_samples(), 6);
    const dn_model *model =
        fit_model(&traces, (dn_fit_options){.effort = DN_EFFORT_QUICK, .thread_count = 1});
    cr_expect_eq(model->info.state_count, 0);
    cr_expect_lt(model->info.scores.held_out, 0.005);
}
