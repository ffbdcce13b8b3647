/* create.c: a reservoir from default configurations and the caller's overrides. */
#include "model/instance_draw.h"
#include "physics/configuration.h"
#include "reservoir/engine/default_config.h"
#include "reservoir/network/network_backend.h"
#include "reservoir/studies/reservoir_storage.h"
#include "reservoir/tasks/task.h"

static dn_status add_models(const dn_reservoir_options *options, const dn_task *task,
                            dn_reservoir_storage *storage, dn_error *err) {
    const size_t node_count = options->node_count;
    const dn_encoding encoding = options->encoding               ? options->encoding
                                 : options->coupling_gain.is_set ? DN_ENCODE_COUPLED
                                 : options->pulse_widths.count   ? DN_ENCODE_PULSE_WIDTH
                                                                 : DN_ENCODE_DEFAULT;
    size_t model_count = 0;
    while (model_count < DN_MAX_DEVICE_ARRAYS && options->models[model_count])
        model_count++;
    if (node_count && node_count < model_count)
        return dn_fail(err, DN_ERR_ARG,
                       "options.node_count=%zu is the total, and is too few for %zu devices",
                       node_count, model_count);
    bool has_cycles = false;
    for (size_t i = 0; i < model_count; i++) {
        DN_TRY(dn_model_draw_instances(options->models[i], options->uses_typical_device,
                                       options->is_stochastic, &storage->models[i], err));
        const dn_model *model = storage->models[i] ? storage->models[i] : options->models[i];
        has_cycles |= model->variation.info.has_seed_state;
        DN_TRY(dn_reservoir_append_devices(
            &storage->reservoir, model, task, encoding,
            node_count / model_count + (i < node_count % model_count), err));
    }
    return options->is_stochastic && !has_cycles ? dn_fail_without_cycles(err) : DN_OK;
}

static dn_status add_network(const dn_reservoir_options *options, const dn_task *task,
                             dn_reservoir_storage *storage, dn_error *err) {
    if (options->models[0])
        return dn_fail(err, DN_ERR_ARG,
                       "options.network and options.models are mutually exclusive");
    DN_TRY(dn_create_network_factory(options->network,
                                     options->probes ? options->probes : "voltages",
                                     &storage->arena, &storage->factory, err));
    /* Without a mask, more channels than ports would require several passes. */
    const bool needs_mask =
        !options->encoding && task->dataset.channel_count > storage->factory.port_count;
    return dn_reservoir_add_backend(&storage->reservoir, &storage->factory,
                                    needs_mask ? DN_ENCODE_MASK : options->encoding, err);
}

static void override_array(const dn_reservoir_options *options, dn_device_array *array) {
    if (options->read_line_count)
        array->read_line_count = options->read_line_count;
    if (options->slot_count)
        array->slot_count = options->slot_count;
    if (options->read_count)
        array->read_count = options->read_count;
    array->converter_bits = options->converter_bits;
    if (options->has_feature)
        array->feature = options->feature;

    if (options->offsets.count)
        array->offsets = options->offsets;
    if (options->time_scales.count)
        array->time_scales = options->time_scales;
    if (options->pulse_widths.count)
        array->time_scales.count = options->pulse_widths.count;
    for (size_t i = 0; i < options->pulse_widths.count && i < DN_MAX_PROFILE_VALUES; i++)
        array->time_scales.values[i] = array->step_duration / options->pulse_widths.values[i];
}

static void apply_overrides(const dn_reservoir_options *options, dn_reservoir *reservoir) {
    const dn_optional_number overrides[DN_HYPERPARAMETER_COUNT] = {
        [DN_HYPERPARAMETER_STEP] = options->step_duration,
        [DN_HYPERPARAMETER_DUTY] = options->duty_cycle,
        [DN_HYPERPARAMETER_LOW] = options->low_level,
        [DN_HYPERPARAMETER_HIGH] = options->high_level,
        [DN_HYPERPARAMETER_OFFSET] = options->offset,
        [DN_HYPERPARAMETER_VARIATION] = options->variation,
        [DN_HYPERPARAMETER_READ_NOISE] = options->read_noise,
        [DN_HYPERPARAMETER_COUPLING] = options->coupling_gain,
        [DN_HYPERPARAMETER_REST] = options->rest_level};
    for (dn_hyperparameter i = 0; i < DN_HYPERPARAMETER_COUNT; i++) {
        reservoir->is_fixed[i] = overrides[i].is_set;
        if (overrides[i].is_set)
            dn_reservoir_set_hyperparameter(reservoir, i, overrides[i].value);
    }
    reservoir->is_fixed[DN_HYPERPARAMETER_OFFSET] |= options->offsets.count > 0;
    reservoir->is_fixed[DN_HYPERPARAMETER_STEP] |= options->pulse_widths.count > 0;
    for (size_t i = 0; i < reservoir->array_count; i++)
        override_array(options, &reservoir->arrays[i]);
    if (options->segment_count)
        reservoir->segment_count = options->segment_count;
    if (options->penalty)
        reservoir->uses_l1_penalty = options->penalty == DN_PENALTY_L1;
    reservoir->has_regularization = options->regularization.is_set;
    reservoir->regularization = options->regularization.value;
}

/* Mohamed et al. drive the WOx memristor far beyond the bounds of its state, and omit those. */
static dn_status select_published_models(dn_reservoir_storage *storage, dn_error *err) {
    for (size_t i = 0; i < storage->reservoir.array_count; i++) {
        dn_device_array *array = &storage->reservoir.arrays[i];
        if (!dn_has_mohamed_preset(array))
            continue;
        DN_TRY(
            dn_model_select_default_choice(array->model, "clamp", "off", &storage->models[i], err));
        if (storage->models[i])
            array->model = storage->models[i];
    }
    return DN_OK;
}

static dn_status configure_reservoir(const dn_reservoir_options *options, const dn_task *task,
                                     dn_reservoir_storage *storage, dn_error *err) {
    dn_reservoir *reservoir = &storage->reservoir;
    DN_TRY(options->network ? add_network(options, task, storage, err)
                            : add_models(options, task, storage, err));
    DN_TRY(select_published_models(storage, err));
    apply_overrides(options, reservoir);
    for (size_t i = 0; i < reservoir->array_count; i++)
        DN_TRY(dn_reservoir_complete_drive(reservoir, i, task, err));
    return DN_OK;
}

dn_status dn_reservoir_create(const dn_reservoir_options *options, const dn_task *task,
                              dn_reservoir **out, dn_error *err) {
    *out = NULL;
    dn_reservoir_storage *storage = calloc(1, sizeof *storage);
    if (!storage)
        return dn_fail_out_of_memory(err);
    const dn_status status = configure_reservoir(options, task, storage, err);
    if (status != DN_OK) {
        dn_reservoir_destroy(&storage->reservoir);
        return status;
    }
    *out = &storage->reservoir;
    return DN_OK;
}

void dn_reservoir_destroy(dn_reservoir *reservoir) {
    dn_reservoir_storage *storage = (dn_reservoir_storage *)reservoir;
    if (!storage)
        return;
    for (size_t i = 0; i < DN_MAX_DEVICE_ARRAYS; i++)
        dn_model_destroy(storage->models[i]);
    dn_arena_free(&storage->arena);
    free(storage);
}
