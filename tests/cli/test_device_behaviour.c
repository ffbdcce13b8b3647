/* test_device_behaviour.c: fits of simulated measurements, run outside their training waveform. */
#include "tests/support/command.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define QUICK " --effort quick --threads 1"

/* An awk program for a cell that sets above 0.6 V to 100 uS and resets below -0.5 V to 10 uS. */
#define CELL                                                                                       \
    "function step(v, h) { if (v > 0.6) x += (1 - x) * (1 - exp(-2000 * (v - 0.6) * h));"          \
    "  if (v < -0.5) x *= exp(-1500 * (-v - 0.5) * h); return 1e-5 + 9e-5 * x }"                   \
    "function noise() { return 1 + 0.01 * (rand() - 0.5) }"                                        \
    "function triangle(p) { p -= int(p); return p < 0.25 ? 4 * p : p < 0.75 ? 2 - 4 * p : 4 * p "  \
    "- 4 }"

static void write_sweeps(const char *path, bool has_time, const char *current) {
    run_checked("awk '" CELL
                "BEGIN { print \"%svoltage (V),current (A)\"; for (k = 0; k <= 480; k++) {"
                "v = triangle(k / 160); for (j = 1; j <= 10; j++) g = step(triangle((k + 159 + j / "
                "10) / 160), 1e-4);"
                "i = g * v * noise(); print %s v \",\" (%s) } }' >%s",
                has_time ? "time (s)," : "", has_time ? "k * 1e-3 \",\"" : "", current, path);
}

/* The last output of m.h5 after rows of time and voltage. */
static double simulate_rows(const char *rows) {
    write_temporary_file("drive.csv", format_text("time (s),voltage (V)\n0,0\n%s", rows));
    return strtod(run_checked("dynode simulate m.h5 --drive drive.csv -o out.csv >&2 && "
                              "tail -n 1 out.csv | cut -d, -f3"),
                  NULL);
}

#define SET "1e-9,1\n0.05,1\n0.05000001,0\n"
#define SET_THEN_RESET SET "0.06,0\n0.06000001,-1\n0.1,-1\n0.10000001,0\n"
#define READ_AFTER_A_YEAR "3e7,0\n30000001,0.2\n6e7,0.2\n"

static void expect_retention(void) {
    cr_expect_float_eq(simulate_rows(SET READ_AFTER_A_YEAR) / 0.2, 1e-4, 1e-5);
    cr_expect_float_eq(simulate_rows(SET_THEN_RESET READ_AFTER_A_YEAR) / 0.2, 1e-5, 2e-6);
}

Test(device_behaviour, the_default_fit_of_sweeps_keeps_both_states_and_no_current_limit) {
    write_sweeps("sweeps.csv", true, "i > 7e-5 ? 7e-5 : i");
    run_checked("dynode fit sweeps.csv -o m.h5");
    expect_retention();
    const double unlimited = simulate_rows("1e-9,1\n0.05,1\n");
    cr_expect_float_eq(unlimited, 1e-4, 2.5e-5, "%g", unlimited);
    cr_expect_lt(get_json_number(run_dynode_json("eval m.h5 sweeps.csv"), "nrmse"), 0.02);
    const double replayed =
        strtod(run_checked("dynode simulate m.h5 --drive sweeps.csv -o replay.csv >&2 && "
                           "cut -d, -f3 replay.csv | sort -g | tail -n 1"),
               NULL);
    cr_expect_float_eq(replayed, 7e-5, 1e-6, "a replayed measurement keeps its limit");
}

Test(device_behaviour, a_sweep_without_time_has_memory_at_any_time_step) {
    write_sweeps("sweeps.csv", false, "i");
    const json_t *fit = run_dynode_json("fit sweeps.csv -o m.h5" QUICK);
    cr_expect_gt(get_json_number(fit, "states"), 0);
    expect_retention();
    const double untimed = get_json_number(run_dynode_json("eval m.h5 sweeps.csv"), "nrmse");
    cr_expect_lt(untimed, 0.05);
    const char *const steps[] = {"10us", "100s"};
    for (size_t i = 0; i < 2; i++)
        cr_expect_float_eq(
            get_json_number(run_dynode_json("eval m.h5 sweeps.csv --dt %s", steps[i]), "nrmse"),
            untimed, 1e-3);
}

static void write_pulse_table(const char *path, double amplitude, double width) {
    run_checked("awk '" CELL
                "BEGIN { print \"pulse number,amplitude (V),width (s),conductance (S)\";"
                "for (k = 0; k < 160; k++) { v = (k %% 40 < 20 ? 1 : -1) * (k < 80 ? 1 : %g);"
                "print k \",\" v \",%g,\" step(v, %g) * noise() } }' >%s",
                amplitude, width, width, path);
}

Test(device_behaviour, a_pulse_table_predicts_other_pulses) {
    write_pulse_table("table.csv", 0.8, 2e-4);
    write_pulse_table("other.csv", 0.9, 4e-4);
    const json_t *fit = run_dynode_json("fit table.csv -o m.h5" QUICK);
    cr_expect_str_eq(get_json_string(fit, "terminals"), "two-terminal");
    cr_expect_eq(json_array_size(json_object_get(fit, "inputs")), 1);
    cr_expect_lt(get_json_number(run_dynode_json("eval m.h5 other.csv"), "nrmse"), 0.08);
}

Test(device_behaviour, sweeps_a_pulse_table_and_a_retention_measurement_fit_together) {
    write_sweeps("sweeps.csv", true, "i");
    write_pulse_table("table.csv", 0.8, 2e-4);
    run_checked("awk 'BEGIN { print \"time (s),resistance (Ohm)\"; for (k = 0; k < 30; k++)"
                "print 100 * k \",\" 1e4 * (1 + 0.01 * (rand() - 0.5)) }' >retention.csv");
    run_checked("dynode fit sweeps.csv table.csv retention.csv --read-voltage 0.1 -o m.h5" QUICK);
    expect_retention();
}

Test(device_behaviour, a_volatile_device_relaxes_with_its_time_constant) {
    run_checked("dynode simulate colloid --wave training:-5V,5V,fastest=500ms,slowest=5s "
                "--noise 0.5%% -o lab.csv && dynode fit lab.csv -o m.h5" QUICK);
    const char *const rows = "1e-6,5\n20,5\n20.000001,0\n25,0\n25.000001,0.5\n";
    const double predicted = simulate_rows(rows);
    run_checked("dynode simulate colloid --drive drive.csv -o true.csv");
    cr_expect_float_eq(predicted / strtod(run_checked("tail -n 1 true.csv | cut -d, -f3"), NULL), 1,
                       0.15);
    const json_t *forced = run_dynode_json("fit lab.csv --non-volatile -o m.h5" QUICK);
    cr_expect_eq(simulate_rows(rows),
                 simulate_rows("1e-6,5\n20,5\n20.000001,0\n21,0\n21.000001,0.5\n"), "%s",
                 get_json_string(forced, "structure"));
}

Test(device_behaviour, a_condition_that_spans_decades_is_interpolated_by_its_logarithm) {
    run_checked("for f in 1 10 100 300 1000 10000; do awk -v f=$f 'BEGIN {"
                "print \"voltage (V),test frequency (Hz),capacitance (F)\";"
                "for (v = -2; v < 2; v += 0.1) print v \",\" f \",\" 1e-12 * (6 - log(f) / 2 / (1 "
                "+ exp(-3 * v)))"
                "}' >$f.csv; done; mv 300.csv test");
    cr_expect_eq(get_json_number(run_dynode_json("fit 1*.csv -o m.h5" QUICK), "states"), 0);
    cr_expect_lt(get_json_number(run_dynode_json("eval m.h5 test"), "nrmse"), 0.03);
}

Test(device_behaviour, options_that_contradict_each_other_or_the_data_are_rejected) {
    write_sweeps("sweeps.csv", true, "i");
    expect_dynode_error("fit sweeps.csv -o m.h5 --volatile --non-volatile", 2,
                        "exclude each other");
    expect_dynode_error("fit sweeps.csv -o m.h5 --form static --states 1", 2, "--form");
    expect_dynode_error("fit sweeps.csv -o m.h5 --drain-bias 1", 2, "--drain-bias*transistor");
    cr_expect_eq(
        get_json_number(run_dynode_json("fit sweeps.csv -o m.h5 --form static" QUICK), "states"),
        0);
}

/* 480 pulses, from first_row on, of a cell whose potentiation slows as it is cycled. */
static void write_worn_table(const char *path, int first_row) {
    run_checked("awk 'BEGIN { print \"pulse number,amplitude (V),width (s),conductance (S)\";"
                "for (k = 0; k < %d + 480; k++) { v = k %% 30 < 15 ? 1 : -1;"
                "x += v > 0 ? (1 - x) * 0.2 * exp(-1.6 * (1 - exp(-k / 400))) : -0.4 * x;"
                "if (k >= %d) print k \",\" v \",1e-6,\" (1e-5 + 9e-5 * x) * (1 + 0.01 * (rand() - "
                "0.5)) } }' >%s",
                first_row, first_row, path);
}

Test(device_behaviour, a_cell_that_wears_continues_from_the_end_of_its_measurement) {
    write_worn_table("early.csv", 0);
    write_worn_table("late.csv", 480);
    const json_t *fit = run_dynode_json("fit early.csv -o m.h5 --threads 1");
    cr_expect_not_null(strstr(get_json_string(fit, "structure"), "with wear"), "%s",
                       get_json_string(fit, "structure"));
    cr_expect_lt(get_json_number(run_dynode_json("eval m.h5 late.csv --warmup 0"), "nrmse"), 0.15);
    cr_expect_lt(get_json_number(run_dynode_json("eval m.h5 early.csv --warmup 0"), "nrmse"), 0.05);
}
