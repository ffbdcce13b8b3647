/* info.c: the public description of a physics model's definition and configuration. */
#include "dynode/util/text.h"
#include "physics/configuration.h"
#include "physics/request.h"

#include <string.h>

static void list_choices(const dn_physics_definition *definition, dn_physics_info *info) {
    const dn_choice_definition *choices = definition->choices;
    for (size_t i = 0; i < definition->choice_count; i++)
        if (i > 0 && strcmp(choices[i].name, choices[i - 1].name) == 0)
            dn_append(info->choices, "|", "%s", choices[i].value);
        else
            dn_append(info->choices, "  ", "%s=%s", choices[i].name, choices[i].value);
    dn_append(info->choices, "  ", "polarity=normal|reversed");
}

bool dn_get_physics_info(const dn_model *model, dn_physics_info *info) {
    DN_SCOPED_ARENA(arena);
    dn_physics_config config;
    if (dn_recover_physics_config(model, &arena, &config, NULL) != DN_OK || !config.definition ||
        model->info.parameter_count > DN_ARRAY_LENGTH(info->parameter_descriptions))
        return false;
    const dn_physics_definition *definition = config.definition;
    *info = (dn_physics_info){.combination_count = definition->combination_count,
                              .correction_value_count = config.correction_value_count};
    memcpy(info->combinations, definition->combinations, sizeof info->combinations);
    dn_append(info->source, "", "%s", definition->source);
    for (size_t i = 0; i < definition->equation_count; i++)
        if (dn_physics_config_is_choice_active(&config, definition->equations[i].choice_index))
            dn_append(info->equations, "", "%s\n", definition->equations[i].text);
    list_choices(definition, info);
    for (size_t i = 0; i < config.state_count && i < model->info.state_count; i++) {
        dn_append(info->states[i].name, "", "%s", definition->states[i].name);
        dn_append(info->states[i].description, "", "%s", definition->states[i].description);
        info->states[i].initial_value = model->states[i].initial * definition->states[i].scale;
        info->state_count++;
    }
    for (size_t i = 0; i < model->info.parameter_count; i++) {
        const int index = dn_physics_config_find_parameter(&config, model->info.parameters[i].name);
        dn_append(info->parameter_descriptions[i], "", "%s",
                  dn_physics_config_get_parameter(&config, index)->description);
    }
    return true;
}
