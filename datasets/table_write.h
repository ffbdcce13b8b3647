/* table_write.h: writing a table of numbers as CSV or HDF5. */
#ifndef DN_DATASETS_TABLE_WRITE_H
#define DN_DATASETS_TABLE_WRITE_H

#include "datasets/table.h"

#include <stdio.h>

typedef struct {
    dn_label label;
    const double *values;
    size_t stride; /* in elements between rows; 0 means 1 */
    dn_column_role role;
} dn_output_column;

/* Writes HDF5 with a dataset for each column if `path` ends in .h5 or .hdf5, and otherwise CSV
 * headed `name (unit)`. The write is atomic, and numbers read back exactly. */
dn_status dn_write_columns(const char *path, const dn_output_column *columns, size_t column_count,
                           size_t row_count, dn_error *err);

/* Writes one CSV cell, quoted and escaped so that a spreadsheet reads it as text. */
void dn_write_text_cell(FILE *stream, const char *text);

#endif
