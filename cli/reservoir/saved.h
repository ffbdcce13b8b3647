/* saved.h: `inspect` and `export` for the file of a trained reservoir. */
#ifndef DN_CLI_RESERVOIR_SAVED_H
#define DN_CLI_RESERVOIR_SAVED_H

#include "cli/command.h"
#include "dynode/reservoir.h"

/* The command's first argument is a file for which dn_is_reservoir_file holds. */
dn_status cli_inspect_reservoir(cli_session *cli);
dn_status cli_export_reservoir(cli_session *cli, const dn_export_options *options, const char *path,
                               bool should_verify);

#define CLI_SCOPED_TRAINED_RESERVOIR                                                               \
    __attribute__((cleanup(cli_cleanup_trained_reservoir))) dn_trained_reservoir *
static inline void cli_cleanup_trained_reservoir(dn_trained_reservoir **trained) {
    dn_trained_reservoir_destroy(*trained);
}

#endif
