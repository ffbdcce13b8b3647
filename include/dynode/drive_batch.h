/* drive_batch.h: simulating one model under many drives at once, in vector lanes and threads. */
#ifndef DYNODE_DRIVE_BATCH_H
#define DYNODE_DRIVE_BATCH_H

#include "dynode/callbacks.h"
#include "dynode/run.h"

/* Drives with a common time axis, in SI units. No sample may be missing. */
typedef struct {
    size_t drive_count, sample_count;
    const double *time;   /* [sample], increasing */
    const double *inputs; /* [drive][sample][input] */
} dn_drive_batch;

/* A zeroed struct starts each drive from the model's default state. */
typedef struct {
    const double *initial_state; /* [state_count], or NULL */
    dn_input_interpolation input_interpolation;
    const dn_instance_parameters *instance_parameters; /* one struct, or NULL */
    int thread_count;             /* 0: the OpenMP default; it does not affect the result */
    dn_progress_monitor progress; /* cancelling returns DN_ERR_CANCELLED */
} dn_drive_batch_options;

/* Writes outputs[drive][sample][output], which agree with those of dn_simulate to within the step
 * tolerance. `options` may be NULL. */
DN_API dn_status dn_simulate_batch(const dn_model *model, const dn_drive_batch *batch,
                                   const dn_drive_batch_options *options, double *outputs,
                                   dn_error *err);

#endif
