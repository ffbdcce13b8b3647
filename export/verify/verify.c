/* verify.c: running the testbench of an exported file in the target's external tool. */
#include "codegen/c_source.h"
#include "dynode/error.h"
#include "export/compact/compact_builder.h"
#include "export/targets.h"
#include "export/verify/c_commands.h"
#include "export/verify/operating_points.h"
#include "export/verify/verifier.h"

#include <math.h>

static const char startup_text[] = {
#include "export/verify/cortex_m4_startup.inc.bytes"
};

static const double CODE_TOLERANCE = 1e-4; /* as a fraction of the peak */

static dn_status write_firmware(FILE *stream, const void *name, dn_error *err) {
    (void)err;
    dn_c_write_text(
        &(dn_c_writer){stream, name},
        "#include \"model\"\nvoid start(rt_state *s, rt_real *u, rt_real dt, rt_real *y) {\n"
        "    dt < 0 ? rt_init(s, u, y) : rt_step(s, u, dt, y);\n}\n");
    return DN_OK;
}

/* Measures all that rt_init and rt_step link in, including library routines. */
static dn_status measure_flash(const dn_verifier *v) {
    dn_subprocess_result process;
    DN_TRY(dn_write_atomically(dn_temporary_directory_get_path(v->directory, "firmware.c"),
                               write_firmware, v->context->result.name, v->err));
    DN_TRY(dn_run_subprocess(v->directory,
                             DN_CORTEX_M4_COMPILER
                             "--specs=nano.specs -nostartfiles -Wl,--gc-sections,-e,start "
                             "firmware.c -o firmware -lm && "
                             "arm-none-eabi-size firmware | awk 'NR == 2 { print $1 + $2 }'",
                             &process, v->err));
    v->verification->flash_bytes = process.succeeded ? strtoul(process.output, NULL, 10) : 0;
    return DN_OK;
}

static dn_status verify_c(const dn_verifier *v) {
    const dn_model *model = v->context->model;
    DN_TRY(dn_write_testbench(v->context, dn_temporary_directory_get_path(v->directory, "bench.c"),
                              v->err));
    DN_TRY(dn_write_verifier_file(v, "startup.c", startup_text));
    DN_TRY(dn_run_and_compare(v, model, DN_HOST_COMMAND, "needs a C compiler",
                              dn_begin_run(v, "C on this machine", CODE_TOLERANCE)));
    DN_TRY(dn_run_and_compare(v, model, DN_CORTEX_M4_COMMAND,
                              "needs arm-none-eabi-gcc with newlib, and qemu-system-arm",
                              dn_begin_run(v, "C on an emulated Cortex-M4", CODE_TOLERANCE)));
    return measure_flash(v);
}

#define FMPY(fmi_type)                                                                             \
    "python=${DYNODE_PYTHON:-python3}; \"$python\" -c 'import fmpy' || exit 127; "                 \
    "\"$python\" bench.py " fmi_type

static dn_status verify_fmu(const dn_verifier *v) {
    const char *skip_reason = "needs FMPy in python3, or in the Python that DYNODE_PYTHON names";
    DN_TRY(dn_write_testbench(v->context, dn_temporary_directory_get_path(v->directory, "bench.py"),
                              v->err));
    DN_TRY(dn_run_and_compare(v, v->context->model, FMPY("CoSimulation"), skip_reason,
                              dn_begin_run(v, "FMPy co-simulation", CODE_TOLERANCE)));
    if (!v->context->delay_free_model)
        return DN_OK;
    return dn_run_and_compare(v, v->context->delay_free_model, FMPY("ModelExchange"), skip_reason,
                              dn_begin_run(v, "FMPy model exchange", CODE_TOLERANCE));
}

static dn_status find_bias_points(const dn_verifier *v) {
    dn_export_context *context = v->context;
    double inputs[DN_MAX_SIGNALS];
    for (size_t i = 0; i < context->stimulus.signals.input_count; i++)
        inputs[i] = context->stimulus.traces->inputs[i][0];
    if (!dn_is_circuit_target(context->options.target))
        DN_TRY(dn_build_compact_model(&context->compact, context->model,
                                      &(dn_export_options){.override_terminals = true}, v->err));
    return dn_find_operating_points(&context->compact, inputs, v->verification->bias_points,
                                    v->err);
}

static dn_status run_tools(const dn_verifier *v) {
    static dn_status (*const verifiers[])(const dn_verifier *) = {
        [DN_EXPORT_C] = verify_c,
        [DN_EXPORT_SPICE] = dn_verify_in_ngspice,
        [DN_EXPORT_OSDI] = dn_verify_in_ngspice,
        [DN_EXPORT_VERILOG_A] = dn_verify_verilog_a,
        [DN_EXPORT_FMU] = verify_fmu,
    };
    const dn_export_target target = v->context->options.target;
    DN_TRY(dn_temporary_directory_create(v->directory, v->err));
    if (target == DN_EXPORT_OSDI || target == DN_EXPORT_FMU) {
        dn_subprocess_result compiler;
        DN_TRY(dn_run_subprocess(v->directory, "${CC:-cc} --version", &compiler, v->err));
        if (compiler.command_not_found)
            return dn_skip_run(dn_begin_run(v, "the compiled library", NAN), "needs a C compiler");
    }
    DN_TRY(dn_temporary_directory_link_file(v->directory,
                                            dn_export_context_get_output_path(v->context),
                                            v->context->include_path, v->err));
    return verifiers[target](v);
}

dn_status dn_verify_export(const dn_model *model, const dn_export_options *options,
                           const char *path, dn_export_verification *verification, dn_error *err) {
    DN_SCOPED_EXPORT_CONTEXT(context);
    DN_SCOPED_TEMPORARY_DIRECTORY(directory);
    dn_export_options silent_options = options ? *options : (dn_export_options){0};
    silent_options.logger = (dn_logger){0}; /* dn_export has logged the same warnings */
    *verification = (dn_export_verification){0};
    DN_TRY(dn_export_context_init(&context, model, &silent_options, path, err));
    context.include_path = "./model";
    const dn_verifier v = {&context, &directory, verification, err};
    DN_TRY(find_bias_points(&v));
    DN_TRY(run_tools(&v));
    for (size_t i = 0; i < verification->run_count; i++)
        if (verification->runs[i].status > verification->status)
            verification->status = verification->runs[i].status;
    /* The first run is in the target's own tool; a later one cannot replace it. */
    if (verification->status == DN_VERIFICATION_PASSED &&
        verification->runs[0].status == DN_VERIFICATION_SKIPPED)
        verification->status = DN_VERIFICATION_SKIPPED;
    return DN_OK;
}
