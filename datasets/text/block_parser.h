/* block_parser.h: finding the blocks of numeric rows in a text file or worksheet. */
#ifndef DN_DATASETS_TEXT_BLOCK_PARSER_H
#define DN_DATASETS_TEXT_BLOCK_PARSER_H

#include "datasets/table.h"
#include "datasets/text/cells.h"
#include "datasets/text/timestamps.h"

enum { DN_MAX_HEADER_ROWS = 4, DN_INVALID_TEXT_SIZE = 40 };

/* The parsing state of one column of the open block. */
typedef struct {
    dn_clock clock;
    char unit[DN_UNIT_SIZE];    /* of the latest cell that had one */
    double multiplier, divisor; /* from that unit to the column's */
    bool has_heading_unit, has_bare_number, has_scaled_number;
    bool is_trace_label; /* it holds text that changes only between traces */
} dn_column_state;

/* Initialise the first three members and zero the rest. Each block becomes a table of `file`. */
typedef struct {
    dn_trace_file *file;
    const char *sheet_name;  /* NULL in a text file */
    bool is_space_delimited; /* so headings may have been split into several cells */

    dn_text_row header_rows[DN_MAX_HEADER_ROWS]; /* copies of candidates, nearest first */
    dn_text_row unit_row;          /* a copy of the row that declares units in a preamble */
    dn_sampling_metadata metadata; /* declared since the previous block */
    size_t
        expected_row_count; /* if nonzero, the first long block reserves this many rows at once */
    size_t heading_source;  /* from 1, the table whose headings later blocks inherit, or 0 */

    dn_table *table; /* the open block, or NULL */
    dn_column_state *column_states;
    bool has_headings, follows_blank_line;
    bool has_misaligned_headings; /* their count differs from that of the first row's cells */
    bool starts_with_annotation;  /* the first row may be part of the header, as "1 V, 2 V" may */
    size_t first_row_width;
    size_t row_capacity, last_line, fast_path_width;
    size_t footer_row_count; /* trailing rows that start with a label, such as "Mean" */
    size_t short_row_count, first_short_line; /* of rows with too few cells */
    size_t short_row_width;                   /* cell count of the latest such row */

} dn_block_parser;

dn_status dn_block_parser_add_row(dn_block_parser *parser, const dn_text_row *row, dn_error *err);

/* Returns the number of values per row that dn_block_parser_add_numbers accepts, or 0 if rows must
 * go through dn_block_parser_add_row. */
static inline size_t dn_block_parser_get_fast_path_width(const dn_block_parser *parser) {
    return parser->fast_path_width;
}
dn_status dn_block_parser_add_numbers(dn_block_parser *parser, const double *values,
                                      size_t line_number, dn_error *err);

/* `unterminated_line` is the number of the last line if it has no terminator, or 0. */
void dn_block_parser_finish(dn_block_parser *parser, size_t unterminated_line);
void dn_block_parser_clear(dn_block_parser *parser);

/* In header_rows.c: creates the open block's columns from header_rows and its `first_row`. */
dn_status dn_create_block_columns(dn_block_parser *parser, const dn_text_row *first_row,
                                  dn_error *err);

/* In heading_alignment.c: moves the open block's headings to the columns that have values. Defers
 * an error if they are misaligned and cannot be paired. */
void dn_align_headings(dn_block_parser *parser);

/* In preamble.c: adds the entries of `row` to parser->metadata. */
void dn_parse_metadata_row(dn_block_parser *parser, const dn_text_row *row);

/* In cell_values.c: stores cell `index` of `row` in the open block's next row. */
dn_status dn_store_cell(dn_block_parser *parser, const dn_text_row *row, size_t index,
                        dn_error *err);

/* In cell_values.c: whether column `index` + 1 holds the unit of column `index` in each row. */
bool dn_has_unit_column(const dn_table *table, size_t index);

#endif
