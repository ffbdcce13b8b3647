/* circuit_fixture.h: ngspice test circuits for a device exported as a subcircuit or an OSDI
 * library. */
#ifndef DN_TESTS_EXPORT_CIRCUIT_FIXTURE_H
#define DN_TESTS_EXPORT_CIRCUIT_FIXTURE_H

#include "base/interpolation.h"
#include "dynode/run.h"
#include "export/stimulus.h"
#include "export/verify/comparison.h"
#include "tests/export/export_fixture.h"

/* Defines a test that runs as a subcircuit, and as an OSDI device if its tools are installed. */
#define CIRCUIT_TEST(name)                                                                         \
    static void name(dn_export_target target);                                                     \
    Test(devices, name##_in_spice) { name(DN_EXPORT_SPICE); }                                      \
    Test(external_devices, name##_in_osdi) {                                                       \
        require_external_tools();                                                                  \
        name(DN_EXPORT_OSDI);                                                                      \
    }                                                                                              \
    static void name(dn_export_target target)

typedef struct {
    dn_export_context context;
    dn_export_verification verification;
    dn_arena arena;
    dn_input_info range;
    double period;
} circuit_fixture;

static inline void circuit_fixture_free(circuit_fixture *fixture) {
    dn_export_context_free(&fixture->context);
    dn_arena_free(&fixture->arena);
}

#define DECLARE_FIXTURE(name, model, target, is_verified)                                          \
    __attribute__((cleanup(circuit_fixture_free))) circuit_fixture name = {0};                     \
    circuit_fixture_init(&(name), model, (dn_export_options){target}, is_verified)
/* Both export the model as "dev". The first also expects its verification to pass. */
#define CIRCUIT_FIXTURE(name, model, target) DECLARE_FIXTURE(name, model, target, true)
#define EXPORTED_FIXTURE(name, model, target) DECLARE_FIXTURE(name, model, target, false)

static inline void circuit_fixture_init(circuit_fixture *fixture, const dn_model *model,
                                        dn_export_options options, bool is_verified) {
    if (is_verified)
        fixture->verification = expect_agreement(model, options);
    else
        export_model(model, options);
    ASSERT_OK(dn_export_context_init(&fixture->context, model, &options, get_temporary_path("dev"),
                                     &err));
    fixture->range = dn_get_stimulus_range(fixture->context.model, 0);
    fixture->period =
        fixture->context.stimulus.traces->time[fixture->context.stimulus.traces->length - 1] / 2;
}

/* Input 0 lies between the nodes `in` and `out`, and the current leaves at `out`. */
static inline const char *format_instance(const circuit_fixture *fixture, const char *name,
                                          const char *in, const char *out, const char *parameters) {
    return format_text(
        "%c%s %s %s %s %s %s\n", fixture->context.options.target == DN_EXPORT_OSDI ? 'N' : 'X',
        name, fixture->context.compact.pins.terminals == DN_TRANSISTOR ? "0" : "", in, out,
        fixture->context.options.target == DN_EXPORT_OSDI ? "mine" : "dev", parameters);
}

/* The vector that holds a probe of the instance "1". */
static inline const char *format_probe(const circuit_fixture *fixture, const char *probe) {
    return format_text(fixture->context.options.target == DN_EXPORT_OSDI ? "@n1[%s]" : "V(x1.%s)",
                       probe);
}

static inline const char *format_sine(const circuit_fixture *fixture) {
    return format_text("SIN(%.9g %.9g %.9g)", (fixture->range.minimum + fixture->range.maximum) / 2,
                       (fixture->range.maximum - fixture->range.minimum) / 2, 1 / fixture->period);
}

/* Runs the commands, which must append `columns` vectors to the file `table`. */
static inline dn_result_table run_ngspice(circuit_fixture *fixture, const char *circuit,
                                          const char *commands, size_t columns) {
    const bool osdi = fixture->context.options.target == DN_EXPORT_OSDI;
    write_temporary_file("table", "");
    write_temporary_file("test.cir",
                         format_text("* test\n%s\n%s.control\n%sset num_threads=1\nset numdgt=15\n"
                                     "set wr_singlescale\nset appendwrite\n%s\nquit\n.endc\n.end\n",
                                     osdi ? ".model mine dev" : ".include dev", circuit,
                                     osdi ? "pre_osdi ./dev\n" : "", commands));
    const char *log = run_checked("\"$DYNODE_NGSPICE\" -n -b test.cir 2>&1");
    static const char *const error_patterns[] = {"error", "too small", "singular", "Transient op"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(error_patterns); i++)
        cr_assert(!strcasestr(log, error_patterns[i]), "%s: %.200s", commands,
                  strcasestr(log, error_patterns[i]));
    dn_result_table table;
    ASSERT_OK(dn_parse_result_table(read_text_file(get_temporary_path("table")), columns,
                                    &fixture->arena, &table, &err));
    cr_assert_gt(table.row_count, 0, "%s", log);
    return table;
}

static inline const char *format_transient(const circuit_fixture *fixture, int steps,
                                           const char *vectors) {
    return format_text("tran %g %.9g 0 %g\nwrdata table %s", fixture->period / steps,
                       fixture->period, fixture->period / steps, vectors);
}

/* Each .op starts without an initial guess, and must converge to a known operating point. */
static inline void expect_operating_points(circuit_fixture *fixture) {
    const char *commands = "";
    for (size_t k = 0; k < DN_VERIFICATION_BIAS_COUNT; k++)
        commands = format_text("%salter V1 %.15g\nop\nwrdata table I(Vs)\n", commands,
                               fixture->verification.bias_points[k].bias);
    const dn_result_table table = run_ngspice(
        fixture, format_text("V1 a 0 0\nVs b 0 0\n%s", format_instance(fixture, "1", "a", "b", "")),
        commands, 1);
    dn_verification_run run = {.tolerance = 1e-3};
    dn_compare_dc_sweep(&fixture->context, fixture->verification.bias_points, &table, &run);
    cr_expect_eq(run.status, DN_VERIFICATION_PASSED, ".op is off by %g", run.deviation);
}

static inline void expect_zero_current_at_zero_bias(circuit_fixture *fixture) {
    const dn_result_table table = run_ngspice(
        fixture, format_text("V1 a 0 0\n%s", format_instance(fixture, "1", "a", "0", "s0=0.3")),
        format_text("op\nwrdata table I(V1)\n%s", format_transient(fixture, 20, "I(V1)")), 1);
    for (size_t k = 0; k < table.row_count; k++)
        cr_expect_leq(fabs(table.columns[1][k]), 1e-15 * fixture->context.compact.output_scales[0]);
}

/* Compares .ac with the second period of a small sine (states held, so there is no start-up
 * transient), and with the slope of the DC curve at a frequency below every state's bandwidth. */
static inline void expect_small_signal(circuit_fixture *fixture) {
    const double span = fixture->range.maximum - fixture->range.minimum,
                 bias = fixture->range.minimum + 0.12 * span;
    const double step = 1e-4 * span, scale = fixture->context.compact.output_scales[0] / span;
    const char *circuit = format_text(
        ".options reltol=1e-8\nV1 a 0 DC %.15g AC 1 SIN(%.15g %g %.15g)\nVs b 0 0\nVh c 0 0\n%s%s",
        bias, bias, step, 1 / fixture->period, format_instance(fixture, "1", "a", "b", ""),
        format_instance(fixture, "2", "a", "c", "hold=1"));
    const char *commands =
        format_text("ac lin 1 1e-30 1e-30\nwrdata table real(I(Vs)) imag(I(Vs))\n"
                    "ac lin 1 %.15g %.15g\nwrdata table real(I(Vh)) imag(I(Vh))\n"
                    "dc V1 %.15g %.15g %.15g\nwrdata table I(Vs) I(Vh)\noption reltol=1e-3\n"
                    "tran %g %g 0 %g\nwrdata table I(Vs) I(Vh)",
                    1 / fixture->period, 1 / fixture->period, bias - step, bias + 1.5 * step,
                    2 * step, fixture->period / 400, 2 * fixture->period, fixture->period / 400);
    const dn_result_table t = run_ngspice(fixture, circuit, commands, 2);
    const double slope = (t.columns[1][3] - t.columns[1][2]) / (2 * step);
    cr_expect_float_eq(t.columns[1][0], slope, 1e-3 * fabs(slope) + 1e-6 * scale,
                       ".ac gives %g, and .dc %g", t.columns[1][0], slope);
    double samples[4];
    for (size_t quarter = 0, cursor = 0; quarter < 4; quarter++)
        samples[quarter] =
            dn_interpolate_linear(t.columns[0] + 4, t.columns[2] + 4, t.row_count - 4,
                                  fixture->period * (1 + (double)quarter / 4), &cursor);
    const double error = hypot((samples[1] - samples[3]) / (2 * step) - t.columns[1][1],
                               (samples[0] - samples[2]) / (2 * step) - t.columns[2][1]);
    cr_expect_lt(error, 1e-2 * hypot(t.columns[1][1], t.columns[2][1]) + 1e-5 * scale);
}

static inline void expect_multiplier(circuit_fixture *fixture) {
    const char *circuit = format_text("V1 a 0 %s\nVs b 0 0\nVm c 0 0\n%s%s", format_sine(fixture),
                                      format_instance(fixture, "1", "a", "b", ""),
                                      format_instance(fixture, "2", "a", "c", "m=3"));
    const dn_result_table t =
        run_ngspice(fixture, circuit, format_transient(fixture, 200, "I(Vs) I(Vm)"), 2);
    double max_error = 0;
    for (size_t k = 0; k < t.row_count; k++)
        max_error = fmax(max_error, fabs(t.columns[2][k] - 3 * t.columns[1][k]));
    cr_expect_lt(max_error, 1e-5 * fixture->context.compact.output_scales[0]);
}

/* Simulates the model with the device voltage that ngspice wrote to column 2, and compares. */
static inline void expect_matching_response(circuit_fixture *fixture, dn_result_table *table) {
    const dn_trace stimulus = {table->row_count, table->columns[0], {table->columns[2]}};
    const dn_comparison comparison = {&fixture->context, fixture->context.model, &stimulus,
                                      .is_replay = true};
    dn_verification_run run = {.tolerance = fixture->verification.runs[0].tolerance};
    table->output_count = 1;
    ASSERT_OK(dn_compare_transient(&comparison, fixture->period, table, &run, &err));
    cr_log_info("in a circuit: %.2g", run.deviation);
    cr_expect_eq(run.status, DN_VERIFICATION_PASSED, "off by %g. %s", run.refined_deviation,
                 run.detail);
}

/* A crossbar whose wire resistance drops a significant fraction of the voltage. Size 1 is one
 * device with a resistor at each terminal. */
static inline void expect_crossbar(circuit_fixture *fixture, int size, int steps) {
    const double resistance = 0.1 * (fixture->range.maximum - fixture->range.minimum) /
                              fixture->context.compact.output_scales[0];
    const double wire_resistance = resistance / (size * size);
    const char *circuit = format_text("V1 a 0 %s\nVs sense c0_0 0\n", format_sine(fixture));
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++) {
            const char *row = format_text("r%d_%d", i, j), *column = format_text("c%d_%d", i, j);
            circuit = format_text(
                "%sR%s %s %s %g\nR%s %s %s %g\n%s", circuit, row, row,
                j ? format_text("r%d_%d", i, j - 1) : "a", wire_resistance, column, column,
                i + 1 < size ? format_text("c%d_%d", i + 1, j) : "0", wire_resistance,
                format_instance(fixture, row, row, i + j ? column : "sense",
                                format_text("gain=%g", 1 + 0.02 * (i + j))));
        }
    dn_result_table table =
        run_ngspice(fixture, circuit, format_transient(fixture, steps, "I(Vs) V(r0_0,sense)"), 2);
    expect_matching_response(fixture, &table);
}

/* Instance parameters must act like the corresponding options of dn_simulate. */
static inline void expect_instance_parameters(circuit_fixture *fixture, int steps) {
    const dn_model *model = fixture->context.model;
    const dn_instance_parameters instance = {
        1.7, 0.6, 0.03 * (fixture->range.maximum - fixture->range.minimum)};
    double *state = DN_NEW(&fixture->arena, double, model->info.state_count);
    for (size_t i = 0; i < model->info.state_count; i++)
        state[i] =
            model->states[i].initial + (i ? 0 : 0.1 * fixture->context.compact.states[0].scale);
    const char *parameters =
        format_text("time_scale=%g gain=%g offset=%.15g s0=%.15g", instance.time_scale,
                    instance.gain, instance.offset, *state);
    const dn_result_table t =
        run_ngspice(fixture,
                    format_text("V1 a 0 %s\nVs b 0 0\n%s", format_sine(fixture),
                                format_instance(fixture, "1", "a", "b", parameters)),
                    format_transient(fixture, steps, "I(Vs) V(a)"), 2);
    DN_SCOPED_TRACES(run);
    dn_trace trace = {t.row_count, t.columns[0], {t.columns[2]}, .source = "ngspice"};
    const dn_simulate_options options = {.initial_state = state,
                                         .input_interpolation = DN_INTERPOLATION_LINEAR,
                                         .instance_parameters = &instance};
    ASSERT_OK(
        dn_simulate(model, &(dn_traces){model->info.signals, 1, &trace}, &options, &run, &err));
    double max_error = 0, peak = 0;
    for (size_t k = 20; k < t.row_count; k++) {
        const double *y = run.traces->outputs[0] + k, *v = t.columns[2] + k, *at = t.columns[0] + k;
        const double current =
            fixture->context.compact.pins.quantities[0] == DN_PORT_CAPACITANCE
                ? (y[0] * (v[0] + instance.offset) - y[-1] * (v[-1] + instance.offset)) /
                      (at[0] - at[-1])
                : *y;
        max_error = fmax(max_error, fabs(t.columns[1][k] - current));
        peak = fmax(peak, fabs(current));
    }
    cr_expect_lt(max_error / peak, fixture->verification.runs[0].tolerance, "off by %g",
                 max_error / peak);
}

static inline void expect_usable_in_circuits(circuit_fixture *fixture, int steps) {
    expect_operating_points(fixture);
    expect_small_signal(fixture);
    expect_multiplier(fixture);
    expect_instance_parameters(fixture, steps);
    expect_crossbar(fixture, 1, 4000);
}

#endif
