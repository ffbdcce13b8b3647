/* hdf5_filters.h: the LZF and Blosc compression filters, for reading. */
#ifndef DN_DATASETS_ARRAYS_HDF5_FILTERS_H
#define DN_DATASETS_ARRAYS_HDF5_FILTERS_H

#include "datasets/hdf5_io.h"

/* Changes HDF5's global filter table, so it is only for a child process. */
void dn_hdf5_register_filters(void);

/* Returns the error for a failed read of `dataset`: a missing filter, or else damage. */
dn_status dn_hdf5_diagnose_read_failure(hid_t dataset, const char *path, dn_error *err);

#endif
