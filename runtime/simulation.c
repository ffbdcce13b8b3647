/* simulation.c: the driver that simulates a model over traces. The runner steps from sample to
 * sample, unless the options need integration from breakpoint to breakpoint. */
#include "runtime/simulation.h"

#include "datasets/sampling.h"
#include "dynode/quantity.h"
#include "model/model.h"
#include "runtime/model_functions.h"
#include "runtime/sample_loop.h"
#include "solvers/adaptive_step.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { PROGRESS_INTERVAL = 4096 };
static const double DEFAULT_TOLERANCE = 1e-8, MIN_TOLERANCE = 1e-13, MAX_TOLERANCE = 1e-2;

typedef struct {
    const dn_model *model;
    const dn_solve_options *options;
    const dn_simulation_setup *setup;
    dn_instance_parameters instance;
    bool holds_inputs, is_adaptive, uses_breakpoints, has_warned;
    dn_runner *runner;
    dn_adaptive_solver solver;
    dn_executor output_executor;
    dn_warmup_states warmup;
    double *state, *lower_bounds, *upper_bounds; /* [state_count] */
    dn_trace *trace;                             /* the result being written */
    size_t trace_index, sample_index;
    size_t completed_count, total_count; /* samples of all traces */
    double start_time, end_time; /* of the current interval, on which the inputs are smooth */
} simulation;

static void evaluate_inputs(const simulation *s, double time, double *inputs) {
    const size_t k = s->sample_index;
    const double fraction =
        s->holds_inputs ? 0 : (time - s->start_time) / (s->end_time - s->start_time);
    for (size_t i = 0; i < s->model->info.signals.input_count; i++) {
        const double *samples = s->trace->inputs[i];
        inputs[i] = s->options->waveforms
                        ? dn_waveform_evaluate(s->options->waveforms[i], time,
                                               (s->start_time + s->end_time) / 2)
                        : samples[k - 1] + fraction * (samples[k] - samples[k - 1]);
    }
}

static double get_time_unit(const simulation *s) {
    return s->model->time_unit * s->instance.time_scale;
}

static double scale_input(const simulation *s, size_t index, double value) {
    const dn_scaling scaling = s->model->input_scalings[index];
    return (value + (index == 0 ? s->instance.offset : 0) - scaling.offset) / scaling.scale;
}

/* `time` is in the model's time unit, from start_time. */
static void evaluate_scaled_inputs(const void *context, double time, double *inputs) {
    const simulation *s = context;
    evaluate_inputs(s, s->start_time + time * get_time_unit(s), inputs);
    for (size_t i = 0; i < s->model->info.signals.input_count; i++)
        inputs[i] = scale_input(s, i, inputs[i]);
}

static dn_label get_state_label(const simulation *s, size_t index) {
    dn_label label = {0};
    if (index < DN_MAX_SIGNALS && s->setup->state_names[index])
        snprintf(label.name, sizeof label.name, "%s", s->setup->state_names[index]);
    else
        snprintf(label.name, sizeof label.name, "state %zu", index + 1);
    return label;
}

static dn_status integrate_adaptively(simulation *s, dn_error *err) {
    const double duration = (s->end_time - s->start_time) / get_time_unit(s);
    const double elapsed =
        dn_adaptive_solver_advance(&s->solver, duration, evaluate_scaled_inputs, s);
    if (elapsed == duration)
        return DN_OK;
    const size_t index = s->solver.limiting_state_index;
    return dn_fail(err, DN_ERR_DIVERGED,
                   "%s: the adaptive solver's step size underflowed at t = %.9g s, where %s = %g; "
                   "check the model's parameters and the input amplitude",
                   s->trace->source, s->start_time + elapsed * get_time_unit(s),
                   get_state_label(s, index).name, s->state[index]);
}

/* A zero-length step to the inputs at start_time, then a piecewise linear approximation. */
static void integrate_with_runner(simulation *s, double *outputs) {
    const dn_waveform *const *waveforms = s->options->waveforms;
    double inputs[DN_MAX_SIGNALS], max_step = INFINITY;
    for (size_t i = 0; waveforms && i < s->model->info.signals.input_count; i++)
        max_step = fmin(max_step, dn_waveform_get_info(waveforms[i])->max_linear_step);
    const double duration = s->end_time - s->start_time;
    const size_t step_count = (size_t)fmax(ceil(duration / max_step - 1e-6), 1);
    const double dt = duration / (double)step_count;
    for (size_t i = 0; i <= step_count; i++) {
        evaluate_inputs(s, s->start_time + (double)i * dt, inputs);
        dn_runner_step(s->runner, inputs, i ? dt : 0, outputs);
    }
}

static dn_status integrate_interval(simulation *s, double begin, double end, double *outputs,
                                    dn_error *err) {
    const dn_waveform *const *waveforms = s->options->waveforms;
    const double epsilon = 1e-12 * (fabs(end) + fabs(begin)); /* closer breakpoints coincide */
    for (s->end_time = begin; s->end_time < end;) {
        s->start_time = s->end_time;
        double next = end;
        for (size_t i = 0; waveforms && i < s->model->info.signals.input_count; i++)
            next =
                fmin(next, dn_waveform_find_next_breakpoint(waveforms[i], s->start_time + epsilon));
        s->end_time = next > end - epsilon ? end : next;
        if (s->is_adaptive)
            DN_TRY(integrate_adaptively(s, err));
        else
            integrate_with_runner(s, outputs);
    }
    return DN_OK;
}

/* The input slope is a backward difference at the end of the last interval. */
static void compute_adaptive_outputs(simulation *s, const double *inputs, double *outputs) {
    const dn_model *model = s->model;
    const double duration = (s->end_time - s->start_time) / get_time_unit(s);
    const double delta = 1e-6 * duration;
    double scaled[DN_MAX_SIGNALS] = {0}, slope[DN_MAX_SIGNALS] = {0};
    if (duration > 0) {
        evaluate_scaled_inputs(s, duration, scaled);
        evaluate_scaled_inputs(s, duration - delta, slope);
    }
    for (size_t i = 0; i < model->info.signals.input_count; i++) {
        slope[i] = duration > 0 ? (scaled[i] - slope[i]) / delta : 0;
        scaled[i] = scale_input(s, i, inputs[i]);
    }
    dn_executor_set_lane(&s->output_executor, model->system.state, 0, s->state);
    dn_executor_set_lane(&s->output_executor, model->system.inputs, 0, scaled);
    dn_executor_set_lane(&s->output_executor, model->system.input_slope, 0, slope);
    dn_executor_run(&s->output_executor, DN_SECTION_FORWARD);
    dn_executor_get_lane(&s->output_executor, model->system.output, 0, outputs);
    for (size_t i = 0; i < model->info.signals.output_count; i++) {
        const dn_scaling scaling = model->output_scalings[i];
        outputs[i] = s->instance.gain * (scaling.offset + scaling.scale * outputs[i]);
    }
}

/* `outputs` is already current, unless the inputs are discontinuous at this sample. */
static void update_runner_outputs(simulation *s, const double *inputs, double *outputs) {
    double left_limits[DN_MAX_SIGNALS];
    bool is_discontinuous = s->end_time == s->start_time;
    if (!is_discontinuous)
        evaluate_inputs(s, s->end_time, left_limits);
    for (size_t i = 0; !is_discontinuous && i < s->model->info.signals.input_count; i++)
        is_discontinuous =
            fabs(inputs[i] - left_limits[i]) > 1e-9 * s->model->input_scalings[i].scale;
    if (s->sample_index == 0)
        dn_runner_start(s->runner, s->state, inputs, outputs);
    else if (is_discontinuous)
        dn_runner_step(s->runner, inputs, 0, outputs);
    dn_runner_get_state(s->runner, s->state);
}

static void warn_at_state_limit(simulation *s) {
    for (size_t i = 0; i < s->model->info.state_count && !s->has_warned; i++) {
        s->has_warned = !(s->state[i] > s->lower_bounds[i] && s->state[i] < s->upper_bounds[i]);
        if (s->has_warned)
            dn_log_warning(&s->options->logger, "by t = %s %s",
                           dn_format_quantity(s->end_time, "s").text,
                           s->setup->state_limit_warning);
    }
}

static dn_status advance_through_breakpoints(void *context, size_t index, const double *inputs,
                                             double *outputs, dn_error *err) {
    simulation *s = context;
    const double *time = s->trace->time;
    s->sample_index = index;
    s->start_time = s->end_time = time[index];
    if (index > 0 && time[index] > time[index - 1])
        DN_TRY(integrate_interval(s, time[index - 1], time[index], outputs, err));
    (s->is_adaptive ? compute_adaptive_outputs : update_runner_outputs)(s, inputs, outputs);
    if (s->setup->state_limit_warning)
        warn_at_state_limit(s);
    return DN_OK;
}

static dn_status store_sample(void *context, size_t index, const double *inputs, double *outputs,
                              dn_error *err) {
    (void)inputs;
    simulation *s = context;
    const dn_model_info *info = &s->model->info;
    const dn_simulate_options *options = &s->options->simulation;
    if (++s->completed_count % PROGRESS_INTERVAL == 0 &&
        !dn_update_progress(&s->options->progress,
                            (double)s->completed_count / (double)s->total_count, NAN))
        return dn_fail(err, DN_ERR_CANCELLED, "%s: the simulation was cancelled at sample %zu",
                       s->trace->source, index + 1);
    if (index > 0 && index == s->warmup.end_index)
        dn_runner_set_state(s->runner, s->warmup.end_states + s->trace_index * info->state_count);
    if (options->state_observer) {
        if (!s->uses_breakpoints)
            dn_runner_get_state(s->runner, s->state);
        options->state_observer(options->observer_context, s->state);
    }
    double *const *column = s->trace->outputs;
    for (size_t i = 0; s->options->include_states && i < info->state_count; i++)
        (*column++)[index] = s->state[i];
    for (size_t i = 0; i < info->signals.output_count; i++)
        if (!isfinite(column[i][index] = outputs[i]))
            return dn_fail(err, DN_ERR_DIVERGED,
                           "%s: sample %zu: the model's output '%s' is not finite at t = %.9g s",
                           s->trace->source, index + 1, info->signals.outputs[i].name,
                           s->trace->time ? s->trace->time[index] : (double)index);
    return DN_OK;
}

static dn_status set_initial_state(simulation *s, dn_error *err) {
    const size_t state_count = s->model->info.state_count;
    const double *specified = s->options->simulation.warmup_sample_count > 0
                                  ? s->warmup.initial_states + s->trace_index * state_count
                                  : s->options->simulation.initial_state;
    for (size_t i = 0; i < state_count; i++) {
        s->state[i] = specified ? specified[i] : s->model->states[i].initial;
        if (s->uses_breakpoints &&
            (s->state[i] < s->lower_bounds[i] || s->state[i] > s->upper_bounds[i]))
            return dn_fail(err, DN_ERR_ARG, "the initial value %s=%g is outside [%g, %g]",
                           get_state_label(s, i).name, s->state[i], s->lower_bounds[i],
                           s->upper_bounds[i]);
    }
    return DN_OK;
}

static dn_status simulate_trace(simulation *s, const dn_trace *stimulus, dn_traces *out,
                                dn_error *err) {
    const size_t size = stimulus->length * sizeof(double);
    DN_TRY(dn_traces_append(out, stimulus->length, stimulus->source, &s->trace, err));
    DN_TRY(dn_trace_copy_settings(stimulus, s->trace, err));
    if (stimulus->time) {
        memcpy(s->trace->time, stimulus->time, size);
    } else {
        free(s->trace->time);
        s->trace->time = NULL;
    }
    for (size_t i = 0; i < s->model->info.signals.input_count; i++)
        memcpy(s->trace->inputs[i], stimulus->inputs[i], size);
    DN_TRY(set_initial_state(s, err));
    const dn_sample_loop loop = {s->runner, s->state,
                                 s->uses_breakpoints ? advance_through_breakpoints : NULL,
                                 store_sample, s};
    return dn_run_sample_loop(&loop, stimulus, err);
}

static dn_status select_solver(simulation *s, dn_error *err) {
    const dn_solve_options *o = s->options;
    const dn_model_info *info = &s->model->info;
    const bool requests_adaptive =
        o->solver == DN_SOLVER_ADAPTIVE || o->solver == DN_SOLVER_STIFF || o->tolerance != 0;
    if (o->tolerance != 0 && !(o->tolerance >= MIN_TOLERANCE && o->tolerance <= MAX_TOLERANCE))
        return dn_fail(err, DN_ERR_ARG, "options.tolerance=%g is outside [%g, %g]", o->tolerance,
                       MIN_TOLERANCE, MAX_TOLERANCE);
    if (requests_adaptive && (o->solver == DN_SOLVER_FIXED || o->solver == DN_SOLVER_RUNTIME))
        return dn_fail(err, DN_ERR_ARG,
                       "options.tolerance requires an adaptive solver; got options.solver=%s",
                       o->solver == DN_SOLVER_FIXED ? "fixed" : "runtime");
    if (requests_adaptive && s->model->timing.tap_count > 1)
        return dn_fail(err, DN_ERR_ARG, "a model with delays requires options.solver=fixed");
    if (o->simulation.warmup_sample_count > 0 &&
        (requests_adaptive || o->waveforms || o->include_states))
        return dn_fail(err, DN_ERR_ARG,
                       "options.warmup_sample_count=%zu requires a measured trace and the runtime "
                       "or fixed solver, and excludes options.include_states",
                       o->simulation.warmup_sample_count);
    if (o->include_states && info->state_count + info->signals.output_count > DN_MAX_SIGNALS)
        return dn_fail(err, DN_ERR_ARG,
                       "options.include_states needs %zu output columns; the maximum is %d",
                       info->state_count + info->signals.output_count, DN_MAX_SIGNALS);
    s->is_adaptive =
        info->state_count > 0 && o->simulation.warmup_sample_count == 0 &&
        (requests_adaptive || (o->solver == DN_SOLVER_AUTO && s->setup->is_physics_model));
    s->uses_breakpoints =
        s->is_adaptive || o->waveforms || (o->include_states && info->state_count > 0);

    const dn_input_interpolation requested = o->simulation.input_interpolation;
    s->holds_inputs = dn_holds_inputs(s->model, requested);
    for (size_t i = 0; o->waveforms && i < info->signals.input_count; i++)
        s->holds_inputs = (i == 0 || s->holds_inputs) &&
                          dn_waveform_get_info(o->waveforms[i])->is_piecewise_constant;
    return DN_OK;
}

static dn_status init_solver(simulation *s, dn_arena *arena, dn_error *err) {
    const dn_model *model = s->model;
    s->state = DN_NEW(arena, double, model->info.state_count);
    s->lower_bounds = DN_NEW(arena, double, model->info.state_count);
    s->upper_bounds = DN_NEW(arena, double, model->info.state_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    if (s->uses_breakpoints)
        DN_TRY(dn_system_compute_state_bounds(&model->system, model->params, s->lower_bounds,
                                              s->upper_bounds, err));
    if (!s->is_adaptive)
        return DN_OK;
    const double tolerance = s->options->tolerance > 0 ? s->options->tolerance : DEFAULT_TOLERANCE;
    DN_TRY(
        dn_adaptive_solver_init(&s->solver, &model->system, model->params, tolerance, arena, err));
    s->solver.is_stiff = s->options->solver == DN_SOLVER_STIFF;
    s->state = s->solver.state;
    const dn_requested_outputs requested = {&model->system.output, .forward_count = 1};
    DN_TRY(dn_executor_init(&s->output_executor, &model->system.graph, &requested,
                            &(dn_executor_options){DN_F64, .lane_count = 1}, arena, err));
    dn_executor_set_parameters(&s->output_executor, model->params);
    return DN_OK;
}

/* Points `stimulus` at traces without missing inputs, and estimates their initial states. */
static dn_status prepare_traces(simulation *s, dn_traces *stimulus, dn_arena *arena,
                                dn_error *err) {
    const dn_simulate_options *options = &s->options->simulation;
    const size_t value_count = stimulus->count * s->model->info.state_count;
    stimulus->traces = dn_arena_copy(arena, stimulus->traces, stimulus->count, sizeof(dn_trace));
    s->warmup.initial_states = DN_NEW(arena, double, value_count);
    s->warmup.end_states = DN_NEW(arena, double, value_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t t = 0; t < stimulus->count; t++) {
        dn_trace *trace = &stimulus->traces[t];
        s->total_count += trace->length;
        if (trace->length == 0 || trace->length < options->warmup_sample_count)
            return dn_fail(
                err, DN_ERR_DATA,
                "%s: has %zu samples, too few for the warm-up (options.warmup_sample_count=%zu)",
                trace->source, trace->length, options->warmup_sample_count);
        if (s->uses_breakpoints && !trace->time)
            return dn_fail(err, DN_ERR_DATA, "%s: options.waveforms requires a time axis",
                           trace->source);
        if (s->options->solver == DN_SOLVER_FIXED ||
            (!s->is_adaptive && !dn_select_error_control(s->model).is_supported))
            DN_TRY(dn_model_check_duration(s->model, trace, s->instance.time_scale, err));
        DN_TRY(dn_interpolate_missing_inputs(trace, &s->model->info.signals, arena, err));
    }
    return options->warmup_sample_count > 0
               ? s->setup->estimate_states(s->model, stimulus, options, &s->warmup, err)
               : DN_OK;
}

static dn_status simulate_traces(simulation *s, dn_traces stimulus, dn_traces *out, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    const dn_model_info *info = &s->model->info;
    DN_TRY(prepare_traces(s, &stimulus, &arena, err));
    DN_TRY(init_solver(s, &arena, err));
    const size_t state_column_count = s->options->include_states ? info->state_count : 0;
    out->signals = info->signals;
    out->signals.output_count += state_column_count;
    for (size_t i = 0; i < out->signals.output_count; i++)
        out->signals.outputs[i] = i < state_column_count
                                      ? get_state_label(s, i)
                                      : info->signals.outputs[i - state_column_count];
    for (s->trace_index = 0; s->trace_index < stimulus.count; s->trace_index++)
        DN_TRY(simulate_trace(s, &stimulus.traces[s->trace_index], out, err));
    return DN_OK;
}

dn_status dn_run_simulation(const dn_model *model, const dn_traces *stimulus,
                            const dn_solve_options *options, const dn_simulation_setup *setup,
                            dn_traces *out, dn_error *err) {
    simulation s = {model, options, setup, .instance = {1, 1, 0}};
    if (options->simulation.instance_parameters)
        s.instance = *options->simulation.instance_parameters;
    DN_TRY(select_solver(&s, err));
    DN_TRY(
        dn_model_check_traces(model, stimulus, options->simulation.warmup_sample_count > 0, err));
    const dn_runner_options runner_options = {
        .instance_parameters = &s.instance,
        .input_interpolation = s.holds_inputs ? DN_INTERPOLATION_HOLD : DN_INTERPOLATION_LINEAR,
        .fixed_steps = options->solver == DN_SOLVER_FIXED};
    DN_TRY(dn_runner_create(model, &runner_options, &s.runner, err)); /* validates s.instance */
    const dn_status status = simulate_traces(&s, *stimulus, out, err);
    dn_runner_destroy(s.runner);
    return status;
}

size_t dn_get_default_warmup(const dn_model *model, const dn_traces *traces) {
    size_t sample_count = model->info.warmup_sample_count;
    for (size_t t = 0; t < traces->count; t++)
        if (traces->traces[t].length / 2 < sample_count)
            sample_count = traces->traces[t].length / 2;
    return sample_count;
}
