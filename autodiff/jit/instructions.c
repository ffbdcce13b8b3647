/* instructions.c: value numbering, algebraic simplification and scheduling of instructions. */
#include "autodiff/jit/instructions.h"

#include <limits.h>
#include <string.h>

static bool is_constant(const dn_jit_list *list, int index, uint64_t bits) {
    return list->items[index].opcode == DN_JIT_CONSTANT && list->items[index].immediate == bits;
}

static bool is_fusable(const dn_jit_list *list, int index) {
    return index >= list->fusion_start && list->items[index].opcode == DN_JIT_MUL;
}

static dn_jit_instruction fuse_product(const dn_jit_list *list, dn_jit_opcode opcode, int product,
                                       int addend) {
    const int *factors = list->items[product].operands;
    return (dn_jit_instruction){opcode, {factors[0], factors[1], addend}};
}

static int find_or_insert(dn_jit_list *list, dn_jit_instruction x) {
    uint64_t hash = x.immediate + x.opcode;
    for (int k = 0; k < 3; k++)
        hash = (hash ^ hash >> 29 ^ (uint64_t)x.operands[k] << 8) * 0x9E3779B97F4A7C15U;
    for (hash >>= 32;; hash++) {
        int *entry = &list->hash_table[hash % (2 * (size_t)DN_JIT_MAX_INSTRUCTIONS)];
        const dn_jit_instruction *y = &list->items[*entry];
        if (*entry == 0) {
            list->is_full |= list->count == DN_JIT_MAX_INSTRUCTIONS;
            if (list->is_full)
                return 0;
            list->items[list->count] = x;
            return *entry = list->count++;
        }
        if (x.opcode == y->opcode && x.immediate == y->immediate &&
            memcmp(x.operands, y->operands, sizeof x.operands) == 0)
            return *entry;
    }
}

int dn_jit_append(dn_jit_list *list, dn_jit_instruction x) {
    const int a = x.operands[0], b = x.operands[1];
    const bool is_sum = x.opcode == DN_JIT_ADD, is_difference = x.opcode == DN_JIT_SUB;
    if (x.opcode == DN_JIT_SELECT && b == x.operands[2])
        return b;
    if (list->folds_zero_products && (x.opcode == DN_JIT_MUL || x.opcode == DN_JIT_DIV)) {
        if (is_constant(list, a, 0))
            return a;
        if (x.opcode == DN_JIT_MUL && is_constant(list, b, 0))
            return b;
    }
    if (is_sum || is_difference || x.opcode == DN_JIT_MUL) {
        const uint64_t identity = x.opcode == DN_JIT_MUL ? list->one : 0;
        if (is_constant(list, b, identity))
            return a;
        if (!is_difference && is_constant(list, a, identity))
            return b;
    }
    if ((is_sum || is_difference) && is_fusable(list, b))
        x = fuse_product(list, is_sum ? DN_JIT_FMADD : DN_JIT_FNMADD, b, a);
    else if (is_sum && is_fusable(list, a))
        x = fuse_product(list, DN_JIT_FMADD, a, b);
    return find_or_insert(list, x);
}

/* In issue slots, of which a cycle has about two. */
static int get_latency(dn_jit_opcode opcode) {
    if (opcode == DN_JIT_DIV || opcode == DN_JIT_SQRT)
        return 26;
    return opcode >= DN_JIT_ADD_BITS && opcode <= DN_JIT_SHIFT_RIGHT ? 3 : 7;
}

int dn_jit_schedule(const dn_jit_list *list, int *order, int *scratch) {
    /* A longer window overlaps more, but keeps more values alive. */
    enum { WINDOW_LENGTH = 96, UNSCHEDULED = INT_MAX };
    int *ready_times = scratch, count = 0;
    for (int i = list->count; i-- > 1;)
        if (list->items[i].opcode == DN_JIT_STORE || ready_times[i]) {
            ready_times[i] = list->items[i].opcode > DN_JIT_PARAMETER ? UNSCHEDULED : 0;
            for (int k = 0; k < 3; k++)
                ready_times[list->items[i].operands[k]] = UNSCHEDULED;
        }
    ready_times[0] = 0;
    for (int i = 1; i < list->count; i++)
        if (ready_times[i])
            order[count++] = i;

    for (int position = 0, now = 0; position < count; position++, now++) {
        int best = position, best_time = UNSCHEDULED;
        for (int i = position; i < count && i < position + WINDOW_LENGTH && best_time > now; i++) {
            int time = 0;
            for (int k = 0; k < 3; k++) {
                const int operand_time = ready_times[list->items[order[i]].operands[k]];
                time = operand_time > time ? operand_time : time;
            }
            if (time < best_time)
                best = i, best_time = time;
        }
        const int selected = order[best];
        memmove(order + position + 1, order + position, (size_t)(best - position) * sizeof *order);
        order[position] = selected;
        now = best_time > now ? best_time : now;
        ready_times[selected] = now + get_latency(list->items[selected].opcode);
    }
    return count;
}
