/* pulse_tape.h: one pulse and one reading of a coupled node, and their reverse sweep. */
#ifndef DN_RESERVOIR_TRAINING_PULSE_TAPE_H
#define DN_RESERVOIR_TRAINING_PULSE_TAPE_H

#include "autodiff/executor.h"
#include "reservoir/engine/coupling.h"

/* Rows of a node's arguments, which are constant over a batch. Durations are seconds divided by the
 * node's time scale. */
enum {
    DN_NODE_ON_DURATION,
    DN_NODE_REST_DURATION,
    DN_NODE_GAIN,
    DN_NODE_OFFSET,
    DN_NODE_LEVEL_SCALE,
    DN_NODE_ROW_COUNT
};

/* Rows of a pulse's arguments; the rows of the state follow. The noise is standard normal. */
enum { DN_PULSE_NOISE, DN_PULSE_ACTIVATION, DN_PULSE_STATE };

/* Rows of the gradient: the two durations, the activation, and then the state. */
enum { DN_GRADIENT_ACTIVATION = DN_NODE_REST_DURATION + 1, DN_GRADIENT_STATE };

/* All arrays are [row][lane] floats. The state holds the model's states and, for a model with
 * delays, the levels of earlier pulses. */
typedef struct {
    size_t lane_count, state_count;
    bool has_fixed_timing; /* the delays were resolved for the array's timing */
    double cost;           /* of one lane's forward and reverse pass, in elementary operations */
    /* Devices at rest, which differ by the states from first_drawn_state on. */
    size_t device_count, first_drawn_state;
    const double *rest_states; /* [device][state] */
    dn_executor forward, reverse;
    dn_value node_arguments, arguments, results, seeds, gradient;
} dn_pulse_tape;

/* Records a pulse of `array` with the fewest substeps that reproduce its back end. lane_count must
 * be a multiple of DN_PROBE_NODES. Buffers are allocated in `arena`. */
dn_status dn_pulse_tape_init(dn_pulse_tape *tape, const dn_device_array *array,
                             dn_value_range reading_range, size_t lane_count, dn_arena *arena,
                             dn_error *err);

/* Returns the reading, mapped from reading_range onto [-1, 1], followed by the next state. The
 * result is valid until the next call. */
const float *dn_pulse_tape_run(dn_pulse_tape *tape, const float *node_arguments,
                               const float *arguments);

/* Returns the gradient of sum(seeds * results). The result is valid until the next call. */
const float *dn_pulse_tape_backpropagate(dn_pulse_tape *tape, const float *node_arguments,
                                         const float *arguments, const float *seeds);

#endif
