/* interpolated_traces.c: finding neighboring traces of a family, and averaging them. */
#include "training/interpolated_traces.h"

#include <math.h>
#include <stdlib.h>

enum {
    STATIC_COPY_COUNT = 4,
    MAX_FAMILY_SIZE = 24,
    MAX_PAIR_COUNT = MAX_FAMILY_SIZE * MAX_FAMILY_SIZE / 2
};
static const double MIN_CORRELATION = 0.99, MAX_DURATION_RATIO = 12;
static const double MIN_DISTANCE = 0.03; /* closer traces are repetitions */
/* The standard error of the mean of two outputs, over their difference. */
static const double RELATIVE_ERROR = 0.075;

static double get_duration(const dn_trace *trace) {
    return trace->time ? trace->time[trace->length - 1] - trace->time[0] : 1;
}

/* Whether one input is a positive multiple of the other, apart from an offset, or both are nearly
 * constant. A response is seldom linear across a change of polarity. */
static bool have_same_shape(const double *a, const double *b, size_t count, double range) {
    dn_moments first = {0}, second = {0};
    dn_moments_add_all(&first, a, count);
    dn_moments_add_all(&second, b, count);
    double covariance = 0;
    for (size_t k = 0; k < count; k++)
        covariance += (a[k] - first.mean) * (b[k] - second.mean) / (double)count;
    const double deviations[] = {dn_get_standard_deviation(&first),
                                 dn_get_standard_deviation(&second)};
    return fmax(deviations[0], deviations[1]) <= MIN_DISTANCE * range
               ? first.mean * second.mean >= -pow(MIN_DISTANCE * range, 2)
               : covariance > MIN_CORRELATION * deviations[0] * deviations[1];
}

/* The RMS difference of one input, as a fraction of its range. */
static double compute_input_distance(const dn_training_data *data, const dn_trace *a,
                                     const dn_trace *b, size_t input) {
    const dn_moments *u = &data->input_moments[input];
    const double *first = a->inputs[input], *second = b->inputs[input];
    const bool is_logarithmic = dn_is_logarithmic_input(data, input);
    dn_moments differences = {0};
    for (size_t k = 0; k < a->length; k++)
        dn_moments_add(&differences, is_logarithmic
                                         ? log(first[k] / second[k]) / log(u->maximum / u->minimum)
                                         : (first[k] - second[k]) / (u->maximum - u->minimum));
    return u->maximum > u->minimum ? dn_get_root_mean_square(&differences) : 0;
}

/* In ranges of an input or decades of time; infinite unless the drives differ in at most one of
 * these. */
static double compute_distance(const dn_training_data *data, const dn_trace *a, const dn_trace *b) {
    double distance = fabs(log10(get_duration(a) / get_duration(b)));
    if (a->length != b->length || !(distance < log10(MAX_DURATION_RATIO)))
        return INFINITY;
    for (size_t i = 0; i < data->info.signals.input_count; i++) {
        const dn_moments *u = &data->input_moments[i];
        const double input_distance = compute_input_distance(data, a, b, i);
        if (fmin(distance, input_distance) > MIN_DISTANCE ||
            !have_same_shape(a->inputs[i], b->inputs[i], a->length, u->maximum - u->minimum))
            return INFINITY;
        distance = fmax(distance, input_distance);
    }
    return distance;
}

typedef struct {
    size_t indices[2];
    double distance;
} trace_pair;

static int compare_pairs(const void *left, const void *right) {
    const trace_pair *a = left, *b = right;
    if (a->distance != b->distance)
        return a->distance > b->distance ? -1 : 1;
    return a->indices[0] != b->indices[0] ? (int)a->indices[0] - (int)b->indices[0]
                                          : (int)a->indices[1] - (int)b->indices[1];
}

/* The edges of the Gabriel graph, longest first: pairs with no other trace nearer to their
 * midpoint. Of several repetitions only the first takes part. */
static size_t find_neighbors(const dn_training_data *data, dn_segment_list segments,
                             trace_pair pairs[MAX_PAIR_COUNT]) {
    double distances[MAX_FAMILY_SIZE][MAX_FAMILY_SIZE];
    bool is_repetition[MAX_FAMILY_SIZE] = {0};
    for (size_t a = 0; a < segments.count; a++)
        for (size_t b = 0; b <= a; b++) {
            distances[a][b] = distances[b][a] =
                compute_distance(data, &segments.items[a].trace, &segments.items[b].trace);
            is_repetition[a] |= b < a && distances[a][b] < MIN_DISTANCE;
        }
    size_t count = 0;
    for (size_t a = 0; a < segments.count; a++)
        for (size_t b = 0; b < a; b++) {
            bool is_edge = isfinite(distances[a][b]) && !is_repetition[a] && !is_repetition[b];
            for (size_t c = 0; c < segments.count; c++)
                is_edge &= is_repetition[c] ||
                           hypot(distances[a][c], distances[b][c]) > 0.97 * distances[a][b];
            if (is_edge)
                pairs[count++] = (trace_pair){{a, b}, distances[a][b]};
        }
    qsort(pairs, count, sizeof *pairs, compare_pairs);
    return count;
}

static double interpolate(double a, double b, double fraction, bool is_geometric) {
    return is_geometric && a * b > 0 ? a * pow(b / a, fraction) : a + fraction * (b - a);
}

/* The samples of a static curve are independent, so each lies at a fraction of its own. */
static double get_fraction(const dn_training_data *data, size_t copy_index, size_t sample_index) {
    return data->is_static ? 0.1 + 0.8 * fmod(0.6180339887 * (double)sample_index +
                                                  (double)copy_index / STATIC_COPY_COUNT,
                                              1)
                           : 0.5;
}

/* A response usually follows a power law of the speed, so across speeds it is averaged
 * geometrically. */
static void average_traces(const dn_training_data *data, const dn_trace *a, const dn_trace *b,
                           size_t copy_index, dn_trace *mean) {
    const bool is_geometric = fabs(log10(get_duration(a) / get_duration(b))) > MIN_DISTANCE;
    for (size_t k = 1; mean->time && k < a->length; k++)
        mean->time[k] =
            mean->time[k - 1] + sqrt(dn_get_sample_interval(a, k) * dn_get_sample_interval(b, k));
    for (size_t i = 0; i < data->info.signals.input_count; i++) {
        const bool is_logarithmic = dn_is_logarithmic_input(data, i);
        for (size_t k = 0; k < a->length; k++)
            mean->inputs[i][k] = interpolate(a->inputs[i][k], b->inputs[i][k],
                                             get_fraction(data, copy_index, k), is_logarithmic);
    }
    for (size_t k = 0; k < a->length; k++)
        mean->outputs[0][k] = interpolate(a->outputs[0][k], b->outputs[0][k],
                                          get_fraction(data, copy_index, k), is_geometric);
}

static void store_weights(const dn_training_data *data, const dn_trace *a, const dn_trace *b,
                          double *weights) {
    const double scale = dn_get_standard_deviation(&data->output_moments[0]);
    dn_moments differences = {0};
    for (size_t k = 0; k < a->length; k++)
        dn_moments_add(&differences, weights[k] = (a->outputs[0][k] - b->outputs[0][k]) / scale);
    /* Where two shifted peaks cross, their difference is 0 although their mean is uncertain. */
    const double min_difference = fmax(dn_get_root_mean_square(&differences), MIN_DISTANCE);
    for (size_t k = 0; k < a->length; k++)
        weights[k] =
            isnan(weights[k]) ? 0 : 1 / (RELATIVE_ERROR * hypot(min_difference, weights[k]));
}

dn_synthetic_traces dn_interpolate_traces(const dn_training_data *data, dn_segment_list segments,
                                          dn_arena *arena) {
    trace_pair pairs[MAX_PAIR_COUNT];
    size_t count = segments.count <= MAX_FAMILY_SIZE ? find_neighbors(data, segments, pairs) : 0;
    const size_t copy_count = data->is_static ? STATIC_COPY_COUNT : 1;
    count = copy_count * (count < segments.count ? count : segments.count);
    dn_synthetic_trace *items = DN_NEW(arena, dn_synthetic_trace, count);
    for (size_t i = 0; i < count; i++) {
        const size_t *indices = pairs[i / copy_count].indices;
        const dn_trace *a = &segments.items[indices[0]].trace,
                       *b = &segments.items[indices[1]].trace;
        dn_segment mean = dn_create_synthetic_segment(&data->info.signals, a, arena);
        if (arena->failed)
            break;
        average_traces(data, a, b, i % copy_count, &mean.trace);
        store_weights(data, a, b, mean.weights);
        items[i] = (dn_synthetic_trace){mean, {indices[0], indices[1]}};
    }
    return (dn_synthetic_traces){items, count};
}
