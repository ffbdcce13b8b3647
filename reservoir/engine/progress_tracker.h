/* progress_tracker.h: one progress monitor, polled from the threads of a computation. */
#ifndef DN_RESERVOIR_ENGINE_PROGRESS_TRACKER_H
#define DN_RESERVOIR_ENGINE_PROGRESS_TRACKER_H

#include "dynode/callbacks.h"

#include <stdatomic.h>
#include <stddef.h>

/* Set the first two members and zero the others. */
typedef struct {
    dn_progress_monitor monitor;
    size_t total_count; /* of work items */
    atomic_size_t completed_count;
    _Atomic double next_update_time; /* seconds, on the OpenMP clock */
    atomic_bool is_updating, is_cancelled;
} dn_progress_tracker;

/* Updates the monitor at most every 10 ms, and returns DN_ERR_CANCELLED on every thread once it has
 * returned false. `tracker` may be NULL. */
dn_status dn_check_cancellation(dn_progress_tracker *tracker, dn_error *err);

/* A monitor for a nested call, which polls `tracker` and ignores that call's own progress. */
dn_progress_monitor dn_create_nested_monitor(dn_progress_tracker *tracker);

#endif
