/* expression_graph.h: a tape as scalar expressions, for target languages without arrays.
 *
 * Subexpressions that depend only on parameters are folded to constants. Multiplication and
 * addition by a constant are folded into the operand. */
#ifndef DN_CODEGEN_EXPRESSION_GRAPH_H
#define DN_CODEGEN_EXPRESSION_GRAPH_H

#include "autodiff/graph.h"
#include "dynode/error.h"
#include "dynode/util/memory.h"

enum { DN_NO_EXPRESSION = -1 };

/* factor * expression + constant */
typedef struct {
    int expression;
    double factor, constant;
} dn_affine_operand;

typedef struct {
    /* INPUT, SUM of any number of operands, MUL, DIV, SELECT, or a function of one operand. */
    dn_op_code code;
    int operand_count;
    dn_affine_operand *operands; /* refer to earlier expressions only */
    int use_count;               /* references reachable from the outputs */
} dn_scalar_expression;

/* A zeroed struct is empty. */
typedef struct {
    dn_scalar_expression *items;
    int count;
    dn_affine_operand *slots; /* the value of each slot of the tape */
    int slot_count;
    dn_arena arena;
} dn_expression_graph;

dn_status dn_expression_graph_init(dn_expression_graph *expressions, const dn_graph *graph,
                                   const double *params, const dn_value *outputs,
                                   size_t output_count, dn_error *err);
void dn_expression_graph_free(dn_expression_graph *expressions);
#define DN_SCOPED_EXPRESSION_GRAPH(name)                                                           \
    __attribute__((cleanup(dn_expression_graph_free))) dn_expression_graph name = {0}

/* If one condition selects several constants, such as the parameters of each polarity, rewrites
 * each element of `outputs` as one selection between its two cases. No intermediate expression then
 * jumps with that condition, which would derail Newton's method where it is a circuit node. */
dn_status dn_expression_graph_split_cases(dn_expression_graph *expressions, dn_value outputs,
                                          dn_error *err);

static inline dn_affine_operand
dn_expression_graph_get_operand(const dn_expression_graph *expressions, dn_value value, int index) {
    return expressions->slots[value.slot + index];
}

/* Computes values[count]. The caller sets the entries of the input expressions. */
void dn_expression_graph_evaluate(const dn_expression_graph *expressions, double *values);

/* Returns a + b, or exactly 0 if the terms cancel to within rounding error. */
double dn_add_with_cancellation(double a, double b);

#endif
