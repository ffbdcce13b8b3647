/* expression_printer.h: scalar expressions in the infix syntax of SPICE and Verilog-A. */
#ifndef DN_CODEGEN_EXPRESSION_PRINTER_H
#define DN_CODEGEN_EXPRESSION_PRINTER_H

#include "codegen/expression_graph.h"

#include <stdio.h>

/* The variable or node that stores an expression: value = offset + scale * variable. */
typedef struct {
    char text[40]; /* empty if the expression is inlined at each use */
    double offset, scale;
} dn_expression_variable;

typedef struct {
    FILE *stream;
    const dn_expression_graph *expressions;
    dn_expression_variable *variables; /* [expression] */
    const char *log_function;          /* name of the natural logarithm */
    bool uses_if_function;             /* print if(a, b, c) instead of a ? b : c */
    const char *term_separator;
    bool limits_exponent; /* of exp, so that products stay finite at a diverged Newton iterate */

} dn_expression_printer;

/* Returns `a` in terms of the variable that stores its expression, if there is one. */
dn_affine_operand dn_substitute_variable(const dn_expression_printer *printer, dn_affine_operand a);

/* Whether the printed form of `code` contains an operand more than once. */
bool dn_repeats_operand(dn_op_code code);

/* The text that these print has at least the precedence of a product. */
void dn_print_operand(const dn_expression_printer *printer, dn_affine_operand a);
void dn_print_expression(const dn_expression_printer *printer, int index);

#endif
