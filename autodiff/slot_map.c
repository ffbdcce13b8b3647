/* slot_map.c: setting and gathering mapped slots. */
#include "autodiff/slot_map.h"

#include <assert.h>

int *dn_slot_map_create(dn_arena *arena, int slot_count) {
    int *map = DN_NEW(arena, int, slot_count);
    for (int i = 0; map && i < slot_count; i++)
        map[i] = DN_NO_SLOT;
    return map;
}

void dn_slot_map_set(int *map, dn_value from, dn_value to) {
    assert(from.width == to.width);
    for (int i = 0; i < from.width; i++)
        map[from.slot + i] = to.slot + i;
}

int dn_slot_map_count_contiguous(const int *map, dn_value from) {
    const int *entries = map + from.slot;
    int length = 1;
    while (length < from.width &&
           entries[length] == (entries[0] == DN_NO_SLOT ? DN_NO_SLOT : entries[0] + length))
        length++;
    return length;
}

dn_value dn_slot_map_gather(dn_graph *graph, const int *map, dn_value from) {
    if (from.width == 0)
        return (dn_value){0};
    if (map[from.slot] != DN_NO_SLOT && dn_slot_map_count_contiguous(map, from) == from.width)
        return (dn_value){map[from.slot], from.width};
    dn_value result = dn_graph_reserve_slots(graph, from.width);
    for (int offset = 0; offset < from.width;) {
        int source = map[from.slot + offset];
        dn_op op = {.code = source == DN_NO_SLOT ? DN_OP_CONST : DN_OP_COPY,
                    .out = result.slot + offset,
                    .width = dn_slot_map_count_contiguous(
                        map, dn_value_slice(from, offset, from.width - offset)),
                    .a = source == DN_NO_SLOT ? 0 : source};
        dn_graph_append_op(graph, op);
        offset += op.width;
    }
    return result;
}

void dn_graph_mark_variables(const dn_graph *graph, bool *is_variable) {
    for (size_t i = 0; i < graph->op_count; i++) {
        const dn_op *op = &graph->ops[i];
        bool depends_on_input = op->code == DN_OP_INPUT;
        for (int k = 0; k < DN_MAX_OPERANDS; k++)
            depends_on_input |= dn_is_any_slot_marked(is_variable, dn_op_get_operand(op, k));
        if (depends_on_input)
            dn_mark_slots(is_variable, dn_op_get_result(op));
    }
}
