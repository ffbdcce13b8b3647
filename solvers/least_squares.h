/* least_squares.h: linear least squares and ridge regression, by singular value decomposition. */
#ifndef DN_SOLVERS_LEAST_SQUARES_H
#define DN_SOLVERS_LEAST_SQUARES_H

#include "dynode/error.h"

#include <stddef.h>

/* Columns of both matrices have had their means removed. */
typedef struct {
    size_t row_count, feature_count, target_count;
    double *x;       /* [row][feature]; overwritten by the solver */
    const double *y; /* [row][target] */
} dn_regression_data;

/* Stores in weights[feature][target] the minimiser of |x w - y|^2 + ridge |w|^2, ignoring singular
 * values below 1e-10 of the largest. If *ridge is negative, generalised cross-validation selects a
 * value (possibly 0) for each target, and *ridge receives that of the first target. */
dn_status dn_solve_least_squares(const dn_regression_data *data, double *ridge, double *weights,
                                 dn_error *err);

#endif
