/* default_state.h: how much of a model's accuracy rests on fitting each trace's initial state. */
#ifndef DN_NODE_SEARCH_DEFAULT_STATE_H
#define DN_NODE_SEARCH_DEFAULT_STATE_H

#include "training/context.h"

/* Simulates each segment as a user would: from the model's default state, unless its first samples
 * clearly show its fitted state. A periodic segment first runs for one period. Sets *ratio to the
 * resulting RMS residual over that of the latest rollout, and overwrites training->initial_states.
 */
dn_status dn_compare_with_default_state(dn_training_context *training, const dn_training_data *data,
                                        double *ratio, dn_error *err);

#endif
