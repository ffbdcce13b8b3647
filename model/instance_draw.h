/* instance_draw.h: many instances of one fitted model, each a device of its own. */
#ifndef DN_MODEL_INSTANCE_DRAW_H
#define DN_MODEL_INSTANCE_DRAW_H

#include "model/drawn_states.h"

/* Creates the per-instance result of dn_model_draw with the variation that `model` has: its
 * population unless uses_typical_device, and its cycles if is_stochastic. *out is NULL if that is
 * none, or if `model` is already such a result; otherwise the caller owns it. */
dn_status dn_model_draw_instances(const dn_model *model, bool uses_typical_device,
                                  bool is_stochastic, dn_model **out, dn_error *err);

/* The error for options.is_stochastic if no model has cycle-to-cycle variation. */
dn_status dn_fail_without_cycles(dn_error *err);

/* The seed for dn_model_draw_state of instance `index`. Up to DN_SEED_PERIOD instances differ. */
uint64_t dn_derive_instance_seed(uint64_t seed, size_t index);

#endif
