/* preprocessing.c: validating and summarizing training traces. */
#include "training/preprocessing.h"

#include "base/checksum.h"
#include "datasets/terminals.h"
#include "dynode/error.h"
#include "training/excitation.h"
#include "training/holdout.h"
#include "training/input_smoothing.h"
#include "training/measurement_setup.h"
#include "training/noise.h"
#include "training/outliers.h"
#include "training/waveform_expansion.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MIN_SAMPLE_COUNT = 16 };

static dn_status validate_trace(const dn_trace *trace, const dn_signals *signals, dn_error *err) {
    if (trace->length < MIN_SAMPLE_COUNT)
        return dn_fail(err, DN_ERR_DATA,
                       "%s: has %zu samples, fewer than the shortest window of %d", trace->source,
                       trace->length, MIN_SAMPLE_COUNT);
    for (size_t k = 0; k < trace->length; k++) {
        if (k > 0 &&
            !(dn_get_sample_interval(trace, k) >= 0 && isfinite(dn_get_sample_interval(trace, k))))
            return dn_fail(err, DN_ERR_DATA, "%s: sample %zu: time goes from %g s to %g s",
                           trace->source, k + 1, trace->time[k - 1], trace->time[k]);
        bool is_too_large = false; /* squares must not overflow */
        for (size_t i = 0; i < signals->input_count; i++)
            is_too_large |= fabs(trace->inputs[i][k]) > 1e100;
        for (size_t i = 0; i < signals->output_count; i++)
            is_too_large |= fabs(trace->outputs[i][k]) > 1e100;
        if (is_too_large)
            return dn_fail(err, DN_ERR_DATA, "%s: sample %zu: a magnitude exceeds 1e100",
                           trace->source, k + 1);
    }
    return DN_OK;
}

uint64_t dn_compute_data_checksum(const dn_traces *traces) {
    uint64_t checksum = DN_CHECKSUM_INITIAL;
    for (const dn_trace *trace = traces->traces; trace < traces->traces + traces->count; trace++) {
        const size_t byte_count = trace->length * sizeof(double);
        checksum = dn_update_checksum(checksum, trace->time, trace->time ? byte_count : 0);
        for (size_t i = 0; i < traces->signals.input_count; i++)
            checksum = dn_update_checksum(checksum, trace->inputs[i], byte_count);
        for (size_t i = 0; i < traces->signals.output_count; i++)
            checksum = dn_update_checksum(checksum, trace->outputs[i], byte_count);
    }
    return checksum;
}

static void add_to_provenance(dn_provenance *provenance, const dn_trace *trace) {
    const size_t name_length = strlen(provenance->source_names);
    provenance->sample_count += trace->length;
    snprintf(provenance->source_names + name_length, sizeof provenance->source_names - name_length,
             "%s%s", name_length ? ", " : "", trace->source);
}

static dn_status add_segment(dn_training_data *data, const dn_trace *trace, dn_segment *segment,
                             dn_error *err) {
    const dn_signals *signals = &data->info.signals;
    DN_TRY(validate_trace(trace, signals, err));
    add_to_provenance(&data->info.provenance, trace);
    segment->trace = *trace;
    for (size_t i = 0; i < signals->output_count; i++)
        segment->trace.outputs[i] =
            dn_arena_copy(&data->arena, trace->outputs[i], trace->length, sizeof(double));
    DN_TRY(dn_interpolate_missing_inputs(&segment->trace, signals, &data->arena, err));
    data->sample_count += trace->length;
    data->has_time_axis &= trace->time != NULL;
    return data->arena.failed ? dn_fail_out_of_memory(err) : DN_OK;
}

static void summarize_inputs(dn_training_data *data) {
    dn_model_info *info = &data->info;
    for (size_t i = 0; i < info->signals.input_count; i++) {
        double max_slew_rate = 0;
        for (size_t p = 0; p < data->segments.count; p++) {
            const dn_trace *trace = &data->segments.items[p].trace;
            const double *u = trace->inputs[i];
            dn_moments_add_all(&data->input_moments[i], u, trace->length);
            if (i == 0 && trace->kind != DN_TRACE_WAVEFORM)
                dn_moments_add_all(&data->input_moments[i], (double[]){0, trace->read_voltage}, 2);
            for (size_t k = 1; k < trace->length; k++)
                if (dn_get_sample_interval(trace, k) > 0)
                    max_slew_rate = fmax(max_slew_rate,
                                         fabs(u[k] - u[k - 1]) / dn_get_sample_interval(trace, k));
        }
        info->inputs[i] = (dn_input_info){data->input_moments[i].minimum,
                                          data->input_moments[i].maximum, max_slew_rate};
    }
}

static dn_status summarize_outputs(dn_training_data *data, dn_error *err) {
    dn_model_info *info = &data->info;
    for (size_t i = 0; i < info->signals.output_count; i++) {
        dn_moments *y = &data->output_moments[i];
        *y = (dn_moments){0};
        for (size_t p = 0; p < data->segments.count; p++)
            dn_moments_add_all(y, data->segments.items[p].trace.outputs[i],
                               data->segments.items[p].trace.length);
        if (y->count < MIN_SAMPLE_COUNT)
            return dn_fail(err, DN_ERR_DATA, "%s: the output '%s' has only %zu usable samples",
                           info->provenance.source_names, info->signals.outputs[i].name, y->count);
        if (!(dn_get_standard_deviation(y) > 1e-13 * fabs(y->mean)))
            return dn_fail(err, DN_ERR_DATA,
                           "%s: the output '%s' is constant at %g, so there is nothing to fit; "
                           "select another column with options.output_columns",
                           info->provenance.source_names, info->signals.outputs[i].name, y->mean);
        info->outputs[i].minimum = y->minimum;
        info->outputs[i].maximum = y->maximum;
    }
    return DN_OK;
}

static dn_status summarize_intervals(dn_training_data *data, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    double *intervals = DN_NEW(&arena, double, data->sample_count);
    if (!intervals)
        return dn_fail_out_of_memory(err);
    size_t count = 0;
    dn_moments interval_moments = {0}, change_moments = {0};
    for (size_t p = 0; p < data->segments.count; p++) {
        const dn_trace *trace = &data->segments.items[p].trace;
        if (trace->time)
            data->max_duration =
                fmax(data->max_duration, trace->time[trace->length - 1] - trace->time[0]);
        for (size_t k = 1; k < trace->length; k++) {
            if (dn_get_sample_interval(trace, k) > 0)
                dn_moments_add(&interval_moments,
                               intervals[count++] = dn_get_sample_interval(trace, k));
            for (size_t i = 0; i < data->info.signals.output_count; i++)
                dn_moments_add(&change_moments,
                               (trace->outputs[i][k] - trace->outputs[i][k - 1]) /
                                   dn_get_standard_deviation(&data->output_moments[i]));
        }
    }
    if (count == 0)
        return dn_fail(err, DN_ERR_DATA, "%s: every sample interval is 0",
                       data->info.provenance.source_names);
    data->median_interval = dn_compute_quantile(intervals, count, 0.5);
    data->short_interval = dn_compute_quantile(intervals, count, 0.05);
    data->long_interval = dn_compute_quantile(intervals, count, 0.95);
    for (size_t k = 0; k < count; k++)
        data->pause_duration += intervals[k] > 1.5 * data->long_interval ? intervals[k] : 0;
    data->is_uniformly_sampled =
        interval_moments.maximum - interval_moments.minimum < 1e-3 * data->median_interval;
    /* Time is printed with few digits, so the mean is the better estimate of an even step. */
    data->median_interval =
        data->is_uniformly_sampled ? interval_moments.mean : data->median_interval;
    data->time_constant =
        data->median_interval * fmin(fmax(1 / dn_get_root_mean_square(&change_moments), 2), 50);
    data->info.min_sample_interval = interval_moments.minimum;
    data->info.max_sample_interval = interval_moments.maximum;
    return DN_OK;
}

/* Counts only moves of over half the range, so that noise adds nothing. */
static void measure_output_travel(dn_training_data *data) {
    const dn_moments *y = &data->output_moments[0];
    const double range = y->maximum - y->minimum;
    for (size_t p = 0; p < data->segments.count; p++) {
        const dn_trace *trace = &data->segments.items[p].trace;
        double travel = 1, level = y->mean;
        for (size_t k = 0; k < trace->length; k++)
            if (fabs(trace->outputs[0][k] - level) > range / 4) {
                travel += fabs(trace->outputs[0][k] - level) / range;
                level = trace->outputs[0][k];
            }
        data->output_travel = fmax(data->output_travel, travel);
    }
}

static double *copy_and_append(dn_arena *arena, const double *values, size_t count, double last) {
    double *copy = DN_NEW(arena, double, count + 1);
    if (copy) {
        memcpy(copy, values, count * sizeof(double));
        copy[count] = last;
    }
    return copy;
}

/* Appends the first sample of the next period, unless the trace already ends with it. */
static dn_status close_period(dn_training_data *data, dn_segment *segment, dn_error *err) {
    dn_trace *trace = &segment->trace;
    const size_t count = trace->length;
    const double *u = trace->inputs[0];
    if (fabs(u[count - 1] - u[0]) < 0.5 * fabs(u[1] - u[0]))
        return DN_OK;
    double next_time = trace->time[count - 1] + dn_get_sample_interval(trace, count - 1);
    trace->time = copy_and_append(&data->arena, trace->time, count, next_time);
    for (size_t i = 0; i < data->info.signals.input_count; i++)
        trace->inputs[i] =
            copy_and_append(&data->arena, trace->inputs[i], count, trace->inputs[i][0]);
    for (size_t i = 0; i < data->info.signals.output_count; i++)
        trace->outputs[i] = copy_and_append(&data->arena, trace->outputs[i], count, NAN);
    segment->is_held_out = DN_NEW(&data->arena, bool, ++trace->length);
    data->sample_count++;
    return data->arena.failed ? dn_fail_out_of_memory(err) : DN_OK;
}

static int find_port(const dn_training_data *data) {
    const dn_signals *signals = &data->info.signals;
    if (!dn_is_unit_compatible(&signals->outputs[0], "A") ||
        dn_is_capacitance(&signals->outputs[0]) ||
        (data->has_only_reads && data->segments.items->trace.read_voltage == 0))
        return -1;
    if (data->info.terminals == DN_TWO_TERMINAL)
        return 0;
    for (size_t i = 0; i < signals->input_count && *signals->outputs[0].unit; i++)
        if (dn_is_drain_voltage(&signals->inputs[i]))
            return (int)i;
    return -1;
}

static void classify_traces(dn_training_data *data, const dn_fit_options *options) {
    const dn_signals *signals = &data->info.signals;
    bool has_timed_or_tabular_trace = false;
    data->has_only_reads = true;
    for (size_t p = 0; p < data->segments.count; p++) {
        const dn_trace *trace = &data->segments.items[p].trace;
        data->has_only_reads &= trace->kind != DN_TRACE_WAVEFORM;
        data->info.is_speed_assumed |= dn_has_unknown_timing(trace);
        has_timed_or_tabular_trace |= trace->time || trace->kind != DN_TRACE_WAVEFORM;
    }
    data->has_differential_drive = data->has_only_reads && signals->input_count > 1 &&
                                   strcmp(signals->inputs[1].unit, "V") == 0;
    data->info.terminals =
        options->has_terminals ? options->terminals : dn_infer_terminals(signals);
    if (!options->has_terminals && data->has_only_reads && !data->has_differential_drive &&
        data->info.terminals == DN_SIGNAL_BLOCK && dn_is_unit_compatible(&signals->inputs[0], "V"))
        data->info.terminals = DN_TWO_TERMINAL;
    data->port_index = find_port(data);
    /* Without time, only a voltage can switch a state. */
    data->is_static =
        dn_are_one_way_sweeps(data) ||
        (!has_timed_or_tabular_trace && !dn_is_unit_compatible(&signals->inputs[0], "V"));
    data->is_rate_independent = !has_timed_or_tabular_trace && !data->is_static;
    data->info.is_speed_assumed &= !data->is_static;
}

static dn_status expand_segments(dn_training_data *data, const dn_traces *traces, dn_error *err) {
    const dn_row_expansion expansion = dn_get_row_expansion(traces);
    data->samples_per_row = expansion.sample_count;
    data->sample_count *= expansion.sample_count;
    data->has_time_axis |= !data->is_static;
    for (dn_segment *segment = data->segments.items;
         segment < data->segments.items + data->segments.count; segment++) {
        if (!data->is_static)
            DN_TRY(dn_expand_to_waveform(&segment->trace, &traces->signals, expansion, &data->arena,
                                         err));
        segment->is_held_out = DN_NEW(&data->arena, bool, segment->trace.length);
    }
    return data->arena.failed ? dn_fail_out_of_memory(err) : DN_OK;
}

dn_status dn_prepare_training_data(dn_training_data *data, const dn_traces *traces,
                                   const dn_fit_options *options, dn_error *err) {
    *data = (dn_training_data){.has_time_axis = true, .segments.count = traces->count};
    const dn_signals *signals = &traces->signals;
    if (traces->count == 0 || signals->input_count == 0 || signals->output_count == 0)
        return dn_fail(err, DN_ERR_ARG, "a fit needs a trace with an input and an output");
    data->info.signals = *signals;
    data->info.provenance =
        (dn_provenance){.data_checksum = dn_compute_data_checksum(traces), .seed = options->seed};
    data->info.scores = (dn_scores){NAN, NAN, NAN, NAN, NAN};
    if (!(data->segments.items = DN_NEW(&data->arena, dn_segment, traces->count)))
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < traces->count; i++)
        DN_TRY(add_segment(data, &traces->traces[i], &data->segments.items[i], err));
    summarize_inputs(data);
    classify_traces(data, options);
    dn_exclude_spikes(data, &options->logger);
    DN_TRY(summarize_outputs(data, err));
    DN_TRY(dn_estimate_noise(data, err));
    if (data->port_index >= 0 && !data->has_only_reads)
        dn_summarize_port(data);
    DN_TRY(dn_remove_voltage_noise(data, err));
    DN_TRY(dn_detect_current_limits(data, &options->logger, err));
    if (dn_exclude_other_compliance(data, &options->logger))
        DN_TRY(summarize_outputs(data, err));
    DN_TRY(expand_segments(data, traces, err));
    DN_TRY(summarize_intervals(data, err));
    measure_output_travel(data);
    data->is_periodic = data->has_time_axis && !data->is_static && data->samples_per_row == 1 &&
                        (options->is_periodic || dn_are_closed_cycles(data));
    for (size_t i = 0; data->is_periodic && i < traces->count; i++)
        DN_TRY(close_period(data, &data->segments.items[i], err));
    dn_select_held_out_samples(data);
    return DN_OK;
}

dn_status dn_check_resume_data(const dn_training_data *data, const dn_model *resume_model,
                               dn_error *err) {
    const dn_provenance *provenance = &data->info.provenance;
    if (resume_model && resume_model->info.provenance.data_checksum != provenance->data_checksum)
        return dn_fail(err, DN_ERR_DATA,
                       "%s: these are not the traces that the model to resume was fitted to (%s)",
                       provenance->source_names, resume_model->info.provenance.source_names);
    return DN_OK;
}
