/* open.c: opens a device by model name or file path, and applies overrides to it. */
#include "dynode/quantity.h"
#include "dynode/util/text.h"
#include "physics/equation_text.h"
#include "physics/request.h"
#include "solvers/adaptive_step.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static dn_status create_model(const dn_physics_request *request, dn_model **out, dn_error *err) {
    *out = NULL;
    DN_SCOPED_ARENA(arena);
    dn_physics_config config;
    DN_TRY(dn_parse_physics_config(request, &arena, &config, err));
    DN_TRY(dn_physics_config_validate(&config, err));
    return dn_build_physics_model(&config, NULL, NULL, out, err);
}

dn_status dn_physics_create(const char *specification, const char *const *overrides,
                            size_t override_count, dn_model **out, dn_error *err) {
    return create_model(&(dn_physics_request){specification, NULL, overrides, override_count}, out,
                        err);
}

dn_status dn_physics_create_from_text(const char *equation_text, const char *name,
                                      const char *const *overrides, size_t override_count,
                                      dn_model **out, dn_error *err) {
    return create_model(
        &(dn_physics_request){name, equation_text ? equation_text : "", overrides, override_count},
        out, err);
}

static void replace_model(dn_model **model, dn_model *replacement) {
    dn_model_destroy(*model);
    *model = replacement;
}

/* Returns whether every parameter of `rebuilt` is unchanged. */
static bool copy_standard_errors(const dn_model *stored, dn_model *rebuilt) {
    size_t unchanged_count = 0;
    for (size_t i = 0; i < rebuilt->info.parameter_count && i < stored->info.parameter_count; i++) {
        const dn_parameter *source = &stored->info.parameters[i];
        dn_parameter *target = (dn_parameter *)&rebuilt->info.parameters[i];
        if (strcmp(source->name, target->name) != 0 || stored->params[i] != target->value)
            continue;
        unchanged_count++;
        if (strcmp(source->status, target->status) == 0)
            target->standard_error = source->standard_error;
    }
    return unchanged_count == stored->info.parameter_count &&
           unchanged_count == rebuilt->info.parameter_count;
}

/* The provenance and the description of the training data stay valid under any override. The scores
 * stay valid only if `is_same_device` and the output is unchanged. */
static void copy_calibration_info(const dn_model *stored, bool is_same_device, dn_model *rebuilt) {
    const dn_model_info *source = &stored->info;
    dn_model_info *target = &rebuilt->info;
    target->provenance = source->provenance;
    for (size_t i = 0; i < source->signals.input_count && i < target->signals.input_count; i++) {
        target->signals.inputs[i] = source->signals.inputs[i];
        target->inputs[i] = source->inputs[i];
    }
    target->input_interpolation = source->input_interpolation;
    target->warmup_sample_count = source->warmup_sample_count;
    target->min_sample_interval = source->min_sample_interval;
    target->max_sample_interval = source->max_sample_interval;
    target->is_speed_assumed = source->is_speed_assumed;
    target->correction_fraction = source->correction_fraction;
    if (strcmp(source->signals.outputs[0].unit, target->signals.outputs[0].unit) != 0)
        return;
    target->setup = source->setup;
    for (size_t i = 0; i < source->signals.output_count && i < target->signals.output_count; i++) {
        target->signals.outputs[i] = source->signals.outputs[i];
        target->outputs[i] = source->outputs[i];
        target->outputs[i].residual_rms *= is_same_device;
    }
    if (is_same_device)
        target->scores = source->scores;
}

static bool has_same_choices(const dn_physics_config *a, const dn_physics_config *b) {
    bool is_same = a->is_reversed == b->is_reversed;
    for (int i = 0; i < (int)a->definition->choice_count; i++)
        is_same &=
            dn_physics_config_is_choice_active(a, i) == dn_physics_config_is_choice_active(b, i);
    return is_same;
}

/* A fitted state stays, within the new bounds, unless the equations or an override determine it. */
static dn_status copy_initial_state(const dn_model *stored, const dn_physics_config *config,
                                    dn_model *rebuilt, dn_error *err) {
    double lower_bounds[DN_MAX_PHYSICS_STATES + 1], upper_bounds[DN_MAX_PHYSICS_STATES + 1];
    DN_TRY(dn_system_compute_state_bounds(&rebuilt->system, rebuilt->params, lower_bounds,
                                          upper_bounds, err));
    for (size_t i = 0; i < config->state_count && i < stored->info.state_count; i++)
        if (isnan(config->initial_state[i]) && !config->definition->states[i].starts_at_rest)
            rebuilt->states[i].initial =
                fmin(fmax(stored->states[i].initial, lower_bounds[i]), upper_bounds[i]);
    return DN_OK;
}

/* `stored_config` is the configuration of `stored`. */
static dn_status rebuild_physics_model(const dn_model *stored,
                                       const dn_physics_config *stored_config,
                                       const char *const *overrides, size_t override_count,
                                       dn_model **out, dn_error *err) {
    dn_physics_config config = *stored_config;
    DN_SCOPED_MODEL rebuilt = NULL;
    DN_TRY(dn_physics_config_apply_overrides(&config, overrides, override_count, err));
    DN_TRY(dn_physics_config_validate(&config, err));
    DN_TRY(dn_build_physics_model(&config, NULL, NULL, &rebuilt, err));
    DN_TRY(copy_initial_state(stored, &config, rebuilt, err));
    const bool is_same_device =
        copy_standard_errors(stored, rebuilt) && has_same_choices(stored_config, &config);
    copy_calibration_info(stored, is_same_device, rebuilt);
    if (is_same_device)
        DN_TRY(dn_store_equation_text(&config, config.definition->combinations,
                                      config.definition->combination_count, rebuilt, err));
    /* A warm-up and the fixed solver keep the fitted step, unless the overrides speed the device
     * up. */
    if (isfinite(stored->timing.max_step) && isfinite(rebuilt->timing.max_step))
        rebuilt->timing.max_step =
            stored->timing.max_step *
            fmin(rebuilt->timing.max_step / dn_compute_physics_time_step(stored_config), 1);
    *out = dn_model_move(&rebuilt);
    return DN_OK;
}

dn_status dn_model_select_default_choice(const dn_model *model, const char *name, const char *value,
                                         dn_model **out, dn_error *err) {
    *out = NULL;
    DN_SCOPED_ARENA(arena);
    dn_physics_config config;
    DN_TRY(dn_recover_physics_config(model, &arena, &config, err));
    if (!dn_physics_config_has_open_choice(&config, name))
        return DN_OK;
    char override[DN_TEXT_SIZE] = "";
    dn_append(override, "", "%s=%s", name, value);
    return rebuild_physics_model(model, &config, (const char *[]){override}, 1, out, err);
}

/* A delay model cannot take a series resistor, so the best ensemble member without delays does. */
static dn_status add_resistor_to_surrogate(dn_model **model, double resistance,
                                           const dn_logger *logger, dn_error *err) {
    const dn_model *member = *model;
    size_t member_index = 0;
    for (; member->states_are_taps && member->next_member; member_index++)
        member = member->next_member;
    dn_model *transformed;
    DN_TRY(dn_model_add_series_resistor(member, resistance, &transformed, err));
    if (member_index > 0)
        dn_log_warning(logger,
                       "R_s=%s cannot be applied to the file's best model, a delay model with "
                       "held-out NRMSE %.3g; using ensemble member %zu instead (%s: %s; held-out "
                       "NRMSE %.3g)",
                       dn_format_quantity(resistance, "Ohm").text, (*model)->info.scores.held_out,
                       member_index, member->info.structure_name, member->info.description,
                       member->info.scores.held_out);
    replace_model(model, transformed);
    return DN_OK;
}

static dn_status apply_overrides(dn_model **model, const char *const *overrides,
                                 size_t override_count, const dn_logger *logger, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    dn_physics_config config;
    DN_TRY(dn_recover_physics_config(*model, &arena, &config, err));
    if (config.definition && override_count > 0) {
        dn_model *rebuilt;
        DN_TRY(rebuild_physics_model(*model, &config, overrides, override_count, &rebuilt, err));
        replace_model(model, rebuilt);
    }
    if (config.definition) {
        dn_store_characteristic_scales(config.definition, *model);
        return DN_OK;
    }
    DN_TRY(dn_physics_config_apply_overrides(&config, overrides, override_count, err));
    const double resistance = config.values[config.parameter_count];
    if (resistance > 0)
        DN_TRY(add_resistor_to_surrogate(model, resistance, logger, err));
    if (config.outputs_conductance) {
        dn_model *transformed;
        DN_TRY(dn_model_convert_to_conductance(*model, &transformed, err));
        replace_model(model, transformed);
    }
    return DN_OK;
}

/* A word with no extension or slash that names no file is treated as a misspelt model name. */
static bool looks_like_model_name(const char *specification) {
    return dn_is_physics_model_name(specification) || dn_is_equation_file_name(specification) ||
           (specification[strcspn(specification, "./:")] != '.' && !strchr(specification, '/') &&
            access(specification, F_OK) != 0);
}

bool dn_is_device_specification(const char *specification) {
    return looks_like_model_name(specification) || dn_is_model_file(specification);
}

dn_status dn_device_open(const char *specification, const char *const *overrides,
                         size_t override_count, const dn_logger *logger, dn_model **out,
                         dn_error *err) {
    if (looks_like_model_name(specification))
        return dn_physics_create(specification, overrides, override_count, out, err);
    *out = NULL;
    DN_SCOPED_MODEL model = NULL;
    DN_TRY(dn_model_load(specification, &model, err));
    DN_TRY(apply_overrides(&model, overrides, override_count, logger, err));
    *out = dn_model_move(&model);
    return DN_OK;
}
