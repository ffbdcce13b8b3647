/* waveform_expansion.h: the timed waveform that a sweep without time, a pulse table or a retention
 * measurement stands for. */
#ifndef DN_TRAINING_WAVEFORM_EXPANSION_H
#define DN_TRAINING_WAVEFORM_EXPANSION_H

#include "dynode/trace.h"
#include "dynode/util/memory.h"

/* Row k of a trace becomes samples [k * sample_count, (k + 1) * sample_count) of the waveform, and
 * its outputs belong to the one at read_offset. */
typedef struct {
    size_t sample_count, read_offset;
} dn_row_expansion;

/* The same for every trace of a set, so that one warm-up length suits them all. */
dn_row_expansion dn_get_row_expansion(const dn_traces *traces);

/* Whether the trace lacks its sample times or its pulse widths. */
bool dn_has_unknown_timing(const dn_trace *trace);

/* Replaces the arrays of `trace` by those of its waveform, in `arena`. Other outputs than the reads
 * are NaN. Unknown times are assumed: 1 ms between the points of a sweep, and 1 us for a pulse. */
dn_status dn_expand_to_waveform(dn_trace *trace, const dn_signals *signals,
                                dn_row_expansion expansion, dn_arena *arena, dn_error *err);

#endif
