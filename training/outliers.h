/* outliers.h: excluding output samples that are measurement artifacts. */
#ifndef DN_TRAINING_OUTLIERS_H
#define DN_TRAINING_OUTLIERS_H

#include "training/data.h"

/* Sets to NaN the currents that an instrument held at its compliance limit. Returns their count. */
size_t dn_exclude_compliance_samples(dn_trace *trace, const dn_signals *signals, size_t output);

/* Excludes, and returns the count of, the samples at a compliance limit other than those of
 * data->info.setup. */
size_t dn_exclude_other_compliance(dn_training_data *data, const dn_logger *logger);

/* Excludes isolated spikes that do not recur, and the settling of the instrument at the start of a
 * static sweep. No model takes part in either decision. */
void dn_exclude_spikes(dn_training_data *data, const dn_logger *logger);

#endif
