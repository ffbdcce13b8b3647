/* system.h: an ordinary differential equation with inputs, as values on a tape.
 *
 *     d state / dt = derivative(state, inputs)
 *     output = output(state, present inputs, input_slope)
 *
 * `inputs` holds the present inputs followed by their delayed copies, one group for each delay. */
#ifndef DN_SOLVERS_SYSTEM_H
#define DN_SOLVERS_SYSTEM_H

#include "autodiff/graph.h"

typedef enum {
    DN_STEPPER_RK38,
    DN_STEPPER_EXPONENTIAL, /* order 2, unconditionally stable; needs steady_state and log_rate */
    DN_STEPPER_STIFF,       /* order 4; damps modes faster than the step */
    DN_STEPPER_COUNT
} dn_stepper;

typedef struct {
    dn_graph graph;
    dn_value state, inputs;
    dn_value input_slope;  /* d inputs / dt of the present inputs */
    dn_value dropout_mask; /* optional: an input that is constant over a window */
    dn_value derivative, output;
    /* Optional: derivative = exp(log_rate) (steady_state - state). */
    dn_value steady_state, log_rate;
    dn_value lower_bound, upper_bound; /* optional; may depend on parameters only */
    dn_stepper stepper;
} dn_system;

/* Values of another tape at which to evaluate a system. Omitted values are zero, and `inputs` may
 * end after the present inputs. */
typedef struct {
    dn_value state, inputs, input_slope, dropout_mask;
} dn_system_point;

/* Records on `graph` the system's value `result`, evaluated at `point`. */
dn_value dn_record_system_value(dn_graph *graph, const dn_system *system, dn_value result,
                                dn_system_point point);

/* Records `state` clamped to the system's bounds. */
dn_value dn_record_state_clamp(dn_graph *graph, const dn_system *system, dn_value state);

/* Whether the stepper is exponential, and steady_state and log_rate are independent of the state.
 * The stepper is then exact for constant inputs. */
bool dn_system_is_linear(const dn_system *system);

/* A deep copy. Its graph.failed is set on allocation failure. */
dn_system dn_system_copy(const dn_system *system);

#endif
