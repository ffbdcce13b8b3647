/* optimize.h: --tune and --train. */
#ifndef DN_CLI_RESERVOIR_OPTIMIZE_H
#define DN_CLI_RESERVOIR_OPTIMIZE_H

#include "cli/command.h"
#include "dynode/reservoir.h"

typedef struct {
    bool should_tune, should_train;
    size_t trial_count, iteration_count;
    const char *twin;
} cli_optimization_settings;

/* Tunes *reservoir, replaces it by a trained one, or does nothing. */
dn_status cli_optimize_reservoir(cli_session *cli, const cli_optimization_settings *settings,
                                 const dn_task *task, dn_reservoir **reservoir);

#endif
