/* command.c: running the command from tests. */
#include "tests/support/command.h"

#include <criterion/criterion.h>
#include <fnmatch.h>
#include <unistd.h>

const char *run_checked(const char *format, ...) {
    va_list list;
    va_start(list, format);
    const char *command = format_text_list(format, list);
    va_end(list);
    shell_result result = run_shell("%s", command);
    cr_assert_eq(result.status, 0, "%s\nexited with %d:\n%.2000s", command, result.status,
                 result.err);
    return result.out;
}

const json_t *run_dynode_json(const char *format, ...) {
    static json_t *copy;
    va_list list;
    va_start(list, format);
    const char *arguments = format_text_list(format, list);
    va_end(list);
    json_error_t error;
    json_t *result = json_loads(run_checked("dynode %s --json", arguments), 0, &error);
    cr_assert(json_is_object(result), "dynode %s printed no JSON: %s", arguments, error.text);
    copy = copy ? copy : json_array();
    json_array_append_new(copy, result);
    return result;
}

double get_json_number(const json_t *object, const char *key) {
    const json_t *member = json_object_get(object, key);
    cr_assert(json_is_number(member), "'%s' is not a number", key);
    return json_number_value(member);
}

const char *get_json_string(const json_t *object, const char *key) {
    const json_t *member = json_object_get(object, key);
    cr_assert(json_is_string(member), "'%s' is not text", key);
    return json_string_value(member);
}

void expect_dynode_error(const char *arguments, int status, const char *pattern) {
    shell_result result = run_shell("dynode %s", arguments);
    cr_expect_eq(result.status, status, "dynode %s exited with %d: %s", arguments, result.status,
                 result.err);
    cr_expect_eq(fnmatch(format_text("*%s*", pattern), result.err, 0), 0,
                 "'%s' does not match '%s'", result.err, pattern);
}

const char *get_unprivileged_prefix(void) {
    if (geteuid() != 0)
        return "";
    /* The build directory may be unreadable to other users. */
    run_checked(
        "test -d .bin || { mkdir .bin && cp \"$(command -v dynode)\" .bin && chmod -R a+rwX .; }");
    return "setpriv --reuid=65534 --regid=65534 --clear-groups env HOME=\"$PWD\" "
           "PATH=\"$PWD/.bin:$PATH\"";
}
