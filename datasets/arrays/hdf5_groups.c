/* hdf5_groups.c: breadth-first traversal of the groups of an HDF5 file. */
#include "datasets/arrays/hdf5_groups.h"

#include "datasets/arrays/array_tree.h"
#include "datasets/binary/child_process.h"
#include "datasets/hdf5_io.h"
#include "dynode/error.h"
#include "dynode/util/text.h"

#include <string.h>

typedef struct {
    const char *path;
    const size_t *depth;

    dn_arena *arena;
    dn_hdf5_group_list current_level, next_level;
    size_t member_count; /* of all groups of the level */
    const char *parent;  /* whose members are being visited */
} group_traversal;

static herr_t stop_at_array(hid_t group, const char *name, const H5O_info_t *info, void *unused) {
    (void)unused;
    DN_SCOPED_HID dataset = H5I_INVALID_HID;
    if (info->type != H5O_TYPE_DATASET)
        return 0;
    if (dn_hdf5_open_object(group, name, &dataset, NULL) != DN_OK)
        return 1; /* reading the group reports why */
    DN_SCOPED_HID space = H5Dget_space(dataset);
    DN_SCOPED_HID type = H5Dget_type(dataset);
    return H5Tget_class(type) != H5T_STRING && H5Sget_simple_extent_npoints(space) != 1;
}

static herr_t add_data_group(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    group_traversal *traversal = context;
    if (link->type != H5L_TYPE_HARD || *name == '#') /* MATLAB's internal groups */
        return 0;
    dn_restart_timeout(0);
    DN_SCOPED_HID member = H5Oopen(group, name, H5P_DEFAULT);
    /* A damaged group is listed too, so that reading it reports an error with its name. */
    if (member >= 0 &&
        (H5Iget_type(member) != H5I_GROUP || H5Ovisit2(member, H5_INDEX_NAME, H5_ITER_NATIVE,
                                                       stop_at_array, NULL, H5O_INFO_BASIC) == 0))
        return 0;
    if (traversal->next_level.count == traversal->member_count)
        return -1;
    traversal->next_level.paths[traversal->next_level.count++] =
        dn_arena_format(traversal->arena, "%s/%s",
                        strcmp(traversal->parent, "/") != 0 ? traversal->parent : "", name);
    return 0;
}

static dn_status visit_next_level(hid_t file, group_traversal *traversal, dn_error *err) {
    traversal->member_count = 0;
    for (size_t i = 0; i < traversal->current_level.count; i++) {
        H5G_info_t info;
        DN_SCOPED_HID group = H5I_INVALID_HID;
        if (dn_hdf5_open_object(file, traversal->current_level.paths[i], &group, NULL) != DN_OK ||
            H5Gget_info(group, &info) < 0)
            return dn_fail(err, DN_ERR_DATA, "group %s is missing or damaged",
                           traversal->current_level.paths[i]);
        traversal->member_count += info.nlinks;
    }
    if (traversal->member_count > DN_MAX_FILE_COLUMNS)
        return dn_fail(err, DN_ERR_DATA, "one level exceeds the limit of %d groups and arrays",
                       DN_MAX_FILE_COLUMNS);
    traversal->next_level =
        (dn_hdf5_group_list){0, DN_NEW(traversal->arena, const char *, traversal->member_count)};
    for (size_t i = 0; i < traversal->current_level.count && traversal->next_level.paths; i++) {
        traversal->parent = traversal->current_level.paths[i];
        if (H5Literate_by_name(file, traversal->parent, H5_INDEX_NAME, H5_ITER_INC, NULL,
                               add_data_group, traversal, H5P_DEFAULT) < 0)
            return dn_fail(err, DN_ERR_DATA, "group %s is damaged", traversal->parent);
    }
    traversal->current_level = traversal->next_level;
    return traversal->arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

static dn_status traverse_groups(hid_t file, void *context, dn_error *err) {
    group_traversal *traversal = context;
    for (size_t depth = 0;
         traversal->depth ? depth < *traversal->depth : traversal->current_level.count == 1;
         depth++) {
        if (depth == DN_MAX_GROUP_DEPTH)
            return dn_fail(err, DN_ERR_DATA, "groups are nested more than %d levels deep",
                           DN_MAX_GROUP_DEPTH);
        DN_TRY(visit_next_level(file, traversal, err));
    }
    return DN_OK;
}

static int compare_paths(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static dn_status send_groups(dn_channel *parent, void *context, dn_error *err) {
    group_traversal *traversal = context;
    const dn_hdf5_group_list *groups = &traversal->current_level;
    DN_TRY(dn_hdf5_read_file_in_child(traversal->path, traverse_groups, traversal, err));
    DN_TRY(dn_send_status(parent, DN_OK, NULL));
    DN_TRY(dn_send_bytes(parent, &groups->count, sizeof groups->count, err));
    for (size_t i = 0; i < groups->count; i++)
        DN_TRY(dn_send_string(parent, groups->paths[i], err));
    return DN_OK;
}

static dn_status receive_groups(dn_channel *child, dn_arena *arena, dn_hdf5_group_list *groups,
                                dn_error *err) {
    DN_TRY(dn_receive_status(child, NULL, err));
    DN_TRY(dn_receive_bytes(child, &groups->count, sizeof groups->count, err));
    groups->paths = DN_NEW(arena, const char *, groups->count);
    for (size_t i = 0; groups->paths && i < groups->count; i++) {
        char *path = NULL;
        const dn_status status = dn_receive_string(child, &path, err);
        groups->paths[i] = path ? dn_arena_format(arena, "%s", path) : NULL;
        free(path);
        DN_TRY(status);
    }
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

dn_status dn_hdf5_list_groups(const char *path, const char *root_group, const size_t *depth,
                              dn_arena *arena, dn_hdf5_group_list *out, dn_error *err) {
    const char **start = DN_NEW(arena, const char *, 1);
    if (!start || !(*start = dn_arena_format(arena, "/%s",
                                             root_group ? root_group + (*root_group == '/') : "")))
        return dn_fail_out_of_memory(err);
    group_traversal traversal = {path, depth, arena, .current_level = {1, start}};
    DN_SCOPED_CHILD(child);
    DN_TRY(dn_start_child("HDF5", send_groups, &traversal, &child, err));
    DN_TRY(receive_groups(&child, arena, out, err));
    qsort(out->paths, out->count, sizeof *out->paths, compare_paths);
    return DN_OK;
}
