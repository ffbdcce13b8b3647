/* verilog_a_check.c: solving the equations of a Verilog-A module as admsXml parses them. */
#include "dynode/error.h"
#include "export/stimulus.h"
#include "export/verify/verifier.h"

static const char adms_template_text[] = {
#include "export/verify/verilog_a_to_c.xml.bytes"
};

static const char integrator_text[] = {
#include "export/verify/verilog_a_integrator.inc.bytes"
};

static const double DEFAULT_TEMPERATURE = 300.15;

static void write_terminals(FILE *stream, const dn_export_context *context) {
    const dn_pins *pins = &context->compact.pins;
    const dn_signals *signals = &context->stimulus.signals;
    const double temperature = pins->temperature_input
                                   ? context->stimulus.traces->inputs[pins->temperature_input][0] +
                                         pins->temperature_offset
                                   : DEFAULT_TEMPERATURE;
    fprintf(stream, "#define TEMPERATURE %.17g\n#define INPUTS", temperature);
    for (size_t i = 0; i < signals->input_count; i++)
        fprintf(stream, " node_%s,",
                dn_is_temperature_input(pins, i) ? "UNUSED" : pins->names[pins->inputs[i].plus]);
    fputs("\n#define OUTPUTS", stream);
    for (size_t i = 0; i < signals->output_count; i++)
        fprintf(stream, " node_%s,", pins->names[pins->outputs[i].plus]);
    fputs("\n#define BIASES", stream);
    if (pins->terminals != DN_SIGNAL_BLOCK)
        fprintf(stream, " drive_node(node_%s, 0);", pins->names[pins->outputs[0].minus]);
    if (dn_lacks_drain_input(pins))
        fprintf(stream, " drive_node(node_d, %.17g);", context->compact.drain_bias);
}

static dn_status write_integrator(FILE *stream, const void *user_data, dn_error *err) {
    (void)err;
    const dn_export_context *context = user_data;
    const size_t input_count = context->stimulus.signals.input_count;
    const dn_trace *stimulus = context->stimulus.traces;
    const dn_input_info range = dn_get_stimulus_range(context->model, 0);
    fprintf(stream, "static const double stimulus[][%zu] = {\n", 1 + input_count);
    for (size_t k = 0; k < stimulus->length; k++) {
        fprintf(stream, "{%.17g", stimulus->time[k]);
        for (size_t i = 0; i < input_count; i++)
            fprintf(stream, ", %.17g", stimulus->inputs[i][k]);
        fputs("},\n", stream);
    }
    fprintf(stream, "};\n#define BIAS_COUNT %d\n#define MIN_BIAS %.17g\n#define MAX_BIAS %.17g\n",
            DN_VERIFICATION_BIAS_COUNT, range.minimum, range.maximum);
    write_terminals(stream, context);
    fprintf(stream, "\n%s", integrator_text);
    return DN_OK;
}

static dn_status check_transient(const dn_verifier *v, const void *argument,
                                 dn_verification_run *run) {
    (void)argument;
    char command[32];
    snprintf(command, sizeof command, "./bench %d", 2 * v->context->steps_per_sample);
    return dn_run_and_compare(v, v->context->model, command, "cannot run the integrator", run);
}

dn_status dn_verify_verilog_a(const dn_verifier *v) {

    dn_verification_run *run =
        dn_begin_run(v, "equations as admsXml parsed them", dn_get_transient_tolerance(v->context));
    dn_subprocess_result process;
    DN_TRY(dn_write_verifier_file(v, "to_c.xml", adms_template_text));
    DN_TRY(dn_write_atomically(dn_temporary_directory_get_path(v->directory, "bench.c"),
                               write_integrator, v->context, v->err));
    DN_TRY(dn_run_subprocess(v->directory,
                             "admsXml model -e to_c.xml && ${CC:-cc} -O1 "
                             "-Werror=implicit-function-declaration bench.c -o bench -lm",
                             &process, v->err));
    if (process.command_not_found)
        return dn_skip_run(run, "needs admsXml and a C compiler");
    if (!process.succeeded)
        return dn_fail_run(run, process.output, dn_find_error_message(process.output));
    DN_TRY(dn_run_with_refinement(v, check_transient, NULL, run));
    DN_TRY(dn_run_subprocess(v->directory, "./bench", &process, v->err));
    return dn_compare_dc_output(v, "DC sweep of those equations", process.output);
}
