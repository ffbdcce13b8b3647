/* lm_training.h: training by Levenberg-Marquardt on free runs of whole segments. */
#ifndef DN_TRAINING_LM_TRAINING_H
#define DN_TRAINING_LM_TRAINING_H

#include "training/context.h"

/* The Gaussian prior of one parameter. */
typedef struct {
    double initial_value, mean;
    double precision; /* multiplies the regularization weight */
} dn_prior;

typedef struct {
    size_t max_iterations;
    const dn_prior *priors; /* [parameter]; NULL fits only the initial states */
    double regularization;
    bool is_periodic;
    bool has_fixed_initial_states;
    size_t fixed_segment_count; /* the last segments, whose initial states are never fitted */
    int thread_count;
    double damping;         /* in and out: 0 at first, so that a later call can continue */
    size_t iteration_count; /* out: below max_iterations if the optimizer converged */
    double objective;
} dn_lm_training;

/* Updates the model's parameters and training->initial_states in place, unless the initial rollout
 * diverges. Calls `callback` after each iteration, with a cost of 1. */
dn_status dn_train_lm(dn_training_context *training, dn_lm_training *options,
                      dn_iteration_callback callback, dn_error *err);

#endif
