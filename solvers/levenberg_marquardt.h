/* levenberg_marquardt.h: Levenberg-Marquardt over a system's parameters and the initial states of
 * its windows. The objective is
 *
 *     log(squared_error + loss_floor) + sum(prior_precision * (values - prior_mean)^2).
 *
 * The logarithm makes the weight of the prior independent of the scale of the residuals. */
#ifndef DN_SOLVERS_LEVENBERG_MARQUARDT_H
#define DN_SOLVERS_LEVENBERG_MARQUARDT_H

#include "solvers/parallel_rollout.h"
#include "solvers/sensitivity.h"

/* A prior precision that fixes an unknown at its prior mean. */
#define DN_LM_FIXED_PRECISION 1e12

enum { DN_LM_MAX_STALL_WINDOW = 16 };

typedef struct {
    /* Set by the caller. Each array is [value_count]: the parameters, then the initial state of
     * each window. */
    double *values, *prior_mean, *prior_precision;
    double *lower_bounds, *upper_bounds; /* infinite after dn_lm_init */
    double loss_floor;

    /* Read by the caller. */
    double squared_error, objective; /* at `values`; infinite if the rollout diverged */
    double damping;                  /* for the next iteration; 0 selects it from the Hessian */
    size_t value_count;

    dn_sensitivity_options options;
    size_t fixed_count; /* leading values that are not unknowns */
    dn_window *windows;
    dn_parallel_rollout *rollout;
    dn_sensitivity *sensitivity;
    dn_normal_equations equations;
    double *trial_values, *update, *gradient, *diagonal, *states, *outputs;
} dn_lm_solver;

/* Returns false to stop the minimisation. */
typedef bool dn_lm_callback(void *context);

typedef struct {
    size_t max_iterations;
    /* Stops once the last stall_window iterations, in [1, DN_LM_MAX_STALL_WINDOW], have together
     * lowered the objective by stall_tolerance or less. A stall_window of 0 disables the test. */
    size_t stall_window;
    double stall_tolerance;
    double initial_damping; /* 0 selects it; pass lm->damping to continue an earlier call */
    /* Each is optional. An iteration that before_iteration cancels is counted but not run;
     * after_iteration follows every iteration that ran, including the last. */
    dn_lm_callback *before_iteration, *after_iteration;
    void *context;
} dn_lm_options;

/* Copies `values` from `parameters` and the windows' initial states. All buffers are allocated in
 * `arena`; the windows' rows must outlive the solver. */
dn_status dn_lm_init(dn_lm_solver *lm, const dn_system *system, const double *parameters,
                     const dn_sensitivity_options *options, dn_arena *arena, dn_error *err);

/* Minimises the objective from `values`, in place, until a criterion in `options` is met or no
 * update lowers it. Returns the iteration count: 0 if the initial objective is not finite. */
size_t dn_lm_minimise(dn_lm_solver *lm, const dn_lm_options *options);

/* Updates squared_error, objective, states and outputs. Returns false if `objective` is not finite
 * at `values`. */
bool dn_lm_evaluate_objective(dn_lm_solver *lm);

/* Stores the Gauss-Newton Hessian J'J at `values` in matrix[parameter][parameter], with the initial
 * states eliminated under their prior. Its inverse times the residual variance is the parameter
 * covariance. Returns false if the rollout diverges or the elimination fails. */
bool dn_lm_compute_hessian(dn_lm_solver *lm, double *matrix);

#endif
