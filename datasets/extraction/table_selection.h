/* table_selection.h: selecting the tables of a file that contain the traces. */
#ifndef DN_DATASETS_EXTRACTION_TABLE_SELECTION_H
#define DN_DATASETS_EXTRACTION_TABLE_SELECTION_H

#include "datasets/extraction/roles.h"

/* Selects the table for role detection: the first one with the highest-scoring column layout. */
dn_status dn_select_reference_table(const dn_trace_file *file, dn_table **out, dn_error *err);

/* Maps `roles` [in, out] from `reference` to `table`. Returns false if they are incompatible. */
bool dn_transfer_roles(const dn_trace_file *file, const dn_table *reference, const dn_table *table,
                       dn_column_roles *roles);

/* Fails if the skipped `table` appears to hold a signal of `reference` with another row count. */
dn_status dn_check_skipped_table(const dn_table *reference, const dn_table *table, dn_error *err);

#endif
