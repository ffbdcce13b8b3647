/* array_tree.c: building the tree, and splitting each array into columns. */
#include "datasets/arrays/array_tree.h"

#include "datasets/column_names.h"
#include "dynode/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void dn_array_tree_clear(dn_array_tree *tree) {
    for (size_t i = 0; i < tree->node_count; i++)
        free(tree->nodes[i].path);
    for (size_t i = 0; i < tree->leaf_count; i++) {
        free(tree->leaves[i].column.key);
        free(tree->leaves[i].sweep_key);
    }
    free(tree->nodes);
    free(tree->leaves);
}

dn_status dn_array_tree_add_node(dn_array_tree *tree, size_t parent, const char *name, size_t *node,
                                 dn_error *err) {
    bool is_root = tree->node_count == 0;
    const char *parent_path = is_root ? "" : tree->nodes[parent].path;
    dn_tree_node new_node = {.parent = parent,
                             .depth = is_root ? 0 : tree->nodes[parent].depth + 1};
    if (tree->node_count == DN_MAX_FILE_COLUMNS || new_node.depth > DN_MAX_GROUP_DEPTH ||
        strlen(parent_path) + strlen(name) + 2 > DN_HDF5_PATH_SIZE)
        return dn_fail(
            err, DN_ERR_DATA,
            "the file exceeds the limit of %d members, %d levels of groups or %d bytes in a path",
            DN_MAX_FILE_COLUMNS, DN_MAX_GROUP_DEPTH, DN_HDF5_PATH_SIZE);
    if (!dn_grow_array(&tree->nodes, tree->node_count, sizeof new_node) ||
        asprintf(&new_node.path, "%s%s%s", parent_path, is_root ? "" : "/", name) < 0)
        return dn_fail_out_of_memory(err);
    new_node.name = new_node.path + strlen(new_node.path) - strlen(name);
    new_node.is_primary_data = !is_root && tree->nodes[parent].is_primary_data;
    *node = tree->node_count++;
    tree->nodes[*node] = new_node;
    return DN_OK;
}

void dn_array_tree_skip_array(dn_array_tree *tree, size_t node, const char *reason) {
    const dn_tree_node *array = &tree->nodes[node];
    dn_message_list_add(&tree->skipped_arrays, "%s (%s)", *array->name ? array->path : "a variable",
                        reason);
}

bool dn_find_matrix_axes(int rank, const size_t *lengths, int axes[2]) {
    int count = 0;
    axes[0] = axes[1] = -1;
    for (int i = 0; i < rank; i++) {
        if (lengths[i] == 1)
            continue;
        if (count == 2)
            return false;
        axes[count++] = i;
    }
    axes[0] = count == 0 && rank > 0 ? 0 : axes[0];
    return true;
}

bool dn_array_tree_set_shape(dn_array_tree *tree, dn_array_descriptor *array, int rank,
                             const size_t *lengths) {
    int axes[2];
    for (int i = 0; i < rank; i++)
        if (lengths[i] == 0)
            return false;
    if (!dn_find_matrix_axes(rank, lengths, axes)) {
        dn_array_tree_skip_array(tree, array->node_index, "more than two dimensions");
        return false;
    }
    for (int i = 0; i < 2; i++)
        array->shape[i] = axes[i] < 0 ? 1 : lengths[axes[i]];
    return true;
}

void dn_array_set_column_names(dn_array_descriptor *array, char **names, size_t count) {
    array->column_names = names;
    array->column_name_count = count;
    if (count == array->shape[0] || count == array->shape[1])
        array->sample_axis = count != array->shape[1];
}

/* An array named "data" takes the name of its group. */
static const char *get_array_name(const dn_array_tree *tree, const dn_array_descriptor *array) {
    const dn_tree_node *node = &tree->nodes[array->node_index];
    if (array->name || array->field_name)
        return array->name ? array->name : array->field_name;
    bool is_generic = dn_is_word_in_list(node->name, strlen(node->name), "data value values");
    return is_generic && node->depth > 1 ? tree->nodes[node->parent].name : node->name;
}

/* Samples run along the longer axis, unless only the other has the length of a time array. */
static int infer_sample_axis(const dn_array_tree *tree, const dn_array_descriptor *array) {
    enum { MAX_SEARCHED_LEAVES = 64 };
    if (array->sample_axis >= 0)
        return array->sample_axis;
    int longer_axis = array->shape[1] > array->shape[0];
    int axis = longer_axis;
    for (size_t i = tree->leaf_count; i-- > 0 && i + MAX_SEARCHED_LEAVES >= tree->leaf_count;) {
        const dn_tree_leaf *leaf = &tree->leaves[i];
        if (strcmp(dn_heading_infer_unit(&leaf->column.heading), "s") != 0)
            continue;
        if (leaf->row_count == array->shape[longer_axis])
            return longer_axis;
        axis = leaf->row_count == array->shape[!longer_axis] && leaf->row_count > 1 ? !longer_axis
                                                                                    : axis;
    }
    return axis;
}

static dn_status add_leaf(dn_array_tree *tree, dn_tree_leaf leaf, const char *suffix,
                          dn_error *err) {
    if (tree->leaf_count == DN_MAX_FILE_COLUMNS)
        return dn_fail(err, DN_ERR_DATA, "the file exceeds the limit of %d columns",
                       DN_MAX_FILE_COLUMNS);
    if (!dn_grow_array(&tree->leaves, tree->leaf_count, sizeof leaf) ||
        asprintf(&leaf.column.key, "%s%s%s", tree->nodes[leaf.node_index].path, *suffix ? ":" : "",
                 suffix) < 0)
        return dn_fail_out_of_memory(err);
    leaf.insertion_index = tree->leaf_count;
    tree->leaves[tree->leaf_count++] = leaf;
    return DN_OK;
}

/* Neither part is the measured signal by default, so both are read only if an option selects them.
 */
static dn_status add_complex_leaves(dn_array_tree *tree, dn_tree_leaf leaf, const char *suffix,
                                    dn_error *err) {
    static const char *const part_names[] = {"real", "imag"};
    const dn_label label = leaf.column.heading.label;
    leaf.column.is_excluded = true;
    for (int part = 0; part < 2; part++) {
        char part_suffix[2 * DN_NAME_SIZE];
        snprintf(part_suffix, sizeof part_suffix, "%s%s%s", suffix, *suffix ? ":" : "",
                 part_names[part]);
        snprintf(leaf.column.heading.label.name, DN_NAME_SIZE, "%s %s", label.name,
                 part_names[part]);
        leaf.column.location.member_index = part;
        DN_TRY(add_leaf(tree, leaf, part_suffix, err));
    }
    return DN_OK;
}

dn_status dn_array_tree_add_array(dn_array_tree *tree, const dn_array_descriptor *array,
                                  dn_error *err) {
    int axis = infer_sample_axis(tree, array);
    size_t row_count = array->shape[axis], column_count = array->shape[!axis];
    const char *name = get_array_name(tree, array);
    dn_heading array_heading = dn_parse_heading(name);
    if (array->unit_count == 1)
        dn_heading_declare_unit(&array_heading, array->units[0]);
    bool has_column_names = array->column_name_count == column_count;
    /* The columns of an array of one quantity are sweeps, not different signals. */
    bool is_sweep_stack = column_count > 1 && !has_column_names && array->unit_count < 2 &&
                          !array->field_name &&
                          (*dn_heading_infer_unit(&array_heading) ||
                           dn_contains_word(name, "input output response")) &&
                          !dn_matches_letters(name, "iv vi cv ivs");
    if (column_count > (is_sweep_stack ? DN_MAX_TRACES : DN_MAX_COLUMNS))
        return dn_fail(err, DN_ERR_DATA, "%s is %zu by %zu; the limit is %d columns or %d sweeps",
                       tree->nodes[array->node_index].path, array->shape[0], array->shape[1],
                       DN_MAX_COLUMNS, DN_MAX_TRACES);
    if (array->is_complex && array->sweep_number < 2)
        dn_array_tree_skip_array(tree, array->node_index,
                                 "complex; append :real or :imag to select a part");
    for (size_t index = 0; index < column_count; index++) {
        dn_tree_leaf leaf = {.node_index = array->node_index,
                             .row_count = row_count,
                             .sweep_number = array->sweep_number};
        dn_column *column = &leaf.column;
        *column = (dn_column){.heading = array_heading,
                              .role = array->role,
                              .is_timestamp = array->is_timestamp,
                              .has_clock = array->is_timestamp,
                              .numeric_count = row_count};
        column->location = (dn_array_location){array->object, array->member_index, axis, index, 0};
        char suffix[DN_NAME_SIZE] = "";
        snprintf(suffix, sizeof suffix, "%s", array->field_name ? array->field_name : "");
        if (is_sweep_stack) {
            leaf.sweep_number = index + 1;
            leaf.sweep_count = column_count;
        } else if (has_column_names) {
            snprintf(suffix, sizeof suffix, "%s", array->column_names[index]);
            column->heading = dn_parse_heading(suffix);
        } else if (column_count > 1) {
            snprintf(suffix + strlen(suffix), sizeof suffix - strlen(suffix), "%zu", index + 1);
            snprintf(column->heading.label.name, DN_NAME_SIZE, "column %s", suffix);
            column->is_unnamed = true;
        }
        if (array->unit_count == column_count)
            dn_heading_declare_unit(&column->heading, array->units[index]);
        DN_TRY((array->is_complex ? add_complex_leaves : add_leaf)(tree, leaf, suffix, err));
    }
    return DN_OK;
}
