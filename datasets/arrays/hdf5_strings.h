/* hdf5_strings.h: reading lists of names or units from HDF5 attributes and datasets. */
#ifndef DN_DATASETS_ARRAYS_HDF5_STRINGS_H
#define DN_DATASETS_ARRAYS_HDF5_STRINGS_H

#include "datasets/hdf5_io.h"
#include "dynode/util/memory.h"

/* UTF-8 strings in an arena. Empty if the attribute or dataset is absent or is not text. */
typedef struct {
    size_t count;
    char **items;
} dn_hdf5_strings;

dn_hdf5_strings dn_hdf5_read_attribute_strings(hid_t object, const char *name, dn_arena *arena);
/* Returns "" unless the attribute is one string. */
const char *dn_hdf5_get_attribute_text(hid_t object, const char *name, dn_arena *arena);
dn_hdf5_strings dn_hdf5_read_dataset_strings(hid_t group, const char *name, dn_arena *arena);

/* Reads the first text attribute among the space-separated `names`. A single string that is a
 * delimited or pickled list is split. A pickle is scanned, never executed. */
dn_hdf5_strings dn_hdf5_read_string_list(hid_t object, const char *names, dn_arena *arena);

#endif
