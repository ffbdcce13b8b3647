/* conjugate_gradient.h: solves the nodal equations without factorising them, in a large network
 * whose resistors conduct much better than its devices, such as a crossbar. */
#ifndef DN_CIRCUITS_SOLVER_CONJUGATE_GRADIENT_H
#define DN_CIRCUITS_SOLVER_CONJUGATE_GRADIENT_H

#include "circuits/solver/conductance_matrix.h"

typedef struct {
    /* Beyond this, a factorisation is faster. It is 0 if one always is, and nothing is allocated.
     */
    int max_iteration_count;
    dn_conductance_matrix preconditioner;
    double *residual, *preconditioned, *direction, *product; /* [matrix index] */
} dn_conjugate_gradient_solver;

/* Allocates from `arena`. */
dn_status dn_conjugate_gradient_init(dn_conjugate_gradient_solver *solver,
                                     const dn_conductance_matrix *matrix,
                                     const dn_topology *topology, dn_arena *arena, dn_error *err);

/* Replaces `values` [in, out, free node], the injected currents, by node voltages whose estimated
 * error is within `relative_error` of the largest, or within `absolute_error`. Returns false if the
 * matrix is not positive definite, the iterations run out, or `poller` is cancelled. */
bool dn_conjugate_gradient_solve(dn_conjugate_gradient_solver *solver,
                                 const dn_conductance_matrix *matrix, const double *conductances,
                                 double relative_error, double absolute_error, double *values,
                                 dn_progress_poller *poller);

#endif
