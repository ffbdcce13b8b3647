/* backpropagation.h: the gradient of a coupled array's loss, through time and through its devices.
 */
#ifndef DN_RESERVOIR_TRAINING_BACKPROPAGATION_H
#define DN_RESERVOIR_TRAINING_BACKPROPAGATION_H

#include "reservoir/training/pulse_tape.h"
#include "reservoir/training/readout_loss.h"
#include "reservoir/training/window_sampler.h"

/* The parameters are these two, followed by the weights of a dn_coupling. */
enum { DN_PARAMETER_LOG_STEP, DN_PARAMETER_LOG_DUTY, DN_PARAMETER_WEIGHTS };

/* Copies of one array that run side by side, one for each window. A lane is one node of one copy,
 * and the tape takes a block of lanes at a time. */
typedef struct {
    const dn_device_array *array;
    const dn_coupling *coupling; /* for its dimensions and ranges */
    dn_window_sampler sampler;
    dn_pulse_tape tape;
    dn_readout_loss loss;
    size_t source_count, lane_count, block_count;
    uint64_t batch_seed;              /* draws the read noise and the device variation */
    bool has_diverged;                /* makes the next batch start from rest */
    double *target_scales;            /* [output] */
    float *weights, *weight_gradient; /* [source][feature] */
    float *sources;                   /* [step + 1][window][source] */
    float *activations;               /* [step][window][feature] */
    /* [step][window][feature]; the reverse pass turns it into the gradient of the activations. */
    float *reading_gradient;
    float *arguments;      /* [pulse + 1][block][row][lane]; the last holds only the final state */
    float *node_arguments; /* [block][row][lane] */
    float *seeds;          /* [block][row][lane] */
    float *lane_values;    /* [lane] */
    float *noise_table;
} dn_training_batch;

/* Buffers are allocated in `arena`. `coupling` must have input_ranges. */
dn_status dn_training_batch_init(dn_training_batch *batch, const dn_device_array *array,
                                 const dn_coupling *coupling, const dn_task_dataset *dataset,
                                 uint64_t seed, dn_arena *arena, dn_error *err);

/* Selects the next windows, noise and variation, and carries the final states over. */
void dn_training_batch_advance(dn_training_batch *batch);

/* Returns the logarithm of the batch's NMSE, and fills gradient[parameter]. Returns NaN if the
 * batch has too few scored rows, or sets has_diverged. Converters pass the gradient unchanged. */
double dn_training_batch_compute_gradient(dn_training_batch *batch, const double *parameters,
                                          double *gradient);

/* The number of elementary operations in one gradient. */
double dn_training_batch_estimate_cost(const dn_training_batch *batch);

#endif
