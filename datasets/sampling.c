/* sampling.c: linear interpolation across missing input samples. */
#include "datasets/sampling.h"

#include <math.h>

static void interpolate_gaps(const dn_trace *trace, double *values) {
    size_t length = trace->length;
    for (size_t first = 0, end; first < length; first = end + 1) {
        for (end = first; end < length && isnan(values[end]);)
            end++;
        size_t before = first > 0 ? first - 1 : end, after = end < length ? end : before;
        for (size_t k = first; k < end; k++) {
            const double *t = trace->time;
            double fraction = t && t[after] > t[before]
                                  ? (t[k] - t[before]) / (t[after] - t[before])
                                  : (double)(k - first + 1) / (double)(end - first + 1);
            values[k] = values[before] + fraction * (values[after] - values[before]);
        }
    }
}

dn_status dn_interpolate_missing_inputs(dn_trace *trace, const dn_signals *signals, dn_arena *arena,
                                        dn_error *err) {
    for (size_t i = 0; i < signals->input_count; i++) {
        size_t missing_count = 0;
        for (size_t k = 0; k < trace->length; k++)
            missing_count += isnan(trace->inputs[i][k]) != 0;
        if (missing_count == trace->length)
            return dn_fail(err, DN_ERR_DATA, "%s: every sample of '%s' is missing", trace->source,
                           signals->inputs[i].name);
        if (missing_count == 0)
            continue;
        if (!(trace->inputs[i] =
                  dn_arena_copy(arena, trace->inputs[i], trace->length, sizeof(double))))
            return dn_fail_out_of_memory(err);
        interpolate_gaps(trace, trace->inputs[i]);
    }
    return DN_OK;
}
