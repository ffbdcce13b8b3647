/* trace_splitter.h: validating the selected columns of a table and splitting them into traces. */
#ifndef DN_DATASETS_EXTRACTION_TRACE_SPLITTER_H
#define DN_DATASETS_EXTRACTION_TRACE_SPLITTER_H

#include "datasets/extraction/roles.h"

/* Initialise the first three members and zero the rest. */
typedef struct {
    const dn_trace_file *file;
    dn_traces *set;
    dn_error *err;
    size_t trace_count;                 /* in the file so far, including unselected traces */
    size_t sample_count, missing_count; /* in the signals of the selected traces */
    char first_missing_location[DN_CELL_LOCATION_SIZE];
    size_t rebuilt_axis_count, unordered_axis_count;
    double declared_sweep_rate; /* in V/s, if it gave the latest time axis */
    double generated_interval;  /* in seconds, of the latest generated time axis */
} dn_trace_splitter;

/* `label` identifies these columns within the file in trace->source, or is "". */
dn_status dn_trace_splitter_split_table(dn_trace_splitter *splitter, const dn_table *table,
                                        const dn_column_roles *roles, const char *label);

/* Logs the missing samples and the rebuilt, unordered or generated time axes of the file. */
void dn_trace_splitter_log_warnings(const dn_trace_splitter *splitter);

#endif
