/* echo_state_network.h: the software reservoir that serves as a control. */
#ifndef DN_RESERVOIR_ENGINE_ECHO_STATE_NETWORK_H
#define DN_RESERVOIR_ENGINE_ECHO_STATE_NETWORK_H

#include "reservoir/engine/feature_stream.h"
#include "reservoir/engine/features.h"

/* An echo state network with the random weights of one seed. */
typedef struct {
    dn_esn_settings settings;
    const dn_value_range *input_ranges;
    uint64_t seed;
} dn_esn_realization;

enum { DN_ESN_MAX_CONNECTIONS = 10 }; /* recurrent weights of one unit */

/* The caller destroys *out, even after a failure. */
dn_status dn_create_esn_stream(const dn_esn_realization *realization,
                               const dn_task_dataset *dataset, dn_progress_tracker *tracker,
                               dn_feature_stream **out, dn_error *err);

/* out->values is allocated in `arena`. */
dn_status dn_compute_esn_features(const dn_esn_realization *realization,
                                  const dn_task_dataset *dataset, size_t segment_count,
                                  dn_progress_tracker *tracker, dn_arena *arena,
                                  dn_feature_matrix *out, dn_error *err);

#endif
