/* network.c: the `network` command: simulates a network and ranks its signals by dissimilarity. */
#include "dynode/network.h"
#include "cli/output_path.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "dynode/report/circuits.h"

enum { MAX_TEXT_ROWS = 10, MAX_JSON_SIGNALS = 1000 };

typedef struct {
    const char *series_path, *spectra_path, *netlist_path;
    cli_list sources, grounds;
    size_t top_count;
    dn_network_options network;
    dn_network_run_options run;
} network_settings;

#define OFFSET(field) offsetof(network_settings, field)
static const cli_option options[] = {
    CLI_SECTION("Network"),
    {"device", CLI_TEXT, OFFSET(network.device), "DEVICE",
     .help = "use this device for the branches that name none (default: threshold)"},
    {"drive", CLI_LIST, OFFSET(sources), "NODE=WAVE",
     .help = "apply a waveform, a constant voltage or a trace file to a node; may be repeated",
     .field = "sources"},
    {"ground", CLI_LIST, OFFSET(grounds), "NODE",
     .help = "connect a node to ground; may be repeated", .field = "grounds"},
    {"wire", CLI_POSITIVE_NUMBER, OFFSET(network.wire_resistance), "OHMS",
     .help = "set the resistance of each line segment of a crossbar (default: 1)",
     .field = "wire_resistance"},
    {"variation", CLI_NUMBER, OFFSET(network.variation), "FRACTION",
     .help = "vary each device's gain and time scale by this relative deviation (default: 0)"},
    {"typical-device", CLI_FLAG, OFFSET(network.uses_typical_device),
     .help = "use the typical device of a population model instead of drawing each branch from it",
     .field = "uses_typical_device"},
    {"stochastic", CLI_FLAG, OFFSET(network.is_stochastic),
     .help =
         "give each branch its own cycle-to-cycle variation, from a model fitted with --stochastic",
     .field = "is_stochastic"},
    CLI_SECTION("Simulation"),
    {"duration", CLI_POSITIVE_NUMBER, OFFSET(run.duration), "SECONDS",
     .help = "simulate for this long (default: the duration of the longest source)"},
    {"steps", CLI_POSITIVE_INTEGER, OFFSET(run.interval_count), "N",
     .help = "divide the run into this many sample intervals (default: 1000, or more if a source "
             "needs them)",
     .field = "interval_count"},
    {"method", CLI_CHOICE, OFFSET(run.solver.method), "adaptive|fixed|euler",
     .help = "integrate with adaptive steps, or with one fixed or implicit Euler step per sample "
             "(default: adaptive)"},
    {"tolerance", CLI_POSITIVE_NUMBER, OFFSET(run.solver.tolerance), "FRACTION",
     .help = "limit the relative error of each state in an adaptive step (default: 1e-6)"},
    CLI_SECTION("Output"),
    {"out", CLI_TEXT, OFFSET(series_path), "OUT.csv", "write the signals over time, as CSV or .h5",
     .short_name = 'o'},
    {"spectra", CLI_TEXT, OFFSET(spectra_path), "OUT.csv",
     .help = "write the amplitude spectra of the signals"},
    {"record", CLI_TEXT, OFFSET(run.recorded_signals), "SIGNALS",
     .help = "select the signals to write, such as v5,r1_2 or links "
             "(default: " DN_NETWORK_DEFAULT_SIGNALS ")",
     .field = "recorded_signals"},
    {"top", CLI_POSITIVE_INTEGER, OFFSET(top_count), "N",
     .help = "list this many ranked signals (default: 10, or 1000 in JSON)"},
    {"save", CLI_TEXT, OFFSET(netlist_path), "NETLIST", .help = "write the network as a netlist"},
    {0},
};

static dn_status complete_options(cli_session *cli, network_settings *settings) {
    const char *outputs[] = {settings->series_path, settings->spectra_path, settings->netlist_path};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(outputs); i++) {
        if (outputs[i]) {
            DN_TRY(cli_check_output_path(cli, outputs[i]));
            DN_TRY(cli_check_distinct_files(cli, outputs[i], settings->network.device));
        }
    }
    const bool writes_signals = settings->series_path || settings->spectra_path;
    if (settings->run.recorded_signals && !writes_signals)
        return dn_fail(cli->err, DN_ERR_ARG, "--record requires -o or --spectra");
    if (!settings->run.recorded_signals && writes_signals)
        settings->run.recorded_signals = DN_NETWORK_DEFAULT_SIGNALS;
    if (cli->report)
        dn_report_prepare_network_run(&settings->run);
    settings->network.overrides =
        (dn_string_list){cli->parameter_overrides.items, cli->parameter_overrides.count};
    settings->network.sources = (dn_string_list){settings->sources.items, settings->sources.count};
    settings->network.grounds = (dn_string_list){settings->grounds.items, settings->grounds.count};
    settings->network.seed = cli->seed;
    settings->network.logger = settings->run.logger = cli->logger;
    settings->run.solver.thread_count = (int)cli->thread_count;
    return DN_OK;
}

static void print_network(cli_session *cli, const dn_network *network) {
    const dn_network_size size = dn_network_get_size(network);
    cli_json_set_count(cli->json, "nodes", size.node_count);
    cli_json_set_count(cli->json, "links", size.branch_count);
    cli_print_text(cli,
                   "Nodes: %zu, with %zu driven and %zu grounded. Devices: %zu. Resistors: %zu.\n",
                   size.node_count, size.source_count, size.ground_count,
                   size.branch_count - size.resistor_count, size.resistor_count);
    dn_label node;
    const char *specification;
    for (size_t i = 0; (specification = dn_network_get_source(network, i, &node)); i++) {
        json_t *object = cli_json_append_object(cli->json, "drives");
        cli_json_set_string(object, "node", node.name);
        cli_json_set_string(object, "wave", specification);
        if (i < MAX_TEXT_ROWS)
            cli_print_text(cli, "  node %s: %s\n", node.name, specification);
    }
}

static void print_result(cli_session *cli, const network_settings *settings,
                         const dn_network_result *result) {
    double duration = result->times[result->sample_count - 1];
    cli_json_set_number(cli->json, "duration", duration);
    cli_json_set_count(cli->json, "samples", result->sample_count);
    cli_json_set_count(cli->json, "steps", result->statistics.step_count);
    cli_json_set_count(cli->json, "rejected_steps", result->statistics.rejected_step_count);
    cli_json_set_count(cli->json, "factorisations", result->statistics.factorisation_count);
    cli_print_text(cli, "%zu samples over %s. Steps: %zu. Factorisations: %zu.\n",
                   result->sample_count, dn_format_quantity(duration, "s").text,
                   result->statistics.step_count, result->statistics.factorisation_count);

    size_t top_count = settings->top_count ? settings->top_count
                       : cli->as_json      ? MAX_JSON_SIGNALS
                                           : MAX_TEXT_ROWS;
    json_object_set_new(cli->json, "dissimilarity", json_array());
    if (result->ranked_count)
        cli_print_text(cli,
                       "\nSignals that vary: %zu. Most dissimilar to the sources:\n  %-20s delta\n",
                       result->ranked_count, "signal");
    for (size_t i = 0; i < result->ranked_count && i < top_count; i++) {
        const dn_label label =
            dn_network_get_probe_label(result->network, result->ranking[i].probe);
        json_t *object = cli_json_append_object(cli->json, "dissimilarity");
        cli_json_set_string(object, "name", label.name);
        cli_json_set_number(object, "delta", result->ranking[i].delta);
        cli_print_text(cli, "  %-20s %.3g\n", label.name, result->ranking[i].delta);
    }
}

static void destroy_scoped_network(dn_network **network) { dn_network_destroy(*network); }
static void destroy_scoped_result(dn_network_result **result) {
    dn_network_result_destroy(*result);
}

static dn_status run_network(cli_session *cli, void *opaque) {
    network_settings *settings = opaque;
    __attribute__((cleanup(destroy_scoped_network))) dn_network *network = NULL;
    __attribute__((cleanup(destroy_scoped_result))) dn_network_result *result = NULL;
    DN_TRY(complete_options(cli, settings));
    DN_TRY(dn_network_create(cli->arguments.items[0], &settings->network, &network, cli->err));
    if (settings->netlist_path)
        DN_TRY(dn_network_save(network, settings->netlist_path, cli->err));
    print_network(cli, network);
    settings->run.progress = cli_progress_show("Simulating");
    DN_TRY(dn_network_run(network, &settings->run, &result, cli->err));
    cli_progress_erase();
    if (settings->series_path)
        DN_TRY(dn_network_write_series(result, settings->series_path, cli->err));
    if (settings->spectra_path)
        DN_TRY(dn_network_write_spectra(result, settings->spectra_path, cli->err));
    print_result(cli, settings, result);
    if (!cli->report)
        return DN_OK;
    settings->run.progress = cli_progress_show("Plotting");
    DN_TRY(dn_report_add_network(cli->report, result, &settings->run, cli->err));
    cli_progress_erase();
    return DN_OK;
}

const cli_command cli_network_command = {
    .name = "network",
    .sort_order = 100,
    .summary = "Simulate a network of devices and resistors",
    .arguments = "NETLIST|cube|lattice:RxC[xL]|crossbar:RxC|mat:WIRES",
    .example = "dynode network cube -o cube.csv --spectra spectra.csv",
    .min_argument_count = 1,
    .max_argument_count = 1,
    .groups = CLI_REPORTS | CLI_COMPUTES | CLI_TAKES_DEVICE,
    .options = options,
    .settings_size = sizeof(network_settings),
    .run = run_network,
};
