/* xlsx_reader.c: the XML parts of an .xlsx workbook, parsed with expat. */
#include "datasets/binary/compression.h"
#include "datasets/formats.h"
#include "datasets/number.h"
#include "datasets/workbooks/workbook.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PARTS = 10000 };

/* A sheet's name and relationship, or a relationship's type and target. All are string offsets. */
typedef struct {
    size_t id, name, target;
} part_entry;

typedef struct {
    part_entry *items;
    size_t count;
} part_list;

typedef struct {
    dn_workbook *workbook;
    dn_zip_reader *zip;
    part_list sheets, relationships;
    bool is_in_text, is_in_phonetics, is_in_cell_styles, is_in_sheet_data;
    uint64_t next_row, next_column;
    dn_cell_header cell;
    char cell_type; /* 'n' number, 's' shared string, 'b' boolean, 'e' error, or 't' for text */
} xlsx_reader;

static const char *strip_namespace(const char *name) {
    for (const char *c = name; *c; c++)
        if (*c == ':')
            return c + 1;
    return name;
}

static const char *get_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(strip_namespace(*attributes), name) == 0)
            return attributes[1];
    return "";
}

static size_t store_attribute(xlsx_reader *reader, const char **attributes, const char *name) {
    const char *value = get_attribute(attributes, name);
    dn_workbook_append_text(reader->workbook, value, strlen(value));
    return dn_workbook_finish_string(reader->workbook);
}

static void add_part(xlsx_reader *reader, part_list *list, const char **attributes,
                     const char *id_attribute, const char *name_attribute) {
    const part_entry entry = {store_attribute(reader, attributes, id_attribute),
                              store_attribute(reader, attributes, name_attribute),
                              store_attribute(reader, attributes, "Target")};
    if (list->count == MAX_PARTS)
        dn_workbook_fail(reader->workbook, "the workbook exceeds the limit of %d sheets",
                         MAX_PARTS);
    if (dn_workbook_grow_array(reader->workbook, &list->items, list->count, sizeof entry))
        list->items[list->count++] = entry;
}

/* The elements of the workbook, its relationships and its styles. */
static void start_index_element(void *context, const char *name, const char **attributes) {
    xlsx_reader *reader = context;
    dn_workbook *workbook = reader->workbook;
    const uint64_t format_id = strtoull(get_attribute(attributes, "numFmtId"), NULL, 10);
    name = strip_namespace(name);
    if (strcmp(name, "sheet") == 0)
        add_part(reader, &reader->sheets, attributes, "id", "name");
    else if (strcmp(name, "Relationship") == 0)
        add_part(reader, &reader->relationships, attributes, "Id", "Type");
    else if (strcmp(name, "calcPr") == 0)
        workbook->needs_calculation = strspn(get_attribute(attributes, "fullCalcOnLoad"), "1t") > 0;
    else if (strcmp(name, "numFmt") == 0)
        dn_workbook_set_number_format(workbook, format_id, get_attribute(attributes, "formatCode"));
    else if (strcmp(name, "cellXfs") == 0 || strcmp(name, "cellStyleXfs") == 0)
        reader->is_in_cell_styles = strcmp(name, "cellXfs") == 0;
    else if (strcmp(name, "xf") == 0 && reader->is_in_cell_styles)
        dn_workbook_add_style(workbook, format_id);
}

/* `reference` is such as "AB12". A cell without one follows the previous cell. */
static void start_cell(xlsx_reader *reader, const char **attributes) {
    reader->cell = (dn_cell_header){.row = reader->next_row - 1, .column = reader->next_column};
    reader->cell_type = 'n';
    for (; *attributes; attributes += 2) {
        const char *name = attributes[0], *value = attributes[1];
        if (strcmp(name, "r") == 0) {
            uint64_t column_number = 0;
            for (; *value >= 'A' && *value <= 'Z' && column_number <= UINT16_MAX; value++)
                column_number = 26 * column_number + (uint64_t)(*value - 'A' + 1);
            reader->cell.column = column_number - 1;
            reader->cell.row = strtoull(value, NULL, 10) - 1;
        } else if (strcmp(name, "s") == 0) {
            reader->cell.style = strtoull(value, NULL, 10);
        } else if (strcmp(name, "t") == 0 && *value) {
            reader->cell_type = (char)(strchr("nsbe", *value) && !value[1] ? *value : 't');
        }
    }
    reader->next_column = reader->cell.column + 1;
}

static void finish_cell(xlsx_reader *reader) {
    dn_workbook *workbook = reader->workbook;
    const bool is_empty = workbook->text_size == workbook->text_start;
    const size_t offset = dn_workbook_finish_string(workbook);
    const char *text = dn_workbook_get_string(workbook, offset);
    double number = 0;
    if (reader->cell_type == 't' ||
        (reader->cell_type == 'n' && !is_empty && !dn_parse_number(text, &number))) {
        dn_workbook_add_cell(workbook, reader->cell, DN_SHEET_STRING, offset);
        return;
    }
    const uint64_t integer = reader->cell_type == 'n' ? 0 : strtoull(text, NULL, 10);
    workbook->text_start = workbook->text_size = offset; /* the text is not needed again */
    if (is_empty && reader->cell.is_formula)
        dn_workbook_add_cell(workbook, reader->cell, DN_SHEET_UNCALCULATED, 0);
    else if (!is_empty && reader->cell_type == 'n')
        dn_workbook_add_number_cell(workbook, reader->cell, number);
    else if (!is_empty && reader->cell_type == 's')
        dn_workbook_add_shared_string_cell(workbook, reader->cell, integer);
    else if (!is_empty && reader->cell_type == 'b')
        dn_workbook_add_boolean_cell(workbook, reader->cell, integer);
    else if (!is_empty)
        dn_workbook_add_cell(workbook, reader->cell, DN_SHEET_ERROR, 0);
}

/* The elements of a sheet and of the shared strings. */
static void start_content_element(void *context, const char *name, const char **attributes) {
    xlsx_reader *reader = context;
    name = strip_namespace(name);
    if (strcmp(name, "c") == 0 && reader->is_in_sheet_data) {
        start_cell(reader, attributes);
    } else if (strcmp(name, "v") == 0 || strcmp(name, "t") == 0) {
        reader->is_in_text = !reader->is_in_phonetics;
    } else if (strcmp(name, "f") == 0) {
        reader->cell.is_formula = true;
    } else if (strcmp(name, "row") == 0) {
        const uint64_t row_number = strtoull(get_attribute(attributes, "r"), NULL, 10);
        reader->next_row = row_number ? row_number : reader->next_row + 1;
        reader->next_column = 0;
    } else if (strcmp(name, "rPh") == 0) {
        reader->is_in_phonetics = true;
    } else if (strcmp(name, "sheetData") == 0) {
        reader->is_in_sheet_data = true;
        reader->next_row = 0;
    }
}

static void end_content_element(void *context, const char *name) {
    xlsx_reader *reader = context;
    name = strip_namespace(name);
    reader->is_in_text = false;
    if (strcmp(name, "c") == 0 && reader->is_in_sheet_data)
        finish_cell(reader);
    else if (strcmp(name, "si") == 0)
        dn_workbook_add_shared_string(reader->workbook,
                                      dn_workbook_finish_string(reader->workbook));
    else if (strcmp(name, "rPh") == 0)
        reader->is_in_phonetics = false;
    else if (strcmp(name, "sheetData") == 0)
        reader->is_in_sheet_data = false;
}

static void append_character_data(void *context, const char *text, int size) {
    xlsx_reader *reader = context;
    if (reader->is_in_text)
        dn_workbook_append_text(reader->workbook, text, (size_t)size);
}

static dn_status parse_xml(xlsx_reader *reader, XML_Parser parser, const char *member,
                           dn_error *err) {
    enum { BLOCK_SIZE = 1 << 20 };
    DN_SCOPED_BYTES(content);
    DN_TRY(dn_zip_read_member(reader->zip, member, &content, err));
    for (size_t offset = 0; offset <= content.size && reader->workbook->status == DN_OK;
         offset += BLOCK_SIZE) {
        const bool is_last = content.size - offset < BLOCK_SIZE;
        if (!XML_Parse(parser, (const char *)content.data + offset,
                       is_last ? (int)(content.size - offset) : BLOCK_SIZE, is_last))
            dn_workbook_fail(reader->workbook, "the workbook is damaged at byte %ld of %s: %s",
                             (long)XML_GetCurrentByteIndex(parser), member,
                             XML_ErrorString(XML_GetErrorCode(parser)));
    }
    return reader->workbook->status;
}

/* A `target` without a leading slash is relative to the workbook's directory. */
static dn_status parse_part(xlsx_reader *reader, const char *target, bool has_content,
                            dn_error *err) {
    char member[1024];
    snprintf(member, sizeof member, "%s%s", *target == '/' ? "" : "xl/", target + (*target == '/'));
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser)
        return dn_fail_out_of_memory(err);
    XML_SetUserData(parser, reader);
    XML_SetElementHandler(parser, has_content ? start_content_element : start_index_element,
                          has_content ? end_content_element : NULL);
    XML_SetCharacterDataHandler(parser, append_character_data);
    XML_SetDefaultHandler(parser, NULL); /* disables the expansion of declared entities */
    const dn_status status = parse_xml(reader, parser, member, err);
    XML_ParserFree(parser);
    reader->workbook->text_size = reader->workbook->text_start; /* text outside any cell */
    return status;
}

/* Parses the parts whose relationship type ends in `type`, and has the identifier of `sheet` unless
 * that is NULL. */
static dn_status parse_related_parts(xlsx_reader *reader, const char *type, const part_entry *sheet,
                                     dn_error *err) {
    const dn_workbook *workbook = reader->workbook;
    bool is_found = !sheet;
    for (size_t i = 0; i < reader->relationships.count; i++) {
        const part_entry *part = &reader->relationships.items[i];
        if (sheet && strcmp(dn_workbook_get_string(workbook, part->id),
                            dn_workbook_get_string(workbook, sheet->id)) != 0)
            continue;
        is_found = true;
        const char *suffix = strrchr(dn_workbook_get_string(workbook, part->name), '/');
        if (suffix && strcmp(suffix + 1, type) == 0)
            return parse_part(reader, dn_workbook_get_string(workbook, part->target),
                              strcmp(type, "styles") != 0, err);
    }
    if (!is_found && *dn_workbook_get_string(workbook, sheet->id))
        return dn_fail(err, DN_ERR_DATA, "the workbook is damaged: sheet %s has no content",
                       dn_workbook_get_string(workbook, sheet->name));
    return DN_OK;
}

static dn_status parse_parts(xlsx_reader *reader, dn_error *err) {
    dn_workbook *workbook = reader->workbook;
    DN_TRY(parse_part(reader, "workbook.xml", false, err));
    DN_TRY(parse_part(reader, "_rels/workbook.xml.rels", false, err));
    const size_t sheet_count = reader->sheets.count;
    DN_TRY(parse_related_parts(reader, "styles", NULL, err));
    DN_TRY(parse_related_parts(reader, "sharedStrings", NULL, err));
    for (size_t i = 0; i < sheet_count && workbook->status == DN_OK; i++) {
        const part_entry *sheet = &reader->sheets.items[i];
        DN_TRY(parse_related_parts(reader, "worksheet", sheet, err));
        dn_workbook_finish_sheet(workbook, dn_workbook_get_string(workbook, sheet->name));
    }
    return DN_OK;
}

static dn_status parse_workbook(dn_workbook *workbook, dn_error *err) {
    DN_SCOPED_ZIP(zip);
    DN_TRY(dn_zip_open(&zip, workbook->file->content_path, err));
    xlsx_reader reader = {.workbook = workbook, .zip = &zip};
    const dn_status status = parse_parts(&reader, err);
    free(reader.sheets.items);
    free(reader.relationships.items);
    return status;
}

dn_status dn_read_xlsx(dn_trace_file *file, dn_traces *set, dn_error *err) {
    return dn_read_workbook(file, parse_workbook, set, err);
}
