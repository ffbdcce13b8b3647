/* report_file.h: the life cycle of the page that --report writes. */
#ifndef DN_CLI_REPORT_FILE_H
#define DN_CLI_REPORT_FILE_H

#include "cli/command.h"

/* Creates cli->report if --report is set. Fails if its path is not writable or names another file
 * of the command. argv[0] is the command's name. */
dn_status cli_open_report(cli_session *cli, int argc, const char **argv);

/* Saves cli->report, if there is one and the command has added a result to it. */
dn_status cli_save_report(cli_session *cli);

#endif
