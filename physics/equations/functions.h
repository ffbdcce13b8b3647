/* functions.h: the functions of the equation syntax, composed of tape operations. */
#ifndef DN_PHYSICS_EQUATIONS_FUNCTIONS_H
#define DN_PHYSICS_EQUATIONS_FUNCTIONS_H

#include "autodiff/graph.h"

typedef struct {
    const char *name;
    size_t argument_count;
    dn_value (*record)(dn_graph *graph, const dn_value *arguments); /* NULL for `code` itself */
    dn_op_code code;
} dn_equation_function;

/* NULL if there is no function `name`. */
const dn_equation_function *dn_find_equation_function(const char *name);
dn_value dn_record_function(dn_graph *graph, const dn_equation_function *function,
                            const dn_value *arguments);

dn_value dn_record_negation(dn_graph *graph, dn_value a);
dn_value dn_record_quotient(dn_graph *graph, dn_value numerator, dn_value denominator);
/* A constant integer exponent takes any base. Otherwise the result is 0 unless base > 0. */
dn_value dn_record_power(dn_graph *graph, dn_value base, dn_value exponent);

#endif
