/* draw.h: the dataset and the split that one seed draws from a task. */
#ifndef DN_RESERVOIR_TASKS_DRAW_H
#define DN_RESERVOIR_TASKS_DRAW_H

#include "reservoir/tasks/task.h"

/* *out refers to `arena` and to `task`. */
dn_status dn_task_draw_dataset(const dn_task *task, uint64_t seed, dn_arena *arena,
                               dn_task_dataset *out, dn_error *err);
/* The same with one fold, whose test rows are validation rows: they are not the task's test data.
 */
dn_status dn_task_draw_validation_dataset(const dn_task *task, uint64_t seed, dn_arena *arena,
                                          dn_task_dataset *out, dn_error *err);

/* Data for gradients, whose training rows share no row with the test rows of the validation
 * dataset. For a generated task it is one more series, which is longer and has no test rows. */
dn_status dn_task_draw_gradient_dataset(const dn_task *task, uint64_t seed, dn_arena *arena,
                                        dn_task_dataset *out, dn_error *err);

/* Replaces the sequences of `dataset` [in, out], whose targets are its next inputs, by copies in
 * `arena` whose training rows have noise of twice the RMS error of predictions whose NMSE is
 * `nmse`. A predictor that is fitted under it does not amplify its own errors in closed loop.  */
dn_status dn_add_input_noise(dn_task_dataset *dataset, double nmse, uint64_t seed, dn_arena *arena,
                             dn_error *err);

#endif
