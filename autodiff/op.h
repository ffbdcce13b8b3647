/* op.h: the operations that every model is made of. */
#ifndef DN_AUTODIFF_OP_H
#define DN_AUTODIFF_OP_H

#include <stdbool.h>
#include <stddef.h>

/* X(CODE, name, operands). An operation writes `width` slots from `out` on, and its operands a, b,
 * c are first slots too. `operands` has a letter for each: w for `width` slots, i for `inner` slots
 * and 1 for one. A layer's weights W[inner][width] start at parameter `offset`; its bias follows.
 * The kernel is rt_op_NAME in kernels/ops.inc and the derivative is in reverse.c. Model files
 * store the names. */
#define DN_OPS(X) DN_SMALL_OPS(X) DN_LAYER_OPS(X)
#define DN_SMALL_OPS(X)                                                                            \
    X(INPUT, input, "")      /* set by the caller */                                               \
    X(CONST, constant, "")   /* value */                                                           \
    X(PARAM, param, "")      /* the parameters from `offset` on */                                 \
    X(COPY, copy, "w")       /* a */                                                               \
    X(DETACH, detach, "w")   /* a, with no derivative */                                           \
    X(ADD, add, "ww")        /* a + b */                                                           \
    X(SUB, sub, "ww")        /* a - b */                                                           \
    X(MUL, mul, "ww")        /* a * b */                                                           \
    X(DIV, div, "ww")        /* a / b */                                                           \
    X(MIN, min, "ww")        /* a > b ? b : a */                                                   \
    X(MAX, max, "ww")        /* b > a ? b : a */                                                   \
    X(CLAMP, clamp, "www")   /* min(max(a, b), c) */                                               \
    X(SCALE, scale, "w1")    /* value * b * a */                                                   \
    X(AXPY, axpy, "ww1")     /* a + value * c * b */                                               \
    X(SUM, sum, "i")         /* the sum of a */                                                    \
    X(SELECT, select, "www") /* a > 0 ? b : c */                                                   \
    X(ROUND, round, "w")     /* the nearest integer, for |a| < 2^22; no derivative */              \
    X(EXP, exp, "w")                                                                               \
    X(EXPM1, expm1, "w")                                                                           \
    X(LOG, log, "w")                                                                               \
    X(SQRT, sqrt, "w")                                                                             \
    X(TANH, tanh, "w")                                                                             \
    X(SINH, sinh, "w")                                                                             \
    X(SOFTPLUS, softplus, "w")    /* log(1 + exp(a)) */                                            \
    X(TANH_BACK, tanh_back, "ww") /* a * (1 - b * b) */
#define DN_LAYER_OPS(X)                                                                            \
    X(LINEAR, linear, "i") /* a W */                                                               \
    X(DENSE, dense, "i")   /* a W + bias */                                                        \
    X(DENSE_TANH, dense_tanh, "i")                                                                 \
    X(LINEAR_BACK, linear_back, "i") /* W a, with W[width][inner] */

typedef enum {
#define DN_OP_CODE(code, name, operands) DN_OP_##code,
    DN_OPS(DN_OP_CODE)
#undef DN_OP_CODE
        DN_OP_COUNT
} dn_op_code;

typedef struct {
    dn_op_code code;
    int out, width;
    int a, b, c;
    int inner, offset;
    double value;
} dn_op;

/* A range of consecutive slots. A width of 0 denotes an absent value. */
typedef struct {
    int slot, width;
} dn_value;

enum { DN_MAX_OPERANDS = 3 };

const char *dn_op_get_name(dn_op_code code);
/* Operand `index` (0, 1 or 2); its width is 0 if the operation has fewer operands. */
dn_value dn_op_get_operand(const dn_op *op, int index);
void dn_op_set_operand(dn_op *op, int index, int slot);
/* The number of parameters that `op` reads from op->offset on. */
size_t dn_op_count_parameters(const dn_op *op);

static inline dn_value dn_op_get_result(const dn_op *op) { return (dn_value){op->out, op->width}; }

static inline dn_value dn_value_slice(dn_value value, int first, int width) {
    return (dn_value){value.slot + first, width};
}

static inline dn_value dn_value_get_element(dn_value value, int index) {
    return dn_value_slice(value, index, 1);
}

/* `marks` holds one flag per slot. */
void dn_mark_slots(bool *marks, dn_value value);
bool dn_is_any_slot_marked(const bool *marks, dn_value value);

#endif
