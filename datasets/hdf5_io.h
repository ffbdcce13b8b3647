/* hdf5_io.h: checked access to HDF5 files, for traces and models alike. */
#ifndef DN_DATASETS_HDF5_IO_H
#define DN_DATASETS_HDF5_IO_H

#include "datasets/binary/child_process.h"

#include <hdf5.h>
#include <stdbool.h>

/* Declares an identifier of any kind that is closed when its scope ends; a negative one is not. */
#define DN_SCOPED_HID __attribute__((cleanup(dn_hdf5_close))) hid_t
void dn_hdf5_close(const hid_t *id);

/* Whether the file can be read and has HDF5's signature. */
bool dn_is_hdf5_file(const char *path);

/* The functions that take a hid_t are for use inside these callbacks. There, HDF5 prints no errors,
 * and the path is prefixed to any error message that the callback returns. A callback must not open
 * another file through this header. */
typedef dn_status dn_hdf5_reader(hid_t file, void *context, dn_error *err);
typedef dn_status dn_hdf5_writer(hid_t file, const void *context, dn_error *err);
/* HDF5 can crash or hang on a damaged file. Unless a checksum trailer shows the file to be intact,
 * `read` therefore runs in a child process first, and in this one only if it succeeded there. */
dn_status dn_hdf5_read_file(const char *path, dn_hdf5_reader *read, void *context, dn_error *err);
/* For a child process: verifies the checksum trailer of the path that is its context. */
dn_child_function dn_hdf5_verify_in_child;
/* For a child process: reads directly, without verifying, and does not prefix the path to errors.
 */
dn_status dn_hdf5_read_file_in_child(const char *path, dn_hdf5_reader *read, void *context,
                                     dn_error *err);
/* Writes a trace file with a checksum trailer, which reading verifies. The write is atomic, and the
 * same content always gives the same bytes. */
dn_status dn_hdf5_write_file(const char *path, dn_hdf5_writer *write, const void *context,
                             dn_error *err);
/* The same with the trailer of a model file. A reader that expects one
 * calls dn_hdf5_check_trailer, which rejects any other bytes after the content. */
dn_status dn_hdf5_write_file_with_checksum(const char *path, dn_hdf5_writer *write,
                                           const void *context, dn_error *err);
dn_status dn_hdf5_check_trailer(hid_t file, dn_error *err);

/* Groups and datasets. *out is negative on failure. A link to another file is rejected. */
bool dn_hdf5_has_link(hid_t group, const char *name);
dn_status dn_hdf5_open_object(hid_t group, const char *name, hid_t *out, dn_error *err);
dn_status dn_hdf5_create_group(hid_t group, const char *name, hid_t *out, dn_error *err);
/* Whether an object is a dataset whose values are kept in other files. */
bool dn_hdf5_has_external_storage(hid_t object);

/* Attributes that hold one value. `type` is the C type in memory, such as H5T_NATIVE_DOUBLE or
 * H5T_NATIVE_UINT64; a stored number of another type is converted, and clamped to its range. Text
 * that does not fit in `size` bytes, with its terminating zero, is rejected. */
bool dn_hdf5_has_attribute(hid_t object, const char *name);
dn_status dn_hdf5_read_string_attribute(hid_t object, const char *name, char *text, size_t size,
                                        dn_error *err);
dn_status dn_hdf5_read_scalar_attribute(hid_t object, const char *name, hid_t type, void *value,
                                        dn_error *err);
dn_status dn_hdf5_write_string_attribute(hid_t object, const char *name, const char *text,
                                         dn_error *err);
dn_status dn_hdf5_write_scalar_attribute(hid_t object, const char *name, hid_t type,
                                         const void *value, dn_error *err);

/* Whether a stored type is an integer or a float with a consistent size, offset and precision. */
bool dn_hdf5_is_numeric_type(hid_t type);

/* One-dimensional numeric datasets. Reading fails unless there are exactly `count` values. */
dn_status dn_hdf5_read_array(hid_t group, const char *name, hid_t type, void *values, size_t count,
                             dn_error *err);
dn_status dn_hdf5_write_array(hid_t group, const char *name, hid_t type, const void *values,
                              size_t count, dn_error *err);

#endif
