/* program.h: a tape compiled for execution, reduced to what the requested outputs depend on. */
#ifndef DN_AUTODIFF_PROGRAM_H
#define DN_AUTODIFF_PROGRAM_H

#include "autodiff/reverse.h"
#include "dynode/error.h"
#include "dynode/util/memory.h"

typedef enum {
    DN_SECTION_INVARIANT, /* depends on no input; runs only when the parameters change */
    DN_SECTION_FORWARD,   /* the other dependencies of the forward outputs */
    DN_SECTION_BACKWARD,  /* needed only by the backward outputs and the gradient terms */
    DN_SECTION_COUNT
} dn_program_section;

typedef struct {
    const dn_value *forward, *backward;
    size_t forward_count, backward_count;
    const dn_gradient_terms *terms; /* may be NULL */
} dn_requested_outputs;

typedef struct {
    dn_op *ops;
    /* Section s is ops[section_offsets[s]] up to ops[section_offsets[s + 1]]. */
    size_t section_offsets[DN_SECTION_COUNT + 1];
    dn_gradient_term *terms; /* sorted by parameter block */
    size_t term_count;
    int slot_count;
    int forward_slot_count; /* later slots belong to the backward section */
    int parameter_count;
    int *slot_map; /* tape slot to program slot */
} dn_program;

/* The program is allocated in `arena` and does not refer to `graph`. */
dn_status dn_program_compile(const dn_graph *graph, const dn_requested_outputs *requested,
                             dn_arena *arena, dn_program *program, dn_error *err);

/* Maps a requested output or an input to its program slots; the width is 0 for an unused input. */
dn_value dn_program_map_value(const dn_program *program, dn_value value);

#endif
