/* source_scheduler.h: advances a transient solver under a network's sources, stopping at their
 * breakpoints. */
#ifndef DN_CIRCUITS_NETWORK_SOURCE_SCHEDULER_H
#define DN_CIRCUITS_NETWORK_SOURCE_SCHEDULER_H

#include "circuits/network/network.h"
#include "circuits/solver/transient.h"

typedef struct {
    size_t terminal_count;
    dn_waveform **waveforms; /* [terminal]; NULL for a ground */
    double duration, max_step;
    double time, next_breakpoint;
    double segment_midpoint; /* selects the side of a discontinuity */
    double *left_limits, *right_limits;
    dn_arena arena;
} dn_source_scheduler;

/* `scheduler` must be zeroed. Close it also after a failure. */
dn_status dn_source_scheduler_open(dn_source_scheduler *scheduler, const dn_network *network,
                                   double duration, dn_error *err);
void dn_source_scheduler_close(dn_source_scheduler *scheduler);

dn_status dn_source_scheduler_start(dn_source_scheduler *scheduler, dn_transient_solver *solver,
                                    dn_error *err);
/* Also applies a discontinuity at `time`, unless the run ends there. */
dn_status dn_source_scheduler_advance(dn_source_scheduler *scheduler, dn_transient_solver *solver,
                                      double time, dn_error *err);

/* Times that differ by less than this are treated as equal. */
static inline double dn_source_scheduler_get_time_tolerance(const dn_source_scheduler *scheduler) {
    return 1e-12 * scheduler->duration;
}

#endif
