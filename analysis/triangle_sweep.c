/* triangle_sweep.c: generating a triangular sweep, and measuring the cycles of its response. */
#include "analysis/triangle_sweep.h"

#include "datasets/stimulus_timing.h"

#include <math.h>

dn_status dn_append_triangle_sweep(const dn_model *model, dn_input_info range, double period,
                                   dn_traces *stimulus, dn_error *err) {
    const double rest = dn_get_rest_level(&range);
    const double corners[] = {rest, range.maximum, rest, range.minimum, rest};
    dn_trace *trace;
    DN_TRY(dn_append_idle_trace(model, DN_SWEEP_CYCLE_COUNT * DN_SWEEP_CYCLE_LENGTH + 1, stimulus,
                                &trace, err));
    double *v = trace->inputs[0];
    v[0] = rest;
    for (size_t k = 1; k < trace->length; k++) {
        const double *corner = corners + (k - 1) / DN_SWEEP_RAMP_LENGTH % 4;
        const double fraction = (double)((k - 1) % DN_SWEEP_RAMP_LENGTH + 1) / DN_SWEEP_RAMP_LENGTH;
        v[k] = (1 - fraction) * corner[0] + fraction * corner[1];
        trace->time[k] = trace->time[k - 1] +
                         period / 2 * fabs(v[k] - v[k - 1]) / (range.maximum - range.minimum);
    }
    return DN_OK;
}

dn_status dn_measure_simulated_cycles(const dn_model *model, dn_traces *response,
                                      const dn_cycle_options *options, dn_cycles *out,
                                      dn_error *err) {
    const dn_model_info *info = &model->info;
    const dn_trace *trace = response->traces;
    for (double *i = trace->outputs[0]; i < trace->outputs[0] + trace->length; i++)
        *i = fmin(fmax(*i, info->setup.min_current != 0 ? info->setup.min_current : -INFINITY),
                  info->setup.max_current != 0 ? info->setup.max_current : INFINITY);
    if (info->terminals == DN_TRANSISTOR) { /* whatever its columns were called */
        response->signals.inputs[0] = (dn_label){"gate voltage", "V"};
        response->signals.outputs[0] = (dn_label){"drain current", "A"};
    }
    dn_trace measured = *trace;
    if (info->is_speed_assumed) /* so the sweep has no physical energy */
        measured.time = NULL;
    return dn_measure_cycles(&(dn_traces){response->signals, 1, &measured}, options, out, err);
}

double dn_get_sweep_period(const dn_model *model) {
    return fmin(dn_get_probe_periods(model).typical, dn_get_max_probe_duration(model));
}
