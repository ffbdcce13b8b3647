/* variation_file.c: writing and reading a dn_variation_record. */
#include "model/variation_file.h"

#include "dynode/error.h"
#include "model/cycle_model.h"

#include <math.h>

static void serialize_finite(dn_serializer *s, hid_t group, const char *name, void *values,
                             size_t byte_count) {
    double *numbers = values;
    dn_serialize_double_array(s, group, name, numbers, byte_count / sizeof(double), sizeof(double));
    for (size_t i = 0; i < byte_count / sizeof(double); i++)
        if (!isfinite(numbers[i]))
            dn_serializer_fail(s, "variation: %s[%zu] is not finite", name, i);
}

#define SERIALIZE_FINITE(key, member) serialize_finite(s, group, key, &(member), sizeof(member))
#define SERIALIZE_LIMITED(key, member, limit)                                                      \
    ((member) = (__typeof__(member))dn_serialize_count(s, group, key, member, limit))

static void serialize_devices(dn_serializer *s, hid_t group, dn_model *model) {
    dn_device_distribution *devices = &model->variation.devices;
    SERIALIZE_FINITE("device_level_offset", devices->level.offset);
    SERIALIZE_FINITE("device_level_weights", devices->level.weights);
    SERIALIZE_FINITE("factor", devices->factor);
    if (!dn_serialize_count(s, group, "has_loadings", devices->loadings != NULL, 1))
        return;
    const size_t count = model->info.parameter_count * DN_DEVICE_LATENT_COUNT;
    if (!s->is_writing && !(devices->loadings = DN_NEW(&model->arena, double, count)))
        s->status = dn_fail_out_of_memory(s->err);
    else
        serialize_finite(s, group, "loadings", devices->loadings, count * sizeof(double));
}

static void serialize_cycles(dn_serializer *s, hid_t group, dn_variation_record *record) {
    SERIALIZE_FINITE("read_noise", record->info.read_noise);
    SERIALIZE_FINITE("cycle_thresholds", record->info.cycle_thresholds);
    SERIALIZE_FINITE("cycle_level_offset", record->cycles.level.offset);
    SERIALIZE_FINITE("cycle_level_weights", record->cycles.level.weights);
    SERIALIZE_FINITE("transition", record->cycles.transition);
    SERIALIZE_FINITE("innovation", record->cycles.innovation);
    SERIALIZE_FINITE("initial_factor", record->cycles.initial_factor);
    SERIALIZE_FINITE("quantiles", record->cycles.quantiles);
}

void dn_serialize_variation_record(dn_serializer *s, hid_t parent, dn_model *model) {
    dn_variation_record *record = &model->variation;
    dn_variation_info *info = &record->info;
    if (s->status != DN_OK || (s->is_writing ? info->device_count + info->cycle_count == 0
                                             : H5Lexists(parent, "variation", H5P_DEFAULT) <= 0))
        return;
    DN_SCOPED_HID group = dn_serialize_group(s, parent, "variation");
    const size_t state_count = model->info.state_count;
    SERIALIZE_LIMITED("device_count", info->device_count, SIZE_MAX / 2);
    SERIALIZE_LIMITED("cycle_count", info->cycle_count, SIZE_MAX / 2);
    SERIALIZE_LIMITED("has_latent_states", info->has_latent_states, 1);
    SERIALIZE_LIMITED("first_latent_state", info->first_latent_state, state_count);
    SERIALIZE_LIMITED("has_seed_state", info->has_seed_state, 1);
    SERIALIZE_LIMITED("seed_state", info->seed_state, state_count);
    SERIALIZE_LIMITED("is_bipolar", record->drive.is_bipolar, 1);
    SERIALIZE_LIMITED("is_differential", record->drive.is_differential,
                      model->info.signals.input_count > 1);
    SERIALIZE_FINITE("polarity", record->drive.polarity);
    dn_serialize_double(s, group, "device_nrmse", &info->device_nrmse);
    serialize_devices(s, group, model);
    serialize_cycles(s, group, record);
    if ((info->has_latent_states && info->first_latent_state + DN_DEVICE_LATENT_COUNT !=
                                        (info->has_seed_state ? info->seed_state : state_count)) ||
        (info->has_seed_state && info->seed_state + DN_CYCLE_STATE_COUNT != state_count))
        dn_serializer_fail(s, "variation: its states are not the last of the %zu states",
                           state_count);
}
