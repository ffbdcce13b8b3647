/* implicit.h: the statement `solve`. */
#ifndef DN_PHYSICS_EQUATIONS_IMPLICIT_H
#define DN_PHYSICS_EQUATIONS_IMPLICIT_H

#include "physics/equations/symbols.h"

/* Parses "in [LOW, HIGH]: LEFT = RIGHT", and records the root in the unknown `name`. */
dn_value dn_parse_implicit_equation(dn_equation_recorder *recorder, const char *name);

#endif
