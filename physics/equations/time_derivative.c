/* time_derivative.c: the chain rule through the inputs and the states. */
#include "physics/equations/time_derivative.h"

#include "autodiff/reverse.h"

/* The rate of the system's state `index`. It is 0 while it points out of a bound. */
static dn_value record_projected_rate(dn_equation_recorder *r, size_t index, const char *position) {
    dn_graph *g = r->graph;
    const dn_state_definition *state = &r->operands->definition->states[index];
    const dn_value value = r->operands->states[index], zero = dn_record_constant(g, 0),
                   lower = dn_recorder_find_value(r, state->name, "_min"),
                   upper = dn_recorder_find_value(r, state->name, "_max");
    dn_value rate = dn_recorder_find_value(r, state->name, "'");
    if (!rate.width) {
        dn_scanner_fail(&r->scanner, position,
                        "this derivative needs %s', which no equation above this line defines",
                        state->name);
        return zero;
    }
    if (lower.width)
        rate =
            dn_record_select(g, dn_record_sub(g, value, lower), rate, dn_record_max(g, rate, zero));
    if (upper.width)
        rate =
            dn_record_select(g, dn_record_sub(g, upper, value), rate, dn_record_min(g, rate, zero));
    return dn_record_mul_constant(g, 1 / state->scale, rate);
}

static dn_value register_displacement(dn_equation_recorder *r, dn_value charge,
                                      dn_value displacement, const char *position) {
    for (size_t i = 0; i < r->displacement_count; i++)
        if (r->charges[i].slot == charge.slot)
            return r->displacements[i];
    if (r->displacement_count == DN_MAX_DISPLACEMENT_TERMS) {
        dn_scanner_fail(&r->scanner, position, "the limit is %d time derivatives",
                        DN_MAX_DISPLACEMENT_TERMS);
        return displacement;
    }
    r->charges[r->displacement_count] = charge;
    /* The copy keeps the term from being fused into a sum, so that its coefficient can be found. */
    return r->displacements[r->displacement_count++] =
               dn_record_unary(r->graph, DN_OP_COPY, displacement);
}

dn_value dn_record_time_derivative(dn_equation_recorder *r, dn_value value, const char *position) {
    dn_graph *g = r->graph;
    const dn_system *system = r->operands->system;
    const bool depends_on_inputs = dn_graph_depends_on(g, value, system->inputs);
    if (dn_graph_depends_on(g, value, system->input_slope))
        dn_scanner_fail(&r->scanner, position, "second derivatives of an input are not available");
    r->has_time_derivative = true;
    if (depends_on_inputs && r->operands->omits_displacement)
        return dn_record_constant(g, 0);
    dn_value gradients[] = {system->inputs, system->state};
    dn_record_reverse_sweep(g, value, dn_record_constant(g, 1), gradients, 2, NULL);
    dn_value sum = depends_on_inputs
                       ? dn_record_sum(g, dn_record_mul(g, gradients[0], system->input_slope))
                       : dn_record_constant(g, 0);
    for (int i = 0; i < system->state.width; i++)
        if (dn_graph_depends_on(g, value, dn_value_get_element(system->state, i)))
            sum = dn_record_axpy(g, sum, 1, dn_value_get_element(gradients[1], i),
                                 record_projected_rate(r, (size_t)i, position));
    return depends_on_inputs ? register_displacement(r, value, sum, position) : sum;
}
