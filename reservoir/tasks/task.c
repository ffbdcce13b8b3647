/* task.c: accessors and conversions that all tasks share. */
#include "reservoir/tasks/task.h"

#include "base/statistics.h"
#include "dynode/quantity.h"
#include "dynode/util/text.h"

#include <math.h>

enum { MAX_WASHOUT = 50 };

/* The ratio of sample intervals that timestamp jitter and rounding may explain. */
static const double max_interval_ratio = 1.1;

const char *dn_get_task_name(dn_task_kind kind) {
    static const char *const names[DN_TASK_KIND_COUNT] = {
        "sonds",  "henon",  "narma10", "mackey-glass", "memory",
        "lorenz", "series", "digits",  "classify",     "waveforms"};
    return names[kind];
}

dn_task_info dn_task_describe(const dn_task *task) {
    return (dn_task_info){&task->signals,
                          task->dataset.output_count,
                          task->options.horizon,
                          task->dataset.output_names,
                          task->options.kind,
                          task->options.is_closed_loop,
                          task->dataset.channel_count,
                          task->sample_intervals};
}

size_t dn_compute_washout_length(size_t length) {
    return length / 10 < MAX_WASHOUT ? length / 10 : MAX_WASHOUT;
}

size_t dn_get_class_index(const dn_task_dataset *dataset, size_t row) {
    size_t label = 0;
    while (label < dataset->output_count &&
           dataset->targets[row * dataset->output_count + label] != 1)
        label++;
    return label;
}

dn_status dn_convert_trace_to_sequence(const dn_trace *trace, const dn_signals *signals,
                                       dn_arena *arena, dn_input_sequence *out, dn_error *err) {
    const size_t channel_count = signals->input_count + signals->output_count;
    *out = (dn_input_sequence){.length = trace->length};
    if (!(out->inputs = DN_NEW(arena, double, trace->length *channel_count)))
        return dn_fail_out_of_memory(err);
    for (size_t c = 0; c < channel_count; c++) {
        const bool is_input = c < signals->input_count;
        const double *values =
            is_input ? trace->inputs[c] : trace->outputs[c - signals->input_count];
        double previous = NAN;
        for (size_t k = 0; k < trace->length && isnan(previous); k++)
            previous = values[k];
        if (isnan(previous))
            return dn_fail(err, DN_ERR_DATA, "%s: every sample of a signal is missing",
                           trace->source);
        for (size_t k = 0; k < trace->length; k++)
            out->inputs[k * channel_count + c] = previous = isnan(values[k]) ? previous : values[k];
    }
    return DN_OK;
}

dn_status dn_compute_sample_intervals(const dn_trace *traces, size_t trace_count,
                                      dn_value_range *out, dn_error *err) {
    *out = (dn_value_range){0};
    for (const dn_trace *trace = traces; trace < traces + trace_count; trace++) {
        if (!trace->time || trace->length < 2)
            continue;
        DN_SCOPED_ARENA(scratch);
        double *intervals = DN_NEW(&scratch, double, trace->length - 1);
        if (!intervals)
            return dn_fail_out_of_memory(err);
        for (size_t k = 1; k < trace->length; k++)
            intervals[k - 1] = trace->time[k] - trace->time[k - 1];
        const double median = dn_compute_quantile(intervals, trace->length - 1, 0.5);
        out->minimum = out->minimum > 0 ? fmin(out->minimum, median) : median;
        out->maximum = fmax(out->maximum, median);
    }
    return DN_OK;
}

static dn_quantity_text format_intervals(dn_value_range intervals) {
    dn_quantity_text result = dn_format_quantity(intervals.minimum, "s");
    if (intervals.maximum > 1.01 * intervals.minimum)
        dn_append(result.text, " to ", "%s", dn_format_quantity(intervals.maximum, "s").text);
    return result;
}

void dn_check_sample_intervals(dn_value_range training, dn_value_range actual, const char *path,
                               const dn_logger *logger) {
    if (actual.maximum == 0 || training.maximum == 0)
        return;
    if (isnan(training.maximum))
        dn_log_warning(logger,
                       "%s has a sample interval of %s, which cannot be checked: the reservoir "
                       "file does not record the training sample interval. Predictions are valid "
                       "only if the two are equal; train and save the reservoir again to record it",
                       path, format_intervals(actual).text);
    else if (actual.minimum * max_interval_ratio < training.minimum ||
             actual.maximum > training.maximum * max_interval_ratio)
        dn_log_warning(
            logger,
            "%s has a sample interval of %s, but the training sample interval is %s. Each sample "
            "is one reservoir step, so the predictions are unreliable; resample the data",
            path, format_intervals(actual).text, format_intervals(training).text);
}

double *dn_compute_target_variances(const dn_task_dataset *dataset, dn_arena *arena) {
    double *variances = DN_NEW(arena, double, dataset->output_count);
    for (size_t i = 0; variances && i < dataset->output_count; i++) {
        dn_moments moments = {0};
        for (size_t row = 0; row < dataset->row_count; row++)
            if (dataset->roles[row] == DN_ROW_TRAINING)
                dn_moments_add(&moments, dataset->targets[row * dataset->output_count + i]);
        variances[i] = moments.squared_deviation_sum / (double)moments.count;
    }
    return variances;
}
