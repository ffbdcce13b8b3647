/* least_squares.c: one decomposition serves every target and every ridge parameter. */
#include "solvers/least_squares.h"

#include "dynode/error.h"
#include "dynode/util/memory.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

/* One target in the basis of the singular vectors. */
typedef struct {
    size_t row_count, rank, stride;
    const double *singular_values;
    double *coefficients;    /* [rank], `stride` apart */
    double residual_squares; /* of the component orthogonal to the singular vectors */
} projection;

/* The generalised cross-validation score (Golub, Heath and Wahba). Centring costs one degree of
 * freedom. */
static double compute_gcv_score(const projection *p, double ridge) {
    double squared_error = p->residual_squares, degrees_of_freedom = (double)p->row_count - 1;
    for (size_t i = 0; i < p->rank; i++) {
        double shrinkage = ridge / (p->singular_values[i] * p->singular_values[i] + ridge);
        double residual = shrinkage * p->coefficients[i * p->stride];
        squared_error += residual * residual;
        degrees_of_freedom -= 1 - shrinkage;
    }
    /* Near interpolation the score tends to 0 / 0 and is unreliable. */
    return degrees_of_freedom < 0.1 * (double)p->row_count
               ? INFINITY
               : squared_error / (degrees_of_freedom * degrees_of_freedom);
}

static double select_ridge(const projection *p) {
    double best_ridge = 0, min_score = compute_gcv_score(p, 0);
    for (int half_decades = -40; half_decades <= 4; half_decades++) {
        double ridge = p->singular_values[0] * p->singular_values[0] * pow(10, half_decades / 2.0);
        double score = compute_gcv_score(p, ridge);
        if (score < min_score) {
            min_score = score;
            best_ridge = ridge;
        }
    }
    return best_ridge;
}

static double sum_squares(const double *values, size_t count, size_t stride) {
    return cblas_ddot((int)count, values, (int)stride, values, (int)stride);
}

dn_status dn_solve_least_squares(const dn_regression_data *data, double *ridge, double *weights,
                                 dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const int row_count = (int)data->row_count, feature_count = (int)data->feature_count,
              target_count = (int)data->target_count;
    const int max_rank = row_count < feature_count ? row_count : feature_count;
    double *singular_values = DN_NEW(&scratch, double, max_rank);
    double *left_vectors = DN_NEW(&scratch, double, data->row_count *max_rank); /* [row][size] */
    double *right_vectors =
        DN_NEW(&scratch, double, data->feature_count *max_rank); /* [size][feature] */
    double *coefficients =
        DN_NEW(&scratch, double, data->target_count *max_rank); /* [size][target] */
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    /* In column-major order x is transposed, so the left and right singular vectors are swapped. */
    if (LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', feature_count, row_count, data->x, feature_count,
                       singular_values, right_vectors, feature_count, left_vectors, max_rank) != 0)
        return dn_fail(err, DN_ERR_DIVERGED,
                       "the singular value decomposition failed (row_count=%d, feature_count=%d)",
                       row_count, feature_count);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, max_rank, target_count, row_count, 1,
                left_vectors, max_rank, data->y, target_count, 0, coefficients, target_count);

    projection p = {.row_count = data->row_count,
                    .stride = data->target_count,
                    .singular_values = singular_values};
    while (p.rank < (size_t)max_rank && singular_values[p.rank] > 1e-10 * singular_values[0])
        p.rank++;
    const double requested_ridge = *ridge;
    for (size_t target = data->target_count; target-- > 0;) {
        p.coefficients = coefficients + target;
        p.residual_squares = fmax(0, sum_squares(data->y + target, data->row_count, p.stride) -
                                         sum_squares(p.coefficients, p.rank, p.stride));
        *ridge = requested_ridge < 0 ? select_ridge(&p) : requested_ridge;
        for (size_t i = 0; i < (size_t)max_rank; i++)
            p.coefficients[i * p.stride] *=
                i < p.rank ? singular_values[i] / (singular_values[i] * singular_values[i] + *ridge)
                           : 0;
    }
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, feature_count, target_count, max_rank, 1,
                right_vectors, feature_count, coefficients, target_count, 0, weights, target_count);
    return DN_OK;
}
