/* table_write.c: writing a table of numbers as CSV or HDF5. */
#include "datasets/table_write.h"

#include "datasets/formula_escape.h"
#include "datasets/hdf5_io.h"
#include "datasets/number.h"
#include "dynode/error.h"
#include "dynode/util/atomic_file.h"
#include "dynode/util/memory.h"

#include <csv.h>
#include <math.h>
#include <strings.h>

typedef struct {
    const dn_output_column *columns;
    size_t column_count, row_count;
} output_table;

static double get_value(const dn_output_column *column, size_t row) {
    return column->values[column->stride ? row * column->stride : row];
}

void dn_write_text_cell(FILE *stream, const char *text) {
    char cell[8 * DN_SOURCE_SIZE];
    snprintf(cell, sizeof cell, "%s%s", dn_needs_formula_escape(text) ? "'" : "", text);
    if (strpbrk(cell, ",;\"\t\r\n"))
        csv_fwrite(stream, cell, strlen(cell));
    else
        fputs(cell, stream);
}

static void write_heading(FILE *stream, const dn_label *label) {
    char text[DN_NAME_SIZE + DN_UNIT_SIZE + 4];
    snprintf(text, sizeof text, *label->unit ? "%s (%s)" : "%s%s", label->name, label->unit);
    dn_write_text_cell(stream, text);
}

static dn_status write_csv(FILE *stream, const void *context, dn_error *err) {
    const output_table *table = context;
    DN_SCOPED_ARENA(arena);
    char *line = dn_arena_allocate(&arena, table->column_count, DN_NUMBER_SIZE);
    if (!line)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < table->column_count; i++) {
        write_heading(stream, &table->columns[i].label);
        fputc(i + 1 < table->column_count ? ',' : '\n', stream);
    }
    for (size_t row = 0; row < table->row_count; row++) {
        size_t line_length = 0;
        for (size_t i = 0; i < table->column_count; i++) {
            double value = get_value(&table->columns[i], row);
            line_length +=
                dn_format_number(isnan(value) ? NAN : value, line + line_length); /* never "-nan" */
            line[line_length++] = i + 1 < table->column_count ? ',' : '\n';
        }
        fwrite_unlocked(line, 1, line_length, stream);
    }
    return DN_OK;
}

/* Derives a valid dataset name from `label` that is unique in `file`. */
static void make_dataset_name(hid_t file, const char *label, char *name, size_t size) {
    snprintf(name, size, "%s", *label && strcmp(label, ".") != 0 ? label : "signal");
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';
    size_t length = strlen(name);
    for (int suffix = 2; dn_hdf5_has_link(file, name); suffix++)
        snprintf(name + length, size - length, "_%d", suffix);
}

static dn_status write_dataset(hid_t file, const dn_output_column *column, const double *values,
                               size_t row_count, dn_error *err) {
    char name[DN_NAME_SIZE + 16];
    make_dataset_name(file, column->label.name, name, sizeof name);
    DN_TRY(dn_hdf5_write_array(file, name, H5T_NATIVE_DOUBLE, values, row_count, err));
    DN_SCOPED_HID dataset = H5I_INVALID_HID;
    DN_TRY(dn_hdf5_open_object(file, name, &dataset, err));
    DN_TRY(dn_hdf5_write_string_attribute(dataset, "long_name", column->label.name, err));
    DN_TRY(dn_hdf5_write_string_attribute(dataset, "units", column->label.unit, err));
    return dn_hdf5_write_string_attribute(dataset, "role", dn_get_role_name(column->role), err);
}

static dn_status write_hdf5(hid_t file, const void *context, dn_error *err) {
    const output_table *table = context;
    DN_SCOPED_ARENA(arena);
    double *values = DN_NEW(&arena, double, table->row_count);
    if (!values)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < table->column_count; i++) {
        for (size_t row = 0; row < table->row_count; row++)
            values[row] = get_value(&table->columns[i], row);
        DN_TRY(write_dataset(file, &table->columns[i], values, table->row_count, err));
    }
    return DN_OK;
}

dn_status dn_write_columns(const char *path, const dn_output_column *columns, size_t column_count,
                           size_t row_count, dn_error *err) {
    const output_table table = {columns, column_count, row_count};
    const char *extension = strrchr(path, '.');
    if (extension && (strcasecmp(extension, ".h5") == 0 || strcasecmp(extension, ".hdf5") == 0))
        return dn_hdf5_write_file(path, write_hdf5, &table, err);
    return dn_write_atomically(path, write_csv, &table, err);
}
