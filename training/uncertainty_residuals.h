/* uncertainty_residuals.h: the variance of output 0's residual, by signal level and slope. */
#ifndef DN_TRAINING_UNCERTAINTY_RESIDUALS_H
#define DN_TRAINING_UNCERTAINTY_RESIDUALS_H

#include "training/context.h"

/* By how much time a feature of the response to `trace` may come early or late, in its unit. */
double dn_get_timing_window(const dn_trace *trace, const dn_model_info *info);

/* Writes terms[length][DN_RESIDUAL_TERM_COUNT] for the prediction `y` [length] at `time` [length],
 * which may be NULL: 1, y^2, and the square of y's largest change over `window`, or else to a
 * neighbouring sample. They stand for noise, a gain error and a timing error. */
void dn_compute_residual_terms(const double *time, const double *y, size_t length, double window,
                               double *terms);

/* Stores residual_coefficients in the model of `training`, which has been evaluated. */
dn_status dn_store_residual_variance(const dn_training_context *training, dn_error *err);

#endif
