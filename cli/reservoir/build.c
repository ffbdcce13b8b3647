/* build.c: loading the devices, and completing dn_reservoir_options from the flags. */
#include "cli/reservoir/build.h"

#include "cli/device.h"

#include <string.h>

void cli_destroy_reservoir(cli_reservoir *built) {
    dn_reservoir_destroy(built->reservoir);
    for (size_t i = 0; i < DN_MAX_DEVICE_ARRAYS; i++)
        dn_model_destroy(built->models[i]);
    dn_network_destroy(built->network);
}

/* Does nothing if `text` is NULL. */
static dn_status parse_profile(cli_session *cli, const char *option, const char *text,
                               dn_node_profile *profile) {
    double *values;
    if (!text)
        return DN_OK;
    DN_TRY(cli_parse_number_list(cli, option, text, &values, &profile->count));
    if (profile->count > DN_MAX_PROFILE_VALUES)
        return dn_fail(cli->err, DN_ERR_ARG,
                       "--%s takes at most %d numbers, which are interpolated over the nodes",
                       option, DN_MAX_PROFILE_VALUES);
    memcpy(profile->values, values, profile->count * sizeof(double));
    return DN_OK;
}

static dn_status load_devices(cli_session *cli, const cli_reservoir_settings *settings,
                              cli_reservoir *out) {
    const cli_list *devices = &settings->devices;
    if (devices->count > DN_MAX_DEVICE_ARRAYS)
        return dn_fail(cli->err, DN_ERR_ARG, "--device may be given at most %d times",
                       DN_MAX_DEVICE_ARRAYS);
    for (size_t i = 0; i < devices->count; i++)
        DN_TRY(cli_load_device(cli, devices->items[i], &out->models[i]));
    return DN_OK;
}

static dn_status load_network(cli_session *cli, const cli_reservoir_settings *settings,
                              cli_reservoir *out) {
    if (settings->devices.count > 1)
        return dn_fail(cli->err, DN_ERR_ARG,
                       "--network takes one --device; use a netlist to mix devices");
    const dn_network_options options = {
        .device = settings->devices.count ? settings->devices.items[0] : NULL,
        .overrides = {cli->parameter_overrides.items, cli->parameter_overrides.count},
        .variation = settings->options.variation.value,
        .seed = cli->seed,
        .logger = cli->logger,
        .uses_typical_device = settings->options.uses_typical_device,
        .is_stochastic = settings->options.is_stochastic};
    return dn_network_create(settings->network, &options, &out->network, cli->err);
}

dn_status cli_build_reservoir(cli_session *cli, const cli_reservoir_settings *settings,
                              const dn_task *task, cli_reservoir *out) {
    dn_reservoir_options options = settings->options;
    options.low_level.is_set = cli_is_option_set(cli, "low");
    options.high_level.is_set = cli_is_option_set(cli, "high");
    options.rest_level.is_set = cli_is_option_set(cli, "rest");
    options.step_duration.is_set = cli_is_option_set(cli, "step");
    options.duty_cycle.is_set = cli_is_option_set(cli, "duty");
    options.offset.is_set = cli_is_option_set(cli, "offset");
    options.variation.is_set = cli_is_option_set(cli, "variation");
    options.read_noise.is_set = cli_is_option_set(cli, "read-noise");
    options.regularization.is_set = cli_is_option_set(cli, "strength");
    options.coupling_gain.is_set = cli_is_option_set(cli, "coupling");
    options.has_feature = cli_is_option_set(cli, "feature");
    DN_TRY(parse_profile(cli, "offsets", settings->offsets, &options.offsets));
    DN_TRY(parse_profile(cli, "time-scales", settings->time_scales, &options.time_scales));
    DN_TRY(parse_profile(cli, "pulse-widths", settings->pulse_widths, &options.pulse_widths));
    DN_TRY(settings->network ? load_network(cli, settings, out) : load_devices(cli, settings, out));
    for (size_t i = 0; i < DN_MAX_DEVICE_ARRAYS; i++)
        options.models[i] = out->models[i];
    options.network = out->network;
    return dn_reservoir_create(&options, task, &out->reservoir, cli->err);
}
