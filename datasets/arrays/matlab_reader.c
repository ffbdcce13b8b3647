/* matlab_reader.c: reading the arrays of a MATLAB 5 file with matio. Version 7.3 files are HDF5. */
#include "datasets/arrays/array_server.h"
#include "datasets/arrays/strided_array.h"
#include "datasets/formats.h"

#define ZLIB_CONST
#include <matio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <zlib.h>

enum { MAX_COMPRESSION = 2000, MAX_EXPANDED_GIBIBYTES = 4 };

typedef struct {
    dn_array_tree tree;
    dn_strided_array_list arrays;

    dn_error *err;
} matlab_reader;

static dn_status load_column(void *arrays, dn_column *column, size_t row_count,
                             uint64_t *file_offset, dn_error *err) {
    *file_offset = 0;
    return dn_load_strided_column(arrays, column, row_count, err);
}

static double count_elements(const matvar_t *variable) {
    double count = 1;
    for (int i = 0; variable->dims && i < variable->rank; i++)
        count *= (double)variable->dims[i];
    return count;
}

static dn_status add_numeric_array(matlab_reader *reader, matvar_t *variable, size_t node,
                                   size_t sweep_number) {
    const enum matio_classes class = variable->class_type;
    const size_t size = Mat_SizeOfClass((int)class);
    dn_array_descriptor array = {
        .node_index = node, .sample_axis = -1, .member_index = -1, .sweep_number = sweep_number};
    if (!dn_array_tree_set_shape(&reader->tree, &array, variable->rank, variable->dims))
        return DN_OK;
    /* After single and double, the classes alternate between signed and unsigned. */
    const char kind = (char)(class <= MAT_C_SINGLE ? 'f' : "iu"[(class - MAT_C_INT8) % 2]);
    dn_strided_array values = {.type = {kind, size, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__},
                               .parts = {variable->data},
                               .strides = {size, size * array.shape[0]}};
    if (variable->isComplex && variable->data) {
        values.parts[0] = ((const mat_complex_split_t *)variable->data)->Re;
        values.parts[1] = ((const mat_complex_split_t *)variable->data)->Im;
    }
    if (!values.parts[0] || (double)variable->nbytes != count_elements(variable) * (double)size)
        return dn_fail(reader->err, DN_ERR_DATA, "variable %s is damaged",
                       reader->tree.nodes[node].path);
    return dn_add_strided_array(&reader->tree, &reader->arrays, array, &values, reader->err);
}

static dn_status add_variable(matlab_reader *reader, matvar_t *variable, size_t parent,
                              const char *name, size_t sweep_number);

static dn_status add_fields(matlab_reader *reader, matvar_t *variable, size_t node, size_t index,
                            size_t sweep_number) {
    char *const *names = Mat_VarGetStructFieldnames(variable);
    reader->tree.nodes[node].is_ordered = true;
    for (size_t i = 0; names && i < Mat_VarGetNumberOfFields(variable); i++)
        DN_TRY(add_variable(reader, Mat_VarGetStructFieldByIndex(variable, i, index), node,
                            names[i], sweep_number));
    return DN_OK;
}

/* The elements of a cell or struct array are sweeps. */
static dn_status add_elements(matlab_reader *reader, matvar_t *variable, size_t node,
                              size_t sweep_number) {
    const double count = variable->data ? count_elements(variable) : 0;
    if (count > DN_MAX_TRACES || (sweep_number && count > 1)) {
        dn_array_tree_skip_array(&reader->tree, node,
                                 sweep_number ? "nested cell or struct arrays"
                                              : "too many elements");
        return DN_OK;
    }
    for (size_t i = 0; i < (size_t)count; i++) {
        size_t element_sweep = count > 1 ? i + 1 : sweep_number;
        DN_TRY(variable->class_type == MAT_C_CELL
                   ? add_variable(reader, Mat_VarGetCell(variable, (int)i), node, "data",
                                  element_sweep)
                   : add_fields(reader, variable, node, i, element_sweep));
    }
    return DN_OK;
}

static dn_status add_variable(matlab_reader *reader, matvar_t *variable, size_t parent,
                              const char *name, size_t sweep_number) {
    if (!variable || variable->class_type == MAT_C_EMPTY || variable->class_type == MAT_C_CHAR)
        return DN_OK;
    const enum matio_classes class = variable->class_type;
    const bool is_numeric = class >= MAT_C_DOUBLE && class <= MAT_C_UINT64;
    if (is_numeric && (!name || !*name)) /* MATLAB's storage for objects */
        return DN_OK;
    size_t node = 0;
    DN_TRY(dn_array_tree_add_node(&reader->tree, parent, name ? name : "", &node, reader->err));
    if (is_numeric)
        return add_numeric_array(reader, variable, node, sweep_number);
    if (class == MAT_C_CELL || class == MAT_C_STRUCT)
        return add_elements(reader, variable, node, sweep_number);
    dn_array_tree_skip_array(&reader->tree, node,
                             class == MAT_C_SPARSE ? "sparse" : DN_MATLAB_OBJECT_REASON);
    return DN_OK;
}

/* matio allocates any declared size and accepts truncated variables, so check sizes first. */
static dn_status check_sizes(mat_t *source, const char *path, dn_error *err) {
    struct stat status = {0};
    stat(path, &status);
    const double file_size = (double)status.st_size;
    double total_size = 0;
    dn_restart_timeout(file_size);
    for (matvar_t *variable; (variable = Mat_VarReadNextInfo(source));) {
        const double count = variable->class_type == MAT_C_SPARSE ? 0 : count_elements(variable);
        total_size += count > 0 ? (double)Mat_VarGetSize(variable) : 0;
        Mat_VarFree(variable);
        if (count > MAX_COMPRESSION * file_size)
            return dn_fail(err, DN_ERR_DATA,
                           "a variable declares %g values, more than the file can contain", count);
    }
    if (total_size > MAX_EXPANDED_GIBIBYTES * (double)DN_GIBIBYTE)
        return dn_fail(err, DN_ERR_DATA, "the variables expand to more than the limit of %d GiB",
                       MAX_EXPANDED_GIBIBYTES);
    dn_restart_timeout(file_size + 2 * total_size);
    Mat_Rewind(source);
    return DN_OK;
}

/* Expands `element` to verify its checksum, which matio does not, and returns zlib's result. */
static int verify_compressed_element(dn_byte_cursor element) {
    uint8_t block[1 << 16];
    z_stream stream = {.next_in = element.next, .avail_in = (uInt)element.remaining};
    int result = inflateInit(&stream);
    while (result == Z_OK) {
        stream.next_out = block;
        stream.avail_out = sizeof block;
        result = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return result;
}

/* After the header, each variable is a type and a byte count; together they fill the file. */
static dn_status verify_elements(const dn_trace_file *file, size_t *variable_count, dn_error *err) {
    enum { BYTE_ORDER_OFFSET = 126, TAG_SIZE = 8 };
    DN_SCOPED_BYTES(content);
    DN_TRY(dn_bytes_read_file(&content, file->content_path, err));
    dn_byte_cursor cursor = {content.data, content.size};
    dn_cursor_read_bytes(&cursor, BYTE_ORDER_OFFSET);
    cursor.is_big_endian = dn_cursor_read_unsigned(&cursor, 2) != ('M' << 8 | 'I');
    while (cursor.remaining >= TAG_SIZE) {
        const size_t offset = content.size - cursor.remaining;
        const uint64_t type = dn_cursor_read_unsigned(&cursor, 4);
        const dn_byte_cursor element =
            dn_cursor_read_range(&cursor, dn_cursor_read_unsigned(&cursor, 4));
        const int result =
            type == MAT_T_COMPRESSED ? verify_compressed_element(element) : Z_STREAM_END;
        if (cursor.has_overrun || (result != Z_STREAM_END && result != Z_BUF_ERROR))
            return dn_fail(err, DN_ERR_DATA, "the MATLAB variable at byte %zu is %s", offset,
                           cursor.has_overrun ? "truncated" : "damaged");
        if (result == Z_BUF_ERROR) /* some writers leave the stream unterminated */
            dn_trace_file_warn(file, "the variable at byte %zu has no checksum and may be damaged",
                               offset);
        *variable_count += element.remaining > 0;
    }
    return DN_OK;
}

/* The process ends after this function, which releases the variables. */
static dn_status open_variables(dn_array_server *server, dn_error *err) {
    const char *path = server->file->content_path;
    mat_t *source = Mat_Open(path, MAT_ACC_RDONLY);
    if (!source)
        return dn_fail(err, DN_ERR_DATA, "the MATLAB file is damaged or truncated");
    matlab_reader reader = {.err = err};
    size_t root = 0, unread_count = 0;
    DN_TRY(check_sizes(source, path, err));
    DN_TRY(verify_elements(server->file, &unread_count, err));
    DN_TRY(dn_array_tree_add_node(&reader.tree, 0, "", &root, err));
    for (matvar_t *variable; unread_count > 0 && (variable = Mat_VarReadNext(source));
         unread_count--)
        DN_TRY(add_variable(&reader, variable, root, variable->name, 0));
    if (unread_count > 0)
        dn_message_list_add(&reader.tree.skipped_arrays,
                            "the last %zu variables (damaged, or after an unsupported type)",
                            unread_count);
    return dn_serve_arrays(server, &reader.tree, load_column, &reader.arrays, err);
}

dn_status dn_read_matlab(dn_trace_file *file, dn_traces *set, dn_error *err) {
    return dn_read_served_arrays("MATLAB", open_variables, file, set, err);
}
