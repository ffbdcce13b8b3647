/* projection.c: recording the projection of a derivative onto the state bounds. */
#include "solvers/projection.h"

dn_value dn_record_projected_derivative(dn_graph *g, const dn_system *system, dn_value derivative,
                                        dn_value state) {
    const dn_system_point point = {0};
    const dn_value zero = dn_record_constant(g, 0);

    if (system->lower_bound.width)
        derivative = dn_record_select(
            g,
            dn_record_sub(g, state, dn_record_system_value(g, system, system->lower_bound, point)),
            derivative, dn_record_max(g, derivative, zero));
    if (system->upper_bound.width)
        derivative = dn_record_select(
            g,
            dn_record_sub(g, dn_record_system_value(g, system, system->upper_bound, point), state),
            derivative, dn_record_min(g, derivative, zero));
    return derivative;
}
