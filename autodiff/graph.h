/* graph.h: the tape, a list of operations in single-assignment form.
 *
 * Every slot is written by one operation, before it is read. Recording a duplicate operation
 * returns the earlier result. An allocation failure sets `failed`; further recording is safe, and
 * dn_program_compile reports the failure. */
#ifndef DN_AUTODIFF_GRAPH_H
#define DN_AUTODIFF_GRAPH_H

#include "autodiff/op.h"

/* A zeroed struct is an empty tape. */
typedef struct {
    dn_op *ops;
    size_t op_count, op_capacity;
    int slot_count;
    int parameter_count; /* parameters allocated so far */
    bool failed;
} dn_graph;

void dn_graph_free(dn_graph *graph);
/* A deep copy with the same slots. Its `failed` is set on allocation failure. */
dn_graph dn_graph_copy(const dn_graph *graph);

/* Declares a tape that is freed when its scope ends. */
#define DN_SCOPED_GRAPH(name) __attribute__((cleanup(dn_graph_free))) dn_graph name = {0}

/* Records `op` and allocates its result slots; op.out is ignored. */
dn_value dn_record_op(dn_graph *graph, dn_op op);
/* Appends `op` unchanged. Its result slots must be reserved and not yet written. */
void dn_graph_append_op(dn_graph *graph, dn_op op);
dn_value dn_graph_reserve_slots(dn_graph *graph, int width);

dn_value dn_record_input(dn_graph *graph, int width);
dn_value dn_record_constant(dn_graph *graph, double value);
dn_value dn_record_constants(dn_graph *graph, const double *values, int count);
/* Allocates `width` new parameters. */
dn_value dn_record_parameters(dn_graph *graph, int width);
/* A layer with new parameters; code is DN_OP_LINEAR, DN_OP_DENSE or DN_OP_DENSE_TANH. */
dn_value dn_record_layer(dn_graph *graph, dn_op_code code, dn_value in, int width);
/* Parts of width 0 are skipped. */
dn_value dn_record_concat(dn_graph *graph, const dn_value *parts, size_t count);
dn_value dn_record_concat_pair(dn_graph *graph, dn_value first, dn_value second);

/* Elementwise operations. An operand of width 1 is broadcast to the width of the others. */
dn_value dn_record_unary(dn_graph *graph, dn_op_code unary, dn_value a);
dn_value dn_record_add(dn_graph *graph, dn_value a, dn_value b);
dn_value dn_record_sub(dn_graph *graph, dn_value a, dn_value b);
dn_value dn_record_mul(dn_graph *graph, dn_value a, dn_value b);
dn_value dn_record_div(dn_graph *graph, dn_value a, dn_value b);
dn_value dn_record_select(dn_graph *graph, dn_value condition, dn_value if_positive,
                          dn_value otherwise);
dn_value dn_record_min(dn_graph *graph, dn_value a, dn_value b);
dn_value dn_record_max(dn_graph *graph, dn_value a, dn_value b);
dn_value dn_record_mul_constant(dn_graph *graph, double factor, dn_value a);
dn_value dn_record_add_constant(dn_graph *graph, dn_value a, double term);
/* factor * scalar * a, and base + factor * scalar * a */
dn_value dn_record_scale(dn_graph *graph, double factor, dn_value scalar, dn_value a);
dn_value dn_record_axpy(dn_graph *graph, dn_value base, double factor, dn_value scalar, dn_value a);
/* base + sign * term, for a sign of 1 or -1. A `term` that is a product is fused into one AXPY. */
dn_value dn_record_fused_add(dn_graph *graph, dn_value base, double sign, dn_value term);
dn_value dn_record_sum(dn_graph *graph, dn_value a);
/* Broadcasts a scalar `a` to `width`; returns `a` if it has that width already. */
dn_value dn_record_broadcast(dn_graph *graph, dn_value a, int width);

/* Binds a value of the callee (`formal`) to a value of the calling tape (`actual`). */
typedef struct {
    dn_value formal, actual;
} dn_binding;

/* Inlines into `graph` the operations of `callee` that `results` depend on, and replaces each
 * result by its value in `graph`. Unbound inputs are zero. The two tapes share their parameters. */
void dn_record_call(dn_graph *graph, const dn_graph *callee, const dn_binding *bindings,
                    size_t binding_count, dn_value *results, size_t result_count);

/* The operation with `code` whose result is `value`, or NULL. Recording invalidates the pointer. */
const dn_op *dn_graph_find_producer(const dn_graph *graph, dn_value value, dn_op_code code);
/* Extends needed[slot_count] to every slot that the marked slots depend on. */
void dn_graph_mark_dependencies(const dn_graph *graph, bool *needed);
/* Whether `value` depends on `source` or, if source.width is 0, on any input. */
bool dn_graph_depends_on(const dn_graph *graph, dn_value value, dn_value source);

#endif
