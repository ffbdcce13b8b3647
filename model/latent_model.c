/* latent_model.c: recording a model's equations again, under latent factors and loadings. */
#include "model/latent_model.h"

#include "dynode/error.h"

#include <string.h>

enum { LATENT_COUNT = DN_DEVICE_LATENT_COUNT };
static const double NEGLIGIBLE_RATE = 1e-25; /* per time unit; keeps a logarithm finite */

/* The first of op->width parameters that have loadings, or -1. */
static int find_loaded_parameters(const dn_op *op) {
    if (op->code == DN_OP_DENSE || op->code == DN_OP_DENSE_TANH)
        return op->offset + op->inner * op->width;
    return op->code == DN_OP_PARAM ? op->offset : -1;
}

static bool is_first_use(const dn_graph *graph, const dn_op *op) {
    const dn_op *earlier = graph->ops;
    while (find_loaded_parameters(earlier) != find_loaded_parameters(op))
        earlier++;
    return earlier == op && find_loaded_parameters(op) >= 0;
}

/* The packed loadings are a matrix [latent][width] for each operation, in the order of the
 * parameters. Returns the number that belong to parameters below `limit`. */
static int count_loadings_below(const dn_graph *graph, int limit) {
    int count = 0;
    for (const dn_op *op = graph->ops; op < graph->ops + graph->op_count; op++) {
        const int first = find_loaded_parameters(op);
        if (first >= 0 && first < limit && is_first_use(graph, op))
            count += LATENT_COUNT * op->width;
    }
    return count;
}

size_t dn_count_loadings(const dn_model *model) {
    return (size_t)count_loadings_below(&model->system.graph, model->system.graph.parameter_count);
}

static void copy_loadings(const dn_graph *graph, const double *source, double *destination,
                          bool is_source_packed) {
    for (const dn_op *op = graph->ops; op < graph->ops + graph->op_count; op++) {
        const int first = find_loaded_parameters(op);
        const int offset = first < 0 ? 0 : count_loadings_below(graph, first);
        for (int i = 0; first >= 0 && i < LATENT_COUNT * op->width; i++) {
            const int unpacked = (first + i % op->width) * LATENT_COUNT + i / op->width;
            if (is_source_packed)
                destination[unpacked] = source[offset + i];
            else
                destination[offset + i] = source[unpacked];
        }
    }
}

void dn_unpack_loadings(const dn_model *model, const double *packed, double *loadings) {
    copy_loadings(&model->system.graph, packed, loadings, true);
}

/* Fills `loaded` with the operations of `graph`, in the same slots, and returns the new input that
 * the loadings multiply. */
static dn_value record_loaded_graph(dn_graph *loaded, const dn_graph *graph) {
    loaded->slot_count = graph->slot_count;
    loaded->parameter_count =
        graph->parameter_count + count_loadings_below(graph, graph->parameter_count);
    const dn_value latents = dn_record_input(loaded, LATENT_COUNT);
    for (const dn_op *op = graph->ops; op < graph->ops + graph->op_count; op++) {
        const int first = find_loaded_parameters(op);
        if (first < 0) {
            dn_graph_append_op(loaded, *op);
            continue;
        }
        dn_op affine = *op;
        affine.code = op->code == DN_OP_DENSE_TANH ? DN_OP_DENSE : op->code;
        affine.out = dn_graph_reserve_slots(loaded, op->width).slot;
        dn_graph_append_op(loaded, affine);
        const dn_value shift = dn_record_op(
            loaded,
            (dn_op){DN_OP_LINEAR, .width = op->width, .a = latents.slot, .inner = LATENT_COUNT,
                    .offset = graph->parameter_count + count_loadings_below(graph, first)});
        const dn_value sum = dn_record_add(loaded, dn_op_get_result(&affine), shift);
        dn_graph_append_op(loaded, (dn_op){op->code == DN_OP_DENSE_TANH ? DN_OP_TANH : DN_OP_COPY,
                                           op->out, op->width, sum.slot});
    }
    return latents;
}

dn_value dn_record_matrix_product(dn_graph *g, const double *matrix, int row_count,
                                  dn_value vector) {
    dn_value rows[LATENT_COUNT];
    for (int i = 0; i < row_count; i++)
        rows[i] = dn_record_sum(
            g, dn_record_mul(g, dn_record_constants(g, matrix + i * vector.width, vector.width),
                             vector));
    return dn_record_concat(g, rows, (size_t)row_count);
}

static dn_value record_physical_input(dn_model *model, int index) {
    dn_graph *g = &model->system.graph;
    const dn_scaling scaling = model->input_scalings[index];
    return dn_record_add_constant(
        g,
        dn_record_mul_constant(g, scaling.scale, dn_value_get_element(model->system.inputs, index)),
        scaling.offset);
}

dn_value dn_record_drive(dn_model *model) {
    dn_graph *g = &model->system.graph;
    dn_value drive = record_physical_input(model, 0);
    if (model->variation.drive.is_differential)
        drive = dn_record_sub(g, drive, record_physical_input(model, 1));
    return dn_record_mul_constant(g, model->variation.drive.polarity, drive);
}

static dn_value record_polar_latent(dn_model *model, dn_value latents, int forward, int reverse) {
    if (!model->variation.drive.is_bipolar)
        return dn_value_get_element(latents, forward);
    return dn_record_select(&model->system.graph, dn_record_drive(model),
                            dn_value_get_element(latents, forward),
                            dn_value_get_element(latents, reverse));
}

/* Multiplies the physical values of the first `count` of `signals` by `factor`. */
static dn_value record_physical_product(dn_graph *g, dn_value signals, const dn_scaling *scalings,
                                        int count, dn_value factor) {
    dn_value products = {0};
    for (int i = 0; i < count; i++) {
        const double shift = scalings[i].offset / scalings[i].scale;
        const dn_value shifted = dn_record_add_constant(g, dn_value_get_element(signals, i), shift);
        products = dn_record_concat_pair(
            g, products, dn_record_add_constant(g, dn_record_mul(g, shifted, factor), -shift));
    }
    return dn_record_concat_pair(g, products,
                                 dn_value_slice(signals, count, signals.width - count));
}

static dn_value record_gain(dn_graph *g, const dn_latent_equations *equations, dn_value state) {
    const dn_value low = dn_value_get_element(equations->latents, DN_LATENT_LOW_GAIN),
                   high = dn_value_get_element(equations->latents, DN_LATENT_HIGH_GAIN);
    if (state.width == 0)
        return dn_record_unary(g, DN_OP_EXP, high);
    state.width = state.width < DN_MAX_LEVEL_STATES ? state.width : DN_MAX_LEVEL_STATES;
    dn_value level =
        dn_record_add_constant(g, dn_record_matrix_product(g, equations->level->weights, 1, state),
                               equations->level->offset);
    level = dn_record_min(g, dn_record_max(g, level, dn_record_constant(g, 0)),
                          dn_record_constant(g, 1));
    return dn_record_unary(
        g, DN_OP_EXP, dn_record_add(g, low, dn_record_mul(g, level, dn_record_sub(g, high, low))));
}

typedef struct {
    dn_model *result;
    const dn_model *model;
    const dn_latent_equations *equations;
    const dn_graph *callee;
    dn_value callee_latents;
    dn_value state; /* the leading states of `result`, which are those of `model` */
} latent_recorder;

static dn_value record_original(const latent_recorder *r, dn_value value, dn_value inputs) {
    const dn_system *original = &r->model->system;
    const dn_binding bindings[] = {
        {original->state, r->state},
        {original->inputs, inputs},
        {original->input_slope, r->result->system.input_slope},
        {r->callee_latents, dn_value_slice(r->equations->latents, 0, r->callee_latents.width)}};
    dn_record_call(&r->result->system.graph, r->callee, bindings, DN_ARRAY_LENGTH(bindings), &value,
                   1);
    return value;
}

static dn_value record_zeros(dn_graph *g, int width) {
    return width ? dn_record_broadcast(g, dn_record_constant(g, 0), width) : (dn_value){0};
}

static void record_dynamics(const latent_recorder *r, dn_value inputs) {
    dn_system *system = &r->result->system;
    dn_graph *g = &system->graph;
    const dn_system *original = &r->model->system;
    const dn_latent_equations *equations = r->equations;
    const dn_value added =
        dn_value_slice(system->state, r->state.width, system->state.width - r->state.width);
    const dn_value log_factor = record_polar_latent(r->result, equations->latents,
                                                    DN_LATENT_FORWARD_RATE, DN_LATENT_REVERSE_RATE);
    if (system->stepper != DN_STEPPER_EXPONENTIAL) {
        system->derivative =
            dn_record_concat_pair(g,
                                  dn_record_mul(g, record_original(r, original->derivative, inputs),
                                                dn_record_unary(g, DN_OP_EXP, log_factor)),
                                  record_zeros(g, added.width));
        return;
    }
    dn_value steady_state = {0}, log_rate = {0}, derivative = {0};
    if (r->state.width) {
        steady_state = record_original(r, original->steady_state, inputs);
        log_rate = dn_record_add(g, record_original(r, original->log_rate, inputs), log_factor);
        derivative = dn_record_mul(g, dn_record_unary(g, DN_OP_EXP, log_rate),
                                   dn_record_sub(g, steady_state, r->state));
    }
    dn_value added_steady_state = added, added_log_rate = record_zeros(g, added.width),
             added_derivative = added_log_rate;
    if (equations->rate.width) {
        added_steady_state = equations->steady_state;
        added_log_rate = dn_record_unary(
            g, DN_OP_LOG, dn_record_add_constant(g, equations->rate, NEGLIGIBLE_RATE));
        added_derivative =
            dn_record_mul(g, equations->rate, dn_record_sub(g, added_steady_state, added));
    }
    system->steady_state = dn_record_concat_pair(g, steady_state, added_steady_state);
    system->log_rate = dn_record_concat_pair(g, log_rate, added_log_rate);
    system->derivative = dn_record_concat_pair(g, derivative, added_derivative);
}

static void record_outputs(const latent_recorder *r, dn_value inputs) {
    dn_model *result = r->result;
    dn_system *system = &result->system;
    dn_graph *g = &system->graph;
    const dn_value gain = record_gain(g, r->equations, r->state);
    const dn_value outputs = record_original(r, r->model->system.output, inputs);
    if (!r->model->charge.width) {
        system->output = record_physical_product(g, outputs, result->output_scalings, 1, gain);
        return;
    }
    result->charge = dn_record_mul(g, gain, record_original(r, r->model->charge, inputs));
    result->conduction = dn_record_mul(g, gain, record_original(r, r->model->conduction, inputs));
    const dn_value current = dn_record_charge_current(result, r->state.width);
    system->output =
        dn_record_concat_pair(g, current, dn_value_slice(outputs, 1, outputs.width - 1));
}

dn_status dn_begin_latent_model(const dn_model *model, int added_count, dn_model **out,
                                dn_error *err) {
    *out = NULL;
    if (model->info.parameters || model->timing.tap_count > 1 || model->states_are_taps ||
        model->system.lower_bound.width || model->system.upper_bound.width)
        return dn_fail(err, DN_ERR_ARG, "variation requires a neural model without delays");
    DN_TRY(dn_model_copy(model, out, err));
    dn_system *system = &(*out)->system;
    dn_graph_free(&system->graph);
    *system = (dn_system){.graph.parameter_count = model->system.graph.parameter_count,
                          .stepper = model->system.state.width == 0 && added_count > 0
                                         ? DN_STEPPER_EXPONENTIAL
                                         : model->system.stepper};
    dn_model_declare_inputs(*out, model->system.state.width + added_count);
    return DN_OK;
}

dn_status dn_finish_latent_model(dn_model *result, const dn_model *model,
                                 const dn_latent_equations *equations, dn_error *err) {
    DN_SCOPED_GRAPH(loaded);
    dn_system *system = &result->system;
    dn_graph *g = &system->graph;
    latent_recorder r = {result, model, equations, &model->system.graph,
                         .state = dn_value_slice(system->state, 0, model->system.state.width)};
    if (equations->loadings) {
        r.callee_latents = record_loaded_graph(&loaded, &model->system.graph);
        r.callee = &loaded;
    }
    const dn_value drive_factor =
        dn_record_unary(g, DN_OP_EXP,
                        record_polar_latent(result, equations->latents, DN_LATENT_FORWARD_DRIVE,
                                            DN_LATENT_REVERSE_DRIVE));
    const dn_value inputs =
        record_physical_product(g, system->inputs, result->input_scalings,
                                1 + result->variation.drive.is_differential, drive_factor);
    if (system->state.width)
        record_dynamics(&r, inputs);
    /* The factor moves the switching voltages; without states, it stretches the curve. */
    record_outputs(&r, r.state.width ? system->inputs : inputs);
    DN_TRY(dn_model_allocate_arrays(result, err));
    memcpy(result->params, model->params, model->info.parameter_count * sizeof(double));
    memcpy(result->states, model->states, model->info.state_count * sizeof(dn_state_info));
    if (equations->loadings)
        copy_loadings(&model->system.graph, equations->loadings,
                      result->params + model->info.parameter_count, false);
    result->variation.devices.loadings = NULL; /* its size follows the parameter count */
    return DN_OK;
}

dn_status dn_create_instance_model(const dn_model *model, const dn_device_distribution *devices,
                                   const double *mean, dn_model **out, dn_error *err) {
    *out = NULL;
    DN_SCOPED_MODEL result = NULL;
    DN_TRY(dn_begin_latent_model(model, LATENT_COUNT, &result, err));
    dn_graph *g = &result->system.graph;
    dn_value latents = dn_record_matrix_product(
        g, (const double *)devices->factor, LATENT_COUNT,
        dn_value_slice(result->system.state, model->system.state.width, LATENT_COUNT));
    if (mean)
        latents = dn_record_add(g, latents, dn_record_constants(g, mean, LATENT_COUNT));
    DN_TRY(dn_finish_latent_model(
        result, model, &(dn_latent_equations){latents, &devices->level, devices->loadings}, err));
    result->variation.info.has_latent_states = true;
    result->variation.info.first_latent_state = model->info.state_count;
    *out = dn_model_move(&result);
    return DN_OK;
}

dn_status dn_create_device_model(const dn_model *model, const dn_device_distribution *devices,
                                 const double *latents, dn_model **out, dn_error *err) {
    *out = NULL;
    DN_SCOPED_MODEL result = NULL;
    DN_TRY(dn_begin_latent_model(model, 0, &result, err));
    const dn_latent_equations equations = {
        dn_record_constants(&result->system.graph, latents, LATENT_COUNT), &devices->level};
    DN_TRY(dn_finish_latent_model(result, model, &equations, err));
    for (size_t i = 0; devices->loadings && i < model->info.parameter_count * LATENT_COUNT; i++)
        result->params[i / LATENT_COUNT] += devices->loadings[i] * latents[i % LATENT_COUNT];
    result->variation.info.device_count = 0;
    *out = dn_model_move(&result);
    return DN_OK;
}

void dn_compute_latents(const dn_device_distribution *devices, const double *scores,
                        double *latents) {
    for (int i = 0; i < LATENT_COUNT; i++) {
        latents[i] = 0;
        for (int j = 0; j < LATENT_COUNT; j++)
            latents[i] += devices->factor[i][j] * scores[j];
    }
}
