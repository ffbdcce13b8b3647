/* signs.h: proving from the structure of a tape that a value is positive. */
#ifndef DN_PHYSICS_EQUATIONS_SIGNS_H
#define DN_PHYSICS_EQUATIONS_SIGNS_H

#include "physics/definition.h"

/* Whether the scalar `value` is positive for all inputs, given that parameters[i] has the sign that
 * `definition` declares. False where that cannot be proved. */
bool dn_is_provably_positive(const dn_graph *graph, dn_value value,
                             const dn_physics_definition *definition, const dn_value *parameters);

#endif
