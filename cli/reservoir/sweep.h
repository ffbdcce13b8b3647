/* sweep.h: `reservoir --sweep`. */
#ifndef DN_CLI_RESERVOIR_SWEEP_H
#define DN_CLI_RESERVOIR_SWEEP_H

#include "cli/command.h"
#include "dynode/reservoir.h"

/* Adds the `axes` to `sweep`, runs it and prints the results. output_path may be NULL. */
dn_status cli_sweep_reservoir(cli_session *cli, const cli_list *axes, dn_sweep *sweep,
                              const char *output_path);

#endif
