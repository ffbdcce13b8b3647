/* variation.c: the text and JSON of a model's variation. */
#include "cli/variation.h"

#include "cli/print.h"

dn_status cli_draw_model(cli_session *cli, dn_draw_options options, dn_model **model) {
    if (!options.is_stochastic && !options.draw_device)
        return DN_OK;
    options.seed = cli->seed;
    DN_SCOPED_MODEL fitted = dn_model_move(model);
    DN_TRY(dn_model_draw(fitted, &options, model, cli->err));
    const dn_variation_info *info = dn_model_describe_variation(*model);
    if (!options.is_per_instance)
        return DN_OK;
    cli_print_text(cli,
                   "Give each instance a seed below %d: the parameter seed, or NAME_seed() in C.\n",
                   DN_SEED_PERIOD);
    if (info->has_latent_states) {
        cli_print_text(
            cli, "States %zu to %zu are its device's latent values, in standard deviations.\n",
            info->first_latent_state, info->first_latent_state + DN_DEVICE_LATENT_COUNT - 1);
        cli_json_set_count(cli->json, "first_latent_state", info->first_latent_state);
    }
    if (info->has_seed_state)
        cli_json_set_count(cli->json, "seed_state", info->seed_state);
    return DN_OK;
}

void cli_print_variation_summary(cli_session *cli, const dn_model *model) {
    const dn_variation_info *info = dn_model_describe_variation(model);
    if (info->device_count + info->cycle_count == 0)
        return;
    json_t *json = json_object();
    json_object_set_new(cli->json, "variation", json);
    cli_json_set_count(json, "devices", info->device_count);
    cli_json_set_count(json, "cycles", info->cycle_count);
    if (info->device_count > 0) {
        cli_json_set_number(json, "device_nrmse", info->device_nrmse);
        cli_print_text(
            cli,
            "Population %zu devices, with a median NRMSE of %.3g on their own latent "
            "values; the errors above are the typical device's, and --draw-device draws others\n",
            info->device_count, info->device_nrmse);
    }
    if (info->cycle_count == 0)
        return;
    const char *unit = dn_model_describe(model)->signals.inputs[0].unit;
    cli_json_set_number(json, "read_noise", info->read_noise);
    cli_json_set_number(json, "forward_threshold", info->cycle_thresholds[0]);
    cli_json_set_number(json, "reverse_threshold", info->cycle_thresholds[1]);
    cli_print_text(cli,
                   "Cycles     %zu learned, with read noise of %.2g %%; --stochastic draws a half "
                   "cycle each time the input passes %s or %s in turn\n",
                   info->cycle_count, 100 * info->read_noise,
                   dn_format_quantity(info->cycle_thresholds[0], unit).text,
                   dn_format_quantity(info->cycle_thresholds[1], unit).text);
}
