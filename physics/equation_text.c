/* equation_text.c: the `set`, `correction` and `determined` lines of a saved model. */
#include "physics/equation_text.h"

#include "base/c_locale.h"
#include "datasets/number.h"
#include "dynode/util/text.h"

#include <string.h>

/* Two bytes beyond the limit, so that truncation is detectable. */
enum { BUFFER_SIZE = DN_MAX_EQUATION_TEXT_SIZE + 2, VALUES_PER_LINE = 4 };

void dn_format_selected_choices(const dn_physics_config *config, char *text, size_t size) {
    const dn_physics_definition *definition = config->definition;
    for (size_t i = 0; i < definition->choice_count; i++)
        if (config->is_choice_selected[i])
            dn_append_text(text, size, ",", "%s=%s", definition->choices[i].name,
                           definition->choices[i].value);
    if (config->is_reversed)
        dn_append_text(text, size, ",", "polarity=reversed");
}

static void append_number(char *text, const char *prefix, double value, const char *suffix) {
    char number[DN_NUMBER_SIZE];
    dn_format_number(value, number);
    dn_append_text(text, BUFFER_SIZE, "", "%s%s%s", prefix, number, suffix);
}

static void append_overrides(const dn_physics_config *config, char *text) {
    char choices[DN_MAX_PHYSICS_CHOICES * 2 * DN_IDENTIFIER_SIZE + DN_TEXT_SIZE] = "";
    dn_format_selected_choices(config, choices, sizeof choices);
    if (config->outputs_conductance)
        dn_append(choices, ",", "output=conductance");
    if (*choices)
        dn_append_text(text, BUFFER_SIZE, "", "set %s\n", choices);
    dn_physics_config defaults = dn_get_default_physics_config(config->definition);
    dn_physics_config_apply_overrides(&defaults, (const char *[]){choices}, 1, NULL);
    for (size_t i = 0; i <= config->parameter_count; i++) {
        if (config->values[i] == defaults.values[i])
            continue;
        dn_append_text(text, BUFFER_SIZE, "", "set %s",
                       dn_physics_config_get_parameter(config, i)->name);
        append_number(text, "=", config->values[i], "\n");
    }
}

dn_status dn_store_equation_text(const dn_physics_config *config,
                                 const dn_determined_combination *combinations,
                                 size_t combination_count, dn_model *model, dn_error *err) {
    DN_SCOPED_C_LOCALE;
    DN_SCOPED_ARENA(arena);
    char *text = DN_NEW(&arena, char, BUFFER_SIZE);
    if (!text)
        return dn_fail_out_of_memory(err);
    dn_append_text(text, BUFFER_SIZE, "", "%s", config->definition->text);
    append_overrides(config, text);
    const size_t value_count = config->correction ? config->correction_value_count : 0;
    for (size_t i = 0; i < value_count; i++)
        append_number(text, i % VALUES_PER_LINE ? " " : "correction ", config->correction[i],
                      (i + 1) % VALUES_PER_LINE && i + 1 < value_count ? "" : "\n");
    for (size_t i = 0; i < combination_count; i++)
        dn_append_text(text, BUFFER_SIZE, "", "determined \"%s\" %.6g %.3g\n",
                       combinations[i].expression, combinations[i].value,
                       combinations[i].standard_error);
    if (strlen(text) > DN_MAX_EQUATION_TEXT_SIZE)
        return dn_fail(err, DN_ERR_DATA,
                       "%s: with its parameter values, the file exceeds the limit of %d bytes",
                       config->definition->origin, DN_MAX_EQUATION_TEXT_SIZE);
    model->equation_text = dn_arena_format(&model->arena, "%s", text);
    return model->equation_text ? DN_OK : dn_fail_out_of_memory(err);
}
