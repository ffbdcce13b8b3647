/* recordings.c: copying the usable samples of traces, and dividing them into excursions. */
#include "base/statistics.h"
#include "datasets/cycles/context.h"

#include <math.h>
#include <string.h>

/* A polarity whose largest input is below this fraction of the other's is noise. */
static const double MIN_POLARITY_FRACTION = 0.08;
/* An input below this fraction of the amplitude is near 0. */
static const double NEAR_ZERO_FRACTION = 0.12;

/* Whether inputs 0 and 1 are separate program and erase voltages: both vary, never together. */
static bool has_erase_input(const dn_traces *traces) {
    const dn_signals *signals = &traces->signals;
    if (signals->input_count < 2 || strcmp(signals->inputs[0].unit, signals->inputs[1].unit) != 0)
        return false;
    size_t erase_count = 0;
    for (const dn_trace *trace = traces->traces; trace < traces->traces + traces->count; trace++)
        for (size_t k = 0; k < trace->length; k++) {
            if (fabs(trace->inputs[0][k] * trace->inputs[1][k]) > 0)
                return false;
            erase_count += fabs(trace->inputs[1][k]) > 0;
        }
    return erase_count > 0;
}

static bool allocate_recording(dn_arena *arena, size_t length, bool has_time, dn_recording *out) {
    *out = (dn_recording){0, has_time ? DN_NEW(arena, double, length) : NULL,
                          DN_NEW(arena, double, length), DN_NEW(arena, double, length),
                          DN_NEW(arena, size_t, length)};
    return !arena->failed;
}

void dn_create_recordings(dn_cycle_context *context, const dn_traces *traces) {
    dn_arena *arena = &context->result->arena;
    const bool has_erase = has_erase_input(traces),
               is_resistance = strcmp(traces->signals.outputs[0].unit, "Ohm") == 0;
    dn_moments inputs = {0};
    context->recordings = DN_NEW(arena, dn_recording, traces->count);
    for (size_t t = 0; context->recordings && t < traces->count; t++) {
        const dn_trace *trace = &traces->traces[t];
        dn_recording *r = &context->recordings[t];
        /* The currents of a pulse table are reads, which become conductances. */
        const double divisor =
            trace->kind == DN_TRACE_PULSES && context->quantity == DN_QUANTITY_CURRENT
                ? trace->read_voltage
                : 1;
        if (!allocate_recording(arena, trace->length, trace->time != NULL, r))
            return;
        for (size_t k = 0; k < trace->length; k++) {
            const double input = has_erase ? fabs(trace->inputs[0][k]) - fabs(trace->inputs[1][k])
                                           : trace->inputs[0][k];
            const double output =
                is_resistance ? 1 / trace->outputs[0][k] : trace->outputs[0][k] / divisor;
            if (!isfinite(input) || !isfinite(output))
                continue;
            if (trace->time)
                r->time[r->length] = trace->time[k];
            dn_moments_add(&inputs, r->input[r->length] = input);
            r->output[r->length] = output;
            r->sample_indices[r->length++] = k;
        }
        r->is_pulse_table = trace->kind == DN_TRACE_PULSES;
        context->recording_count++;
    }
    context->min_input = inputs.minimum;
    context->max_input = inputs.maximum;
}

/* The sample nearest to the first zero crossing, if the recording is one bipolar period that starts
 * away from 0; otherwise 0. */
static size_t find_period_origin(const dn_recording *r) {
    dn_moments inputs = {0};
    dn_moments_add_all(&inputs, r->input, r->length);
    const double threshold = NEAR_ZERO_FRACTION * fmin(inputs.maximum, -inputs.minimum);
    if (!(fmin(inputs.maximum, -inputs.minimum) >
          MIN_POLARITY_FRACTION * fmax(inputs.maximum, -inputs.minimum)) ||
        fabs(r->input[0]) < threshold ||
        fabs(r->input[r->length - 1] - r->input[0]) > 0.1 * (inputs.maximum - inputs.minimum))
        return 0;
    size_t origin = 0, reversal_count = 0;
    double sign = copysign(1, r->input[0]);
    for (size_t k = 1; k < r->length; k++) {
        if (origin == 0 && sign * r->input[k] <= 0)
            origin = k;
        if (sign * r->input[k] < -threshold) {
            sign = -sign;
            reversal_count++;
        }
    }
    return reversal_count <= 2 ? origin : 0;
}

void dn_rotate_single_periods(dn_cycle_context *context) {
    for (size_t t = 0; t < context->recording_count; t++) {
        const dn_recording original = context->recordings[t];
        const size_t origin = find_period_origin(&original);
        dn_recording r;
        if (origin == 0 || !allocate_recording(&context->result->arena, original.length + 1,
                                               original.time != NULL, &r))
            continue;
        for (; r.length <= original.length; r.length++) {
            const size_t k = (origin + r.length) % original.length, interval_end = k ? k : 1;
            r.input[r.length] = original.input[k];
            r.output[r.length] = original.output[k];
            r.sample_indices[r.length] = original.sample_indices[k];
            if (r.time && r.length > 0)
                r.time[r.length] = r.time[r.length - 1] + original.time[interval_end] -
                                   original.time[interval_end - 1];
        }
        context->recordings[t] = r;
    }
}

/* From `index` towards `limit`: the first sample at or beyond 0, or else the one nearest to 0. */
static size_t find_zero(const dn_excursion *e, size_t index, size_t limit) {
    const double *input = e->recording->input;
    size_t nearest = index;
    while (index != limit && e->sign * input[nearest] > 0) {
        index += limit > index ? 1 : SIZE_MAX;
        nearest = e->sign * input[index] < e->sign * input[nearest] ? index : nearest;
    }
    return nearest;
}

/* Extends the excursions of one recording from their thresholds to 0. Opposite neighbours share
 * their boundary, so that together they cover every interval once. */
static void extend_to_zero(dn_excursion *items, size_t count) {
    for (size_t i = 0; i < count; i++) {
        dn_excursion *e = &items[i];
        const double *input = e->recording->input;
        e->first = find_zero(e, e->first, i ? items[i - 1].apex : 0);
        e->last =
            find_zero(e, e->last, i + 1 < count ? items[i + 1].apex : e->recording->length - 1);
        if (i > 0 && items[i - 1].sign != e->sign)
            items[i - 1].last = e->first;
        e->is_complete = fmax(e->sign * input[e->first], e->sign * input[e->last]) <=
                         NEAR_ZERO_FRACTION * e->sign * input[e->apex];
    }
}

/* An excursion starts above its sign's threshold, and ends below 60 % of it. Returns their count,
 * and stores them unless `items` is NULL. */
static size_t scan_excursions(const dn_recording *r, const double thresholds[2],
                              dn_excursion *items) {
    size_t count = 0;
    for (size_t k = 0; k < r->length;) {
        const double sign = copysign(1, r->input[k]), threshold = thresholds[sign > 0];
        dn_excursion e = {r, k, k, k, sign};
        if (!(sign * r->input[k++] > threshold))
            continue;
        for (; k < r->length && sign * r->input[k] > 0.6 * threshold; e.last = k++)
            e.apex = sign * r->input[k] > sign * r->input[e.apex] ? k : e.apex;
        if (items)
            items[count] = e;
        count++;
    }
    return count;
}

dn_excursions dn_find_excursions(dn_cycle_context *context, double threshold_fraction) {
    const double peaks[] = {-context->min_input, context->max_input};
    double thresholds[2];
    for (int i = 0; i < 2; i++)
        thresholds[i] = peaks[i] > fmax(MIN_POLARITY_FRACTION, threshold_fraction / 2) * peaks[!i]
                            ? threshold_fraction * peaks[i]
                            : INFINITY;
    size_t count = 0;
    for (size_t t = 0; t < context->recording_count; t++)
        count += scan_excursions(&context->recordings[t], thresholds, NULL);
    dn_excursions found = {DN_NEW(&context->result->arena, dn_excursion, count), 0};
    for (size_t t = 0; found.items && t < context->recording_count; t++) {
        count = scan_excursions(&context->recordings[t], thresholds, found.items + found.count);
        extend_to_zero(found.items + found.count, count);
        found.count += count;
    }
    return found;
}

size_t dn_count_same_sign(dn_excursions excursions, size_t index) {
    const dn_excursion *e = excursions.items + index;
    size_t count = 0;
    while (index + count < excursions.count && e[count].sign == e->sign &&
           e[count].recording == e->recording)
        count++;
    return count;
}

bool dn_is_opposite_half(dn_excursions excursions, size_t index) {
    if (index >= excursions.count ||
        excursions.items[index].sign == excursions.items[index - 1].sign)
        return false;
    const dn_excursion *next = &excursions.items[index], *previous = next - 1;
    /* Some instruments store the two polarities of a cycle as two traces. */
    const size_t end = index + dn_count_same_sign(excursions, index);
    return next->recording == previous->recording || end == excursions.count ||
           excursions.items[end].recording != next->recording;
}

void dn_bin_branch(const dn_recording *recording, size_t first, size_t last, double input_sign,
                   dn_branch *out) {
    dn_moments range = {0};
    for (size_t k = first; k <= last; k++)
        dn_moments_add(&range, input_sign * recording->input[k]);
    const double width = (range.maximum - range.minimum) / (DN_BRANCH_BIN_COUNT - 1);
    double counts[DN_BRANCH_BIN_COUNT] = {0};
    *out = (dn_branch){0};
    for (size_t k = first; k <= last; k++) {
        const double x = input_sign * recording->input[k];
        const double position = width > 0 ? (x - range.minimum) / width + 0.5 : 0;
        const size_t bin = (size_t)fmin(position, DN_BRANCH_BIN_COUNT - 1);
        out->x[bin] += x;
        out->y[bin] += recording->output[k];
        counts[bin]++;
    }
    for (size_t bin = 0; bin < DN_BRANCH_BIN_COUNT; bin++)
        if (counts[bin] > 0) {
            out->x[out->count] = out->x[bin] / counts[bin];
            out->y[out->count++] = out->y[bin] / counts[bin];
        }
}

double dn_find_rising_crossing(const double *x, const double *y, size_t count, double level) {
    for (size_t k = 1; k < count; k++)
        if (y[k - 1] < level && y[k] >= level)
            return x[k - 1] + (x[k] - x[k - 1]) * (level - y[k - 1]) / (y[k] - y[k - 1]);
    return NAN;
}
