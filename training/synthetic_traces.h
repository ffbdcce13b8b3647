/* synthetic_traces.h: traces that were not measured, but act as a prior on a model's response. */
#ifndef DN_TRAINING_SYNTHETIC_TRACES_H
#define DN_TRAINING_SYNTHETIC_TRACES_H

#include "training/context.h"

/* Only output 0 is given. Its weights are the reciprocals of its assumed errors, which are in
 * standard deviations of that output. */
typedef struct {
    dn_segment segment;
    size_t parent_indices[2]; /* it starts at the mean initial state of these measured segments */
} dn_synthetic_trace;

typedef struct {
    dn_synthetic_trace *items;
    size_t count;
} dn_synthetic_traces;

/* A copy of `parent` in `arena` with missing outputs and zeroed weights, whose inputs may be
 * overwritten. Check arena->failed afterwards. */
dn_segment dn_create_synthetic_segment(const dn_signals *signals, const dn_trace *parent,
                                       dn_arena *arena);

/* Binds `extended` to the model and the segments of `measured`, held-out samples included, followed
 * by `traces`. These are weighted so that their assumed error counts as much as `nrmse`. */
dn_status dn_extend_training_context(const dn_training_context *measured,
                                     dn_synthetic_traces traces, double nrmse, dn_arena *arena,
                                     dn_training_context *extended, dn_error *err);

#endif
