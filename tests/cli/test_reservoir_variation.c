/* test_reservoir_variation.c: reservoirs and networks of devices whose variation is known. */
#include "base/statistics.h"
#include "model/model.h"
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RESERVOIR "reservoir --threads 1 --seeds 1 --no-esn "
#define SERIES RESERVOIR "series --data '" DN_SOURCE_DIR "/tests/stored/format1/trace.csv' "
#define APPLY                                                                                      \
    "reservoir apply --load r.h5 --data '" DN_SOURCE_DIR "/tests/stored/format1/trace.csv' "
#define FIXED_DRIVE "--low -1 --high 1 --step 5ms "

static const double log_gain_deviation = 0.2;

/* Writes m.h5, whose devices and cycles each differ only by a log-normal gain. */
static void write_varying_model(void) {
    DN_SCOPED_MODEL model = NULL;
    ASSERT_OK(dn_model_load(DN_SOURCE_DIR "/tests/stored/format2/state.h5", &model, &err));
    dn_variation_record *variation = &model->variation;
    variation->info =
        (dn_variation_info){.device_count = 10, .cycle_count = 10, .cycle_thresholds = {0.5, -0.5}};
    variation->drive = (dn_drive_definition){.polarity = 1, .is_bipolar = true};
    variation->devices.factor[DN_LATENT_LOW_GAIN][0] = log_gain_deviation;
    for (int i = 0; i < DN_CYCLE_LATENT_COUNT; i++)
        variation->cycles.innovation[i][i % 2] = 1;
    for (int i = 0; i < DN_QUANTILE_COUNT; i++)
        variation->cycles.quantiles[DN_LATENT_LOW_GAIN][i] =
            log_gain_deviation * dn_get_quantile_score(i);
    ASSERT_OK(dn_model_save(model, get_temporary_path("m.h5"), &err));
}

/* The deviation of log |value| over the last value_count columns of the last row of a table. */
static double measure_log_deviation(const char *name, int value_count) {
    const char *text = run_checked("tail -1 %s | tr , '\\n' | tail -%d", name, value_count);
    dn_moments moments = {0};
    for (char *end; *text && *text != '\n'; text = end + 1)
        dn_moments_add(&moments, log(fabs(strtod(text, &end))));
    cr_assert_eq(moments.count, (size_t)value_count);
    return dn_get_standard_deviation(&moments);
}

Test(reservoir_variation, nodes_have_the_spread_of_the_population_and_of_the_cycles) {
    static const struct {
        const char *flags;
        double variance_count;
    } cases[] = {{"", 1},
                 {"--typical-device", 0},
                 {"--typical-device --stochastic", 1},
                 {"--stochastic", 2}};
    write_varying_model();
    for (size_t i = 0; i < DN_ARRAY_LENGTH(cases); i++) {
        run_dynode_json(
            RESERVOIR
            "sonds --steps 200 --device m.h5 --encoding amplitude --nodes 200 " FIXED_DRIVE
            "--read-noise 0 --write-states s.csv %s",
            cases[i].flags);
        const double expected = log_gain_deviation * sqrt(cases[i].variance_count);
        cr_expect_float_eq(measure_log_deviation("s.csv", 200), expected, 0.2 * expected + 1e-6,
                           "%s", cases[i].flags);
    }
    expect_dynode_error("reservoir sonds --device wox --stochastic", 2, "--stochastic requires");
}

Test(reservoir_variation, saved_reservoirs_and_their_headers_keep_the_drawn_devices) {
    static const char *const reservoirs[] = {
        "--nodes 4 --offset 0.1 --variation 5%",
        "--nodes 3 --duty 1 --stochastic --train --iterations 20", "--network lattice:2x3"};
    write_varying_model();
    for (size_t i = 0; i < DN_ARRAY_LENGTH(reservoirs); i++) {
        run_dynode_json(SERIES "--device m.h5 --seed 7 --read-noise 0 " FIXED_DRIVE
                               "--save r.h5 -o p.csv %s",
                        reservoirs[i]);
        run_dynode_json(APPLY "-o q.csv");
        cr_expect_str_eq(run_checked("cut -d, -f4 p.csv"), run_checked("cut -d, -f4 q.csv"), "%s",
                         reservoirs[i]);
        if (i > 0)
            continue;
        const json_t *runs =
            json_object_get(run_dynode_json("export r.h5 --to c -o r.h --check"), "runs");
        cr_expect_lt(get_json_number(json_array_get(runs, 0), "deviation"), 1e-4, "%s",
                     reservoirs[i]);
    }
}

Test(reservoir_variation, branches_have_the_spread_of_the_population_and_keep_their_seeds) {
    const char *simulation = "--duration 10ms --steps 10 --record resistances";
    write_varying_model();
    run_checked("(echo drive 1 0.3; echo ground 0; yes 1 0 | head -200) >parallel.net; true");
    run_dynode_json("network parallel.net --device m.h5 --seed 3 --save saved.net %s -o a.csv",
                    simulation);
    cr_expect_float_eq(measure_log_deviation("a.csv", 200), log_gain_deviation, 0.03);
    run_dynode_json("network saved.net --seed 4 %s -o b.csv", simulation);
    run_checked("cmp a.csv b.csv");
    run_dynode_json("network saved.net --typical-device %s -o b.csv", simulation);
    cr_expect_lt(measure_log_deviation("b.csv", 200), 1e-9);
    write_temporary_file("bad.net", "drive 1 1\n1 gnd m.h5 seed=1.5\n");
    expect_dynode_error("network bad.net", 1, "line 2*seed must be an integer");
    expect_dynode_error("network cube --stochastic", 2, "--stochastic requires");
}

/* Spikes alternate between the two levels. */
Test(reservoir_variation, varied_memristors_carry_no_current_at_0_volts) {
    run_dynode_json(
        RESERVOIR
        "sonds --steps 200 --device wox --encoding spikes --slots 2 --nodes 8 --offset 0 --low 0 "
        "--high 1 --feature current --variation 10%% --write-states s.csv");
    cr_expect_str_eq(run_checked("tail -n +2 s.csv | tr , '\\n' | sort -g | head -200 | uniq"),
                     "0\n");
}
