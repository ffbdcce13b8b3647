/* lines.c: a physical summary as lines of ASCII text. */
#include "analysis/summary/context.h"
#include "base/c_locale.h"
#include "dynode/quantity.h"
#include "dynode/util/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *dn_get_retention_name(dn_retention retention) {
    static const char *const names[] = {"unknown", "no memory", "volatile", "partly volatile",
                                        "non-volatile"};
    return names[retention];
}

const char *dn_get_passivity_name(dn_passivity passivity) {
    static const char *const names[] = {"unknown", "passive", "active"};
    return names[passivity];
}

const char *dn_get_evidence_name(dn_evidence evidence) {
    static const char *const names[] = {"assumed", "data", "user"};
    return names[evidence];
}

/* Three digits, with "u" for micro. */
static dn_quantity_text format_ascii(double value, const char *unit) {
    char digits[DN_IDENTIFIER_SIZE];
    snprintf(digits, sizeof digits, "%.3g", value);
    dn_quantity_text out = dn_format_quantity(strtod(digits, NULL), unit);
    char *micro = strstr(out.text, "\u00b5");
    if (micro) {
        *micro = 'u';
        memmove(micro + 1, micro + 2, strlen(micro + 1));
    }
    return out;
}

static dn_quantity_text format_duration(double seconds) {
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{365.25 * 86400, "years"}, {86400, "days"}, {3600, "h"}, {1, "s"}};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(units); i++)
        if (seconds >= 2 * units[i].seconds) {
            dn_quantity_text out;
            snprintf(out.text, sizeof out.text, "%.*f %s", seconds < 9.95 * units[i].seconds,
                     seconds / units[i].seconds, units[i].name);
            return out;
        }
    return format_ascii(seconds, "s");
}

static dn_summary_line *add_line(dn_physical_summary *summary, const char *label) {
    dn_summary_line *line = &summary->lines[summary->line_count++];
    snprintf(line->label, sizeof line->label, "%s", label);
    return line;
}

/* Opens the parenthesis that ends a line. */
static void append_evidence(const dn_model *model, dn_summary_line *line, dn_evidence evidence) {
    static const char *const phrases[] = {"assumed", "shown by the data", "stated by the user"};
    dn_append(line->text, " ", "(%s",
              model->info.provenance.sample_count ? phrases[evidence]
                                                  : "assumed, as the model was not fitted");
}

static void add_retention_line(const dn_model *model, dn_physical_summary *s) {
    dn_summary_line *line = add_line(s, "Retention");
    const dn_quantity_text rest = format_duration(s->probed_rest_duration),
                           relaxation = format_duration(s->relaxation_time);
    dn_append(line->text, "", "%s", dn_get_retention_name(s->retention));
    if (s->retention == DN_RETENTION_UNKNOWN) {
        dn_append(line->text, ": ", "the simulation of a pulse and a rest diverged");
        return;
    }
    if (s->retention == DN_RETENTION_VOLATILE)
        dn_append(line->text, ": ", "relaxes at rest with a time constant of %s", relaxation.text);
    else if (s->retention != DN_RETENTION_NO_MEMORY)
        dn_append(line->text, ": ", "%.0f %% of a change remains after %s at rest",
                  100 * s->retained_fraction, rest.text);
    if (s->retention != DN_RETENTION_VOLATILE && !isnan(s->relaxation_time))
        dn_append(line->text, ", ", "and the remainder relaxes in %s", relaxation.text);
    append_evidence(model, line, s->retention_evidence);
    if (s->retention_evidence == DN_EVIDENCE_DATA && s->retention > DN_RETENTION_VOLATILE &&
        !(s->trained_rest_duration >= s->probed_rest_duration))
        dn_append(line->text, " ", "over their duration, and assumed beyond");
    if (s->trained_rest_duration == 0)
        dn_append(line->text, "; ", "the data have no rest");
    if (s->trained_rest_duration > 0)
        dn_append(line->text, "; ", "the longest measured rest is %s",
                  format_duration(s->trained_rest_duration).text);
    dn_append(line->text, "", ")");
}

static void add_switching_lines(const dn_model *model, dn_physical_summary *s) {
    const char *unit = strcmp(model->info.signals.inputs[0].unit, "V") == 0 ? "V" : "";
    const struct {
        const char *phrase;
        double value;
    } parts[] = {{"sets at", s->set_voltage},
                 {"resets at", s->reset_voltage},
                 {"polarises down at", s->negative_coercive_voltage},
                 {"up at", s->positive_coercive_voltage},
                 {"turns on at", s->threshold_voltage}};
    dn_summary_line *line = NULL;
    for (size_t i = 0; i < DN_ARRAY_LENGTH(parts); i++)
        if (!isnan(parts[i].value)) {
            line = line ? line : add_line(s, "Switching");
            dn_append(line->text, " and ", "%s %s", parts[i].phrase,
                      format_ascii(parts[i].value, unit).text);
        }
    if (line && model->info.state_count > 0 && !model->info.is_speed_assumed)
        dn_append(line->text, " ", "in a sweep of period %s",
                  format_duration(s->sweep_period).text);
    if (line) {
        append_evidence(model, line, s->switching_evidence);
        dn_append(line->text, "", ")");
    }
    if (s->max_read_level > s->min_read_level) {
        line = add_line(s, "Reads");
        dn_append(line->text, "", "a sweep from %s to %s changes the stored value by under 1 %%",
                  format_ascii(s->min_read_level, unit).text,
                  format_ascii(s->max_read_level, unit).text);
        /* A sweep of the whole range hardly constrains the onset of switching. */
        append_evidence(model, line, DN_EVIDENCE_ASSUMED);
        dn_append(line->text, "", ")");
    }
}

static void add_passivity_line(const dn_model *model, dn_physical_summary *s) {
    dn_summary_line *line = add_line(s, "Passivity");
    dn_append(line->text, "", "%s",
              s->passivity == DN_PASSIVITY_PASSIVE
                  ? "passive: it generates no energy, and no steady current at 0 V"
                  : "active: it can generate energy, or a steady current at 0 V");
    append_evidence(model, line, s->passivity_evidence);
    dn_append(line->text, "", ")");
}

static void add_setup_line(const dn_measurement_setup *setup, dn_physical_summary *s) {
    const struct {
        const char *name, *unit;
        double value;
    } parts[] = {{"current limit", "A", setup->min_current},
                 {"current limit", "A", setup->max_current},
                 {"zero offset", "A", setup->current_offset},
                 {"stray capacitance", "F", setup->stray_capacitance},
                 {"voltage noise", "V", setup->voltage_noise}};
    dn_summary_line *line = NULL;
    for (size_t i = 0; i < DN_ARRAY_LENGTH(parts); i++)
        if (parts[i].value != 0) {
            line = line ? line : add_line(s, "Instrument");
            dn_append(line->text, ", ", "%s %s", parts[i].name,
                      format_ascii(parts[i].value, parts[i].unit).text);
        }
    if (line)
        dn_append(line->text, ": ", "in the data, but not part of the device%s",
                  setup->min_current != 0 || setup->max_current != 0
                      ? ", whose current beyond the limit is assumed"
                      : "");
}

static void add_drain_line(const dn_model *model, dn_physical_summary *s) {
    dn_summary_line *line = add_line(s, "Drain");
    if (model->info.drain_bias == 0) {
        dn_append(line->text, "",
                  "the current is that of one drain bias, and does not depend on V_ds");
        return;
    }
    dn_append(line->text, "", "the current holds at V_ds = %s",
              format_ascii(model->info.drain_bias, "V").text);
    append_evidence(model, line, model->info.drain_bias_evidence);
    dn_append(line->text, "", "); its dependence on V_ds is assumed");
}

void dn_format_summary_lines(const dn_model *model, dn_physical_summary *summary) {
    DN_SCOPED_C_LOCALE;
    add_retention_line(model, summary);
    add_switching_lines(model, summary);
    if (summary->passivity != DN_PASSIVITY_UNKNOWN)
        add_passivity_line(model, summary);
    add_setup_line(&model->info.setup, summary);
    if (dn_model_has_fixed_drain_bias(model))
        add_drain_line(model, summary);
    if (model->has_wear_state)
        dn_append(add_line(summary, "Wear")->text, "",
                  "cycling changes the switching speed; the default state is the device at the end "
                  "of the training data, and further wear is assumed");
    if (model->info.is_speed_assumed)
        dn_append(add_line(summary, "Speed")->text, "",
                  "assumed: the data had no time axis, so no time of this model is physical");
}
