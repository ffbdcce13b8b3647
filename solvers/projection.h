/* projection.h: the derivative of a state that has bounds. */
#ifndef DN_SOLVERS_PROJECTION_H
#define DN_SOLVERS_PROJECTION_H

#include "solvers/system.h"

/* Records `derivative` with each component zeroed that points out of a bound that `state` has
 * reached. */
dn_value dn_record_projected_derivative(dn_graph *graph, const dn_system *system,
                                        dn_value derivative, dn_value state);

#endif
