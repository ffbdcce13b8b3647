/* neural_model.h: building an untrained model of an architecture. */
#ifndef DN_NODE_FORMS_NEURAL_MODEL_H
#define DN_NODE_FORMS_NEURAL_MODEL_H

#include "node/forms/architecture.h"
#include "training/lm_training.h"

/* The model is scaled to `data`. *priors has one entry per parameter and lives as long as *out. */
dn_status dn_build_neural_model(const dn_architecture *architecture, const dn_training_data *data,
                                dn_model **out, const dn_prior **priors, dn_error *err);

#endif
