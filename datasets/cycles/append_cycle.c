/* append_cycle.c: growing the list of measured cycles. */
#include "datasets/cycles/context.h"

#include <math.h>
#include <string.h>

dn_cycle *dn_append_cycle(dn_cycle_context *context, const dn_recording *recording, size_t first,
                          size_t point_count, double **x, double **y) {
    dn_cycles *result = context->result;
    if (result->count == context->cycle_capacity) {
        dn_cycle *grown = DN_NEW(&result->arena, dn_cycle, 2 * result->count + 1);
        if (!grown)
            return NULL;
        if (result->count > 0)
            memcpy(grown, result->cycles, result->count * sizeof *grown);
        result->cycles = grown;
        context->cycle_capacity = 2 * result->count + 1;
    }
    *x = DN_NEW(&result->arena, double, point_count);
    *y = DN_NEW(&result->arena, double, point_count);
    if (result->arena.failed)
        return NULL;
    dn_cycle *cycle = &result->cycles[result->count++];
    *cycle = (dn_cycle){recording - context->recordings, recording->sample_indices[first],
                        .point_count = point_count, *x, *y};
    for (size_t i = 0; i < DN_FEATURE_COUNT; i++)
        cycle->features[i] = NAN;
    return cycle;
}
