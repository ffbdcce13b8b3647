/* interpolation.h: piecewise-linear interpolation of a sampled series. */
#ifndef DN_BASE_INTERPOLATION_H
#define DN_BASE_INTERPOLATION_H

#include <math.h>
#include <stddef.h>

/* Interpolates values[count] over ascending times[count] at `time`; constant beyond both ends.
 * *cursor caches the interval: initialise it to 0, and call with non-decreasing `time`. */
static inline double dn_interpolate_linear(const double *times, const double *values, size_t count,
                                           double time, size_t *cursor) {
    while (*cursor + 2 < count && times[*cursor + 1] < time)
        ++*cursor;
    const size_t k = *cursor;
    if (count == 1 || time <= times[k])
        return values[k];
    const double fraction = fmin(1, (time - times[k]) / (times[k + 1] - times[k]));
    return (1 - fraction) * values[k] + fraction * values[k + 1];
}

#endif
