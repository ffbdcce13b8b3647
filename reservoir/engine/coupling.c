/* coupling.c: the reading range and the random weights of coupled nodes. */
#include "reservoir/engine/coupling.h"

#include "dynode/error.h"
#include "reservoir/engine/device_array.h"
#include "reservoir/engine/pulse_reading.h"

static double draw_signed_uniform(dn_random *random) {
    return 2 * dn_random_draw_uniform(random) - 1;
}

/* Even nodes vary about biases that span the levels, and odd nodes jump across all of them. */
dn_status dn_probe_coupled_array(const dn_device_array *array, dn_progress_tracker *tracker,
                                 dn_probe_response *out, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    DN_SCOPED_BACKEND backend = NULL;
    const dn_device_array nominal = dn_device_array_select_nominal_nodes(array, DN_PROBE_NODES);
    const dn_encoder encoder = {&nominal, {.port_count = DN_PROBE_NODES, .pass_count = 1}};
    dn_pulse_train stimulus;
    DN_TRY(dn_encoder_allocate_train(&encoder, &(dn_input_sequence){.length = DN_PROBE_PULSES},
                                     &scratch, &stimulus, err));
    DN_TRY(dn_device_array_create_backend(&nominal, DN_PROBE_NODES, 0, tracker, &backend, err));
    dn_random random = dn_create_reservoir_random_stream(0, DN_RANDOM_COUPLING, 1);
    for (size_t pulse = 0; pulse < DN_PROBE_PULSES; pulse++) {
        double levels[DN_PROBE_NODES];
        for (size_t node = 0; node < DN_PROBE_NODES; node++) {
            const double bias = 2.0 * (double)node / (DN_PROBE_NODES - 1) - 1;
            const double activation = out->activations[pulse][node] =
                dn_quantize(bias + (node % 2 ? 2 : 0.3) * draw_signed_uniform(&random), 0);
            levels[node] = dn_map_from_signed_unit(
                (dn_value_range){array->low_level, array->high_level}, activation);
        }
        DN_TRY(dn_apply_pulse(backend, &nominal, levels, pulse > 0, &stimulus, out->readings[pulse],
                              err));
    }
    return DN_OK;
}

static dn_status measure_reading_range(const dn_device_array *array, dn_progress_tracker *tracker,
                                       dn_value_range *out, dn_error *err) {
    dn_probe_response response;
    DN_TRY(dn_probe_coupled_array(array, tracker, &response, err));
    *out = (dn_value_range){INFINITY, -INFINITY};
    for (size_t pulse = 0; pulse < DN_PROBE_PULSES; pulse++) {
        DN_TRY(dn_check_readings(array, (dn_value_range){array->low_level, array->high_level},
                                 response.readings[pulse], DN_PROBE_NODES, err));
        for (size_t node = 0; node < DN_PROBE_NODES; node++)
            *out = dn_extend_range(*out, response.readings[pulse][node]);
    }
    if (out->minimum == out->maximum) /* a constant reading still needs a scale */
        out->maximum += out->maximum != 0 ? fabs(out->maximum) : 1;
    return DN_OK;
}

/* The features form a ring with one gain, which is therefore its spectral radius. For the slots of
 * a single node that is a delay line. */
dn_status dn_draw_coupling(const dn_device_array *array, size_t channel_count, uint64_t seed,
                           dn_progress_tracker *tracker, dn_arena *arena, dn_coupling *out,
                           dn_error *err) {
    const double bias_scale = 0.2;
    const size_t feature_count = dn_count_readings_per_step(array);
    *out = (dn_coupling){channel_count, feature_count};
    double *row = out->weights =
        DN_NEW(arena, double, dn_coupling_count_sources(out) * feature_count);
    if (!row)
        return dn_fail_out_of_memory(err);
    dn_random random = dn_create_reservoir_random_stream(seed, DN_RANDOM_COUPLING, 0);
    for (size_t source = 0; source <= channel_count; source++, row += feature_count)
        for (size_t i = 0; i < feature_count; i++)
            row[i] = draw_signed_uniform(&random) *
                     (source < channel_count ? array->input_gain / sqrt((double)channel_count)
                                             : bias_scale);
    for (size_t i = 0; i < feature_count; i++, row += feature_count)
        row[(i + 1) % feature_count] = copysign(array->coupling_gain, draw_signed_uniform(&random));
    return measure_reading_range(array, tracker, &out->reading_range, err);
}
