/* polled_progress.c: a progress monitor that stores its updates atomically. */
#include "dynode/polled_progress.h"

#include <math.h>

static bool store_progress(void *context, const dn_progress *progress) {
    dn_polled_progress *state = context;
    dn_progress latest = *progress;
    __atomic_store(&state->latest.fraction, &latest.fraction, __ATOMIC_RELAXED);
    __atomic_store(&state->latest.error, &latest.error, __ATOMIC_RELAXED);
    return !__atomic_load_n(&state->is_cancelled, __ATOMIC_RELAXED);
}

dn_progress_monitor dn_polled_progress_init(dn_polled_progress *state) {
    *state = (dn_polled_progress){.latest = {.error = NAN}};
    return (dn_progress_monitor){store_progress, state};
}

dn_progress dn_polled_progress_get(const dn_polled_progress *state) {
    dn_progress latest = {0};
    __atomic_load(&state->latest.fraction, &latest.fraction, __ATOMIC_RELAXED);
    __atomic_load(&state->latest.error, &latest.error, __ATOMIC_RELAXED);
    return latest;
}

void dn_polled_progress_cancel(dn_polled_progress *state) {
    __atomic_store_n(&state->is_cancelled, true, __ATOMIC_RELAXED);
}
