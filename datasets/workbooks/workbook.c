/* workbook.c: storing a workbook's strings, styles and cells. */
#include "datasets/workbooks/workbook.h"

#include "datasets/formats.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_ID_COUNT = 1 << 16, MAX_SHEET_ROWS = 1 << 24 };

bool dn_workbook_grow_array(dn_workbook *workbook, void *array, size_t count, size_t size) {
    if (workbook->status == DN_OK && !dn_grow_array(array, count, size))
        workbook->status = dn_fail_out_of_memory(workbook->err);
    return workbook->status == DN_OK;
}

void dn_workbook_append_text(dn_workbook *workbook, const char *text, size_t size) {
    while (workbook->text_size + size >= workbook->text_capacity) {
        if (!dn_workbook_grow_array(workbook, &workbook->text, workbook->text_capacity, 1))
            return;
        workbook->text_capacity = workbook->text_capacity ? 2 * workbook->text_capacity : 1;
    }
    memcpy(workbook->text + workbook->text_size, text, size);
    workbook->text_size += size;
}

size_t dn_workbook_finish_string(dn_workbook *workbook) {
    static const char escaped_return[] = "_x000D_"; /* in .xlsx, before a line feed */
    dn_workbook_append_text(workbook, "", 1);
    if (workbook->status != DN_OK)
        return 0;
    char *const start = workbook->text + workbook->text_start, *end = start;
    for (const char *next = start; *next; next++) {
        if (*next == '_' && strncasecmp(next, escaped_return, strlen(escaped_return)) == 0)
            next += strlen(escaped_return) - 1;
        else if (!isspace((unsigned char)*next))
            *end++ = *next;
        else if (end > start && end[-1] != ' ')
            *end++ = ' ';
    }
    end -= end > start && end[-1] == ' ';
    *end = '\0';
    workbook->text_start = workbook->text_size = (size_t)(end + 1 - workbook->text);
    return (size_t)(start - workbook->text);
}

const char *dn_workbook_get_string(const dn_workbook *workbook, size_t offset) {
    return workbook->status == DN_OK ? workbook->text + offset : "";
}

void dn_workbook_add_shared_string(dn_workbook *workbook, size_t offset) {
    if (dn_workbook_grow_array(workbook, &workbook->shared_strings, workbook->shared_string_count,
                               sizeof offset))
        workbook->shared_strings[workbook->shared_string_count++] = offset;
}

/* A date or time format has the letters y, m, d, h or s outside its literals, and no digit
 * placeholder before them, which "0.00 mA" has. Only the first section matters. */
static bool is_date_format_code(const char *code) {
    while (*code && !strchr("0#?;", *code)) {
        const size_t bracket_length = *code == '[' ? strspn(code + 1, "hHmMsS") : 0;
        if (strchr("yYmMdDhHsS", *code) || (bracket_length && code[1 + bracket_length] == ']'))
            return true;
        if (strncasecmp(code, "General", 7) == 0)
            return false;
        if (*code == '"' || *code == '[')
            code = strchrnul(code + 1, *code == '"' ? '"' : ']');
        else if (strchr("\\_*", *code))
            code++;
        code += *code != '\0';
    }
    return false;
}

void dn_workbook_set_number_format(dn_workbook *workbook, uint64_t format_id, const char *code) {
    if (format_id < FORMAT_ID_COUNT)
        workbook->is_date_format[format_id] = is_date_format_code(code);
}

void dn_workbook_add_style(dn_workbook *workbook, uint64_t format_id) {
    if (dn_workbook_grow_array(workbook, &workbook->is_date_style, workbook->style_count,
                               sizeof(bool)))
        workbook->is_date_style[workbook->style_count++] =
            format_id < FORMAT_ID_COUNT && workbook->is_date_format[format_id];
}

static void append_cell(dn_workbook *workbook, dn_cell_header header, dn_sheet_cell cell) {
    if (header.row >= MAX_SHEET_ROWS || header.column >= DN_MAX_COLUMNS)
        dn_workbook_fail(workbook,
                         "the cell in row %zu, column %zu is beyond the limit of %d rows and %d "
                         "columns in a sheet",
                         (size_t)header.row + 1, (size_t)header.column + 1, MAX_SHEET_ROWS,
                         DN_MAX_COLUMNS);
    cell.row = (uint32_t)header.row;
    cell.column = (uint16_t)header.column;
    cell.is_formula = header.is_formula;
    if (dn_workbook_grow_array(workbook, &workbook->cells, workbook->cell_count, sizeof cell))
        workbook->cells[workbook->cell_count++] = cell;
}

void dn_workbook_add_cell(dn_workbook *workbook, dn_cell_header header, dn_sheet_cell_kind kind,
                          size_t string_offset) {
    if (kind != DN_SHEET_STRING || *dn_workbook_get_string(workbook, string_offset))
        append_cell(workbook, header,
                    (dn_sheet_cell){.kind = (uint8_t)kind, .string_offset = string_offset});
}

void dn_workbook_add_number_cell(dn_workbook *workbook, dn_cell_header header, double number) {
    const bool is_date =
        header.style < workbook->style_count && workbook->is_date_style[header.style];
    append_cell(
        workbook, header,
        (dn_sheet_cell){.kind = is_date ? DN_SHEET_DATE : DN_SHEET_NUMBER, .number = number});
}

void dn_workbook_add_shared_string_cell(dn_workbook *workbook, dn_cell_header header,
                                        uint64_t index) {
    if (index < workbook->shared_string_count)
        dn_workbook_add_cell(workbook, header, DN_SHEET_STRING, workbook->shared_strings[index]);
    else
        dn_workbook_fail(workbook,
                         "the workbook is damaged: row %zu refers to shared string %zu of %zu",
                         (size_t)header.row + 1, (size_t)index, workbook->shared_string_count);
}

void dn_workbook_add_boolean_cell(dn_workbook *workbook, dn_cell_header header, bool value) {
    const char *text = value ? "TRUE" : "FALSE";
    dn_workbook_append_text(workbook, text, strlen(text));
    dn_workbook_add_cell(workbook, header, DN_SHEET_STRING, dn_workbook_finish_string(workbook));
}

dn_status dn_read_workbook(dn_trace_file *file, dn_workbook_parser *parse, dn_traces *set,
                           dn_error *err) {
    /* The ranges of built-in date and time formats, including the East Asian and Thai ones. */
    static const size_t date_formats[][2] = {{14, 22}, {27, 36}, {45, 47}, {50, 58}, {71, 81}};
    dn_workbook workbook = {
        .file = file, .err = err, .is_date_format = calloc(FORMAT_ID_COUNT, sizeof(bool))};
    if (!workbook.is_date_format)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < sizeof date_formats / sizeof *date_formats; i++)
        for (size_t id = date_formats[i][0]; id <= date_formats[i][1]; id++)
            workbook.is_date_format[id] = true;
    const dn_status status = parse(&workbook, err);
    free(workbook.text);
    free(workbook.shared_strings);
    free(workbook.is_date_format);
    free(workbook.is_date_style);
    free(workbook.cells);
    DN_TRY(status != DN_OK ? status : workbook.status);
    if (file->table_count == 0)
        return dn_fail(err, DN_ERR_DATA, "no sheet contains rows of numbers");
    return dn_extract_traces(file, set, err);
}
