/* readout_loss.h: the error of the best linear readout of a batch, and its gradient. */
#ifndef DN_RESERVOIR_TRAINING_READOUT_LOSS_H
#define DN_RESERVOIR_TRAINING_READOUT_LOSS_H

#include "dynode/util/memory.h"

/* The caller fills row_count, `features` and `targets`. */
typedef struct {
    size_t feature_count, output_count, row_count;
    double *features; /* [row][feature] */
    double *targets;  /* [row][output], divided by their standard deviations */
    double *means;    /* [feature], of the last batch */
    double *gram, *weights;
} dn_readout_loss;

/* Check arena->failed afterwards. */
dn_readout_loss dn_readout_loss_create(size_t feature_count, size_t output_count,
                                       size_t max_row_count, dn_arena *arena);

/* Returns the logarithm of the mean squared error, and replaces `features` by its gradient. Returns
 * NaN if there are too few rows, or a feature is not finite. */
double dn_readout_loss_evaluate(dn_readout_loss *loss);

#endif
