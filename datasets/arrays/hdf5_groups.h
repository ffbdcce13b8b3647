/* hdf5_groups.h: listing the groups of an HDF5 file that may each contain one device's traces. */
#ifndef DN_DATASETS_ARRAYS_HDF5_GROUPS_H
#define DN_DATASETS_ARRAYS_HDF5_GROUPS_H

#include "dynode/error.h"
#include "dynode/util/memory.h"

typedef struct {
    size_t count;
    const char **paths; /* in natural order, with "d2" before "d10" */
} dn_hdf5_group_list;

/* Lists the groups that contain numeric arrays at any depth and lie *depth levels below
 * `root_group` (NULL for "/"). If `depth` is NULL, uses the first level that has several such
 * groups; the list is empty if there is none. */
dn_status dn_hdf5_list_groups(const char *path, const char *root_group, const size_t *depth,
                              dn_arena *arena, dn_hdf5_group_list *out, dn_error *err);

#endif
