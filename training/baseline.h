/* baseline.h: the errors of models without memory. */
#ifndef DN_TRAINING_BASELINE_H
#define DN_TRAINING_BASELINE_H

#include "training/data.h"

/* Sets constant_baseline and memoryless_baseline: the NRMSE of the mean and of a small static
 * network. If on_held_out, they are fitted to the training samples and scored on the held-out ones;
 * otherwise both fitted and scored on all samples. */
dn_status dn_score_baselines(const dn_training_data *data, bool on_held_out, dn_scores *scores,
                             dn_error *err);

#endif
