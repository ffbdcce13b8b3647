/* energy.c: integrating voltage times current over a pulse train. */
#include "reservoir/engine/energy.h"

#include "dynode/error.h"
#include "model/model.h"
#include "reservoir/engine/array_stream.h"
#include "reservoir/engine/device_array.h"

#include <string.h>

enum { MAX_STEPS = 256, MAX_PULSES = 1024, MAX_SAMPLED_NODES = DN_MAX_PROFILE_VALUES };
enum { PARTS_PER_INTERVAL = 4, READS_PER_INTERVAL = PARTS_PER_INTERVAL + 1 };

typedef enum {
    LAW_UNKNOWN,
    LAW_CURRENT,
    LAW_CONDUCTANCE,
    LAW_CAPACITANCE,
    LAW_DRAIN_CURRENT
} power_law;

static power_law select_power_law(const dn_model_info *info) {
    const char *unit = info->signals.outputs[0].unit;
    if (info->terminals == DN_TRANSISTOR)
        return strcmp(unit, "A") == 0 && info->drain_bias != 0 ? LAW_DRAIN_CURRENT : LAW_UNKNOWN;
    if (info->terminals != DN_TWO_TERMINAL)
        return LAW_UNKNOWN;
    return strcmp(unit, "A") == 0   ? LAW_CURRENT
           : strcmp(unit, "S") == 0 ? LAW_CONDUCTANCE
           : strcmp(unit, "F") == 0 ? LAW_CAPACITANCE
                                    : LAW_UNKNOWN;
}

/* Nodes that represent an array, with their outputs under its pulse train. */
typedef struct {
    dn_device_array array; /* its profiles hold each node's offset and time scale */
    size_t node_indices[MAX_SAMPLED_NODES];
    dn_node_parameters nodes[MAX_SAMPLED_NODES];
    dn_pulse_train train;
    double *outputs; /* [interval][node] */
} node_sample;

static void select_nodes(const dn_device_array *array, uint64_t seed, node_sample *out) {
    const size_t count =
        array->node_count < MAX_SAMPLED_NODES ? array->node_count : MAX_SAMPLED_NODES;
    out->array = (dn_device_array){.model = array->model,
                                   .node_count = count,
                                   .rest_level = array->rest_level,
                                   .step_duration = array->step_duration,
                                   .uses_fixed_steps = array->uses_fixed_steps,
                                   .offsets.count = count,
                                   .time_scales.count = count};
    for (size_t i = 0; i < count; i++) {
        out->node_indices[i] = (2 * i + 1) * array->node_count / (2 * count);
        const dn_node_parameters node = out->nodes[i] =
            dn_device_array_draw_node(array, out->node_indices[i], seed);
        out->array.offsets.values[i] = node.level_scale * node.offset;
        out->array.time_scales.values[i] = node.time_scale;
    }
    if (array->variation == 0 && array->time_scales.count == 0)
        out->array.time_scales.count = 0;
}

/* Each interval of `stimulus` becomes its edge and PARTS_PER_INTERVAL parts, all of them read. */
static dn_status simulate_sample(node_sample *sample, const dn_pulse_train *stimulus, uint64_t seed,
                                 dn_progress_tracker *tracker, dn_arena *arena, dn_error *err) {
    const size_t count = stimulus->interval_count * READS_PER_INTERVAL,
                 node_count = sample->array.node_count;
    dn_pulse_train *train = &sample->train;
    *train = (dn_pulse_train){count, node_count, .read_count = count};
    train->durations = DN_NEW(arena, double, count);
    train->levels = DN_NEW(arena, double, count *node_count);
    train->is_read = DN_NEW(arena, bool, count);
    sample->outputs = DN_NEW(arena, double, count *node_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < count; i++) {
        const size_t interval = i / READS_PER_INTERVAL;
        for (size_t node = 0; node < node_count; node++)
            train->levels[i * node_count + node] =
                sample->nodes[node].level_scale *
                stimulus->levels[interval * stimulus->port_count +
                                 sample->node_indices[node] % stimulus->port_count];
        train->durations[i] =
            i % READS_PER_INTERVAL ? stimulus->durations[interval] / PARTS_PER_INTERVAL : 0;
        train->is_read[i] = true;
    }
    DN_SCOPED_BACKEND backend = NULL;
    DN_TRY(
        dn_device_array_create_backend(&sample->array, node_count, seed, tracker, &backend, err));
    return backend->simulate(backend, train, sample->outputs, err);
}

/* Dissipation is integrated by Simpson's rule, and multiplied by duration_factor. A capacitor's
 * charge is C v, and the energy that it returns to a source is not recovered. */
static double integrate_energy(const node_sample *sample, size_t node, double duration_factor) {
    static const double weights[READS_PER_INTERVAL] = {1, 4, 2, 4, 1};
    const dn_model_info *info = &sample->array.model->info;
    const power_law law = select_power_law(info);
    const size_t stride = sample->array.node_count;
    const double offset = sample->array.offsets.values[node],
                 level_scale = sample->nodes[node].level_scale;
    double energy = 0, charge = sample->outputs[node] * (sample->train.levels[node] + offset);
    for (size_t first = 0; first < sample->train.interval_count; first += READS_PER_INTERVAL) {
        const double *outputs = sample->outputs + first * stride + node;
        const double voltage = (sample->train.levels[first * stride + node] + offset) / level_scale;
        double integral = 0;
        for (size_t i = 0; i < READS_PER_INTERVAL; i++)
            integral += weights[i] / 3 * duration_factor * sample->train.durations[first + 1] *
                        outputs[i * stride];
        const double final_charge = outputs[PARTS_PER_INTERVAL * stride] * voltage;
        energy += law == LAW_CAPACITANCE     ? fmax(0, voltage * (final_charge - charge))
                  : law == LAW_DRAIN_CURRENT ? fabs(info->drain_bias * integral)
                  : law == LAW_CONDUCTANCE   ? voltage * voltage * integral
                                             : voltage * integral;
        charge = final_charge;
    }
    return sample->nodes[node].gain * energy;
}

static dn_status measure_array_energy(const dn_reservoir_realization *realization, size_t index,
                                      const dn_task_dataset *dataset, dn_progress_tracker *tracker,
                                      double *energy, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    DN_SCOPED_ARRAY_STREAM(stream);
    const dn_device_array *array = &realization->reservoir->arrays[index];
    const uint64_t seed = dn_derive_array_seed(realization->seed, index);
    DN_TRY(dn_array_stream_init(&stream, array, dataset, realization->input_ranges, seed, tracker,
                                err));
    const size_t pass_count = stream.encoder.routing.pass_count;
    dn_input_sequence sequence = dataset->sequences[0];
    sequence.length = (size_t)fmin(fmin((double)sequence.length, MAX_STEPS),
                                   ceil(MAX_PULSES / (double)(array->slot_count * pass_count)));
    double *readings =
        DN_NEW(&scratch, double, pass_count *sequence.length *dn_count_readings_per_step(array));
    if (!readings)
        return dn_fail_out_of_memory(err);
    dn_pulse_train stimulus;
    dn_array_stream_restart(&stream, seed, 0);
    DN_TRY(dn_array_stream_advance(&stream, &sequence, &scratch, &stimulus, readings, err));
    node_sample sample;
    select_nodes(array, seed, &sample);
    DN_TRY(simulate_sample(&sample, &stimulus, seed, tracker, &scratch, err));
    *energy = 0;
    for (size_t i = 0; i < sample.array.node_count; i++) {
        /* In pulse-width encoding a time scale stands for a shorter pulse, not a slower device. */
        const double duration_factor =
            array->encoding != DN_ENCODE_PULSE_WIDTH
                ? 1
                : 1 / dn_interpolate_node_profile(&array->time_scales, sample.node_indices[i],
                                                  array->node_count, 1);
        *energy += integrate_energy(&sample, i, duration_factor);
    }
    *energy *= (double)array->node_count / (double)(sample.array.node_count * sequence.length);
    return DN_OK;
}

dn_status dn_measure_step_energies(const dn_reservoir_realization *realization,
                                   const dn_task_dataset *dataset, dn_progress_tracker *tracker,
                                   double *energies, dn_error *err) {
    for (size_t i = 0; i < realization->reservoir->array_count; i++) {
        const dn_model *model = realization->reservoir->arrays[i].model;
        energies[i] = NAN;
        if (model && select_power_law(&model->info) != LAW_UNKNOWN)
            DN_TRY(measure_array_energy(realization, i, dataset, tracker, &energies[i], err));
    }
    return DN_OK;
}
