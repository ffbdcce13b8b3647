/* saved.c: describing a trained reservoir, and writing and checking its C header. */
#include "cli/reservoir/saved.h"

#include "cli/output_path.h"
#include "cli/print.h"
#include "cli/reservoir/summary.h"

#include <math.h>

static dn_status load_reservoir(cli_session *cli, dn_trained_reservoir **out) {
    static const char *const invalid_options[] = {"set", "report", "drive", "testbench",
                                                  "equations"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(invalid_options); i++)
        if (cli_is_option_set(cli, invalid_options[i]))
            return dn_fail(cli->err, DN_ERR_ARG, "--%s does not apply to a trained reservoir",
                           invalid_options[i]);
    cli_json_set_string(cli->json, "kind", "reservoir");
    return dn_trained_reservoir_load(cli->arguments.items[0], out, cli->err);
}

static void print_inputs(cli_session *cli, const dn_task_info *task, const dn_value_range *ranges) {
    for (size_t i = 0; task->input_count == task->signals->input_count && i < task->input_count;
         i++) {
        const dn_label *label = &task->signals->inputs[i];
        json_t *entry = cli_json_append_object(cli->json, "inputs");
        cli_json_set_string(entry, "name", label->name);
        cli_json_set_string(entry, "unit", label->unit);
        cli_json_set_number(entry, "low", ranges[i].minimum);
        cli_json_set_number(entry, "high", ranges[i].maximum);
        cli_print_text(cli, "Input %s, trained from %.4g to %.4g.\n", cli_format_label(label).text,
                       ranges[i].minimum, ranges[i].maximum);
    }
}

dn_status cli_inspect_reservoir(cli_session *cli) {
    CLI_SCOPED_TRAINED_RESERVOIR trained = NULL;
    DN_TRY(load_reservoir(cli, &trained));
    const dn_task_info task = dn_task_describe(dn_trained_reservoir_get_task(trained));
    const size_t feature_count = dn_trained_reservoir_count_features(trained);
    cli_json_set_string(cli->json, "task", dn_get_task_name(task.kind));
    json_object_set_new(cli->json, "closed_loop", json_boolean(task.is_closed_loop));
    cli_json_set_count(cli->json, "horizon", task.horizon);
    cli_json_set_count(cli->json, "features", feature_count);
    cli_print_text(cli, "A reservoir trained on %s%s, with %zu features.\n",
                   dn_get_task_name(task.kind),
                   task.is_closed_loop ? " for closed-loop forecasts" : "", feature_count);
    print_inputs(cli, &task, dn_trained_reservoir_get_input_ranges(trained));
    for (size_t i = 0; i < task.output_count; i++) {
        cli_json_append_string(cli->json, "outputs", task.output_names[i]);
        cli_print_text(cli, "%s %s", i ? "," : "Outputs:", task.output_names[i]);
    }
    if (task.horizon)
        cli_print_text(cli, ", at a horizon of %zu", task.horizon);
    cli_print_text(cli, ".\n");
    if (task.sample_intervals.maximum > 0) {
        cli_json_set_number(cli->json, "sample_interval", task.sample_intervals.maximum);
        cli_print_text(cli, "Each step is a sample of %s.\n",
                       dn_format_quantity(task.sample_intervals.maximum, "s").text);
    }
    cli_print_reservoir(cli, dn_trained_reservoir_get_config(trained), NULL, NULL);
    return DN_OK;
}

static void print_verification(cli_session *cli, const dn_export_verification *verification) {
    static const char *const verdicts[] = {"skipped", "agrees", "differs", "failed"};
    for (const dn_verification_run *run = verification->runs;
         run < verification->runs + verification->run_count; run++) {
        json_t *entry = cli_json_append_object(cli->json, "runs");
        cli_json_set_string(entry, "tool", run->tool);
        cli_json_set_string(entry, "verdict", verdicts[run->status]);
        cli_json_set_number(entry, "deviation", run->deviation);
        cli_json_set_number(entry, "tolerance", run->tolerance);
        cli_json_set_string(entry, "remark", run->detail);
        if (isnan(run->deviation))
            cli_print_text(cli, "%s: %s (%s).\n", run->tool, verdicts[run->status], run->detail);
        else
            cli_print_text(cli,
                           "%s: %s; the prediction deviates from the library's by %.2g of its peak "
                           "(tolerance %.2g).\n",
                           run->tool, verdicts[run->status], run->deviation, run->tolerance);
    }
    cli_json_set_string(cli->json, "verdict", verdicts[verification->status]);
    cli->exit_status |= verification->status != DN_VERIFICATION_PASSED;
}

dn_status cli_export_reservoir(cli_session *cli, const dn_export_options *options, const char *path,
                               bool should_verify) {
    CLI_SCOPED_TRAINED_RESERVOIR trained = NULL;
    dn_export_result result;
    dn_export_verification verification;
    DN_TRY(cli_check_distinct_files(cli, path, cli->arguments.items[0]));
    DN_TRY(load_reservoir(cli, &trained));
    DN_TRY(dn_trained_reservoir_export(trained, options, path, &result, cli->err));
    cli_json_set_string(cli->json, "file", path);
    cli_json_set_string(cli->json, "name", result.name);
    cli_json_set_count(cli->json, "table_bytes", result.table_bytes);
    cli_print_text(
        cli,
        "Wrote %s. Its weights and node tables take %zu bytes.\n"
        "Call %s_init and %s_step or, with physical devices, %s_reset, %s_encode and %s_readout.\n",
        path, result.table_bytes, result.name, result.name, result.name, result.name, result.name);
    if (!should_verify)
        return DN_OK;
    DN_TRY(dn_trained_reservoir_verify_export(trained, options, path, &verification, cli->err));
    print_verification(cli, &verification);
    return DN_OK;
}
