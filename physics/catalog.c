/* catalog.c: finding a model's equations by its name, in a file or in a saved model. */
#include "physics/catalog.h"

#include "dynode/util/text.h"
#include "physics/equations/declarations.h"
#include "physics/scales.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *text;
} built_in_models[] = {
    {"memcapacitor",
     (const char[]){
#include "physics/models/memcapacitor.eq.bytes"
     }},
    {"wox",
     (const char[]){
#include "physics/models/wox.eq.bytes"
     }},
    {"alamethicin",
     (const char[]){
#include "physics/models/alamethicin.eq.bytes"
     }},
    {"threshold",
     (const char[]){
#include "physics/models/threshold.eq.bytes"
     }},
    {"sefet",
     (const char[]){
#include "physics/models/sefet.eq.bytes"
     }},
    {"pedot",
     (const char[]){
#include "physics/models/pedot.eq.bytes"
     }},
    {"colloid",
     (const char[]){
#include "physics/models/colloid.eq.bytes"
     }},
    {"vteam",
     (const char[]){
#include "physics/models/vteam.eq.bytes"
     }},
    {"yakopcic",
     (const char[]){
#include "physics/models/yakopcic.eq.bytes"
     }},
    {"ion-drift",
     (const char[]){
#include "physics/models/ion-drift.eq.bytes"
     }},
    {"stanford",
     (const char[]){
#include "physics/models/stanford.eq.bytes"
     }},
    {"memdiode",
     (const char[]){
#include "physics/models/memdiode.eq.bytes"
     }},
    {"mms",
     (const char[]){
#include "physics/models/mms.eq.bytes"
     }},
    {"jart",
     (const char[]){
#include "physics/models/jart.eq.bytes"
     }},
    {"ferroelectric",
     (const char[]){
#include "physics/models/ferroelectric.eq.bytes"
     }},
    {"bernards",
     (const char[]){
#include "physics/models/bernards.eq.bytes"
     }},
    {"diode",
     (const char[]){
#include "physics/models/diode.eq.bytes"
     }},
};

const char *dn_get_physics_model_name(size_t index) {
    return index < DN_ARRAY_LENGTH(built_in_models) ? built_in_models[index].name : NULL;
}

/* The length of the path in "FILE.eq" or "FILE.eq:OVERRIDES"; 0 for any other specification. */
static size_t measure_equation_path(const char *specification) {
    for (const char *suffix = specification; (suffix = strstr(suffix, ".eq")); suffix++)
        if (suffix[3] == '\0' || (suffix[3] == ':' && !strchr(suffix, '/')))
            return (size_t)(suffix - specification) + 3;
    return 0;
}

static size_t measure_name(const char *specification) {
    const size_t path_length = measure_equation_path(specification);
    return path_length ? path_length : strcspn(specification, ":");
}

static const char *find_built_in_text(const char *specification) {
    const size_t length = measure_name(specification);
    for (size_t i = 0; i < DN_ARRAY_LENGTH(built_in_models); i++)
        if (strlen(built_in_models[i].name) == length &&
            strncmp(built_in_models[i].name, specification, length) == 0)
            return built_in_models[i].text;
    return NULL;
}

bool dn_is_physics_model_name(const char *specification) {
    return find_built_in_text(specification) != NULL;
}

bool dn_is_equation_file_name(const char *specification) {
    return measure_equation_path(specification) > 0;
}

const char *dn_get_inline_overrides(const char *specification) {
    const char *end = specification + measure_name(specification);
    return end + (*end == ':');
}

dn_status dn_parse_physics_definition(const char *text, const char *origin, dn_arena *arena,
                                      const dn_physics_definition **out, dn_error *err) {
    dn_physics_definition *definition;
    *out = NULL;
    DN_TRY(dn_parse_declarations(text, origin, arena, &definition, err));
    DN_TRY(dn_derive_definition_scales(definition, arena, err));
    *out = definition;
    return DN_OK;
}

static dn_status read_equation_file(const char *path, dn_arena *arena, const char **out,
                                    dn_error *err) {
    /* One byte beyond the limit, so that the parser rejects a longer file. */
    char *text = DN_NEW(arena, char, DN_MAX_EQUATION_TEXT_SIZE + 2);
    if (!(*out = text))
        return dn_fail_out_of_memory(err);
    FILE *file = fopen(path, "rb");
    if (!file)
        return dn_fail(err, DN_ERR_IO, "%s: cannot open: %s", path, strerror(errno));
    const size_t size = fread(text, 1, DN_MAX_EQUATION_TEXT_SIZE + 1, file);
    const int error_number = ferror(file) ? errno : 0;
    fclose(file);
    if (error_number)
        return dn_fail(err, DN_ERR_IO, "%s: cannot read: %s", path, strerror(error_number));
    if (strlen(text) < size)
        return dn_fail(err, DN_ERR_DATA, "%s: byte %zu is 0; an equation file is UTF-8 text", path,
                       strlen(text) + 1);
    return DN_OK;
}

dn_status dn_load_physics_definition(const char *specification, dn_arena *arena,
                                     const dn_physics_definition **out, dn_error *err) {
    *out = NULL;
    const char *text = find_built_in_text(specification);
    const char *name =
        dn_arena_format(arena, "%.*s", (int)measure_name(specification), specification);
    if (!name)
        return dn_fail_out_of_memory(err);
    if (dn_is_equation_file_name(specification))
        DN_TRY(read_equation_file(name, arena, &text, err));
    if (text)
        return dn_parse_physics_definition(text, name, arena, out, err);
    char valid_names[DN_TEXT_SIZE] = "";
    for (size_t i = 0; i < DN_ARRAY_LENGTH(built_in_models); i++)
        dn_append(valid_names, ", ", "%s", built_in_models[i].name);
    return dn_fail(err, DN_ERR_ARG,
                   "there is no physics model '%s'; the models are %s, or a file FILE.eq",
                   specification, valid_names);
}

/* A file of format 1 has only the name of its built-in model. */
const char *dn_get_equation_text(const dn_model *model) {
    if (model->equation_text || !model->info.parameters)
        return model->equation_text;
    return find_built_in_text(model->info.structure_name);
}

dn_status dn_parse_model_definition(const dn_model *model, dn_arena *arena,
                                    const dn_physics_definition **out, dn_error *err) {
    const char *text = model->info.parameters ? dn_get_equation_text(model) : NULL;
    *out = NULL;
    return text ? dn_parse_physics_definition(text, model->info.structure_name, arena, out, err)
                : DN_OK;
}
