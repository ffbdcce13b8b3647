/* hdf5_reader.c: finding the arrays of an HDF5 file, with their names, units and sampling. */

#include "datasets/arrays/hdf5_column.h"
#include "datasets/arrays/hdf5_filters.h"
#include "datasets/arrays/hdf5_lengths.h"
#include "datasets/arrays/hdf5_strings.h"
#include "datasets/checksum_trailer.h"
#include "datasets/column_names.h"
#include "datasets/formats.h"
#include "dynode/error.h"

#include <stdio.h>
#include <string.h>

static const char unit_attributes[] = "units unit Units Unit UNITS YUnits";

typedef struct {
    dn_array_server *server;
    dn_hdf5_source source;
    size_t group; /* the node whose members are being visited */
    haddr_t ancestor_addresses[DN_MAX_GROUP_DEPTH + 1]; /* of that group and its ancestors */
    dn_status status;
    dn_error *err;
} file_traversal;

static haddr_t get_object_address(hid_t object) {
    H5O_info_t info = {0};
    H5Oget_info2(object, &info, H5O_INFO_BASIC);
    return info.addr;
}

static herr_t read_metadata_attribute(hid_t object, const char *name, const H5A_info_t *info,
                                      void *metadata) {
    enum { MAX_ATTRIBUTE_BYTES = 64 };
    DN_SCOPED_ARENA(arena);
    double value = 0;
    if (info->data_size > MAX_ATTRIBUTE_BYTES)
        return 0;
    if (dn_hdf5_read_scalar_attribute(object, name, H5T_NATIVE_DOUBLE, &value, NULL) == DN_OK)
        dn_sampling_metadata_set_number(metadata, name, value, "");
    else
        dn_sampling_metadata_set_text(metadata, name,
                                      dn_hdf5_get_attribute_text(object, name, &arena));
    return 0;
}

static void read_metadata(hid_t object, dn_sampling_metadata *metadata) {
    H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, read_metadata_attribute, metadata);
    metadata->row_count = 0; /* the dataspace gives the size */
}

/* A scalar dataset is metadata of its group. NWB stores the rate on starting_time. */
static void read_scalar_metadata(dn_array_tree *tree, size_t index, hid_t dataset,
                                 const dn_hdf5_strings *units) {
    const dn_tree_node *node = &tree->nodes[index];
    dn_sampling_metadata *metadata = &tree->nodes[node->parent].metadata;
    double value = 0;
    if (H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, &value) >= 0)
        dn_sampling_metadata_set_number(metadata, node->name, value,
                                        units->count ? *units->items : "");
    dn_sampling_metadata_inherit(metadata, &node->metadata);
    metadata->row_count = 0;
}

/* pandas stores dates as integers, with the unit in a "kind" attribute. */
static void read_index_kind(const char *kind, dn_array_descriptor *array, dn_arena *arena) {
    if (strncmp(kind, "datetime64", 10) != 0 && strncmp(kind, "timedelta64", 11) != 0)
        return;
    const char *unit = strchr(kind, '[') ? strchr(kind, '[') : "ns";
    char *copy = dn_arena_copy(arena, unit, strlen(unit) + 1, 1);
    array->units = dn_arena_copy(arena, &copy, 1, sizeof copy);
    array->unit_count = !arena->failed;
    array->name = "time";
}

/* The name of a table's index is the string after "index_name" in a pickle. */
static const char *read_table_index_name(hid_t group, dn_arena *arena) {
    char *name = strstr(dn_hdf5_get_attribute_text(group, "info", arena), "Vindex_name\n");
    name = name ? strchr(name + strlen("Vindex_name\n"), '\n') : NULL;
    if (!name || name[1] != 'V')
        return NULL;
    name += 2;
    return strsep(&name, "\n");
}

static dn_status add_member(file_traversal *traversal, hid_t group, hid_t dataset,
                            dn_array_descriptor array, const char *field) {
    DN_SCOPED_ARENA(arena);
    char attribute[3 * DN_NAME_SIZE];
    array.field_name = field;
    snprintf(attribute, sizeof attribute, "%s_units %s_unit", field, field);
    dn_hdf5_strings units = dn_hdf5_read_string_list(dataset, attribute, &arena);
    snprintf(attribute, sizeof attribute, "%s_kind", field);
    dn_hdf5_strings names = dn_hdf5_read_string_list(dataset, attribute, &arena);
    if (units.count > 0) {
        array.units = units.items;
        array.unit_count = units.count;
    }
    if (strcmp(field, "index") == 0) {
        array.name = read_table_index_name(group, &arena);
        read_index_kind(names.count ? *names.items : "", &array, &arena);
    } else if (strncmp(field, "values_block_", 13) == 0) {
        array.column_names = names.items;
        array.column_name_count = names.count;
    }
    return dn_array_tree_add_array(&traversal->source.tree, &array, traversal->err);
}

static dn_status add_members(file_traversal *traversal, hid_t group, hid_t dataset,
                             const dn_array_descriptor *compound) {
    DN_SCOPED_HID type = H5Dget_type(dataset);
    int count = H5Tget_nmembers(type);
    dn_status status = DN_OK;
    for (int i = 0; i < count && status == DN_OK; i++) {
        dn_array_descriptor array = *compound;
        array.member_index = i;
        array.sample_axis = 0;
        array.shape[1] = dn_hdf5_get_member_width(type, (unsigned)i);
        array.unit_count = compound->unit_count == (size_t)count;
        array.units = array.unit_count ? compound->units + i : NULL;
        char *field = H5Tget_member_name(type, (unsigned)i);
        if (field && array.shape[1] > 0)
            status = add_member(traversal, group, dataset, array, field);
        H5free_memory(field);
    }
    return status;
}

/* In pandas' fixed format, blockN_items names the columns of blockN_values and axis1 is the index.
 * Returns false for a dataset without samples. */
static bool read_pandas_frame(hid_t group, hid_t dataset, const char *name,
                              dn_array_descriptor *array, dn_arena *arena) {
    if (strcmp(name, "axis1") == 0) {
        const char *declared = dn_hdf5_get_attribute_text(dataset, "name", arena);
        array->name = *declared && strcmp(declared, "N.") != 0 ? declared : "index";
        read_index_kind(dn_hdf5_get_attribute_text(dataset, "kind", arena), array, arena);
        return true;
    }
    char items[DN_NAME_SIZE];
    snprintf(items, sizeof items, "%.*s_items", (int)strcspn(name, "_"), name);
    dn_hdf5_strings names = dn_hdf5_read_dataset_strings(group, items, arena);
    array->column_names = names.items;
    array->column_name_count = names.count;
    array->sample_axis = 0;
    read_index_kind(dn_hdf5_get_attribute_text(dataset, "value_type", arena), array, arena);
    return strstr(name, "_values") != NULL;
}

static void read_column_names(hid_t group, hid_t dataset, dn_array_descriptor *array,
                              dn_arena *arena) {
    dn_hdf5_strings names = dn_hdf5_read_string_list(dataset, DN_COLUMN_NAME_KEYS, arena);
    if (names.count == 0)
        names = dn_hdf5_read_string_list(group, DN_COLUMN_NAME_KEYS, arena);
    if (names.count == 0)
        names = dn_hdf5_read_dataset_strings(group, "columns", arena);
    dn_array_set_column_names(array, names.items, names.count);
}

static void read_role(hid_t dataset, dn_array_descriptor *array, dn_arena *arena) {
    const char *declared = dn_hdf5_get_attribute_text(dataset, "role", arena);
    const char *name = dn_hdf5_get_attribute_text(dataset, "long_name", arena);
    for (dn_column_role role = DN_ROLE_TRACE; role <= DN_ROLE_OUTPUT; role++)
        if (strcmp(declared, dn_get_role_name(role)) == 0) {
            array->role = role;
            array->name = *name ? name : NULL;
        }
}

static dn_status add_dataset(file_traversal *traversal, hid_t group, hid_t dataset, size_t node,
                             size_t sweep_number);

/* h5py and MATLAB store complex numbers as a compound type. */
static bool is_complex_type(hid_t type) {
    return H5Tget_class(type) == H5T_COMPOUND && H5Tget_nmembers(type) == 2 &&
           ((H5Tget_member_index(type, "r") == 0 && H5Tget_member_index(type, "i") == 1) ||
            (H5Tget_member_index(type, "real") == 0 && H5Tget_member_index(type, "imag") == 1));
}

/* MATLAB 7.3 stores a cell array, or a field of a struct array, as references to its elements. */
static dn_status add_elements(file_traversal *traversal, hid_t group, hid_t dataset,
                              const dn_array_descriptor *array) {
    DN_SCOPED_ARENA(arena);
    if (array->shape[0] > DN_MAX_TRACES / array->shape[1]) {
        dn_array_tree_skip_array(&traversal->source.tree, array->node_index, "too many elements");
        return DN_OK;
    }
    const size_t count = array->shape[0] * array->shape[1];
    hobj_ref_t *references = DN_NEW(&arena, hobj_ref_t, count);
    if (!references)
        return dn_fail_out_of_memory(traversal->err);
    if (H5Dread(dataset, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, references) < 0)
        return DN_OK;
    for (size_t i = 0; i < count; i++) {
        DN_SCOPED_HID element = H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, &references[i]);
        if (element >= 0 && H5Iget_type(element) == H5I_DATASET &&
            !dn_hdf5_has_external_storage(element))
            DN_TRY(add_dataset(traversal, group, element, array->node_index, i + 1));
    }
    return DN_OK;
}

static dn_status add_dataset(file_traversal *traversal, hid_t group, hid_t dataset, size_t node,
                             size_t sweep_number) {
    DN_SCOPED_ARENA(arena);
    DN_SCOPED_HID space = H5Dget_space(dataset);
    DN_SCOPED_HID type = H5Dget_type(dataset);
    dn_array_descriptor array = {
        .node_index = node, .sample_axis = -1, .member_index = -1, .sweep_number = sweep_number};
    dn_hdf5_source *source = &traversal->source;
    size_t lengths[H5S_MAX_RANK];
    const int rank = dn_hdf5_get_lengths(space, lengths);
    const char *matlab_class = dn_hdf5_get_attribute_text(dataset, "MATLAB_class", &arena);
    dn_restart_timeout(0);
    if (dn_hdf5_has_attribute(dataset, "MATLAB_object_decode")) {
        dn_array_tree_skip_array(&source->tree, node, DN_MATLAB_OBJECT_REASON);
        return DN_OK;
    }
    if (rank < 0 || strcmp(matlab_class, "char") == 0 ||
        dn_hdf5_has_attribute(dataset, "MATLAB_empty") ||
        strstr(dn_hdf5_get_attribute_text(dataset, "NAME", &arena), "not a netCDF variable") ||
        !dn_array_tree_set_shape(&source->tree, &array, rank, lengths))
        return DN_OK;
    if (!dn_grow_array(&source->arrays, source->array_count, sizeof *source->arrays))
        return dn_fail_out_of_memory(traversal->err);
    array.object = source->array_count++;
    source->arrays[array.object] = (dn_hdf5_array){get_object_address(dataset), node};
    array.is_complex = is_complex_type(type);
    if (H5Tget_class(type) == H5T_REFERENCE)
        return sweep_number ? DN_OK : add_elements(traversal, group, dataset, &array);
    dn_hdf5_strings units = dn_hdf5_read_string_list(dataset, unit_attributes, &arena);
    if (units.count == 0)
        units = dn_hdf5_read_attribute_strings(group, "YUnits", &arena);
    array.units = units.items;
    array.unit_count = units.count;
    read_role(dataset, &array, &arena);
    if (array.shape[0] == 1 && array.role == DN_ROLE_NONE) {
        if (dn_hdf5_is_numeric_type(type))
            read_scalar_metadata(&traversal->source.tree, node, dataset, &units);
        return DN_OK;
    }
    if (H5Tget_class(type) == H5T_COMPOUND && array.shape[1] == 1 && !array.is_complex)
        return add_members(traversal, group, dataset, &array);
    if (!dn_hdf5_is_numeric_type(type) && !array.is_complex)
        return DN_OK;
    if (strcmp(dn_hdf5_get_attribute_text(group, "pandas_type", &arena), "frame") == 0) {
        if (!read_pandas_frame(group, dataset, traversal->source.tree.nodes[node].name, &array,
                               &arena))
            return DN_OK;
    } else if (array.shape[1] > 1) {
        read_column_names(group, dataset, &array, &arena);
    }
    return dn_array_tree_add_array(&traversal->source.tree, &array, traversal->err);
}

static dn_status visit_group(file_traversal *traversal, hid_t group, size_t index);

static dn_status visit_member(file_traversal *traversal, hid_t group, const char *name,
                              bool is_soft_link) {
    DN_SCOPED_HID member = H5I_INVALID_HID;
    dn_error open_error;
    const dn_tree_node *parent = &traversal->source.tree.nodes[traversal->group];
    if (dn_hdf5_open_object(group, name, &member, &open_error) != DN_OK) {
        if (!is_soft_link && !strstr(open_error.message, "another file"))
            return dn_fail(traversal->err, DN_ERR_DATA, "%s", open_error.message);
        dn_trace_file_warn(traversal->server->file, "%s", open_error.message);
        return DN_OK;
    }
    H5I_type_t kind = H5Iget_type(member);
    /* A soft link's target is visited under its own name, unless the link is in a data group. */
    if (is_soft_link && (kind != H5I_DATASET || !parent->is_primary_data))
        return DN_OK;
    size_t node = 0;
    DN_TRY(dn_array_tree_add_node(&traversal->source.tree, traversal->group, name, &node,
                                  traversal->err));
    dn_restart_timeout(0);
    read_metadata(member, &traversal->source.tree.nodes[node].metadata);
    if (dn_hdf5_has_attribute(member, "MATLAB_sparse"))
        dn_array_tree_skip_array(&traversal->source.tree, node, "sparse");
    else if (kind == H5I_GROUP)

        return visit_group(traversal, member, node);
    return kind == H5I_DATASET ? add_dataset(traversal, group, member, node, 0) : DN_OK;
}

/* Whether the member is a group that is not on options->group_path. */
static bool is_outside_group_path(const file_traversal *traversal, hid_t group, const char *name) {
    const char *target_path = traversal->server->file->options->group_path,
               *current_path = traversal->source.tree.nodes[traversal->group].path;
    if (!target_path || strlen(current_path) >= strlen(target_path))
        return false;
    char next_name[DN_HDF5_PATH_SIZE];
    target_path += strlen(current_path) + 1;
    snprintf(next_name, sizeof next_name, "%.*s", (int)strcspn(target_path, "/"), target_path);
    if (dn_have_same_stem(name, next_name)) /* avoids opening each of thousands of devices */
        return strcmp(name, next_name) != 0;
    DN_SCOPED_HID member = H5I_INVALID_HID;
    return dn_hdf5_open_object(group, name, &member, NULL) != DN_OK ||
           H5Iget_type(member) != H5I_DATASET;
}

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    file_traversal *traversal = context;
    /* Skip the internal groups of MATLAB and PyTables, and the schema of an NWB file. */
    bool is_internal =
        *name == '#' || strncmp(name, "_i_", 3) == 0 || !strcmp(name, "specifications");
    if (!is_internal && !is_outside_group_path(traversal, group, name))
        traversal->status = visit_member(traversal, group, name, link->type != H5L_TYPE_HARD);
    return traversal->status != DN_OK;
}

/* NeXus marks the group of the data; NWB keeps recordings and stimuli under fixed names. */
static bool is_primary_data_group(hid_t group, const char *path) {
    DN_SCOPED_ARENA(arena);
    return strcmp(dn_hdf5_get_attribute_text(group, "NX_class", &arena), "NXdata") == 0 ||
           (dn_hdf5_has_attribute(group, "neurodata_type") &&
            (strncmp(path, "/acquisition/", 13) == 0 ||
             strncmp(path, "/stimulus/presentation/", 23) == 0));
}

static dn_status visit_group(file_traversal *traversal, hid_t group, size_t index) {
    dn_tree_node *node = &traversal->source.tree.nodes[index];
    traversal->ancestor_addresses[node->depth] = get_object_address(group);
    for (size_t depth = 0; depth < node->depth; depth++)
        if (traversal->ancestor_addresses[depth] == traversal->ancestor_addresses[node->depth])
            return DN_OK; /* a link to an ancestor */
    DN_SCOPED_HID creation = H5Gget_create_plist(group);
    unsigned flags = 0;
    H5Pget_link_creation_order(creation, &flags);
    node->is_ordered = flags & H5P_CRT_ORDER_TRACKED;
    node->is_primary_data |= is_primary_data_group(group, node->path);
    size_t parent_group = traversal->group;
    traversal->group = index;
    herr_t result = H5Literate(group, node->is_ordered ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME,
                               H5_ITER_INC, NULL, visit_link, traversal);
    traversal->group = parent_group;
    if (result < 0)
        return dn_fail(traversal->err, DN_ERR_DATA, "group %s/ is damaged",
                       traversal->source.tree.nodes[index].path);
    return traversal->status;
}

static dn_status serve_file(hid_t file, void *server, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    file_traversal traversal = {.server = server, .source.file = file, .err = err};
    dn_array_tree *tree = &traversal.source.tree;
    DN_SCOPED_HID root = H5I_INVALID_HID;
    const char *group = traversal.server->file->options->group_path;
    dn_hdf5_register_filters();
    if (dn_hdf5_open_object(file, "/", &root, NULL) != DN_OK)
        return dn_fail(err, DN_ERR_DATA, "the root group of the HDF5 file is damaged");
    if (strncmp(dn_hdf5_get_attribute_text(root, "format", &arena), "dynode", 6) == 0)
        return dn_fail(err, DN_ERR_DATA, "holds a trained model, not measured traces");
    DN_SCOPED_HID selected = H5I_INVALID_HID;
    if (group && (*group != '/' || dn_hdf5_open_object(file, group, &selected, NULL) != DN_OK))
        return dn_fail(err, DN_ERR_DATA, "there is no readable group with the absolute path '%s'",
                       group);
    DN_TRY(dn_array_tree_add_node(tree, 0, "", &traversal.group, err));
    read_metadata(root, &tree->nodes->metadata);
    DN_TRY(visit_group(&traversal, root, traversal.group));
    dn_hdf5_equalize_lengths(&traversal.source, traversal.server->file);
    return dn_serve_arrays(server, tree, dn_hdf5_load_column, &traversal.source, err);
}

static dn_status open_file(dn_array_server *server, dn_error *err) {
    return dn_hdf5_read_file_in_child(server->file->content_path, serve_file, server, err);
}

dn_status dn_read_hdf5(dn_trace_file *file, dn_traces *set, dn_error *err) {
    /* Verifying takes over half as long as reading, so the two run concurrently. */
    DN_SCOPED_CHILD(verifier);
    if (dn_has_checksum_trailer(file->content_path))
        DN_TRY(dn_start_child("HDF5", dn_hdf5_verify_in_child, (void *)file->content_path,
                              &verifier, err));
    const dn_status status = dn_read_served_arrays("HDF5", open_file, file, set, err);
    DN_TRY(verifier.child ? dn_receive_status(&verifier, NULL, err) : DN_OK);
    return status;
}
