/* pulse_trains.c: the range and nonlinearity of potentiation and depression. */
#include "base/statistics.h"
#include "datasets/cycles/context.h"

#include <math.h>

enum { MIN_PULSE_COUNT = 3 };
static const double WRITE_FRACTION = 0.35; /* of the largest input; a smaller pulse is a read */
static const double MIN_READ_FRACTION = 0.02, MAX_NONLINEARITY = 40;

/* Whether more of the excursion lies within 10 % of its amplitude than a sine's would. */
static bool has_flat_top(const dn_excursion *e) {
    const double *input = e->recording->input;
    size_t high_count = 0, top_count = 0;
    for (size_t k = e->first; k <= e->last; k++) {
        high_count += input[k] / input[e->apex] > 0.5;
        top_count += input[k] / input[e->apex] > 0.9;
    }
    return 3 * top_count > 2 * high_count;
}

/* A file of conductances with a row for each pulse never returns to 0 V between them. */
static bool has_row_per_pulse(const dn_cycle_context *context, dn_excursions excursions,
                              size_t index) {
    const dn_excursion *e = &excursions.items[index];
    if (e->recording->is_pulse_table)
        return true;
    return context->quantity == DN_QUANTITY_CONDUCTANCE && e->last - e->first > MIN_PULSE_COUNT &&
           (!e->recording->time || dn_count_same_sign(excursions, index) < MIN_PULSE_COUNT) &&
           (has_flat_top(e) || e->last - e->apex <= 1);
}

bool dn_has_pulse_trains(dn_cycle_context *context) {
    const dn_excursions excursions = dn_find_excursions(context, WRITE_FRACTION);
    for (size_t i = 0; i < excursions.count; i += dn_count_same_sign(excursions, i))
        if (has_row_per_pulse(context, excursions, i) ||
            (dn_count_same_sign(excursions, i) >= MIN_PULSE_COUNT &&
             has_flat_top(&excursions.items[i])))
            return true;
    return false;
}

/* The conductance, or else the output, after pulse `index`: from the last half of the reads before
 * the next pulse, or without reads from the end of the pulse. */
static double read_after_pulse(const dn_cycle_context *context, dn_excursions excursions,
                               size_t index) {
    const dn_excursion *e = &excursions.items[index];
    const dn_recording *r = e->recording;
    const bool has_next = index + 1 < excursions.count && e[1].recording == r,
               is_current = context->quantity == DN_QUANTITY_CURRENT;
    const double amplitude = fabs(r->input[e->apex]);
    size_t pulse_end = e->apex, end = has_next ? e[1].apex : r->length;
    while (pulse_end + 1 < end && r->input[pulse_end + 1] / r->input[e->apex] > 0.9)
        pulse_end++;
    while (has_next && end > pulse_end + 1 &&
           r->input[end - 1] / r->input[e[1].apex] > WRITE_FRACTION)
        end--;
    double product_sum = 0, square_sum = 0;
    for (size_t k = pulse_end + 1; k < end; k++) {
        const double v = r->input[k];
        const bool is_steady =
            fabs(v - r->input[k - 1]) < 0.2 * fabs(v) + 0.01 * amplitude || end - pulse_end <= 3;
        if (!is_steady || fabs(v) > WRITE_FRACTION * amplitude ||
            (is_current ? fabs(v) < MIN_READ_FRACTION * amplitude : 2 * k < pulse_end + end))
            continue;
        product_sum += (is_current ? v : 1) * r->output[k];
        square_sum += is_current ? v * v : 1;
    }
    return fabs(square_sum > 0 ? product_sum / square_sum
                               : r->output[pulse_end] / (is_current ? amplitude : 1));
}

/* Stores the reads of the train that starts at excursion `index`, unless `reads` is NULL, and
 * returns their count. */
static size_t read_train(const dn_cycle_context *context, dn_excursions excursions, size_t index,
                         double *reads) {
    const bool has_rows = has_row_per_pulse(context, excursions, index);
    size_t count = 0;
    for (size_t i = index, end = i + dn_count_same_sign(excursions, index); i < end; i++) {
        const dn_excursion *e = &excursions.items[i];

        for (size_t k = e->first; has_rows && k <= e->last; k++)
            if (k == e->first || e->sign * e->recording->input[k] > 0) {
                if (reads)
                    reads[count] = fabs(e->recording->output[k]);
                count++;
            }
        if (!has_rows && reads)
            reads[count] = read_after_pulse(context, excursions, i);
        count += !has_rows;
    }
    return count;
}

/* The variance of `reads` that a + b (1 - exp(-nonlinearity n / N)) explains. */
static double compute_explained_variance(const double *reads, size_t count, double nonlinearity) {
    dn_moments shapes = {0}, values = {0};
    double product_sum = 0;
    dn_moments_add_all(&values, reads, count);
    for (size_t n = 0; n < count; n++) {
        const double fraction = (double)n / (double)(count - 1);
        const double shape =
            nonlinearity != 0 ? expm1(-nonlinearity * fraction) / expm1(-nonlinearity) : fraction;
        dn_moments_add(&shapes, shape);
        product_sum += shape * (reads[n] - values.mean);
    }
    return product_sum * product_sum / shapes.squared_deviation_sum;
}

/* A grid search, refined around its best point. */
static double fit_nonlinearity(const double *reads, size_t count) {
    enum { HALF_GRID_SIZE = 10, REFINEMENT_COUNT = 5 };
    double best = 0, best_variance = 0;
    for (int refinement = 0; refinement < REFINEMENT_COUNT; refinement++) {
        const double centre = best, step = MAX_NONLINEARITY / pow(HALF_GRID_SIZE, refinement + 1);
        for (int i = -HALF_GRID_SIZE; i <= HALF_GRID_SIZE; i++) {
            const double variance = compute_explained_variance(reads, count, centre + i * step);
            if (variance > best_variance) {
                best_variance = variance;
                best = centre + i * step;
            }
        }
    }
    return best_variance > 0 ? best : NAN;
}

/* `starts` [train_count] are the indices of the trains' first excursions. */
static void add_cycle(dn_cycle_context *context, dn_excursions excursions, const size_t *starts,
                      size_t train_count) {
    size_t counts[2] = {0};
    for (size_t i = 0; i < train_count; i++)
        counts[i] = read_train(context, excursions, starts[i], NULL);
    const dn_excursion *e = &excursions.items[*starts];
    double *x, *y;
    dn_cycle *cycle = counts[0] < MIN_PULSE_COUNT ? NULL
                                                  : dn_append_cycle(context, e->recording, e->first,
                                                                    counts[0] + counts[1], &x, &y);
    if (!cycle)
        return;
    for (size_t k = 0; k < cycle->point_count; k++)
        x[k] = (double)k + 1;
    double *features = cycle->features;
    for (size_t i = 0; i < train_count; y += counts[i++]) {
        read_train(context, excursions, starts[i], y);
        if (counts[i] >= MIN_PULSE_COUNT)
            features[y[counts[i] - 1] > y[0] ? DN_FEATURE_POTENTIATION_NONLINEARITY
                                             : DN_FEATURE_DEPRESSION_NONLINEARITY] =
                fit_nonlinearity(y, counts[i]);
    }
    dn_moments reads = {0};
    dn_moments_add_all(&reads, cycle->y, cycle->point_count);
    features[DN_FEATURE_ON_OFF_RATIO] = reads.maximum / reads.minimum;
    if (context->quantity == DN_QUANTITY_CURRENT || context->quantity == DN_QUANTITY_CONDUCTANCE) {
        features[DN_FEATURE_ON_RESISTANCE] = 1 / reads.maximum;
        features[DN_FEATURE_OFF_RESISTANCE] = 1 / reads.minimum;
    }
}

void dn_measure_pulse_cycles(dn_cycle_context *context) {
    const dn_excursions excursions = dn_find_excursions(context, WRITE_FRACTION);
    context->result->x_label = (dn_label){"read", ""};
    if (context->quantity == DN_QUANTITY_CURRENT || context->quantity == DN_QUANTITY_CONDUCTANCE)
        context->result->y_label = (dn_label){"conductance", "S"};
    for (size_t i = 0; i < excursions.count;) {
        const size_t starts[] = {i, i + dn_count_same_sign(excursions, i)};
        const bool has_second = dn_is_opposite_half(excursions, starts[1]);
        add_cycle(context, excursions, starts, has_second ? 2 : 1);
        i = starts[1] + (has_second ? dn_count_same_sign(excursions, starts[1]) : 0);
    }
}
