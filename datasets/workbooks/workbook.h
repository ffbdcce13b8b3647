/* workbook.h: what .xls and .xlsx share: strings, number formats, and the cells of a sheet.
 *
 * The first failure is kept in `status`, and makes later calls do nothing. */
#ifndef DN_DATASETS_WORKBOOKS_WORKBOOK_H
#define DN_DATASETS_WORKBOOKS_WORKBOOK_H

#include "datasets/binary/bytes.h"
#include "datasets/table.h"

typedef enum {
    DN_SHEET_NUMBER,
    DN_SHEET_DATE,   /* a serial number of days */
    DN_SHEET_STRING, /* at string_offset */
    DN_SHEET_ERROR,
    DN_SHEET_UNCALCULATED, /* a formula without a stored result */
} dn_sheet_cell_kind;

typedef struct {
    uint32_t row; /* from 0, as is the column */
    uint16_t column;
    uint8_t kind;
    bool is_formula;
    union {
        double number;
        size_t string_offset;
    };
} dn_sheet_cell;

typedef struct {
    dn_trace_file *file;
    dn_status status;
    dn_error *err;
    bool needs_calculation; /* the writer asks the application to calculate all formulas */

    char *text; /* terminated strings, then the pending one from text_start */
    size_t text_start, text_size, text_capacity;
    size_t *shared_strings, shared_string_count; /* offsets in `text` */
    bool *is_date_format;                        /* by format identifier */
    bool *is_date_style;
    size_t style_count;
    dn_sheet_cell *cells; /* of the current sheet, in any order */
    size_t cell_count;
    char decimal_mark;         /* of numbers stored as text in the current sheet, or 0 if unknown */
    double scanned_cell_count; /* of all sheets, including the empty cells of their rows */
} dn_workbook;

/* Calls `parse` to add the sheets, and extracts their traces. */
typedef dn_status dn_workbook_parser(dn_workbook *workbook, dn_error *err);
dn_status dn_read_workbook(dn_trace_file *file, dn_workbook_parser *parse, dn_traces *set,
                           dn_error *err);

#define dn_workbook_fail(workbook, ...)                                                            \
    (void)((workbook)->status ||                                                                   \
           ((workbook)->status = dn_fail((workbook)->err, DN_ERR_DATA, __VA_ARGS__)))
/* As dn_grow_array. Returns false after this or any earlier failure. */
bool dn_workbook_grow_array(dn_workbook *workbook, void *array, size_t count, size_t size);

/* Appends UTF-8 to the pending string. */
void dn_workbook_append_text(dn_workbook *workbook, const char *text, size_t size);
/* Ends the pending string, trims it, and returns its offset. */
size_t dn_workbook_finish_string(dn_workbook *workbook);
/* The result is valid until text is next appended. */
const char *dn_workbook_get_string(const dn_workbook *workbook, size_t offset);
void dn_workbook_add_shared_string(dn_workbook *workbook, size_t offset);

void dn_workbook_set_number_format(dn_workbook *workbook, uint64_t format_id, const char *code);
void dn_workbook_add_style(dn_workbook *workbook, uint64_t format_id);

typedef struct {
    uint64_t row, column, style;
    bool is_formula;
} dn_cell_header;

void dn_workbook_add_number_cell(dn_workbook *workbook, dn_cell_header header, double number);
void dn_workbook_add_shared_string_cell(dn_workbook *workbook, dn_cell_header header,
                                        uint64_t index);
void dn_workbook_add_boolean_cell(dn_workbook *workbook, dn_cell_header header, bool value);
/* `string_offset` applies to DN_SHEET_STRING. */
void dn_workbook_add_cell(dn_workbook *workbook, dn_cell_header header, dn_sheet_cell_kind kind,
                          size_t string_offset);

/* In sheet.c: converts the current cells to tables of the file, and removes them. */
void dn_workbook_finish_sheet(dn_workbook *workbook, const char *name);

/* In compound_file.c: reads the stream of BIFF records from an OLE2 compound file. */
dn_status dn_read_workbook_stream(const char *path, dn_bytes *stream, dn_error *err);

#endif
