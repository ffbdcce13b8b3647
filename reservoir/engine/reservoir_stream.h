/* reservoir_stream.h: all arrays of a reservoir as one feature stream. */
#ifndef DN_RESERVOIR_ENGINE_RESERVOIR_STREAM_H
#define DN_RESERVOIR_ENGINE_RESERVOIR_STREAM_H

#include "reservoir/engine/array_stream.h"
#include "reservoir/engine/feature_stream.h"
#include "reservoir/engine/features.h"

typedef struct {
    dn_feature_stream stream;
    uint64_t noise_seed;
    size_t array_count, feature_count;
    dn_array_stream arrays[DN_MAX_DEVICE_ARRAYS];
} dn_reservoir_stream;

/* For a series. *out is a dn_reservoir_stream, which the caller destroys even after a failure. */
dn_status dn_create_reservoir_stream(const dn_reservoir_realization *realization,
                                     const dn_task_dataset *dataset, uint64_t noise_seed,
                                     dn_progress_tracker *tracker, dn_feature_stream **out,
                                     dn_error *err);

#endif
