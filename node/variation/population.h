/* population.h: one model for many devices, and a new device of such a model. */
#ifndef DN_NODE_VARIATION_POPULATION_H
#define DN_NODE_VARIATION_POPULATION_H

#include "training/data.h"

/* Fits options->device_indices. `traces` are those of `data`. */
dn_status dn_fit_population(const dn_training_data *data, const dn_traces *traces,
                            const dn_fit_options *options, dn_model **out, dn_fit_report *report,
                            dn_error *err);

/* Fits the latents of options->population_model. */
dn_status dn_fit_new_device(const dn_training_data *data, const dn_fit_options *options,
                            dn_model **out, dn_error *err);

#endif
