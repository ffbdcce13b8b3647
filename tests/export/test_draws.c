/* test_draws.c: a seed must select the same device and cycles in every target as in the library. */
#include "base/statistics.h"
#include "dynode/variation.h"
#include "tests/export/circuit_fixture.h"
#include "tests/export/device_models.h"

enum { SEED_COUNT = 3, PULSE_COUNT = 6, LAST_SEED = DN_SEED_PERIOD - 1 };
static const int SEEDS[SEED_COUNT] = {0, 7, LAST_SEED};
static const double DEVICE_DEVIATION = 0.2, CYCLE_DEVIATION = 0.1, CORRELATION = 0.6;

/* A cell whose conductances are log-normal, and whose drive varies by half as much. */
static dn_model *create_drawn_cell(uint64_t seed, bool is_stochastic) {
    dn_model *cell = create_cell("A", 1e-6), *drawn;
    dn_variation_record *variation = &cell->variation;
    variation->info = (dn_variation_info){10, .cycle_count = 10, .cycle_thresholds = {0.3, -0.3}};
    variation->drive = (dn_drive_definition){1, .is_bipolar = true};
    variation->devices.level = variation->cycles.level = (dn_level_definition){0.5, {1}};
    for (int i = 0; i < DN_CYCLE_LATENT_COUNT; i++) {
        const double fraction = i % 2 ? 1 : 0.5;
        variation->devices.factor[i][i] = fraction * DEVICE_DEVIATION;
        variation->cycles.initial_factor[i][i] = 1;
        variation->cycles.transition[i][i] = CORRELATION;
        variation->cycles.innovation[i][i % 2] = sqrt(1 - CORRELATION * CORRELATION);
        for (int q = 0; q < DN_QUANTILE_COUNT; q++)
            variation->cycles.quantiles[i][q] =
                fraction * CYCLE_DEVIATION * dn_get_quantile_score(q);
    }
    ASSERT_OK(
        dn_model_draw(cell, &(dn_draw_options){true, is_stochastic, true, seed}, &drawn, &err));
    return keep_model(drawn);
}

/* Stores the current at 0.1 V after each of `count` alternating pulses of 1.4 V and 1 ms. */
static void simulate_reads(const dn_model *model, uint64_t seed, double *currents, int count) {
    dn_runner *runner;
    double state[32];
    ASSERT_OK(dn_runner_create(model, NULL, &runner, &err));
    dn_model_draw_state(model, seed, state, 1);
    dn_runner_start(runner, state, &(double){0}, currents);
    for (int pulse = 0; pulse < count; pulse++) {
        const double amplitude = pulse % 2 ? -1.4 : 1.4;
        dn_runner_step(runner, &amplitude, 0, currents + pulse);
        dn_runner_step(runner, &amplitude, 1e-3, currents + pulse);
        dn_runner_step(runner, &(double){0.1}, 0, currents + pulse);
    }
    dn_runner_destroy(runner);
}

/* `text` lists the result of simulate_reads for each of SEEDS. */
static void expect_library_reads(const dn_model *model, const char *text, double tolerance) {
    char *cursor = (char *)text;
    for (int i = 0; i < SEED_COUNT; i++) {
        double expected[PULSE_COUNT];
        simulate_reads(model, SEEDS[i], expected, PULSE_COUNT);
        for (int pulse = 0; pulse < PULSE_COUNT; pulse++) {
            const double ratio = strtod(cursor, &cursor) / expected[pulse];
            cr_expect_float_eq(ratio, 1, tolerance, "seed=%d, pulse=%d: ratio=%g", SEEDS[i], pulse,
                               ratio);
        }
    }
}

Test(draws, cycles_have_the_specified_spread_and_correlation) {
    enum { COUNT = 8000 };
    static double currents[COUNT];
    simulate_reads(create_drawn_cell(0, true), 5, currents, COUNT);
    dn_moments values = {0}, differences = {0};
    for (int pulse = 2; pulse < COUNT; pulse += 2) {
        dn_moments_add(&values, log(currents[pulse]));
        dn_moments_add(&differences, log(currents[pulse] / currents[pulse - 2]));
    }
    const double deviation = dn_get_standard_deviation(&values);
    cr_expect_float_eq(deviation / CYCLE_DEVIATION, 1, 0.07, "deviation=%g", deviation);
    cr_expect_float_eq(1 - pow(dn_get_standard_deviation(&differences) / deviation, 2) / 2,
                       CORRELATION, 0.05);
}

Test(draws, consecutive_seeds_give_independent_standard_normal_values) {
    const dn_model *model = create_drawn_cell(0, false);
    dn_moments values = {0}, products = {0}, tails = {0};
    double state[1 + DN_DEVICE_LATENT_COUNT], previous = 0;
    for (uint64_t seed = 0; seed < 20000; seed++) {
        dn_model_draw_state(model, seed, state, 1);
        dn_moments_add(&products, previous * state[1]);
        previous = state[1];
        for (int i = 1; i <= DN_DEVICE_LATENT_COUNT; i++) {
            dn_moments_add(&values, state[i]);
            dn_moments_add(&tails, fabs(state[i]) > 1.96);
            dn_moments_add(&products, state[i] * state[1 + i % DN_DEVICE_LATENT_COUNT]);
        }
    }
    cr_expect_float_eq(values.mean, 0, 0.01);
    cr_expect_float_eq(dn_get_standard_deviation(&values), 1, 0.01);
    cr_expect_float_eq(tails.mean, 0.05, 0.005);
    cr_expect_float_eq(products.mean, 0, 0.01);
}

Test(draws, a_float_header_draws_like_the_library) {
    const dn_model *model = create_drawn_cell(1, true);
    export_model(model, (dn_export_options){DN_EXPORT_C});
    write_temporary_file(
        "main.c",
        format_text(
            "#include \"dev\"\n#include <stdio.h>\n"
            "int main(void) {\n"
            "    const unsigned long seeds[] = {%d, %d, %d};\n"
            "    for (int i = 0; i < 3; i++) {\n"
            "        dev_state s;\n"
            "        float v = 0, read_voltage = 0.1F, current;\n"
            "        dev_init(&s, &v, &current), dev_seed(&s, seeds[i]);\n"
            "        for (int pulse = 0; pulse < %d; pulse++) {\n"
            "            v = pulse %% 2 ? -1.4F : 1.4F;\n"
            "            dev_step(&s, &v, 0, &current), dev_step(&s, &v, 1e-3F, &current);\n"
            "            dev_step(&s, &read_voltage, 0, &current), printf(\"%%.9g \", current);\n"
            "        }\n    }\n}\n",
            SEEDS[0], SEEDS[1], SEEDS[2], PULSE_COUNT));
    expect_library_reads(
        model, run_checked("gcc -std=c99 -Wall -Wextra -Werror main.c -o main -lm && ./main"),
        1e-4);
    run_checked("! grep -q rosenbrock dev");
}

CIRCUIT_TEST(each_instance_draws_from_its_seed) {
    EXPORTED_FIXTURE(fixture, create_drawn_cell(1, true), target);
    const char *circuit = "V1 a 0 PWL(0 0", *reads = "";
    for (int pulse = 0; pulse < PULSE_COUNT; pulse++)
        circuit =
            format_text("%s %d.1m %g %d.5m %g %d.6m 0.1 %dm 0.1", circuit, pulse,
                        pulse % 2 ? -1.4 : 1.4, pulse, pulse % 2 ? -1.4 : 1.4, pulse, pulse + 1);
    circuit = format_text("%s)\n", circuit);
    for (int i = 0; i < SEED_COUNT; i++)
        circuit =
            format_text("%sVs%d b%d 0 0\n%s", circuit, i, i,
                        format_instance(&fixture, format_text("%d", i), "a", format_text("b%d", i),
                                        format_text("seed=%d", SEEDS[i])));
    const dn_result_table t = run_ngspice(
        &fixture, circuit, "tran 10u 6m\nwrdata table I(Vs0) I(Vs1) I(Vs2)", SEED_COUNT);
    for (int i = 0; i < SEED_COUNT; i++)
        for (size_t pulse = 0, cursor = 0; pulse < PULSE_COUNT; pulse++)
            reads = format_text("%s %.9g", reads,
                                dn_interpolate_linear(t.columns[0], t.columns[1 + i], t.row_count,
                                                      ((double)pulse + 0.9) * 1e-3, &cursor));
    expect_library_reads(fixture.context.model, reads, 5e-3);
}

/* The initial state is the low one, whose output factor is latent 3, in s4. */
CIRCUIT_TEST(latent_values_scale_the_resistance_that_r0_sets) {
    EXPORTED_FIXTURE(fixture, create_drawn_cell(1, false), target);
    const char *circuit = format_text("V1 a 0 0.1\nVs b 0 0\n%s",
                                      format_instance(&fixture, "1", "a", "b", "r0=30k s4=1.5"));
    const double current =
        run_ngspice(&fixture, circuit, "op\nwrdata table I(Vs)", 1).columns[1][0];
    cr_expect_float_eq(current / (0.1 / 30e3), exp(1.5 * DEVICE_DEVIATION), 1e-3);
}

Test(draws, the_cells_of_the_monte_carlo_example_differ_and_keep_their_bits) {
    export_model(create_drawn_cell(1, true), (dn_export_options){DN_EXPORT_SPICE});
    char *cursor = (char *)run_checked(
        "cp dev dev.sub && sed 's/^.param set=.*/.param set=1.9 reset=-1.9 read=0.1 width=20u "
        "rest=10m/' '" DN_SOURCE_DIR "/examples/monte_carlo.cir' >cells.cir && "
        "ngspice -n -b cells.cir 2>&1 | sed -n 's/^o[nf]*[1-4] *=//p'");
    dn_moments currents[2] = {0};
    for (int i = 0; i < 8; i++)
        dn_moments_add(&currents[i % 2], strtod(cursor, &cursor));
    cr_expect_gt(currents[1].minimum, 0);
    cr_expect_gt(currents[0].minimum, 5 * currents[1].maximum);
    cr_expect_gt(currents[1].maximum, 1.05 * currents[1].minimum);
}

TestSuite(external_draws, .init = require_external_tools);

Test(external_draws, cycles_converge_in_the_test_circuits_as_a_subcircuit) {
    expect_agreement(create_drawn_cell(7, true), (dn_export_options){DN_EXPORT_SPICE});
}

Test(external_draws, verilog_a_draws_from_its_seed) {
    const dn_export_options options = {DN_EXPORT_VERILOG_A};
    dn_export_verification verification;
    export_model(create_drawn_cell(1, true), options);
    for (int is_seeded = 0; is_seeded < 2; is_seeded++) {
        ASSERT_OK(dn_verify_export(create_drawn_cell(LAST_SEED, true), &options,
                                   get_temporary_path("dev"), &verification, &err));
        cr_expect_eq(verification.status,
                     is_seeded ? DN_VERIFICATION_PASSED : DN_VERIFICATION_MISMATCH);
        run_checked("sed -i 's/real seed = -1/real seed = %d/' dev", LAST_SEED);
    }
}

Test(external_draws, an_fmu_draws_from_its_seed) {
    const dn_model *model = create_drawn_cell(1, true);
    write_temporary_file(
        "use.py",
        format_text(
            "import fmpy, numpy\n"
            "levels = [level for pulse in range(%d) for level in (-1.4 if pulse %% 2 else 1.4, "
            "0.1)]\n"
            "rows = [((k + end) * 1e-3, level) for k, level in enumerate(levels) for end in (0, "
            "1)]\n"
            "samples = numpy.array(rows, dtype=[('time', float), ('voltage', float)])\n"
            "for seed in %d, %d, %d:\n"
            "    result = fmpy.simulate_fmu('dev', stop_time=rows[-1][0], output_interval=2.5e-4,\n"
            "        fmi_type='CoSimulation', input=samples, start_values=dict(seed=seed))\n"
            "    times = 2e-3 * numpy.arange(len(levels) // 2) + 1.6e-3\n"
            "    print(*numpy.interp(times, result['time'], result['response']))\n",
            PULSE_COUNT, SEEDS[0], SEEDS[1], SEEDS[2]));
    for (dn_fmi_version fmi = DN_FMI_2; fmi <= DN_FMI_3; fmi++) {
        expect_agreement(model, (dn_export_options){DN_EXPORT_FMU, .fmi_version = fmi});
        expect_library_reads(model, run_checked("\"$DYNODE_PYTHON\" use.py"), 1e-4);
    }
}
