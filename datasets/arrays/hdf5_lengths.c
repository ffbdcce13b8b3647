/* hdf5_lengths.c: the row counts of SWMR datasets and of netCDF's unlimited dimensions. */
#include "datasets/arrays/hdf5_lengths.h"

static hid_t open_dataset(const dn_hdf5_source *source, const dn_tree_leaf *leaf) {
    dn_restart_timeout(0);
    return H5Oopen_by_addr(source->file, source->arrays[leaf->column.location.object].address);
}

static bool is_extensible(const dn_hdf5_source *source, const dn_tree_leaf *leaf) {
    DN_SCOPED_HID dataset = open_dataset(source, leaf);
    DN_SCOPED_HID space = H5Dget_space(dataset);
    hsize_t max_lengths[H5S_MAX_RANK];
    bool has_unlimited_axis = false;
    for (int i = H5Sget_simple_extent_dims(space, NULL, max_lengths); i-- > 0;)
        has_unlimited_axis |= max_lengths[i] == H5S_UNLIMITED;
    return has_unlimited_axis && leaf->sweep_count == 0;
}

static void trim_extensible_datasets(dn_hdf5_source *source) {
    const dn_array_tree *tree = &source->tree;
    dn_tree_leaf *const end = tree->leaves + tree->leaf_count;
    for (dn_tree_leaf *first = tree->leaves, *leaf = first; first < end; first = leaf) {
        size_t min_count = SIZE_MAX;
        const size_t group = tree->nodes[first->node_index].parent;
        for (; leaf < end && tree->nodes[leaf->node_index].parent == group; leaf++)
            if (leaf->row_count < min_count && is_extensible(source, leaf))
                min_count = leaf->row_count;
        for (dn_tree_leaf *member = first; member < leaf; member++)
            if (member->row_count > min_count && is_extensible(source, member))
                member->row_count = member->column.numeric_count = min_count;
    }
}

enum { MAX_DIMENSIONS = 1024 };

/* Returns MAX_DIMENSIONS unless the leaf is a vector with a netCDF dimension. */
static uint64_t get_dimension_id(const dn_hdf5_source *source, const dn_tree_leaf *leaf) {
    DN_SCOPED_HID dataset = open_dataset(source, leaf);
    uint64_t id = MAX_DIMENSIONS;
    dn_hdf5_read_scalar_attribute(dataset, "_Netcdf4Coordinates", H5T_NATIVE_UINT64, &id, NULL);
    return id < MAX_DIMENSIONS ? id : MAX_DIMENSIONS;
}

static void extend_netcdf_vectors(dn_hdf5_source *source) {
    size_t lengths[MAX_DIMENSIONS + 1] = {0};
    dn_tree_leaf *const first = source->tree.leaves, *const end = first + source->tree.leaf_count;
    for (const dn_tree_leaf *leaf = first; leaf < end; leaf++) {
        size_t *length = &lengths[get_dimension_id(source, leaf)];
        *length = leaf->row_count > *length ? leaf->row_count : *length;
    }
    for (dn_tree_leaf *leaf = first; leaf < end; leaf++) {
        const uint64_t id = get_dimension_id(source, leaf);
        leaf->row_count = id < MAX_DIMENSIONS ? lengths[id] : leaf->row_count;
    }
}

void dn_hdf5_equalize_lengths(dn_hdf5_source *source, const dn_trace_file *file) {
    unsigned intent = 0;
    if (H5Fget_intent(source->file, &intent) >= 0 && (intent & H5F_ACC_SWMR_READ)) {
        dn_trace_file_warn(file,
                           "a writer has the file open in SWMR mode, or was interrupted; only the "
                           "samples that all datasets of a group have so far are read");
        trim_extensible_datasets(source);
    } else if (dn_hdf5_has_attribute(source->file, "_NCProperties")) {
        extend_netcdf_vectors(source);
    }
}
