/* preprocess.c: validating read options, deriving signals, cropping, decimating and selecting. */
#include "datasets/extraction/preprocess.h"

#include "dynode/error.h"
#include "dynode/quantity.h"
#include "dynode/util/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool parse_crop(const char *text, double *start, double *end) {
    const char *colon = strchr(text, ':');
    char start_text[DN_NAME_SIZE];
    *start = -INFINITY;
    *end = INFINITY;
    if (!colon)
        return false;
    snprintf(start_text, sizeof start_text, "%.*s", (int)(colon - text), text);
    return (!*start_text || dn_parse_quantity(start_text, "s", start)) &&
           (!colon[1] || dn_parse_quantity(colon + 1, "s", end)) && *start < *end;
}

bool dn_is_trace_selected(const char *selection, size_t index, size_t *max_index) {
    bool is_selected = false;
    *max_index = 0;
    for (char *rest = (char *)selection; isdigit((unsigned char)*rest); rest++) {
        size_t first_index = strtoul(rest, &rest, 10), last_index = first_index;
        if (*rest == '-' && isdigit((unsigned char)rest[1]))
            last_index = strtoul(rest + 1, &rest, 10);
        is_selected |= first_index <= index && index <= last_index;
        *max_index = last_index > *max_index ? last_index : *max_index;
        if (!*rest && first_index <= last_index)
            return is_selected;
        if (*rest != ',' || first_index > last_index)
            break;
    }
    *max_index = SIZE_MAX;
    return false;
}

dn_status dn_validate_read_options(const dn_read_options *options, dn_error *err) {
    const struct {
        const char *name;
        double value;
    } magnitudes[] = {{"dt", options->dt},
                      {"stimulus_frequency", options->stimulus_frequency},
                      {"sweep_rate", options->sweep_rate},
                      {"pulse_width", options->pulse_width},
                      {"shunt_resistance", options->shunt_resistance},
                      {"test_frequency", options->test_frequency}};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(magnitudes); i++)
        if (!isfinite(magnitudes[i].value) || magnitudes[i].value < 0)
            return dn_fail(err, DN_ERR_ARG, "options.%s=%g must be positive and finite",
                           magnitudes[i].name, magnitudes[i].value);
    if ((unsigned)options->decimal_mark > DN_DECIMAL_COMMA)
        return dn_fail(err, DN_ERR_ARG, "options.decimal_mark=%d is not a dn_decimal_mark",
                       (int)options->decimal_mark);
    if (!isfinite(options->read_voltage))
        return dn_fail(err, DN_ERR_ARG, "options.read_voltage=%g must be finite",
                       options->read_voltage);
    if ((options->dt > 0) + (options->stimulus_frequency > 0) + (options->sweep_rate > 0) > 1)
        return dn_fail(
            err, DN_ERR_ARG,
            "specify only one of options.dt, options.stimulus_frequency and options.sweep_rate");
    if (options->shunt_resistance > 0 && options->from_reactance)
        return dn_fail(err, DN_ERR_ARG,
                       "specify only one of options.shunt_resistance and options.from_reactance");
    if (options->test_frequency > 0 && !options->from_reactance)
        return dn_fail(err, DN_ERR_ARG, "options.test_frequency requires options.from_reactance");
    if (options->shunt_side != DN_SHUNT_LOW && options->shunt_resistance == 0)
        return dn_fail(err, DN_ERR_ARG, "options.shunt_side requires options.shunt_resistance");
    if (options->input_count > DN_MAX_SIGNALS || options->output_count > DN_MAX_SIGNALS)
        return dn_fail(err, DN_ERR_ARG,
                       "options.input_count and options.output_count must not exceed %d",
                       DN_MAX_SIGNALS);
    double start = 0, end = 0;
    if (options->crop_range && !parse_crop(options->crop_range, &start, &end))
        return dn_fail(err, DN_ERR_ARG,
                       "options.crop_range takes START:END, such as 2ms:5ms or :10, not '%s'",
                       options->crop_range);
    size_t max_index = 0;
    if (options->trace_selection &&
        !dn_is_trace_selected(options->trace_selection, 0, &max_index) && max_index == SIZE_MAX)
        return dn_fail(err, DN_ERR_ARG,
                       "options.trace_selection takes indices from 0, such as 0,2-5, not '%s'",
                       options->trace_selection);
    for (size_t i = 0; i < options->unit_override_count; i++)
        if (!strchr(options->unit_overrides[i], '='))
            return dn_fail(err, DN_ERR_ARG,
                           "options.unit_overrides takes COLUMN=UNIT, such as 2=mA, not '%s'",
                           options->unit_overrides[i]);
    return DN_OK;
}

static bool is_unit_compatible(const dn_label *label, const char *unit) {
    return !*label->unit || strcmp(label->unit, unit) == 0;
}

dn_status dn_derive_signals(const dn_read_options *options, dn_signals *signals, dn_error *err) {
    bool has_input_and_one_output = signals->input_count > 0 && signals->output_count == 1;
    if (options->restore_sign && !has_input_and_one_output)
        return dn_fail(err, DN_ERR_DATA,
                       "options.restore_sign requires an input and exactly one output");
    if (options->shunt_resistance > 0) {
        if (!has_input_and_one_output || signals->input_count > 1 ||
            !is_unit_compatible(signals->inputs, "V") || !is_unit_compatible(signals->outputs, "V"))
            return dn_fail(err, DN_ERR_DATA,
                           "options.shunt_resistance requires two voltages: the source in "
                           "options.input_columns, and the node between device and shunt in "
                           "options.output_columns");
        *signals->inputs = (dn_label){"voltage", "V"};
        *signals->outputs = (dn_label){"current", "A"};
    }
    if (options->from_reactance) {
        if (signals->output_count != 1 || !is_unit_compatible(signals->outputs, "Ohm"))
            return dn_fail(
                err, DN_ERR_DATA,
                "options.from_reactance requires one reactance in ohms in options.output_columns");
        *signals->outputs = (dn_label){"capacitance", "F"};
    }
    return DN_OK;
}

void dn_derive_values(const dn_read_options *options, const double *frequencies, dn_trace *trace) {
    double *input = trace->inputs[0], *output = trace->outputs[0];
    for (size_t i = 0; options->shunt_resistance > 0 && i < trace->length; i++) {
        double lower_voltage = output[i], upper_voltage = input[i] - lower_voltage;
        bool is_low_side = options->shunt_side == DN_SHUNT_LOW;
        input[i] = is_low_side ? upper_voltage : lower_voltage;
        output[i] = (is_low_side ? lower_voltage : upper_voltage) / options->shunt_resistance;
    }
    /* Meters differ on the sign of a capacitive reactance. */
    for (size_t i = 0; options->from_reactance && i < trace->length; i++) {
        double frequency = frequencies ? frequencies[i] : options->test_frequency;
        double capacitance = 1 / (2 * M_PI * frequency * fabs(output[i]));
        output[i] = isfinite(capacitance) ? capacitance : NAN;
    }
    for (size_t i = 0; options->restore_sign && i < trace->length; i++)
        output[i] = isnan(input[i]) ? NAN : input[i] < 0 ? -fabs(output[i]) : fabs(output[i]);
}

static void move_sample(double *values, size_t from, size_t to) {
    if (values)
        values[to] = values[from];
}

void dn_crop_and_decimate(const dn_read_options *options, dn_trace *trace) {
    if (!options->crop_range && options->decimation_factor < 2)
        return;
    double start = 0, end = 0;
    parse_crop(options->crop_range ? options->crop_range : ":", &start, &end);
    size_t kept_count = 0, cropped_count = 0;
    for (size_t i = 0; i < trace->length; i++) {
        double position = trace->time ? trace->time[i] : (double)i,
               tolerance = 1e-12 * fabs(position);
        if (position + tolerance < start || position - tolerance > end ||
            (options->decimation_factor > 1 && cropped_count++ % options->decimation_factor != 0))
            continue;
        move_sample(trace->time, i, kept_count);
        move_sample(trace->pulse_widths, i, kept_count);
        for (size_t k = 0; k < DN_MAX_SIGNALS; k++) {
            move_sample(trace->inputs[k], i, kept_count);
            move_sample(trace->outputs[k], i, kept_count);
        }
        kept_count++;
    }
    trace->length = kept_count;
}
