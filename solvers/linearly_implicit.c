/* linearly_implicit.c: Gauss-Jordan elimination on the tape, and the extrapolation. */
#include "solvers/linearly_implicit.h"

#include "autodiff/reverse.h"
#include "dynode/util/memory.h"

enum { LEVEL_COUNT = 4 };

/* Records the rows of the inverse of (1 - h J). A tape cannot pivot; a step short enough for the
 * growing modes needs no pivoting. */
static void record_inverse(dn_graph *g, dn_value jacobian, dn_value h, int n, dn_value *rows) {
    for (int i = 0; i < n; i++) {
        dn_value identity_row = {0};
        for (int j = 0; j < n; j++)
            identity_row = dn_record_concat_pair(g, identity_row, dn_record_constant(g, i == j));
        rows[i] = dn_record_concat_pair(
            g, dn_record_axpy(g, identity_row, -1, h, dn_value_slice(jacobian, i * n, n)),
            identity_row);
    }
    for (int i = 0; i < n; i++) {
        rows[i] = dn_record_scale(
            g, 1, dn_record_div(g, dn_record_constant(g, 1), dn_value_get_element(rows[i], i)),
            rows[i]);
        for (int j = 0; j < n; j++)
            if (j != i)
                rows[j] = dn_record_axpy(g, rows[j], -1, dn_value_get_element(rows[j], i), rows[i]);
    }
    for (int i = 0; i < n; i++)
        rows[i] = dn_value_slice(rows[i], n, n);
}

static dn_value record_matrix_product(dn_graph *g, const dn_value *rows, dn_value vector) {
    dn_value product = {0};
    for (int i = 0; i < vector.width; i++)
        product =
            dn_record_concat_pair(g, product, dn_record_sum(g, dn_record_mul(g, rows[i], vector)));
    return product;
}

/* Extrapolation hides a kink near either end of the step; a fourth difference in time detects
 * it. */
static dn_value record_fourth_difference(dn_graph *g, dn_step_rhs *rhs, void *context,
                                         dn_value state) {
    static const double weights[] = {1, -4, 6, -4, 1};
    dn_value sum = rhs(context, 0, state);
    for (int i = 1; i <= LEVEL_COUNT; i++)
        sum = dn_record_axpy(g, sum, weights[i], dn_record_constant(g, 1),
                             rhs(context, (double)i / LEVEL_COUNT, state));
    return sum;
}

dn_value dn_record_linearly_implicit_increment(dn_graph *graph, dn_step_rhs *rhs, void *context,
                                               dn_value state, dn_value step_size,
                                               bool is_embedded) {
    DN_SCOPED_ARENA(scratch);
    dn_value *inverse = DN_NEW(&scratch, dn_value, state.width), increments[LEVEL_COUNT] = {0};
    if (!inverse) {
        graph->failed = true;
        return state;
    }
    const dn_value jacobian = dn_record_jacobian(graph, rhs(context, 1, state), state);
    for (int substep_count = 1; substep_count <= LEVEL_COUNT; substep_count++) {
        const dn_value h = dn_record_mul_constant(graph, 1.0 / substep_count, step_size);
        dn_value *increment = &increments[substep_count - 1];
        record_inverse(graph, jacobian, h, state.width, inverse);
        for (int substep = 1; substep <= substep_count; substep++) {
            dn_value substep_state = substep == 1 ? state : dn_record_add(graph, state, *increment);
            dn_value derivative = record_matrix_product(
                graph, inverse, rhs(context, (double)substep / substep_count, substep_state));
            *increment = substep == 1 ? dn_record_scale(graph, 1, h, derivative)
                                      : dn_record_axpy(graph, *increment, 1, h, derivative);
        }
    }
    /* The Aitken-Neville table, in place. */
    for (int order = 1; order < LEVEL_COUNT - is_embedded; order++) {

        for (int i = LEVEL_COUNT - 1; i >= order; i--)
            increments[i] = dn_record_axpy(graph, increments[i], (double)(i + 1 - order) / order,
                                           dn_record_constant(graph, 1),
                                           dn_record_sub(graph, increments[i], increments[i - 1]));
    }
    if (!is_embedded)
        return increments[LEVEL_COUNT - 1];
    return dn_record_axpy(
        graph, increments[LEVEL_COUNT - 1], 1.0 / LEVEL_COUNT, step_size,
        record_matrix_product(graph, inverse,
                              record_fourth_difference(graph, rhs, context, state)));
}
