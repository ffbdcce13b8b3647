/* cycle_summary.c: the statistics of each feature as a table, and every cycle as JSON. */
#include "cli/cycle_summary.h"

#include "cli/print.h"

#include <math.h>
#include <string.h>

static dn_label get_key(const dn_feature_statistics *statistics) {
    dn_label key = statistics->label;
    for (char *space; (space = strchr(key.name, ' '));)
        *space = '_';
    return key;
}

static void add_cycles_to_json(json_t *object, const dn_cycles *cycles) {
    json_t *features = json_object();
    json_object_set_new(object, "features", features);
    json_object_set_new(object, "cycles", json_array());
    for (size_t i = 0; i < cycles->count; i++) {
        json_t *entry = cli_json_append_object(object, "cycles");
        cli_json_set_count(entry, "trace", cycles->cycles[i].trace_index + 1);
        cli_json_set_count(entry, "sample", cycles->cycles[i].sample_index + 1);
        for (size_t f = 0; f < DN_FEATURE_COUNT; f++)
            if (cycles->statistics[f].count > 0)
                cli_json_set_number(entry, get_key(&cycles->statistics[f]).name,
                                    cycles->cycles[i].features[f]);
    }
    for (const dn_feature_statistics *s = cycles->statistics;
         s < cycles->statistics + DN_FEATURE_COUNT; s++) {
        if (s->count == 0)
            continue;
        json_t *entry = json_object();
        cli_json_set_string(entry, "unit", s->label.unit);
        cli_json_set_count(entry, "count", s->count);
        cli_json_set_number(entry, "median", s->median);
        cli_json_set_number(entry, "mean", s->mean);
        cli_json_set_number(entry, "deviation", s->standard_deviation);
        cli_json_set_number(entry, "low", s->minimum);
        cli_json_set_number(entry, "high", s->maximum);
        json_object_set_new(features, get_key(s).name, entry);
    }
}

/* Right-aligned by characters, of which a micro sign takes two bytes. */
static void print_cell(cli_session *cli, double value, const char *unit) {
    enum { WIDTH = 14 };
    static const struct {
        const char *unit, *customary_unit;
        double factor;
    } conversions[] = {
        {"C/m2", "\u00b5C/cm2", 100}, {"V/m", "MV/cm", 1e-8}, {"V/decade", "mV/dec", 1e3}};
    dn_quantity_text text =
        isnan(value) ? (dn_quantity_text){"none"} : dn_format_quantity(value, unit);
    for (size_t i = 0; i < DN_ARRAY_LENGTH(conversions); i++)
        if (!isnan(value) && strcmp(unit, conversions[i].unit) == 0)
            snprintf(text.text, sizeof text.text, "%.4g %s", value * conversions[i].factor,
                     conversions[i].customary_unit);
    cli_print_text(cli, " %*s", WIDTH + (strstr(text.text, "\u00b5") != NULL), text.text);
}

static dn_status print_comparison(cli_session *cli, const dn_cycles *cycles,
                                  const dn_cycles *simulated) {
    json_t *model = json_object(), *distances = json_object();
    json_object_set_new(cli->json, "model", model);
    json_object_set_new(model, "distances", distances);
    add_cycles_to_json(model, simulated);
    cli_print_text(
        cli,
        "\nThe model under the same stimulus; distance is Wasserstein's, in measured deviations\n");
    cli_print_text(cli, "%-26s %14s %14s %14s\n", "", "median", "deviation", "distance");
    for (dn_feature f = 0; f < DN_FEATURE_COUNT; f++) {
        const dn_feature_statistics *s = &simulated->statistics[f];
        double distance;
        if (cycles->statistics[f].count == 0)
            continue;
        DN_TRY(dn_compute_feature_distance(cycles, simulated, f, &distance, cli->err));
        cli_json_set_number(distances, get_key(s).name, distance);
        cli_print_text(cli, "%-26s", s->label.name);
        print_cell(cli, s->median, s->label.unit);
        print_cell(cli, s->standard_deviation, s->label.unit);
        print_cell(cli, distance, "");
        cli_print_text(cli, "\n");
    }
    return DN_OK;
}

dn_status cli_print_cycles(cli_session *cli, const dn_cycles *cycles, const dn_cycles *simulated) {
    const char *type = dn_get_cycle_type_name(cycles->options.type);
    const bool has_read_voltage = cycles->options.type == DN_CYCLE_RESISTIVE;
    cli_json_set_string(cli->json, "cycle_type", type);
    cli_json_set_number(cli->json, "read_voltage",
                        has_read_voltage ? cycles->options.read_voltage : NAN);
    add_cycles_to_json(cli->json, cycles);
    cli_print_text(cli, "%zu cycle%s of the type '%s'", cycles->count,
                   cycles->count == 1 ? "" : "s", type);
    if (has_read_voltage)
        cli_print_text(cli, ", read at %s",
                       dn_format_quantity(cycles->options.read_voltage, "V").text);
    cli_print_text(cli, "\n%-26s %14s %14s %14s %14s %7s\n", "", "median", "deviation", "minimum",
                   "maximum", "cycles");
    for (const dn_feature_statistics *s = cycles->statistics;
         s < cycles->statistics + DN_FEATURE_COUNT; s++) {
        const double values[] = {s->median, s->standard_deviation, s->minimum, s->maximum};
        if (s->count == 0)
            continue;
        cli_print_text(cli, "%-26s", s->label.name);
        for (size_t i = 0; i < DN_ARRAY_LENGTH(values); i++)
            print_cell(cli, values[i], s->label.unit);
        cli_print_text(cli, " %7zu\n", s->count);
    }
    return simulated ? print_comparison(cli, cycles, simulated) : DN_OK;
}
