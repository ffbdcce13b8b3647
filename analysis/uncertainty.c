/* uncertainty.c: a simulation with out-of-range flags, and with its prediction interval. */
#include "dynode/trust.h"

#include "analysis/prediction_interval.h"
#include "datasets/sampling.h"
#include "datasets/stimulus_timing.h"
#include "model/model.h"

#include <math.h>
#include <stdio.h>

/* Fractions of a trained range by which it may be exceeded without a flag. */
static const double SLEW_RATE_MARGIN = 0.25, STATE_MARGIN = 0.1, DWELL_MARGIN = 0.5;

typedef struct {
    const dn_model *model;
    dn_trace *trace; /* of the flags */
    size_t sample_index;
} state_monitor;

static void flag_state(void *context, const double *state) {
    state_monitor *monitor = context;
    for (; monitor->sample_index == monitor->trace->length; monitor->trace++)
        monitor->sample_index = 0;
    for (size_t i = 0; i < monitor->model->info.state_count; i++)
        if (!dn_model_is_state_in_range(monitor->model, i, state[i], STATE_MARGIN))
            monitor->trace->outputs[DN_UNCERTAINTY_FLAGS][monitor->sample_index] =
                DN_OUT_OF_RANGE_STATE;
    monitor->sample_index++;
}

static int compute_dwell_flags(const dn_model *model, const dn_dwell *dwell, double time_scale) {
    const dn_uncertainty_record *record = &model->uncertainty;
    const double trained =
        dwell->is_at_rest ? record->max_rest_duration : record->max_dwell_duration;
    /* A sweep passes through rest at its own speed, and a sample interval is never too long. */
    const double limit =
        fmax(fmax(trained, record->max_sweep_period / 20), model->info.max_sample_interval);
    if (model->info.state_count == 0 || record->max_sweep_period == 0 ||
        dwell->duration <= (1 + DWELL_MARGIN) * limit * time_scale)
        return 0;
    return dwell->is_at_rest ? DN_OUT_OF_RANGE_REST : DN_OUT_OF_RANGE_DWELL;
}

/* The rows of a table, or of a sweep without a time axis, do not show the waveform's speed. */
static bool is_timed_waveform(const dn_trace *trace) {
    return trace->time && trace->kind == DN_TRACE_WAVEFORM;
}

static int compute_input_flags(const dn_model *model, dn_instance_parameters instance,
                               const dn_trace *trace, size_t k) {
    /* A model trained with held inputs has seen steps, so no slew rate is out of range. */
    const bool checks_slew_rate = k > 0 && is_timed_waveform(trace) &&
                                  model->info.state_count > 0 &&
                                  model->info.input_interpolation != DN_INTERPOLATION_HOLD;
    int flags = 0;
    for (size_t i = 0; i < model->info.signals.input_count; i++) {
        const dn_input_info *trained = &model->info.inputs[i];
        const double *u = trace->inputs[i];
        if (!dn_model_is_input_in_range(model, i, u[k] + (i == 0 ? instance.offset : 0),
                                        DN_DEFAULT_RANGE_MARGIN))
            flags |= DN_OUT_OF_RANGE_INPUT;
        if (checks_slew_rate &&
            fabs(u[k] - u[k - 1]) * instance.time_scale >
                (1 + SLEW_RATE_MARGIN) * trained->max_slew_rate * dn_get_sample_interval(trace, k))
            flags |= DN_OUT_OF_RANGE_SLEW_RATE;
    }
    for (size_t i = 0; i < model->uncertainty.gap_count; i++) {
        const dn_condition_gap *gap = &model->uncertainty.gaps[i];
        const double value = trace->inputs[gap->input_index][k];
        flags |= value > gap->minimum && value < gap->maximum ? DN_OUT_OF_RANGE_CONDITION : 0;
    }
    return flags;
}

static void count_flags(const dn_model *model, const dn_simulate_options *options,
                        const dn_traces *predicted, dn_traces *uncertainty,
                        dn_range_summary *summary) {
    const dn_instance_parameters instance = options->instance_parameters
                                                ? *options->instance_parameters
                                                : (dn_instance_parameters){1, 1, 0};
    for (size_t t = 0; t < predicted->count; t++) {
        const dn_trace *trace = &predicted->traces[t];
        double *column = uncertainty->traces[t].outputs[DN_UNCERTAINTY_FLAGS];
        dn_dwell dwell = {0};
        for (size_t k = 0; k < trace->length; k++) {
            if (k > 0 && is_timed_waveform(trace))
                dn_advance_dwell(&dwell, trace, k, &model->info);
            const int flags = (int)column[k] | compute_input_flags(model, instance, trace, k) |
                              compute_dwell_flags(model, &dwell, instance.time_scale);
            column[k] = flags;
            if (flags && summary->flagged_count++ == 0 && trace->time)
                summary->first_flag_time = trace->time[k];
            summary->input_flag_count += (flags & DN_OUT_OF_RANGE_INPUT) != 0;
            summary->slew_rate_flag_count += (flags & DN_OUT_OF_RANGE_SLEW_RATE) != 0;
            summary->state_flag_count += (flags & DN_OUT_OF_RANGE_STATE) != 0;
            summary->rest_flag_count += (flags & DN_OUT_OF_RANGE_REST) != 0;
            summary->dwell_flag_count += (flags & DN_OUT_OF_RANGE_DWELL) != 0;
            summary->condition_flag_count += (flags & DN_OUT_OF_RANGE_CONDITION) != 0;
        }
        summary->sample_count += trace->length;
    }
}

static dn_status allocate_uncertainty_traces(const dn_model *model, const dn_traces *stimulus,
                                             bool with_interval, dn_traces *uncertainty,
                                             dn_error *err) {
    const dn_label *output = &model->info.signals.outputs[0];
    uncertainty->signals =
        (dn_signals){.output_count = with_interval ? DN_UNCERTAINTY_COLUMN_COUNT : 1,
                     .outputs = {{"outside", ""}, *output, *output}};
    snprintf(uncertainty->signals.outputs[DN_UNCERTAINTY_LOWER_BOUND].name, DN_NAME_SIZE,
             "%.100s low", output->name);
    snprintf(uncertainty->signals.outputs[DN_UNCERTAINTY_UPPER_BOUND].name, DN_NAME_SIZE,
             "%.100s high", output->name);
    for (size_t t = 0; t < stimulus->count; t++)
        DN_TRY(dn_traces_append(uncertainty, stimulus->traces[t].length, stimulus->traces[t].source,
                                &(dn_trace *){0}, err));
    return DN_OK;
}

bool dn_model_has_prediction_interval(const dn_model *model) {
    return model->info.outputs[0].residual_rms > 0;
}

dn_status dn_solve_with_uncertainty(const dn_model *model, const dn_traces *stimulus,
                                    const dn_solve_options *options, bool with_interval,
                                    dn_traces *out, dn_traces *uncertainty,
                                    dn_range_summary *summary, dn_error *err) {
    const dn_solve_options specified = options ? *options : (dn_solve_options){0};
    *summary = (dn_range_summary){.first_flag_time = NAN};
    if (with_interval && !dn_model_has_prediction_interval(model))
        return dn_fail(err, DN_ERR_ARG,
                       "a prediction interval requires a model that was fitted to traces");
    DN_TRY(allocate_uncertainty_traces(model, stimulus, with_interval, uncertainty, err));
    dn_solve_options monitored = specified;
    monitored.simulation.state_observer = flag_state;
    monitored.simulation.observer_context = &(state_monitor){model, uncertainty->traces, 0};
    const size_t first_trace = out->count;
    DN_TRY(dn_solve_model(model, stimulus, &monitored, out, err));
    const dn_traces appended = {out->signals, stimulus->count, out->traces + first_trace};
    count_flags(model, &specified.simulation, &appended, uncertainty, summary);
    if (!with_interval)
        return DN_OK;
    return dn_compute_prediction_interval(model, stimulus, &specified, &appended, uncertainty,
                                          &summary->ensemble_member_count, err);
}
