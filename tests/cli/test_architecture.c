/* test_architecture.c: the include rules between the source directories. */
#include "tests/support/command.h"

#include <criterion/criterion.h>
#include <string.h>

/* The includes in and below `directory` whose first path component matches the regular expression.
 */
static const char *find_includes(const char *directory, const char *pattern) {
    const shell_result result =
        run_shell("cd '" DN_SOURCE_DIR "' && grep -rP '#include \"(%s)/' %s", pattern, directory);
    cr_assert_leq(result.status, 1, "%s", result.err);
    return result.out;
}

Test(architecture, a_directory_includes_only_those_before_it) {
    char directories[] = DN_DIRECTORIES;
    for (char *later = directories, *directory; (directory = strsep(&later, "|")) && later;)
        cr_expect_str_empty(find_includes(directory, later));
    cr_expect_str_not_empty(find_includes("cli", "dynode"), "the search finds nothing");
}

Test(architecture, the_command_and_the_public_headers_include_only_public_headers) {
    cr_expect_str_empty(find_includes("cli", "(?!dynode/|cli/)\\w+"));
    cr_expect_str_empty(find_includes("include", "(?!dynode/)\\w+"));
}
