/* transfer.c: threshold voltage, subthreshold swing and hysteresis window of transfer curves. */
#include "base/statistics.h"
#include "datasets/cycles/context.h"
#include "datasets/stimulus_timing.h"

#include <math.h>
#include <string.h>

enum { MIN_BRANCH_LENGTH = 5 };

typedef struct {
    double slope, intercept; /* the intercept is the x at which the line is 0 */
    size_t end;              /* the last point of its window */
} tangent;

/* The steepest least-squares line over a window of a tenth of the points, or of at least three. */
static tangent find_steepest_tangent(const double *x, const double *y, size_t count) {
    const size_t width = count / 10 > 3 ? count / 10 : 3;
    tangent steepest = {0, NAN, 0};
    for (size_t first = 0; first + width <= count; first++) {
        dn_moments xs = {0}, ys = {0};
        dn_moments_add_all(&xs, x + first, width);
        dn_moments_add_all(&ys, y + first, width);
        double slope = 0;
        for (size_t k = first; k < first + width; k++)
            slope += (x[k] - xs.mean) * (y[k] - ys.mean) / xs.squared_deviation_sum;
        if (slope > steepest.slope)
            steepest = (tangent){slope, xs.mean - ys.mean / slope, first + width - 1};
    }
    return steepest;
}

/* A transconductance that still rises at the end of the sweep shows saturation, where the square
 * root of the current is linear in the gate voltage. */
static double find_threshold_voltage(const dn_branch *branch) {
    const tangent linear = find_steepest_tangent(branch->x, branch->y, branch->count);
    double roots[DN_BRANCH_BIN_COUNT];
    for (size_t k = 0; k < branch->count; k++)
        roots[k] = sqrt(fmax(branch->y[k], 0));
    const size_t last = branch->count - 1, half = branch->count - branch->count / 4 - 2;
    const double late_slope =
        (branch->y[last] - branch->y[half]) / (branch->x[last] - branch->x[half]);
    const bool is_saturated =
        linear.end + branch->count / 10 >= last && linear.slope > 1.05 * late_slope;
    return is_saturated ? find_steepest_tangent(branch->x, roots, branch->count).intercept
                        : linear.intercept;
}

/* The smallest voltage change over one decade of current, above the floor of the off state. */
static double find_subthreshold_swing(const dn_branch *branch) {
    const double *y = branch->y;
    size_t first = branch->count - 1;
    while (first > 0 && y[first] > y[branch->count - 1] / 2)
        first--;
    while (first > 0 && y[first - 1] > 0 && y[first - 1] < y[first])
        first--;
    first += first > 0; /* the lowest point may be noise */
    double decades[DN_BRANCH_BIN_COUNT], swing = NAN;
    for (size_t k = first; k < branch->count; k++)
        decades[k] = log10(y[k]);
    for (size_t k = first; k < branch->count; k++)
        swing = fmin(swing, dn_find_rising_crossing(branch->x + k, decades + k, branch->count - k,
                                                    decades[k] + 1) -
                                branch->x[k]);
    return swing;
}

/* The ramp from turning_points[0] to [1], and the one back to [2] if `ramp_count` is 2. */
static void add_cycle(dn_cycle_context *context, const dn_recording *r,
                      const size_t *turning_points, size_t ramp_count) {
    const size_t first = turning_points[0], turn = turning_points[1];
    const size_t point_count = turning_points[ramp_count] - first + 1;
    /* Both signs are chosen so that a positive output rises with x, for either type of channel. */
    const size_t on = fabs(r->output[turn]) > fabs(r->output[first]) ? turn : first;
    const double input_sign = copysign(1, r->input[on] - r->input[first + turn - on]);
    dn_branch branches[2];
    dn_moments outputs = {0};
    for (size_t ramp = 0; ramp < ramp_count; ramp++) {
        dn_bin_branch(r, turning_points[ramp], turning_points[ramp + 1], input_sign,
                      &branches[ramp]);
        if (branches[ramp].count < MIN_BRANCH_LENGTH)
            return;
        for (size_t k = 0; k < branches[ramp].count; k++)
            dn_moments_add(&outputs, branches[ramp].y[k] *= copysign(1, r->output[on]));
    }
    double *x, *y;
    dn_cycle *cycle = dn_append_cycle(context, r, first, point_count, &x, &y);
    if (!cycle)
        return;
    memcpy(x, r->input + first, point_count * sizeof(double));
    memcpy(y, r->output + first, point_count * sizeof(double));
    double *features = cycle->features, crossings[2] = {NAN, NAN};
    for (size_t ramp = 0; ramp < ramp_count; ramp++)
        crossings[ramp] =
            dn_find_rising_crossing(branches[ramp].x, branches[ramp].y, branches[ramp].count,
                                    (outputs.minimum + outputs.maximum) / 2);
    /* The falling ramp's input minus the rising ramp's. */
    features[DN_FEATURE_HYSTERESIS_WINDOW] =
        copysign(1, r->input[turn] - r->input[first]) * input_sign * (crossings[1] - crossings[0]);
    if (context->quantity != DN_QUANTITY_DRAIN_CURRENT)
        return;
    const dn_branch *turn_on = &branches[ramp_count == 2 && on == first];
    dn_moments magnitudes = {0};
    for (size_t k = 0; k < turn_on->count; k++)
        dn_moments_add(&magnitudes, turn_on->y[k] != 0 ? fabs(turn_on->y[k]) : NAN);
    features[DN_FEATURE_ON_OFF_RATIO] = magnitudes.maximum / magnitudes.minimum;
    features[DN_FEATURE_THRESHOLD_VOLTAGE] = input_sign * find_threshold_voltage(turn_on);
    features[DN_FEATURE_SUBTHRESHOLD_SWING] = find_subthreshold_swing(turn_on);
}

void dn_measure_transfer_cycles(dn_cycle_context *context) {
    for (size_t t = 0; t < context->recording_count; t++) {
        const dn_recording *r = &context->recordings[t];
        dn_moments inputs = {0};
        dn_moments_add_all(&inputs, r->input, r->length);
        const double hysteresis = 0.1 * (context->max_input - context->min_input);
        const size_t first_cycle = context->result->count;
        for (size_t points[3] = {0}; r->length > 0;) {
            points[1] = dn_find_turning_point(r->input, r->length, points[0], hysteresis);
            points[2] = dn_find_turning_point(r->input, r->length, points[1], hysteresis);
            if (points[1] == points[0])
                break;
            const double span = fabs(r->input[points[1]] - r->input[points[0]]),
                         return_span = fabs(r->input[points[2]] - r->input[points[1]]);
            const bool is_closed = fabs(return_span - span) < 0.2 * span;
            if (is_closed || (context->result->count == first_cycle && return_span < span &&
                              span > 0.8 * (inputs.maximum - inputs.minimum)))
                add_cycle(context, r, points, is_closed ? 2 : 1);
            points[0] = points[is_closed ? 2 : 1];
        }
    }
}
