/* cycle_model.h: a dn_cycle_process as states of a model. */
#ifndef DN_MODEL_CYCLE_MODEL_H
#define DN_MODEL_CYCLE_MODEL_H

#include "model/model.h"

/* The offsets of the added states. */
enum {
    DN_CYCLE_STATE_SEED,
    DN_CYCLE_STATE_COUNTERS, /* of the forward and the reverse half cycles */
    DN_CYCLE_STATE_SCORES = DN_CYCLE_STATE_COUNTERS + 2,
    DN_CYCLE_STATE_PREVIOUS_SCORES = DN_CYCLE_STATE_SCORES + DN_CYCLE_LATENT_COUNT,
    DN_CYCLE_STATE_COUNT = DN_CYCLE_STATE_PREVIOUS_SCORES + DN_CYCLE_LATENT_COUNT
};

/* Adds model->variation.cycles to a model with the exponential stepper. */
dn_status dn_create_cycle_model(const dn_model *model, dn_model **out, dn_error *err);

#endif
