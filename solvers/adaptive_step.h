/* adaptive_step.h: integrates a system to a tolerance with adaptive step sizes. */
#ifndef DN_SOLVERS_ADAPTIVE_STEP_H
#define DN_SOLVERS_ADAPTIVE_STEP_H

#include "autodiff/executor.h"
#include "solvers/system.h"

enum { DN_MAX_STAGE_TIMES = 8 };

/* Stores the system's inputs at `time` after the start of the span. They must be smooth within the
 * span. */
typedef void dn_input_function(const void *context, double time, double *inputs);

/* A step and its embedded lower-order solution, with a tape input for each distinct stage time. */
typedef struct {
    dn_executor executor;
    dn_value state, step_size, inputs[DN_MAX_STAGE_TIMES], next_state, embedded_state;
    double stage_times[DN_MAX_STAGE_TIMES];
    int stage_time_count, order;
} dn_embedded_step;

/* Not thread-safe. */
typedef struct {
    double *state;     /* set and read by the caller */
    double tolerance;  /* of the local error, relative to the peak magnitude of each state */
    bool is_stiff;     /* selects the linearly implicit method instead of Dormand-Prince; the solver
                          sets it when a span needs many steps */
    size_t step_count; /* accepted so far */
    size_t limiting_state_index; /* the state with the largest error in the last step */

    dn_embedded_step methods[2];
    double step_size; /* of the next step */
    double *peak_magnitudes, *next_state, *embedded_state, *inputs;
} dn_adaptive_solver;

/* All buffers are allocated in `arena`. */
dn_status dn_adaptive_solver_init(dn_adaptive_solver *solver, const dn_system *system,
                                  const double *parameters, double tolerance, dn_arena *arena,
                                  dn_error *err);

/* Advances `state` by `span` without stepping past its end. Returns the time reached, which is less
 * than `span` only if the step size underflows or the step limit is reached. */
double dn_adaptive_solver_advance(dn_adaptive_solver *solver, double span,
                                  dn_input_function *get_inputs, const void *context);

/* Stores the state bounds for `parameters` in lower_bounds[state] and upper_bounds[state]; an
 * absent bound is infinite. */
dn_status dn_system_compute_state_bounds(const dn_system *system, const double *parameters,
                                         double *lower_bounds, double *upper_bounds, dn_error *err);

#endif
