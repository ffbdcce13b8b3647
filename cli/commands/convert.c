/* convert.c: the `convert` command, which writes the traces of instrument files as CSV or HDF5. */
#include "cli/output_path.h"
#include "cli/print.h"
#include "cli/traces.h"
#include "dynode/report/traces.h"

typedef struct {
    const char *output_path;
    bool keep_order;
} convert_settings;

static const cli_option options[] = {
    {"out", CLI_TEXT, offsetof(convert_settings, output_path), "FILE", .short_name = 'o',
     .required = true, .help = "write this file: HDF5 if it ends in .h5, otherwise CSV"},
    {"keep-order", CLI_FLAG, offsetof(convert_settings, keep_order), .field = "keep_order",
     .help = "accept time that repeats or runs backwards"},
    {0},
};

static dn_status run_convert(cli_session *cli, void *context) {
    const convert_settings *settings = context;
    DN_TRY(cli_check_output_path(cli, settings->output_path));
    DN_SCOPED_TRACES(set);
    cli->read.time_optional = cli->read.input_optional = true;
    cli->read.condition_policy = DN_CONDITIONS_APPEND;
    cli->read.keep_order = settings->keep_order;
    DN_TRY(cli_read_traces(cli, cli->arguments.items, cli->arguments.count, &set));
    DN_TRY(dn_traces_write(settings->output_path, &set, true, cli->err));
    cli_print_signal_summary(cli, &set);
    cli_print_text(cli, "Wrote %s.\n", settings->output_path);
    cli_json_set_string(cli->json, "path", settings->output_path);
    for (const dn_trace *trace = set.traces; trace < set.traces + set.count; trace++) {
        json_t *entry = cli_json_append_object(cli->json, "traces");
        cli_json_set_string(entry, "source", trace->source);
        cli_json_set_count(entry, "samples", trace->length);
    }
    return cli->report ? dn_report_add_traces(cli->report, &set, cli->err) : DN_OK;
}

const cli_command cli_convert_command = {
    .name = "convert",
    .sort_order = 15,
    .summary = "Write the traces in lab files as clean CSV or HDF5, in SI units",
    .arguments = "TRACE... -o FILE",
    .example = "dynode convert scope.csv --input CH1 --output CH2 --shunt 10k -o loop.h5",
    .min_argument_count = 1,
    .max_argument_count = SIZE_MAX,
    .groups = CLI_READS_TRACES | CLI_REPORTS,
    .options = options,
    .settings_size = sizeof(convert_settings),
    .run = run_convert,
};
