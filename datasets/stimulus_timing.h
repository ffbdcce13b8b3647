/* stimulus_timing.h: how fast the inputs of a trace move, and how long they stay at one level. */
#ifndef DN_DATASETS_STIMULUS_TIMING_H
#define DN_DATASETS_STIMULUS_TIMING_H

#include "dynode/model.h"

/* The index of the first extremum after `start` from which `values` [length] retreat by more than
 * `hysteresis`, or of their last extremum. Returns `start` if they stay within `hysteresis`. */
size_t dn_find_turning_point(const double *values, size_t length, size_t start, double hysteresis);

/* The period, in seconds, of the triangular sweep of the trained range that travels as far as the
 * trace's most active input does. Infinite if every input is constant. */
double dn_compute_sweep_period(const dn_trace *trace, const dn_model_info *info);

/* The value nearest to 0 in the trained range. */
double dn_get_rest_level(const dn_input_info *input);

/* Follows a trace from its first sample. A zeroed struct is ready. */
typedef struct {
    size_t anchor_index; /* the sample near whose inputs the trace has stayed */
    double duration;     /* of that stay, in seconds */
    bool is_at_rest;     /* input 0 has been near its rest level */
} dn_dwell;

/* Updates `dwell` for the interval that ends at sample `index` > 0. The inputs stay while each is
 * within 5 % of its trained range from its value at the anchor. */
void dn_advance_dwell(dn_dwell *dwell, const dn_trace *trace, size_t index,
                      const dn_model_info *info);

#endif
