/* statistics.h: the residuals, the standard errors and the determined combinations of an estimate.
 */
#ifndef DN_PHYSICS_CALIBRATION_STATISTICS_H
#define DN_PHYSICS_CALIBRATION_STATISTICS_H

#include "physics/calibration/workspace.h"

/* A parameter with a larger relative standard error is "undetermined". */
#define DN_MAX_DETERMINED_RELATIVE_ERROR 0.25

/* Sets the estimate's residual_* members from the latest rollout. */
void dn_summarize_residuals(const dn_training_context *training, dn_parameter_estimate *estimate);

/* The solver and the latest rollout of `workspace` are at the optimum. Overwrites that rollout. */
dn_status dn_compute_estimate_statistics(const dn_calibration_problem *problem,
                                         const dn_parameter_estimate *estimate,
                                         dn_workspace *workspace,
                                         dn_estimate_statistics *statistics, dn_error *err);

/* Fills combinations[DN_MAX_DETERMINED_COMBINATIONS] with independent products of powers of
 * undetermined parameters whose own relative error is small. Returns their count. */
size_t dn_find_determined_combinations(const dn_physics_config *config,
                                       const dn_estimate_statistics *statistics,
                                       dn_determined_combination *combinations);

#endif
