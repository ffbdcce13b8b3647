/* stimulus.c: generated and user-supplied stimuli. */
#include "export/stimulus.h"

#include "base/interpolation.h"
#include "datasets/sampling.h"
#include "dynode/error.h"

#include <math.h>
#include <string.h>

enum { SAMPLES_PER_PERIOD = 200, PERIOD_COUNT = 2 };

dn_input_info dn_get_stimulus_range(const dn_model *model, size_t input_index) {
    dn_input_info range = model->info.inputs[input_index];
    const double amplitude = model->characteristic_voltage > 0 ? model->characteristic_voltage : 1;
    return isfinite(range.maximum - range.minimum)
               ? range
               : (dn_input_info){-amplitude, amplitude, range.max_slew_rate};
}

static double select_sample_interval(const dn_model *model) {
    const dn_model_info *info = &model->info;
    if (model->timing.tap_count > 1) /* any other interval would interpolate the delay line */
        return model->timing.grid_interval;
    const dn_input_info range = dn_get_stimulus_range(model, 0);
    const double physics_time = info->provenance.sample_count ? 0 : model->characteristic_time;
    const double periods[] = {
        SAMPLES_PER_PERIOD * sqrt(info->min_sample_interval * info->max_sample_interval),
        M_PI * (range.maximum - range.minimum) / range.max_slew_rate,
        2 * M_PI * (info->parameters ? physics_time : model->time_unit),
    };
    double max_period = 0;
    for (size_t i = 0; i < DN_ARRAY_LENGTH(periods); i++)
        max_period = isfinite(periods[i]) ? fmax(max_period, periods[i]) : max_period;
    return (max_period > 0 ? max_period : 1) / SAMPLES_PER_PERIOD;
}

/* Whether the input is a second unipolar drive, such as an erase voltage beside a program voltage.
 * Each then has its full effect only while the other is 0. */
static bool is_opposing_drive(const dn_model *model, size_t input_index) {
    const dn_model_info *info = &model->info;
    return input_index == 1 && info->terminals != DN_TRANSISTOR &&
           strcmp(info->signals.inputs[0].unit, info->signals.inputs[1].unit) == 0 &&
           info->inputs[0].minimum == 0 && info->inputs[1].minimum == 0;
}

dn_status dn_generate_sine_stimulus(const dn_model *model, dn_traces *out, dn_error *err) {
    dn_trace *trace;
    out->signals = model->info.signals;
    DN_TRY(dn_traces_append(out, PERIOD_COUNT * SAMPLES_PER_PERIOD + 1,
                            "a sine across the input range", &trace, err));
    const double interval = select_sample_interval(model);
    for (size_t k = 0; k < trace->length; k++)
        trace->time[k] = (double)k * interval;
    for (size_t i = 0; i < out->signals.input_count; i++) {
        const dn_input_info range = dn_get_stimulus_range(model, i);
        const double centre = (range.minimum + range.maximum) / 2,
                     amplitude = range.maximum - centre;
        /* Each sine starts at the value closest to 0 and has a distinct frequency. */
        const double phase = amplitude > 0 ? asin(fmax(-1, fmin(1, -centre / amplitude))) : 0;
        const double phase_step =
            2 * M_PI / SAMPLES_PER_PERIOD * (i ? 0.5 + 0.7 / (double)(i + 1) : 1);
        const bool is_opposing = is_opposing_drive(model, i);
        for (size_t k = 0; k < trace->length; k++)
            trace->inputs[i][k] =
                centre + amplitude * (is_opposing ? cos(2 * M_PI * (double)k / SAMPLES_PER_PERIOD)
                                                  : sin(phase + phase_step * (double)k));
    }
    return DN_OK;
}

dn_status dn_resample_stimulus(const dn_model *model, const dn_traces *traces, bool is_uniform,
                               dn_traces *out, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    DN_TRY(dn_model_check_traces(model, traces, false, err));
    dn_trace source = traces->traces[0], *trace;
    const size_t count =
        source.length < DN_MAX_STIMULUS_SAMPLES ? source.length : DN_MAX_STIMULUS_SAMPLES;
    if (!source.time || count < 2)
        return dn_fail(err, DN_ERR_DATA,
                       "%s: a stimulus requires at least 2 samples and a time axis (a time column, "
                       "or options.dt when it is read)",
                       source.source);
    DN_TRY(dn_interpolate_missing_inputs(&source, &model->info.signals, &scratch, err));
    out->signals = model->info.signals;
    DN_TRY(dn_traces_append(out, count, source.source, &trace, err));
    const double start = source.time[0];
    const double interval = (source.time[count - 1] - start) / (double)(count - 1);
    for (size_t k = 0; k < count; k++)
        trace->time[k] = is_uniform ? (double)k * interval : source.time[k] - start;
    for (size_t i = 0; i < out->signals.input_count; i++)
        for (size_t k = 0, cursor = 0; k < count; k++)
            trace->inputs[i][k] = is_uniform
                                      ? dn_interpolate_linear(source.time, source.inputs[i], count,
                                                              start + trace->time[k], &cursor)
                                      : source.inputs[i][k];
    return DN_OK;
}
