/* heading_alignment.c: pairing headings with values when their rows are delimited differently. */
#include "datasets/text/block_parser.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_empty(const dn_column *column) {
    return !column->numeric_count && !column->invalid_text;
}

static bool is_named(const dn_column *column) {
    return !column->is_unnamed && strcmp(column->key, "#") != 0;
}

static bool is_unnamed_and_full(const dn_table *table, const dn_column *column) {
    return !is_named(column) && 2 * column->numeric_count > table->row_count;
}

/* Whether the first column holds row names or numbers, which often have no heading. */
static bool has_row_labels(const dn_table *table) {
    const dn_column *first = table->columns;
    size_t row = 1;
    while (row < table->row_count && first->values[row] == first->values[row - 1] + 1)
        row++;
    return first->numeric_count ? row == table->row_count && row > 1 && first->values[0] >= 0 &&
                                      first->values[0] == floor(first->values[0])
                                : first->invalid_text != NULL;
}

static void swap_headings(dn_column *a, dn_column *b) {
    const dn_column original = *a;
    a->heading = b->heading, a->key = b->key, a->is_unnamed = b->is_unnamed;
    b->heading = original.heading, b->key = original.key, b->is_unnamed = original.is_unnamed;
}

/* Gives the n-th heading to the n-th column with values from `first_index` on. */
static void pair_in_order(dn_table *table, size_t first_index) {
    dn_column *columns = table->columns;
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (is_named(&columns[i]))
            swap_headings(&columns[count++], &columns[i]);
    for (size_t i = table->column_count; i-- > first_index && count > 0;)
        if (!is_empty(&columns[i]))
            swap_headings(&columns[--count], &columns[i]);
    for (size_t i = 0; i < table->column_count; i++)
        if (columns[i].is_unnamed)
            snprintf(columns[i].heading.label.name, DN_NAME_SIZE, "column %zu", i + 1);
}

typedef struct {
    size_t name_count, filled_count, unnamed_count;
    const dn_column *empty, *unnamed; /* the first named but empty one, and the first converse */
} heading_counts;

static heading_counts count_headings(const dn_table *table) {
    heading_counts counts = {0};
    for (const dn_column *column = table->columns + table->column_count;
         column-- > table->columns;) {
        counts.name_count += is_named(column);
        counts.filled_count += !is_empty(column);
        if (is_named(column) && is_empty(column))
            counts.empty = column;
        if (is_unnamed_and_full(table, column)) {
            counts.unnamed = column;
            counts.unnamed_count++;
        }
    }
    return counts;
}

void dn_align_headings(dn_block_parser *parser) {
    dn_table *table = parser->table;
    const bool has_index = has_row_labels(table);
    const heading_counts counts = count_headings(table);
    const bool is_first_unnamed =
        counts.unnamed_count == 1 && is_unnamed_and_full(table, table->columns);
    /* A data frame's index has no heading, and one of its columns may be empty. */
    const bool may_be_data_frame =
        is_first_unnamed && counts.empty && !*table->columns->key &&
        (size_t)(counts.empty - table->columns) < parser->first_row_width;
    if (!parser->has_misaligned_headings &&
        (!counts.empty || !counts.unnamed ||
         (may_be_data_frame && (has_index || !*dn_heading_infer_unit(&counts.empty->heading)))))
        return;
    /* Spaces separate a timestamp's date from its clock. */
    const bool has_date =
        table->column_count > 1 && table->columns[0].is_timestamp && table->columns[1].is_timestamp;
    const bool skips_first =
        (has_index || has_date) && counts.filled_count == counts.name_count + 1;
    if (!may_be_data_frame && (skips_first || counts.filled_count == counts.name_count)) {
        pair_in_order(table, skips_first);
        if (parser->has_misaligned_headings) {
            free(table->deferred_error);
            table->deferred_error = NULL;
        }
    } else if (!table->deferred_error && counts.empty && counts.unnamed &&
               asprintf(
                   &table->deferred_error,
                   "%s: column '%s' is empty while column %zu has values but no heading; align "
                   "the headings with the values",
                   table->name, dn_column_get_name(counts.empty),
                   (size_t)(counts.unnamed - table->columns) + 1) < 0) {
        table->deferred_error = NULL;
    }
}
