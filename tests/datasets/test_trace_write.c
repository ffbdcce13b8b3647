/* test_trace_write.c: written traces read back as they were. */
#include "base/random.h"
#include "tests/datasets/read_assertions.h"

#include <unistd.h>

static dn_traces create_random_traces(void) {
    dn_traces set = {.signals = {2, 1, {{"=cmd(\"a\", b)", "V"}, {"x/y", ""}}, {{"-I", "A"}}}};
    dn_random random = dn_random_create_stream(3, 0);
    for (size_t length = 50; length < 53; length++) {
        dn_trace *trace = NULL;
        cr_assert_eq(dn_traces_append(&set, length, "simulated", &trace, NULL), DN_OK);
        for (size_t row = 0; row < length; row++) {
            trace->time[row] = (double)row / 3;
            trace->inputs[1][row] = dn_random_draw_normal(&random);
            trace->outputs[0][row] = 1e-9 * dn_random_draw_normal(&random);
        }
    }
    return set;
}

static void expect_round_trip(const char *path) {
    dn_traces set = create_random_traces();
    cr_assert_eq(dn_traces_write(path, &set, false, NULL), DN_OK);
    const dn_traces *loaded = assert_read_traces(path, NULL);
    cr_assert_eq(loaded->count, set.count);
    cr_assert_arr_eq(&loaded->signals, &set.signals, sizeof set.signals);
    for (size_t i = 0; i < set.count; i++) {
        const dn_trace *a = &set.traces[i], *b = &loaded->traces[i];
        cr_assert_eq(a->length, b->length);
        cr_expect_arr_eq(a->time, b->time, a->length * sizeof(double));
        cr_expect_arr_eq(a->inputs[1], b->inputs[1], a->length * sizeof(double));
        cr_expect_arr_eq(a->outputs[0], b->outputs[0], a->length * sizeof(double));
    }
    dn_traces_clear(&set);
}

Test(trace_write, csv_reads_back_and_holds_no_formula) {
    expect_round_trip(get_temporary_path("out.csv"));
    cr_expect_str_eq(run_shell("head -1 out.csv").out,
                     "trace,time (s),\"'=cmd(\"\"a\"\", b) (V)\",x/y,'-I (A)\n");
}

Test(trace_write, hdf5_reads_back_and_is_reproducible) {
    expect_round_trip(get_temporary_path("a.h5"));
    sleep(1); /* HDF5's time stamps count seconds */
    expect_round_trip(get_temporary_path("b.hdf5"));
    cr_expect_eq(run_shell("cmp a.h5 b.hdf5 && head -c 4 a.h5 | grep -q HDF").status, 0);
}
