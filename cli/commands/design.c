/* design.c: writes the waveform to measure next. */
#include "dynode/design.h"
#include "cli/output_path.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/traces.h"
#include "dynode/report/design.h"

typedef struct {
    const char *output_path;
    cli_list target_paths;
    dn_design_options design;
} design_settings;

#define OFFSET(member) offsetof(design_settings, member)
static const cli_option options[] = {
    {"out", CLI_TEXT, OFFSET(output_path), "WAVE.csv", "write the time and the inputs to this file",
     'o', true},
    {"for", CLI_LIST, OFFSET(target_paths), "TRACE", .field = "target",
     .help = "aim at the response to this stimulus (default: random steps, ramps and rests)"},
    CLI_SECTION("Limits"),
    {"low", CLI_NUMBER, OFFSET(design.min_input), "VALUE", "never go below this input",
     .required = true, .field = "min_input"},
    {"high", CLI_NUMBER, OFFSET(design.max_input), "VALUE", "never go above this input",
     .required = true, .field = "max_input"},
    {"dt", CLI_POSITIVE_NUMBER, OFFSET(design.sample_interval), "SECONDS",
     "space the samples by this time", .required = true, .field = "sample_interval"},
    {"duration", CLI_POSITIVE_NUMBER, OFFSET(design.duration), "SECONDS", "end within this time",
     .required = true},
    {"slew-rate", CLI_POSITIVE_NUMBER, OFFSET(design.max_slew_rate), "RATE",
     .field = "max_slew_rate",
     .help =
         "change the input by at most this much per second (default: the range in three samples)"},
    {"max-current", CLI_POSITIVE_NUMBER, OFFSET(design.max_output), "VALUE", .field = "max_output",
     .help = "keep the magnitude of the predicted output below this value"},
    {0},
};

static void print_design(cli_session *cli, const dn_design *design, const char *unit) {
    static const char *const questions[DN_QUESTION_COUNT][2] = {
        {"parameters", "parameters that the data left open"},
        {"structure", "which of the models that fit is right"},
        {"retention", "whether the state relaxes at rest"},
        {"discrepancy", "effects that no model has yet"}};
    cli_json_set_count(cli->json, "samples", design->waveform.traces->length);
    cli_json_set_number(cli->json, "spread_before", design->total.before);
    cli_json_set_number(cli->json, "spread_after", design->total.after);
    cli_json_set_number(cli->json, "longest_rest", design->max_rest_duration);
    cli_json_set_number(cli->json, "peak_output", design->peak_output);
    json_object_set_new(cli->json, "interrupted", json_boolean(design->was_interrupted));
    cli_print_text(cli, "The waveform is meant to settle, with the spread of the predictions now "
                        "and as expected after it:\n");
    for (size_t q = 0; q < DN_QUESTION_COUNT; q++) {
        const dn_design_spread *spread = &design->spreads[q];
        if (spread->before == 0)
            continue;
        json_t *entry = cli_json_append_object(cli->json, "questions");
        cli_json_set_string(entry, "name", questions[q][0]);
        cli_json_set_number(entry, "spread_before", spread->before);
        cli_json_set_number(entry, "spread_after", spread->after);
        cli_print_text(cli, "  %-40s %s to %s\n", questions[q][1],
                       dn_format_quantity(spread->before, unit).text,
                       dn_format_quantity(spread->after, unit).text);
    }
    cli_print_text(cli, "Its longest rest is %s, and its largest predicted output %s.\n",
                   dn_format_quantity(design->max_rest_duration, "s").text,
                   dn_format_quantity(design->peak_output, unit).text);
}

static dn_status run_design(cli_session *cli, void *context) {
    design_settings *settings = context;
    dn_design_options *design_options = &settings->design;
    const char *model_path = cli->arguments.items[0];
    DN_SCOPED_MODEL model = NULL;
    DN_SCOPED_TRACES(target);
    __attribute__((cleanup(dn_design_clear))) dn_design design = {0};
    DN_TRY(cli_check_output_path(cli, settings->output_path));
    for (size_t i = 0; i < settings->target_paths.count; i++)
        DN_TRY(
            cli_check_distinct_files(cli, settings->output_path, settings->target_paths.items[i]));
    DN_TRY(dn_model_load(model_path, &model, cli->err));
    const dn_signals *signals = &dn_model_describe(model)->signals;
    if (settings->target_paths.count > 0) {
        cli->read.expected_signals = signals;
        cli->read.output_optional = true;
        DN_TRY(cli_read_traces(cli, settings->target_paths.items, settings->target_paths.count,
                               &target));
        design_options->target = &target;
    }
    design_options->seed = cli->seed;
    design_options->progress = cli_progress_begin("Designing");
    const dn_status status = dn_design_waveform(model, design_options, &design, cli->err);
    cli->exit_status = cli_progress_end();
    DN_TRY(status);
    DN_TRY(dn_traces_write(settings->output_path, &design.waveform, false, cli->err));
    if (design_options->max_output > 0 &&
        !(dn_model_is_input_in_range(model, 0, design_options->min_input,
                                     DN_DEFAULT_RANGE_MARGIN) &&
          dn_model_is_input_in_range(model, 0, design_options->max_input, DN_DEFAULT_RANGE_MARGIN)))
        cli_warn(cli, "the range exceeds the trained one, where the predicted output may be far "
                      "off; set the instrument's own limit too");
    print_design(cli, &design, signals->outputs[0].unit);
    cli_print_text(
        cli,
        "Wrote %zu samples to %s. Measure them, then fit the old and the new traces together.\n",
        design.waveform.traces->length, settings->output_path);
    if (cli->report)
        dn_report_add_design(cli->report, &design);
    return DN_OK;
}

const cli_command cli_design_command = {
    .name = "design",
    .sort_order = 67,
    .summary = "Write the waveform whose measurement would most improve a model",
    .arguments = "MODEL.h5 --low V --high V --dt S --duration S -o WAVE.csv",
    .example = "dynode design model.h5 --low -1.5 --high 2 --dt 1ms --duration 0.6 -o next.csv",
    .min_argument_count = 1,
    .max_argument_count = 1,
    .groups = CLI_REPORTS | CLI_COMPUTES,
    .options = options,
    .settings_size = sizeof(design_settings),
    .run = run_design,
};
