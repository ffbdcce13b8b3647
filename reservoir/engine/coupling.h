/* coupling.h: levels that depend on the inputs and on the readings of the previous step. */
#ifndef DN_RESERVOIR_ENGINE_COUPLING_H
#define DN_RESERVOIR_ENGINE_COUPLING_H

#include "reservoir/engine/backend.h"
#include "reservoir/tasks/task.h"

#include <math.h>

/* The sources are the inputs, the constant 1 and the previous readings, and the activations are
 * sources * weights. An input's range, reading_range and [low_level, high_level] each map linearly
 * onto [-1, 1]. Features are ordered [slot][node]. */
typedef struct dn_coupling {
    size_t channel_count, feature_count;
    double *weights;              /* [source][feature] */
    dn_value_range reading_range; /* also the full scale of the converter */
    dn_value_range *input_ranges; /* [channel]; set only by training */
} dn_coupling;

static inline size_t dn_coupling_count_sources(const dn_coupling *coupling) {
    return coupling->channel_count + 1 + coupling->feature_count;
}

/* Maps `range` onto [-1, 1]. */
static inline double dn_map_to_signed_unit(dn_value_range range, double value) {
    return (2 * value - range.minimum - range.maximum) / (range.maximum - range.minimum);
}

static inline double dn_map_from_signed_unit(dn_value_range range, double value) {
    return (range.minimum * (1 - value) + range.maximum * (1 + value)) / 2;
}

/* Limits `value` to [-1, 1] and, unless `bits` is 0, rounds it to one of 2^bits even levels. */
static inline double dn_quantize(double value, size_t bits) {
    const double limited = value > 1 ? 1 : value > -1 ? value : -1;
    const double half_span = (double)((1 << bits) - 1) / 2;
    return bits ? floor((limited + 1) * half_span + 0.5) / half_span - 1 : limited;
}

enum { DN_PROBE_NODES = 16, DN_PROBE_PULSES = 128 };

/* The response of nominal nodes to random pulses that cover their levels. */
typedef struct {
    double activations[DN_PROBE_PULSES][DN_PROBE_NODES], readings[DN_PROBE_PULSES][DN_PROBE_NODES];
} dn_probe_response;

dn_status dn_probe_coupled_array(const dn_device_array *array, dn_progress_tracker *tracker,
                                 dn_probe_response *out, dn_error *err);

/* Random weights for `seed`, allocated in `arena`, and the range of the probe's readings. */
dn_status dn_draw_coupling(const dn_device_array *array, size_t channel_count, uint64_t seed,
                           dn_progress_tracker *tracker, dn_arena *arena, dn_coupling *out,
                           dn_error *err);

#endif
