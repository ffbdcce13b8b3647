/* atomic_file.h: writing a file so that it is either complete or unchanged. */
#ifndef DYNODE_UTIL_ATOMIC_FILE_H
#define DYNODE_UTIL_ATOMIC_FILE_H

#include "dynode/error.h"

#include <stdio.h>

/* Writes the content to `stream`. Stream errors are detected when the file is closed. */
typedef dn_status dn_file_writer(FILE *stream, const void *context, dn_error *err);

/* Calls `write` on a temporary file beside `path`, in the C locale, and renames it to `path` once
 * it is on disk. A symbolic link is followed; a device or pipe is written directly. */
DN_API dn_status dn_write_atomically(const char *path, dn_file_writer *write, const void *context,
                                     dn_error *err);

/* The same for `bytes` [in, size]. */
DN_API dn_status dn_write_bytes(const char *path, const void *bytes, size_t size, dn_error *err);

/* Fails if `path` is not writable, so that a long job can check before it starts. */
DN_API dn_status dn_check_writable(const char *path, dn_error *err);

#endif
