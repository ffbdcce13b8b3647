/* range_summary.h: reporting the samples that lie outside the trained range. */
#ifndef DN_CLI_RANGE_SUMMARY_H
#define DN_CLI_RANGE_SUMMARY_H

#include "cli/command.h"
#include "dynode/trust.h"

/* Sets the JSON member `outside`, and logs a warning if any sample is flagged. */
void cli_print_range_summary(cli_session *cli, const dn_range_summary *summary);

#endif
