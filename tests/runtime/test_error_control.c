/* test_error_control.c: intervals of any length against closed forms. */
#include "runtime/model_functions.h"
#include "tests/runtime/closed_form_models.h"

enum { MAX_INSTANCE_COUNT = 11 };

/* Instance 0 follows the case, and the others a fraction of its inputs. Returns its last output. */
static double run_case(const closed_form_case *c, dn_runner_options options) {
    DN_SCOPED_MODEL model = c->create_model();
    dn_runner *runner;
    double inputs[MAX_INSTANCE_COUNT], outputs[MAX_INSTANCE_COUNT];
    ASSERT_OK(dn_runner_create(model, &options, &runner, &err));
    for (int k = 0; k <= 3 * c->repeat_count; k++) {
        for (int i = 0; i < MAX_INSTANCE_COUNT; i++)
            inputs[i] = c->inputs[k ? (k - 1) % 3 + 1 : 0] / (1 + 0.1 * i);
        if (k == 0)
            dn_runner_start(runner, NULL, inputs, outputs);
        else
            dn_runner_step(runner, inputs, c->intervals[(k - 1) % 3], outputs);
    }
    dn_runner_destroy(runner);
    return outputs[0];
}

Test(error_control, matches_closed_forms_in_every_variant) {
    for (size_t i = 0; i < CLOSED_FORM_CASE_COUNT; i++) {
        const closed_form_case c = get_closed_form_case(i);
        for (int variant = 0; variant < 4; variant++) {
            const double actual =
                run_case(&c, (dn_runner_options){variant & 1 ? MAX_INSTANCE_COUNT : 1,
                                                 .single_precision = variant & 2});
            cr_expect_float_eq(actual, c.expected, 5e-4, "%s, variant %d: %.7f, expected %.7f",
                               c.name, variant, actual, c.expected);
        }
    }
}

Test(error_control, a_smaller_tolerance_is_more_accurate) {
    for (size_t i = 0; i < CLOSED_FORM_CASE_COUNT; i++) {
        const closed_form_case c = get_closed_form_case(i);
        const double actual = run_case(&c, (dn_runner_options){.step_tolerance = 1e-6});
        cr_expect_float_eq(actual, c.expected, 2e-5, "%s: %.7f, expected %.7f", c.name, actual,
                           c.expected);
    }
    DN_SCOPED_MODEL model = create_bounded_model();
    dn_runner *runner;
    cr_expect_eq(
        dn_runner_create(model, &(dn_runner_options){.step_tolerance = NAN}, &runner, NULL),
        DN_ERR_ARG);
}

Test(error_control, only_feedback_needs_the_implicit_method) {
    DN_SCOPED_MODEL cascade = create_cascade_model();
    DN_SCOPED_MODEL feedback = create_stiff_model();
    cr_expect_eq(dn_select_error_control(cascade).explicit_attempt_count, DN_UNLIMITED_ATTEMPTS);
    cr_expect_lt(dn_select_error_control(feedback).explicit_attempt_count, DN_UNLIMITED_ATTEMPTS);
}

Test(error_control, an_instance_does_not_depend_on_its_batch) {
    for (size_t i = 0; i < CLOSED_FORM_CASE_COUNT; i++) {
        const closed_form_case c = get_closed_form_case(i);
        cr_expect_eq(run_case(&c, (dn_runner_options){2}),
                     run_case(&c, (dn_runner_options){MAX_INSTANCE_COUNT}), "%s", c.name);
    }
}

Test(error_control, float_states_accumulate_increments_below_their_resolution) {
    const double input = 1e-8;
    DN_SCOPED_MODEL model = create_bounded_model();
    dn_runner *runner;
    double output;
    ASSERT_OK(
        dn_runner_create(model, &(dn_runner_options){.single_precision = true}, &runner, &err));
    dn_runner_start(runner, &(double){0.5}, &input, &output);
    for (int k = 0; k < 10000; k++)
        dn_runner_step(runner, &input, 1, &output);
    cr_expect_float_eq(output, 0.5001, 1e-7);
    dn_runner_destroy(runner);
}

Test(error_control, an_invalid_input_affects_only_its_instance) {
    DN_SCOPED_MODEL model = create_resonant_model();
    dn_runner *runner;
    double outputs[2];
    ASSERT_OK(dn_runner_create(model, &(dn_runner_options){2}, &runner, &err));
    dn_runner_start(runner, NULL, (double[]){1, 1}, outputs);
    dn_runner_step(runner, (double[]){NAN, 1}, 1e3, outputs);
    cr_expect(isnan(outputs[0]));
    cr_expect_float_eq(outputs[1], 1, 1e-4);
    dn_runner_destroy(runner);
}

Test(error_control, simulate_accepts_a_rest_of_any_length) {
    DN_SCOPED_MODEL model = create_resonant_model();
    DN_SCOPED_TRACES(stimulus);
    DN_SCOPED_TRACES(result);
    dn_trace *trace;
    model->timing.max_step = 1e-3;
    stimulus.signals = (dn_signals){1, 0, {{"u", ""}}};
    ASSERT_OK(dn_traces_append(&stimulus, 2, "rest", &trace, &err));
    trace->time[0] = 0, trace->time[1] = 1e12;
    trace->inputs[0][0] = trace->inputs[0][1] = 0.3;
    ASSERT_OK(dn_simulate(model, &stimulus, NULL, &result, &err));
    cr_expect_float_eq(result.traces->outputs[0][1], 0.3, 1e-6);
}
