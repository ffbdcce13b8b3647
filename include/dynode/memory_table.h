/* memory_table.h: reading traces from columns in memory, by the rules that apply to files. */
#ifndef DYNODE_MEMORY_TABLE_H
#define DYNODE_MEMORY_TABLE_H

#include "dynode/trace_io.h"

typedef struct {
    size_t column_count, row_count;
    const char *const *headings;  /* [column_count], such as "Current (mA)" */
    const double *const *columns; /* [column_count][row_count]; NaN is a missing value */
} dn_memory_table;

/* As dn_traces_read_all, for `tables` [in, table_count], which count as the sheets of one workbook
 * and are copied. `source` names them in messages. `options` may be NULL. Clear `set` [out], which
 * must be empty, even after a failure. */
DN_API dn_status dn_traces_read_memory(const char *source, const dn_memory_table *tables,
                                       size_t table_count, const dn_read_options *options,
                                       dn_traces *set, dn_error *err);

/* Parses `heading`, such as "Current (mA)", into `label` [out], and returns the factor that
 * converts the column's values to label->unit. */
DN_API double dn_parse_label(const char *heading, dn_label *label);

#endif
