/* reference.h: the library's simulation, as the quantities that a tool reports. */
#ifndef DN_EXPORT_VERIFY_REFERENCE_H
#define DN_EXPORT_VERIFY_REFERENCE_H

#include "export/context.h"

/* Column 0 is the time, or the bias of a sweep; the others are the outputs. */
typedef struct {
    size_t row_count, output_count;
    double *columns[1 + DN_MAX_SIGNALS];
} dn_result_table;

/* Sets arena->failed on failure. */
dn_result_table dn_create_result_table(size_t row_count, size_t output_count, dn_arena *arena);
/* Replaces a column by its trapezoidal integral over time. */
void dn_integrate_column(dn_result_table *table, size_t column);

typedef struct {
    const dn_export_context *context;
    const dn_model *model;
    const dn_trace *stimulus;
    bool is_replay; /* the stimulus is what the simulator applied, at its time points */
    const double *drain_voltages; /* [sample], or NULL for the drain bias */
    /* [sample], or NULL. Only these samples are compared, each relative to its own value. */
    const bool *is_read;
} dn_comparison;

/* Whether the port of `output` has a charge. Its current is then compared as an integral over
 * time, because the derivative of a charge depends on the integration rule. */
bool dn_is_compared_by_charge(const dn_export_context *context, size_t output);

/* The port current or voltage that the model's output `value` gives, without any d charge / dt. */
double dn_compute_resistive_output(const dn_compact_model *compact, size_t output, double value,
                                   const double *inputs, double drain_voltage);

typedef enum { DN_CONDUCTION_PART, DN_CHARGE_PART } dn_output_part;

/* Copies `model`. If output 0 is d charge / dt + conduction, that of the copy is one part alone. */
dn_status dn_copy_output_part(const dn_model *model, dn_output_part part, dn_model **out,
                              dn_error *err);

/* Inputs are interpolated linearly for a circuit and held for an FMU. `is_refined` selects much
 * smaller steps than those of dn_simulate. */
dn_status dn_simulate_reference(const dn_comparison *comparison, bool is_refined, dn_arena *arena,
                                dn_result_table *out, dn_error *err);

#endif
