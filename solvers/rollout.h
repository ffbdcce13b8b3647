/* rollout.h: free-run simulation of a system over windows of a step table, in double precision. */
#ifndef DN_SOLVERS_ROLLOUT_H
#define DN_SOLVERS_ROLLOUT_H

#include "solvers/step_row.h"

enum { DN_ROLLOUT_LANE_COUNT = 8 }; /* the maximum of slices that are stepped together */

/* Not thread-safe. */
typedef struct {
    dn_step_row_inputs row;
    dn_value next_state, output;
    dn_executor step_executor, output_executor;
    double *zeros;
} dn_rollout;

dn_status dn_rollout_init(dn_rollout *rollout, const dn_system *system, dn_arena *arena,
                          dn_error *err);

/* Runs `windows`; their rows are numbered consecutively in the results. Stores the state after each
 * row in states[row][state] and the output in outputs[row][output]. Returns the sum of squared
 * residuals, which is not finite if the system diverged. */
double dn_rollout_run(dn_rollout *rollout, const double *parameters, const dn_window *windows,
                      size_t window_count, double *states, double *outputs);

#endif
