/* reservoir_stream.c: advancing every array, and joining their readings. */
#include "reservoir/engine/reservoir_stream.h"

#include "dynode/error.h"
#include "reservoir/engine/device_array.h"

static void restart_arrays(dn_feature_stream *stream, size_t index) {
    dn_reservoir_stream *self = (dn_reservoir_stream *)stream;
    for (size_t b = 0; b < self->array_count; b++)
        dn_array_stream_restart(&self->arrays[b], dn_derive_array_seed(self->noise_seed, b), index);
}

static dn_status advance_arrays(dn_feature_stream *stream, const dn_input_sequence *sequence,
                                double *features, dn_error *err) {
    dn_reservoir_stream *self = (dn_reservoir_stream *)stream;
    for (dn_array_stream *array = self->arrays; array < self->arrays + self->array_count; array++) {
        DN_SCOPED_ARENA(scratch);
        const size_t width = dn_count_readings_per_step(array->encoder.array);
        double *readings = DN_NEW(&scratch, double, sequence->length *width);
        dn_pulse_train stimulus;
        if (!readings)
            return dn_fail_out_of_memory(err);
        DN_TRY(dn_array_stream_advance(array, sequence, &scratch, &stimulus, readings, err));
        dn_store_sequence_features(array->encoder.dataset,
                                   &(dn_input_sequence){.length = sequence->length}, readings,
                                   width, 0, features, self->feature_count);
        features += width;
    }
    return DN_OK;
}

static size_t transfer_state(dn_feature_stream *stream, double *values, bool is_saving) {
    dn_reservoir_stream *self = (dn_reservoir_stream *)stream;
    size_t count = 0;
    for (dn_array_stream *array = self->arrays; array < self->arrays + self->array_count; array++) {
        count += array->backend->transfer_state(array->backend, values ? values + count : NULL,
                                                is_saving);
        count = dn_transfer_values(array->encoder.charges, array->encoder.routing.port_count,
                                   values, count, is_saving);
        count = dn_transfer_values(array->sources,
                                   array->sources ? dn_coupling_count_sources(&array->coupling) : 0,
                                   values, count, is_saving);
        array->is_started |= values && !is_saving;
    }
    return count;
}

static void destroy_stream(dn_feature_stream *stream) {
    dn_reservoir_stream *self = (dn_reservoir_stream *)stream;
    for (size_t b = 0; b < self->array_count; b++)
        dn_array_stream_free(&self->arrays[b]);
    free(self);
}

dn_status dn_create_reservoir_stream(const dn_reservoir_realization *realization,
                                     const dn_task_dataset *dataset, uint64_t noise_seed,
                                     dn_progress_tracker *tracker, dn_feature_stream **out,
                                     dn_error *err) {
    const dn_reservoir *reservoir = realization->reservoir;
    dn_reservoir_stream *self = malloc(sizeof *self);
    *out = (dn_feature_stream *)self;
    if (!self)
        return dn_fail_out_of_memory(err);
    *self = (dn_reservoir_stream){{restart_arrays, advance_arrays, destroy_stream, transfer_state},
                                  noise_seed,
                                  reservoir->array_count,
                                  dn_count_features(reservoir, dataset)};
    for (size_t b = 0; b < reservoir->array_count; b++)
        DN_TRY(dn_array_stream_init(&self->arrays[b], &reservoir->arrays[b], dataset,
                                    realization->input_ranges,
                                    dn_derive_array_seed(realization->seed, b), tracker, err));
    for (size_t b = 0; b < reservoir->array_count; b++)
        if (!self->arrays[b].backend->transfer_state)
            self->stream.transfer_state = NULL;
    return DN_OK;
}
