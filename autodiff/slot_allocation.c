/* slot_allocation.c: linear-scan allocation of slot ranges to dead ranges of equal width. */
#include "autodiff/slot_allocation.h"

/* A range of slots that some value spans, indexed by its first slot. */
typedef struct {
    int width, assigned_slot;
    size_t last_use;
    bool is_pinned, is_assigned;
} slot_range;

typedef struct {
    bool *continues_range, *written;
    int *range_start;   /* for each slot, the first slot of its range */
    slot_range *ranges; /* indexed by first slot */
    int *free_list;     /* dead ranges, the most recent last */
    int free_count;
} slot_allocator;

/* Operand `index`, or the result for index == DN_MAX_OPERANDS. */
static dn_value get_accessed_value(const dn_op *op, int index) {
    return index < DN_MAX_OPERANDS ? dn_op_get_operand(op, index) : dn_op_get_result(op);
}

static void mark_contiguous(slot_allocator *allocator, dn_value value) {
    if (value.width > 1)
        dn_mark_slots(allocator->continues_range, dn_value_slice(value, 1, value.width - 1));
}

static void find_live_ranges(slot_allocator *allocator, const dn_program *program,
                             const dn_value *preserved, size_t count) {
    const size_t begin = program->section_offsets[DN_SECTION_FORWARD],
                 end = program->section_offsets[DN_SECTION_FORWARD + 1];
    for (size_t i = begin; i < end; i++) {
        dn_mark_slots(allocator->written, dn_op_get_result(&program->ops[i]));
        for (int k = 0; k <= DN_MAX_OPERANDS; k++)
            mark_contiguous(allocator, get_accessed_value(&program->ops[i], k));
    }
    for (size_t i = 0; i < count; i++) {
        const dn_value value = dn_program_map_value(program, preserved[i]);
        for (int slot = value.slot; slot < value.slot + value.width; slot++)
            allocator->written[slot] = false; /* unwritten slots are pinned */
    }
    for (int slot = 0; slot < program->slot_count; slot++) {
        slot_range *range =
            &allocator->ranges[allocator->range_start[slot] = allocator->continues_range[slot]
                                                                  ? allocator->range_start[slot - 1]
                                                                  : slot];
        range->assigned_slot = allocator->range_start[slot];
        range->width++;
        range->is_pinned |= !allocator->written[slot];
    }
    for (size_t i = begin; i < end; i++)
        for (int k = 0; k <= DN_MAX_OPERANDS; k++)
            if (get_accessed_value(&program->ops[i], k).width)
                allocator
                    ->ranges[allocator->range_start[get_accessed_value(&program->ops[i], k).slot]]
                    .last_use = i;
}

static void assign_range(slot_allocator *allocator, slot_range *range) {
    for (int i = allocator->free_count; !range->is_assigned && !range->is_pinned && i-- > 0;) {
        if (allocator->ranges[allocator->free_list[i]].width != range->width)
            continue;
        range->assigned_slot = allocator->ranges[allocator->free_list[i]].assigned_slot;
        allocator->free_list[i] = allocator->free_list[--allocator->free_count];
        break;
    }
    range->is_assigned = true;
}

void dn_program_reuse_slots(dn_program *program, const dn_value *preserved, size_t count) {
    DN_SCOPED_ARENA(scratch);
    const int slot_count = program->slot_count;
    slot_allocator allocator = {
        DN_NEW(&scratch, bool, slot_count), DN_NEW(&scratch, bool, slot_count),
        DN_NEW(&scratch, int, slot_count),  DN_NEW(&scratch, slot_range, slot_count),
        DN_NEW(&scratch, int, slot_count),  0};
    if (scratch.failed)
        return;
    find_live_ranges(&allocator, program, preserved, count);
    for (size_t i = program->section_offsets[DN_SECTION_FORWARD];
         i < program->section_offsets[DN_SECTION_FORWARD + 1]; i++) {
        const dn_op original = program->ops[i];
        assign_range(
            &allocator,
            &allocator.ranges[allocator.range_start[original.out]]); /* before freeing, so that it
                                                                        overlaps no operand */
        for (int k = 0; k <= DN_MAX_OPERANDS; k++) {
            const dn_value value = get_accessed_value(&original, k);
            if (value.width == 0)
                continue;
            slot_range *range = &allocator.ranges[allocator.range_start[value.slot]];
            const int new_slot =
                range->assigned_slot + value.slot - allocator.range_start[value.slot];
            if (k < DN_MAX_OPERANDS)
                dn_op_set_operand(&program->ops[i], k, new_slot);
            else
                program->ops[i].out = new_slot;
            if (range->last_use == i && !range->is_pinned) {
                allocator.free_list[allocator.free_count++] = allocator.range_start[value.slot];
                range->is_pinned = true; /* prevents a second entry in free_list */
            }
        }
    }
}
