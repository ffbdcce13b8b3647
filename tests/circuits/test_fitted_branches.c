/* test_fitted_branches.c: fitted models as branches, and networks as saved reservoirs. */
#include "model/model.h"
#include "tests/circuits/series.h"

#define SMALL_FIT "--states 1 --hidden 4 --iterations 40 --threads 1"

/* Simulated: 1 MOhm in parallel with 100 nF, whose currents are equal at 1.6 Hz. */
static void fit_leaky_capacitor(void) {
    const char *text = "t (s),voltage (V),current (A)\n";
    for (int k = 0; k < 400; k++) {
        const double t = k * 0.005;
        text =
            format_text("%s%g,%.9g,%.9g\n", text, t, sin(10 * t) + 0.5 * sin(3 * t),
                        1e-6 * (sin(10 * t) + 0.5 * sin(3 * t) + cos(10 * t) + 0.15 * cos(3 * t)));
    }
    write_temporary_file("rc.csv", text);
    run_checked("dynode fit rc.csv -o rc.h5 --form state --readout charge " SMALL_FIT);
}

Test(fitted_branches, capacitance_is_omitted_only_when_negligible) {
    fit_leaky_capacitor();
    write_temporary_file("divider.net", "in mid rc.h5\nmid gnd r=1M\n");
    const shell_result slow = run_shell(
        "dynode network divider.net --drive in=sine:1,0.02 --steps 100 --record vmid -o out.csv");
    cr_assert(slow.status == 0 && strstr(slow.err, "omit its capacitance"), "%s", slow.err);
    const series middle = read_column("out.csv", "vmid");
    double peak = 0;
    for (size_t i = 0; i < middle.count; i++)
        peak = fmax(peak, middle.values[i]);
    cr_expect_float_eq(peak, 0.5, 0.05);
    expect_dynode_error("network divider.net --drive in=sine:1,2", 1,
                        "rc.h5*capacitance*lower the source frequency");
    run_checked("dynode simulate rc.h5 --set R_s=1M --wave sine:1,2 -o series.csv");
}

Test(fitted_branches, delay_model_falls_back_to_an_ensemble_member) {
    run_checked("dynode simulate colloid --wave sine:5,0.05 --dt 0.1 -o data.csv && "
                "dynode fit data.csv -o state.h5 --form state " SMALL_FIT
                " && dynode fit data.csv -o delay.h5 " TINY_FIT);
    DN_SCOPED_MODEL both = NULL;
    ASSERT_OK(dn_model_load(get_temporary_path("delay.h5"), &both, &err));
    ASSERT_OK(dn_model_load(get_temporary_path("state.h5"), &both->next_member, &err));
    ASSERT_OK(dn_model_save(both, get_temporary_path("both.h5"), &err));
    const char *output = run_checked("dynode network lattice:2x2 --device both.h5 -o a.csv 2>&1");
    cr_expect(strstr(output, "another ensemble member") && strstr(output, "sine:5V"), "%s", output);
    run_checked("dynode network lattice:2x2 --device state.h5 -o b.csv && cmp a.csv b.csv");
    run_checked("for m in both state; do dynode simulate $m.h5 --set R_s=1k --drive data.csv -o "
                "$m.csv; done && cmp both.csv state.csv");
}

Test(saved_network, reproduces_the_series_nrmse) {
    write_device_file("log.csv", (trace_options){.length = 150});
    write_device_file("new.csv", (trace_options){.length = 150, .wave = 1});
    const json_t *evaluation =
        run_dynode_json("reservoir series --network cube --variation 10%% --read-noise 0 --data "
                        "log.csv --test new.csv --seeds 1 --threads 1 --save r.h5");
    const json_t *applied = run_dynode_json("reservoir apply --load r.h5 --data new.csv");
    const double before = get_json_number(json_object_get(evaluation, "test"), "nrmse");
    cr_expect_lt(before, 1);
    cr_expect_float_eq(get_json_number(json_object_get(applied, "test"), "nrmse"), before,
                       1e-6 * before);
}

Test(saved_network, classifies_recordings) {
    run_checked("mkdir -p waves/slow waves/fast");
    for (int index = 0; index < 24; index++) {
        const char *text = "t,signal\n";
        for (int k = 0; k < 32; k++)
            text = format_text("%s%d,%g\n", text, k, sin(index + k * (index % 2 ? 1.5 : 0.4)));
        write_temporary_file(format_text("waves/%s/%d.csv", index % 2 ? "fast" : "slow", index),
                             text);
    }
    const json_t *evaluation = run_dynode_json(
        "reservoir classify --network lattice:3x3 --data waves --seeds 1 --threads 1 --save r.h5");
    cr_expect_gt(get_json_number(json_object_get(evaluation, "test"), "accuracy"), 0.8);
    cr_expect(strstr(run_checked("dynode reservoir apply --load r.h5 --data waves/fast/1.csv"),
                     ": fast"));
}
