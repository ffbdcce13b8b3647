/* run.h: running a model, a sample at a time or over complete traces. Inputs and outputs are in SI
 * units, and states in the model's scaled units. */
#ifndef DYNODE_RUN_H
#define DYNODE_RUN_H

#include "dynode/model.h"

/* How one instance differs from its model. The identity is {1, 1, 0}. */
typedef struct {
    double time_scale; /* 2 is twice as slow */
    double gain;       /* multiplies the outputs */
    double offset;     /* is added to input 0, in its unit */
} dn_instance_parameters;

#define DN_DEFAULT_STEP_TOLERANCE 3e-4

/* A zeroed struct gives one instance in double precision. */
typedef struct {
    size_t instance_count;
    const dn_instance_parameters *instance_parameters; /* [instance_count], or NULL */
    dn_input_interpolation input_interpolation;
    bool single_precision;
    /* Divide each interval into the substeps of training, instead of controlling the error. The
     * cost is then proportional to `dt`. A model with delays always does. */
    bool fixed_steps;
    /* The error control's tolerance, in [1e-6, 1e-2]; 0 selects DN_DEFAULT_STEP_TOLERANCE. A
     * substep that moves a state by a fraction d of its range may err by step_tolerance * sqrt(d)
     * of it. */
    double step_tolerance;
} dn_runner_options;

/* Instances of one model that step together in vector lanes; about 32 fill the lanes. Use one
 * runner per thread. The instances of a model with delays must have the same time_scale. */
typedef struct dn_runner dn_runner;

/* `model` must outlive the runner. `options` may be NULL. The caller owns *out, which is NULL on
 * failure. */
DN_API dn_status dn_runner_create(const dn_model *model, const dn_runner_options *options,
                                  dn_runner **out, dn_error *err);
DN_API void dn_runner_destroy(dn_runner *runner); /* accepts NULL */

/* Reads state[state][instance], or the model's default if `state` is NULL, and
 * inputs[input][instance]. Writes the first sample to outputs[output][instance]. */
DN_API void dn_runner_start(dn_runner *runner, const double *state, const double *inputs,
                            double *outputs);
/* Advances `dt` seconds, in as many substeps as the error needs, to the sample with `inputs`, and
 * writes its `outputs`. dt = 0 is a discontinuity of the inputs. An instance that diverges, or
 * needs over ten million substeps, gets NaN states. Only oneDNN (wide float batches) allocates. */
DN_API void dn_runner_step(dn_runner *runner, const double *inputs, double dt, double *outputs);
/* Write and read state[state][instance]. */
DN_API void dn_runner_get_state(const dn_runner *runner, double *state);
DN_API void dn_runner_set_state(dn_runner *runner, const double *state);

/* A snapshot is all that later steps depend on: the states with their rounding errors, the last
 * inputs and the delay line. It is valid for any runner with the same model and options, on any
 * processor, and loading it takes the place of dn_runner_start. */
DN_API size_t dn_runner_count_snapshot_values(const dn_runner *runner);
DN_API void dn_runner_save_snapshot(const dn_runner *runner, double *values);
DN_API void dn_runner_load_snapshot(dn_runner *runner, const double *values);

/* A zeroed struct starts each trace from the model's default state. */
typedef struct {
    size_t warmup_sample_count;  /* leading samples whose measured outputs set the initial state */
    const double *initial_state; /* [state_count], or NULL; used if warmup_sample_count is 0 */
    dn_input_interpolation input_interpolation;
    const dn_instance_parameters *instance_parameters; /* one struct, or NULL */
    /* If not NULL, receives state[state_count] at every sample of every trace, in order. */
    void (*state_observer)(void *context, const double *state);
    void *observer_context;
} dn_simulate_options;

/* For each trace of `stimulus`, appends to `out` a trace with its time and inputs and the model's
 * outputs. Missing inputs are interpolated. `options` may be NULL. */
DN_API dn_status dn_simulate(const dn_model *model, const dn_traces *stimulus,
                             const dn_simulate_options *options, dn_traces *out, dn_error *err);

/* The model's warmup_sample_count, limited to half the length of the shortest of `traces`. */
DN_API size_t dn_get_default_warmup(const dn_model *model, const dn_traces *traces);

#endif
