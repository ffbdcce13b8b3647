/* table_selection.c: distinguishing data from summaries and metadata, and matching tables. */
#include "datasets/extraction/table_selection.h"

#include "datasets/column_names.h"
#include "datasets/extraction/column_heuristics.h"
#include "dynode/error.h"
#include "dynode/util/memory.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MAX_LAYOUTS = 256 };

static bool are_columns_alike(const dn_column *a, const dn_column *b) {
    return dn_have_same_stem(dn_column_get_name(a), dn_column_get_name(b)) &&
           a->is_excluded == b->is_excluded &&
           strcmp(a->heading.label.unit, b->heading.label.unit) == 0;
}

static bool have_same_layout(const dn_table *a, const dn_table *b) {
    for (size_t i = 0; a->column_count == b->column_count && i < a->column_count; i++)
        if (!are_columns_alike(&a->columns[i], &b->columns[i]) ||
            (a->columns[i].is_unnamed &&
             !a->columns[i].numeric_count != !b->columns[i].numeric_count))
            return false;
    return a->column_count == b->column_count;
}

/* options->table_name is a group's path, a sheet's name or the first data line of a block. */
static bool is_table_selected(const dn_trace_file *file, const dn_table *table) {
    static const char *const affixes[][2] = {{"", ""}, {"/", ""}, {"line ", ""}, {"sheet ", ","}};
    const char *table_name = file->options->table_name;
    for (size_t i = 0; table_name && i < DN_ARRAY_LENGTH(affixes); i++) {
        char prefix[DN_SOURCE_SIZE];
        snprintf(prefix, sizeof prefix, "%s%s%s", affixes[i][0], table_name, affixes[i][1]);
        size_t length = strlen(prefix);
        if (strncasecmp(table->name, prefix, length) == 0 && strchr("/ ", table->name[length]))
            return true;
    }
    return !table_name;
}

static size_t count_matching_selectors(const dn_table *table, const char *const *selectors,
                                       size_t count) {
    size_t match_count = 0;
    for (size_t i = 0; i < count && selectors[i]; i++) {
        int match_score = 0;
        dn_find_column(table, selectors[i], &match_score);
        match_count += match_score != 0;
    }
    return match_count;
}

/* The weight is highest if the table has the selected columns, then an input and an output. */
static double compute_row_weight(const dn_trace_file *file, const dn_table *table) {
    const dn_read_options *options = file->options;
    size_t numeric_count = 0,
           selected_count =
               count_matching_selectors(table, &options->time_column, 1) +
               count_matching_selectors(table, options->input_columns, options->input_count) +
               count_matching_selectors(table, options->output_columns, options->output_count);
    bool has_output = false, has_input = false, has_names = false;
    for (const dn_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (!column->numeric_count || column->is_excluded)
            continue;
        numeric_count++;
        has_names |= !column->is_unnamed;
        has_output |= dn_score_output_column(column) > 0;
        has_input |=
            dn_column_has_unit(column, "V") || dn_score_time_column(column) >= DN_TIME_SCORE_NAME;
    }
    bool is_metadata_list =
        table->columns->invalid_text && !table->columns->numeric_count && !has_output && !has_input;
    return (1 + 1e12 * (double)selected_count) *
           (numeric_count > 1 ? 1
            : numeric_count   ? 0.02
                              : 1e-6) *
           (has_names ? 2 : 1) * (has_output ? 4 : 1) * (has_input ? 4 : 1) *
           (is_metadata_list ? 0.1 : 1);
}

typedef struct {
    dn_table *first_table;
    double score;
} table_layout;

static dn_status fail_table_selection(const dn_trace_file *file, const table_layout *layouts,
                                      size_t count, double min_score, dn_error *err) {
    dn_message_list list = {0};
    for (size_t i = 0; i < (count ? count : file->table_count); i++) {
        const dn_table *table = count ? layouts[i].first_table : &file->tables[i];
        if (!count || layouts[i].score >= min_score)
            dn_message_list_add(&list, "'%s' (%zu rows of %s to %s)", table->name, table->row_count,
                                dn_column_get_name(table->columns),
                                dn_column_get_name(&table->columns[table->column_count - 1]));
    }
    if (count == 0)
        return dn_fail(err, DN_ERR_DATA, "there is no table '%s' among %s",
                       file->options->table_name, list.text);
    return dn_fail(err, DN_ERR_DATA, "the data could be any of %s; choose with options.table_name",
                   list.text);
}

/* Whether the named columns of one table are all in the other. */
static bool have_nested_columns(const dn_table *a, const dn_table *b) {
    size_t shared_count = 0,
           min_count = a->column_count < b->column_count ? a->column_count : b->column_count;
    for (size_t i = 0; i < a->column_count; i++)
        for (size_t k = 0; k < b->column_count; k++)
            if (!a->columns[i].is_unnamed && are_columns_alike(&a->columns[i], &b->columns[k])) {
                shared_count++;
                break;
            }
    return shared_count >= min_count;
}

dn_status dn_select_reference_table(const dn_trace_file *file, dn_table **out, dn_error *err) {
    table_layout layouts[MAX_LAYOUTS];
    size_t count = 0, best = 0;
    for (dn_table *table = file->tables; table < file->tables + file->table_count; table++) {
        if (!is_table_selected(file, table))
            continue;
        size_t k = 0, worst = 0;
        for (; k < count && !have_same_layout(layouts[k].first_table, table); k++)
            worst = layouts[k].score < layouts[worst].score ? k : worst;
        double score = compute_row_weight(file, table) * (double)table->row_count;
        if (k == count) {
            k = count < MAX_LAYOUTS ? count++ : worst;
            layouts[k] = (table_layout){table, 0};
        } else if (score > 1e6 * layouts[k].score) { /* only this table matches the selectors */
            layouts[k].first_table = table;
        }
        layouts[k].score += score;
        best = layouts[k].score > layouts[best].score ? k : best;
    }
    if (count == 0)
        return fail_table_selection(file, layouts, 0, 0, err);
    double ambiguity_threshold = layouts[best].score / 2;
    for (size_t k = 0; k < count; k++)
        if (k != best && layouts[k].score > ambiguity_threshold &&
            !have_nested_columns(layouts[best].first_table, layouts[k].first_table))
            return fail_table_selection(file, layouts, count, ambiguity_threshold, err);
    *out = layouts[best].first_table;
    return DN_OK;
}

static bool transfer_role(const dn_table *reference, const dn_table *table, bool by_position,
                          dn_column **role) {
    const dn_column *original = *role;
    if (!original || original->is_constant)
        return true;
    size_t match_count = 0;
    if (by_position) {
        *role = &table->columns[original - reference->columns];
        return true;
    }
    for (dn_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (original->is_unnamed || !are_columns_alike(original, column))
            continue;
        *role = column;
        match_count++;
        if (strcmp(dn_column_get_name(original), dn_column_get_name(column)) == 0)
            return true;
    }
    return match_count == 1;
}

/* An absolute path in output_columns selects one dataset, not its namesakes in other groups. */
static bool is_excluded_by_path(const dn_trace_file *file, const dn_table *table) {
    const dn_read_options *options = file->options;
    return options->output_count > 0 && *options->output_columns[0] == '/' &&
           count_matching_selectors(table, options->output_columns, 1) == 0;
}

bool dn_transfer_roles(const dn_trace_file *file, const dn_table *reference, const dn_table *table,
                       dn_column_roles *roles) {
    bool by_position = have_same_layout(reference, table);
    if (!is_table_selected(file, table) || is_excluded_by_path(file, table) ||
        (!by_position && !have_nested_columns(reference, table)))
        return false;
    bool is_complete = transfer_role(reference, table, by_position, &roles->time);
    for (size_t i = 0; i < DN_SETTING_COUNT; i++)
        if (!transfer_role(reference, table, by_position, &roles->settings[i])) {
            roles->settings[i] = NULL;
            is_complete &= i != DN_SETTING_TEST_FREQUENCY;
        }
    if (!transfer_role(reference, table, by_position, &roles->trace))
        roles->trace = NULL;
    for (size_t i = 0; i < roles->inputs.count; i++)
        is_complete &= transfer_role(reference, table, by_position, &roles->inputs.items[i]);
    for (size_t i = 0; i < roles->outputs.count; i++)
        is_complete &= transfer_role(reference, table, by_position, &roles->outputs.items[i]);
    if (!by_position)
        roles->groups = dn_find_column_groups(file, table);
    /* One or two rows with the same names in another layout are a summary. */
    return is_complete &&
           (by_position || (table->row_count > 2 && roles->groups.reference_group == 0));
}

dn_status dn_check_skipped_table(const dn_table *reference, const dn_table *table, dn_error *err) {
    if (reference->line_range_count > 0 || strcmp(reference->name, table->name) != 0 ||
        2 * table->row_count < reference->row_count || table->row_count > 2 * reference->row_count)
        return DN_OK;
    for (const dn_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        const char *unit = dn_heading_infer_unit(&column->heading);
        bool is_required = !column->is_excluded &&
                           (table->column_count == 1 || dn_matches_letters(unit, "s V A F"));
        for (size_t i = 0; is_required && *unit && i < reference->column_count; i++)
            is_required = !dn_column_has_unit(&reference->columns[i], unit);
        if (is_required && (*unit || reference->column_count < 3))
            return dn_fail(err, DN_ERR_DATA, "%s has %zu samples and %s has %zu", column->key,
                           table->row_count, reference->columns->key, reference->row_count);
    }
    return DN_OK;
}
