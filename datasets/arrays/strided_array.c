/* strided_array.c: registering in-memory arrays, and copying their columns as doubles. */
#include "datasets/arrays/strided_array.h"

#include <math.h>

dn_status dn_add_strided_array(dn_array_tree *tree, dn_strided_array_list *list,
                               dn_array_descriptor array, const dn_strided_array *values,
                               dn_error *err) {
    const dn_tree_node *node = &tree->nodes[array.node_index];
    if (array.shape[0] * array.shape[1] == 1 && !array.field_name) {
        dn_sampling_metadata *metadata = &tree->nodes[node->parent].metadata;
        dn_sampling_metadata_set_number(metadata, node->name,
                                        dn_decode_number(values->type, values->parts[0]),
                                        array.unit_count == 1 ? array.units[0] : "");
        metadata->row_count = 0; /* the arrays give the size */
        return DN_OK;
    }
    if (!dn_grow_array(&list->items, list->count, sizeof *values))
        return dn_fail_out_of_memory(err);
    array.object = list->count;
    array.is_complex = values->parts[1] != NULL;
    array.is_timestamp = values->is_relative;
    list->items[list->count++] = *values;
    return dn_array_tree_add_array(tree, &array, err);
}

/* Subtracts integers, since a double does not resolve nanoseconds since 1970. */
static void copy_ticks(const dn_strided_array *array, const uint8_t *first, size_t stride,
                       double *values, size_t count) {
    const uint64_t missing = UINT64_C(1) << 63;
    uint64_t origin = array->is_relative ? missing : 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t ticks = dn_decode_unsigned(first + i * stride, 8, array->type.is_big_endian);
        origin = origin == missing ? ticks : origin;
        values[i] = ticks == missing ? NAN : (double)(int64_t)(ticks - origin);
    }
}

dn_status dn_load_strided_column(const dn_strided_array_list *list, dn_column *column,
                                 size_t row_count, dn_error *err) {
    const dn_array_location *location = &column->location;
    const dn_strided_array *array = &list->items[location->object];
    const size_t stride = array->strides[location->sample_axis];
    const uint8_t *first = array->parts[location->member_index == 1] +
                           location->first_sample * stride +
                           location->column_index * array->strides[!location->sample_axis];
    DN_TRY(dn_column_allocate(column, row_count, err));
    if (array->is_time)
        copy_ticks(array, first, stride, column->values, row_count);
    else
        for (size_t i = 0; i < row_count; i++)
            column->values[i] = dn_decode_number(array->type, first + i * stride);
    return DN_OK;
}
