/* progress.c: serialises the calls of a progress monitor. */
#include "circuits/hopfield/progress.h"

#include <math.h>

void dn_begin_phase(dn_phase_progress *progress, double end_fraction, size_t item_count) {
    progress->start_fraction = progress->end_fraction;
    progress->end_fraction = end_fraction;
    progress->completed_count = 0;
    progress->item_count = item_count;
}

dn_status dn_advance_phase(dn_phase_progress *progress, size_t count, dn_error *err) {
    bool is_cancelled;
#pragma omp critical(dn_phase_progress)
    {
        progress->completed_count += count;
        const double phase_fraction =
            (double)progress->completed_count / (double)progress->item_count;
        const double fraction =
            fmin(progress->start_fraction +
                     phase_fraction * (progress->end_fraction - progress->start_fraction),
                 progress->end_fraction);
        is_cancelled =
            progress->is_cancelled || !dn_update_progress(&progress->monitor, fraction, NAN);
        progress->is_cancelled = is_cancelled;
    }
    return is_cancelled ? dn_fail(err, DN_ERR_CANCELLED, "the simulation was cancelled") : DN_OK;
}

static bool poll_phase(void *context, const dn_progress *unused) {
    (void)unused;
    return dn_advance_phase(context, 0, NULL) == DN_OK;
}

dn_progress_monitor dn_get_phase_monitor(dn_phase_progress *progress) {
    return (dn_progress_monitor){poll_phase, progress};
}
