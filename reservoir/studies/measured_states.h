/* measured_states.h: features measured on physical devices. */
#ifndef DN_RESERVOIR_STUDIES_MEASURED_STATES_H
#define DN_RESERVOIR_STUDIES_MEASURED_STATES_H

#include "reservoir/engine/features.h"

/* Reads a table with one row for each row of `task`. out->values is allocated in `arena`. */
dn_status dn_read_measured_features(const char *path, const dn_task *task, dn_arena *arena,
                                    dn_feature_matrix *out, dn_error *err);

#endif
