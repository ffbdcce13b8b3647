/* test_reservoir_training.c: coupling, training, closed loop, the controls and carried state. */
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <math.h>
#include <string.h>

#define RESERVOIR "reservoir --threads 1 --seeds 1 "
#define APPLY "reservoir apply --threads 1 --load r.h5 "
#define STORED_MODEL "'" DN_SOURCE_DIR "/tests/stored/format1/physics.h5'"

static double get_score(const json_t *result, const char *key, const char *metric) {
    return get_json_number(json_object_get(result, key), metric);
}

static double get_device_number(const json_t *result, const char *key) {
    return get_json_number(json_array_get(json_object_get(result, "devices"), 0), key);
}

/* The target needs the input of three steps earlier. test_offset is added to its last 30 %. */
static void write_series(const char *name, double test_offset) {
    FILE *file = fopen(get_temporary_path(name), "w");
    cr_assert_not_null(file);
    fputs("time,input,output\n", file);
    for (int k = 0; k < 600; k++)
        fprintf(file, "%d,%.9f,%.9f\n", k, sin(0.7 * k * k),
                sin(0.7 * k * k) * sin(0.7 * (k - 3) * (k - 3)) + (k >= 420 ? test_offset : 0));
    fclose(file);
}

Test(reservoir_training, beats_the_echo_state_network_within_the_trained_range) {
    const json_t *result =
        run_dynode_json(RESERVOIR "sonds --device " STORED_MODEL " --nodes 10 --read-noise 0.1%% "
                                  "--bits 12  --train --iterations 300");
    cr_expect_lt(2 * get_score(result, "test", "nmse"), get_score(result, "esn", "nmse"));
    cr_expect_lt(get_score(result, "esn", "nmse"), get_score(result, "control", "nmse") / 2);
    cr_expect_lt(get_score(result, "memoryless", "nmse"), get_score(result, "control", "nmse"));
    cr_expect(get_device_number(result, "lowest_drive") >= -1.3 &&
              get_device_number(result, "highest_drive") <= 1.3);
}

Test(reservoir_training, test_targets_have_no_effect_and_a_twin_transfers) {
    const char *predictions[2];
    for (int test_offset = 1; test_offset >= 0; test_offset--) {
        write_series("s.csv", test_offset);
        const json_t *result =
            run_dynode_json(RESERVOIR "series --data s.csv --device wox --twin wox:tau=55ms "
                                      "--nodes 12 --train --iterations 150 --no-esn -o p.csv");
        predictions[test_offset] = run_checked("cut -d, -f4 p.csv");
        cr_expect(test_offset || get_score(result, "test", "nmse") < 0.5, "%g",
                  get_score(result, "test", "nmse"));
    }
    cr_expect_str_eq(predictions[0], predictions[1]);
}

Test(reservoir_training, an_interrupt_keeps_the_best_weights, .timeout = 300) {
    const shell_result result =
        run_shell("timeout --preserve-status -s INT 3 dynode " RESERVOIR "sonds --device wox "
                  "--nodes 3 --step 10ms --low 0.8 --high 1.2 --train --iterations 100000000 "
                  "--no-esn --save r.h5; test -s r.h5");
    cr_expect(result.status == 0 && strstr(result.err, "training was interrupted"), "%s",
              result.err);
}

Test(reservoir_training, delayed_feedback_extends_the_memory_of_one_node) {
    const char *task = RESERVOIR "memory --steps 1500 --device wox --nodes 1 --slots 8 --step 0.8 "
                                 "--low 1.5 --high 1.6 --no-esn";
    const json_t *without = run_dynode_json("%s --coupling 0", task),
                 *with = run_dynode_json("%s --coupling 0.8", task);
    cr_expect_lt(get_score(without, "test", "linear_capacity"), 0.1);
    cr_expect_gt(get_score(with, "test", "linear_capacity"), 3);
    cr_expect_leq(get_score(with, "test", "information_capacity"), 8);
}

Test(reservoir_training, a_delay_line_has_only_linear_information_capacity) {
    const json_t *result = run_dynode_json(RESERVOIR "memory --steps 1500 --device wox --nodes 6");
    cr_expect_float_eq(get_score(result, "delay_line", "information_capacity"), 6, 1e-6);
    const json_t *degrees = json_object_get(json_object_get(result, "test"), "capacity_by_degree");
    cr_expect_gt(json_number_value(json_array_get(degrees, 1)), 0.1);
}

/* At 0.1 V the state stays near 0, and the current is that of the Schottky term. */
Test(reservoir_training, energy_follows_the_closed_form) {
    const json_t *result = run_dynode_json(
        RESERVOIR "sonds --steps 300 --device wox:lambda=1e-12 --encoding amplitude --nodes 100 "
                  "--low 0.1 --high 0.10001 --step 10ms --duty 0.5 --no-esn");
    cr_expect_float_eq(get_device_number(result, "energy_per_step") /
                           (100 * 5e-3 * 0.1 * 1e-8 * -expm1(-0.05)),
                       1, 1e-3);
}

Test(reservoir_training, closed_loop_forecasts_a_periodic_series_to_its_end) {
    run_checked("awk 'BEGIN { print \"t,a,b\"; for (k = 0; k < 1000; k++) print k \",\" sin(k / 5) "
                "\",\" cos(k / 5) }' >s.csv");
    const json_t *result = run_dynode_json(
        RESERVOIR
        "series --data s.csv --input a --input b --closed-loop --device memcapacitor -o p.csv");
    /* The forecasts start 0, 15, ... 134 rows into the 299 test rows. */
    cr_expect_float_eq(get_score(result, "esn", "valid_steps"), 232, 1);
    cr_expect_gt(get_score(result, "test", "valid_steps"), 200);
    cr_expect(strstr(run_checked("head -1 p.csv"), "forecast b"));
}

Test(reservoir_training, a_lorenz_forecast_is_valid_for_a_finite_time) {
    const json_t *result =
        run_dynode_json(RESERVOIR "lorenz --closed-loop --steps 3000 --device wox --nodes 24 "
                                  "--train --iterations 100 --no-esn");
    const double valid_time = get_score(result, "test", "valid_time");
    cr_expect(valid_time > 1 && valid_time < 10, "%g", valid_time);
    cr_expect_float_eq(valid_time / get_score(result, "test", "valid_steps"), 0.906 * 0.02, 1e-9);
}

/* Between its thresholds this device is a resistor, and beyond them it keeps its history. */
Test(reservoir_training, a_threshold_device_is_reset_between_pulses) {
    const char *task = RESERVOIR "lorenz --closed-loop --steps 2000 --device threshold --nodes 8 "
                                 "--train --iterations 20 --no-esn";
    const json_t *result = run_dynode_json("%s", task);
    cr_expect_lt(get_device_number(result, "duty"), 1);
    cr_expect_lt(5 * get_score(result, "test", "nmse"),
                 get_score(run_dynode_json("%s --duty 1", task), "test", "nmse"));
}

Test(reservoir_training, a_carried_state_continues_the_series_exactly) {
    static const char *const reservoirs[] = {
        "--device wox --nodes 6 --train --iterations 20",
        "--device memcapacitor --device '" DN_SOURCE_DIR
        "/tests/stored/format1/delay.h5' --nodes 4 --encoding spikes --slots 2"};
    write_series("s.csv", 0);
    run_checked("head -202 s.csv >a.csv && (head -1 s.csv; tail -n +203 s.csv) >b.csv");
    for (size_t i = 0; i < 2; i++) {
        run_dynode_json(RESERVOIR "series --data s.csv --no-esn --save r.h5 -o p.csv %s",
                        reservoirs[i]);
        if (i)
            expect_dynode_error(APPLY "--data b.csv --load-state state.h5", 1,
                                "state.h5*another reservoir");
        run_dynode_json(APPLY "--data a.csv --save-state state.h5");
        run_dynode_json(APPLY "--data b.csv --load-state state.h5 --save-state state.h5 -o q.csv");
        cr_expect_str_eq(run_checked("tail -n 399 p.csv | cut -d, -f4 | cut -c1-9"),
                         run_checked("tail -n +2 q.csv | cut -d, -f4 | cut -c1-9"));
    }
}

Test(reservoir_training, the_default_drive_finds_the_memory_of_a_fitted_model) {
    const json_t *result = run_dynode_json(RESERVOIR "mackey-glass --device " STORED_MODEL
                                                     " --read-noise 0.1%% --no-esn");
    cr_expect_lt(3 * get_score(result, "test", "nmse"), get_score(result, "control", "nmse"));
}

Test(reservoir_training, partial_resets_give_a_non_volatile_device_fading_memory) {
    const json_t *result =
        run_dynode_json(RESERVOIR "mackey-glass --steps 1000 --device mms --no-esn");
    cr_expect_lt(3 * get_score(result, "test", "nmse"), get_score(result, "control", "nmse"));
    cr_expect_lt(get_device_number(result, "rest") * get_device_number(result, "high"), 0);
}

Test(reservoir_training, the_c_header_agrees_with_the_library) {
    static const char *const reservoirs[] = {
        "lorenz --closed-loop --steps 400 --device wox --nodes 6 --slots 2 --low 1 --high 1.2 "
        "--step 20ms --train --iterations 20",
        "sonds --steps 400 --device wox --coupling 0.3 --bits 16 --nodes 4 --low 1 --high 1.2",
        "sonds --steps 400 --device memcapacitor --device " STORED_MODEL
        " --nodes 6 --encoding mask --slots 2 --reads 2 --offset 0.05 --variation 3%"};
    for (size_t i = 0; i < sizeof reservoirs / sizeof *reservoirs; i++) {
        const json_t *trained = run_dynode_json(RESERVOIR "%s --no-esn --save r.h5", reservoirs[i]);
        cr_expect_eq(get_json_number(run_dynode_json("inspect r.h5"), "features"),
                     get_json_number(trained, "features"));
        const json_t *runs =
            json_object_get(run_dynode_json("export r.h5 --to c -o r.h --check"), "runs");
        cr_expect_lt(get_json_number(json_array_get(runs, 0), "deviation"), 1e-3, "%s",
                     reservoirs[i]);
    }
    run_checked("${CC:-cc} -std=c99 -Wall -Wextra -Werror -fsyntax-only -x c r.h");
    expect_dynode_error("export r.h5 --to spice -o r.sub", 2, "only with --to=c");
}

Test(reservoir_training, invalid_options_are_rejected) {
    expect_dynode_error("reservoir sonds --device wox --twin wox", 2, "--twin requires --train");
    expect_dynode_error("reservoir sonds --device wox --device wox --train", 2, "one device");
    expect_dynode_error("reservoir sonds --device wox --train --encoding mask", 2,
                        "--encoding=coupled");
    expect_dynode_error("reservoir sonds --device wox --bits 8", 2, "--bits require");
    expect_dynode_error("reservoir sonds --device wox --coupling 1 --bits 40", 2, "--bits=40");
    expect_dynode_error("reservoir sonds --device wox --coupling 1 --nodes 2000", 2,
                        "limit of 1024");
    expect_dynode_error("reservoir sonds --device wox --closed-loop", 2,
                        "only for: mackey-glass lorenz series");
    expect_dynode_error("reservoir mackey-glass --device wox --closed-loop --horizon 5", 2,
                        "--horizon=5");
}
