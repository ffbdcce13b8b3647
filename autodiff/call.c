/* call.c: inlining one tape into another. */
#include "autodiff/slot_map.h"

/* A SELECT on the calling tape whose branches depend on no input. `condition` may be absent. */
typedef struct {
    dn_value condition, branches[2];
} invariant_choice;

/* Records an elementwise `op` of such choices and of invariants as a choice between its two
 * results, which are then invariant too. `original` is `op` on the callee. Returns no condition if
 * it cannot. */
static invariant_choice hoist_out_of_choice(dn_graph *graph, const dn_op *original, dn_op op,
                                            const bool *is_variable,
                                            const invariant_choice *choices) {
    const dn_op_code code = op.code;
    invariant_choice result = {0};
    if (code != DN_OP_ADD && code != DN_OP_SUB && code != DN_OP_MUL && code != DN_OP_EXP &&
        code != DN_OP_TANH && code != DN_OP_SOFTPLUS)
        return result;
    dn_op branch_ops[2] = {op, op};
    for (int k = 0; k < DN_MAX_OPERANDS; k++) {
        const dn_value operand = dn_op_get_operand(original, k);
        if (!dn_is_any_slot_marked(is_variable, operand))
            continue;
        const invariant_choice *choice = &choices[operand.slot];
        if (choice->condition.width != op.width ||
            (result.condition.width && result.condition.slot != choice->condition.slot))
            return (invariant_choice){0};
        result.condition = choice->condition;
        for (int i = 0; i < 2; i++)
            dn_op_set_operand(&branch_ops[i], k, choice->branches[i].slot);
    }
    for (int i = 0; i < 2 && result.condition.width; i++)
        result.branches[i] = dn_record_op(graph, branch_ops[i]);
    return result;
}

static dn_value record_inlined_op(dn_graph *graph, const dn_op *original, dn_op op,
                                  const bool *is_variable, invariant_choice *choices) {
    invariant_choice *choice = &choices[original->out];
    if (op.code == DN_OP_SELECT &&
        !dn_is_any_slot_marked(is_variable, dn_op_get_operand(original, 1)) &&
        !dn_is_any_slot_marked(is_variable, dn_op_get_operand(original, 2)))
        *choice = (invariant_choice){dn_op_get_operand(&op, 0),
                                     {dn_op_get_operand(&op, 1), dn_op_get_operand(&op, 2)}};
    else
        *choice = hoist_out_of_choice(graph, original, op, is_variable, choices);
    return choice->condition.width ? dn_record_select(graph, choice->condition, choice->branches[0],
                                                      choice->branches[1])
                                   : dn_record_op(graph, op);
}

void dn_record_call(dn_graph *graph, const dn_graph *callee, const dn_binding *bindings,
                    size_t binding_count, dn_value *results, size_t result_count) {
    DN_SCOPED_ARENA(scratch);
    int *map = dn_slot_map_create(&scratch, callee->slot_count);
    bool *needed = DN_NEW(&scratch, bool, callee->slot_count);
    bool *is_variable = DN_NEW(&scratch, bool, callee->slot_count);
    invariant_choice *choices = DN_NEW(&scratch, invariant_choice, callee->slot_count);
    if (scratch.failed || callee->failed) {
        graph->failed = true;
        for (size_t i = 0; i < result_count; i++)
            results[i] = dn_graph_reserve_slots(graph, results[i].width);
        return;
    }
    if (graph->parameter_count < callee->parameter_count)
        graph->parameter_count = callee->parameter_count;
    for (size_t i = 0; i < binding_count; i++)
        dn_slot_map_set(map, bindings[i].formal, bindings[i].actual);
    for (size_t i = 0; i < result_count; i++)
        dn_mark_slots(needed, results[i]);
    dn_graph_mark_dependencies(callee, needed);
    dn_graph_mark_variables(callee, is_variable);

    for (size_t i = 0; i < callee->op_count; i++) {
        const dn_op *original = &callee->ops[i];
        dn_value result = dn_op_get_result(original);
        if (original->code == DN_OP_INPUT || !dn_is_any_slot_marked(needed, result))
            continue;
        if (original->code == DN_OP_COPY) {
            for (int k = 0; k < result.width; k++)
                map[result.slot + k] = map[original->a + k];
            continue;
        }
        dn_op op = *original;
        for (int k = 0; k < DN_MAX_OPERANDS; k++)
            dn_op_set_operand(&op, k,
                              dn_slot_map_gather(graph, map, dn_op_get_operand(original, k)).slot);
        dn_slot_map_set(map, result, record_inlined_op(graph, original, op, is_variable, choices));
    }
    for (size_t i = 0; i < result_count; i++)
        results[i] = dn_slot_map_gather(graph, map, results[i]);
}
