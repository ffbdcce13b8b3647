/* time_axis.h: rebuilding a rounded time axis, and generating one for a sweep. */
#ifndef DN_DATASETS_EXTRACTION_TIME_AXIS_H
#define DN_DATASETS_EXTRACTION_TIME_AXIS_H

#include <stdbool.h>
#include <stddef.h>

/* Makes `time` uniform, and returns true, if it deviates only by decimal rounding. */
bool dn_rebuild_rounded_time(double *time, size_t count);

/* Computes `time` [count] for an `input` swept at `rate` per second; false if it is constant. */
bool dn_compute_sweep_time(const double *input, size_t count, double rate, double *time);

/* Returns the period of `input` in samples. An input that does not repeat is one period. */
double dn_estimate_samples_per_period(const double *input, size_t count);

#endif
