/* hybrid.h: adding a neural correction to calibrated equations. */
#ifndef DN_PHYSICS_CALIBRATION_HYBRID_H
#define DN_PHYSICS_CALIBRATION_HYBRID_H

#include "physics/calibration/estimate.h"

/* Trains a correction to `estimate`, which was last refined on options.segments. Its parameters
 * stay, so that the equations alone remain the best that they can be. Leaves `estimate` unchanged
 * if no correction lowers the held-out error. The new buffers are allocated in `arena`. */
dn_status dn_train_correction(const dn_calibration_problem *problem, dn_refinement_options options,
                              double cost_limit, dn_arena *arena, dn_parameter_estimate *estimate,
                              dn_error *err);

#endif
