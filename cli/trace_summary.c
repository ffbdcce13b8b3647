/* trace_summary.c: the output of `inspect` for a trace file. */
#include "cli/options.h"
#include "cli/print.h"
#include "cli/traces.h"
#include "dynode/report/traces.h"

static void print_column(void *context, const dn_column_info *column) {
    /* Scripts read these values from the JSON key `remark`. */
    static const char *const reasons[] = {[DN_UNUSED_NONE] = "",
                                          [DN_UNUSED_TEXT] = "text",
                                          [DN_UNUSED_EMPTY] = "empty",
                                          [DN_UNUSED_COUNTER] = "a counter",
                                          [DN_UNUSED_CONSTANT] = "constant",
                                          [DN_UNUSED_EXTRA_TIME] = "another clock",
                                          [DN_UNUSED_EXTRA_OUTPUT] = "another response",
                                          [DN_UNUSED_OTHER] = "not used",
                                          [DN_UNUSED_SETTING] = "a setting"};
    cli_session *cli = context;
    const char *role = dn_get_role_name(column->role), *reason = reasons[column->unused_reason];
    if (!json_object_get(cli->json, "columns"))
        cli_print_text(cli, "Columns:\n");
    json_t *entry = cli_json_append_object(cli->json, "columns");
    cli_json_set_count(entry, "number", column->number);
    cli_json_set_string(entry, "heading", column->heading);
    cli_json_set_string(entry, "unit", column->unit);
    cli_json_set_string(entry, "role", role);
    cli_json_set_string(entry, "remark", reason);
    cli_print_text(cli, "  %3zu  %-7s %-5s %s%s%s\n", column->number, *role ? role : "-",
                   column->unit, column->heading, *reason ? ": " : "", reason);
}

static void print_signal_range(cli_session *cli, const dn_traces *set, dn_column_role role,
                               size_t index) {
    const bool is_output = role == DN_ROLE_OUTPUT;
    const dn_label *label = is_output ? &set->signals.outputs[index] : &set->signals.inputs[index];
    const dn_sample_summary values = dn_traces_summarize_signal(set, role, index);
    cli_print_text(cli, "  %-7s %s: %s to %s\n", dn_get_role_name(role), label->name,
                   dn_format_quantity(values.minimum, label->unit).text,
                   dn_format_quantity(values.maximum, label->unit).text);
    json_t *signal = cli_json_append_object(cli->json, is_output ? "outputs" : "inputs");
    cli_json_set_string(signal, "name", label->name);
    cli_json_set_string(signal, "unit", label->unit);
    cli_json_set_number(signal, "low", values.minimum);
    cli_json_set_number(signal, "high", values.maximum);
}

static void print_sampling(cli_session *cli, const dn_traces *set, size_t index) {
    enum { MAX_PRINTED_TRACES = 12 };
    const dn_trace *trace = &set->traces[index];
    const dn_sample_summary intervals = dn_trace_summarize_intervals(trace);
    json_t *entry = cli_json_append_object(cli->json, "traces");
    cli_json_set_string(entry, "source", trace->source);
    cli_json_set_count(entry, "samples", trace->length);
    static const char *const kind_names[] = {"waveform", "pulses", "retention"};
    cli_json_set_string(entry, "kind", kind_names[trace->kind]);
    if (trace->read_voltage != 0)
        cli_json_set_number(entry, "read_voltage", trace->read_voltage);
    if (trace->has_drain_bias)
        cli_json_set_number(entry, "drain_bias", trace->drain_bias);
    if (intervals.count > 0) {
        cli_json_set_number(entry, "start", trace->time[0]);
        cli_json_set_number(entry, "shortest_step", intervals.minimum);
        cli_json_set_number(entry, "longest_step", intervals.maximum);
    }
    if (index >= MAX_PRINTED_TRACES) {
        if (index + 1 == set->count)
            cli_print_text(cli, "  and %zu more; --json lists all\n",
                           set->count - MAX_PRINTED_TRACES);
        return;
    }
    cli_print_text(cli, "  %3zu  %s: %zu samples", index, trace->source, trace->length);
    if (trace->kind != DN_TRACE_WAVEFORM)
        cli_print_text(cli, trace->kind == DN_TRACE_PULSES ? ", each a pulse and a read"
                                                           : " of retention");
    if (trace->read_voltage != 0)
        cli_print_text(cli, " at %s", dn_format_quantity(trace->read_voltage, "V").text);
    if (trace->has_drain_bias)
        cli_print_text(cli, ", drain bias %s", dn_format_quantity(trace->drain_bias, "V").text);
    if (intervals.count == 0)
        cli_print_text(cli, ", no time axis\n");
    else if (intervals.maximum - intervals.minimum <= 1e-3 * intervals.mean)
        cli_print_text(cli, ", %s apart\n", dn_format_quantity(intervals.mean, "s").text);
    else
        cli_print_text(cli, ", %s to %s apart\n", dn_format_quantity(intervals.minimum, "s").text,
                       dn_format_quantity(intervals.maximum, "s").text);
}

static void print_quality_warning(void *context, const char *message) {
    cli_session *cli = context;
    const cli_message translated = cli_translate_message(cli->command, message);
    cli_print_text(cli, "Warning: %s.\n", translated.text);
    cli_json_set_string(cli_json_append_object(cli->json, "suspects"), "message", translated.text);
}

static void print_option_hints(const cli_session *cli, const dn_traces *set) {
    if (!set->traces->time && set->traces->kind == DN_TRACE_WAVEFORM)
        cli_print_text(cli, "If the speed of the sweep is known, specify it with --time, --dt, "
                            "--frequency or --sweep-rate.\n");
    if (set->signals.input_count == 0)
        cli_print_text(cli, "The file has no input, so it can be converted but not fitted.\n");
    cli_print_text(cli, "--time, --input, --output and --unit select columns; --table, --traces, "
                        "--crop and\n--decimate select rows; --shunt, --from-reactance and "
                        "--restore-sign derive signals.\n");
}

dn_status cli_inspect_traces(cli_session *cli, const char *path) {
    DN_SCOPED_TRACES(set);
    cli->read.time_optional = cli->read.input_optional = true;
    cli->read.condition_policy = DN_CONDITIONS_IGNORE;
    cli->read.column_callback = print_column;
    cli->read.column_context = cli;
    cli_json_set_string(cli->json, "kind", "traces");
    DN_TRY(cli_read_traces(cli, &path, 1, &set));
    cli_print_signal_summary(cli, &set);
    for (size_t i = 0; i < set.signals.input_count; i++)
        print_signal_range(cli, &set, DN_ROLE_INPUT, i);
    for (size_t i = 0; i < set.signals.output_count; i++)
        print_signal_range(cli, &set, DN_ROLE_OUTPUT, i);
    cli_print_text(cli, "Traces:\n");
    for (size_t i = 0; i < set.count; i++)
        print_sampling(cli, &set, i);
    dn_traces_check_quality(&set, &(dn_logger){print_quality_warning, cli});
    print_option_hints(cli, &set);
    return cli->report ? dn_report_add_traces(cli->report, &set, cli->err) : DN_OK;
}
