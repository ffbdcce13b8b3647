/* reservoir.c: trains and tests a reservoir of devices on a task, or applies a trained one. */
#include "dynode/report/reservoir.h"
#include "cli/mpi_jobs.h"
#include "cli/output_path.h"
#include "cli/print.h"

#include "cli/reservoir/build.h"
#include "cli/reservoir/optimize.h"
#include "cli/reservoir/saved.h"
#include "cli/reservoir/summary.h"
#include "cli/reservoir/sweep.h"
#include "cli/traces.h"
#include "dynode/util/text.h"

#include <string.h>

typedef struct {
    dn_task_options task;
    cli_reservoir_settings reservoir;
    dn_reservoir_evaluation_options evaluation;
    cli_optimization_settings optimization;
    dn_reservoir_apply_options apply;
    cli_list sweep_axes;
    const char *output_path, *save_path, *load_path, *stimulus_path, *states_path;
} command_settings;

#define SETTING(member) offsetof(command_settings, member)
#define RESERVOIR_OPTION(member) SETTING(reservoir.options.member)
static const cli_option options[] = {
    CLI_SECTION("Task"),
    {"data", CLI_TEXT, SETTING(task.data_path), "PATH",
     .help = "read this trace file for series, or this directory for digits and classify",
     .field = "data_path"},
    {"test", CLI_TEXT, SETTING(task.test_path), "PATH",
     .help = "test series or classify on this separate data", .field = "test_path"},
    {"test-share", CLI_POSITIVE_NUMBER, SETTING(task.test_fraction), "P",
     .help =
         "hold out this fraction for testing (default: 50 % of a generated series, otherwise 30 %)",
     .field = "test_fraction"},
    {"steps", CLI_POSITIVE_INTEGER, SETTING(task.step_count), "N",
     .help =
         "generate a series of this length (default: 2000; 4000 for memory, 6000 in closed loop)",
     .field = "step_count"},
    {"horizon", CLI_INTEGER, SETTING(task.horizon), "N",
     .help = "predict this many steps ahead (default: 0 for series, 10 for mackey-glass)",
     .field = "horizon"},
    {"closed-loop", CLI_FLAG, SETTING(task.is_closed_loop),
     .help = "forecast by feeding the predictions back as inputs, and report the valid time",
     .field = "is_closed_loop"},
    {"variant", CLI_CHOICE, SETTING(task.variant), "guarded|clean|observed",
     .help = "select the noise of henon (default: guarded)"},
    {"scenario", CLI_CHOICE, SETTING(task.scenario), "all|per-speaker|cross-speaker",
     .help = "select how digits splits the speakers (default: all)"},
    {"speakers", CLI_POSITIVE_INTEGER, SETTING(task.training_speaker_count), "N",
     .help = "train on this many speakers in the cross-speaker scenario (default: 1)",
     .field = "training_speaker_count"},
    CLI_SECTION("Devices"),
    {"device", CLI_LIST, SETTING(reservoir.devices), "DEVICE",
     .help = "add nodes of this model file or physics model; may be repeated", .field = "models"},
    {"nodes", CLI_POSITIVE_INTEGER, RESERVOIR_OPTION(node_count), "N",
     .help = "divide this many nodes between the devices (default: usually 11 per input and "
             "device; 50 if coupled)",
     .field = "node_count"},
    {"variation", CLI_NUMBER, RESERVOIR_OPTION(variation.value), "P",
     .help =
         "vary each node's time scale, gain and threshold by this relative deviation (default: 0)"},
    {"typical-device", CLI_FLAG, RESERVOIR_OPTION(uses_typical_device),
     .help = "use the typical device of a population model instead of drawing each node from it",
     .field = "uses_typical_device"},
    {"stochastic", CLI_FLAG, RESERVOIR_OPTION(is_stochastic),
     .help =
         "give each node its own cycle-to-cycle variation, from a model fitted with --stochastic",
     .field = "is_stochastic"},
    {"network", CLI_TEXT, SETTING(reservoir.network), "NETLIST",
     .help = "use this netlist, or cube, lattice:RxC or mat:WIRES, instead of separate nodes"},
    {"probe", CLI_TEXT, RESERVOIR_OPTION(probes), "SIGNALS",
     .help = "read these network signals: voltages, links, resistances, currents or names "
             "(default: voltages)",
     .field = "probes"},
    {"states", CLI_TEXT, SETTING(evaluation.measured_states_path), "TABLE",
     .help = "train the readout on these measured states instead of simulating devices",
     .field = "measured_states_path"},
    CLI_SECTION("Input encoding"),
    {"encoding", CLI_CHOICE, RESERVOIR_OPTION(encoding),
     "|amplitude|offsets|pulse-width|mask|spikes|bipolar|coupled",
     .help = "select how inputs become pulses (default: set by the device and task)"},
    {"low", CLI_NUMBER, RESERVOIR_OPTION(low_level.value), "LEVEL",
     .help = "map the minimum input to this level", .field = "low_level"},
    {"high", CLI_NUMBER, RESERVOIR_OPTION(high_level.value), "LEVEL",
     .help = "map the maximum input to this level", .field = "high_level"},
    {"rest", CLI_NUMBER, RESERVOIR_OPTION(rest_level.value), "LEVEL",
     .help = "hold this level before and between pulses", .field = "rest_level"},
    {"step", CLI_POSITIVE_NUMBER, RESERVOIR_OPTION(step_duration.value), "SECONDS",
     .help = "apply each input sample for this duration", .field = "step_duration"},
    {"duty", CLI_POSITIVE_NUMBER, RESERVOIR_OPTION(duty_cycle.value), "P",
     .help = "hold each pulse for this fraction of its slot", .field = "duty_cycle"},
    {"slots", CLI_POSITIVE_INTEGER, RESERVOIR_OPTION(slot_count), "N",
     .help = "divide each step into this many pulses, each a virtual node", .field = "slot_count"},
    {"offset", CLI_NUMBER, RESERVOIR_OPTION(offset.value), "X",
     .help = "spread the nodes' offsets from -X to X"},
    {"offsets", CLI_TEXT, SETTING(reservoir.offsets), "A,B,...",
     .help = "interpolate these offsets over the nodes"},
    {"time-scales", CLI_TEXT, SETTING(reservoir.time_scales), "A,B,...",
     .help = "interpolate these time scales over the nodes; 2 is twice as slow",
     .field = "time_scales"},
    {"pulse-widths", CLI_TEXT, SETTING(reservoir.pulse_widths), "A,B,...",
     .help = "interpolate these step durations over the nodes", .field = "pulse_widths"},
    {"coupling", CLI_NUMBER, RESERVOIR_OPTION(coupling_gain.value), "GAIN",
     .help =
         "add the last readings to the levels with this gain, which selects the coupled encoding",
     .field = "coupling_gain"},
    {"bits", CLI_POSITIVE_INTEGER, RESERVOIR_OPTION(converter_bits), "N",
     .help = "quantise the levels and readings of coupled nodes to this resolution (default: "
             "unlimited)",
     .field = "converter_bits"},
    CLI_SECTION("Readout"),
    {"feature", CLI_CHOICE, RESERVOIR_OPTION(feature), "output|capacitance|conductance|current",
     .help = "read this quantity from each node"},
    {"reads", CLI_POSITIVE_INTEGER, RESERVOIR_OPTION(read_count), "N",
     .help =
         "read this many times from the start of a pulse to its end (default: once, at the end)",
     .field = "read_count"},
    {"lines", CLI_POSITIVE_INTEGER, RESERVOIR_OPTION(read_line_count), "N",
     .help = "sum each device's nodes onto this many read lines (default: 256)",
     .field = "read_line_count"},
    {"read-noise", CLI_NUMBER, RESERVOIR_OPTION(read_noise.value), "P",
     .help = "add this relative noise to each reading (default: 0.1 %, or a fitted model's noise "
             "if larger)",
     .field = "read_noise"},
    {"segments", CLI_POSITIVE_INTEGER, RESERVOIR_OPTION(segment_count), "N",
     .help = "average each recording in this many segments (default: 8)", .field = "segment_count"},
    {"penalty", CLI_CHOICE, RESERVOIR_OPTION(penalty), "|l1|l2",
     .help = "select the softmax readout's penalty (default: l1 for spikes, otherwise l2)"},
    {"strength", CLI_NUMBER, RESERVOIR_OPTION(regularization.value), "X",
     .help = "use this regularisation weight (default: selected on the training data)",
     .field = "regularization"},
    CLI_SECTION("Evaluation, tuning and training"),
    {"seeds", CLI_POSITIVE_INTEGER, SETTING(evaluation.seed_count), "N",
     .help = "average over this many seeds, starting at --seed (default: 5)",
     .field = "seed_count"},
    {"no-esn", CLI_FLAG, SETTING(evaluation.skips_esn),
     .help = "omit the echo state network from the controls"},
    {"tune", CLI_FLAG, SETTING(optimization.should_tune),
     .help = "optimise the step, duty cycle, levels and offsets on validation data"},
    {"trials", CLI_POSITIVE_INTEGER, SETTING(optimization.trial_count), "N",
     .help = "score this many configurations when tuning (default: 64 to 1920, by their cost)",
     .field = "trial_count"},
    {"train", CLI_FLAG, SETTING(optimization.should_train),
     .help = "train the input weights, offsets, coupling and timing by gradients through the "
             "device model"},
    {"twin", CLI_TEXT, SETTING(optimization.twin), "MODEL",
     .help = "train through this surrogate, and test on the device", .field = "twin"},
    {"iterations", CLI_POSITIVE_INTEGER, SETTING(optimization.iteration_count), "N",
     .help = "train for this many iterations (default: 300 to 3000, by their cost)",
     .field = "iteration_count"},
    {"sweep", CLI_LIST, SETTING(sweep_axes), "NAME=A,B,...|NAME=FROM:TO:COUNT",
     .help = "evaluate a grid with this axis; may be repeated"},
    CLI_SECTION("Files"),
    {"out", CLI_TEXT, SETTING(output_path), "OUT.csv",
     .help = "write the predictions, or the scores of a sweep, to this table", .short_name = 'o'},
    {"save", CLI_TEXT, SETTING(save_path), "FILE.h5",
     .help = "save the trained reservoir of the first seed to this file"},
    {"load", CLI_TEXT, SETTING(load_path), "FILE.h5",
     .help = "load the trained reservoir for `apply` from this file"},
    {"load-state", CLI_TEXT, SETTING(apply.initial_state_path), "FILE.h5",
     .help = "start `apply` from the state in this file instead of at rest",
     .field = "initial_state_path"},
    {"save-state", CLI_TEXT, SETTING(apply.final_state_path), "FILE.h5",
     .help = "save the final state of `apply` to this file, which may be that of --load-state",
     .field = "final_state_path"},
    {"write-drive", CLI_TEXT, SETTING(stimulus_path), "OUT.csv",
     .help = "write the pulse train for physical devices to this table"},
    {"write-states", CLI_TEXT, SETTING(states_path), "OUT.csv",
     .help = "write the features of each row to this table"},
    {0},
};

/* The command's argument selects a mode: a dn_task_kind, or MODE_APPLY. */
enum { MODE_APPLY = DN_TASK_KIND_COUNT, MODE_COUNT };

/* Bit sets of modes. */
enum {
    FOR_HENON = 1 << DN_TASK_HENON,
    FOR_MACKEY_GLASS = 1 << DN_TASK_MACKEY_GLASS,
    FOR_LORENZ = 1 << DN_TASK_LORENZ,
    FOR_SERIES = 1 << DN_TASK_SERIES,
    FOR_DIGITS = 1 << DN_TASK_DIGITS,
    FOR_CLASSIFY = 1 << DN_TASK_CLASSIFY,
    FOR_WAVEFORMS = 1 << DN_TASK_WAVEFORMS,
    FOR_APPLY = 1 << MODE_APPLY,
    FOR_GENERATED = 1 << DN_TASK_SONDS | FOR_HENON | 1 << DN_TASK_NARMA10 | FOR_MACKEY_GLASS |
                    1 << DN_TASK_MEMORY | FOR_LORENZ,
    FOR_ALL = (1 << MODE_COUNT) - 1
};

static const char *get_mode_name(int mode) {
    return mode == MODE_APPLY ? "apply" : dn_get_task_name((dn_task_kind)mode);
}

typedef struct {
    char text[128];
} mode_list;

static mode_list format_modes(int modes) {
    mode_list list = {""};
    for (int mode = 0; mode < MODE_COUNT; mode++)
        if (modes & 1 << mode)
            dn_append(list.text, " ", "%s", get_mode_name(mode));
    return list;
}

/* The first of the NULL-terminated `names` that is on the command line, or NULL. */
static const char *find_set_option(const cli_session *cli, const char *const *names) {
    while (*names && !cli_is_option_set(cli, *names))
        names++;
    return *names;
}

#define SIMULATION_OPTIONS                                                                         \
    "device", "nodes", "encoding", "low", "high", "rest", "step", "duty", "slots", "reads",        \
        "offset", "offsets", "time-scales", "pulse-widths", "variation", "feature", "lines",       \
        "read-noise", "set", "tune", "sweep", "save", "write-drive", "coupling", "bits", "train",  \
        "closed-loop", "typical-device", "stochastic"

/* Rejects any option that would be ignored. */
static dn_status check_option_conflicts(cli_session *cli, int mode) {
    static const struct {
        int modes;
        const char *names[5];
    } restrictions[] = {
        {FOR_GENERATED, {"steps"}},
        {FOR_HENON, {"variant"}},
        {FOR_MACKEY_GLASS | FOR_SERIES, {"horizon"}},
        {FOR_LORENZ | FOR_MACKEY_GLASS | FOR_SERIES, {"closed-loop"}},
        {FOR_GENERATED | FOR_SERIES, {"train"}},
        {FOR_DIGITS, {"scenario", "speakers"}},
        {FOR_SERIES | FOR_DIGITS | FOR_CLASSIFY | FOR_APPLY, {"data"}},
        {FOR_SERIES | FOR_CLASSIFY, {"test"}},
        {FOR_GENERATED | FOR_SERIES | FOR_CLASSIFY | FOR_WAVEFORMS, {"test-share"}},
        {FOR_SERIES | FOR_CLASSIFY | FOR_APPLY, {"time", "input", "output", "dt"}},
        {FOR_DIGITS | FOR_CLASSIFY | FOR_WAVEFORMS, {"segments", "penalty"}},
        {FOR_APPLY, {"load", "load-state", "save-state"}},
    };
    static const struct {
        const char *name, *excluded[40];
    } conflicts[] = {
        {"states", {SIMULATION_OPTIONS}},
        {"train", {"tune", "write-drive"}},
        {"sweep", {"tune", "train", "no-esn", "save", "write-drive", "write-states"}},
        {"network",
         {"states", "load", "nodes", "time-scales", "pulse-widths", "feature", "lines", "coupling",
          "bits", "train"}},
        {"offset", {"offsets"}},
        {"time-scales", {"pulse-widths"}},
        {"test", {"test-share"}},
        {"load", {"states", "strength", "seeds", "trials", "no-esn", SIMULATION_OPTIONS}},
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(restrictions); i++) {
        const char *name = find_set_option(cli, restrictions[i].names);
        if (name && !(restrictions[i].modes & 1 << mode))
            return dn_fail(cli->err, DN_ERR_ARG, "--%s is not valid for %s, only for: %s", name,
                           get_mode_name(mode), format_modes(restrictions[i].modes).text);
    }
    for (size_t i = 0; i < DN_ARRAY_LENGTH(conflicts); i++) {
        const char *name = find_set_option(cli, conflicts[i].excluded);
        if (name && cli_is_option_set(cli, conflicts[i].name))
            return dn_fail(cli->err, DN_ERR_ARG, "--%s cannot be used with --%s", name,
                           conflicts[i].name);
    }
    return DN_OK;
}

static dn_status check_required_options(cli_session *cli, const command_settings *settings,
                                        int mode) {
    const cli_reservoir_settings *reservoir = &settings->reservoir;
    if (mode == MODE_APPLY && !(settings->load_path && settings->task.data_path))
        return dn_fail(cli->err, DN_ERR_ARG, "apply requires --load FILE.h5 and --data PATH");
    if (reservoir->options.probes && !reservoir->network)
        return dn_fail(cli->err, DN_ERR_ARG, "--probe requires --network");
    if (mode != MODE_APPLY && !reservoir->network && !reservoir->devices.count &&
        !settings->evaluation.measured_states_path)
        return dn_fail(cli->err, DN_ERR_ARG,
                       "--device DEVICE, --network NETLIST or --states TABLE is required");
    const char *training_option =
        find_set_option(cli, (const char *[]){"twin", "iterations", NULL});
    if (training_option && !settings->optimization.should_train)
        return dn_fail(cli->err, DN_ERR_ARG, "--%s requires --train", training_option);
    if (settings->optimization.trial_count && !settings->optimization.should_tune)
        return dn_fail(cli->err, DN_ERR_ARG, "--trials requires --tune");
    if (settings->task.training_speaker_count && settings->task.scenario != DN_CROSS_SPEAKER)
        return dn_fail(cli->err, DN_ERR_ARG, "--speakers requires --scenario cross-speaker");
    return DN_OK;
}

/* No output may overwrite an input or another output. */
static dn_status check_output_paths(cli_session *cli, const command_settings *settings) {
    enum { OUTPUT_COUNT = 5 };
    const char *const paths[] = {settings->output_path,
                                 settings->save_path,
                                 settings->stimulus_path,
                                 settings->states_path,
                                 settings->apply.final_state_path,
                                 settings->task.data_path,
                                 settings->task.test_path,
                                 settings->load_path,
                                 settings->evaluation.measured_states_path,
                                 settings->reservoir.network,
                                 settings->optimization.twin};
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        if (!paths[i])
            continue;
        DN_TRY(cli_check_output_path(cli, paths[i]));
        for (size_t j = i + 1; j < DN_ARRAY_LENGTH(paths); j++) {
            if (paths[j] && strcmp(paths[i], paths[j]) == 0)
                return dn_fail(cli->err, DN_ERR_ARG, "%s is given for two purposes", paths[i]);
            DN_TRY(cli_check_distinct_files(cli, paths[i], paths[j]));
        }
        if (paths[i] != settings->apply.final_state_path)
            DN_TRY(cli_check_distinct_files(cli, paths[i], settings->apply.initial_state_path));
        for (size_t j = 0; j < settings->reservoir.devices.count; j++)
            DN_TRY(cli_check_distinct_files(cli, paths[i], settings->reservoir.devices.items[j]));
    }
    return DN_OK;
}

static void cleanup_task(dn_task **task) { dn_task_destroy(*task); }
static void cleanup_result(dn_reservoir_result **result) { dn_reservoir_result_destroy(*result); }

static dn_status write_results(cli_session *cli, const command_settings *settings,
                               const dn_reservoir *reservoir, const dn_reservoir_result *result) {
    cli_print_reservoir(cli, reservoir, result->drive_ranges, result->step_energies);
    cli_print_reservoir_result(cli, result);
    if (settings->output_path)
        DN_TRY(dn_reservoir_result_write_predictions(result, settings->output_path, cli->err));
    if (settings->states_path)
        DN_TRY(dn_reservoir_result_write_states(result, settings->states_path, cli->err));
    if (settings->save_path)
        DN_TRY(dn_trained_reservoir_save(result->trained, settings->save_path, cli->err));
    return cli->report ? dn_report_add_reservoir(cli->report, result, cli->err) : DN_OK;
}

static dn_status apply_reservoir(cli_session *cli, const command_settings *settings) {
    enum { MAX_PRINTED_ROWS = 20 };
    CLI_SCOPED_TRAINED_RESERVOIR trained = NULL;
    __attribute__((cleanup(cleanup_result))) dn_reservoir_result *result = NULL;
    dn_reservoir_apply_options apply_options = settings->apply;
    apply_options.seed = cli->seed;
    apply_options.read_options = settings->task.read_options;
    DN_TRY(dn_trained_reservoir_load(settings->load_path, &trained, cli->err));
    DN_TRY(dn_trained_reservoir_apply(trained, settings->task.data_path, &apply_options, &result,
                                      cli->err));
    DN_TRY(write_results(cli, settings, dn_trained_reservoir_get_config(trained), result));
    for (size_t row = 0; result->is_classification && row < result->row_count; row++) {
        const char *class_name =
            result->output_names[dn_reservoir_result_get_predicted_class(result, row)];
        json_t *entry = cli_json_append_object(cli->json, "predictions");
        cli_json_set_string(entry, "recording", result->row_names[row]);
        cli_json_set_string(entry, "class", class_name);
        if (result->row_count <= MAX_PRINTED_ROWS)
            cli_print_text(cli, "%s: %s\n", result->row_names[row], class_name);
    }
    if (!settings->output_path)
        cli_print_text(cli, "-o OUT.csv writes the predictions.\n");
    return DN_OK;
}

static dn_status evaluate_reservoir(cli_session *cli, command_settings *settings) {
    __attribute__((cleanup(cleanup_task))) dn_task *task = NULL;
    CLI_SCOPED_RESERVOIR(built);
    __attribute__((cleanup(cleanup_result))) dn_reservoir_result *result = NULL;
    settings->evaluation.seed = cli->seed;
    settings->evaluation.keep_states = settings->states_path != NULL;
    settings->evaluation.logger = cli->logger;
    DN_TRY(dn_task_create(&settings->task, &task, cli->err));
    if (settings->optimization.should_train && !settings->reservoir.options.encoding)
        settings->reservoir.options.encoding = DN_ENCODE_COUPLED;
    DN_TRY(cli_build_reservoir(cli, &settings->reservoir, task, &built));
    if (settings->task.kind == DN_TASK_SERIES)
        cli_print_task_signals(cli, task);
    if (settings->sweep_axes.count) {
        dn_sweep sweep = {built.reservoir, task, .evaluation = settings->evaluation};
        return cli_sweep_reservoir(cli, &settings->sweep_axes, &sweep, settings->output_path);
    }
    DN_TRY(cli_optimize_reservoir(cli, &settings->optimization, task, &built.reservoir));
    if (settings->stimulus_path)
        DN_TRY(dn_reservoir_write_stimulus(built.reservoir, task, cli->seed,
                                           settings->stimulus_path, cli->err));
    DN_TRY(dn_reservoir_evaluate(built.reservoir, task, &settings->evaluation, &result, cli->err));
    return write_results(cli, settings, built.reservoir, result);
}

static dn_status run_reservoir(cli_session *cli, void *context) {
    command_settings *settings = context;
    const char *name = cli->arguments.items[0];
    int mode = 0;
    while (mode < MODE_COUNT && strcmp(name, get_mode_name(mode)) != 0)
        mode++;
    if (mode == MODE_COUNT)
        return dn_fail(cli->err, DN_ERR_ARG, "there is no task '%s'; the tasks are: %s", name,
                       format_modes(FOR_ALL).text);
    if (settings->sweep_axes.count)
        DN_TRY(cli_init_mpi(cli));
    DN_TRY(check_option_conflicts(cli, mode));
    DN_TRY(check_required_options(cli, settings, mode));
    DN_TRY(check_output_paths(cli, settings));
    DN_TRY(cli_get_read_options(cli, &settings->task.read_options));
    cli_json_set_string(cli->json, "task", name);
    if (mode == MODE_APPLY)
        return apply_reservoir(cli, settings);
    settings->task.kind = (dn_task_kind)mode;
    return evaluate_reservoir(cli, settings);
}

const cli_command cli_reservoir_command = {
    .name = "reservoir",
    .sort_order = 80,
    .summary = "Train and test a reservoir of devices on a task",
    .arguments =
        "sonds|henon|narma10|mackey-glass|memory|lorenz|digits|series|classify|waveforms|apply "
        "--device DEVICE",
    .example = "dynode reservoir sonds --device memcapacitor --device model.h5 --nodes 22 --tune",
    .min_argument_count = 1,
    .max_argument_count = 1,
    .groups = CLI_TAKES_DEVICE | CLI_READS_TRACES | CLI_REPORTS | CLI_COMPUTES,
    .options = options,
    .settings_size = sizeof(command_settings),
    .run = run_reservoir,
};
