/* simulate.c: the public entry points of runtime/simulation.c. They add the warm-up estimator, a
 * physics model's state names, the waveforms of tables and the measurement set-up. */
#include "dynode/solve.h"

#include "physics/catalog.h"
#include "physics/definition.h"
#include "runtime/simulation.h"
#include "training/input_smoothing.h"
#include "training/measurement_setup.h"
#include "training/preprocessing.h"
#include "training/warmup.h"
#include "training/waveform_expansion.h"

#include <string.h>

static dn_status simulate_waveforms(const dn_model *model, const dn_traces *stimulus,
                                    const dn_solve_options *options, dn_traces *out,
                                    dn_error *err) {
    dn_simulation_setup setup = {.estimate_states = dn_estimate_initial_states};
    DN_SCOPED_ARENA(arena);
    const dn_physics_definition *definition;
    DN_TRY(dn_parse_model_definition(model, &arena, &definition, err));
    if (definition) {
        setup.is_physics_model = true;
        setup.state_limit_warning = definition->state_limit_warning;
        for (size_t i = 0; i < DN_MAX_PHYSICS_STATES; i++)
            setup.state_names[i] = definition->states[i].label;
    }
    return dn_run_simulation(model, stimulus, options, &setup, out, err);
}

typedef struct {
    const dn_simulate_options *options;
    dn_row_expansion expansion;
    size_t sample_index;
} read_observer;

static void observe_reads(void *context, const double *state) {
    read_observer *observer = context;
    if (observer->sample_index++ % observer->expansion.sample_count ==
        observer->expansion.read_offset)
        observer->options->state_observer(observer->options->observer_context, state);
}

/* Reduces `result`, the simulated waveform of `rows`, to its reads. */
static dn_status keep_reads(dn_trace *result, const dn_signals *signals, const dn_trace *rows,
                            dn_row_expansion expansion, dn_error *err) {
    result->length = rows->length;
    if (rows->time) {
        memcpy(result->time, rows->time, rows->length * sizeof(double));
    } else {
        free(result->time);
        result->time = NULL;
    }
    for (size_t i = 0; i < signals->input_count; i++)
        memcpy(result->inputs[i], rows->inputs[i], rows->length * sizeof(double));
    for (size_t i = 0; i < signals->output_count; i++)
        for (size_t k = 0; k < rows->length; k++)
            result->outputs[i][k] =
                result->outputs[i][k * expansion.sample_count + expansion.read_offset];
    return dn_trace_copy_settings(rows, result, err);
}

static dn_status simulate_rows(const dn_model *model, const dn_traces *rows,
                               const dn_solve_options *options, dn_traces *out, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    read_observer observer = {&options->simulation, dn_get_row_expansion(rows)};
    dn_traces waveforms = *rows;
    if (!(waveforms.traces = dn_arena_copy(&arena, rows->traces, rows->count, sizeof(dn_trace))))
        return dn_fail_out_of_memory(err);
    for (size_t t = 0; t < rows->count; t++)
        DN_TRY(dn_expand_to_waveform(&waveforms.traces[t], &rows->signals, observer.expansion,
                                     &arena, err));
    dn_solve_options expanded = *options;
    expanded.simulation.warmup_sample_count *= observer.expansion.sample_count;
    if (options->simulation.state_observer) {
        expanded.simulation.state_observer = observe_reads;
        expanded.simulation.observer_context = &observer;
    }
    const size_t first_index = out->count;
    DN_TRY(simulate_waveforms(model, &waveforms, &expanded, out, err));
    for (size_t t = 0; t < rows->count; t++)
        DN_TRY(keep_reads(&out->traces[first_index + t], &out->signals, &rows->traces[t],
                          observer.expansion, err));
    return DN_OK;
}

static dn_status simulate_traces(const dn_model *model, const dn_traces *stimulus,
                                 const dn_solve_options *options, dn_traces *out, dn_error *err) {

    bool is_expanded = false;
    for (const dn_trace *trace = stimulus->traces; trace < stimulus->traces + stimulus->count;
         trace++)
        is_expanded |=
            trace->kind != DN_TRACE_WAVEFORM || (!trace->time && model->info.state_count > 0);
    return (is_expanded ? simulate_rows : simulate_waveforms)(model, stimulus, options, out, err);
}

/* Reproduces the measurement, not the device alone. The device of the training traces was less worn
 * at their start than in its default state. */
static dn_status simulate_measurement(const dn_model *model, const dn_traces *measured,
                                      const dn_solve_options *options, dn_traces *out,
                                      dn_error *err) {
    DN_SCOPED_ARENA(arena);
    const dn_measurement_setup *setup = &model->info.setup;
    dn_model device = *model;
    dn_traces stimulus = *measured;
    device.states =
        dn_arena_copy(&arena, model->states, model->info.state_count, sizeof *model->states);
    stimulus.traces = dn_arena_copy(&arena, measured->traces, measured->count, sizeof(dn_trace));
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    if (model->has_wear_state &&
        dn_compute_data_checksum(measured) == model->info.provenance.data_checksum) {
        dn_state_info *wear = &device.states[model->info.state_count - 1];
        wear->initial = wear->minimum;
    }
    for (size_t t = 0; setup->voltage_noise > 0 && t < stimulus.count; t++)
        DN_TRY(dn_smooth_input(&stimulus.traces[t], &arena, err));
    const size_t first_index = out->count;
    DN_TRY(simulate_traces(&device, &stimulus, options, out, err));
    const size_t column = out->signals.output_count - model->info.signals.output_count;
    for (size_t t = 0; t < measured->count; t++) {
        const dn_trace *trace = &measured->traces[t], *result = &out->traces[first_index + t];
        memcpy(result->inputs[0], trace->inputs[0], trace->length * sizeof(double));
        dn_apply_measurement_setup(setup, trace, result->outputs[column]);
    }
    return DN_OK;
}

dn_status dn_solve_model(const dn_model *model, const dn_traces *stimulus,
                         const dn_solve_options *options, dn_traces *out, dn_error *err) {
    const dn_solve_options defaults = {0};
    options = options ? options : &defaults;
    DN_TRY(dn_model_check_traces(model, stimulus, false, err));
    const bool is_measurement = stimulus->signals.output_count > 0 && !options->waveforms;
    return (is_measurement ? simulate_measurement : simulate_traces)(model, stimulus, options, out,
                                                                     err);
}

dn_status dn_simulate(const dn_model *model, const dn_traces *stimulus,
                      const dn_simulate_options *options, dn_traces *out, dn_error *err) {
    dn_solve_options solve = {.solver = DN_SOLVER_RUNTIME};
    if (options)
        solve.simulation = *options;
    return dn_solve_model(model, stimulus, &solve, out, err);
}
