/* progress.h: the progress of a run with several phases, shared by its threads. */
#ifndef DN_CIRCUITS_HOPFIELD_PROGRESS_H
#define DN_CIRCUITS_HOPFIELD_PROGRESS_H

#include "dynode/callbacks.h"

#include <stddef.h>

/* Set `monitor` and zero the rest. */
typedef struct {
    dn_progress_monitor monitor;
    double start_fraction, end_fraction; /* of the current phase within the run */
    size_t completed_count, item_count;
    bool is_cancelled;
} dn_phase_progress;

/* Starts a phase of `item_count` items, after which the run is at `end_fraction`. */
void dn_begin_phase(dn_phase_progress *progress, double end_fraction, size_t item_count);
/* Adds `count` completed items and calls the monitor; thread-safe. Fails with DN_ERR_CANCELLED once
 * the monitor has returned false. */
dn_status dn_advance_phase(dn_phase_progress *progress, size_t count, dn_error *err);
/* Returns a thread-safe monitor that only polls `progress` for cancellation. */
dn_progress_monitor dn_get_phase_monitor(dn_phase_progress *progress);

#endif
