/* readout_loss.c: variable projection. The readout is optimal, so the gradient treats it as fixed.
 */
#include "reservoir/training/readout_loss.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

/* Per row, for features of order 1. It is far below any read noise, and only keeps constant or
 * equal features from making the system singular. */
static const double ridge_per_row = 1e-11;

dn_readout_loss dn_readout_loss_create(size_t feature_count, size_t output_count,
                                       size_t max_row_count, dn_arena *arena) {
    dn_readout_loss loss = {feature_count, output_count};
    loss.features = DN_NEW(arena, double, max_row_count *feature_count);
    loss.targets = DN_NEW(arena, double, max_row_count *output_count);
    loss.means = DN_NEW(arena, double, feature_count > output_count ? feature_count : output_count);
    loss.gram = DN_NEW(arena, double, feature_count *feature_count);
    loss.weights = DN_NEW(arena, double, output_count *feature_count);
    return loss;
}

static void subtract_means(double *restrict matrix, size_t row_count, size_t column_count,
                           double *restrict means) {
    for (size_t i = 0; i < column_count; i++)
        means[i] = 0;
    const double weight = 1 / (double)row_count;
    for (size_t row = 0; row < row_count; row++)
        for (size_t i = 0; i < column_count; i++)
            means[i] += weight * matrix[row * column_count + i];
    for (size_t row = 0; row < row_count; row++)
        for (size_t i = 0; i < column_count; i++)
            matrix[row * column_count + i] -= means[i];
}

double dn_readout_loss_evaluate(dn_readout_loss *loss) {
    const int row_count = (int)loss->row_count, feature_count = (int)loss->feature_count,
              output_count = (int)loss->output_count;
    if (row_count < 2 * feature_count + 2)
        return NAN;
    subtract_means(loss->targets, loss->row_count, loss->output_count, loss->means);
    subtract_means(loss->features, loss->row_count, loss->feature_count, loss->means);
    cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, feature_count, row_count, 1, loss->features,
                feature_count, 0, loss->gram, feature_count);
    for (size_t i = 0; i < loss->feature_count; i++)
        loss->gram[i * (loss->feature_count + 1)] += ridge_per_row * row_count;
    /* weights[output][feature] is the column-major solution. */
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, output_count, feature_count, row_count, 1,
                loss->targets, output_count, loss->features, feature_count, 0, loss->weights,
                feature_count);
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', feature_count, output_count, loss->gram,
                           feature_count, loss->weights, feature_count) != 0)
        return NAN;
    double *residuals = loss->targets;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, row_count, output_count, feature_count, 1,
                loss->features, feature_count, loss->weights, feature_count, -1, residuals,
                output_count);
    const double squared_error = cblas_ddot(row_count * output_count, residuals, 1, residuals, 1);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, row_count, feature_count, output_count,
                2 / squared_error, residuals, output_count, loss->weights, feature_count, 0,
                loss->features, feature_count);
    return log(squared_error / (row_count * output_count));
}
