/* minibatch.h: windows drawn without replacement, each with an initial state and a dropout mask. */
#ifndef DN_TRAINING_MINIBATCH_H
#define DN_TRAINING_MINIBATCH_H

#include "base/random.h"
#include "training/adam_training.h"

typedef struct {
    const dn_training_context *context;
    dn_adam_training options;
    dn_random random;
    size_t *start_rows; /* after which a window may start, in the order of drawing */
    size_t start_row_count, drawn_count;
    size_t mask_width;
    double *masks;
    dn_window *windows; /* the batch */
} dn_minibatch_sampler;

dn_status dn_minibatch_sampler_init(dn_minibatch_sampler *sampler,
                                    const dn_training_context *training,
                                    const dn_adam_training *options, size_t mask_width,
                                    dn_arena *arena, dn_error *err);
void dn_minibatch_sampler_draw(dn_minibatch_sampler *sampler);

/* The state after `row`: measured if the states are taps, otherwise from the latest rollout. */
const double *dn_get_state_after_row(const dn_training_context *training, size_t row);

/* A copy of the system in which the output of every tanh layer is multiplied by a part of `mask`.
 */
dn_system dn_copy_system_with_dropout(const dn_system *system);

#endif
