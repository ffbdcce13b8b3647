/* apply.c: predictions of a trained reservoir for new data. */
#include "dynode/error.h"
#include "reservoir/engine/device_array.h"
#include "reservoir/studies/state_file.h"
#include "reservoir/tasks/recordings.h"
#include "reservoir/tasks/series.h"

const dn_reservoir *dn_trained_reservoir_get_config(const dn_trained_reservoir *trained) {
    return &trained->reservoir;
}

const dn_task *dn_trained_reservoir_get_task(const dn_trained_reservoir *trained) {
    return trained->task;
}

size_t dn_trained_reservoir_count_features(const dn_trained_reservoir *trained) {
    return trained->readout.feature_count;
}

const dn_value_range *dn_trained_reservoir_get_input_ranges(const dn_trained_reservoir *trained) {
    return trained->input_ranges;
}

static dn_status check_state_support(const dn_reservoir *reservoir, const dn_task *task,
                                     dn_error *err) {
    if (task->dataset.is_classification || reservoir->arrays->backend_factory)
        return dn_fail(err, DN_ERR_ARG,
                       "options.initial_state_path and options.final_state_path require "
                       "a reservoir of separate nodes that was trained on a series");
    if (task->dataset.sequence_count != 1)
        return dn_fail(err, DN_ERR_DATA,
                       "%s has %zu traces, but a reservoir's state belongs to one",
                       task->options.data_path, task->dataset.sequence_count);
    return DN_OK;
}

/* A continued series needs no washout. */
static void score_all_known_targets(const dn_task_dataset *dataset) {
    for (size_t row = 0; row < dataset->row_count; row++) {
        double sum = 0;
        for (size_t i = 0; i < dataset->output_count; i++)
            sum += dataset->targets[row * dataset->output_count + i];
        dataset->roles[row] = isnan(sum) ? DN_ROW_UNUSED : DN_ROW_TEST;
    }
}

static dn_status compute_features_with_state(const dn_trained_reservoir *trained,
                                             const dn_task *task,
                                             const dn_reservoir_apply_options *options,
                                             dn_progress_tracker *tracker, dn_arena *arena,
                                             dn_feature_matrix *out, dn_error *err) {
    const dn_task_dataset *dataset = &task->dataset;
    const dn_reservoir_realization realization = {&trained->reservoir, trained->input_ranges,
                                                  trained->seed};
    if (!options->initial_state_path && !options->final_state_path)
        return dn_compute_reservoir_features(&realization, dataset, options->seed, tracker, arena,
                                             out, err);
    DN_TRY(check_state_support(&trained->reservoir, task, err));
    DN_SCOPED_FEATURE_STREAM stream = NULL;
    DN_TRY(dn_create_reservoir_stream(&realization, dataset, options->seed, tracker, &stream, err));
    dn_reservoir_stream *arrays = (dn_reservoir_stream *)stream;
    *out = (dn_feature_matrix){
        arrays->feature_count, DN_NEW(arena, double, dataset->row_count * arrays->feature_count),
        .clipped_count = dn_count_clipped_inputs(dataset, trained->input_ranges)};
    if (!out->values)
        return dn_fail_out_of_memory(err);
    stream->restart(stream, 0);
    if (options->initial_state_path) {
        DN_TRY(dn_read_reservoir_state(trained, arrays, options->initial_state_path, err));
        score_all_known_targets(dataset);
    }
    DN_TRY(stream->advance(stream, dataset->sequences, out->values, err));
    for (size_t b = 0; b < arrays->array_count; b++)
        out->drive_ranges[b] = dn_add_node_offsets(&trained->reservoir.arrays[b],
                                                   dn_derive_array_seed(trained->seed, b),
                                                   arrays->arrays[b].level_range);
    return options->final_state_path
               ? dn_write_reservoir_state(trained, arrays, options->final_state_path, err)
               : DN_OK;
}

static dn_status read_matching_task(const dn_task *training_task, const char *path,
                                    const dn_read_options *read_options, dn_task *task,
                                    dn_error *err) {
    const bool is_classification = training_task->dataset.is_classification;
    task->options.kind = is_classification ? DN_TASK_CLASSIFY : DN_TASK_SERIES;
    task->options.data_path = path;
    task->options.read_options = *read_options;
    /* A generated target includes its horizon, unless it is the input itself. */
    if (training_task->options.kind == DN_TASK_SERIES || training_task->signals.output_count == 0)
        task->options.horizon = training_task->options.horizon;
    DN_TRY((is_classification ? dn_read_classification_task
                              : dn_read_series_task)(task, training_task, err));
    if (task->dataset.channel_count != training_task->dataset.channel_count)
        return dn_fail(err, DN_ERR_DATA,
                       "%s has %zu input signals, but the reservoir was trained on %zu", path,
                       task->dataset.channel_count, training_task->dataset.channel_count);
    task->dataset.predicts_increments = training_task->options.is_closed_loop;
    dn_check_sample_intervals(training_task->sample_intervals, task->sample_intervals, path,
                              &read_options->logger);
    return task->arena.failed ? dn_fail_out_of_memory(err) : DN_OK;
}

dn_status dn_trained_reservoir_apply(const dn_trained_reservoir *trained, const char *path,
                                     const dn_reservoir_apply_options *options,
                                     dn_reservoir_result **out, dn_error *err) {
    *out = NULL;
    DN_SCOPED_RESULT_STORAGE storage = dn_result_storage_create();
    if (!storage || !(storage->applied_task = calloc(1, sizeof(dn_task))))
        return dn_fail_out_of_memory(err);
    DN_TRY(read_matching_task(trained->task, path, &options->read_options, storage->applied_task,
                              err));
    const dn_task_dataset *dataset = &storage->applied_task->dataset;
    dn_progress_tracker tracker = {options->progress, .total_count = 1};
    dn_feature_matrix features;
    DN_TRY(compute_features_with_state(trained, storage->applied_task, options, &tracker,
                                       &storage->arena, &features, err));

    dn_reservoir_result *result = &storage->result;
    result->predicted = DN_NEW(&storage->arena, double, dataset->row_count * dataset->output_count);
    if (dataset->is_classification)
        result->confusion =
            DN_NEW(&storage->arena, size_t, dataset->output_count * dataset->output_count);
    if (storage->arena.failed)
        return dn_fail_out_of_memory(err);
    dn_linear_readout_predict(&trained->readout, dataset, &features, result->predicted);
    dn_set_result_rows(result, dataset, &features);
    result->seed_count = 1;
    result->states = features.values;
    result->regularization = trained->readout.regularization;
    const dn_metric_values metrics =
        dn_compute_metrics(dataset, 0, DN_ROW_TEST, result->predicted, NULL);
    result->test = dn_summarize_metrics(&metrics, 1, 0);

    if (dataset->is_classification)
        dn_accumulate_confusion_matrix(dataset, 0, result->predicted, result->confusion);
    dn_finalize_result(result, &trained->reservoir, storage->applied_task,
                       &options->read_options.logger);
    *out = dn_result_storage_move(&storage);
    return DN_OK;
}
