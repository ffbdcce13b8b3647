/* context.h: what the measurements of one model share. */
#ifndef DN_ANALYSIS_CHARACTERIZE_CONTEXT_H
#define DN_ANALYSIS_CHARACTERIZE_CONTEXT_H

#include "analysis/probe.h"
#include "dynode/characterize.h"

typedef struct {
    const dn_model *model;
    dn_characterize_options options; /* with the defaults filled in */
    dn_characteristics *result;
    dn_label input, output;
    bool has_warned; /* every simulation would repeat the same warning */
    bool failed;     /* an allocation failed */
} dn_characterization_context;

/* The input has `value` from `time` (seconds) on. */
typedef struct {
    double time, value;
} dn_input_level;

/* Writes outputs[count]: output 0 immediately after each level is applied. */
dn_status dn_apply_input_levels(dn_characterization_context *context, const dn_input_level *levels,
                                size_t count, double *outputs, dn_error *err);
/* Appends the response to a waveform, sampled every `step` seconds, to `out`. */
dn_status dn_apply_input_waveform(dn_characterization_context *context, const char *description,
                                  double step, dn_traces *out, dn_error *err);

/* `columns` ends with an empty name. Allocates `row_capacity` rows, or sets context->failed. */
dn_measurement_table *dn_create_measurement_table(dn_characterization_context *context,
                                                  dn_measurement_type type, const dn_label *columns,
                                                  size_t row_capacity);
void dn_measurement_table_add_row(dn_measurement_table *table, const double *values);
/* A label with the unit of `unit`, times that of `factor` if it is not NULL. */
dn_label dn_make_measurement_label(const char *name, const dn_label *unit, const dn_label *factor);

/* Stores in times[count] the multiples `factors` [count] of the time constant. If the shortest is
 * below the sample interval of the training data, they run from that interval instead. */
void dn_scale_pulse_times(const dn_characterization_context *context, const double *factors,
                          size_t count, double *times);

dn_status dn_measure_loops(dn_characterization_context *context, dn_error *err);
dn_status dn_measure_steady_state(dn_characterization_context *context, dn_error *err);
dn_status dn_measure_paired_pulses(dn_characterization_context *context, dn_error *err);
dn_status dn_measure_pulse_trains(dn_characterization_context *context, dn_error *err);

#endif
