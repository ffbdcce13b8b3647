/* ferroelectric.c: remanent charge and coercive voltage of bipolar sweeps and PUND sequences. */
#include "base/interpolation.h"
#include "base/statistics.h"
#include "datasets/cycles/context.h"

#include <math.h>

/* The fraction of samples `first` to `last` with a negative power, among those between 10 % and
 * 60 % of the amplitude. */
static void count_negative_power(const dn_excursion *e, size_t first, size_t last,
                                 dn_moments *fraction) {
    const dn_recording *r = e->recording;
    for (size_t k = first; k <= last; k++) {
        const double level = r->input[k] / r->input[e->apex];
        if (level > 0.1 && level < 0.6)
            dn_moments_add(fraction, r->input[k] * r->output[k] < 0);
    }
}

/* A capacitor returns energy as its voltage falls; a resistor's current keeps its sign. */
bool dn_has_capacitive_current(dn_excursions excursions) {
    dn_moments outgoing = {0}, returning = {0};
    for (const dn_excursion *e = excursions.items; e < excursions.items + excursions.count; e++) {
        count_negative_power(e, e->first, e->apex, &outgoing);
        count_negative_power(e, e->apex, e->last, &returning);
    }
    return outgoing.count > 0 && returning.count > 0 && fabs(returning.mean - outgoing.mean) > 0.3;
}

/* The charge that has flowed since the start of the excursion, in charges[its sample count]. */
static void integrate_charge(const dn_cycle_context *context, const dn_excursion *e,
                             double *charges) {
    const dn_recording *r = e->recording;
    const bool is_charge =
        context->quantity == DN_QUANTITY_CHARGE || context->quantity == DN_QUANTITY_POLARIZATION;
    charges[0] = 0;
    for (size_t k = e->first + 1; k <= e->last; k++, charges++)
        charges[1] = charges[0] + (is_charge ? r->output[k] - r->output[k - 1]
                                             : (r->output[k] + r->output[k - 1]) / 2 *
                                                   (r->time[k] - r->time[k - 1]));
}

static size_t get_sample_count(const dn_excursion *e) { return e->last - e->first + 1; }

/* The time, or without one the index, at which the input first reaches half of its amplitude. */
static double find_edge_position(const dn_excursion *e, double *positions) {
    const dn_recording *r = e->recording;
    size_t edge = e->first;
    for (size_t k = e->first; k <= e->last; k++)
        positions[k - e->first] = r->time ? r->time[k] : (double)k;
    while (r->input[edge] / r->input[e->apex] < 0.5)
        edge++;
    return positions[edge - e->first];
}

/* Subtracts the charge of the non-switching pulse `second` from the `charges` of the pulse `e`. */
static void subtract_second_pulse(dn_cycle_context *context, const dn_excursion *e,
                                  const dn_excursion *second, double *charges) {
    dn_arena *arena = &context->result->arena;
    const size_t count = get_sample_count(e), second_count = get_sample_count(second);
    double *positions = DN_NEW(arena, double, count),
           *second_positions = DN_NEW(arena, double, second_count),
           *second_charges = DN_NEW(arena, double, second_count);
    if (arena->failed)
        return;
    integrate_charge(context, second, second_charges);
    const double delay =
        find_edge_position(second, second_positions) - find_edge_position(e, positions);
    for (size_t k = 0, cursor = 0; k < count; k++)
        charges[k] -= dn_interpolate_linear(second_positions, second_charges, second_count,
                                            positions[k] + delay, &cursor);
}

/* Removes the drift of a constant offset, and centres the loop between its two tips. */
static void close_loop(double *charges, size_t count, size_t first_tip, size_t second_tip) {
    const double drift = (charges[count - 1] - charges[0]) / (double)(count - 1);
    for (size_t k = 0; k < count; k++)
        charges[k] -= drift * (double)k;
    const double centre = (charges[first_tip] + charges[second_tip]) / 2;
    for (size_t k = 0; k < count; k++)
        charges[k] -= centre;
}

/* The `x` of the closed loop at which `y` first changes sign after sample `start`. */
static double find_axis_crossing(const double *x, const double *y, size_t count, size_t start) {
    for (size_t i = start; i < start + count; i++) {
        const size_t k = i % count, next = (i + 1) % count;
        if (y[k] * y[start] > 0 && y[next] * y[start] <= 0)
            return x[k] + (x[next] - x[k]) * y[k] / (y[k] - y[next]);
    }
    return NAN;
}

typedef struct {
    const dn_excursion *switching, *non_switching; /* the second is NULL without PUND */
} half_cycle;

static void add_cycle(dn_cycle_context *context, const half_cycle halves[2]) {
    const dn_cycle_options *options = &context->result->options;
    const dn_excursion *e = halves[0].switching;
    const size_t middle = get_sample_count(e),
                 count = middle + get_sample_count(halves[1].switching);
    size_t tips[2];
    double *v, *q;
    dn_cycle *cycle = dn_append_cycle(context, e->recording, e->first, count, &v, &q);
    if (!cycle)
        return;
    for (size_t half = 0, start = 0; half < 2; half++, start = middle) {
        e = halves[half].switching;
        integrate_charge(context, e, q + start);
        if (halves[half].non_switching)
            subtract_second_pulse(context, e, halves[half].non_switching, q + start);
        const double shift = start ? q[start - 1] - q[start] : 0;
        for (size_t k = 0; k < get_sample_count(e); k++) {
            v[start + k] = e->recording->input[e->first + k];
            q[start + k] += shift;
        }
        tips[half] = start + e->apex - e->first;
    }
    close_loop(q, count, tips[0], tips[1]);
    double loss = 0;
    for (size_t k = 1; k < count; k++)
        loss += (v[k] + v[k - 1]) / 2 * (q[k] - q[k - 1]);

    const double remanent[] = {find_axis_crossing(q, v, count, tips[0]),
                               find_axis_crossing(q, v, count, tips[1])};
    const double coercive[] = {find_axis_crossing(v, q, count, tips[0]),
                               find_axis_crossing(v, q, count, tips[1])};
    /* Pulses rest at 0 V instead of crossing it. */
    const double charge =
        fabs(halves->non_switching ? q[middle] - q[0] : remanent[0] - remanent[1]) / 2;
    const double area = options->area > 0 ? options->area : NAN;
    const bool is_per_area = context->quantity == DN_QUANTITY_POLARIZATION;
    double *features = cycle->features;
    features[DN_FEATURE_ENERGY] = fabs(loss) * (is_per_area ? area : 1);
    features[DN_FEATURE_REMANENT_CHARGE] = charge * (is_per_area ? area : 1);
    features[DN_FEATURE_REMANENT_POLARIZATION] = charge / (is_per_area ? 1 : area);
    features[DN_FEATURE_COERCIVE_VOLTAGE] = fabs(coercive[0] - coercive[1]) / 2;
    features[DN_FEATURE_IMPRINT_VOLTAGE] = (coercive[0] + coercive[1]) / 2;
    if (options->thickness > 0)
        features[DN_FEATURE_COERCIVE_FIELD] =
            features[DN_FEATURE_COERCIVE_VOLTAGE] / options->thickness;
    for (size_t k = 0; k < count; k++) {
        v[k] /= options->thickness > 0 ? options->thickness : 1;
        q[k] /= area > 0 && !is_per_area ? area : 1;
    }
}

static bool is_whole_recording(dn_excursions excursions, size_t index) {
    const dn_excursion *e = &excursions.items[index];
    return (index == 0 || e[-1].recording != e->recording) &&
           (index + 1 == excursions.count || e[1].recording != e->recording);
}

/* As dn_count_same_sign, but some instruments store each pulse as a trace of its own. */
static size_t count_pulses(dn_excursions excursions, size_t index) {
    size_t end = index;
    while (end < excursions.count && is_whole_recording(excursions, end) &&
           excursions.items[end].sign == excursions.items[index].sign)
        end++;
    return end > index ? end - index : dn_count_same_sign(excursions, index);
}

static bool is_measurable(const dn_cycle_context *context, const dn_excursion *e) {
    return !e ||
           (e->is_complete && (e->recording->time || context->quantity == DN_QUANTITY_CHARGE ||
                               context->quantity == DN_QUANTITY_POLARIZATION));
}

void dn_measure_ferroelectric_cycles(dn_cycle_context *context, dn_excursions excursions) {
    dn_cycles *result = context->result;
    const bool is_per_area = context->quantity == DN_QUANTITY_POLARIZATION;
    result->y_label = is_per_area || result->options.area > 0 ? (dn_label){"polarization", "C/m2"}
                                                              : (dn_label){"charge", "C"};
    if (result->options.thickness > 0)
        result->x_label = (dn_label){"field", "V/m"};
    /* In the sequence X U N D P, X has no switching to show, and U is the reference for P. */
    const bool starts_with_reference =
        excursions.count > 0 && is_whole_recording(excursions, 0) &&
        count_pulses(excursions, 0) > 1 &&
        excursions.items->sign == excursions.items[excursions.count - 1].sign;
    for (size_t i = starts_with_reference ? count_pulses(excursions, 0) : 0;
         i < excursions.count;) {
        const dn_excursion *e = &excursions.items[i];
        const size_t count = count_pulses(excursions, i);
        if (!dn_is_opposite_half(excursions, i + count)) {
            i += count;
            continue;
        }
        const size_t next_count = count_pulses(excursions, i + count);
        const half_cycle halves[] = {{e, count > 1 ? e + 1 : NULL},
                                     {e + count, starts_with_reference ? e - 1
                                                 : next_count > 1      ? e + count + 1
                                                                       : NULL}};
        bool is_cycle = !halves[0].non_switching == !halves[1].non_switching;
        for (size_t half = 0; half < 2; half++)
            is_cycle &= is_measurable(context, halves[half].switching) &&
                        is_measurable(context, halves[half].non_switching);
        if (is_cycle)
            add_cycle(context, halves);
        i += count + (is_cycle ? next_count : 0);
    }
}
