/* serializer.c: reading or writing one field. */
#include "model/serializer.h"

#include "base/checksum.h"
#include "dynode/error.h"
#include "dynode/util/memory.h"

#include <stdarg.h>
#include <string.h>

void dn_serializer_fail(dn_serializer *serializer, const char *format, ...) {
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (serializer->status == DN_OK)
        serializer->status = dn_fail(serializer->err, DN_ERR_DATA, "%s", cause);
}

hid_t dn_serialize_group(dn_serializer *serializer, hid_t parent, const char *format, ...) {
    char name[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    hid_t group = H5I_INVALID_HID;
    if (serializer->status == DN_OK)
        serializer->status = serializer->is_writing
                                 ? dn_hdf5_create_group(parent, name, &group, serializer->err)
                                 : dn_hdf5_open_object(parent, name, &group, serializer->err);
    return group;
}

void dn_serialize_string(dn_serializer *serializer, hid_t group, const char *name, char *text,
                         size_t size) {
    if (serializer->status != DN_OK)
        return;
    serializer->status =
        serializer->is_writing
            ? dn_hdf5_write_string_attribute(group, name, text, serializer->err)
            : dn_hdf5_read_string_attribute(group, name, text, size, serializer->err);
    serializer->checksum = dn_update_checksum(serializer->checksum, text, strnlen(text, size));
}

static void serialize_scalar(dn_serializer *serializer, hid_t group, const char *name, hid_t type,
                             void *value) {
    if (serializer->status != DN_OK)
        return;
    serializer->status =
        serializer->is_writing
            ? dn_hdf5_write_scalar_attribute(group, name, type, value, serializer->err)
            : dn_hdf5_read_scalar_attribute(group, name, type, value, serializer->err);
    serializer->checksum = dn_update_checksum(serializer->checksum, value, H5Tget_size(type));
}

void dn_serialize_double(dn_serializer *serializer, hid_t group, const char *name, double *value) {
    serialize_scalar(serializer, group, name, H5T_NATIVE_DOUBLE, value);
}

void dn_serialize_uint64(dn_serializer *serializer, hid_t group, const char *name,
                         uint64_t *value) {
    serialize_scalar(serializer, group, name, H5T_NATIVE_UINT64, value);
}

size_t dn_serialize_count(dn_serializer *serializer, hid_t group, const char *name, size_t value,
                          size_t limit) {
    uint64_t stored = value;
    dn_serialize_uint64(serializer, group, name, &stored);
    if (stored > limit)
        dn_serializer_fail(serializer, "%s=%ju exceeds the maximum of %zu", name, (uintmax_t)stored,
                           limit);
    return serializer->status == DN_OK ? (size_t)stored : 0;
}

int dn_serialize_enum(dn_serializer *serializer, hid_t group, const char *name, int value,
                      const char *const *names, size_t name_count) {
    char stored_name[32];
    snprintf(stored_name, sizeof stored_name, "%s", names[value]);
    dn_serialize_string(serializer, group, name, stored_name, sizeof stored_name);
    for (size_t i = 0; i < name_count; i++)
        if (strcmp(stored_name, names[i]) == 0)
            return (int)i;
    dn_serializer_fail(serializer, "%s has the unknown value '%s'", name, stored_name);
    return value;
}

static void serialize_array(dn_serializer *serializer, hid_t group, const char *name, hid_t type,
                            char *first, size_t count, size_t stride) {
    DN_SCOPED_ARENA(arena);
    size_t size = H5Tget_size(type);
    if (serializer->status != DN_OK)
        return;
    char *packed = dn_arena_allocate(&arena, count, size);
    if (!packed) {
        serializer->status = dn_fail_out_of_memory(serializer->err);
    } else if (serializer->is_writing) {
        for (size_t i = 0; i < count; i++)
            memcpy(packed + i * size, first + i * stride, size);
        serializer->status = dn_hdf5_write_array(group, name, type, packed, count, serializer->err);
    } else {
        serializer->status = dn_hdf5_read_array(group, name, type, packed, count, serializer->err);
        for (size_t i = 0; i < count; i++)
            memcpy(first + i * stride, packed + i * size, size);
    }
    if (serializer->status == DN_OK)
        serializer->checksum = dn_update_checksum(serializer->checksum, packed, count * size);
}

void dn_serialize_double_array(dn_serializer *serializer, hid_t group, const char *name,
                               double *first, size_t count, size_t stride) {
    serialize_array(serializer, group, name, H5T_NATIVE_DOUBLE, (char *)first, count, stride);
}

void dn_serialize_int_array(dn_serializer *serializer, hid_t group, const char *name, int *first,
                            size_t count, size_t stride) {
    serialize_array(serializer, group, name, H5T_NATIVE_INT, (char *)first, count, stride);
}
