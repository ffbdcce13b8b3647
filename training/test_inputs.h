/* test_inputs.h: synthetic stimuli on which models are compared without measured outputs. */
#ifndef DN_TRAINING_TEST_INPUTS_H
#define DN_TRAINING_TEST_INPUTS_H

#include "training/data.h"

/* Random levels within the trained ranges and slew rates, in `arena`. */
dn_status dn_create_random_input(const dn_training_data *data, dn_arena *arena, dn_segment *levels,
                                 dn_error *err);

/* Constant quiescent inputs for up to twice the duration of the longest trace. */
dn_status dn_create_quiescent_input(const dn_training_data *data, dn_arena *arena,
                                    dn_segment *quiescent, dn_error *err);

/* Stores output 0, divided by the data's standard deviation, in outputs[sample], and the last state
 * in final_state[state]; either may be NULL. */
dn_status dn_simulate_segment(dn_model *model, const dn_segment *segment,
                              const double *initial_state, double *outputs, double *final_state,
                              dn_error *err);

#endif
