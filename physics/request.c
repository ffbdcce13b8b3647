/* request.c: the configuration that a name, a file or a saved model denotes. */
#include "physics/request.h"

#include "dynode/error.h"
#include "dynode/util/text.h"
#include "physics/catalog.h"

#include <string.h>

/* `definition` may be NULL. */
static dn_status load_file_config(const dn_physics_definition *definition,
                                  dn_physics_config *config, dn_error *err) {
    *config = dn_get_default_physics_config(definition);
    if (!definition)
        return DN_OK;
    config->correction_value_count = definition->correction_value_count;
    config->correction = config->correction_value_count ? definition->correction_values : NULL;
    dn_error cause;
    if (dn_physics_config_apply_overrides(config, &definition->default_overrides, 1, &cause) !=
        DN_OK)
        return dn_fail(err, DN_ERR_DATA, "%s: in a 'set' line: %s", definition->origin,
                       cause.message);
    return DN_OK;
}

dn_status dn_parse_physics_config(const dn_physics_request *request, dn_arena *arena,
                                  dn_physics_config *config, dn_error *err) {
    const dn_physics_definition *definition;
    const char *name = request->specification, *inline_overrides = "";
    if (request->equation_text) {
        DN_TRY(dn_parse_physics_definition(request->equation_text, name ? name : "equations", arena,
                                           &definition, err));
    } else {
        DN_TRY(dn_load_physics_definition(name ? name : "", arena, &definition, err));
        inline_overrides = dn_get_inline_overrides(name ? name : "");
    }
    DN_TRY(load_file_config(definition, config, err));
    DN_TRY(dn_physics_config_apply_overrides(config, &inline_overrides, 1, err));
    return dn_physics_config_apply_overrides(config, request->overrides, request->override_count,
                                             err);
}

/* Format 1 stores the selected choices in brackets at the end of the model's description. Its
 * default for wox was clamp=off. */
static dn_status recover_format1_choices(const dn_model *model, dn_physics_config *config,
                                         dn_error *err) {
    char choices[DN_TEXT_SIZE] = "";
    const char *bracket = strrchr(model->info.description, '[');
    if (strcmp(model->info.structure_name, "wox") == 0)
        dn_append(choices, "", "clamp=off");
    if (bracket)
        dn_append(choices, ",", "%.*s", (int)strcspn(bracket + 1, "]"), bracket + 1);
    return dn_physics_config_apply_overrides(config, (const char *[]){choices}, 1, err);
}

dn_status dn_recover_physics_config(const dn_model *model, dn_arena *arena,
                                    dn_physics_config *config, dn_error *err) {
    const dn_model_info *info = &model->info;
    const dn_physics_definition *definition;
    DN_TRY(dn_parse_model_definition(model, arena, &definition, err));
    DN_TRY(load_file_config(definition, config, err));
    if (!definition || !info->parameters)
        return DN_OK;
    if (!model->equation_text)
        DN_TRY(recover_format1_choices(model, config, err));
    config->outputs_conductance = strcmp(info->signals.outputs[0].unit, "S") == 0 &&
                                  strcmp(definition->outputs[0].label.unit, "S") != 0;
    for (size_t i = 0; i < info->parameter_count; i++) {
        int index = dn_physics_config_find_parameter(config, info->parameters[i].name);
        if (index < 0)
            return dn_reject_override_name(config, info->parameters[i].name, err);
        config->values[index] = model->params[i];
        config->statuses[index] = info->parameters[i].status;
    }
    return DN_OK;
}
