/* cells.h: the cells of a row of text or of a worksheet. */
#ifndef DN_DATASETS_TEXT_CELLS_H
#define DN_DATASETS_TEXT_CELLS_H

#include "datasets/text/cell_value.h"

#include <stdbool.h>

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t line_number, cell_count;
    dn_cell *cells;
} dn_text_row;

/* The result points to `text`, which must outlive it. A `decimal_mark` of 0 accepts both marks, and
 * reads an ambiguous separator as one; ambiguous_separator is set only then. */
dn_cell dn_parse_cell(const char *text, char decimal_mark);

/* Returns an empty cell if `index` is beyond the end of `row`. */
const dn_cell *dn_text_row_get_cell(const dn_text_row *row, size_t index);

/* What a table's numbers show about its decimal mark. A zeroed struct is empty. The masks have a
 * bit for each column, and the arrays are indexed by whether the mark is a comma. */
typedef struct {
    size_t vote_counts[2];
    uint64_t ambiguous_columns[2];
    uint64_t hundreds_columns[2]; /* have at least 2 (point) or 1 (comma) three-digit integers */
} dn_decimal_evidence;

/* `cell` must have been parsed with a decimal_mark of 0. */
void dn_decimal_evidence_add_cell(dn_decimal_evidence *evidence, const dn_cell *cell,
                                  size_t column_index);

/* Returns '.', ',' or, if it is undecidable, 0. `delimiter` is 0 for a worksheet. */
char dn_infer_decimal_mark(const dn_decimal_evidence *evidence, char delimiter);

#endif
