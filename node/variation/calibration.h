/* calibration.h: matching a cycle process to the measured figures of merit. */
#ifndef DN_NODE_VARIATION_CALIBRATION_H
#define DN_NODE_VARIATION_CALIBRATION_H

#include "training/data.h"

/* If `traces` are bipolar resistive sweeps, moves the quantiles of model->variation.cycles until
 * simulated cycles have their distributions of switching voltages and resistances. */
dn_status dn_calibrate_quantiles(dn_model *model, const dn_training_data *data,
                                 const dn_traces *traces, const dn_fit_options *options,
                                 dn_error *err);

/* Warns if `traces` hold many resistive cycles that differ, which a plain fit averages. */
void dn_suggest_stochastic_fit(const dn_traces *traces, const dn_logger *logger);

#endif
