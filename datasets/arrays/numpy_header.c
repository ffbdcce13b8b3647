/* numpy_header.c: parsing the Python literal in a .npy header. Nothing is evaluated. */
#include "datasets/arrays/numpy_header.h"

#include "datasets/table.h"
#include "datasets/text/line_reader.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_HEADER_BYTES = 1 << 20, MAX_RECORD_BYTES = 1 << 30, MAX_NESTING = 8 };

typedef struct {
    const char *next;
    bool has_failed;
    dn_numpy_header *header;
} header_parser;

static bool accept_token(header_parser *parser, const char *token) {
    parser->next += strspn(parser->next, " \n");
    const bool is_match = !parser->has_failed && strncmp(parser->next, token, strlen(token)) == 0;
    parser->next += is_match ? strlen(token) : 0;
    return is_match;
}

static void expect_token(header_parser *parser, const char *token) {
    parser->has_failed = !accept_token(parser, token);
}

/* Consumes the separator before an item, and returns false at the `closing` bracket. */
static bool has_next_item(header_parser *parser, const char *closing) {
    accept_token(parser, ",");
    return !accept_token(parser, closing) && !parser->has_failed;
}

static void parse_string(header_parser *parser, char *text, size_t size) {
    const char *quote = accept_token(parser, "\"") ? "\"" : "'";
    if (*quote == '\'')
        expect_token(parser, quote);
    size_t length = 0;
    for (; !parser->has_failed && *parser->next && *parser->next != *quote; parser->next++) {
        parser->next += *parser->next == '\\' && parser->next[1];
        if (length + 1 < size)
            text[length++] = *parser->next;
    }
    text[length] = '\0';
    expect_token(parser, quote);
}

static dn_numpy_shape parse_shape(header_parser *parser) {
    dn_numpy_shape shape = {.element_count = 1};
    expect_token(parser, "(");
    while (has_next_item(parser, ")")) {
        parser->has_failed =
            !isdigit((unsigned char)*parser->next) || shape.rank == DN_MAX_NUMPY_RANK;
        if (parser->has_failed)
            break;
        char *end = NULL;
        shape.lengths[shape.rank] = strtoull(parser->next, &end, 10);
        shape.element_count *= (double)shape.lengths[shape.rank++];
        parser->next = end + (*end == 'L'); /* Python 2 */
    }
    return shape;
}

/* Parses a type such as '<f8' or '<M8[ns]'. */
static void parse_type(header_parser *parser, dn_numpy_field *field) {
    char text[32] = "", *end = NULL;
    parse_string(parser, text, sizeof text);
    const uint32_t count = (uint32_t)strtoul(text + 2, &end, 10);
    field->type = (dn_number_type){text[1], (text[1] == 'U' ? 4 : 1) * (size_t)count, *text == '>'};
    if (*end == '[')
        snprintf(field->time_unit, sizeof field->time_unit, "%.*s", (int)strcspn(end + 1, "]"),
                 end + 1);
    parser->header->has_objects |= field->type.kind == 'O';
}

static void add_field(header_parser *parser, dn_numpy_field *field) {
    dn_numpy_header *header = parser->header;
    const double size = (double)field->type.size * field->shape.element_count;
    parser->has_failed |= !(size + (double)header->record_size <= MAX_RECORD_BYTES) ||
                          !dn_grow_array(&header->fields, header->field_count, sizeof *field);
    if (parser->has_failed)
        return;
    field->offset = header->record_size;
    header->record_size += (size_t)size;
    header->fields[header->field_count++] = *field;
}

/* Parses the rest of a list of (name, type) and (name, type, shape). A type may be such a list. */
static void parse_fields(header_parser *parser, int depth) {
    while (has_next_item(parser, "]")) {
        dn_numpy_field field = {.shape.element_count = 1};
        expect_token(parser, "(");
        parse_string(parser, field.name, sizeof field.name);
        expect_token(parser, ",");
        if (depth < MAX_NESTING && accept_token(parser, "[")) {
            parse_fields(parser, depth + 1);
        } else {
            parse_type(parser, &field);
            if (accept_token(parser, ","))
                field.shape = parse_shape(parser);
            add_field(parser, &field);
        }
        expect_token(parser, ")");
    }
}

static void parse_entry(header_parser *parser) {
    char key[16];
    parse_string(parser, key, sizeof key);
    expect_token(parser, ":");
    if (strcmp(key, "shape") == 0) {
        parser->header->shape = parse_shape(parser);
    } else if (strcmp(key, "fortran_order") == 0) {
        if (!(parser->header->is_fortran_order = accept_token(parser, "True")))
            expect_token(parser, "False");
    } else if (strcmp(key, "descr") != 0) {
        parser->has_failed = true;
    } else if (accept_token(parser, "[")) {
        parse_fields(parser, 0);
    } else {
        dn_numpy_field field = {.shape.element_count = 1};
        parse_type(parser, &field);
        add_field(parser, &field);
    }
}

static dn_status parse_dictionary(dn_byte_cursor literal, dn_numpy_header *header, dn_error *err) {
    char *raw = strndup((const char *)literal.next, literal.remaining);
    char *text = raw ? dn_copy_as_utf8(raw) : NULL;
    free(raw);
    if (!text)
        return dn_fail_out_of_memory(err);
    header_parser parser = {text, false, header};
    expect_token(&parser, "{");
    while (has_next_item(&parser, "}"))
        parse_entry(&parser);
    dn_status status = DN_OK;
    if (parser.has_failed || header->field_count == 0 || header->shape.element_count < 0)
        status =
            dn_fail(err, DN_ERR_DATA,
                    "the NumPy header is damaged, or has an unsupported type, at character %zu",
                    (size_t)(parser.next - text) + 1);
    free(text);
    return status;
}

dn_status dn_parse_numpy_header(dn_bytes content, dn_numpy_header *header, dn_error *err) {
    *header = (dn_numpy_header){.shape.element_count = -1};
    dn_byte_cursor cursor = {content.data, content.size};
    const uint8_t *magic = dn_cursor_read_bytes(&cursor, 8); /* ends with the version */
    const uint64_t size = magic ? dn_cursor_read_unsigned(&cursor, magic[6] == 1 ? 2 : 4) : 0;
    const dn_byte_cursor literal = dn_cursor_read_range(&cursor, size);
    if (!magic || cursor.has_overrun || size > MAX_HEADER_BYTES ||
        memcmp(magic, "\x93NUMPY", 6) != 0)
        return dn_fail(err, DN_ERR_DATA, "the NumPy header is damaged or truncated");
    DN_TRY(parse_dictionary(literal, header, err));
    header->data = cursor.next;
    const double data_size = header->shape.element_count * (double)header->record_size;
    if (!header->has_objects && !(data_size <= (double)cursor.remaining))
        return dn_fail(err, DN_ERR_DATA,
                       "the NumPy array is truncated: it declares %.0f bytes, but %zu follow",
                       data_size, cursor.remaining);
    return DN_OK;
}
