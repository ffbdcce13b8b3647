/* linearly_implicit.h: one step of the extrapolated linearly implicit Euler method, on a tape.
 *
 * The step is taken in 1, 2, 3 and 4 substeps, each solving (1 - h J) increment = h f with the same
 * Jacobian J, and the four results are extrapolated to h = 0. The method has order 4 for any J, and
 * damps modes that decay much faster than the step (Hairer and Wanner, Solving Ordinary
 * Differential Equations II, IV.9). */
#ifndef DN_SOLVERS_LINEARLY_IMPLICIT_H
#define DN_SOLVERS_LINEARLY_IMPLICIT_H

#include "autodiff/graph.h"

/* Records the derivative at `state`, at `fraction` in [0, 1] of the step. */
typedef dn_value dn_step_rhs(void *context, double fraction, dn_value state);

/* Records the increment of `state`. With is_embedded it records the third-order solution, plus a
 * term that exposes non-smooth derivatives to the error estimate. */
dn_value dn_record_linearly_implicit_increment(dn_graph *graph, dn_step_rhs *rhs, void *context,
                                               dn_value state, dn_value step_size,
                                               bool is_embedded);

#endif
