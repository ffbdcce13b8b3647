/* inspect.c: the `inspect` command, which describes a trace file or a model. */
#include "cli/device.h"
#include "cli/model_summary.h"
#include "cli/physics_summary.h"
#include "cli/print.h"
#include "cli/reservoir/saved.h"
#include "cli/traces.h"
#include "cli/variation.h"
#include "dynode/report/fit.h"

typedef struct {
    bool prints_equations;
} inspect_settings;

static const cli_option options[] = {
    {"equations", CLI_FLAG, offsetof(inspect_settings, prints_equations),
     .help = "print only the equation file of a physics model, as a starting point for your own"},
    {0},
};

static dn_status run_inspect(cli_session *cli, void *context) {
    const inspect_settings *settings = context;
    const char *path = cli->arguments.items[0];
    if (dn_is_reservoir_file(path))
        return cli_inspect_reservoir(cli);
    if (!cli_is_device(path) && !settings->prints_equations)
        return cli_inspect_traces(cli, path);
    DN_SCOPED_MODEL model = NULL;
    DN_TRY(cli_load_device(cli, path, &model));
    cli_json_set_string(cli->json, "kind", "model");
    if (settings->prints_equations)
        return cli_print_equation_file(cli, model);
    cli_print_model_summary(cli, model);
    cli_print_physics_summary(cli, model);
    cli_print_variation_summary(cli, model);
    return cli->report ? dn_report_add_model(cli->report, model, cli->err) : DN_OK;
}

const cli_command cli_inspect_command = {
    .name = "inspect",
    .sort_order = 10,
    .summary = "Describe the contents of a trace file or a model",
    .arguments = "TRACE|MODEL",
    .example = "dynode inspect sweep.csv",
    .min_argument_count = 1,
    .max_argument_count = 1,
    .groups = CLI_TAKES_DEVICE | CLI_READS_TRACES | CLI_REPORTS,
    .options = options,
    .settings_size = sizeof(inspect_settings),
    .run = run_inspect,
};
