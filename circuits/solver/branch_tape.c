/* branch_tape.c: records the current of a branch and the steps of its state. */
#include "circuits/solver/branch_tape.h"

#include "autodiff/reverse.h"
#include "solvers/step.h"

typedef struct {
    dn_graph *graph;
    const dn_model *model;
    const dn_value *operands;
} kernel_recorder;

static dn_value record_scaled_input(const kernel_recorder *r, dn_branch_operand voltage) {
    const dn_scaling *scaling = &r->model->input_scalings[0];
    dn_value shifted = dn_record_add_constant(r->graph, r->operands[voltage], -scaling->offset);
    return dn_record_mul_constant(r->graph, 1 / scaling->scale, shifted);
}

static dn_value record_step_size(const kernel_recorder *r, double fraction) {
    return dn_record_mul_constant(r->graph, fraction / r->model->time_unit,
                                  r->operands[DN_OPERAND_TIME_STEP]);
}

static dn_value record_value_at_end(const kernel_recorder *r, dn_value result) {
    dn_system_point point = {.state = r->operands[DN_OPERAND_TRIAL_STATE],
                             .inputs = record_scaled_input(r, DN_OPERAND_END_VOLTAGE)};
    return dn_record_system_value(r->graph, &r->model->system, result, point);
}

static dn_value record_current(const kernel_recorder *r) {
    const dn_scaling *scaling = &r->model->output_scalings[0];
    dn_value scaled = record_value_at_end(r, dn_value_get_element(r->model->system.output, 0));
    dn_value current = dn_record_add_constant(
        r->graph, dn_record_mul_constant(r->graph, scaling->scale, scaled), scaling->offset);
    return dn_record_mul(r->graph, r->operands[DN_OPERAND_GAIN], current);
}

static dn_value record_step(const kernel_recorder *r, dn_value state, dn_branch_operand from,
                            dn_branch_operand to, double fraction) {
    dn_step_inputs inputs = {.state = state, .step_size = record_step_size(r, fraction)};
    inputs.start_inputs = record_scaled_input(r, from);
    inputs.end_inputs = record_scaled_input(r, to);
    return dn_record_step(r->graph, &r->model->system, &inputs);
}

static dn_value record_magnitude(dn_graph *g, dn_value value) {
    return dn_record_max(g, value, dn_record_mul_constant(g, -1, value));
}

/* Richardson extrapolation: linear interpolation of the voltage has a second-order error, so the
 * correction is a third of the difference between two half steps and the prediction. It is limited
 * to half the state's magnitude, since a sign change can violate passivity, and to half its
 * increment. Otherwise an overshooting prediction would shrink a growing state that is below the
 * absolute tolerance, which stiffens the network and causes the next overshoot. */
static dn_value record_corrector(const kernel_recorder *r) {
    dn_graph *g = r->graph;
    dn_value middle_state = record_step(r, r->operands[DN_OPERAND_STATE], DN_OPERAND_START_VOLTAGE,
                                        DN_OPERAND_MIDDLE_VOLTAGE, 0.5);
    dn_value end_state =
        record_step(r, middle_state, DN_OPERAND_MIDDLE_VOLTAGE, DN_OPERAND_END_VOLTAGE, 0.5);
    dn_value correction = dn_record_mul_constant(
        g, 1.0 / 3, dn_record_sub(g, end_state, r->operands[DN_OPERAND_TRIAL_STATE]));
    dn_value increment = dn_record_sub(g, end_state, r->operands[DN_OPERAND_STATE]);
    dn_value max_correction = dn_record_mul_constant(
        g, 0.5, dn_record_min(g, record_magnitude(g, end_state), record_magnitude(g, increment)));
    correction = dn_record_max(g, dn_record_min(g, correction, max_correction),
                               dn_record_mul_constant(g, -1, max_correction));
    return dn_record_state_clamp(g, &r->model->system, dn_record_add(g, end_state, correction));
}

/* One Newton iteration on trial = state + step_size * derivative(trial). It uses only the negative
 * diagonal entries of the Jacobian, which cause the stiffness. */
static dn_value record_implicit_euler(const kernel_recorder *r) {
    dn_graph *g = r->graph;
    const dn_value trial = r->operands[DN_OPERAND_TRIAL_STATE];
    dn_value change = dn_record_mul(g, record_step_size(r, 1),
                                    record_value_at_end(r, r->model->system.derivative));
    dn_value jacobian = dn_record_jacobian(g, change, trial), diagonal = {0};
    for (int i = 0; i < trial.width; i++)
        diagonal =
            dn_record_concat_pair(g, diagonal, dn_value_get_element(jacobian, i * trial.width + i));
    dn_value damping = dn_record_sub(g, dn_record_constant(g, 1),
                                     dn_record_min(g, diagonal, dn_record_constant(g, 0)));
    dn_value residual =
        dn_record_sub(g, dn_record_add(g, r->operands[DN_OPERAND_STATE], change), trial);
    return dn_record_state_clamp(g, &r->model->system,
                                 dn_record_add(g, trial, dn_record_div(g, residual, damping)));
}

dn_branch_tape dn_record_branch_kernel(dn_graph *graph, const dn_model *model,
                                       dn_branch_kernel kernel) {
    dn_branch_tape tape = {0};
    for (int i = 0; i < DN_BRANCH_OPERAND_COUNT; i++)
        tape.operands[i] =
            dn_record_input(graph, i <= DN_OPERAND_TRIAL_STATE ? model->system.state.width : 1);
    const kernel_recorder r = {graph, model, tape.operands};
    if (kernel == DN_BRANCH_KERNEL_CURRENT) {
        tape.results[0] = record_current(&r);
        tape.results[1] =
            dn_record_jacobian(graph, tape.results[0], tape.operands[DN_OPERAND_END_VOLTAGE]);
    } else if (kernel == DN_BRANCH_KERNEL_PREDICTOR) {
        tape.results[0] = record_step(&r, tape.operands[DN_OPERAND_STATE], DN_OPERAND_START_VOLTAGE,
                                      DN_OPERAND_END_VOLTAGE, 1);
    } else {
        tape.results[0] =
            kernel == DN_BRANCH_KERNEL_CORRECTOR ? record_corrector(&r) : record_implicit_euler(&r);
    }
    return tape;
}
