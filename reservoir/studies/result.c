/* result.c: filling a result, and comparing it with its baselines. */
#include "reservoir/studies/result.h"

#include "base/statistics.h"
#include "dynode/util/text.h"
#include "reservoir/engine/validate.h"

#include <math.h>
#include <string.h>

dn_result_storage *dn_result_storage_create(void) {
    dn_result_storage *storage = calloc(1, sizeof *storage);
    if (!storage)
        return NULL;
    dn_reservoir_result *result = &storage->result;
    result->training = result->control = result->delay_line = result->esn = result->memoryless =
        dn_summarize_metrics(NULL, 0, 0);
    for (size_t i = 0; i < DN_MAX_DEVICE_ARRAYS; i++)
        result->step_energies[i] = NAN;
    return storage;
}

void dn_reservoir_result_destroy(dn_reservoir_result *result) {
    dn_result_storage *storage = (dn_result_storage *)result;
    if (!storage)
        return;
    dn_task_destroy(storage->applied_task);
    dn_arena_free(&storage->arena);
    free(storage);
}

void dn_set_result_rows(dn_reservoir_result *result, const dn_task_dataset *dataset,
                        const dn_feature_matrix *features) {
    result->row_count = dataset->row_count;
    result->output_count = dataset->output_count;
    result->is_classification = dataset->is_classification;
    result->output_names = dataset->output_names;
    result->row_names = dataset->row_names;
    result->roles = dataset->roles;
    result->expected = dataset->targets;
    result->feature_count = features->column_count;
    result->clipped_count = features->clipped_count;
    memcpy(result->drive_ranges, features->drive_ranges, sizeof result->drive_ranges);
}

dn_metric_summary dn_summarize_metrics(const dn_metric_values *first, size_t count, size_t stride) {
    dn_metric_summary summary;
    for (int metric = 0; metric < DN_METRIC_COUNT; metric++) {
        dn_moments moments = {0};
        for (size_t i = 0; i < count; i++)
            dn_moments_add(
                &moments,
                ((const dn_metric_values *)((const char *)first + i * stride))->values[metric]);
        summary.mean[metric] = moments.count ? moments.mean : NAN;
        summary.standard_deviation[metric] =
            moments.count > 1 ? sqrt(moments.squared_deviation_sum / (double)(moments.count - 1))
                              : NAN;
    }
    return summary;
}

void dn_accumulate_confusion_matrix(const dn_task_dataset *dataset, size_t fold,
                                    const double *predicted, size_t *confusion) {
    const size_t class_count = dataset->output_count;
    for (size_t row = 0; row < dataset->row_count; row++)
        if (dataset->roles[fold * dataset->row_count + row] == DN_ROW_TEST) {
            const size_t predicted_class =
                dn_find_argmax(predicted + row * class_count, class_count);
#pragma omp atomic
            confusion[dn_get_class_index(dataset, row) * class_count + predicted_class]++;
        }
}

const char *dn_get_metric_name(dn_metric metric) {
    static const char *const names[DN_METRIC_COUNT] = {"pe",
                                                       "nrmse",
                                                       "nmse",
                                                       "accuracy",
                                                       "linear_capacity",
                                                       "nonlinear_capacity",
                                                       "information_capacity",
                                                       "valid_steps",
                                                       "valid_time"};
    return names[metric];
}

size_t dn_reservoir_result_get_predicted_class(const dn_reservoir_result *result, size_t row) {
    return dn_find_argmax(result->predicted + row * result->output_count, result->output_count);
}

dn_metric dn_select_primary_metric(const dn_task *task) {
    const dn_task_kind kind = task->options.kind;
    if (task->dataset.is_classification)
        return DN_METRIC_ACCURACY;
    if (task->options.is_closed_loop)
        return dn_task_is_generated(kind) ? DN_METRIC_VALID_TIME : DN_METRIC_VALID_STEPS;
    return kind == DN_TASK_MEMORY                           ? DN_METRIC_LINEAR_CAPACITY
           : kind == DN_TASK_SONDS || kind == DN_TASK_HENON ? DN_METRIC_PE
                                                            : DN_METRIC_NMSE;
}

static bool is_memoryless_control_as_good(const dn_reservoir_result *result) {
    const dn_metric metric = result->primary_metric;
    const double gain = result->test.mean[metric] - result->memoryless.mean[metric];
    return dn_is_error_metric(metric) ? gain >= 0 : gain <= 0;
}

/* Seeds reuse the same recordings, so the standard error counts the predictions of one seed. A
 * metric that does not apply is NaN, and fails every comparison. */
static void compare_with_baselines(dn_reservoir_result *result) {
    size_t prediction_count = 0;
    for (size_t i = 0; result->confusion && i < result->output_count * result->output_count; i++)
        prediction_count += result->confusion[i];
    prediction_count /= result->seed_count;
    const double accuracy = result->test.mean[DN_METRIC_ACCURACY];
    const double gain = accuracy - result->control.mean[DN_METRIC_ACCURACY];
    const double nmse = result->test.mean[DN_METRIC_NMSE];
    result->accuracy_standard_error = sqrt(accuracy * (1 - accuracy) / (double)prediction_count);
    if (gain <= 0 || nmse >= result->control.mean[DN_METRIC_NMSE]) {
        result->caveat = DN_CAVEAT_NO_GAIN_OVER_CONTROL;
        dn_append(result->caveat_text, "",
                  "The reservoir adds nothing: the control does at least as well.");
    } else if (gain < 2 * result->accuracy_standard_error) {
        result->caveat = DN_CAVEAT_GAIN_NOT_SIGNIFICANT;
        dn_append(result->caveat_text, "",
                  "The gain over the control may be chance: %zu test recordings leave an accuracy "
                  "uncertain by %.1f points.",
                  prediction_count, 100 * result->accuracy_standard_error);
    } else if (!result->capacities && !result->forecast &&
               nmse >= result->delay_line.mean[DN_METRIC_NMSE]) {
        result->caveat = DN_CAVEAT_NO_GAIN_OVER_DELAY_LINE;
        dn_append(result->caveat_text, "",
                  "A linear filter of the last inputs does at least as well as the reservoir.");
    } else if (is_memoryless_control_as_good(result)) {
        result->caveat = DN_CAVEAT_NO_GAIN_OVER_MEMORYLESS;
        dn_append(result->caveat_text, "",
                  "The devices' memory adds nothing: the same wiring trained around devices "
                  "without memory does at least as well.");
    }
}

void dn_finalize_result(dn_reservoir_result *result, const dn_reservoir *reservoir,
                        const dn_task *task, const dn_logger *logger) {
    result->task_kind = task->options.kind;
    result->signals = &task->signals;
    result->has_measured_states = reservoir->array_count == 0;
    for (size_t row = 0; row < result->row_count; row++) {
        result->training_row_count += result->roles[row] == DN_ROW_TRAINING;
        result->test_row_count += result->roles[row] == DN_ROW_TEST;
    }
    result->primary_metric = dn_select_primary_metric(task);
    compare_with_baselines(result);
    dn_log_drive_warnings(reservoir, result->drive_ranges, logger);
    if (result->clipped_count)
        dn_log_warning(logger,
                       "%zu input samples lay outside the training range by more than 10 %% of its "
                       "width, and were clipped",
                       result->clipped_count);
}
