/* array_stream.c: encoding, simulation and read noise, with or without coupling. */
#include "reservoir/engine/array_stream.h"

#include "dynode/error.h"
#include "reservoir/engine/device_array.h"
#include "reservoir/engine/pulse_reading.h"

#include <cblas.h>
#include <string.h>

dn_status dn_array_stream_init(dn_array_stream *stream, const dn_device_array *array,
                               const dn_task_dataset *dataset, const dn_value_range *input_ranges,
                               uint64_t seed, dn_progress_tracker *tracker, dn_error *err) {
    *stream = (dn_array_stream){.level_range = {array->rest_level, array->rest_level}};
    DN_TRY(
        dn_encoder_init(&stream->encoder, array, dataset, input_ranges, seed, &stream->arena, err));
    DN_TRY(dn_device_array_create_backend(array, stream->encoder.routing.port_count, seed, tracker,
                                          &stream->backend, err));
    if (array->encoding != DN_ENCODE_COUPLED)
        return DN_OK;
    if (array->coupling)
        stream->coupling = *array->coupling;
    else
        DN_TRY(dn_draw_coupling(array, dataset->channel_count, seed, tracker, &stream->arena,
                                &stream->coupling, err));
    stream->sources = DN_NEW(&stream->arena, double, dn_coupling_count_sources(&stream->coupling));
    stream->levels = DN_NEW(&stream->arena, double, stream->coupling.feature_count);
    return stream->arena.failed ? dn_fail_out_of_memory(err) : DN_OK;
}

void dn_array_stream_free(dn_array_stream *stream) {
    dn_cleanup_backend(&stream->backend);
    dn_arena_free(&stream->arena);
}

void dn_array_stream_restart(dn_array_stream *stream, uint64_t noise_seed, size_t index) {
    stream->noise = dn_create_reservoir_random_stream(noise_seed, DN_RANDOM_NOISE, index);
    stream->is_started = false;
    memset(stream->encoder.charges, 0, stream->encoder.routing.port_count * sizeof(double));
    if (stream->sources)
        memset(stream->sources, 0, dn_coupling_count_sources(&stream->coupling) * sizeof(double));
}

static void extend_level_range(dn_array_stream *stream, const double *levels, size_t count) {
    dn_value_range range = stream->level_range;
    for (size_t i = 0; i < count; i++)
        range = dn_extend_range(range, levels[i]);
    stream->level_range = range;
}

static dn_status add_read_noise(dn_array_stream *stream, double *readings, size_t count,
                                dn_error *err) {
    const dn_read_noise noise = dn_device_array_get_noise(stream->encoder.array);
    DN_TRY(dn_check_readings(stream->encoder.array, stream->level_range, readings, count, err));
    for (size_t i = 0; (noise.relative > 0 || noise.floor > 0) && i < count; i++)
        readings[i] += fmax(noise.relative * fabs(readings[i]), noise.floor) *
                       dn_random_draw_normal(&stream->noise);
    return DN_OK;
}

static void compute_coupled_levels(dn_array_stream *stream, const double *inputs) {
    const dn_encoder *encoder = &stream->encoder;
    const dn_coupling *coupling = &stream->coupling;
    const dn_value_range level_range = {encoder->array->low_level, encoder->array->high_level};
    for (size_t c = 0; c < coupling->channel_count; c++)
        stream->sources[c] =
            2 * dn_normalize_input(encoder->dataset, inputs[c], encoder->input_ranges[c]) - 1;
    stream->sources[coupling->channel_count] = 1;
    cblas_dgemv(CblasRowMajor, CblasTrans, (int)dn_coupling_count_sources(coupling),
                (int)coupling->feature_count, 1, coupling->weights, (int)coupling->feature_count,
                stream->sources, 1, 0, stream->levels, 1);
    for (size_t i = 0; i < coupling->feature_count; i++)
        stream->levels[i] = dn_map_from_signed_unit(
            level_range, dn_quantize(stream->levels[i], encoder->array->converter_bits));
    extend_level_range(stream, stream->levels, coupling->feature_count);
}

/* Passes readings[feature] through the converter, and keeps them for the next step. */
static void convert_readings(dn_array_stream *stream, double *readings) {
    const dn_coupling *coupling = &stream->coupling;
    const size_t bits = stream->encoder.array->converter_bits;
    double *sources = stream->sources + coupling->channel_count + 1;
    for (size_t i = 0; i < coupling->feature_count; i++) {
        sources[i] = dn_map_to_signed_unit(coupling->reading_range, readings[i]);
        if (!bits)
            continue;
        sources[i] = dn_quantize(sources[i], bits);
        readings[i] = dn_map_from_signed_unit(coupling->reading_range, sources[i]);
    }
}

static dn_status advance_coupled(dn_array_stream *stream, const dn_input_sequence *sequence,
                                 dn_pulse_train *stimulus, double *readings, dn_error *err) {
    const dn_device_array *array = stream->encoder.array;
    const size_t feature_count = stream->coupling.feature_count;
    for (size_t step = 0; step < sequence->length; step++, readings += feature_count) {
        compute_coupled_levels(stream, sequence->inputs + step * stream->coupling.channel_count);
        for (size_t first = 0; first < feature_count; first += array->node_count) {
            DN_TRY(dn_apply_pulse(stream->backend, array, stream->levels + first,
                                  stream->is_started, stimulus, readings + first, err));
            stream->is_started = true;
        }
        DN_TRY(add_read_noise(stream, readings, feature_count, err));
        convert_readings(stream, readings);
    }
    return DN_OK;
}

dn_status dn_array_stream_advance(dn_array_stream *stream, const dn_input_sequence *sequence,
                                  dn_arena *arena, dn_pulse_train *stimulus, double *readings,
                                  dn_error *err) {
    const dn_device_array *array = stream->encoder.array;
    if (array->encoding == DN_ENCODE_COUPLED) {
        DN_TRY(dn_encoder_allocate_train(&stream->encoder, sequence, arena, stimulus, err));
        return advance_coupled(stream, sequence, stimulus, readings, err);
    }
    DN_TRY(dn_encode_sequence(&stream->encoder, sequence, arena, stimulus, err));
    extend_level_range(stream, stimulus->levels, stimulus->interval_count * stimulus->port_count);
    stimulus->is_continuation = stream->is_started;
    stream->is_started = true;
    DN_TRY(stream->backend->simulate(stream->backend, stimulus, readings, err));
    return add_read_noise(stream, readings,
                          stimulus->read_count * dn_device_array_count_signals(array), err);
}
