/* uncertainty.h: filling a trained model's dn_uncertainty_record. */
#ifndef DN_TRAINING_UNCERTAINTY_H
#define DN_TRAINING_UNCERTAINTY_H

#include "training/finalize.h"

/* Requires the model's scores. Only the best model of an ensemble needs a residual variance and
 * parameter draws. */
dn_status dn_store_uncertainty(const dn_training_data *data, const dn_trained_model *result,
                               bool is_best, dn_error *err);

#endif
