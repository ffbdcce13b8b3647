/* test_failed_writes.c: every kind of output on a full disk, in a read-only directory, into a
 * closed pipe. */
#include "dynode/util/memory.h"
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <string.h>

/* Each writes well over 512 bytes to the path that follows. */
static const char *const writers[][2] = {
    {"convert trace.csv -o", "a.csv"},
    {"convert trace.csv -o", "a.h5"},
    {"fit trace.csv " TINY_FIT " -o", "b.h5"},
    {"simulate m.h5 --drive trace.csv -o", "b.csv"},
    {"export m.h5 --to c -o", "a.h"},
    {"export wox --to spice -o", "a.cir"},
    {"export wox --to verilog-a -o", "a.va"},
    {"reservoir sonds --device sefet --nodes 2 --steps 200 --seeds 1 --threads 1 -o", "c.csv"},
    {"manual man -o", "a.1"},
};

static void write_files(void) {
    ASSERT_OK(dn_model_save(fit_tiny_model(), get_temporary_path("m.h5"), &err));
    write_device_file("trace.csv", (trace_options){0});
    run_checked("mkdir out");
    for (size_t i = 0; i < DN_ARRAY_LENGTH(writers); i++)
        write_temporary_file(format_text("out/%s", writers[i][1]), "old");
}
TestSuite(failed_writes, .init = write_files);

/* The messages go through a pipe, which no limit on files touches. */
static void expect_all_to_fail(const char *prefix, const char *cause) {
    const char *before = run_checked("ls out");
    for (size_t i = 0; i < DN_ARRAY_LENGTH(writers); i++) {
        const char *path = format_text("out/%s", writers[i][1]);
        const char *output = run_checked("(%s dynode %s %s 2>&1 >/dev/null; echo status $?) | cat",
                                         prefix, writers[i][0], path);
        cr_expect(strstr(output, format_text("%s: cannot write: %s\nstatus 1\n", path, cause)),
                  "%s: %s", writers[i][0], output);
        cr_expect_str_eq(read_text_file(get_temporary_path(path)), "old");
    }
    cr_expect_str_eq(run_checked("ls out"), before);
}

Test(failed_writes, a_file_size_limit_leaves_the_old_file) {
    expect_all_to_fail("ulimit -f 1;", "File too large");
}

Test(failed_writes, a_read_only_directory_is_named) {
    const char *user = get_unprivileged_prefix();
    run_checked("chmod a-w out");
    expect_all_to_fail(user, "Permission denied");
    run_checked("chmod u+w out");
}

/* The command starts only when the pipe has lost its reader. */
#define INTO_CLOSED_PIPE(command)                                                                  \
    "mkfifo pipe; true <pipe & exec 3>pipe; wait; rm pipe; dynode " command " >&3"

Test(failed_writes, a_closed_pipe_is_an_error_after_the_model_is_saved) {
    shell_result result = run_shell(INTO_CLOSED_PIPE("fit trace.csv -o new.h5 " TINY_FIT));
    cr_expect_eq(result.status, 1);
    cr_expect(strstr(result.err, "standard output: Broken pipe"), "%s", result.err);
    run_checked("dynode inspect new.h5");
    result = run_shell(INTO_CLOSED_PIPE("manual man"));
    cr_expect_eq(result.status, 1);
    cr_expect(strstr(result.err, "standard output: Broken pipe"), "%s", result.err);
}

Test(failed_writes, a_full_standard_output_is_an_error) {
    expect_dynode_error("eval m.h5 trace.csv --json >/dev/full", 1, "standard output: No space");
}
