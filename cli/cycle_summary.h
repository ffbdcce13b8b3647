/* cycle_summary.h: the features of cycles as text and JSON. */
#ifndef DN_CLI_CYCLE_SUMMARY_H
#define DN_CLI_CYCLE_SUMMARY_H

#include "cli/command.h"
#include "dynode/cycles.h"

/* `simulated` holds a model's cycles under the same stimulus, or is NULL. */
dn_status cli_print_cycles(cli_session *cli, const dn_cycles *cycles, const dn_cycles *simulated);

#endif
