/* polled_progress.h: a progress monitor for a caller that watches a call from another thread. */
#ifndef DYNODE_POLLED_PROGRESS_H
#define DYNODE_POLLED_PROGRESS_H

#include "dynode/callbacks.h"

/* Access its members only through the functions below, which any thread may call. */
typedef struct {
    dn_progress latest;
    bool is_cancelled;
} dn_polled_progress;

/* Resets `state` [out], and returns a monitor that stores its updates there. */
DN_API dn_progress_monitor dn_polled_progress_init(dn_polled_progress *state);
/* The two members may come from consecutive updates. */
DN_API dn_progress dn_polled_progress_get(const dn_polled_progress *state);
/* Makes every later update stop its call. */
DN_API void dn_polled_progress_cancel(dn_polled_progress *state);

#endif
