/* subprocess.c: spawning a shell command and capturing its output. */
#include "base/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

dn_status dn_run_subprocess(dn_temporary_directory *directory, const char *command,
                            dn_subprocess_result *result, dn_error *err) {
    enum { COMMAND_NOT_FOUND = 127 };
    char *const arguments[] = {"sh", "-c", (char *)command, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, directory->path);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "output.txt",
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int status;
    errno = posix_spawn(&child, "/bin/sh", &actions, NULL, arguments, environ);
    bool has_exited = errno == 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child;
    posix_spawn_file_actions_destroy(&actions);
    if (!has_exited)
        return dn_fail(err, DN_ERR_IO, "cannot run /bin/sh: %s", strerror(errno));
    result->succeeded = status == 0;
    result->command_not_found = WIFEXITED(status) && WEXITSTATUS(status) == COMMAND_NOT_FOUND;
    return dn_temporary_directory_read_file(directory, "output.txt", &result->output, NULL, err);
}
