/* test_uncertainty_commands.c: flags outside the trained range, the interval and the baselines. */
#include "dynode/trace_io.h"
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <criterion/criterion.h>
#include <math.h>

static void fit_noisy_device(void) {
    run_checked(
        "dynode simulate sefet --wave sine:1,2+sine:0.4,0.3 --dt 10ms --duration 6 --noise 2%% "
        "-o train.csv && "
        "dynode simulate sefet --wave sine:0.9,1.7+sine:0.4,0.4 --dt 10ms --duration 6 --noise "
        "2%% --seed 1 -o test.csv && "
        "dynode fit train.csv --states 1 --hidden 4 --iterations 60 --threads 1 -o m.h5");
}
TestSuite(uncertainty, .init = fit_noisy_device);

static double count_flags(const char *waveform, const char *key) {
    const json_t *result = run_dynode_json("simulate m.h5 --wave %s -o out.csv", waveform);
    return get_json_number(json_object_get(result, "outside"), key);
}

Test(uncertainty, flags_identify_the_quantity_out_of_range) {
    cr_expect_eq(count_flags("sine:0.8,2", "samples"), 0);
    cr_expect_gt(count_flags("sine:2,1", "input"), 0);
    cr_expect_gt(count_flags("sine:0.8,20", "rate"), 0);
    cr_expect_eq(count_flags("sine:0.8,20", "input"), 0);
    cr_expect_gt(count_flags("sine:0.1,1 --state 5", "state"), 0);
}

Test(uncertainty, long_rests_and_slow_sweeps_are_flagged) {
    cr_expect_gt(count_flags("sine:0.5,0.02", "dwell"), 0);
    cr_expect_gt(count_flags("constant:0,5", "rest"), 0);
    cr_expect_eq(count_flags("constant:0,5", "dwell"), 0);
    cr_expect_gt(count_flags("constant:0.8,5", "dwell"), 0);
    const json_t *own = json_object_get(run_dynode_json("eval m.h5 train.csv"), "outside");
    cr_expect_eq(get_json_number(own, "rest") + get_json_number(own, "dwell"), 0);
}

Test(uncertainty, a_condition_far_between_the_trained_ones_is_flagged) {
    run_checked(
        "for t in 300 310 320 360 400; do awk -v t=$t 'BEGIN { "
        "print \"voltage (V),temperature (K),current (A)\"; "
        "for (k = 0; k < 40; k++) print k / 40 \",\" t \",\" k * t * 1e-9 }' >$t.csv; done && "
        "dynode fit 300.csv 320.csv 400.csv --iterations 5 --threads 1 -o c.h5");
    for (int i = 0; i < 2; i++) {
        const json_t *result = run_dynode_json("eval c.h5 %d.csv", i ? 360 : 310);
        cr_expect_eq(get_json_number(json_object_get(result, "outside"), "condition"), 40 * i);
    }
}

Test(uncertainty, a_designed_waveform_can_be_measured_and_fitted) {
    const char *limits = "--low -1 --high 1 --dt 50ms --duration 1.5 --threads 1";
    const json_t *result =
        run_dynode_json("design m.h5 %s --for test.csv -o next.csv --report r.html", limits);
    cr_expect_eq(get_json_number(result, "samples"), 30);
    cr_expect_lt(get_json_number(result, "spread_after"), get_json_number(result, "spread_before"));
    cr_expect_str_eq(run_checked("head -2 next.csv"), "time (s),gate voltage (V)\n0,0\n");
    run_checked("grep -q 'The waveform to measure' r.html && dynode simulate sefet --drive "
                "next.csv -o new.csv && "
                "dynode fit train.csv new.csv --iterations 2 --threads 1 -o new.h5");
    expect_dynode_error("design m.h5 --low 1 --high 0 --dt 1 --duration 50 -o next.csv", 2,
                        "--low*below --high");
    expect_dynode_error(format_text("design m.h5 %s --for test.csv -o test.csv", limits), 1,
                        "is also an input");
}

Test(uncertainty, the_interval_covers_the_samples_and_the_output_is_last) {
    const json_t *result = run_dynode_json("eval m.h5 test.csv --band");
    cr_expect_gt(get_json_number(result, "coverage"), 0.85);
    cr_expect_float_eq(get_json_number(result, "noise_nrmse"), 0.02, 0.008);
    cr_expect_gt(get_json_number(result, "memoryless_nrmse"), 2 * get_json_number(result, "nrmse"));
    run_checked("dynode simulate m.h5 --drive test.csv --band -o band.csv");
    cr_expect_str_eq(run_checked("head -1 band.csv"),
                     "time (s),gate voltage (V),outside,drain current low (A),drain current high "
                     "(A),drain current (A)\n");
    cr_expect_str_eq(run_checked("awk -F, 'NR > 1 && !($4 < $6 && $6 < $5)' band.csv"), "");
    expect_dynode_error("simulate wox --wave sine:1,20 --band -o band.csv", 2, "fitted to traces");
}

Test(uncertainty, the_library_gives_the_numbers_of_the_command) {
    const json_t *expected = run_dynode_json("eval m.h5 test.csv --band");
    DN_SCOPED_MODEL model = NULL;
    DN_SCOPED_TRACES(traces);
    dn_evaluation result = {0};
    ASSERT_OK(dn_model_load(get_temporary_path("m.h5"), &model, &err));
    ASSERT_OK(dn_traces_read(get_temporary_path("test.csv"), NULL, &traces, &err));
    ASSERT_OK(dn_evaluate(model, &traces, &(dn_evaluate_options){.compute_coverage = true}, &result,
                          NULL, &err));
    cr_expect_gt(result.warmup_sample_count, 0);
    cr_expect_eq((double)result.warmup_sample_count, get_json_number(expected, "warmup"));
    cr_expect_float_eq(result.nrmse, get_json_number(expected, "nrmse"), 1e-9);
    cr_expect_float_eq(result.coverage, get_json_number(expected, "coverage"), 1e-9);
    cr_expect_float_eq(result.baselines.memoryless_nrmse,
                       get_json_number(expected, "memoryless_nrmse"), 1e-9);
}
