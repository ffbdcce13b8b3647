/* adjoint_step.c: the discrete and the continuous adjoint of a step. */
#include "solvers/adjoint_step.h"

#include "solvers/runge_kutta.h"

typedef struct {
    dn_graph *graph;
    dn_gradient_terms *terms;
    const dn_system *system;
    dn_adjoint_step *step;
} step_recorder;

static void record_loss(const step_recorder *r, dn_value state) {
    dn_value output = dn_record_step_row_output(r->graph, r->system, &r->step->row, state);
    dn_value residual = dn_record_step_row_residual(r->graph, &r->step->row, output);
    r->step->loss = dn_record_sum(r->graph, dn_record_mul(r->graph, residual, residual));
}

static void record_discrete_adjoint(const step_recorder *r) {
    dn_adjoint_step *s = r->step;
    dn_value augmented = dn_record_concat_pair(r->graph, s->next_state, s->loss);
    dn_value seed = dn_record_concat_pair(r->graph, s->adjoint_in, dn_record_constant(r->graph, 1));
    s->adjoint_out = s->row.step.state;
    dn_record_reverse_sweep(r->graph, augmented, seed, &s->adjoint_out, 1, r->terms);
}

/* In time s that runs from 0 to 1 backwards over a step of length h:
 *     dx/ds = -h f        da/ds = h a df/dx        d gradient/ds = h a df/dparameters
 * The seed carries the stage's weight, so that the terms are already the gradient's quadrature. */
static dn_value record_augmented_derivative(void *context, int stage, dn_value augmented) {
    const step_recorder *r = context;
    const dn_step_inputs *step = &r->step->row.step;
    dn_graph *g = r->graph;
    int n = step->state.width;
    double weight = dn_rk38_tableau.b[stage];
    dn_value state = dn_value_slice(augmented, 0, n), adjoint = dn_value_slice(augmented, n, n);
    dn_system_point point = {
        .inputs = dn_record_lerp(g, step->end_inputs, step->start_inputs, dn_rk38_tableau.c[stage]),
        .dropout_mask = step->dropout_mask};
    point.state = dn_record_state_clamp(g, r->system, state);
    dn_value derivative = dn_record_system_value(g, r->system, r->system->derivative, point);
    dn_record_reverse_sweep(g, derivative, dn_record_scale(g, weight, step->step_size, adjoint),
                            &state, 1, r->terms);
    dn_value reversed_derivative = dn_record_scale(g, -1, step->step_size, derivative);
    return dn_record_concat_pair(g, reversed_derivative,
                                 dn_record_mul_constant(g, 1 / weight, state));
}

static void record_continuous_adjoint(step_recorder *r) {
    dn_adjoint_step *s = r->step;
    dn_graph *g = r->graph;
    dn_value state = s->row.step.state, loss_gradient = state, one = dn_record_constant(g, 1);
    record_loss(r, state);
    dn_record_reverse_sweep(g, s->loss, one, &loss_gradient, 1, r->terms);
    dn_value augmented =
        dn_record_concat_pair(g, state, dn_record_add(g, s->adjoint_in, loss_gradient));
    augmented =
        dn_record_add(g, augmented,
                      dn_record_runge_kutta_increment(
                          g, &dn_rk38_tableau, record_augmented_derivative, r, augmented, one));
    s->next_state = dn_value_slice(augmented, 0, state.width);
    s->adjoint_out = dn_value_slice(augmented, state.width, state.width);
}

dn_status dn_adjoint_step_init(dn_adjoint_step *step, const dn_system *system, dn_adjoint_kind kind,
                               const dn_executor_options *options, dn_arena *arena, dn_error *err) {
    DN_SCOPED_GRAPH(graph);
    DN_SCOPED_GRADIENT_TERMS(terms);
    step_recorder r = {&graph, &terms, system, step};
    *step = (dn_adjoint_step){.row = dn_record_step_row_inputs(&graph, system)};
    step->adjoint_in = dn_record_input(&graph, system->state.width);
    if (kind == DN_ADJOINT_CONTINUOUS) {
        record_continuous_adjoint(&r);
    } else {
        step->next_state = dn_record_step(&graph, system, &step->row.step);
        record_loss(&r, step->next_state);
    }
    if (kind == DN_ADJOINT_DISCRETE)
        record_discrete_adjoint(&r);
    const dn_value forward[] = {step->next_state, step->loss};
    dn_requested_outputs requested = {forward, &step->adjoint_out, DN_ARRAY_LENGTH(forward), 1,
                                      &terms};
    return dn_executor_init(&step->executor, &graph, &requested, options, arena, err);
}
