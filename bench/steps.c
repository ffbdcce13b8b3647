/* steps.c: prints the seconds per instance and step of a model, in single precision.
 *
 *     bench_steps MODEL.h5 DEVICES STEPS THREADS */
#include "base/random.h"
#include "base/statistics.h"
#include "dynode/run.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { RUN_COUNT = 7, MAX_INSTANCE_COUNT = 64, SAMPLE_COUNT = 256 };

/* Runs one thread's instances, with inputs inside the trained range. */
static bool run_instances(const dn_model *model, size_t instance_count, long step_count) {
    const dn_model_info *info = dn_model_describe(model);
    const dn_runner_options options = {instance_count, .single_precision = true};
    double inputs[SAMPLE_COUNT + MAX_INSTANCE_COUNT], outputs[MAX_INSTANCE_COUNT];
    dn_random random = dn_random_create_stream(0, 0);
    for (size_t i = 0; i < SAMPLE_COUNT + MAX_INSTANCE_COUNT; i++)
        inputs[i] = info->inputs[0].maximum * dn_random_draw_uniform(&random);
    dn_runner *runner;
    if (dn_runner_create(model, &options, &runner, NULL) != DN_OK)
        return false;
    dn_runner_start(runner, NULL, inputs, outputs);
    for (long step = 0; step < step_count; step++)
        dn_runner_step(runner, inputs + step % SAMPLE_COUNT, info->max_sample_interval, outputs);
    dn_runner_destroy(runner);
    return true;
}

int main(int argc, char **argv) {
    dn_model *model;
    dn_error err = {.message = "usage: bench_steps MODEL.h5 DEVICES STEPS THREADS"};
    if (argc != 5 || dn_model_load(argv[1], &model, &err) != DN_OK) {
        fprintf(stderr, "%s\n", err.message);
        return EXIT_FAILURE;
    }
    const long instance_count = strtol(argv[2], NULL, 10), step_count = strtol(argv[3], NULL, 10);
    const int thread_count = (int)strtol(argv[4], NULL, 10);
    const dn_signals *signals = &dn_model_describe(model)->signals;
    bool succeeded = thread_count > 0 && instance_count > 0 &&
                     instance_count <= MAX_INSTANCE_COUNT && instance_count % thread_count == 0 &&
                     signals->input_count == 1 && signals->output_count == 1;
    double seconds[RUN_COUNT];
    for (int run = 0; succeeded && run < RUN_COUNT; run++) {
        const double start = omp_get_wtime();
#pragma omp parallel for num_threads(thread_count) reduction(& : succeeded)
        for (int thread = 0; thread < thread_count; thread++)
            succeeded &= run_instances(model, (size_t)(instance_count / thread_count), step_count);
        seconds[run] = (omp_get_wtime() - start) / (double)(instance_count * step_count);
    }
    dn_model_destroy(model);
    if (succeeded)
        printf("%g\n", dn_compute_quantile(seconds, RUN_COUNT, 0.5));
    else
        fprintf(stderr,
                "the model must have one input and one output, and DEVICES=%ld must be a "
                "multiple of THREADS=%d in [1, %d]\n",
                instance_count, thread_count, MAX_INSTANCE_COUNT);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
