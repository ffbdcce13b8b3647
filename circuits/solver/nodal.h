/* nodal.h: solves Kirchhoff's current law for the node voltages, at fixed branch states. */
#ifndef DN_CIRCUITS_SOLVER_NODAL_H
#define DN_CIRCUITS_SOLVER_NODAL_H

#include "circuits/solver/branch_evaluator.h"
#include "circuits/solver/conjugate_gradient.h"

typedef struct {
    const dn_branch_evaluator *evaluator;
    dn_conductance_matrix matrix;
    dn_conjugate_gradient_solver iterative_solver;
    bool is_iterative; /* until that solver fails or exceeds its iteration limit */
    double tolerance;  /* relative to the largest node voltage */
    /* [matrix index]: the node's voltage, and the sum of the branch currents that leave it. */
    double *potentials, *node_currents;
    double *voltages, *currents, *conductances; /* [branch]; the conductance is dI/dV */
    double *factorised_conductances;            /* [branch]: the values in the current factor */
    double *newton_step;
    size_t factorisation_count;
    dn_progress_poller poller;
} dn_nodal_solver;

/* Allocates from `arena`. */
dn_status dn_nodal_solver_init(dn_nodal_solver *solver, const dn_branch_evaluator *evaluator,
                               double tolerance, dn_arena *arena, dn_error *err);

/* Sets all potentials to 0 V and discards the factor, so that later results do not depend on
 * earlier ones. */
void dn_nodal_solver_reset(dn_nodal_solver *solver);

/* Returns the terminals' slice of `potentials`. */
static inline double *dn_nodal_solver_get_terminal_voltages(const dn_nodal_solver *solver) {
    return solver->potentials + solver->matrix.size;
}

/* Computes `voltages` [out, branch] from `potentials` [matrix index]. */
void dn_nodal_solver_compute_branch_voltages(const dn_nodal_solver *solver,
                                             const double *potentials, double *voltages);

/* Iterates from `potentials`, which must be near the solution. Returns false if it does not
 * converge or `poller` is cancelled. */
bool dn_nodal_solver_solve(dn_nodal_solver *solver, const double *states);

/* The same after a step change of the terminals to `terminal_voltages`. */
bool dn_nodal_solver_solve_discontinuity(dn_nodal_solver *solver, const double *states,
                                         const double *terminal_voltages);

#endif
