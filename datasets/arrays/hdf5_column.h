/* hdf5_column.h: reading the values of one column of an HDF5 file. */
#ifndef DN_DATASETS_ARRAYS_HDF5_COLUMN_H
#define DN_DATASETS_ARRAYS_HDF5_COLUMN_H

#include "datasets/arrays/array_server.h"
#include "datasets/hdf5_io.h"

/* A dataset, and the node that names it. */
typedef struct {
    haddr_t address;
    size_t node_index;
} dn_hdf5_array;

/* The arrays of an open file. A column's location.object is an index in `arrays`. */
typedef struct {
    hid_t file;
    dn_array_tree tree;
    dn_hdf5_array *arrays;
    size_t array_count;
} dn_hdf5_source;

/* Writes the lengths of the axes of `space`, and returns their count, or -1 if it has no extent. */
int dn_hdf5_get_lengths(hid_t space, size_t lengths[H5S_MAX_RANK]);

/* Returns the number of values in a numeric member of a compound type, or 0 for other members. */
size_t dn_hdf5_get_member_width(hid_t type, unsigned member);

/* Its source is a dn_hdf5_source. */
dn_array_loader dn_hdf5_load_column;

#endif
