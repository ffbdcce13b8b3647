/* signs.c: abstract interpretation of a tape over the sets of possible signs. */
#include "physics/equations/signs.h"

typedef unsigned char sign_set;
enum { NEGATIVE = 1, ZERO = 2, POSITIVE = 4, ANY_SIGN = 7 };

static sign_set get_sign(double value) {
    return value > 0 ? POSITIVE : value < 0 ? NEGATIVE : ZERO;
}

static sign_set negate_signs(sign_set a) {
    return (a & ZERO) | (a & POSITIVE ? NEGATIVE : 0) | (a & NEGATIVE ? POSITIVE : 0);
}

static sign_set add_signs(sign_set a, sign_set b) {
    const sign_set nonzero = (a | b) & ~ZERO;
    return nonzero == (NEGATIVE | POSITIVE) ? ANY_SIGN : nonzero | (a & b & ZERO);
}

static sign_set multiply_signs(sign_set a, sign_set b) {
    return (a & ZERO) | (a & POSITIVE ? b : 0) | (a & NEGATIVE ? negate_signs(b) : 0);
}

static sign_set get_maximum_signs(sign_set a, sign_set b) {
    return a == POSITIVE || b == POSITIVE ? POSITIVE : ((a | b) & ~NEGATIVE) | (a & b & NEGATIVE);
}

/* Whether `op` is select(a, a, -1 * a). */
static bool is_absolute_value(const dn_graph *graph, const dn_op *op) {
    const dn_op *product = dn_graph_find_producer(graph, dn_op_get_operand(op, 2), DN_OP_MUL);
    const dn_op *factor =
        product ? dn_graph_find_producer(graph, dn_op_get_operand(product, 0), DN_OP_CONST) : NULL;
    return op->a == op->b && factor && factor->value == -1 && product->b == op->a;
}

/* The signs of element `index` of the result of `op`. */
static sign_set evaluate_op(const dn_graph *graph, const dn_op *op, int index,
                            const sign_set *signs) {
    sign_set operands[DN_MAX_OPERANDS];
    for (int k = 0; k < DN_MAX_OPERANDS; k++) {
        const dn_value operand = dn_op_get_operand(op, k);
        operands[k] = operand.width ? signs[operand.slot + index % operand.width] : ANY_SIGN;
    }
    const sign_set a = operands[0], b = operands[1], c = operands[2];
    switch (op->code) {
    case DN_OP_CONST:
        return get_sign(op->value);
    case DN_OP_COPY:
    case DN_OP_EXPM1:
    case DN_OP_SQRT:
    case DN_OP_TANH:
    case DN_OP_SINH:
        return a;
    case DN_OP_EXP:
    case DN_OP_SOFTPLUS:
        return POSITIVE;
    case DN_OP_ADD:
        return add_signs(a, b);
    case DN_OP_SUB:
        return add_signs(a, negate_signs(b));
    case DN_OP_MUL:
    case DN_OP_DIV:
        return multiply_signs(a, b) & (op->a == op->b ? ~NEGATIVE : ANY_SIGN);
    case DN_OP_SCALE:
        return multiply_signs(get_sign(op->value), multiply_signs(a, b));
    case DN_OP_AXPY:
        return add_signs(a, multiply_signs(get_sign(op->value),
                                           multiply_signs(b, c) &
                                               (op->b + index == op->c ? ~NEGATIVE : ANY_SIGN)));
    case DN_OP_MAX:
        return get_maximum_signs(a, b);
    case DN_OP_MIN:
        return negate_signs(get_maximum_signs(negate_signs(a), negate_signs(b)));
    case DN_OP_SELECT:
        return is_absolute_value(graph, op) ? ZERO | POSITIVE : a == POSITIVE ? b : b | c;
    default:
        return ANY_SIGN;
    }
}

bool dn_is_provably_positive(const dn_graph *graph, dn_value value,
                             const dn_physics_definition *definition, const dn_value *parameters) {
    DN_SCOPED_ARENA(arena);
    sign_set *signs = DN_NEW(&arena, sign_set, graph->slot_count);
    if (!signs || graph->failed)
        return false;
    for (size_t i = 0; i < definition->parameter_count; i++) {
        const dn_parameter_sign sign = definition->parameters[i].sign;
        signs[parameters[i].slot] = sign == DN_SIGN_POSITIVE   ? POSITIVE
                                    : sign == DN_SIGN_NEGATIVE ? NEGATIVE
                                                               : ANY_SIGN;
    }
    for (const dn_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        for (int i = 0; i < op->width; i++)
            if (!signs[op->out + i])
                signs[op->out + i] = evaluate_op(graph, op, i, signs);
    return signs[value.slot] == POSITIVE;
}
