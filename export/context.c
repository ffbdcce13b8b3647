/* context.c: selecting the model, the name and the stimulus of an export. */
#include "export/context.h"

#include "dynode/error.h"
#include "dynode/quantity.h"
#include "dynode/util/text.h"
#include "export/compact/capacitor.h"
#include "export/compact/compact_builder.h"
#include "export/identifiers.h"
#include "export/stimulus.h"

#include <math.h>
#include <string.h>

static dn_status select_model(dn_export_context *context, const dn_model *best, dn_error *err) {
    const dn_export_target target = context->options.target;
    context->model = context->delay_free_model = best;
    while (context->delay_free_model && context->delay_free_model->timing.tap_count > 1)
        context->delay_free_model = context->delay_free_model->next_member;
    if (context->delay_free_model == best || target == DN_EXPORT_C || target == DN_EXPORT_SPICE)
        return DN_OK;

    const char *target_name = target == DN_EXPORT_FMU    ? "FMI model exchange"
                              : target == DN_EXPORT_OSDI ? "OSDI"
                                                         : "portable Verilog-A";
    const dn_model *fallback = context->delay_free_model;
    if (!fallback && target != DN_EXPORT_FMU)
        return dn_fail(
            err, DN_ERR_DATA,
            "%s supports no input delays, and every model in the file has them. "
            "Fit again with the state structure, or set options.target to spice, c or fmu",
            target_name);
    if (fallback)
        dn_log_warning(&context->options.logger,
                       "%s supports no input delays, so it uses the file's %s model: held-out "
                       "NRMSE %.3g, against %.3g for the %s model",
                       target_name, fallback->info.structure_name, fallback->info.scores.held_out,
                       best->info.scores.held_out, best->info.structure_name);
    else
        dn_log_warning(&context->options.logger,
                       "%s supports no input delays, so the FMU supports only co-simulation. For "
                       "both interfaces, fit again with the state structure",
                       target_name);
    if (target != DN_EXPORT_FMU)
        context->model = context->delay_free_model;
    return DN_OK;
}

/* context->path is the library, or the source if it ends in .c. */
static void set_osdi_paths(dn_export_context *context) {
    const char *suffix = strrchr(context->path, '.');
    bool is_source_path = suffix && strcmp(suffix, ".c") == 0;
    int stem_length = (int)strlen(context->path) - (is_source_path ? 2 : 0);
    dn_export_result *result = &context->result;
    snprintf(result->source_path, DN_FILE_PATH_SIZE, "%.*s.c", stem_length, context->path);
    snprintf(result->library_path, DN_FILE_PATH_SIZE, "%.*s%s", stem_length, context->path,
             is_source_path ? ".osdi" : "");
}

const char *dn_export_context_get_output_path(const dn_export_context *context) {
    return context->options.target == DN_EXPORT_OSDI ? context->result.library_path : context->path;
}

static dn_status check_capacitance_sign(const dn_export_context *context, int output,
                                        dn_error *err) {
    double capacitance, voltage = 0;
    DN_TRY(dn_find_min_capacitance(&context->compact, output, &capacitance, &voltage, err));
    if (capacitance < 0)
        dn_log_warning(
            &context->options.logger,
            "the capacitance dq/dv falls to %s at %s. A negative capacitance can be driven by a "
            "voltage source, but a simulation with a series resistor does not converge",
            dn_format_quantity(capacitance, "F").text, dn_format_quantity(voltage, "V").text);
    return DN_OK;
}

static void describe_circuit(dn_export_result *result, const dn_compact_model *c) {
    for (int i = 0; i < c->pins.count; i++)
        dn_append(result->pins, " ", "%s", c->pins.names[i]);
    result->capacitance_definition = c->capacitance_definition;
    result->drain_bias = c->pins.quantities[0] == DN_PORT_CURRENT ? c->drain_bias : 0;
    result->non_volatile_state_count = (size_t)dn_count_non_volatile_states(c);
    if (c->resistance.segment_count) {
        result->min_resistance = c->resistance.minimum;
        result->max_resistance = c->resistance.maximum;
        result->read_voltage = c->read_voltage;
    }
}

/* A simulator has one temperature for a whole run. */
static void hold_temperature(const dn_export_context *context) {
    const dn_trace *trace = context->stimulus.traces;
    double *temperatures = trace->inputs[context->compact.pins.temperature_input];
    for (size_t k = 1; k < trace->length; k++)
        temperatures[k] = temperatures[0];
}

static dn_status prepare_circuit(dn_export_context *context, dn_error *err) {
    const dn_compact_model *c = &context->compact;
    DN_TRY(dn_build_compact_model(&context->compact, context->model, &context->options, err));
    describe_circuit(&context->result, c);
    if (c->pins.temperature_input)
        hold_temperature(context);
    if (dn_lacks_drain_input(&c->pins) && c->drain_bias == 0)
        dn_log_warning(&context->options.logger,
                       "the drain bias is unknown, so the channel is a current source that ignores "
                       "V(d,s); set options.drain_bias to make it passive");
    if (c->capacitance_error > 5e-3)
        dn_log_warning(&context->options.logger,
                       "the charge quadrature did not converge: dq/dv differs from C by up to %.2g "
                       "of the peak capacitance",
                       c->capacitance_error);
    for (int i = 0; i < c->charge.width; i++)
        if (dn_has_charge(c, i) && dn_is_current_output(&c->pins, i) &&
            c->pins.outputs[i].plus == c->pins.inputs[0].plus)
            DN_TRY(check_capacitance_sign(context, i, err));
    return DN_OK;
}

dn_status dn_export_context_init(dn_export_context *context, const dn_model *model,
                                 const dn_export_options *options, const char *path,
                                 dn_error *err) {
    *context =
        (dn_export_context){.options = options ? *options : (dn_export_options){0}, .path = path};
    context->steps_per_sample = 10;
    options = &context->options;
    if (options->target > DN_EXPORT_FMU || options->dialect > DN_DIALECT_HSPICE ||
        options->fmi_version > DN_FMI_3)
        return dn_fail(
            err, DN_ERR_ARG,
            "options.target=%u, options.dialect=%u or options.fmi_version=%u is out of range",
            options->target, options->dialect, options->fmi_version);
    if (!(options->area >= 0) ||
        !isfinite(options->area + options->drain_bias + options->read_voltage))
        return dn_fail(err, DN_ERR_ARG,
                       "options.area=%g must not be negative, and it, options.drain_bias=%g and "
                       "options.read_voltage=%g must be finite",
                       options->area, options->drain_bias, options->read_voltage);
    DN_TRY(dn_select_export_name(options, path, context->result.name, err));
    DN_TRY(select_model(context, model, err));
    context->result.model = context->model;
    if (options->stimulus)
        DN_TRY(dn_resample_stimulus(context->model, options->stimulus,
                                    options->target == DN_EXPORT_FMU, &context->stimulus, err));
    else
        DN_TRY(dn_generate_sine_stimulus(context->model, &context->stimulus, err));
    const dn_traces *stimulus = options->stimulus;
    if (stimulus && (stimulus->count > 1 || stimulus->traces->length > DN_MAX_STIMULUS_SAMPLES))
        dn_log_warning(&context->options.logger,
                       "%s: the stimulus is truncated to the first %zu samples of the first trace",
                       stimulus->traces->source, context->stimulus.traces->length);
    if (options->target == DN_EXPORT_OSDI)
        set_osdi_paths(context);
    return dn_is_circuit_target(options->target) ? prepare_circuit(context, err) : DN_OK;
}

void dn_export_context_free(dn_export_context *context) {
    dn_traces_clear(&context->stimulus);
    dn_compact_model_free(&context->compact);
}
