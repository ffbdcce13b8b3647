/* fit_devices.c: fits each device of a batch on one thread, so that no result depends on the thread
 * or process count. File access is serialised, because HDF5 need not be thread-safe. */
#include "analysis/batch/device_files.h"
#include "base/checksum.h"
#include "base/parallel.h"
#include "dynode/physics.h"
#include "dynode/util/atomic_file.h"
#include "model/model.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    dn_batch *batch;
    const dn_fit_options *fit_options;
    const dn_progress_monitor *progress;
    size_t first_index, stride, task_count;
    double completed_tasks; /* includes the fractions of running tasks */
    atomic_bool is_cancelled;
} batch_run;

typedef struct {
    batch_run *run;
    const dn_batch_device *device;
    json_t *record;
    double completed_fraction;
} device_task;

static bool update_task_progress(void *context, const dn_progress *progress) {
    device_task *task = context;
    batch_run *run = task->run;
#pragma omp critical(dn_batch_progress)
    {
        run->completed_tasks += fmin(progress->fraction, 1) - task->completed_fraction;
        task->completed_fraction = fmin(progress->fraction, 1);
        if (!dn_update_progress(run->progress, run->completed_tasks / (double)run->task_count, NAN))
            run->is_cancelled = true;
    }
    return !run->is_cancelled;
}

static uint64_t hash_strings(uint64_t hash, const char *const *strings, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash = dn_update_checksum(hash, strings[i], strlen(strings[i]) + 1);
    return dn_update_checksum(hash, &count, sizeof count);
}

static uint64_t hash_signals(uint64_t hash, const dn_traces *set, bool is_output) {
    const dn_signals *signals = &set->signals;
    for (size_t i = 0; i < (is_output ? signals->output_count : signals->input_count); i++) {
        const dn_label *label = is_output ? &signals->outputs[i] : &signals->inputs[i];
        hash = hash_strings(hash, (const char *[]){label->name, label->unit}, 2);
        for (const dn_trace *trace = set->traces; trace < set->traces + set->count; trace++)
            hash = dn_update_checksum(hash, is_output ? trace->outputs[i] : trace->inputs[i],
                                      trace->length * sizeof(double));
    }
    return hash;
}

/* Covers the contents of an equation file. If it is invalid, the fit reports the error. */
static uint64_t hash_equations(uint64_t hash, const dn_calibration_options *calibration) {
    DN_SCOPED_MODEL model = NULL;
    dn_error ignored;
    const char *text = calibration->equation_text;
    if (!text && calibration->model_name &&
        dn_physics_create(calibration->model_name, NULL, 0, &model, &ignored) == DN_OK)
        text = dn_get_equation_text(model);
    return hash_strings(hash, &text, text != NULL);
}

/* A hash of everything that determines the model. */
static uint64_t compute_fingerprint(const batch_run *run, const dn_traces *set) {
    const dn_calibration_options *calibration = run->batch->options.calibration;
    uint64_t hash = dn_update_checksum(DN_CHECKSUM_INITIAL, DN_VERSION, sizeof DN_VERSION);
    /* The members that affect the result precede thread_count. Hashing their bytes covers members
     * that are added later; padding that is not zero can only cause an unnecessary fit. */
    hash = dn_update_checksum(hash, run->fit_options, offsetof(dn_fit_options, thread_count));
    if (calibration) {
        hash = hash_strings(hash, &calibration->model_name, calibration->model_name != NULL);
        hash = hash_equations(hash, calibration);
        hash = dn_update_checksum(hash, &calibration->is_hybrid, sizeof calibration->is_hybrid);
        hash = hash_strings(hash, calibration->overrides, calibration->override_count);
        hash =
            hash_strings(hash, calibration->fixed_parameters, calibration->fixed_parameter_count);
    }
    for (const dn_trace *trace = set->traces; trace < set->traces + set->count; trace++) {
        hash = dn_update_checksum(hash, &trace->length, sizeof trace->length);
        hash =
            dn_update_checksum(hash, trace->time, trace->time ? trace->length * sizeof(double) : 0);
    }
    return hash_signals(hash_signals(hash, set, false), set, true);
}

/* Leaves *device_status unchanged if the fit is cancelled. */
static dn_status fit_and_save(device_task *task, const dn_traces *traces,
                              dn_batch_status *device_status, dn_error *err) {
    const dn_batch *batch = task->run->batch;
    const dn_calibration_options *calibration = batch->options.calibration;
    DN_SCOPED_MODEL model = NULL;
    dn_fit_report report;
    dn_fit_options options = *task->run->fit_options;
    options.thread_count = 1;
    options.resume_model = NULL;
    options.progress = (dn_progress_monitor){update_task_progress, task};
    options.logger = (dn_logger){dn_append_record_warning, task->record};
    DN_TRY(dn_check_writable(task->device->model_path, err));
    dn_status status = calibration
                           ? dn_calibrate(traces, calibration, &options, &model, &report, err)
                           : dn_fit(traces, &options, &model, &report, err);
    if (status != DN_OK || report.was_interrupted)
        return task->run->is_cancelled ? DN_OK : status;
#pragma omp critical(dn_batch_files)
    status = dn_save_device(batch, task->device, model, task->record, err);
    *device_status = DN_BATCH_FITTED;
    return status;
}

static dn_status process_device(device_task *task, dn_batch_status *device_status, dn_error *err) {
    DN_SCOPED_TRACES(traces);
    const dn_batch_device *device = task->device;
    dn_read_options options = dn_get_device_read_options(task->run->batch, device->group_path);
    options.logger = (dn_logger){dn_append_record_warning, task->record};
    dn_status status;
#pragma omp critical(dn_batch_files)
    status = dn_traces_read_all(&device->path, 1, &options, &traces, err);
    DN_TRY(status);
    char fingerprint[DN_IDENTIFIER_SIZE];
    snprintf(fingerprint, sizeof fingerprint, "%016" PRIx64,
             compute_fingerprint(task->run, &traces));
    if (json_object_set_new(task->record, "fingerprint", json_string(fingerprint)) != 0)
        return dn_fail_out_of_memory(err);
#pragma omp critical(dn_batch_files)
    *device_status =
        dn_is_device_up_to_date(device, fingerprint) ? DN_BATCH_REUSED : DN_BATCH_PENDING;
    return *device_status == DN_BATCH_REUSED ? DN_OK
                                             : fit_and_save(task, &traces, device_status, err);
}

static dn_status run_device_task(void *context, size_t task_index, dn_error *err) {
    batch_run *run = context;
    if (run->is_cancelled)
        return DN_OK;
    omp_set_num_threads(1); /* for the matrix libraries; applies only inside the parallel loop */
    const size_t index = run->first_index + task_index * run->stride;
    dn_batch_outcome *outcome = &run->batch->outcomes[index];
    device_task task = {run, &run->batch->devices[index], .record = json_object()};
    if (process_device(&task, &outcome->status, err) != DN_OK)
        *outcome = (dn_batch_outcome){DN_BATCH_FAILED, *err};
    json_decref(task.record);
    update_task_progress(&task, &(dn_progress){1, NAN});
    return DN_OK;
}

static dn_status prepare_output_directory(const char *directory, dn_error *err) {
    if (mkdir(directory, 0777) != 0 && errno != EEXIST)
        return dn_fail(err, DN_ERR_IO, "%s: cannot create the directory: %s", directory,
                       strerror(errno));
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/summary.csv", directory);
    return dn_check_writable(path, err);
}

dn_status dn_batch_fit_devices(dn_batch *batch, size_t first_index, size_t stride,
                               const dn_progress_monitor *progress, dn_error *err) {
    static const dn_fit_options default_options;
    if (stride == 0)
        return dn_fail(err, DN_ERR_ARG, "stride=0 must be at least 1");
    DN_TRY(prepare_output_directory(batch->options.output_directory, err));
    if (first_index >= batch->device_count)
        return DN_OK;
    batch_run run = {batch,    batch->options.fit ? batch->options.fit : &default_options,
                     progress, first_index,
                     stride,   .task_count = (batch->device_count - first_index - 1) / stride + 1};
    return dn_run_parallel(run_device_task, &run, run.task_count, run.fit_options->thread_count,
                           err);
}

size_t dn_batch_count_devices(const dn_batch *batch, dn_batch_status status) {
    size_t count = 0;
    for (size_t i = 0; i < batch->device_count; i++)
        count += batch->outcomes[i].status == status;
    return count;
}
