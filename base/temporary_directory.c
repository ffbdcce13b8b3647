/* temporary_directory.c: creating, reading and removing a temporary directory. */
#include "base/temporary_directory.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static dn_status fail_with_errno(const char *path, const char *action, dn_error *err) {
    return dn_fail(err, DN_ERR_IO, "%s: cannot %s: %s", path, action, strerror(errno));
}

dn_status dn_temporary_directory_create(dn_temporary_directory *directory, dn_error *err) {
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent == '/' ? parent : P_tmpdir;
    snprintf(directory->path, sizeof directory->path, "%s/dynode-XXXXXX", parent);
    if (mkdtemp(directory->path))
        return DN_OK;
    directory->path[0] = 0;
    return fail_with_errno(parent, "create a temporary directory", err);
}

static int remove_entry(const char *path, const struct stat *status, int type,
                        struct FTW *position) {
    (void)status, (void)type, (void)position;
    return remove(path);
}

void dn_temporary_directory_remove(dn_temporary_directory *directory) {
    if (directory->path[0])
        nftw(directory->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    dn_arena_free(&directory->arena);
}

const char *dn_temporary_directory_get_path(dn_temporary_directory *directory, const char *name) {
    char *path = DN_NEW(&directory->arena, char, strlen(directory->path) + strlen(name) + 2);
    if (!path)
        return "";
    sprintf(path, "%s/%s", directory->path, name);
    return path;
}

dn_status dn_temporary_directory_link_file(dn_temporary_directory *directory, const char *path,
                                           const char *name, dn_error *err) {
    char target[PATH_MAX];
    if (!realpath(path, target) ||
        symlink(target, dn_temporary_directory_get_path(directory, name)) != 0)
        return fail_with_errno(path, "read", err);
    return DN_OK;
}

dn_status dn_temporary_directory_read_file(dn_temporary_directory *directory, const char *name,
                                           const char **text, size_t *size, dn_error *err) {
    const char *path = dn_temporary_directory_get_path(directory, name);
    struct stat status;
    FILE *stream = stat(path, &status) == 0 ? fopen(path, "re") : NULL;
    if (!stream)
        return fail_with_errno(path, "read", err);
    char *content = DN_NEW(&directory->arena, char, status.st_size + 1);
    size_t length = content ? fread(content, 1, status.st_size, stream) : 0;
    fclose(stream);
    *text = content;
    if (size)
        *size = length;
    return content ? DN_OK : dn_fail_out_of_memory(err);
}
