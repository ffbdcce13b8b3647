/* interpolated_traces.h: the response between the traces of a family, which repeat one protocol at
 * other amplitudes, biases or speeds. */
#ifndef DN_TRAINING_INTERPOLATED_TRACES_H
#define DN_TRAINING_INTERPOLATED_TRACES_H

#include "training/synthetic_traces.h"

/* The means of neighboring segments, at most one for each segment. There are none if `segments` is
 * no family, or covers it densely. Check arena->failed afterwards. */
dn_synthetic_traces dn_interpolate_traces(const dn_training_data *data, dn_segment_list segments,
                                          dn_arena *arena);

#endif
