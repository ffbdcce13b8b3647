/* compare.c: fits surrogates and physics models to the same traces, and ranks them. */
#include "dynode/compare.h"
#include "cli/options.h"
#include "cli/output_path.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/traces.h"
#include "dynode/report/analysis.h"

#include <math.h>

typedef struct {
    cli_list tests;
    const char *output_path;
    dn_compare_options compare;
} settings;

#define AT(field) offsetof(settings, field)
static const cli_option options[] = {
    {"test", CLI_LIST, AT(tests), "TRACE",
     .help =
         "score the models on this trace file; may be repeated (default: a quarter of the data)",
     .field = "test_traces"},
    {"warmup", CLI_INTEGER, AT(compare.warmup_sample_count), "N",
     .help = "estimate each model's state from this many leading samples, which are not scored "
             "(default: the longest warm-up of any model)",
     .field = "warmup_sample_count"},
    {"models", CLI_TEXT, AT(compare.model_names), "A,B",
     .help = "compare these models, such as state,wox,my.eq,hybrid or all,my.eq (default: all, "
             "which is "
             "both surrogates, the physics models that suit the traces, and a hybrid of the best)",
     .field = "model_names"},
    {"effort", CLI_CHOICE, AT(compare.fit.effort), "normal|quick|high",
     .help = "give every fit this compute budget (default: normal)"},
    {"terminals", CLI_CHOICE, AT(compare.fit.terminals), "signal|two-terminal|transistor",
     .help = "treat the device as this electrical type (default: from the column names)"},
    {"between", CLI_CHOICE, AT(compare.fit.input_interpolation), "|linear|hold",
     .help = "interpolate the inputs this way between samples (default: from the data)",
     .field = "input_interpolation"},
    {"out", CLI_TEXT, AT(output_path), "MODEL.h5", "save the best model to this file",
     .short_name = 'o'},
    {0},
};

static void print_model_row(cli_session *cli, size_t rank, const dn_compared_model *c) {
    json_t *entry = cli_json_append_object(cli->json, "models");
    cli_json_set_string(entry, "name", c->name);
    const char *kind = c->is_hybrid ? "hybrid" : c->is_physics ? "physics" : "surrogate";
    cli_json_set_string(entry, "kind", kind);
    cli_json_set_number(entry, "nrmse", c->score.nrmse);
    cli_json_set_number(entry, "fit_seconds", c->fit_seconds);
    if (c->error.status != DN_OK) {
        const cli_message error = cli_translate_message(cli->command, c->error.message);
        cli_json_set_string(entry, "failure", error.text);
        cli_print_text(cli, "    %-13s failed: %s\n", c->name, error.text);
        return;
    }
    cli_json_set_number(entry, "rmse", c->score.outputs[0].rmse);
    cli_json_set_count(entry, "parameter_count", c->parameter_count);
    cli_json_set_number(entry, "step_seconds", c->step_seconds);
    const dn_model_info *info = dn_model_describe(c->model);
    cli_json_set_number(entry, "held_out_nrmse", info->scores.held_out);
    cli_json_set_string(entry, "structure", info->description);
    cli_json_set_string(entry, "retention", dn_get_retention_name(c->retention));
    cli_json_set_string(entry, "passivity", dn_get_passivity_name(c->passivity));
    if (c->is_hybrid) {
        cli_json_set_string(entry, "physics_model", info->structure_name);
        cli_json_set_number(entry, "correction_fraction", info->correction_fraction);
    }
    cli_print_text(cli, "%2zu  %-13s %-10s %8.4f %9.4f %11zu %7.1f s %8.2f us  %-16s %s\n", rank,
                   c->is_hybrid ? info->structure_name : c->name, kind, c->score.nrmse,
                   info->scores.held_out, c->parameter_count, c->fit_seconds, 1e6 * c->step_seconds,
                   dn_get_retention_name(c->retention), dn_get_passivity_name(c->passivity));
}

static void print_comparison(cli_session *cli, const settings *s, const dn_comparison *c) {
    const size_t sample_count = c->models[0].score.outputs[0].sample_count;
    cli_print_text(cli, "Free run on %zu samples %s, after a warm-up of %zu.\n\n", sample_count,
                   s->tests.count ? "of the test traces" : "that no fit saw",
                   c->warmup_sample_count);
    cli_print_text(cli, "    %-13s %-10s %8s %9s %11s %9s %11s  %-16s %s\n", "model", "kind",
                   "NRMSE", "held out", "parameters", "fit", "per sample", "retention",
                   "passivity");
    for (size_t i = 0; i < c->model_count; i++)
        print_model_row(cli, i + 1, &c->models[i]);
    cli_json_set_count(cli->json, "warmup", c->warmup_sample_count);
    cli_json_set_count(cli->json, "samples", sample_count);
    cli_json_set_number(cli->json, "ratio", c->error_ratio);
    if (isfinite(c->error_ratio))
        cli_print_text(cli,
                       "\nThe best surrogate's error is %.0f %% of the best physics model's.\n",
                       100 * c->error_ratio);
    else if (!s->compare.model_names && c->model_count == 2 && !c->is_interrupted)
        cli_log_warning(cli,
                        "no built-in physics model suits these traces; add your own equations with "
                        "--models all,FILE.eq");
    if (c->is_interrupted)
        cli_log_warning(
            cli, "interrupted; the last fit is incomplete, and the remaining models were skipped");
}

static dn_status run_compare(cli_session *cli, void *opaque) {
    settings *s = opaque;
    DN_SCOPED_TRACES(traces);
    DN_SCOPED_TRACES(tests);
    if (s->output_path)
        DN_TRY(cli_check_output_path(cli, s->output_path));
    for (size_t i = 0; s->output_path && i < s->tests.count; i++)
        DN_TRY(cli_check_distinct_files(cli, s->output_path, s->tests.items[i]));
    cli->read.condition_policy = DN_CONDITIONS_FOR_MODEL;
    cli->read.time_optional = true;
    DN_TRY(cli_read_traces(cli, cli->arguments.items, cli->arguments.count, &traces));
    cli->read.expected_signals = &traces.signals;
    if (s->tests.count)
        DN_TRY(cli_read_traces(cli, s->tests.items, s->tests.count, &tests));
    s->compare.test_traces = s->tests.count ? &tests : NULL;
    s->compare.is_warmup_specified = cli_is_option_set(cli, "warmup");
    dn_fit_options *fit = &s->compare.fit;
    fit->has_terminals = cli_is_option_set(cli, "terminals");
    fit->seed = cli->seed;
    fit->progress.update = cli_progress_update;
    fit->logger = cli->logger;
    cli_print_signal_summary(cli, &traces);
    fflush(stdout);

    __attribute__((cleanup(dn_comparison_clear))) dn_comparison comparison = {0};
    cli_progress_begin("Comparing");
    dn_status status = dn_compare_models(&traces, &s->compare, &comparison, cli->err);
    cli->exit_status = cli_progress_end();
    DN_TRY(status);
    print_comparison(cli, s, &comparison);
    if (cli->report)
        DN_TRY(dn_report_add_comparison(cli->report, &comparison, cli->err));
    if (!s->output_path)
        return DN_OK;
    DN_TRY(dn_model_save(comparison.models[0].model, s->output_path, cli->err));
    cli_print_text(cli, "Saved the %s model as %s.\n", comparison.models[0].name, s->output_path);
    return DN_OK;
}

const cli_command cli_compare_command = {
    .name = "compare",
    .sort_order = 60,
    .summary = "Fit surrogates and physics models to the same traces, and rank them",
    .arguments = "TRACE... [--test TRACE]...",
    .example = "dynode compare train.csv --test unseen.csv",
    .min_argument_count = 1,
    .max_argument_count = SIZE_MAX,
    .groups = CLI_READS_TRACES | CLI_REPORTS | CLI_COMPUTES,
    .options = options,
    .settings_size = sizeof(settings),
    .run = run_compare,
};
