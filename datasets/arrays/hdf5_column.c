/* hdf5_column.c: reading a column in hyperslabs, after checking that its values were written. */
#include "datasets/arrays/hdf5_column.h"

#include "datasets/arrays/hdf5_encoding.h"
#include "datasets/arrays/hdf5_filters.h"
#include "dynode/util/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    SLICE_VALUES = 1 << 15,
    MAX_FULL_ROW_WIDTH = 16,
    MAX_COMPRESSION = 2000,
    MAX_UNCHECKED_VALUES = 1 << 25, /* a smaller dataset may have any compression ratio */
    MAX_CHUNK_BYTES = 1 << 30
};

int dn_hdf5_get_lengths(hid_t space, size_t lengths[H5S_MAX_RANK]) {
    hsize_t dimensions[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, dimensions, NULL);
    for (int i = 0; i < rank; i++)
        lengths[i] = (size_t)dimensions[i];
    return H5Sget_simple_extent_type(space) == H5S_NULL ? -1 : rank;
}

size_t dn_hdf5_get_member_width(hid_t type, unsigned member) {
    DN_SCOPED_HID stored_type = H5Tget_member_type(type, member);
    if (H5Tget_member_offset(type, member) + H5Tget_size(stored_type) > H5Tget_size(type))
        return 0;
    if (H5Tget_class(stored_type) != H5T_ARRAY)
        return dn_hdf5_is_numeric_type(stored_type);
    DN_SCOPED_HID element = H5Tget_super(stored_type);
    hsize_t width = 0;
    bool is_vector =
        H5Tget_array_ndims(stored_type) == 1 && H5Tget_array_dims2(stored_type, &width) >= 0;
    return is_vector && dn_hdf5_is_numeric_type(element) && width <= DN_MAX_COLUMNS &&
                   width * H5Tget_size(element) == H5Tget_size(stored_type)
               ? (size_t)width
               : 0;
}

/* Creates a compound type with only `member`, as doubles. */
static hid_t create_member_type(hid_t stored_type, unsigned member, size_t width) {
    hid_t type = H5Tcreate(H5T_COMPOUND, width * sizeof(double));
    DN_SCOPED_HID field = H5Tget_member_class(stored_type, member) == H5T_ARRAY
                              ? H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &(hsize_t){width})
                              : H5Tcopy(H5T_NATIVE_DOUBLE);
    char *name = H5Tget_member_name(stored_type, member);
    H5Tinsert(type, name, 0, field);
    H5free_memory(name);
    return type;
}

typedef struct {
    hid_t dataset, space, type;
    int sample_axis;           /* the dataset's axis of samples */
    size_t slice_length;       /* samples in a slice */
    double slice_bytes;        /* decompressed to read a slice, at most */
    size_t width, value_index; /* values read per sample, and the column's index in them */
    hsize_t start[H5S_MAX_RANK], count[H5S_MAX_RANK];
} slice_plan;

/* Rejects a declared size that the storage cannot hold, before memory is allocated for it. */
static dn_status check_storage(hid_t file, const slice_plan *slices, const dn_column *column,
                               size_t row_count, bool has_fill, dn_error *err) {
    if (row_count > DN_MAX_ROWS)
        return dn_fail(err, DN_ERR_DATA, "dataset %s has %zu samples; the limit is %d", column->key,
                       row_count, DN_MAX_ROWS);
    hsize_t storage_size = H5Dget_storage_size(slices->dataset), file_size = 0;
    const hsize_t value_count = (hsize_t)H5Sget_simple_extent_npoints(slices->space);
    H5Fget_filesize(file, &file_size);
    if (storage_size > file_size || (storage_size == 0 && !has_fill) ||
        (value_count > MAX_UNCHECKED_VALUES && storage_size <= value_count / MAX_COMPRESSION))
        return dn_fail(err, DN_ERR_DATA, "dataset %s declares %zu samples that were never written",
                       column->key, row_count);
    return DN_OK;
}

/* Aligns slices with chunks, so that none is decompressed twice. Rejects unwritten chunks, which
 * would read as zeros. */
static dn_status align_slices_to_chunks(slice_plan *slices, const size_t *dimensions, bool has_fill,
                                        const dn_column *column, dn_error *err) {
    DN_SCOPED_HID creation = H5Dget_create_plist(slices->dataset);
    DN_SCOPED_HID type = H5Dget_type(slices->dataset);
    hsize_t chunk[H5S_MAX_RANK], written_chunk_count = 0;
    int rank =
        H5Pget_layout(creation) == H5D_CHUNKED ? H5Pget_chunk(creation, H5S_MAX_RANK, chunk) : 0;
    if (rank <= 0)
        return DN_OK;
    double chunk_count = 1, chunk_bytes = (double)H5Tget_size(type);
    bool is_valid = rank == H5Sget_simple_extent_ndims(slices->space);
    for (int i = 0; is_valid && i < rank; i++) {
        chunk_count *= ceil((double)dimensions[i] / (double)chunk[i]);
        chunk_bytes *= (double)chunk[i];
    }
    if (!is_valid || chunk_bytes < 1 || chunk_bytes > MAX_CHUNK_BYTES)
        return dn_fail(err, DN_ERR_DATA, "dataset %s is damaged, or has chunks over 1 GB",
                       column->key);
    slices->slice_length +=
        chunk[slices->sample_axis] - 1 - (slices->slice_length - 1) % chunk[slices->sample_axis];
    slices->slice_bytes =
        chunk_bytes * (double)slices->slice_length / (double)chunk[slices->sample_axis];
    if (!has_fill && H5Dget_num_chunks(slices->dataset, slices->space, &written_chunk_count) >= 0 &&
        (double)written_chunk_count < chunk_count)
        return dn_fail(err, DN_ERR_DATA, "part of dataset %s was never written", column->key);
    return DN_OK;
}

static dn_status plan_slices(slice_plan *slices, const dn_column *column, bool has_fill,
                             dn_error *err) {
    const dn_array_location *location = &column->location;
    size_t dimensions[H5S_MAX_RANK] = {0};
    int axes[2], rank = dn_hdf5_get_lengths(slices->space, dimensions);
    if (!dn_find_matrix_axes(rank, dimensions, axes) || axes[location->sample_axis] < 0)
        return dn_fail(err, DN_ERR_DATA, "dataset %s is damaged", column->key);
    for (int i = 0; i < rank; i++)
        slices->count[i] = 1;
    slices->sample_axis = axes[location->sample_axis];
    int column_axis = axes[!location->sample_axis];
    if (slices->width > 1) { /* an array within a compound type */
        slices->value_index = location->column_index;
    } else if (column_axis > slices->sample_axis && dimensions[column_axis] <= MAX_FULL_ROW_WIDTH) {
        /* HDF5 reads complete rows many times faster than a strided selection. */
        slices->count[column_axis] = slices->width = (size_t)dimensions[column_axis];
        slices->value_index = location->column_index;
    } else if (column_axis >= 0) {
        slices->start[column_axis] = location->column_index;
    }
    slices->slice_length = SLICE_VALUES / slices->width;
    return align_slices_to_chunks(slices, dimensions, has_fill, column, err);
}

static dn_status read_slices(slice_plan *slices, const dn_value_encoding *encoding,
                             dn_column *column, size_t row_count, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    slices->slice_length = slices->slice_length < row_count ? slices->slice_length : row_count;
    double *row_buffer =
        slices->width > 1 ? DN_NEW(&arena, double, slices->slice_length * slices->width) : NULL;
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    for (size_t row = 0; row < row_count; row += slices->slice_length) {
        size_t count =
            row_count - row < slices->slice_length ? row_count - row : slices->slice_length;
        double *values = column->values + row;
        dn_restart_timeout(slices->slice_bytes);
        slices->start[slices->sample_axis] = column->location.first_sample + row;
        slices->count[slices->sample_axis] = count;
        DN_SCOPED_HID memory_space =
            H5Screate_simple(H5Sget_simple_extent_ndims(slices->space), slices->count, NULL);
        if (H5Sselect_hyperslab(slices->space, H5S_SELECT_SET, slices->start, NULL, slices->count,
                                NULL) < 0 ||
            H5Dread(slices->dataset, slices->type, memory_space, slices->space, H5P_DEFAULT,
                    row_buffer ? row_buffer : values) < 0)
            return dn_hdf5_diagnose_read_failure(slices->dataset, column->key, err);
        for (size_t i = 0; row_buffer && i < count; i++)
            values[i] = row_buffer[i * slices->width + slices->value_index];
        dn_decode_values(encoding, values, count);
    }
    return DN_OK;
}

/* Returns the position of the first sample if the dataset is a plain vector of doubles, or 0. */
static uint64_t find_file_offset(const slice_plan *slices, hid_t stored_type,
                                 const dn_column *column, size_t row_count) {
    size_t lengths[H5S_MAX_RANK];
    if (dn_hdf5_get_lengths(slices->space, lengths) != 1 ||
        H5Tequal(stored_type, H5T_NATIVE_DOUBLE) <= 0 ||
        H5Dget_storage_size(slices->dataset) != lengths[0] * sizeof(double) ||
        row_count > lengths[0])
        return 0;
    const haddr_t offset = H5Dget_offset(slices->dataset);
    return offset == HADDR_UNDEF ? 0 : offset + column->location.first_sample * sizeof(double);
}

static dn_status read_encoding(const dn_hdf5_source *source, const dn_hdf5_array *array,
                               hid_t dataset, dn_value_encoding *encoding, dn_error *err) {
    const dn_tree_node *node = &source->tree.nodes[array->node_index];
    DN_SCOPED_HID group = H5I_INVALID_HID;
    DN_TRY(dn_hdf5_open_object(
        source->file, node->parent ? source->tree.nodes[node->parent].path : "/", &group, err));
    return dn_hdf5_read_encoding(group, node->name, dataset, encoding, err);
}

dn_status dn_hdf5_load_column(void *context, dn_column *column, size_t row_count,
                              uint64_t *file_offset, dn_error *err) {
    const dn_hdf5_source *source = context;
    const dn_hdf5_array *array = &source->arrays[column->location.object];
    int member = column->location.member_index;
    DN_SCOPED_HID dataset = H5Oopen_by_addr(source->file, array->address);
    DN_SCOPED_HID space = H5Dget_space(dataset);
    DN_SCOPED_HID stored_type = H5Dget_type(dataset);
    size_t width = member < 0 ? 1 : dn_hdf5_get_member_width(stored_type, (unsigned)member);
    if (width == 0)
        return dn_fail(err, DN_ERR_DATA, "dataset %s is damaged", column->key);
    DN_SCOPED_HID type = member < 0 ? H5Tcopy(H5T_NATIVE_DOUBLE)
                                    : create_member_type(stored_type, (unsigned)member, width);
    slice_plan slices = {.dataset = dataset, .space = space, .type = type, .width = width};
    dn_value_encoding encoding;
    DN_TRY(read_encoding(source, array, dataset, &encoding, err));
    DN_TRY(check_storage(source->file, &slices, column, row_count, encoding.is_fill_missing, err));
    DN_TRY(plan_slices(&slices, column, encoding.is_fill_missing, err));
    if (dn_is_identity_encoding(&encoding) &&
        (*file_offset = find_file_offset(&slices, stored_type, column, row_count)))
        return DN_OK;
    DN_TRY(dn_column_allocate(column, row_count, err));
    /* A netCDF vector may be shorter than its dimension. */
    const size_t value_count = (size_t)H5Sget_simple_extent_npoints(space);
    for (size_t row = value_count; row < row_count; row++)
        column->values[row] = NAN;
    return read_slices(&slices, &encoding, column,
                       value_count < row_count ? value_count : row_count, err);
}
