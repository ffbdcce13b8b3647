/* encoder.c: amplitude, mask, spike and bipolar encoding. */
#include "reservoir/engine/encoder.h"

#include "dynode/error.h"
#include "reservoir/engine/device_array.h"

#include <math.h>

enum { MAX_MASKED_PORTS = 64 };

dn_value_range *dn_compute_input_ranges(const dn_task_dataset *dataset, dn_arena *arena) {
    dn_value_range *input_ranges = DN_NEW(arena, dn_value_range, dataset->channel_count);
    const bool is_range_known = dataset->known_range.minimum < dataset->known_range.maximum ||
                                dataset->half_saturation_level > 0;
    for (size_t c = 0; input_ranges && c < dataset->channel_count; c++) {
        input_ranges[c] =
            is_range_known ? dataset->known_range : (dn_value_range){INFINITY, -INFINITY};
        for (size_t i = 0; !is_range_known && i < dataset->sequence_count; i++) {
            const dn_input_sequence *s = &dataset->sequences[i];
            for (size_t k = 0; k < s->length; k++) {
                if (dataset->roles[s->first_row + (dataset->is_classification ? 0 : k)] !=
                    DN_ROW_TRAINING)
                    continue;
                input_ranges[c].minimum =
                    fmin(input_ranges[c].minimum, s->inputs[k * dataset->channel_count + c]);
                input_ranges[c].maximum =
                    fmax(input_ranges[c].maximum, s->inputs[k * dataset->channel_count + c]);
            }
        }
    }
    return input_ranges;
}

/* Maps `range` onto [0, 1]. */
static double scale_input(const dn_task_dataset *dataset, double value, dn_value_range range) {
    if (dataset->half_saturation_level > 0)
        return value / (value + dataset->half_saturation_level);
    return range.minimum < range.maximum ? (value - range.minimum) / (range.maximum - range.minimum)
                                         : 0.5;
}

static double clip_input(double normalized) {
    return normalized < -0.1 ? -0.1 : normalized > 1.1 ? 1.1 : normalized;
}

double dn_normalize_input(const dn_task_dataset *dataset, double value, dn_value_range range) {
    return clip_input(scale_input(dataset, value, range));
}

size_t dn_count_clipped_inputs(const dn_task_dataset *dataset, const dn_value_range *input_ranges) {
    size_t count = 0;
    for (const dn_input_sequence *s = dataset->sequences;
         s < dataset->sequences + dataset->sequence_count; s++)
        for (size_t k = 0; k < s->length; k++)
            for (size_t c = 0; c < dataset->channel_count; c++) {
                const double normalized = scale_input(
                    dataset, s->inputs[k * dataset->channel_count + c], input_ranges[c]);
                count += clip_input(normalized) != normalized;
            }
    return count;
}

dn_input_routing dn_compute_input_routing(const dn_device_array *array,
                                          const dn_task_dataset *dataset) {
    const size_t channel_count = dataset->channel_count;
    const size_t available_ports =
        array->backend_factory ? array->backend_factory->port_count : array->node_count;
    dn_input_routing routing = {.port_count = available_ports, .pass_count = 1};
    if (array->encoding == DN_ENCODE_COUPLED)
        return routing;
    routing.is_masked = array->encoding == DN_ENCODE_MASK ||
                        (!dataset->is_classification && channel_count > available_ports);
    const size_t max_ports = routing.is_masked ? MAX_MASKED_PORTS : channel_count;
    if (!array->backend_factory && max_ports < available_ports)
        routing.port_count = max_ports;
    if (!routing.is_masked)
        routing.pass_count = (channel_count + routing.port_count - 1) / routing.port_count;
    return routing;
}

/* Mask weights are uniform, and scaled so that inputs in range give levels in range. */
dn_status dn_encoder_init(dn_encoder *encoder, const dn_device_array *array,
                          const dn_task_dataset *dataset, const dn_value_range *input_ranges,
                          uint64_t seed, dn_arena *arena, dn_error *err) {
    *encoder = (dn_encoder){array, dn_compute_input_routing(array, dataset), dataset, input_ranges};
    if (!(encoder->charges = DN_NEW(arena, double, encoder->routing.port_count)))
        return dn_fail_out_of_memory(err);
    if (!encoder->routing.is_masked)
        return DN_OK;
    const size_t mask_row_count = array->slot_count * encoder->routing.port_count,
                 channel_count = dataset->channel_count;
    double *mask = encoder->mask = DN_NEW(arena, double, mask_row_count *channel_count),
           max_row_sum = 0;
    if (!mask)
        return dn_fail_out_of_memory(err);
    dn_random random = dn_create_reservoir_random_stream(seed, DN_RANDOM_MASK, 0);
    for (size_t mask_row = 0; mask_row < mask_row_count; mask_row++) {
        double sum = 0;
        for (size_t c = 0; c < channel_count; c++)
            sum +=
                fabs(mask[mask_row * channel_count + c] = 2 * dn_random_draw_uniform(&random) - 1);
        max_row_sum = fmax(max_row_sum, sum);
    }
    for (size_t i = 0; i < mask_row_count * channel_count; i++)
        mask[i] /= max_row_sum;
    return DN_OK;
}

/* The normalised input of one port. */
static double compute_port_input(const dn_encoder *encoder, const double *normalized_inputs,
                                 size_t pass, size_t slot, size_t port) {
    const size_t channel_count = encoder->dataset->channel_count;
    if (!encoder->mask)
        return normalized_inputs[(pass * encoder->routing.port_count + port) % channel_count];
    const double *weights =
        encoder->mask + (slot * encoder->routing.port_count + port) * channel_count;
    double sum = 0.5;
    for (size_t c = 0; c < channel_count; c++)
        sum += weights[c] * (normalized_inputs[c] - 0.5);
    return sum;
}

/* Returns 1 for a spike and 0 otherwise, and keeps the remainder in *charge. */
static double integrate_and_fire(double normalized, double *charge) {
    *charge += normalized < 0 ? 0 : normalized > 1 ? 1 : normalized;
    const double fired = *charge >= 0.5;
    *charge -= fired;
    return fired;
}

/* NULL `levels` select rest_level. For a network the offsets apply to the ports. */
static void append_interval(const dn_device_array *array, const double *levels, double duration,
                            bool is_read, dn_pulse_train *out) {
    double *row = out->levels + out->interval_count * out->port_count;
    for (size_t port = 0; port < out->port_count; port++)
        row[port] = (levels ? levels[port] : array->rest_level) +
                    (array->backend_factory
                         ? dn_interpolate_node_profile(&array->offsets, port, out->port_count, 0)
                         : 0);
    out->durations[out->interval_count] = duration;
    out->is_read[out->interval_count++] = is_read;
    out->read_count += is_read;
}

void dn_append_pulse(const dn_device_array *array, const double *levels, dn_pulse_train *out) {
    const double period = array->step_duration / (double)array->slot_count;
    const size_t part_count = array->read_count > 1 ? array->read_count - 1 : 1;
    if (array->read_count > 1)
        append_interval(array, levels, 0, true, out);
    for (size_t part = 0; part < part_count; part++)
        append_interval(array, levels, period * array->duty_cycle / (double)part_count, true, out);
    if (array->duty_cycle < 1)
        append_interval(array, NULL, period * (1 - array->duty_cycle), false, out);
}

size_t dn_encoder_count_intervals(const dn_encoder *encoder, const dn_input_sequence *sequence) {
    const dn_device_array *array = encoder->array;
    return encoder->routing.pass_count * sequence->length * array->slot_count *
           (array->read_count + (array->duty_cycle < 1));
}

dn_status dn_encoder_allocate_train(const dn_encoder *encoder, const dn_input_sequence *sequence,
                                    dn_arena *arena, dn_pulse_train *out, dn_error *err) {
    const size_t capacity = dn_encoder_count_intervals(encoder, sequence);
    *out = (dn_pulse_train){.port_count = encoder->routing.port_count};
    out->durations = DN_NEW(arena, double, capacity);
    out->levels = DN_NEW(arena, double, capacity * out->port_count);
    out->is_read = DN_NEW(arena, bool, capacity);
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

dn_status dn_encode_sequence(const dn_encoder *encoder, const dn_input_sequence *sequence,
                             dn_arena *arena, dn_pulse_train *out, dn_error *err) {
    const dn_device_array *array = encoder->array;
    const size_t port_count = encoder->routing.port_count,
                 channel_count = encoder->dataset->channel_count;
    const size_t step_count = encoder->routing.pass_count * sequence->length;
    DN_TRY(dn_encoder_allocate_train(encoder, sequence, arena, out, err));
    double *normalized_inputs = DN_NEW(arena, double, sequence->length *channel_count);
    double *levels = DN_NEW(arena, double, port_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t k = 0; k < sequence->length * channel_count; k += channel_count)
        for (size_t c = 0; c < channel_count; c++)
            normalized_inputs[k + c] = dn_normalize_input(encoder->dataset, sequence->inputs[k + c],
                                                          encoder->input_ranges[c]);
    for (size_t step = 0; step < step_count; step++)
        for (size_t slot = 0; slot < array->slot_count; slot++) {
            const double *step_inputs = normalized_inputs + step % sequence->length * channel_count;
            for (size_t port = 0; port < port_count; port++) {
                double normalized =
                    compute_port_input(encoder, step_inputs, step / sequence->length, slot, port);
                if (array->encoding == DN_ENCODE_SPIKES)
                    normalized = integrate_and_fire(normalized, &encoder->charges[port]);
                if (array->encoding == DN_ENCODE_BIPOLAR && slot % 2)
                    normalized = 1 - normalized;
                levels[port] =
                    array->low_level + normalized * (array->high_level - array->low_level);
            }
            dn_append_pulse(array, levels, out);
        }
    return DN_OK;
}
