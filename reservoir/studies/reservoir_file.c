/* reservoir_file.c: the HDF5 file of a trained reservoir, described once for both directions. */
#include "base/checksum.h"
#include "dynode/error.h"
#include "model/model_file.h"
#include "reservoir/engine/coupling.h"
#include "reservoir/engine/device_array.h"
#include "reservoir/engine/validate.h"
#include "reservoir/network/network_serializer.h"
#include "reservoir/studies/file_format.h"
#include "reservoir/studies/result.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define FORMAT "dynode reservoir"
enum { FORMAT_VERSION = 2, MAX_CHANNELS = 1024, MAX_OUTPUTS = 1000, MAX_SAMPLE_RATE = 1000000 };

/* Keys are part of the stored format: they never follow the name of a struct member. */
#define SERIALIZE_DOUBLE(group, key, member) dn_serialize_double(serializer, group, key, &(member))
#define SERIALIZE_COUNT(group, key, member, limit)                                                 \
    ((member) = (__typeof__(member))dn_serialize_count(serializer, group, key, member, limit))
#define SERIALIZE_ENUM(group, key, member, names)                                                  \
    ((member) =                                                                                    \
         dn_serialize_enum(serializer, group, key, (int)(member), names, DN_ARRAY_LENGTH(names)))

static void serialize_profile(dn_serializer *serializer, hid_t parent, const char *name,
                              dn_node_profile *profile) {
    DN_SCOPED_HID group = dn_serialize_group(serializer, parent, "%s", name);
    SERIALIZE_COUNT(group, "count", profile->count, DN_MAX_PROFILE_VALUES);
    if (profile->count)
        dn_serialize_double_array(serializer, group, "values", profile->values, profile->count,
                                  sizeof(double));
}

static void serialize_coupling(dn_serializer *serializer, hid_t parent, dn_device_array *array,
                               dn_task *task) {
    DN_SCOPED_HID group = dn_serialize_group(serializer, parent, "coupling");
    SERIALIZE_DOUBLE(group, "gain", array->coupling_gain);
    SERIALIZE_DOUBLE(group, "input_gain", array->input_gain);
    SERIALIZE_COUNT(group, "bits", array->converter_bits, SIZE_MAX);
    if (!dn_serialize_count(serializer, group, "is_trained", array->coupling != NULL, 1))
        return;
    dn_coupling coupling =
        array->coupling ? *array->coupling : (dn_coupling){task->dataset.channel_count};
    SERIALIZE_COUNT(group, "features", coupling.feature_count, DN_MAX_COUPLED_FEATURES);
    SERIALIZE_DOUBLE(group, "reading_low", coupling.reading_range.minimum);
    SERIALIZE_DOUBLE(group, "reading_high", coupling.reading_range.maximum);
    const size_t weight_count = dn_coupling_count_sources(&coupling) * coupling.feature_count;
    if (!serializer->is_writing) {
        coupling.weights = DN_NEW(&task->arena, double, weight_count);
        array->coupling = dn_arena_copy(&task->arena, &coupling, 1, sizeof coupling);
    }
    if (coupling.weights)
        dn_serialize_double_array(serializer, group, "weights", coupling.weights, weight_count,
                                  sizeof(double));
}

static void serialize_array(dn_serializer *serializer, hid_t file, size_t version, size_t index,
                            dn_trained_reservoir *trained, dn_task *task) {
    DN_SCOPED_HID group = dn_serialize_group(serializer, file, "bank%zu", index);
    dn_device_array *array = &trained->reservoir.arrays[index];
    SERIALIZE_COUNT(group, "nodes", array->node_count, DN_MAX_RESERVOIR_NODES);
    SERIALIZE_COUNT(group, "lines", array->read_line_count, SIZE_MAX);
    SERIALIZE_COUNT(group, "slots", array->slot_count, SIZE_MAX);
    SERIALIZE_COUNT(group, "reads", array->read_count, SIZE_MAX);
    SERIALIZE_ENUM(group, "encoding", array->encoding, dn_encoding_names);
    SERIALIZE_ENUM(group, "feature", array->feature, dn_feature_names);
    SERIALIZE_DOUBLE(group, "low", array->low_level);
    SERIALIZE_DOUBLE(group, "high", array->high_level);
    SERIALIZE_DOUBLE(group, "rest", array->rest_level);
    SERIALIZE_DOUBLE(group, "step", array->step_duration);
    SERIALIZE_DOUBLE(group, "duty", array->duty_cycle);
    SERIALIZE_DOUBLE(group, "variation", array->variation);
    SERIALIZE_DOUBLE(group, "read_noise", array->read_noise);
    SERIALIZE_DOUBLE(group, "noise_floor", array->noise_floor);
    serialize_profile(serializer, group, "offsets", &array->offsets);
    serialize_profile(serializer, group, "time_scales", &array->time_scales);
    array->uses_fixed_steps = version < 2 || dn_serialize_count(serializer, group, "fixed_steps",
                                                                array->uses_fixed_steps, 1);
    array->varies_level_scale =
        serializer->status == DN_OK &&
        (serializer->is_writing || H5Aexists(group, "varies_level_scale") > 0) &&
        dn_serialize_count(serializer, group, "varies_level_scale", array->varies_level_scale, 1);
    if (array->encoding == DN_ENCODE_COUPLED)
        serialize_coupling(serializer, group, array, task);
    const bool is_network =
        dn_serialize_count(serializer, group, "is_network", array->backend_factory != NULL, 1);
    if (serializer->is_writing && is_network)
        dn_write_network_factory(serializer, group, array->backend_factory);
    else if (serializer->is_writing)
        dn_serializer_write_model(serializer, group, 0, array->model);
    else if (is_network)
        array->backend_factory =
            dn_read_network_factory(serializer, group, &trained->loaded_networks[index]);
    else
        array->model = trained->loaded_models[index] =
            dn_serializer_read_model(serializer, group, 0);
    array->provenance = "the saved reservoir";
}

static void serialize_labels(dn_serializer *serializer, hid_t parent, const char *role,
                             dn_label *items, size_t count) {
    for (size_t i = 0; i < count; i++) {
        DN_SCOPED_HID group = dn_serialize_group(serializer, parent, "%s%zu", role, i);
        dn_serialize_string(serializer, group, "name", items[i].name, sizeof items[i].name);
        dn_serialize_string(serializer, group, "unit", items[i].unit, sizeof items[i].unit);
    }
}

static void serialize_output_names(dn_serializer *serializer, hid_t parent, dn_task *task) {
    DN_SCOPED_HID group = dn_serialize_group(serializer, parent, "output_names");
    dn_task_dataset *dataset = &task->dataset;
    if (!serializer->is_writing)
        dataset->output_names = DN_NEW(&task->arena, const char *, dataset->output_count);
    for (size_t i = 0; dataset->output_names && i < dataset->output_count; i++) {
        char key[DN_IDENTIFIER_SIZE], name[DN_TEXT_SIZE];
        snprintf(key, sizeof key, "%zu", i);
        snprintf(name, sizeof name, "%s", serializer->is_writing ? dataset->output_names[i] : "");
        dn_serialize_string(serializer, group, key, name, sizeof name);
        if (!serializer->is_writing)
            dataset->output_names[i] = dn_arena_copy(&task->arena, name, sizeof name, 1);
    }
}

static void serialize_task(dn_serializer *serializer, hid_t file, size_t version, dn_task *task) {
    DN_SCOPED_HID group = dn_serialize_group(serializer, file, "task");
    const char *kinds[DN_TASK_KIND_COUNT];
    for (dn_task_kind kind = 0; kind < DN_TASK_KIND_COUNT; kind++)
        kinds[kind] = dn_get_task_name(kind);
    SERIALIZE_ENUM(group, "kind", task->options.kind, kinds);
    task->dataset.is_classification = task->options.kind > DN_TASK_SERIES;
    SERIALIZE_COUNT(group, "horizon", task->options.horizon, INT32_MAX);
    SERIALIZE_COUNT(group, "sample_rate", task->sample_rate, MAX_SAMPLE_RATE);
    SERIALIZE_COUNT(group, "channels", task->dataset.channel_count, MAX_CHANNELS);
    SERIALIZE_COUNT(group, "outputs", task->dataset.output_count, MAX_OUTPUTS);
    SERIALIZE_COUNT(group, "input_count", task->signals.input_count, DN_MAX_SIGNALS);
    SERIALIZE_COUNT(group, "output_count", task->signals.output_count, DN_MAX_SIGNALS);
    serialize_labels(serializer, group, "input", task->signals.inputs, task->signals.input_count);
    serialize_labels(serializer, group, "output", task->signals.outputs,
                     task->signals.output_count);
    serialize_output_names(serializer, group, task);
    if (version >= 2) {
        SERIALIZE_COUNT(group, "is_closed_loop", task->options.is_closed_loop, 1);
        SERIALIZE_DOUBLE(group, "min_sample_interval", task->sample_intervals.minimum);
        SERIALIZE_DOUBLE(group, "max_sample_interval", task->sample_intervals.maximum);
    } else if (!task->sample_rate &&
               (task->options.kind == DN_TASK_SERIES || task->options.kind == DN_TASK_CLASSIFY)) {
        task->sample_intervals = (dn_value_range){NAN, NAN};
    }
}

static void serialize_reservoir(dn_serializer *serializer, hid_t file, size_t version,
                                dn_trained_reservoir *trained, dn_task *task) {
    serialize_task(serializer, file, version, task);
    dn_serialize_uint64(serializer, file, "seed", &trained->seed);
    SERIALIZE_COUNT(file, "segments", trained->reservoir.segment_count, SIZE_MAX);
    SERIALIZE_COUNT(file, "bank_count", trained->reservoir.array_count, DN_MAX_DEVICE_ARRAYS);
    for (size_t b = 0; b < trained->reservoir.array_count; b++)
        serialize_array(serializer, file, version, b, trained, task);
    dn_linear_readout *readout = &trained->readout;
    SERIALIZE_COUNT(file, "features", readout->feature_count, DN_MAX_FEATURES);
    SERIALIZE_DOUBLE(file, "strength", readout->regularization);
    const size_t channel_count = task->dataset.channel_count;
    const size_t weight_count = (readout->feature_count + 1) * task->dataset.output_count;
    if (!serializer->is_writing) {
        trained->input_ranges = DN_NEW(&task->arena, dn_value_range, channel_count);
        readout->weights = DN_NEW(&task->arena, double, weight_count);
    }
    if (task->arena.failed) {
        serializer->status = dn_fail_out_of_memory(serializer->err);
        return;
    }
    dn_serialize_double_array(serializer, file, "input_low", &trained->input_ranges->minimum,
                              channel_count, sizeof(dn_value_range));
    dn_serialize_double_array(serializer, file, "input_high", &trained->input_ranges->maximum,
                              channel_count, sizeof(dn_value_range));
    dn_serialize_double_array(serializer, file, "weights", readout->weights, weight_count,
                              sizeof(double));
}

/* Works on copies, because the serialisers assign to the members even when writing. */
static dn_status write_file(hid_t file, const void *context, dn_error *err) {
    dn_trained_reservoir trained = *(const dn_trained_reservoir *)context;
    dn_task task = *trained.task;
    dn_serializer serializer = {.is_writing = true, .err = err, .checksum = DN_CHECKSUM_INITIAL};
    DN_TRY(dn_hdf5_write_string_attribute(file, "format", FORMAT, err));
    dn_serialize_count(&serializer, file, "format_version", FORMAT_VERSION, FORMAT_VERSION);
    serialize_reservoir(&serializer, file, FORMAT_VERSION, &trained, &task);
    DN_TRY(serializer.status);
    return dn_hdf5_write_scalar_attribute(file, "checksum", H5T_NATIVE_UINT64, &serializer.checksum,
                                          err);
}

dn_status dn_trained_reservoir_save(const dn_trained_reservoir *trained, const char *path,
                                    dn_error *err) {
    return dn_hdf5_write_file_with_checksum(path, write_file, trained, err);
}

static bool is_consistent(const dn_trained_reservoir *trained) {
    const dn_task_dataset *dataset = &trained->task->dataset;
    return dataset->channel_count && dataset->output_count && trained->readout.feature_count &&
           (!trained->task->options.is_closed_loop ||
            dataset->channel_count == dataset->output_count) &&
           dn_validate_reservoir(&trained->reservoir, dataset, NULL) == DN_OK &&
           dn_count_features(&trained->reservoir, dataset) == trained->readout.feature_count;
}

static dn_status check_format(hid_t file, void *context, dn_error *err) {
    (void)context;
    return dn_check_file_format(file, FORMAT, "a trained reservoir", err);
}

bool dn_is_reservoir_file(const char *path) {
    return dn_is_hdf5_file(path) && dn_hdf5_read_file(path, check_format, NULL, NULL) == DN_OK;
}

static dn_status read_file(hid_t file, void *context, dn_error *err) {
    dn_trained_reservoir *trained = context;
    DN_TRY(check_format(file, NULL, err));
    DN_TRY(dn_hdf5_check_trailer(file, err));
    dn_error cause;
    dn_serializer serializer = {.err = &cause, .checksum = DN_CHECKSUM_INITIAL};
    const size_t version = dn_serialize_count(&serializer, file, "format_version", 0, SIZE_MAX);
    if (version > FORMAT_VERSION)
        return dn_fail(err, DN_ERR_DATA, "is from a newer dynode; upgrade to open it");
    serialize_reservoir(&serializer, file, version, trained, trained->loaded_task);
    uint64_t computed = serializer.checksum, stored = 0;
    dn_serialize_uint64(&serializer, file, "checksum", &stored);
    if (serializer.status == DN_OK && (computed != stored || !is_consistent(trained)))
        dn_serializer_fail(&serializer, "its content does not match its checksum");
    if (serializer.status != DN_OK)
        dn_set_error(err, serializer.status, "the reservoir file is damaged: %s", cause.message);
    return serializer.status;
}

dn_status dn_trained_reservoir_load(const char *path, dn_trained_reservoir **out, dn_error *err) {
    *out = calloc(1, sizeof **out);
    if (*out)
        (*out)->task = (*out)->loaded_task = calloc(1, sizeof(dn_task));
    const dn_status status = *out && (*out)->task ? dn_hdf5_read_file(path, read_file, *out, err)
                                                  : dn_fail_out_of_memory(err);
    if (status != DN_OK) {
        dn_trained_reservoir_destroy(*out);
        *out = NULL;
    }
    return status;
}

void dn_trained_reservoir_destroy(dn_trained_reservoir *trained) {
    if (!trained)
        return;
    for (size_t b = 0; b < DN_MAX_DEVICE_ARRAYS; b++) {
        dn_model_destroy(trained->loaded_models[b]);
        dn_network_destroy(trained->loaded_networks[b]);
    }
    dn_task_destroy(trained->loaded_task);
    free(trained);
}
