/* samples.c: steps instances of a model through the first trace of a file, on one thread. Prints
 * the processor seconds per instance and sample, and the error of the outputs over their peak.
 *
 *     bench_samples MODEL.h5 TRACE INSTANCES float|double */
#include "dynode/dynode.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { RUN_COUNT = 15 };

typedef struct {
    dn_runner *runner;
    size_t instance_count;
    const dn_traces *stimulus;
    double *inputs, *outputs; /* [signal][instance] */
    double *results;          /* [sample], of output 0 of instance 0 */
} sample_benchmark;

static double time_trace(const sample_benchmark *b) {
    const dn_trace *trace = b->stimulus->traces;
    const clock_t start = clock();
    for (size_t k = 0; k < trace->length; k++) {
        for (size_t i = 0; i < b->stimulus->signals.input_count; i++)
            for (size_t lane = 0; lane < b->instance_count; lane++)
                b->inputs[i * b->instance_count + lane] = trace->inputs[i][k];
        if (k == 0)
            dn_runner_start(b->runner, NULL, b->inputs, b->outputs);
        else
            dn_runner_step(b->runner, b->inputs, trace->time[k] - trace->time[k - 1], b->outputs);
        b->results[k] = b->outputs[0];
    }
    return (double)(clock() - start) / CLOCKS_PER_SEC / (double)(trace->length * b->instance_count);
}

static dn_status run_benchmark(char **arguments, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    DN_SCOPED_TRACES(stimulus);
    DN_SCOPED_TRACES(reference);
    DN_SCOPED_MODEL model = NULL;
    DN_TRY(dn_model_load(arguments[0], &model, err));
    DN_TRY(dn_traces_read(arguments[1], NULL, &stimulus, err));
    stimulus.signals.output_count = 0;
    DN_TRY(
        dn_solve_model(model, &stimulus, &(dn_solve_options){.tolerance = 1e-9}, &reference, err));
    const size_t instance_count = strtoul(arguments[2], NULL, 10), length = stimulus.traces->length;
    if (instance_count == 0 || !stimulus.traces->time)
        return dn_fail(err, DN_ERR_ARG,
                       "INSTANCES must be positive, and TRACE must have a time axis");
    sample_benchmark b = {NULL, instance_count, &stimulus};
    b.inputs = DN_NEW(&arena, double, DN_MAX_SIGNALS *instance_count);
    b.outputs = DN_NEW(&arena, double, DN_MAX_SIGNALS *instance_count);
    b.results = DN_NEW(&arena, double, length);
    dn_instance_parameters *instances = DN_NEW(&arena, dn_instance_parameters, instance_count);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < instance_count; i++) /* neighbouring lanes then need different steps */
        instances[i] = (dn_instance_parameters){1 + 0.3 * sin((double)i), 1, 0};
    const dn_runner_options options = {instance_count, instances,
                                       .single_precision = strcmp(arguments[3], "float") == 0};
    DN_TRY(dn_runner_create(model, &options, &b.runner, err));
    double seconds = INFINITY, peak = 0, error = 0;
    for (int run = 0; run < (instance_count > 64 ? 2 : RUN_COUNT); run++)
        seconds = fmin(seconds, time_trace(&b));
    dn_runner_destroy(b.runner);
    for (size_t k = 0; k < length; k++) {
        peak = fmax(peak, fabs(reference.traces->outputs[0][k]));
        error = fmax(error, fabs(b.results[k] - reference.traces->outputs[0][k]));
    }
    printf("{\"seconds\": %.3g, \"error\": %.3g}\n", seconds, error / peak);
    return DN_OK;
}

int main(int argc, char **argv) {
    dn_error err = {.message = "usage: bench_samples MODEL.h5 TRACE INSTANCES float|double"};
    if (argc == 5 && run_benchmark(argv + 1, &err) == DN_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", err.message);
    return EXIT_FAILURE;
}
