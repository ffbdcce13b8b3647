/* test_csv_read.c: valid and invalid text files. */
#include "dynode/util/memory.h"
#include "tests/datasets/read_assertions.h"

#include <math.h>
#include <stdio.h>

Test(csv_read, dialects_give_equal_traces) {
    const char *const texts[] = {
        "time (s),V (V),I (A)\n0,1,0.002\n0.5,-1,0.004\n",
        "\xef\xbb\xbft (ms),V (mV),I (mA)\r\n0,1000,2\r\n\r\n500,-1000,4\r\n,,\r\n",
        "\"I [uA]\";\"V\";\"Time\";\n2e3;+1;0;\n4E3;-1.0;.5;\n",
        "t\tV\tI\tremark\r0\t1\t0.002\tok\r0.5\t-1\t0.004\t\r",
        ",t,V,I\n0, 0, 1, 0.002\n1, 0.5, -1, 0.004",
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(texts); i++) {
        const dn_traces *set = assert_read_traces(write_csv(texts[i]), NULL);
        const dn_trace *trace = set->traces;
        cr_assert(set->count == 1 && set->signals.input_count == 1 && trace->length == 2);
        cr_expect(trace->time[1] == 0.5 && trace->inputs[0][1] == -1 &&
                      trace->outputs[0][1] == 0.004,
                  "%s", texts[i]);
    }
}

Test(csv_read, errors_name_the_location_and_cause) {
    expect_read_error(get_temporary_path("absent.csv"), NULL, "No such file");
    expect_read_error(get_temporary_path(""), NULL, "Is a directory");
    expect_read_error(write_csv(""), NULL, "empty");
    expect_read_error(write_csv("t,V,I\n"), NULL, "no data");
    expect_read_error(write_csv("t,V,I\n0,1,2\n1,1"), NULL,
                      "line 3 has 2 values, but there are 3 columns; the file looks truncated");
    expect_read_error(write_csv("t,V,I\n0,1,2\n1,1,\"2"), NULL, "quote is never closed");
    expect_read_error(write_csv("t,V,I\r\n0,1,2\r\n\r\n1,oops,2\r\n"), NULL,
                      "line 4, column 'V': 'oops' is not a number");
    expect_read_error(write_csv("t,V,W,I\n0,1,1 x,2\n1,1,2 x,2\n"),
                      &(dn_read_options){.input_columns = {"W"}, .input_count = 1},
                      "line 2, column 'W'");
    expect_read_error(write_csv("t,V,I\n0,1,2\n2,1,2\n1,1,2\n"), NULL,
                      "line 4, column 't': time runs backwards: 1 s follows 2 s");
    expect_read_error(write_csv("t,V,I\n0,1,2\n0,1,2\n"), NULL, "time repeats");
    expect_read_error(write_csv("t,V,I\n0,1,2\n,1,2\n"), NULL,
                      "line 3, column 't': the value is missing");
    expect_read_error(write_csv("time (ticks),V,I\n0,1,2\n"), NULL, "known unit of time");
    const char *text = "t,V,I\n";
    for (int i = 0; i < 9; i++)
        text = format_text("%s%d,1,2.5e-6\n", text, i);
    expect_read_error(write_csv(format_text("%s9,1,2.5", text)), NULL,
                      "line 11, column 'I': the file looks truncated");
}

static void store_warning(void *context, const char *message) {
    snprintf(context, 256, "%s", message);
}

Test(csv_read, missing_samples_are_counted) {
    char warning[256] = "";
    const dn_traces *set =
        assert_read_traces(write_csv("t,V,I\n0,1,2\n1,1,\n2,1,NaN\n3,1,9.9e37\n"),
                           &(dn_read_options){.logger = {store_warning, warning}});
    cr_expect(isnan(set->traces->outputs[0][3]));
    cr_expect(strstr(warning, "3 of 8 samples are missing, the first at line 3"), "%s", warning);
}

Test(csv_read, dt_generates_a_time_axis) {
    const char *path = write_csv("1,2\n3,4\n");
    expect_read_error(path, NULL, "options.dt");
    const dn_trace *trace = assert_read_traces(path, &(dn_read_options){.dt = 0.25})->traces;
    cr_expect(trace->time[1] == 0.25 && trace->inputs[0][0] == 1 && trace->outputs[0][1] == 4);
    cr_expect_null(
        assert_read_traces(path, &(dn_read_options){.time_optional = true})->traces->time);
}

Test(csv_read, a_second_file_needs_the_same_signals) {
    dn_traces set = {0};
    cr_assert_eq(dn_traces_read(write_csv("t,V (V),I (A)\n0,1,2\n"), NULL, &set, NULL), DN_OK);
    cr_assert_eq(dn_traces_read(write_csv("t,I (mA),V (V)\n0,4,3\n"), NULL, &set, NULL), DN_OK);
    cr_expect_eq(dn_traces_read(write_csv("t,V (V),C (F)\n0,1,2\n"), NULL, &set, NULL),
                 DN_ERR_DATA);
    cr_assert_eq(set.count, 2);
    cr_expect_eq(set.traces[1].outputs[0][0], 0.004);
    dn_traces_clear(&set);
}
