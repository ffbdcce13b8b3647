/* progress_tracker.c: rate-limited, mutually exclusive calls of a progress monitor. */
#include "reservoir/engine/progress_tracker.h"

#include <math.h>
#include <omp.h>

static const double update_interval = 0.01; /* seconds */

dn_status dn_check_cancellation(dn_progress_tracker *tracker, dn_error *err) {
    if (!tracker || !tracker->monitor.update)
        return DN_OK;
    const double now = omp_get_wtime();
    if (now >= tracker->next_update_time && !atomic_exchange(&tracker->is_updating, true)) {
        const double fraction = (double)tracker->completed_count / (double)tracker->total_count;
        tracker->next_update_time = now + update_interval;
        if (!tracker->is_cancelled && !dn_update_progress(&tracker->monitor, fraction, NAN))
            tracker->is_cancelled = true;
        tracker->is_updating = false;
    }
    return tracker->is_cancelled ? dn_fail(err, DN_ERR_CANCELLED, "the reservoir run was cancelled")
                                 : DN_OK;
}

static bool poll_tracker(void *tracker, const dn_progress *progress) {
    (void)progress;
    return dn_check_cancellation(tracker, NULL) == DN_OK;
}

dn_progress_monitor dn_create_nested_monitor(dn_progress_tracker *tracker) {
    return (dn_progress_monitor){tracker && tracker->monitor.update ? poll_tracker : NULL, tracker};
}
