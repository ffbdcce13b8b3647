/* column_groups.c: detecting sweeps that are stored as repeated groups of adjacent columns. */
#include "datasets/column_names.h"
#include "datasets/extraction/column_heuristics.h"
#include "datasets/extraction/roles.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_SHARED_COLUMNS = 8, /* columns before the first group, such as an index and time */
    MAX_GROUP_WIDTH = 64,
};

size_t dn_get_group_index(const dn_column_groups *groups, size_t index) {
    if (groups->count < 2 || index < groups->first_column)
        return SIZE_MAX;
    size_t group = (index - groups->first_column) / groups->width;
    return group < groups->count ? group : SIZE_MAX;
}

static bool is_spacer(const dn_column *column) { return !column->numeric_count && !*column->key; }

static bool matches_first_group(const dn_table *table, size_t first, size_t width, size_t group) {
    for (size_t i = first; i < first + width; i++) {
        const dn_column *a = &table->columns[i], *b = a + group * width;
        if (i + group * width >= table->column_count) /* the last group needs no spacer */
            return i > first && i + 1 == first + width && is_spacer(a);
        if (a->is_unnamed != b->is_unnamed ||
            !dn_have_same_stem(dn_column_get_name(a), dn_column_get_name(b)) ||
            strcmp(a->heading.label.unit, b->heading.label.unit) != 0)
            return false;
    }
    return true;
}

/* V1, I1, V2, I2 may be two terminals of one device, so numbered names need more evidence: a sweep
 * marker in the name, a time column per group, or equal first columns. */
static bool are_groups_sweeps(const dn_trace_file *file, const dn_table *table,
                              const dn_column_groups *groups) {
    dn_column *first = &table->columns[groups->first_column], *next = first + groups->width;
    if (first->has_step && next->has_step)
        return first->step != next->step;
    if (first->location.object != next->location.object) /* arrays are grouped by path */
        return false;
    bool has_same_names = true, has_sweep_marker = false, has_time_column = false;
    for (size_t i = 0;
         i < groups->width && groups->first_column + groups->width + i < table->column_count; i++) {
        const char *name = dn_column_get_name(&next[i]), *bracket = strrchr(name, '(');
        has_same_names &= strcmp(dn_column_get_name(&first[i]), name) == 0;
        has_time_column |= dn_score_time_column(&first[i]) >= DN_TIME_SCORE_NAME;
        has_sweep_marker |=
            next[i].has_step || strpbrk(name, "=#@") || strstr(name, ".1") ||
            (bracket && !bracket[1 + strspn(bracket + 1, "0123456789)")] && bracket > name + 1) ||
            dn_contains_word(name, "trace sweep cycle run trial repeat scan curve loop device");
        if (dn_is_channel_name(name) && !has_sweep_marker)
            return false;
    }
    if (first->is_unnamed)
        return groups->width > 1 && groups->first_column == 0 && table->row_count > 2 &&
               dn_compute_column_statistics(file, table, first).change_count > 0 &&
               (is_spacer(next - 1) || dn_are_columns_equal(file, table, first, next, 0));
    if (groups->width == 1) { /* names that alternate belong to two signals */
        /* The headings of a curve family next to its voltage may be parameter values. */
        has_sweep_marker |= groups->first_column > 0 && dn_column_has_unit(first - 1, "V") &&
                            !dn_is_channel_name(dn_column_get_name(first - 1)) &&
                            !isdigit((unsigned char)*dn_column_get_name(first - 1)) &&
                            strspn(dn_column_get_name(first), "-0123456789") > 0;
        bool is_uniform = groups->count < 3 ||
                          strcmp(dn_column_get_name(first), dn_column_get_name(next + 1)) == 0;
        return groups->first_column > 0 &&
               (has_same_names ? is_uniform && first->heading.divisor == next->heading.divisor &&
                                     dn_score_output_column(first)
                               : has_sweep_marker);
    }
    if (has_same_names || has_sweep_marker || has_time_column)
        return true;
    dn_column_statistics statistics = dn_compute_column_statistics(file, table, first);
    return statistics.change_count > 0 &&
           dn_are_columns_equal(file, table, first, next,
                                0.01 * (statistics.maximum - statistics.minimum));
}

/* Makes the group of the selected columns the reference. Returns false if they span several. */
static bool select_reference_group(const dn_table *table, const char *const *selectors,
                                   size_t count, dn_column_groups *groups, bool *is_selected) {
    for (size_t i = 0; i < count && selectors[i]; i++) {
        int match_score = 0;
        const dn_column *column = dn_find_column(table, selectors[i], &match_score);
        size_t group = match_score > 0
                           ? dn_get_group_index(groups, (size_t)(column - table->columns))
                           : SIZE_MAX;
        if (group == SIZE_MAX)
            continue;
        if (*is_selected && group != groups->reference_group)
            return false;
        groups->reference_group = group;
        *is_selected = true;
    }
    return true;
}

dn_column_groups dn_find_column_groups(const dn_trace_file *file, const dn_table *table) {
    const dn_read_options *options = file->options;
    const dn_column_groups single_group = {.count = 1};
    for (size_t first = 0; first <= MAX_SHARED_COLUMNS && first < table->column_count; first++) {
        if (!table->columns[first].numeric_count || table->columns[first].role != DN_ROLE_NONE)
            continue;
        for (size_t width = 1;
             width <= MAX_GROUP_WIDTH && first + 2 * width <= table->column_count + 1; width++) {
            dn_column_groups groups = {first, width, 1, 0};
            while (matches_first_group(table, first, width, groups.count))
                groups.count++;
            size_t end = first + groups.count * width;
            bool spans_table = table->columns[first].is_unnamed
                                   ? end + 1 >= table->column_count
                                   : end + width > table->column_count || width > 1 ||
                                         table->columns[first].has_step;
            if (groups.count < 2 || !spans_table || !are_groups_sweeps(file, table, &groups))
                continue;
            bool is_selected = false;
            bool is_within_one_group =
                select_reference_group(table, &options->time_column, 1, &groups, &is_selected) &&
                select_reference_group(table, options->input_columns, options->input_count, &groups,
                                       &is_selected) &&
                select_reference_group(table, options->output_columns, options->output_count,
                                       &groups, &is_selected);
            return is_within_one_group ? groups : single_group;
        }
    }
    return single_group;
}
