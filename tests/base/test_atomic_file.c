#include "dynode/error.h"
#include "dynode/util/atomic_file.h"
#include "tests/support/files.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static dn_status fail_halfway(FILE *stream, const void *context, dn_error *err) {
    fputs(context, stream);
    return dn_fail(err, DN_ERR_DATA, "gave up");
}

Test(atomic_file, a_failed_write_leaves_the_old_file_and_nothing_else) {
    const char *path = write_temporary_file("out.txt", "old");
    cr_assert_eq(dn_write_atomically(path, fail_halfway, "new", NULL), DN_ERR_DATA);
    cr_assert_str_eq(read_text_file(path), "old");
    cr_assert_str_eq(run_shell("ls").out, "out.txt\n");
}

static dn_status kill_halfway(FILE *stream, const void *context, dn_error *err) {
    (void)err;
    fputs(context, stream);
    fflush(stream);
    raise(SIGKILL);
    return DN_OK;
}

Test(atomic_file, a_kill_during_the_write_leaves_the_old_file) {
    const char *path = write_temporary_file("out.txt", "old");
    const pid_t child = fork();
    if (child == 0)
        _exit(dn_write_atomically(path, kill_halfway, "new", NULL));
    int status = 0;
    waitpid(child, &status, 0);
    cr_assert(WIFSIGNALED(status));
    cr_expect_str_eq(read_text_file(path), "old");
    cr_expect_eq(dn_write_bytes(path, "next", 4, NULL), DN_OK);
    cr_expect_str_eq(read_text_file(path), "next");
}

Test(atomic_file, keeps_links_and_permissions) {
    const char *path = write_temporary_file("real.txt", "old");
    run_shell("chmod 640 real.txt && ln -s real.txt link.txt");
    cr_assert_eq(dn_write_bytes(get_temporary_path("link.txt"), "new", 3, NULL), DN_OK);
    cr_assert_str_eq(read_text_file(path), "new");
    cr_assert_str_eq(run_shell("test -L link.txt && stat -c %%a real.txt").out, "640\n");
}

Test(atomic_file, a_full_disk_and_a_missing_directory_are_named) {
    dn_error err;
    cr_assert_eq(dn_write_bytes("/dev/full", "x", 1, &err), DN_ERR_IO);
    cr_assert(strstr(err.message, "/dev/full: cannot write: No space"), "%s", err.message);
    cr_assert_eq(dn_check_writable(get_temporary_path("nowhere/out.txt"), &err), DN_ERR_IO);
    cr_assert(strstr(err.message, "nowhere/out.txt: cannot write: No such file"));
}
