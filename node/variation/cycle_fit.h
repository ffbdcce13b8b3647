/* cycle_fit.h: learning how the half cycles of a device differ. */
#ifndef DN_NODE_VARIATION_CYCLE_FIT_H
#define DN_NODE_VARIATION_CYCLE_FIT_H

#include "node/variation/estimation.h"

/* Stores the cycle process in model->variation. `traces` are those of `data`. For a population,
 * `devices` [device_count] have the scores of model->variation.devices; otherwise it is NULL. */
dn_status dn_fit_cycle_process(dn_model *model, const dn_training_data *data,
                               const dn_traces *traces, const dn_latent_group *devices,
                               size_t device_count, const dn_fit_options *options, dn_error *err);

#endif
