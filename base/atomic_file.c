/* atomic_file.c: write to a temporary file, flush it to disk, rename it. */
#include "dynode/util/atomic_file.h"

#include "base/c_locale.h"
#include "dynode/error.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    FILE *stream;
    bool in_place;
    char target[PATH_MAX], temporary[PATH_MAX + 32];
} pending_file;

static dn_status fail_write(const char *path, dn_error *err) {
    return dn_fail(err, DN_ERR_IO, "%s: cannot write: %s", path, strerror(errno));
}

static bool is_device_or_pipe(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static dn_status open_pending(const char *path, pending_file *file, dn_error *err) {
    *file = (pending_file){.in_place = is_device_or_pipe(path)};
    if (file->in_place) {
        file->stream = fopen(path, "we");
        return file->stream ? DN_OK : fail_write(path, err);
    }
    struct stat previous;
    bool exists = realpath(path, file->target) && stat(file->target, &previous) == 0;
    if (!exists)
        snprintf(file->target, sizeof file->target, "%s", path);
    else if (access(file->target, W_OK) != 0)
        return fail_write(path, err);

    /* Not mkstemp: its mode 0600 would ignore the user's umask. */
    unsigned attempt = 0;
    do {
        snprintf(file->temporary, sizeof file->temporary, "%s.%d-%u.part", file->target,
                 (int)getpid(), attempt++);
        file->stream = fopen(file->temporary, "wxe");
    } while (!file->stream && errno == EEXIST);
    if (!file->stream)
        return fail_write(path, err);
    if (exists)
        fchmod(fileno(file->stream), previous.st_mode & 0777);
    return DN_OK;
}

static void discard_pending(pending_file *file) {
    if (file->stream)
        fclose(file->stream);
    if (!file->in_place)
        unlink(file->temporary);
}

static bool commit_pending(pending_file *file) {
    if (fflush(file->stream) != 0 || ferror(file->stream) ||
        (!file->in_place && fsync(fileno(file->stream)) != 0))
        return false;
    bool closed = fclose(file->stream) == 0;
    file->stream = NULL;
    return closed && (file->in_place || rename(file->temporary, file->target) == 0);
}

dn_status dn_write_atomically(const char *path, dn_file_writer *write, const void *context,
                              dn_error *err) {
    DN_SCOPED_C_LOCALE;
    pending_file file;
    DN_TRY(open_pending(path, &file, err));
    dn_status status = write(file.stream, context, err);
    if (status == DN_OK && !commit_pending(&file))
        status = fail_write(path, err);
    if (status != DN_OK)
        discard_pending(&file);
    return status;
}

typedef struct {
    const void *bytes;
    size_t size;
} byte_span;

static dn_status write_span(FILE *stream, const void *context, dn_error *err) {
    (void)err;
    const byte_span *span = context;
    fwrite(span->bytes, 1, span->size, stream);
    return DN_OK;
}

dn_status dn_write_bytes(const char *path, const void *bytes, size_t size, dn_error *err) {
    return dn_write_atomically(path, write_span, &(byte_span){bytes, size}, err);
}

dn_status dn_check_writable(const char *path, dn_error *err) {
    struct stat status;
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return DN_OK; /* opening and closing a pipe would end its reader */
    pending_file file;
    DN_TRY(open_pending(path, &file, err));
    discard_pending(&file);
    return DN_OK;
}
