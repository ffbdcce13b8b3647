/* sweep_tables.c: finding the groups that are repeated sweeps, and building a table for each.
 *
 * A column's key has one component for each sweep that contains it. Columns with equal keys and
 * row counts form a table, which also includes the columns of the key's prefixes, such as a shared
 * time axis. */
#include "datasets/arrays/array_tree.h"
#include "datasets/column_names.h"
#include "datasets/formats.h"
#include "dynode/util/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { KEY_SIZE = 4 * DN_HDF5_PATH_SIZE, KEY_SEPARATOR = '\1', NUMBER_WIDTH = 12 };

static uint64_t hash_string(const char *text, uint64_t seed) {
    for (seed ^= 0xcbf29ce484222325; *text; text++)
        seed = (seed ^ (unsigned char)*text) * 0x100000001b3;
    return seed;
}

static void compute_node_properties(dn_array_tree *tree) {
    for (const dn_tree_leaf *leaf = tree->leaves; leaf < tree->leaves + tree->leaf_count; leaf++) {
        dn_tree_node *node = &tree->nodes[leaf->node_index];
        if (leaf->sweep_number > 1)
            continue;
        node->structure_hash += hash_string(leaf->column.key + strlen(node->path), 0);
        node->signal_count += strcmp(dn_heading_infer_unit(&leaf->column.heading), "s") != 0;
    }
    for (dn_tree_node *node = tree->nodes + tree->node_count - 1; node > tree->nodes; node--) {
        tree->nodes[node->parent].structure_hash +=
            node->signal_count ? hash_string(node->name, node->structure_hash) : 0;
        tree->nodes[node->parent].signal_count += node->signal_count;
    }
    for (dn_tree_node *node = tree->nodes + 1; node < tree->nodes + tree->node_count; node++)
        dn_sampling_metadata_inherit(&node->metadata, &tree->nodes[node->parent].metadata);
}

static int compare_integers(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static int compare_structures(const void *left, const void *right) {
    const dn_tree_node *a = *(dn_tree_node *const *)left, *b = *(dn_tree_node *const *)right;
    return a->parent != b->parent ? compare_integers(a->parent, b->parent)
                                  : compare_integers(a->structure_hash, b->structure_hash);
}

static int compare_name_stems(const void *left, const void *right) {
    const dn_tree_node *a = *(dn_tree_node *const *)left, *b = *(dn_tree_node *const *)right;
    return a->parent != b->parent ? compare_integers(a->parent, b->parent)
                                  : dn_compare_stems(a->name, b->name);
}

/* Siblings are sweeps if they contain the same two or more signals, or are numbered. Plain arrays
 * such as v1 and v2, and numbered channels, are signals of one sweep. */
static void mark_sweep_groups(dn_array_tree *tree, dn_tree_node **nodes) {
    size_t count = 0;
    for (size_t i = 1; i < tree->node_count; i++)
        if (tree->nodes[i].signal_count > 0)
            nodes[count++] = &tree->nodes[i];
    qsort(nodes, count, sizeof(dn_tree_node *), compare_structures);
    for (size_t i = 1; i < count; i++)
        if (compare_structures(&nodes[i - 1], &nodes[i]) == 0 && nodes[i]->signal_count > 1)
            nodes[i - 1]->is_sweep = nodes[i]->is_sweep = true;
    qsort(nodes, count, sizeof(dn_tree_node *), compare_name_stems);
    for (size_t i = 1; i < count; i++) {
        const dn_tree_node *node = nodes[i];
        bool is_plain_array = node->signal_count == 1 &&
                              node->structure_hash == hash_string("", 0) &&
                              !dn_contains_word(node->name, "sweep trace cycle run trial");
        if (compare_name_stems(&nodes[i - 1], &nodes[i]) == 0 && !is_plain_array &&
            !dn_is_channel_name(node->name))
            nodes[i - 1]->is_sweep = nodes[i]->is_sweep = true;
    }
}

/* Returns the 2 of "voltage_2", or NULL. A short name such as V_2 more likely names a terminal. */
static const char *find_sweep_suffix(const char *name) {
    const char *end = name + strlen(name), *digits = end;
    while (digits > name && isdigit((unsigned char)digits[-1]))
        digits--;
    return digits < end && digits - name > 3 && !dn_is_channel_name(name) ? digits : NULL;
}

static bool selects_several_sweeps(const dn_read_options *options) {
    const char *previous = NULL;
    for (size_t i = 0; i < options->input_count + options->output_count; i++) {
        const size_t input_count = options->input_count;
        const char *number = find_sweep_suffix(
            i < input_count ? options->input_columns[i] : options->output_columns[i - input_count]);
        if (number && previous && strcmp(number, previous) != 0)
            return true;
        previous = number ? number : previous;
    }
    return false;
}

/* If a group numbers both its voltages and its outputs, each number is a sweep. */
static dn_status mark_numbered_arrays(dn_array_tree *tree, dn_arena *arena, dn_error *err) {
    size_t *voltage_counts = DN_NEW(arena, size_t, tree->node_count);
    size_t *output_counts = DN_NEW(arena, size_t, tree->node_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    const dn_tree_leaf *const end = tree->leaves + tree->leaf_count;
    for (const dn_tree_leaf *leaf = tree->leaves; leaf < end; leaf++) {
        const dn_tree_node *node = &tree->nodes[leaf->node_index];
        const char *unit = dn_heading_infer_unit(&leaf->column.heading);
        if (node->signal_count == 1 && !leaf->sweep_number && find_sweep_suffix(node->name) &&
            leaf->column.role == DN_ROLE_NONE) {
            voltage_counts[node->parent] += strcmp(unit, "V") == 0;
            output_counts[node->parent] += dn_matches_letters(unit, "A F");
        }
    }
    for (const dn_tree_leaf *leaf = tree->leaves; leaf < end; leaf++) {
        dn_tree_node *node = &tree->nodes[leaf->node_index];
        node->is_sweep |= voltage_counts[node->parent] > 1 && output_counts[node->parent] > 1 &&
                          find_sweep_suffix(node->name);
    }
    return DN_OK;
}

/* Numbers are zero-padded, so that keys sort numerically. A sweep with one signal is keyed by its
 * numbers alone, which pairs stimulus_7 with response_7 in another group. */
static void write_key(const dn_array_tree *tree, const dn_tree_node *node, FILE *key) {
    if (node->depth > 0)
        write_key(tree, &tree->nodes[node->parent], key);
    if (!node->is_sweep)
        return;
    bool use_full_path = node->signal_count > 1;
    for (const char *c = use_full_path ? node->path : node->name; *c;) {
        size_t digits = strspn(c, "0123456789");
        if (digits > 0)
            fprintf(key, "%0*llu", NUMBER_WIDTH, strtoull(c, NULL, 10));
        else if (use_full_path && *c != KEY_SEPARATOR)
            fputc(*c, key);
        c += digits ? digits : 1;
    }
    fprintf(key, "%s%c", use_full_path ? node->name : "", KEY_SEPARATOR);
}

static dn_status assign_sweep_key(const dn_array_tree *tree, dn_tree_leaf *leaf, dn_error *err) {
    size_t size = 0;
    FILE *key = open_memstream(&leaf->sweep_key, &size);
    if (!key)
        return dn_fail_out_of_memory(err);
    write_key(tree, &tree->nodes[leaf->node_index], key);
    if (leaf->sweep_number)
        fprintf(key, "%0*zu%c", NUMBER_WIDTH, leaf->sweep_number, KEY_SEPARATOR);
    return fclose(key) == 0 ? DN_OK : dn_fail_out_of_memory(err);
}

static int compare_leaf_to_key(const dn_tree_leaf *a, const char *key, size_t row_count) {
    int order = strcmp(a->sweep_key, key);
    return order ? order : compare_integers(a->row_count, row_count);
}

static int compare_leaves(const void *left, const void *right) {
    const dn_tree_leaf *a = left, *b = right;
    int order = compare_leaf_to_key(a, b->sweep_key, b->row_count);
    return order ? order : compare_integers(a->insertion_index, b->insertion_index);
}

typedef struct {
    dn_tree_leaf *begin, *end;
} leaf_range;

static leaf_range find_leaves(const dn_array_tree *tree, const char *key, size_t row_count) {
    dn_tree_leaf *low = tree->leaves, *last = low + tree->leaf_count;
    for (dn_tree_leaf *high = last; low < high;) {
        dn_tree_leaf *middle = low + (high - low) / 2;
        if (compare_leaf_to_key(middle, key, row_count) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    leaf_range range = {low, low};
    while (range.end < last && compare_leaf_to_key(range.end, key, row_count) == 0)
        range.end++;
    return range;
}

/* If `table` is NULL, only marks the leaves as shared. */
static dn_status add_leaf_columns(const dn_array_tree *tree, leaf_range range, size_t first_sample,
                                  dn_trace_file *file, dn_table *table, dn_error *err) {
    for (dn_tree_leaf *leaf = range.begin; leaf < range.end; leaf++) {
        leaf->is_shared |= !table;
        if (!table)
            continue;
        dn_column column = leaf->column;
        const dn_tree_node *node = &tree->nodes[leaf->node_index];
        column.key = strdup(column.key);
        column.location.first_sample = first_sample;
        column.metadata = node->metadata;
        table->is_unordered |=
            !tree->nodes[node->parent].is_ordered &&
            !(table->column_count ? table->columns->location.object == column.location.object
                                  : true);
        DN_TRY(dn_table_add_column(file, table, column, err));
    }
    return DN_OK;
}

/* Adds the ancestors' columns that have the row count of the sweep or of its entire stack. */
static dn_status add_shared_columns(const dn_array_tree *tree, const dn_tree_leaf *local,
                                    dn_trace_file *file, dn_table *table, dn_error *err) {
    char key[KEY_SIZE];
    for (const char *component = local->sweep_key; *component;
         component = strchr(component, KEY_SEPARATOR) + 1) {
        snprintf(key, sizeof key, "%.*s", (int)(component - local->sweep_key), local->sweep_key);
        leaf_range matching = find_leaves(tree, key, local->row_count);
        if (matching.end - matching.begin <= DN_MAX_COLUMNS)
            DN_TRY(add_leaf_columns(tree, matching, 0, file, table, err));
        if (local->sweep_count > 1)
            DN_TRY(add_leaf_columns(
                tree, find_leaves(tree, key, local->row_count * local->sweep_count),
                local->row_count * (local->sweep_number - 1), file, table, err));
    }
    return DN_OK;
}

static void format_table_name(const dn_array_tree *tree, const dn_tree_leaf *leaf, char *name,
                              size_t size) {
    const dn_tree_node *array = &tree->nodes[leaf->node_index], *node = array;
    while (node->depth > 0 && !node->is_sweep)
        node = &tree->nodes[node->parent];
    if (!node->is_sweep)
        node = array->signal_count > 1 ? array : &tree->nodes[array->parent];
    if (leaf->sweep_number)
        snprintf(name, size, "%s%ssweep %zu", node->path, *node->path ? " " : "",
                 leaf->sweep_number);
    else
        snprintf(name, size, "%s", *node->path ? node->path : "/");
}

static void exclude_non_primary_columns(dn_array_tree *tree) {
    bool has_primary_data = false;
    for (size_t i = 0; i < tree->leaf_count; i++)
        has_primary_data |= tree->nodes[tree->leaves[i].node_index].is_primary_data;
    for (dn_tree_leaf *leaf = tree->leaves; leaf < tree->leaves + tree->leaf_count; leaf++)
        leaf->column.is_excluded |=
            has_primary_data && !tree->nodes[leaf->node_index].is_primary_data;
}

static dn_status build_tables(dn_array_tree *tree, dn_trace_file *file, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    dn_tree_node **nodes = DN_NEW(&arena, dn_tree_node *, tree->node_count);
    if (!nodes)
        return dn_fail_out_of_memory(err);
    compute_node_properties(tree);
    mark_sweep_groups(tree, nodes);
    if (!selects_several_sweeps(file->options))
        DN_TRY(mark_numbered_arrays(tree, &arena, err));
    exclude_non_primary_columns(tree);
    dn_tree_leaf *const end = tree->leaves + tree->leaf_count;
    for (dn_tree_leaf *leaf = tree->leaves; leaf < end; leaf++)
        DN_TRY(assign_sweep_key(tree, leaf, err));
    qsort(tree->leaves, tree->leaf_count, sizeof(dn_tree_leaf), compare_leaves);
    for (dn_tree_leaf *leaf = tree->leaves; leaf < end;
         leaf = find_leaves(tree, leaf->sweep_key, leaf->row_count).end)
        DN_TRY(add_shared_columns(tree, leaf, file, NULL, err));
    for (leaf_range local = {.end = tree->leaves}; local.end < end;) {
        local = find_leaves(tree, local.end->sweep_key, local.end->row_count);
        if (local.begin->is_shared)
            continue;
        char name[DN_HDF5_PATH_SIZE + 32];
        format_table_name(tree, local.begin, name, sizeof name);
        dn_table *table = NULL;
        DN_TRY(dn_trace_file_add_table(file, name, &table, err));
        table->row_count = local.begin->row_count;
        DN_TRY(add_shared_columns(tree, local.begin, file, table, err));
        DN_TRY(add_leaf_columns(tree, local, 0, file, table, err));
    }
    return DN_OK;
}

dn_status dn_array_tree_extract_traces(dn_array_tree *tree, dn_trace_file *file,
                                       dn_status (*load_column)(const dn_trace_file *, dn_column *,
                                                                size_t, dn_error *),
                                       void *source, dn_traces *set, dn_error *err) {
    const dn_message_list *skipped = &tree->skipped_arrays;
    if (tree->leaf_count == 0)
        return dn_fail(err, DN_ERR_DATA,
                       "no trace found: the file has no numeric array of one or two dimensions%s%s",
                       skipped->count ? "; skipped: " : "", skipped->text);
    if (skipped->count > 0 && !(file->options->input_count && file->options->output_count))
        dn_trace_file_warn(file, "skipped arrays: %s", skipped->text);
    DN_TRY(build_tables(tree, file, err));
    file->load_column = load_column;
    file->source = source;
    const dn_status status = dn_extract_traces(file, set, err);
    file->source = NULL;
    return status;
}
