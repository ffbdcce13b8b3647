/* files.c: temporary files and shell commands for tests. */
#include "tests/support/files.h"

#include "dynode/util/memory.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static dn_arena strings;
static const char *directory;

const char *format_text_list(const char *format, va_list list) {
    char *text = NULL;
    cr_assert(vasprintf(&text, format, list) >= 0);
    char *copy = dn_arena_copy(&strings, text, strlen(text) + 1, 1);
    free(text);
    return copy;
}

const char *format_text(const char *format, ...) {
    va_list list;
    va_start(list, format);
    const char *text = format_text_list(format, list);
    va_end(list);
    return text;
}

static int remove_entry(const char *path, const struct stat *status, int kind,
                        struct FTW *walk_state) {
    (void)status, (void)kind, (void)walk_state;
    return remove(path);
}

static void remove_directory(void) { nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

const char *get_temporary_path(const char *name) {
    if (!directory) {
        static char pattern[] = P_tmpdir "/dynode-test-XXXXXX";
        directory = mkdtemp(pattern);
        cr_assert_not_null(directory);
        atexit(remove_directory);
    }
    return format_text("%s/%s", directory, name);
}

const char *write_temporary_file(const char *name, const char *content) {
    const char *path = get_temporary_path(name);
    FILE *file = fopen(path, "w");
    cr_assert_not_null(file, "cannot write %s", path);
    fputs(content, file);
    fclose(file);
    return path;
}

const char *read_text_file(const char *path) {
    FILE *file = fopen(path, "r");
    cr_assert_not_null(file, "cannot read %s", path);
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)ftell(file);
    rewind(file);
    char *text = DN_NEW(&strings, char, size + 1);
    cr_assert_eq(fread(text, 1, size, file), size);
    fclose(file);
    return text;
}

const char *get_shared_path(const char *relative) {
    const char *root = getenv("DYNODE_SHARED");
    const char *path = format_text("%s/%s", root ? root : "", relative);
    if (!root || access(path, R_OK) != 0)
        cr_skip_test("skipped: DYNODE_SHARED does not hold %s", relative);
    return path;
}

shell_result run_shell(const char *format, ...) {
    va_list list;
    va_start(list, format);
    const char *command = format_text_list(format, list);
    va_end(list);
    const char *out = get_temporary_path(".stdout");
    const char *err = get_temporary_path(".stderr");
    /* NOLINTNEXTLINE(cert-env33-c): running a command line is the purpose. */
    int status = system(format_text("cd '%s' && PATH='%s':$PATH && { %s\n} >'%s' 2>'%s' </dev/null",
                                    directory, DN_BUILD_DIR, command, out, err));
    return (shell_result){WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text_file(out),
                          read_text_file(err)};
}
