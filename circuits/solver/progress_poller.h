/* progress_poller.h: calling a progress monitor from inner loops at a bounded rate. */
#ifndef DN_CIRCUITS_SOLVER_PROGRESS_POLLER_H
#define DN_CIRCUITS_SOLVER_PROGRESS_POLLER_H

#include "dynode/callbacks.h"

#include <math.h>
#include <stddef.h>

/* Work between two calls of the monitor. A unit is one branch evaluation or one matrix entry. */
enum { DN_POLL_INTERVAL = 20000 };

/* A zeroed poller is never cancelled. Use it from one thread. */
typedef struct {
    dn_progress_monitor monitor;
    double fraction; /* the value to report */
    size_t pending_work;
    bool is_cancelled; /* stays set once the monitor has returned false */
} dn_progress_poller;

/* Adds `work` units and calls the monitor if the interval has passed. Returns false if cancelled.
 */
static inline bool dn_poll_progress(dn_progress_poller *poller, size_t work) {
    poller->pending_work += work;
    if (poller->pending_work >= DN_POLL_INTERVAL && !poller->is_cancelled) {
        poller->pending_work = 0;
        poller->is_cancelled = !dn_update_progress(&poller->monitor, poller->fraction, NAN);
    }
    return !poller->is_cancelled;
}

#define dn_fail_circuit_cancelled(err)                                                             \
    dn_fail(err, DN_ERR_CANCELLED, "the simulation was cancelled")

#endif
