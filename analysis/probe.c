/* probe.c: the levels and speeds at which a model is tested, from its training data. */
#include "analysis/probe.h"

#include "datasets/column_names.h"
#include "datasets/stimulus_timing.h"

#include <math.h>
#include <string.h>

enum { MIN_SAMPLES_PER_PERIOD = 20, MAX_FIXED_STEP_COUNT = 5000 };
static const double TEN_YEARS = 10 * 365.25 * 86400;

static double get_characteristic_voltage(const dn_model *model) {
    return model->characteristic_voltage > 0 ? model->characteristic_voltage : 1;
}

static bool is_drain_input(const dn_model *model, size_t input_index) {
    return input_index == 1 && model->info.terminals == DN_TRANSISTOR &&
           !dn_model_has_fixed_drain_bias(model);
}

dn_input_info dn_get_probe_range(const dn_model *model, size_t input_index) {
    const dn_input_info trained = model->info.inputs[input_index];
    if (isfinite(trained.maximum - trained.minimum))
        return trained;
    const double amplitude = input_index == 0 ? get_characteristic_voltage(model) : 0;
    return (dn_input_info){-amplitude,
                           is_drain_input(model, input_index) ? get_characteristic_voltage(model)
                                                              : amplitude,
                           INFINITY};
}

double dn_get_idle_level(const dn_model *model, size_t input_index) {
    const dn_input_info range = dn_get_probe_range(model, input_index);
    if (is_drain_input(model, input_index))
        return range.maximum >= -range.minimum ? range.maximum : range.minimum;
    return dn_get_rest_level(&range) + 0; /* not -0 */
}

dn_probe_periods dn_get_probe_periods(const dn_model *model) {
    const dn_model_info *info = &model->info;
    const dn_uncertainty_record *record = &model->uncertainty;
    if (info->provenance.sample_count == 0 || !isfinite(info->max_sample_interval)) {
        const double period = model->characteristic_time > 0 ? 4 * model->characteristic_time : 1;
        return (dn_probe_periods){period, period, period};
    }
    const dn_input_info *input = &info->inputs[0];
    const double fastest = fmax(2 * (input->maximum - input->minimum) / input->max_slew_rate,
                                MIN_SAMPLES_PER_PERIOD * info->min_sample_interval);
    if (record->max_sweep_period > 0)
        return (dn_probe_periods){fmin(fastest, record->min_sweep_period),
                                  sqrt(record->min_sweep_period * record->max_sweep_period),
                                  fmax(record->max_sweep_period, 4 * record->max_dwell_duration)};
    /* Format 1 stores only the slew rate and the sample intervals. */
    const double slowest =
        fmin(fastest * info->max_sample_interval / info->min_sample_interval,
             fmax(fastest, info->max_sample_interval * (double)info->provenance.sample_count));
    return (dn_probe_periods){fastest, sqrt(fastest * slowest), slowest};
}

bool dn_has_current_output(const dn_model *model) {
    const char *unit = dn_label_infer_unit(&model->info.signals.outputs[0]);
    return model->info.terminals == DN_TWO_TERMINAL && strcmp(unit, "A") == 0;
}

dn_status dn_append_idle_trace(const dn_model *model, size_t length, dn_traces *stimulus,
                               dn_trace **out, dn_error *err) {
    stimulus->signals = model->info.signals;
    stimulus->signals.output_count = 0; /* it is no measurement, so no instrument applies */
    DN_TRY(dn_traces_append(stimulus, length, "the test stimulus", out, err));
    for (size_t i = 0; i < stimulus->signals.input_count; i++) {
        const double level = dn_get_idle_level(model, i);
        for (size_t k = 0; k < length; k++)
            (*out)->inputs[i][k] = level;
    }
    return DN_OK;
}

double dn_get_max_probe_duration(const dn_model *model) {
    return model->timing.tap_count > 1
               ? fmin(MAX_FIXED_STEP_COUNT * model->timing.max_step, TEN_YEARS)
               : TEN_YEARS;
}

double dn_find_decay_time(const double *times, const double *values, size_t count,
                          double final_value) {
    const double threshold = fabs(values[0] - final_value) / M_E;
    size_t k = count - 1;
    while (k > 0 && fabs(values[k] - final_value) <= threshold)
        k--;
    if (k == count - 1 || threshold == 0)
        return NAN;
    const double above = fabs(values[k] - final_value),
                 below = fmax(fabs(values[k + 1] - final_value), 1e-6 * threshold);
    return times[k] + (times[k + 1] - times[k]) * log(above / threshold) / log(above / below);
}
