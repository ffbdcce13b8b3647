/* test_convert_command.c: `convert` and `inspect` on synthetic and measured trace files. */
#include "dynode/trace_io.h"
#include "tests/support/command.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

Test(convert, si_columns_round_trip_through_hdf5) {
    write_temporary_file("scope.txt", "Time;CH1;CH2\nms;V;mV\n0;1,5;500\n2;-3;-1000\n");
    run_checked("dynode convert scope.txt --shunt 1k -o a.h5 && dynode convert a.h5 a.h5 -o b.csv");
    cr_expect_str_eq(read_text_file(get_temporary_path("b.csv")),
                     "trace,time (s),voltage (V),current (A)\n0,0,1,0.0005\n0,0.002,-2,-0.001\n"
                     "1,0,1,0.0005\n1,0.002,-2,-0.001\n");
    expect_dynode_error("convert scope.txt -o c.csv --crop 5", 2, "START:END");
    expect_dynode_error("convert scope.txt -o c.csv --dt 1 --frequency 2", 2, "only one");
    expect_dynode_error("convert scope.txt -o c.csv --unit CH3=mV", 1, "no column 'CH3'");
}

Test(convert, inspect_reports_unused_columns_clipping_and_gaps) {
    const char *text = "t,V,Vref,I\n";
    for (int k = 0; k < 60; k++)
        text = format_text("%s%d,%g,0.1,%g\n", text, k + 50 * (k > 30), k / 10.0, fmin(k, 40));
    write_temporary_file("sweep.csv", text);
    const json_t *report = run_dynode_json("inspect sweep.csv");
    const json_t *columns = json_object_get(report, "columns");
    cr_expect_str_eq(get_json_string(json_array_get(columns, 2), "remark"), "constant");
    cr_expect_str_eq(get_json_string(json_array_get(columns, 3), "role"), "output");
    const char *output = run_checked("dynode inspect sweep.csv");
    cr_expect(strstr(output, "compliance") && strstr(output, "1 gap") && strstr(output, "--unit"),
              "%s", output);
}

static void expect_endpoints(const char *name, const json_t *endpoints, const double *values,
                             size_t length) {
    cr_assert_eq(json_is_array(endpoints), values != NULL, "%s", name);
    for (size_t i = 0; values && i < 2; i++) {
        double expected_value = json_number_value(json_array_get(endpoints, i));
        cr_expect_leq(fabs(values[i * (length - 1)] - expected_value), 1e-9 * fabs(expected_value),
                      "%s", name);
    }
}

/* Flags are needed only where names and units do not determine the roles. */
static const char *get_flags(const char *name) {
    return strstr(name, "rigol")    ? "--input CH1 --output CH2"
           : strstr(name, "axon")   ? "--output 'Trace #1 (pA)'"
           : strstr(name, "probe")  ? "--output Reactance"
           : strstr(name, "pandas") ? "--input Current --output Voltage --keep-order"
                                    : "";
}

Test(convert, measured_instrument_files) {
    json_t *expected = json_load_file(get_shared_path("labfiles/EXPECTED.json"), 0, NULL), *traces;
    cr_assert_gt(json_object_size(expected), 0);
    const char *name;
    json_object_foreach(expected, name, traces) {
        run_checked("dynode convert '%s/%s' %s -o out.h5", get_shared_path("labfiles"), name,
                    get_flags(name));
        DN_SCOPED_TRACES(set);
        const dn_read_options options = {
            .time_optional = true, .input_optional = true, .keep_order = true};
        cr_assert_eq(dn_traces_read(get_temporary_path("out.h5"), &options, &set, NULL), DN_OK,
                     "%s", name);
        const bool is_stepped = strstr(name, "kickstart_vds") || strstr(name, "nexus_iv_temp");
        cr_assert_eq(set.count, json_array_size(traces), "%s", name);
        cr_assert_eq(set.signals.input_count > 1, is_stepped, "%s", name);
        for (size_t i = 0; i < set.count; i++) {
            const json_t *entry = json_array_get(traces, i);
            const dn_trace *trace = &set.traces[i];
            cr_assert_eq((double)trace->length, get_json_number(entry, "n"), "%s", name);
            expect_endpoints(name, json_object_get(entry, "time"), trace->time, trace->length);
            expect_endpoints(name, json_object_get(entry, "input"), trace->inputs[0],
                             trace->length);
            expect_endpoints(name, json_object_get(entry, "output"), trace->outputs[0],
                             trace->length);
        }
    }
    json_decref(expected);
}
