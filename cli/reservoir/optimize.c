/* optimize.c: the two phases that have a partial result, and therefore catch signals. In every
 * other phase the default action ends the process at once, even inside LAPACK. */
#include "cli/reservoir/optimize.h"

#include "cli/print.h"
#include "cli/progress.h"
#include "dynode/physics.h"

#include <signal.h>

/* `status` is that of the call that `activity` names. */
static dn_status end_phase(cli_session *cli, const char *activity, dn_status status) {
    cli->exit_status = cli_progress_end();
    DN_TRY(status);
    if (cli->exit_status == 128 + SIGTERM)
        return dn_fail(cli->err, DN_ERR_CANCELLED, "%s was terminated", activity);
    if (cli->exit_status)
        cli_warn(cli,
                 "%s was interrupted; evaluating the best configuration so far (press "
                 "Ctrl-C again to stop)",
                 activity);
    return DN_OK;
}

static json_t *add_losses(cli_session *cli, const char *key, double initial_loss,
                          double final_loss) {
    json_t *entry = json_object();
    cli_json_set_number(entry, "before", initial_loss);
    cli_json_set_number(entry, "after", final_loss);
    json_object_set_new(cli->json, key, entry);
    return entry;
}

static dn_status tune_reservoir(cli_session *cli, const cli_optimization_settings *settings,
                                const dn_task *task, dn_reservoir *reservoir) {
    dn_tune_result result;
    const dn_tune_options options = {cli->seed, settings->trial_count,
                                     cli_progress_begin("Tuning")};
    DN_TRY(
        end_phase(cli, "tuning", dn_reservoir_tune(reservoir, task, &options, &result, cli->err)));
    cli_json_set_count(add_losses(cli, "tuning", result.initial_loss, result.final_loss), "trials",
                       result.trial_count);
    cli_print_text(cli,
                   "Tuning took the loss on validation data from %.3g to %.3g in %zu trials.\n",
                   result.initial_loss, result.final_loss, result.trial_count);
    return DN_OK;
}

static dn_status train_reservoir(cli_session *cli, const cli_optimization_settings *settings,
                                 const dn_task *task, dn_reservoir **reservoir) {
    DN_SCOPED_MODEL twin = NULL;
    if (settings->twin) /* --set belongs to the device */
        DN_TRY(dn_device_open(settings->twin, NULL, 0, &cli->logger, &twin, cli->err));
    dn_train_result result;
    dn_reservoir *trained;
    const dn_train_options options = {cli->seed, settings->iteration_count, twin,
                                      cli_progress_begin("Training")};
    const dn_status status =
        dn_reservoir_train(*reservoir, task, &options, &trained, &result, cli->err);
    dn_reservoir_destroy(*reservoir);
    *reservoir = trained;
    DN_TRY(end_phase(cli, "training", status));
    json_t *entry = add_losses(cli, "gradient_training", result.initial_loss, result.final_loss);
    cli_json_set_count(entry, "iterations", result.iteration_count);
    cli_json_set_count(entry, "parameters", result.parameter_count);
    cli_json_set_count(entry, "rows", result.training_row_count);
    if (settings->twin)
        cli_json_set_string(entry, "twin", settings->twin);
    cli_print_text(cli,
                   "Training %zu parameters on %zu steps%s took the NMSE on validation data from "
                   "%.3g to %.3g in %zu iterations.\n",
                   result.parameter_count, result.training_row_count,
                   twin ? ", through the twin," : "", result.initial_loss, result.final_loss,
                   result.iteration_count);
    return DN_OK;
}

dn_status cli_optimize_reservoir(cli_session *cli, const cli_optimization_settings *settings,
                                 const dn_task *task, dn_reservoir **reservoir) {
    return settings->should_train  ? train_reservoir(cli, settings, task, reservoir)
           : settings->should_tune ? tune_reservoir(cli, settings, task, *reservoir)
                                   : DN_OK;
}
