/* instance_draw.c: selecting the variation of a model's instances, and their seeds. */
#include "model/instance_draw.h"

#include "base/random.h"
#include "dynode/error.h"

dn_status dn_model_draw_instances(const dn_model *model, bool uses_typical_device,
                                  bool is_stochastic, dn_model **out, dn_error *err) {
    const dn_variation_info *info = &model->variation.info;
    const dn_draw_options options = {.draw_device = !uses_typical_device && info->device_count > 0,
                                     .is_stochastic = is_stochastic && info->cycle_count > 0,
                                     .is_per_instance = true};
    *out = NULL;
    return !dn_has_drawn_states(model) && (options.draw_device || options.is_stochastic)
               ? dn_model_draw(model, &options, out, err)
               : DN_OK;
}

dn_status dn_fail_without_cycles(dn_error *err) {
    return dn_fail(
        err, DN_ERR_ARG,
        "options.is_stochastic requires a device whose model was fitted with that option");
}

uint64_t dn_derive_instance_seed(uint64_t seed, size_t index) {
    dn_random random = dn_random_create_stream(seed, DN_SEED_PERIOD);
    return (dn_random_draw_index(&random, DN_SEED_PERIOD) + index) % DN_SEED_PERIOD;
}
