/* strided_array.h: arrays of numbers in memory, as NumPy and MATLAB files hold them. */
#ifndef DN_DATASETS_ARRAYS_STRIDED_ARRAY_H
#define DN_DATASETS_ARRAYS_STRIDED_ARRAY_H

#include "datasets/arrays/array_tree.h"
#include "datasets/binary/bytes.h"

typedef struct {
    dn_number_type type;
    const uint8_t *parts[2]; /* the first real value, and the first imaginary one or NULL */
    size_t strides[2];       /* in bytes, along the axes of the descriptor's shape */
    bool is_time;            /* 64-bit ticks, of which the lowest value is missing */
    bool is_relative;        /* ticks are counted from the first one */
} dn_strided_array;

/* A zeroed struct is empty; free `items`. A column's location.object is an index in it. */
typedef struct {
    dn_strided_array *items;
    size_t count;
} dn_strided_array_list;

/* Adds `values` to `list` and their columns to `tree`. A scalar is metadata of its group. */
dn_status dn_add_strided_array(dn_array_tree *tree, dn_strided_array_list *list,
                               dn_array_descriptor array, const dn_strided_array *values,
                               dn_error *err);

/* Sets column->values. */
dn_status dn_load_strided_column(const dn_strided_array_list *list, dn_column *column,
                                 size_t row_count, dn_error *err);

#endif
