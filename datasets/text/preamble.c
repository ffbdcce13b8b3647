/* preamble.c: the "name = value unit" entries in the rows around a block. */
#include "datasets/text/block_parser.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MAX_ENTRY_CELLS = 24, LINE_SIZE = 512 };

/* Joins the cells, so that an entry reads the same whatever the delimiter. */
static void join_cells(const dn_text_row *row, bool is_space_delimited, char line[LINE_SIZE]) {
    size_t length = 0;
    for (size_t i = 0; i < row->cell_count && i < MAX_ENTRY_CELLS && length < LINE_SIZE; i++) {
        const dn_cell *cell = &row->cells[i];
        const char separator = is_space_delimited ? ' ' : '\t';
        length += (size_t)(cell->kind == DN_CELL_NUMBER
                               ? snprintf(line + length, LINE_SIZE - length, "%.17g%s%c",
                                          cell->value, cell->unit, separator)
                               : snprintf(line + length, LINE_SIZE - length, "%s%c", cell->text,
                                          separator));
    }
}

/* Copies the name that ends before `end`, and after `start` and any earlier entry. */
static void copy_name(const char *start, const char *end, char name[DN_NAME_SIZE]) {
    while (end > start && strchr(" \t:=", end[-1]))
        end--;
    const char *first = end;
    while (first > start && !strchr("\t,;:=|", first[-1]))
        first--;
    while (first < end && strchr(" #!%.", *first))
        first++;
    snprintf(name, DN_NAME_SIZE, "%.*s", (int)(end - first), first);
}

/* Stores the entry whose value starts at `value`, and returns the end of the value and its unit. */
static const char *parse_entry(dn_sampling_metadata *metadata, const char *name,
                               const char *value) {
    char number[DN_NAME_SIZE], unit[DN_NAME_SIZE];
    size_t length = strspn(value, "0123456789+-.,eE");
    while (!isdigit((unsigned char)value[length - 1]))
        length--;
    snprintf(number, sizeof number, "%.*s", (int)length, value);
    const dn_cell cell = dn_parse_cell(number, 0);
    const char *end = value + length, *word = end + strspn(end, " \t");
    size_t word_length = strcspn(word, "\t,;");
    snprintf(unit, sizeof unit, "%.*s", (int)word_length, word);
    dn_heading heading = {0};
    if (!dn_parse_unit(unit, &heading)) { /* it is not a unit of several words, such as "mV s-1" */
        word_length = strcspn(word, " \t,;");
        snprintf(unit, sizeof unit, "%.*s", (int)word_length, word);
    }
    const bool starts_entry =
        strpbrk(unit, ":=") || word[word_length + strspn(word + word_length, " ")] == '=';
    const bool has_unit = !starts_entry && !strchr("0123456789+-.", *unit) &&
                          (*end != '\t' || dn_parse_unit(unit, &heading));
    if (cell.kind != DN_CELL_NUMBER || cell.ambiguous_separator == ',' || *end == ':' ||
        *end == '/')
        return end;
    if (strcmp(name, "QUANT") == 0) { /* Gamry: a tag, this type, the value, and its name */
        copy_name(word, word + strcspn(word, "\t"), unit);
        dn_sampling_metadata_set_number(metadata, unit, cell.value, "");
        return word + strlen(word);
    }
    dn_sampling_metadata_set_number(metadata, name, cell.value, has_unit ? unit : "");
    return has_unit ? word + word_length : end;
}

void dn_parse_metadata_row(dn_block_parser *parser, const dn_text_row *row) {
    if (row->cells->kind != DN_CELL_TEXT && dn_text_row_get_cell(row, 1)->kind != DN_CELL_TEXT)
        return;
    for (size_t i = 0; i < 2; i++)
        dn_sampling_metadata_set_text(&parser->metadata, dn_text_row_get_cell(row, i)->text,
                                      dn_text_row_get_cell(row, i + 1)->text);
    char line[LINE_SIZE] = "", name[DN_NAME_SIZE];
    join_cells(row, parser->is_space_delimited, line);
    for (const char *start = line, *value = line; *value;) {
        const size_t prefix_length = strspn(value, "+-.");
        if (value == line || !strchr(" \t:=", value[-1]) || prefix_length > 2 ||
            !isdigit((unsigned char)value[prefix_length])) {
            value++;
            continue;
        }
        copy_name(start, value, name);
        start = value = parse_entry(&parser->metadata, name, value);
    }
}
