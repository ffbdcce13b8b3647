/* branch_model.h: selects the ensemble member that serves as a branch, and estimates the error of
 * omitting its capacitance. */
#ifndef DN_CIRCUITS_NETWORK_BRANCH_MODEL_H
#define DN_CIRCUITS_NETWORK_BRANCH_MODEL_H

#include "circuits/network/network.h"

/* Replaces device->model, the head of an ensemble, by its best member that is valid as a branch.
 * For a charge readout the dV/dt term is removed, and the original is stored in
 * device->capacitive_model. */
dn_status dn_select_branch_model(dn_branch_device *device, const dn_logger *logger, dn_error *err);

/* `fraction` [out] is the RMS of the omitted current divided by the standard deviation of the total
 * current, for a sine of `frequency` Hz between the two voltages. */
dn_status dn_compute_displacement_fraction(const dn_branch_device *device, double min_voltage,
                                           double max_voltage, double frequency, double *fraction,
                                           dn_error *err);

/* Returns the held-out NRMSE, or the training NRMSE if there is none. */
double dn_get_fitted_nrmse(const dn_model *model);

#endif
