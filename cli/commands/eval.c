/* eval.c: scores a device's free run against measured traces. */
#include "cli/device.h"
#include "cli/print.h"
#include "cli/range_summary.h"
#include "cli/traces.h"
#include "dynode/evaluate.h"
#include "dynode/report/analysis.h"

#include <math.h>

#define AT(field) offsetof(dn_evaluate_options, field)
static const cli_option options[] = {
    {"warmup", CLI_INTEGER, AT(solve.simulation.warmup_sample_count), "N",
     .help = "estimate the state from this many leading samples, which are not scored (default: "
             "the model's warm-up, at most half a trace)",
     .field = "warmup_sample_count"},
    {"between", CLI_CHOICE, AT(solve.simulation.input_interpolation), "|linear|hold",
     .help = "interpolate the inputs this way between samples (default: as in training)",
     .field = "input_interpolation"},
    {"band", CLI_FLAG, AT(compute_coverage),
     .help = "report the fraction of measured samples inside the 95 % prediction interval"},
    {0},
};

static void print_output_score(cli_session *cli, const dn_label *label,
                               const dn_output_score *score) {
    json_t *output = cli_json_append_object(cli->json, "outputs");
    cli_json_set_string(output, "name", label->name);
    cli_json_set_number(output, "rmse", score->rmse);
    cli_json_set_number(output, "nrmse", score->nrmse);
    cli_json_set_number(output, "rmse_decades", score->rmse_decades);
    cli_print_text(cli, "%s: RMSE %s, NRMSE %.4g (over the standard deviation)", label->name,
                   dn_format_quantity(score->rmse, label->unit).text, score->nrmse);
    if (isfinite(score->rmse_decades))
        cli_print_text(cli, "; %.3g decades on a logarithmic scale", score->rmse_decades);
    cli_print_text(cli, "\n");
    if (score->compliance_sample_count)
        cli_warn(cli, "samples of '%s' not scored because they are at a compliance limit: %zu",
                 label->name, score->compliance_sample_count);
}

static void print_baselines(cli_session *cli, const dn_baselines *baselines) {
    cli_json_set_number(cli->json, "constant_nrmse", 1);
    cli_json_set_number(cli->json, "memoryless_nrmse", baselines->memoryless_nrmse);
    cli_json_set_number(cli->json, "noise_nrmse", baselines->noise_nrmse);
    if (isfinite(baselines->memoryless_nrmse))
        cli_print_text(
            cli,
            "For comparison: a constant scores 1, and a memoryless fit to these samples %.3g.\n",
            baselines->memoryless_nrmse);
    if (isfinite(baselines->noise_nrmse))
        cli_print_text(cli, "The noise alone would score about %.2g.\n", baselines->noise_nrmse);
}

static void print_evaluation(cli_session *cli, const dn_model_info *info,
                             const dn_evaluation *result, bool with_coverage) {
    cli_print_text(cli, "Free run after a warm-up of %zu samples; %zu samples scored.\n",
                   result->warmup_sample_count, result->outputs[0].sample_count);
    cli_json_set_number(cli->json, "rmse", result->outputs[0].rmse);
    cli_json_set_number(cli->json, "nrmse", result->nrmse);
    cli_json_set_count(cli->json, "warmup", result->warmup_sample_count);
    cli_json_set_count(cli->json, "samples", result->outputs[0].sample_count);
    for (size_t i = 0; i < info->signals.output_count; i++)
        print_output_score(cli, &info->signals.outputs[i], &result->outputs[i]);
    print_baselines(cli, &result->baselines);
    if (with_coverage) {
        cli_json_set_number(cli->json, "coverage", result->coverage);
        cli_print_text(cli, "The 95 %% interval holds %.1f %% of the measured samples.\n",
                       100 * result->coverage);
    }
    cli_print_range_summary(cli, &result->range);
    if (result->is_warmup_short)
        cli_warn(cli,
                 "a warm-up of %zu samples may not determine the state, which is then biased "
                 "toward the model's default; its own warm-up is %zu samples",
                 result->warmup_sample_count, info->warmup_sample_count);
}

static dn_status run_eval(cli_session *cli, void *settings) {
    dn_evaluate_options evaluate = *(dn_evaluate_options *)settings;
    DN_SCOPED_MODEL model = NULL;
    DN_SCOPED_TRACES(measured);
    DN_SCOPED_TRACES(predicted);
    DN_SCOPED_TRACES(uncertainty);
    DN_TRY(cli_load_device(cli, cli->arguments.items[0], &model));
    const dn_model_info *info = dn_model_describe(model);
    cli->read.expected_signals = &info->signals;
    cli->read.time_optional = true;
    DN_TRY(cli_read_traces(cli, cli->arguments.items + 1, cli->arguments.count - 1, &measured));
    const bool prints_coverage = evaluate.compute_coverage;
    evaluate.compute_coverage |= cli->report && dn_model_has_prediction_interval(model);
    evaluate.is_warmup_specified = cli_is_option_set(cli, "warmup");
    evaluate.uncertainty = &uncertainty;
    dn_evaluation result;
    DN_TRY(dn_evaluate(model, &measured, &evaluate, &result, &predicted, cli->err));
    cli_print_signal_summary(cli, &measured);
    print_evaluation(cli, info, &result, prints_coverage);
    const dn_trace_plot_data plots = {model, &measured, &predicted, &uncertainty,
                                      result.warmup_sample_count};
    return cli->report ? dn_report_add_evaluation(cli->report, &plots, &result, cli->err) : DN_OK;
}

const cli_command cli_eval_command = {
    .name = "eval",
    .sort_order = 40,
    .summary = "Score a device's free run against measured traces",
    .arguments = "DEVICE TRACE...",
    .example = "dynode eval model.h5 pulses.csv --warmup 50",
    .min_argument_count = 2,
    .max_argument_count = SIZE_MAX,
    .groups = CLI_TAKES_DEVICE | CLI_READS_TRACES | CLI_REPORTS | CLI_COMPUTES,
    .options = options,
    .settings_size = sizeof(dn_evaluate_options),
    .run = run_eval,
};
