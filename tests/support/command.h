/* command.h: running the built command in the temporary directory, and reading its JSON. */
#ifndef DN_TESTS_SUPPORT_COMMAND_H
#define DN_TESTS_SUPPORT_COMMAND_H

#include "tests/support/files.h"

#include <jansson.h>

/* Runs a command line that must succeed, and returns what it printed. */
const char *run_checked(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Runs `dynode ARGUMENTS --json`, which must succeed. The result lives until the test ends. */
const json_t *run_dynode_json(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Members that must exist and have that type. */
double get_json_number(const json_t *object, const char *key);
const char *get_json_string(const json_t *object, const char *key);

/* Expects `dynode ARGUMENTS` to exit with `status` and a message that matches the shell pattern
 * `*pattern*`. */
void expect_dynode_error(const char *arguments, int status, const char *pattern);

/* A command prefix that drops root privileges. */
const char *get_unprivileged_prefix(void);

#endif
