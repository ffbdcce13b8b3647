/* runge_kutta.c: tableaus, and the step that they describe. */
#include "solvers/runge_kutta.h"

const dn_butcher_tableau dn_rk38_tableau = {
    .stage_count = 4,
    .a = {{0}, {1.0 / 3}, {-1.0 / 3, 1}, {1, -1, 1}},
    .b = {1.0 / 8, 3.0 / 8, 3.0 / 8, 1.0 / 8},
    .c = {0, 1.0 / 3, 2.0 / 3, 1},
};

const dn_butcher_tableau dn_dormand_prince_tableau = {
    .stage_count = 7,
    .a = {{0},
          {1.0 / 5},
          {3.0 / 40, 9.0 / 40},
          {44.0 / 45, -56.0 / 15, 32.0 / 9},
          {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
          {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
          {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}},
    .b = {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
    .c = {0, 1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1},
    .embedded_b = {5179.0 / 57600, 0, 7571.0 / 16695, 393.0 / 640, -92097.0 / 339200, 187.0 / 2100,
                   1.0 / 40},
};

dn_value dn_record_runge_kutta_increment(dn_graph *graph, const dn_butcher_tableau *tableau,
                                         dn_stage_rhs *rhs, void *context, dn_value state,
                                         dn_value step_size) {
    dn_value derivatives[DN_MAX_STAGES], increment = {0};
    for (int i = 0; i < tableau->stage_count; i++) {
        dn_value stage_state = state;
        for (int j = 0; j < i; j++)
            if (tableau->a[i][j] != 0)
                stage_state =
                    dn_record_axpy(graph, stage_state, tableau->a[i][j], step_size, derivatives[j]);
        derivatives[i] = rhs(context, i, stage_state);
        increment =
            i == 0 ? dn_record_scale(graph, tableau->b[i], step_size, derivatives[i])
                   : dn_record_axpy(graph, increment, tableau->b[i], step_size, derivatives[i]);
    }
    return increment;
}

dn_value dn_record_lerp(dn_graph *graph, dn_value from, dn_value to, double fraction) {
    if (fraction == 0 || fraction == 1 || from.slot == to.slot)
        return fraction == 0 ? from : to;
    dn_value difference = dn_record_sub(graph, to, from);
    return dn_record_axpy(graph, from, fraction, dn_record_constant(graph, 1), difference);
}
