/* expression_graph.c: lowering a tape to scalar expressions, with constant folding. */
#include "codegen/expression_graph.h"

#include "dynode/error.h"

#include <float.h>
#include <math.h>
#include <string.h>

static dn_affine_operand make_constant(double value) {
    return (dn_affine_operand){DN_NO_EXPRESSION, 0, value};
}
static bool is_constant(dn_affine_operand a) { return a.expression == DN_NO_EXPRESSION; }

double dn_add_with_cancellation(double a, double b) {
    return fabs(a + b) < 4 * DBL_EPSILON * fabs(a) ? 0 : a + b;
}

static double evaluate_operand(dn_affine_operand a, const double *values) {
    return is_constant(a) ? a.constant : a.factor * values[a.expression] + a.constant;
}

static double evaluate_op(dn_op_code code, double a, double b, double c) {
    switch (code) {
    case DN_OP_MUL:
        return a * b;
    case DN_OP_DIV:
        return a / b;
    case DN_OP_SELECT:
        return a > 0 ? b : c;
    case DN_OP_ROUND:
        return rint(a);
    case DN_OP_EXP:
        return exp(a);
    case DN_OP_EXPM1:
        return expm1(a);
    case DN_OP_LOG:
        return log(a);
    case DN_OP_SQRT:
        return sqrt(a);
    case DN_OP_TANH:
        return tanh(a);
    case DN_OP_SINH:
        return sinh(a);
    default:
        return fmax(a, 0) + log1p(exp(-fabs(a)));
    }
}

void dn_expression_graph_evaluate(const dn_expression_graph *expressions, double *values) {
    for (int k = 0; k < expressions->count; k++) {
        const dn_scalar_expression *expression = &expressions->items[k];
        double arguments[DN_MAX_OPERANDS] = {0}, total = 0;
        for (int i = 0; i < expression->operand_count; i++)
            total += arguments[i % DN_MAX_OPERANDS] =
                evaluate_operand(expression->operands[i], values);
        if (expression->code == DN_OP_SUM)
            values[k] = total;
        else if (expression->code != DN_OP_INPUT)
            values[k] = evaluate_op(expression->code, arguments[0], arguments[1], arguments[2]);
    }
}

static dn_affine_operand append_expression(dn_expression_graph *expressions, dn_op_code code,
                                           const dn_affine_operand *operands, int count) {
    dn_affine_operand *copy = dn_arena_copy(&expressions->arena, operands, count, sizeof *operands);
    if (!copy)
        return make_constant(0);
    expressions->items[expressions->count] = (dn_scalar_expression){code, count, copy, 0};
    return (dn_affine_operand){expressions->count++, 1, 0};
}

static dn_affine_operand scale_operand(dn_affine_operand a, double factor) {
    if (factor == 0)
        return make_constant(0);
    return (dn_affine_operand){a.expression, factor * a.factor, factor * a.constant};
}

/* Overwrites `terms`. */
static dn_affine_operand append_sum(dn_expression_graph *expressions, dn_affine_operand *terms,
                                    int count) {
    double total = 0;
    int term_count = 0;
    for (int i = 0; i < count; i++) {
        total = dn_add_with_cancellation(total, terms[i].constant);
        if (!is_constant(terms[i]))
            terms[term_count++] = (dn_affine_operand){terms[i].expression, terms[i].factor, 0};
    }
    dn_affine_operand result = term_count > 1
                                   ? append_expression(expressions, DN_OP_SUM, terms, term_count)
                               : term_count ? terms[0]
                                            : make_constant(0);
    result.constant = total;
    return result;
}

static dn_affine_operand add_operands(dn_expression_graph *expressions, dn_affine_operand a,
                                      dn_affine_operand b) {
    return append_sum(expressions, (dn_affine_operand[]){a, b}, 2);
}

static dn_affine_operand multiply_operands(dn_expression_graph *expressions, dn_affine_operand a,
                                           dn_affine_operand b) {
    if (is_constant(a) || is_constant(b))
        return is_constant(a) ? scale_operand(b, a.constant) : scale_operand(a, b.constant);
    return append_expression(expressions, DN_OP_MUL, (dn_affine_operand[]){a, b}, 2);
}

static dn_affine_operand divide_operands(dn_expression_graph *expressions, dn_affine_operand a,
                                         dn_affine_operand b) {
    if (is_constant(b))
        return scale_operand(a, 1 / b.constant);
    if (is_constant(a) && a.constant == 0)
        return a;
    return append_expression(expressions, DN_OP_DIV, (dn_affine_operand[]){a, b}, 2);
}

static bool selects_constants(const dn_scalar_expression *expression) {
    return expression->code == DN_OP_SELECT && is_constant(expression->operands[1]) &&
           is_constant(expression->operands[2]);
}

static dn_affine_operand append_select(dn_expression_graph *expressions,
                                       dn_affine_operand condition, dn_affine_operand if_positive,
                                       dn_affine_operand otherwise) {
    if (is_constant(condition))
        return condition.constant > 0 ? if_positive : otherwise;
    if (is_constant(if_positive) && is_constant(otherwise) &&
        if_positive.constant == otherwise.constant)
        return otherwise;
    return append_expression(expressions, DN_OP_SELECT,
                             (dn_affine_operand[]){condition, if_positive, otherwise}, 3);
}

/* A function of a selection between two constants is a selection between two constants. */
static dn_affine_operand append_unary(dn_expression_graph *expressions, dn_op_code code,
                                      dn_affine_operand a) {
    if (is_constant(a))
        return make_constant(evaluate_op(code, a.constant, 0, 0));
    const dn_scalar_expression *source = &expressions->items[a.expression];
    if (selects_constants(source)) {
        double values[2];
        for (int i = 0; i < 2; i++)
            values[i] =
                evaluate_op(code, a.factor * source->operands[1 + i].constant + a.constant, 0, 0);
        if (isfinite(values[0]) && isfinite(values[1]))
            return append_select(expressions, source->operands[0], make_constant(values[0]),
                                 make_constant(values[1]));
    }
    return append_expression(expressions, code, &a, 1);
}

/* Lowers output `row` of a layer, or a DN_OP_SUM. `terms` is a workspace. */
static dn_affine_operand lower_weighted_sum(dn_expression_graph *expressions, const dn_op *op,
                                            const double *params, int row,
                                            dn_affine_operand *terms) {
    const double *weights = params + op->offset;
    for (int k = 0; k < op->inner; k++) {
        const int index = op->code == DN_OP_LINEAR_BACK ? row * op->inner + k : k * op->width + row;
        terms[k] = scale_operand(expressions->slots[op->a + k],
                                 op->code == DN_OP_SUM ? 1 : weights[index]);
    }
    const bool has_bias = op->code == DN_OP_DENSE || op->code == DN_OP_DENSE_TANH;
    terms[op->inner] = make_constant(has_bias ? weights[op->inner * op->width + row] : 0);
    const dn_affine_operand total = append_sum(expressions, terms, op->inner + 1);
    return op->code == DN_OP_DENSE_TANH ? append_unary(expressions, DN_OP_TANH, total) : total;
}

/* max(a, b) if `sign` is positive, else min(a, b). */
static dn_affine_operand append_extremum(dn_expression_graph *expressions, double sign,
                                         dn_affine_operand a, dn_affine_operand b) {
    return append_select(expressions,
                         sign > 0 ? add_operands(expressions, b, scale_operand(a, -1))
                                  : add_operands(expressions, a, scale_operand(b, -1)),
                         b, a);
}

static dn_affine_operand lower_element(dn_expression_graph *expressions, const dn_op *op,
                                       const double *params, int i) {
    dn_affine_operand arguments[DN_MAX_OPERANDS];
    for (int k = 0; k < DN_MAX_OPERANDS; k++) {
        const dn_value operand = dn_op_get_operand(op, k);
        arguments[k] =
            operand.width ? expressions->slots[operand.slot + i % operand.width] : make_constant(0);
    }
    const dn_affine_operand a = arguments[0], b = arguments[1], c = arguments[2];
    switch (op->code) {
    case DN_OP_INPUT:
        return append_expression(expressions, DN_OP_INPUT, arguments, 0);
    case DN_OP_CONST:
        return make_constant(op->value);
    case DN_OP_PARAM:
        return make_constant(params[op->offset + i]);
    case DN_OP_COPY:
    case DN_OP_DETACH:
        return a;
    case DN_OP_ADD:
        return add_operands(expressions, a, b);
    case DN_OP_SUB:
        return add_operands(expressions, a, scale_operand(b, -1));
    case DN_OP_MUL:
        return multiply_operands(expressions, a, b);
    case DN_OP_DIV:

        return divide_operands(expressions, a, b);
    case DN_OP_SCALE:
        return scale_operand(multiply_operands(expressions, a, b), op->value);
    case DN_OP_AXPY:
        return add_operands(expressions, a,
                            scale_operand(multiply_operands(expressions, b, c), op->value));
    case DN_OP_SELECT:
        return append_select(expressions, a, b, c);
    case DN_OP_MIN:
        return append_extremum(expressions, -1, a, b);
    case DN_OP_MAX:
        return append_extremum(expressions, 1, a, b);
    case DN_OP_CLAMP:
        return append_extremum(expressions, -1, append_extremum(expressions, 1, a, b), c);
    case DN_OP_TANH_BACK:
        return multiply_operands(
            expressions, a,
            add_operands(expressions, make_constant(1),
                         scale_operand(multiply_operands(expressions, b, b), -1)));
    default:
        return append_unary(expressions, op->code, a);
    }
}

static bool count_use(dn_expression_graph *expressions, dn_affine_operand a) {
    if (!is_constant(a))
        expressions->items[a.expression].use_count++;
    return isfinite(a.factor) && isfinite(a.constant);
}

/* Sets every use_count. Returns false if a reachable operand is not finite. */
static bool count_uses(dn_expression_graph *expressions, const dn_value *outputs,
                       size_t output_count) {
    bool is_finite = true;
    for (size_t k = 0; k < output_count; k++)
        for (int i = 0; i < outputs[k].width; i++)
            is_finite &=
                count_use(expressions, dn_expression_graph_get_operand(expressions, outputs[k], i));
    for (int k = expressions->count; k-- > 0;)
        for (int i = 0; expressions->items[k].use_count && i < expressions->items[k].operand_count;
             i++)
            is_finite &= count_use(expressions, expressions->items[k].operands[i]);
    return is_finite;
}

static dn_status finish_lowering(dn_expression_graph *expressions, const dn_value *outputs,
                                 size_t output_count, dn_error *err) {
    if (expressions->arena.failed)
        return dn_fail_out_of_memory(err);
    if (!count_uses(expressions, outputs, output_count))
        return dn_fail(err, DN_ERR_DATA,
                       "a constant expression of the model's parameters is not finite; check the "
                       "parameter values");
    return DN_OK;
}

dn_status dn_expression_graph_init(dn_expression_graph *expressions, const dn_graph *graph,
                                   const double *params, const dn_value *outputs,
                                   size_t output_count, dn_error *err) {
    enum { MAX_EXPRESSIONS_PER_SLOT = 4 }; /* of DN_OP_CLAMP */
    expressions->items = DN_NEW(&expressions->arena, dn_scalar_expression,
                                MAX_EXPRESSIONS_PER_SLOT * graph->slot_count);
    expressions->slots = DN_NEW(&expressions->arena, dn_affine_operand, graph->slot_count);
    expressions->slot_count = graph->slot_count;
    dn_affine_operand *terms =
        DN_NEW(&expressions->arena, dn_affine_operand, graph->slot_count + 1);
    if (expressions->arena.failed || graph->failed)
        return dn_fail_out_of_memory(err);
    for (const dn_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        for (int i = 0; i < op->width; i++)
            expressions->slots[op->out + i] =
                op->inner ? lower_weighted_sum(expressions, op, params, i, terms)
                          : lower_element(expressions, op, params, i);
    return finish_lowering(expressions, outputs, output_count, err);
}

static bool are_equal(dn_affine_operand a, dn_affine_operand b) {
    return a.expression == b.expression && a.factor == b.factor && a.constant == b.constant;
}

/* Returns the first condition that selects constants more than once, or a constant. */
static dn_affine_operand find_shared_condition(const dn_expression_graph *expressions) {
    const dn_scalar_expression *end = expressions->items + expressions->count;
    for (const dn_scalar_expression *a = expressions->items; a < end; a++)
        for (const dn_scalar_expression *b = a + 1; a->use_count && selects_constants(a) && b < end;
             b++)
            if (b->use_count && selects_constants(b) && are_equal(a->operands[0], b->operands[0]))
                return a->operands[0];
    return make_constant(0);
}

/* Replaces the expression of `a` by its entry in `replacements`. */
static dn_affine_operand replace_expression(dn_affine_operand a,
                                            const dn_affine_operand *replacements) {
    if (is_constant(a))
        return a;
    dn_affine_operand result = scale_operand(replacements[a.expression], a.factor);
    result.constant = dn_add_with_cancellation(result.constant, a.constant);
    return result;
}

static dn_affine_operand append_operation(dn_expression_graph *expressions, dn_op_code code,
                                          dn_affine_operand *operands, int count) {
    switch (code) {
    case DN_OP_SUM:
        return append_sum(expressions, operands, count);
    case DN_OP_MUL:
        return multiply_operands(expressions, operands[0], operands[1]);
    case DN_OP_DIV:
        return divide_operands(expressions, operands[0], operands[1]);
    case DN_OP_SELECT:
        return append_select(expressions, operands[0], operands[1], operands[2]);
    default:
        return append_unary(expressions, code, operands[0]);
    }
}

/* Sets results[count] to the first `count` expressions in the case that `condition` selects operand
 * `branch`. `operands` is a workspace. */
static void specialize(dn_expression_graph *expressions, int count, dn_affine_operand condition,
                       int branch, dn_affine_operand *operands, dn_affine_operand *results) {
    for (int k = 0; k < count; k++) {
        const dn_scalar_expression *expression = &expressions->items[k];
        bool is_changed = false;
        results[k] = (dn_affine_operand){k, 1, 0};
        if (!expression->use_count)
            continue;
        for (int i = 0; i < expression->operand_count; i++) {
            operands[i] = replace_expression(expression->operands[i], results);
            is_changed |= !are_equal(operands[i], expression->operands[i]);
        }
        if (expression->code == DN_OP_SELECT && are_equal(expression->operands[0], condition))
            results[k] = operands[branch];
        else if (is_changed)
            results[k] = append_operation(expressions, expression->code, operands,
                                          expression->operand_count);
    }
}

dn_status dn_expression_graph_split_cases(dn_expression_graph *expressions, dn_value outputs,
                                          dn_error *err) {
    const dn_affine_operand condition = find_shared_condition(expressions);
    if (is_constant(condition))
        return DN_OK;
    const size_t count = expressions->count;
    dn_arena *arena = &expressions->arena;
    dn_scalar_expression *items = DN_NEW(arena, dn_scalar_expression, 3 * count + outputs.width);
    dn_affine_operand *operands = DN_NEW(arena, dn_affine_operand,
                                         expressions->slot_count + DN_MAX_OPERANDS),
                      *positive = DN_NEW(arena, dn_affine_operand, count),
                      *otherwise = DN_NEW(arena, dn_affine_operand, count),
                      *merged = DN_NEW(arena, dn_affine_operand, count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    expressions->items = memcpy(items, expressions->items, count * sizeof *items);
    specialize(expressions, (int)count, condition, 1, operands, positive);
    specialize(expressions, (int)count, condition, 2, operands, otherwise);
    for (int k = 0; k < (int)count; k++) {
        merged[k] = (dn_affine_operand){k, 1, 0};
        items[k].use_count = 0;
    }
    for (int i = 0; i < outputs.width; i++) {
        const int k = dn_expression_graph_get_operand(expressions, outputs, i).expression;
        if (k != DN_NO_EXPRESSION && !are_equal(positive[k], otherwise[k]))
            merged[k] = append_select(expressions, condition, positive[k], otherwise[k]);
    }
    for (int slot = 0; slot < expressions->slot_count; slot++)
        expressions->slots[slot] = replace_expression(expressions->slots[slot], merged);
    return finish_lowering(expressions, &outputs, 1, err);
}

void dn_expression_graph_free(dn_expression_graph *expressions) {
    dn_arena_free(&expressions->arena);
}
