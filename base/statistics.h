/* statistics.h: summaries of samples. A NaN is a missing sample and is ignored. */
#ifndef DN_BASE_STATISTICS_H
#define DN_BASE_STATISTICS_H

#include <stddef.h>

/* A zeroed struct describes no samples. */
typedef struct {
    size_t count;
    double mean, minimum, maximum;
    double squared_deviation_sum; /* about the mean */
} dn_moments;

void dn_moments_add(dn_moments *moments, double value);
void dn_moments_add_all(dn_moments *moments, const double *values, size_t count);
double dn_get_standard_deviation(const dn_moments *moments);
double dn_get_root_mean_square(const dn_moments *moments);

/* The `fraction` quantile of `values`, which are reordered; NaN if all are missing. */
double dn_compute_quantile(double *values, size_t count, double fraction);

#endif
