/* stimulus_timing.c: turning points, sweep periods and dwell times of a trace's inputs. */
#include "datasets/stimulus_timing.h"

#include "datasets/sampling.h"

#include <math.h>

static const double BAND_FRACTION = 0.05; /* of the trained range; smaller changes count as noise */

size_t dn_find_turning_point(const double *values, size_t length, size_t start, double hysteresis) {
    size_t extremum = start;
    double direction = 0;
    for (size_t k = start + 1; k < length; k++) {
        const double change = values[k] - values[extremum];
        if (direction == 0 && fabs(change) > hysteresis)
            direction = copysign(1, change);
        if (direction * change > 0)
            extremum = k;
        else if (-direction * change > hysteresis)
            break;
    }
    return extremum;
}

double dn_compute_sweep_period(const dn_trace *trace, const dn_model_info *info) {
    double max_travel = 0; /* in trained ranges */
    for (size_t i = 0; i < info->signals.input_count; i++) {
        const double *u = trace->inputs[i],
                     range = info->inputs[i].maximum - info->inputs[i].minimum;
        double travel = 0;
        for (size_t k = 0, next;
             (next = dn_find_turning_point(u, trace->length, k, BAND_FRACTION * range)) > k;
             k = next)
            travel += fabs(u[next] - u[k]) / range;
        max_travel = fmax(max_travel, travel);
    }
    const size_t last = trace->length - 1;
    const double duration = trace->time ? trace->time[last] - trace->time[0] : (double)last;
    return max_travel > 0 ? 2 * duration / max_travel : INFINITY;
}

double dn_get_rest_level(const dn_input_info *input) {
    return fmin(fmax(0, input->minimum), input->maximum);
}

static double get_band(const dn_input_info *input) {
    return BAND_FRACTION * (input->maximum - input->minimum);
}

void dn_advance_dwell(dn_dwell *dwell, const dn_trace *trace, size_t index,
                      const dn_model_info *info) {
    const double interval = dn_get_sample_interval(trace, index);
    bool has_left = false;
    double step_in_bands = 1;
    for (size_t i = 0; i < info->signals.input_count; i++) {
        const double *u = trace->inputs[i], band = get_band(&info->inputs[i]);
        if (band > 0) {
            has_left |= fabs(u[index] - u[dwell->anchor_index]) > band;
            step_in_bands = fmax(step_in_bands, fabs(u[index] - u[index - 1]) / band);
        }
    }
    if (dwell->anchor_index == index - 1)
        dwell->duration = 0;
    /* A ramp crosses one band in a part of its interval; a held input stays for all of it. */
    dwell->duration +=
        info->input_interpolation == DN_INTERPOLATION_HOLD ? interval : interval / step_in_bands;
    dwell->is_at_rest = fabs(trace->inputs[0][dwell->anchor_index] -
                             dn_get_rest_level(info->inputs)) <= get_band(info->inputs);
    if (has_left)
        dwell->anchor_index = index;
}
