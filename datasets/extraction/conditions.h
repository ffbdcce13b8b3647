/* conditions.h: columns such as a gate voltage or a temperature, which are inputs if they vary. */
#ifndef DN_DATASETS_EXTRACTION_CONDITIONS_H
#define DN_DATASETS_EXTRACTION_CONDITIONS_H

#include "datasets/extraction/role_search.h"

/* Appends the unassigned columns that may be conditions to the inputs. If the signals are already
 * known, only sets has_extra_condition. */
void dn_add_condition_candidates(const dn_role_search *search);

/* Removes the inputs that are constant over `set`. The last `candidate_count` inputs are condition
 * candidates, which are also removed if they vary only by noise or drift. */
void dn_select_conditions(const dn_trace_file *file, size_t candidate_count, dn_traces *set);

/* The range of one input over several traces. */
typedef struct {
    double minimum, maximum;
    double max_trace_span; /* the largest span within one trace */
} dn_input_range;

/* The conditions of files that were read separately. A zeroed struct is empty. */
typedef struct {
    size_t count;
    dn_label labels[DN_MAX_SIGNALS];
    dn_input_range ranges[DN_MAX_SIGNALS];
    size_t file_counts[DN_MAX_SIGNALS];
    double stimulus_span;
} dn_condition_table;

/* Merges the conditions of one file's `set` into `table` by name: its last `candidate_count`
 * inputs, and any other that is a temperature or a transistor's terminal voltage. */
void dn_condition_table_add_file(dn_condition_table *table, const dn_traces *set,
                                 size_t candidate_count);

/* Whether condition `index` varies by more than noise and drift. */
bool dn_condition_table_is_varying(const dn_condition_table *table, size_t index);

#endif
