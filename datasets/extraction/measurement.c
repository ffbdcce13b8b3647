/* measurement.c: detecting the kind of a trace, reading its settings, and converting its reads. */
#include "datasets/extraction/measurement.h"

#include "base/statistics.h"
#include "datasets/column_names.h"
#include "dynode/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const double DEFAULT_READ_VOLTAGE = 0.1;

static bool has_unit(const dn_label *label, const char *unit) {
    return strcmp(dn_label_infer_unit(label), unit) == 0;
}

static bool is_linear_response(const dn_label *label) {
    return has_unit(label, "S") || has_unit(label, "Ohm");
}

/* A bare "pulse" may be the stimulus, a "read voltage" may be swept, and a model may take either.
 */
static bool is_signal(const dn_role_search *search, dn_column *column, dn_setting setting) {
    const dn_signals *known = search->file->known_signals;
    for (size_t i = 0; known && i < known->input_count; i++)
        if (strcasecmp(known->inputs[i].name, dn_column_get_name(column)) == 0)
            return true;
    if (setting == DN_SETTING_READ_VOLTAGE)
        return !search->roles->settings[DN_SETTING_PULSE_NUMBER] &&
               !dn_is_steady(dn_compute_column_statistics(search->file, search->table, column));
    if (strcasecmp(column->key, "pulse") != 0 && strcasecmp(column->key, "pulses") != 0)
        return false;
    const dn_column_statistics values =
        dn_compute_column_statistics(search->file, search->table, column);
    return values.minimum < 0 || values.maximum != floor(values.maximum) ||
           2 * values.change_count < search->table->row_count - 1;
}

void dn_find_setting_columns(const dn_role_search *search) {
    const dn_table *table = search->table;
    for (dn_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        const bool is_drain = dn_is_drain_name(dn_column_get_name(column)) &&
                              dn_column_has_unit(column, "V") && !dn_is_auxiliary_column(column) &&
                              !dn_is_processed_column(column) &&
                              !strchr(dn_column_get_name(column), '=');
        const dn_setting setting =
            is_drain ? DN_SETTING_DRAIN_BIAS : dn_classify_setting(&column->heading.label);
        /* The values of a pulse number are not read, so it may hold a word such as "initial". */
        if (setting == DN_SETTING_COUNT || search->roles->settings[setting] ||
            !column->numeric_count ||
            (column->invalid_text && setting != DN_SETTING_PULSE_NUMBER) || column->is_excluded ||
            !dn_is_in_reference_group(search, column))
            continue;
        if (setting == DN_SETTING_DRAIN_BIAS || /* it may be an input as well */
            (dn_get_column_role(search->roles, column) == DN_ROLE_NONE &&
             column->role == DN_ROLE_NONE && !is_signal(search, column, setting)))
            search->roles->settings[setting] = column;
    }
}

static int score_possible_stimulus(const dn_role_search *search, dn_column *column) {
    if (column->is_timestamp || dn_score_time_column(column) || dn_score_output_column(column) ||
        dn_is_auxiliary_column(column) || dn_score_trace_column(column))
        return 0;
    return dn_column_has_unit(column, "V") || dn_has_input_name(column) ||
           !dn_is_steady(dn_compute_column_statistics(search->file, search->table, column));
}

static bool has_setting(const dn_role_search *search, dn_setting setting) {
    return search->roles->settings[setting] ||
           search->roles->outputs.items[0]->metadata.has_setting[setting];
}

/* Whether the only output is the result of a read, as opposed to the response to the input. */
static bool has_read_output(const dn_role_search *search) {
    if (search->roles->outputs.count != 1)
        return false;
    const dn_label *output = &search->roles->outputs.items[0]->heading.label;
    return is_linear_response(output) ||
           (has_unit(output, "A") && (has_setting(search, DN_SETTING_READ_VOLTAGE) ||
                                      search->file->options->read_voltage != 0));
}

bool dn_is_retention_table(const dn_role_search *search) {
    dn_column_list found;
    return search->roles->time && !search->roles->step.has_step &&
           !search->roles->settings[DN_SETTING_PULSE_NUMBER] &&
           !search->file->options->from_reactance && has_read_output(search) &&
           dn_find_best_columns(search, score_possible_stimulus, &found, NULL) == 0;
}

static bool is_pulse_table(const dn_role_search *search) {
    const dn_column_roles *roles = search->roles;
    dn_column *number = roles->settings[DN_SETTING_PULSE_NUMBER];
    if (!roles->time && !number)
        return roles->settings[DN_SETTING_PULSE_WIDTH] ||
               (roles->inputs.count > 0 && has_read_output(search) &&
                dn_contains_word(dn_column_get_name(roles->inputs.items[0]), "pulse vpulse write"));
    /* In a sampled waveform, each pulse number labels many rows. */
    return number &&
           (!roles->time ||
            2 * (dn_compute_column_statistics(search->file, search->table, number).change_count +
                 1) >
                search->table->row_count);
}

void dn_detect_trace_kind(const dn_role_search *search) {
    dn_column_roles *roles = search->roles;
    bool is_undriven = roles->time && roles->inputs.count > 0 && has_read_output(search);
    if (is_undriven) {
        const dn_column_statistics input =
            dn_compute_column_statistics(search->file, search->table, roles->inputs.items[0]);
        is_undriven = input.minimum == 0 && input.maximum == 0;
    }
    roles->kind = is_pulse_table(search) ? DN_TRACE_PULSES
                  : is_undriven          ? DN_TRACE_RETENTION
                                         : DN_TRACE_WAVEFORM;
}

typedef struct {
    const dn_trace_file *file;
    const dn_table *table;
    const dn_column_roles *roles;
    size_t first_row;
    dn_trace *trace;
    dn_error *err;
} settings_context;

/* One setting in the rows of a trace. moments.count is 0 if it is unknown. */
typedef struct {
    const double *rows; /* NULL if it is a constant */
    dn_moments moments;
} setting_values;

/* A nonzero `option` takes precedence over a column, and that over the file's metadata. */
static dn_status load_setting(const settings_context *context, dn_setting setting, double option,
                              setting_values *out) {
    const dn_column_roles *roles = context->roles;
    const dn_sampling_metadata *metadata =
        &(roles->outputs.count ? roles->outputs.items[0] : context->table->columns)->metadata;
    dn_column *column = roles->settings[setting];
    *out = (setting_values){0};
    if (option != 0 || (!column && metadata->has_setting[setting])) {
        dn_moments_add(&out->moments, option != 0 ? option : metadata->settings[setting]);
    } else if (column) {
        DN_TRY(dn_column_load(context->file, context->table, column, context->err));
        out->rows = column->values + context->first_row;

        dn_moments_add_all(&out->moments, out->rows, context->trace->length);
    }
    return DN_OK;
}

static bool is_uniform(dn_moments moments) {
    return dn_is_steady(
        (dn_column_statistics){.minimum = moments.minimum, .maximum = moments.maximum});
}

static dn_status set_pulse_widths(const settings_context *context) {
    dn_trace *trace = context->trace;
    setting_values widths;
    DN_TRY(load_setting(context, DN_SETTING_PULSE_WIDTH, context->file->options->pulse_width,
                        &widths));
    if (widths.moments.count == 0)
        return DN_OK;
    const dn_column *column = context->roles->settings[DN_SETTING_PULSE_WIDTH];
    if (widths.rows && !*column->heading.label.unit && widths.moments.maximum >= 1)
        return dn_fail(context->err, DN_ERR_DATA,
                       "'%s' reaches %g and has no unit; specify one with options.unit_overrides",
                       dn_column_get_name(column), widths.moments.maximum);
    if (!(trace->pulse_widths = calloc(trace->length, sizeof(double))))
        return dn_fail_out_of_memory(context->err);
    for (size_t i = 0; i < trace->length; i++) {
        char location[DN_CELL_LOCATION_SIZE];
        const double width = widths.rows ? widths.rows[i] : widths.moments.mean;
        const bool has_pulse = trace->inputs[0] && fabs(trace->inputs[0][i]) > 0;
        if (widths.rows && (width < 0 || (isnan(width) && has_pulse)))
            return dn_fail(
                context->err, DN_ERR_DATA, "%s: the pulse width is missing or negative",
                dn_table_format_location(context->table, column, context->first_row + i, location));
        trace->pulse_widths[i] = isnan(width) ? 0 : width;
    }
    return DN_OK;
}

static dn_status set_read_voltage(const settings_context *context) {
    dn_trace *trace = context->trace;
    setting_values voltages;
    DN_TRY(load_setting(context, DN_SETTING_READ_VOLTAGE, context->file->options->read_voltage,
                        &voltages));
    const dn_moments moments = voltages.moments;
    trace->read_voltage = moments.mean;
    if (is_uniform(moments))
        return DN_OK;
    trace->read_voltage = moments.maximum >= -moments.minimum ? moments.maximum : moments.minimum;
    if (context->roles->outputs.count != 1 ||
        !dn_column_has_unit(context->roles->outputs.items[0], "A"))
        return DN_OK;
    for (size_t i = 0; i < trace->length; i++)
        trace->outputs[0][i] *=
            voltages.rows[i] != 0 ? trace->read_voltage / voltages.rows[i] : NAN;
    dn_log_warning(&context->file->options->logger,
                   "%s: the read voltage varies, so each current is scaled linearly to %s",
                   trace->source, dn_format_quantity(trace->read_voltage, "V").text);
    return DN_OK;
}

dn_status dn_set_trace_settings(const dn_trace_file *file, const dn_table *table,
                                const dn_column_roles *roles, size_t first_row, dn_trace *trace,
                                dn_error *err) {
    const settings_context context = {file, table, roles, first_row, trace, err};
    setting_values drain;
    DN_TRY(load_setting(&context, DN_SETTING_DRAIN_BIAS, 0, &drain));
    trace->has_drain_bias = drain.moments.count > 0 && is_uniform(drain.moments);
    trace->drain_bias = trace->has_drain_bias ? drain.moments.mean : 0;
    trace->kind = roles->kind;
    if (trace->kind == DN_TRACE_PULSES)
        DN_TRY(set_pulse_widths(&context));
    return trace->kind == DN_TRACE_WAVEFORM ? DN_OK : set_read_voltage(&context);
}

static bool has_convertible_output(const dn_signals *signals) {
    return signals->input_count > 0 && signals->output_count == 1 &&
           (has_unit(signals->inputs, "V") || has_unit(signals->inputs, "")) &&
           (has_unit(signals->outputs, "A") || is_linear_response(signals->outputs));
}

bool dn_are_outputs_convertible(const dn_signals *a, const dn_signals *b) {
    return has_convertible_output(a) && has_convertible_output(b);
}

void dn_convert_outputs(const dn_logger *logger, const dn_label *from, const dn_label *to,
                        dn_trace *traces, size_t count) {
    /* The exponent of the voltage in the conversion factor. */
    const int exponent = has_unit(to, "A") - has_unit(from, "A");
    const bool is_from_resistance = has_unit(from, "Ohm"), is_to_resistance = has_unit(to, "Ohm");
    if (exponent == 0 && is_from_resistance == is_to_resistance)
        return;
    size_t assumed_count = 0;
    for (dn_trace *trace = traces; trace < traces + count; trace++) {
        const bool is_read = trace->kind != DN_TRACE_WAVEFORM;
        if (is_read && exponent != 0 && trace->read_voltage == 0) {
            trace->read_voltage = DEFAULT_READ_VOLTAGE;
            if (assumed_count++ == 0)
                dn_log_warning(logger,
                               "%s: '%s' is converted at an assumed read voltage of %g V; specify "
                               "it with options.read_voltage",
                               trace->source, from->name, DEFAULT_READ_VOLTAGE);
        }
        for (size_t i = 0; i < trace->length; i++) {
            double value = is_from_resistance ? 1 / trace->outputs[0][i] : trace->outputs[0][i];
            value *= pow(is_read ? trace->read_voltage : trace->inputs[0][i], exponent);
            value = is_to_resistance ? 1 / value : value;
            trace->outputs[0][i] = isfinite(value) ? value : NAN;
        }
    }
}
