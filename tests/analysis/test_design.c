/* test_design.c: designed waveforms against their limits, and stored draws against a closed form.
 */
#include "analysis/ensemble.h"
#include "dynode/design.h"
#include "tests/support/memristor.h"

#include <string.h>

static dn_model *model;
static dn_design design;

static void fit_single_sine(void) {
    DN_SCOPED_TRACES(traces);
    append_memristor(&traces, (memristor_options){.length = 130, .is_single_sine = true});
    model = fit_model(&traces, get_one_state_options());
}
TestSuite(design, .init = fit_single_sine);

/* Stops the search after *remaining_count generations. */
static bool count_down(void *remaining_count, const dn_progress *progress) {
    (void)progress;
    return --*(int *)remaining_count > 0;
}

static const dn_trace *run_design(dn_design_options options, int generation_count) {
    options.progress = (dn_progress_monitor){count_down, &generation_count};
    options.thread_count += options.thread_count == 0;
    dn_design_clear(&design);
    ASSERT_OK(dn_design_waveform(model, &options, &design, &err));
    return design.waveform.traces;
}

static void expect_limits(dn_design_options options, size_t expected_length, double rest) {
    const dn_trace *trace = run_design(options, 2);
    const double *v = trace->inputs[0];
    cr_assert_eq(trace->length, expected_length);
    cr_expect(v[0] == rest && v[trace->length - 1] == rest);
    double max_distance = 0;
    for (size_t k = 1; k < trace->length; k++) {
        cr_assert(v[k] >= options.min_input && v[k] <= options.max_input);
        cr_assert_leq(fabs(v[k] - v[k - 1]), options.max_slew_rate * options.sample_interval);
        cr_assert_float_eq(trace->time[k], (double)k * options.sample_interval, 1e-12);
        max_distance = fmax(max_distance, fabs(v[k] - rest));
    }
    cr_expect_gt(max_distance, 0.3 * (options.max_input - options.min_input));
}

Test(design, keeps_range_slew_rate_and_duration_and_ends_at_rest) {
    expect_limits((dn_design_options){-0.3, 0.9, 1e-3, 0.1, 50}, 100, 0);
    expect_limits((dn_design_options){0.2, 0.7, 1e-4, 0.10047, 30}, 1004, 0.2);
}

Test(design, keeps_the_predicted_current_below_its_limit) {
    run_design((dn_design_options){-1, 1, 1e-3, 0.1, .max_output = 1e-6}, 2);
    DN_SCOPED_TRACES(response);
    ASSERT_OK(dn_simulate(model, &design.waveform, NULL, &response, &err));
    double peak = 0;
    for (size_t k = 0; k < response.traces->length; k++)
        peak = fmax(peak, fabs(response.traces->outputs[0][k]));
    cr_expect(peak <= 1e-6 && peak > 0.4e-6, "%g", peak);
}

Test(design, the_search_lowers_the_spread_whatever_the_thread_count) {
    dn_design_options options = {-1, 1, 2e-3, 0.12};
    model->info.retention_evidence = DN_EVIDENCE_ASSUMED;
    run_design(options, 1);
    const double first_spread = design.total.after;
    cr_expect_gt(design.spreads[DN_QUESTION_RETENTION].before,
                 design.spreads[DN_QUESTION_RETENTION].after);
    double levels[60];
    memcpy(levels, run_design(options, 8)->inputs[0], sizeof levels);
    cr_expect(design.total.after < first_spread && first_spread < design.total.before);
    options.thread_count = 2;
    cr_expect_arr_eq(run_design(options, 8)->inputs[0], levels, sizeof levels);
    model->info.retention_evidence = DN_EVIDENCE_USER;
    run_design(options, 1);
    cr_expect_eq(design.spreads[DN_QUESTION_RETENTION].before, 0);
}

Test(design, moves_towards_the_polarity_of_its_target) {
    double means[2] = {0};
    for (int side = 0; side < 2; side++) {
        DN_SCOPED_TRACES(target);
        const dn_trace *stimulus =
            append_memristor(&target, (memristor_options){.length = 100, .frequency = 0.3});
        for (size_t k = 0; k < stimulus->length; k++)
            stimulus->inputs[0][k] = (side ? 1 : -1) * fabs(stimulus->inputs[0][k]);
        const dn_trace *trace =
            run_design((dn_design_options){-1, 1, 2e-3, 0.12, .target = &target}, 15);
        for (size_t k = 0; k < trace->length; k++)
            means[side] += trace->inputs[0][k] / (double)trace->length;
    }
    cr_expect(means[0] < -0.1 && means[1] > 0.1, "%g and %g", means[0], means[1]);
}

Test(design, rejects_impossible_limits) {
    const dn_design_options cases[] = {{1, -1, 1e-3, 1},
                                       {-1, 1, 1e-3, 5e-3},
                                       {-1, 1, 1e-9, 1},
                                       {-1, 1, 0, 1},
                                       {0.5, 1, 1e-3, 0.05, .max_output = 1e-12}};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(cases); i++) {
        cr_expect_eq(dn_design_waveform(model, &cases[i], &design, NULL), DN_ERR_ARG, "case %zu",
                     i);
        dn_design_clear(&design);
    }
}

/* Least squares with white noise of deviation s and p effective parameters predicts its own samples
 * with a mean variance of p s^2 / n, where p is at least 1 and at most the parameter count. */
Test(design, stored_draws_have_the_variance_of_least_squares_on_the_training_data) {
    DN_SCOPED_TRACES(traces);
    DN_SCOPED_TRACES(responses);
    DN_SCOPED_MODEL loaded = NULL;
    const dn_trace *trace = append_memristor(&traces, (memristor_options){.length = 400});
    dn_traces_add_noise(&traces, 1, 0.02, 0);
    ASSERT_OK(dn_model_save(fit_model(&traces, get_one_state_options()), get_temporary_path("m.h5"),
                            &err));
    ASSERT_OK(dn_model_load(get_temporary_path("m.h5"), &loaded, &err));
    ASSERT_OK(dn_simulate(loaded, &traces, NULL, &responses, &err));
    const size_t draw_count = dn_get_draw_count(loaded);
    double sum = 0;
    for (size_t i = 0; i < draw_count; i++) {
        DN_SCOPED_MODEL drawn = NULL;
        ASSERT_OK(dn_create_drawn_model(loaded, i, &drawn, &err));
        for (size_t j = 0; j < loaded->info.parameter_count; j++) /* the linear regime */
            drawn->params[j] = loaded->params[j] + 0.01 * (drawn->params[j] - loaded->params[j]);
        ASSERT_OK(dn_simulate(drawn, &traces, NULL, &responses, &err));
        for (size_t k = 100; k < trace->length; k++) /* after the initial state has decayed */
            sum += pow((responses.traces[i + 1].outputs[0][k] - responses.traces->outputs[0][k]) /
                           (0.01 * DN_DRAW_FRACTION),
                       2);
    }
    const double effective_count =
        sum / (double)draw_count / pow(loaded->info.outputs[0].residual_rms, 2);
    cr_expect(effective_count > 2 && effective_count < (double)loaded->info.parameter_count, "%g",
              effective_count);
}
