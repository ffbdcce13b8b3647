/* tdms_reader.c: the channels of a LabVIEW TDMS file as arrays, with units, sampling and scales. */
#include "datasets/arrays/array_tree.h"
#include "datasets/arrays/tdms_file.h"
#include "datasets/formats.h"
#include "datasets/text/line_reader.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SCALES = 8, MAX_COEFFICIENTS = 16 };

/* Copies `source` as UTF-8. LabVIEW may have written it in the system's code page. */
static void copy_text(dn_byte_cursor source, char text[DN_NAME_SIZE]) {
    char raw[DN_NAME_SIZE / 2];
    snprintf(raw, sizeof raw, "%.*s",
             (int)(source.remaining < sizeof raw ? source.remaining : sizeof raw),
             source.next ? (const char *)source.next : "");
    char *converted = dn_copy_as_utf8(raw);
    snprintf(text, DN_NAME_SIZE, "%s", converted ? converted : "");
    free(converted);
}

/* Returns the latest property with the formatted name, or one without a value. */
DN_PRINTF(2)
static dn_tdms_property find_property(const dn_tdms_object *object, const char *format, ...) {
    char name[DN_NAME_SIZE];
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    for (size_t i = object->property_count; i-- > 0;)
        if (object->properties[i].name.remaining == length &&
            memcmp(object->properties[i].name.next, name, length) == 0)
            return object->properties[i];
    return (dn_tdms_property){.number = NAN};
}

static double get_number(dn_tdms_property property, double default_value) {
    return isnan(property.number) ? default_value : property.number;
}

/* Polynomials, from the last one applied to the first. */
typedef struct {
    size_t count, coefficient_counts[MAX_SCALES];
    double coefficients[MAX_SCALES][MAX_COEFFICIENTS];
} scale_chain;

/* Returns the number of coefficients of scale `index`, or 0 if it is not a polynomial. */
static size_t read_coefficients(const dn_tdms_object *object, int index, const char *type,
                                double *coefficients) {
    if (strcmp(type, "Linear") == 0) {
        coefficients[0] = find_property(object, "NI_Scale[%d]_Linear_Y_Intercept", index).number;
        coefficients[1] = find_property(object, "NI_Scale[%d]_Linear_Slope", index).number;
        return 2;
    }
    const double count =
        get_number(find_property(object, "NI_Scale[%d]_Polynomial_Coefficients_Size", index), 4);
    if (strcmp(type, "Polynomial") != 0 || count < 1 || count > MAX_COEFFICIENTS)
        return 0;
    for (int i = 0; i < (int)count; i++)
        coefficients[i] =
            find_property(object, "NI_Scale[%d]_Polynomial_Coefficients[%d]", index, i).number;
    return (size_t)count;
}

/* Returns the index of the scale that gives the final values, or a negative number. */
static double find_last_scale(const dn_tdms_object *object) {
    int count = MAX_SCALES;
    while (count > 0 && !find_property(object, "NI_Scale[%d]_Scale_Type", count - 1).text.next)
        count--;
    return get_number(find_property(object, "NI_Number_Of_Scales"), count) - 1;
}

/* The scales are properties of the channel, or else of its group or the file. Each names the scale
 * that is its input; the raw data have no type. */
static dn_status read_scales(const dn_tdms_object *object, const char *key, scale_chain *chain,
                             dn_error *err) {
    char text[DN_NAME_SIZE];
    while (object->parent && find_last_scale(object) < 0)
        object = object->parent;
    copy_text(find_property(object, "NI_Scaling_Status").text, text);
    if (strcmp(text, "scaled") == 0)
        return DN_OK;
    for (double index = find_last_scale(object); index >= 0 && index < INT32_MAX; chain->count++) {
        copy_text(find_property(object, "NI_Scale[%d]_Scale_Type", (int)index).text, text);
        if (!*text)
            break;
        if (chain->count == MAX_SCALES ||
            !(chain->coefficient_counts[chain->count] =
                  read_coefficients(object, (int)index, text, chain->coefficients[chain->count])))
            return dn_fail(err, DN_ERR_DATA,
                           "channel %s has a scale of type %s that is not supported; save scaled "
                           "values, or use a linear or polynomial scale",
                           key, text);
        index =
            get_number(find_property(object, "NI_Scale[%d]_%s_Input_Source", (int)index, text), -1);
    }
    return DN_OK;
}

static double apply_scales(const scale_chain *chain, double value) {
    for (size_t scale = chain->count; scale-- > 0;) {
        double sum = 0;
        for (size_t i = chain->coefficient_counts[scale]; i-- > 0;)
            sum = sum * value + chain->coefficients[scale][i];
        value = sum;
    }
    return value;
}

/* A timestamp is a 128-bit fixed-point number of seconds. Returns the seconds since the first. */
static double decode_elapsed_time(const uint8_t *bytes, bool is_big_endian,
                                  const dn_tdms_extent *origin) {
    const uint8_t *const stamps[] = {bytes, origin->first};
    const bool byte_orders[] = {is_big_endian, origin->is_big_endian};
    uint64_t seconds[2], fractions[2];
    for (size_t i = 0; i < 2; i++) {
        seconds[i] = dn_decode_unsigned(stamps[i] + (byte_orders[i] ? 0 : 8), 8, byte_orders[i]);
        fractions[i] = dn_decode_unsigned(stamps[i] + (byte_orders[i] ? 8 : 0), 8, byte_orders[i]);
    }
    return (double)(int64_t)(seconds[0] - seconds[1]) +
           ldexp((double)fractions[0] - (double)fractions[1], -64);
}

/* `part` is 1 for the imaginary part of a complex value. */
static double decode_value(const dn_tdms_object *channel, const dn_tdms_extent *extent,
                           const uint8_t *bytes, size_t part) {
    dn_number_type type = {channel->type.kind, channel->type.size, extent->is_big_endian};
    if (type.kind == DN_TDMS_TIMESTAMP)
        return decode_elapsed_time(bytes, type.is_big_endian, channel->extents);
    if (type.kind == DN_TDMS_COMPLEX)
        type = (dn_number_type){'f', type.size / 2, type.is_big_endian};
    return dn_decode_number(type, bytes + part * type.size);
}

/* A channel is a vector, so its column is all of it. */
static dn_status load_column(const dn_trace_file *file, dn_column *column, size_t row_count,
                             dn_error *err) {
    const dn_tdms_object *channel =
        ((const dn_tdms_file *)file->source)->objects[column->location.object];
    scale_chain scales = {0};
    if (dn_is_decodable(channel->type))
        DN_TRY(read_scales(channel, column->key, &scales, err));
    DN_TRY(dn_column_allocate(column, row_count, err));
    double *value = column->values;
    const size_t part = column->location.member_index == 1;
    for (const dn_tdms_extent *extent = channel->extents;
         extent < channel->extents + channel->extent_count; extent++)
        for (size_t chunk = 0; chunk < extent->chunk_count; chunk++)
            for (size_t i = 0; i < extent->count; i++) {
                const uint8_t *bytes =
                    extent->first + chunk * extent->chunk_stride + i * extent->stride;
                *value++ = apply_scales(&scales, decode_value(channel, extent, bytes, part));
            }
    return DN_OK;
}

static void read_metadata(const dn_tdms_object *object, dn_sampling_metadata *metadata) {
    for (size_t i = 0; i < object->property_count; i++) {
        char name[DN_NAME_SIZE], text[DN_NAME_SIZE];
        copy_text(object->properties[i].name, name);
        copy_text(object->properties[i].text, text);
        if (!object->properties[i].text.next)
            dn_sampling_metadata_set_number(metadata, name, object->properties[i].number, "");
        else
            dn_sampling_metadata_set_text(metadata,
                                          strcmp(name, "wf_xunit_string") ? name : "x unit", text);
    }
    metadata->row_count = 0; /* the raw data give the size */
}

/* Splits /'group'/'name' into its parent's path and its name, in which a doubled quote is one. */
static dn_byte_cursor split_path(dn_byte_cursor path, char name[DN_NAME_SIZE]) {
    uint8_t unquoted[DN_NAME_SIZE];
    size_t parent_length = 0, length = 0;
    bool is_quoted = false;
    for (size_t i = 0; i < path.remaining; i++) {
        const bool is_quote = path.next[i] == '\'';
        if (path.next[i] == '/' && !is_quoted) {
            parent_length = i;
            length = 0;
        } else if (length < sizeof unquoted &&
                   (!is_quote || (!is_quoted && i > 0 && path.next[i - 1] == '\''))) {
            unquoted[length++] = path.next[i];
        }
        is_quoted ^= is_quote;
    }
    copy_text((dn_byte_cursor){unquoted, length}, name);
    return parent_length ? (dn_byte_cursor){path.next, parent_length}
                         : (dn_byte_cursor){(const uint8_t *)"/", 1};
}

/* Adds the node of `object` after those of its ancestors, which a file need not declare. */
static dn_status add_node(dn_tdms_file *source, dn_array_tree *tree, dn_tdms_object *object,
                          size_t depth, dn_error *err) {
    char name[DN_NAME_SIZE];
    if (object->parent)
        return DN_OK;
    dn_tdms_object *parent = dn_tdms_file_get_object(source, split_path(object->path, name));
    if (!parent)
        return dn_fail_out_of_memory(err);
    if (parent == object) /* the file */
        return DN_OK;
    if (depth == DN_MAX_GROUP_DEPTH)
        return dn_fail(err, DN_ERR_DATA, "the TDMS path of '%s' is damaged", name);
    DN_TRY(add_node(source, tree, parent, depth + 1, err));
    object->parent = parent;
    return dn_array_tree_add_node(tree, parent->node_index, name, &object->node_index, err);
}

static dn_status add_channel(dn_array_tree *tree, const dn_tdms_object *channel, size_t index,
                             dn_error *err) {
    dn_array_descriptor array = {.node_index = channel->node_index,
                                 .shape = {channel->value_count, 1},
                                 .object = index,
                                 .member_index = -1,
                                 .is_complex = channel->type.kind == DN_TDMS_COMPLEX,
                                 .is_timestamp = channel->type.kind == DN_TDMS_TIMESTAMP};
    if (!dn_is_decodable(channel->type) && !array.is_complex && !array.is_timestamp) {
        dn_array_tree_skip_array(tree, array.node_index, "digital or of an unsupported type");
        return DN_OK;
    }
    char unit[DN_NAME_SIZE] = "s", *units[] = {unit};
    if (!array.is_timestamp)
        copy_text(find_property(channel, "unit_string").text, unit);
    if (!*unit)
        copy_text(find_property(channel, "NI_UnitDescription").text, unit);
    array.units = units;
    array.unit_count = *unit != '\0';
    return dn_array_tree_add_array(tree, &array, err);
}

dn_status dn_read_tdms(dn_trace_file *file, dn_traces *set, dn_error *err) {
    __attribute__((cleanup(dn_tdms_file_clear))) dn_tdms_file source = {0};
    DN_SCOPED_ARRAY_TREE(tree);
    DN_TRY(dn_tdms_file_read(&source, file->content_path, err));
    DN_TRY(dn_array_tree_add_node(&tree, 0, "", &(size_t){0}, err));
    for (size_t i = 0; i < source.object_count; i++) {
        dn_tdms_object *object = source.objects[i];
        DN_TRY(add_node(&source, &tree, object, 0, err));
        tree.nodes[object->node_index].is_ordered = true;
        read_metadata(object, &tree.nodes[object->node_index].metadata);
        if (object->value_count > 0 && object->type.kind != DN_TDMS_STRING)
            DN_TRY(add_channel(&tree, object, i, err));
    }
    if (source.truncated_offset && tree.leaf_count == 0)
        return dn_fail(err, DN_ERR_DATA, "the TDMS file is truncated in the segment at byte %zu",
                       source.truncated_offset - 1);
    if (source.truncated_offset)
        dn_trace_file_warn(file,
                           "the segment at byte %zu is truncated or still being written; only its "
                           "complete samples are read",
                           source.truncated_offset - 1);
    return dn_array_tree_extract_traces(&tree, file, load_column, &source, set, err);
}
