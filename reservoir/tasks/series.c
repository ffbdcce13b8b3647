/* series.c: the user's traces as a task, with their outputs as the targets. */
#include "reservoir/tasks/series.h"

#include "dynode/error.h"

#include <math.h>
#include <string.h>

/* With a horizon and no output column, the targets are the future inputs. */
static bool is_autoregressive(const dn_task *task) {
    return task->options.horizon > 0 && task->signals.output_count == 0;
}

/* Rows in the washout or with a missing target remain DN_ROW_UNUSED. */
static void copy_targets(dn_task *task, const dn_traces *set, size_t index, dn_row_role role) {
    const dn_trace *trace = &set->traces[index];
    const dn_task_dataset *dataset = &task->dataset;
    double *const *columns = is_autoregressive(task) ? trace->inputs : trace->outputs;
    const bool has_targets =
        is_autoregressive(task) || set->signals.output_count == dataset->output_count;
    for (size_t k = 0; k < trace->length; k++) {
        const size_t row = dataset->sequences[index].first_row + k,
                     target_index = k + task->options.horizon;
        double sum = 0;
        for (size_t i = 0; i < dataset->output_count; i++)
            sum += dataset->targets[row * dataset->output_count + i] =
                has_targets && target_index < trace->length ? columns[i][target_index] : NAN;
        if (k >= dn_compute_washout_length(trace->length) && !isnan(sum))
            dataset->roles[row] = (unsigned char)role;
    }
}

/* A gap of `horizon` rows keeps the training targets out of the test inputs. */
static void hold_out_last_rows(dn_task *task) {
    const dn_task_dataset *dataset = &task->dataset;
    const size_t first_test_row =
        (size_t)round((1 - task->options.test_fraction) * (double)dataset->row_count);
    for (size_t row = 0; row < dataset->row_count; row++)
        if (dataset->roles[row] != DN_ROW_UNUSED && row + task->options.horizon >= first_test_row)
            dataset->roles[row] = row < first_test_row ? DN_ROW_UNUSED : DN_ROW_TEST;
}

static dn_status set_output_names(dn_task *task, dn_error *err) {
    dn_task_dataset *dataset = &task->dataset;
    const bool predicts_inputs = is_autoregressive(task);
    dataset->output_count =
        predicts_inputs ? task->signals.input_count : task->signals.output_count;
    if (!(dataset->output_names = DN_NEW(&task->arena, const char *, dataset->output_count)))
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < dataset->output_count; i++)
        dataset->output_names[i] =
            (predicts_inputs ? task->signals.inputs : task->signals.outputs)[i].name;
    return DN_OK;
}

static dn_status copy_traces(dn_task *task, const dn_traces *set, size_t training_trace_count,
                             dn_error *err) {
    dn_task_dataset *dataset = &task->dataset;
    dataset->channel_count = set->signals.input_count;
    dataset->sequence_count = set->count;
    dataset->fold_count = 1;
    for (size_t i = 0; i < set->count; i++)
        dataset->row_count += set->traces[i].length;
    dataset->sequences = DN_NEW(&task->arena, dn_input_sequence, set->count);
    dataset->targets = DN_NEW(&task->arena, double, dataset->row_count * dataset->output_count);
    dataset->roles = DN_NEW(&task->arena, unsigned char, dataset->row_count);
    if (task->arena.failed)
        return dn_fail_out_of_memory(err);
    const dn_signals only_inputs = {.input_count = dataset->channel_count};
    for (size_t i = 0, row = 0; i < set->count; row += set->traces[i++].length) {
        DN_TRY(dn_convert_trace_to_sequence(&set->traces[i], &only_inputs, &task->arena,
                                            &dataset->sequences[i], err));
        dataset->sequences[i].first_row = row;
        copy_targets(task, set, i, i < training_trace_count ? DN_ROW_TRAINING : DN_ROW_TEST);
    }
    return DN_OK;
}

static bool are_targets_inputs(const dn_read_options *read_options) {
    bool are_equal =
        read_options->input_count > 0 && read_options->input_count == read_options->output_count;
    for (size_t i = 0; are_equal && i < read_options->input_count; i++)
        are_equal = strcmp(read_options->input_columns[i], read_options->output_columns[i]) == 0;
    return are_equal;
}

/* In closed loop every signal is an input: those that `read_options` names, or else those that the
 * reader finds. */
static dn_status select_forecast_signals(dn_task *task, dn_read_options *read_options,
                                         dn_error *err) {
    if (read_options->input_count && read_options->output_count &&
        !are_targets_inputs(read_options))
        return dn_fail(err, DN_ERR_ARG,
                       "options.is_closed_loop forecasts the inputs themselves, so the outputs "
                       "must be omitted or equal to them");
    if (read_options->output_count) {
        memcpy(read_options->input_columns, read_options->output_columns,
               sizeof read_options->input_columns);
        read_options->input_count = read_options->output_count;
    }
    if (read_options->input_count)
        return DN_OK;
    DN_SCOPED_TRACES(set);
    dn_read_options silent_options = *read_options;
    silent_options.logger = (dn_logger){0};
    silent_options.time_optional = silent_options.output_optional = true;
    DN_TRY(dn_traces_read(task->options.data_path, &silent_options, &set, err));
    const dn_signals *signals = dn_arena_copy(&task->arena, &set.signals, 1, sizeof set.signals);
    if (!signals)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < signals->input_count + signals->output_count && i < DN_MAX_SIGNALS; i++)
        read_options->input_columns[read_options->input_count++] =
            i < signals->input_count ? signals->inputs[i].name
                                     : signals->outputs[i - signals->input_count].name;
    return DN_OK;
}

dn_status dn_read_series_task(dn_task *task, const dn_task *training_task, dn_error *err) {
    DN_SCOPED_TRACES(set);
    dn_read_options read_options = task->options.read_options;
    if (task->options.is_closed_loop)
        DN_TRY(select_forecast_signals(task, &read_options, err));
    const bool predicts_inputs = task->options.is_closed_loop ||
                                 (task->options.horizon > 0 && are_targets_inputs(&read_options));
    read_options.output_count = predicts_inputs ? 0 : read_options.output_count;
    read_options.time_optional = true;
    read_options.output_optional = training_task || task->options.horizon > 0;
    read_options.expected_signals = training_task ? &training_task->signals : NULL;
    DN_TRY(dn_traces_read(task->options.data_path, &read_options, &set, err));
    DN_TRY(dn_compute_sample_intervals(set.traces, set.count, &task->sample_intervals, err));
    if (training_task) {
        task->signals = training_task->signals;
        task->dataset.output_count = training_task->dataset.output_count;
        task->dataset.output_names = training_task->dataset.output_names;
        return copy_traces(task, &set, 0, err);
    }
    const size_t training_trace_count = set.count;
    if (task->options.test_path) {
        dn_value_range test_intervals;
        DN_TRY(dn_traces_read(task->options.test_path, &read_options, &set, err));
        DN_TRY(dn_compute_sample_intervals(set.traces + training_trace_count,
                                           set.count - training_trace_count, &test_intervals, err));
        dn_check_sample_intervals(task->sample_intervals, test_intervals, task->options.test_path,
                                  &read_options.logger);
    }
    task->signals = set.signals;
    task->signals.output_count = predicts_inputs ? 0 : set.signals.output_count;
    DN_TRY(set_output_names(task, err));
    DN_TRY(copy_traces(task, &set, training_trace_count, err));
    if (!task->options.test_path)
        hold_out_last_rows(task);
    return DN_OK;
}
