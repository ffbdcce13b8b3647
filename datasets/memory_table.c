/* memory_table.c: the reader for columns that are already in memory. */
#include "dynode/memory_table.h"

#include "base/c_locale.h"
#include "datasets/error_context.h"
#include "datasets/extraction/conditions.h"
#include "datasets/extraction/preprocess.h"
#include "datasets/formats.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static dn_status copy_column(const dn_trace_file *file, dn_column *column, size_t row_count,
                             dn_error *err) {
    const dn_memory_table *table = (const dn_memory_table *)file->source + column->location.object;
    DN_TRY(dn_column_allocate(column, row_count, err));
    memcpy(column->values, table->columns[column->location.column_index],
           row_count * sizeof(double));
    return DN_OK;
}

static dn_status add_table(dn_trace_file *file, size_t index, dn_error *err) {
    const dn_memory_table *source = (const dn_memory_table *)file->source + index;
    if (source->column_count == 0 || source->row_count == 0 || source->row_count > DN_MAX_ROWS)
        return dn_fail(err, DN_ERR_DATA,
                       "table %zu has %zu numeric columns and %zu rows; it needs at least one "
                       "column and 1 to %d rows",
                       index, source->column_count, source->row_count, DN_MAX_ROWS);
    char name[DN_NAME_SIZE];
    snprintf(name, sizeof name, "table %zu", index);
    dn_table *table;
    DN_TRY(dn_trace_file_add_table(file, name, &table, err));
    table->row_count = source->row_count;
    for (size_t i = 0; i < source->column_count; i++) {
        dn_column column = {.heading = dn_parse_heading(source->headings[i]),
                            .key = strdup(source->headings[i]),
                            .location = {.object = index, .column_index = i}};
        for (size_t row = 0; row < source->row_count; row++)
            column.numeric_count += !isnan(source->columns[i][row]);
        DN_TRY(dn_table_add_column(file, table, column, err));
    }
    return DN_OK;
}

static dn_status read_tables(dn_trace_file *file, size_t table_count, dn_traces *set,
                             dn_error *err) {
    for (size_t i = 0; i < table_count; i++)
        DN_TRY(add_table(file, i, err));
    DN_TRY(dn_extract_traces(file, set, err));
    if (file->conditions)
        dn_select_conditions(file, file->conditions->candidate_count, set);
    return DN_OK;
}

dn_status dn_traces_read_memory(const char *source, const dn_memory_table *tables,
                                size_t table_count, const dn_read_options *options, dn_traces *set,
                                dn_error *err) {
    DN_SCOPED_C_LOCALE;
    const dn_read_options defaults = {0};
    options = options ? options : &defaults;
    DN_TRY(dn_validate_read_options(options, err));
    if (table_count == 0 || set->count > 0)
        return dn_fail(err, DN_ERR_ARG,
                       "%s: requires at least one table and an empty set; got table_count=%zu and "
                       "%zu traces",
                       source, table_count, set->count);
    const bool are_inputs_fixed = options->condition_policy == DN_CONDITIONS_IGNORE ||
                                  options->input_count || options->expected_signals ||
                                  options->shunt_resistance > 0;
    dn_condition_search search = {0};
    dn_trace_file file = {.path = source,
                          .options = options,
                          .known_signals = options->expected_signals,
                          .load_column = copy_column,
                          .source = (void *)tables,
                          .conditions = are_inputs_fixed ? NULL : &search};
    const dn_status status = read_tables(&file, table_count, set, err);
    dn_trace_file_clear(&file);
    return dn_prefix_error_path(source, status, err);
}

double dn_parse_label(const char *heading, dn_label *label) {
    DN_SCOPED_C_LOCALE;
    const dn_heading parsed = dn_parse_heading(heading);
    *label = parsed.label;
    return parsed.multiplier / parsed.divisor;
}
