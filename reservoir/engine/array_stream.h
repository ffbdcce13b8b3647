/* array_stream.h: one device array that turns inputs into noisy readings, and keeps its state. */
#ifndef DN_RESERVOIR_ENGINE_ARRAY_STREAM_H
#define DN_RESERVOIR_ENGINE_ARRAY_STREAM_H

#include "reservoir/engine/coupling.h"
#include "reservoir/engine/encoder.h"

/* A zeroed struct may be freed. */
typedef struct {
    dn_encoder encoder;
    dn_reservoir_backend *backend;
    dn_random noise;
    bool is_started;
    dn_value_range level_range; /* of all levels applied so far */
    dn_coupling coupling;       /* these three members serve DN_ENCODE_COUPLED */
    double *sources, *levels;
    dn_arena arena;
} dn_array_stream;

void dn_array_stream_free(dn_array_stream *stream);
#define DN_SCOPED_ARRAY_STREAM(name)                                                               \
    __attribute__((cleanup(dn_array_stream_free))) dn_array_stream name = {0}

/* `seed` draws the masks and the device variation. Free `stream` even after a failure. */
dn_status dn_array_stream_init(dn_array_stream *stream, const dn_device_array *array,
                               const dn_task_dataset *dataset, const dn_value_range *input_ranges,
                               uint64_t seed, dn_progress_tracker *tracker, dn_error *err);

/* Returns to the rest state, and selects the read noise of sequence `index`. */
void dn_array_stream_restart(dn_array_stream *stream, uint64_t noise_seed, size_t index);

/* Applies `sequence` and fills readings[pass][step][slot][read][signal]. *stimulus receives the
 * applied pulse train, which is allocated in `arena`. */
dn_status dn_array_stream_advance(dn_array_stream *stream, const dn_input_sequence *sequence,
                                  dn_arena *arena, dn_pulse_train *stimulus, double *readings,
                                  dn_error *err);

#endif
