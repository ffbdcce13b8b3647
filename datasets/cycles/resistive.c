/* resistive.c: switching voltages, resistances and energy of current-voltage sweeps. */
#include "base/interpolation.h"
#include "base/statistics.h"
#include "datasets/cycles/context.h"
#include "datasets/rounding.h"

#include <math.h>

enum { MIN_BRANCH_LENGTH = 3 };
/* A loop whose area is below this fraction of the area under its branches has not switched. */
static const double MIN_RELATIVE_AREA = 0.02;
/* Of the peak current: smaller currents are too noisy for ratios, and smaller drops are no peak. */
static const double MIN_CURRENT_FRACTION = 0.1;
/* A step is abrupt if it closes this fraction of the gap between the branches. */
static const double MIN_ABRUPT_FRACTION = 0.3;

/* An excursion as magnitudes of voltage and current. */
typedef struct {
    double sign;
    dn_branch outgoing, returning;
    double relative_area; /* positive if the conductance has risen */
} half_loop;

static double get_current(const dn_cycle_context *context, const dn_recording *r, size_t k) {
    return context->quantity == DN_QUANTITY_CONDUCTANCE ? r->output[k] * r->input[k] : r->output[k];
}

static void bin_currents(const dn_cycle_context *context, const dn_excursion *e, size_t first,
                         size_t last, dn_branch *branch) {
    dn_bin_branch(e->recording, first, last, e->sign, branch);
    /* Some instruments store magnitudes, and some the current that leaves the device. */
    const double sign = copysign(1, e->recording->output[e->apex]);
    for (size_t k = 0; k < branch->count; k++)
        branch->y[k] *= context->quantity == DN_QUANTITY_CONDUCTANCE ? branch->x[k] : sign;
}

static bool create_half_loop(const dn_cycle_context *context, const dn_excursion *e,
                             half_loop *half) {
    half->sign = e->sign;
    bin_currents(context, e, e->first, e->apex, &half->outgoing);
    bin_currents(context, e, e->apex, e->last, &half->returning);
    const dn_branch *out = &half->outgoing, *back = &half->returning;
    double difference = 0, sum = 0;
    for (size_t k = 1, cursor = 0; k < out->count; k++) {
        const double other =
            dn_interpolate_linear(back->x, back->y, back->count, out->x[k], &cursor);
        difference += (other - out->y[k]) * (out->x[k] - out->x[k - 1]);
        sum += (other + out->y[k]) / 2 * (out->x[k] - out->x[k - 1]);
    }
    half->relative_area = difference / sum;
    return e->is_complete && out->count >= MIN_BRANCH_LENGTH && back->count >= MIN_BRANCH_LENGTH;
}

/* The mean over a window of the read voltage, which averages noise. NaN outside the branch. */
static double read_resistance(const dn_branch *branch, double voltage) {
    enum { POINT_COUNT = 9 };
    double current = 0;
    for (size_t i = 0, cursor = 0; i < POINT_COUNT; i++)
        current +=
            dn_interpolate_linear(branch->x, branch->y, branch->count,
                                  voltage * (0.8 + 0.4 * (double)i / (POINT_COUNT - 1)), &cursor) /
            POINT_COUNT;
    const bool is_inside = voltage >= branch->x[0] && voltage <= branch->x[branch->count - 1];
    return is_inside && current > 0 ? voltage / current : NAN;
}

/* Where the outgoing branch moves over to the returning one: at an abrupt step if there is one, and
 * otherwise where half of the gap has closed. The ratio of the branches is independent of the
 * nonlinearity that they share. */
static double find_transition_voltage(const half_loop *half) {
    const dn_branch *out = &half->outgoing, *back = &half->returning;
    dn_moments currents = {0};
    dn_moments_add_all(&currents, out->y, out->count);
    dn_moments_add_all(&currents, back->y, back->count);
    double ratios[DN_BRANCH_BIN_COUNT];
    size_t widest = out->count - 1;
    ratios[widest] = 1;
    for (size_t k = 0, cursor = 0; k + 1 < out->count; k++) {
        const double other =
            dn_interpolate_linear(back->x, back->y, back->count, out->x[k], &cursor);
        const double upper = half->relative_area > 0 ? other : out->y[k];
        ratios[k] = upper > MIN_CURRENT_FRACTION * currents.maximum
                        ? (other + out->y[k] - upper) / upper
                        : NAN;
        widest = ratios[k] < ratios[widest] ? k : widest;
    }
    const double gap = 1 - ratios[widest];
    double max_step = MIN_ABRUPT_FRACTION * gap;
    double voltage =
        dn_find_rising_crossing(out->x + widest, ratios + widest, out->count - widest, 1 - gap / 2);
    for (size_t k = widest + 1; k < out->count; k++)
        if (ratios[k] - ratios[k - 1] > max_step) {
            max_step = ratios[k] - ratios[k - 1];
            voltage = (out->x[k - 1] + out->x[k]) / 2;
        }
    return voltage;
}

/* The current peak before the largest drop, if the current drops at all. On a noisy plateau it is
 * the last peak that is nearly as high. */
static double find_reset_voltage(const half_loop *half) {
    const double *y = half->outgoing.y;
    size_t highest = 0, latest = 0;
    double max_drop = 0, voltage = NAN;
    for (size_t k = 1; k < half->outgoing.count; k++) {
        highest = y[k] > y[highest] ? k : highest;
        if (y[k] > y[k - 1] && y[k] >= (1 - MIN_CURRENT_FRACTION) * y[highest])
            latest = k;
        if (y[highest] - y[k] > max_drop) {
            max_drop = y[highest] - y[k];
            voltage = latest > 0 ? half->outgoing.x[latest] : NAN;
        }
    }
    return max_drop > MIN_CURRENT_FRACTION / 2 * y[highest] ? voltage
                                                            : find_transition_voltage(half);
}

static double compute_energy(const dn_cycle_context *context, const dn_excursion *e) {
    const dn_recording *r = e->recording;
    double energy = r->time ? 0 : NAN;
    for (size_t k = e->first + 1; r->time && k <= e->last; k++)
        energy += (r->input[k] * get_current(context, r, k) +
                   r->input[k - 1] * get_current(context, r, k - 1)) /
                  2 * (r->time[k] - r->time[k - 1]);
    return fabs(energy);
}

static void add_cycle(dn_cycle_context *context, const dn_excursion *excursions,
                      const half_loop *halves, size_t half_count) {
    size_t point_count = 0;
    for (size_t i = 0; i < half_count; i++)
        point_count += excursions[i].last - excursions[i].first + 1;
    double *x, *y;
    dn_cycle *cycle =
        dn_append_cycle(context, excursions->recording, excursions->first, point_count, &x, &y);
    if (!cycle)
        return;
    double *features = cycle->features;
    const half_loop *set = halves, *reset = halves;
    features[DN_FEATURE_ENERGY] = 0;
    for (size_t i = 0; i < half_count; i++) {
        const dn_excursion *e = &excursions[i];
        for (size_t k = e->first; k <= e->last; k++) {
            *x++ = e->recording->input[k];
            *y++ = get_current(context, e->recording, k);
        }
        features[DN_FEATURE_ENERGY] += compute_energy(context, e);
        /* If both polarities set, as in a volatile device, the first one stands for them. */
        set = halves[i].relative_area > fmax(set->relative_area, 2 * set->relative_area)
                  ? &halves[i]
                  : set;
        reset = halves[i].relative_area < reset->relative_area ? &halves[i] : reset;
    }
    const bool has_set = set->relative_area > MIN_RELATIVE_AREA,
               has_reset = reset->relative_area < -MIN_RELATIVE_AREA;
    if (has_set)
        features[DN_FEATURE_SET_VOLTAGE] = set->sign * find_transition_voltage(set);
    if (has_reset)
        features[DN_FEATURE_RESET_VOLTAGE] = reset->sign * find_reset_voltage(reset);
    /* Both are read at one polarity, so that rectification does not pass for memory. */
    const bool reads_reset = !has_set && (has_reset || set->relative_area < 0);
    const double voltage = context->result->options.read_voltage;
    const double on = read_resistance(reads_reset ? &reset->outgoing : &set->returning, voltage),
                 off = read_resistance(reads_reset ? &reset->returning : &set->outgoing, voltage);
    features[DN_FEATURE_ON_RESISTANCE] = on;
    features[DN_FEATURE_OFF_RESISTANCE] = off;
    features[DN_FEATURE_ON_OFF_RATIO] = off / on;
}

/* From the smaller of the two polarities' mean amplitudes. */
static double select_read_voltage(dn_excursions excursions) {
    dn_moments amplitudes[2] = {{0}};
    for (const dn_excursion *e = excursions.items; e < excursions.items + excursions.count; e++)
        dn_moments_add(&amplitudes[e->sign > 0], fabs(e->recording->input[e->apex]));
    const double voltage = 0.15 * fmin(amplitudes[0].count ? amplitudes[0].mean : INFINITY,
                                       amplitudes[1].count ? amplitudes[1].mean : INFINITY);
    return excursions.count ? dn_round_to_one_digit(voltage) : 0;
}

void dn_measure_resistive_cycles(dn_cycle_context *context, dn_excursions excursions) {
    dn_cycles *result = context->result;
    if (result->options.read_voltage == 0)
        result->options.read_voltage = select_read_voltage(excursions);
    if (context->quantity == DN_QUANTITY_CONDUCTANCE)
        result->y_label = (dn_label){"current", "A"};
    for (size_t i = 0; i < excursions.count; i++) {
        const dn_excursion *e = &excursions.items[i];
        half_loop halves[2];
        if (!create_half_loop(context, e, halves))
            continue;
        const bool has_next = dn_is_opposite_half(excursions, i + 1);
        if (has_next && create_half_loop(context, e + 1, halves + 1)) {
            add_cycle(context, e, halves, 2);
            i++;
        } else if (!has_next &&
                   !(i > 0 && e[-1].recording == e->recording && e[-1].sign != e->sign)) {
            add_cycle(context, e, halves, 1); /* unipolar, and not the rest of a bipolar sweep */
        }
    }
}
