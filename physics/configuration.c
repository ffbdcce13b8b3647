/* configuration.c: applying overrides to a definition. */
#include "physics/configuration.h"

#include "dynode/error.h"
#include "dynode/quantity.h"
#include "dynode/util/text.h"

#include <math.h>
#include <string.h>

static const dn_parameter_definition series_resistance = {
    "R_s", 0, "Ohm", "assumed", "resistor in series", {1, 0, -1}, .upper_bound = INFINITY};

const dn_parameter_definition *dn_physics_config_get_parameter(const dn_physics_config *config,
                                                               size_t index) {
    return index < config->parameter_count ? &config->definition->parameters[index]
                                           : &series_resistance;
}

int dn_physics_config_find_parameter(const dn_physics_config *config, const char *name) {
    for (size_t i = 0; i <= config->parameter_count; i++)
        if (strcmp(dn_physics_config_get_parameter(config, i)->name, name) == 0)
            return (int)i;
    return -1;
}

size_t dn_physics_config_count_parameters(const dn_physics_config *config) {
    return config->parameter_count + (config->values[config->parameter_count] > 0);
}

double dn_physics_config_get_initial_state(const dn_physics_config *config, size_t index) {
    const dn_state_definition *state = &config->definition->states[index];
    if (!isnan(config->initial_state[index]))
        return config->initial_state[index];
    return (state->initial_parameter
                ? config->values[dn_physics_config_find_parameter(config, state->initial_parameter)]
                : state->initial_value) /
           state->scale;
}

static const dn_choice_definition *get_choice(const dn_physics_config *config, size_t i) {
    return config->definition && i < config->definition->choice_count
               ? &config->definition->choices[i]
               : NULL;
}

/* The index of the selected value of the choice `name`, or else of its first; -1 without any. */
static int find_active_choice(const dn_physics_config *config, const char *name) {
    int active_index = -1;
    for (int i = 0; get_choice(config, i); i++)
        if (strcmp(get_choice(config, i)->name, name) == 0 &&
            (active_index < 0 || config->is_choice_selected[i]))
            active_index = i;
    return active_index;
}

bool dn_physics_config_is_choice_active(const dn_physics_config *config, int choice_index) {
    return choice_index == DN_UNCONDITIONAL ||
           find_active_choice(config, config->definition->choices[choice_index].name) ==
               choice_index;
}

bool dn_physics_config_has_open_choice(const dn_physics_config *config, const char *name) {
    const int index = find_active_choice(config, name);
    return index >= 0 && !config->is_choice_selected[index];
}

/* The inputs of an active choice follow the others, and its outputs replace the others. */
dn_active_signals dn_physics_config_get_signals(const dn_physics_config *config) {
    const dn_physics_definition *d = config->definition;
    dn_active_signals signals = {0};
    for (size_t i = 0; i < d->input_count; i++)
        if (dn_physics_config_is_choice_active(config, d->inputs[i].choice_index))
            signals.inputs[signals.input_count++] = &d->inputs[i];
    for (int is_conditional = 1; is_conditional >= 0 && signals.output_count == 0; is_conditional--)
        for (size_t i = 0; i < d->output_count; i++)
            if ((d->outputs[i].choice_index != DN_UNCONDITIONAL) == is_conditional &&
                dn_physics_config_is_choice_active(config, d->outputs[i].choice_index))
                signals.outputs[signals.output_count++] = &d->outputs[i];
    return signals;
}

static void apply_assignments(dn_physics_config *config, const dn_choice_definition *choice) {
    for (size_t i = 0; i < choice->assignment_count; i++) {
        config->values[choice->assignments[i].parameter_index] = choice->assignments[i].value;
        config->statuses[choice->assignments[i].parameter_index] = choice->assignments[i].status;
    }
}

dn_physics_config dn_get_default_physics_config(const dn_physics_definition *definition) {
    dn_physics_config config = {definition, definition ? definition->parameter_count : 0,
                                .state_count = definition ? definition->state_count : 0};
    for (size_t i = 0; i <= config.parameter_count; i++) {
        config.values[i] = dn_physics_config_get_parameter(&config, i)->default_value;
        config.statuses[i] = dn_physics_config_get_parameter(&config, i)->status;
    }
    for (size_t i = 0; i < config.state_count; i++)
        config.initial_state[i] = NAN;
    for (int i = 0; get_choice(&config, i); i++)
        if (dn_physics_config_is_choice_active(&config, i))
            apply_assignments(&config, get_choice(&config, i));
    return config;
}

dn_status dn_reject_override_name(const dn_physics_config *config, const char *name,
                                  dn_error *err) {
    char valid_names[DN_TEXT_SIZE] = "";
    for (size_t i = 0; i <= config->parameter_count; i++)
        dn_append(valid_names, ", ", "%s", dn_physics_config_get_parameter(config, i)->name);
    for (size_t i = 0; i < config->state_count; i++)
        dn_append(valid_names, ", ", "%s", config->definition->states[i].name);
    const char *previous_name = "";
    for (size_t i = 0; get_choice(config, i); previous_name = get_choice(config, i++)->name)
        if (strcmp(get_choice(config, i)->name, previous_name) != 0 &&
            strcmp(get_choice(config, i)->name, "output") != 0)
            dn_append(valid_names, ", ", "%s", get_choice(config, i)->name);
    return dn_fail(err, DN_ERR_ARG,
                   "%s has no parameter, state or choice '%s'; valid names are %s, %soutput",
                   config->definition ? config->definition->name : "a surrogate", name, valid_names,
                   config->definition ? "polarity, " : "");
}

static dn_status set_parameter(dn_physics_config *config, size_t index, const char *text,
                               dn_error *err) {
    const dn_parameter_definition *parameter = dn_physics_config_get_parameter(config, index);
    double value;
    if (!dn_parse_quantity(text, parameter->unit, &value))
        return dn_fail(err, DN_ERR_ARG, "%s takes a number%s%s, not '%s'", parameter->name,
                       *parameter->unit ? " in " : "", parameter->unit, text);
    const bool may_be_zero = index == config->parameter_count;
    if ((parameter->sign == DN_SIGN_POSITIVE && (value < 0 || (value == 0 && !may_be_zero))) ||
        (parameter->sign == DN_SIGN_NEGATIVE && value >= 0))
        return dn_fail(err, DN_ERR_ARG, "%s%s%s%s must be %s 0, not %s", parameter->name,
                       *parameter->description ? " (" : "", parameter->description,
                       *parameter->description ? ")" : "",
                       parameter->sign == DN_SIGN_NEGATIVE ? "below"
                       : may_be_zero                       ? "at least"
                                                           : "above",
                       text);
    config->values[index] = value;
    config->statuses[index] = "set";
    return DN_OK;
}

static void apply_choice(dn_physics_config *config, const dn_choice_definition *choice) {
    for (size_t i = 0; get_choice(config, i); i++)
        if (strcmp(get_choice(config, i)->name, choice->name) == 0)
            config->is_choice_selected[i] = get_choice(config, i) == choice;
    apply_assignments(config, choice);
}

static dn_status parse_switch(bool *is_on, const char *name, const char *value,
                              const char *off_value, const char *on_value, dn_error *err) {
    *is_on = strcmp(value, on_value) == 0;
    if (*is_on || strcmp(value, off_value) == 0)
        return DN_OK;
    return dn_fail(err, DN_ERR_ARG, "%s must be one of %s, %s, not '%s'", name, off_value, on_value,
                   value);
}

static dn_status select_choice(dn_physics_config *config, const char *name, const char *value,
                               dn_error *err) {
    char valid_names[DN_TEXT_SIZE] = "";
    const dn_choice_definition *choice;
    for (size_t i = 0; (choice = get_choice(config, i)); i++) {
        if (strcmp(choice->name, name) != 0)
            continue;
        if (strcmp(choice->value, value) == 0) {
            apply_choice(config, choice);
            return DN_OK;
        }
        dn_append(valid_names, ", ", "%s", choice->value);
    }
    if (*valid_names)
        return dn_fail(err, DN_ERR_ARG, "%s must be one of %s, not '%s'", name, valid_names, value);
    if (strcmp(name, "output") == 0)
        return parse_switch(&config->outputs_conductance, name, value, "current", "conductance",
                            err);
    if (strcmp(name, "polarity") != 0 || !config->definition)
        return dn_reject_override_name(config, name, err);
    config->is_polarity_specified = true;
    return parse_switch(&config->is_reversed, name, value, "normal", "reversed", err);
}

static dn_status apply_override(dn_physics_config *config, char *override, dn_error *err) {
    char *text = strchr(override, '=');
    if (!text)
        return dn_fail(err, DN_ERR_ARG, "an override must have the form NAME=VALUE, not '%s'",
                       override);
    override[strcspn(override, " =")] = '\0';
    text += 1 + strspn(text + 1, " ");
    int index = dn_physics_config_find_parameter(config, override);
    if (index >= 0)
        return set_parameter(config, index, text, err);
    for (size_t i = 0; i < config->state_count; i++) {
        if (strcmp(config->definition->states[i].name, override) != 0)
            continue;
        if (!dn_parse_quantity(text, NULL, &config->initial_state[i]))
            return dn_fail(err, DN_ERR_ARG, "%s takes a number, not '%s'", override, text);
        config->initial_state[i] /= config->definition->states[i].scale;
        return DN_OK;
    }
    return select_choice(config, override, text, err);
}

dn_status dn_physics_config_apply_overrides(dn_physics_config *config, const char *const *overrides,
                                            size_t override_count, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    for (size_t i = 0; i < override_count; i++) {
        char *list = dn_arena_copy(&arena, overrides[i], strlen(overrides[i]) + 1, 1),
             *tokenizer_state;
        if (!list)
            return dn_fail_out_of_memory(err);
        for (char *override = strtok_r(list, ",", &tokenizer_state); override;
             override = strtok_r(NULL, ",", &tokenizer_state))
            DN_TRY(apply_override(config, override + strspn(override, " "), err));
    }
    return DN_OK;
}

double dn_physics_config_get_upper_bound(const dn_physics_config *config, size_t index) {
    const dn_parameter_definition *parameter = dn_physics_config_get_parameter(config, index);
    return parameter->upper_bound_parameter ? config->values[dn_physics_config_find_parameter(
                                                  config, parameter->upper_bound_parameter)]
                                            : parameter->upper_bound;
}

dn_status dn_physics_config_validate(const dn_physics_config *config, dn_error *err) {
    for (size_t i = 0; i < config->parameter_count; i++) {
        const dn_parameter_definition *parameter = dn_physics_config_get_parameter(config, i);
        const char *bound_name = parameter->upper_bound_parameter;
        const double upper_bound = dn_physics_config_get_upper_bound(config, i);
        if (!(config->values[i] < upper_bound))
            return dn_fail(err, DN_ERR_ARG, "%s must be %s %s%s%s, not %s", parameter->name,
                           parameter->sign == DN_SIGN_POSITIVE ? "between 0 and" : "below",
                           bound_name ? bound_name : "", bound_name ? " = " : "",
                           dn_format_quantity(upper_bound, parameter->unit).text,
                           dn_format_quantity(config->values[i], parameter->unit).text);
    }
    return DN_OK;
}
