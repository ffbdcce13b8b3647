/* graph.c: recording operations on the tape. */
#include "autodiff/graph.h"

#include "dynode/util/memory.h"

#include <assert.h>

void dn_graph_free(dn_graph *graph) {
    free(graph->ops);
    *graph = (dn_graph){0};
}

dn_value dn_graph_reserve_slots(dn_graph *graph, int width) {
    dn_value value = {graph->slot_count, width};
    graph->slot_count += width;
    return value;
}

void dn_graph_append_op(dn_graph *graph, dn_op op) {
    if (graph->op_count == graph->op_capacity) {
        size_t capacity = 2 * graph->op_capacity + 64;
        dn_op *resized = reallocarray(graph->ops, capacity, sizeof *resized);
        if (!resized) {
            graph->failed = true;
            return;
        }
        graph->ops = resized;
        graph->op_capacity = capacity;
    }
    graph->ops[graph->op_count++] = op;
}

dn_graph dn_graph_copy(const dn_graph *graph) {
    dn_graph copy = *graph;
    copy.ops = NULL;
    copy.op_count = copy.op_capacity = 0;
    for (size_t i = 0; i < graph->op_count; i++)
        dn_graph_append_op(&copy, graph->ops[i]);
    return copy;
}

static bool is_same_computation(const dn_op *x, const dn_op *y) {
    return x->code == y->code && x->a == y->a && x->b == y->b && x->c == y->c &&
           x->width == y->width && x->inner == y->inner && x->offset == y->offset &&
           x->value == y->value;
}

dn_value dn_record_op(dn_graph *graph, dn_op op) {
    /* A bounded search for duplicates keeps recording linear in the length of the tape. */
    enum { SEARCH_WINDOW = 2000 };
    if (op.width == 0)
        return (dn_value){0};
    int newest_slot = -1; /* a duplicate follows the producers of all operands */
    for (int k = 0; k < DN_MAX_OPERANDS; k++) {
        const dn_value operand = dn_op_get_operand(&op, k);
        newest_slot = operand.width && operand.slot > newest_slot ? operand.slot : newest_slot;
    }
    size_t first_index = graph->op_count > SEARCH_WINDOW ? graph->op_count - SEARCH_WINDOW : 0;
    for (size_t end = graph->op_count; first_index < end;) {
        const size_t middle = (first_index + end) / 2;
        if (graph->ops[middle].out > newest_slot)
            end = middle;
        else
            first_index = middle + 1;
    }

    for (size_t i = first_index; i < graph->op_count && op.code != DN_OP_INPUT; i++)
        if (is_same_computation(&graph->ops[i], &op))
            return dn_op_get_result(&graph->ops[i]);
    op.out = dn_graph_reserve_slots(graph, op.width).slot;
    dn_graph_append_op(graph, op);
    return dn_op_get_result(&op);
}

dn_value dn_record_input(dn_graph *graph, int width) {
    return dn_record_op(graph, (dn_op){.code = DN_OP_INPUT, .width = width});
}

dn_value dn_record_constant(dn_graph *graph, double value) {
    return dn_record_op(graph, (dn_op){.code = DN_OP_CONST, .width = 1, .value = value});
}

dn_value dn_record_constants(dn_graph *graph, const double *values, int count) {
    dn_value result = dn_graph_reserve_slots(graph, count);
    for (int i = 0; i < count; i++)
        dn_graph_append_op(
            graph,
            (dn_op){.code = DN_OP_CONST, .out = result.slot + i, .width = 1, .value = values[i]});
    return result;
}

static dn_value record_with_new_parameters(dn_graph *graph, dn_op op) {
    op.offset = graph->parameter_count;
    graph->parameter_count += (int)dn_op_count_parameters(&op);
    return dn_record_op(graph, op);
}

dn_value dn_record_parameters(dn_graph *graph, int width) {
    return record_with_new_parameters(graph, (dn_op){.code = DN_OP_PARAM, .width = width});
}

dn_value dn_record_layer(dn_graph *graph, dn_op_code code, dn_value in, int width) {
    return record_with_new_parameters(
        graph, (dn_op){.code = code, .width = width, .a = in.slot, .inner = in.width});
}

dn_value dn_record_concat(dn_graph *graph, const dn_value *parts, size_t count) {
    dn_value result = {0};
    bool is_contiguous = true;
    for (size_t i = 0; i < count; i++) {
        if (result.width == 0)
            result.slot = parts[i].slot;
        is_contiguous &= parts[i].width == 0 || parts[i].slot == result.slot + result.width;
        result.width += parts[i].width;
    }
    if (is_contiguous)
        return result;
    result = dn_graph_reserve_slots(graph, result.width);
    int out = result.slot;
    for (size_t i = 0; i < count; out += parts[i++].width)
        if (parts[i].width > 0)
            dn_graph_append_op(graph, (dn_op){.code = DN_OP_COPY,
                                              .out = out,
                                              .width = parts[i].width,
                                              .a = parts[i].slot});
    return result;
}

dn_value dn_record_concat_pair(dn_graph *graph, dn_value first, dn_value second) {
    return dn_record_concat(graph, (dn_value[]){first, second}, 2);
}

dn_value dn_record_unary(dn_graph *graph, dn_op_code unary, dn_value a) {
    return dn_record_op(graph, (dn_op){.code = unary, .width = a.width, .a = a.slot});
}

dn_value dn_record_scale(dn_graph *graph, double factor, dn_value scalar, dn_value a) {
    assert(scalar.width == 1);
    return dn_record_op(
        graph,
        (dn_op){
            .code = DN_OP_SCALE, .width = a.width, .a = a.slot, .b = scalar.slot, .value = factor});
}

dn_value dn_record_axpy(dn_graph *graph, dn_value base, double factor, dn_value scalar,
                        dn_value a) {
    assert(scalar.width == 1 && base.width == a.width);
    return dn_record_op(graph, (dn_op){.code = DN_OP_AXPY,
                                       .width = a.width,
                                       .a = base.slot,
                                       .b = a.slot,
                                       .c = scalar.slot,
                                       .value = factor});
}

dn_value dn_record_broadcast(dn_graph *graph, dn_value a, int width) {
    if (a.width == width)
        return a;
    assert(a.width == 1);
    return dn_record_scale(
        graph, 1, a, dn_record_op(graph, (dn_op){.code = DN_OP_CONST, .width = width, .value = 1}));
}

static int get_broadcast_width(dn_value a, dn_value b) { return a.width == 1 ? b.width : a.width; }

static dn_value record_binary(dn_graph *graph, dn_op_code code, dn_value a, dn_value b) {
    dn_op op = {.code = code, .width = get_broadcast_width(a, b)};
    op.a = dn_record_broadcast(graph, a, op.width).slot;
    op.b = dn_record_broadcast(graph, b, op.width).slot;
    return dn_record_op(graph, op);
}

dn_value dn_record_add(dn_graph *graph, dn_value a, dn_value b) {
    return record_binary(graph, DN_OP_ADD, a, b);
}
dn_value dn_record_sub(dn_graph *graph, dn_value a, dn_value b) {
    return record_binary(graph, DN_OP_SUB, a, b);
}
dn_value dn_record_div(dn_graph *graph, dn_value a, dn_value b) {
    return record_binary(graph, DN_OP_DIV, a, b);
}
dn_value dn_record_max(dn_graph *graph, dn_value a, dn_value b) {
    return record_binary(graph, DN_OP_MAX, a, b);
}

dn_value dn_record_min(dn_graph *graph, dn_value a, dn_value b) {
    const dn_op *max_op = a.width == b.width ? dn_graph_find_producer(graph, a, DN_OP_MAX) : NULL;
    if (!max_op)
        return record_binary(graph, DN_OP_MIN, a, b);
    return dn_record_op(
        graph,
        (dn_op){
            .code = DN_OP_CLAMP, .width = a.width, .a = max_op->a, .b = max_op->b, .c = b.slot});
}

dn_value dn_record_mul(dn_graph *graph, dn_value a, dn_value b) {
    if (a.width == b.width)
        return record_binary(graph, DN_OP_MUL, a, b);
    return a.width == 1 ? dn_record_scale(graph, 1, a, b) : dn_record_scale(graph, 1, b, a);
}

dn_value dn_record_select(dn_graph *graph, dn_value condition, dn_value if_positive,
                          dn_value otherwise) {
    dn_op op = {.code = DN_OP_SELECT};
    op.width = condition.width == 1 ? get_broadcast_width(if_positive, otherwise) : condition.width;
    op.a = dn_record_broadcast(graph, condition, op.width).slot;
    op.b = dn_record_broadcast(graph, if_positive, op.width).slot;
    op.c = dn_record_broadcast(graph, otherwise, op.width).slot;
    return dn_record_op(graph, op);
}

dn_value dn_record_mul_constant(dn_graph *graph, double factor, dn_value a) {
    return factor == 1 ? a : dn_record_mul(graph, dn_record_constant(graph, factor), a);
}

dn_value dn_record_add_constant(dn_graph *graph, dn_value a, double term) {
    dn_op constant_op = {.code = DN_OP_CONST, .width = a.width, .value = term};
    return term == 0 ? a : dn_record_add(graph, a, dn_record_op(graph, constant_op));
}

dn_value dn_record_sum(dn_graph *graph, dn_value a) {
    if (a.width == 1)
        return a;
    return dn_record_op(graph,
                        (dn_op){.code = DN_OP_SUM, .width = 1, .a = a.slot, .inner = a.width});
}

const dn_op *dn_graph_find_producer(const dn_graph *graph, dn_value value, dn_op_code code) {
    for (size_t i = graph->op_count; i-- > 0;) {
        const dn_op *op = &graph->ops[i];
        if (op->code == code && op->out == value.slot && op->width == value.width)
            return op;
    }
    return NULL;
}

dn_value dn_record_fused_add(dn_graph *graph, dn_value base, double sign, dn_value term) {
    const dn_op *product = dn_graph_find_producer(graph, term, DN_OP_SCALE);
    if (!product && term.width == 1)
        product = dn_graph_find_producer(graph, term, DN_OP_MUL);
    if (!product || base.width != term.width || !dn_graph_depends_on(graph, term, (dn_value){0}))
        return record_binary(graph, sign > 0 ? DN_OP_ADD : DN_OP_SUB, base, term);
    return dn_record_axpy(graph, base, product->code == DN_OP_SCALE ? sign * product->value : sign,
                          dn_op_get_operand(product, 1), dn_op_get_operand(product, 0));
}

void dn_graph_mark_dependencies(const dn_graph *graph, bool *needed) {
    for (size_t i = graph->op_count; i-- > 0;)
        if (dn_is_any_slot_marked(needed, dn_op_get_result(&graph->ops[i])))
            for (int k = 0; k < DN_MAX_OPERANDS; k++)
                dn_mark_slots(needed, dn_op_get_operand(&graph->ops[i], k));
}

bool dn_graph_depends_on(const dn_graph *graph, dn_value value, dn_value source) {
    DN_SCOPED_ARENA(scratch);
    bool *needed = DN_NEW(&scratch, bool, graph->slot_count);
    if (!needed)
        return true; /* conservative on allocation failure */
    dn_mark_slots(needed, value);
    dn_graph_mark_dependencies(graph, needed);
    for (size_t i = 0; i < graph->op_count && source.width == 0; i++)
        if (graph->ops[i].code == DN_OP_INPUT &&
            dn_is_any_slot_marked(needed, dn_op_get_result(&graph->ops[i])))
            return true;
    return dn_is_any_slot_marked(needed, source);
}
