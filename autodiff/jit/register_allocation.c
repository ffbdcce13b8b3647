/* register_allocation.c: one pass that evicts the value whose next use is furthest away. */
#include "autodiff/jit/register_allocation.h"

#include <limits.h>

enum { MAX_REGISTER_COUNT = 32, NO_REGISTER = -1, NEVER = INT_MAX };

typedef struct {
    int register_index;
    dn_jit_location home; /* in memory; DN_JIT_IN_REGISTER if there is no copy there */
    int next_use;         /* a position in the schedule */
} value_record;

typedef struct {
    const dn_jit_list *list;
    const dn_jit_target *target;
    dn_jit_machine_code code;
    value_record *values;
    int occupants[MAX_REGISTER_COUNT]; /* 0 if free */
    unsigned locked_registers;         /* a bit for each that the current instruction reads */
    int *free_stack_indices, free_stack_count;
} register_allocator;

static void emit_instruction(register_allocator *r, dn_jit_machine_instruction instruction) {
    r->code.items[r->code.count++] = instruction;
}

static dn_jit_location get_location(const register_allocator *r, int value) {
    const value_record *record = &r->values[value];
    return record->register_index == NO_REGISTER
               ? record->home
               : (dn_jit_location){DN_JIT_IN_REGISTER, record->register_index};
}

static void assign_register(register_allocator *r, int index, int value) {
    r->values[r->occupants[index]].register_index = NO_REGISTER;
    r->occupants[index] = value;
    r->values[value].register_index = index;
}

/* Returns an unlocked register, whose value is saved if necessary. */
static int acquire_register(register_allocator *r) {
    int best = 0, best_use = -1;
    for (int i = 0; i < dn_jit_count_registers(r->target) - 1 && best_use != NEVER; i++)
        if (!(r->locked_registers >> i & 1) && r->values[r->occupants[i]].next_use > best_use)
            best = i, best_use = r->values[r->occupants[i]].next_use;
    value_record *evicted = &r->values[r->occupants[best]];
    if (best_use != NEVER && evicted->home.storage == DN_JIT_IN_REGISTER) {
        evicted->home = (dn_jit_location){
            DN_JIT_IN_STACK, r->free_stack_count ? r->free_stack_indices[--r->free_stack_count]
                                                 : r->code.stack_vector_count++};
        emit_instruction(
            r, (dn_jit_machine_instruction){DN_JIT_SPILL, .first = best, .last = evicted->home});
    }
    assign_register(r, best, 0);
    return best;
}

static int load_register(register_allocator *r, int value) {
    if (r->values[value].register_index == NO_REGISTER) {
        const int index = acquire_register(r);
        emit_instruction(
            r, (dn_jit_machine_instruction){DN_JIT_MOVE, index, .last = r->values[value].home});
        assign_register(r, index, value);
    }
    r->locked_registers |= 1U << r->values[value].register_index;
    return r->values[value].register_index;
}

static bool is_in_register(const register_allocator *r, int value) {
    return r->values[value].register_index != NO_REGISTER;
}

/* A scalar in memory must be broadcast to a register first. */
static dn_jit_location load_operand(register_allocator *r, int value) {
    const dn_jit_storage storage = get_location(r, value).storage;
    if (storage == DN_JIT_IN_REGISTER || storage == DN_JIT_IN_PARAMETERS ||
        (storage == DN_JIT_IN_FRAME && r->target->is_single_instance))
        load_register(r, value);
    return get_location(r, value);
}

static bool is_overwritable(const register_allocator *r, int value) {
    return is_in_register(r, value) && r->values[value].next_use == NEVER;
}

/* x86 overwrites the addend or a factor, so this prefers one that is no longer needed. */
static void lower_fused_product(register_allocator *r, dn_jit_machine_instruction *m, int a, int b,
                                int addend) {
    if (!is_overwritable(r, addend) && (is_overwritable(r, a) || is_overwritable(r, b))) {
        const bool is_a_overwritten = is_overwritable(r, a);
        m->is_factor_overwritten = true;
        m->destination = load_register(r, is_a_overwritten ? a : b);
        m->first = load_register(r, is_a_overwritten ? b : a);
        m->last = load_operand(r, addend);
        return;
    }
    const bool is_swapped = !is_in_register(r, a);
    m->first = load_register(r, is_swapped ? b : a);
    m->last = load_operand(r, is_swapped ? a : b);
    if (is_overwritable(r, addend)) {
        m->destination = r->values[addend].register_index;
        return;
    }
    m->destination = acquire_register(r);
    emit_instruction(r, (dn_jit_machine_instruction){DN_JIT_MOVE, m->destination,
                                                     .last = get_location(r, addend)});
}

static void lower_instruction(register_allocator *r, int index) {
    const dn_jit_instruction *x = &r->list->items[index];
    const int a = x->operands[0], b = x->operands[1], c = x->operands[2];
    dn_jit_machine_instruction m = {x->opcode, NO_REGISTER, .shift = (int)x->immediate};
    r->locked_registers = 0;
    for (int k = 0; k < 3; k++)
        if (x->operands[k] && is_in_register(r, x->operands[k]))
            load_register(r, x->operands[k]);
    if (x->opcode == DN_JIT_FMADD || x->opcode == DN_JIT_FNMADD) {
        lower_fused_product(r, &m, a, b, c);
    } else {
        const bool is_swapped = x->opcode <= DN_JIT_MUL && !is_in_register(r, a);
        m.first = load_register(r, is_swapped ? b : a);
        m.second = c ? load_register(r, c) : 0;
        m.last = b ? load_operand(r, is_swapped ? a : b)
                   : (dn_jit_location){DN_JIT_IN_FRAME, (int)x->immediate};
    }
    if (x->opcode != DN_JIT_STORE && m.destination == NO_REGISTER) {
        r->locked_registers = 0; /* the operands are read before the result is written */
        m.destination = acquire_register(r);
    }
    emit_instruction(r, m);
    if (x->opcode != DN_JIT_STORE)
        assign_register(r, m.destination, index);
    for (int k = 0; k < 3; k++) {
        value_record *operand = &r->values[x->operands[k]];
        if (operand->next_use == NEVER && operand->home.storage == DN_JIT_IN_STACK) {
            r->free_stack_indices[r->free_stack_count++] = operand->home.index;
            operand->home.storage = DN_JIT_IN_REGISTER;
        }
    }
}

static dn_jit_location assign_home(dn_jit_machine_code *code, const dn_jit_instruction *x) {
    if (x->opcode == DN_JIT_CONSTANT) {
        code->constants[code->constant_count] = x->immediate;
        return (dn_jit_location){DN_JIT_IN_CONSTANTS, code->constant_count++};
    }
    return (dn_jit_location){x->opcode == DN_JIT_SLOT        ? DN_JIT_IN_FRAME
                             : x->opcode == DN_JIT_PARAMETER ? DN_JIT_IN_PARAMETERS
                                                             : DN_JIT_IN_REGISTER,
                             (int)x->immediate};
}

dn_jit_machine_code dn_jit_allocate_registers(const dn_jit_list *list, const dn_jit_target *target,
                                              dn_arena *arena) {
    enum { MAX_EXPANSION = 5 }; /* the instruction, three loads, and the one spill of its result */
    register_allocator r = {list, target, .values = DN_NEW(arena, value_record, list->count)};
    r.code.items = DN_NEW(arena, dn_jit_machine_instruction, MAX_EXPANSION * (size_t)list->count);
    r.code.constants = DN_NEW(arena, uint64_t, list->count);
    r.free_stack_indices = DN_NEW(arena, int, list->count);
    int *order = DN_NEW(arena, int, list->count), *scratch = DN_NEW(arena, int, list->count);
    int(*later_uses)[3] = dn_arena_allocate(arena, (size_t)list->count, sizeof *later_uses);
    if (arena->failed)
        return r.code;
    const int count = dn_jit_schedule(list, order, scratch);
    for (int i = 0; i < list->count; i++) /* the placeholder gives the constant zero */
        r.values[i] = (value_record){NO_REGISTER, assign_home(&r.code, &list->items[i]), NEVER};
    for (int position = count; position-- > 0;) {
        const int *operands = list->items[order[position]].operands;
        for (int k = 0; k < 3; k++)
            later_uses[position][k] = r.values[operands[k]].next_use;
        for (int k = 0; k < 3 && operands[k]; k++)
            r.values[operands[k]].next_use = position;
    }
    for (int position = 0; position < count; position++) {
        for (int k = 0; k < 3; k++)
            r.values[list->items[order[position]].operands[k]].next_use = later_uses[position][k];
        lower_instruction(&r, order[position]);
    }
    return r.code;
}
