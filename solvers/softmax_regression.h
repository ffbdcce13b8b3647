/* softmax_regression.h: multinomial logistic regression with an L1 or L2 penalty. */
#ifndef DN_SOLVERS_SOFTMAX_REGRESSION_H
#define DN_SOLVERS_SOFTMAX_REGRESSION_H

#include "dynode/callbacks.h"

#include <stdbool.h>
#include <stddef.h>

/* Features are standardised, and the rows are in random order. */
typedef struct {
    size_t row_count, feature_count, class_count;
    const double *x;              /* [row][feature] */
    const size_t *labels;         /* [row] */
    bool use_l1_penalty;          /* the penalty is sum(|w|) instead of sum(w^2) / 2 */
    dn_progress_monitor progress; /* optional; polled at each L-BFGS iteration */
} dn_classification_data;

/* Stores in weights[feature_count + 1][class], whose last row is the unpenalised bias, the
 * minimiser of the summed cross-entropy plus *penalty_weight times the penalty. A negative
 * *penalty_weight is replaced by the value that best predicts the last fifth of the rows from the
 * others. Returns DN_ERR_CANCELLED if data->progress stops the fit. */
dn_status dn_fit_softmax_regression(const dn_classification_data *data, double *penalty_weight,
                                    double *weights, dn_error *err);

/* Converts scores[class_count] to probabilities in place. Returns -log of that of `label`. */
double dn_apply_softmax(double *scores, size_t class_count, size_t label);

#endif
