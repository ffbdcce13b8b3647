/* data.c: slicing and counting segments. */
#include "training/data.h"

#include <string.h>

static const double MIN_LOG_CONDITION_RATIO = 30; /* of its largest to its smallest value */

bool dn_is_logarithmic_input(const dn_training_data *data, size_t input) {
    const dn_moments *u = &data->input_moments[input];
    const char *unit = data->info.signals.inputs[input].unit;
    return u->minimum > 0 && u->maximum > MIN_LOG_CONDITION_RATIO * u->minimum &&
           strcmp(unit, "V") != 0 && strcmp(unit, "A") != 0;
}

dn_segment dn_segment_slice(const dn_segment *segment, size_t first_index, size_t count) {
    dn_segment slice = *segment;
    dn_trace *trace = &slice.trace;
    trace->length = count;
    trace->time = trace->time ? trace->time + first_index : NULL;
    slice.is_held_out = slice.is_held_out ? slice.is_held_out + first_index : NULL;
    slice.weights = slice.weights ? slice.weights + first_index : NULL;
    for (size_t i = 0; i < DN_MAX_SIGNALS; i++) {
        trace->inputs[i] = trace->inputs[i] ? trace->inputs[i] + first_index : NULL;
        trace->outputs[i] = trace->outputs[i] ? trace->outputs[i] + first_index : NULL;
    }
    return slice;
}

size_t dn_count_samples(dn_segment_list segments) {
    size_t sample_count = 0;
    for (size_t p = 0; p < segments.count; p++)
        sample_count += segments.items[p].trace.length;
    return sample_count;
}
