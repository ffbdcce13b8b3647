/* problem.c: the initial configuration and the fixed parameters of a new or resumed calibration. */
#include "physics/calibration/problem.h"

#include "datasets/terminals.h"
#include "dynode/util/text.h"
#include "physics/catalog.h"
#include "physics/request.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

bool dn_is_resistive_config(const dn_physics_config *config) {
    dn_physics_config probe = *config;
    DN_SCOPED_MODEL model = NULL;
    probe.outputs_conductance = true;
    return dn_build_physics_model(&probe, NULL, NULL, &model, NULL) == DN_OK;
}

static bool have_compatible_units(const dn_label *label, const dn_signal_definition *signal) {
    return !*signal->label.unit || dn_is_unit_compatible(label, signal->label.unit);
}

/* Signals correspond by their order. Also selects the conductance of a current if that matches. */
static bool match_signals(dn_physics_config *config, const dn_signals *signals) {
    const dn_active_signals active = dn_physics_config_get_signals(config);
    if (active.input_count != signals->input_count || active.output_count != signals->output_count)
        return false;
    if (*signals->outputs[0].unit)
        config->outputs_conductance = strcmp(signals->outputs[0].unit, "S") == 0 &&
                                      strcmp(active.outputs[0]->label.unit, "A") == 0;
    bool is_match = !config->outputs_conductance || dn_is_resistive_config(config);
    for (size_t i = 0; i < active.input_count; i++)
        is_match &= have_compatible_units(&signals->inputs[i], active.inputs[i]);
    for (size_t i = config->outputs_conductance; i < active.output_count; i++)
        is_match &= have_compatible_units(&signals->outputs[i], active.outputs[i]);
    return is_match;
}

/* Tries the configuration, and then each single choice, such as output=current or drain=input. */
static bool select_signals(dn_physics_config *config, const dn_signals *signals) {
    const dn_physics_definition *definition = config->definition;
    for (size_t i = 0; i <= definition->choice_count; i++) {
        dn_physics_config trial = *config;
        char override[DN_TEXT_SIZE] = "";
        if (i > 0)
            dn_append(override, "", "%s=%s", definition->choices[i - 1].name,
                      definition->choices[i - 1].value);
        if (dn_physics_config_apply_overrides(&trial, (const char *[]){override}, 1, NULL) ==
                DN_OK &&
            match_signals(&trial, signals)) {
            *config = trial;
            return true;
        }
    }
    return false;
}

bool dn_physics_supports_signals(const char *model_name, const dn_signals *signals) {
    DN_SCOPED_ARENA(arena);
    dn_physics_config config;
    return dn_parse_physics_config(&(dn_physics_request){.specification = model_name}, &arena,
                                   &config, NULL) == DN_OK &&
           select_signals(&config, signals);
}

static bool is_too_large(const dn_physics_config *config) {
    enum { MAX_OPERATION_COUNT = 1000 };
    DN_SCOPED_MODEL model = NULL;
    return dn_build_physics_model(config, NULL, NULL, &model, NULL) != DN_OK ||
           model->system.graph.op_count > MAX_OPERATION_COUNT;
}

/* A model without states, such as a diode, is a useful baseline for either kind of port. */
bool dn_is_suitable_physics_model(const char *name, const dn_training_data *data) {
    DN_SCOPED_ARENA(arena);
    dn_physics_config config;
    if (dn_parse_physics_config(&(dn_physics_request){.specification = name}, &arena, &config,
                                NULL) != DN_OK ||
        !select_signals(&config, &data->info.signals) ||
        (config.state_count > 0 && data->is_static))
        return false;
    if (is_too_large(&config))
        return false;
    const dn_terminals terminals = data->info.terminals;
    if (terminals != DN_SIGNAL_BLOCK && terminals != config.definition->terminals)
        return false;
    return terminals != DN_TWO_TERMINAL || data->port_index != 0 || config.state_count == 0 ||
           dn_is_resistive_config(&config) != dn_is_capacitive(data);
}

static void append_label(char *text, const dn_label *label) {
    dn_append_text(text, DN_TEXT_SIZE, ", ", "'%s' in %s", label->name,
                   *label->unit ? label->unit : "any unit");
}

static dn_status reject_signals(const dn_physics_config *config, const dn_signals *signals,
                                dn_error *err) {
    const dn_active_signals active = dn_physics_config_get_signals(config);
    char lists[4][DN_TEXT_SIZE] = {""};
    for (size_t i = 0; i < signals->output_count; i++)
        append_label(lists[0], &signals->outputs[i]);
    for (size_t i = 0; i < signals->input_count; i++)
        append_label(lists[1], &signals->inputs[i]);
    for (size_t i = 0; i < active.output_count; i++)
        append_label(lists[2], &active.outputs[i]->label);
    for (size_t i = 0; i < active.input_count; i++)
        append_label(lists[3], &active.inputs[i]->label);
    return dn_fail(err, DN_ERR_DATA, "%s cannot give %s from %s; it gives %s from %s",
                   config->definition->origin, lists[0], lists[1], lists[2], lists[3]);
}

static dn_status reject_surrogate_options(const dn_fit_options *options, dn_error *err) {
    const char *name = options->structure                        ? "structure"
                       : options->optimizer == DN_OPTIMIZER_ADAM ? "optimizer"
                       : options->readout                        ? "readout"
                       : options->volatility                     ? "volatility"
                       : options->state_count                    ? "state_count"
                       : options->delay_count                    ? "delay_count"
                       : options->hidden_widths[0]               ? "hidden_widths"
                       : options->iteration_count                ? "iteration_count"
                       : options->batch_size                     ? "batch_size"
                       : options->window_length                  ? "window_length"
                       : options->dropout != 0                   ? "dropout"
                       : options->use_continuous_adjoint         ? "use_continuous_adjoint"
                                                                 : NULL;
    if (!name)
        return DN_OK;
    return dn_fail(err, DN_ERR_ARG,
                   "options.%s applies only to a neural surrogate, not to a physics model", name);
}

static dn_status parse_fixed_parameters(dn_calibration_problem *problem, const char *list,
                                        dn_error *err) {
    const dn_physics_config *config = &problem->initial_config;
    for (size_t length; *list; list += length + (list[length] == ',')) {
        char name[DN_IDENTIFIER_SIZE], valid_names[DN_TEXT_SIZE] = "";
        snprintf(name, sizeof name, "%.*s", (int)(length = strcspn(list, ",")), list);
        const int index = dn_physics_config_find_parameter(config, name);
        if (index >= 0) {
            problem->is_fixed[index] = true;
            continue;
        }
        for (size_t i = 0; i <= config->parameter_count; i++)
            dn_append(valid_names, ", ", "%s", dn_physics_config_get_parameter(config, i)->name);
        return dn_fail(err, DN_ERR_ARG,
                       "options.fixed_parameters: %s has no parameter '%s'; its parameters are %s",
                       config->definition->name, name, valid_names);
    }
    return DN_OK;
}

static bool is_estimated(const char *status) {
    return strcmp(status, "fitted") == 0 || strcmp(status, "undetermined") == 0;
}

/* The overrides apply on top of the stored configuration. */
static dn_status load_resumed_config(const dn_model *model, const dn_physics_request *request,
                                     dn_arena *arena, dn_physics_config *config, dn_error *err) {
    const char *name = request->specification, *inline_overrides = "";
    DN_TRY(dn_recover_physics_config(model, arena, config, err));
    bool is_same_model = config->definition != NULL;
    if (is_same_model && (name || request->equation_text)) {
        dn_physics_config requested;
        DN_TRY(dn_parse_physics_config(request, arena, &requested, err));
        const bool is_built_in = !request->equation_text && dn_is_physics_model_name(name);
        is_same_model = is_built_in
                            ? strcmp(requested.definition->name, config->definition->name) == 0
                            : strcmp(requested.definition->text, config->definition->text) == 0;
        inline_overrides = request->equation_text ? "" : dn_get_inline_overrides(name);
    }
    if (!is_same_model)
        return dn_fail(err, DN_ERR_ARG,
                       "options.resume_model: the stored model is '%s', which cannot be resumed as "
                       "a calibration of %s: their equations differ",
                       model->info.structure_name, name ? name : "a physics model");
    DN_TRY(dn_physics_config_apply_overrides(config, &inline_overrides, 1, err));
    return dn_physics_config_apply_overrides(config, request->overrides, request->override_count,
                                             err);
}

/* Repeating the original overrides must not reset the estimates to their starting values. */
static void restore_estimates(dn_calibration_problem *problem, const dn_model *model) {
    dn_physics_config *config = &problem->initial_config;
    for (size_t i = 0; i < model->info.parameter_count; i++) {
        const dn_parameter *stored = &model->info.parameters[i];
        const int index = dn_physics_config_find_parameter(config, stored->name);
        problem->is_fixed[index] |= !is_estimated(stored->status);
        if (!problem->is_fixed[index])
            config->values[index] = model->params[i];
        else if (is_estimated(config->statuses[index]))
            config->statuses[index] = "set";
    }
}

/* A known drain bias fixes the parameter V_ds, unless an override has set that. */
static void apply_drain_bias(dn_calibration_problem *problem, const dn_fit_options *options,
                             const dn_traces *traces) {
    dn_physics_config *config = &problem->initial_config;
    double bias = traces->count > 0 ? traces->traces[0].drain_bias : 0;
    for (size_t i = 0; i < traces->count; i++)
        if (!traces->traces[i].has_drain_bias ||
            fabs(traces->traces[i].drain_bias - bias) > 0.02 * fabs(bias))
            bias = 0;
    bias = options->drain_bias != 0 ? options->drain_bias : bias;
    const int index = dn_physics_config_find_parameter(config, "V_ds");
    if (bias == 0 || index < 0 || strcmp(config->statuses[index], "set") == 0 ||
        dn_physics_config_get_parameter(config, index)->sign ==
            (bias > 0 ? DN_SIGN_NEGATIVE : DN_SIGN_POSITIVE))
        return;
    config->values[index] = bias;
    config->statuses[index] = "set";
    problem->is_fixed[index] = true;
}

/* Fixes the parameters that the active equations do not read. */
static dn_status inspect_initial_model(dn_calibration_problem *problem, dn_error *err) {
    DN_SCOPED_MODEL model = NULL;
    DN_TRY(dn_build_physics_model(&problem->initial_config, NULL, NULL, &model, err));
    problem->is_stiff = model->system.stepper == DN_STEPPER_STIFF;
    bool is_read[DN_MAX_CALIBRATION_PARAMETERS] = {0};
    const dn_graph *graph = &model->system.graph;
    for (size_t i = 0; i < graph->op_count; i++)
        if (graph->ops[i].code == DN_OP_PARAM)
            is_read[graph->ops[i].offset] = true;
    for (size_t i = 0; i < problem->initial_config.parameter_count; i++)
        problem->is_fixed[i] |= !is_read[i];
    return DN_OK;
}

dn_status dn_configure_calibration(dn_calibration_problem *problem,
                                   const dn_calibration_options *calibration,
                                   const dn_fit_options *options, const dn_traces *traces,
                                   dn_arena *arena, dn_error *err) {
    dn_physics_config *config = &problem->initial_config;
    const dn_physics_request request = {calibration->model_name, calibration->equation_text,
                                        calibration->overrides, calibration->override_count};
    DN_TRY(reject_surrogate_options(options, err));
    if (options->resume_model)
        DN_TRY(load_resumed_config(options->resume_model, &request, arena, config, err));
    else
        DN_TRY(dn_parse_physics_config(&request, arena, config, err));
    problem->is_hybrid = calibration->is_hybrid || config->correction;
    config->correction = NULL;
    config->correction_value_count = 0;
    problem->effort_factor = dn_get_cost_limit(options->effort, 0) /
                             dn_get_cost_limit(DN_EFFORT_NORMAL, 0) *
                             (options->budget_fraction > 0 ? options->budget_fraction : 1);
    for (size_t i = 0; i < config->parameter_count; i++)
        problem->is_fixed[i] = dn_physics_config_get_parameter(config, i)->is_fixed;
    for (size_t i = 0; i < calibration->fixed_parameter_count; i++)
        DN_TRY(parse_fixed_parameters(problem, calibration->fixed_parameters[i], err));
    if (options->resume_model)
        restore_estimates(problem, options->resume_model);
    apply_drain_bias(problem, options, traces);
    DN_TRY(dn_physics_config_validate(config, err));
    if (!select_signals(config, &traces->signals))
        return reject_signals(config, &traces->signals, err);
    return inspect_initial_model(problem, err);
}
