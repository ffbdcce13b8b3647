/* create.c: validating a task's options and dispatching to its data source. */
#include "reservoir/tasks/benchmark_series.h"
#include "reservoir/tasks/recordings.h"
#include "reservoir/tasks/series.h"
#include "reservoir/tasks/waveforms.h"

#include <math.h>

enum { MIN_STEPS = 200, MAX_STEPS = 10000000 };

static dn_status resolve_closed_loop_options(dn_task_options *options, dn_error *err) {
    if (options->kind != DN_TASK_SERIES && isnan(dn_get_lyapunov_exponent(options->kind)))
        return dn_fail(
            err, DN_ERR_ARG,
            "options.is_closed_loop is not valid for %s, only for lorenz, mackey-glass and series",
            dn_get_task_name(options->kind));
    if (options->horizon > 1)
        return dn_fail(
            err, DN_ERR_ARG,
            "options.is_closed_loop predicts one step at a time; got options.horizon=%zu",
            options->horizon);
    options->horizon = 1;
    return DN_OK;
}

static dn_status resolve_options(dn_task_options *options, dn_error *err) {
    if (options->kind >= DN_TASK_KIND_COUNT)
        return dn_fail(err, DN_ERR_ARG, "options.kind=%d is not a task", (int)options->kind);
    if (options->is_closed_loop)
        DN_TRY(resolve_closed_loop_options(options, err));
    if (!options->step_count)
        options->step_count = options->is_closed_loop           ? 6000
                              : options->kind == DN_TASK_MEMORY ? 4000
                                                                : 2000;
    if (!options->horizon && options->kind == DN_TASK_MACKEY_GLASS)
        options->horizon = 10;
    if (options->test_fraction == 0)
        options->test_fraction = dn_task_is_generated(options->kind) ? 0.5 : 0.3;
    options->training_speaker_count += options->training_speaker_count == 0;
    if (options->step_count < MIN_STEPS || options->step_count > MAX_STEPS)
        return dn_fail(err, DN_ERR_ARG, "options.step_count=%zu is outside [%d, %d]",
                       options->step_count, MIN_STEPS, MAX_STEPS);
    if (options->horizon > MAX_STEPS)
        return dn_fail(err, DN_ERR_ARG, "options.horizon=%zu exceeds %d", options->horizon,
                       MAX_STEPS);
    if (!(options->test_fraction > 0 && options->test_fraction < 1))
        return dn_fail(err, DN_ERR_ARG, "options.test_fraction=%g is outside (0, 1)",
                       options->test_fraction);
    if (!dn_task_is_generated(options->kind) && options->kind != DN_TASK_WAVEFORMS &&
        !options->data_path)
        return dn_fail(err, DN_ERR_ARG, "the task %s requires options.data_path %s",
                       dn_get_task_name(options->kind),
                       options->kind == DN_TASK_SERIES ? "TRACE" : "DIRECTORY");
    return DN_OK;
}

static dn_status load_dataset(dn_task *task, dn_error *err) {
    DN_TRY(resolve_options(&task->options, err));
    if (dn_task_is_generated(task->options.kind))
        dn_init_benchmark_task(task);
    else if (task->options.kind == DN_TASK_WAVEFORMS)
        DN_TRY(dn_generate_waveform_task(task, err));
    else if (task->options.kind == DN_TASK_SERIES)
        DN_TRY(dn_read_series_task(task, NULL, err));
    else
        DN_TRY(dn_read_classification_task(task, NULL, err));
    task->dataset.predicts_increments = task->options.is_closed_loop;
    return task->arena.failed ? dn_fail_out_of_memory(err) : DN_OK;
}

dn_status dn_task_create(const dn_task_options *options, dn_task **out, dn_error *err) {
    if (!(*out = calloc(1, sizeof **out)))
        return dn_fail_out_of_memory(err);
    (*out)->options = *options;
    const dn_status status = load_dataset(*out, err);
    if (status != DN_OK) {
        dn_task_destroy(*out);
        *out = NULL;
    }
    return status;
}

void dn_task_destroy(dn_task *task) {
    if (task)
        dn_arena_free(&task->arena);
    free(task);
}
