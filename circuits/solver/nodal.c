/* nodal.c: modified Newton iteration on the node voltages, which reuses a factorisation.
 *
 * If no conductance differs from its factorised value by more than a fraction d (the drift), an
 * iteration with that factor multiplies the error by at most d. The drift decides both when to
 * factorise and when to stop, so branches that are linear in their voltage need one solve.
 * Where a factorisation is expensive, conjugate gradients are tried first. */
#include "circuits/solver/nodal.h"

#include "dynode/error.h"

#include <math.h>
#include <string.h>

enum { MAX_ITERATIONS = 200, MAX_HALVINGS = 60 };
static const double MAX_DRIFT = 0.03, ITERATIVE_STEP_ERROR = 1e-3;

dn_status dn_nodal_solver_init(dn_nodal_solver *solver, const dn_branch_evaluator *evaluator,
                               double tolerance, dn_arena *arena, dn_error *err) {
    const dn_topology *topology = evaluator->topology;
    *solver = (dn_nodal_solver){.evaluator = evaluator, .tolerance = tolerance};
    double **node_arrays[] = {&solver->potentials, &solver->node_currents, &solver->newton_step};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(node_arrays); i++)
        *node_arrays[i] = DN_NEW(arena, double, topology->node_count);
    double **branch_arrays[] = {&solver->voltages, &solver->currents, &solver->conductances,
                                &solver->factorised_conductances};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(branch_arrays); i++)
        *branch_arrays[i] = DN_NEW(arena, double, topology->branch_count);
    DN_TRY(dn_conductance_matrix_init(&solver->matrix, topology, arena, err));
    DN_TRY(dn_conjugate_gradient_init(&solver->iterative_solver, &solver->matrix, topology, arena,
                                      err));
    solver->is_iterative = solver->iterative_solver.max_iteration_count > 0;
    return DN_OK;
}

static void invalidate_factor(dn_nodal_solver *solver) {
    memset(solver->factorised_conductances, 0, solver->matrix.branch_count * sizeof(double));
}

void dn_nodal_solver_reset(dn_nodal_solver *solver) {
    memset(solver->potentials, 0, solver->evaluator->topology->node_count * sizeof(double));
    solver->is_iterative = solver->iterative_solver.max_iteration_count > 0;
    invalidate_factor(solver);
}

void dn_nodal_solver_compute_branch_voltages(const dn_nodal_solver *solver,
                                             const double *potentials, double *voltages) {
    for (size_t i = 0; i < solver->matrix.branch_count; i++)
        voltages[i] = potentials[solver->matrix.from[i]] - potentials[solver->matrix.to[i]];
}

static void sum_node_currents(dn_nodal_solver *solver) {
    memset(solver->node_currents, 0, solver->evaluator->topology->node_count * sizeof(double));
    for (size_t i = 0; i < solver->matrix.branch_count; i++) {
        solver->node_currents[solver->matrix.from[i]] += solver->currents[i];
        solver->node_currents[solver->matrix.to[i]] -= solver->currents[i];
    }
}

static void evaluate_currents(dn_nodal_solver *solver, const double *states) {
    dn_nodal_solver_compute_branch_voltages(solver, solver->potentials, solver->voltages);
    dn_branch_evaluator_compute_currents(solver->evaluator, states, solver->voltages,
                                         solver->currents, solver->conductances);
    sum_node_currents(solver);
}

/* The largest relative change of a conductance since the factorisation, limited to 1. It is 1 if
 * there is no factor. */
static double compute_drift(const dn_nodal_solver *solver) {
    double maximum = 0;
#pragma omp simd reduction(max : maximum)
    for (size_t i = 0; i < solver->matrix.branch_count; i++) {
        double fraction = fabs(solver->conductances[i] - solver->factorised_conductances[i]) /
                          fabs(solver->factorised_conductances[i]);
        fraction = fraction < 1 ? fraction : 1;
        maximum = fraction > maximum ? fraction : maximum;
    }
    return maximum;
}

static double compute_max_norm(const double *values, size_t count) {
    double maximum = 0;
#pragma omp simd reduction(max : maximum)
    for (size_t i = 0; i < count; i++)
        maximum = fabs(values[i]) > maximum ? fabs(values[i]) : maximum;
    return maximum;
}

/* Negative or zero conductances can make the matrix indefinite. Their magnitudes still give a
 * descent direction. */
static bool factorise_matrix(dn_nodal_solver *solver) {
    size_t count = solver->matrix.branch_count;
    solver->factorisation_count++;
    memcpy(solver->factorised_conductances, solver->conductances, count * sizeof(double));
    if (dn_conductance_matrix_factorise(&solver->matrix, solver->factorised_conductances,
                                        &solver->poller))
        return true;
    const double max_conductance = compute_max_norm(solver->conductances, count),
                 regularisation = max_conductance > 0 ? 1e-12 * max_conductance : 1;
    for (size_t i = 0; i < count; i++)
        solver->factorised_conductances[i] = fabs(solver->conductances[i]) + regularisation;
    solver->factorisation_count++;
    if (dn_conductance_matrix_factorise(&solver->matrix, solver->factorised_conductances,
                                        &solver->poller))
        return true;
    invalidate_factor(solver);
    return false;
}

static bool poll_progress(dn_nodal_solver *solver) {
    return dn_poll_progress(&solver->poller, solver->matrix.branch_count);
}

static void load_residual(dn_nodal_solver *solver) {
    for (int i = 0; i < solver->matrix.size; i++)
        solver->newton_step[i] = -solver->node_currents[i];
}

static double compute_step_limit(const dn_nodal_solver *solver) {
    return solver->tolerance *
           compute_max_norm(solver->potentials, solver->evaluator->topology->node_count);
}

/* The step is that of an exact factor of the present conductances, but for the solver's error. */
static bool compute_iterative_step(dn_nodal_solver *solver) {
    load_residual(solver);
    memcpy(solver->factorised_conductances, solver->conductances,
           solver->matrix.branch_count * sizeof(double));
    solver->is_iterative = dn_conjugate_gradient_solve(
        &solver->iterative_solver, &solver->matrix, solver->conductances, ITERATIVE_STEP_ERROR,
        0.1 * compute_step_limit(solver), solver->newton_step, &solver->poller);
    if (!solver->is_iterative)
        invalidate_factor(solver);
    return solver->is_iterative;
}

static bool compute_newton_step(dn_nodal_solver *solver) {
    if (solver->is_iterative && compute_iterative_step(solver))
        return true;
    if (!poll_progress(solver))
        return false;
    if (compute_drift(solver) > MAX_DRIFT && !factorise_matrix(solver))
        return false;
    load_residual(solver);
    dn_conductance_matrix_solve(&solver->matrix, solver->newton_step);
    return true;
}

static void apply_newton_step(dn_nodal_solver *solver, double fraction) {
    for (int i = 0; i < solver->matrix.size; i++)
        solver->potentials[i] += fraction * solver->newton_step[i];
}

/* The node currents are the gradient of the co-content; this is its derivative along newton_step.
 */
static double compute_directional_derivative(const dn_nodal_solver *solver) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < solver->matrix.size; i++)
        sum += solver->node_currents[i] * solver->newton_step[i];
    return sum;
}

/* Halves the step while it overshoots, as with exponential devices. Returns whether the full step
 * was taken. */
static bool run_line_search(dn_nodal_solver *solver, const double *states, bool is_negligible) {
    double limit = -0.5 * compute_directional_derivative(solver), fraction = 1;
    apply_newton_step(solver, 1);
    evaluate_currents(solver, states);
    for (int i = 0; !is_negligible && i < MAX_HALVINGS &&
                    !(compute_directional_derivative(solver) <= limit) && poll_progress(solver);
         i++) {
        fraction /= 2;
        apply_newton_step(solver, -fraction);
        evaluate_currents(solver, states);
    }
    return fraction == 1;
}

static bool are_currents_finite(const dn_nodal_solver *solver) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < solver->evaluator->topology->node_count; i++)
        sum += solver->node_currents[i];
    return isfinite(sum);
}

bool dn_nodal_solver_solve(dn_nodal_solver *solver, const double *states) {
    evaluate_currents(solver, states);
    for (int i = 0;
         i < MAX_ITERATIONS && are_currents_finite(solver) && compute_newton_step(solver); i++) {
        const double limit = compute_step_limit(solver);
        double step_norm = compute_max_norm(solver->newton_step, solver->matrix.size),
               initial_drift = solver->is_iterative ? ITERATIVE_STEP_ERROR : compute_drift(solver);
        bool is_full_step = run_line_search(solver, states, step_norm <= limit);
        if (is_full_step && fmax(initial_drift, compute_drift(solver)) * step_norm <= limit)
            return are_currents_finite(solver);
    }
    return false;
}

/* The first iteration linearises at the old solution; otherwise the branches at the terminals would
 * be evaluated with the whole voltage step across them. */
bool dn_nodal_solver_solve_discontinuity(dn_nodal_solver *solver, const double *states,
                                         const double *terminal_voltages) {
    const dn_conductance_matrix *m = &solver->matrix;
    evaluate_currents(solver, states);
    memcpy(dn_nodal_solver_get_terminal_voltages(solver), terminal_voltages,
           solver->evaluator->topology->terminal_count * sizeof *terminal_voltages);
    /* If every branch is open, the voltage divides as it would over equal leakage conductances. */
    const bool is_open_circuit = compute_max_norm(solver->conductances, m->branch_count) == 0;
    for (size_t i = 0; i < m->branch_count; i++) {
        solver->conductances[i] = is_open_circuit ? 1 : solver->conductances[i];
        double voltage = solver->potentials[m->from[i]] - solver->potentials[m->to[i]];
        solver->currents[i] += solver->conductances[i] * (voltage - solver->voltages[i]);
    }
    sum_node_currents(solver);
    if (!compute_newton_step(solver))
        return false;
    apply_newton_step(solver, 1);
    return dn_nodal_solver_solve(solver, states);
}
