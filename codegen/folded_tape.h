/* folded_tape.h: a tape with its constants folded and its copies and identities removed. */
#ifndef DN_CODEGEN_FOLDED_TAPE_H
#define DN_CODEGEN_FOLDED_TAPE_H

#include "autodiff/graph.h"
#include "dynode/util/memory.h"

/* Where the value of a slot comes from: an element of an operation's result, or a constant. */
typedef struct {
    const dn_op *op; /* NULL for a constant */
    int element;
    double constant;
} dn_slot_source;

/* Consecutive slots whose sources are consecutive elements, or are all the same. */
typedef struct {
    dn_slot_source first;
    int width;
    bool is_broadcast;
} dn_source_run;

typedef struct {
    const dn_graph *graph;
    dn_slot_source *sources; /* [slot], set for the dependencies of the outputs */
} dn_folded_tape;

/* Folds the dependencies of `outputs` for the given parameters. Memory belongs to `arena`. */
dn_status dn_fold_tape(dn_folded_tape *tape, const dn_graph *graph, const double *parameters,
                       const dn_value *outputs, size_t output_count, dn_arena *arena,
                       dn_error *err);

/* The longest run at the start of `value`, whose width must be positive. */
dn_source_run dn_get_source_run(const dn_folded_tape *tape, dn_value value);

bool dn_is_constant_value(const dn_folded_tape *tape, dn_value value);

#endif
