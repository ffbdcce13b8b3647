/* hdf5_encoding.h: how the stored numbers of a dataset map to physical values. */
#ifndef DN_DATASETS_ARRAYS_HDF5_ENCODING_H
#define DN_DATASETS_ARRAYS_HDF5_ENCODING_H

#include "datasets/hdf5_io.h"

enum { DN_MAX_MISSING_VALUES = 16 };

/* Value = stored * scale + offset, unless the stored number is a missing value or out of range. */
typedef struct {
    double scale, offset, valid_range[2];
    double missing_values[DN_MAX_MISSING_VALUES];
    size_t missing_value_count;
    bool is_fill_missing; /* samples that were never written read as missing */
} dn_value_encoding;

/* Applies the conventions of netCDF, NeXus, NWB and oscilloscopes to `dataset`, which is the member
 * `name` of `group`. */
dn_status dn_hdf5_read_encoding(hid_t group, const char *name, hid_t dataset,
                                dn_value_encoding *encoding, dn_error *err);

bool dn_is_identity_encoding(const dn_value_encoding *encoding);
void dn_decode_values(const dn_value_encoding *encoding, double *values, size_t count);

#endif
