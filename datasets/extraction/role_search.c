/* role_search.c: finding and scoring role candidates, and errors that list them. */
#include "datasets/extraction/role_search.h"

#include "datasets/column_names.h"
#include "dynode/error.h"

#include <string.h>

static bool contains_column(const dn_column_list *list, const dn_column *column) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == column)
            return true;
    return false;
}

dn_column_role dn_get_column_role(const dn_column_roles *roles, const dn_column *column) {
    if (column == roles->trace || column == roles->time)
        return column == roles->time ? DN_ROLE_TIME : DN_ROLE_TRACE;
    if (contains_column(&roles->inputs, column))
        return DN_ROLE_INPUT;
    return contains_column(&roles->outputs, column) ? DN_ROLE_OUTPUT : DN_ROLE_NONE;
}

bool dn_is_setting_column(const dn_column_roles *roles, const dn_column *column) {
    for (size_t i = 0; i < DN_SETTING_COUNT; i++)
        if (column == roles->settings[i] && i != DN_SETTING_DRAIN_BIAS)
            return true;
    return false;
}

bool dn_is_in_reference_group(const dn_role_search *search, const dn_column *column) {
    size_t group =
        dn_get_group_index(&search->roles->groups, (size_t)(column - search->table->columns));
    return group == SIZE_MAX || group == search->roles->groups.reference_group;
}

/* A column with a signal's heading is a candidate even without numbers, so that errors name it. */
bool dn_is_role_candidate(const dn_role_search *search, const dn_column *column) {
    const char *name = dn_column_get_name(column);
    bool is_sparse = column->is_unnamed && search->roles->groups.count < 2 &&
                     2 * column->numeric_count <= search->table->row_count;
    bool has_signal_heading =
        !column->is_unnamed &&
        (*column->heading.label.unit || dn_matches_letters(name, "time t voltage v current i") ||
         (column->invalid_text && strpbrk(column->invalid_text, "0123456789") &&
          dn_score_time_column(column) >= DN_TIME_SCORE_NAME));
    return dn_get_column_role(search->roles, column) == DN_ROLE_NONE &&
           dn_is_in_reference_group(search, column) && !column->is_excluded &&
           !column->is_discarded && !dn_is_setting_column(search->roles, column) &&
           ((column->numeric_count > 0 && !is_sparse) || has_signal_heading) &&
           !dn_is_counter_column(search->table, column);
}

int dn_find_best_columns(const dn_role_search *search, dn_column_scorer *score_column,
                         dn_column_list *out, size_t *tie_count) {
    dn_column_list list = {0};
    size_t found_count = 0;
    int best_score = 0;
    for (size_t i = 0; i < search->table->column_count; i++) {
        dn_column *column = &search->table->columns[i];
        int score = dn_is_role_candidate(search, column) ? score_column(search, column) : 0;
        if (score > best_score) {
            best_score = score;
            found_count = list.count = 0;
        }
        if (score > 0 && score == best_score && found_count++ < DN_MAX_SIGNALS)
            list.items[list.count++] = column;
    }
    *out = list;
    if (tie_count)
        *tie_count = found_count;
    return best_score;
}

dn_message_list dn_format_column_list(const dn_role_search *search, const dn_column_list *columns) {
    dn_message_list list = {0};
    for (const dn_column *column = search->table->columns;
         column < search->table->columns + search->table->column_count; column++)
        if (columns ? contains_column(columns, column) : column->numeric_count || *column->key)
            dn_message_list_add(&list, "'%.120s'", dn_column_get_selector(column));
    return list;
}

dn_status dn_fail_ambiguous_role(const dn_role_search *search, const dn_column_list *candidates,
                                 dn_column_role role) {
    const char *name = dn_get_role_name(role);
    return dn_fail(search->err, DN_ERR_DATA,
                   "the %s could be any of %s; choose with options.%s_column%s", name,
                   dn_format_column_list(search, candidates).text, name,
                   role == DN_ROLE_TIME ? "" : "s");
}

dn_status dn_fail_missing_role(const dn_role_search *search, const char *role, const char *advice) {
    return dn_fail(search->err, DN_ERR_DATA, "no %s column among %s; %s", role,
                   dn_format_column_list(search, NULL).text, advice);
}
