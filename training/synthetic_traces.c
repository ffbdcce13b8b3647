/* synthetic_traces.c: allocating synthetic traces, and appending them to the measured ones. */
#include "training/synthetic_traces.h"

#include "dynode/error.h"

#include <math.h>
#include <string.h>

dn_segment dn_create_synthetic_segment(const dn_signals *signals, const dn_trace *parent,
                                       dn_arena *arena) {
    const size_t length = parent->length;
    dn_segment segment = {*parent, .weights = DN_NEW(arena, double, length)};
    dn_trace *trace = &segment.trace;
    trace->time = parent->time ? dn_arena_copy(arena, parent->time, length, sizeof(double)) : NULL;
    for (size_t i = 0; i < signals->input_count; i++)
        trace->inputs[i] = dn_arena_copy(arena, parent->inputs[i], length, sizeof(double));
    for (size_t i = 0; i < signals->output_count; i++) {
        trace->outputs[i] = DN_NEW(arena, double, length);
        for (size_t k = 0; trace->outputs[i] && k < length; k++)
            trace->outputs[i][k] = NAN;
    }
    return segment;
}

dn_status dn_extend_training_context(const dn_training_context *measured,
                                     dn_synthetic_traces traces, double nrmse, dn_arena *arena,
                                     dn_training_context *extended, dn_error *err) {
    const double MAX_WEIGHT = 0.5; /* relative to a measured sample */
    const size_t count = measured->segments.count, state_count = measured->model->info.state_count;
    const dn_segment_list all = {DN_NEW(arena, dn_segment, count + traces.count),
                                 count + traces.count};
    for (size_t i = 0; all.items && i < all.count; i++) {
        dn_segment *segment = &all.items[i];
        *segment = i < count ? measured->segments.items[i] : traces.items[i - count].segment;
        if (i < count)
            continue;
        segment->weights =
            dn_arena_copy(arena, segment->weights, segment->trace.length, sizeof(double));
        for (size_t k = 0; segment->weights && k < segment->trace.length; k++)
            segment->weights[k] = fmin(nrmse * segment->weights[k], MAX_WEIGHT);
    }
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(dn_training_context_init(extended, measured->model, all, true, err));
    const double *states = measured->initial_states;
    memcpy(extended->initial_states, states, count * state_count * sizeof(double));
    for (size_t i = 0; i < traces.count; i++) {
        const size_t *parents = traces.items[i].parent_indices;
        for (size_t j = 0; j < state_count; j++)
            extended->initial_states[(count + i) * state_count + j] =
                (states[parents[0] * state_count + j] + states[parents[1] * state_count + j]) / 2;
    }
    return DN_OK;
}
