/* block_parser.c: a block is a sequence of rows that have numbers in the same columns. */
#include "datasets/text/block_parser.h"

#include "datasets/formats.h"
#include "datasets/name_classes.h"
#include "datasets/text/line_reader.h"
#include "dynode/error.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MIN_DATA_ROWS = 3,               /* a shorter block may be part of a preamble */
    MAX_METADATA_ROWS = 32,          /* metadata cells may accompany this many data rows */
    DISCARD_ROW_THRESHOLD = 1 << 16, /* unused columns are discarded at this row count */
    ALIGNMENT_ROW_COUNT = 1 << 10,   /* headings are aligned by this many rows */
};

static void free_row(dn_text_row *row) {
    for (size_t i = 0; i < row->cell_count; i++)
        free((char *)row->cells[i].text);
    free(row->cells);
    *row = (dn_text_row){0};
}

static void clear_header_rows(dn_block_parser *parser) {
    for (size_t i = 0; i < DN_MAX_HEADER_ROWS; i++)
        free_row(&parser->header_rows[i]);
}

void dn_block_parser_clear(dn_block_parser *parser) {
    clear_header_rows(parser);
    free_row(&parser->unit_row);
    free(parser->column_states);
    parser->column_states = NULL;
}

/* Whether the cell is a number with a unit, or a date without a clock. Both also occur as text. */
static bool is_annotation(const dn_cell *cell) {
    return cell->kind == DN_CELL_TIMESTAMP ? !cell->clock_period : *cell->unit != '\0';
}

static void convert_to_text(dn_cell *cell) {
    *cell = (dn_cell){.kind = DN_CELL_TEXT, .value = NAN, .text = cell->text};
}

static dn_status copy_header_row(const dn_text_row *row, dn_text_row *copy, dn_error *err) {
    *copy = (dn_text_row){.line_number = row->line_number,
                          .cells = calloc(row->cell_count, sizeof(dn_cell))};
    for (; copy->cells && copy->cell_count < row->cell_count; copy->cell_count++) {
        dn_cell *cell = &copy->cells[copy->cell_count];
        *cell = row->cells[copy->cell_count];
        if (is_annotation(cell))
            convert_to_text(cell);
        if (!(cell->text = dn_copy_as_utf8(cell->text)))
            break;
    }
    return copy->cell_count == row->cell_count ? DN_OK : dn_fail_out_of_memory(err);
}

static dn_status push_header_row(dn_block_parser *parser, const dn_text_row *row, dn_error *err) {
    if (dn_matches_letters(row->cells->text, "yunitlabel")) { /* LabVIEW */
        free_row(&parser->unit_row);
        DN_TRY(copy_header_row(row, &parser->unit_row, err));
    }
    free_row(&parser->header_rows[DN_MAX_HEADER_ROWS - 1]);
    memmove(parser->header_rows + 1, parser->header_rows,
            (DN_MAX_HEADER_ROWS - 1) * sizeof(dn_text_row));
    return copy_header_row(row, parser->header_rows, err);
}

static void defer_width_error(dn_table *table, size_t line_number, size_t cell_count,
                              bool is_truncated) {
    if (!table->deferred_error &&
        asprintf(&table->deferred_error, "line %zu has %zu value%s, but there are %zu columns%s",
                 line_number, cell_count, cell_count == 1 ? "" : "s", table->column_count,
                 is_truncated ? "; the file looks truncated" : "") < 0)
        table->deferred_error = NULL;
}

static void remove_footer(dn_table *table, size_t row_count) {
    table->row_count -= row_count;
    if (!table->footer_line)
        table->footer_line = dn_table_get_line_number(table, table->row_count);
    for (dn_column *column = table->columns; column < table->columns + table->column_count;
         column++)
        if (column->invalid_text && column->invalid_row >= table->row_count) {
            free(column->invalid_text);
            column->invalid_text = NULL;
        }
}

static size_t count_numeric_columns(const dn_table *table) {
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++)
        count += table->columns[i].numeric_count > 0;
    return count;
}

static void close_block(dn_block_parser *parser, size_t unterminated_line) {
    dn_table *table = parser->table;
    if (!table)
        return;
    if (parser->footer_row_count > 0 && parser->footer_row_count < table->row_count)
        remove_footer(table, parser->footer_row_count);
    else if (unterminated_line == parser->last_line)
        table->unterminated_line = unterminated_line;
    if (parser->row_capacity <= ALIGNMENT_ROW_COUNT)
        dn_align_headings(parser);
    if (parser->short_row_count == 1) /* several are adjacent sweeps of unequal length */
        defer_width_error(table, parser->first_short_line, parser->short_row_width,
                          table->unterminated_line);
    for (size_t i = 0; i < table->column_count; i++) {
        dn_sampling_metadata column_metadata = table->columns[i].metadata;
        table->columns[i].metadata = parser->metadata;
        dn_sampling_metadata_inherit(&table->columns[i].metadata, &column_metadata);
    }
    bool has_label_column = table->columns->invalid_text && !table->columns->numeric_count;
    if (count_numeric_columns(table) > 1 &&
        (table->row_count >= MIN_DATA_ROWS || parser->has_headings))
        parser->heading_source = parser->file->table_count;
    if (!has_label_column && table->row_count > MIN_DATA_ROWS)
        parser->metadata.row_count = parser->metadata.rows_per_sweep = 0;
    if (has_label_column && !parser->has_headings && count_numeric_columns(table) < 2 &&
        table->row_count < MAX_METADATA_ROWS)
        dn_trace_file_remove_last_table(parser->file); /* it is a list of metadata */
    parser->table = NULL;
    parser->fast_path_width = 0;
}

void dn_block_parser_finish(dn_block_parser *parser, size_t unterminated_line) {
    close_block(parser, unterminated_line);
    /* Settings may follow the data. */
    const dn_table *last =
        parser->heading_source ? &parser->file->tables[parser->heading_source - 1] : NULL;
    for (size_t i = 0; last && i < last->column_count; i++)
        dn_sampling_metadata_inherit(&last->columns[i].metadata, &parser->metadata);
}

static dn_status open_block(dn_block_parser *parser, const dn_text_row *row, dn_error *err) {
    char name[DN_NAME_SIZE];
    if (parser->sheet_name)
        snprintf(name, sizeof name, "sheet %s, row %zu", parser->sheet_name, row->line_number);
    else
        snprintf(name, sizeof name, "line %zu", row->line_number);
    DN_TRY(dn_trace_file_add_table(parser->file, name, &parser->table, err));
    parser->row_capacity = parser->footer_row_count = parser->short_row_count = 0;
    parser->has_misaligned_headings = false;
    parser->first_row_width = row->cell_count;
    DN_TRY(dn_create_block_columns(parser, row, err));
    free(parser->column_states);
    if (!(parser->column_states = calloc(parser->table->column_count, sizeof(dn_column_state))))
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < parser->table->column_count; i++)
        parser->column_states[i].is_trace_label =
            dn_has_name_class(parser->table->columns[i].key, DN_NAME_TRACE_LABEL);
    return DN_OK;
}

/* Ensures capacity for one more row, and records its line number. */
static dn_status begin_row(dn_block_parser *parser, size_t line_number, dn_error *err) {
    dn_table *table = parser->table;
    if (table->row_count == 0 || line_number != parser->last_line + 1) {
        if (!dn_grow_array(&table->line_ranges, table->line_range_count,
                           sizeof *table->line_ranges))
            return dn_fail_out_of_memory(err);
        table->line_ranges[table->line_range_count++] =
            (dn_line_range){table->row_count, line_number};
    }
    parser->last_line = line_number;
    parser->follows_blank_line = false;
    if (table->row_count < parser->row_capacity)
        return DN_OK;
    if (table->row_count >= DN_MAX_ROWS)
        return dn_fail(err, DN_ERR_DATA, "the table exceeds the limit of %d rows", DN_MAX_ROWS);
    if (table->row_count == ALIGNMENT_ROW_COUNT)
        dn_align_headings(parser);
    if (table->row_count == DISCARD_ROW_THRESHOLD && parser->file->skip_unused_columns)
        dn_discard_unused_columns(parser->file, table);
    const size_t min_capacity =
        table->row_count == DISCARD_ROW_THRESHOLD ? parser->expected_row_count : 4;
    if (table->row_count == DISCARD_ROW_THRESHOLD)
        parser->expected_row_count = 0;
    parser->row_capacity =
        (size_t)fmin(fmax(2 * (double)table->row_count, (double)min_capacity), DN_MAX_ROWS);
    for (dn_column *column = table->columns; column < table->columns + table->column_count;
         column++)
        if (!column->is_discarded)
            DN_TRY(dn_column_resize(column, parser->row_capacity, err));
    return DN_OK;
}

dn_status dn_block_parser_add_numbers(dn_block_parser *parser, const double *values,
                                      size_t line_number, dn_error *err) {
    dn_table *table = parser->table;
    if (line_number != parser->last_line + 1 || table->row_count == parser->row_capacity)
        DN_TRY(begin_row(parser, line_number, err));
    parser->last_line = line_number;
    for (size_t i = 0; i < parser->fast_path_width; i++) {
        dn_column *column = &table->columns[i];
        column->numeric_count++;
        if (!column->is_discarded)
            column->values[table->row_count] = values[i];
    }
    for (size_t i = parser->fast_path_width; i < table->column_count; i++)
        if (!table->columns[i].is_discarded)
            table->columns[i].values[table->row_count] = NAN;
    table->row_count++;
    return DN_OK;
}

static bool starts_with_label(const dn_table *table, const dn_text_row *row) {
    const dn_cell *first = row->cells;
    return first->kind == DN_CELL_TEXT && isalpha((unsigned char)*first->text) &&
           table->columns->numeric_count > 0;
}

/* Whether a cell such as "Total" marks the row, in a column where that is not an ordinary value. */
static bool is_summary_row(const dn_table *table, const dn_text_row *row) {
    for (size_t i = 0; i < row->cell_count && i < table->column_count; i++) {
        const dn_column *column = &table->columns[i];
        if (row->cells[i].kind == DN_CELL_TEXT &&
            (i == 0 || column->numeric_count || i + 1 == table->column_count ||
             dn_has_name_class(column->key, DN_NAME_TRACE_LABEL)) &&
            dn_has_name_class(row->cells[i].text, DN_NAME_SUMMARY) &&
            (!column->invalid_text || !dn_has_name_class(column->invalid_text, DN_NAME_SUMMARY)))
            return true;
    }
    return false;
}

/* Text that resembles a number must give an error, rather than end the block and lose its row. */
static bool is_malformed_number(const dn_cell *cell) {
    return cell->kind == DN_CELL_TEXT && !isalpha((unsigned char)*cell->text) &&
           *cell->text != '#' && strpbrk(cell->text, "0123456789");
}

/* How a row compares with the open block. */
typedef struct {
    size_t match_count;        /* numbers in numeric columns */
    size_t mismatch_count;     /* text in numeric columns */
    size_t malformed_count;    /* of that text, the cells that resemble numbers */
    bool has_annotated_column; /* some column holds timestamps or numbers with units */
    size_t new_numeric_count;  /* numbers in columns that had only text */
    size_t extra_count;        /* numbers beyond the last column */
    bool is_short;             /* the row ends before the last numeric column */
} row_comparison;

static row_comparison compare_row(const dn_block_parser *parser, const dn_text_row *row) {
    const dn_table *table = parser->table;
    row_comparison comparison = {0};
    for (size_t i = 0; i < row->cell_count || i < table->column_count; i++) {
        const dn_cell *cell = dn_text_row_get_cell(row, i);
        if (i >= table->column_count) {
            comparison.extra_count += dn_cell_is_value(cell);
        } else if (table->columns[i].numeric_count > 0) {
            comparison.match_count += dn_cell_is_value(cell);
            comparison.mismatch_count += cell->kind == DN_CELL_TEXT;
            comparison.malformed_count += is_malformed_number(cell);
            comparison.has_annotated_column |=
                table->columns[i].is_timestamp || *parser->column_states[i].unit;
            comparison.is_short |= i >= row->cell_count;
        } else {
            comparison.new_numeric_count +=
                table->columns[i].invalid_text && dn_cell_is_value(cell);
        }
    }
    return comparison;
}

/* A change of label, such as from "set" to "reset" in a "sweep" column, starts a new trace. A label
 * that changes in the second row identifies rows instead. */
static bool has_new_trace_label(const dn_block_parser *parser, const dn_text_row *row) {
    const dn_table *table = parser->table;
    for (size_t i = 0; i < table->column_count; i++) {
        const dn_column *column = &table->columns[i];
        const dn_cell *cell = dn_text_row_get_cell(row, i);
        if (!parser->column_states[i].is_trace_label || !column->invalid_text ||
            column->numeric_count || cell->kind != DN_CELL_TEXT ||
            strncmp(cell->text, column->invalid_text, DN_INVALID_TEXT_SIZE - 1) == 0)
            continue;
        if (table->row_count > 1)
            return true;
        parser->column_states[i].is_trace_label = false;
    }
    return false;
}

static bool continues_block(const dn_block_parser *parser, const dn_text_row *row,
                            row_comparison comparison, bool is_malformed) {
    const dn_table *table = parser->table;
    if (!is_malformed &&
        (comparison.match_count == 0 ||
         comparison.mismatch_count > comparison.match_count + (table->column_count == 3)))
        return false;
    if (starts_with_label(table, row) && (parser->follows_blank_line || comparison.is_short))
        return false;
    bool ends_label_column = table->columns->invalid_text && !table->columns->numeric_count &&
                             dn_cell_is_value(row->cells) && !parser->has_headings;
    if (ends_label_column || has_new_trace_label(parser, row))
        return false;
    bool is_confirmed = parser->has_headings || table->row_count >= MIN_DATA_ROWS;
    return is_confirmed ||
           !(comparison.new_numeric_count || comparison.extra_count || comparison.is_short);
}

static void check_width(dn_block_parser *parser, const dn_text_row *row,
                        row_comparison comparison) {
    if (comparison.extra_count)
        defer_width_error(parser->table, row->line_number, row->cell_count, false);
    if (parser->short_row_count > 0 && row->cell_count > parser->short_row_width)
        defer_width_error(parser->table, parser->first_short_line, parser->short_row_width, false);
    if (comparison.is_short && parser->short_row_count++ == 0)
        parser->first_short_line = row->line_number;
    if (comparison.is_short)
        parser->short_row_width = row->cell_count;
}

static size_t compute_fast_path_width(const dn_block_parser *parser, const dn_text_row *row) {
    const dn_table *table = parser->table;
    if (table->row_count <= MAX_METADATA_ROWS || parser->short_row_count > 0)
        return 0;
    size_t width = 0;
    while (width < table->column_count &&
           dn_text_row_get_cell(row, width)->kind == DN_CELL_NUMBER &&
           !*parser->column_states[width].unit && !table->columns[width].is_timestamp &&
           !dn_has_unit_column(table, width))
        width++;
    for (size_t i = width; i < table->column_count; i++)
        if (table->columns[i].numeric_count > 0)
            return 0;
    return width;
}

static dn_status append_row(dn_block_parser *parser, const dn_text_row *row, dn_error *err) {
    dn_table *table = parser->table;
    DN_TRY(begin_row(parser, row->line_number, err));
    parser->footer_row_count = starts_with_label(table, row) ? parser->footer_row_count + 1 : 0;
    for (size_t i = 0; i < table->column_count; i++)
        DN_TRY(dn_store_cell(parser, row, i, err));
    table->row_count++;
    parser->fast_path_width = compute_fast_path_width(parser, row);
    return DN_OK;
}

/* Horizontal rules and code fences count as blank. */
static bool is_blank(const dn_text_row *row) {
    for (const dn_cell *cell = row->cells; cell < row->cells + row->cell_count; cell++)
        if (dn_cell_is_value(cell) || cell->text[strspn(cell->text, "-=_*`\x1a")])
            return false;
    return true;
}

static bool has_values(const dn_text_row *row) {
    for (size_t i = 0; i < row->cell_count && *row->cells->text != '#'; i++)
        if (dn_cell_is_value(&row->cells[i]))
            return true;
    return false;
}

/* pandas writes the headings 0, 1, 2 for unnamed columns, and none for its index. */
static bool is_pandas_default_header(const dn_text_row *row) {
    for (size_t i = 1; i < row->cell_count; i++)
        if (row->cells[i].value != (double)(i - 1) || strchr(row->cells[i].text, '.'))
            return false;
    return row->cell_count > 2 && row->line_number == 1 && row->cells->kind == DN_CELL_EMPTY;
}

static bool is_all_missing(const dn_text_row *row) {
    for (size_t i = 0; i < row->cell_count; i++)
        if (row->cells[i].kind > DN_CELL_MISSING)
            return false;
    return true;
}

/* Whether the row has values, all of which are annotations in the same unit. */
static bool is_annotation_row(const dn_text_row *row) {
    const dn_cell *first = NULL;
    for (const dn_cell *cell = row->cells; cell < row->cells + row->cell_count; cell++) {
        first = first || !dn_cell_is_value(cell) ? first : cell;
        if (dn_cell_is_value(cell) &&
            (!is_annotation(cell) ||
             (*cell->unit && *first->unit &&
              cell->unit[strlen(cell->unit) - 1] != first->unit[strlen(first->unit) - 1])))
            return false;
    }
    return first != NULL;
}

static bool has_annotation(const dn_text_row *row) {
    for (size_t i = 0; i < row->cell_count; i++)
        if (is_annotation(&row->cells[i]))
            return true;
    return false;
}

/* A device's label, such as "1A", is not a current. */
static void convert_labels_to_text(const dn_block_parser *parser, const dn_text_row *row) {
    for (size_t i = 0; i < row->cell_count && i < parser->table->column_count; i++)
        if (parser->column_states[i].is_trace_label && is_annotation(&row->cells[i]))
            convert_to_text(&row->cells[i]);
}

typedef enum { ROW_CONTINUES_BLOCK, ROW_IS_SUMMARY, ROW_STARTS_BLOCK, ROW_IS_TEXT } row_type;

/* Also checks the width of a row that continues the open block. */
static row_type classify_row(dn_block_parser *parser, const dn_text_row *row) {
    const dn_table *table = parser->table;
    const bool is_numeric =
        has_values(row) || (row->cell_count > 1 && row->cells->kind == DN_CELL_MISSING &&
                            dn_cell_is_value(&row->cells[1]));
    const row_type other =
        is_numeric && !is_pandas_default_header(row) ? ROW_STARTS_BLOCK : ROW_IS_TEXT;
    if (!table)
        return other;
    convert_labels_to_text(parser, row);
    const bool is_confirmed = parser->has_headings || table->row_count >= MIN_DATA_ROWS;
    if (is_numeric && is_confirmed && count_numeric_columns(table) > 1 &&
        is_summary_row(table, row))
        return ROW_IS_SUMMARY;
    const row_comparison comparison = compare_row(parser, row);
    if (is_annotation_row(row) && !comparison.has_annotated_column)
        return other;
    const bool is_malformed = is_confirmed && !comparison.is_short && *row->cells->text != '#' &&
                              comparison.malformed_count > 0 &&
                              comparison.malformed_count == comparison.mismatch_count;
    if (!is_all_missing(row) &&
        !((is_numeric || is_malformed) && continues_block(parser, row, comparison, is_malformed)))
        return other;
    check_width(parser, row, comparison);
    return ROW_CONTINUES_BLOCK;
}

dn_status dn_block_parser_add_row(dn_block_parser *parser, const dn_text_row *row, dn_error *err) {
    if (is_blank(row)) {
        parser->follows_blank_line = true;
        return DN_OK;
    }
    if (parser->starts_with_annotation && !has_annotation(row)) { /* it was a header row */
        dn_trace_file_remove_last_table(parser->file);
        parser->table = NULL;
    }
    const row_type type = classify_row(parser, row);
    parser->starts_with_annotation = type == ROW_STARTS_BLOCK && is_annotation_row(row);
    if (type == ROW_IS_SUMMARY) {
        parser->table->footer_line =
            parser->table->footer_line ? parser->table->footer_line : row->line_number;
        return DN_OK;
    }
    if (type != ROW_CONTINUES_BLOCK)
        close_block(parser, 0);
    if (type == ROW_STARTS_BLOCK) {
        DN_TRY(open_block(parser, row, err));
        convert_labels_to_text(parser, row);
    }
    if (parser->table)
        DN_TRY(append_row(parser, row, err));
    const dn_table *table = parser->table;
    if (!table || table->row_count <= MAX_METADATA_ROWS || parser->footer_row_count ||
        (!table->columns->numeric_count && !parser->has_headings))
        dn_parse_metadata_row(parser, row);
    if (!table || parser->starts_with_annotation ||
        (row->cells->kind == DN_CELL_TEXT &&
         (table->row_count <= MIN_DATA_ROWS || parser->footer_row_count)))
        return push_header_row(parser, row, err);
    clear_header_rows(parser);
    return DN_OK;
}
