/* system.c: assembling the recorded equations into rates, bounds, outputs and a charge. */
#include "physics/system.h"

#include "autodiff/executor.h"
#include "model/transforms.h"
#include "physics/correction.h"
#include "physics/equations/recorder.h"
#include "physics/equations/signs.h"

#include <math.h>
#include <string.h>

/* Keeps the logarithm of a relaxation rate finite, in single precision too. */
static const double MIN_RELAXATION_RATE = 1e-30;

typedef struct {
    const dn_physics_config *config;
    dn_active_signals signals;
    dn_model *model;
    dn_graph *graph;
    dn_equation_operands operands;
    dn_equation_recorder equations; /* with the correction, if there is one */
    dn_equation_recorder variant;   /* the same equations with other operands */
    dn_value output_factors;        /* of the correction */
} system_builder;

static bool has_output_unit(const system_builder *b, size_t index, const char *unit) {
    return strcmp(b->signals.outputs[index]->label.unit, unit) == 0;
}

static dn_status reject_symbol(const system_builder *b, const dn_equation_symbol *symbol,
                               const char *cause, dn_error *err) {
    dn_scanner scanner = {b->config->definition->origin, symbol->equation->line,
                          .line_number = symbol->equation->line_number, .err = err};
    dn_scanner_fail(&scanner, symbol->equation->text, "%s %s", symbol->name, cause);
    return DN_ERR_DATA;
}

static dn_status find_constant(const system_builder *b, const char *name, const char *suffix,
                               dn_value *value, dn_error *err) {
    const dn_equation_symbol *symbol = dn_recorder_find_symbol(&b->equations, name, suffix);
    *value = symbol ? symbol->value : (dn_value){0};
    if (symbol && symbol->equation && dn_graph_depends_on(b->graph, *value, (dn_value){0}))
        return reject_symbol(b, symbol, "may depend only on parameters", err);
    return DN_OK;
}

static void bind_operands(system_builder *b, dn_parameter_transform *transform, const void *context,
                          dn_physics_extras *extras) {
    const dn_physics_config *config = b->config;
    const dn_physics_definition *definition = config->definition;
    dn_system *system = &b->model->system;
    dn_model_declare_inputs(b->model, (int)config->state_count);
    b->operands = (dn_equation_operands){system, .definition = definition};
    for (size_t i = 0; i < definition->choice_count; i++)
        b->operands.is_choice_active[i] = dn_physics_config_is_choice_active(config, (int)i);
    for (size_t i = 0; i < b->signals.input_count; i++)
        b->operands.inputs[b->signals.inputs[i] - definition->inputs] =
            dn_record_mul_constant(b->graph, i == 0 && config->is_reversed ? -1 : 1,
                                   dn_value_get_element(system->inputs, (int)i));
    /* The copy lets a derivative by a state exclude the paths through the correction. */
    for (size_t i = 0; i < config->state_count; i++)
        b->operands.states[i] =
            dn_record_unary(b->graph, DN_OP_COPY,
                            dn_record_mul_constant(b->graph, definition->states[i].scale,
                                                   dn_value_get_element(system->state, (int)i)));
    for (size_t i = 0; i < dn_physics_config_count_parameters(config); i++) {
        const dn_value stored = dn_record_parameters(b->graph, 1);
        *(i < config->parameter_count ? &b->operands.parameters[i] : &extras->series_resistance) =
            transform ? transform(context, b->graph, i, stored) : stored;
    }
}

static dn_status record_bound(system_builder *b, const char *suffix, double default_value,
                              dn_value *bound, dn_error *err) {
    dn_value elements[DN_MAX_PHYSICS_STATES];
    bool is_defined = false;
    for (size_t i = 0; i < b->config->state_count; i++) {
        const dn_state_definition *state = &b->config->definition->states[i];
        DN_TRY(find_constant(b, state->name, suffix, &elements[i], err));
        is_defined |= elements[i].width > 0;
        elements[i] = elements[i].width
                          ? dn_record_mul_constant(b->graph, 1 / state->scale, elements[i])
                          : dn_record_constant(b->graph, default_value);
    }
    *bound = dn_record_concat(b->graph, elements, is_defined ? b->config->state_count : 0);
    return DN_OK;
}

static dn_status evaluate_extras(system_builder *b, dn_physics_extras *extras, dn_error *err) {
    const char *reported_name = b->config->definition->reported_quantity.name;
    dn_value values[2];
    DN_TRY(find_constant(b, "time_step", "", &values[0], err));
    DN_TRY(find_constant(b, reported_name ? reported_name : "", "", &values[1], err));
    DN_SCOPED_ARENA(arena);
    dn_executor executor;
    DN_TRY(dn_executor_init(&executor, b->graph,
                            &(dn_requested_outputs){values, .forward_count = 2},
                            &(dn_executor_options){DN_F64, .lane_count = 1}, &arena, err));
    dn_executor_set_parameters(&executor, b->config->values);
    dn_executor_get_lane(&executor, values[0], 0, &extras->time_step);
    dn_executor_get_lane(&executor, values[1], 0, &extras->reported_value);
    return DN_OK;
}

static dn_value get_output(const system_builder *b, const dn_equation_recorder *equations,
                           size_t index) {
    return dn_recorder_find_value(equations, b->signals.outputs[index]->name, "");
}

/* The derivative of output 0 by each displacement term, as one value. */
static dn_value record_displacement_coefficients(system_builder *b) {
    dn_value coefficients[DN_MAX_DISPLACEMENT_TERMS];
    const size_t count = b->equations.displacement_count;
    if (count == 0)
        return (dn_value){0};
    memcpy(coefficients, b->equations.displacements, sizeof coefficients);
    dn_record_reverse_sweep(b->graph, get_output(b, &b->equations, 0),
                            dn_record_constant(b->graph, 1), coefficients, count, NULL);
    return dn_record_concat(b->graph, coefficients, count);
}

/* The coefficient of a displacement term stays constant, so that charge is conserved. */
static dn_status apply_correction(system_builder *b, bool is_trainable, dn_error *err) {
    const dn_physics_config *config = b->config;
    const dn_correction_layout layout = dn_get_correction_layout(config);
    if (config->correction_value_count != layout.value_count)
        return dn_fail(err, DN_ERR_DATA,
                       "%s: the correction has %zu values, but these equations and options need "
                       "%zu; remove the 'correction' lines, or fit the hybrid again",
                       config->definition->origin, config->correction_value_count,
                       layout.value_count);
    const dn_value coefficients = record_displacement_coefficients(b);
    const dn_value features = dn_record_concat_pair(
        b->graph, dn_record_concat(b->graph, b->operands.inputs, config->definition->input_count),
        b->model->system.state);
    const dn_value factors = dn_record_correction_factors(b->graph, config, features, is_trainable);
    for (size_t i = 0; i < config->state_count; i++)
        b->operands.rate_factors[i] = dn_value_get_element(factors, (int)i);
    b->output_factors =
        dn_value_slice(factors, (int)config->state_count, (int)b->signals.output_count);
    for (size_t i = 0; i < config->parameter_count; i++) {
        dn_value *parameter = &b->operands.parameters[i];
        if (layout.parameter_factors[i] >= 0 &&
            !dn_graph_depends_on(b->graph, coefficients, *parameter))
            *parameter = dn_record_mul(b->graph, *parameter,
                                       dn_value_get_element(factors, layout.parameter_factors[i]));
    }
    return dn_record_equations(&b->equations, &b->operands, err);
}

/* Finds x_speed and x_inf, as the file states them or as x' = a - b x with b > 0 implies them. They
 * stay absent for any other equation. */
static dn_status find_relaxation(system_builder *b, size_t index, dn_value *speed,
                                 dn_value *steady_state, dn_error *err) {
    const char *name = b->config->definition->states[index].name;
    *speed = dn_recorder_find_value(&b->equations, name, "_speed");
    *steady_state = dn_recorder_find_value(&b->equations, name, "_inf");
    if (speed->width && steady_state->width)
        return DN_OK;
    *steady_state = (dn_value){0};
    *speed = b->operands.states[index];
    dn_record_reverse_sweep(b->graph, dn_recorder_find_value(&b->equations, name, "'"),
                            dn_record_constant(b->graph, -1), speed, 1, NULL);
    if (dn_graph_depends_on(b->graph, *speed, b->operands.states[index]) ||
        !dn_is_provably_positive(b->graph, *speed, b->config->definition, b->operands.parameters))
        return DN_OK;
    dn_equation_operands operands = b->operands;
    operands.states[index] = dn_record_constant(b->graph, 0);
    DN_TRY(dn_record_equations(&b->variant, &operands, err));
    *steady_state = dn_record_div(b->graph, dn_recorder_find_value(&b->variant, name, "'"), *speed);
    return DN_OK;
}

/* The exponential stepper, which is stable at any step, applies if every state relaxes. */
static dn_status record_dynamics(system_builder *b, dn_error *err) {
    const size_t count = b->config->state_count;
    const dn_state_definition *states = b->config->definition->states;
    dn_system *system = &b->model->system;
    dn_value rates[DN_MAX_PHYSICS_STATES], speeds[DN_MAX_PHYSICS_STATES],
        steady_states[DN_MAX_PHYSICS_STATES];
    for (size_t i = 0; i < count; i++)
        rates[i] =
            dn_record_mul_constant(b->graph, 1 / states[i].scale,
                                   dn_recorder_find_value(&b->equations, states[i].name, "'"));
    system->derivative = dn_record_concat(b->graph, rates, count);
    for (size_t i = 0; i < count; i++) {
        DN_TRY(find_relaxation(b, i, &speeds[i], &steady_states[i], err));
        if (!steady_states[i].width)
            return DN_OK;
        steady_states[i] = dn_record_mul_constant(b->graph, 1 / states[i].scale, steady_states[i]);
    }
    system->stepper = count > 0 ? DN_STEPPER_EXPONENTIAL : DN_STEPPER_RK38;
    system->steady_state = dn_record_concat(b->graph, steady_states, count);
    system->log_rate =
        dn_record_unary(b->graph, DN_OP_LOG,
                        dn_record_add_constant(b->graph, dn_record_concat(b->graph, speeds, count),
                                               MIN_RELAXATION_RATE));
    return DN_OK;
}

/* Swapping the terminals also reverses the current. */
static double get_output_factor(const system_builder *b, size_t index) {
    const bool is_reversed = index == 0 && b->config->is_reversed && has_output_unit(b, 0, "A") &&
                             b->model->info.terminals == DN_TWO_TERMINAL;
    return (is_reversed ? -1 : 1) / b->model->output_scalings[index].scale;
}

static void record_outputs(system_builder *b) {
    dn_system *system = &b->model->system;
    dn_value outputs[DN_MAX_SIGNALS];
    for (size_t i = 0; i < b->signals.output_count; i++) {
        dn_value output = get_output(b, &b->equations, i);
        if (b->output_factors.width && !has_output_unit(b, i, "F") &&
            !dn_graph_depends_on(b->graph, output, system->input_slope))
            output =
                dn_record_mul(b->graph, output, dn_value_get_element(b->output_factors, (int)i));
        outputs[i] = dn_record_mul_constant(b->graph, get_output_factor(b, i), output);
    }
    system->output = dn_record_concat(b->graph, outputs, b->signals.output_count);
}

/* Splits a current into d charge / dt + conduction, which circuit simulators require. */
static dn_status record_charge(system_builder *b, dn_error *err) {
    dn_model *model = b->model;
    if (!has_output_unit(b, 0, "A") ||
        !dn_graph_depends_on(b->graph, get_output(b, &b->equations, 0), model->system.input_slope))
        return DN_OK;
    const dn_value coefficients = record_displacement_coefficients(b);
    if (dn_graph_depends_on(b->graph, coefficients, (dn_value){0}))
        return reject_symbol(
            b, dn_recorder_find_symbol(&b->equations, b->signals.outputs[0]->name, ""),
            "multiplies a time derivative by a variable, which does not conserve charge; define "
            "the charge, as in Q = C*v, and add Q'",
            err);
    dn_equation_operands operands = b->operands;
    operands.omits_displacement = true;
    DN_TRY(dn_record_equations(&b->variant, &operands, err));
    const dn_value charges =
        dn_record_concat(b->graph, b->equations.charges, b->equations.displacement_count);
    model->charge = dn_record_mul_constant(
        b->graph, get_output_factor(b, 0),
        dn_record_sum(b->graph, dn_record_mul(b->graph, coefficients, charges)));
    model->conduction =
        dn_record_mul_constant(b->graph, get_output_factor(b, 0), get_output(b, &b->variant, 0));
    return DN_OK;
}

/* Records the tape again, with only the operations that the model's values depend on. */
static void remove_unused_operations(dn_model *model, dn_physics_extras *extras) {
    dn_system *system = &model->system;
    const dn_system original = *system;
    dn_value *const members[] = {
        &system->derivative,      &system->output,      &system->steady_state,
        &system->log_rate,        &system->lower_bound, &system->upper_bound,
        &model->charge,           &model->conduction,   &extras->series_resistance,
        &extras->capacitor_charge};
    dn_value results[DN_ARRAY_LENGTH(members)];
    for (size_t i = 0; i < DN_ARRAY_LENGTH(members); i++)
        results[i] = *members[i];
    DN_SCOPED_GRAPH(source);
    source = system->graph;
    system->graph = (dn_graph){0};
    dn_model_declare_inputs(model, original.state.width);
    const dn_binding bindings[] = {{original.state, system->state},
                                   {original.inputs, system->inputs},
                                   {original.input_slope, system->input_slope}};
    dn_record_call(&system->graph, &source, bindings, DN_ARRAY_LENGTH(bindings), results,
                   DN_ARRAY_LENGTH(results));
    for (size_t i = 0; i < DN_ARRAY_LENGTH(members); i++)
        *members[i] = results[i].width ? results[i] : (dn_value){0};
}

static dn_model *create_model(const dn_physics_config *config, const dn_active_signals *active) {
    dn_signals signals = {.input_count = active->input_count, .output_count = active->output_count};
    for (size_t i = 0; i < active->input_count; i++)
        signals.inputs[i] = active->inputs[i]->label;
    for (size_t i = 0; i < active->output_count; i++)
        signals.outputs[i] = active->outputs[i]->label;
    dn_model *model = dn_model_create(config->definition->name, &signals);
    for (size_t i = 0; model && i < active->output_count; i++) {
        const double typical = active->outputs[i]->typical_magnitude;
        model->output_scalings[i].scale = config->output_scales[i] > 0 ? config->output_scales[i]
                                          : typical > 0                ? typical
                                                                       : 1;
    }
    if (model)
        model->info.terminals = config->definition->terminals;
    return model;
}

dn_status dn_record_physics_system(const dn_physics_config *config,
                                   dn_parameter_transform *transform, const void *context,
                                   dn_model **out, dn_physics_extras *extras, dn_error *err) {
    *out = NULL;
    *extras = (dn_physics_extras){.time_step = NAN, .reported_value = NAN};
    DN_SCOPED_ARENA(arena);
    const dn_active_signals signals = dn_physics_config_get_signals(config);
    DN_SCOPED_MODEL model = create_model(config, &signals);
    system_builder *b = DN_NEW(&arena, system_builder, 1);
    if (!model || !b)
        return dn_fail_out_of_memory(err);
    b->config = config;
    b->signals = signals;
    b->model = model;
    b->graph = &model->system.graph;
    bind_operands(b, transform, context, extras);
    DN_TRY(dn_record_equations(&b->equations, &b->operands, err));
    DN_TRY(record_bound(b, "_min", -DN_NO_STATE_LIMIT, &model->system.lower_bound, err));
    DN_TRY(record_bound(b, "_max", DN_NO_STATE_LIMIT, &model->system.upper_bound, err));
    if (!transform)
        DN_TRY(evaluate_extras(b, extras, err));
    if (config->correction)
        DN_TRY(apply_correction(b, transform != NULL, err));
    DN_TRY(record_dynamics(b, err));
    record_outputs(b);
    DN_TRY(record_charge(b, err));
    const dn_value charge = dn_recorder_find_value(&b->equations, "Q", "");
    if (charge.width && has_output_unit(b, 0, "F"))
        extras->capacitor_charge =
            dn_record_mul_constant(b->graph, config->is_reversed ? -1 : 1, charge);
    remove_unused_operations(model, extras);
    if (model->system.graph.failed)
        return dn_fail_out_of_memory(err);
    *out = dn_model_move(&model);
    return DN_OK;
}
