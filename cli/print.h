/* print.h: a command's output, as text or as JSON. */
#ifndef DN_CLI_PRINT_H
#define DN_CLI_PRINT_H

#include "cli/command.h"
#include "dynode/quantity.h"

/* Prints to standard output unless --json is set, and to the report's transcript. */
DN_PRINTF(2) void cli_print_text(const cli_session *cli, const char *format, ...);

/* The callback of cli->logger, with the session as `context`: writes to standard error, to the JSON
 * array `notes` and to the report. */
void cli_log_warning(void *context, const char *message);
#define cli_warn(cli, ...) dn_log_warning(&(cli)->logger, __VA_ARGS__)

/* Set members of a JSON object. A number that is not finite becomes null. */
void cli_json_set_number(json_t *object, const char *key, double value);
void cli_json_set_count(json_t *object, const char *key, size_t value);
void cli_json_set_string(json_t *object, const char *key, const char *text);
/* Appends a string to the array `key`, which is created if it is missing. */
void cli_json_append_string(json_t *object, const char *key, const char *text);
/* Appends a new object in the same way, and returns it. */
json_t *cli_json_append_object(json_t *object, const char *key);

/* Such as "current (A)". */
typedef struct {
    char text[DN_NAME_SIZE + DN_UNIT_SIZE + 4];
} cli_label_text;
cli_label_text cli_format_label(const dn_label *label);

#endif
