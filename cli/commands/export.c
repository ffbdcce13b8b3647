/* export.c: the export command. */
#include "dynode/export.h"
#include "cli/device.h"
#include "cli/output_path.h"
#include "cli/print.h"
#include "cli/reservoir/saved.h"
#include "cli/traces.h"
#include "cli/variation.h"
#include "dynode/report/export.h"

#include <math.h>

typedef struct {
    const char *path, *stimulus_path;
    bool verify;
    dn_draw_options draw;
    dn_export_options export;
} export_settings;

#define AT(field) offsetof(export_settings, field)
static const cli_option options[] = {
    CLI_SECTION("Output"),
    {"out", CLI_TEXT, AT(path), "PATH", "write the exported model to this file", 'o', true},
    {"to", CLI_CHOICE, AT(export.target), "c|spice|osdi|verilog-a|fmu", "export to this target",
     .required = true, .field = "target"},
    {"name", CLI_TEXT, AT(export.name), "NAME",
     .help = "give the exported model this name (default: derived from the file name)"},
    CLI_SECTION("Target options"),
    {"precision", CLI_CHOICE, AT(export.precision), "|float|double",
     .help = "compute in this type in a C header (default: float, or double for a physics model)"},
    {"dialect", CLI_CHOICE, AT(export.dialect), "ngspice|ltspice|xyce|hspice",
     .help = "write SPICE in the syntax of this simulator (default: ngspice)"},
    {"fmi", CLI_CHOICE, AT(export.fmi_version), "2|3",
     "write an FMU for this FMI version (default: 2)", .field = "fmi_version"},
    {"terminals", CLI_CHOICE, AT(export.terminals), "signal|two-terminal|transistor",
     .help = "give a circuit model these pins (default: as fitted)"},
    {"capacitance", CLI_CHOICE, AT(export.capacitance_definition), "|chord|differential",
     "define the charge by q = C v or by dq/dv = C (default: chord if C depends mainly on a state)",
     .field = "capacitance_definition"},
    {"drain-bias", CLI_NUMBER, AT(export.drain_bias), "VOLTS",
     "give a transistor its fitted current at this drain bias (default: as fitted)",
     .field = "drain_bias"},
    {"area", CLI_POSITIVE_NUMBER, AT(export.area), "SQUARE_METRES",
     "multiply an output per unit area, such as a polarisation, by this area", .field = "area"},
    {"read-voltage", CLI_NUMBER, AT(export.read_voltage), "VOLTS",
     "define the instance parameter r0 as the resistance at this voltage (default: 0.1 V or less)",
     .field = "read_voltage"},
    CLI_SECTION("Variation"),
    CLI_DRAW_OPTIONS(AT(draw)),
    CLI_SECTION("Verification"),
    {"check", CLI_FLAG, AT(verify),
     .help = "run the exported file in its tool, alone and in test circuits; fail if the tool is "
             "missing"},
    {"testbench", CLI_TEXT, AT(export.testbench_path), "PATH",
     "also write a netlist, C program or Python script that runs the exported file",
     .field = "testbench_path"},
    {"drive", CLI_TEXT, AT(stimulus_path), "TRACE",
     "use this trace as the stimulus of the check and the testbench (default: a sine across the "
     "input range)",
     .field = "stimulus"},
    {0},
};

static dn_status check_option_combinations(cli_session *cli, const export_settings *s) {
    const dn_export_target target = s->export.target;
    const bool is_circuit = target != DN_EXPORT_C && target != DN_EXPORT_FMU;
    const char *circuit_targets = "--to spice, osdi or verilog-a";
    const struct {
        const char *option;
        bool is_applicable;
        const char *requirement;
    } rules[] = {
        {"precision", target == DN_EXPORT_C, "--to c"},
        {"dialect", target == DN_EXPORT_SPICE, "--to spice"},
        {"fmi", target == DN_EXPORT_FMU, "--to fmu"},
        {"terminals", is_circuit, circuit_targets},
        {"capacitance", is_circuit, circuit_targets},
        {"drain-bias", is_circuit, circuit_targets},
        {"area", is_circuit, circuit_targets},
        {"read-voltage", is_circuit, circuit_targets},
        {"report", s->verify, "--check"},
        {"drive", s->verify || s->export.testbench_path, "--check or --testbench"},
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(rules); i++)
        if (cli_is_option_set(cli, rules[i].option) && !rules[i].is_applicable)
            return dn_fail(cli->err, DN_ERR_ARG, "--%s needs %s", rules[i].option,
                           rules[i].requirement);
    return DN_OK;
}

static void print_files(cli_session *cli, const export_settings *s,
                        const dn_export_result *result) {
    const struct {
        const char *key, *path;
    } files[] = {
        {"file", s->export.target == DN_EXPORT_OSDI ? result->library_path : s->path},
        {"source", result->source_path},
        {"testbench", s->export.testbench_path},
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(files); i++)
        if (files[i].path && *files[i].path) {
            cli_print_text(cli, "Wrote %s.\n", files[i].path);
            cli_json_set_string(cli->json, files[i].key, files[i].path);
        }
}

static void print_circuit_behaviour(cli_session *cli, const dn_export_result *result) {
    cli_json_set_count(cli->json, "non_volatile_states", result->non_volatile_state_count);
    if (result->non_volatile_state_count)
        cli_print_text(cli,
                       ".op, .dc and .ac read its stored state; only a transient changes it.\n");
    if (result->max_resistance > 0) {
        cli_print_text(cli, "r0= sets its initial resistance, from %s to %s when read at %s.\n",
                       dn_format_quantity(result->min_resistance, "Ohm").text,
                       dn_format_quantity(result->max_resistance, "Ohm").text,
                       dn_format_quantity(result->read_voltage, "V").text);
        cli_json_set_number(cli->json, "min_resistance", result->min_resistance);
        cli_json_set_number(cli->json, "max_resistance", result->max_resistance);
        cli_json_set_number(cli->json, "read_voltage", result->read_voltage);
    }
    if (result->drain_bias != 0) {
        cli_print_text(cli,
                       "Its drain dependence is assumed: the current is proportional to V(d,s), "
                       "and equals the model's at %s.\n",
                       dn_format_quantity(result->drain_bias, "V").text);
        cli_json_set_number(cli->json, "drain_bias", result->drain_bias);
    }
}

static void print_result(cli_session *cli, const export_settings *s,
                         const dn_export_result *result) {
    cli_json_set_string(cli->json, "name", result->name);
    cli_json_set_string(cli->json, "form", dn_model_describe(result->model)->structure_name);
    if (*result->pins) {
        cli_print_text(cli, "The device is '%s', with the pins %s.\n", result->name, result->pins);
        cli_json_set_string(cli->json, "pins", result->pins);
        print_circuit_behaviour(cli, result);
    }
    if (result->capacitance_definition) {
        const bool is_chord = result->capacitance_definition == DN_CAPACITANCE_CHORD;
        cli_print_text(cli, "The charge satisfies %s; --capacitance overrides this.\n",
                       is_chord ? "q = C v, as in a memcapacitor" : "dq/dv = C, as in a varactor");
        cli_json_set_string(cli->json, "capacitance", is_chord ? "chord" : "differential");
    }
    if (s->export.target != DN_EXPORT_C)
        return;
    cli_print_text(cli,
                   "Flash: %zu bytes of tables, excluding code (--check measures the total). RAM: "
                   "%zu bytes per instance, and %zu bytes of arrays on the stack.\n",
                   result->table_bytes, result->state_bytes, result->stack_bytes);
    cli_json_set_count(cli->json, "table_bytes", result->table_bytes);
    cli_json_set_count(cli->json, "state_bytes", result->state_bytes);
    cli_json_set_count(cli->json, "stack_bytes", result->stack_bytes);
}

/* `json` is a released value that scripts may compare. */
static const struct {
    const char *json, *text;
} dc_behaviours[] = {
    [DN_DC_MONOSTABLE] = {"one stable operating point", "one stable operating point"},
    [DN_DC_STABLE_AND_UNSTABLE] =
        {"one stable operating point, and unstable ones that .op may find",
         "one stable operating point; .op may converge to an unstable one"},
    [DN_DC_MULTISTABLE] = {"several stable operating points; hold=1 keeps the state that you set",
                           "several stable operating points; use hold=1 to fix the state"},
    [DN_DC_UNSTABLE] = {"no stable operating point, so it oscillates or runs away",
                        "no stable operating point, so the model oscillates or diverges"},
    [DN_DC_MARGINAL] = {"a state stays wherever it is put; use hold=1 in .op, .dc and .ac",
                        "a state is marginally stable; use hold=1 in .op, .dc and .ac"},
    [DN_DC_STORED] = {"one operating point for each stored state",
                      "one operating point for each stored state"},
};

static void print_bias_points(cli_session *cli, const dn_model *model,
                              const dn_export_verification *verification) {
    const char *unit = dn_model_describe(model)->signals.inputs[0].unit;
    const dn_bias_point *first = verification->bias_points,
                        *end = first + DN_VERIFICATION_BIAS_COUNT;
    for (const dn_bias_point *point = first; point < end; point++) {
        json_t *entry = cli_json_append_object(cli->json, "operating_points");
        cli_json_set_number(entry, "bias", point->bias);
        cli_json_set_string(entry, "behaviour", dc_behaviours[point->behaviour].json);
        for (size_t i = 0; i < point->root_count; i++) {
            json_t *root = cli_json_append_object(entry, "roots");
            cli_json_set_number(root, "output", point->roots[i].output);
            cli_json_set_number(root, "growth", point->roots[i].growth_rate);
        }
        if (point + 1 < end && point[1].behaviour == point->behaviour)
            continue;
        cli_print_text(cli, "DC %s %s", point > first ? "from" : "at",
                       dn_format_quantity(first->bias, unit).text);
        if (point > first)
            cli_print_text(cli, " to %s", dn_format_quantity(point->bias, unit).text);
        cli_print_text(cli, ": %s.\n", dc_behaviours[point->behaviour].text);
        first = point + 1;
    }
}

static const char *const status_names[] = {"skipped", "agrees", "differs", "failed"};

static void print_run(cli_session *cli, const dn_verification_run *run) {
    json_t *entry = cli_json_append_object(cli->json, "runs");
    cli_json_set_string(entry, "tool", run->tool);
    cli_json_set_string(entry, "verdict", status_names[run->status]);
    cli_json_set_string(entry, "quantity", run->quantity);
    cli_json_set_number(entry, "deviation", run->deviation);
    cli_json_set_number(entry, "exact_deviation", run->refined_deviation);
    cli_json_set_number(entry, "tolerance", run->tolerance);
    cli_json_set_string(entry, "remark", run->detail);
    cli_print_text(cli, "%s: %s", run->tool, status_names[run->status]);
    if (isnan(run->deviation))
        cli_print_text(cli, " (%s).\n", run->detail);
    else
        cli_print_text(
            cli, "; the %s deviates from simulate by %.2g of its peak (tolerance %g).%s%s\n",
            run->quantity, run->deviation, run->tolerance, *run->detail ? " " : "", run->detail);
    if (run->refined_deviation < run->deviation / 2)
        cli_print_text(
            cli, "  The step size of simulate dominates this; with smaller steps it is %.2g.\n",
            run->refined_deviation);
}

static dn_status verify_export(cli_session *cli, const export_settings *s, const dn_model *model) {
    dn_export_verification result;
    DN_TRY(dn_verify_export(model, &s->export, s->path, &result, cli->err));
    print_bias_points(cli, model, &result);
    for (size_t i = 0; i < result.run_count; i++)
        print_run(cli, &result.runs[i]);
    if (result.flash_bytes) {
        cli_print_text(cli, "On a Cortex-M4 the model uses %zu bytes of flash in total.\n",
                       result.flash_bytes);
        cli_json_set_count(cli->json, "flash_bytes", result.flash_bytes);
    }
    if (result.status == DN_VERIFICATION_SKIPPED)
        dn_log_warning(&cli->logger, "the run '%s' was skipped, so the check has not passed",
                       result.runs[0].tool);
    cli_json_set_string(cli->json, "verdict", status_names[result.status]);
    cli->exit_status |= result.status != DN_VERIFICATION_PASSED;
    return cli->report ? dn_report_add_export(cli->report, model, &result, cli->err) : DN_OK;
}

static dn_status check_output_paths(cli_session *cli, const export_settings *s) {
    const char *const paths[] = {s->path, s->export.testbench_path};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(paths) && paths[i]; i++) {
        DN_TRY(cli_check_output_path(cli, paths[i]));
        DN_TRY(cli_check_distinct_files(cli, paths[i], s->stimulus_path));
    }
    return DN_OK;
}

static dn_status run_export(cli_session *cli, void *opaque) {
    export_settings *s = opaque;
    DN_SCOPED_MODEL model = NULL;
    DN_SCOPED_TRACES(stimulus);
    DN_TRY(check_option_combinations(cli, s));
    DN_TRY(check_output_paths(cli, s));
    if (dn_is_reservoir_file(cli->arguments.items[0]))
        return cli_export_reservoir(cli, &s->export, s->path, s->verify);
    DN_TRY(cli_load_device(cli, cli->arguments.items[0], &model));
    s->draw.is_per_instance = true;
    DN_TRY(cli_draw_model(cli, s->draw, &model));
    if (s->stimulus_path) {
        cli->read.expected_signals = &dn_model_describe(model)->signals;
        cli->read.output_optional = true;
        DN_TRY(cli_read_traces(cli, &s->stimulus_path, 1, &stimulus));
        s->export.stimulus = &stimulus;
    }
    s->export.override_terminals = cli_is_option_set(cli, "terminals");
    s->export.logger = cli->logger;
    dn_export_result result;
    DN_TRY(dn_export(model, &s->export, s->path, &result, cli->err));
    print_files(cli, s, &result);
    print_result(cli, s, &result);
    return s->verify ? verify_export(cli, s, model) : DN_OK;
}

const cli_command cli_export_command = {
    .name = "export",
    .sort_order = 80,
    .summary = "Write a model for firmware or a circuit simulator",
    .arguments = "DEVICE --to TARGET -o PATH",
    .example = "dynode export model.h5 --to spice -o dev.sub --check",
    .min_argument_count = 1,
    .max_argument_count = 1,
    .groups = CLI_TAKES_DEVICE | CLI_READS_TRACES | CLI_REPORTS | CLI_COMPUTES,
    .options = options,
    .settings_size = sizeof(export_settings),
    .run = run_export,
};
