/* temporary_directory.h: a private temporary directory and the files in it. */
#ifndef DN_BASE_TEMPORARY_DIRECTORY_H
#define DN_BASE_TEMPORARY_DIRECTORY_H

#include "dynode/error.h"
#include "dynode/util/memory.h"

#include <limits.h>

/* Owns the paths and file contents that its functions return. */
typedef struct {
    char path[PATH_MAX];
    dn_arena arena;
} dn_temporary_directory;

/* Creates the directory in $TMPDIR if that is an absolute path, else in /tmp. */
dn_status dn_temporary_directory_create(dn_temporary_directory *directory, dn_error *err);
/* Removes the directory recursively. Accepts a zeroed struct. */
void dn_temporary_directory_remove(dn_temporary_directory *directory);
#define DN_SCOPED_TEMPORARY_DIRECTORY(name)                                                        \
    __attribute__((cleanup(dn_temporary_directory_remove))) dn_temporary_directory name = {0}

/* Returns the path of the entry `name`, or "", which cannot be opened, if allocation fails. */
const char *dn_temporary_directory_get_path(dn_temporary_directory *directory, const char *name);
/* Creates the symbolic link `name` to the existing file `path`. */
dn_status dn_temporary_directory_link_file(dn_temporary_directory *directory, const char *path,
                                           const char *name, dn_error *err);
/* Reads the file `name` into *text, null-terminated. `size` receives its length and may be NULL. */
dn_status dn_temporary_directory_read_file(dn_temporary_directory *directory, const char *name,
                                           const char **text, size_t *size, dn_error *err);

#endif
