/* test_runner.c: instances in vector lanes behave as each would alone. */
#include "dynode/solve.h"
#include "model/model.h"
#include "tests/support/device.h"

#include <math.h>

enum { MAX_INSTANCES = 64 };

static void expect_lanes_match(const dn_model *model, int count, bool single_precision,
                               double tolerance) {
    DN_SCOPED_TRACES(stimulus);
    DN_SCOPED_TRACES(expected);
    append_device_trace(&stimulus, (trace_options){.length = 60, .jitter = 0.5});
    const dn_trace *trace = stimulus.traces;
    dn_instance_parameters parameters[MAX_INSTANCES];
    for (int i = 0; i < count; i++) {
        parameters[i] = (dn_instance_parameters){1.5, 1 + 0.01 * i, 0.02 * i - 0.3};
        dn_simulate_options options = {.instance_parameters = &parameters[i]};
        ASSERT_OK(dn_simulate(model, &stimulus, &options, &expected, &err));
    }
    dn_runner *runner = NULL;
    dn_runner_options options = {count, parameters, .single_precision = single_precision};
    ASSERT_OK(dn_runner_create(model, &options, &runner, &err));
    size_t mismatch_count = 0;
    for (size_t k = 0; k < trace->length; k++) {
        double u[MAX_INSTANCES], y[MAX_INSTANCES];
        for (int i = 0; i < count; i++)
            u[i] = trace->inputs[0][k];
        if (k == 0)
            dn_runner_start(runner, NULL, u, y);
        else
            dn_runner_step(runner, u, trace->time[k] - trace->time[k - 1], y);
        for (int i = 0; i < count; i++)
            mismatch_count += !(fabs(y[i] - expected.traces[i].outputs[0][k]) < tolerance);
    }
    cr_expect_eq(mismatch_count, 0);
    dn_runner_destroy(runner);
}

Test(runner, lanes_match_single_instances) {
    const dn_model *model = fit_tiny_model();
    const int counts[] = {3, 8, 32, 37,
                          MAX_INSTANCES}; /* with and without padding and specialised code */
    for (size_t i = 0; i < DN_ARRAY_LENGTH(counts); i++) {
        expect_lanes_match(model, counts[i], false, 1e-17);
        expect_lanes_match(model, counts[i], true, 1e-10);
    }
}

Test(runner, instance_parameters_transform_the_stimulus_and_the_output) {
    const dn_model *model = fit_tiny_model();
    DN_SCOPED_TRACES(stimulus);
    DN_SCOPED_TRACES(results);
    append_device_trace(&stimulus, (trace_options){.length = 100});
    ASSERT_OK(dn_simulate(model, &stimulus, NULL, &results, &err));
    for (size_t k = 0; k < 100; k++) {
        stimulus.traces[0].time[k] *= 2;
        stimulus.traces[0].inputs[0][k] -= 0.25;
    }
    dn_simulate_options options = {.instance_parameters = &(dn_instance_parameters){2, 3, 0.25}};
    ASSERT_OK(dn_simulate(model, &stimulus, &options, &results, &err));
    for (size_t k = 0; k < 100; k++)
        cr_assert_float_eq(results.traces[1].outputs[0][k], 3 * results.traces[0].outputs[0][k],
                           1e-16);
}

Test(runner, rejects_invalid_instance_parameters) {
    const dn_model *model = fit_tiny_model();
    const dn_instance_parameters invalid[] = {{0, 1, 0}, {1, NAN, 0}, {2, 1, 0}};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(invalid); i++) {
        dn_runner_options options = {.instance_count = 2,
                                     .instance_parameters =
                                         (dn_instance_parameters[]){{1, 1, 0}, invalid[i]}};
        dn_runner *runner = NULL;
        cr_expect_eq(dn_runner_create(model, &options, &runner, NULL), DN_ERR_ARG);
    }
}

Test(runner, a_snapshot_continues_a_run_in_another_runner) {
    enum { COUNT = 3 };
    const dn_model *model = fit_tiny_model();
    dn_runner *runners[2];
    double outputs[2][COUNT];
    for (int i = 0; i < 2; i++)
        ASSERT_OK(dn_runner_create(model, &(dn_runner_options){COUNT, .single_precision = true},
                                   &runners[i], &err));
    dn_runner_start(runners[0], NULL, (double[]){0, 0.5, 1}, outputs[0]);
    for (int k = 0; k < 7; k++)
        dn_runner_step(runners[0], (double[]){sin(k), cos(k), 0.2}, 7e-4, outputs[0]);
    double *snapshot = calloc(dn_runner_count_snapshot_values(runners[0]), sizeof *snapshot);
    dn_runner_save_snapshot(runners[0], snapshot);
    dn_runner_load_snapshot(runners[1], snapshot);
    free(snapshot);
    for (int i = 0; i < 2; i++) {
        dn_runner_step(runners[i], (double[]){1, 0, 0.5}, 2e-3, outputs[i]);
        dn_runner_destroy(runners[i]);
    }
    cr_expect_arr_eq(outputs[0], outputs[1], sizeof outputs[0]);
}

static bool cancel_midway(void *context, const dn_progress *progress) {
    *(double *)context = progress->fraction;
    return progress->fraction < 0.5;
}

Test(runner, a_simulation_can_be_cancelled) {
    DN_SCOPED_TRACES(stimulus);
    DN_SCOPED_TRACES(result);
    double fraction = 0;
    append_device_trace(&stimulus, (trace_options){.length = 20000});
    const dn_solve_options options = {.progress = {cancel_midway, &fraction}};
    cr_expect_eq(dn_solve_model(fit_tiny_model(), &stimulus, &options, &result, NULL),
                 DN_ERR_CANCELLED);
    cr_expect(fraction >= 0.5 && fraction < 0.75);
}
