/* dome_array.c: reads forces, patterns and measured counts. */
#include "datasets/column_names.h"
#include "datasets/error_context.h"
#include "datasets/tokenized_lines.h"
#include "dynode/error.h"
#include "dynode/hopfield.h"
#include "dynode/quantity.h"
#include "dynode/util/memory.h"

#include <math.h>
#include <string.h>

enum { MAX_VALUES = DN_MAX_DOMES * DN_MAX_DOMES, MAX_PULSE_COUNT = 1000000 };

typedef enum { TABLE_FORCES, TABLE_PATTERNS, TABLE_COUNTS } table_kind;

typedef struct {
    size_t line_number, width;
    bool follows_blank_line;
} table_row;

/* The values of a file in reading order, and its row structure. */
typedef struct {
    table_kind kind;
    size_t count, row_count;
    double *values;
    table_row *rows;
    bool has_zero, has_negative;
    bool has_index_column; /* the first column labels the rows */
    dn_arena arena;
} value_table;

static void free_table(value_table *table) { dn_arena_free(&table->arena); }
#define SCOPED_TABLE(name, content)                                                                \
    __attribute__((cleanup(free_table))) value_table name = {.kind = (content)}

static dn_status add_value(value_table *table, double value, dn_error *err) {
    if (table->count == MAX_VALUES)
        return dn_fail(err, DN_ERR_DATA, "the file exceeds the limit of %d values", MAX_VALUES);
    table->has_zero |= value == 0;
    table->has_negative |= value < 0;
    if (table->kind == TABLE_PATTERNS && table->has_zero && table->has_negative)
        return dn_fail(err, DN_ERR_DATA, "both 0 and -1 appear; write +1 and -1, or 0 and 1");
    table->values[table->count++] = value;
    return DN_OK;
}

static bool is_count(double value) {
    return value >= 0 && value <= MAX_PULSE_COUNT && value == floor(value);
}

/* Such as +-+-, 0110 or .XX. */
static bool is_compact_pattern(const value_table *table, const char *token) {
    size_t length = strlen(token);
    return table->kind == TABLE_PATTERNS &&
           (strspn(token, "+-") == length || strspn(token, "01") == length ||
            strspn(token, ".xX") == length);
}

static dn_status add_token(value_table *table, const char *token, dn_error *err) {
    static const char *const expected[] = {"a force in newtons", "+1, -1, 0 or 1",
                                           "a whole number of pulses"};
    if (*token && is_compact_pattern(table, token)) {
        for (const char *c = token; *c; c++)
            DN_TRY(add_value(table, strchr("-xX", *c) ? -1 : *c != '0', err));
        return DN_OK;
    }
    double value;
    if (!dn_parse_quantity(token, table->kind == TABLE_FORCES ? "N" : "", &value) ||
        (table->kind == TABLE_PATTERNS && value != 0 && fabs(value) != 1) ||
        (table->kind == TABLE_COUNTS && !is_count(value)))
        return dn_fail(err, DN_ERR_DATA, "'%.40s' is not %s", token, expected[table->kind]);
    return add_value(table, value, err);
}

static bool is_heading(const value_table *table, const dn_tokenized_line *line) {
    double value;
    for (size_t i = 0; i < line->token_count; i++)
        if ((*line->tokens[i] && is_compact_pattern(table, line->tokens[i])) ||
            dn_parse_quantity(line->tokens[i], NULL, &value))
            return false;
    return table->row_count == 0;
}

static dn_status add_line(void *context, const dn_tokenized_line *line, dn_error *err) {
    value_table *table = context;
    if (is_heading(table, line) && (line->token_count > 1 || table->kind == TABLE_COUNTS)) {
        table->has_index_column =
            !*line->tokens[0] || dn_contains_word(line->tokens[0], "time t press pattern index");
        return DN_OK;
    }
    size_t previous_count = table->count;
    for (size_t i = table->has_index_column; i < line->token_count; i++)
        DN_TRY(add_token(table, line->tokens[i], err));
    if (table->count == previous_count)
        return dn_fail(err, DN_ERR_DATA, "has no values");
    table->rows[table->row_count] = (table_row){line->line_number, table->count - previous_count,
                                                line->follows_blank_line && previous_count};
    table->row_count++;
    return DN_OK;
}

static dn_status read_table(value_table *table, const char *path, dn_error *err) {
    table->values = DN_NEW(&table->arena, double, MAX_VALUES);
    table->rows = DN_NEW(&table->arena, table_row, MAX_VALUES);
    if (table->arena.failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(dn_read_tokenized_lines(path, add_line, table, err));
    return table->count ? DN_OK : dn_fail(err, DN_ERR_DATA, "%s: the file has no values", path);
}

static void set_default_shape(dn_dome_array *array, size_t unit_count) {
    size_t side = (size_t)lround(sqrt((double)unit_count));
    array->row_count = side * side == unit_count ? side : 1;
    array->column_count = unit_count / array->row_count;
}

/* If blank lines separate blocks, each block is one sample in the array's shape. Otherwise each
 * line is one sample. */
static void infer_shape(dn_dome_array *array, const value_table *table) {
    size_t block_height = 1;
    while (block_height < table->row_count && !table->rows[block_height].follows_blank_line)
        block_height++;
    if (block_height > 1 && block_height < table->row_count) {
        array->row_count = block_height;
        array->column_count = table->rows[0].width;
    } else {
        set_default_shape(array, table->rows[0].width);
    }
}

static dn_status validate_samples(const dn_dome_array *array, const value_table *table,
                                  dn_error *err) {
    size_t unit_count = array->row_count * array->column_count;
    if (unit_count < 2 || unit_count > DN_MAX_DOMES)
        return dn_fail(err, DN_ERR_DATA, "line %zu: an array must have 2 to %d domes; got %zu",
                       table->rows[0].line_number, DN_MAX_DOMES, unit_count);
    size_t width = table->rows[0].width == array->column_count ? array->column_count : unit_count;
    size_t height = unit_count / width;
    for (size_t i = 0; i < table->row_count; i++) {
        const table_row *row = &table->rows[i];
        if (row->width != width)
            return dn_fail(err, DN_ERR_DATA,
                           "line %zu: has %zu values, but a %s of the %zux%zu array has %zu",
                           row->line_number, row->width, height > 1 ? "row" : "pattern",
                           array->row_count, array->column_count, width);
        if ((i + 1 == table->row_count || row[1].follows_blank_line) && (i + 1) % height != 0)
            return dn_fail(err, DN_ERR_DATA,
                           "line %zu: the pattern that ends here does not have the %zu rows of the "
                           "%zux%zu array",
                           row->line_number, height, array->row_count, array->column_count);
    }
    if (table->count / unit_count > DN_MAX_FORCE_SAMPLES)
        return dn_fail(err, DN_ERR_DATA, "the file exceeds the limit of %d patterns",
                       DN_MAX_FORCE_SAMPLES);
    return DN_OK;
}

static dn_status set_forces(dn_dome_array *array, const double *forces, size_t count,
                            dn_error *err) {
    free(array->forces);
    array->sample_count = 0;
    array->forces = dn_allocate_zeroed(count, sizeof *forces);
    if (!array->forces)
        return dn_fail_out_of_memory(err);
    memcpy(array->forces, forces, count * sizeof *forces);
    array->sample_count = count / (array->row_count * array->column_count);
    return DN_OK;
}

static dn_status read_samples(dn_dome_array *array, value_table *table, const char *path,
                              dn_error *err) {
    DN_TRY(read_table(table, path, err));
    if (array->row_count * array->column_count == 0)
        infer_shape(array, table);
    return dn_prefix_error_path(path, validate_samples(array, table, err), err);
}

dn_status dn_dome_array_parse_shape(dn_dome_array *array, const char *shape, dn_error *err) {
    size_t dimensions[3];
    if (array->forces || array->measured_counts)
        return dn_fail(err, DN_ERR_ARG, "the shape must be set before the forces and counts");
    if (dn_parse_grid_dimensions(shape, dimensions) != 2 ||
        dimensions[0] * dimensions[1] > DN_MAX_DOMES)
        return dn_fail(err, DN_ERR_ARG,
                       "the shape '%s' is not a size such as 8x8 with at most %d domes", shape,
                       DN_MAX_DOMES);
    array->row_count = dimensions[0];
    array->column_count = dimensions[1];
    return DN_OK;
}

dn_status dn_dome_array_read_forces(dn_dome_array *array, const char *path, dn_error *err) {
    SCOPED_TABLE(table, TABLE_FORCES);
    DN_TRY(read_samples(array, &table, path, err));
    return set_forces(array, table.values, table.count, err);
}

dn_status dn_dome_array_read_patterns(dn_dome_array *array, const char *path, double force,
                                      dn_error *err) {
    SCOPED_TABLE(table, TABLE_PATTERNS);
    DN_TRY(read_samples(array, &table, path, err));
    for (size_t i = 0; i < table.count; i++)
        table.values[i] = table.values[i] == (table.has_zero ? 1 : -1) ? force : 0;
    return set_forces(array, table.values, table.count, err);
}

dn_status dn_dome_array_set_default_patterns(dn_dome_array *array, double force, dn_error *err) {
    const double forces[] = {0, force, 0, force, 0, 0, force, force, force, force, 0, 0};
    if (array->row_count * array->column_count == 0)
        array->row_count = array->column_count = 2;
    if (array->row_count * array->column_count != 4)
        return dn_fail(
            err, DN_ERR_ARG,
            "the default patterns are for 2x2 domes; a %zux%zu array requires patterns or forces",
            array->row_count, array->column_count);
    return set_forces(array, forces, DN_ARRAY_LENGTH(forces), err);
}

dn_status dn_dome_array_set_counts(dn_dome_array *array, const double *counts, size_t count,
                                   dn_error *err) {
    size_t unit_count = array->row_count * array->column_count;
    if (unit_count == 0) {
        unit_count = (size_t)lround(0.5 + sqrt(0.25 + 2 * (double)count));
        set_default_shape(array, unit_count);
    }
    if (count != unit_count * (unit_count - 1) / 2)
        return dn_fail(err, DN_ERR_DATA, "there are %zu counts, but %zu domes have %zu pairs",
                       count, unit_count, unit_count * (unit_count - 1) / 2);
    for (size_t i = 0; i < count; i++)
        if (!is_count(counts[i]))
            return dn_fail(err, DN_ERR_DATA, "count %zu is %g, not a whole number of pulses", i + 1,
                           counts[i]);
    free(array->measured_counts);
    array->measured_counts = dn_allocate_zeroed(count, sizeof *array->measured_counts);
    if (!array->measured_counts)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        array->measured_counts[i] = (int)counts[i];
    return DN_OK;
}

/* Keeps the entries above the diagonal. Those below it must be equal to them, or 0. */
static dn_status extract_upper_triangle(value_table *table, dn_error *err) {
    size_t n = table->row_count;
    for (size_t i = 0; i < n; i++)
        if (table->rows[i].width != n)
            return dn_fail(err, DN_ERR_DATA,
                           "line %zu: has %zu counts, but the matrix has %zu rows; expected one "
                           "line, one column or a square matrix",
                           table->rows[i].line_number, table->rows[i].width, n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            if (table->values[i * n + j] != 0 &&
                (j == i || table->values[i * n + j] != table->values[j * n + i]))
                return dn_fail(err, DN_ERR_DATA,
                               "line %zu: the matrix must be symmetric, with a zero diagonal",
                               table->rows[i].line_number);
    table->count = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t j = i + 1; j < n; j++)
            table->values[table->count++] = table->values[i * n + j];
    return DN_OK;
}

dn_status dn_dome_array_read_counts(dn_dome_array *array, const char *path, dn_error *err) {
    SCOPED_TABLE(table, TABLE_COUNTS);
    DN_TRY(read_table(&table, path, err));
    if (table.row_count > 1 && table.count > table.row_count)
        DN_TRY(dn_prefix_error_path(path, extract_upper_triangle(&table, err), err));
    return dn_prefix_error_path(
        path, dn_dome_array_set_counts(array, table.values, table.count, err), err);
}

void dn_dome_array_clear(dn_dome_array *array) {
    free(array->forces);
    free(array->measured_counts);
    *array = (dn_dome_array){0};
}
