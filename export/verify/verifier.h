/* verifier.h: what the verifications of all targets share. */
#ifndef DN_EXPORT_VERIFY_VERIFIER_H
#define DN_EXPORT_VERIFY_VERIFIER_H

#include "base/subprocess.h"
#include "export/verify/comparison.h"

typedef struct {
    dn_export_context *context;
    dn_temporary_directory *directory; /* holds the exported file as "model" */
    dn_export_verification *verification;
    dn_error *err;
} dn_verifier;

/* Appends a run whose status is DN_VERIFICATION_SKIPPED. */
dn_verification_run *dn_begin_run(const dn_verifier *v, const char *tool, double tolerance);
dn_status dn_skip_run(dn_verification_run *run, const char *reason);
/* Marks `run` as failed; its detail is the line of `output` that contains `position`,
 * or its first line if that is NULL. */
dn_status dn_fail_run(dn_verification_run *run, const char *output, const char *position);

/* Returns the position of a tool's first error message in `output`, or NULL. */
const char *dn_find_error_message(const char *output);

dn_status dn_write_verifier_file(const dn_verifier *v, const char *name, const char *text);

/* Compares the result table in `text` with the response of `model` to the stimulus. */
dn_status dn_compare_output(const dn_verifier *v, const dn_model *model, const char *text,
                            dn_verification_run *run);
/* Appends a run that compares the DC sweep in `text` with the operating points. */
dn_status dn_compare_dc_output(const dn_verifier *v, const char *tool, const char *text);

/* Runs `command`, which prints a result table, or exits with 127 if a tool is not installed. */
dn_status dn_run_and_compare(const dn_verifier *v, const dn_model *model, const char *command,
                             const char *skip_reason, dn_verification_run *run);

/* Of a circuit model under the stimulus, as a fraction of the peak. */
double dn_get_transient_tolerance(const dn_export_context *context);

/* Simulates with v->context->steps_per_sample, and completes `run`. */
typedef dn_status dn_transient_check(const dn_verifier *v, const void *argument,
                                     dn_verification_run *run);

/* Repeats a mismatching `check` with smaller steps, which remove discretisation error but not an
 * error in the exported file. */
dn_status dn_run_with_refinement(const dn_verifier *v, dn_transient_check *check,
                                 const void *argument, dn_verification_run *run);

dn_status dn_verify_in_ngspice(const dn_verifier *v);
dn_status dn_verify_verilog_a(const dn_verifier *v);

#endif
