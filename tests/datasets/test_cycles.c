/* test_cycles.c: the features of simulated cycles, against the values that generated them. */
#include "base/random.h"
#include "dynode/cycles.h"
#include "tests/support/device.h"

#include <math.h>
#include <string.h>

enum { PERIOD = 400 };
static dn_traces traces;
static dn_cycles cycles;

static dn_trace *append_trace(dn_label input, dn_label output, size_t length) {
    dn_trace *trace = NULL;
    traces.signals = (dn_signals){1, 1, {input}, {output}};
    ASSERT_OK(dn_traces_append(&traces, length, "simulated", &trace, &err));
    for (size_t k = 0; k < length; k++)
        trace->time[k] = 1e-3 * (double)k;
    return trace;
}

static dn_trace *append_two_terminal_trace(size_t length) {
    return append_trace((dn_label){"voltage", "V"}, (dn_label){"current", "A"}, length);
}

/* Starts at 0 and rises to 1. */
static double compute_triangle(size_t k) {
    return asin(sin(2 * M_PI * (double)k / PERIOD)) / M_PI_2;
}

static void measure(dn_cycle_options options, dn_cycle_type expected_type, size_t expected_count) {
    dn_cycles_clear(&cycles);
    ASSERT_OK(dn_measure_cycles(&traces, &options, &cycles, &err));
    cr_assert_eq(cycles.options.type, expected_type);
    cr_assert_eq(cycles.count, expected_count, "%zu", cycles.count);
}

static void expect_feature(size_t cycle, dn_feature feature, double expected, double tolerance) {
    const double actual = cycles.cycles[cycle].features[feature];
    cr_expect(fabs(actual - expected) <= tolerance, "cycle %zu: %s is %g, not %g", cycle,
              cycles.statistics[feature].label.name, actual, expected);
}

/* Cycle n sets at 1 + 0.1 n volts, from 50 kOhm to 2 kOhm under a limit of 0.5 mA. It resets at
 * -0.8 V. `first` is the phase in samples. */
static dn_trace *append_switch(size_t first, size_t length, double noise) {
    dn_trace *trace = append_two_terminal_trace(length);
    dn_random random = dn_random_create_stream(1, 0);
    bool is_on = false;
    for (size_t k = 0; k < first + length; k++) {
        const size_t cycle = k / PERIOD;
        const double v = 2 * compute_triangle(k);
        is_on = v > 1.005 + 0.1 * (double)cycle || (is_on && v > -0.805);
        if (k >= first) {
            trace->inputs[0][k - first] = v;
            trace->outputs[0][k - first] =
                fmin(v / (is_on ? 2e3 : 5e4), 5e-4) + noise * dn_random_draw_normal(&random);
        }
    }
    return trace;
}

static void expect_switch(size_t cycle, size_t number) {
    expect_feature(cycle, DN_FEATURE_SET_VOLTAGE, 1.005 + 0.1 * (double)number, 0.02);
    expect_feature(cycle, DN_FEATURE_RESET_VOLTAGE, -0.805, 0.02);
    expect_feature(cycle, DN_FEATURE_ON_RESISTANCE, 2e3, 20);
    expect_feature(cycle, DN_FEATURE_OFF_RESISTANCE, 5e4, 2e3);
}

Test(cycles, a_noisy_switch_under_compliance_shows_each_cycles_thresholds) {
    append_switch(0, 4 * PERIOD + 150, 2e-7)->outputs[0][700] = NAN;
    measure((dn_cycle_options){0}, DN_CYCLE_RESISTIVE, 4);
    for (size_t i = 0; i < 4; i++) {
        expect_switch(i, i);
        cr_expect_eq(cycles.cycles[i].sample_index, i * PERIOD);
    }
    cr_expect_float_eq(cycles.statistics[DN_FEATURE_SET_VOLTAGE].median, 1.155, 0.02);
    cr_expect_eq(cycles.statistics[DN_FEATURE_COERCIVE_VOLTAGE].count, 0);
}

Test(cycles, current_magnitudes_without_a_time_axis_give_the_same_features) {
    dn_trace *trace = append_switch(0, 2 * PERIOD + 1, 0);
    for (size_t k = 0; k < trace->length; k++)
        trace->outputs[0][k] = fabs(trace->outputs[0][k]);
    free(trace->time);
    trace->time = NULL;
    measure((dn_cycle_options){0}, DN_CYCLE_RESISTIVE, 2);
    expect_switch(1, 1);
    cr_expect_eq(cycles.statistics[DN_FEATURE_ENERGY].count, 0);
}

Test(cycles, set_and_reset_sweeps_may_be_separate_traces) {
    for (size_t half = 0; half < 4; half++)
        append_switch(half * PERIOD / 2, PERIOD / 2 + 1, 0);
    measure((dn_cycle_options){0}, DN_CYCLE_RESISTIVE, 2);
    expect_switch(1, 1);
    cr_expect_eq(cycles.cycles[1].trace_index, 2);
}

Test(cycles, a_single_period_may_start_at_any_phase) {
    append_switch(PERIOD * 5 / 8, PERIOD, 0);
    measure((dn_cycle_options){0}, DN_CYCLE_RESISTIVE, 1);
    expect_switch(0, 1);
}

Test(cycles, a_rectifier_has_energy_but_no_switching) {
    dn_trace *trace = append_two_terminal_trace(PERIOD + 1);
    for (size_t k = 0; k <= PERIOD; k++) {
        const double v = trace->inputs[0][k] = compute_triangle(k);
        trace->outputs[0][k] = v / (v > 0 ? 100 : 1000);
    }
    measure((dn_cycle_options){0}, DN_CYCLE_RESISTIVE, 1);
    expect_feature(0, DN_FEATURE_ENERGY, 0.2 / 3 * (1e-2 + 1e-3), 1e-6);
    expect_feature(0, DN_FEATURE_ON_OFF_RATIO, 1, 1e-9);
    cr_expect(isnan(cycles.cycles->features[DN_FEATURE_SET_VOLTAGE]));
    cr_expect(isnan(cycles.cycles->features[DN_FEATURE_RESET_VOLTAGE]));
}

/* A charge of 2 nC switches at 1.2 V and -0.8 V, beside a linear `capacitance`. */
static void compute_ferroelectric_current(dn_trace *trace, double capacitance) {
    const double *v = trace->inputs[0];
    double polarization = -1;
    for (size_t k = 1; k < trace->length; k++) {
        const double next =
            fmin(fmax(polarization, tanh((v[k] - 1.2) / 0.2)), tanh((v[k] + 0.8) / 0.2));
        /* Half of each step's charge goes to either end of it. */
        const double current =
            (2e-9 * (next - polarization) + capacitance * (v[k] - v[k - 1])) / 2e-3;
        trace->outputs[0][k - 1] += current;
        trace->outputs[0][k] += current;
        polarization = next;
    }
}

Test(cycles, a_ferroelectric_loop_gives_polarization_and_field) {
    dn_trace *trace = append_two_terminal_trace(2 * PERIOD + 1);
    for (size_t k = 0; k < trace->length; k++)
        trace->inputs[0][k] = 3 * compute_triangle(k);
    compute_ferroelectric_current(trace, 1e-11);
    measure((dn_cycle_options){.area = 1e-8, .thickness = 1e-8}, DN_CYCLE_FERROELECTRIC, 2);
    expect_feature(1, DN_FEATURE_REMANENT_POLARIZATION, 0.2, 1e-3);
    expect_feature(1, DN_FEATURE_COERCIVE_FIELD, 1e8, 1e6);
    expect_feature(1, DN_FEATURE_IMPRINT_VOLTAGE, 0.2, 0.01);
    expect_feature(1, DN_FEATURE_ENERGY, 4e-9 * 2, 1e-10);
}

Test(cycles, pund_pulses_cancel_a_large_linear_capacitance) {
    dn_trace *trace = append_two_terminal_trace(5 * PERIOD);
    for (size_t k = 0; k < trace->length; k++) /* a preset pulse, then P, U, N and D */
        trace->inputs[0][k] = (k / PERIOD == 1 || k / PERIOD == 2 ? 3 : -3) *
                              fmin(fmax(2 * compute_triangle(k + PERIOD - 50), 0), 1);
    compute_ferroelectric_current(trace, 3e-9);
    measure((dn_cycle_options){0}, DN_CYCLE_FERROELECTRIC, 1);
    expect_feature(0, DN_FEATURE_REMANENT_CHARGE, 2e-9, 5e-11);
    expect_feature(0, DN_FEATURE_COERCIVE_VOLTAGE, 1, 0.05);
}

Test(cycles, pund_pulses_may_be_separate_traces_in_the_order_xundp) {
    dn_trace sequence = *append_two_terminal_trace((size_t)6 * PERIOD);
    for (size_t k = 0; k < sequence.length; k++)
        sequence.inputs[0][k] = (k / PERIOD == 3 || k / PERIOD == 4 ? -3 : 3) *
                                fmax(compute_triangle(k + PERIOD - 50), 0);
    compute_ferroelectric_current(&sequence, 3e-9);
    for (size_t pulse = 1; pulse < 6; pulse++) { /* pulse 0 is the preset, which is not recorded */
        const dn_trace *trace = append_two_terminal_trace(PERIOD);
        memcpy(trace->inputs[0], sequence.inputs[0] + pulse * PERIOD, PERIOD * sizeof(double));
        memcpy(trace->outputs[0], sequence.outputs[0] + pulse * PERIOD, PERIOD * sizeof(double));
    }
    traces.traces->length = 0;
    measure((dn_cycle_options){0}, DN_CYCLE_FERROELECTRIC, 1);
    expect_feature(0, DN_FEATURE_REMANENT_CHARGE, 2e-9, 5e-11);
}

/* The threshold is 1 V on the way up and 0.7 V on the way down; `sign` is -1 for a p-channel. */
static void expect_transfer_features(double sign, double exponent) {
    dn_traces_clear(&traces);
    dn_trace *trace = append_trace((dn_label){"gate voltage", "V"},
                                   (dn_label){"drain current", "A"}, PERIOD / 2 + 1);
    const double width = 0.1 / M_LN10 * exponent;
    for (size_t k = 0; k < trace->length; k++) {
        const double v = 3 * compute_triangle(k), threshold = k <= PERIOD / 4 ? 1 : 0.7;
        trace->inputs[0][k] = sign * v;
        trace->outputs[0][k] =
            sign * (1e-12 + 1e-4 * pow(width * log1p(exp((v - threshold) / width)), exponent));
    }
    measure((dn_cycle_options){0}, DN_CYCLE_TRANSFER, 1);
    expect_feature(0, DN_FEATURE_THRESHOLD_VOLTAGE, sign, 0.03);
    expect_feature(0, DN_FEATURE_SUBTHRESHOLD_SWING, 0.1, 0.002);
    expect_feature(0, DN_FEATURE_HYSTERESIS_WINDOW, -0.3, 0.01);
}

Test(cycles, transfer_curves_of_both_channel_types_in_both_regions) {
    for (int i = 0; i < 4; i++)
        expect_transfer_features(i % 2 ? -1 : 1, i < 2 ? 1 : 2);
}

Test(cycles, pulse_trains_with_reads_give_their_nonlinearities) {
    enum { PULSE_COUNT = 30, SLOT_LENGTH = 12 };
    dn_trace *trace = append_two_terminal_trace((size_t)2 * PULSE_COUNT * SLOT_LENGTH);
    for (size_t k = 0; k < trace->length; k++) {
        const size_t pulse = k / SLOT_LENGTH, phase = k % SLOT_LENGTH / 3;
        const double fraction = (double)(pulse % PULSE_COUNT) / (PULSE_COUNT - 1);
        const double state = pulse < PULSE_COUNT ? expm1(-2 * fraction) / expm1(-2)
                                                 : 1 - expm1(-5 * fraction) / expm1(-5);
        const double v = trace->inputs[0][k] = phase == 1   ? (pulse < PULSE_COUNT ? 2 : -2)
                                               : phase == 3 ? 0.2
                                                            : 0;
        trace->outputs[0][k] = 1e-5 * (1 + 9 * state) * (phase == 1 ? 3 * v : v);
    }
    measure((dn_cycle_options){0}, DN_CYCLE_PULSES, 1);
    expect_feature(0, DN_FEATURE_POTENTIATION_NONLINEARITY, 2, 0.01);
    expect_feature(0, DN_FEATURE_DEPRESSION_NONLINEARITY, 5, 0.01);
    expect_feature(0, DN_FEATURE_ON_RESISTANCE, 1e4, 1);
    expect_feature(0, DN_FEATURE_OFF_RESISTANCE, 1e5, 10);
}

Test(cycles, the_distance_to_a_single_value_is_the_mean_absolute_deviation) {
    DN_SCOPED_CYCLES(single);
    append_switch(0, PERIOD + 1, 0);
    ASSERT_OK(dn_measure_cycles(&traces, NULL, &single, &err));
    dn_traces_clear(&traces);
    append_switch(0, 3 * PERIOD + 1, 0);
    measure((dn_cycle_options){0}, DN_CYCLE_RESISTIVE, 3);
    double distance = 0;
    ASSERT_OK(
        dn_compute_feature_distance(&cycles, &single, DN_FEATURE_SET_VOLTAGE, &distance, &err));
    cr_expect_float_eq(distance, sqrt(1.5), 1e-6);
}

Test(cycles, degenerate_traces_have_no_cycle_and_bad_options_fail) {
    append_two_terminal_trace(1);
    append_two_terminal_trace(50);
    append_two_terminal_trace(1)->outputs[0][0] = NAN;
    for (dn_cycle_type type = DN_CYCLE_RESISTIVE; type <= DN_CYCLE_PULSES; type++)
        measure((dn_cycle_options){type}, type, 0);
    dn_cycles_clear(&cycles);
    cr_expect_eq(dn_measure_cycles(&traces, &(dn_cycle_options){.area = -1}, &cycles, NULL),
                 DN_ERR_ARG);
}
