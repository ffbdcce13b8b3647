/* comparison.h: comparing an external tool's results with the library's simulation. */
#ifndef DN_EXPORT_VERIFY_COMPARISON_H
#define DN_EXPORT_VERIFY_COMPARISON_H

#include "export/verify/reference.h"

/* Parses the lines of `text` that start with output_count + 1 numbers, and skips the others. */
dn_status dn_parse_result_table(const char *text, size_t output_count, dn_arena *arena,
                                dn_result_table *table, dn_error *err);

/* Sets the deviations and the status of `run` from run->tolerance. `table` holds the first outputs
 * of a simulation that must reach `end_time`; a current that is compared by charge is integrated in
 * place. */
dn_status dn_compare_transient(const dn_comparison *comparison, double end_time,
                               dn_result_table *table, dn_verification_run *run, dn_error *err);

/* The same for a DC sweep, each row of which must match an operating point at that bias. */
void dn_compare_dc_sweep(const dn_export_context *context, const dn_bias_point *points,
                         const dn_result_table *table, dn_verification_run *run);

#endif
