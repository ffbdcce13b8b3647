/* file_format.h: the attribute that identifies a reservoir's HDF5 files. */
#ifndef DN_RESERVOIR_STUDIES_FILE_FORMAT_H
#define DN_RESERVOIR_STUDIES_FILE_FORMAT_H

#include "datasets/hdf5_io.h"
#include "dynode/model.h"

#include <string.h>

/* Fails, saying that `file` is not `description`, unless its `format` attribute is `expected`. */
static inline dn_status dn_check_file_format(hid_t file, const char *expected,
                                             const char *description, dn_error *err) {
    char format[DN_IDENTIFIER_SIZE];
    if (dn_hdf5_read_string_attribute(file, "format", format, sizeof format, NULL) == DN_OK &&
        strcmp(format, expected) == 0)
        return DN_OK;
    return dn_fail(err, DN_ERR_DATA, "is not %s: its `format` attribute is not '%s'", description,
                   expected);
}

#endif
