/* simulate.c: simulates a device under a trace or a waveform, and writes the result. */
#include "cli/device.h"
#include "cli/output_path.h"
#include "cli/print.h"
#include "cli/range_summary.h"
#include "cli/traces.h"
#include "cli/variation.h"
#include "dynode/report/analysis.h"
#include "dynode/report/traces.h"

typedef struct {
    const char *output_path, *stimulus_path, *state;
    cli_list waveforms;
    double duration, noise_fraction;
    bool with_interval, with_flags;
    dn_instance_parameters instance;
    dn_draw_options draw;
    dn_solve_options solve;
} settings;

#define AT(field) offsetof(settings, field)
static const cli_option options[] = {
    CLI_SECTION("Stimulus"),
    {"drive", CLI_TEXT, AT(stimulus_path), "TRACE", .help = "read the inputs from this trace file"},
    {"wave", CLI_LIST, AT(waveforms), "SPEC",
     .help =
         "generate one input, sampled every --dt, from a waveform: sine:AMPLITUDE,FREQUENCY, "
         "triangle:AMPLITUDE,FREQUENCY, pulses:AMPLITUDE,WIDTH, random:LOW,HIGH,HOLD, "
         "reversal:LOW,HIGH,PERIOD, training:LOW,HIGH,FASTEST,SLOWEST, constant:LEVEL, or a sum "
         "with +. Repeat it for each input. With no DEVICE, only the waveform is written",
     .field = "waveforms"},
    {"duration", CLI_POSITIVE_NUMBER, AT(duration), "SECONDS",
     .help = "generate the waveform for this long (default: its longest term)"},
    {"between", CLI_CHOICE, AT(solve.simulation.input_interpolation), "|linear|hold",
     .help = "interpolate the inputs of --drive this way between samples (default: as in training)",
     .field = "input_interpolation"},
    CLI_SECTION("Device instance"),
    {"warmup", CLI_INTEGER, AT(solve.simulation.warmup_sample_count), "N",
     .help = "estimate the initial state from this many measured samples of --drive",
     .field = "warmup_sample_count"},
    {"state", CLI_TEXT, AT(state), "X,Y", .help = "start from this state (default: the model's)",
     .field = "initial_state"},
    {"time-scale", CLI_POSITIVE_NUMBER, AT(instance.time_scale), "FACTOR",
     .help = "slow the device down by this factor (default: 1)"},
    {"gain", CLI_NUMBER, AT(instance.gain), "FACTOR",
     .help = "multiply the outputs by this factor (default: 1)"},
    {"offset", CLI_NUMBER, AT(instance.offset), "VALUE",
     .help = "add this value to the first input (default: 0)"},
    CLI_DRAW_OPTIONS(AT(draw)),
    CLI_SECTION("Solver"),
    {"solver", CLI_CHOICE, AT(solve.solver), "|fixed|adaptive|stiff|runtime",
     .help = "integrate with this solver; runtime is the error-controlled stepper of the C header, "
             "and fixed takes the steps of training (default: adaptive for a physics model, "
             "runtime for a surrogate)"},
    {"tolerance", CLI_POSITIVE_NUMBER, AT(solve.tolerance), "FRACTION",
     .help = "limit the relative error of an adaptive step to this value (default: 1e-8)"},
    CLI_SECTION("Result file"),
    {"out", CLI_TEXT, AT(output_path), "OUT.csv", "write the result to this CSV or .h5 file", 'o',
     true},
    {"states", CLI_FLAG, AT(solve.include_states), .help = "write the states before the outputs",
     .field = "include_states"},
    {"flags", CLI_FLAG, AT(with_flags),
     .help = "write a column that flags samples outside the trained range: 1 input, 2 slew rate, 4 "
             "state, 8 long rest, 16 slow input, 32 untrained condition"},
    {"band", CLI_FLAG, AT(with_interval),
     .help = "write the range flags and a 95 % prediction interval"},
    {"noise", CLI_NUMBER, AT(noise_fraction), "FRACTION",
     .help =
         "add Gaussian noise of this fraction of each output's standard deviation, such as 0.5%"},
    {0},
};

static dn_status check_usage(cli_session *cli, const settings *s) {
    const char *message = NULL;
    if (!s->stimulus_path == !s->waveforms.count)
        message = "give either --drive TRACE or --wave SPEC";
    else if (s->stimulus_path && cli->arguments.count == 0)
        message = "--drive needs a DEVICE to run";
    else if (s->stimulus_path && s->duration > 0)
        message = "--duration requires --wave";
    else if (s->waveforms.count && s->solve.simulation.input_interpolation)
        message = "--between requires --drive; a waveform is evaluated exactly";
    else if (s->state && s->solve.simulation.warmup_sample_count > 0)
        message = "--state and --warmup both set the state; give one";
    else if (s->noise_fraction < 0 || (s->noise_fraction > 0 && cli->arguments.count == 0))
        message = "--noise requires a DEVICE and a fraction of at least 0";
    else if ((s->draw.is_stochastic || s->draw.draw_device) &&
             (cli->arguments.count == 0 || s->with_interval ||
              s->solve.simulation.warmup_sample_count > 0))
        message =
            "--stochastic and --draw-device require a DEVICE, and exclude --band and --warmup";
    return message ? dn_fail(cli->err, DN_ERR_ARG, "%s", message) : DN_OK;
}

/* --state gives the first state_count states; those that a draw added keep their values. */
static dn_status complete_options(cli_session *cli, settings *s, const dn_model *model,
                                  size_t state_count) {
    s->instance.time_scale = cli_is_option_set(cli, "time-scale") ? s->instance.time_scale : 1;
    s->instance.gain = cli_is_option_set(cli, "gain") ? s->instance.gain : 1;
    s->solve.simulation.instance_parameters = &s->instance;
    s->solve.logger = cli->logger;
    if (!s->state)
        return DN_OK;
    double *state;
    size_t count;
    DN_TRY(cli_parse_number_list(cli, "state", s->state, &state, &count));
    if (count != state_count)
        return dn_fail(cli->err, DN_ERR_ARG,
                       "--state has %zu numbers, but the model has %zu states", count, state_count);
    double *complete = DN_NEW(&cli->arena, double, dn_model_describe(model)->state_count);
    if (!complete)
        return dn_fail_out_of_memory(cli->err);
    for (size_t i = 0; i < dn_model_describe(model)->state_count; i++)
        complete[i] = i < count ? state[i] : dn_model_get_initial_state(model, i);
    s->solve.simulation.initial_state = complete;
    return DN_OK;
}

typedef struct {
    dn_waveform *items[DN_MAX_SIGNALS];
} waveform_list;

static void destroy_waveforms(waveform_list *waveforms) {
    for (size_t i = 0; i < DN_MAX_SIGNALS; i++)
        dn_waveform_destroy(waveforms->items[i]);
}

static dn_status sample_waveforms(cli_session *cli, settings *s, const dn_signals *signals,
                                  waveform_list *waveforms, dn_traces *stimulus) {
    if (s->waveforms.count != signals->input_count)
        return dn_fail(cli->err, DN_ERR_ARG,
                       "give --wave once for each input, which is %zu times; + joins waveforms",
                       signals->input_count);
    for (size_t i = 0; i < s->waveforms.count; i++)
        DN_TRY(dn_waveform_create(s->waveforms.items[i], s->duration,
                                  cli->seed + ((uint64_t)i << 32), &waveforms->items[i], cli->err));
    s->solve.waveforms = (const dn_waveform *const *)waveforms->items;
    stimulus->signals = *signals;
    stimulus->signals.output_count = 0;
    return dn_sample_waveforms(s->solve.waveforms, cli->read.dt, stimulus, cli->err);
}

static dn_status write_result(cli_session *cli, const settings *s, const dn_traces *result) {
    DN_TRY(dn_traces_write(s->output_path, result, false, cli->err));
    if (s->waveforms.count) {
        const dn_trace *trace = result->traces;
        cli_print_text(cli, "%zu samples, %s apart, over %s.\n", trace->length,
                       dn_format_quantity(trace->time[1], "s").text,
                       dn_format_quantity(trace->time[trace->length - 1], "s").text);
        cli_json_set_count(cli->json, "samples", trace->length);
    }
    cli_print_text(cli, "Wrote %s.\n", s->output_path);
    cli_json_set_string(cli->json, "file", s->output_path);
    return DN_OK;
}

/* Writes the columns of `uncertainty` before the outputs, which remain last. */
static dn_status write_with_uncertainty(cli_session *cli, const settings *s,
                                        const dn_traces *result, const dn_traces *uncertainty) {
    dn_traces merged = *result;
    const size_t result_count = result->signals.output_count,
                 added_count = uncertainty->signals.output_count;
    if (result_count + added_count > DN_MAX_SIGNALS)
        return dn_fail(cli->err, DN_ERR_ARG,
                       "the result needs %zu output columns; the maximum is %d",
                       result_count + added_count, DN_MAX_SIGNALS);
    if (!(merged.traces =
              dn_arena_copy(&cli->arena, result->traces, result->count, sizeof(dn_trace))))
        return dn_fail_out_of_memory(cli->err);
    for (size_t i = 0; i < result_count + added_count; i++) {
        const dn_traces *source = i < added_count ? uncertainty : result;
        const size_t column = i < added_count ? i : i - added_count;
        merged.signals.outputs[i] = source->signals.outputs[column];
        for (size_t t = 0; t < merged.count; t++)
            merged.traces[t].outputs[i] = source->traces[t].outputs[column];
    }
    merged.signals.output_count = result_count + added_count;
    return write_result(cli, s, &merged);
}

static dn_status run_simulate(cli_session *cli, void *opaque) {
    settings *s = opaque;
    DN_SCOPED_MODEL model = NULL;
    DN_SCOPED_TRACES(stimulus);
    DN_SCOPED_TRACES(result);
    DN_SCOPED_TRACES(uncertainty);
    __attribute__((cleanup(destroy_waveforms))) waveform_list waveforms = {0};
    DN_TRY(check_usage(cli, s));
    DN_TRY(cli_check_output_path(cli, s->output_path));
    DN_TRY(cli_check_distinct_files(cli, s->output_path, s->stimulus_path));
    if (cli->arguments.count == 0) {
        const dn_signals voltage = {.input_count = 1, .inputs = {{"voltage", "V"}}};
        DN_TRY(sample_waveforms(cli, s, &voltage, &waveforms, &stimulus));
        if (cli->report)
            DN_TRY(dn_report_add_traces(cli->report, &stimulus, cli->err));
        return write_result(cli, s, &stimulus);
    }
    DN_TRY(cli_load_device(cli, cli->arguments.items[0], &model));
    const size_t state_count = dn_model_describe(model)->state_count;
    DN_TRY(cli_draw_model(cli, s->draw, &model));
    const dn_model_info *info = dn_model_describe(model);
    DN_TRY(complete_options(cli, s, model, state_count));
    if (s->stimulus_path) {
        cli->read.expected_signals = &info->signals;
        cli->read.output_optional = s->solve.simulation.warmup_sample_count == 0;
        cli->read.time_optional = true;
        DN_TRY(cli_read_traces(cli, &s->stimulus_path, 1, &stimulus));
        cli_print_signal_summary(cli, &stimulus);
    } else {
        DN_TRY(sample_waveforms(cli, s, &info->signals, &waveforms, &stimulus));
    }
    dn_range_summary range;
    DN_TRY(dn_solve_with_uncertainty(model, &stimulus, &s->solve, s->with_interval, &result,
                                     &uncertainty, &range, cli->err));
    cli_print_range_summary(cli, &range);
    if (s->draw.is_stochastic && !cli_is_option_set(cli, "noise"))
        dn_add_read_noise(model, cli->seed, &result);
    if (s->noise_fraction > 0)
        dn_traces_add_noise(&result, info->signals.output_count, s->noise_fraction, cli->seed);
    const dn_trace_plot_data plots = {model, NULL, &result, &uncertainty,
                                      s->solve.simulation.warmup_sample_count};
    if (cli->report)
        DN_TRY(dn_report_add_simulation(cli->report, &plots, &range, cli->err));
    return s->with_interval || s->with_flags ? write_with_uncertainty(cli, s, &result, &uncertainty)
                                             : write_result(cli, s, &result);
}

const cli_command cli_simulate_command = {
    .name = "simulate",
    .sort_order = 50,
    .summary = "Simulate a device under a trace or a waveform",
    .arguments = "DEVICE (--drive TRACE | --wave SPEC) -o OUT.csv",
    .example = "dynode simulate sefet --wave pulses:2V,width=180ms,count=8 -o response.csv",
    .max_argument_count = 1,
    .groups = CLI_TAKES_DEVICE | CLI_READS_TRACES | CLI_REPORTS | CLI_COMPUTES,
    .options = options,
    .settings_size = sizeof(settings),
    .run = run_simulate,
};
