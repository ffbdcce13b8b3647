/* test_solution.c: solved networks against golden files, closed forms and ngspice. */
#include "tests/circuits/series.h"

#define GOLDEN DN_SOURCE_DIR "/tests/circuits/golden/"

/* The golden files have every seventh sample. */
static double compute_cube_error(const char *golden) {
    char *headings = (char *)run_checked("head -1 %s", golden), *rest;
    double max_error = 0;
    size_t count = 0;
    strtok_r(headings, ",", &rest);
    for (const char *name; (name = strtok_r(NULL, ",\r\n", &rest)); count++)
        if (count % 4 == 0 || strcmp(name, "r1_2") == 0 || strcmp(name, "r2_3") == 0)
            max_error = fmax(max_error, compute_relative_error(read_column("cube.csv", name), 7,
                                                               read_column(golden, name)));
    cr_assert_eq(count, 27 + 54);
    return max_error;
}

Test(network, the_cube_matches_its_golden_file_and_its_ranking) {
    const json_t *ranking = json_object_get(
        run_dynode_json("network cube -o cube.csv --record voltages,resistances"), "dissimilarity");
    cr_expect_lt(compute_cube_error(GOLDEN "cube.csv"), 1e-5);
    const char *names[] = {"r1_2", "r2_11", "r11_12"};
    const double deltas[] = {0.441, 0.195, 0.127};
    for (int i = 0; i < 3; i++) {
        cr_expect_str_eq(get_json_string(json_array_get(ranking, i), "name"), names[i]);
        cr_expect_float_eq(get_json_number(json_array_get(ranking, i), "delta"), deltas[i], 5e-4);
    }
    cr_assert_eq(json_array_size(ranking), 23 + 54);
    cr_expect_str_eq(get_json_string(json_array_get(ranking, 76), "name"), "r25_16");
}

Test(network, implicit_euler_on_the_papers_table_matches_its_golden_file) {
    run_checked("dynode network " GOLDEN
                "cube_branches.csv --set R_min=1.45,R_max=1.55,x=0.5 --ground 4 "
                "--drive 1=sine:1,2 --drive 2=sine:1,3 --drive 3=sine:1,5 --duration 3 --steps 500 "
                "--method euler -o cube.csv --record voltages,resistances");
    cr_expect_lt(compute_cube_error(GOLDEN "cube_implicit_euler.csv"), 1e-7);
}

Test(network, a_single_device_matches_its_golden_file) {
    const char *golden = DN_SOURCE_DIR "/tests/physics/golden/threshold_single.csv";
    write_temporary_file("one.net", "drive 1 sine:2V,0.2Hz,phase=90\n1 2 10k\n2 gnd threshold\n");
    run_checked("dynode network one.net --steps 400 -o one.csv");
    cr_expect_lt(
        compute_relative_error(read_column("one.csv", "r2_gnd"), 1, read_column(golden, "R")),
        1e-5);
    cr_expect_lt(compute_relative_error(read_column("one.csv", "i1"), 1, read_column(golden, "I")),
                 1e-5);
}

Test(network, fixed_steps_converge_and_factorise_once_per_step) {
    const char *lattice = "network lattice:4x4 --device colloid --duration 20 --record i1";
    run_dynode_json("%s --steps 100 --tolerance 1e-9 -o exact.csv", lattice);
    double errors[2];
    for (size_t i = 0, steps = 200; i < 2; i++, steps *= 4) {
        const json_t *run =
            run_dynode_json("%s --method fixed --steps %zu -o run.csv", lattice, steps);
        cr_expect_eq(get_json_number(run, "steps"), (double)steps);
        cr_expect_leq(get_json_number(run, "factorisations"), (double)steps + 1);
        errors[i] = compute_relative_error(read_column("run.csv", "i1"), steps / 100,
                                           read_column("exact.csv", "i1"));
    }
    cr_expect_lt(errors[1], errors[0] / 16);
}

Test(network, pulsed_nonlinear_branch_matches_the_series_resistor_transform) {
    const char *wave = "pulses:2.5V,width=30ms,period=70ms,count=4";
    run_checked(
        "dynode simulate wox:clamp=off --set R_s=2k --wave %s --tolerance 1e-9 -o alone.csv", wave);
    series single_device = read_column("alone.csv", "current"),
           times = read_column("alone.csv", "time");
    write_temporary_file("one.net", format_text("drive 1 %s\n1 2 2k\n2 gnd wox:clamp=off\n", wave));
    run_checked("dynode network one.net --duration %.17g --steps %zu -o one.csv",
                times.values[single_device.count - 1], single_device.count - 1);
    cr_expect_lt(compute_relative_error(read_column("one.csv", "i2_gnd"), 1, single_device), 1e-5);
}

Test(network, resistive_divider_matches_its_closed_form_and_spectrum) {
    write_temporary_file("r.net", "drive in sine:4V,3Hz + sine:1V,7Hz,offset=2\nin out 3k\n"
                                  "out gnd 2k\nout gnd resistor r=2kOhm\n");
    const json_t *result = run_dynode_json("network r.net --duration 1 --steps 50 -o r.csv "
                                           "--spectra s.csv --record vout,iout_gnd#2");
    cr_expect_lt(
        get_json_number(json_array_get(json_object_get(result, "dissimilarity"), 0), "delta"),
        1e-6);
    cr_expect_float_eq(read_column("r.csv", "iout_gnd#2").values[0], 0.25e-3, 1e-15);
    const series spectrum = read_column("s.csv", "vout"),
                 frequency = read_column("s.csv", "frequency");
    cr_assert_eq(spectrum.count, 26);
    for (size_t k = 0; k < spectrum.count; k++) {
        cr_expect_float_eq(frequency.values[k], (double)k, 1e-9);
        cr_expect_float_eq(spectrum.values[k], k == 0 ? 0.5 : k == 3 ? 1 : k == 7 ? 0.25 : 0, 1e-6);
    }
}

Test(network, sampled_and_analytic_sines_give_equal_dissimilarity) {
    run_checked("awk 'BEGIN {print \"time,voltage\"; for (k = 0; k <= 1000; k++) "
                "print k / 1000 \",\" sin(k * 0.031415926536)}' > sine.csv");
    double deltas[2];
    for (int i = 0; i < 2; i++) {
        const json_t *result =
            run_dynode_json("network cube --duration 1 --drive 1=%s", i ? "sine.csv" : "sine:1,5");
        deltas[i] =
            get_json_number(json_array_get(json_object_get(result, "dissimilarity"), 0), "delta");
    }
    cr_expect_float_eq(deltas[1], deltas[0], 1e-3);
}

/* A bridge, in which the branches have both orientations. `elements` define one device in ngspice.
 */
static void expect_agreement_with_ngspice(const char *device, const char *elements,
                                          double amplitude, double frequency) {
    write_temporary_file("bridge.net",
                         format_text("drive 1 sine:%g,%g,offset=%g\n1 2\n1 3 4k\n3 2\n2 gnd 1k\n"
                                     "3 gnd\n",
                                     amplitude, frequency, amplitude));
    run_checked("dynode network bridge.net --device %s --steps 100 -o ours.csv", device);
    write_temporary_file(
        "bridge.cir",
        format_text("bridge\n%s\nV1 1 0 sin(%g %g %g)\nX1 1 2 dev\nR1 1 3 4k\nX2 3 2 dev\n"
                    "R2 2 0 1k\nX3 3 0 dev\n.options reltol=1e-6 abstol=1e-15 vntol=1e-9\n"
                    ".control\ntran %g %g 0 %g\nlinearize\nset wr_singlescale\n"
                    "set wr_vecnames\nwrdata theirs.txt v(2) v(3)\nquit\n.endc\n.end\n",
                    elements, amplitude, amplitude, frequency, 0.02 / frequency, 2 / frequency,
                    1e-3 / frequency));
    run_checked("ngspice -b bridge.cir");
    for (int node = 2; node <= 3; node++) {
        double error =
            compute_relative_error(read_column("ours.csv", format_text("v%d", node)), 1,
                                   read_column("theirs.txt", format_text("v(%d)", node)));
        cr_expect_lt(error, 2e-4, "node %d differs by %g", node, error);
    }
}

Test(network, physics_branches_agree_with_ngspice) {
    expect_agreement_with_ngspice(
        "wox:clamp=on",
        ".subckt dev p n\nCw w 0 1\n.ic V(w)=0\n"
        "Bw 0 w I=max(min(1e-3*sinh(8*V(p,n))-V(w)/0.05, 1e7*(1-V(w))), -1e7*V(w))\n"
        "Bi p n I=(1-V(w))*1e-8*(1-exp(-0.5*V(p,n)))+V(w)*1e-5*sinh(4*V(p,n))\n.ends",
        0.8, 5);
}

Test(network, neural_branches_agree_with_their_subcircuits_in_ngspice) {
    run_checked(
        "dynode simulate colloid --wave 'sine:5,0.05 + sine:1,0.31' --dt 0.1 -o data.csv && "
        "dynode fit data.csv -o model.h5 --form state --states 2 --hidden 4 "
        "--readout conductance --iterations 20 --threads 1 && "
        "dynode export model.h5 --to spice --name dev -o dev.sub");
    expect_agreement_with_ngspice("model.h5", ".include dev.sub", 3, 0.1);
    cr_expect(strstr(run_shell("dynode network cube --device model.h5 --drive 1=sine:20,1").err,
                     "so the model extrapolates"));
    cr_expect(strstr(run_shell("dynode reservoir sonds --network cube --device model.h5 --high 30 "
                               "--steps 200 --seeds 1")
                         .err,
                     "so the model extrapolates"));
    run_checked("dynode fit data.csv -o delay.h5 " TINY_FIT);
    expect_dynode_error("network cube --device delay.h5", 1, "state form");
}

Test(network, threads_do_not_change_the_result) {
    const char *run = "dynode network lattice:110x110 --method fixed --steps 3 --record i1,v500";
    run_checked("%s --threads 1 -o one.csv && %s --threads 2 -o two.csv && cmp one.csv two.csv",
                run, run);
}

Test(network, steep_devices_converge_at_discontinuities_and_with_implicit_euler) {
    write_temporary_file("two.net", "drive 1 pulses:10,1ms\n1 2 1k\n2 3 wox\n3 gnd wox\n");
    run_checked("dynode network two.net --steps 160 --record v3,v2_3 -o two.csv");
    cr_expect_lt(
        compute_relative_error(read_column("two.csv", "v2_3"), 1, read_column("two.csv", "v3")),
        1e-6);
    const char *run = "dynode network lattice:3x3 --device alamethicin --record i1";
    run_checked("%s -o exact.csv && %s --method euler --steps 1000 -o euler.csv", run, run);
    cr_expect_lt(
        compute_relative_error(read_column("euler.csv", "i1"), 1, read_column("exact.csv", "i1")),
        0.1);
}

Test(network, divergence_error_names_the_negative_conductance) {
    expect_dynode_error("network lattice:3x3 --device wox --set clamp=off", 1,
                        "negative conductance");
}

Test(network, network_reservoir_classifies_waveforms_better_than_the_control) {
    const char *probes[] = {"voltages", "links"};
    for (int i = 0; i < 2; i++) {
        const json_t *result = run_dynode_json(
            "reservoir waveforms --network lattice:3x3 --probe %s --seeds 1 --threads 1",
            probes[i]);
        cr_expect_gt(get_json_number(json_object_get(result, "test"), "accuracy"), 0.85);
        cr_expect_lt(get_json_number(json_object_get(result, "control"), "accuracy"), 0.7);
    }
}

/* A device that cannot switch is a resistor, but only devices let the solver avoid factorising. */
Test(network, conjugate_gradients_match_a_factorisation) {
    run_checked(
        "dynode network crossbar:64x64 --set V_T=100 --set alpha=1e-30 --duration 1 --steps 1 "
        "--drive w1=1 --drive w9=-0.5 --save devices.net && "
        "sed 's/ d1$/ r=10k/' devices.net > resistors.net");
    const char *const names[] = {"devices", "resistors"};
    for (int i = 0; i < 2; i++) {
        const json_t *run = run_dynode_json(
            "network %s.net --duration 1 --steps 1 --record vb1.64 -o %s.csv", names[i], names[i]);
        cr_expect_eq(get_json_number(run, "factorisations"), i);
    }
    cr_expect_lt(compute_relative_error(read_column("devices.csv", "vb1.64"), 1,
                                        read_column("resistors.csv", "vb1.64")),
                 1e-6);
}

/* Equal devices in series share the voltage, so x relaxes to 0.5 V / 1 V. */
Test(network, devices_may_start_as_open_circuits) {
    write_temporary_file("open.eq", "input v V\noutput I A\nparam G = 1 mS\nstate x = 0\n"
                                    "x' = 10*(abs(v) - x)\nI = G*x*v\n");
    run_dynode_json("network lattice:1x4 --device open.eq --drive 1=1.5 --ground 4 --duration 0.1 "
                    "--steps 1 --record i1 -o i.csv");
    cr_expect_float_eq(read_column("i.csv", "i1").values[1], -0.25e-3 * expm1(-1), 1e-8);
}
