/* window_sampler.h: consecutive windows of the training rows, for a batch of running reservoirs. */
#ifndef DN_RESERVOIR_TRAINING_WINDOW_SAMPLER_H
#define DN_RESERVOIR_TRAINING_WINDOW_SAMPLER_H

#include "reservoir/tasks/task.h"

/* Steps first_step to first_step + length - 1 of a sequence. */
typedef struct {
    const dn_input_sequence *sequence;
    size_t first_step, length;
    size_t age;      /* steps since the reservoir was at rest; 0 restarts it */
    size_t end_step; /* of the run that the window belongs to */
} dn_training_window;

typedef struct {
    const dn_task_dataset *dataset;
    size_t window_count, window_length;
    dn_training_window *windows; /* [window_count] */
    size_t *training_rows, training_row_count;
    dn_random random;
} dn_window_sampler;

/* Selects enough windows to fit a readout of feature_count features. */
dn_status dn_window_sampler_init(dn_window_sampler *sampler, const dn_task_dataset *dataset,
                                 size_t feature_count, uint64_t seed, dn_arena *arena,
                                 dn_error *err);

/* Each window continues its run, or starts a new one at a random row. No window reaches past the
 * last training row of its sequence. */
void dn_window_sampler_advance(dn_window_sampler *sampler, bool restarts_all);

/* Whether the loss includes `step` of `window`, counted from its first_step. */
bool dn_is_step_scored(const dn_window_sampler *sampler, const dn_training_window *window,
                       size_t step);

#endif
