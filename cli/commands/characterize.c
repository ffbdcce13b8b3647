/* characterize.c: the figures of merit of a measurement, and the standard tests of a device. */
#include "dynode/characterize.h"
#include "cli/cycle_summary.h"
#include "cli/device.h"
#include "cli/output_path.h"
#include "cli/physical_summary.h"
#include "cli/print.h"
#include "cli/traces.h"
#include "dynode/report/analysis.h"
#include "dynode/report/cycles.h"
#include "dynode/util/text.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *output_directory, *range, *frequencies, *widths, *area, *thickness;
    double amplitude;
    dn_characterize_options characterize;
} settings;

#define AT(field) offsetof(settings, field)
static const cli_option options[] = {
    {"out", CLI_TEXT, AT(output_directory), "DIRECTORY",
     "write every table to this directory as CSV", .short_name = 'o'},
    CLI_SECTION("Cycles"),
    {"cycles", CLI_CHOICE, AT(characterize.cycles.type),
     "auto|resistive|ferroelectric|transfer|pulses",
     .help = "measure this type of cycle (default: inferred from the signals)", .field = "type"},
    {"read", CLI_POSITIVE_NUMBER, AT(characterize.cycles.read_voltage), "VOLTS",
     .help = "read the resistances of a sweep at this voltage (default: 15 % of the amplitude)",
     .field = "read_voltage"},
    {"area", CLI_TEXT, AT(area), "AREA",
     .help = "give the polarisation for this electrode area, such as 1e-8 (m2) or 100um2"},
    {"thickness", CLI_TEXT, AT(thickness), "LENGTH",
     .help = "give the field for this film thickness, such as 1e-8 (m) or 10nm"},
    CLI_SECTION("Tests of a device without a trace"),
    {"amplitude", CLI_POSITIVE_NUMBER, AT(amplitude), "VALUE",
     .help = "drive the input from -VALUE to VALUE"},
    {"range", CLI_TEXT, AT(range), "LOW,HIGH",
     .help = "drive the input over this range (default: the trained range, or a physics model's "
             "default range)"},
    {"tau", CLI_POSITIVE_NUMBER, AT(characterize.time_constant), "SECONDS",
     .help = "scale the measurements to this time constant (default: from a step response)",
     .field = "time_constant"},
    {"frequencies", CLI_TEXT, AT(frequencies), "F,G",
     .help = "measure loops at these frequencies (default: the trained speeds, or 0.01/tau to "
             "10/tau)"},
    {"widths", CLI_TEXT, AT(widths), "A,B",
     .help = "apply pulses of these widths (default: 0.02 tau to tau)", .field = "pulse_widths"},
    {0},
};

static dn_status parse_optional_list(cli_session *cli, const char *option, const char *text,
                                     const double **list, size_t *count) {
    return text ? cli_parse_number_list(cli, option, text, (double **)list, count) : DN_OK;
}

/* Parses a length or, with a `power` of 2, an area. A prefix applies before the power. */
static dn_status parse_size(cli_session *cli, const char *option, const char *text, int power,
                            double *value) {
    static const struct {
        const char *unit;
        double metres;
    } units[] = {{"m", 1},     {"cm", 1e-2},      {"mm", 1e-3},
                 {"um", 1e-6}, {"\u00b5m", 1e-6}, {"nm", 1e-9}};
    if (!text)
        return DN_OK;
    char *suffix;
    const double number = strtod(text, &suffix);
    suffix += *suffix == ' ';
    *value = *suffix ? NAN : number;
    for (size_t i = 0; i < DN_ARRAY_LENGTH(units); i++) {
        const size_t length = strlen(units[i].unit);
        if (strncmp(suffix, units[i].unit, length) == 0 &&
            strcmp(suffix + length, power == 2 ? "2" : "") == 0)
            *value = number * pow(units[i].metres, power);
    }
    return *value > 0 && isfinite(*value)
               ? DN_OK
               : dn_fail(cli->err, DN_ERR_ARG, "--%s takes a number above 0, such as %s, not '%s'",
                         option, power == 2 ? "1e-8 or 100um2" : "1e-8 or 10nm", text);
}

static dn_status complete_options(cli_session *cli, settings *s) {
    dn_characterize_options *characterize = &s->characterize;
    const double *range = (double[]){-s->amplitude, s->amplitude};
    size_t count = 2;
    DN_TRY(parse_optional_list(cli, "range", s->range, &range, &count));
    if (s->range && (count != 2 || !(range[0] < range[1]) || s->amplitude > 0))
        return dn_fail(cli->err, DN_ERR_ARG,
                       "--range takes LOW,HIGH with LOW < HIGH, and excludes --amplitude");
    characterize->min_input = range[0];
    characterize->max_input = range[1];
    characterize->logger = cli->logger;
    DN_TRY(parse_size(cli, "area", s->area, 2, &characterize->cycles.area));
    DN_TRY(parse_size(cli, "thickness", s->thickness, 1, &characterize->cycles.thickness));
    DN_TRY(parse_optional_list(cli, "frequencies", s->frequencies, &characterize->frequencies,
                               &characterize->frequency_count));
    return parse_optional_list(cli, "widths", s->widths, &characterize->pulse_widths,
                               &characterize->pulse_width_count);
}

/* A list of rows, each an object whose keys are the columns' names with _ for spaces. */
static void add_table_to_json(cli_session *cli, const dn_measurement_table *table) {
    for (size_t row = 0; row < table->row_count; row++) {
        json_t *entry = cli_json_append_object(cli->json, table->name);
        for (size_t i = 0; i < table->column_count; i++) {
            dn_label key = table->columns[i];
            for (char *space; (space = strchr(key.name, ' '));)
                *space = '_';
            cli_json_set_number(entry, key.name, table->values[row * table->column_count + i]);
        }
    }
}

static void print_table(cli_session *cli, const char *title, const dn_measurement_table *table,
                        size_t row_stride) {
    cli_print_text(cli, "\n%s\n", title);
    for (size_t i = 0; i < table->column_count; i++)
        cli_print_text(cli, " %17s", cli_format_label(&table->columns[i]).text);
    cli_print_text(cli, "\n");
    for (size_t row = 0; row < table->row_count; row += row_stride) {
        for (size_t i = 0; i < table->column_count; i++) {
            const double value = table->values[row * table->column_count + i];
            if (isnan(value))
                cli_print_text(cli, " %17s", "none");
            else
                cli_print_text(cli, " %17.4g", value);
        }
        cli_print_text(cli, "\n");
    }
}

static void print_extreme_pair(cli_session *cli, const double *row, const char *effect,
                               const char *unit) {
    if (row)
        cli_print_text(cli, "  %s up to %.3g %%, with pulses of %s and %s that are %s apart\n",
                       effect, fabs(row[DN_PAIR_CHANGE]),
                       dn_format_quantity(row[DN_PAIR_AMPLITUDE], unit).text,
                       dn_format_quantity(row[DN_PAIR_WIDTH], "s").text,
                       dn_format_quantity(row[DN_PAIR_INTERVAL], "s").text);
    else
        cli_print_text(cli, "  no %s\n", effect);
}

static void print_characteristics(cli_session *cli, const dn_characteristics *c, const char *unit) {
    cli_json_set_number(cli->json, "low", c->min_input);
    cli_json_set_number(cli->json, "high", c->max_input);
    cli_json_set_number(cli->json, "tau", c->time_constant);
    cli_json_set_number(cli->json, "train_amplitude", c->train_amplitude);
    cli_json_set_number(cli->json, "read_level", c->read_level);
    for (size_t i = 0; i < DN_MEASUREMENT_COUNT; i++)
        if (i != DN_MEASUREMENT_LOOPS)
            add_table_to_json(cli, &c->tables[i]);
    cli_print_text(cli, "Driven from %s to %s, around a time scale of %s.\n",
                   dn_format_quantity(c->min_input, unit).text,
                   dn_format_quantity(c->max_input, unit).text,
                   dn_format_quantity(c->time_constant, "s").text);
    print_table(cli, "Loops under a sine", &c->tables[DN_MEASUREMENT_HYSTERESIS], 1);
    print_table(cli, "Steady state", &c->tables[DN_MEASUREMENT_STEADY_STATE], 5);
    cli_print_text(cli, "\nPaired pulses\n");
    print_extreme_pair(cli, c->max_facilitation_row, "facilitation", unit);
    print_extreme_pair(cli, c->max_depression_row, "depression", unit);
    char title[DN_TEXT_SIZE] = "";
    dn_append(title, "", "Trains of eight %s pulses, then read at %s",
              dn_format_quantity(c->train_amplitude, unit).text,
              dn_format_quantity(c->read_level, unit).text);
    print_table(cli, title, &c->tables[DN_MEASUREMENT_RETENTION], 1);
}

static dn_status write_cycles(cli_session *cli, const char *output_directory, const char *name,
                              const dn_cycles *cycles) {
    char path[PATH_MAX] = "";
    dn_append(path, "", "%s/%s.csv", output_directory, name);
    for (size_t i = 0; i < cli->arguments.count; i++)
        DN_TRY(cli_check_distinct_files(cli, path, cli->arguments.items[i]));
    DN_TRY(cli_create_directory(cli, output_directory));
    return dn_cycles_write(cycles, path, cli->err);
}

static dn_status write_tables(cli_session *cli, const char *output_directory,
                              const dn_characteristics *c) {
    DN_TRY(write_cycles(cli, output_directory, "cycles", &c->cycles));
    for (size_t i = 0; i < DN_MEASUREMENT_COUNT; i++) {
        char path[PATH_MAX] = "";
        dn_append(path, "", "%s/%s.csv", output_directory, c->tables[i].name);
        DN_TRY(dn_measurement_table_write(&c->tables[i], path, cli->err));
    }
    cli_print_text(cli, "\nWrote %d tables to %s.\n", DN_MEASUREMENT_COUNT + 1, output_directory);
    return DN_OK;
}

static dn_status characterize_device(cli_session *cli, const settings *s, const dn_model *model) {
    __attribute__((cleanup(dn_characteristics_clear))) dn_characteristics result = {0};
    DN_TRY(dn_characterize_model(model, &s->characterize, &result, cli->err));
    cli_print_physical_summary(cli, model, &result.summary);
    cli_print_text(cli, "\n");
    DN_TRY(cli_print_cycles(cli, &result.cycles, NULL));
    cli_print_text(cli, "\n");
    print_characteristics(cli, &result, dn_model_describe(model)->signals.inputs[0].unit);
    if (cli->report)
        DN_TRY(dn_report_add_characteristics(cli->report, model, &result, cli->err));
    return s->output_directory ? write_tables(cli, s->output_directory, &result) : DN_OK;
}

/* Drives the model with the inputs of the `measured` traces. */
static dn_status measure_model(cli_session *cli, const dn_model *model, const dn_traces *measured,
                               const dn_cycle_options *cycle_options, dn_cycles *out) {
    DN_SCOPED_TRACES(predicted);
    const dn_solve_options solve = {.simulation.warmup_sample_count =
                                        dn_get_default_warmup(model, measured),
                                    .logger = cli->logger};
    DN_TRY(dn_solve_model(model, measured, &solve, &predicted, cli->err));
    predicted.signals = measured->signals;
    return dn_measure_cycles(&predicted, cycle_options, out, cli->err);
}

/* `model` may be NULL. */
static dn_status characterize_traces(cli_session *cli, const settings *s, cli_list paths,
                                     const dn_model *model) {
    static const char *const device_options[] = {"amplitude", "range", "tau", "frequencies",
                                                 "widths"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(device_options); i++)
        if (cli_is_option_set(cli, device_options[i]))
            return dn_fail(cli->err, DN_ERR_ARG, "--%s applies to a device without a trace",
                           device_options[i]);
    if (!model && cli->parameter_overrides.count > 0)
        return dn_fail(cli->err, DN_ERR_ARG, "--set applies to a device");
    DN_SCOPED_TRACES(traces);
    DN_SCOPED_CYCLES(measured);
    DN_SCOPED_CYCLES(simulated);
    cli->read.time_optional = true;
    cli->read.expected_signals = model ? &dn_model_describe(model)->signals : NULL;
    DN_TRY(cli_read_traces(cli, paths.items, paths.count, &traces));
    DN_TRY(dn_measure_cycles(&traces, &s->characterize.cycles, &measured, cli->err));
    if (measured.count == 0)
        return dn_fail(
            cli->err, DN_ERR_DATA,
            "%s: '%s' has no complete cycle of the type '%s'%s; --cycles selects another type",
            traces.traces->source, traces.signals.inputs[0].name,
            dn_get_cycle_type_name(measured.options.type),
            measured.options.type == DN_CYCLE_FERROELECTRIC && !traces.traces->time
                ? ", whose charge needs a time axis (--dt)"
                : "");
    if (!*traces.signals.outputs[0].unit && s->characterize.cycles.type == DN_CYCLE_AUTO &&
        measured.options.type == DN_CYCLE_TRANSFER)
        cli_warn(cli, "'%s' has no unit, so the type of cycle is a guess; --cycles sets it",
                 traces.signals.outputs[0].name);
    if (!*traces.signals.outputs[0].unit && measured.options.type != DN_CYCLE_TRANSFER)
        cli_warn(cli, "'%s' has no unit, so SI units are assumed; --unit sets it",
                 traces.signals.outputs[0].name);
    if (model)
        DN_TRY(measure_model(cli, model, &traces, &measured.options, &simulated));
    cli_print_signal_summary(cli, &traces);
    DN_TRY(cli_print_cycles(cli, &measured, model ? &simulated : NULL));
    if (cli->report)
        DN_TRY(dn_report_add_cycles(cli->report, &measured, model ? &simulated : NULL, cli->err));
    if (!s->output_directory)
        return DN_OK;
    DN_TRY(write_cycles(cli, s->output_directory, "cycles", &measured));
    if (model)
        DN_TRY(write_cycles(cli, s->output_directory, "model_cycles", &simulated));
    cli_print_text(cli, "\nWrote the features of each cycle to %s.\n", s->output_directory);
    return DN_OK;
}

static dn_status run_characterize(cli_session *cli, void *opaque) {
    settings *s = opaque;
    DN_SCOPED_MODEL model = NULL;
    cli_list paths = {DN_NEW(&cli->arena, const char *, cli->arguments.count), 0};
    if (!paths.items)
        return dn_fail_out_of_memory(cli->err);
    DN_TRY(complete_options(cli, s));
    for (size_t i = 0; i < cli->arguments.count; i++) {
        const char *argument = cli->arguments.items[i];
        /* A lone name that is no file is a misspelt device, whose error lists the right names. */
        if (!cli_is_device(argument) &&
            (cli->arguments.count > 1 || strpbrk(argument, "./") || access(argument, F_OK) == 0))
            paths.items[paths.count++] = argument;
        else if (model)
            return dn_fail(cli->err, DN_ERR_ARG, "'%s' is a second device; give at most one",
                           argument);
        else
            DN_TRY(cli_load_device(cli, argument, &model));
    }
    return paths.count > 0 ? characterize_traces(cli, s, paths, model)
                           : characterize_device(cli, s, model);
}

const cli_command cli_characterize_command = {
    .name = "characterize",
    .sort_order = 65,
    .summary = "Measure the cycles of traces, or a device's loops and pulse responses",
    .arguments = "TRACE... [DEVICE] | DEVICE",
    .example = "dynode characterize memcapacitor --set lipids=0-60 -o tables",
    .min_argument_count = 1,
    .max_argument_count = SIZE_MAX,
    .groups = CLI_TAKES_DEVICE | CLI_READS_TRACES | CLI_REPORTS | CLI_COMPUTES,
    .options = options,
    .settings_size = sizeof(settings),
    .run = run_characterize,
};
