/* program.c: dead-code elimination, copy coalescing and slot packing. */
#include "autodiff/program.h"

#include "autodiff/slot_map.h"
#include "dynode/error.h"

enum { UNUSED = DN_SECTION_COUNT };

/* A range of slots that must stay contiguous because some value spans them. Blocks are indexed by
 * their first slot. */
typedef struct {
    int width;
    int alias_slot; /* the destination of a coalesced copy, or DN_NO_SLOT */
    int section;    /* the earliest that writes to it */
} slot_block;

typedef struct {
    const dn_graph *graph;
    bool *forward, *needed, *is_variable, *continues_block; /* for each slot */
    int *block_start;                                       /* for each slot */
    slot_block *blocks;
    int *section; /* for each operation */
} slot_layout;

static void mark_contiguous(slot_layout *layout, dn_value value) {
    if (value.width > 1)
        dn_mark_slots(layout->continues_block, dn_value_slice(value, 1, value.width - 1));
}

static void mark_output(slot_layout *layout, bool *marks, dn_value value) {
    dn_mark_slots(marks, value);
    mark_contiguous(layout, value);
}

static void mark_requested_outputs(slot_layout *layout, const dn_requested_outputs *requested) {
    for (size_t i = 0; i < requested->forward_count; i++) {
        mark_output(layout, layout->forward, requested->forward[i]);
        mark_output(layout, layout->needed, requested->forward[i]);
    }
    for (size_t i = 0; i < requested->backward_count; i++)
        mark_output(layout, layout->needed, requested->backward[i]);
    for (size_t i = 0; requested->terms && i < requested->terms->count; i++) {
        mark_output(layout, layout->needed, requested->terms->items[i].rows);
        mark_output(layout, layout->needed, requested->terms->items[i].columns);
    }
    dn_graph_mark_dependencies(layout->graph, layout->forward);
    dn_graph_mark_dependencies(layout->graph, layout->needed);
}

static int select_section(slot_layout *layout, const dn_op *op) {
    dn_value result = dn_op_get_result(op);
    if (!dn_is_any_slot_marked(layout->needed, result))
        return UNUSED;
    mark_contiguous(layout, result);
    bool is_variable = op->code == DN_OP_INPUT;
    for (int k = 0; k < DN_MAX_OPERANDS; k++) {
        mark_contiguous(layout, dn_op_get_operand(op, k));
        is_variable |= dn_is_any_slot_marked(layout->is_variable, dn_op_get_operand(op, k));
    }
    if (!is_variable)
        return DN_SECTION_INVARIANT;
    dn_mark_slots(layout->is_variable, result);
    return op->code == DN_OP_INPUT || dn_is_any_slot_marked(layout->forward, result)
               ? DN_SECTION_FORWARD
               : DN_SECTION_BACKWARD;
}

/* The slot that holds `slot` after copies have been coalesced. */
static int resolve_alias(const slot_layout *layout, int slot) {
    while (layout->blocks[layout->block_start[slot]].alias_slot != DN_NO_SLOT)
        slot =
            layout->blocks[layout->block_start[slot]].alias_slot + slot - layout->block_start[slot];
    return slot;
}

static void build_blocks(slot_layout *layout) {
    const dn_graph *graph = layout->graph;
    for (int slot = 0; slot < graph->slot_count; slot++) {
        layout->block_start[slot] =
            layout->continues_block[slot] ? layout->block_start[slot - 1] : slot;
        layout->blocks[slot] = (slot_block){.alias_slot = DN_NO_SLOT, .section = UNUSED};
        layout->blocks[layout->block_start[slot]].width++;
    }
    /* A block that is copied in full is written directly to the copy's destination. */
    for (size_t i = 0; i < graph->op_count; i++) {
        const dn_op *op = &graph->ops[i];
        if (op->code != DN_OP_COPY || layout->section[i] == UNUSED)
            continue;
        slot_block *source = &layout->blocks[op->a];
        if (source->width == op->width && source->alias_slot == DN_NO_SLOT) {
            source->alias_slot = op->out;
            layout->section[i] = UNUSED;
        }
    }
    for (size_t i = 0; i < graph->op_count; i++) {
        slot_block *written =
            &layout->blocks[layout->block_start[resolve_alias(layout, graph->ops[i].out)]];
        if (layout->section[i] < written->section)
            written->section = layout->section[i];
    }
}

static void assign_slots(const slot_layout *layout, dn_program *program) {
    int tape_slot_count = layout->graph->slot_count;
    for (int section = 0; section < DN_SECTION_COUNT; section++) {
        for (int slot = 0; slot < tape_slot_count; slot++)
            if (layout->blocks[layout->block_start[slot]].section == section)
                program->slot_map[slot] = program->slot_count++;
        if (section == DN_SECTION_FORWARD)
            program->forward_slot_count = program->slot_count;
    }
    for (int slot = 0; slot < tape_slot_count; slot++)
        program->slot_map[slot] = program->slot_map[resolve_alias(layout, slot)];
}

static void emit_ops(const slot_layout *layout, dn_program *program) {
    size_t count = 0;
    for (int section = 0; section < DN_SECTION_COUNT; section++) {
        for (size_t i = 0; i < layout->graph->op_count; i++) {
            dn_op op = layout->graph->ops[i];
            if (layout->section[i] != section || op.code == DN_OP_INPUT)
                continue;
            op.out = program->slot_map[op.out];
            for (int k = 0; k < DN_MAX_OPERANDS; k++)
                dn_op_set_operand(&op, k,
                                  dn_program_map_value(program, dn_op_get_operand(&op, k)).slot);
            program->ops[count++] = op;
        }
        program->section_offsets[section + 1] = count;
    }
}

/* DN_OP_LINEAR_BACK has no second operand, so `b` holds the slot to prefetch for the next
 * operation. */
static void set_prefetch_hints(dn_program *program) {
    for (size_t i = 0; i + 1 < program->section_offsets[DN_SECTION_COUNT]; i++) {
        dn_op *op = &program->ops[i];
        if (op->code == DN_OP_LINEAR_BACK)
            op->b = op[1].code == DN_OP_TANH_BACK && op[1].width == op->width ? op[1].b : op->out;
    }
}

static int compare_terms(const void *left, const void *right) {
    const dn_gradient_term *x = left, *y = right;
    const int differences[] = {x->offset - y->offset, x->rows.width - y->rows.width,
                               x->has_bias - y->has_bias, x->columns.slot - y->columns.slot};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(differences); i++)
        if (differences[i] != 0)
            return differences[i];
    return x->rows.slot - y->rows.slot;
}

dn_status dn_program_compile(const dn_graph *graph, const dn_requested_outputs *requested,
                             dn_arena *arena, dn_program *program, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    int slot_count = graph->slot_count;
    slot_layout layout = {.graph = graph};
    layout.forward = DN_NEW(&scratch, bool, slot_count);
    layout.needed = DN_NEW(&scratch, bool, slot_count);
    layout.is_variable = DN_NEW(&scratch, bool, slot_count);
    layout.continues_block = DN_NEW(&scratch, bool, slot_count);
    layout.block_start = DN_NEW(&scratch, int, slot_count);
    layout.blocks = DN_NEW(&scratch, slot_block, slot_count);
    layout.section = DN_NEW(&scratch, int, graph->op_count);
    *program = (dn_program){.parameter_count = graph->parameter_count,
                            .term_count = requested->terms ? requested->terms->count : 0};
    program->ops = DN_NEW(arena, dn_op, graph->op_count);
    program->terms = DN_NEW(arena, dn_gradient_term, program->term_count);
    program->slot_map = dn_slot_map_create(arena, slot_count);
    if (graph->failed || scratch.failed || arena->failed)
        return dn_fail_out_of_memory(err);

    mark_requested_outputs(&layout, requested);
    for (size_t i = 0; i < graph->op_count; i++)
        layout.section[i] = select_section(&layout, &graph->ops[i]);
    build_blocks(&layout);
    assign_slots(&layout, program);
    emit_ops(&layout, program);
    set_prefetch_hints(program);
    for (size_t i = 0; requested->terms && i < program->term_count; i++) {
        dn_gradient_term term = requested->terms->items[i];
        term.rows = dn_program_map_value(program, term.rows);
        term.columns = dn_program_map_value(program, term.columns);
        program->terms[i] = term;
    }
    qsort(program->terms, program->term_count, sizeof(dn_gradient_term), compare_terms);
    return DN_OK;
}

dn_value dn_program_map_value(const dn_program *program, dn_value value) {
    if (value.width == 0 || program->slot_map[value.slot] == DN_NO_SLOT)
        return (dn_value){0};
    return (dn_value){program->slot_map[value.slot], value.width};
}
