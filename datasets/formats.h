/* formats.h: the file format readers. Each fills file->tables from file->content_path and calls
 * dn_extract_traces. */
#ifndef DN_DATASETS_FORMATS_H
#define DN_DATASETS_FORMATS_H

#include "datasets/table.h"

typedef dn_status dn_format_reader(dn_trace_file *file, dn_traces *set, dn_error *err);
dn_format_reader dn_read_text, dn_read_xls, dn_read_xlsx, dn_read_hdf5, dn_read_matlab, dn_read_npy,
    dn_read_npz, dn_read_tdms;

/* Detects the format of a regular file from its content, checks its size, and calls its reader. */
dn_format_reader dn_read_detected_format;

/* Selects and validates the tables and columns, and appends their traces to `set`. */
dn_status dn_extract_traces(dn_trace_file *file, dn_traces *set, dn_error *err);

/* Discards the columns that have no role according to the rows read so far. */
void dn_discard_unused_columns(const dn_trace_file *file, dn_table *table);

#endif
