/* tdms_file.c: parsing the segments of a TDMS file. A segment has a lead-in, metadata that update
 * the list of objects, and chunks of raw data in the order of that list. */
#include "datasets/arrays/tdms_file.h"

#include "datasets/table.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAD_IN_SIZE = 28,
    HAS_METADATA = 1 << 1,
    HAS_NEW_OBJECT_LIST = 1 << 2,
    HAS_RAW_DATA = 1 << 3,
    IS_INTERLEAVED = 1 << 5,
    IS_BIG_ENDIAN = 1 << 6,
    MAX_BUFFERS = 64,
    MAX_VISITS_PER_BYTE = 64 /* bounds the time for long object lists in many small segments */
};

typedef struct {
    dn_tdms_file *file;
    dn_tdms_object **list;
    size_t list_count, list_number, visit_count;
    bool is_out_of_memory;
} segment_parser;

static int compare_paths(const void *left, const void *right) {
    const dn_byte_cursor *a = &((const dn_tdms_object *)left)->path;
    const dn_byte_cursor *b = &((const dn_tdms_object *)right)->path;
    return a->remaining != b->remaining ? (a->remaining > b->remaining ? 1 : -1)
                                        : memcmp(a->next, b->next, a->remaining);
}

static void destroy_object(void *pointer) {
    dn_tdms_object *object = pointer;
    free(object->properties);
    free(object->extents);
    free(object);
}

void dn_tdms_file_clear(dn_tdms_file *file) {
    tdestroy(file->objects_by_path, destroy_object);
    free(file->objects);
    dn_bytes_clear(&file->content);
}

dn_tdms_object *dn_tdms_file_get_object(dn_tdms_file *file, dn_byte_cursor path) {
    const dn_tdms_object key = {.path = path};
    dn_tdms_object *const *found = tfind(&key, &file->objects_by_path, compare_paths);
    if (found)
        return *found;
    if (file->object_count == DN_MAX_FILE_COLUMNS ||
        !dn_grow_array(&file->objects, file->object_count, sizeof(dn_tdms_object *)))
        return NULL;
    dn_tdms_object *object = malloc(sizeof *object);
    if (object)
        *object = key;
    if (object && tsearch(object, &file->objects_by_path, compare_paths))
        return file->objects[file->object_count++] = object;
    free(object);
    return NULL;
}

static uint64_t read_uint32(dn_byte_cursor *cursor) { return dn_cursor_read_unsigned(cursor, 4); }

static dn_byte_cursor read_string(dn_byte_cursor *cursor) {
    return dn_cursor_read_range(cursor, read_uint32(cursor));
}

static dn_number_type read_type(dn_byte_cursor *cursor) {
    static const struct {
        uint32_t code;
        dn_number_type type;
    } types[] = {{1, {'i', 1}},
                 {2, {'i', 2}},
                 {3, {'i', 4}},
                 {4, {'i', 8}},
                 {5, {'u', 1}},
                 {6, {'u', 2}},
                 {7, {'u', 4}},
                 {8, {'u', 8}},
                 {9, {'f', 4}},
                 {10, {'f', 8}},
                 {11, {'f', 16}},
                 {0x19, {'f', 4}},
                 {0x1A, {'f', 8}},
                 {0x1B, {'f', 16}},
                 {0x21, {'u', 1}},
                 {0x20, {DN_TDMS_STRING, 0}},
                 {0x44, {DN_TDMS_TIMESTAMP, 16}},
                 {0x08000C, {DN_TDMS_COMPLEX, 8}},
                 {0x10000D, {DN_TDMS_COMPLEX, 16}}};
    const uint64_t code = read_uint32(cursor);
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (types[i].code == code)
            return types[i].type;
    return (dn_number_type){0};
}

/* Returns the type of the channel's ADC codes, with the kind 0 for digital lines and for channels
 * that are computed from several codes. */
static dn_number_type read_daqmx_layout(dn_byte_cursor *cursor, bool is_digital,
                                        dn_tdms_layout *layout) {
    static const dn_number_type types[] = {{'u', 1}, {'i', 1}, {'u', 2}, {'i', 2}, {'u', 4},
                                           {'i', 4}, {'u', 8}, {'i', 8}, {'f', 4}, {'f', 8}};
    const uint64_t scaler_count = read_uint32(cursor);
    dn_byte_cursor scaler = dn_cursor_read_range(cursor, scaler_count * (is_digital ? 17 : 20));
    const uint64_t code = read_uint32(&scaler);
    layout->buffer_index = read_uint32(&scaler);
    layout->offset = read_uint32(&scaler);
    layout->buffer_widths = dn_cursor_read_range(cursor, 4 * read_uint32(cursor));
    return !is_digital && scaler_count == 1 && code < sizeof types / sizeof *types
               ? types[code]
               : (dn_number_type){0};
}

/* Returns false if the raw data index is invalid. */
static bool read_layout(dn_byte_cursor *cursor, dn_tdms_object *object, size_t file_size) {
    enum { SAME_AS_BEFORE = 0, DAQMX_ANALOG = 0x1269, DAQMX_DIGITAL = 0x126A };
    const uint64_t header = read_uint32(cursor);
    object->layout.has_data = header != UINT32_MAX;
    if (header == UINT32_MAX || header == SAME_AS_BEFORE)
        return true;
    dn_tdms_layout layout = {true, header == DAQMX_ANALOG || header == DAQMX_DIGITAL};
    dn_number_type type = read_type(cursor);
    const uint64_t rank = read_uint32(cursor);
    layout.count = dn_cursor_read_unsigned(cursor, 8);
    if (layout.is_daqmx)
        type = read_daqmx_layout(cursor, header == DAQMX_DIGITAL, &layout);
    layout.size =
        type.kind == DN_TDMS_STRING ? dn_cursor_read_unsigned(cursor, 8) : layout.count * type.size;
    const uint64_t max_size = UINT32_MAX + (uint64_t)file_size; /* keeps sums from overflowing */
    if (rank != 1 || layout.count > max_size || layout.size > 16 * max_size ||
        (!type.kind && !layout.is_daqmx && layout.count > 0) ||
        (object->value_count > 0 && layout.count > 0 &&
         (type.kind != object->type.kind || type.size != object->type.size)))
        return false;
    object->type = layout.count > 0 ? type : object->type;
    object->layout = layout;
    return true;
}

static bool read_property(segment_parser *parser, dn_byte_cursor *cursor, dn_tdms_object *object) {
    dn_tdms_property property = {.name = read_string(cursor), .number = NAN};
    const dn_number_type type = read_type(cursor);
    if (type.kind == DN_TDMS_STRING)
        property.text = read_string(cursor);
    else if (dn_is_decodable(type))
        property.number = dn_cursor_read_number(cursor, type.kind, type.size);
    else
        return type.kind && dn_cursor_read_bytes(cursor, type.size);
    if (cursor->has_overrun || (parser->is_out_of_memory = !dn_grow_array(
                                    &object->properties, object->property_count, sizeof property)))
        return false;
    object->properties[object->property_count++] = property;
    return true;
}

static bool read_metadata(segment_parser *parser, dn_byte_cursor *cursor) {
    for (uint64_t object_count = read_uint32(cursor); object_count > 0; object_count--) {
        const dn_byte_cursor path = read_string(cursor);
        if (cursor->has_overrun)
            return false;
        dn_tdms_object *object = dn_tdms_file_get_object(parser->file, path);
        parser->is_out_of_memory = !object || (object->list_number != parser->list_number &&
                                               !dn_grow_array(&parser->list, parser->list_count,
                                                              sizeof(dn_tdms_object *)));
        if (parser->is_out_of_memory || !read_layout(cursor, object, parser->file->content.size))
            return false;
        if (object->list_number != parser->list_number)
            parser->list[parser->list_count++] = object;
        object->list_number = parser->list_number;
        for (uint64_t property_count = read_uint32(cursor); property_count > 0; property_count--)
            if (!read_property(parser, cursor, object))
                return false;
    }
    return !cursor->has_overrun;
}

/* A chunk is a sequence of buffers, each a matrix with a row for each sample. Interleaved data have
 * one buffer, DAQmx data declare theirs, and contiguous data have one for each channel. */
typedef struct {
    bool is_contiguous;
    size_t buffer_count;
    uint64_t size, widths[MAX_BUFFERS], row_counts[MAX_BUFFERS], offsets[MAX_BUFFERS];
} chunk_layout;

static bool has_values(const dn_tdms_object *object) {
    return object->layout.has_data && object->layout.count > 0;
}

static bool add_to_buffer(chunk_layout *chunk, const dn_tdms_object *object) {
    const dn_tdms_layout *layout = &object->layout;
    dn_byte_cursor widths = layout->buffer_widths;
    chunk->buffer_count = layout->is_daqmx ? widths.remaining / 4 : 1;
    if (chunk->buffer_count > MAX_BUFFERS || layout->buffer_index >= chunk->buffer_count)
        return false;
    for (size_t i = 0; widths.remaining > 0; i++)
        chunk->widths[i] = read_uint32(&widths);
    chunk->widths[0] += layout->is_daqmx ? 0 : object->type.size;
    if (layout->count > chunk->row_counts[layout->buffer_index])
        chunk->row_counts[layout->buffer_index] = layout->count;
    return layout->is_daqmx || object->type.size > 0;
}

static bool compute_chunk_layout(const segment_parser *parser, bool is_interleaved,
                                 chunk_layout *chunk) {
    size_t channel_count = 0, daqmx_count = 0;
    for (size_t i = 0; i < parser->list_count; i++) {
        channel_count += has_values(parser->list[i]);
        daqmx_count += has_values(parser->list[i]) && parser->list[i]->layout.is_daqmx;
    }
    /* A lone string channel may be flagged as interleaved. */
    chunk->is_contiguous = daqmx_count == 0 && (!is_interleaved || channel_count == 1);
    for (size_t i = 0; i < parser->list_count; i++)
        if (has_values(parser->list[i]) && chunk->is_contiguous)
            chunk->size += parser->list[i]->layout.size;
        else if (has_values(parser->list[i]) && !add_to_buffer(chunk, parser->list[i]))
            return false;
    for (size_t i = 0; i < chunk->buffer_count; i++) {
        if (chunk->widths[i] > 1 << 20)
            return false;
        chunk->offsets[i] = chunk->size;
        chunk->size += chunk->widths[i] * chunk->row_counts[i];
    }
    return daqmx_count == 0 || daqmx_count == channel_count;
}

static bool add_extent(segment_parser *parser, dn_tdms_object *object, dn_tdms_extent extent) {
    if (extent.count * extent.chunk_count == 0)
        return true;
    if ((parser->is_out_of_memory =
             !dn_grow_array(&object->extents, object->extent_count, sizeof extent)))
        return false;
    object->extents[object->extent_count++] = extent;
    object->value_count += extent.count * extent.chunk_count;
    return true;
}

/* Uses the complete chunks, or the complete rows if a chunk is one buffer. */
static bool locate_values(segment_parser *parser, dn_byte_cursor data, bool is_interleaved,
                          bool *is_complete) {
    chunk_layout chunk = {0};
    parser->visit_count += parser->list_count;
    if (parser->visit_count > MAX_VISITS_PER_BYTE * parser->file->content.size ||
        !compute_chunk_layout(parser, is_interleaved, &chunk) || chunk.size == 0)
        return false;
    const bool is_one_buffer = chunk.buffer_count == 1;
    const uint64_t unit_size = is_one_buffer ? chunk.widths[0] : chunk.size;
    *is_complete &= data.remaining % unit_size == 0;
    uint64_t next_offset = 0;
    for (size_t i = 0; i < parser->list_count && data.remaining >= unit_size; i++) {
        dn_tdms_object *object = parser->list[i];
        const dn_tdms_layout *layout = &object->layout;
        if (!has_values(object))
            continue;
        const size_t buffer = layout->buffer_index, size = object->type.size;
        uint64_t offset = next_offset;
        next_offset += chunk.is_contiguous ? layout->size : size;
        if (layout->is_daqmx && size > 0 &&
            (buffer >= chunk.buffer_count || layout->offset + size > chunk.widths[buffer]))
            return false;
        if (layout->is_daqmx && size > 0)
            offset = chunk.offsets[buffer] + layout->offset;
        const dn_tdms_extent extent = {.first = data.next + (size > 0 ? offset : 0),
                                       .count = is_one_buffer ? 1 : layout->count,
                                       .stride = chunk.is_contiguous ? size : chunk.widths[buffer],
                                       .chunk_count = data.remaining / unit_size,
                                       .chunk_stride = unit_size,
                                       .is_big_endian = data.is_big_endian};
        if (!add_extent(parser, object, extent))
            return false;
    }
    return true;
}

/* The last segment is incomplete, or has no size, if its writer is running or was interrupted. */
static bool read_segment(segment_parser *parser, dn_byte_cursor *cursor, bool *is_complete) {
    dn_byte_cursor lead_in = dn_cursor_read_range(cursor, LEAD_IN_SIZE);
    const uint8_t *tag = dn_cursor_read_bytes(&lead_in, 4);
    if (!tag || memcmp(tag, "TDSm", 4) != 0)
        return *is_complete = false, !tag;
    lead_in.is_big_endian = false; /* the flags are always little-endian */
    const uint64_t flags = read_uint32(&lead_in);
    lead_in.is_big_endian = cursor->is_big_endian = flags & IS_BIG_ENDIAN;
    read_uint32(&lead_in); /* the version */
    const uint64_t size = dn_cursor_read_unsigned(&lead_in, 8);
    *is_complete = size <= cursor->remaining;
    dn_byte_cursor data = dn_cursor_read_range(cursor, *is_complete ? size : cursor->remaining);
    dn_byte_cursor metadata = dn_cursor_read_range(&data, dn_cursor_read_unsigned(&lead_in, 8));
    if (data.has_overrun)
        return !*is_complete;
    if ((flags & HAS_METADATA) && (flags & HAS_NEW_OBJECT_LIST)) {
        parser->list_number++;
        parser->list_count = 0;
    }
    if ((flags & HAS_METADATA) && !read_metadata(parser, &metadata))
        return false;
    return !(flags & HAS_RAW_DATA) || data.remaining == 0 ||
           locate_values(parser, data, flags & IS_INTERLEAVED, is_complete);
}

dn_status dn_tdms_file_read(dn_tdms_file *file, const char *path, dn_error *err) {
    DN_TRY(dn_bytes_read_file(&file->content, path, err));
    segment_parser parser = {.file = file, .list_number = 1};
    dn_byte_cursor cursor = {file->content.data, file->content.size};
    size_t offset = 0;
    bool is_valid = true;
    while (is_valid && cursor.remaining > 0) {
        bool is_complete = true;
        offset = file->content.size - cursor.remaining;
        is_valid = read_segment(&parser, &cursor, &is_complete);
        if (!is_complete && !file->truncated_offset)
            file->truncated_offset = offset + 1;
    }
    free(parser.list);
    if (file->object_count == DN_MAX_FILE_COLUMNS)
        return dn_fail(err, DN_ERR_DATA, "the file exceeds the limit of %d groups and channels",
                       DN_MAX_FILE_COLUMNS);
    if (parser.is_out_of_memory)
        return dn_fail_out_of_memory(err);
    return is_valid ? DN_OK
                    : dn_fail(err, DN_ERR_DATA, "the TDMS segment at byte %zu is damaged", offset);
}
