/* role_search.h: the context of role detection, and scoring of the unassigned columns. */
#ifndef DN_DATASETS_EXTRACTION_ROLE_SEARCH_H
#define DN_DATASETS_EXTRACTION_ROLE_SEARCH_H

#include "datasets/extraction/column_heuristics.h"
#include "datasets/extraction/roles.h"

typedef struct {
    const dn_trace_file *file;
    const dn_table *table;
    dn_column_roles *roles;
    dn_error *err;
} dn_role_search;

bool dn_is_in_reference_group(const dn_role_search *search, const dn_column *column);

/* Whether role detection may assign a role to `column`. */
bool dn_is_role_candidate(const dn_role_search *search, const dn_column *column);

/* Lists the candidates with the highest positive score, and returns that score. *tie_count
 * (optional) receives their number, which may exceed the capacity of `out`. */
typedef int dn_column_scorer(const dn_role_search *search, dn_column *column);
int dn_find_best_columns(const dn_role_search *search, dn_column_scorer *score_column,
                         dn_column_list *out, size_t *tie_count);

/* Return an error that lists `candidates`, or all columns. */
dn_status dn_fail_ambiguous_role(const dn_role_search *search, const dn_column_list *candidates,
                                 dn_column_role role);
dn_status dn_fail_missing_role(const dn_role_search *search, const char *role, const char *advice);

/* Lists the selectors of `columns`, or of all columns if it is NULL. */
dn_message_list dn_format_column_list(const dn_role_search *search, const dn_column_list *columns);

#endif
