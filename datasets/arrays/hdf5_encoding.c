/* hdf5_encoding.c: reading the scale, offset and missing values of a dataset. */
#include "datasets/arrays/hdf5_encoding.h"

#include "datasets/arrays/array_tree.h"
#include "datasets/arrays/hdf5_strings.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static dn_status read_optional_number(hid_t object, const char *name, double *value,
                                      dn_error *err) {
    if (!dn_hdf5_has_attribute(object, name))
        return DN_OK;
    return dn_hdf5_read_scalar_attribute(object, name, H5T_NATIVE_DOUBLE, value, err);
}

/* Reads the scalar dataset PREFIX_SUFFIX of `group`, or SUFFIX if `prefix` is "", if it exists. */
static dn_status read_optional_field(hid_t group, const char *prefix, const char *suffix,
                                     double *value, dn_error *err) {
    char name[DN_HDF5_PATH_SIZE];
    snprintf(name, sizeof name, "%s%s%s", prefix, *prefix ? "_" : "", suffix);
    if (!dn_hdf5_has_link(group, name))
        return DN_OK;
    DN_SCOPED_HID field = H5I_INVALID_HID;
    DN_TRY(dn_hdf5_open_object(group, name, &field, err));
    DN_SCOPED_HID space = H5Dget_space(field);
    if (H5Sget_simple_extent_npoints(space) != 1 ||
        H5Dread(field, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, value) < 0)
        return dn_fail(err, DN_ERR_DATA, "the NeXus field '%s' is not one number", name);
    return DN_OK;
}

static bool is_nexus_signal(hid_t group, const char *name, hid_t dataset) {
    DN_SCOPED_ARENA(arena);
    const char *signal = dn_hdf5_get_attribute_text(group, "signal", &arena);
    return *signal ? strcmp(signal, name) == 0
                   : dn_hdf5_has_attribute(dataset, "signal") || strcmp(name, "data") == 0;
}

/* NeXus adds the offset first: value = (stored + offset) * scaling_factor. Fields without a prefix
 * apply to the group's signal. */
static dn_status read_nexus_scale(hid_t group, const char *name, hid_t dataset,
                                  dn_value_encoding *encoding, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    double scale = 1, offset = 0;
    const bool is_nxdata = !strcmp(dn_hdf5_get_attribute_text(group, "NX_class", &arena), "NXdata");
    DN_TRY(read_optional_number(dataset, "scaling_factor", &scale, err));
    /* Otherwise `offset` may be the vector of a NeXus transformation, or belong to NWB. */
    if (dn_hdf5_has_attribute(dataset, "scaling_factor"))
        DN_TRY(read_optional_number(dataset, "offset", &offset, err));
    const char *const prefixes[] = {"", name};
    for (size_t i = !is_nexus_signal(group, name, dataset); is_nxdata && i < 2; i++) {
        DN_TRY(read_optional_field(group, prefixes[i], "scaling_factor", &scale, err));
        DN_TRY(read_optional_field(group, prefixes[i], "offset", &offset, err));
    }
    encoding->scale = scale;
    encoding->offset = offset * scale;
    return DN_OK;
}

/* Reads up to `capacity` numbers, rounded as the dataset's own are, and returns their count. */
static size_t read_markers(hid_t dataset, const char *name, double *values, size_t capacity) {
    if (!dn_hdf5_has_attribute(dataset, name))
        return 0;
    DN_SCOPED_HID attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    DN_SCOPED_HID space = H5Aget_space(attribute);
    DN_SCOPED_HID type = H5Dget_type(dataset);
    const size_t count = (size_t)H5Sget_simple_extent_npoints(space);
    if (count > capacity || H5Aread(attribute, H5T_NATIVE_DOUBLE, values) < 0)
        return 0;
    for (size_t i = 0; i < count && H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == 4; i++)
        values[i] = (float)values[i];
    return count;
}

/* Returns the value of a netCDF variable's unwritten samples unless it sets _FillValue, or NaN. */
static double get_netcdf_default_fill(hid_t dataset) {
    DN_SCOPED_HID type = H5Dget_type(dataset);
    const double bit_count = 8 * (double)H5Tget_size(type);
    if (H5Tget_class(type) == H5T_FLOAT)
        return 0x1.ep122;                                    /* 9.97e36 */
    if (H5Tget_class(type) != H5T_INTEGER || bit_count == 8) /* every byte value is valid */
        return NAN;
    return H5Tget_sign(type) == H5T_SGN_NONE ? exp2(bit_count) - 1 : 1 - exp2(bit_count - 1);
}

static bool is_netcdf_variable(hid_t dataset) {
    return H5Aexists_by_name(dataset, "/", "_NCProperties", H5P_DEFAULT) > 0 ||
           dn_hdf5_has_attribute(dataset, "_Netcdf4Dimid") ||
           dn_hdf5_has_attribute(dataset, "_Netcdf4Coordinates");
}

static void read_missing_values(hid_t dataset, dn_value_encoding *encoding) {
    DN_SCOPED_HID creation = H5Dget_create_plist(dataset);
    double *values = encoding->missing_values, fill_value = 0;
    H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &fill_value);
    const double default_fill = get_netcdf_default_fill(dataset);
    size_t count = read_markers(dataset, "_FillValue", values, 1);
    /* Old netCDF files are recognised only by their fill value. */
    if (count == 0 && (is_netcdf_variable(dataset) || fill_value == default_fill))
        values[count++] = default_fill;
    encoding->is_fill_missing = isnan(fill_value) || (count > 0 && values[0] == fill_value);
    count += read_markers(dataset, "missing_value", values + count, DN_MAX_MISSING_VALUES - count);
    encoding->missing_value_count = count;
    /* Writers of packed data disagree on whether the range applies before or after scaling. */
    if (encoding->scale == 1 && encoding->offset == 0 &&
        read_markers(dataset, "valid_range", encoding->valid_range, 2) == 0) {
        read_markers(dataset, "valid_min", &encoding->valid_range[0], 1);
        read_markers(dataset, "valid_max", &encoding->valid_range[1], 1);
    }
}

dn_status dn_hdf5_read_encoding(hid_t group, const char *name, hid_t dataset,
                                dn_value_encoding *encoding, dn_error *err) {
    *encoding = (dn_value_encoding){.valid_range = {-INFINITY, INFINITY}};
    DN_TRY(read_nexus_scale(group, name, dataset, encoding, err));
    DN_SCOPED_HID type = H5Dget_type(dataset);
    /* Oscilloscopes store the ADC scale on the channel's group, even for data already in volts. */
    if (H5Tget_class(type) == H5T_INTEGER) {
        DN_TRY(read_optional_number(group, "YInc", &encoding->scale, err));
        DN_TRY(read_optional_number(group, "YOrg", &encoding->offset, err));
    }
    DN_TRY(read_optional_number(dataset, "conversion", &encoding->scale, err));
    if (dn_hdf5_has_attribute(dataset, "conversion"))
        DN_TRY(read_optional_number(dataset, "offset", &encoding->offset, err));
    DN_TRY(read_optional_number(dataset, "scale_factor", &encoding->scale, err));
    DN_TRY(read_optional_number(dataset, "add_offset", &encoding->offset, err));
    read_missing_values(dataset, encoding);
    return DN_OK;
}

bool dn_is_identity_encoding(const dn_value_encoding *encoding) {
    return encoding->scale == 1 && encoding->offset == 0 && encoding->missing_value_count == 0 &&
           isinf(encoding->valid_range[0]) && isinf(encoding->valid_range[1]);
}

void dn_decode_values(const dn_value_encoding *encoding, double *values, size_t count) {
    if (dn_is_identity_encoding(encoding))
        return;
    for (double *value = values; value < values + count; value++) {
        bool is_missing = *value < encoding->valid_range[0] || *value > encoding->valid_range[1];
        for (size_t i = 0; i < encoding->missing_value_count; i++)
            is_missing |= *value == encoding->missing_values[i];
        *value = is_missing ? NAN : *value * encoding->scale + encoding->offset;
    }
}
