/* device.c: loading a device. */
#include "cli/device.h"

#include "dynode/physics.h"

dn_status cli_load_device(cli_session *cli, const char *device, dn_model **out) {
    dn_error cause = {0};
    const dn_status status =
        dn_device_open(device, cli->parameter_overrides.items, cli->parameter_overrides.count,
                       &cli->logger, out, &cause);
    if (status == DN_OK)
        return DN_OK;
    const bool is_other_file = status == DN_ERR_DATA && !dn_is_device_specification(device);
    return dn_fail(
        cli->err, status, "%s%s", cause.message,
        is_other_file ? "; a device is a model file from `dynode fit`, or a physics model" : "");
}

bool cli_is_device(const char *argument) { return dn_is_device_specification(argument); }
