/* test_instrument_text.c: text files in the layouts of instruments. The samples are synthetic. */
#include "dynode/util/memory.h"
#include "tests/datasets/read_assertions.h"

#include <math.h>

static const dn_read_options optional_time_and_input = {.time_optional = true,
                                                        .input_optional = true};

Test(instrument_text, instrument_layouts) {
    static const char *const cases[][2] = {
        {"stacked", "0,1,2 > 1e-09,2e-06,3e-06 | 0,1,2 > 2e-09,4e-06,6e-06"},
        {"side_by_side", "0,1,2: 0,1,2 1,1,1 > 0.001,0.002,0.003 | 5,6: 0,1 2,2 > 0.004,0.005"},
        {"buffer", "0,0.5,1: 0.5,1,1.5 > 0.001,0.002,0.003"},
        {"inline_metadata", "0,0.002,0.004,0.006,0.008: > 1.5,1.6,1.7,1.8,1.9"},
        {"increment", "-0.001,-0.0005,0: 3,4,5 > 1,1.5,2"},
        {"potentiostat", "0.5,1,1.5: 0.201,0.401,0.601 > 1.5e-05,2.5e-05,3.5e-05"},
        {"stepped", "0,1,2 > 0,0.001,0.002 | 0,1,2 > 0,0.003,0.005"},
        {"repeated_axis", "0,0.5,1 > 1e-06,2e-06,3e-06 | 0,0.5,1 > 4e-06,5e-06,6e-06"},
        {"space_delimited", "-1,0,1 > 1e-12,2e-12,4e-12"},
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(cases); i++)
        expect_trace_values(
            format_text(DN_SOURCE_DIR "/tests/datasets/samples/%s.txt", cases[i][0]),
            &optional_time_and_input, cases[i][1]);
}

Test(instrument_text, resaved_files_give_equal_traces) {
    const char *const texts[] = {
        "My device\n\nt;V;I (mA)\n0;1,5;2\n0,5;-1;4\n",
        "sep=,\nt,V,I\ns,V,mA\n0,\"1,5\",2\n\"0,5\",\u22121,4\n",
        "# t (s) V (V) I (mA)\n0 1.5 2\n0.5  -1\t4\n",
        "t\tV I/mA\n0\t1.5\t2\n0.5\t-1\t4\n",
        "t,V,I (\265A)\r\r\n0,1.5,2000\r\r\n0.5,-1,4D+3\r\r\n",
        "Sweep,,\n\"Time\n(ms)\",V,I\n0,1.5,0.002\n500,-1,0.004\nMean,0.25,0.003\n",
        "Time,Voltage,Current\nms,V,mA\n,device 1,device 1\n0,1.5,2\n500,-1,4\n",
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(texts); i++)
        expect_trace_values(write_csv(texts[i]), NULL, "0,0.5: 1.5,-1 > 0.002,0.004");
    write_csv("\ufeffV,\u00b5A\r\n1,2\r\n3,4\r\n\ufeff");
    cr_assert_eq(run_shell("iconv -f UTF-8 -t UTF-16LE trace.csv >wide.csv").status, 0);
    expect_trace_values(get_temporary_path("wide.csv"), &optional_time_and_input,
                        "1,3 > 2e-06,4e-06");
}

Test(instrument_text, encodings_give_equal_labels) {
    static const char *const encodings[] = {"UTF-8", "UTF-16", "UTF-16LE", "UTF-16BE",
                                            "WINDOWS-1252"};
    write_csv("t,V,I \u2013 top (\u00b5A)\n0,1,2\n");
    for (size_t i = 0; i < DN_ARRAY_LENGTH(encodings); i++) {
        cr_assert_eq(run_shell("iconv -f UTF-8 -t %s trace.csv >encoded.csv", encodings[i]).status,
                     0);
        const dn_traces *set = assert_read_traces(get_temporary_path("encoded.csv"), NULL);
        cr_expect_str_eq(set->signals.outputs[0].name, "I \u2013 top", "%s", encodings[i]);
        cr_expect_eq(set->traces->outputs[0][0], 2e-6, "%s", encodings[i]);
    }
}

Test(instrument_text, trace_boundaries_are_detected) {
    expect_trace_values(write_csv("t,V,I\n0,1,2\n1,3,4\n0,5,6\n1,7,8\n"), NULL,
                        "0,1: 1,3 > 2,4 | 0,1: 5,7 > 6,8");
    expect_trace_values(write_csv("cycle,V,I\n1,1,2\n1,3,4\n2,5,6\n2,7,8\n"),
                        &optional_time_and_input, "1,3 > 2,4 | 5,7 > 6,8");
    expect_trace_values(write_csv("V I\n0 1\n1 2\n2 3\n\n0 4\n1 5\n2 6\n"),
                        &optional_time_and_input, "0,1,2 > 1,2,3 | 0,1,2 > 4,5,6");
    expect_trace_values(write_csv("V I\n0 1\n1 2\n2 3\n\n3 4\n4 5\n5 6\n"),
                        &optional_time_and_input, "0,1,2,3,4,5 > 1,2,3,4,5,6");
    expect_trace_values(
        write_csv("AI(1),AV(1),BI(1),BV(1),AI(2),AV(2),BI(2),BV(2)\n1,0,-1,0,4,0,-4,0\n"
                  "2,1,-2,0,5,1,-5,0\n3,2,-3,0,6,2,-6,0\n"),
        &optional_time_and_input, "0,1,2 > 1,2,3 | 0,1,2 > 4,5,6");
    expect_trace_values(write_csv("device,V,I\nA,0,1\nA,1,2\nB,0,3\nB,1,4\n"),
                        &optional_time_and_input, "0,1 > 1,2 | 0,1 > 3,4");
    expect_trace_values(write_csv("V,300,310\n0,1,3\n1,2,4\n"), &optional_time_and_input,
                        "0,1 > 1,2 | 0,1 > 3,4");
    expect_read_error(write_csv("t,V,I\n0,1,2\n1,1,2\n2,1,2\n0,1,2\n4,1,2\n"), NULL, "line 5");
}

Test(instrument_text, ambiguous_files_are_rejected) {
    const char *path = write_csv("V,I\n1,2\n3,4\n\nV,C\n5,6\n7,8\n");
    expect_read_error(path, &optional_time_and_input, "choose with options.table_name");
    expect_trace_values(path, &(dn_read_options){.time_optional = true, .table_name = "6"},
                        "5,7 > 6,8");
    expect_read_error(write_csv("t,V,I\n0,5,1,5,2,5\n1,5,2,5,3,5\n"), NULL,
                      "3 headings, but line 2 has 6 values");
}

Test(instrument_text, rounded_time_is_rebuilt_but_a_duplicate_row_is_rejected) {
    const char *rounded = "t,V,I\n", *duplicated = rounded;
    for (int k = 0; k <= 40; k++) {
        rounded = format_text("%s%.1f,1,%d\n", rounded, k * 0.025, k);
        duplicated = format_text("%s%d,1,%d\n", duplicated, k - (k > 20), k);
    }
    cr_expect_float_eq(assert_read_traces(write_csv(rounded), NULL)->traces->time[7], 0.175, 1e-12);
    expect_read_error(write_csv(duplicated), NULL,
                      "line 23, column 't': time repeats: 20 s follows 20 s");
    cr_expect_eq(assert_read_traces(write_csv(duplicated), &(dn_read_options){.keep_order = true})
                     ->traces->time[21],
                 20);
}

Test(instrument_text, time_from_a_sweep_rate_or_a_frequency) {
    expect_trace_values(write_csv("V,I\n0,1\n1,2\n1,3\n0,4\n"), &(dn_read_options){.sweep_rate = 2},
                        "0,0.5,1,1.5: 0,1,1,0 > 1,2,3,4");
    for (int cycles = 1; cycles <= 3; cycles++) {
        const char *text = "V,I\n";
        for (int k = 0; k < 40 * cycles; k++)
            text = format_text("%s%.9f,%d\n", text, sin(k * M_PI / 20), k);
        const dn_trace *trace =
            assert_read_traces(write_csv(text), &(dn_read_options){.stimulus_frequency = 50})
                ->traces;
        cr_expect_float_eq(trace->time[20], 0.01, 1e-6, "%d cycles", cycles);
    }
}

Test(instrument_text, derived_signals) {
    const char *path = write_csv("t,CH1,CH2\n0,3,1\n1,-5,-2\n2,1,0\n");
    expect_trace_values(path, &(dn_read_options){.shunt_resistance = 100},
                        "0,1,2: 2,-3,1 > 0.01,-0.02,0");
    expect_trace_values(path,
                        &(dn_read_options){.shunt_resistance = 100,
                                           .shunt_side = DN_SHUNT_HIGH,
                                           .crop_range = ":1"},
                        "0,1: 1,-2 > 0.02,-0.03");
    const char *const units[] = {"CH2=mV"};
    expect_trace_values(path,
                        &(dn_read_options){.decimation_factor = 2,
                                           .unit_overrides = units,
                                           .unit_override_count = 1},
                        "0,2: 3,1 > 0.001,0");
    expect_trace_values(write_csv("t,V,I\n0,1,2\n1,-1,3\n"),
                        &(dn_read_options){.restore_sign = true}, "0,1: 1,-1 > 2,-3");
    expect_trace_values(write_csv("V,Resistance,Reactance,Frequency\n1,5,-1591.54943,1e5\n"),
                        &(dn_read_options){.from_reactance = true, .time_optional = true},
                        "1 > 1e-09");
}

Test(instrument_text, a_long_file_keeps_the_columns_that_it_needs) {
    cr_assert_eq(
        run_shell("awk 'BEGIN { print \"t,spare,V,Vb,I\"; for (k = 0; k < 70000; k++) "
                  "print k \",1,\" k %% 7 \",\" (k < 66000 ? 0 : k %% 5) \",\" k }' >long.csv")
            .status,
        0);
    const dn_traces *set = assert_read_traces(get_temporary_path("long.csv"), NULL);
    cr_assert_eq(set->signals.input_count, 2);
    cr_expect(set->traces->inputs[1][69999] == 4 && set->traces->outputs[0][69999] == 69999);
}

Test(instrument_text, size_limits_are_enforced) {
    cr_assert_eq(
        run_shell("seq -s, 5000 >wide.csv; head -c 3000000 /dev/zero | tr '\\0' 1 >long.csv")
            .status,
        0);
    expect_read_error(get_temporary_path("wide.csv"), NULL, "limit of 4096 columns");
    expect_read_error(get_temporary_path("long.csv"), NULL, "limit of 1 MB");
}
