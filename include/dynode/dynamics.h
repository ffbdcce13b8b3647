/* dynamics.h: a model's differential equation and its Jacobian, for an external ODE solver. Time is
 * in seconds, inputs and outputs are in SI units, and states are in the model's scaled units. */
#ifndef DYNODE_DYNAMICS_H
#define DYNODE_DYNAMICS_H

#include "dynode/model.h"

/* Holds scratch memory, so use one per thread. No function allocates after dn_dynamics_create. */
typedef struct dn_dynamics dn_dynamics;

/* The derivative depends on the inputs at t, t - interval, ..., t - (count - 1) interval. */
typedef struct {
    size_t count;    /* 1 for a model without delays */
    double interval; /* s */
} dn_input_taps;

/* `model` must outlive *out [out], which the caller owns and which is NULL on failure. */
DN_API dn_status dn_dynamics_create(const dn_model *model, dn_dynamics **out, dn_error *err);
DN_API void dn_dynamics_destroy(dn_dynamics *dynamics); /* accepts NULL */
DN_API dn_input_taps dn_dynamics_get_taps(const dn_dynamics *dynamics);

/* Reads state[state] and inputs[tap][input], and writes d state / dt to derivative[state]. A state
 * beyond a bound counts as being at the bound, where a derivative that points outward is zero. */
DN_API void dn_dynamics_compute_derivative(dn_dynamics *dynamics, const double *state,
                                           const double *inputs, double *derivative);
/* Writes d derivative[i] / d state[j], in 1/s, to jacobian[i][j]. */
DN_API void dn_dynamics_compute_jacobian(dn_dynamics *dynamics, const double *state,
                                         const double *inputs, double *jacobian);
/* Reads the present inputs[input] and their input_slopes[input] per second, on which a capacitive
 * current depends, and writes outputs[output]. */
DN_API void dn_dynamics_compute_outputs(dn_dynamics *dynamics, const double *state,
                                        const double *inputs, const double *input_slopes,
                                        double *outputs);

#endif
