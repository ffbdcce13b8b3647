/* encoder.h: encoding an input sequence as the pulse train of a device array. */
#ifndef DN_RESERVOIR_ENGINE_ENCODER_H
#define DN_RESERVOIR_ENGINE_ENCODER_H

#include "reservoir/engine/backend.h"
#include "reservoir/tasks/task.h"

/* The range of each channel over the training rows of fold 0; NULL if allocation fails. */
dn_value_range *dn_compute_input_ranges(const dn_task_dataset *dataset, dn_arena *arena);

/* Maps `range` onto [0, 1], and clips the result to [-0.1, 1.1]. */
double dn_normalize_input(const dn_task_dataset *dataset, double value, dn_value_range range);

/* The number of input samples beyond their range by over 10 % of its width. */
size_t dn_count_clipped_inputs(const dn_task_dataset *dataset, const dn_value_range *input_ranges);

typedef struct {
    size_t port_count;
    size_t pass_count; /* a recording with more channels than ports is applied in several passes */
    bool is_masked;    /* channels are mixed by a random mask; required for such a series */
} dn_input_routing;

dn_input_routing dn_compute_input_routing(const dn_device_array *array,
                                          const dn_task_dataset *dataset);

typedef struct {
    const dn_device_array *array;
    dn_input_routing routing;
    const dn_task_dataset *dataset;
    const dn_value_range *input_ranges;
    double *mask;    /* [slot][port][channel] */
    double *charges; /* [port]: the remainder of spike encoding, carried between sequences */
} dn_encoder;

dn_status dn_encoder_init(dn_encoder *encoder, const dn_device_array *array,
                          const dn_task_dataset *dataset, const dn_value_range *input_ranges,
                          uint64_t seed, dn_arena *arena, dn_error *err);

size_t dn_encoder_count_intervals(const dn_encoder *encoder, const dn_input_sequence *sequence);
/* Makes *out an empty train with capacity for `sequence`, allocated in `arena`. */
dn_status dn_encoder_allocate_train(const dn_encoder *encoder, const dn_input_sequence *sequence,
                                    dn_arena *arena, dn_pulse_train *out, dn_error *err);
/* Appends the intervals of one slot with levels[port]. */
void dn_append_pulse(const dn_device_array *array, const double *levels, dn_pulse_train *out);
/* For any encoding but DN_ENCODE_COUPLED. Reads are ordered [pass][step][slot][read]. The arrays of
 * *out are allocated in `arena`. */
dn_status dn_encode_sequence(const dn_encoder *encoder, const dn_input_sequence *sequence,
                             dn_arena *arena, dn_pulse_train *out, dn_error *err);

#endif
