/* traces.c: reading traces for a command. */
#include "cli/traces.h"

#include "cli/print.h"

#define SESSION_OFFSET(member) offsetof(cli_session, member)
const cli_option cli_trace_options[] = {
    {"time", CLI_TEXT, SESSION_OFFSET(read.time_column), "COLUMN", .field = "time_column",
     .help = "select the time column by name, number from 1 or HDF5 path"},
    {"input", CLI_LIST, SESSION_OFFSET(inputs), "COLUMN", .field = "input_columns",
     .help = "select an input column; may be repeated"},
    {"output", CLI_LIST, SESSION_OFFSET(outputs), "COLUMN", .field = "output_columns",
     .help = "select an output column; may be repeated"},
    {"unit", CLI_LIST, SESSION_OFFSET(units), "COLUMN=UNIT", .field = "unit_overrides",
     .help = "specify the unit of a column; may be repeated"},
    {"decimal-mark", CLI_CHOICE, SESSION_OFFSET(read.decimal_mark), "auto|point|comma",
     .field = "decimal_mark", .help = "specify whether 1,250 is 1250 (point) or 1.25 (comma)"},
    {"table", CLI_TEXT, SESSION_OFFSET(read.table_name), "NAME", .field = "table_name",
     .help = "read only this group, sheet or block"},
    {"traces", CLI_TEXT, SESSION_OFFSET(read.trace_selection), "LIST", .field = "trace_selection",
     .help = "keep only these traces of each file, such as 0,2-5"},
    {"dt", CLI_POSITIVE_NUMBER, SESSION_OFFSET(read.dt), "SECONDS",
     .help = "generate a missing time axis with this sample interval"},
    {"frequency", CLI_POSITIVE_NUMBER, SESSION_OFFSET(read.stimulus_frequency), "HERTZ",
     .field = "stimulus_frequency",
     .help = "generate a missing time axis from the frequency of a periodic input"},
    {"sweep-rate", CLI_POSITIVE_NUMBER, SESSION_OFFSET(read.sweep_rate), "RATE",
     .field = "sweep_rate",
     .help = "generate a missing time axis from the input's change per second"},
    {"pulse-width", CLI_POSITIVE_NUMBER, SESSION_OFFSET(read.pulse_width), "SECONDS",
     .field = "pulse_width", .help = "specify the width of every pulse in a pulse table"},
    {"read-voltage", CLI_NUMBER, SESSION_OFFSET(read.read_voltage), "VOLTS",
     .field = "read_voltage",
     .help = "specify the read voltage of a pulse table or retention measurement"},
    {"crop", CLI_TEXT, SESSION_OFFSET(read.crop_range), "START:END", .field = "crop_range",
     .help = "keep this range of seconds, or of samples if there is no time axis"},
    {"decimate", CLI_POSITIVE_INTEGER, SESSION_OFFSET(read.decimation_factor), "N",
     .field = "decimation_factor", .help = "keep one sample in N, without filtering"},
    {"shunt", CLI_POSITIVE_NUMBER, SESSION_OFFSET(read.shunt_resistance), "OHMS",
     .field = "shunt_resistance",
     .help = "derive voltage and current from two channels and this series resistance"},
    {"shunt-side", CLI_CHOICE, SESSION_OFFSET(read.shunt_side), "low|high", .field = "shunt_side",
     .help = "specify whether the shunt is at ground or at the source (default: low)"},
    {"from-reactance", CLI_FLAG, SESSION_OFFSET(read.from_reactance), .field = "from_reactance",
     .help = "derive a capacitance from a reactance"},
    {"test-frequency", CLI_POSITIVE_NUMBER, SESSION_OFFSET(read.test_frequency), "HERTZ",
     .field = "test_frequency",
     .help = "use this frequency for --from-reactance (default: a column of the file)"},
    {"restore-sign", CLI_FLAG, SESSION_OFFSET(read.restore_sign), .field = "restore_sign",
     .help = "give an output stored as a magnitude the sign of the input"},
    {0},
};

dn_status cli_get_read_options(cli_session *cli, dn_read_options *out) {
    dn_read_options options = cli->read;
    if (cli->inputs.count > DN_MAX_SIGNALS || cli->outputs.count > DN_MAX_SIGNALS)
        return dn_fail(cli->err, DN_ERR_ARG,
                       "--input and --output can each be given at most %d times", DN_MAX_SIGNALS);
    for (size_t i = 0; i < cli->inputs.count; i++)
        options.input_columns[options.input_count++] = cli->inputs.items[i];
    for (size_t i = 0; i < cli->outputs.count; i++)
        options.output_columns[options.output_count++] = cli->outputs.items[i];
    options.unit_overrides = cli->units.items;
    options.unit_override_count = cli->units.count;
    options.logger = cli->logger;
    *out = options;
    return DN_OK;
}

dn_status cli_read_traces(cli_session *cli, const char *const *paths, size_t count,
                          dn_traces *set) {
    dn_read_options options;
    DN_TRY(cli_get_read_options(cli, &options));
    return dn_traces_read_all(paths, count, &options, set, cli->err);
}

void cli_print_signal_summary(const cli_session *cli, const dn_traces *set) {
    const dn_signals *signals = &set->signals;
    cli_print_text(cli, "Read %zu samples in %zu trace%s.", dn_traces_count_samples(set),
                   set->count, set->count == 1 ? "" : "s");
    for (size_t i = 0; i < signals->input_count; i++)
        cli_print_text(cli, "%s %s",
                       i ? "," : " Input:", cli_format_label(&signals->inputs[i]).text);
    for (size_t i = 0; i < signals->output_count; i++)
        cli_print_text(cli, "%s %s",
                       i                      ? ","
                       : signals->input_count ? ". Output:"
                                              : " Output:",
                       cli_format_label(&signals->outputs[i]).text);
    cli_print_text(cli, ".\n");
}
