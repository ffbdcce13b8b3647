/* declarations.c: the lines of an equation file, and the checks that span them. */
#include "physics/equations/declarations.h"

#include "datasets/terminals.h"
#include "dynode/util/text.h"
#include "physics/equations/statements.h"
#include "physics/equations/units.h"

#include <math.h>
#include <string.h>
#include <unicode/utf8.h>

/* Text from the file reaches terminals, JSON and exported source, so it must be printable UTF-8. */
static void check_characters(dn_scanner *scanner, char *line) {
    const int32_t length = (int32_t)strlen(line);
    for (int32_t index = 0; index < length;) {
        char *position = line + index;
        UChar32 character;
        U8_NEXT((const uint8_t *)line, index, length, character);
        if (character == '\t')
            *position = ' ';
        else if (character < ' ' || (character >= 0x7f && character < 0xa0))
            dn_scanner_fail(scanner, position,
                            "byte 0x%02x does not start a printable UTF-8 character",
                            (unsigned char)*position);
    }
}

static void trim_end(char *text) {
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' ';)
        text[--length] = '\0';
}

/* Terminates the statement at its comment, and returns the comment. */
static const char *split_comment(char *line) {
    char *comment = line + strcspn(line, "#");
    if (*comment)
        *comment++ = '\0';
    trim_end(line);
    trim_end(comment);
    return comment + strspn(comment, " ");
}

static dn_status parse_lines(dn_statement_parser *p, const char *text, dn_error *err) {
    const size_t size = strlen(text);
    char *lines = dn_arena_copy(p->arena, text, size + 1, 1);
    char *retained = DN_NEW(p->arena, char, size + 2);
    if (p->arena->failed)
        return dn_fail_out_of_memory(err);
    p->definition->text = retained;
    for (size_t offset = 0; offset < size && !p->scanner.has_failed;) {
        char *line = lines + offset;
        const size_t length = strcspn(line, "\r\n");
        const size_t terminator_length = strncmp(line + length, "\r\n", 2) == 0 ? 2 : 1;
        line[length] = '\0';
        p->scanner.line = p->scanner.cursor = line;
        p->scanner.line_number++;
        check_characters(&p->scanner, line);
        p->comment = split_comment(line);
        if (!dn_parse_statement(p)) {
            memcpy(retained, text + offset, length);
            retained += length;
            *retained++ = '\n';
        }
        offset += length + terminator_length;
    }
    if (p->arena->failed)
        return dn_fail_out_of_memory(err);
    return p->scanner.has_failed ? DN_ERR_DATA : DN_OK;
}

static dn_terminals infer_terminals(const dn_physics_definition *d) {
    const dn_signals signals = {.input_count = 1,
                                .output_count = 1,
                                .inputs = {d->inputs[0].label},
                                .outputs = {d->outputs[0].label}};
    const dn_terminals terminals = dn_infer_terminals(&signals);
    const char *output_unit = signals.outputs[0].unit;
    const bool is_one_port = d->input_count == 1 && strcmp(signals.inputs[0].unit, "V") == 0 &&
                             (strcmp(output_unit, "A") == 0 || strcmp(output_unit, "F") == 0);
    return terminals == DN_SIGNAL_BLOCK && is_one_port ? DN_TWO_TERMINAL : terminals;
}

static dn_status complete_parameters(dn_physics_definition *d, dn_error *err) {
    for (size_t i = 0; i < d->parameter_count; i++) {
        dn_parameter_definition *parameter = &d->parameters[i];
        if (isnan(parameter->scaling_exponents.input))
            parameter->scaling_exponents = dn_derive_scaling_exponents(
                parameter->unit, d->inputs[0].label.unit, d->outputs[0].label.unit);
        if (parameter->upper_bound_parameter &&
            dn_definition_find_parameter(d, parameter->upper_bound_parameter) < 0)
            return dn_fail(err, DN_ERR_DATA,
                           "%s: '%s' must be below '%s', which is not a parameter", d->origin,
                           parameter->name, parameter->upper_bound_parameter);
    }
    return DN_OK;
}

/* The base name of `origin`, reduced to characters that are safe in any exported file. */
static const char *create_name(const char *origin, dn_arena *arena) {
    const char *slash = strrchr(origin, '/');
    char *name = dn_arena_format(arena, "%.*s", DN_IDENTIFIER_SIZE - 1, slash ? slash + 1 : origin);
    for (char *c = name; c && *c; c++)
        if (!strchr("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-", *c))
            *c = '_';
    return name;
}

dn_status dn_parse_declarations(const char *text, const char *origin, dn_arena *arena,
                                dn_physics_definition **out, dn_error *err) {
    if (strnlen(text, DN_MAX_EQUATION_TEXT_SIZE + 1) > DN_MAX_EQUATION_TEXT_SIZE)
        return dn_fail(err, DN_ERR_DATA, "%s: exceeds the limit of %d bytes for an equation file",
                       origin, DN_MAX_EQUATION_TEXT_SIZE);
    dn_physics_definition *d = *out = DN_NEW(arena, dn_physics_definition, 1);
    if (!d)
        return dn_fail_out_of_memory(err);
    d->name = create_name(origin, arena);
    d->origin = dn_arena_format(arena, "%s", origin);
    d->summary = "user-defined equations";
    d->source = d->default_overrides = "";
    dn_statement_parser parser = {{origin, .err = err}, d, .arena = arena};
    DN_TRY(parse_lines(&parser, text + (strncmp(text, "\ufeff", 3) == 0 ? 3 : 0), err));
    if (d->input_count == 0 || d->inputs[0].choice_index != DN_UNCONDITIONAL)
        return dn_fail(err, DN_ERR_DATA, "%s: declares no first input, such as 'input v V'",
                       origin);
    if (d->output_count == 0 || d->outputs[0].choice_index != DN_UNCONDITIONAL)
        return dn_fail(err, DN_ERR_DATA, "%s: declares no first output, such as 'output I A'",
                       origin);
    if (d->parameter_count == 0)
        return dn_fail(err, DN_ERR_DATA, "%s: declares no parameter, such as 'param G = 1 mS'",
                       origin);
    d->terminals = parser.has_terminals ? d->terminals : infer_terminals(d);
    d->inputs[0].typical_magnitude = parser.typical_input;
    for (size_t i = 0; i < d->output_count; i++)
        if (i == 0 || d->outputs[i].choice_index != DN_UNCONDITIONAL)
            d->outputs[i].typical_magnitude = parser.typical_output;
    return complete_parameters(d, err);
}
