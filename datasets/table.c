/* table.c: ownership of a file's tables, conversion of their values to SI, and cell locations. */
#include "datasets/table.h"

#include "dynode/error.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *dn_get_role_name(dn_column_role role) {
    static const char *const names[] = {"", "trace", "time", "input", "output"};
    return names[role];
}

bool dn_grow_array(void *array, size_t count, size_t size) {
    if (count & (count - 1)) /* the capacity is the next power of two */
        return true;
    void *items = NULL;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, count ? 2 * count : 1, size);
    if (items)
        memcpy(array, &items, sizeof items);
    return items != NULL;
}

dn_status dn_trace_file_add_table(dn_trace_file *file, const char *name, dn_table **out,
                                  dn_error *err) {
    if (file->table_count == DN_MAX_TRACES)
        return dn_fail(err, DN_ERR_DATA, "the file exceeds the limit of %d blocks or groups",
                       DN_MAX_TRACES);
    if (!dn_grow_array(&file->tables, file->table_count, sizeof *file->tables))
        return dn_fail_out_of_memory(err);
    *out = &file->tables[file->table_count++];
    **out = (dn_table){.name = strdup(name)};
    return (*out)->name ? DN_OK : dn_fail_out_of_memory(err);
}

dn_status dn_table_add_column(dn_trace_file *file, dn_table *table, dn_column column,
                              dn_error *err) {
    if (table->column_count == DN_MAX_COLUMNS || file->column_count == DN_MAX_FILE_COLUMNS) {
        free(column.key);
        return dn_fail(err, DN_ERR_DATA,
                       "the file exceeds the limit of %d columns in a table or %d in total",
                       DN_MAX_COLUMNS, DN_MAX_FILE_COLUMNS);
    }
    if (!column.key || !dn_grow_array(&table->columns, table->column_count, sizeof column)) {
        free(column.key);
        return dn_fail_out_of_memory(err);
    }
    if (!*dn_column_get_name(&column)) {
        column.is_unnamed = true;
        snprintf(column.heading.label.name, DN_NAME_SIZE, "column %zu", table->column_count + 1);
    }
    table->columns[table->column_count++] = column;
    file->column_count++;
    return DN_OK;
}

void dn_trace_file_remove_last_table(dn_trace_file *file) {
    dn_table *table = &file->tables[--file->table_count];
    for (size_t i = 0; i < table->column_count; i++) {
        free(table->columns[i].key);
        free(table->columns[i].values);
        free(table->columns[i].invalid_text);
    }
    file->column_count -= table->column_count;
    free(table->columns);
    free(table->line_ranges);
    free(table->name);
    free(table->deferred_error);
}

void dn_trace_file_clear(dn_trace_file *file) {
    while (file->table_count > 0)
        dn_trace_file_remove_last_table(file);
    free(file->tables);
    file->tables = NULL;
}

enum { HUGE_PAGE_BYTES = 1 << 21 };

dn_status dn_column_resize(dn_column *column, size_t row_count, dn_error *err) {
    double *values = reallocarray(column->values, row_count, sizeof *values);
    if (!values)
        return dn_fail_out_of_memory(err);
    column->values = values;
    /* The advice covers the allocation's whole mapping, as a split one cannot be remapped. */
    if (row_count * sizeof *values >= 2 * HUGE_PAGE_BYTES) {
        const size_t offset = (uintptr_t)values % (size_t)getpagesize();
        madvise((char *)values - offset, offset + row_count * sizeof *values, MADV_HUGEPAGE);
    }
    return DN_OK;
}

dn_status dn_column_allocate(dn_column *column, size_t row_count, dn_error *err) {
    size_t bytes = row_count * sizeof(double);
    bool use_huge_pages = bytes >= 2 * HUGE_PAGE_BYTES;
    void *values = NULL;
    if (posix_memalign(&values, use_huge_pages ? HUGE_PAGE_BYTES : sizeof(double), bytes) != 0)
        return dn_fail(err, DN_ERR_MEMORY, "cannot allocate %zu samples for %s", row_count,
                       column->key);
    if (use_huge_pages) /* page faults on small pages would take longer than the read */
        madvise(values, bytes, MADV_HUGEPAGE);
    column->values = values;
    return DN_OK;
}

/* SCPI instruments report an overload or a missing reading as 9.9e37 or 9.91e37, perhaps as a
 * float. */
static bool is_present(double value) { return fabs(value) < 9.9e37 * (1 - 1e-6); }

/* These two scans are the only per-sample cost for clean SI data, so they are vectorised. */
enum { LANE_COUNT = 8 };

static bool are_all_present(const double *values, size_t count) {
    double sums[LANE_COUNT] = {0}, total = 0;
    size_t i = 0;
    for (; i + LANE_COUNT <= count; i += LANE_COUNT)
        for (size_t k = 0; k < LANE_COUNT; k++)
            sums[k] += fabs(values[i + k]);
    for (size_t k = 0; k < LANE_COUNT; k++)
        total += sums[k] + (i + k < count ? fabs(values[i + k]) : 0);
    return is_present(total);
}

static bool is_strictly_increasing(const double *values, size_t count) {
    double min_steps[LANE_COUNT] = {1, 1, 1, 1, 1, 1, 1, 1};
    size_t i = 1;
    for (; i + LANE_COUNT <= count; i += LANE_COUNT)
#pragma omp simd
        for (size_t k = 0; k < LANE_COUNT; k++) {
            double step = values[i + k] - values[i + k - 1];
            min_steps[k] = min_steps[k] < step ? min_steps[k] : step;
        }
    bool is_increasing = true;
    for (size_t k = 0; k < LANE_COUNT; k++)
        is_increasing &= min_steps[k] > 0 && (i + k >= count || values[i + k] > values[i + k - 1]);
    return is_increasing;
}

void dn_column_convert_to_si(dn_column *column, size_t end) {
    double *values = column->values;
    double multiplier = column->heading.multiplier, divisor = column->heading.divisor;
    size_t start = column->converted_count, overlap = start > 0;
    if (start >= end)
        return;
    if (multiplier != divisor || !are_all_present(values + start, end - start))
        for (size_t row = start; row < end; row++) {
            column->missing_count += !is_present(values[row]);
            values[row] = is_present(values[row]) ? values[row] * multiplier / divisor : NAN;
        }
    column->is_increasing = (start == 0 || column->is_increasing) && column->missing_count == 0 &&
                            is_strictly_increasing(values + start - overlap, end - start + overlap);
    column->converted_count = end;
}

dn_status dn_column_load(const dn_trace_file *file, const dn_table *table, dn_column *column,
                         dn_error *err) {
    if (column->is_discarded) {
        *file->needs_reread = true;
        return dn_fail(err, DN_ERR_DATA, "column '%s' was discarded while reading", column->key);
    }
    dn_status status =
        column->values ? DN_OK : file->load_column(file, column, table->row_count, err);
    if (status == DN_OK)
        dn_column_convert_to_si(column, table->row_count);
    else
        dn_column_unload(file, column);
    return status;
}

dn_status dn_column_load_checked(const dn_trace_file *file, const dn_table *table,
                                 dn_column *column, size_t row_count, dn_error *err) {
    char location[DN_CELL_LOCATION_SIZE];
    static const char *const reasons[] = {
        [DN_INVALID_NUMBER] = "is not a number",
        [DN_INVALID_SEPARATOR] =
            "may have a decimal comma or a thousands separator; specify options.decimal_mark",
        [DN_INVALID_UNIT] = "does not match the unit of the heading or of the cells above it",
        [DN_INVALID_TIMESTAMP] = "is not a date or time in the format of the cells above it"};
    if (column->invalid_text)
        return dn_fail(err, DN_ERR_DATA, "%s: '%s' %s",
                       dn_table_format_location(table, column, column->invalid_row, location),
                       column->invalid_text, reasons[column->invalid_reason]);
    DN_TRY(dn_column_load(file, table, column, err));
    for (size_t row = 0; column->missing_count > 0 && row < row_count; row++)
        if (isnan(column->values[row]))
            return dn_fail(err, DN_ERR_DATA, "%s: the value is missing",
                           dn_table_format_location(table, column, row, location));
    return DN_OK;
}

void dn_column_unload(const dn_trace_file *file, dn_column *column) {
    if (!file->load_column)
        return;
    free(column->values);
    column->values = NULL;
    column->converted_count = column->missing_count = 0;
}

size_t dn_table_get_line_number(const dn_table *table, size_t row) {
    const dn_line_range *range = &table->line_ranges[table->line_range_count - 1];
    while (range->first_row > row)
        range--;
    return range->first_line + row - range->first_row;
}

const char *dn_table_format_location(const dn_table *table, const dn_column *column, size_t row,
                                     char location[DN_CELL_LOCATION_SIZE]) {
    if (table->line_range_count == 0) {
        snprintf(location, DN_CELL_LOCATION_SIZE, "dataset %s, index %zu", column->key,
                 column->location.first_sample + row);
        return location;
    }
    snprintf(location, DN_CELL_LOCATION_SIZE, "line %zu, column '%s'",
             dn_table_get_line_number(table, row), dn_column_get_name(column));
    return location;
}

void dn_trace_file_warn(const dn_trace_file *file, const char *format, ...) {
    char text[sizeof(dn_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dn_log_warning(&file->options->logger, "%s: %s", file->path, text);
}

void dn_message_list_add(dn_message_list *list, const char *format, ...) {
    char item[sizeof list->text / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(item, sizeof item, format, arguments);
    va_end(arguments);
    size_t length = strlen(list->text), capacity = sizeof list->text - length;
    if (length < 3 || strcmp(list->text + length - 3, "...") != 0)
        snprintf(list->text + length, capacity, "%s%s", length ? ", " : "",
                 strlen(item) + sizeof ", , ..." < capacity ? item : "...");
    list->count++;
}
