/* time_derivative.h: the operator ' of an expression. */
#ifndef DN_PHYSICS_EQUATIONS_TIME_DERIVATIVE_H
#define DN_PHYSICS_EQUATIONS_TIME_DERIVATIVE_H

#include "physics/equations/symbols.h"

/* The total time derivative of `value`, by the chain rule. `position` is for errors. */
dn_value dn_record_time_derivative(dn_equation_recorder *recorder, dn_value value,
                                   const char *position);

#endif
