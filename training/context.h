/* context.h: a model with its segments and rollout buffers, as every optimizer needs it. */
#ifndef DN_TRAINING_CONTEXT_H
#define DN_TRAINING_CONTEXT_H

#include "solvers/rollout.h"
#include "training/step_table.h"

typedef struct {
    dn_model *model; /* its parameters are trained in place */
    dn_segment_list segments;
    dn_system loss_system;
    dn_step_table step_table;
    dn_rollout rollout;
    double *initial_states;   /* [segment][state] */
    double *states, *outputs; /* of the latest rollout: [row][state] and [row][loss output] */
    dn_arena arena;
} dn_training_context;

/* Each segment starts from its measured taps or from the model's default initial state. */
dn_status dn_training_context_init(dn_training_context *training, dn_model *model,
                                   dn_segment_list segments, bool use_held_out, dn_error *err);
void dn_training_context_free(dn_training_context *training);

#define DN_SCOPED_TRAINING_CONTEXT(name)                                                           \
    __attribute__((cleanup(dn_training_context_free))) dn_training_context name = {0}

/* RMS errors of the scaled outputs, which are NRMSEs. Infinite if the rollout diverged. */
typedef struct {
    double training, held_out, overall;
    double held_out_by_output[DN_MAX_SIGNALS];
    double training_asinh, held_out_asinh; /* of output 0 on its asinh scale, or 0 */
} dn_fit_errors;

/* Simulates every segment from its initial state, and returns the errors. */
dn_fit_errors dn_training_evaluate(dn_training_context *training);

/* From the latest rollout, in scaled units; 0 for a sample of weight 0. */
double dn_training_get_residual(const dn_training_context *training, size_t sample, size_t output);

/* The lag-1 autocorrelation of the latest residuals: 0 for white noise, near 1 for systematic
 * error. */
double dn_compute_residual_autocorrelation(const dn_training_context *training);

/* Stores in the model the state ranges and the initial states of the latest rollout. */
void dn_store_state_statistics(const dn_training_context *training);

/* Receives the cost of an iteration; returns false to stop the training. */
typedef struct {
    bool (*function)(void *context, double cost, double held_out_error);
    void *context;
} dn_iteration_callback;

#endif
