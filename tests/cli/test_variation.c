/* test_variation.c: fits and draws of simulated cells whose variation is known. */
#include "dynode/cycles.h"
#include "dynode/run.h"
#include "dynode/trace_io.h"
#include "dynode/variation.h"
#include "tests/support/command.h"

#include "base/random.h"
#include "base/statistics.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define QUICK " --effort quick --threads 1"

enum { PERIOD = 80, SUBSTEP_COUNT = 20 };

typedef struct {
    double set_voltage, reset_voltage, on_conductance, off_conductance;
} cell;

static cell draw_cell(dn_random *random) {
    const double shared = dn_random_draw_normal(random);
    return (cell){0.55 * exp(0.08 * shared), 0.5 * exp(0.06 * dn_random_draw_normal(random)),
                  1e-4 * exp(0.1 * dn_random_draw_normal(random)), 1e-5 * exp(-0.2 * shared)};
}

static double compute_triangle(double phase) {
    phase -= floor(phase);
    return phase < 0.25 ? 4 * phase : phase < 0.75 ? 2 - 4 * phase : 4 * phase - 4;
}

/* With `random`, each cycle draws its own cell. */
static void write_sweeps(const char *name, cell c, dn_random *random, int cycle_count, double dt) {
    FILE *file = fopen(get_temporary_path(name), "w");
    cr_assert(file);
    fputs("time (s),voltage (V),current (A)\n", file);
    dn_random noise = dn_random_create_stream(5, 0);
    double x = 0;
    for (int k = 0; k <= cycle_count * PERIOD; k++) {
        c = random && k % PERIOD == 0 ? draw_cell(random) : c;
        double v = 0;
        for (int j = 1; k > 0 && j <= SUBSTEP_COUNT; j++) {
            v = compute_triangle((k - 1 + (double)j / SUBSTEP_COUNT) / PERIOD);
            x = 1 - (1 - x) * exp(-3000 * fmax(v - c.set_voltage, 0) * dt / SUBSTEP_COUNT);
            x *= exp(-3000 * fmax(-v - c.reset_voltage, 0) * dt / SUBSTEP_COUNT);
        }
        const double conductance = c.off_conductance + x * (c.on_conductance - c.off_conductance);
        fprintf(file, "%.9g,%.9g,%.9g\n", k * dt, v,
                v * conductance * exp(0.005 * dn_random_draw_normal(&noise)));
    }
    fclose(file);
}

static void measure_file(const char *name, dn_cycles *cycles) {
    DN_SCOPED_TRACES(traces);
    cr_assert_eq(dn_traces_read(get_temporary_path(name), NULL, &traces, NULL), DN_OK);
    cr_assert_eq(dn_measure_cycles(&traces, NULL, cycles, NULL), DN_OK);
}

static void expect_similar_features(const char *measured_name, const char *simulated_name,
                                    double max_distance) {
    DN_SCOPED_CYCLES(measured);
    DN_SCOPED_CYCLES(simulated);
    measure_file(measured_name, &measured);
    measure_file(simulated_name, &simulated);
    for (dn_feature feature = 0; feature <= DN_FEATURE_OFF_RESISTANCE; feature++) {
        double distance;
        cr_assert_eq(dn_compute_feature_distance(&measured, &simulated, feature, &distance, NULL),
                     DN_OK);
        cr_expect_lt(distance, max_distance, "feature %d: distance=%g", feature, distance);
    }
}

/* Stores the conductance after each of `count` alternating pulses, each of step_count steps. */
static void apply_pulses(const dn_model *model, uint64_t seed, int step_count, bool is_single,
                         double *conductances, int count) {
    dn_runner *runner;
    cr_assert_eq(
        dn_runner_create(model, &(dn_runner_options){.single_precision = is_single}, &runner, NULL),
        DN_OK);
    double state[32], current;
    dn_model_draw_state(model, seed, state, 1);
    dn_runner_start(runner, state, &(double){0}, &current);
    for (int pulse = 0; pulse < count; pulse++) {
        const double amplitude = pulse % 2 ? -1 : 1, read_voltage = 0.1;
        for (int step = 0; step <= step_count; step++)
            dn_runner_step(runner, &amplitude, step ? 0.02 / step_count : 0, &current);
        dn_runner_step(runner, &(double){0}, 0, &current);
        dn_runner_step(runner, &(double){0}, 3e7, &current);
        cr_assert_eq(current, 0);
        dn_runner_step(runner, &read_voltage, 0, &current);
        conductances[pulse] = current / read_voltage;
        dn_runner_step(runner, &read_voltage, 3e7, &current);
        cr_assert_float_eq(current / read_voltage, conductances[pulse], 1e-5 * conductances[pulse]);
    }
    dn_runner_destroy(runner);
}

static void expect_reproducible_pulses(const dn_model *drawn) {
    enum { COUNT = 200 };
    double coarse[COUNT], fine[COUNT], other[COUNT];
    apply_pulses(drawn, 3, 1, false, coarse, COUNT);
    apply_pulses(drawn, 3, 7, true, fine, COUNT);
    apply_pulses(drawn, 4, 1, false, other, COUNT);
    dn_moments differences = {0};
    for (int i = 0; i < COUNT; i++) {
        cr_assert_gt(coarse[i], 0);
        cr_assert_float_eq(fine[i], coarse[i], 0.005 * coarse[i], "pulse %d", i);
        dn_moments_add(&differences, i % 2 ? NAN : log(other[i] / coarse[i]));
    }
    cr_expect_float_eq(dn_get_standard_deviation(&differences), 0.1 * M_SQRT2, 0.05);
}

Test(variation, cycles_have_the_measured_spread_at_any_time_step) {
    dn_random random = dn_random_create_stream(1, 0);
    write_sweeps("cycles.csv", (cell){0}, &random, 40, 1e-3);
    write_sweeps("long.csv", draw_cell(&random), NULL, 300, 1e-3);
    const json_t *variation =
        json_object_get(run_dynode_json("fit cycles.csv --stochastic -o m.h5" QUICK), "variation");
    cr_expect_eq(get_json_number(variation, "cycles"), 40);
    cr_expect_float_eq(get_json_number(variation, "read_noise"), 0.005, 0.003);
    run_checked("dynode simulate m.h5 --stochastic --seed 2 --drive long.csv -o drawn.csv");
    expect_similar_features("cycles.csv", "drawn.csv", 0.3);

    DN_SCOPED_MODEL model = NULL;
    DN_SCOPED_MODEL drawn = NULL;
    cr_assert_eq(dn_model_load(get_temporary_path("m.h5"), &model, NULL), DN_OK);
    cr_assert_eq(dn_model_draw(model, &(dn_draw_options){.is_stochastic = true}, &drawn, NULL),
                 DN_OK);
    expect_reproducible_pulses(drawn);
    run_checked("dynode export m.h5 --stochastic --seed 5 --to c -o m.h --check");
    expect_dynode_error("simulate m.h5 --draw-device --drive long.csv -o x.csv", 2,
                        "requires a model that was fitted to a population");
}

Test(variation, a_population_predicts_a_new_device_at_another_rate) {
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("skipped: three population fits take too long under the sanitizers");
#endif
    dn_random random = dn_random_create_stream(2, 0);
    for (int device = 0; device < 20; device++) {
        cell c = draw_cell(&random);
        c.on_conductance *= device == 7 ? 3 : 1;
        write_sweeps(format_text("device%d.csv", device), c, NULL, 1, device % 2 ? 2e-3 : 3e-4);
    }
    const cell c = {0.62, 0.46, 1.15e-4, 0.74e-5};
    write_sweeps("one.csv", c, NULL, 1, 2e-3);
    write_sweeps("fast.csv", c, NULL, 2, 5e-4);
    double errors[3];
    for (size_t seed = 0; seed < DN_ARRAY_LENGTH(errors); seed++) {
        const json_t *fit =
            run_dynode_json("fit device*.csv --population --seed %zu -o p.h5" QUICK, seed);
        cr_expect_eq(get_json_number(json_object_get(fit, "variation"), "devices"), 20);
        const json_t *notes = json_object_get(fit, "notes");
        cr_assert_eq(json_array_size(notes), 1);
        cr_expect(strstr(json_string_value(json_array_get(notes, 0)), "device7.csv"));
        run_checked("dynode fit one.csv --from p.h5 -o one.h5");
        errors[seed] = get_json_number(run_dynode_json("eval one.h5 fast.csv"), "nrmse");
        cr_expect_lt(errors[seed], 0.04, "nrmse=%g", errors[seed]);
    }
    const double median = dn_compute_quantile(errors, DN_ARRAY_LENGTH(errors), 0.5);
    cr_expect_lt(median, 0.02, "median nrmse=%g", median);
    cr_expect_gt(get_json_number(run_dynode_json("eval p.h5 fast.csv"), "nrmse"), 0.08);
    run_checked("dynode export p.h5 --draw-device --seed 5 --to c -o p.h --check");

    DN_SCOPED_MODEL model = NULL;
    DN_SCOPED_MODEL instances = NULL;
    cr_assert_eq(dn_model_load(get_temporary_path("p.h5"), &model, NULL), DN_OK);
    cr_assert_eq(
        dn_model_draw(model, &(dn_draw_options){true, .is_per_instance = true}, &instances, NULL),
        DN_OK);
    dn_moments logarithms = {0};
    for (uint64_t seed = 0; seed < 60; seed++) {
        DN_SCOPED_MODEL device = NULL;
        cr_assert_eq(dn_model_draw(model, &(dn_draw_options){true, .seed = seed}, &device, NULL),
                     DN_OK);
        double fixed, per_instance;
        apply_pulses(device, 0, 1, false, &fixed, 1);
        apply_pulses(instances, seed, 1, false, &per_instance, 1);
        cr_expect_float_eq(per_instance, fixed, 1e-3 * fixed);
        dn_moments_add(&logarithms, log(fixed));
    }
    cr_expect_float_eq(logarithms.mean, log(1e-4), 0.08);
    cr_expect_float_eq(dn_get_standard_deviation(&logarithms), 0.1, 0.04);
}

Test(variation, too_little_data_is_refused) {
    write_sweeps("one.csv", (cell){0.55, 0.5, 1e-4, 1e-5}, NULL, 2, 1e-3);
    expect_dynode_error("fit one.csv --population -o m.h5", 1, "at least 4 devices*found 1");
    expect_dynode_error("fit one.csv --stochastic -o m.h5" QUICK, 1,
                        "at least 8 switching cycles; found 2");
}
