/* uncertainty.c: the speeds, rests and conditions that the training data covered. */
#include "training/uncertainty.h"

#include "base/sort.h"
#include "datasets/stimulus_timing.h"
#include "training/uncertainty_draws.h"
#include "training/uncertainty_residuals.h"

#include <math.h>
#include <string.h>

/* Fractions of an input's trained range. */
static const double MAX_CONDITION_DEVIATION = 0.02; /* within a trace */
static const double MAX_CONDITION_DISTANCE = 0.2;   /* from the nearest trained value */

static void store_timing(const dn_training_data *data, dn_model *model) {
    dn_uncertainty_record *record = &model->uncertainty;
    dn_moments periods = {0};
    double power_sum = 0;
    for (size_t t = 0; t < data->segments.count; t++) {
        const dn_trace *trace = &data->segments.items[t].trace;
        const double period = dn_compute_sweep_period(trace, &model->info);
        dn_moments_add(&periods, isfinite(period) && period > 0 ? period : NAN);
        const double duration = trace->time ? trace->time[trace->length - 1] - trace->time[0] : 0;
        /* The pulses of a table are steps of one cycle. */
        record->independent_cycle_count += data->has_only_reads ? 1 : fmax(duration / period, 0);
        dn_dwell dwell = {0};
        for (size_t k = 1; k < trace->length; k++) {
            dn_advance_dwell(&dwell, trace, k, &model->info);
            double *maximum =
                dwell.is_at_rest ? &record->max_rest_duration : &record->max_dwell_duration;
            *maximum = fmax(*maximum, dwell.duration);
            if (!isnan(trace->outputs[0][k]))
                power_sum += trace->inputs[0][k] * trace->outputs[0][k];
        }
    }
    /* A constant input is a step at the start of its trace. */
    const double longest = fmax(record->max_rest_duration, record->max_dwell_duration);
    record->min_sweep_period = periods.count ? periods.minimum : 2 * longest;
    record->max_sweep_period = periods.count ? periods.maximum : 2 * longest;
    record->is_data_passive = power_sum > 0;
}

/* Whether at most one tenth of input 0's range holds under 1 % of the samples. */
static bool has_all_levels(const dn_training_data *data) {
    enum { BIN_COUNT = 10 };
    const dn_moments *range = &data->input_moments[0];
    size_t counts[BIN_COUNT] = {0}, sparse_count = 0;
    for (size_t t = 0; t < data->segments.count; t++) {
        const dn_trace *trace = &data->segments.items[t].trace;
        for (size_t k = 0; k < trace->length; k++) {
            const double fraction =
                (trace->inputs[0][k] - range->minimum) / (range->maximum - range->minimum);
            counts[(size_t)fmin(fmax(fraction * BIN_COUNT, 0), BIN_COUNT - 1)]++;
        }
    }
    for (size_t bin = 0; bin < BIN_COUNT; bin++)
        sparse_count += 100 * counts[bin] < range->count;
    return sparse_count <= 1;
}

/* Stores each trace's value of the input in levels[trace], unless it varies within a trace. */
static bool read_condition(const dn_training_data *data, size_t input, double *levels) {
    const double range = data->input_moments[input].maximum - data->input_moments[input].minimum;
    for (size_t t = 0; t < data->segments.count; t++) {
        const dn_trace *trace = &data->segments.items[t].trace;
        dn_moments values = {0};
        dn_moments_add_all(&values, trace->inputs[input], trace->length);
        if (!(dn_get_standard_deviation(&values) < MAX_CONDITION_DEVIATION * range))
            return false;
        levels[t] = values.mean;
    }
    return true;
}

/* `levels` [count] increase. A gap is far from both neighbours on a linear scale, or, for a
 * condition that spans decades, on a logarithmic one. */
static void add_gaps(dn_uncertainty_record *record, size_t input, const double *levels,
                     size_t count) {
    const double first = levels[0], last = levels[count - 1];
    const double distance = MAX_CONDITION_DISTANCE * (last - first);
    const double ratio =
        first > 0 && last > 10 * first ? pow(last / first, MAX_CONDITION_DISTANCE) : INFINITY;
    for (size_t i = 1; i < count; i++) {
        const dn_condition_gap gaps[] = {
            {(int)input, levels[i - 1] + distance, levels[i] - distance},
            {(int)input, levels[i - 1] * ratio, levels[i] / ratio}};
        for (size_t g = 0; g < (isfinite(ratio) ? 2U : 1U); g++)
            if (gaps[g].minimum < gaps[g].maximum && record->gap_count < DN_MAX_CONDITION_GAPS)
                record->gaps[record->gap_count++] = gaps[g];
    }
}

static dn_status store_condition_gaps(const dn_training_data *data, dn_model *model,
                                      dn_error *err) {
    DN_SCOPED_ARENA(arena);
    double *levels = DN_NEW(&arena, double, data->segments.count);
    if (!levels)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < data->info.signals.input_count; i++)
        if (read_condition(data, i, levels)) {
            dn_sort_numbers(levels, data->segments.count);
            add_gaps(&model->uncertainty, i, levels, data->segments.count);
        }
    return DN_OK;
}

dn_status dn_store_uncertainty(const dn_training_data *data, const dn_trained_model *result,
                               bool is_best, dn_error *err) {
    result->model->uncertainty = (dn_uncertainty_record){0};
    store_timing(data, result->model);
    result->model->uncertainty.has_all_levels = has_all_levels(data);
    DN_TRY(store_condition_gaps(data, result->model, err));
    if (!is_best)
        return DN_OK;
    DN_SCOPED_TRAINING_CONTEXT(training);
    DN_TRY(dn_training_context_init(&training, result->model, result->segments, true, err));
    memcpy(training.initial_states, result->initial_states,
           result->segments.count * result->model->info.state_count * sizeof(double));
    if (!isfinite(dn_training_evaluate(&training).overall))
        return DN_OK;
    DN_TRY(dn_store_residual_variance(&training, err));
    return dn_store_parameter_draws(&training, err);
}
