/* files.h: temporary files and shell commands for tests. Criterion runs each test in a process of
 * its own, so the returned strings live until the test ends. */
#ifndef DN_TESTS_SUPPORT_FILES_H
#define DN_TESTS_SUPPORT_FILES_H

#include <stdarg.h>

/* printf into a string. */
const char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *format_text_list(const char *format, va_list list)
    __attribute__((format(printf, 1, 0)));

/* A path in a directory that belongs to this test and is removed when it ends. */
const char *get_temporary_path(const char *name);
/* Writes `content` to get_temporary_path(name) and returns the path. */
const char *write_temporary_file(const char *name, const char *content);
const char *read_text_file(const char *path);

/* A path under the directory that DYNODE_SHARED names; skips the test if it is not there. */
const char *get_shared_path(const char *relative);

typedef struct {
    int status;
    const char *out, *err;
} shell_result;

/* Runs a command line in the temporary directory, with the built `dynode` on the PATH. */
shell_result run_shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
