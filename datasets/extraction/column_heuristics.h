/* column_heuristics.h: scoring a column for each role by its name, unit and values. */
#ifndef DN_DATASETS_EXTRACTION_COLUMN_HEURISTICS_H
#define DN_DATASETS_EXTRACTION_COLUMN_HEURISTICS_H

#include "datasets/name_classes.h"
#include "datasets/table.h"

/* Returns the column that best matches `selector`: a name, number or path. *match_score is 0 if
 * there is none, and negative if several match equally. */
dn_column *dn_find_column(const dn_table *table, const char *selector, int *match_score);

/* Applies options->unit_overrides to the columns that are not yet converted to SI. */
dn_status dn_apply_unit_overrides(const dn_trace_file *file, dn_table *table, dn_error *err);

bool dn_column_has_unit(const dn_column *column, const char *unit);
bool dn_column_has_class(const dn_column *column, dn_name_class name_class);
bool dn_is_counter_column(const dn_table *table, const dn_column *column);
bool dn_has_input_name(const dn_column *column);
/* Whether the column is an instrument setting, limit or statistic, such as "Current range". */
bool dn_is_auxiliary_column(const dn_column *column);

/* Whether the name shows that it was computed from other columns, as by a filter or a formula. */
bool dn_is_processed_column(const dn_column *column);

/* Score a column for a role by its heading; 0 means unsuitable. */
enum { DN_TIME_SCORE_UNIT = 2, DN_TIME_SCORE_NAME = 4 };
int dn_score_time_column(const dn_column *column);
int dn_score_trace_column(const dn_column *column);
enum { DN_OUTPUT_SCORE_DECLARED = 1000 };
int dn_score_output_column(const dn_column *column);

/* Statistics of a column's values; all zero if they cannot be loaded. */
typedef struct {
    double minimum, maximum;
    double total_increase, total_decrease; /* summed over all steps */
    size_t change_count;                   /* of nonzero steps */
} dn_column_statistics;
dn_column_statistics dn_compute_column_statistics(const dn_trace_file *file, const dn_table *table,
                                                  dn_column *column);

/* A signal is steady if its span is below this fraction of its magnitude or the stimulus span. */
#define DN_STEADY_FRACTION 0.02
bool dn_is_steady(dn_column_statistics statistics);

/* Whether `a` and `b` differ by at most `tolerance` in every row. */
bool dn_are_columns_equal(const dn_trace_file *file, const dn_table *table, dn_column *a,
                          dn_column *b, double tolerance);

/* Of three columns. A member is NaN if it is undefined. */
typedef struct {
    double direct, slope; /* of the second against the first */
    double partial;       /* between the second and third, without their dependence on the first */
} dn_correlations;

/* Returns false if there are too few rows to tell. */
bool dn_compute_correlations(const dn_trace_file *file, const dn_table *table,
                             dn_column *const columns[3], dn_correlations *out);

/* Whether `b` is `a` with a positive scale and an offset, as after a conversion of units. */
bool dn_is_linear_copy(const dn_trace_file *file, const dn_table *table, dn_column *a,
                       dn_column *b);

/* Whether the column takes a few exact levels, as a programmed stimulus does. */
bool dn_has_discrete_levels(const dn_trace_file *file, const dn_table *table, dn_column *column);

#endif
