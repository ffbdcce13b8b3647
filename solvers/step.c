/* step.c: the fixed-step methods. */
#include "solvers/step.h"

#include "solvers/linearly_implicit.h"
#include "solvers/runge_kutta.h"

static const double MIN_RATE = 1e-18; /* its square is a normal float */

dn_step_inputs dn_record_step_inputs(dn_graph *graph, const dn_system *system) {
    dn_step_inputs step;
    step.state = dn_record_input(graph, system->state.width);
    step.step_size = dn_record_input(graph, 1);
    step.start_inputs = dn_record_input(graph, system->inputs.width);
    step.end_inputs = dn_record_input(graph, system->inputs.width);
    step.dropout_mask = dn_record_input(graph, system->dropout_mask.width);
    return step;
}

typedef struct {
    dn_graph *graph;
    const dn_system *system;
    const dn_step_inputs *step;
} step_recorder;

static dn_system_point record_stage_point(const step_recorder *r, double fraction, dn_value state) {
    dn_value inputs =
        dn_record_lerp(r->graph, r->step->start_inputs, r->step->end_inputs, fraction);
    return (dn_system_point){.state = dn_record_state_clamp(r->graph, r->system, state),
                             .inputs = inputs,
                             .dropout_mask = r->step->dropout_mask};
}

static dn_value record_derivative(void *context, double fraction, dn_value state) {
    const step_recorder *r = context;
    return dn_record_system_value(r->graph, r->system, r->system->derivative,
                                  record_stage_point(r, fraction, state));
}

static dn_value record_stage_derivative(void *context, int stage, dn_value state) {
    return record_derivative(context, dn_rk38_tableau.c[stage], state);
}

typedef struct {
    dn_value steady_state, log_rate, rate;
} relaxation;

/* Records exp(exponent), simplifying exp(log(x)) to x. */
static dn_value record_exp(dn_graph *g, dn_value exponent) {
    const dn_op *logarithm = dn_graph_find_producer(g, exponent, DN_OP_LOG);
    return logarithm ? dn_op_get_operand(logarithm, 0) : dn_record_unary(g, DN_OP_EXP, exponent);
}

static relaxation record_relaxation(const step_recorder *r, double fraction, dn_value state) {
    dn_system_point point = record_stage_point(r, fraction, state);
    relaxation p = {.steady_state = dn_record_system_value(r->graph, r->system,
                                                           r->system->steady_state, point)};
    p.log_rate = dn_record_system_value(r->graph, r->system, r->system->log_rate, point);
    p.rate = record_exp(r->graph, p.log_rate);
    return p;
}

/* The increment that scales the distance of `state` from steady_state by exp(exponent). */
static dn_value record_relaxation_increment(dn_graph *g, dn_value state, dn_value steady_state,
                                            dn_value exponent) {
    return dn_record_mul(g, dn_record_unary(g, DN_OP_EXPM1, exponent),
                         dn_record_sub(g, state, steady_state));
}

/* Exact for a constant rate and steady state. The new state is a convex combination of the old
 * state and the steady states at both ends, so it stays within their range. */
static dn_value record_exponential_increment(const step_recorder *r) {
    dn_graph *g = r->graph;
    const dn_value state = r->step->state, step_size = r->step->step_size,
                   one = dn_record_constant(g, 1);
    const relaxation first = record_relaxation(r, 0, state);
    dn_value predictor = record_relaxation_increment(g, state, first.steady_state,
                                                     dn_record_scale(g, -1, step_size, first.rate));
    const relaxation last = record_relaxation(r, 1, dn_record_add(g, state, predictor));
    if (last.steady_state.slot == first.steady_state.slot && last.rate.slot == first.rate.slot)
        return predictor;

    /* z = -step_size * (mean rate), by Simpson's rule for a rate that changes exponentially. */
    dn_value middle_log_rate =
        dn_record_mul_constant(g, 0.5, dn_record_add(g, first.log_rate, last.log_rate));
    dn_value rate_sum = dn_record_add(g, first.rate, last.rate);
    rate_sum = dn_record_axpy(g, rate_sum, 4, one, dn_record_unary(g, DN_OP_EXP, middle_log_rate));
    dn_value z = dn_record_scale(g, -1.0 / 6, step_size, rate_sum);

    /* Minus the weight of the first steady state, 1/|z| - 1/expm1(|z|), as a rational approximation
     * without cancellation at 0. */
    dn_value numerator = dn_record_add_constant(g, z, -6);
    dn_value weight = dn_record_div(
        g, numerator,
        dn_record_add_constant(g, dn_record_mul(g, z, dn_record_add_constant(g, z, -4)), 12));
    /* Each steady state also counts in proportion to its rate: where nothing moves, it is
     * arbitrary. */
    const dn_value first_term = dn_record_mul(g, weight, first.rate);
    const dn_value last_term =
        dn_record_axpy(g, last.rate, 1, one, dn_record_mul(g, weight, last.rate));
    if (last.rate.slot != first.rate.slot)
        weight = dn_record_div(
            g, first_term,
            dn_record_add_constant(g, dn_record_sub(g, last_term, first_term), MIN_RATE));
    dn_value correction =
        dn_record_mul(g, weight, dn_record_sub(g, last.steady_state, first.steady_state));
    return record_relaxation_increment(g, state, dn_record_add(g, last.steady_state, correction),
                                       z);
}

static dn_value record_increment(dn_graph *graph, const dn_system *system,
                                 const dn_step_inputs *step) {
    step_recorder r = {graph, system, step};
    if (system->stepper == DN_STEPPER_EXPONENTIAL)
        return record_exponential_increment(&r);
    if (system->stepper == DN_STEPPER_STIFF)
        return dn_record_linearly_implicit_increment(graph, record_derivative, &r, step->state,
                                                     step->step_size, false);
    if (step->start_inputs.slot == step->end_inputs.slot &&
        !dn_graph_depends_on(&system->graph, system->derivative, system->state))
        return dn_record_scale(graph, 1, step->step_size,
                               record_derivative(&r, 0, step->state)); /* all stages are equal */
    return dn_record_runge_kutta_increment(graph, &dn_rk38_tableau, record_stage_derivative, &r,
                                           step->state, step->step_size);
}

dn_value dn_record_step(dn_graph *graph, const dn_system *system, const dn_step_inputs *step) {
    dn_value increment = record_increment(graph, system, step);
    return dn_record_state_clamp(graph, system,
                                 dn_record_fused_add(graph, step->state, 1, increment));
}

dn_value dn_record_compensated_step(dn_graph *graph, const dn_system *system,
                                    const dn_step_inputs *step, dn_value *carry) {
    dn_value compensated_increment =
        dn_record_add(graph, record_increment(graph, system, step), *carry);
    dn_value next = dn_record_add(graph, step->state, compensated_increment);
    *carry = dn_record_sub(graph, compensated_increment, dn_record_sub(graph, next, step->state));
    return dn_record_state_clamp(graph, system, next);
}
