/* jit.c: the sequence of passes, and the executable memory of their result. */
#include "autodiff/jit/jit.h"

#include "autodiff/jit/register_allocation.h"
#include "base/arena_cleanup.h"

#include <string.h>
#include <sys/mman.h>

/* The interpreter's tiles reuse each weight or input across vectors, and win on larger layers. */
enum { MAX_LAYER_WEIGHT_COUNT = 160, MAX_FRAME_SIZE = 1 << 30 };
enum { MAX_UNROLL_COUNT = 4, MAX_UNROLLED_ELEMENT_COUNT = 600 };

static bool select_target(const dn_kernels *kernels, int stride, dn_jit_target *target) {
    const int real_size = kernels->precision == DN_F32 ? sizeof(float) : sizeof(double);
    const bool is_single_instance = kernels->vector_width == 1;
    *target = (dn_jit_target){kernels->precision == DN_F32, is_single_instance,
                              is_single_instance ? 16 : kernels->vector_width * real_size,
                              stride * real_size, 1};
#ifdef DN_HAVE_JIT
    return kernels != dn_get_kernels(DN_ISA_SCALAR, kernels->precision, is_single_instance);
#else
    return false;
#endif
}

static void mark_live_slots(const dn_program *program, dn_program_section section,
                            const dn_requested_outputs *requested, bool *is_live) {
    for (size_t i = 0; i < requested->forward_count; i++)
        dn_mark_slots(is_live, dn_program_map_value(program, requested->forward[i]));
    for (size_t i = 0; i < requested->backward_count; i++)
        dn_mark_slots(is_live, dn_program_map_value(program, requested->backward[i]));
    for (size_t i = 0; i < program->term_count; i++) {
        dn_mark_slots(is_live, program->terms[i].rows);
        dn_mark_slots(is_live, program->terms[i].columns);
    }
    for (size_t i = program->section_offsets[section + 1];
         i < program->section_offsets[DN_SECTION_COUNT]; i++)
        for (int k = 0; k < DN_MAX_OPERANDS; k++)
            dn_mark_slots(is_live, dn_op_get_operand(&program->ops[i], k));
}

typedef struct {
    const dn_program *program;
    const dn_jit_target *target;
    const bool *is_live; /* [slot] */
    dn_jit_list list;
    int *values; /* [unroll_count][slot]: the instruction of each slot, or 0 */
} section_tracer;

/* Traces `op` for vector `vector` of an iteration, and returns the instructions of all slots. */
static int *trace_op(section_tracer *t, const dn_op *op, int vector, bool stores_results) {
    int *values = t->values + (size_t)vector * t->program->slot_count;
    const uint64_t row_size = t->target->row_size,
                   offset = (uint64_t)vector * t->target->vector_size;
    for (int k = 0; k < DN_MAX_OPERANDS; k++) {
        const dn_value operand = dn_op_get_operand(op, k);
        for (int slot = operand.slot; slot < operand.slot + operand.width; slot++)
            if (values[slot] == 0)
                values[slot] = dn_jit_append(
                    &t->list,
                    (dn_jit_instruction){DN_JIT_SLOT, .immediate = slot * row_size + offset});
    }
    (t->target->is_float ? dn_jit_trace_f32 : dn_jit_trace_f64)(&t->list, op, values);
    for (int slot = op->out; stores_results && slot < op->out + op->width; slot++)
        if (t->is_live[slot])
            dn_jit_append(&t->list, (dn_jit_instruction){
                                        DN_JIT_STORE, {values[slot]}, slot * row_size + offset});
    return values;
}

/* Keeps the results of an earlier section's `op` that are constants; the others stay in memory. */
static void propagate_constants(section_tracer *t, const dn_op *op) {
    if (op->code != DN_OP_CONST && op->code != DN_OP_COPY && op->code != DN_OP_SCALE)
        return;
    for (int vector = 0; vector < t->target->unroll_count; vector++) {
        int *values = trace_op(t, op, vector, false);
        for (int slot = op->out; slot < op->out + op->width; slot++)
            if (t->list.items[values[slot]].opcode != DN_JIT_CONSTANT)
                values[slot] = 0;
    }
}

/* Returns false if the section does not suit straight-line code. */
static bool trace_section(section_tracer *t, dn_program_section section) {
    const dn_program *program = t->program;
    const dn_op *const begin = program->ops + program->section_offsets[section],
                       *const end = program->ops + program->section_offsets[section + 1];
    for (const dn_op *op = begin; op < end; op++)
        if (op->inner * op->width > MAX_LAYER_WEIGHT_COUNT)
            return false;
    /* A reverse sweep from one element of a vector has many adjoints that are constant zeros. */
    t->list.folds_zero_products = section == DN_SECTION_BACKWARD;
    for (const dn_op *op = program->ops; op < begin; op++)
        propagate_constants(t, op);
    for (const dn_op *op = begin; op < end && !t->list.is_full; op++)
        for (int vector = 0; vector < t->target->unroll_count; vector++)
            trace_op(t, op, vector, true);
    return !t->list.is_full;
}

/* A short section of narrow operations is one chain of dependent instructions. Interleaving several
 * vectors overlaps their latencies. */
static int select_unroll_count(const dn_program *program, dn_program_section section,
                               const dn_jit_target *target) {
    const size_t *offsets = program->section_offsets + section;
    int element_count = 0, count = MAX_UNROLL_COUNT;
    for (const dn_op *op = program->ops + offsets[0]; op < program->ops + offsets[1]; op++)
        element_count += op->width * (1 + op->inner / 4);
    while (count > 1 &&
           (target->is_single_instance || target->row_size % (count * target->vector_size) != 0 ||
            count * element_count > MAX_UNROLLED_ELEMENT_COUNT))
        count /= 2;
    return count;
}

typedef struct {
    void *address;
    size_t size;
} memory_mapping;

static void unmap_memory(void *element) {
    const memory_mapping *mapping = element;
    if (mapping->address != MAP_FAILED)
        munmap(mapping->address, mapping->size);
}

/* The memory is never writable and executable at once. */
static dn_native_function *load_code(const dn_jit_machine_code *code, const dn_jit_target *target,
                                     dn_arena *arena) {
    enum { MAX_INSTRUCTION_SIZE = 24, MAX_FRAMING_SIZE = 128 };
    const size_t real_size = target->is_float ? sizeof(float) : sizeof(double),
                 lane_count = (size_t)target->vector_size / real_size;
    char *constants =
        dn_arena_allocate(arena, (size_t)code->constant_count, (size_t)target->vector_size);
    memory_mapping *mapping = dn_arena_allocate_with_cleanup(arena, sizeof *mapping, unmap_memory);
    if (!mapping)
        return NULL;
    mapping->size = (size_t)code->count * MAX_INSTRUCTION_SIZE + MAX_FRAMING_SIZE;
    mapping->address =
        mmap(NULL, mapping->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!constants || mapping->address == MAP_FAILED)
        return NULL;
    for (size_t i = 0; i < code->constant_count * lane_count; i++) /* little-endian */
        memcpy(constants + i * real_size, &code->constants[i / lane_count], real_size);
    dn_native_function *function = NULL;
#ifdef DN_HAVE_JIT
    if (dn_jit_encode_x86(code, target, constants, mapping->address, mapping->size) &&
        mprotect(mapping->address, mapping->size, PROT_READ | PROT_EXEC) == 0)
        memcpy(&function, &mapping->address, sizeof function);
#endif
    return function;
}

dn_native_function *dn_jit_compile(const dn_program *program, dn_program_section section,
                                   const dn_requested_outputs *requested, const dn_kernels *kernels,
                                   int stride, dn_arena *arena) {
    dn_jit_target target;
    if (!select_target(kernels, stride, &target) ||
        (size_t)program->slot_count * target.row_size > MAX_FRAME_SIZE ||
        program->section_offsets[section] == program->section_offsets[section + 1])
        return NULL;
    DN_SCOPED_ARENA(scratch);
    target.unroll_count = select_unroll_count(program, section, &target);
    bool *is_live = DN_NEW(&scratch, bool, program->slot_count);
    section_tracer tracer = {
        program,
        &target,
        is_live,
        {DN_NEW(&scratch, dn_jit_instruction, DN_JIT_MAX_INSTRUCTIONS), 1,
         DN_NEW(&scratch, int, 2 * (size_t)DN_JIT_MAX_INSTRUCTIONS)},
        DN_NEW(&scratch, int, (size_t)target.unroll_count * program->slot_count)};
    if (scratch.failed)
        return NULL;
    mark_live_slots(program, section, requested, is_live);
    if (!trace_section(&tracer, section))
        return NULL;
    const dn_jit_machine_code code = dn_jit_allocate_registers(&tracer.list, &target, &scratch);
    return scratch.failed ? NULL : load_code(&code, &target, arena);
}
