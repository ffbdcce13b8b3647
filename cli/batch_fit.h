/* batch_fit.h: `fit --each`. */
#ifndef DN_CLI_BATCH_FIT_H
#define DN_CLI_BATCH_FIT_H

#include "cli/command.h"
#include "dynode/batch_fit.h"

/* Fits the devices in cli->arguments. Sets options.read and options.write_record itself. */
dn_status cli_run_batch_fit(cli_session *cli, dn_batch_options options);

#endif
