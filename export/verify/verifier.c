/* verifier.c: recording the runs of a verification. */
#include "export/verify/verifier.h"

#include "dynode/error.h"

#include <math.h>
#include <string.h>

/* Fractions of the peak. A simulator adds error when it differentiates a charge or interpolates a
 * delay. */
static const double CIRCUIT_TOLERANCE = 1e-3, CHARGE_OR_DELAY_TOLERANCE = 5e-3;

enum { REFINEMENT_FACTOR = 10, MAX_REFINEMENT_COUNT = 2 };

dn_verification_run *dn_begin_run(const dn_verifier *v, const char *tool, double tolerance) {
    dn_verification_run *run = &v->verification->runs[v->verification->run_count++];
    *run = (dn_verification_run){tool, "output", DN_VERIFICATION_SKIPPED, NAN, NAN, tolerance, ""};
    return run;
}

dn_status dn_skip_run(dn_verification_run *run, const char *reason) {
    snprintf(run->detail, sizeof run->detail, "%s", reason);
    return DN_OK;
}

dn_status dn_fail_run(dn_verification_run *run, const char *output, const char *position) {
    position = position ? position : output;
    while (position > output && position[-1] != '\n')
        position--;
    run->status = DN_VERIFICATION_TOOL_FAILED;
    run->deviation = run->refined_deviation = NAN;
    const int length = (int)strcspn(position, "\n");
    if (length > 0)
        snprintf(run->detail, sizeof run->detail, "%.*s", length, position);
    else
        snprintf(run->detail, sizeof run->detail, "the tool gave no result and no message");
    return DN_OK;
}

/* ngspice continues after most of these messages, and returns invalid results. */
const char *dn_find_error_message(const char *output) {
    static const char *const patterns[] = {"error", "fatal", "too small", "singular",
                                           "Transient op"};
    const char *position = NULL;
    for (size_t i = 0; i < DN_ARRAY_LENGTH(patterns) && !position; i++)
        position = strcasestr(output, patterns[i]);
    return position;
}

dn_status dn_compare_output(const dn_verifier *v, const dn_model *model, const char *text,
                            dn_verification_run *run) {
    dn_result_table table;
    DN_TRY(dn_parse_result_table(text, model->info.signals.output_count, &v->directory->arena,
                                 &table, v->err));
    const dn_trace *stimulus = v->context->stimulus.traces;
    return dn_compare_transient(&(dn_comparison){v->context, model, stimulus},
                                stimulus->time[stimulus->length - 1], &table, run, v->err);
}

dn_status dn_run_and_compare(const dn_verifier *v, const dn_model *model, const char *command,
                             const char *skip_reason, dn_verification_run *run) {
    dn_subprocess_result process;
    DN_TRY(dn_run_subprocess(v->directory, command, &process, v->err));
    if (process.command_not_found)
        return dn_skip_run(run, skip_reason);
    const char *error_message = dn_find_error_message(process.output);
    if (!process.succeeded && (error_message || v->context->options.target != DN_EXPORT_C))
        return dn_fail_run(run, process.output, error_message);
    return dn_compare_output(v, model, process.output, run);
}

dn_status dn_write_verifier_file(const dn_verifier *v, const char *name, const char *text) {
    return dn_write_bytes(dn_temporary_directory_get_path(v->directory, name), text, strlen(text),
                          v->err);
}

double dn_get_transient_tolerance(const dn_export_context *context) {
    return context->compact.charge.width || context->model->timing.tap_count > 1
               ? CHARGE_OR_DELAY_TOLERANCE
               : CIRCUIT_TOLERANCE;
}

dn_status dn_compare_dc_output(const dn_verifier *v, const char *tool, const char *text) {
    dn_result_table table;
    DN_TRY(dn_parse_result_table(text, v->context->stimulus.signals.output_count,
                                 &v->directory->arena, &table, v->err));
    dn_compare_dc_sweep(v->context, v->verification->bias_points, &table,
                        dn_begin_run(v, tool, CIRCUIT_TOLERANCE));
    return DN_OK;
}

dn_status dn_run_with_refinement(const dn_verifier *v, dn_transient_check *check,
                                 const void *argument, dn_verification_run *run) {
    int *steps_per_sample = &v->context->steps_per_sample;
    const int default_steps = *steps_per_sample;
    DN_TRY(check(v, argument, run));
    for (int k = 0; k < MAX_REFINEMENT_COUNT && run->status == DN_VERIFICATION_MISMATCH; k++) {
        const double previous_deviation = run->refined_deviation;
        *steps_per_sample *= REFINEMENT_FACTOR;
        DN_TRY(check(v, argument, run));
        if (run->status == DN_VERIFICATION_PASSED)
            snprintf(run->detail, sizeof run->detail, "This required steps %d times smaller.",
                     *steps_per_sample / default_steps);
        if (!(run->refined_deviation < previous_deviation / 2))
            break;
    }
    *steps_per_sample = default_steps;
    return DN_OK;
}
