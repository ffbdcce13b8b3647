/* trainer.h: Adam training of one coupled array, which keeps its best weights on validation data.
 */
#ifndef DN_RESERVOIR_TRAINING_TRAINER_H
#define DN_RESERVOIR_TRAINING_TRAINER_H

#include "reservoir/training/backpropagation.h"
#include "solvers/adam.h"

typedef struct {
    dn_task_dataset training, validation;
    dn_value_range *input_ranges;
    uint64_t seed;
    dn_progress_tracker *tracker;
} dn_training_context;

/* It points into itself, so it must not be moved. */
typedef struct {
    dn_training_context context;
    dn_reservoir reservoir; /* one array, with the timing and weights that were validated last */
    dn_coupling coupling;
    dn_training_batch batch;
    dn_adam adam;
    size_t parameter_count, iteration_count;
    double *parameters, *best_parameters, *gradient, *update;
    dn_value_range timing_bounds[DN_PARAMETER_WEIGHTS];
    double initial_loss, min_loss;
} dn_trainer;

/* Starts from the random coupling of `reservoir`, and scores it. Buffers are allocated in `arena`.
 */
dn_status dn_trainer_init(dn_trainer *trainer, const dn_reservoir *reservoir,
                          const dn_training_context *context, dn_arena *arena, dn_error *err);

/* Runs iteration_count more iterations of a schedule of total_count, and validates the result. */
dn_status dn_trainer_run(dn_trainer *trainer, size_t iteration_count, size_t total_count,
                         dn_error *err);

/* Gives `array` the best levels, timing and coupling so far; the coupling is copied into `arena`.
 */
dn_status dn_trainer_export(dn_trainer *trainer, dn_arena *arena, dn_device_array *array,
                            dn_error *err);

#endif
