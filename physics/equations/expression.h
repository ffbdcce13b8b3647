/* expression.h: parsing an expression onto the tape. */
#ifndef DN_PHYSICS_EQUATIONS_EXPRESSION_H
#define DN_PHYSICS_EQUATIONS_EXPRESSION_H

#include "physics/equations/symbols.h"

/* Parses the expression at the scanner's cursor. After an error the result is a placeholder. */
dn_value dn_parse_expression(dn_equation_recorder *recorder);

#endif
