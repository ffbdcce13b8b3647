/* pulse_tape.c: recording a device's steps, its reading and their gradient on one tape. */
#include "reservoir/training/pulse_tape.h"

#include "autodiff/slot_allocation.h"
#include "dynode/error.h"
#include "model/drawn_states.h"
#include "reservoir/engine/device_array.h"
#include "solvers/step.h"

#include <string.h>

enum {
    MAX_SUBSTEPS = 32,
    MAX_GRADING = 18,
    GRADING_INCREMENT = 3,
    MAX_DELAYED_PULSES = 256,
    DRAWN_DEVICE_COUNT = 512
};
/* RMS differences from the back end, as fractions of half the reading range. */
static const double target_error = 0.004, max_error = 0.2;

typedef struct {
    dn_graph *graph;
    const dn_device_array *array;
    dn_feature_model feature;
    dn_value_range reading_range;
    int substep_count, history_count;
    int grading; /* the logarithm of the ratio of the substep sizes at an interval's two ends */
    bool uses_jit;
    size_t device_count;
    const double *rest_states;
    dn_value node_arguments, arguments;
} pulse_recorder;

static dn_value record_affine(dn_graph *graph, double factor, dn_value value, double term) {
    return dn_record_add_constant(graph, dn_record_mul_constant(graph, factor, value), term);
}

static dn_value get_argument(const pulse_recorder *r, int row) {
    return dn_value_get_element(r->arguments, row);
}

static dn_value get_node_argument(const pulse_recorder *r, int row) {
    return dn_value_get_element(r->node_arguments, row);
}

static dn_value record_level(const pulse_recorder *r) {
    return record_affine(r->graph, (r->array->high_level - r->array->low_level) / 2,
                         get_argument(r, DN_PULSE_ACTIVATION),
                         (r->array->high_level + r->array->low_level) / 2);
}

static dn_value record_device_level(const pulse_recorder *r, dn_value level) {
    return dn_record_mul(r->graph,
                         dn_record_add(r->graph, level, get_node_argument(r, DN_NODE_OFFSET)),
                         get_node_argument(r, DN_NODE_LEVEL_SCALE));
}

/* The levels of earlier pulses, latest first. */
static dn_value get_history(const pulse_recorder *r) {
    return dn_value_slice(r->arguments, r->arguments.width - r->history_count, r->history_count);
}

static double compute_tap_delay(const dn_device_array *array, int tap) {
    const dn_timing *timing = &array->model->timing;
    return tap ? tap * timing->tap_stride * timing->grid_interval * (double)array->slot_count /
                     array->step_duration
               : 0;
}

/* The model's scaled inputs at `phase`, in slot durations from the start of the pulse. */
static dn_value record_inputs(const pulse_recorder *r, double phase) {
    const dn_model *model = r->feature.model;
    const int age = (int)-floor(phase);
    dn_value level = phase + age >= r->array->duty_cycle
                         ? dn_record_constant(r->graph, r->array->rest_level)
                     : age ? dn_value_get_element(get_history(r), age - 1)
                           : record_level(r);
    const dn_scaling *scalings = model->input_scalings;
    dn_value inputs = record_affine(r->graph, 1 / scalings->scale, record_device_level(r, level),
                                    -scalings->offset / scalings->scale);
    for (size_t i = 1; i < model->info.signals.input_count; i++)
        inputs = dn_record_concat_pair(
            r->graph, inputs,
            dn_record_constant(r->graph, (dn_get_held_input(model, i) - scalings[i].offset) /
                                             scalings[i].scale));
    return inputs;
}

/* The fraction of an interval that precedes `substep`. After an edge, a state may relax on time
 * scales that span decades, which substeps of geometrically growing size resolve. */
static double compute_substep_start(const pulse_recorder *r, int substep) {
    const double fraction = (double)substep / r->substep_count;
    return r->grading > 0 ? expm1(r->grading * fraction) / expm1(r->grading) : fraction;
}

static dn_value record_interval(const pulse_recorder *r, dn_value state, int duration_row,
                                double first_phase, double last_phase) {
    const dn_model *model = r->feature.model;
    for (int substep = 0; state.width && substep < r->substep_count; substep++) {
        const double start = compute_substep_start(r, substep),
                     end = compute_substep_start(r, substep + 1);
        const double phase = first_phase + (last_phase - first_phase) * (start + end) / 2;
        const dn_value step_size = dn_record_mul_constant(
            r->graph, (end - start) / model->time_unit, get_node_argument(r, duration_row));
        dn_value inputs = {0};
        for (int tap = 0; tap < model->timing.tap_count; tap++)
            inputs = dn_record_concat_pair(
                r->graph, inputs, record_inputs(r, phase - compute_tap_delay(r->array, tap)));
        state = dn_record_step(r->graph, &model->system,
                               &(dn_step_inputs){state, step_size, inputs, inputs});
    }
    return state;
}

/* Works in units of half the reading range, in which a float cannot underflow. */
static dn_value record_reading(const pulse_recorder *r, dn_value state) {
    dn_graph *g = r->graph;
    const dn_model *model = r->feature.model;
    const dn_read_noise noise = dn_device_array_get_noise(r->array);
    const double unit = (r->reading_range.maximum - r->reading_range.minimum) / 2;
    const dn_value outputs =
        dn_record_system_value(g, &model->system, model->system.output,
                               (dn_system_point){.state = state, .inputs = record_inputs(r, 0)});
    dn_value reading =
        record_affine(g, model->output_scalings->scale / unit, dn_value_get_element(outputs, 0),
                      model->output_scalings->offset / unit);
    reading = dn_record_mul(g, reading, get_node_argument(r, DN_NODE_GAIN));
    if (r->feature.multiplies_by_voltage)
        reading = dn_record_mul(g, reading, record_device_level(r, record_level(r)));
    const dn_value relative = dn_record_mul_constant(g, noise.relative, reading);
    const dn_value deviation =
        dn_record_max(g, dn_record_max(g, relative, dn_record_mul_constant(g, -1, relative)),
                      dn_record_constant(g, noise.floor / unit));
    reading =
        dn_record_add(g, reading, dn_record_mul(g, deviation, get_argument(r, DN_PULSE_NOISE)));
    return dn_record_add_constant(g, reading, dn_map_to_signed_unit(r->reading_range, 0));
}

static dn_value record_pulse(const pulse_recorder *r) {
    const double duty_cycle = r->array->duty_cycle;
    dn_value state =
        dn_value_slice(r->arguments, DN_PULSE_STATE, r->feature.model->system.state.width);
    state = record_interval(r, state, DN_NODE_ON_DURATION, 0, duty_cycle);
    const dn_value reading = record_reading(r, state);
    if (duty_cycle < 1 && !r->array->is_memoryless)
        state = record_interval(r, state, DN_NODE_REST_DURATION, duty_cycle, 1);
    dn_value results = dn_record_concat_pair(r->graph, reading, state);
    if (r->history_count) {
        const dn_value parts[] = {results, record_level(r),
                                  dn_value_slice(get_history(r), 0, r->history_count - 1)};
        results = dn_record_concat(r->graph, parts, DN_ARRAY_LENGTH(parts));
    }
    return results;
}

static dn_status compile_program(dn_pulse_tape *tape, const pulse_recorder *r,
                                 const dn_value *values, size_t count, dn_arena *arena,
                                 dn_executor *executor, dn_error *err) {
    DN_TRY(dn_executor_init(
        executor, r->graph, &(dn_requested_outputs){.forward = values, .forward_count = count},
        &(dn_executor_options){DN_F32, (int)tape->lane_count, .uses_jit = r->uses_jit}, arena,
        err));
    dn_program_reuse_slots(&executor->program, values, count);
    dn_executor_set_parameters(executor, r->feature.model->params);
    const size_t *offsets = executor->program.section_offsets;
    for (size_t i = offsets[DN_SECTION_FORWARD]; i < offsets[DN_SECTION_FORWARD + 1]; i++) {
        const dn_op *op = &executor->program.ops[i];
        const bool is_transcendental =
            (op->code >= DN_OP_EXP && op->code <= DN_OP_SOFTPLUS) || op->code == DN_OP_DENSE_TANH;
        tape->cost += op->width * (1 + op->inner / 2.0 + (is_transcendental ? 8 : 0));
    }
    return DN_OK;
}

static void fill_row(float *arguments, size_t row, size_t lane_count, double value) {
    for (size_t lane = 0; lane < lane_count; lane++)
        arguments[row * lane_count + lane] = (float)value;
}

/* Prepares the arguments for noise-free pulses on the nodes of the probe, at rest. */
static void set_probe_arguments(const dn_pulse_tape *tape, const dn_device_array *array,
                                float *node_arguments, float *arguments) {
    const size_t lane_count = tape->lane_count;
    const double period = array->step_duration / (double)array->slot_count;
    fill_row(node_arguments, DN_NODE_GAIN, lane_count, 1);
    fill_row(node_arguments, DN_NODE_LEVEL_SCALE, lane_count, 1);
    fill_row(node_arguments, DN_NODE_ON_DURATION, lane_count, period * array->duty_cycle);
    fill_row(node_arguments, DN_NODE_REST_DURATION, lane_count, period * (1 - array->duty_cycle));
    for (size_t i = 0; i < tape->state_count; i++)
        for (size_t lane = 0; lane < lane_count; lane++)
            arguments[(DN_PULSE_STATE + i) * lane_count + lane] =
                (float)tape->rest_states[lane % DN_PROBE_NODES * tape->state_count + i];
}

/* Builds the tape with r.substep_count, and stores its RMS difference from `probe` in *error. */
static dn_status build_tape(dn_pulse_tape *tape, pulse_recorder r, const dn_probe_response *probe,
                            size_t lane_count, dn_arena *arena, double *error, dn_error *err) {
    DN_SCOPED_GRAPH(graph);
    const int state_count = r.feature.model->system.state.width + r.history_count;
    *tape =
        (dn_pulse_tape){lane_count,
                        (size_t)state_count,
                        r.history_count > 0,
                        .device_count = r.device_count,
                        .first_drawn_state = dn_has_drawn_states(r.feature.model)
                                                 ? (size_t)dn_count_device_states(r.feature.model)
                                                 : (size_t)state_count,
                        .rest_states = r.rest_states};
    r.graph = &graph;
    tape->arguments = r.arguments = dn_record_input(&graph, DN_PULSE_STATE + state_count);
    tape->node_arguments = r.node_arguments = dn_record_input(&graph, DN_NODE_ROW_COUNT);
    tape->seeds = dn_record_input(&graph, 1 + state_count);
    tape->results = record_pulse(&r);
    dn_value gradients[] = {
        dn_value_slice(r.node_arguments, 0, DN_GRADIENT_ACTIVATION),
        dn_value_slice(r.arguments, DN_PULSE_ACTIVATION, r.arguments.width - DN_PULSE_ACTIVATION)};
    dn_record_reverse_sweep(&graph, tape->results, tape->seeds, gradients,
                            DN_ARRAY_LENGTH(gradients), NULL);
    tape->gradient = dn_record_concat(&graph, gradients, DN_ARRAY_LENGTH(gradients));
    DN_TRY(compile_program(tape, &r,
                           (dn_value[]){tape->node_arguments, tape->arguments, tape->results}, 3,
                           arena, &tape->forward, err));
    DN_TRY(compile_program(
        tape, &r, (dn_value[]){tape->node_arguments, tape->arguments, tape->seeds, tape->gradient},
        4, arena, &tape->reverse, err));

    float *node_arguments = DN_NEW(arena, float, DN_NODE_ROW_COUNT *lane_count);
    float *arguments = DN_NEW(arena, float, (size_t)r.arguments.width *lane_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    set_probe_arguments(tape, r.array, node_arguments, arguments);
    double squared_error = 0;
    for (size_t pulse = 0; pulse < DN_PROBE_PULSES; pulse++) {
        for (size_t node = 0; node < DN_PROBE_NODES; node++)
            arguments[DN_PULSE_ACTIVATION * lane_count + node] =
                (float)probe->activations[pulse][node];
        const float *results = dn_pulse_tape_run(tape, node_arguments, arguments);
        for (size_t node = 0; node < DN_PROBE_NODES; node++)
            squared_error += pow(results[node] - dn_map_to_signed_unit(
                                                     r.reading_range, probe->readings[pulse][node]),
                                 2);
        if (!r.array->is_memoryless)
            memcpy(arguments + DN_PULSE_STATE * lane_count, results + lane_count,
                   tape->state_count * lane_count * sizeof(float));
    }
    *error = sqrt(squared_error / (DN_PROBE_PULSES * DN_PROBE_NODES));
    return DN_OK;
}

/* Sets r->grading to the value with the lowest *error [out]. */
static dn_status select_grading(pulse_recorder *r, const dn_probe_response *probe, double *error,
                                dn_error *err) {
    const int max_grading = r->substep_count > 1 ? MAX_GRADING : 0;
    pulse_recorder trial = *r;
    *error = INFINITY;
    for (trial.grading = 0; trial.grading <= max_grading; trial.grading += GRADING_INCREMENT) {
        DN_SCOPED_ARENA(scratch);
        dn_pulse_tape tape;
        double trial_error;
        DN_TRY(build_tape(&tape, trial, probe, DN_PROBE_NODES, &scratch, &trial_error, err));
        if (trial_error < *error) {
            *error = trial_error;
            r->grading = trial.grading;
        }
    }
    return DN_OK;
}

/* Doubling the substeps doubles the cost, so it must reduce the error by a third, and the accepted
 * error grows with their number. */
static dn_status select_substeps(pulse_recorder *r, const dn_probe_response *probe, dn_error *err) {
    double min_error = INFINITY;
    pulse_recorder trial = *r;
    for (trial.substep_count = 1; trial.substep_count <= MAX_SUBSTEPS &&
                                  min_error > target_error * fmax(1, r->substep_count / 2.0);
         trial.substep_count *= 2) {
        double error;
        DN_TRY(select_grading(&trial, probe, &error, err));
        if (error < min_error / 1.5) {
            min_error = error;
            *r = trial;
        }
    }
    if (min_error <= max_error)
        return DN_OK;
    return dn_fail(err, DN_ERR_DIVERGED,
                   "cannot train through the %s model: %d substeps do not resolve its pulses at "
                   "options.step_duration=%g s; reduce it",
                   dn_device_array_get_name(r->array), MAX_SUBSTEPS, r->array->step_duration);
}

/* The first devices are those of the probe. */
static dn_status compute_rest_states(pulse_recorder *r, dn_arena *arena, dn_error *err) {
    r->device_count = dn_has_drawn_states(r->feature.model) ? DRAWN_DEVICE_COUNT : DN_PROBE_NODES;
    const dn_device_array nominal = dn_device_array_select_nominal_nodes(r->array, r->device_count);
    const size_t model_count = r->feature.model->info.state_count,
                 system_count = (size_t)r->feature.model->system.state.width,
                 count = system_count + (size_t)r->history_count;
    double *model_states = DN_NEW(arena, double, r->device_count *model_count),
           *states = DN_NEW(arena, double, r->device_count *count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(dn_device_array_compute_rest_states(&nominal, 0, model_states, err));
    for (size_t i = 0; i < r->device_count * count; i++)
        states[i] = i % count < system_count ? model_states[i / count * model_count + i % count]
                                             : nominal.rest_level;
    r->rest_states = states;
    return DN_OK;
}

dn_status dn_pulse_tape_init(dn_pulse_tape *tape, const dn_device_array *array,
                             dn_value_range reading_range, size_t lane_count, dn_arena *arena,
                             dn_error *err) {
    const double history_count = ceil(compute_tap_delay(array, array->model->timing.tap_count - 1));
    if (history_count > MAX_DELAYED_PULSES)
        return dn_fail(err, DN_ERR_ARG,
                       "the model's delays span %g pulses, above the limit of %d for training; "
                       "increase options.step_duration",
                       history_count, MAX_DELAYED_PULSES);
    pulse_recorder r = {
        .array = array, .reading_range = reading_range, .history_count = (int)history_count};
    DN_TRY(dn_device_array_select_feature_model(array, &r.feature, err));
    DN_SCOPED_MODEL converted_model = r.feature.converted_model;
    dn_probe_response probe;
    double error;
    DN_TRY(dn_probe_coupled_array(array, NULL, &probe, err));
    DN_TRY(compute_rest_states(&r, arena, err));
    DN_TRY(select_substeps(&r, &probe, err));
    r.uses_jit = true;
    return build_tape(tape, r, &probe, lane_count, arena, &error, err);
}

const float *dn_pulse_tape_run(dn_pulse_tape *tape, const float *node_arguments,
                               const float *arguments) {
    dn_executor_load_value(&tape->forward, tape->node_arguments, node_arguments);
    dn_executor_load_value(&tape->forward, tape->arguments, arguments);
    dn_executor_run(&tape->forward, DN_SECTION_FORWARD);
    return dn_executor_get_buffer(&tape->forward, tape->results);
}

const float *dn_pulse_tape_backpropagate(dn_pulse_tape *tape, const float *node_arguments,
                                         const float *arguments, const float *seeds) {
    dn_executor_load_value(&tape->reverse, tape->node_arguments, node_arguments);
    dn_executor_load_value(&tape->reverse, tape->arguments, arguments);
    dn_executor_load_value(&tape->reverse, tape->seeds, seeds);
    dn_executor_run(&tape->reverse, DN_SECTION_FORWARD);
    return dn_executor_get_buffer(&tape->reverse, tape->gradient);
}
