/* branches.c: applying the instance parameters, and assigning a port to each equation. */
#include "export/circuit/branches.h"

#include "dynode/error.h"
#include "export/compact/resistance.h"
#include "export/compact/retention.h"
#include "export/instance_parameters.h"

#include <stdio.h>
#include <string.h>

static const double OUTPUT_CONDUCTANCE = 1e3;

/* The results of the compact model. */
enum {
    RESIDUALS,
    LOG_TIME_CONSTANTS,
    DISTANCES,
    RESISTIVE_OUTPUTS,
    CHARGES,
    CONDUCTANCE,
    RANGE_EXCESS,
    RESULT_COUNT
};

typedef struct {
    dn_branch_equations *branches;
    dn_graph *graph;
    const dn_compact_model *compact;
    dn_branch_style style;
    int sensed_count;
    dn_compact_point point;
    dn_value time_unit;
    dn_value displacements; /* of the states from their initial values */
    int first_state_port;
    dn_value results[RESULT_COUNT];
} branch_recorder;

static dn_value get_parameter(const branch_recorder *r, int index) {
    return dn_value_get_element(r->branches->parameters, index);
}

/* In one call, so that the operations that the results share are recorded once. */
static void record_compact_results(branch_recorder *r) {
    const dn_compact_model *c = r->compact;
    const dn_value sources[RESULT_COUNT] = {
        [RESIDUALS] = c->state_residual, [LOG_TIME_CONSTANTS] = c->log_time_constant,
        [DISTANCES] = c->distances,      [RESISTIVE_OUTPUTS] = c->resistive_output,
        [CHARGES] = c->charge,           [CONDUCTANCE] = c->conductance,
        [RANGE_EXCESS] = c->range_excess};
    memcpy(r->results, sources, sizeof sources);
    dn_compact_model_record(r->graph, c, r->point, r->results, RESULT_COUNT);
}

static dn_value add_sensed_port(branch_recorder *r, dn_port port) {
    r->branches->sensed_ports[r->sensed_count] = port;
    return dn_value_get_element(r->branches->voltages, r->sensed_count++);
}

static void add_driven_port(branch_recorder *r, dn_port port, dn_value current, dn_value charge) {
    dn_branch_equations *b = r->branches;
    b->driven_ports[b->currents.width] = port;
    b->currents = dn_record_concat_pair(r->graph, b->currents, current);
    b->charges = dn_record_concat_pair(r->graph, b->charges, charge);
}

static dn_port add_node(dn_branch_equations *b, const char *prefix, int number) {
    snprintf(b->node_names[b->node_count], DN_PIN_NAME_SIZE, "%s%d", prefix, number);
    return (dn_port){b->node_count++, DN_GROUND_PIN};
}

static bool has_state_node(const branch_recorder *r, int state_index) {
    return !dn_is_constant_drawn_state(r->compact->model, state_index);
}

static bool has_derivative_node(const branch_recorder *r, int state_index) {
    return r->style == DN_BRANCHES_FOR_VERILOG_A && dn_has_time_constant(r->compact, state_index);
}

static void record_inputs(branch_recorder *r) {
    const dn_compact_model *c = r->compact;
    dn_graph *g = r->graph;
    for (int i = 0; i < c->inputs.width; i++) {
        dn_value input =
            dn_is_temperature_input(&c->pins, i)
                ? dn_record_add_constant(g, r->branches->temperature, -c->pins.temperature_offset)
                : add_sensed_port(r, c->pins.inputs[i]);
        if (i == 0)
            input = dn_record_add(g, input, get_parameter(r, DN_INSTANCE_OFFSET));
        r->point.inputs = dn_record_concat_pair(
            g, r->point.inputs, dn_record_mul_constant(g, 1 / c->input_scales[i], input));
    }
    if (c->drain_bias != 0)
        r->point.drain_voltage =
            dn_record_mul_constant(g, 1 / c->drain_bias, add_sensed_port(r, c->pins.outputs[0]));
    else if (c->drain_voltage.width)
        r->point.drain_voltage = dn_record_constant(g, 1);
    r->time_unit =
        dn_record_mul_constant(g, c->time_unit, get_parameter(r, DN_INSTANCE_TIME_SCALE));
}

/* The initial states in the model's units, before r0 applies. */
static dn_value record_seeded_states(const branch_recorder *r) {
    const dn_compact_model *c = r->compact;
    dn_graph *g = r->graph;
    const dn_value states =
        dn_value_slice(r->branches->parameters, DN_INSTANCE_FIRST_STATE, c->state.width);
    if (!dn_has_drawn_states(c->model))
        return states;
    const int count = dn_count_device_states(c->model);
    const dn_value seed = get_parameter(r, dn_get_seed_parameter_index(c));
    return dn_record_concat_pair(
        g, dn_value_slice(states, 0, count),
        dn_record_select(g, dn_record_add_constant(g, seed, 0.5),
                         dn_record_drawn_states(g, c->model, seed),
                         dn_value_slice(states, count, states.width - count)));
}

static dn_value record_requested_state(const branch_recorder *r, dn_value states, int i) {
    const dn_compact_model *c = r->compact;
    dn_graph *g = r->graph;
    const dn_value displacement =
        dn_record_add_constant(g, dn_value_get_element(states, i), -c->model->states[i].initial);
    const dn_value state = dn_record_mul_constant(g, 1 / c->states[i].scale, displacement);
    if (!dn_is_set_by_resistance(c, i))
        return state;
    const dn_value resistance = get_parameter(r, dn_get_resistance_parameter_index(c));
    return dn_record_select(g, resistance, dn_record_resistance_state(g, c, resistance, i), state);
}

static void record_state_equation(branch_recorder *r, int i, dn_port port, dn_value displacement) {
    dn_branch_equations *b = r->branches;
    const dn_compact_model *c = r->compact;
    dn_graph *g = r->graph;
    dn_value residual = dn_value_get_element(r->results[RESIDUALS], i),
             charge = dn_record_mul(g, r->time_unit, displacement), log_time_constant = {0};
    if (dn_has_time_constant(c, i))
        log_time_constant = dn_value_get_element(r->results[LOG_TIME_CONSTANTS], i);
    if (log_time_constant.width && !has_derivative_node(r, i)) {
        const dn_value log_charge_factor = dn_record_mul(g, b->is_static, log_time_constant);
        residual = dn_record_mul(
            g, residual,
            dn_record_unary(g, DN_OP_EXP, dn_record_sub(g, log_charge_factor, log_time_constant)));
        charge = dn_record_mul(
            g, charge,
            dn_record_unary(g, DN_OP_DETACH, dn_record_unary(g, DN_OP_EXP, log_charge_factor)));
    }
    const dn_value is_held =
        dn_record_add(g, dn_record_add_constant(g, get_parameter(r, DN_INSTANCE_HOLD), -0.5),
                      c->states[i].is_non_volatile ? b->is_static : b->is_initial_point);
    dn_value current =
        dn_record_select(g, is_held, displacement, dn_record_mul_constant(g, -1, residual));
    if (has_derivative_node(r, i)) {
        const dn_port derivative_port = add_node(b, "rate", i);
        const dn_value derivative = add_sensed_port(r, derivative_port);
        const dn_value reactive_term =
            dn_record_mul(g, derivative, dn_record_unary(g, DN_OP_EXP, log_time_constant));
        add_driven_port(r, derivative_port, dn_record_add(g, current, reactive_term),
                        dn_record_constant(g, 0));
        current = dn_record_mul_constant(g, -1, derivative);
    }
    add_driven_port(r, port, current, charge);
}

static void record_state_values(branch_recorder *r) {
    dn_branch_equations *b = r->branches;
    const dn_compact_model *c = r->compact;
    dn_graph *g = r->graph;
    r->first_state_port = r->sensed_count;
    const dn_value states = record_seeded_states(r);
    dn_value displacements = {0};
    for (int i = 0; i < c->state.width; i++) {
        displacements =
            dn_record_concat_pair(g, displacements,
                                  has_state_node(r, i) ? add_sensed_port(r, add_node(b, "x", i))
                                                       : dn_record_constant(g, 0));
        b->requested_state =
            dn_record_concat_pair(g, b->requested_state, record_requested_state(r, states, i));
    }
    if (r->style == DN_BRANCHES_FOR_VERILOG_A)
        b->initial_state = b->requested_state;
    r->point.state = dn_record_add(g, displacements, b->initial_state);
    r->displacements = displacements;
}

static void record_state_equations(branch_recorder *r) {
    dn_branch_equations *b = r->branches;
    const dn_compact_model *c = r->compact;
    dn_graph *g = r->graph;
    for (int i = 0, port_index = r->first_state_port; i < c->state.width; i++) {
        if (has_state_node(r, i))
            record_state_equation(r, i, b->sensed_ports[port_index++],
                                  dn_value_get_element(r->displacements, i));
        const dn_value displacement =
            dn_record_mul_constant(g, c->states[i].scale, dn_value_get_element(r->point.state, i));
        b->probes = dn_record_concat_pair(
            g, b->probes, dn_record_add_constant(g, displacement, c->model->states[i].initial));
    }
}

static void record_monitors(branch_recorder *r) {
    dn_graph *g = r->graph;
    const dn_value monitors = dn_record_convergence_monitors(g, r->branches->distances);
    for (int i = 0; i < monitors.width; i++) {
        const dn_port port = add_node(r->branches, "monitor", i);
        const dn_value voltage =
            dn_record_mul_constant(g, 1 / DN_MONITOR_SCALE, dn_value_get_element(monitors, i));
        add_driven_port(r, port, dn_record_sub(g, add_sensed_port(r, port), voltage),
                        dn_record_constant(g, 0));
    }
}

static void record_output(branch_recorder *r, int i) {
    const dn_compact_model *c = r->compact;
    dn_graph *g = r->graph;
    const dn_port port = c->pins.outputs[i];
    const bool is_current = dn_is_current_output(&c->pins, i);
    const dn_value scale =
        dn_record_mul_constant(g, c->output_scales[i] * (is_current ? 1 : -OUTPUT_CONDUCTANCE),
                               get_parameter(r, DN_INSTANCE_GAIN));
    dn_value current =
        dn_record_mul(g, scale, dn_value_get_element(r->results[RESISTIVE_OUTPUTS], i));
    if (!is_current)
        current = dn_record_add(
            g, current, dn_record_mul_constant(g, OUTPUT_CONDUCTANCE, add_sensed_port(r, port)));
    dn_value charge = dn_record_constant(g, 0);
    if (dn_has_charge(c, i)) {
        const dn_value time_unit =
            dn_has_fitted_charge(c, i) ? r->time_unit : dn_record_constant(g, c->time_unit);
        charge = dn_record_mul(g, dn_record_mul(g, scale, time_unit),
                               dn_value_get_element(r->results[CHARGES], i));
    }
    add_driven_port(r, port, current, charge);
}

static dn_value record_noise_density(const branch_recorder *r) {
    const dn_compact_model *c = r->compact;
    dn_graph *g = r->graph;
    const dn_value gain = get_parameter(r, DN_INSTANCE_GAIN);
    const dn_value slope = r->results[CONDUCTANCE];
    const dn_value magnitude =
        dn_record_select(g, slope, slope, dn_record_mul_constant(g, -1, slope));
    dn_value density = dn_record_scale(g, 4 * DN_BOLTZMANN_CONSTANT * c->conductance_scale,
                                       r->branches->temperature, magnitude);
    if (c->fitted_noise_density > 0)
        density = dn_record_axpy(g, density, c->fitted_noise_density, gain,
                                 get_parameter(r, dn_get_noise_parameter_index(c)));
    return dn_record_mul(g, gain, density);
}

dn_status dn_branch_equations_init(dn_branch_equations *b, const dn_compact_model *c,
                                   dn_branch_style style, dn_error *err) {
    branch_recorder r = {.branches = b, .graph = &b->graph, .compact = c, .style = style};
    int internal_count = style == DN_BRANCHES_FOR_VERILOG_A ? c->distances.width : 0;
    for (int i = 0; i < c->state.width; i++)
        internal_count += has_state_node(&r, i) + has_derivative_node(&r, i);
    int sensed_count =
        c->inputs.width - (c->pins.temperature_input > 0) + (c->drain_bias != 0) + internal_count;
    for (int i = 0; i < c->resistive_output.width; i++)
        sensed_count += !dn_is_current_output(&c->pins, i);
    b->node_names =
        dn_arena_allocate(&b->arena, c->pins.count + internal_count, sizeof *b->node_names);
    b->sensed_ports = DN_NEW(&b->arena, dn_port, sensed_count);
    b->driven_ports = DN_NEW(&b->arena, dn_port, internal_count + c->resistive_output.width);
    if (b->arena.failed)
        return dn_fail_out_of_memory(err);
    b->node_count = c->pins.count;
    memcpy(b->node_names, c->pins.names, c->pins.count * sizeof *b->node_names);
    b->voltages = dn_record_input(&b->graph, sensed_count);
    b->parameters = dn_record_input(&b->graph, dn_count_circuit_parameters(c));
    b->temperature = dn_record_input(&b->graph, 1);
    b->is_static = dn_record_input(&b->graph, 1);
    b->is_initial_point = dn_record_input(&b->graph, 1);
    if (style == DN_BRANCHES_FOR_OSDI)
        b->initial_state = dn_record_input(&b->graph, c->state.width);

    record_inputs(&r);
    if (c->state.width)
        record_state_values(&r);
    record_compact_results(&r);
    record_state_equations(&r);
    b->distances = r.results[DISTANCES];
    if (style == DN_BRANCHES_FOR_VERILOG_A)
        record_monitors(&r);
    for (int i = 0; i < c->resistive_output.width; i++)
        record_output(&r, i);
    b->probes = dn_record_concat_pair(&b->graph, b->probes, r.results[RANGE_EXCESS]);
    if (c->conductance.width)
        b->noise_density = record_noise_density(&r);
    return b->graph.failed ? dn_fail_out_of_memory(err) : DN_OK;
}

void dn_branch_equations_free(dn_branch_equations *b) {
    dn_graph_free(&b->graph);
    dn_arena_free(&b->arena);
}

dn_probe_info dn_get_probe(const dn_compact_model *c, int index) {
    if (index == c->state.width)
        return (dn_probe_info){"outside", "0 within the trained ranges, and positive beyond them"};
    dn_probe_info probe = {.description = "present value of a state"};
    snprintf(probe.name, sizeof probe.name, "state%d", index);
    return probe;
}
