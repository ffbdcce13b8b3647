/* measurement.h: pulse tables, retention measurements, and the settings stored beside a trace. */
#ifndef DN_DATASETS_EXTRACTION_MEASUREMENT_H
#define DN_DATASETS_EXTRACTION_MEASUREMENT_H

#include "datasets/extraction/role_search.h"

/* Fills roles->settings from the unassigned columns, except for the frequency. */
void dn_find_setting_columns(const dn_role_search *search);

/* Whether the table, whose outputs are assigned, records reads against time without a stimulus. */
bool dn_is_retention_table(const dn_role_search *search);

/* Sets roles->kind, once the inputs and outputs are assigned. */
void dn_detect_trace_kind(const dn_role_search *search);

/* Sets the kind and settings of `trace`, which holds the rows of `table` from `first_row`. */
dn_status dn_set_trace_settings(const dn_trace_file *file, const dn_table *table,
                                const dn_column_roles *roles, size_t first_row, dn_trace *trace,
                                dn_error *err);

/* Whether both are one current, conductance or resistance as the output of a voltage. */
bool dn_are_outputs_convertible(const dn_signals *a, const dn_signals *b);

/* Converts the output of `traces` [count] from the quantity `from` to `to`. */
void dn_convert_outputs(const dn_logger *logger, const dn_label *from, const dn_label *to,
                        dn_trace *traces, size_t count);

#endif
