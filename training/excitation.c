/* excitation.c: sweep directions, energy flow, closed cycles and rests in training traces. */
#include "training/excitation.h"

#include <math.h>

static const double REVERSAL_FRACTION = 0.03; /* of an input's range; smaller returns are noise */
enum { SEAM_LENGTH = 6 };                     /* samples at each end that describe a cycle's seam */

typedef struct {
    size_t ramp_count; /* monotonic parts */
    int last_direction;
    double max_step;
    size_t moving_count; /* of sample intervals in which the input changes */
} ramp_summary;

static ramp_summary summarize_ramps(const dn_training_data *data, const dn_trace *trace,
                                    size_t input) {
    const dn_moments *range = &data->input_moments[input];
    const double *u = trace->inputs[input];
    const double tolerance = REVERSAL_FRACTION * (range->maximum - range->minimum);
    ramp_summary ramps = {0};
    double extremum = u[0];
    for (size_t k = 1; k < trace->length; k++) {
        const double change = u[k] - extremum;
        if (change * ramps.last_direction <= 0 && fabs(change) > tolerance) {
            ramps.last_direction = change > 0 ? 1 : -1;
            ramps.ramp_count++;
        }
        extremum = change * ramps.last_direction > 0 ? u[k] : extremum;
        ramps.max_step = fmax(ramps.max_step, fabs(u[k] - u[k - 1]));
        ramps.moving_count += fabs(u[k] - u[k - 1]) > tolerance / (double)trace->length;
    }
    return ramps;
}

/* The direction of the one ramp in the trace; 0 if it has none, several, or a step, which does
 * identify dynamics. */
static int get_sweep_direction(const dn_training_data *data, const dn_trace *trace) {
    int direction = 0;
    for (size_t i = 0; i < data->info.signals.input_count; i++) {
        const ramp_summary ramps = summarize_ramps(data, trace, i);
        const double span = fabs(trace->inputs[i][trace->length - 1] - trace->inputs[i][0]);
        if (ramps.ramp_count > 1 ||
            (ramps.ramp_count == 1 &&
             (2 * ramps.moving_count < trace->length || ramps.max_step > span / 2)))
            return 0;
        direction = direction ? direction : ramps.last_direction;
    }
    return direction;
}

bool dn_are_one_way_sweeps(const dn_training_data *data) {
    const dn_segment *segments = data->segments.items;
    const int direction = get_sweep_direction(data, &segments->trace);
    for (size_t p = 0; p < data->segments.count; p++)
        if (segments[p].trace.kind != DN_TRACE_WAVEFORM ||
            get_sweep_direction(data, &segments[p].trace) != direction)
            return false;
    /* Timed sweeps that no condition tells apart may differ by their speed or their history. */
    return direction != 0 && (data->segments.count == 1 || !data->has_time_axis ||
                              data->info.signals.input_count > 1);
}

/* The charge that has flowed by each sample; *net_charge is its last value. */
static dn_moments integrate_current(const dn_trace *trace, double *net_charge) {
    dn_moments charge = {0};
    *net_charge = 0;
    for (size_t k = 1; k < trace->length; k++) {
        if (!isnan(trace->outputs[0][k]))
            *net_charge += trace->outputs[0][k] * dn_get_sample_interval(trace, k);
        dn_moments_add(&charge, *net_charge);
    }
    return charge;
}

void dn_summarize_port(dn_training_data *data) {
    double returned_power = 0, total_power = 0, net_charge;
    for (size_t p = 0; p < data->segments.count; p++) {
        const dn_trace *trace = &data->segments.items[p].trace;
        for (size_t k = 0; k < trace->length; k++) {
            const double power = trace->inputs[data->port_index][k] * trace->outputs[0][k];
            returned_power += power < 0 ? -power : 0;
            total_power += isnan(power) ? 0 : fabs(power);
        }
        const dn_moments charge = integrate_current(trace, &net_charge);
        data->charge_range = fmax(data->charge_range, charge.maximum - charge.minimum);
    }
    data->returned_energy_fraction = total_power > 0 ? returned_power / total_power : 0;
}

/* A straight line through the first or last samples, at the seam; the slope is per sample. */
typedef struct {
    double value, slope;
} seam_line;

static seam_line fit_seam_line(const double *values, size_t length, bool is_at_end) {
    const double *first = is_at_end ? values + length - SEAM_LENGTH : values;
    const double center = (SEAM_LENGTH - 1) / 2.0;
    double mean = 0, moment = 0, norm = 0;
    for (size_t k = 0; k < SEAM_LENGTH; k++) {
        mean += first[k] / SEAM_LENGTH;
        moment += ((double)k - center) * first[k];
        norm += pow((double)k - center, 2);
    }
    return (seam_line){mean + (is_at_end ? 1 : -1) * (center + 0.5) * moment / norm, moment / norm};
}

static bool is_closed_cycle(const dn_training_data *data, const dn_trace *trace) {
    const ramp_summary ramps = summarize_ramps(data, trace, 0);
    const seam_line u_start = fit_seam_line(trace->inputs[0], trace->length, false),
                    u_end = fit_seam_line(trace->inputs[0], trace->length, true),
                    y_start = fit_seam_line(trace->outputs[0], trace->length, false),
                    y_end = fit_seam_line(trace->outputs[0], trace->length, true);
    const dn_moments *u = &data->input_moments[0];
    const double typical_step = 2 * (u->maximum - u->minimum) / (double)trace->length;
    if (ramps.ramp_count < 2 || ramps.ramp_count > 3 || ramps.max_step > 10 * typical_step ||
        fabs(u_end.value - u_start.value) > 2 * ramps.max_step ||
        fabs(u_end.slope - u_start.slope) > 0.5 * ramps.max_step)
        return false;
    dn_moments y = {0};
    dn_moments_add_all(&y, trace->outputs[0], trace->length);
    const double jump = fabs(y_end.value - y_start.value) / dn_get_standard_deviation(&y);
    if (dn_is_capacitive(data)) { /* the state of a capacitor is its charge */
        double net_charge;
        const dn_moments charge = integrate_current(trace, &net_charge);
        return jump < 0.5 && fabs(net_charge) < 0.2 * (charge.maximum - charge.minimum);
    }
    /* At 0 V only the slope of the current shows the state, and at rest nothing does. */
    const double noise = data->info.outputs[0].noise_rms;
    const double slope = fmax(fabs(y_start.slope), fabs(y_end.slope));
    if (fabs(u_start.value) > 0.1 * (u->maximum - u->minimum))
        return fabs(y_end.value - y_start.value) < 0.1 * fabs(y_start.value) + 3 * slope + noise;
    return fabs(u_start.slope) > 0.3 * ramps.max_step && jump < 0.2 &&
           fabs(y_end.slope - y_start.slope) < 0.3 * slope + noise / 2;
}

bool dn_are_closed_cycles(const dn_training_data *data) {
    for (size_t p = 0; p < data->segments.count; p++)
        if (!is_closed_cycle(data, &data->segments.items[p].trace))
            return false;
    return data->info.signals.input_count == 1;
}

double dn_compute_rest_fraction(const dn_training_data *data) {
    const dn_moments *range = &data->input_moments[0];
    const double tolerance = REVERSAL_FRACTION * fmax(range->maximum, -range->minimum);
    double rest_duration = 0, duration = 0;
    for (size_t p = 0; p < data->segments.count; p++) {
        const dn_trace *trace = &data->segments.items[p].trace;
        for (size_t k = 1; k < trace->length; k++) {
            const double level = fmax(fabs(trace->inputs[0][k]), fabs(trace->inputs[0][k - 1]));
            duration += dn_get_sample_interval(trace, k);
            rest_duration += level < tolerance ? dn_get_sample_interval(trace, k) : 0;
        }
    }
    return rest_duration / duration;
}
