/* sweep.c: switching voltages, read range and passivity, from a triangular sweep. */
#include "analysis/summary/context.h"
#include "analysis/triangle_sweep.h"
#include "base/statistics.h"

#include <math.h>

enum { LAST_CYCLE_START = (DN_SWEEP_CYCLE_COUNT - 1) * DN_SWEEP_CYCLE_LENGTH };
static const double MAX_READ_DISTURBANCE = 0.01; /* of the change over a cycle */
static const double ZERO_TOLERANCE = 1e-4;       /* of the peak current or power */

/* The last level of the ramp that starts at sample `first` before the read has been disturbed. */
static double find_read_limit(const dn_summary_context *context, const dn_trace *trace,
                              const double *reads, size_t first) {
    dn_moments values = {0};
    reads += context->read_type;
    for (size_t k = 0; k < trace->length; k++)
        dn_moments_add(&values, reads[k * DN_READ_COUNT]);
    size_t k = first;
    while (k < first + DN_SWEEP_RAMP_LENGTH &&
           fabs(reads[(k + 1) * DN_READ_COUNT] - reads[first * DN_READ_COUNT]) <=
               MAX_READ_DISTURBANCE * (values.maximum - values.minimum))
        k++;
    return trace->inputs[0][k];
}

static bool delivers_power(const dn_traces *traces, double peak_current, double peak_voltage) {
    for (const dn_trace *trace = traces->traces; trace < traces->traces + traces->count; trace++)
        for (size_t k = 0; k < trace->length; k++) {
            const double v = trace->inputs[0][k], i = trace->outputs[0][k] / peak_current;
            if (v == 0 ? fabs(i) > ZERO_TOLERANCE : v / peak_voltage * i < -ZERO_TOLERANCE)
                return true;
        }
    return false;
}

/* A capacitor may return the energy that it has stored, so only its balance over a cycle counts. */
static bool is_passive(const dn_summary_context *context, const dn_traces *sweep,
                       bool is_capacitive) {
    const dn_trace *trace = sweep->traces, *rest = context->rest_response.traces;
    const double *v = trace->inputs[0], *i = trace->outputs[0];
    double peak_current = 0, peak_voltage = 0, energy = 0, exchanged_energy = 0;
    for (size_t k = LAST_CYCLE_START + 1; k < trace->length; k++) {
        const double step_energy =
            (v[k] + v[k - 1]) / 2 * i[k] * (trace->time[k] - trace->time[k - 1]);
        peak_current = fmax(peak_current, fabs(i[k]));
        peak_voltage = fmax(peak_voltage, fabs(v[k]));
        energy += step_energy;
        exchanged_energy += fabs(step_energy);
    }
    if (!is_capacitive)
        return !delivers_power(sweep, peak_current, peak_voltage) &&
               !delivers_power(&context->rest_response, peak_current, peak_voltage);
    const bool has_steady_current =
        rest->inputs[0][0] == 0 &&
        fabs(rest->outputs[0][rest->length - 1]) > ZERO_TOLERANCE * peak_current;
    return energy > -0.02 * exchanged_energy && !has_steady_current;
}

static void store_switching_voltages(const dn_cycles *cycles, dn_physical_summary *summary) {
    double features[DN_FEATURE_COUNT];
    for (size_t i = 0; i < DN_FEATURE_COUNT; i++)
        features[i] = cycles->statistics[i].median;
    summary->threshold_voltage = features[DN_FEATURE_THRESHOLD_VOLTAGE];
    if (summary->retention == DN_RETENTION_NO_MEMORY)
        return;
    summary->set_voltage = features[DN_FEATURE_SET_VOLTAGE];
    summary->reset_voltage = features[DN_FEATURE_RESET_VOLTAGE];
    if (summary->retention == DN_RETENTION_VOLATILE)
        return; /* its loop is a loss, not a remanence */
    summary->negative_coercive_voltage =
        features[DN_FEATURE_IMPRINT_VOLTAGE] - features[DN_FEATURE_COERCIVE_VOLTAGE];
    summary->positive_coercive_voltage =
        features[DN_FEATURE_IMPRINT_VOLTAGE] + features[DN_FEATURE_COERCIVE_VOLTAGE];
}

dn_status dn_test_sweep(dn_summary_context *context, dn_error *err) {
    const dn_model *model = context->model;
    dn_physical_summary *summary = context->summary;
    const dn_input_info range = dn_get_probe_range(model, 0);
    if (!(range.maximum > range.minimum))
        return DN_OK;
    DN_SCOPED_TRACES(stimulus);
    DN_SCOPED_TRACES(sweep);
    DN_SCOPED_CYCLES(cycles);
    const double *reads;
    summary->sweep_period = dn_get_sweep_period(model);
    DN_TRY(dn_append_triangle_sweep(model, range, summary->sweep_period, &stimulus, err));
    DN_TRY(dn_simulate_with_reads(&context->reader, &stimulus, &sweep, &reads, err));
    if (summary->retention == DN_RETENTION_NON_VOLATILE && isnan(summary->relaxation_time) &&
        model->timing.tap_count == 1) {
        /* The first cycle has a state to disturb even if the sweep cannot restore it. */
        summary->min_read_level = range.minimum;
        summary->max_read_level = range.maximum;
        for (size_t first = 0; first <= LAST_CYCLE_START; first += DN_SWEEP_CYCLE_LENGTH) {
            summary->max_read_level =
                fmin(summary->max_read_level, find_read_limit(context, sweep.traces, reads, first));
            summary->min_read_level =
                fmax(summary->min_read_level, find_read_limit(context, sweep.traces, reads,
                                                              first + DN_SWEEP_CYCLE_LENGTH / 2));
        }
    }
    if (model->info.terminals == DN_SIGNAL_BLOCK)
        return DN_OK;
    DN_TRY(dn_measure_simulated_cycles(model, &sweep, NULL, &cycles, err));
    if (cycles.count > 0)
        store_switching_voltages(&cycles, summary);
    const bool is_capacitive =
        model->charge.width > 0 || cycles.options.type == DN_CYCLE_FERROELECTRIC;
    if (dn_has_current_output(model))
        summary->passivity =
            is_passive(context, &sweep, is_capacitive) ? DN_PASSIVITY_PASSIVE : DN_PASSIVITY_ACTIVE;
    return DN_OK;
}
