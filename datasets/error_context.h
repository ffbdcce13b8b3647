/* error_context.h: adding a file's path to an error message. */
#ifndef DN_DATASETS_ERROR_CONTEXT_H
#define DN_DATASETS_ERROR_CONTEXT_H

#include "dynode/error.h"

/* Returns `status`. If it is a failure, prefixes the message in `err` with `path`. */
static inline dn_status dn_prefix_error_path(const char *path, dn_status status, dn_error *err) {
    if (status != DN_OK && err)
        dn_set_error(err, status, "%s: %s", path, err->message);
    return status;
}

#endif
