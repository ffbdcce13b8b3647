/* description.c: modelDescription.xml for FMI 2.0 and 3.0. */
#include "export/fmu/description.h"

#include "base/checksum.h"
#include "export/datasheet.h"
#include "export/fmu/base_unit.h"
#include "export/identifiers.h"
#include "export/instance_parameters.h"
#include "export/stimulus.h"

#include <inttypes.h>
#include <string.h>

static bool is_name_used(const dn_fmu_signal_names *signals, size_t count, const char *name) {
    static const char *const reserved[] = {"time", "gain", "time_scale", "offset", "hold", "seed"};
    bool is_used = name[0] == 's' && name[1] && !name[1 + strspn(name + 1, "0123456789")];
    for (size_t i = 0; i < DN_ARRAY_LENGTH(reserved); i++)
        is_used |= strcmp(name, reserved[i]) == 0;
    for (size_t i = 0; i < count; i++)
        is_used |= strcmp(name, signals->names[i]) == 0;
    return is_used;
}

dn_fmu_signal_names dn_make_fmu_signal_names(const dn_signals *signals) {
    dn_fmu_signal_names result;
    const size_t input_count = signals->input_count;
    for (size_t i = 0; i < input_count + signals->output_count; i++) {
        const char *label =
            i < input_count ? signals->inputs[i].name : signals->outputs[i - input_count].name;
        char *name = result.names[i];
        dn_make_identifier(label, strlen(label), i < input_count ? "input" : "output", name);
        const size_t length = strlen(name);
        for (int number = 2; is_name_used(&result, i, name); number++)
            snprintf(name + length, DN_EXPORT_NAME_SIZE - length, "_%d", number);
    }
    return result;
}

dn_fmu_token dn_compute_fmu_token(const dn_export_context *context) {
    const dn_model *model = context->model;
    const uint64_t checksum = dn_update_checksum(DN_CHECKSUM_INITIAL, model->params,
                                                 model->info.parameter_count * sizeof(double));
    dn_fmu_token token;
    snprintf(token.text, sizeof token.text, "dynode-%016" PRIx64, checksum);
    return token;
}

typedef struct {
    FILE *stream;
    const dn_export_context *context;
    bool is_fmi3;
    size_t input_count, output_count, state_count;
    size_t first_rate, rate_count; /* no derivatives without model exchange */
    size_t next_reference;         /* value reference of the next variable */
} description_writer;

typedef struct {
    const char *name, *description, *unit;
    const char *attributes; /* the attributes causality, variability and initial */
    const double *start;
    bool is_rate;
    bool is_reinitialized; /* a state that an event may change */
} fmu_variable;

static void write_variable(description_writer *d, fmu_variable v) {
    FILE *stream = d->stream;
    fprintf(stream, "    <%s name=\"%s\" valueReference=\"%zu\" %s description=\"",
            d->is_fmi3 ? "Float64" : "ScalarVariable", v.name, d->next_reference, v.attributes);
    dn_print_sanitized(stream, v.description);
    fputs(d->is_fmi3 ? "\"" : "\"><Real", stream);
    if (v.unit && *v.unit) {
        fputs(" unit=\"", stream);
        dn_print_sanitized(stream, v.unit);
        fputc('"', stream);
    }
    if (v.start)
        fprintf(stream, " start=\"%.17g\"", *v.start);
    if (v.is_reinitialized)
        fputs(" reinit=\"true\"", stream);
    if (v.is_rate) /* FMI 2.0 indices start at 1 */
        fprintf(stream, " derivative=\"%zu\"", d->next_reference - d->state_count + !d->is_fmi3);
    fputs(d->is_fmi3 ? "/>\n" : "/></ScalarVariable>\n", stream);
    d->next_reference++;
}

static const dn_label *get_label(const description_writer *d, size_t i) {
    const dn_signals *signals = &d->context->model->info.signals;
    return i < d->input_count ? &signals->inputs[i] : &signals->outputs[i - d->input_count];
}

/* A unit that sanitising would change is omitted, because it could collide with another. */
static const char *get_unit(const description_writer *d, size_t i) {
    const char *unit = get_label(d, i)->unit;
    return dn_is_sanitized(unit) ? unit : "";
}

static void write_units(const description_writer *d) {
    bool has_units = false;
    for (size_t i = 0; i < d->input_count + d->output_count; i++) {
        bool is_skipped = !*get_unit(d, i);
        for (size_t k = 0; k < i; k++)
            is_skipped |= strcmp(get_unit(d, k), get_unit(d, i)) == 0;
        if (is_skipped)
            continue;
        fprintf(d->stream, "%s    <Unit name=\"%s\">", has_units ? "" : "  <UnitDefinitions>\n",
                get_unit(d, i));
        dn_write_base_unit(d->stream, get_unit(d, i));
        fputs("</Unit>\n", d->stream);
        has_units = true;
    }
    fputs(has_units ? "  </UnitDefinitions>\n" : "", d->stream);
}

static void write_states(description_writer *d) {
    const dn_model *model = dn_get_fmu_state_model(d->context);
    const bool is_bounded = model->system.lower_bound.width || model->system.upper_bound.width;
    char name[DN_EXPORT_NAME_SIZE];
    for (size_t i = 0; i < d->state_count; i++) {
        snprintf(name, sizeof name, "s%zu", i);
        const char *drawn = dn_describe_drawn_state(model, (int)i);
        write_variable(d, (fmu_variable){name,
                                         drawn ? drawn
                                         : model == d->context->model
                                             ? "state"
                                             : "state of the model-exchange model; co-simulation "
                                               "outputs come from the delay model",
                                         .attributes = "causality=\"local\" initial=\"exact\"",
                                         .start = &model->states[i].initial,
                                         .is_reinitialized = d->rate_count && is_bounded});
    }
    d->first_rate = d->next_reference;
    for (size_t i = 0; i < d->rate_count; i++) {
        snprintf(name, sizeof name, "der(s%zu)", i);
        write_variable(d, (fmu_variable){name, "state derivative, per second",
                                         .attributes = "causality=\"local\"", .is_rate = true});
    }
    d->next_reference = d->first_rate + d->state_count;
}

static void write_variables(description_writer *d) {
    const dn_fmu_signal_names signals = dn_make_fmu_signal_names(&d->context->model->info.signals);
    const double zero = 0;
    fputs("  <ModelVariables>\n", d->stream);
    for (size_t i = 0; i < d->input_count + d->output_count; i++)
        write_variable(
            d, (fmu_variable){signals.names[i], get_label(d, i)->name, get_unit(d, i),
                              i < d->input_count ? "causality=\"input\"" : "causality=\"output\"",
                              .start = i < d->input_count ? &zero : NULL});
    for (int i = 0; i < DN_INSTANCE_FIRST_STATE + dn_has_drawn_states(d->context->model); i++) {
        const dn_instance_parameter_info parameter =
            i < DN_INSTANCE_FIRST_STATE ? dn_get_fixed_parameter(i) : dn_get_seed_parameter();
        write_variable(d,
                       (fmu_variable){parameter.name, parameter.description,
                                      .attributes = "causality=\"parameter\" variability=\"fixed\"",
                                      .start = &parameter.default_value});
    }
    write_states(d);
    if (d->is_fmi3)
        write_variable(
            d, (fmu_variable){"time", "seconds", .attributes = "causality=\"independent\""});
    fputs("  </ModelVariables>\n", d->stream);
}

static void write_unknown_list(const description_writer *d, const char *element, size_t first,
                               size_t count) {
    for (size_t i = first; i < first + count; i++)
        if (d->is_fmi3)
            fprintf(d->stream, "    <%s valueReference=\"%zu\"/>\n", element, i);
        else
            fprintf(d->stream, "      <Unknown index=\"%zu\"/>\n", i + 1);
}

/* FMI 2.0 wraps each list in the element `wrapper`. */
static void write_unknowns(const description_writer *d, const char *wrapper, const char *element,
                           size_t output_count, size_t rate_count) {
    const bool is_wrapped = !d->is_fmi3 && output_count + rate_count > 0;
    if (is_wrapped)
        fprintf(d->stream, "    <%s>\n", wrapper);
    write_unknown_list(d, element, d->input_count, output_count);
    write_unknown_list(d, element, d->first_rate, rate_count);
    if (is_wrapped)
        fprintf(d->stream, "    </%s>\n", wrapper);
}

static void write_interface(const description_writer *d, const char *element,
                            const char *attributes) {
    fprintf(d->stream, "  <%s modelIdentifier=\"%s\" %s=\"true\" %s=\"true\"%s", element,
            d->context->result.name, d->is_fmi3 ? "canGetAndSetFMUState" : "canGetAndSetFMUstate",
            d->is_fmi3 ? "canSerializeFMUState" : "canSerializeFMUstate", attributes);
    if (!d->is_fmi3)
        fputs(" canNotUseMemoryManagementFunctions=\"true\"><SourceFiles><File "
              "name=\"model.c\"/></SourceFiles>",
              d->stream);
    fprintf(d->stream, "%s</%s>\n", d->is_fmi3 ? ">" : "", element);
}

static void write_root_element(const description_writer *d) {
    const dn_export_context *context = d->context;
    fprintf(d->stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<fmiModelDescription fmiVersion=\"%s\" modelName=\"%s\" %s=\"%s\"%s\n"
            "  generationTool=\"dynode " DN_VERSION "\" variableNamingConvention=\"structured\"\n"
            "  description=\"",
            d->is_fmi3 ? "3.0" : "2.0", context->result.name,
            d->is_fmi3 ? "instantiationToken" : "guid", dn_compute_fmu_token(context).text,
            d->is_fmi3 ? "" : " numberOfEventIndicators=\"0\"");
    dn_print_datasheet(d->stream, "", context->model);
    if (dn_get_fmu_state_model(context) != context->model) {
        fputs("Model exchange supports no input delays, and uses the following model.\n",
              d->stream);
        dn_print_datasheet(d->stream, "", context->delay_free_model);
    }
    fputs("\">\n", d->stream);
}

dn_status dn_write_fmu_description(FILE *stream, const void *user_data, dn_error *err) {
    (void)err;
    const dn_export_context *context = user_data;
    const dn_model_info *info = &dn_get_fmu_state_model(context)->info;
    const dn_trace *stimulus = context->stimulus.traces;
    description_writer d = {stream,
                            context,
                            context->options.fmi_version == DN_FMI_3,
                            info->signals.input_count,
                            info->signals.output_count,
                            info->state_count,
                            .rate_count = context->delay_free_model ? info->state_count : 0};
    write_root_element(&d);
    if (context->delay_free_model)
        write_interface(&d, "ModelExchange",
                        d.is_fmi3 ? " needsCompletedIntegratorStep=\"true\"" : "");
    write_interface(&d, "CoSimulation", " canHandleVariableCommunicationStepSize=\"true\"");
    write_units(&d);
    fputs("  <LogCategories><Category name=\"logStatusError\"/></LogCategories>\n", stream);
    fprintf(stream, "  <DefaultExperiment startTime=\"0\" stopTime=\"%.6g\" stepSize=\"%.6g\"/>\n",
            stimulus->time[stimulus->length - 1], stimulus->time[1]);
    write_variables(&d);
    fputs("  <ModelStructure>\n", stream);
    write_unknowns(&d, "Outputs", "Output", d.output_count, 0);
    write_unknowns(&d, "Derivatives", "ContinuousStateDerivative", 0, d.rate_count);
    write_unknowns(&d, "InitialUnknowns", "InitialUnknown", d.output_count, d.rate_count);
    fputs("  </ModelStructure>\n</fmiModelDescription>\n", stream);
    return DN_OK;
}
