/* test_resume.c: resuming a fit that had already finished. */
#include "tests/support/memristor.h"

static dn_traces traces;
static void append_trace(void) {
    append_memristor(&traces,
                     (memristor_options){.length = 160, .frequency = 0.2, .initial_state = 0.8});
}
TestSuite(resume, .init = append_trace);

static const dn_fit_options SEARCH_OPTIONS = {
    .effort = DN_EFFORT_QUICK, .budget_fraction = 0.2, .thread_count = 1};

static void expect_same_members(const dn_model *a, const dn_model *b) {
    for (; a && b; a = a->next_member, b = b->next_member) {
        cr_expect(have_equal_weights(a, b));
        cr_expect_eq(a->info.scores.held_out, b->info.scores.held_out);
        for (size_t i = 0; i < a->info.state_count; i++)
            cr_expect_eq(a->states[i].initial, b->states[i].initial);
    }
    cr_expect(!a && !b, "the member counts differ");
}

Test(resume, leaves_a_finished_search_unchanged) {
    dn_fit_options options = SEARCH_OPTIONS;
    options.resume_model = fit_model(&traces, options);
    cr_assert_not_null(options.resume_model->next_member);
    expect_same_members(fit_model(&traces, options), options.resume_model);
}

Test(resume, leaves_a_finished_adam_fit_unchanged) {
    dn_fit_options options = get_one_state_options();
    options.optimizer = DN_OPTIMIZER_ADAM;
    options.resume_model = fit_model(&traces, options);
    expect_same_members(fit_model(&traces, options), options.resume_model);
}

Test(resume, further_iterations_keep_the_ensemble_members) {
    const dn_model *finished = fit_model(&traces, SEARCH_OPTIONS);
    const dn_model *resumed = fit_model(
        &traces,
        (dn_fit_options){.iteration_count = 5, .thread_count = 1, .resume_model = finished});
    cr_expect_not(have_equal_weights(resumed, finished));
    expect_same_members(resumed->next_member, finished->next_member);
}

Test(resume, further_iterations_update_the_scores_and_the_default_state) {
    dn_fit_options options = get_one_state_options();
    options.iteration_count = 3;
    const dn_model *finished = options.resume_model = fit_model(&traces, options);
    options.iteration_count = 60;
    const dn_model *resumed = fit_model(&traces, options);
    cr_expect_lt(resumed->info.scores.held_out, finished->info.scores.held_out / 2);
    cr_expect_lt(resumed->info.outputs[0].residual_rms, finished->info.outputs[0].residual_rms / 2);
    /* The device is volatile, so the default is its equilibrium and not the trace's 0.8. */
    cr_expect_lt(score_model(resumed, (memristor_options){.length = 40}, 0).nrmse, 0.06);
}
