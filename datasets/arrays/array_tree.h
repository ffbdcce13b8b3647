/* array_tree.h: converting the nested arrays of HDF5, MATLAB, NumPy and TDMS files to tables. */
#ifndef DN_DATASETS_ARRAYS_ARRAY_TREE_H
#define DN_DATASETS_ARRAYS_ARRAY_TREE_H

#include "datasets/table.h"

enum { DN_MAX_GROUP_DEPTH = 32, DN_HDF5_PATH_SIZE = 1024 };

/* The attributes or arrays that may list the names of a matrix's columns. */
#define DN_COLUMN_NAME_KEYS                                                                        \
    "columns column_names col_names colnames labels names header headers fields channels "         \
    "channel_names Columns"
#define DN_MATLAB_OBJECT_REASON "a MATLAB object such as a table; save its columns as arrays"

/* A group or an array. The first node is the root, and is its own parent. */
typedef struct {
    size_t parent, depth;
    char *path;
    const char *name; /* the end of the path */
    dn_sampling_metadata metadata;
    bool is_ordered;         /* the file records its members' creation order */
    bool is_primary_data;    /* marked as the data group, which excludes all other groups */
    uint64_t structure_hash; /* a hash of the names within it */
    size_t signal_count;     /* columns within it, other than time */
    bool is_sweep;           /* it is one of several sibling sweeps */
} dn_tree_node;

/* A column that is not yet assigned to a table. */
typedef struct {
    dn_column column;
    size_t node_index, row_count, insertion_index;
    size_t sweep_number, sweep_count; /* from 1, if its array is a stack of sweeps */
    char *sweep_key;
    bool is_shared; /* by the tables of the sweeps below it */
} dn_tree_leaf;

/* A zeroed struct is empty. */
typedef struct {
    size_t node_count, leaf_count;
    dn_tree_node *nodes;
    dn_tree_leaf *leaves;
    dn_message_list skipped_arrays; /* each with the reason */

} dn_array_tree;

void dn_array_tree_clear(dn_array_tree *tree);
#define DN_SCOPED_ARRAY_TREE(name)                                                                 \
    __attribute__((cleanup(dn_array_tree_clear))) dn_array_tree name = {0}
/* Records that the array of `node` is not read, for a warning. */
void dn_array_tree_skip_array(dn_array_tree *tree, size_t node, const char *reason);
dn_status dn_array_tree_add_node(dn_array_tree *tree, size_t parent, const char *name, size_t *node,
                                 dn_error *err);

/* A vector or matrix of samples. */
typedef struct {
    size_t node_index;
    const char *field_name; /* its name within a compound array, or NULL */
    const char *name;       /* overrides the node's name, or NULL */
    size_t shape[2];        /* the second is 1 for a vector */
    int sample_axis;        /* or -1 to infer it from the shape */
    char **column_names, **units;
    size_t column_name_count, unit_count; /* a single unit applies to all columns */
    dn_column_role role;
    uint64_t object;
    int member_index;
    size_t sweep_number; /* from 1, for an element of a cell or struct array */
    bool is_complex;     /* gives real and imaginary columns, whose member_index is 0 and 1 */
    bool is_timestamp;
} dn_array_descriptor;

/* Finds the first two axes whose length is not 1, with -1 for an absent one. Returns false if there
 * are more. */
bool dn_find_matrix_axes(int rank, const size_t *lengths, int axes[2]);
/* Sets array->shape from those axes. Returns false if the array is empty, or is skipped because it
 * has more. */
bool dn_array_tree_set_shape(dn_array_tree *tree, dn_array_descriptor *array, int rank,
                             const size_t *lengths);
/* Also sets the sample axis, if one axis has `count` elements. */
void dn_array_set_column_names(dn_array_descriptor *array, char **names, size_t count);

dn_status dn_array_tree_add_array(dn_array_tree *tree, const dn_array_descriptor *array,
                                  dn_error *err);

/* Adds a table to `file` for each sweep and row count, in numeric order, and extracts their traces.
 * `load_column` and `source` become those of `file` for that time. */
dn_status dn_array_tree_extract_traces(dn_array_tree *tree, dn_trace_file *file,
                                       dn_status (*load_column)(const dn_trace_file *, dn_column *,
                                                                size_t, dn_error *),
                                       void *source, dn_traces *set, dn_error *err);

#endif
