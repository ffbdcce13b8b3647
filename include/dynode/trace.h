/* trace.h: measured or simulated signals over time, with names and units. */
#ifndef DYNODE_TRACE_H
#define DYNODE_TRACE_H

#include "dynode/error.h"

#include <stdbool.h>
#include <stddef.h>

enum { DN_MAX_SIGNALS = 32, DN_NAME_SIZE = 128, DN_UNIT_SIZE = 32, DN_SOURCE_SIZE = 512 };

/* UTF-8 text. The unit is SI without a prefix ("A", never "mA"), or empty when unknown. */
typedef struct {
    char name[DN_NAME_SIZE];
    char unit[DN_UNIT_SIZE];
} dn_label;

/* The input and output signals of a set of traces or of a model. */
typedef struct {
    size_t input_count, output_count;
    dn_label inputs[DN_MAX_SIGNALS], outputs[DN_MAX_SIGNALS];
} dn_signals;

typedef enum {
    DN_TRACE_WAVEFORM,  /* inputs and outputs are sampled together, as in a sweep */
    DN_TRACE_PULSES,    /* each sample is a pulse of the inputs' amplitudes, and then a read */
    DN_TRACE_RETENTION, /* each sample is a read; the device rests at 0 V between reads */
} dn_trace_kind;

/* One continuous recording. Every array has `length` values in SI; NaN is a missing sample. */
typedef struct {
    size_t length;
    double *time; /* seconds, increasing; NULL for a sweep that has no time axis */
    double *inputs[DN_MAX_SIGNALS], *outputs[DN_MAX_SIGNALS];
    char source[DN_SOURCE_SIZE]; /* its file and location, for messages */
    dn_trace_kind kind;
    double *pulse_widths; /* seconds; NULL if unknown, or if kind is not DN_TRACE_PULSES */
    double read_voltage;  /* volts; 0 if unknown, or if kind is DN_TRACE_WAVEFORM */
    bool has_drain_bias;  /* the drain voltage is known, and constant within this trace */
    double drain_bias;    /* volts */
} dn_trace;

/* Traces of the same signals. A zeroed struct is an empty set. */
typedef struct {
    dn_signals signals;
    size_t count;
    dn_trace *traces;
} dn_traces;

/* Appends to `set` [in, out] a zero-filled trace of `length` samples, with a time axis and the
 * set's signals. `source` is copied. *out [out] points into the set and is valid until the next
 * append. */
DN_API dn_status dn_traces_append(dn_traces *set, size_t length, const char *source, dn_trace **out,
                                  dn_error *err);

/* The same with NULL arrays. The caller assigns arrays from malloc, which the set then owns. */
DN_API dn_status dn_traces_append_unallocated(dn_traces *set, size_t length, const char *source,
                                              dn_trace **out, dn_error *err);

/* Copies the kind, pulse widths, read voltage and drain bias of `source` to `trace` [in, out],
 * which has the same length and belongs to a set. */
DN_API dn_status dn_trace_copy_settings(const dn_trace *source, dn_trace *trace, dn_error *err);

/* Frees all but the first `count` traces. */
DN_API void dn_traces_truncate(dn_traces *set, size_t count);

/* Frees every trace and leaves the set empty. */
DN_API void dn_traces_clear(dn_traces *set);

/* Declares an empty set that is cleared when its scope ends. */
#define DN_SCOPED_TRACES(name) __attribute__((cleanup(dn_traces_clear))) dn_traces name = {0}

#endif
