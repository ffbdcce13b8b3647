/* tune_esn.h: the settings of the echo state network that a reservoir is compared with. */
#ifndef DN_RESERVOIR_STUDIES_TUNE_ESN_H
#define DN_RESERVOIR_STUDIES_TUNE_ESN_H

#include "reservoir/engine/progress_tracker.h"
#include "reservoir/tasks/task.h"

/* Selects on validation data a network with feature_count features and the readout of `reservoir`.
 */
dn_status dn_tune_esn(const dn_reservoir *reservoir, const dn_task *task, size_t feature_count,
                      uint64_t seed, dn_progress_tracker *tracker, dn_esn_settings *out,
                      dn_error *err);

#endif
