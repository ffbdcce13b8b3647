/* roles.h: assigning the columns of a table to time, inputs and outputs. */
#ifndef DN_DATASETS_EXTRACTION_ROLES_H
#define DN_DATASETS_EXTRACTION_ROLES_H

#include "datasets/table.h"

typedef struct {
    size_t count;
    dn_column *items[DN_MAX_SIGNALS];
} dn_column_list;

/* Sweeps in adjacent columns: `count` groups of `width` columns, starting at `first_column`. */
typedef struct {
    size_t first_column, width, count;
    size_t reference_group; /* index of the group used for role detection */
} dn_column_groups;

typedef struct {
    dn_trace_kind kind;
    dn_column *trace, *time, *settings[DN_SETTING_COUNT]; /* NULL if there is none */
    dn_column_list inputs, outputs;
    size_t condition_count; /* the last this many inputs are condition candidates */
    dn_column step; /* the parameter of a family as a constant input, if its has_step is set */
    dn_column rest_voltage; /* the constant input of a retention measurement */
    dn_column_groups groups;
    const char *inference_warning; /* describes a role inferred from values, or NULL */
} dn_column_roles;

/* Assigns roles by file->options, then file->known_signals, then declared roles, then names and
 * units, and last by position. Fails if two assignments score equally. */
dn_status dn_find_roles(const dn_trace_file *file, const dn_table *table, dn_column_roles *roles,
                        dn_error *err);
dn_column_role dn_get_column_role(const dn_column_roles *roles, const dn_column *column);

/* Whether `column` is a setting that cannot also be an input. */
bool dn_is_setting_column(const dn_column_roles *roles, const dn_column *column);

/* In column_groups.c. Returns one group if no columns repeat or the options span several. */
dn_column_groups dn_find_column_groups(const dn_trace_file *file, const dn_table *table);
/* Returns the group of column `index`, or SIZE_MAX if all groups share the column. */
size_t dn_get_group_index(const dn_column_groups *groups, size_t index);

#endif
