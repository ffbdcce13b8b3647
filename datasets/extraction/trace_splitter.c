/* trace_splitter.c: finding trace boundaries, and validating or generating each time axis. */
#include "datasets/extraction/trace_splitter.h"

#include "datasets/extraction/date_numbers.h"
#include "datasets/extraction/measurement.h"
#include "datasets/extraction/preprocess.h"
#include "datasets/extraction/time_axis.h"
#include "datasets/number.h"
#include "dynode/error.h"
#include "dynode/quantity.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The selected columns of one table, or of one column group in it. */
typedef struct {
    dn_trace_splitter *splitter;
    const dn_table *table;
    const dn_column_roles *roles;
    dn_column *signals[2 * DN_MAX_SIGNALS];
    size_t signal_count, row_count;
    size_t next_line_range; /* the first line range that find_trace_end has not passed */
} split_context;

static dn_status load_column(const split_context *context, dn_column *column) {
    return dn_column_load_checked(context->splitter->file, context->table, column, 0,
                                  context->splitter->err);
}

static dn_status load_axis(const split_context *context, dn_column *column) {
    return column ? dn_column_load_checked(context->splitter->file, context->table, column,
                                           context->row_count, context->splitter->err)
                  : DN_OK;
}

/* Shorter sweeps in a table of several are padded with missing values. */
static bool is_padding(const split_context *context, size_t row) {
    const dn_column *time = context->roles->time,
                    *output = context->signals[context->signal_count - 1];
    bool is_empty = !time || isnan(time->values[row]) || context->roles->groups.count > 1;
    for (size_t i = 0; i < context->signal_count; i++)
        is_empty &=
            isnan(context->signals[i]->values[row]) ||
            (context->roles->groups.count > 1 && context->signals[i] != output &&
             context->signals[i] < context->table->columns + context->roles->groups.first_column);
    return is_empty;
}

/* An unterminated last line may be truncated inside its last number, which then loses its exponent
 * and far exceeds the rest of its column. */
static dn_status check_last_value(const split_context *context, const dn_column *column) {
    enum { MIN_ROWS = 8, MAX_MAGNITUDE_RATIO = 20 };
    for (const dn_column *later_column = column + 1;
         later_column < context->table->columns + context->table->column_count; later_column++)
        if (later_column->numeric_count || later_column->invalid_text)
            return DN_OK;
    double max_magnitude = 0, last = column->values[context->row_count - 1];
    for (size_t row = 0; row + 1 < context->row_count; row++)
        max_magnitude = fmax(max_magnitude, fabs(column->values[row]));
    char location[DN_CELL_LOCATION_SIZE];
    dn_table_format_location(context->table, column, context->row_count - 1, location);
    if (context->row_count >= MIN_ROWS && max_magnitude > 0 &&
        fabs(last) > MAX_MAGNITUDE_RATIO * max_magnitude)
        return dn_fail(context->splitter->err, DN_ERR_DATA,
                       "%s: the file looks truncated: its unterminated last line ends with %g, far "
                       "beyond the other values",
                       location, last);
    dn_trace_file_warn(context->splitter->file,
                       "%s: the line has no terminator, so the value may be truncated", location);
    return DN_OK;
}

static dn_status load_columns(split_context *context) {
    dn_column *time = context->roles->time;
    if (time && (time->heading.has_unknown_unit ||
                 (*time->heading.label.unit && strcmp(time->heading.label.unit, "s") != 0)))
        return dn_fail(context->splitter->err, DN_ERR_DATA,
                       "'%s' is not in a known unit of time, such as s, ms or us; specify one with "
                       "options.unit_overrides",
                       dn_column_get_name(time));
    if (time)
        DN_TRY(load_column(context, time));
    for (size_t i = 0; i < context->signal_count; i++) {
        DN_TRY(load_column(context, context->signals[i]));
        if (context->signals[i]->missing_count >= context->row_count)
            return dn_fail(context->splitter->err, DN_ERR_DATA, "every sample of '%s' is missing",
                           dn_column_get_name(context->signals[i]));
        if (context->table->unterminated_line)
            DN_TRY(check_last_value(context, context->signals[i]));
    }
    while (context->row_count > 1 && is_padding(context, context->row_count - 1))
        context->row_count--;
    DN_TRY(load_axis(context, time));
    if (time)
        dn_convert_date_numbers(context->splitter->file, context->table, time, context->row_count);
    DN_TRY(load_axis(context, context->roles->settings[DN_SETTING_TEST_FREQUENCY]));
    return load_axis(context, context->roles->trace);
}

/* Whether time returns to its first value at `row` and continues from there. A single wrong
 * timestamp does not start a trace. */
static bool is_time_restart(const split_context *context, size_t start, size_t row) {
    const double *time = context->roles->time->values;
    double span = time[row - 1] - time[start], step = span / (double)(row - start);
    return span > 0 && fabs(time[row] - time[start]) <= fmin(step, span / 4) / 2 &&
           row + 1 < context->row_count && time[row + 1] <= time[row - 1];
}

/* A blank line separates two sweeps only if time or the input restarts after it. */
static bool is_restart_after_gap(const split_context *context, size_t start, size_t row) {
    enum { MIN_SWEEP_ROWS = 3 };
    if (row - start < MIN_SWEEP_ROWS || context->row_count - row < MIN_SWEEP_ROWS)
        return false;
    if (context->roles->time)
        return context->roles->time->values[row] < context->roles->time->values[row - 1];
    const double *input = context->signals[0]->values;
    double step = fabs(input[start + 1] - input[start]);
    bool repeats_start = fabs(input[row] - input[start]) <= step / 2 &&
                         fabs(input[row + 1] - input[start + 1]) <= step / 2;
    return repeats_start ||
           (context->table->line_range_count > 2 &&
            context->row_count == context->table->line_range_count * (row - start));
}

static size_t find_trace_end(split_context *context, size_t start) {
    const dn_sampling_metadata *metadata = &context->signals[0]->metadata;
    size_t end = context->row_count;
    if (metadata->sweep_count > 1 && metadata->rows_per_sweep > 0 &&
        start + metadata->rows_per_sweep < end)
        end = start + metadata->rows_per_sweep;
    const double *trace_numbers = context->roles->trace ? context->roles->trace->values : NULL;
    const double *time = context->roles->time && !context->roles->time->is_increasing
                             ? context->roles->time->values
                             : NULL;
    for (size_t row = start + 1;
         row < end && (trace_numbers || time || context->table->line_range_count > 1);) {
        const dn_line_range *ranges = context->table->line_ranges;
        while (context->next_line_range < context->table->line_range_count &&
               ranges[context->next_line_range].first_row < row)
            context->next_line_range++;
        size_t gap = context->next_line_range < context->table->line_range_count
                         ? ranges[context->next_line_range].first_row
                         : end;
        for (; row < end && row <= gap; row++)
            if ((trace_numbers && trace_numbers[row] != trace_numbers[start]) ||
                (time && time[row] < time[row - 1] && is_time_restart(context, start, row)))
                return row;
        if (gap < end && is_restart_after_gap(context, start, gap))
            return gap;
    }
    return end;
}

static dn_status check_time(const split_context *context, size_t start, double *time,
                            size_t count) {
    dn_trace_splitter *splitter = context->splitter;
    if (context->table->line_range_count > 0)
        splitter->rebuilt_axis_count += dn_rebuild_rounded_time(time, count);
    size_t row = context->roles->time->is_increasing ? count : 1;
    while (row < count && time[row] > time[row - 1])
        row++;
    splitter->unordered_axis_count += row < count;
    if (row >= count || splitter->file->options->keep_order)
        return DN_OK;
    char location[DN_CELL_LOCATION_SIZE], current_text[DN_NUMBER_SIZE],
        previous_text[DN_NUMBER_SIZE];
    dn_format_number(time[row], current_text);
    dn_format_number(time[row - 1], previous_text);
    return dn_fail(
        splitter->err, DN_ERR_DATA,
        "%s: time %s: %s s follows %s s; to convert the file unchanged, set options.keep_order",
        dn_table_format_location(context->table, context->roles->time, start + row, location),
        time[row] < time[row - 1] ? "runs backwards" : "repeats", current_text, previous_text);
}

/* Returns the declared start and sample interval, which must agree between all signals. */
static dn_status get_declared_time_axis(const split_context *context, double *start, double *step) {
    *start = *step = 0;
    for (size_t i = 0; i < context->signal_count; i++) {
        double signal_start = 0, signal_step = 0;
        if (!dn_sampling_metadata_get_time_axis(&context->signals[i]->metadata, &signal_start,
                                                &signal_step))
            continue;
        if (*step > 0 &&
            (fabs(signal_step - *step) > 1e-6 * *step || fabs(signal_start - *start) > *step))
            return dn_fail(context->splitter->err, DN_ERR_DATA,
                           "'%s' starts at %g s in steps of %g s, but another signal at %g s in "
                           "steps of %g s",
                           dn_column_get_selector(context->signals[i]), signal_start, signal_step,
                           *start, *step);
        *start = signal_start;
        *step = signal_step;
    }
    return DN_OK;
}

/* Returns the first input that varies, as a gate voltage may be held while the drain is swept. */
static const double *find_swept_signal(const dn_trace *trace) {
    const double *fallback = trace->inputs[0] ? trace->inputs[0] : trace->outputs[0];
    for (size_t i = 0; i < DN_MAX_SIGNALS && trace->inputs[i]; i++)
        for (size_t row = 1; row < trace->length; row++)
            if (fabs(trace->inputs[i][row] - trace->inputs[i][0]) > 0.02 * fabs(*trace->inputs[i]))
                return trace->inputs[i];
    return fallback;
}

/* Returns the scan rate that the file declares, if the first input is a voltage. */
static double get_declared_sweep_rate(const split_context *context) {
    const dn_column_list *inputs = &context->roles->inputs;
    return inputs->count > 0 && dn_column_has_unit(inputs->items[0], "V") &&
                   context->roles->kind == DN_TRACE_WAVEFORM
               ? context->signals[context->signal_count - 1]->metadata.sweep_rate
               : 0;
}

static dn_status generate_time_axis(const split_context *context, dn_trace *trace) {
    const dn_read_options *options = context->splitter->file->options;
    const double *stimulus = find_swept_signal(trace);
    dn_error *err = context->splitter->err;
    double start = 0, step = options->dt, rate = options->sweep_rate;
    if (options->stimulus_frequency > 0)
        step = 1 / (options->stimulus_frequency *
                    dn_estimate_samples_per_period(stimulus, trace->length));
    if (step == 0 && rate == 0)
        DN_TRY(get_declared_time_axis(context, &start, &step));
    if (step == 0 && rate == 0)
        rate = context->splitter->declared_sweep_rate = get_declared_sweep_rate(context);
    if (step == 0 && rate == 0)
        return options->time_optional
                   ? DN_OK
                   : dn_fail(err, DN_ERR_DATA,
                             "no time column; select one with options.time_column, or specify "
                             "options.dt, options.stimulus_frequency or options.sweep_rate");
    if (!(trace->time = calloc(trace->length, sizeof(double))))
        return dn_fail_out_of_memory(err);
    if (rate > 0)
        return dn_compute_sweep_time(stimulus, trace->length, rate, trace->time) &&
                       isfinite(trace->time[trace->length - 1])
                   ? DN_OK
                   : dn_fail(err, DN_ERR_DATA, "%s requires an input that varies; use options.dt",
                             options->sweep_rate > 0 ? "options.sweep_rate"
                                                     : "the declared scan rate");
    for (size_t row = 0; row < trace->length; row++)
        trace->time[row] = start + (double)row * step;
    context->splitter->generated_interval = options->dt > 0 ? 0 : step;
    double end = trace->time[trace->length - 1];
    return isfinite(end) && end + step > end && start + step > start
               ? DN_OK
               : dn_fail(err, DN_ERR_DATA,
                         "a sample interval of %g s from %g s does not give a finite, increasing "
                         "time axis",
                         step, start);
}

/* Returns `count` values that the caller owns. An entire column is moved rather than copied. */
static double *extract_values(const split_context *context, dn_column *column, size_t start,
                              size_t count) {
    double *values = column->values;
    if (!column->is_constant && count == context->table->row_count &&
        context->roles->groups.count < 2 &&
        column != context->roles->settings[DN_SETTING_DRAIN_BIAS]) {
        column->values = NULL;
        return values;
    }
    double *copy = malloc(count * sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        copy[i] = column->is_constant ? column->constant : values[start + i];
    return copy;
}

static void count_missing(const split_context *context, size_t start, size_t end) {
    dn_trace_splitter *splitter = context->splitter;
    for (size_t i = 0; i < context->signal_count; i++) {
        splitter->sample_count += end - start;
        for (size_t row = start; context->signals[i]->missing_count > 0 && row < end; row++)
            if (isnan(context->signals[i]->values[row]) && splitter->missing_count++ == 0)
                dn_table_format_location(context->table, context->signals[i], row,
                                         splitter->first_missing_location);
    }
}

static dn_status add_trace(const split_context *context, size_t start, size_t end,
                           const char *source) {
    dn_trace_splitter *splitter = context->splitter;
    const dn_column_roles *roles = context->roles;
    dn_trace *trace = NULL;
    DN_TRY(dn_traces_append_unallocated(splitter->set, end - start, source, &trace, splitter->err));
    count_missing(context, start, end);
    bool is_allocated =
        !roles->time || (trace->time = extract_values(context, roles->time, start, trace->length));
    for (size_t i = 0; i < roles->inputs.count; i++)
        is_allocated &= (trace->inputs[i] = extract_values(context, roles->inputs.items[i], start,
                                                           trace->length)) != NULL;
    for (size_t i = 0; i < roles->outputs.count; i++)
        is_allocated &= (trace->outputs[i] = extract_values(context, roles->outputs.items[i], start,
                                                            trace->length)) != NULL;
    if (!is_allocated)
        return dn_fail_out_of_memory(splitter->err);
    DN_TRY(roles->time ? check_time(context, start, trace->time, trace->length)
                       : generate_time_axis(context, trace));
    DN_TRY(
        dn_set_trace_settings(splitter->file, context->table, roles, start, trace, splitter->err));
    const dn_column *frequency = roles->settings[DN_SETTING_TEST_FREQUENCY];
    dn_derive_values(splitter->file->options, frequency ? frequency->values + start : NULL, trace);
    dn_crop_and_decimate(splitter->file->options, trace);
    if (trace->length == 0)
        dn_traces_truncate(splitter->set, splitter->set->count - 1);
    return DN_OK;
}

static void format_trace_source(const split_context *context, const char *label, size_t start,
                                size_t end, char source[DN_SOURCE_SIZE]) {
    char suffix[DN_NAME_SIZE + 32] = "";
    const dn_column *trace_column = context->roles->trace;
    if (end - start < context->row_count && trace_column)
        snprintf(suffix, sizeof suffix, ", %s %g", dn_column_get_name(trace_column),
                 trace_column->values[start]);
    else if (end - start < context->row_count)
        snprintf(suffix, sizeof suffix, ", trace %zu", context->splitter->trace_count);
    snprintf(source, DN_SOURCE_SIZE, "%s%s%s%s", context->splitter->file->path, *label ? ", " : "",
             label, suffix);
}

dn_status dn_trace_splitter_split_table(dn_trace_splitter *splitter, const dn_table *table,
                                        const dn_column_roles *roles, const char *label) {
    split_context context = {
        .splitter = splitter, .table = table, .roles = roles, .row_count = table->row_count};
    for (size_t i = 0; i < roles->inputs.count; i++)
        if (!roles->inputs.items[i]->is_constant)
            context.signals[context.signal_count++] = roles->inputs.items[i];
    for (size_t i = 0; i < roles->outputs.count; i++)
        context.signals[context.signal_count++] = roles->outputs.items[i];
    if (context.signal_count == 0)
        return dn_fail(splitter->err, DN_ERR_DATA, "no column contains a signal");
    DN_TRY(load_columns(&context));
    const char *selection = splitter->file->options->trace_selection;
    for (size_t start = 0, end, max_index; start < context.row_count;
         start = end, splitter->trace_count++) {
        if (splitter->trace_count == DN_MAX_TRACES)
            return dn_fail(splitter->err, DN_ERR_DATA, "the file exceeds the limit of %d traces",
                           DN_MAX_TRACES);
        end = find_trace_end(&context, start);
        char source[DN_SOURCE_SIZE];
        format_trace_source(&context, label, start, end, source);
        if (!selection || dn_is_trace_selected(selection, splitter->trace_count, &max_index))
            DN_TRY(add_trace(&context, start, end, source));
    }
    return DN_OK;
}

void dn_trace_splitter_log_warnings(const dn_trace_splitter *splitter) {
    const dn_trace_file *file = splitter->file;
    if (splitter->missing_count > 0)
        dn_trace_file_warn(file, "%zu of %zu samples %s missing, the first at %s",
                           splitter->missing_count, splitter->sample_count,
                           splitter->missing_count == 1 ? "is" : "are",
                           splitter->first_missing_location);
    if (splitter->rebuilt_axis_count > 0)
        dn_trace_file_warn(
            file, "time was printed with too few digits, and is rebuilt with a uniform interval");
    if (splitter->unordered_axis_count > 0)
        dn_trace_file_warn(file, "time repeats or runs backwards, and is kept unchanged");
    if (splitter->declared_sweep_rate > 0)
        dn_trace_file_warn(file,
                           "time is computed from the scan rate of %g V/s in the file's metadata",
                           splitter->declared_sweep_rate);
    if (splitter->generated_interval > 0)
        dn_trace_file_warn(file, "the sample interval is %s, from %s",
                           dn_format_quantity(splitter->generated_interval, "s").text,
                           file->options->stimulus_frequency > 0 ? "options.stimulus_frequency"
                                                                 : "the file's metadata");
}
