/* test_fit.c: what a fit learns, and that it is repeatable. */
#include "model/model.h"
#include "tests/support/device.h"

#include <math.h>

/* Predicting the mean scores 1, and the best function of the present input about 0.5. */
static const double MAX_NRMSE = 0.2;

static dn_traces traces;
static void append_one_trace(void) { append_device_trace(&traces, (trace_options){0}); }
TestSuite(fit, .init = append_one_trace);

static void expect_accurate(const dn_model *model) {
    double error = compute_test_error(model);
    cr_expect_lt(error, MAX_NRMSE, "NRMSE %g", error);
}

Test(fit, predicts_an_unseen_stimulus) {
    const dn_model *model = fit_model(&traces, get_tiny_fit_options());
    expect_accurate(model);
    cr_expect_lt(model->info.scores.held_out, MAX_NRMSE);
}

Test(fit, the_seed_and_thread_count_decide_the_weights) {
    dn_fit_options options = get_tiny_fit_options();
    options.iteration_count = 10;
    options.dropout = 0.1;
    for (options.thread_count = 1; options.thread_count <= 2; options.thread_count++) {
        const dn_model *first = fit_model(&traces, options);
        cr_expect(have_equal_weights(first, fit_model(&traces, options)));
        options.seed++;
        cr_expect_not(have_equal_weights(first, fit_model(&traces, options)));
    }
}

Test(fit, takes_traces_of_different_lengths) {
    append_device_trace(&traces, (trace_options){.length = 150, .wave = 1});
    append_device_trace(&traces, (trace_options){.length = 271, .wave = 2});
    const dn_model *model = fit_model(&traces, get_tiny_fit_options());
    cr_expect_eq(model->info.provenance.sample_count, 400 + 150 + 271);
    expect_accurate(model);
}

Test(fit, uneven_samples_give_a_model_of_even_ones) {
    DN_SCOPED_TRACES(uneven);
    append_device_trace(&uneven, (trace_options){.jitter = 0.8});
    const dn_model *model = fit_model(&uneven, get_tiny_fit_options());
    cr_expect_gt(model->info.max_sample_interval, 5 * model->info.min_sample_interval);
    expect_accurate(model);
}

Test(fit, skips_missing_samples) {
    for (size_t k = 7; k < 400; k += 31)
        traces.traces[0].inputs[0][k] = traces.traces[0].outputs[0][k + 3] = NAN;
    expect_accurate(fit_model(&traces, get_tiny_fit_options()));
}

Test(fit, does_not_depend_on_the_size_of_the_units) {
    double before = fit_model(&traces, get_tiny_fit_options())->info.scores.held_out;
    for (size_t k = 0; k < 400; k++) {
        traces.traces[0].time[k] *= 1e-6;
        traces.traces[0].inputs[0][k] *= 1e3;
        traces.traces[0].outputs[0][k] *= 1e-9;
    }
    cr_expect_float_eq(fit_model(&traces, get_tiny_fit_options())->info.scores.held_out, before,
                       0.01 * before);
}

static void expect_different_accurate_model(dn_fit_options options) {
    const dn_model *model = fit_model(&traces, options);
    cr_expect_not(have_equal_weights(model, fit_model(&traces, get_tiny_fit_options())));
    expect_accurate(model);
}

Test(fit, learns_with_dropout) {
    dn_fit_options options = get_tiny_fit_options();
    options.dropout = 0.05;
    expect_different_accurate_model(options);
}

Test(fit, learns_with_the_continuous_adjoint) {
    dn_fit_options options = get_tiny_fit_options();
    options.use_continuous_adjoint = true;
    expect_different_accurate_model(options);
}

static bool cancel_at_one_quarter(void *context, const dn_progress *progress) {
    (void)context;
    return progress->fraction < 0.25;
}

Test(fit, resumes_where_it_was_interrupted) {
    dn_fit_options options = get_tiny_fit_options();
    options.progress.update = cancel_at_one_quarter;
    const dn_model *interrupted = fit_model(&traces, options);
    uint64_t completed_count = interrupted->info.provenance.iteration_count;
    cr_assert(completed_count > 0 && completed_count < options.iteration_count);

    options = get_tiny_fit_options();
    options.resume_model = interrupted;
    DN_SCOPED_MODEL resumed = NULL;
    dn_fit_report report = {0};
    ASSERT_OK(dn_fit(&traces, &options, &resumed, &report, &err));
    cr_expect_eq(report.iteration_count, options.iteration_count - completed_count);
    cr_expect_lt(resumed->info.scores.held_out, interrupted->info.scores.held_out);
    expect_accurate(resumed);
}
