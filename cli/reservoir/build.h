/* build.h: a reservoir from the command line. */
#ifndef DN_CLI_RESERVOIR_BUILD_H
#define DN_CLI_RESERVOIR_BUILD_H

#include "cli/command.h"
#include "dynode/reservoir.h"

/* The options that define a reservoir, as parsed. */
typedef struct {
    dn_reservoir_options options;
    cli_list devices;
    const char *network, *offsets, *time_scales, *pulse_widths;
} cli_reservoir_settings;

/* Owns a reservoir and its models or network. Declare it with CLI_SCOPED_RESERVOIR. */
typedef struct {
    dn_reservoir *reservoir;
    dn_model *models[DN_MAX_DEVICE_ARRAYS];
    dn_network *network;
} cli_reservoir;

dn_status cli_build_reservoir(cli_session *cli, const cli_reservoir_settings *settings,
                              const dn_task *task, cli_reservoir *out);
void cli_destroy_reservoir(cli_reservoir *built);
#define CLI_SCOPED_RESERVOIR(name)                                                                 \
    __attribute__((cleanup(cli_destroy_reservoir))) cli_reservoir name = {0}

#endif
