/* default_config.c: an array's default configuration, from its model's paper or trained ranges. */
#include "reservoir/engine/default_config.h"

#include "dynode/error.h"
#include "model/model.h"
#include "reservoir/engine/backend.h"
#include "reservoir/engine/drive_search.h"
#include "reservoir/engine/features.h"
#include "reservoir/engine/step_response.h"
#include "reservoir/engine/validate.h"

#include <math.h>
#include <string.h>

enum {
    NODES_PER_CHANNEL = 11,
    COUPLED_NODE_COUNT = 50,
    DEFAULT_READ_LINES = 256,
    ANY_TASK = DN_TASK_KIND_COUNT
};

typedef struct {
    const char *structure_name, *provenance;
    int task; /* a row for a specific task replaces the ANY_TASK row */
    dn_encoding encoding;
    size_t node_count, slot_count, read_count;
    double low, high, step_duration, duty_cycle, offset;
    dn_feature_kind feature;
    dn_value_range level_bounds, step_bounds;
    double max_offset;
    dn_node_profile pulse_widths; /* seconds, per node, for pulse-width encoding */
} preset;

#define MOHAMED "Mohamed et al. 2024"
#define MEMCAPACITOR                                                                               \
    "memcapacitor", MOHAMED, .duty_cycle = 0.5, .offset = 0.138, .max_offset = 0.138,              \
                             .feature = DN_FEATURE_CAPACITANCE, .level_bounds = {-0.2, 0.2},       \
                             .step_bounds = {0.02, 1}
#define WOX                                                                                        \
    "wox", MOHAMED,                                                                                \
        .low = 0.8, .high = 1.8, .step_duration = 0.02, .duty_cycle = 1, .max_offset = 1,          \
        .feature = DN_FEATURE_CONDUCTANCE, .level_bounds = {0.8, 1.8},                             \
        .step_bounds = {1e-3, 0.04},                                                               \
        .pulse_widths = {11, {1e-3, 2e-3, 3e-3, 4e-3, 5e-3, 6e-3, 8e-3, 0.01, 0.015, 0.02, 0.04}}
#define ALAMETHICIN                                                                                \
    "alamethicin", MOHAMED,                                                                        \
        .low = 0.1, .high = 0.16, .duty_cycle = 0.9, .offset = 0.1,                                \
        .feature = DN_FEATURE_CONDUCTANCE, .max_offset = 0.1, .level_bounds = {0.1, 0.16},         \
        .step_bounds = {5e-4, 0.05},                                                               \
        .pulse_widths = {11, {5e-4, 1e-3, 2e-3, 5e-3, 8e-3, 0.01, 0.015, 0.02, 0.025, 0.04, 0.05}}
#define SEFET                                                                                      \
    .duty_cycle = 1, .offset = 1, .level_bounds = {-2, 3}, .max_offset = 1,                        \
    .step_bounds = {0.01, 10}
#define COLLOID                                                                                    \
    .duty_cycle = 1, .offset = 0.5, .level_bounds = {-5, 5}, .max_offset = 1,                      \
    .step_bounds = {0.05, 10}

static const preset presets[] = {
    {MEMCAPACITOR, .task = ANY_TASK, .low = -0.15, .high = 0.15, .step_duration = 0.2},
    {MEMCAPACITOR, .task = DN_TASK_HENON, .low = -0.2, .high = 0.2, .step_duration = 0.5,
     .node_count = 12, .read_count = 2},
    {WOX, .task = ANY_TASK, .offset = 0.2},
    {WOX, .task = DN_TASK_HENON, .offset = 0.6},
    {ALAMETHICIN, .task = ANY_TASK, .step_duration = 2e-3},
    {ALAMETHICIN, .task = DN_TASK_HENON, .step_duration = 8e-3},
    {"sefet", "assumed", ANY_TASK, .low = -1, .high = 1, .step_duration = 1, SEFET},
    {"sefet", "Gaurav et al. 2025, at assumed levels", DN_TASK_DIGITS, DN_ENCODE_BIPOLAR, .low = -2,
     .high = 3, .step_duration = 0.1, .pulse_widths = {2, {0.1, 0.05}}, SEFET},
    {"colloid", "assumed", ANY_TASK, .low = 3.5, .high = 4.5, .step_duration = 2, COLLOID},
    {"colloid", "Fortulan et al. 2024, at assumed levels", DN_TASK_DIGITS, DN_ENCODE_SPIKES,
     .node_count = 1, .slot_count = 1, .low = 1, .high = 5, .step_duration = 0.5, COLLOID},
    {"threshold", "assumed", ANY_TASK, .low = -2, .high = 2, .step_duration = 0.01, .duty_cycle = 1,
     .offset = 0.5, .feature = DN_FEATURE_CONDUCTANCE, .level_bounds = {-5, 5}, .max_offset = 2,
     .step_bounds = {1e-4, 0.1}},
    {"pedot", "assumed", ANY_TASK, .low = -5, .high = 5, .step_duration = 1, .duty_cycle = 1,
     .offset = 0.5, .feature = DN_FEATURE_CONDUCTANCE, .level_bounds = {-5, 5}, .max_offset = 1,
     .step_bounds = {0.05, 5}},
};

static const preset *find_preset(const dn_model *model, dn_task_kind task) {
    const preset *match = NULL;
    for (const preset *p = presets; p < presets + DN_ARRAY_LENGTH(presets); p++)
        if (strcmp(p->structure_name, model->info.structure_name) == 0 &&
            (p->task == ANY_TASK || p->task == (int)task))
            match = p;
    return model->info.provenance.sample_count == 0 ? match : NULL;
}

/* The trained ranges or, for a physics model that was not fitted, its characteristic scales. */
static dn_status find_drive_limits(const dn_model *model, dn_drive_limits *out, dn_error *err) {
    const dn_model_info *info = &model->info;
    const double voltage = model->characteristic_voltage, time = model->characteristic_time;
    *out = (dn_drive_limits){{info->inputs[0].minimum, info->inputs[0].maximum},
                             {info->min_sample_interval, info->max_sample_interval}};
    if (!info->provenance.sample_count && voltage > 0 && time > 0)
        *out = (dn_drive_limits){{-voltage, voltage}, {time / 1000, time / 10}};
    const double width = out->levels.maximum - out->levels.minimum;
    if (width > 0 && isfinite(width) && out->intervals.minimum > 0)
        return DN_OK;
    return dn_fail(err, DN_ERR_DATA,
                   "cannot derive a reservoir configuration: the %s model has no trained input "
                   "range or sample interval",
                   info->structure_name);
}

/* The input and the offsets each take half of the range. Bipolar levels are centred on the
 * rectification point. The step is a small fraction of the time constant, because a class is a
 * property of many consecutive frames. For a series, dn_search_default_drive replaces these. */
static dn_status derive_preset(const dn_model *model, const dn_task *task, dn_encoding encoding,
                               preset *out, dn_error *err) {
    dn_drive_limits limits;
    dn_step_response_summary response;
    DN_TRY(find_drive_limits(model, &limits, err));
    DN_TRY(dn_measure_step_response(model, &limits, &response, err));
    const double low = limits.levels.minimum, high = limits.levels.maximum;
    *out = (preset){.provenance = model->info.provenance.sample_count
                                      ? "the trained ranges"
                                      : "the model's characteristic scales",
                    .duty_cycle = 1,
                    .level_bounds = limits.levels,
                    .max_offset = high - low};
    out->encoding = encoding ? encoding : task->sample_rate ? DN_ENCODE_BIPOLAR : DN_ENCODE_OFFSETS;
    const double centre =
        out->encoding == DN_ENCODE_BIPOLAR ? response.rectification_point : (low + high) / 2;
    const double half_width = fmin(centre - low, high - centre);
    out->offset = out->encoding == DN_ENCODE_OFFSETS ? half_width / 2 : 0;
    out->low = centre - half_width + out->offset;
    out->high = centre + half_width - out->offset;
    out->step_duration = fmax(limits.intervals.minimum, 0.04 * response.time_constant);
    out->step_bounds =
        task->dataset.is_classification
            ? (dn_value_range){fmax(limits.intervals.minimum, out->step_duration / 20),
                               10 * out->step_duration}
            : (dn_value_range){limits.intervals.minimum,
                               fmax(30 * limits.intervals.maximum, response.time_constant)};
    return DN_OK;
}

static void apply_encoding(dn_device_array *array, const preset *p, dn_encoding requested) {
    static const dn_node_profile octaves = {5, {4, 2, 1, 0.5, 0.25}};
    const dn_encoding preset_encoding = p->encoding ? p->encoding : DN_ENCODE_OFFSETS;
    const dn_encoding encoding = array->encoding = requested ? requested : preset_encoding;
    if (encoding == DN_ENCODE_OFFSETS ||
        (encoding == DN_ENCODE_SPIKES && preset_encoding != encoding))
        array->offsets = (dn_node_profile){2, {-p->offset, p->offset}};
    if (encoding == DN_ENCODE_PULSE_WIDTH)
        array->time_scales = p->pulse_widths.count ? p->pulse_widths : octaves;
    if (encoding == DN_ENCODE_BIPOLAR && preset_encoding == encoding)
        array->time_scales = p->pulse_widths;
    for (size_t i = 0; i < array->time_scales.count && p->pulse_widths.count; i++)
        array->time_scales.values[i] = p->step_duration / p->pulse_widths.values[i];
    array->slot_count = encoding == preset_encoding && p->slot_count                 ? p->slot_count
                        : encoding == DN_ENCODE_MASK || encoding == DN_ENCODE_SPIKES ? 8
                        : encoding == DN_ENCODE_BIPOLAR                              ? 2
                                                                                     : 1;
}

static dn_status append_array(dn_reservoir *reservoir, const preset *p, dn_encoding encoding,
                              dn_device_array **out, dn_error *err) {
    if (reservoir->array_count == DN_MAX_DEVICE_ARRAYS)
        return dn_fail(err, DN_ERR_ARG, "a reservoir has at most %d device arrays",
                       DN_MAX_DEVICE_ARRAYS);
    reservoir->segment_count =
        reservoir->segment_count ? reservoir->segment_count : DN_DEFAULT_POOLING_SEGMENTS;
    *out = &reservoir->arrays[reservoir->array_count++];
    **out = (dn_device_array){.read_line_count = DEFAULT_READ_LINES,
                              .low_level = p->low,
                              .high_level = p->high,
                              .step_duration = p->step_duration,
                              .duty_cycle = p->duty_cycle,
                              .read_count = p->read_count ? p->read_count : 1,
                              .feature = p->feature,
                              .read_noise = DN_DEFAULT_READ_NOISE,
                              .level_bounds = p->level_bounds,
                              .offset_bounds = {-p->max_offset, p->max_offset},
                              .total_level_bounds = {-INFINITY, INFINITY},
                              .step_bounds = p->step_bounds,
                              .provenance = p->provenance};
    apply_encoding(*out, p, encoding);
    return DN_OK;
}

/* residual_rms includes model error and noise_rms includes fast signal, so the smaller one is the
 * better estimate of the noise. */
static void apply_trained_limits(dn_device_array *array) {
    const dn_output_info *output = &array->model->info.outputs[0];
    array->total_level_bounds = array->level_bounds;
    array->rest_level = fmin(fmax(0, array->low_level), array->high_level);
    array->noise_floor = fmax(0, fmin(output->noise_rms, output->residual_rms));
}

/* The levels of coupled nodes take over the range of the levels and the offsets together. */
static void apply_coupled_defaults(dn_device_array *array, const preset *p) {
    array->low_level -= p->offset;
    array->high_level += p->offset;
    if (!isfinite(array->total_level_bounds.minimum)) {
        array->level_bounds.minimum -= p->max_offset;
        array->level_bounds.maximum += p->max_offset;
    }
    array->read_count = 1;
    array->read_line_count = 0;
    array->coupling_gain = 0.6;
    array->input_gain = 0.25;
}

/* The twelfth device of Mohamed et al. is a second node with zero offset. */
static void add_zero_offset_node(dn_device_array *array) {
    const double max_offset = array->offsets.values[1];
    array->offsets = (dn_node_profile){.count = 12};
    for (int i = 0; i < 11; i++)
        array->offsets.values[i + (i > 5)] = max_offset * (i - 5) / 5;
}

/* An offset at the input of such a device would drive a current at 0 V. */
static bool is_resistive(const dn_model_info *info) {
    return info->terminals == DN_TWO_TERMINAL && strcmp(info->signals.outputs[0].unit, "F") != 0;
}

dn_status dn_reservoir_append_devices(dn_reservoir *reservoir, const dn_model *model,
                                      const dn_task *task, dn_encoding encoding, size_t node_count,
                                      dn_error *err) {
    const preset *published =
        find_preset(model, task->sample_rate ? DN_TASK_DIGITS : task->options.kind);
    preset p;
    if (published)
        p = *published;
    else
        DN_TRY(derive_preset(model, task, encoding, &p, err));
    dn_device_array *array;
    DN_TRY(append_array(reservoir, &p, encoding, &array, err));
    array->model = model;
    array->varies_level_scale = is_resistive(&model->info);
    if (model->variation.info.has_seed_state)
        array->read_noise = fmax(array->read_noise, model->variation.info.read_noise);

    const size_t default_node_count =
        task->dataset.channel_count * (task->sample_rate ? 1 : NODES_PER_CHANNEL);
    array->node_count = node_count                      ? node_count
                        : encoding == DN_ENCODE_COUPLED ? COUPLED_NODE_COUNT
                        : p.node_count                  ? p.node_count
                                                        : default_node_count;
    array->uses_fixed_steps = published && encoding != DN_ENCODE_COUPLED;
    if (!published)
        apply_trained_limits(array);
    if (encoding == DN_ENCODE_COUPLED)
        apply_coupled_defaults(array, &p);
    if (p.node_count == 12 && array->node_count == 12 && array->offsets.count)
        add_zero_offset_node(array);
    if (array->node_count == 1)
        array->time_scales.count = 0;
    reservoir->uses_l1_penalty |=
        task->dataset.is_classification && array->encoding == DN_ENCODE_SPIKES;
    return DN_OK;
}

dn_status dn_reservoir_complete_drive(dn_reservoir *reservoir, size_t index, const dn_task *task,
                                      dn_error *err) {
    dn_device_array *array = &reservoir->arrays[index];
    if (!array->model || task->dataset.is_classification ||
        find_preset(array->model, task->options.kind))
        return DN_OK;
    DN_TRY(dn_validate_reservoir(reservoir, &task->dataset, err));
    array->step_bounds.minimum *= (double)array->slot_count;
    array->step_bounds.maximum *= (double)array->slot_count;
    return dn_search_default_drive(array, reservoir->is_fixed, err);
}

bool dn_has_mohamed_preset(const dn_device_array *array) {
    return strcmp(array->provenance, MOHAMED) == 0 && array->encoding != DN_ENCODE_COUPLED;
}

dn_status dn_reservoir_add_devices(dn_reservoir *reservoir, const dn_model *model,
                                   const dn_task *task, dn_encoding encoding, size_t node_count,
                                   dn_error *err) {
    DN_TRY(dn_reservoir_append_devices(reservoir, model, task, encoding, node_count, err));
    return dn_reservoir_complete_drive(reservoir, reservoir->array_count - 1, task, err);
}

dn_status dn_reservoir_add_backend(dn_reservoir *reservoir, const dn_backend_factory *factory,
                                   dn_encoding encoding, dn_error *err) {
    if (encoding == DN_ENCODE_PULSE_WIDTH)
        return dn_fail(err, DN_ERR_ARG,
                       "options.encoding=pulse-width cannot be used with options.network");
    const double offset = fabs(factory->high_level - factory->low_level) / 4;
    const preset p = {.provenance = "the network's own drive",
                      .low = factory->low_level,
                      .high = factory->high_level,
                      .step_duration = factory->step_duration,
                      .duty_cycle = 1,
                      .offset = offset,
                      .encoding = DN_ENCODE_AMPLITUDE,
                      .max_offset = offset,
                      .level_bounds = {factory->low_level, factory->high_level},
                      .step_bounds = {factory->step_duration / 10, factory->step_duration * 10}};
    dn_device_array *array;
    DN_TRY(append_array(reservoir, &p, encoding, &array, err));
    array->backend_factory = factory;
    array->node_count = factory->port_count;
    return DN_OK;
}
