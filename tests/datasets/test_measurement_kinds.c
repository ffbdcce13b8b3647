/* test_measurement_kinds.c: pulse tables, retention measurements and the settings of a trace. */
#include "tests/datasets/read_assertions.h"

static const dn_read_options untimed = {.time_optional = true};
static const char pulse_table[] = "Pulse #,amplitude (V),width (us),Vread (mV),conductance (mS)\n"
                                  "1,1,10,200,1\n2,-2,20,200,2\n";
static const char retention_table[] = "time (h),resistance (kOhm)\n0,1\n1,2\n";

static void expect_pulse_table(const char *path) {
    expect_trace_values(path, &untimed, "1,-2 > 0.001,0.002");
    const dn_trace *trace = assert_read_traces(path, &untimed)->traces;
    cr_assert_eq(trace->kind, DN_TRACE_PULSES);
    cr_assert_not_null(trace->pulse_widths);
    cr_expect_eq(trace->pulse_widths[1], 20e-6);
    cr_expect_eq(trace->read_voltage, 0.2);
}

Test(measurement_kinds, pulse_table_survives_writing) {
    const char *path = write_csv(pulse_table);
    expect_pulse_table(path);
    for (int i = 0; i < 2; i++) {
        const char *copy = write_temporary_file(i ? "copy.h5" : "copy.csv", "");
        cr_assert_eq(dn_traces_write(copy, assert_read_traces(path, &untimed), true, NULL), DN_OK);
        expect_pulse_table(copy);
    }
}

Test(measurement_kinds, settings_come_from_the_preamble) {
    const dn_trace *trace =
        assert_read_traces(write_csv("Read voltage: -0.3 V\nPulse width (ns),50\n"
                                     "pulse index,V,I\n1,1,1\n2,1,2\n"),
                           &untimed)
            ->traces;
    cr_expect_eq(trace->read_voltage, -0.3);
    cr_expect_eq(trace->pulse_widths[0], 50e-9);
    trace = assert_read_traces(write_csv("V_DS = -400 mV\nVg,Id\n1,1\n2,2\n"), &untimed)->traces;
    cr_expect(trace->has_drain_bias && trace->drain_bias == -0.4);
}

Test(measurement_kinds, drain_bias_is_a_constant_drain_voltage) {
    const dn_traces *set = assert_read_traces(
        write_csv("trace,t,Vg,Vd,Id\n0,0,0,2,1\n0,1,1,2,2\n1,0,0,1,1\n1,1,1,3,2\n"), NULL);
    cr_expect(set->traces[0].has_drain_bias && set->traces[0].drain_bias == 2);
    cr_expect_not(set->traces[1].has_drain_bias);
}

Test(measurement_kinds, pulse_number_in_a_sampled_waveform_is_ignored) {
    const char *path = write_csv("t,pulse number,V,I\n0,1,0,0\n1,1,1,1\n2,1,0,0\n3,1,1,2\n");
    expect_trace_values(path, NULL, "0,1,2,3: 0,1,0,1 > 0,1,0,2");
    cr_expect_eq(assert_read_traces(path, NULL)->traces->kind, DN_TRACE_WAVEFORM);
}

Test(measurement_kinds, pulse_number_may_hold_a_word) {
    const char *path = write_csv("pulse number,V,G (S)\ninitial,0,1\n1,2,3\n2,2,4\n3,2,5\n");
    expect_trace_values(path, &untimed, "0,2,2,2 > 1,3,4,5");
    cr_expect_eq(assert_read_traces(path, &untimed)->traces->kind, DN_TRACE_PULSES);
}

Test(measurement_kinds, retention_has_an_input_of_zero) {
    expect_trace_values(write_csv(retention_table), NULL, "0,3600: 0,0 > 1000,2000");
    cr_expect_eq(assert_read_traces(write_csv(retention_table), NULL)->traces->kind,
                 DN_TRACE_RETENTION);
    expect_trace_values(write_csv("t,read voltage,I\n0,0.2,1\n1,0.2,2\n"), NULL, "0,1: 0,0 > 1,2");
}

Test(measurement_kinds, are_combined_as_currents_in_any_order) {
    const char *files[] = {write_temporary_file("sweep.csv", "V (V),I (A)\n0,0\n1,5\n"),
                           write_temporary_file("pulses.csv", pulse_table),
                           write_temporary_file("retention.csv", retention_table)};
    const double expected[] = {5, 0.002 * 0.2, 0.1 / 2000};
    for (size_t order = 0; order < 6; order++) {
        const size_t first = order / 2, step = 1 + order % 2;
        const char *paths[] = {files[first], files[(first + step) % 3],
                               files[(first + 2 * step) % 3]};
        DN_SCOPED_TRACES(set);
        dn_error err = {0};
        cr_assert_eq(dn_traces_read_all(paths, 3, &untimed, &set, &err), DN_OK, "%s", err.message);
        cr_expect_str_eq(set.signals.inputs->name, "V");
        cr_expect_str_eq(set.signals.outputs->unit, "A");
        for (size_t i = 0; i < 3; i++) {
            const size_t kind = (first + i * step) % 3;
            cr_expect_eq(set.traces[i].kind, kind);
            cr_expect_float_eq(set.traces[i].outputs[0][1], expected[kind], 1e-15);
        }
    }
}

Test(measurement_kinds, output_is_converted_for_a_model) {
    const dn_signals model = {1, 1, {{"voltage", "V"}}, {{"current", "A"}}};
    const dn_read_options options = {.expected_signals = &model, .read_voltage = 2};
    expect_trace_values(write_csv(retention_table), &options, "0,3600: 0,0 > 0.002,0.001");
}
