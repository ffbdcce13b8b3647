/* numpy_reader.c: the array of a .npy file, and the arrays of a .npz archive. */
#include "datasets/arrays/numpy_header.h"
#include "datasets/arrays/strided_array.h"
#include "datasets/binary/compression.h"
#include "datasets/column_names.h"
#include "datasets/error_context.h"
#include "datasets/formats.h"
#include "dynode/util/memory.h"

#include <string.h>
#include <unicode/ucnv.h>

typedef struct {
    char name[DN_NAME_SIZE];
    dn_bytes content;
    dn_numpy_header header;
} numpy_member;

typedef struct {
    char **items;
    size_t count;
} string_list;

typedef struct {
    dn_arena arena;
    numpy_member *members;
    size_t member_count;
    string_list column_names, units; /* of the matrices */
    dn_array_tree tree;
    dn_strided_array_list arrays;
} numpy_reader;

static void clear_reader(numpy_reader *reader) {
    for (size_t i = 0; i < reader->member_count; i++) {
        dn_bytes_clear(&reader->members[i].content);
        free(reader->members[i].header.fields);
    }
    free(reader->arrays.items);
    dn_array_tree_clear(&reader->tree);
    dn_arena_free(&reader->arena);
}

static dn_status load_column(const dn_trace_file *file, dn_column *column, size_t row_count,
                             dn_error *err) {
    return dn_load_strided_column(file->source, column, row_count, err);
}

/* Returns an empty list unless the array holds strings. */
static string_list read_strings(const dn_numpy_header *header, dn_arena *arena) {
    const dn_number_type type = header->fields->type;
    if (header->field_count > 1 || header->record_size != type.size ||
        (type.kind != 'U' && type.kind != 'S') || !(header->shape.element_count <= DN_MAX_COLUMNS))
        return (string_list){0};
    const char *encoding = type.kind == 'S'     ? "UTF-8"
                           : type.is_big_endian ? "UTF-32BE"
                                                : "UTF-32LE";
    string_list list = {.count = (size_t)header->shape.element_count};
    list.items = DN_NEW(arena, char *, list.count);
    for (size_t i = 0; list.items && i < list.count; i++)
        if ((list.items[i] = DN_NEW(arena, char, DN_NAME_SIZE)))
            ucnv_convert("UTF-8", encoding, list.items[i], DN_NAME_SIZE - 1,
                         (const char *)header->data + i * type.size,
                         (int32_t)(type.size < 4 * DN_NAME_SIZE ? type.size : 4 * DN_NAME_SIZE),
                         &(UErrorCode){U_ZERO_ERROR});
    return list;
}

/* Returns false if `field` does not hold numbers. */
static bool describe_values(const dn_numpy_field *field, const uint8_t *data,
                            dn_strided_array *values) {
    const char kind = field->type.kind;
    *values = (dn_strided_array){.type = field->type,
                                 .parts = {data + field->offset},
                                 .is_time = kind == 'M' || kind == 'm',
                                 .is_relative = kind == 'M'};
    values->type.kind = (char)(values->is_time ? 'i'
                               : kind == 'c'   ? 'f'
                               : kind == 'b'   ? 'u'
                                               : kind);
    if (kind == 'c')
        values->parts[1] = values->parts[0] + (values->type.size /= 2);
    return dn_is_decodable(values->type) && (!values->is_time || values->type.size == 8);
}

/* A field of a structured array is a matrix with a row for each record. */
static dn_status add_field(numpy_reader *reader, const dn_numpy_header *header,
                           dn_numpy_field *field, dn_array_descriptor array, dn_error *err) {
    dn_strided_array values;
    if (field->shape.element_count == 0 || strchr("USV", field->type.kind))
        return DN_OK;
    if (!describe_values(field, header->data, &values) || (*field->name && array.shape[1] > 1) ||
        (!*field->name && header->record_size != field->type.size)) {
        dn_array_tree_skip_array(&reader->tree, array.node_index, "an unsupported type");
        return DN_OK;
    }
    const size_t size = header->record_size;
    const bool is_column_major = header->is_fortran_order;
    values.strides[0] = is_column_major ? size : size * array.shape[1];
    values.strides[1] = is_column_major ? size * array.shape[0] : size;
    if (*field->name) {
        array.field_name = field->name;
        array.sample_axis = 0;
        array.shape[1] = (size_t)field->shape.element_count;
        values.strides[1] = field->type.size;
    } else if (array.shape[1] > 1) {
        dn_array_set_column_names(&array, reader->column_names.items, reader->column_names.count);
        array.units = reader->units.items;
        array.unit_count = reader->units.count > 1 ? reader->units.count : 0;
    }
    char *time_unit = strcmp(field->time_unit, "m") == 0   ? "min"
                      : strcmp(field->time_unit, "D") == 0 ? "day"
                                                           : field->time_unit;
    if (values.is_time) {
        array.units = &time_unit;
        array.unit_count = 1;
    }
    return dn_add_strided_array(&reader->tree, &reader->arrays, array, &values, err);
}

static dn_status add_member(numpy_reader *reader, const numpy_member *member, dn_error *err) {
    const dn_numpy_header *header = &member->header;
    dn_array_descriptor array = {.sample_axis = -1, .member_index = -1};
    array.name = dn_have_same_stem(member->name, "arr_0") ? "" : NULL; /* saved without a name */
    DN_TRY(dn_array_tree_add_node(&reader->tree, 0, member->name, &array.node_index, err));
    if (header->has_objects)
        dn_array_tree_skip_array(&reader->tree, array.node_index,
                                 "pickled Python objects, which are never loaded");
    else if (dn_array_tree_set_shape(&reader->tree, &array, header->shape.rank,
                                     header->shape.lengths))
        for (size_t i = 0; i < header->field_count; i++)
            DN_TRY(add_field(reader, header, &header->fields[i], array, err));
    return DN_OK;
}

static dn_status extract_traces(numpy_reader *reader, dn_trace_file *file, dn_traces *set,
                                dn_error *err) {
    size_t root = 0;
    DN_TRY(dn_array_tree_add_node(&reader->tree, 0, "", &root, err));
    reader->tree.nodes[root].is_ordered = true;
    for (size_t i = 0; i < reader->member_count; i++) {
        numpy_member *member = &reader->members[i];
        const size_t length = strlen(member->name);
        const dn_status status = dn_parse_numpy_header(member->content, &member->header, err);
        DN_TRY(reader->member_count > 1 ? dn_prefix_error_path(member->name, status, err) : status);
        if (!member->header.has_objects &&
            dn_is_word_in_list(member->name, length, DN_COLUMN_NAME_KEYS))
            reader->column_names = read_strings(&member->header, &reader->arena);
        if (!member->header.has_objects && dn_is_word_in_list(member->name, length, "units"))
            reader->units = read_strings(&member->header, &reader->arena);
    }
    if (reader->arena.failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < reader->member_count; i++)
        DN_TRY(add_member(reader, &reader->members[i], err));
    return dn_array_tree_extract_traces(&reader->tree, file, load_column, &reader->arrays, set,
                                        err);
}

dn_status dn_read_npy(dn_trace_file *file, dn_traces *set, dn_error *err) {
    numpy_member member = {.name = "data"};
    __attribute__((cleanup(clear_reader)))
    numpy_reader reader = {.members = &member, .member_count = 1};
    DN_TRY(dn_bytes_read_file(&member.content, file->content_path, err));
    return extract_traces(&reader, file, set, err);
}

dn_status dn_read_npz(dn_trace_file *file, dn_traces *set, dn_error *err) {
    DN_SCOPED_ZIP(zip);
    DN_TRY(dn_zip_open(&zip, file->content_path, err));
    __attribute__((cleanup(clear_reader))) numpy_reader reader = {0};
    if (!(reader.members = DN_NEW(&reader.arena, numpy_member, zip.member_count)))
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < zip.member_count; i++) {
        const char *name = dn_zip_get_member_name(&zip, i), *extension = strrchr(name, '.');
        if (!extension)
            continue;
        numpy_member *member = &reader.members[reader.member_count++];
        snprintf(member->name, sizeof member->name, "%.*s", (int)(extension - name), name);
        DN_TRY(dn_zip_read_member(&zip, name, &member->content, err));
    }
    return extract_traces(&reader, file, set, err);
}
