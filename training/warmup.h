/* warmup.h: estimating a model's state from the first measured samples of each trace. */
#ifndef DN_TRAINING_WARMUP_H
#define DN_TRAINING_WARMUP_H

#include "runtime/simulation.h"

/* Processes the traces in parallel. */
dn_state_estimator dn_estimate_initial_states;

#endif
