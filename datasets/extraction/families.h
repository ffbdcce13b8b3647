/* families.h: families of curves side by side, whose headings carry the value of a parameter. */
#ifndef DN_DATASETS_EXTRACTION_FAMILIES_H
#define DN_DATASETS_EXTRACTION_FAMILIES_H

#include "datasets/extraction/role_search.h"

/* If the headings have different values of one parameter, moves these from the columns' names to
 * their step members. Otherwise stores any setting in a heading as the column's metadata. */
void dn_extract_step_values(dn_table *table);

/* Returns the step's value in `group`, or NaN if it has none. */
double dn_get_group_step(const dn_table *table, const dn_column_groups *groups, size_t group);

/* Sets roles->step if the table is a family whose parameter acts on the device. */
void dn_find_step_input(const dn_role_search *search);

#endif
