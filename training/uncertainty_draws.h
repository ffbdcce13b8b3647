/* uncertainty_draws.h: sampling a trained model's parameters from their posterior. */
#ifndef DN_TRAINING_UNCERTAINTY_DRAWS_H
#define DN_TRAINING_UNCERTAINTY_DRAWS_H

#include "training/context.h"

/* Stores draws in the model of `training`, which has been evaluated. Stores none if the model is
 * too large or its Hessian is not finite. */
dn_status dn_store_parameter_draws(const dn_training_context *training, dn_error *err);

#endif
