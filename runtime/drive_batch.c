/* drive_batch.c: assigns blocks of drives to threads, and the drives of a block to a runner's
 * lanes. */
#include "dynode/drive_batch.h"

#include "base/parallel.h"
#include "runtime/model_functions.h"

#include <math.h>

enum { LANE_COUNT = 32, SAMPLES_PER_UPDATE = 1024 };

typedef struct {
    const dn_model *model;
    const dn_drive_batch *batch;
    const dn_drive_batch_options *options;
    double *outputs;
    size_t finished_sample_count; /* over all drives */
} batch_context;

typedef struct {
    dn_runner *runner;
    size_t first_drive, lane_count;
    double *state, *inputs, *outputs; /* [row][lane] */
} drive_block;

static dn_status update_progress(batch_context *context, size_t sample_count, dn_error *err) {
    const dn_drive_batch *batch = context->batch;
    const double total_count = (double)batch->drive_count * (double)batch->sample_count;
    bool should_continue;
#pragma omp critical(dn_drive_batch)
    {
        context->finished_sample_count += sample_count;
        should_continue = dn_update_progress(
            &context->options->progress, (double)context->finished_sample_count / total_count, NAN);
    }
    return should_continue ? DN_OK : dn_fail(err, DN_ERR_CANCELLED, "the simulation was cancelled");
}

static dn_status advance_block(const batch_context *context, const drive_block *block,
                               size_t sample_index, dn_error *err) {
    const dn_drive_batch *batch = context->batch;
    const dn_signals *signals = &context->model->info.signals;
    const size_t first_row = block->first_drive * batch->sample_count + sample_index;
    for (size_t lane = 0, row = first_row; lane < block->lane_count;
         lane++, row += batch->sample_count)
        for (size_t i = 0; i < signals->input_count; i++)
            block->inputs[i * block->lane_count + lane] =
                batch->inputs[row * signals->input_count + i];
    if (sample_index == 0)
        dn_runner_start(block->runner, block->state, block->inputs, block->outputs);
    else
        dn_runner_step(block->runner, block->inputs,
                       batch->time[sample_index] - batch->time[sample_index - 1], block->outputs);
    for (size_t lane = 0, row = first_row; lane < block->lane_count;
         lane++, row += batch->sample_count)
        for (size_t i = 0; i < signals->output_count; i++) {
            const double output = block->outputs[i * block->lane_count + lane];
            if (!isfinite(output))
                return dn_fail(err, DN_ERR_DIVERGED,
                               "drive %zu: the model's output '%s' is not finite at t = %.9g s",
                               block->first_drive + lane, signals->outputs[i].name,
                               batch->time[sample_index]);
            context->outputs[row * signals->output_count + i] = output;
        }
    return DN_OK;
}

static dn_status run_block(batch_context *context, drive_block *block, dn_error *err) {
    const dn_model_info *info = &context->model->info;
    const double *initial_state = context->options->initial_state;
    DN_SCOPED_ARENA(arena);
    block->inputs = DN_NEW(&arena, double, info->signals.input_count * block->lane_count);
    block->outputs = DN_NEW(&arena, double, info->signals.output_count * block->lane_count);
    block->state =
        initial_state ? DN_NEW(&arena, double, info->state_count * block->lane_count) : NULL;
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; initial_state && i < info->state_count * block->lane_count; i++)
        block->state[i] = initial_state[i / block->lane_count];
    const size_t sample_count = context->batch->sample_count;
    for (size_t k = 0; k < sample_count; k++) {
        DN_TRY(advance_block(context, block, k, err));
        if ((k + 1) % SAMPLES_PER_UPDATE == 0 || k + 1 == sample_count)
            DN_TRY(update_progress(context, (k % SAMPLES_PER_UPDATE + 1) * block->lane_count, err));
    }
    return DN_OK;
}

static dn_status simulate_block(void *opaque, size_t index, dn_error *err) {
    batch_context *context = opaque;
    DN_TRY(update_progress(context, 0, err));
    const dn_instance_parameters *instance = context->options->instance_parameters;
    const size_t remaining_count = context->batch->drive_count - index * LANE_COUNT;
    drive_block block = {.first_drive = index * LANE_COUNT,
                         .lane_count = remaining_count < LANE_COUNT ? remaining_count : LANE_COUNT};
    dn_instance_parameters instances[LANE_COUNT];
    for (size_t lane = 0; instance && lane < LANE_COUNT; lane++)
        instances[lane] = *instance;
    const dn_runner_options options = {.instance_count = block.lane_count,
                                       .instance_parameters = instance ? instances : NULL,
                                       .input_interpolation =
                                           context->options->input_interpolation};
    DN_TRY(dn_runner_create(context->model, &options, &block.runner, err));
    const dn_status status = run_block(context, &block, err);
    dn_runner_destroy(block.runner);
    return status;
}

dn_status dn_simulate_batch(const dn_model *model, const dn_drive_batch *batch,
                            const dn_drive_batch_options *options, double *outputs, dn_error *err) {
    const dn_drive_batch_options defaults = {0};
    batch_context context = {model, batch, options ? options : &defaults, outputs, 0};
    if (batch->drive_count == 0 || batch->sample_count == 0)
        return dn_fail(err, DN_ERR_ARG, "the batch is empty: drive_count=%zu, sample_count=%zu",
                       batch->drive_count, batch->sample_count);
    if (!dn_select_error_control(model).is_supported) {
        const dn_instance_parameters *instance = context.options->instance_parameters;
        const dn_trace trace = {
            .length = batch->sample_count, .time = (double *)batch->time, .source = "the batch"};
        DN_TRY(dn_model_check_duration(model, &trace, instance ? instance->time_scale : 1, err));
    }
    return dn_run_parallel(simulate_block, &context, (batch->drive_count - 1) / LANE_COUNT + 1,
                           context.options->thread_count, err);
}
