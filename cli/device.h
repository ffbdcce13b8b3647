/* device.h: the DEVICE argument of a command. */
#ifndef DN_CLI_DEVICE_H
#define DN_CLI_DEVICE_H

#include "cli/command.h"

/* A model file or a physics model, with the --set options of a command in CLI_TAKES_DEVICE.
 * The caller owns *out; hold it in a DN_SCOPED_MODEL. */
dn_status cli_load_device(cli_session *cli, const char *device, dn_model **out);

/* Whether `argument` names a device rather than a trace file. */
bool cli_is_device(const char *argument);

#endif
