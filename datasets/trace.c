/* trace.c: ownership of a set of traces. */
#include "dynode/trace.h"

#include "dynode/error.h"
#include "dynode/util/memory.h"

#include <stdio.h>
#include <string.h>

static void free_trace(dn_trace *trace) {
    free(trace->time);
    free(trace->pulse_widths);
    for (size_t i = 0; i < DN_MAX_SIGNALS; i++) {
        free(trace->inputs[i]);
        free(trace->outputs[i]);
    }
}

dn_status dn_traces_append_unallocated(dn_traces *set, size_t length, const char *source,
                                       dn_trace **out, dn_error *err) {
    *out = NULL;
    dn_trace *grown = reallocarray(set->traces, set->count + 1, sizeof *grown);
    if (!grown)
        return dn_fail_out_of_memory(err);
    set->traces = grown;
    *out = &set->traces[set->count++];
    **out = (dn_trace){.length = length};
    snprintf((*out)->source, DN_SOURCE_SIZE, "%s", source);
    return DN_OK;
}

dn_status dn_traces_append(dn_traces *set, size_t length, const char *source, dn_trace **out,
                           dn_error *err) {
    char name[DN_SOURCE_SIZE]; /* `source` may point into the set, which is reallocated */
    snprintf(name, sizeof name, "%s", source);
    DN_TRY(dn_traces_append_unallocated(set, length, name, out, err));
    dn_trace *trace = *out;
    bool is_allocated = (trace->time = dn_allocate_zeroed(length, sizeof(double))) != NULL;
    for (size_t i = 0; i < set->signals.input_count; i++)
        is_allocated &= (trace->inputs[i] = dn_allocate_zeroed(length, sizeof(double))) != NULL;
    for (size_t i = 0; i < set->signals.output_count; i++)
        is_allocated &= (trace->outputs[i] = dn_allocate_zeroed(length, sizeof(double))) != NULL;
    if (is_allocated)
        return DN_OK;
    *out = NULL;
    dn_traces_truncate(set, set->count - 1);
    return dn_fail(err, DN_ERR_MEMORY, "%s: cannot allocate %zu samples", name, length);
}

dn_status dn_trace_copy_settings(const dn_trace *source, dn_trace *trace, dn_error *err) {
    double *widths = NULL;
    if (source->pulse_widths) {
        if (!(widths = dn_allocate_zeroed(trace->length, sizeof *widths)))
            return dn_fail_out_of_memory(err);
        memcpy(widths, source->pulse_widths, trace->length * sizeof *widths);
    }
    free(trace->pulse_widths);
    trace->pulse_widths = widths;
    trace->kind = source->kind;
    trace->read_voltage = source->read_voltage;
    trace->has_drain_bias = source->has_drain_bias;
    trace->drain_bias = source->drain_bias;
    return DN_OK;
}

void dn_traces_truncate(dn_traces *set, size_t count) {
    while (set->count > count)
        free_trace(&set->traces[--set->count]);
}

void dn_traces_clear(dn_traces *set) {
    dn_traces_truncate(set, 0);
    free(set->traces);
    *set = (dn_traces){0};
}
