/* device_array.h: the nodes of a device array, and their back end. */
#ifndef DN_RESERVOIR_ENGINE_DEVICE_ARRAY_H
#define DN_RESERVOIR_ENGINE_DEVICE_ARRAY_H

#include "dynode/reservoir.h"
#include "dynode/run.h"
#include "reservoir/engine/backend.h"

enum { DN_SETTLING_STEPS = 100 }; /* at the rest level, before the first pulse */

extern const char *const dn_encoding_names[DN_ENCODE_COUPLED + 1];
extern const char *const dn_feature_names[DN_FEATURE_CURRENT + 1];

/* The value at `node` of node_count nodes; default_value if the profile is empty. */
double dn_interpolate_node_profile(const dn_node_profile *profile, size_t node, size_t node_count,
                                   double default_value);

/* An independent seed for each array of a reservoir. */
static inline uint64_t dn_derive_array_seed(uint64_t seed, size_t array_index) {
    return seed ^ (uint64_t)array_index << 56;
}

/* The device receives level_scale * (level + offset). */
typedef struct {
    double time_scale, gain, offset, level_scale;
} dn_node_parameters;

dn_node_parameters dn_device_array_draw_node(const dn_device_array *array, size_t node,
                                             uint64_t seed);

/* node_count nodes of `array` without its variation, time scales and shared read lines. They still
 * differ by the drawn states of its model. */
dn_device_array dn_device_array_select_nominal_nodes(const dn_device_array *array,
                                                     size_t node_count);

/* Fills states[node][state] with the states from which the back end of `seed` starts. */
dn_status dn_device_array_compute_rest_states(const dn_device_array *array, uint64_t seed,
                                              double *states, dn_error *err);

static inline dn_value_range dn_extend_range(dn_value_range range, double value) {
    return (dn_value_range){value < range.minimum ? value : range.minimum,
                            value > range.maximum ? value : range.maximum};
}

/* The range that the devices of `seed` receive, for levels in the range `levels`. */
dn_value_range dn_add_node_offsets(const dn_device_array *array, uint64_t seed,
                                   dn_value_range levels);

static inline size_t dn_count_readings_per_step(const dn_device_array *array) {
    return array->slot_count * array->read_count * dn_device_array_count_signals(array);
}

/* A model whose output 0 is an array's feature, or that feature divided by the voltage. */
typedef struct {
    const dn_model *model;
    dn_model *converted_model; /* NULL, or `model`; the caller destroys it */
    bool multiplies_by_voltage;
} dn_feature_model;

dn_status dn_device_array_select_feature_model(const dn_device_array *array, dn_feature_model *out,
                                               dn_error *err);

/* The value at which input `index` > 0 is held: the centre of its trained range, or 0. */
double dn_get_held_input(const dn_model *model, size_t index);

/* Node i is connected to port i % port_count. The caller destroys *out. */
dn_status dn_device_array_create_backend(const dn_device_array *array, size_t port_count,
                                         uint64_t seed, dn_progress_tracker *tracker,
                                         dn_reservoir_backend **out, dn_error *err);

#endif
