/* options.h: parsing a command line into a command's settings. */
#ifndef DN_CLI_OPTIONS_H
#define DN_CLI_OPTIONS_H

#include "cli/command.h"

/* Options that several commands share. */
typedef struct {
    int flag;
    const char *title;
    const cli_option *options; /* NULL ends the table */
} cli_option_group;
extern const cli_option_group cli_option_groups[];

enum { CLI_MAX_OPTIONS = 128 };

/* The options of a command without the section rows: first its own, then the shared ones. */
typedef struct {
    const cli_option *items[CLI_MAX_OPTIONS];
    int count, own_count;
} cli_option_set;
cli_option_set cli_collect_options(const cli_command *command);

/* As the help shows it; NULL for a flag. */
const char *cli_get_argument_name(const cli_option *option);

/* Parses the options of cli->command; argv[0] is its name. Stops at --help, and then sets
 * *is_help_requested. */
dn_status cli_parse_command_line(cli_session *cli, int argc, const char **argv, void *settings,
                                 bool *is_help_requested);

typedef struct {
    char text[2 * sizeof(dn_error)];
} cli_message;

/* Copies a library message, with a flag in place of each `options.FIELD`. */
cli_message cli_translate_message(const cli_command *command, const char *message);

#endif
