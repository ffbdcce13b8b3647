/* projection.h: least-squares residuals of many signals against a few regressors.
 *
 * The regressors are known in advance, so the signals are processed sample by sample and never
 * stored. */
#ifndef DN_CIRCUITS_NETWORK_PROJECTION_H
#define DN_CIRCUITS_NETWORK_PROJECTION_H

#include "dynode/error.h"
#include "dynode/util/memory.h"

enum { DN_MAX_REGRESSORS = 64 };

typedef struct {
    size_t sample_count, signal_count;
    size_t rank;
    double *basis;           /* [rank][sample], orthonormal; vector 0 is constant */
    double *first_sample;    /* [signal], subtracted to avoid cancellation */
    double *sums_of_squares; /* [signal] */
    double *projections;     /* [rank][signal] */
} dn_streaming_projection;

/* Allocates from `arena`. */
dn_status dn_projection_init(dn_streaming_projection *projection, size_t sample_count,
                             size_t signal_count, dn_arena *arena, dn_error *err);
/* Adds `values` [sample]. Returns false if they are linearly independent of the basis and it
 * already has DN_MAX_REGRESSORS regressors. */
bool dn_projection_add_regressor(dn_streaming_projection *projection, const double *values);
/* Adds and overwrites `values` [signal]. Add all regressors first, then the samples from index 0.
 */
void dn_projection_add_sample(dn_streaming_projection *projection, size_t sample, double *values);

double dn_projection_get_standard_deviation(const dn_streaming_projection *projection,
                                            size_t signal);
/* Returns |residual| / |signal - mean|. */
double dn_projection_get_relative_residual(const dn_streaming_projection *projection,
                                           size_t signal);

#endif
