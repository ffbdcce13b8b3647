/* projection.c: streaming projection on an orthonormal basis. */
#include "circuits/network/projection.h"

#include "dynode/error.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

dn_status dn_projection_init(dn_streaming_projection *projection, size_t sample_count,
                             size_t signal_count, dn_arena *arena, dn_error *err) {
    *projection = (dn_streaming_projection){sample_count, signal_count, .rank = 1};
    projection->basis = DN_NEW(arena, double, (DN_MAX_REGRESSORS + 2) * sample_count);
    projection->first_sample = DN_NEW(arena, double, signal_count);
    projection->sums_of_squares = DN_NEW(arena, double, signal_count);
    projection->projections = DN_NEW(arena, double, (DN_MAX_REGRESSORS + 1) * signal_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < sample_count; i++)
        projection->basis[i] = 1 / sqrt((double)sample_count);
    return DN_OK;
}

/* Gram-Schmidt with reorthogonalisation; a single pass is inaccurate for nearly collinear
 * regressors. */
bool dn_projection_add_regressor(dn_streaming_projection *projection, const double *values) {
    int n = (int)projection->sample_count;
    double *new_vector =
        memcpy(projection->basis + projection->rank * n, values, n * sizeof *values);
    for (size_t k = 0; k < 2 * projection->rank; k++) {
        const double *basis_vector = projection->basis + k % projection->rank * n;
        cblas_daxpy(n, -cblas_ddot(n, basis_vector, 1, new_vector, 1), basis_vector, 1, new_vector,
                    1);
    }
    double norm = cblas_dnrm2(n, new_vector, 1);
    if (norm <= 1e-9 * cblas_dnrm2(n, values, 1))
        return true;
    if (projection->rank > DN_MAX_REGRESSORS)
        return false;
    cblas_dscal(n, 1 / norm, new_vector, 1);
    projection->rank++;
    return true;
}

void dn_projection_add_sample(dn_streaming_projection *projection, size_t sample, double *values) {
    if (sample == 0)
        memcpy(projection->first_sample, values, projection->signal_count * sizeof *values);
    for (size_t i = 0; i < projection->signal_count; i++) {
        values[i] -= projection->first_sample[i];
        projection->sums_of_squares[i] += values[i] * values[i];
    }
    for (size_t k = 0; k < projection->rank; k++) {
        double weight = projection->basis[k * projection->sample_count + sample],
               *sums = projection->projections + k * projection->signal_count;
        for (size_t i = 0; i < projection->signal_count; i++)
            sums[i] += weight * values[i];
    }
}

/* The residual sum of squares after projection on the first `rank` basis vectors. */
static double compute_residual_sum(const dn_streaming_projection *projection, size_t signal,
                                   size_t rank) {
    double sum = projection->sums_of_squares[signal];
    for (size_t k = 0; k < rank; k++)
        sum -= pow(projection->projections[k * projection->signal_count + signal], 2);
    return fmax(sum, 0);
}

double dn_projection_get_standard_deviation(const dn_streaming_projection *projection,
                                            size_t signal) {
    return sqrt(compute_residual_sum(projection, signal, 1) / (double)projection->sample_count);
}

double dn_projection_get_relative_residual(const dn_streaming_projection *projection,
                                           size_t signal) {
    return sqrt(compute_residual_sum(projection, signal, projection->rank) /
                compute_residual_sum(projection, signal, 1));
}
