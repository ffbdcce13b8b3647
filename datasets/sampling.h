/* sampling.h: the sample intervals of a trace, and interpolation of its missing inputs. */
#ifndef DN_DATASETS_SAMPLING_H
#define DN_DATASETS_SAMPLING_H

#include "dynode/trace.h"
#include "dynode/util/memory.h"

/* The seconds from sample k - 1 to sample k; 1 if the trace has no time axis. */
static inline double dn_get_sample_interval(const dn_trace *trace, size_t k) {
    return trace->time ? trace->time[k] - trace->time[k - 1] : 1;
}

/* Points each input that has missing samples at a linearly interpolated copy in `arena`. */
dn_status dn_interpolate_missing_inputs(dn_trace *trace, const dn_signals *signals, dn_arena *arena,
                                        dn_error *err);

#endif
