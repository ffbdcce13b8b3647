/* sensitivity.h: the normal equations of a rollout, from reverse-mode Jacobians of its steps.
 *
 * Reverse sweeps through a step give A = d next / d state and B = d next / d parameters, and the
 * state sensitivity follows S' = A S + B. The rows are partitioned into chunks over vector lanes
 * and threads; each chunk starts from S = 0, and the chunks are chained afterwards. The Jacobian is
 * never stored, so memory is independent of the row count. */
#ifndef DN_SOLVERS_SENSITIVITY_H
#define DN_SOLVERS_SENSITIVITY_H

#include "solvers/normal_equations.h"
#include "solvers/step_row.h"

typedef struct {
    const dn_window *windows; /* must outlive the result */
    size_t window_count;
    bool initial_states_only;  /* the parameters are not unknowns */
    double periodicity_weight; /* of each window's residuals (final - initial state); may be 0 */
    int thread_count;
    /* Computes the Jacobian in float, at twice the speed; J'J is still summed in double. The system
     * must be scaled for the range of a float. */
    bool single_precision;

} dn_sensitivity_options;

typedef struct dn_sensitivity dn_sensitivity;

/* *out is allocated in `arena` and does not refer to `system`. */
dn_status dn_sensitivity_create(const dn_system *system, const dn_sensitivity_options *options,
                                dn_arena *arena, dn_sensitivity **out, dn_error *err);

/* Fills `equations`. `states` is the result of dn_rollout_run for `parameters`. Does not
 * allocate. */
void dn_sensitivity_assemble(dn_sensitivity *sensitivity, const double *parameters,
                             const double *states, dn_normal_equations *equations);

#endif
