/* date_numbers.h: time columns that have no unit and are not in seconds. */
#ifndef DN_DATASETS_EXTRACTION_DATE_NUMBERS_H
#define DN_DATASETS_EXTRACTION_DATE_NUMBERS_H

#include "datasets/extraction/column_heuristics.h"

/* Whether the column is named as a date, and its numbers encode dates. */
bool dn_is_date_number_column(const dn_trace_file *file, const dn_table *table, dn_column *column);

/* If the first `count` values of the loaded column `time` encode dates, converts them to elapsed
 * seconds with a warning. */
void dn_convert_date_numbers(const dn_trace_file *file, const dn_table *table, dn_column *time,
                             size_t count);

#endif
