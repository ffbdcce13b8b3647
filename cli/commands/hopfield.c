/* hopfield.c: the `hopfield` command: stores patterns in a dome array and measures their recall. */
#include "dynode/hopfield.h"
#include "cli/device.h"
#include "cli/output_path.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "dynode/report/circuits.h"

#include <math.h>
#include <string.h>

enum { MAX_PRINTED_PAIRS = 36, MAX_PRINTED_ATTRACTORS = 8, MAX_PRINTED_UNITS = 64 };
typedef enum { SENSOR_LINEAR, SENSOR_CURVED } sensor_kind;

typedef struct {
    const char *patterns_path, *forces_path, *counts, *shape, *device, *pairs_path, *landscape_path;
    double force;
    sensor_kind sensor;
    dn_hopfield_options run;
} hopfield_settings;

#define OFFSET(field) offsetof(hopfield_settings, field)
static const cli_option options[] = {
    CLI_SECTION("Input"),
    {"patterns", CLI_TEXT, OFFSET(patterns_path), "FILE",
     .help = "store the patterns in this file (default: the paper's three)"},
    {"forces", CLI_TEXT, OFFSET(forces_path), "FILE",
     .help = "read the force on each dome, in newtons, for each sample"},
    {"counts", CLI_TEXT, OFFSET(counts), "FILE|U1,U2,...",
     .help = "use these measured counts instead of simulating the memristors"},
    {"sheet", CLI_TEXT, OFFSET(shape), "MxN",
     .help = "set the rows and columns of the array (default: from the file)"},
    {"force", CLI_POSITIVE_NUMBER, OFFSET(force), "NEWTONS",
     .help = "apply this force to the inverted domes of a pattern (default: 22)"},
    CLI_SECTION("Domes and sensors"),
    {"height", CLI_POSITIVE_NUMBER, OFFSET(run.dome.height), "METRES",
     .help = "set the height of a dome (default: 7mm)"},
    {"radius", CLI_POSITIVE_NUMBER, OFFSET(run.dome.radius), "METRES",
     .help = "set the radius of a dome (default: 8mm)"},
    {"thickness", CLI_POSITIVE_NUMBER, OFFSET(run.dome.thickness), "METRES",
     .help = "set the thickness of a dome (default: 0.8mm)"},
    {"modulus", CLI_POSITIVE_NUMBER, OFFSET(run.dome.modulus), "PASCALS",
     .help = "set Young's modulus of a dome (default: 26M)"},
    {"threshold", CLI_POSITIVE_NUMBER, OFFSET(run.dome.threshold), "NEWTONS",
     .help = "use this measured snap-through force (default: from the geometry)"},
    {"sensor", CLI_CHOICE, OFFSET(sensor), "linear|curved",
     .help = "use a sensor whose resistance rises by 40 % or by 90 % (default: linear)"},
    {"sensor-rise", CLI_POSITIVE_NUMBER, OFFSET(run.dome.sensor_rise), "FRACTION",
     .help = "set the relative rise of the sensor's resistance (default: from --sensor)"},
    {"amplifier-gain", CLI_POSITIVE_NUMBER, OFFSET(run.dome.amplifier_gain), "FACTOR",
     .help = "set the gain of the sensor amplifier (default: 120)"},
    CLI_SECTION("Memristor circuit"),
    {"device", CLI_TEXT, OFFSET(device), "DEVICE",
     .help = "use this device as the memristor (default: " DN_HOPFIELD_DEFAULT_MEMRISTOR ")"},
    {"series", CLI_POSITIVE_NUMBER, OFFSET(run.circuit.series_resistance), "OHMS",
     .help = "set the resistance in series with each memristor (default: 500)"},
    {"write", CLI_NUMBER, OFFSET(run.circuit.write_voltage), "VOLTS",
     .help = "set the voltage of a write pulse (default: 4.3)", .field = "write_voltage"},
    {"write-time", CLI_POSITIVE_NUMBER, OFFSET(run.circuit.write_duration), "SECONDS",
     .help = "set the duration of a write pulse, which scales the whole protocol (default: 5)",
     .field = "write_duration"},
    {"read", CLI_NUMBER, OFFSET(run.circuit.read_voltage), "VOLTS",
     .help = "set the voltage of a read pulse (default: 1.5)"},
    CLI_SECTION("Recall"),
    {"presentations", CLI_POSITIVE_INTEGER, OFFSET(run.presentation_count), "N",
     .help = "set P in J = P - 2U (default: the number of patterns)",
     .field = "presentation_count"},
    {"update", CLI_CHOICE, OFFSET(run.update_rule), "|async|sync|paper",
     .help = "select the update rule (default: paper for 4 domes, otherwise async)"},
    {"noise", CLI_NUMBER, OFFSET(run.noise), "SIGMA",
     .help = "corrupt each pattern with noise of this standard deviation (default: 1)"},
    {"trials", CLI_POSITIVE_INTEGER, OFFSET(run.trial_count), "N",
     .help = "run this many recall trials (default: 3000)", .field = "trial_count"},
    CLI_SECTION("Monte Carlo study"),
    {"variation", CLI_NUMBER, OFFSET(run.variation), "FRACTION",
     .help = "vary the memristors by this relative deviation (default: 10%)"},
    {"read-noise", CLI_NUMBER, OFFSET(run.read_noise), "FRACTION",
     .help = "add this relative noise to each read (default: 0.1%)", .field = "read_noise"},
    {"sheets", CLI_POSITIVE_INTEGER, OFFSET(run.array_count), "N",
     .help = "simulate this many arrays (default: up to 100)", .field = "array_count"},
    CLI_SECTION("Output"),
    {"out", CLI_TEXT, OFFSET(pairs_path), "OUT.csv",
     "write each pair's read voltages, count and weight", .short_name = 'o'},
    {"landscape", CLI_TEXT, OFFSET(landscape_path), "OUT.csv",
     .help = "write the energies of states, projected on a plane"},
    {0},
};

static void apply_defaults(const cli_session *cli, hopfield_settings *settings) {
    hopfield_settings defaults = {.force = DN_DOME_DEFAULT_FORCE,
                                  .run = dn_hopfield_get_default_options()};
    if (settings->sensor == SENSOR_CURVED)
        defaults.run.dome.sensor_rise = DN_CURVED_SENSOR_RISE;
    for (const cli_option *option = options; option->name; option++)
        if ((option->type == CLI_NUMBER || option->type == CLI_POSITIVE_NUMBER) &&
            !cli_is_option_set(cli, option->name))
            memcpy((char *)settings + option->offset, (char *)&defaults + option->offset,
                   sizeof(double));
    if (!settings->run.trial_count)
        settings->run.trial_count = defaults.run.trial_count;
    settings->run.seed = cli->seed;
    settings->run.thread_count = (int)cli->thread_count;
    settings->run.logger = cli->logger;
}

static dn_status check_paths(cli_session *cli, const hopfield_settings *settings) {
    if (settings->patterns_path && settings->forces_path)
        return dn_fail(cli->err, DN_ERR_ARG, "--patterns and --forces are mutually exclusive");
    const char *outputs[] = {settings->pairs_path, settings->landscape_path};
    const char *inputs[] = {settings->patterns_path, settings->forces_path, settings->counts,
                            settings->device};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(outputs); i++) {
        if (!outputs[i])
            continue;
        DN_TRY(cli_check_output_path(cli, outputs[i]));
        for (size_t k = 0; k < DN_ARRAY_LENGTH(inputs); k++)
            DN_TRY(cli_check_distinct_files(cli, outputs[i], inputs[k]));
    }
    return DN_OK;
}

static dn_status read_counts(cli_session *cli, const char *counts, dn_dome_array *array) {
    if (strspn(counts, "0123456789,.+-") < strlen(counts))
        return dn_dome_array_read_counts(array, counts, cli->err);
    double *values;
    size_t count;
    DN_TRY(cli_parse_number_list(cli, "counts", counts, &values, &count));
    return dn_dome_array_set_counts(array, values, count, cli->err);
}

static dn_status read_array(cli_session *cli, const hopfield_settings *settings,
                            dn_dome_array *array) {
    if (settings->shape)
        DN_TRY(dn_dome_array_parse_shape(array, settings->shape, cli->err));
    if (settings->patterns_path)
        DN_TRY(
            dn_dome_array_read_patterns(array, settings->patterns_path, settings->force, cli->err));
    if (settings->forces_path)
        DN_TRY(dn_dome_array_read_forces(array, settings->forces_path, cli->err));
    if (settings->counts)
        DN_TRY(read_counts(cli, settings->counts, array));
    if (array->sample_count || (settings->counts && array->row_count * array->column_count != 4))
        return DN_OK;
    cli_print_text(cli, "Using the paper's three patterns, since none were specified.\n");
    return dn_dome_array_set_default_patterns(array, settings->force, cli->err);
}

static void print_domes(cli_session *cli, const hopfield_settings *settings,
                        const dn_dome_array *array, const dn_hopfield_result *result) {
    const dn_dome *dome = &settings->run.dome;
    const double threshold = dn_dome_compute_threshold(dome);
    cli_json_set_count(cli->json, "rows", array->row_count);
    cli_json_set_count(cli->json, "columns", array->column_count);
    cli_json_set_number(cli->json, "threshold", threshold);
    cli_json_set_number(cli->json, "cubic_threshold", dn_dome_compute_cubic_threshold(dome));
    cli_json_set_number(cli->json, "amplifier_volts", dn_dome_compute_amplifier_voltage(dome));
    cli_print_text(cli,
                   "Array of %zux%zu domes with a threshold of %.3g N; %zu of %zu force samples "
                   "invert a dome.\n",
                   array->row_count, array->column_count, threshold, result->pattern_count,
                   array->sample_count);
}

static void print_counts(cli_session *cli, const hopfield_settings *settings,
                         const dn_hopfield_result *result) {
    json_t *counts = json_array(), *matrix = json_array();
    for (size_t i = 0; i < result->pair_count; i++) {
        json_array_append_new(counts, json_integer(result->pairs[i].count));
        if (result->pair_count <= MAX_PRINTED_PAIRS)
            cli_print_text(cli, "%s%d%s", i ? ", " : "Counts U = (", result->pairs[i].count,
                           i + 1 < result->pair_count ? "" : ")\n");
    }
    for (size_t i = 0; cli->as_json && i < result->unit_count * result->unit_count; i++) {
        if (i % result->unit_count == 0)
            json_array_append_new(matrix, json_array());
        json_array_append_new(json_array_get(matrix, i / result->unit_count),
                              json_integer(result->interactions[i]));
    }
    json_object_set_new(cli->json, "counts", counts);
    json_object_set_new(cli->json, "interactions", matrix);
    cli_json_set_count(cli->json, "presentations", result->presentation_count);
    cli_json_set_count(cli->json, "miscounted", result->miscounted_pair_count);
    cli_json_set_count(cli->json, "lost_counts", result->lost_pulse_count);
    if (result->pattern_count)
        cli_print_text(cli, "%zu of %zu %s counts differ from the expected counts.\n",
                       result->miscounted_pair_count, result->pair_count,
                       settings->counts ? "measured" : "simulated");
}

static void print_recall_row(cli_session *cli, const char *label, const char *key,
                             dn_recall_rates recall) {
    json_t *object = key ? json_object() : cli->json;
    cli_json_set_number(object, "recall", recall.any_pattern);
    cli_json_set_number(object, "recall_same", recall.same_pattern);
    if (key)
        json_object_set_new(cli->json, key, object);
    if (!isnan(recall.any_pattern))
        cli_print_text(cli, "  %-24s %14.1f %% %15.1f %%\n", label, 100 * recall.any_pattern,
                       100 * recall.same_pattern);
}

static void print_recall_table(cli_session *cli, const hopfield_settings *settings,
                               const dn_hopfield_result *result) {
    static const char *const rules[] = {
        [DN_UPDATE_ASYNC] = "async", [DN_UPDATE_SYNC] = "sync", [DN_UPDATE_PAPER] = "paper"};
    const dn_hopfield_options *run = &settings->run;
    cli_json_set_string(cli->json, "update", rules[result->update_rule]);
    if (!isnan(result->recall.any_pattern))
        cli_print_text(cli,
                       "\nRecall in %zu trials with noise %g and --update %s:\n  %-24s %16s %17s\n",
                       run->trial_count, run->noise, rules[result->update_rule], "ending on",
                       "a stored pattern", "the original one");
    print_recall_row(cli, "this array", NULL, result->recall);
    print_recall_row(cli, "ideal Hebbian weights", "ideal", result->ideal_recall);
    if (!result->monte_carlo.array_count)
        return;
    print_recall_row(cli, "Monte Carlo arrays", "varied", result->monte_carlo.recall);
    json_t *monte_carlo = json_object_get(cli->json, "varied");
    cli_json_set_count(monte_carlo, "sheets", result->monte_carlo.array_count);
    cli_json_set_number(monte_carlo, "wrong_counts", result->monte_carlo.miscounted_fraction);
    cli_json_set_number(monte_carlo, "mean_count_error", result->monte_carlo.mean_absolute_error);
    cli_print_text(cli,
                   "Monte Carlo arrays: %zu, with %g %% variation and %g %% read noise; %.1f %% of "
                   "their counts are wrong.\n",
                   result->monte_carlo.array_count, 100 * run->variation, 100 * run->read_noise,
                   100 * result->monte_carlo.miscounted_fraction);
}

static json_t *append_json_state(cli_session *cli, const char *key, const signed char *state,
                                 size_t unit_count) {
    char text[DN_MAX_DOMES + 1] = {0};
    for (size_t i = 0; i < unit_count; i++)
        text[i] = state[i] > 0 ? '+' : '-';
    json_t *object = cli_json_append_object(cli->json, key);
    cli_json_set_string(object, "state", text);
    return object;
}

static void print_landscape(cli_session *cli, const dn_hopfield_result *result) {
    for (size_t i = 0; i < result->pattern_count; i++) {
        json_t *pattern = append_json_state(
            cli, "patterns", result->patterns + i * result->unit_count, result->unit_count);
        json_object_set_new(pattern, "stable", json_boolean(result->is_stable[i]));
    }
    if (result->attractor_count)
        cli_print_text(cli, "\nEnergy minima, each with its negative: %zu\n  %9s %7s\n",
                       result->attractor_count, "energy", "basin");
    for (size_t i = 0; i < result->attractor_count; i++) {
        const dn_attractor *attractor = &result->attractors[i];
        json_t *object = append_json_state(cli, "attractors", attractor->state, result->unit_count);
        cli_json_set_number(object, "energy", attractor->energy);
        cli_json_set_number(object, "basin", attractor->basin_fraction);
        json_object_set_new(object, "stored", json_boolean(attractor->is_stored));
        if (i < MAX_PRINTED_ATTRACTORS)
            cli_print_text(cli, "  %9g %5.1f %%  %-8s  %.*s%s\n", attractor->energy,
                           100 * attractor->basin_fraction,
                           !result->pattern_count ? ""
                           : attractor->is_stored ? "stored"
                                                  : "spurious",
                           MAX_PRINTED_UNITS, json_string_value(json_object_get(object, "state")),
                           result->unit_count > MAX_PRINTED_UNITS ? "..." : "");
    }
}

static void destroy_scoped_result(dn_hopfield_result **result) {
    dn_hopfield_result_destroy(*result);
}

static dn_status run_hopfield(cli_session *cli, void *opaque) {
    hopfield_settings *settings = opaque;
    __attribute__((cleanup(dn_dome_array_clear))) dn_dome_array array = {0};
    __attribute__((cleanup(destroy_scoped_result))) dn_hopfield_result *result = NULL;
    DN_SCOPED_MODEL memristor = NULL;
    apply_defaults(cli, settings);
    DN_TRY(check_paths(cli, settings));
    DN_TRY(read_array(cli, settings, &array));
    DN_TRY(cli_load_device(cli, settings->device ? settings->device : DN_HOPFIELD_DEFAULT_MEMRISTOR,
                           &memristor));
    settings->run.memristor = memristor;
    settings->run.progress = cli_progress_show("Simulating");
    DN_TRY(dn_hopfield_run(&array, &settings->run, &result, cli->err));
    cli_progress_erase();
    if (settings->pairs_path)
        DN_TRY(dn_hopfield_write_pairs(result, settings->pairs_path, cli->err));
    if (settings->landscape_path)
        DN_TRY(dn_hopfield_write_landscape(result, settings->landscape_path, cli->err));
    print_domes(cli, settings, &array, result);
    print_counts(cli, settings, result);
    print_recall_table(cli, settings, result);
    print_landscape(cli, result);
    return cli->report ? dn_report_add_hopfield(cli->report, result, cli->err) : DN_OK;
}

const cli_command cli_hopfield_command = {
    .name = "hopfield",
    .sort_order = 110,
    .summary = "Store patterns in an array of domes and memristors, and recall them",
    .arguments = "[--patterns FILE | --forces FILE] [--counts FILE]",
    .example = "dynode hopfield --patterns letters.txt --sheet 8x8 --landscape energy.csv",
    .groups = CLI_REPORTS | CLI_COMPUTES | CLI_TAKES_DEVICE,
    .options = options,
    .settings_size = sizeof(hopfield_settings),
    .run = run_hopfield,
};
