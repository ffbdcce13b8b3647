/* reverse.c: the derivative of each operation, and the sweep that chains them. */
#include "autodiff/reverse.h"

#include "autodiff/slot_map.h"

typedef struct {
    dn_graph *graph;
    int *adjoint;         /* for each slot, the slot of its accumulated adjoint */
    bool *is_active;      /* for each slot: it depends on `wrt` or on a differentiated parameter */
    bool *is_independent; /* for each slot: it is in `wrt` */
    dn_gradient_terms *terms;
} reverse_sweep;

void dn_gradient_terms_free(dn_gradient_terms *terms) {
    free(terms->items);
    *terms = (dn_gradient_terms){0};
}

static void append_term(reverse_sweep *s, dn_gradient_term term) {
    if (!s->terms)
        return;
    dn_gradient_term *resized = reallocarray(s->terms->items, s->terms->count + 1, sizeof *resized);
    if (!resized) {
        s->graph->failed = true;
        return;
    }
    s->terms->items = resized;
    resized[s->terms->count++] = term;
}

/* sums(elements) += factor * scalar * amount, or += amount if scalar.width is 0. `sums` is a slot
 * map. */
static void accumulate_scaled(dn_graph *graph, int *sums, dn_value elements, double factor,
                              dn_value scalar, dn_value amount) {
    for (int offset = 0; offset < elements.width;) {
        int width = dn_slot_map_count_contiguous(
            sums, dn_value_slice(elements, offset, elements.width - offset));
        dn_value target = dn_value_slice(elements, offset, width),
                 sum = dn_value_slice(amount, offset, width);
        dn_value accumulated = {sums[target.slot], width};
        if (accumulated.slot != DN_NO_SLOT)
            sum = scalar.width ? dn_record_axpy(graph, accumulated, factor, scalar, sum)
                               : dn_record_add(graph, accumulated, sum);
        else if (scalar.width)
            sum = dn_record_scale(graph, factor, scalar, sum);
        dn_slot_map_set(sums, target, sum);
        offset += width;
    }
}

static void accumulate_scaled_adjoint(reverse_sweep *s, dn_value operand, double factor,
                                      dn_value scalar, dn_value amount) {
    if (dn_is_any_slot_marked(s->is_active, operand))
        accumulate_scaled(s->graph, s->adjoint, operand, factor, scalar, amount);
}

static void accumulate_adjoint(reverse_sweep *s, dn_value operand, dn_value amount) {
    accumulate_scaled_adjoint(s, operand, 1, (dn_value){0}, amount);
}

static dn_value record_tanh_adjoint(dn_graph *g, dn_value adjoint, dn_value y) {
    return dn_record_op(
        g, (dn_op){.code = DN_OP_TANH_BACK, .width = y.width, .a = adjoint.slot, .b = y.slot});
}

/* The adjoint of the operand of a function of one variable. */
static dn_value record_unary_adjoint(dn_graph *g, const dn_op *op, dn_value adjoint) {
    dn_value a = dn_op_get_operand(op, 0), y = dn_op_get_result(op);
    switch (op->code) {
    case DN_OP_EXP:
        return dn_record_mul(g, adjoint, y);
    case DN_OP_EXPM1:
        return dn_record_mul(g, adjoint, dn_record_add_constant(g, y, 1));
    case DN_OP_LOG:
        return dn_record_div(g, adjoint, a);
    case DN_OP_SQRT:
        return dn_record_div(g, adjoint, dn_record_add(g, y, y));
    case DN_OP_TANH:
        return record_tanh_adjoint(g, adjoint, y);
    case DN_OP_SINH: /* cosh a = exp a - sinh a */
        return dn_record_mul(g, adjoint, dn_record_sub(g, dn_record_unary(g, DN_OP_EXP, a), y));
    case DN_OP_SOFTPLUS: /* the logistic function of a is exp(a - y) */
        return dn_record_mul(g, adjoint, dn_record_unary(g, DN_OP_EXP, dn_record_sub(g, a, y)));
    default:
        return adjoint;
    }
}

static void backpropagate_layer(reverse_sweep *s, const dn_op *op, dn_value adjoint) {
    dn_value in = dn_op_get_operand(op, 0);
    if (op->code == DN_OP_DENSE_TANH)
        adjoint = record_tanh_adjoint(s->graph, adjoint, dn_op_get_result(op));
    append_term(s, (dn_gradient_term){op->offset, in, adjoint, op->code != DN_OP_LINEAR});

    /* Leading and trailing inactive inputs need no adjoint. */
    int first = 0, end = in.width;
    while (first < end && !s->is_active[in.slot + first])
        first++;
    while (first < end && !s->is_active[in.slot + end - 1])
        end--;
    accumulate_adjoint(s, dn_value_slice(in, first, end - first),
                       dn_record_op(s->graph, (dn_op){.code = DN_OP_LINEAR_BACK,
                                                      .width = end - first,
                                                      .a = adjoint.slot,
                                                      .inner = op->width,
                                                      .offset = op->offset + first * op->width}));
}

static void backpropagate_scale(reverse_sweep *s, double factor, dn_value scalar, dn_value vector,
                                dn_value adjoint) {
    accumulate_scaled_adjoint(s, vector, factor, scalar, adjoint);
    accumulate_adjoint(
        s, scalar,
        dn_record_mul_constant(s->graph, factor,
                               dn_record_sum(s->graph, dn_record_mul(s->graph, adjoint, vector))));
}

static void backpropagate_select(reverse_sweep *s, dn_value condition, dn_value if_positive,
                                 dn_value otherwise, dn_value adjoint) {
    dn_graph *g = s->graph;
    accumulate_adjoint(s, if_positive,
                       dn_record_select(g, condition, adjoint, dn_record_constant(g, 0)));
    accumulate_adjoint(s, otherwise,
                       dn_record_select(g, condition, dn_record_constant(g, 0), adjoint));
}

/* Operations recorded for an inactive operand are never read, so compilation removes them. */
static void backpropagate_op(reverse_sweep *s, const dn_op *op, dn_value adjoint) {
    dn_graph *g = s->graph;
    dn_value a = dn_op_get_operand(op, 0), b = dn_op_get_operand(op, 1),
             c = dn_op_get_operand(op, 2);
    switch (op->code) {
    case DN_OP_PARAM:
        append_term(s,
                    (dn_gradient_term){.offset = op->offset, .columns = adjoint, .has_bias = true});
        break;
    case DN_OP_ADD:
        accumulate_adjoint(s, a, adjoint);
        accumulate_adjoint(s, b, adjoint);
        break;
    case DN_OP_SUB:
        accumulate_adjoint(s, a, adjoint);
        accumulate_scaled_adjoint(s, b, -1, dn_record_constant(g, 1), adjoint);
        break;
    case DN_OP_MUL:
        accumulate_adjoint(s, a, dn_record_mul(g, adjoint, b));
        accumulate_adjoint(s, b, dn_record_mul(g, adjoint, a));
        break;
    case DN_OP_DIV:
        adjoint = dn_record_div(g, adjoint, b);
        accumulate_adjoint(s, a, adjoint);
        accumulate_scaled_adjoint(s, b, -1, dn_record_constant(g, 1),
                                  dn_record_mul(g, adjoint, dn_op_get_result(op)));
        break;
    case DN_OP_SCALE:
        backpropagate_scale(s, op->value, b, a, adjoint);
        break;
    case DN_OP_AXPY:
        accumulate_adjoint(s, a, adjoint);
        backpropagate_scale(s, op->value, c, b, adjoint);
        break;
    case DN_OP_SUM:
        accumulate_adjoint(s, a, dn_record_broadcast(g, adjoint, a.width));
        break;
    case DN_OP_SELECT:
        backpropagate_select(s, a, b, c, adjoint);
        break;
    case DN_OP_MIN:
        backpropagate_select(s, dn_record_sub(g, a, b), b, a, adjoint);
        break;
    case DN_OP_CLAMP: {
        const dn_value excess = dn_record_sub(g, dn_record_max(g, a, b), c),
                       zero = dn_record_constant(g, 0);
        accumulate_adjoint(s, c, dn_record_select(g, excess, adjoint, zero));
        backpropagate_select(s, dn_record_sub(g, b, a), b, a,
                             dn_record_select(g, excess, zero, adjoint));
        break;
    }
    case DN_OP_MAX:
        backpropagate_select(s, dn_record_sub(g, b, a), b, a, adjoint);
        break;
    case DN_OP_TANH_BACK:
        accumulate_adjoint(s, a, record_tanh_adjoint(g, adjoint, b));
        accumulate_scaled_adjoint(s, b, -2, dn_record_constant(g, 1),
                                  dn_record_mul(g, adjoint, dn_record_mul(g, a, b)));
        break;
    case DN_OP_LINEAR:
    case DN_OP_DENSE:
    case DN_OP_DENSE_TANH:
        backpropagate_layer(s, op, adjoint);
        break;
    case DN_OP_LINEAR_BACK:
        append_term(s, (dn_gradient_term){op->offset, adjoint, a, false});
        accumulate_adjoint(s, a,
                           dn_record_op(g, (dn_op){.code = DN_OP_LINEAR,
                                                   .width = op->inner,
                                                   .a = adjoint.slot,
                                                   .inner = op->width,
                                                   .offset = op->offset}));
        break;
    default:
        accumulate_adjoint(s, a, record_unary_adjoint(g, op, adjoint));
    }
}

static void mark_active_slots(reverse_sweep *s, const dn_op *op) {
    if (op->code == DN_OP_COPY) {
        for (int i = 0; i < op->width; i++)
            s->is_active[op->out + i] |= s->is_active[op->a + i];
        return;
    }
    bool is_active = s->terms && dn_op_count_parameters(op) > 0;
    for (int k = 0; k < DN_MAX_OPERANDS; k++)
        is_active |= dn_is_any_slot_marked(s->is_active, dn_op_get_operand(op, k));
    if (is_active && op->code != DN_OP_DETACH && op->code != DN_OP_ROUND)
        dn_mark_slots(s->is_active, dn_op_get_result(op));
}

static bool needs_backpropagation(const reverse_sweep *s, const dn_op *op) {
    if (op->code == DN_OP_INPUT || op->code == DN_OP_DETACH || op->code == DN_OP_ROUND)
        return false;
    for (int slot = op->out; slot < op->out + op->width; slot++)
        if (s->adjoint[slot] != DN_NO_SLOT && s->is_active[slot] && !s->is_independent[slot])
            return true;
    return false;
}

void dn_record_reverse_sweep(dn_graph *graph, dn_value output, dn_value seed, dn_value *wrt,
                             size_t wrt_count, dn_gradient_terms *terms) {
    DN_SCOPED_ARENA(scratch);
    reverse_sweep s = {.graph = graph, .terms = terms};
    s.adjoint = dn_slot_map_create(&scratch, graph->slot_count);
    s.is_active = DN_NEW(&scratch, bool, graph->slot_count);
    s.is_independent = DN_NEW(&scratch, bool, graph->slot_count);
    if (scratch.failed) {
        graph->failed = true;
        return;
    }
    for (size_t i = 0; i < wrt_count; i++) {
        dn_mark_slots(s.is_active, wrt[i]);
        dn_mark_slots(s.is_independent, wrt[i]);
    }
    size_t forward_count = graph->op_count;
    for (size_t i = 0; i < forward_count; i++)
        mark_active_slots(&s, &graph->ops[i]);

    accumulate_adjoint(&s, output, seed);
    for (size_t i = forward_count; i-- > 0;) {
        dn_op op = graph->ops[i]; /* a copy: recording may reallocate graph->ops */
        if (needs_backpropagation(&s, &op))
            backpropagate_op(&s, &op, dn_slot_map_gather(graph, s.adjoint, dn_op_get_result(&op)));
    }
    for (size_t i = 0; i < wrt_count; i++)
        wrt[i] = dn_slot_map_gather(graph, s.adjoint, wrt[i]);
}

size_t dn_record_gradient_terms(dn_graph *graph, const dn_gradient_terms *terms, int *gradient) {
    int end = 0;
    for (size_t i = 0; i < terms->count; i++) {
        const dn_gradient_term *term = &terms->items[i];
        dn_value block_row = {term->offset, term->columns.width};
        for (int row = 0; row < term->rows.width + term->has_bias; row++) {
            accumulate_scaled(graph, gradient, block_row, 1,
                              dn_value_slice(term->rows, row, row < term->rows.width),
                              term->columns);
            block_row.slot += block_row.width;
        }
        end = block_row.slot > end ? block_row.slot : end;
    }
    return (size_t)end;
}

dn_value dn_record_jacobian(dn_graph *graph, dn_value output, dn_value wrt) {
    dn_value rows = {0};
    for (int i = 0; i < output.width; i++) {
        dn_value row = wrt;
        dn_record_reverse_sweep(graph, dn_value_get_element(output, i),
                                dn_record_constant(graph, 1), &row, 1, NULL);
        rows = dn_record_concat_pair(graph, rows, row);
    }
    return rows;
}
