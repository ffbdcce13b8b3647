/* writers.h: the option tables as help text, man page, Markdown and bash completion. */
#ifndef DN_CLI_MANUAL_WRITERS_H
#define DN_CLI_MANUAL_WRITERS_H

#include "cli/options.h"
#include "dynode/util/atomic_file.h"

/* These ignore their context. */
dn_file_writer cli_write_man, cli_write_markdown, cli_write_completion;

/* The text of `dynode COMMAND --help`. */
void cli_write_help(FILE *stream, const cli_command *command);

#endif
