/* test_search.c: the automatic choice of a model. */
#include "tests/support/memristor.h"

#include <string.h>

static dn_traces traces;
static const dn_fit_options QUICK_OPTIONS = {.effort = DN_EFFORT_QUICK, .thread_count = 1};
enum { SHORT_LENGTH = 160 };

static void scale_trace(dn_trace *trace, double time, double current) {
    for (size_t k = 0; k < trace->length; k++) {
        trace->time[k] *= time;
        trace->outputs[0][k] *= current;
    }
}

Test(search, finds_a_bounded_model_whatever_the_units_and_threads) {
    dn_trace *trace =
        append_memristor(&traces, (memristor_options){.length = SHORT_LENGTH, .frequency = 0.2});
    const dn_model *model = fit_model(&traces, QUICK_OPTIONS);
    const dn_scores *scores = &dn_model_describe(model)->scores;
    cr_expect_str_eq(model->info.structure_name, "state");
    cr_expect_lt(score_model(model, (memristor_options){.frequency = 0.13}, 20).nrmse, 0.05);
    cr_expect_lt(scores->held_out, scores->memoryless_baseline / 3);
    cr_expect_lt(scores->memoryless_baseline, scores->constant_baseline);
    cr_expect_not_null(dn_model_get_next_member(model));

    dn_runner *runner = NULL;
    ASSERT_OK(dn_runner_create(model, NULL, &runner, &err));
    dn_random random = dn_random_create_stream(0, 0);
    double v = 0, i = 0, maximum = 0;
    dn_runner_start(runner, NULL, &v, &i);
    for (int k = 0; k < 50000; k++) {
        v = 1.8 * dn_random_draw_uniform(&random) - 0.9;
        dn_runner_step(runner, &v, 1e-3, &i);
        maximum = isnan(i) ? INFINITY : fmax(maximum, fabs(i));
    }
    dn_runner_destroy(runner);
    cr_expect_lt(maximum, 3 * model->info.outputs[0].maximum);

    scale_trace(trace, 1e-9, 1e6);
    dn_fit_options options = QUICK_OPTIONS;
    options.thread_count = 2;
    cr_expect_float_eq(fit_model(&traces, options)->info.scores.held_out, scores->held_out,
                       0.05 * scores->held_out);
}

static double compute_resistive_current(double x, double v, double slope) {
    (void)x, (void)slope;
    return 1e-6 * sinh(v);
}

static void store_warning(void *context, const char *message) {
    *(const char **)context = format_text("%s", message);
}

Test(search, warns_if_the_data_show_no_memory) {
    append_memristor(&traces, (memristor_options){.length = SHORT_LENGTH,
                                                  .frequency = 0.2,
                                                  .current = compute_resistive_current});
    const char *warning = "";
    dn_fit_options options = QUICK_OPTIONS;
    options.logger = (dn_logger){store_warning, (void *)&warning};
    cr_expect_eq(fit_model(&traces, options)->info.state_count, 0);
    cr_expect_not_null(strstr(warning, "no memory"), "%s", warning);
}

static bool cancel_immediately(void *context, const dn_progress *progress) {
    (void)context, (void)progress;
    return false;
}

Test(search, an_interrupted_search_leaves_a_model_to_resume) {
    append_memristor(&traces, (memristor_options){.length = SHORT_LENGTH, .frequency = 0.2});
    dn_fit_options options = QUICK_OPTIONS;
    options.progress.update = cancel_immediately;
    const dn_model *interrupted = fit_model(&traces, options);
    cr_expect_lt(interrupted->info.provenance.iteration_count,
                 interrupted->info.provenance.planned_iteration_count);
    options = QUICK_OPTIONS;
    options.resume_model = interrupted;
    cr_expect_lt(fit_model(&traces, options)->info.scores.held_out,
                 interrupted->info.scores.held_out / 3);
}

/* x'' + 0.1 x' + 0.25 x = u by the leapfrog rule, with time in samples. */
Test(search, fits_an_underdamped_system) {
    dn_trace *trace = append_memristor(&traces, (memristor_options){.length = 400});
    traces.signals = (dn_signals){1, 1, {{"force", ""}}, {{"position", ""}}};
    dn_random random = dn_random_create_stream(1, 0);
    double x = 0, speed = 0, *u = trace->inputs[0];
    for (size_t k = 1; k < trace->length; k++) {
        u[k] = 0.8 * u[k - 1] + dn_random_draw_normal(&random);
        for (int j = 0; j < 100; j++) {
            speed += 0.01 * (u[k - 1] + (u[k] - u[k - 1]) * j / 100 - 0.1 * speed - 0.25 * x);
            x += 0.01 * speed;
        }
        trace->outputs[0][k] = x;
    }
    cr_expect_lt(fit_model(&traces, QUICK_OPTIONS)->info.scores.held_out, 0.02);
}

/* Long data is searched on three segments, and only the best model is then trained on the trace. */
Test(search, returns_the_model_that_was_trained_on_all_the_data) {
    dn_trace *trace = append_memristor(
        &traces, (memristor_options){.length = 11000, .step = 2e-2, .frequency = 0.9});
    /* With this much noise the scores are close, so the substep penalty can change the order. */
    dn_random random = dn_random_create_stream(0, 0);
    for (size_t k = 0; k < trace->length; k++)
        trace->outputs[0][k] += 3e-7 * dn_random_draw_normal(&random);
    dn_fit_options options = QUICK_OPTIONS;
    options.budget_fraction = 0.1;
    options.seed = 3;
    const dn_model *model = fit_model(&traces, options);
    cr_expect_eq(model->training_initial_state_count, 1);
    cr_expect_gt(model->next_member->training_initial_state_count, 1);
}
