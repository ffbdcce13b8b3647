/* output_path.c: checks on an output path. */
#include "cli/output_path.h"

#include "dynode/util/atomic_file.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_inode(const char *a, const char *b, mode_t file_type) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && (first.st_mode & S_IFMT) == file_type &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool cli_is_same_file(const char *a, const char *b) {
    const char *names[] = {basename(a), basename(b)};
    char directories[2][PATH_MAX];
    snprintf(directories[0], PATH_MAX, "%.*s.", (int)(names[0] - a), a);
    snprintf(directories[1], PATH_MAX, "%.*s.", (int)(names[1] - b), b);
    return is_same_inode(a, b, S_IFREG) || (strcmp(names[0], names[1]) == 0 &&
                                            is_same_inode(directories[0], directories[1], S_IFDIR));
}

dn_status cli_check_distinct_files(cli_session *cli, const char *path, const char *input) {
    if (input && is_same_inode(path, input, S_IFREG))
        return dn_fail(cli->err, DN_ERR_IO,
                       "%s: is also an input, and would be overwritten; choose another -o", path);
    return DN_OK;
}

dn_status cli_check_output_path(cli_session *cli, const char *path) {
    for (size_t i = 0; i < cli->arguments.count; i++)
        DN_TRY(cli_check_distinct_files(cli, path, cli->arguments.items[i]));
    return dn_check_writable(path, cli->err);
}

dn_status cli_create_directory(cli_session *cli, const char *directory) {
    if (mkdir(directory, 0777) != 0 && errno != EEXIST)
        return dn_fail(cli->err, DN_ERR_IO, "%s: cannot create the directory: %s", directory,
                       strerror(errno));
    return DN_OK;
}
