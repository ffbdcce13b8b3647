/* test_reservoir_series.c: `reservoir` on the generated tasks and on the user's series. */
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <math.h>
#include <string.h>

#define RESERVOIR "reservoir --threads 1 "

static double get_score(const json_t *result, const char *key, const char *metric) {
    return get_json_number(json_object_get(result, key), metric);
}

/* Means and deviations from a separate simulation of the same protocols. */
Test(reservoir, reproduces_the_reference_simulations) {
    static const struct {
        const char *flags, *metric;
        double mean, deviation;
    } cases[] = {
        {"sonds --device memcapacitor", "pe", 6.6e-5, 0.5e-5},
        {"sonds --device memcapacitor --encoding amplitude", "pe", 1.03e-2, 0.04e-2},
        {"henon --device memcapacitor", "nrmse", 0.0647, 0.0014},
        {"sonds --device wox", "pe", 8.0e-4, 0.4e-4},
        {"sonds --device wox --encoding pulse-width", "pe", 2.1e-3, 0.25e-3},
        {"henon --variant clean --device alamethicin", "nrmse", 0.105, 0.002},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const json_t *result = run_dynode_json(RESERVOIR "%s --read-noise 0", cases[i].flags);
        const double actual = get_score(result, "test", cases[i].metric);
        cr_expect_float_eq(actual, cases[i].mean, 3 * cases[i].deviation, "%s: %g", cases[i].flags,
                           actual);
    }
}

Test(reservoir, a_delay_line_has_one_unit_of_capacity_for_each_delay) {
    const json_t *result = run_dynode_json(RESERVOIR "memory --device wox --steps 1500 --seeds 1");
    cr_expect_float_eq(get_score(result, "delay_line", "linear_capacity"), 10, 0.1);
    cr_expect_lt(get_score(result, "delay_line", "nonlinear_capacity"), 0.2);
    cr_expect_lt(get_score(result, "control", "linear_capacity"), 0.1);
    const double nonlinear = get_score(result, "test", "nonlinear_capacity");
    cr_expect(nonlinear > 0.5 && nonlinear + get_score(result, "test", "linear_capacity") < 11);
}

Test(reservoir, tuning_improves_the_score_within_bounds_and_fixed_options) {
    const char *task = RESERVOIR "sonds --device wox --steps 600 --duty 1 --seeds 2";
    const json_t *tuned = run_dynode_json("%s --tune --trials 160", task);
    cr_expect_lt(5 * get_score(tuned, "test", "pe"),
                 get_score(run_dynode_json("%s", task), "test", "pe"));
    const json_t *device = json_array_get(json_object_get(tuned, "devices"), 0);
    cr_expect_eq(get_json_number(device, "duty"), 1);
    cr_expect(get_json_number(device, "lowest_drive") >= -1 &&
              get_json_number(device, "highest_drive") <= 2.8);
}

Test(reservoir, a_sweep_point_equals_a_separate_run) {
    const char *task = RESERVOIR "sonds --device wox --steps 300 --seeds 2";
    const json_t *sweep =
        run_dynode_json("%s --sweep step=5ms,10ms --sweep offset=0.2:0.6:3 -o map.csv", task);
    const json_t *point = json_array_get(json_object_get(sweep, "sweep"), 3);
    cr_expect_eq(get_score(point, "test", "pe"),
                 get_score(run_dynode_json("%s --step 10ms --offset 0.2", task), "test", "pe"));
    cr_expect_str_eq(run_checked("wc -l <map.csv"), "7\n");
}

Test(reservoir, a_sweep_of_one_seed_shows_no_deviation) {
    const char *output = run_checked("dynode reservoir sonds --device wox --steps 300 --seeds 1 "
                                     "--sweep duty=0.3,0.6 -o map.csv && cat map.csv");
    cr_expect(strstr(output, "duty,pe,control pe,") && !strstr(output, " nan"), "%s", output);
}

/* The target depends on the last two inputs. test_offset is added to the last 20 % of it. */
static void write_series(const char *name, double rate, double test_offset) {
    FILE *file = fopen(get_temporary_path(name), "w");
    cr_assert_not_null(file);
    fputs("time,input,output\n", file);
    for (int k = 0; k < 500; k++) {
        const double now = sin(rate * k * k), previous = sin(rate * (k - 1) * (k - 1));
        fprintf(file, "%d,%.9f,%.9f\n", k, now,
                now * now + previous + (k >= 400 ? test_offset : 0));
    }
    fclose(file);
}

Test(reservoir, a_saved_mix_of_fitted_and_physics_nodes_predicts_new_data) {
    ASSERT_OK(dn_model_save(fit_tiny_model(), get_temporary_path("fitted.h5"), &err));
    write_series("old.csv", 0.7, 0);
    write_series("new.csv", 1.9, 0);
    const json_t *trained = run_dynode_json(
        RESERVOIR "series --data old.csv --device fitted.h5 --device memcapacitor "
                  "--variation 2%% --read-noise 0.01%% --seeds 1 --save r.h5 -o first.csv");
    cr_expect_lt(4 * get_score(trained, "test", "nmse"), get_score(trained, "control", "nmse"));
    run_checked("rm fitted.h5 && cut -d, -f1,2 old.csv >bare.csv");
    cr_expect_lt(
        get_score(run_dynode_json(RESERVOIR "apply --load r.h5 --data new.csv"), "test", "nmse"),
        3 * get_score(trained, "test", "nmse"));
    run_dynode_json(RESERVOIR "apply --load r.h5 --data bare.csv -o again.csv");
    cr_expect_str_eq(run_checked("cut -d, -f4 first.csv"), run_checked("cut -d, -f4 again.csv"));
    run_checked("head -c 3000 r.h5 >cut.h5");
    expect_dynode_error("reservoir apply --load cut.h5 --data new.csv", 1, "cut.h5");
}

Test(reservoir, a_signal_is_forecast_from_its_history) {
    write_device_file("smooth.csv", (trace_options){0});
    const json_t *result = run_dynode_json(
        RESERVOIR "series --data smooth.csv --input 3 --output 3 --horizon 3 --device "
                  "memcapacitor --seeds 1 -o p.csv");
    cr_expect_lt(get_score(result, "test", "nmse"), 0.5);
    cr_expect_float_eq(strtod(run_checked("sed -n 2p p.csv | cut -d, -f3"), NULL),
                       strtod(run_checked("sed -n 5p smooth.csv | cut -d, -f3"), NULL), 1e-20);
}

Test(reservoir, test_targets_affect_neither_tuning_nor_the_readout) {
    const char *predictions[2];
    for (int test_offset = 0; test_offset < 2; test_offset++) {
        write_series("s.csv", 0.7, test_offset);
        run_dynode_json(RESERVOIR
                        "series --data s.csv --device wox --tune --trials 40 --seeds 1 -o p.csv");
        predictions[test_offset] = run_checked("cut -d, -f4 p.csv");
    }
    cr_expect_str_eq(predictions[0], predictions[1]);
}

Test(reservoir, measured_states_are_read_out_as_simulated_ones) {
    const json_t *simulated =
        run_dynode_json(RESERVOIR "sonds --steps 300 --seed 4 --seeds 1 --device wox "
                                  "--nodes 40 --write-states s.csv --write-drive d.csv");
    const json_t *measured = run_dynode_json(RESERVOIR "sonds --steps 300 --seed 4 --states s.csv");
    cr_expect_eq(get_score(measured, "test", "pe"), get_score(simulated, "test", "pe"));
    cr_expect_str_eq(run_checked("wc -l <d.csv"), "301\n");
    expect_dynode_error("reservoir sonds --states s.csv", 1, "s.csv*300 rows*2000 steps");
    run_checked("sed 's/$/,/' s.csv >trailing.csv");
    measured = run_dynode_json(RESERVOIR "sonds --steps 300 --seed 4 --states trailing.csv");
    cr_expect_eq(get_score(measured, "test", "pe"), get_score(simulated, "test", "pe"));
    run_checked("sed '9s/^[^,]*//' s.csv >gap.csv");
    expect_dynode_error("reservoir sonds --steps 300 --states gap.csv", 1, "line 9*missing");
}

Test(reservoir, a_drive_outside_the_trained_range_is_reported) {
    ASSERT_OK(dn_model_save(fit_tiny_model(), get_temporary_path("fitted.h5"), &err));
    const char *task = "dynode " RESERVOIR "sonds --device fitted.h5 --steps 200 --seeds 1";
    cr_expect_null(strstr(run_shell("%s", task).err, "outside"));
    const char *warnings = run_shell("%s --encoding amplitude --high 50", task).err;
    cr_expect(strstr(warnings, "outside its trained range of") && strstr(warnings, " to 49."), "%s",
              warnings);
}

Test(reservoir, invalid_options_are_rejected) {
    expect_dynode_error("reservoir sond --device wox", 2, "no task 'sond'*sonds");
    expect_dynode_error("reservoir sonds", 2, "--device");
    expect_dynode_error("reservoir series --device wox", 2, "--data TRACE");
    expect_dynode_error("reservoir sonds --device wox --variant clean", 2, "only for: henon");
    expect_dynode_error("reservoir sonds --device wox --duty 2", 2, "--duty=2 is outside");
    expect_dynode_error("reservoir sonds --device memcapacitor --step 1e6", 2, "limit of 2500 s");
    expect_dynode_error("reservoir sonds --device wox --feature capacitance", 2, "no capacitance");
    expect_dynode_error("reservoir sonds --device wox --sweep width=1,2", 2, "step, duty");
    expect_dynode_error("reservoir sonds --device wox --nodes 200 --slots 200", 2,
                        "40000 features");
    expect_dynode_error("reservoir sonds --device wox --high 200", 1, "diverged");
}

Test(reservoir, a_different_sample_interval_is_reported) {
    write_series("train.csv", 0.7, 0);
    run_checked("sed -E '2,$s/,/0,/' train.csv >slow.csv && cut -d, -f2- train.csv >untimed.csv");
    run_dynode_json(RESERVOIR "series --data train.csv --device wox --seeds 1 --save r.h5");
    const char *apply = "dynode " RESERVOIR "apply --load r.h5 --data";
    const char *expected =
        "slow.csv has a sample interval of 10 s, but the training sample interval is 1 s";
    const shell_result slow = run_shell("%s slow.csv", apply);
    cr_expect(slow.status == 0 && strstr(slow.err, expected), "%s", slow.err);
    cr_expect_str_eq(run_shell("%s train.csv", apply).err, "");
    cr_expect_null(strstr(run_shell("%s untimed.csv", apply).err, "sample interval"));
    cr_expect(strstr(run_shell("dynode " RESERVOIR
                               "series --data train.csv --test slow.csv --device wox --seeds 1")
                         .err,
                     expected));
}

Test(reservoir, a_file_without_a_sample_interval_is_reported) {
    const char *directory = DN_SOURCE_DIR "/tests/stored/format1";
    const shell_result result =
        run_shell("dynode " RESERVOIR "apply --load '%s/reservoir.h5' --data '%s/trace.csv'",
                  directory, directory);
    cr_expect(result.status == 0 &&
                  strstr(result.err, "does not record the training sample interval"),
              "%s", result.err);
}

/* Each command would run for minutes. `timeout` sends SIGKILL if the signal is ignored. */
Test(reservoir, a_signal_stops_every_phase, .timeout = 300) {
    static const char *const arguments[] = {
        "--device memcapacitor --step 100 --seeds 1000",
        "--device memcapacitor --step 100 --sweep duty=0.1:1:1000",
        "--device memcapacitor --step 100 --steps 1000000 --tune",
        "--network lattice:20x20 --steps 1000000 --tune",
        "--device wox --steps 200 --tune --trials 1 --seeds 1000 --nodes 20000",
    };
    for (size_t i = 0; i < sizeof arguments / sizeof *arguments; i++) {
        const shell_result result = run_shell(
            "timeout --preserve-status -k 5 -s TERM 1 dynode " RESERVOIR "sonds %s", arguments[i]);
        cr_expect_eq(result.status, 143, "%s: %d %s", arguments[i], result.status, result.err);
    }
}
