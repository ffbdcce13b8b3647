/* test_evaluate.c: scores against errors that are known in closed form. */
#include "model/model.h"
#include "tests/support/device.h"

#include <math.h>
#include <string.h>

static dn_model *model;
static dn_traces traces;

/* The model is y = u, and the measurement a square wave of 3 that lies 0.6 above it. */
static void create_identity_model(void) {
    append_device_trace(&traces, (trace_options){.length = 100});
    for (size_t k = 0; k < 100; k++) {
        traces.traces[0].inputs[0][k] = k % 2 ? 3 : -3;
        traces.traces[0].outputs[0][k] = traces.traces[0].inputs[0][k] + 0.6;
    }
    model = dn_model_create("identity", &traces.signals);
    cr_assert_not_null(model);
    dn_model_declare_inputs(model, 0);
    model->system.output = model->system.inputs;
    ASSERT_OK(dn_model_allocate_arrays(model, &err));
}
TestSuite(evaluate, .init = create_identity_model);

static void expect_score(size_t warmup, size_t sample_count) {
    dn_evaluation result = {0};
    ASSERT_OK(dn_evaluate(model, &traces,
                          &(dn_evaluate_options){.solve.simulation.warmup_sample_count = warmup},
                          &result, NULL, &err));
    cr_expect_eq(result.outputs[0].sample_count, sample_count);
    cr_expect_float_eq(result.outputs[0].rmse, 0.6, 1e-12);
    cr_expect_float_eq(result.nrmse, 0.2, 1e-12);
}

static void expect_data_error(size_t warmup, const char *cause) {
    dn_error err = {0};
    dn_evaluate_options options = {.solve.simulation.warmup_sample_count = warmup};
    cr_expect_eq(dn_evaluate(model, &traces, &options, &(dn_evaluation){0}, NULL, &err),
                 DN_ERR_DATA);
    cr_expect(strstr(err.message, cause), "%s", err.message);
}

Test(evaluate, divides_by_the_standard_deviation) { expect_score(0, 100); }

Test(evaluate, excludes_the_warmup_and_missing_samples) {
    double *y = traces.traces[0].outputs[0];
    y[3] = 1000;
    y[50] = y[51] = NAN;
    expect_score(10, 88);
}

Test(evaluate, rejects_traces_without_a_defined_nrmse) {
    expect_data_error(100, "no sample");
    expect_data_error(101, "too few");
    memset(traces.traces[0].outputs[0], 0, 100 * sizeof(double));
    expect_data_error(0, "constant");
}

Test(evaluate, outputs_after_the_warmup_do_not_affect_the_prediction) {
    const dn_model *fitted = fit_tiny_model();
    DN_SCOPED_TRACES(measured);
    DN_SCOPED_TRACES(predicted);
    append_device_trace(&measured, (trace_options){.length = 100});
    append_device_trace(&measured, (trace_options){.length = 100});
    for (size_t k = 20; k < 100; k++)
        measured.traces[1].outputs[0][k] *= -5;
    dn_evaluate_options options = {.solve.simulation.warmup_sample_count = 20};
    ASSERT_OK(dn_evaluate(fitted, &measured, &options, &(dn_evaluation){0}, &predicted, &err));
    cr_expect_arr_eq(predicted.traces[0].outputs[0], predicted.traces[1].outputs[0],
                     100 * sizeof(double));
}

Test(evaluate, the_default_warmup_is_limited_to_half_a_trace) {
    model->info.warmup_sample_count = 80;
    dn_evaluation result = {0};
    ASSERT_OK(dn_evaluate(model, &traces, NULL, &result, NULL, &err));
    cr_expect_eq(result.warmup_sample_count, 50);
    ASSERT_OK(dn_evaluate(model, &traces, &(dn_evaluate_options){.is_warmup_specified = true},
                          &result, NULL, &err));
    cr_expect_eq(result.warmup_sample_count, 0);
}

Test(evaluate, grades_the_error_against_its_baselines) {
    cr_expect_eq(dn_grade_accuracy(NAN, 1, 0.5, 0.01), DN_ACCURACY_NOT_BELOW_CONSTANT);
    cr_expect_eq(dn_grade_accuracy(0.6, 1, 0.5, 0.01), DN_ACCURACY_NOT_BELOW_MEMORYLESS);
    cr_expect_eq(dn_grade_accuracy(0.46, 1, 0.5, 0.01), DN_ACCURACY_NEAR_MEMORYLESS);
    cr_expect_eq(dn_grade_accuracy(0.4, 1, 0.5, 0.01), DN_ACCURACY_APPROXIMATE);
    cr_expect_eq(dn_grade_accuracy(0.012, 1, 0.5, 0.01), DN_ACCURACY_NEAR_NOISE);
    cr_expect_eq(dn_grade_accuracy(0.1, 1, 0.5, 0.01), DN_ACCURACY_BELOW_MEMORYLESS);
    cr_expect_eq(dn_grade_accuracy(0.1, 1, NAN, NAN), DN_ACCURACY_BELOW_CONSTANT);
}
