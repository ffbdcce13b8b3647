/* parallel_rollout.h: a multithreaded rollout whose states equal those of a serial rollout. */
#ifndef DN_SOLVERS_PARALLEL_ROLLOUT_H
#define DN_SOLVERS_PARALLEL_ROLLOUT_H

#include "solvers/rollout.h"

typedef struct dn_parallel_rollout dn_parallel_rollout;

/* *out is allocated in `arena`. `windows` must outlive it; their initial states may change between
 * runs. */
dn_status dn_parallel_rollout_create(const dn_system *system, const dn_window *windows,
                                     size_t window_count, int thread_count, dn_arena *arena,
                                     dn_parallel_rollout **out, dn_error *err);

/* As dn_rollout_run. */
double dn_parallel_rollout_run(dn_parallel_rollout *rollout, const double *parameters,
                               double *states, double *outputs);

#endif
