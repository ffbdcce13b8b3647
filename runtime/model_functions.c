/* model_functions.c: recording a model's dynamics, output and fixed step with their scaling. */
#include "runtime/model_functions.h"

#include "model/drawn_states.h"

#include "solvers/projection.h"
#include "solvers/step.h"

#include <math.h>

/* Only stiffness makes the exponential step, unlike the Runge-Kutta step, need many attempts. */
enum { RUNGE_KUTTA_ATTEMPT_COUNT = 128, EXPONENTIAL_ATTEMPT_COUNT = 12 };

/* Records (inputs - offset) / scale for the present inputs and their delayed copies, or the
 * corresponding slope. */
static dn_value record_scaled_inputs(dn_graph *g, const dn_model *model, dn_value inputs,
                                     bool is_slope) {
    const int signal_count = (int)model->info.signals.input_count;
    DN_SCOPED_ARENA(scratch);
    double *offsets = DN_NEW(&scratch, double, inputs.width),
           *factors = DN_NEW(&scratch, double, inputs.width);
    bool has_offset = false, has_factor = false;
    g->failed |= scratch.failed;
    for (int i = 0; !scratch.failed && i < inputs.width; i++) {
        const dn_scaling scaling = model->input_scalings[i % signal_count];
        has_offset |= (offsets[i] = is_slope ? 0 : scaling.offset) != 0;
        has_factor |= (factors[i] = 1 / scaling.scale) != 1;
    }
    if (has_offset)
        inputs = dn_record_sub(g, inputs, dn_record_constants(g, offsets, inputs.width));
    return has_factor ? dn_record_mul(g, dn_record_constants(g, factors, inputs.width), inputs)
                      : inputs;
}

dn_dynamics_function dn_record_dynamics_function(dn_graph *g, const dn_model *model) {
    const dn_system *system = &model->system;
    dn_dynamics_function f = {.state = dn_record_input(g, system->state.width)};
    f.inputs = dn_record_input(g, system->inputs.width);
    if (f.state.width == 0)
        return f;
    dn_system_point point = {.state = dn_record_state_clamp(g, system, f.state)};
    point.inputs = record_scaled_inputs(g, model, f.inputs, false);
    if (system->stepper == DN_STEPPER_EXPONENTIAL) {
        const dn_value log_rate = dn_record_system_value(g, system, system->log_rate, point);
        const dn_op *logarithm = dn_graph_find_producer(g, log_rate, DN_OP_LOG);
        f.rate =
            logarithm ? dn_op_get_operand(logarithm, 0) : dn_record_unary(g, DN_OP_EXP, log_rate);
        f.steady_state = dn_record_system_value(g, system, system->steady_state, point);
        f.derivative = dn_record_mul(g, f.rate, dn_record_sub(g, f.steady_state, point.state));
    } else {
        f.derivative = dn_record_system_value(g, system, system->derivative, point);
    }
    f.derivative = dn_record_projected_derivative(g, system, f.derivative, f.state);
    return f;
}

dn_output_function dn_record_output_function(dn_graph *g, const dn_model *model) {
    const dn_system *system = &model->system;
    dn_output_function f = {.state = dn_record_input(g, system->state.width)};
    f.inputs = dn_record_input(g, system->input_slope.width);
    f.input_slope = dn_record_input(g, system->input_slope.width);
    dn_system_point point = {f.state, record_scaled_inputs(g, model, f.inputs, false)};
    point.input_slope = record_scaled_inputs(g, model, f.input_slope, true);
    const dn_value scaled = dn_record_system_value(g, system, system->output, point);
    dn_value outputs[DN_MAX_SIGNALS];
    for (int i = 0; i < scaled.width; i++) {
        const dn_scaling scaling = model->output_scalings[i];
        outputs[i] = dn_record_add_constant(
            g, dn_record_mul_constant(g, scaling.scale, dn_value_get_element(scaled, i)),
            scaling.offset);
    }
    f.outputs = dn_record_concat(g, outputs, scaled.width);
    return f;
}

dn_fixed_step_function dn_record_fixed_step_function(dn_graph *g, const dn_model *model,
                                                     bool holds_inputs, bool is_compensated) {
    const dn_system *system = &model->system;
    dn_step_inputs step = dn_record_step_inputs(g, system);
    dn_fixed_step_function f = {step.state, dn_record_input(g, system->state.width), step.step_size,
                                step.start_inputs, step.end_inputs};
    step.dropout_mask = (dn_value){0};
    step.start_inputs = record_scaled_inputs(g, model, f.start_inputs, false);
    /* With held inputs, the stages share every subexpression that depends only on them. */
    step.end_inputs =
        holds_inputs ? step.start_inputs : record_scaled_inputs(g, model, f.end_inputs, false);
    f.next_carry = f.carry;
    f.next_state = is_compensated ? dn_record_compensated_step(g, system, &step, &f.next_carry)
                                  : dn_record_step(g, system, &step);
    return f;
}

/* How a slot depends on the states, in order of increasing generality. */
typedef enum {
    DEPENDENCE_SIGN, /* not at all, and its value is 1 or -1 */
    DEPENDENCE_NONE,
    DEPENDENCE_SELECTED, /* it is selected from among states, their negatives and other values */
    DEPENDENCE_COMPUTED
} state_dependence;

static state_dependence classify_element(const dn_op *op, int element,
                                         const state_dependence *dependences) {
    state_dependence operands[DN_MAX_OPERANDS] = {0}, maximum = DEPENDENCE_SIGN;
    for (int k = 0; k < DN_MAX_OPERANDS; k++) {
        dn_value operand = dn_op_get_operand(op, k);
        if (op->inner == 0 && operand.width > 1)
            operand = dn_value_get_element(operand, element);
        for (int slot = operand.slot; slot < operand.slot + operand.width; slot++)
            operands[k] = dependences[slot] > operands[k] ? dependences[slot] : operands[k];
        if (op->code == DN_OP_SELECT && k == 0 && operands[k] == DEPENDENCE_NONE)
            continue;
        maximum = operands[k] > maximum ? operands[k] : maximum;
    }
    const bool is_product =
        op->code == DN_OP_MUL || (op->code == DN_OP_SCALE && fabs(op->value) == 1);
    if (op->code == DN_OP_COPY || op->code == DN_OP_MIN || op->code == DN_OP_MAX ||
        op->code == DN_OP_CLAMP || op->code == DN_OP_SELECT ||
        (op->code == DN_OP_CONST && fabs(op->value) == 1) ||
        (is_product && (operands[0] == DEPENDENCE_SIGN || operands[1] == DEPENDENCE_SIGN)))
        return maximum;
    return maximum <= DEPENDENCE_NONE ? DEPENDENCE_NONE : DEPENDENCE_COMPUTED;
}

/* Whether the steady state of a state is computed from that state, or depends on an earlier one. If
 * not, the states form a cascade, and the exponential step is stable at any length. Drawn states
 * depend on no state of the device, so they close no loop. */
static bool has_state_feedback(const dn_model *model) {
    DN_SCOPED_ARENA(scratch);
    const dn_system *system = &model->system;
    const dn_graph *graph = &system->graph;
    state_dependence *dependences = DN_NEW(&scratch, state_dependence, graph->slot_count);
    if (!dependences)
        return true;
    for (int state = 0; state < dn_count_device_states(model); state++) {
        for (const dn_op *op = graph->ops; op < graph->ops + graph->op_count; op++) {
            const bool is_state = op->code == DN_OP_INPUT && op->out == system->state.slot;
            for (int i = 0; i < op->width; i++)
                dependences[op->out + i] = !is_state    ? classify_element(op, i, dependences)
                                           : i < state  ? DEPENDENCE_COMPUTED
                                           : i == state ? DEPENDENCE_SELECTED
                                                        : DEPENDENCE_NONE;
        }
        if (dependences[system->steady_state.slot + state] == DEPENDENCE_COMPUTED)
            return true;
    }
    return false;
}

/* The smallest magnitude that a state reached in training. Unfitted states have no known scale. */
static double compute_min_state_scale(const dn_model *model) {
    const double default_scale = 1e-6;
    double min_scale = 1;
    for (size_t i = 0; i < model->info.state_count; i++) {
        const double scale = fmax(fabs(model->states[i].minimum), fabs(model->states[i].maximum));
        min_scale = fmin(min_scale, isfinite(scale) && scale > 0 ? scale : default_scale);
    }
    /* The states of a neural model are designed to be near 1, whatever part of that they used. */
    return model->info.parameters ? min_scale : fmax(min_scale, 0.1);
}

dn_error_control dn_select_error_control(const dn_model *model) {
    const dn_system *system = &model->system;
    dn_error_control control = {.is_supported = model->timing.tap_count == 1 &&
                                                !model->states_are_taps &&
                                                model->info.state_count <= DN_MAX_CONTROLLED_STATES,
                                .explicit_attempt_count = RUNGE_KUTTA_ATTEMPT_COUNT,
                                .min_state_scale = compute_min_state_scale(model)};
    if (system->stepper == DN_STEPPER_STIFF)
        control.explicit_attempt_count = 0;
    if (system->stepper == DN_STEPPER_EXPONENTIAL) {
        control.explicit_attempt_count =
            has_state_feedback(model) ? EXPONENTIAL_ATTEMPT_COUNT : DN_UNLIMITED_ATTEMPTS;
        /* The derivative of a charge multiplies the error of a state by its rate. */
        control.damped_error = model->charge.width ? 0 : 0.5;
    }
    return control;
}
