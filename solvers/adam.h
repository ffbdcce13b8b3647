/* adam.h: the Adam optimiser (Kingma and Ba 2015) with a cosine schedule and clipping. */
#ifndef DN_SOLVERS_ADAM_H
#define DN_SOLVERS_ADAM_H

#include "dynode/util/memory.h"

typedef struct {
    size_t parameter_count;
    size_t iteration_count; /* of the schedule: warm-up, then decay to 1 % of learning_rate */
    double learning_rate;   /* the peak of the schedule */
    int thread_count;
    size_t update_count, skipped_count; /* skipped_count advances the schedule without updates */
    double average_norm;
    double *first_moment, *second_moment;
} dn_adam;

/* Check arena->failed afterwards. */
dn_adam dn_adam_create(size_t parameter_count, size_t iteration_count, double learning_rate,
                       dn_arena *arena);

/* Updates `parameters` in place. The norm of `gradient` is clipped to a multiple of average_norm.
 * If it is not finite, only the schedule advances and the result is false. */
bool dn_adam_update(dn_adam *adam, double *parameters, const double *gradient);

/* Resets the first moment and halves learning_rate, for continuing from a checkpoint. */
void dn_adam_back_off(dn_adam *adam);

#endif
