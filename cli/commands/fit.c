/* fit.c: trains a model on traces and saves it. */
#include "dynode/fit.h"
#include "cli/batch_fit.h"
#include "cli/model_summary.h"
#include "cli/mpi_jobs.h"
#include "cli/output_path.h"
#include "cli/physics_summary.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/traces.h"
#include "cli/variation.h"
#include "dynode/calibrate.h"
#include "dynode/report/fit.h"

#include <math.h>

typedef struct {
    const char *output_path, *hidden_widths_text, *physics_model_name, *population_path;
    cli_list fixed_parameters;
    int gradient;
    bool resume, each, is_population, is_volatile, is_non_volatile, is_hybrid, is_calibration;
    size_t depth;
    dn_fit_options fit;
} fit_settings;

#define OFFSET(member) offsetof(fit_settings, member)
static const cli_option options[] = {
    {"out", CLI_TEXT, OFFSET(output_path), "MODEL.h5",
     "write the model to this file; with --each, to this directory", 'o', true},
    {"effort", CLI_CHOICE, OFFSET(fit.effort), "normal|quick|high",
     .help = "set the compute budget of the search (default: normal)"},
    {"resume", CLI_FLAG, OFFSET(resume), .field = "resume_model",
     .help = "continue from the model in the output file"},
    CLI_SECTION("Training data"),
    {"periodic", CLI_FLAG, OFFSET(fit.is_periodic), .field = "is_periodic",
     .help = "treat each trace as one period of a steady cycle (default: if it ends as it began)"},
    {"volatile", CLI_FLAG, OFFSET(is_volatile), .field = "volatility",
     .help = "state that the device relaxes at rest (default: if the data show it)"},
    {"non-volatile", CLI_FLAG, OFFSET(is_non_volatile),
     .help = "state that the device keeps its state at rest"},
    {"drain-bias", CLI_NUMBER, OFFSET(fit.drain_bias), "VOLTS", .field = "drain_bias",
     .help =
         "give the drain-source voltage of a transistor's measurement (default: from the data)"},
    {"terminals", CLI_CHOICE, OFFSET(fit.terminals), "signal|two-terminal|transistor",
     .help = "set the kind of device (default: inferred from the column names)"},
    {"between", CLI_CHOICE, OFFSET(fit.input_interpolation), "|linear|hold",
     .field = "input_interpolation",
     .help = "interpolate or hold the inputs between samples (default: whichever fits better)"},
    CLI_SECTION("Neural architecture (the search selects what is not given)"),
    {"form", CLI_CHOICE, OFFSET(fit.structure), "auto|delay|state|static", .field = "structure",
     .help = "use delayed outputs, hidden states or nothing as the model's memory"},
    {"readout", CLI_CHOICE, OFFSET(fit.readout), "auto|free|conductance|capacitance|charge",
     .help = "set the output map of a state model"},
    {"states", CLI_POSITIVE_INTEGER, OFFSET(fit.state_count), "N", .field = "state_count",
     .help = "give a state model this many hidden states"},
    {"delays", CLI_POSITIVE_INTEGER, OFFSET(fit.delay_count), "N", .field = "delay_count",
     .help = "give a delay model delay vectors of this length"},
    {"hidden", CLI_TEXT, OFFSET(hidden_widths_text), "A,B", .field = "hidden_widths",
     .help = "use hidden layers of these widths"},
    CLI_SECTION("Optimiser"),
    {"optimizer", CLI_CHOICE, OFFSET(fit.optimizer), "|adam|lm",
     .help = "train by Adam or Levenberg-Marquardt (default: lm up to 2,000 parameters)"},
    {"iterations", CLI_POSITIVE_INTEGER, OFFSET(fit.iteration_count), "N",
     .field = "iteration_count",
     .help = "train one model for this many iterations, without a search"},
    {"batch", CLI_POSITIVE_INTEGER, OFFSET(fit.batch_size), "N", .field = "batch_size",
     .help = "use Adam with this many windows per batch (default: 64)"},
    {"window", CLI_POSITIVE_INTEGER, OFFSET(fit.window_length), "STEPS", .field = "window_length",
     .help = "use Adam with this many steps per window (default: up to 64)"},
    {"gradient", CLI_CHOICE, OFFSET(gradient), "discrete|continuous",
     .field = "use_continuous_adjoint",
     .help = "use Adam with this adjoint method (default: discrete)"},
    {"dropout", CLI_NUMBER, OFFSET(fit.dropout), "P",
     .help = "use Adam and drop each neuron with this probability (default: 0)"},
    CLI_SECTION("Physics models"),
    {"physics", CLI_TEXT, OFFSET(physics_model_name), "NAME|FILE.eq", .field = "model_name",
     .help = "calibrate this physics model, starting from its --set values"},
    {"fix", CLI_LIST, OFFSET(fixed_parameters), "A,B", .field = "fixed_parameters",
     .help = "keep these parameters of the physics model constant"},
    {"hybrid", CLI_FLAG, OFFSET(is_hybrid), .field = "is_hybrid",
     .help = "add a small neural correction to the physics model"},
    CLI_SECTION("Variation and many devices"),
    {"stochastic", CLI_FLAG, OFFSET(fit.is_stochastic), .field = "is_stochastic",
     .help = "also learn how the cycles differ, and the read noise"},
    {"population", CLI_FLAG, OFFSET(is_population), .field = "device_indices",
     .help = "fit one model to many devices, a file or HDF5 group each"},
    {"from", CLI_TEXT, OFFSET(population_path), "POPULATION.h5", .field = "population_model",
     .help = "fit a new device of this population, from as little as one cycle"},
    {"each", CLI_FLAG, OFFSET(each),
     .help = "fit one model per file or HDF5 group; a rerun keeps the finished models"},
    {"depth", CLI_INTEGER, OFFSET(depth), "N", .field = "group_depth",
     .help = "treat the groups at this depth as devices; 0 for whole files (default: where they "
             "branch)"},
    {0},
};

static dn_status parse_hidden_widths(cli_session *cli, fit_settings *settings) {
    double *widths;
    size_t count;
    DN_TRY(cli_parse_number_list(cli, "hidden", settings->hidden_widths_text, &widths, &count));
    for (size_t i = 0; i < count; i++) {
        if (i == DN_MAX_LAYERS || widths[i] < 1 || widths[i] > 1e9 || widths[i] != floor(widths[i]))
            return dn_fail(cli->err, DN_ERR_ARG,
                           "--hidden takes up to %d positive integers, not '%s'", DN_MAX_LAYERS,
                           settings->hidden_widths_text);
        settings->fit.hidden_widths[i] = (size_t)widths[i];
    }
    return DN_OK;
}

static dn_status complete_options(cli_session *cli, fit_settings *settings) {
    dn_fit_options *fit = &settings->fit;
    const dn_model_info *resumed = fit->resume_model ? dn_model_describe(fit->resume_model) : NULL;
    settings->is_calibration = settings->physics_model_name || (resumed && resumed->parameters);
    if (settings->is_hybrid && !settings->is_calibration)
        return dn_fail(cli->err, DN_ERR_ARG, "--hybrid belongs to --physics");
    fit->use_continuous_adjoint = settings->gradient == 1;
    if (cli_is_option_set(cli, "gradient") && !fit->optimizer)
        fit->optimizer = DN_OPTIMIZER_ADAM;
    if (settings->is_volatile && settings->is_non_volatile)
        return dn_fail(cli->err, DN_ERR_ARG, "--volatile and --non-volatile exclude each other");
    fit->volatility = settings->is_volatile       ? DN_VOLATILE
                      : settings->is_non_volatile ? DN_NON_VOLATILE
                                                  : DN_VOLATILITY_AUTO;
    fit->has_terminals = cli_is_option_set(cli, "terminals");
    if (!settings->is_calibration &&
        cli->parameter_overrides.count + settings->fixed_parameters.count > 0)
        return dn_fail(cli->err, DN_ERR_ARG, "--set and --fix belong to --physics");
    if (!settings->each && !settings->is_population && cli_is_option_set(cli, "depth"))
        return dn_fail(cli->err, DN_ERR_ARG, "--depth belongs to --each or --population");
    if (settings->each + settings->is_population + (settings->population_path != NULL) > 1)
        return dn_fail(cli->err, DN_ERR_ARG, "--each, --population and --from exclude each other");
    if (settings->is_calibration &&
        (fit->is_stochastic || settings->is_population || settings->population_path))
        return dn_fail(cli->err, DN_ERR_ARG,
                       "--stochastic, --population and --from do not apply to --physics");
    cli->read.time_optional = true;
    cli->read.condition_policy =
        settings->is_calibration ? DN_CONDITIONS_IGNORE : DN_CONDITIONS_FOR_MODEL;
    fit->seed = cli->seed;
    fit->logger = cli->logger;
    return settings->hidden_widths_text ? parse_hidden_widths(cli, settings) : DN_OK;
}

static dn_status read_training_traces(cli_session *cli, fit_settings *settings, dn_traces *traces) {
    if (settings->fit.population_model)
        cli->read.expected_signals = &dn_model_describe(settings->fit.population_model)->signals;
    if (!settings->is_population)
        return cli_read_traces(cli, cli->arguments.items, cli->arguments.count, traces);
    dn_read_options read_options;
    DN_TRY(cli_get_read_options(cli, &read_options));
    return dn_read_population(cli->arguments.items, cli->arguments.count, &read_options,
                              cli_is_option_set(cli, "depth") ? &settings->depth : NULL, traces,
                              &cli->arena, &settings->fit.device_indices, cli->err);
}

static dn_status run_fit(cli_session *cli, void *context) {
    fit_settings *settings = context;
    DN_SCOPED_TRACES(traces);
    DN_SCOPED_MODEL resume_model = NULL;
    DN_SCOPED_MODEL model = NULL;
    if (settings->is_population && !settings->each) {
        DN_TRY(cli_init_mpi(cli));
        settings->fit.process_group = cli_get_process_group(cli);
    }
    if (!settings->each && cli->rank == 0)
        DN_TRY(cli_check_output_path(cli, settings->output_path));
    if (!settings->each && settings->resume)
        DN_TRY(dn_model_load(settings->output_path, &resume_model, cli->err));
    settings->fit.resume_model = resume_model;
    DN_TRY(complete_options(cli, settings));
    const dn_calibration_options calibration = {
        settings->physics_model_name,     cli->parameter_overrides.items,
        cli->parameter_overrides.count,   settings->fixed_parameters.items,
        settings->fixed_parameters.count, .is_hybrid = settings->is_hybrid};
    if (settings->each)
        return cli_run_batch_fit(
            cli, (dn_batch_options){settings->output_path, .fit = &settings->fit,
                                    .calibration = settings->is_calibration ? &calibration : NULL,
                                    .group_depth =
                                        cli_is_option_set(cli, "depth") ? &settings->depth : NULL});
    DN_SCOPED_MODEL population = NULL;
    DN_TRY(cli_check_distinct_files(cli, settings->output_path, settings->population_path));
    if (settings->population_path)
        DN_TRY(dn_model_load(settings->population_path, &population, cli->err));
    settings->fit.population_model = population;
    DN_TRY(read_training_traces(cli, settings, &traces));
    if (cli->rank == 0)
        settings->fit.progress = cli_progress_begin("Fitting");
    cli_print_signal_summary(cli, &traces);
    fflush(stdout);

    dn_fit_report report;
    dn_status status =
        settings->is_calibration
            ? dn_calibrate(&traces, &calibration, &settings->fit, &model, &report, cli->err)
            : dn_fit(&traces, &settings->fit, &model, &report, cli->err);
    cli->exit_status = cli_progress_end();
    if (status != DN_OK || cli->rank > 0)
        return status;
    DN_TRY(dn_model_save(model, settings->output_path, cli->err));

    cli_print_model_summary(cli, model);
    cli_print_physics_summary(cli, model);
    cli_print_variation_summary(cli, model);
    cli_json_set_number(cli->json, "optimizer_seconds", report.optimizer_seconds);
    json_object_set_new(cli->json, "interrupted", json_boolean(report.was_interrupted));
    cli_print_text(cli, "Saved %s after %.1f s.\n", settings->output_path,
                   report.optimizer_seconds);
    if (report.was_interrupted)
        cli_log_warning(cli,
                        "interrupted; the best model so far was kept, and the same command with "
                        "--resume continues from it");
    return cli->report ? dn_report_add_fit(cli->report, model, &traces, cli->err) : DN_OK;
}

const cli_command cli_fit_command = {
    .name = "fit",
    .sort_order = 30,
    .summary = "Train a model on measured traces",
    .arguments = "TRACE... -o MODEL.h5",
    .example = "dynode fit sweep-1Hz.csv sweep-10Hz.csv -o model.h5",
    .min_argument_count = 1,
    .max_argument_count = SIZE_MAX,
    .groups = CLI_TAKES_DEVICE | CLI_READS_TRACES | CLI_REPORTS | CLI_COMPUTES,
    .options = options,
    .settings_size = sizeof(fit_settings),
    .run = run_fit,
};
