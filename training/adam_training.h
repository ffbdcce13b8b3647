/* adam_training.h: training by Adam on random windows, as in the published method. */
#ifndef DN_TRAINING_ADAM_TRAINING_H
#define DN_TRAINING_ADAM_TRAINING_H

#include "training/context.h"

typedef struct {
    size_t batch_size, window_length, max_iterations;
    size_t iteration_count; /* in: completed by an interrupted run; out: completed in total */
    double learning_rate, dropout;
    bool use_continuous_adjoint;
    uint64_t seed;
    int thread_count;
    double update_seconds; /* out: excludes validation */
} dn_adam_training;

/* Leaves in the model the parameters with the lowest held-out error. Calls `callback` after each
 * iteration, with a cost of 1. */
dn_status dn_train_adam(dn_training_context *training, dn_adam_training *options,
                        dn_iteration_callback callback, dn_error *err);

#endif
