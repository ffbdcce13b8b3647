/* holdout.c: selecting held-out samples, and subsampling long data. */
#include "training/holdout.h"

#include <math.h>

enum { MAX_BLOCK_LENGTH = 50 };
static const double TAIL_FRACTION = 0.12, BLOCK_FRACTION = 0.12,
                    WARMUP_FRACTION = 0.2; /* of each trace */

/* Blocks cover conditions that the tail lacks, as in a sweep of growing amplitude. The golden-ratio
 * sequence spaces them evenly without aliasing with a periodic stimulus. */
static void hold_out_blocks(dn_segment *segment, size_t block_length, double *phase) {
    for (size_t k = block_length; k < segment->trace.length; k++) {
        if (k % block_length == 0)
            *phase = fmod(*phase + 0.6180339887, 1);
        segment->is_held_out[k] |= *phase < BLOCK_FRACTION;
    }
}

static double get_mean_interval(const dn_trace *trace) {
    return (trace->time[trace->length - 1] - trace->time[0]) / (double)trace->length;
}

static bool covers_input_range(const dn_training_data *data, size_t input, const dn_trace *covering,
                               const dn_trace *trace) {
    dn_moments outer = {0}, inner = {0};
    dn_moments_add_all(&outer, covering->inputs[input], covering->length);
    dn_moments_add_all(&inner, trace->inputs[input], trace->length);
    const double tolerance =
        0.1 * (data->input_moments[input].maximum - data->input_moments[input].minimum);
    return inner.minimum >= outer.minimum - tolerance && inner.maximum <= outer.maximum + tolerance;
}

/* Whether training traces cover the range of that input at both a shorter and a longer sample
 * interval. */
static bool is_input_covered(const dn_training_data *data, const dn_segment *segment,
                             size_t input) {
    enum { NEIGHBOR_COUNT = 16 };
    const size_t index = segment - data->segments.items;
    const double interval = get_mean_interval(&segment->trace);
    size_t finer_count = 0, coarser_count = 0, covering_count = 0;
    for (size_t p = index > NEIGHBOR_COUNT ? index - NEIGHBOR_COUNT : 0;
         p < data->segments.count && p <= index + NEIGHBOR_COUNT; p++) {
        const dn_segment *other = &data->segments.items[p];
        if (p == index || other->is_held_out[other->trace.length / 2] ||
            2 * other->trace.length < segment->trace.length ||
            !covers_input_range(data, input, &other->trace, &segment->trace))
            continue;
        finer_count += get_mean_interval(&other->trace) < 1.01 * interval;
        coarser_count += get_mean_interval(&other->trace) > 0.99 * interval;
        covering_count++;
    }
    return finer_count > 0 && coarser_count > 0 && covering_count > 1;
}

/* Its combination of inputs may be new. */
static bool is_interpolation_case(const dn_training_data *data, const dn_segment *segment) {
    for (size_t i = 0; i < data->info.signals.input_count; i++)
        if (!is_input_covered(data, segment, i))
            return false;
    return true;
}

static void hold_out_tail(dn_segment *segment, double fraction) {
    for (size_t k = (size_t)(fraction * (double)segment->trace.length); k < segment->trace.length;
         k++)
        segment->is_held_out[k] = true;
}

static double compute_output_deviation(const dn_segment *segment) {
    dn_moments y = {0};
    dn_moments_add_all(&y, segment->trace.outputs[0], segment->trace.length);
    return dn_get_standard_deviation(&y);
}

/* Whole traces are the best test of generalization: of about every five, the one with the largest
 * output deviation is held out, except for a prefix that identifies its initial state. Returns
 * their total sample count. */
static size_t hold_out_traces(dn_training_data *data) {
    const size_t count = data->segments.count, group_count = (count + 1) / 5;
    size_t held_out_count = 0;
    for (size_t group = 0; group < group_count; group++) {
        dn_segment *selected = NULL;
        for (size_t p = group * count / group_count; p < (group + 1) * count / group_count; p++) {
            dn_segment *segment = &data->segments.items[p];
            if (3.5 * (double)(held_out_count + segment->trace.length) <=
                    (double)data->sample_count &&
                (!selected ||
                 compute_output_deviation(segment) > compute_output_deviation(selected)) &&
                is_interpolation_case(data, segment))
                selected = segment;
        }
        if (selected) {
            hold_out_tail(selected, WARMUP_FRACTION);
            held_out_count += selected->trace.length;
        }
    }
    return held_out_count;
}

void dn_select_held_out_samples(dn_training_data *data) {
    const bool is_static = data->is_static;
    data->has_held_out_traces = !is_static && 8 * hold_out_traces(data) > data->sample_count;
    if (data->has_held_out_traces)
        return;
    double phase = 0;
    for (dn_segment *segment = data->segments.items;
         segment < data->segments.items + data->segments.count; segment++) {
        const size_t length = segment->trace.length;
        if (is_static) { /* a static curve is only interpolated */
            for (size_t k = 2; k + 1 < length; k += 5)
                segment->is_held_out[k] = true;
        } else {
            hold_out_blocks(segment, (size_t)fmin((double)length / 25 + 1, MAX_BLOCK_LENGTH),
                            &phase);
            hold_out_tail(segment, 1 - TAIL_FRACTION); /* tests extrapolation in time */
        }
    }
}

/* Of the slices that start within `radius` of first_index, the one whose output varies most: a
 * record may be quiet for most of its length. */
static dn_segment find_active_slice(const dn_segment *segment, double first_index, double radius,
                                    double max_first_index, size_t length) {
    enum { OFFSET_COUNT = 8 };
    dn_segment best = {0};
    for (int i = -OFFSET_COUNT; i <= OFFSET_COUNT; i++) {
        const double index =
            fmin(fmax(first_index + radius * i / OFFSET_COUNT, 0), max_first_index);
        const dn_segment slice = dn_segment_slice(segment, (size_t)index, length);
        if (i == -OFFSET_COUNT ||
            compute_output_deviation(&slice) > compute_output_deviation(&best))
            best = slice;
    }
    return best;
}

dn_segment_list dn_subsample_segments(const dn_training_data *data, size_t sample_count,
                                      size_t min_segment_count, dn_arena *arena) {
    const dn_segment_list all = data->segments;
    const size_t mean_length = data->sample_count / all.count;
    const size_t target_length = data->is_periodic || mean_length < sample_count / min_segment_count
                                     ? mean_length
                                     : sample_count / min_segment_count;
    const size_t count = (sample_count + target_length - 1) / target_length;
    if (data->sample_count <= sample_count + sample_count / 3 ||
        count * target_length >= data->sample_count)
        return all;
    dn_segment_list subsample = {DN_NEW(arena, dn_segment, count), count};
    size_t sample_offset = 0, p = 0;
    for (size_t i = 0; subsample.items && i < count; i++) {
        size_t index = count > 1 ? i * (data->sample_count - target_length) / (count - 1) : 0;
        for (; index >= sample_offset + all.items[p].trace.length; p++)
            sample_offset += all.items[p].trace.length;
        const size_t trace_length = all.items[p].trace.length;
        const size_t length =
            data->is_periodic || trace_length < target_length ? trace_length : target_length;
        /* A segment may end in the held-out tail, but 70 % of it must precede the tail. */
        double max_first_index =
            fmin((1 - TAIL_FRACTION) * (double)trace_length - 0.7 * (double)length,
                 (double)(trace_length - length));
        /* Half the gap to the next slice. The last stays, for its held-out tail. */
        const double radius =
            i + 1 < count ? ((double)(data->sample_count - target_length) / (double)(count - 1) -
                             (double)target_length) /
                                2
                          : 0;
        subsample.items[i] = find_active_slice(&all.items[p], (double)(index - sample_offset),
                                               radius, max_first_index, length);
    }
    return subsample;
}
