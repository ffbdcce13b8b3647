/* physics_summary.c: prints a physics model's equations, states, choices and parameters. */
#include "cli/physics_summary.h"

#include "cli/print.h"
#include "dynode/physics.h"
#include "dynode/util/text.h"

#include <math.h>
#include <string.h>

static void print_definition(cli_session *cli, const dn_physics_info *physics) {
    cli_json_set_string(cli->json, "source", physics->source);
    cli_json_set_string(cli->json, "equations", physics->equations);
    if (*physics->source)
        cli_print_text(cli, "Source     %s\n", physics->source);
    for (const char *line = physics->equations; *line; line += *line == '\n') {
        const int length = (int)strcspn(line, "\n");
        cli_print_text(cli, "%-10s %.*s\n", line == physics->equations ? "Equations" : "", length,
                       line);
        line += length;
    }
    for (size_t i = 0; i < physics->state_count; i++)
        cli_print_text(cli, "State      %s: %s%sstarts at %.4g\n", physics->states[i].name,
                       physics->states[i].description, *physics->states[i].description ? "; " : "",
                       physics->states[i].initial_value);
    cli_print_text(cli, "Choices    %s\n", physics->choices);
}

static void print_parameter(cli_session *cli, const dn_parameter *parameter,
                            const char *description) {
    json_t *entry = cli_json_append_object(cli->json, "parameters");
    cli_json_set_string(entry, "name", parameter->name);
    cli_json_set_number(entry, "value", parameter->value);
    cli_json_set_string(entry, "unit", parameter->unit);
    cli_json_set_string(entry, "status", parameter->status);
    cli_json_set_number(entry, "standard_error", parameter->standard_error);
    char error_text[DN_IDENTIFIER_SIZE] = "";
    if (isfinite(parameter->standard_error))
        dn_append(error_text, "", "+- %.2g", parameter->standard_error);
    cli_print_text(cli, "  %-8s %11.5g %-11s %-10s %-13s %s\n", parameter->name, parameter->value,
                   error_text, parameter->unit, parameter->status, description);
}

static void print_combination(cli_session *cli, const dn_determined_combination *combination) {
    json_t *entry = cli_json_append_object(cli->json, "determined_combinations");
    cli_json_set_string(entry, "expression", combination->expression);
    cli_json_set_number(entry, "value", combination->value);
    cli_json_set_number(entry, "standard_error", combination->standard_error);
    cli_print_text(cli, "Determined %s = %.5g +- %.2g, although its factors are not\n",
                   combination->expression, combination->value, combination->standard_error);
}

dn_status cli_print_equation_file(cli_session *cli, const dn_model *model) {
    const char *text = dn_get_equation_text(model);
    if (!text)
        return dn_fail(cli->err, DN_ERR_ARG,
                       "--equations needs a physics model; got a %s surrogate",
                       dn_model_describe(model)->structure_name);
    cli_json_set_string(cli->json, "equation_file", text);
    cli_print_text(cli, "%s", text);
    return DN_OK;
}

void cli_print_physics_summary(cli_session *cli, const dn_model *model) {
    dn_physics_info physics;
    if (!dn_get_physics_info(model, &physics))
        return;
    print_definition(cli, &physics);
    cli_print_text(cli, "Parameters\n");
    const dn_model_info *info = dn_model_describe(model);
    json_t *undetermined = json_array();
    for (size_t i = 0; i < info->parameter_count; i++) {
        print_parameter(cli, &info->parameters[i], physics.parameter_descriptions[i]);
        if (strcmp(info->parameters[i].status, "undetermined") == 0)
            json_array_append_new(undetermined, json_string(info->parameters[i].name));
    }
    json_object_set_new(cli->json, "undetermined", undetermined);
    json_object_set_new(cli->json, "determined_combinations", json_array());
    for (size_t i = 0; i < physics.combination_count; i++)
        print_combination(cli, &physics.combinations[i]);
    cli_json_set_number(cli->json, "correction_fraction", info->correction_fraction);
    if (physics.correction_value_count > 0)
        cli_print_text(
            cli,
            "Correction a neural network carries %.3g %% of the response (its RMS effect "
            "over the output's standard deviation)\n",
            100 * info->correction_fraction);
}
