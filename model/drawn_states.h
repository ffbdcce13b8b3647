/* drawn_states.h: the states that dn_model_draw adds, for code that treats them differently from
 * those of the device. They follow the device's states. */
#ifndef DN_MODEL_DRAWN_STATES_H
#define DN_MODEL_DRAWN_STATES_H

#include "model/model.h"

/* The number of the device's states, which is the index of the first drawn state. */
int dn_count_device_states(const dn_model *model);

static inline bool dn_has_drawn_states(const dn_model *model) {
    return model->variation.info.has_latent_states || model->variation.info.has_seed_state;
}

/* Whether the state is a latent value or the seed, whose derivative is always 0. */
bool dn_is_constant_drawn_state(const dn_model *model, int state_index);

/* Records the initial values that dn_model_draw_state gives the drawn states, for a scalar `seed`
 * in [0, DN_SEED_PERIOD). */
dn_value dn_record_drawn_states(dn_graph *graph, const dn_model *model, dn_value seed);

#endif
