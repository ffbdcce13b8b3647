/* instructions.h: a program section as vector instructions in single-assignment form, and the
 * passes that turn them into machine code. The header is also valid C++. */
#ifndef DN_AUTODIFF_JIT_INSTRUCTIONS_H
#define DN_AUTODIFF_JIT_INSTRUCTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "autodiff/op.h"

typedef enum {
    /* Values that are in memory, and are loaded wherever they are needed. */
    DN_JIT_CONSTANT,  /* `immediate` holds its bits */
    DN_JIT_SLOT,      /* the value `immediate` bytes into the frame */
    DN_JIT_PARAMETER, /* parameter `immediate` */
    /* The operands of these two may be exchanged. */
    DN_JIT_ADD,
    DN_JIT_MUL,
    DN_JIT_SUB,
    DN_JIT_DIV,
    DN_JIT_MIN, /* a < b ? a : b */
    DN_JIT_MAX, /* a > b ? a : b */
    DN_JIT_SQRT,
    DN_JIT_ADD_BITS,
    DN_JIT_SUB_BITS,
    DN_JIT_SHIFT_LEFT, /* by `immediate` */
    DN_JIT_SHIFT_RIGHT,
    DN_JIT_SELECT, /* a > 0 ? b : c */
    DN_JIT_FMADD,  /* a * b + c */
    DN_JIT_FNMADD, /* c - a * b */
    DN_JIT_STORE,  /* a to `immediate` bytes into the frame */
    /* Only in machine instructions. */
    DN_JIT_MOVE,
    DN_JIT_SPILL
} dn_jit_opcode;

/* Operands are indices of earlier instructions. Index 0 is a placeholder that means "none". */
typedef struct {
    dn_jit_opcode opcode;
    int operands[3];
    uint64_t immediate;
} dn_jit_instruction;

enum { DN_JIT_MAX_INSTRUCTIONS = 16384 };

typedef struct {
    dn_jit_instruction *items; /* [DN_JIT_MAX_INSTRUCTIONS] */
    int count;
    int *hash_table;          /* [2 * DN_JIT_MAX_INSTRUCTIONS], of indices */
    uint64_t one;             /* the bits of 1 in the program's precision */
    int fusion_start;         /* products from this index on may be fused into a sum */
    bool folds_zero_products; /* 0 * x and 0 / x are 0 even if x is not finite */
    bool is_full;             /* instructions were dropped, so the list is invalid */
} dn_jit_list;

/* Returns the index of the instruction's value, after simplifying it and looking for a duplicate.
 */
int dn_jit_append(dn_jit_list *list, dn_jit_instruction x);

/* Appends the instructions of `op`, by running the interpreter's kernel on symbolic values.
 * values[slot] is the index of each slot's value, and receives those of the result. */
void dn_jit_trace_f32(dn_jit_list *list, const dn_op *op, int *values);
void dn_jit_trace_f64(dn_jit_list *list, const dn_op *op, int *values);

/* Stores in order[list->count] the computations that a store depends on, arranged to overlap their
 * latencies. `scratch` has list->count zeroed elements. Returns their number. */
int dn_jit_schedule(const dn_jit_list *list, int *order, int *scratch);

typedef enum {
    DN_JIT_IN_REGISTER,
    DN_JIT_IN_CONSTANTS,
    DN_JIT_IN_FRAME,
    DN_JIT_IN_PARAMETERS,
    DN_JIT_IN_STACK
} dn_jit_storage;

typedef struct {
    dn_jit_storage storage;
    int index;
} dn_jit_location;

/* destination = opcode(first, second, last), where only `last` may be in memory, and unused
 * registers are skipped. SELECT is first > 0 ? last : second. FMADD and FNMADD also read
 * `destination`: as their addend, or as a factor with `last` as the addend if
 * is_factor_overwritten. STORE and SPILL copy `first` to `last`. */
typedef struct {
    dn_jit_opcode opcode;
    int destination, first, second;
    dn_jit_location last;
    int shift;
    bool is_factor_overwritten;
} dn_jit_machine_instruction;

typedef struct {
    bool is_float;
    bool is_single_instance; /* a slot is one scalar, which is broadcast to a vector */
    int vector_size;         /* 16, 32 or 64 bytes */
    int row_size;            /* bytes from one slot to the next */
    int unroll_count;        /* vectors of a row in one iteration of the loop */
} dn_jit_target;

typedef struct {
    dn_jit_machine_instruction *items;
    int count;
    uint64_t *constants; /* the first is zero */
    int constant_count, stack_vector_count;
} dn_jit_machine_code;

/* The last register is the encoder's own. */
static inline int dn_jit_count_registers(const dn_jit_target *target) {
    return target->vector_size == 64 ? 32 : 16;
}

/* Writes x86-64 code for `void function(void *frame, const void *parameters)`, which processes
 * every vector of a row. `constants` holds one vector for each constant. Returns false on failure.
 */
bool dn_jit_encode_x86(const dn_jit_machine_code *code, const dn_jit_target *target,
                       const void *constants, void *buffer, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
