/* physics.c: times one step of 64 instances of a physics model under piecewise-constant inputs.
 *
 *     bench_physics DEVICE MIN_INPUT MAX_INPUT DT STEPS THREADS */

#include "dynode/physics.h"
#include "dynode/error.h"
#include "dynode/run.h"
#include "dynode/util/memory.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { INSTANCE_COUNT = 64, RUN_COUNT = 40, MAX_THREAD_COUNT = 4 };

/* One thread's instances, with their inputs and outputs as [sample][instance]. */
typedef struct {
    dn_runner *runner;
    size_t instance_count;
    double *inputs, *outputs;
} instance_block;

static double time_run(const instance_block *blocks, int thread_count, size_t step_count,
                       double dt) {
    const double start_time = omp_get_wtime();
#pragma omp parallel for num_threads(thread_count)
    for (int i = 0; i < thread_count; i++) {
        const instance_block block = blocks[i];
        dn_runner_start(block.runner, NULL, block.inputs, block.outputs);
        for (size_t k = 1; k <= step_count; k++)
            dn_runner_step(block.runner, block.inputs + k * block.instance_count, dt,
                           block.outputs + k * block.instance_count);
    }
    return (omp_get_wtime() - start_time) / (double)step_count;
}

static void generate_inputs(const instance_block *block, size_t first_instance, size_t step_count,
                            double minimum, double maximum) {
    for (size_t k = 0; k <= step_count; k++)
        for (size_t i = 0; i < block->instance_count; i++)
            block->inputs[k * block->instance_count + i] =
                minimum +
                (maximum - minimum) *
                    fmod((double)(k * INSTANCE_COUNT + first_instance + i) * 0.6180339887, 1);
}

static dn_status measure_step_time(const dn_model *model, char **argv, instance_block *blocks,
                                   dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const size_t step_count = strtoul(argv[5], NULL, 10), thread_count = strtoul(argv[6], NULL, 10);
    if (thread_count < 1 || thread_count > MAX_THREAD_COUNT || INSTANCE_COUNT % thread_count)
        return dn_fail(err, DN_ERR_ARG, "THREADS=%zu must be 1, 2 or 4", thread_count);
    const dn_runner_options options = {INSTANCE_COUNT / thread_count,
                                       .input_interpolation = DN_INTERPOLATION_HOLD,
                                       .fixed_steps = true};
    for (size_t i = 0; i < thread_count; i++) {
        instance_block *block = &blocks[i];
        block->instance_count = options.instance_count;
        block->inputs = DN_NEW(&scratch, double, (step_count + 1) * block->instance_count);
        block->outputs = DN_NEW(&scratch, double, (step_count + 1) * block->instance_count);
        if (scratch.failed)
            return dn_fail_out_of_memory(err);
        DN_TRY(dn_runner_create(model, &options, &block->runner, err));
        generate_inputs(block, i * block->instance_count, step_count, strtod(argv[2], NULL),
                        strtod(argv[3], NULL));
    }
    double seconds = INFINITY, sum = 0;
    for (int run = 0; run < RUN_COUNT; run++)
        seconds =
            fmin(seconds, time_run(blocks, (int)thread_count, step_count, strtod(argv[4], NULL)));
    for (const instance_block *block = blocks; block < blocks + thread_count; block++)
        for (size_t i = block->instance_count; i < (step_count + 1) * block->instance_count; i++)
            sum += fabs(block->outputs[i]);
    printf("{\"seconds\": %g, \"sum\": %.17g}\n", seconds, sum);
    return DN_OK;
}

int main(int argc, char **argv) {
    dn_error err = {DN_ERR_ARG, "usage: bench_physics DEVICE MIN_INPUT MAX_INPUT DT STEPS THREADS"};
    dn_model *model = NULL;
    instance_block blocks[MAX_THREAD_COUNT] = {0};
    const bool succeeded = argc == 7 &&
                           dn_physics_create(argv[1], NULL, 0, &model, &err) == DN_OK &&
                           measure_step_time(model, argv, blocks, &err) == DN_OK;
    if (!succeeded)
        fprintf(stderr, "%s\n", err.message);
    for (size_t i = 0; i < MAX_THREAD_COUNT; i++)
        dn_runner_destroy(blocks[i].runner);
    dn_model_destroy(model);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
