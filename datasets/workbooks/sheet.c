/* sheet.c: passing the cells of a sheet to the block parser, row by row. */
#include "datasets/text/block_parser.h"
#include "datasets/text/cells.h"
#include "datasets/text/timestamps.h"
#include "datasets/workbooks/workbook.h"
#include "dynode/util/memory.h"

#include <math.h>
#include <string.h>

enum { MAX_SCANNED_CELLS = 200000000 };
static const char UNCALCULATED_TEXT[] = "=formula without a stored result";

static int compare_positions(const void *left, const void *right) {
    const dn_sheet_cell *a = left, *b = right;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row) : a->column - b->column;
}

static void sort_cells(dn_workbook *workbook) {
    for (size_t i = 1; i < workbook->cell_count; i++)
        if (compare_positions(&workbook->cells[i - 1], &workbook->cells[i]) > 0) {
            qsort(workbook->cells, workbook->cell_count, sizeof(dn_sheet_cell), compare_positions);
            return;
        }
}

/* Libraries that write formulas cannot calculate them, and store no result or zero for all. */
static void mark_uncalculated_formulas(dn_workbook *workbook, const char *sheet_name) {
    dn_sheet_cell *const end = workbook->cells + workbook->cell_count;
    bool are_placeholders = workbook->needs_calculation;
    for (const dn_sheet_cell *cell = workbook->cells; cell < end && are_placeholders; cell++)
        are_placeholders = !cell->is_formula || cell->kind > DN_SHEET_DATE || cell->number == 0;
    size_t count = 0;
    for (dn_sheet_cell *cell = workbook->cells; cell < end; cell++) {
        if (are_placeholders && cell->is_formula && cell->kind <= DN_SHEET_DATE)
            cell->kind = DN_SHEET_UNCALCULATED;
        count += cell->kind == DN_SHEET_UNCALCULATED;
    }
    if (count > 0)
        dn_trace_file_warn(workbook->file,
                           "sheet %s has %zu formulas without a stored result; to calculate them, "
                           "open the workbook in a spreadsheet application and save it",
                           sheet_name, count);
}

/* A column of such formulas competes for a role as numbers would, and is an error if it gets one.
 * As text, it would lose its role to another column. */
static void count_formulas_as_numbers(dn_table *table) {
    for (dn_column *column = table->columns; column < table->columns + table->column_count;
         column++)
        if (column->invalid_text && strcmp(column->invalid_text, UNCALCULATED_TEXT) == 0)
            column->numeric_count = table->row_count;
}

static char select_decimal_mark(const dn_workbook *workbook) {
    dn_decimal_evidence evidence = {0};
    for (const dn_sheet_cell *cell = workbook->cells; cell < workbook->cells + workbook->cell_count;
         cell++)
        if (cell->kind == DN_SHEET_STRING) {
            const dn_cell parsed =
                dn_parse_cell(dn_workbook_get_string(workbook, cell->string_offset), 0);
            dn_decimal_evidence_add_cell(&evidence, &parsed, cell->column);
        }
    return dn_select_decimal_mark(workbook->file, dn_infer_decimal_mark(&evidence, 0));
}

/* Applications store 15 digits, which resolve 10 microseconds in a calendar date. */
static double round_serial_days(double days) {
    const double min_calendar_day = 10000, ticks_per_day = 86400e5;
    return days < min_calendar_day ? days : round(days * ticks_per_day) / ticks_per_day;
}

static dn_cell convert_cell(const dn_workbook *workbook, const dn_sheet_cell *cell) {
    if (cell->kind == DN_SHEET_STRING)
        return dn_parse_cell(dn_workbook_get_string(workbook, cell->string_offset),
                             workbook->decimal_mark);
    if (cell->kind == DN_SHEET_UNCALCULATED)
        return dn_parse_cell(UNCALCULATED_TEXT, '.');
    if (cell->kind == DN_SHEET_ERROR || !isfinite(cell->number))
        return dn_parse_cell("#N/A", '.');
    return cell->kind == DN_SHEET_DATE ? dn_make_date_cell(round_serial_days(cell->number))
                                       : dn_make_number_cell(cell->number);
}

/* Passes `cells` [count], which share a row, in `row` or as `numbers`; both have the sheet's width.
 */
static dn_status add_row(const dn_workbook *workbook, dn_block_parser *parser,
                         const dn_sheet_cell *cells, size_t count, dn_text_row *row,
                         double *numbers, dn_error *err) {
    size_t number_count = 0;
    for (; number_count < count && cells[number_count].column == number_count &&
           cells[number_count].kind == DN_SHEET_NUMBER && isfinite(cells[number_count].number);
         number_count++)
        numbers[number_count] = cells[number_count].number;
    if (count > 0 && number_count == count && dn_block_parser_get_fast_path_width(parser) == count)
        return dn_block_parser_add_numbers(parser, numbers, row->line_number, err);
    const dn_cell empty = dn_parse_cell("", '.');
    for (size_t i = 0; i < row->cell_count; i++)
        row->cells[i] = empty;
    for (size_t i = 0; i < count; i++)
        row->cells[cells[i].column] = convert_cell(workbook, &cells[i]);
    return dn_block_parser_add_row(parser, row, err);
}

static dn_status add_rows(dn_workbook *workbook, dn_block_parser *parser, dn_error *err) {
    const dn_sheet_cell *cells = workbook->cells;
    size_t width = 0, row_count = 0;
    for (size_t i = 0; i < workbook->cell_count; i++) {
        width = cells[i].column < width ? width : (size_t)cells[i].column + 1;
        row_count += i == 0 || cells[i].row != cells[i - 1].row;
    }
    if ((workbook->scanned_cell_count += (double)(width * row_count)) > MAX_SCANNED_CELLS)
        return dn_fail(err, DN_ERR_DATA,
                       "sheet %s has %zu rows of %zu columns; the limit is %d cells in a workbook",
                       parser->sheet_name, row_count, width, MAX_SCANNED_CELLS);
    DN_SCOPED_ARENA(arena);
    dn_text_row row = {.cell_count = width, .cells = DN_NEW(&arena, dn_cell, width)};
    double *numbers = DN_NEW(&arena, double, width);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    for (size_t start = 0, end = 0; start < workbook->cell_count; start = end) {
        while (end < workbook->cell_count && cells[end].row == cells[start].row)
            end++;
        if (row.line_number++ < cells[start].row) /* one blank row stands for any number */
            DN_TRY(add_row(workbook, parser, NULL, 0, &row, numbers, err));
        row.line_number = cells[start].row + 1;
        DN_TRY(add_row(workbook, parser, cells + start, end - start, &row, numbers, err));
    }
    dn_block_parser_finish(parser, 0);
    return DN_OK;
}

void dn_workbook_finish_sheet(dn_workbook *workbook, const char *name) {
    if (workbook->status != DN_OK || workbook->cell_count == 0)
        return;
    const size_t first_table = workbook->file->table_count;
    dn_block_parser parser = {.file = workbook->file, .sheet_name = name};
    sort_cells(workbook);
    workbook->decimal_mark = select_decimal_mark(workbook);

    mark_uncalculated_formulas(workbook, name);
    workbook->status = add_rows(workbook, &parser, workbook->err);
    dn_block_parser_clear(&parser);
    for (size_t i = first_table; i < workbook->file->table_count; i++)
        count_formulas_as_numbers(&workbook->file->tables[i]);
    workbook->cell_count = 0;
}
