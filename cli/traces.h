/* traces.h: the options for reading traces, and reading with them. */
#ifndef DN_CLI_TRACES_H
#define DN_CLI_TRACES_H

#include "cli/command.h"

extern const cli_option cli_trace_options[];

/* Copies cli->read to *out, and adds the selected columns and the logger. */
dn_status cli_get_read_options(cli_session *cli, dn_read_options *out);

/* Appends the files to `set` with cli->read, in which the caller may have set `expected_signals`,
 * `output_optional` or `time_optional`. */
dn_status cli_read_traces(cli_session *cli, const char *const *paths, size_t count, dn_traces *set);

/* Prints the sample count and the input and output columns on one line. */
void cli_print_signal_summary(const cli_session *cli, const dn_traces *set);

/* Runs `inspect` on a trace file. */
dn_status cli_inspect_traces(cli_session *cli, const char *path);

#endif
