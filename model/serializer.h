/* serializer.h: HDF5 fields that are read or written by the same call, so that a format is
 * described once. After the first failure every call does nothing; check `status` at the end. */
#ifndef DN_MODEL_SERIALIZER_H
#define DN_MODEL_SERIALIZER_H

#include "datasets/hdf5_io.h"

#include <stdint.h>

typedef struct {
    bool is_writing;
    dn_status status;
    dn_error *err;
    uint64_t checksum; /* of every value read or written so far */
} dn_serializer;

__attribute__((format(printf, 2, 3))) void dn_serializer_fail(dn_serializer *serializer,
                                                              const char *format, ...);

/* Creates or opens a group; hold the result in a DN_SCOPED_HID. */
__attribute__((format(printf, 3, 4))) hid_t
dn_serialize_group(dn_serializer *serializer, hid_t parent, const char *format, ...);

/* Attributes. dn_serialize_count returns the stored value, and fails if it exceeds `limit`. */
void dn_serialize_string(dn_serializer *serializer, hid_t group, const char *name, char *text,
                         size_t size);
void dn_serialize_double(dn_serializer *serializer, hid_t group, const char *name, double *value);
void dn_serialize_uint64(dn_serializer *serializer, hid_t group, const char *name, uint64_t *value);
size_t dn_serialize_count(dn_serializer *serializer, hid_t group, const char *name, size_t value,
                          size_t limit);
/* Stores names[value], and returns the index of the stored name. */
int dn_serialize_enum(dn_serializer *serializer, hid_t group, const char *name, int value,
                      const char *const *names, size_t name_count);

/* Datasets that hold one member of `count` structs, `stride` bytes apart. */
void dn_serialize_double_array(dn_serializer *serializer, hid_t group, const char *name,
                               double *first, size_t count, size_t stride);
void dn_serialize_int_array(dn_serializer *serializer, hid_t group, const char *name, int *first,
                            size_t count, size_t stride);

#endif
