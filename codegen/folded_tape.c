/* folded_tape.c: constant folding, copy propagation and algebraic identities. */
#include "codegen/folded_tape.h"

#include "autodiff/executor.h"
#include "autodiff/slot_map.h"

static bool equals_constant(dn_slot_source source, double value) {
    return !source.op && source.constant == value;
}

/* The simplification of factor * a * b, or `unchanged`. */
static dn_slot_source simplify_product(double factor, dn_slot_source a, dn_slot_source b,
                                       dn_slot_source unchanged) {
    if (equals_constant(a, 0) || equals_constant(b, 0))
        return (dn_slot_source){0};
    if (!a.op && factor * a.constant == 1)
        return b;
    return !b.op && factor * b.constant == 1 ? a : unchanged;
}

static dn_slot_source simplify_element(const dn_folded_tape *tape, const dn_op *op, int element) {
    const dn_slot_source unchanged = {op, element};
    dn_slot_source operands[DN_MAX_OPERANDS] = {0};
    for (int k = 0; k < DN_MAX_OPERANDS; k++) {
        const dn_value operand = dn_op_get_operand(op, k);
        if (operand.width)
            operands[k] = tape->sources[operand.slot + element % operand.width];
    }
    const dn_slot_source a = operands[0], b = operands[1], c = operands[2];
    switch (op->code) {
    case DN_OP_COPY:
    case DN_OP_DETACH:
        return a;
    case DN_OP_ADD:
        return equals_constant(a, 0) ? b : equals_constant(b, 0) ? a : unchanged;
    case DN_OP_SUB:
        return equals_constant(b, 0) ? a : unchanged;
    case DN_OP_MUL:
        return simplify_product(1, a, b, unchanged);
    case DN_OP_SCALE:
        return simplify_product(op->value, a, b, unchanged);
    case DN_OP_AXPY:
        return equals_constant(b, 0) || equals_constant(c, 0) ? a : unchanged;
    case DN_OP_SELECT:
        return a.op ? unchanged : a.constant > 0 ? b : c;
    default:
        return unchanged;
    }
}

/* An operation is removed only if all of its elements are, so that its loop stays whole. */
static void simplify_op(dn_folded_tape *tape, const dn_op *op) {
    bool is_removed = true;
    for (int i = 0; i < op->width; i++)
        is_removed &= (tape->sources[op->out + i] = simplify_element(tape, op, i)).op != op;
    for (int i = 0; !is_removed && i < op->width; i++)
        tape->sources[op->out + i] = (dn_slot_source){op, i};
}

dn_status dn_fold_tape(dn_folded_tape *tape, const dn_graph *graph, const double *parameters,
                       const dn_value *outputs, size_t output_count, dn_arena *arena,
                       dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    *tape = (dn_folded_tape){graph, DN_NEW(arena, dn_slot_source, graph->slot_count)};
    bool *needed = DN_NEW(&scratch, bool, graph->slot_count),
         *is_variable = DN_NEW(&scratch, bool, graph->slot_count);
    dn_value *invariants = DN_NEW(&scratch, dn_value, graph->op_count);
    double *values = DN_NEW(&scratch, double, graph->slot_count);
    if (graph->failed || arena->failed || scratch.failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < output_count; i++)
        dn_mark_slots(needed, outputs[i]);
    dn_graph_mark_dependencies(graph, needed);

    dn_requested_outputs requested = {.forward = invariants};
    dn_graph_mark_variables(graph, is_variable);
    for (const dn_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        if (!is_variable[op->out] && dn_is_any_slot_marked(needed, dn_op_get_result(op)))
            invariants[requested.forward_count++] = dn_op_get_result(op);
    dn_executor executor;
    DN_TRY(dn_executor_init(&executor, graph, &requested, &(dn_executor_options){DN_F64, 1},
                            &scratch, err));
    dn_executor_set_parameters(&executor, parameters);
    for (size_t i = 0; i < requested.forward_count; i++)
        dn_executor_get_lane(&executor, invariants[i], 0, values + invariants[i].slot);
    for (int slot = 0; slot < graph->slot_count; slot++)
        tape->sources[slot].constant = values[slot];
    for (const dn_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        if (is_variable[op->out])
            simplify_op(tape, op);
    return DN_OK;
}

dn_source_run dn_get_source_run(const dn_folded_tape *tape, dn_value value) {
    const dn_slot_source *sources = tape->sources + value.slot;
    dn_source_run run = {sources[0], 1};
    run.is_broadcast = !run.first.op || value.width == 1 || sources[1].element == run.first.element;
    for (; run.width < value.width; run.width++) {
        const dn_slot_source next = sources[run.width];
        if (next.op != run.first.op || next.constant != run.first.constant ||
            next.element != run.first.element + (run.is_broadcast ? 0 : run.width))
            break;
    }
    run.is_broadcast |= run.width == 1;
    return run;
}

bool dn_is_constant_value(const dn_folded_tape *tape, dn_value value) {
    for (int i = 0; i < value.width; i++)
        if (tape->sources[value.slot + i].op)
            return false;
    return true;
}
