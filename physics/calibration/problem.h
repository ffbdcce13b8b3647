/* problem.h: turning the options of a calibration into its configuration and fixed parameters. */
#ifndef DN_PHYSICS_CALIBRATION_PROBLEM_H
#define DN_PHYSICS_CALIBRATION_PROBLEM_H

#include "dynode/calibrate.h"
#include "physics/calibration/estimate.h"

/* Validates the options, and sets every member of `problem` but `data` and `budget`. The model's
 * definition is allocated in `arena`. */
dn_status dn_configure_calibration(dn_calibration_problem *problem,
                                   const dn_calibration_options *calibration,
                                   const dn_fit_options *options, const dn_traces *traces,
                                   dn_arena *arena, dn_error *err);

/* Whether `config` is a two-terminal device without a capacitance. */
bool dn_is_resistive_config(const dn_physics_config *config);

/* Whether the model `name` has the signals and the terminals of `data`, stores charge only if
 * the measured device does, and is small enough to be calibrated in seconds. */
bool dn_is_suitable_physics_model(const char *name, const dn_training_data *data);

#endif
