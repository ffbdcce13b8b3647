/* roles.c: the columns selected by the options, and detection of the time and trace columns. */
#include "datasets/extraction/date_numbers.h"
#include "datasets/extraction/families.h"
#include "datasets/extraction/measurement.h"
#include "datasets/extraction/signal_roles.h"
#include "dynode/error.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static dn_status select_column(const dn_role_search *search, const char *selector,
                               dn_column **out) {
    int match_score = 0;
    dn_column *found = dn_find_column(search->table, selector, &match_score);
    const dn_column_groups *groups = &search->roles->groups;
    if (match_score < 0 &&
        dn_get_group_index(groups, (size_t)(found - search->table->columns)) == 0) {
        /* The name occurs in every group; it must be unique within the reference group. */
        const dn_table group = {.column_count = groups->width,
                                .columns = search->table->columns + groups->first_column +
                                           groups->reference_group * groups->width};
        if (group.columns + group.column_count <=
            search->table->columns + search->table->column_count)
            found = dn_find_column(&group, selector, &match_score);
    }
    if (match_score <= 0)
        return dn_fail(search->err, DN_ERR_DATA, "%s '%s'; choose by name or by number from %s",
                       match_score < 0 ? "several columns are named" : "there is no column",
                       selector, dn_format_column_list(search, NULL).text);
    if (dn_get_column_role(search->roles, found) != DN_ROLE_NONE)
        return dn_fail(search->err, DN_ERR_ARG, "column '%s' is chosen twice",
                       dn_column_get_name(found));
    *out = found;
    return DN_OK;
}

static dn_status select_columns(const dn_role_search *search, const char *const *selectors,
                                size_t count, dn_column_list *list) {
    dn_column *step = &search->roles->step;
    for (; list->count < count; list->count++)
        if (list == &search->roles->inputs && step->has_step &&
            strcasecmp(selectors[list->count], dn_column_get_name(step)) == 0)
            list->items[list->count] = step;
        else
            DN_TRY(select_column(search, selectors[list->count], &list->items[list->count]));
    return DN_OK;
}

static int score_time(const dn_role_search *search, dn_column *column) {
    int score = dn_score_time_column(column);
    if (!column->numeric_count && column->invalid_text) /* an unknown format must be reported */
        return score > 1;
    const bool is_date = (column->is_timestamp && !column->has_clock) ||
                         dn_is_date_number_column(search->file, search->table, column);
    score = is_date ? DN_TIME_SCORE_UNIT : score;
    if (score < DN_TIME_SCORE_UNIT || score > DN_TIME_SCORE_NAME + 1 ||
        search->table->row_count < 3 || column->invalid_text)
        return 2 * score;
    /* A constant is a setting or the time of the export, and dates must distinguish the rows. */
    const size_t change_count =
        dn_compute_column_statistics(search->file, search->table, column).change_count;
    return change_count > (is_date ? search->table->row_count / 2 : 0) ? 2 * score : 0;
}

/* A column of unknown quantity is time if it advances by the declared sample interval. */
static int score_declared_interval(const dn_role_search *search, dn_column *column) {
    double start = 0, step = 0;
    if (search->table->line_range_count == 0 || *dn_heading_infer_unit(&column->heading) ||
        !dn_sampling_metadata_get_time_axis(&column->metadata, &start, &step))
        return 0;
    dn_column_statistics statistics =
        dn_compute_column_statistics(search->file, search->table, column);
    double mean_interval = statistics.total_increase / (double)(search->table->row_count - 1);
    return fabs(mean_interval - step) < 0.02 * step;
}

/* In a table without names, an increasing first column is time if the second rises and falls. */
static dn_column *infer_time_by_position(const dn_role_search *search) {
    dn_column *first = search->table->columns;
    size_t width =
        search->roles->groups.count > 1 ? search->roles->groups.width : search->table->column_count;
    if (width < 3 || !first->is_unnamed || !dn_is_role_candidate(search, first) ||
        !first[1].numeric_count || !first[2].numeric_count || *first->heading.label.unit)
        return NULL;
    dn_column_statistics time_statistics =
        dn_compute_column_statistics(search->file, search->table, first);
    dn_column_statistics input_statistics =
        dn_compute_column_statistics(search->file, search->table, first + 1);
    bool is_increasing = time_statistics.total_decrease == 0 &&
                         time_statistics.change_count + 1 == search->table->row_count &&
                         time_statistics.minimum >= 0;
    return is_increasing && fmin(input_statistics.total_increase, input_statistics.total_decrease) >
                                (input_statistics.maximum - input_statistics.minimum) / 4
               ? first
               : NULL;
}

static bool have_same_intervals(const dn_role_search *search, dn_column *a, dn_column *b) {
    dn_correlations correlations;
    return dn_are_columns_equal(search->file, search->table, a, b, 0) ||
           (dn_compute_correlations(search->file, search->table, (dn_column *[]){a, b, b},
                                    &correlations) &&
            correlations.direct > 1 - 1e-5 && fabs(correlations.slope - 1) < 1e-2);
}

static dn_status find_time(const dn_role_search *search) {
    const dn_read_options *options = search->file->options;
    bool is_time_specified =
        options->dt > 0 || options->stimulus_frequency > 0 || options->sweep_rate > 0;
    dn_column_list found;
    int best_score = dn_find_best_columns(search, score_time, &found, NULL);
    if (is_time_specified && best_score < 2 * DN_TIME_SCORE_NAME)
        return DN_OK;
    if (best_score == 2)
        found.count = 0; /* an instrument setting, such as a delay */
    if (found.count == 0)
        dn_find_best_columns(search, score_declared_interval, &found, NULL);
    for (size_t i = 1; i < found.count; i++)
        if (!have_same_intervals(search, found.items[0], found.items[i]))
            return dn_fail_ambiguous_role(search, &found, DN_ROLE_TIME);
    search->roles->time = found.count ? found.items[0] : infer_time_by_position(search);
    if (search->roles->time && !found.count)
        search->roles->inference_warning =
            "the first column is unnamed and increasing, so it is read as time in seconds; "
            "options.input_columns and options.dt override this";
    return DN_OK;
}

/* A column that changes in half of its rows or more does not number traces. */
static int score_trace(const dn_role_search *search, dn_column *column) {
    int score = column->invalid_text ? 0 : dn_score_trace_column(column);
    bool is_declared = column->role == DN_ROLE_TRACE || strcmp(column->key, "trace") == 0;
    return score && (is_declared ||
                     2 * dn_compute_column_statistics(search->file, search->table, column)
                                 .change_count <
                         search->table->row_count)
               ? score
               : 0;
}

static int score_frequency(const dn_role_search *search, dn_column *column) {
    (void)search;
    return dn_column_has_unit(column, "Hz");
}

dn_status dn_find_roles(const dn_trace_file *file, const dn_table *table, dn_column_roles *roles,
                        dn_error *err) {
    const dn_read_options *options = file->options;
    const dn_role_search search = {file, table, roles, err};
    *roles = (dn_column_roles){.groups = dn_find_column_groups(file, table)};
    dn_find_step_input(&search);
    if (options->time_column)
        DN_TRY(select_column(&search, options->time_column, &roles->time));
    DN_TRY(select_columns(&search, options->input_columns, options->input_count, &roles->inputs));
    DN_TRY(
        select_columns(&search, options->output_columns, options->output_count, &roles->outputs));
    dn_find_setting_columns(&search);
    if (!roles->time)
        DN_TRY(find_time(&search));
    dn_column_list found;
    dn_find_best_columns(&search, score_trace, &found, NULL);
    roles->trace = found.items[0];
    if (options->from_reactance && options->test_frequency == 0) {
        dn_find_best_columns(&search, score_frequency, &found, NULL);
        if (found.count != 1)
            return dn_fail_missing_role(&search, "single frequency",
                                        "specify options.test_frequency");
        roles->settings[DN_SETTING_TEST_FREQUENCY] = found.items[0];
    }
    DN_TRY(dn_find_signal_roles(&search));
    dn_detect_trace_kind(&search);
    return DN_OK;
}
