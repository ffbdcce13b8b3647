/* adjoint.h: the squared error over a batch of windows, and its gradient by the adjoint method. */
#ifndef DN_SOLVERS_ADJOINT_H
#define DN_SOLVERS_ADJOINT_H

#include "solvers/step_row.h"

typedef struct {
    /* The discrete adjoint is the exact gradient of the computed loss. The continuous adjoint
     * integrates the adjoint equation backwards with the 3/8 rule, in memory independent of the
     * window length. */
    bool is_continuous;
    dn_precision precision;
    size_t window_count, max_step_count; /* the batch size, and the rows of its longest window */
    int thread_count;
    size_t memory_limit; /* bytes of stored steps per thread; further steps are recomputed */
} dn_adjoint_options;

typedef struct dn_adjoint dn_adjoint;

/* *out is allocated in `arena` and does not refer to `system`. */
dn_status dn_adjoint_create(const dn_system *system, const dn_adjoint_options *options,
                            dn_arena *arena, dn_adjoint **out, dn_error *err);

/* Returns the sum of squared residuals over windows[options.window_count], and stores its gradient
 * in gradient[parameter]. Does not allocate. */
double dn_adjoint_compute_gradient(dn_adjoint *adjoint, const double *parameters,
                                   const dn_window *windows, double *gradient);

#endif
