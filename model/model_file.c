/* model_file.c: the model file's format. Each function both writes and reads its part. */
#include "model/model_file.h"

#include "base/checksum.h"
#include "datasets/checksum_trailer.h"
#include "dynode/error.h"
#include "model/uncertainty_file.h"
#include "model/validate.h"
#include "model/variation_file.h"

#include <string.h>

static const char FORMAT[] = "dynode model";
enum { FORMAT_VERSION = 2, MAX_MODEL_COUNT = 64 };

/* Keys are part of the stored format: they never follow the name of a struct member. */
#define SERIALIZE_STRING(group, key, member)                                                       \
    dn_serialize_string(s, group, key, member, sizeof(member))
#define SERIALIZE_DOUBLE(group, key, member) dn_serialize_double(s, group, key, &(member))
#define SERIALIZE_UINT64(group, key, member) dn_serialize_uint64(s, group, key, &(member))
#define SERIALIZE_COUNT(group, key, member, limit)                                                 \
    ((member) = (__typeof__(member))dn_serialize_count(s, group, key, member, limit))
#define SERIALIZE_ENUM(group, key, member, names)                                                  \
    ((member) = dn_serialize_enum(s, group, key, (int)(member), names, DN_ARRAY_LENGTH(names)))
#define SERIALIZE_DOUBLES(group, key, items, count, member)                                        \
    dn_serialize_double_array(s, group, key, &(items)->member, count, sizeof *(items))
#define SERIALIZE_INTS(group, key, items, count, member)                                           \
    dn_serialize_int_array(s, group, key, &(items)->member, count, sizeof *(items))

static void serialize_signal(dn_serializer *s, hid_t group, dn_label *label, dn_scaling *scaling) {
    SERIALIZE_STRING(group, "name", label->name);
    SERIALIZE_STRING(group, "unit", label->unit);
    SERIALIZE_DOUBLE(group, "offset", scaling->offset);
    SERIALIZE_DOUBLE(group, "scale", scaling->scale);
}

static void serialize_signals(dn_serializer *s, hid_t parent, dn_model *model) {
    dn_model_info *info = &model->info;
    SERIALIZE_COUNT(parent, "input_count", info->signals.input_count, DN_MAX_SIGNALS);
    SERIALIZE_COUNT(parent, "output_count", info->signals.output_count, DN_MAX_SIGNALS);
    for (size_t i = 0; i < info->signals.input_count; i++) {
        DN_SCOPED_HID group = dn_serialize_group(s, parent, "input%zu", i);
        serialize_signal(s, group, &info->signals.inputs[i], &model->input_scalings[i]);
        SERIALIZE_DOUBLE(group, "low", info->inputs[i].minimum);
        SERIALIZE_DOUBLE(group, "high", info->inputs[i].maximum);
        SERIALIZE_DOUBLE(group, "slope", info->inputs[i].max_slew_rate);
    }
    for (size_t i = 0; i < info->signals.output_count; i++) {
        DN_SCOPED_HID group = dn_serialize_group(s, parent, "output%zu", i);
        serialize_signal(s, group, &info->signals.outputs[i], &model->output_scalings[i]);
        SERIALIZE_DOUBLE(group, "low", info->outputs[i].minimum);
        SERIALIZE_DOUBLE(group, "high", info->outputs[i].maximum);
        SERIALIZE_DOUBLE(group, "noise", info->outputs[i].noise_rms);
        SERIALIZE_DOUBLE(group, "residual", info->outputs[i].residual_rms);
        SERIALIZE_DOUBLE(group, "knee", info->outputs[i].asinh_scale);
    }
}

static void serialize_timing(dn_serializer *s, hid_t parent, dn_model *model) {
    static const char *const interpolation_names[] = {"default", "linear", "hold"};
    DN_SCOPED_HID group = dn_serialize_group(s, parent, "timing");
    SERIALIZE_DOUBLE(group, "time_unit", model->time_unit);
    SERIALIZE_COUNT(group, "taps", model->timing.tap_count, DN_MAX_TAPS);
    SERIALIZE_COUNT(group, "stride", model->timing.tap_stride, DN_MAX_STRIDE);
    SERIALIZE_DOUBLE(group, "grid", model->timing.grid_interval);
    SERIALIZE_COUNT(group, "substeps", model->timing.substep_count, DN_MAX_SUBSTEPS);
    SERIALIZE_DOUBLE(group, "fine_step", model->timing.min_step);
    SERIALIZE_DOUBLE(group, "coarse_step", model->timing.max_step);
    SERIALIZE_ENUM(group, "between", model->info.input_interpolation, interpolation_names);
    SERIALIZE_DOUBLE(group, "shortest_step", model->info.min_sample_interval);
    SERIALIZE_DOUBLE(group, "longest_step", model->info.max_sample_interval);
    SERIALIZE_COUNT(group, "warmup", model->info.warmup_sample_count, SIZE_MAX);
}

static void serialize_provenance(dn_serializer *s, hid_t parent, dn_model_info *info) {
    DN_SCOPED_HID scores = dn_serialize_group(s, parent, "scores");
    SERIALIZE_DOUBLE(scores, "training", info->scores.training);
    SERIALIZE_DOUBLE(scores, "held_out", info->scores.held_out);
    SERIALIZE_DOUBLE(scores, "constant", info->scores.constant_baseline);
    SERIALIZE_DOUBLE(scores, "memoryless", info->scores.memoryless_baseline);
    SERIALIZE_DOUBLE(scores, "held_out_decades", info->scores.held_out_decades);
    DN_SCOPED_HID provenance = dn_serialize_group(s, parent, "origin");
    SERIALIZE_STRING(provenance, "optimizer", info->provenance.optimizer);
    SERIALIZE_STRING(provenance, "settings", info->provenance.hyperparameters);
    SERIALIZE_STRING(provenance, "sources", info->provenance.source_names);
    SERIALIZE_UINT64(provenance, "data_checksum", info->provenance.data_checksum);
    SERIALIZE_UINT64(provenance, "seed", info->provenance.seed);
    SERIALIZE_UINT64(provenance, "samples", info->provenance.sample_count);
    SERIALIZE_UINT64(provenance, "iterations", info->provenance.iteration_count);
    SERIALIZE_UINT64(provenance, "planned_iterations", info->provenance.planned_iteration_count);
}

/* Operations are stored as indices into a list of names, so that dn_op_code can be reordered. */
static void serialize_op_codes(dn_serializer *s, hid_t group, dn_graph *graph) {
    DN_SCOPED_ARENA(arena);
    char names[1024] = "";
    for (dn_op_code code = 0; code < DN_OP_COUNT; code++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s ", dn_op_get_name(code));
    dn_serialize_string(s, group, "names", names, sizeof names);
    int *indices = DN_NEW(&arena, int, graph->op_count);
    dn_op_code *codes = DN_NEW(&arena, dn_op_code, sizeof names);
    if (arena.failed) {
        s->status = dn_fail_out_of_memory(s->err);
        return;
    }
    int name_count = 0;
    for (char *rest, *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        while (codes[name_count] < DN_OP_COUNT &&
               strcmp(name, dn_op_get_name(codes[name_count])) != 0)
            codes[name_count]++;
        name_count++;
    }
    for (size_t i = 0; i < graph->op_count; i++)
        indices[i] = (int)graph->ops[i].code;
    dn_serialize_int_array(s, group, "code", indices, graph->op_count, sizeof(int));
    for (size_t i = 0; i < graph->op_count; i++)
        if (indices[i] >= 0 && indices[i] < name_count && codes[indices[i]] < DN_OP_COUNT)
            graph->ops[i].code = codes[indices[i]];
        else
            dn_serializer_fail(s, "operation %zu has an unknown operation code", i);
}

static void serialize_operations(dn_serializer *s, hid_t group, dn_graph *graph) {
    size_t count = dn_serialize_count(s, group, "op_count", graph->op_count, DN_MAX_OPS);
    while (graph->op_count < count && !graph->failed)
        dn_graph_append_op(graph, (dn_op){0});
    SERIALIZE_COUNT(group, "slot_count", graph->slot_count, DN_MAX_SLOTS);
    SERIALIZE_COUNT(group, "param_count", graph->parameter_count, DN_MAX_PARAMS);
    if (graph->op_count == 0)
        return;
    serialize_op_codes(s, group, graph);
    SERIALIZE_INTS(group, "out", graph->ops, graph->op_count, out);
    SERIALIZE_INTS(group, "width", graph->ops, graph->op_count, width);
    SERIALIZE_INTS(group, "a", graph->ops, graph->op_count, a);
    SERIALIZE_INTS(group, "b", graph->ops, graph->op_count, b);
    SERIALIZE_INTS(group, "c", graph->ops, graph->op_count, c);
    SERIALIZE_INTS(group, "inner", graph->ops, graph->op_count, inner);
    SERIALIZE_INTS(group, "offset", graph->ops, graph->op_count, offset);
    SERIALIZE_DOUBLES(group, "value", graph->ops, graph->op_count, value);
}

static void serialize_value(dn_serializer *s, hid_t group, const char *name, dn_value *value) {
    char key[DN_IDENTIFIER_SIZE];
    snprintf(key, sizeof key, "%s_slot", name);
    value->slot = (int)dn_serialize_count(s, group, key, value->slot, DN_MAX_SLOTS);
    snprintf(key, sizeof key, "%s_width", name);
    value->width = (int)dn_serialize_count(s, group, key, value->width, DN_MAX_SLOTS);
}

static void serialize_equations(dn_serializer *s, hid_t parent, dn_model *model) {
    static const char *const steppers[DN_STEPPER_COUNT] = {"rk38", "exponential", "stiff"};
    dn_system *system = &model->system;
    DN_SCOPED_HID group = dn_serialize_group(s, parent, "equations");
    serialize_operations(s, group, &system->graph);
    SERIALIZE_ENUM(group, "stepper", system->stepper, steppers);
    SERIALIZE_COUNT(group, "states_are_taps", model->states_are_taps, 1);
    serialize_value(s, group, "state", &system->state);
    serialize_value(s, group, "drive", &system->inputs);
    serialize_value(s, group, "slope", &system->input_slope);
    serialize_value(s, group, "rate", &system->derivative);
    serialize_value(s, group, "output", &system->output);
    serialize_value(s, group, "target", &system->steady_state);
    serialize_value(s, group, "log_speed", &system->log_rate);
    serialize_value(s, group, "lower", &system->lower_bound);
    serialize_value(s, group, "upper", &system->upper_bound);
    serialize_value(s, group, "charge", &model->charge);
    serialize_value(s, group, "conduction", &model->conduction);
}

static void serialize_named_parameters(dn_serializer *s, hid_t parent, dn_model *model) {
    dn_model_info *info = &model->info;
    size_t count = info->parameters ? info->parameter_count : 0;
    count = dn_serialize_count(s, parent, "named_parameters", count, info->parameter_count);
    if (count == 0)
        return;
    if (!s->is_writing)
        info->parameters = DN_NEW(&model->arena, dn_parameter, info->parameter_count);
    if (!info->parameters)
        s->status = dn_fail_out_of_memory(s->err);
    for (size_t i = 0; i < count && s->status == DN_OK; i++) {
        DN_SCOPED_HID group = dn_serialize_group(s, parent, "parameter%zu", i);
        dn_parameter *parameter = (dn_parameter *)&info->parameters[i];
        SERIALIZE_STRING(group, "name", parameter->name);
        SERIALIZE_STRING(group, "unit", parameter->unit);
        SERIALIZE_STRING(group, "status", parameter->status);
        SERIALIZE_DOUBLE(group, "value", parameter->value);
        SERIALIZE_DOUBLE(group, "standard_error", parameter->standard_error);
    }
}

static void serialize_equation_text(dn_serializer *s, hid_t group, dn_model *model) {
    const size_t length = dn_serialize_count(
        s, group, "equation_length", model->equation_text ? strlen(model->equation_text) : 0,
        DN_MAX_EQUATION_TEXT_SIZE);
    if (length > 0 && !s->is_writing &&
        !(model->equation_text = DN_NEW(&model->arena, char, length + 1)))
        s->status = dn_fail_out_of_memory(s->err);
    if (length > 0)
        dn_serialize_string(s, group, "equation_text", (char *)model->equation_text, length + 1);
}

/* A model of format 1 lacks these keys, in a model file and in a reservoir file alike. */
static void serialize_format2_keys(dn_serializer *s, hid_t parent, dn_model *model) {
    static const char *const evidence_names[] = {"assumed", "data", "user"};
    if (s->status != DN_OK || (!s->is_writing && !dn_hdf5_has_attribute(parent, "equation_length")))
        return;
    dn_model_info *info = &model->info;
    serialize_equation_text(s, parent, model);
    SERIALIZE_DOUBLE(parent, "correction_fraction", info->correction_fraction);
    SERIALIZE_DOUBLE(parent, "drain_bias", info->drain_bias);
    SERIALIZE_ENUM(parent, "drain_bias_evidence", info->drain_bias_evidence, evidence_names);
    SERIALIZE_ENUM(parent, "retention_evidence", info->retention_evidence, evidence_names);
    SERIALIZE_COUNT(parent, "is_speed_assumed", info->is_speed_assumed, 1);
    DN_SCOPED_HID setup = dn_serialize_group(s, parent, "setup");
    SERIALIZE_DOUBLE(setup, "min_current", info->setup.min_current);
    SERIALIZE_DOUBLE(setup, "max_current", info->setup.max_current);
    SERIALIZE_DOUBLE(setup, "current_offset", info->setup.current_offset);
    SERIALIZE_DOUBLE(setup, "stray_capacitance", info->setup.stray_capacitance);
    if (s->is_writing || dn_hdf5_has_attribute(setup, "voltage_noise")) {
        SERIALIZE_DOUBLE(setup, "voltage_noise", info->setup.voltage_noise);
        SERIALIZE_COUNT(parent, "has_wear_state", model->has_wear_state, 1);
    }
    dn_serialize_uncertainty_record(s, parent, model);
    dn_serialize_variation_record(s, parent, model);
}

static void serialize_model(dn_serializer *s, hid_t file, size_t index, dn_model *model) {
    static const char *const terminal_names[] = {"signal", "two-terminal", "transistor"};
    DN_SCOPED_HID group = dn_serialize_group(s, file, "model%zu", index);
    dn_model_info *info = &model->info;
    SERIALIZE_STRING(group, "form", info->structure_name);
    SERIALIZE_STRING(group, "structure", info->description);
    SERIALIZE_ENUM(group, "terminals", info->terminals, terminal_names);
    serialize_signals(s, group, model);
    serialize_timing(s, group, model);
    serialize_provenance(s, group, info);
    serialize_equations(s, group, model);
    if (s->status == DN_OK && !s->is_writing)
        s->status = dn_model_allocate_arrays(model, s->err);
    if (s->status != DN_OK)
        return;
    dn_serialize_double_array(s, group, "weights", model->params, info->parameter_count,
                              sizeof(double));
    serialize_named_parameters(s, group, model);
    DN_SCOPED_HID states = dn_serialize_group(s, group, "states");
    SERIALIZE_DOUBLES(states, "initial", model->states, info->state_count, initial);
    SERIALIZE_DOUBLES(states, "low", model->states, info->state_count, minimum);
    SERIALIZE_DOUBLES(states, "high", model->states, info->state_count, maximum);
    SERIALIZE_COUNT(states, "start_count", model->training_initial_state_count,
                    DN_MAX_TRAINING_INITIAL_STATES);
    for (size_t i = 0; i < model->training_initial_state_count; i++) {
        char name[DN_IDENTIFIER_SIZE];
        snprintf(name, sizeof name, "start%zu", i);
        dn_serialize_double_array(s, states, name, &model->states->training_initial_values[i],
                                  info->state_count, sizeof *model->states);
    }
    serialize_format2_keys(s, group, model);
    const char *validation_error = s->status == DN_OK ? dn_validate_model(model) : NULL;
    if (validation_error)
        dn_serializer_fail(s, "model%zu: %s", index, validation_error);
}

void dn_serializer_write_model(dn_serializer *s, hid_t parent, size_t index,
                               const dn_model *model) {
    DN_SCOPED_MODEL copy = NULL; /* the macros assign to members in both directions */
    if (s->status == DN_OK)
        s->status = dn_model_copy(model, &copy, s->err);
    if (copy)
        serialize_model(s, parent, index, copy);
}

dn_model *dn_serializer_read_model(dn_serializer *s, hid_t parent, size_t index) {
    dn_model *model = dn_model_create("", &(dn_signals){0});
    if (model)
        serialize_model(s, parent, index, model);
    else
        s->status = dn_fail_out_of_memory(s->err);
    return model;
}

static dn_status write_file(hid_t file, const void *context, dn_error *err) {
    dn_serializer serializer = {.is_writing = true, .err = err, .checksum = DN_CHECKSUM_INITIAL};
    DN_TRY(dn_hdf5_write_string_attribute(file, "format", FORMAT, err));
    DN_TRY(dn_hdf5_write_string_attribute(file, "written_by", "dynode " DN_VERSION, err));
    dn_serialize_count(&serializer, file, "format_version", FORMAT_VERSION, FORMAT_VERSION);
    size_t count = 0;
    for (const dn_model *model = context; model; model = model->next_member)
        dn_serializer_write_model(&serializer, file, count++, model);
    DN_TRY(serializer.status);
    DN_TRY(dn_hdf5_write_scalar_attribute(file, "checksum", H5T_NATIVE_UINT64, &serializer.checksum,
                                          err));
    dn_serialize_count(&serializer, file, "model_count", count, MAX_MODEL_COUNT);
    return serializer.status;
}

dn_status dn_model_save(const dn_model *model, const char *path, dn_error *err) {
    return dn_hdf5_write_file_with_checksum(path, write_file, model, err);
}

static dn_status check_format(hid_t file, void *context, dn_error *err) {
    (void)context;
    char format[DN_IDENTIFIER_SIZE];
    const bool has_format_name =
        dn_hdf5_read_string_attribute(file, "format", format, sizeof format, NULL) == DN_OK &&
        strcmp(format, FORMAT) == 0;
    if (!has_format_name &&
        !dn_hdf5_has_attribute(file, "model_count")) /* "format" may be damaged */
        return dn_fail(err, DN_ERR_DATA, "is not a model file; `dynode fit` writes those");
    return DN_OK;
}

static dn_status read_models(dn_serializer *s, hid_t file, dn_model **link) {
    dn_serializer unchecksummed = *s;
    uint64_t expected = 0;
    dn_serialize_uint64(&unchecksummed, file, "checksum", &expected);
    size_t count = dn_serialize_count(&unchecksummed, file, "model_count", 0, MAX_MODEL_COUNT);
    DN_TRY(unchecksummed.status);
    for (size_t i = 0; i < count && s->status == DN_OK; i++)
        if ((*link = dn_serializer_read_model(s, file, i)))
            link = &(*link)->next_member;
    if (count == 0 || s->checksum != expected)
        dn_serializer_fail(s, "its content does not match its checksum");
    return s->status;
}

static dn_status read_file(hid_t file, void *context, dn_error *err) {
    DN_TRY(check_format(file, NULL, err));
    DN_TRY(dn_hdf5_check_trailer(file, err));
    dn_error cause;
    dn_serializer serializer = {.err = &cause, .checksum = DN_CHECKSUM_INITIAL};
    size_t version = dn_serialize_count(&serializer, file, "format_version", 0, SIZE_MAX);
    if (version > FORMAT_VERSION)
        return dn_fail(err, DN_ERR_DATA,
                       "has format version %zu, from a newer dynode; this one reads up to version "
                       "%d. Upgrade dynode to open it",
                       version, FORMAT_VERSION);
    dn_status status = read_models(&serializer, file, context);
    if (status != DN_OK)
        dn_set_error(err, status, "the model file is damaged: %s", cause.message);
    return status;
}

dn_status dn_model_load(const char *path, dn_model **out, dn_error *err) {
    *out = NULL;
    DN_SCOPED_MODEL model = NULL;
    DN_TRY(dn_hdf5_read_file(path, read_file, &model, err));
    *out = dn_model_move(&model);
    return DN_OK;
}

bool dn_is_model_file(const char *path) {
    return dn_verify_checksum_trailer(path) == DN_TRAILER_MISMATCH ||
           dn_hdf5_read_file(path, check_format, NULL, NULL) == DN_OK;
}
