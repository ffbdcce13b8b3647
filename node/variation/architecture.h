/* architecture.h: the deterministic models from which a population's fit may start. */
#ifndef DN_NODE_VARIATION_ARCHITECTURE_H
#define DN_NODE_VARIATION_ARCHITECTURE_H

#include "node/variation/estimation.h"

enum { DN_STARTING_MODEL_COUNT = 3 };
#define DN_SEARCH_PROGRESS_FRACTION 0.6 /* of a population's fit */

/* Model 0 is fitted to the median device, whose features no averaging blurs. Model 1 is fitted to
 * several devices, whose stimuli may differ, and model 2 likewise but without a search. Adds to
 * `report`. */
dn_status dn_fit_starting_model(int index, const dn_training_data *data, const dn_traces *traces,
                                const dn_latent_group *devices, size_t device_count,
                                const dn_fit_options *options, dn_model **out,
                                dn_fit_report *report, dn_error *err);

#endif
