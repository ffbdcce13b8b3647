/* hdf5_lengths.h: the common length of datasets that are extended separately. */
#ifndef DN_DATASETS_ARRAYS_HDF5_LENGTHS_H
#define DN_DATASETS_ARRAYS_HDF5_LENGTHS_H

#include "datasets/arrays/hdf5_column.h"

/* Changes the row counts of the leaves of `source`. In a file that an SWMR writer has open, the
 * extensible datasets of a group are cut to the shortest, with a warning on `file`. In netCDF, the
 * vectors of a dimension are extended to the longest, with missing samples. */
void dn_hdf5_equalize_lengths(dn_hdf5_source *source, const dn_trace_file *file);

#endif
