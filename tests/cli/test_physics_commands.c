/* test_physics_commands.c: the commands that take a physics model or a waveform. */
#include "tests/support/command.h"

#include <criterion/criterion.h>
#include <string.h>

#define SWEEPS "--wave 'triangle:5V,50mHz,2 + sine:0.5,0.3' --dt 100ms"

Test(physics_commands, inspect_gives_units_and_provenance) {
    const json_t *parameters =
        json_object_get(run_dynode_json("inspect pedot --set k1=20m"), "parameters");
    cr_expect_str_eq(get_json_string(json_array_get(parameters, 0), "status"), "set");
    cr_expect_str_eq(get_json_string(json_array_get(parameters, 3), "status"), "published");
    cr_expect_str_eq(get_json_string(json_array_get(parameters, 3), "unit"), "Ohm");
}

Test(physics_commands, a_saved_waveform_reproduces_the_response) {
    run_checked("dynode simulate --wave training:-5,5,1s,4s -o wave.csv && "
                "dynode simulate colloid --wave training:-5,5,1s,4s -o out.csv && "
                "dynode simulate colloid --drive wave.csv -o again.csv");
    cr_expect_str_eq(run_checked("head -n 1 wave.csv"), "time (s),voltage (V)\n");
    cr_expect_lt(get_json_number(run_dynode_json("eval colloid out.csv"), "nrmse"), 1e-3);
    cr_expect_lt(get_json_number(run_dynode_json("eval colloid again.csv"), "nrmse"), 1e-3);
}

Test(physics_commands, noise_is_a_fraction_of_the_standard_deviation) {
    run_checked("dynode simulate sefet --wave random:0,3,100ms,1000 --noise 2%% -o out.csv");
    cr_expect_float_eq(
        get_json_number(run_dynode_json("eval sefet out.csv --between hold"), "nrmse"), 0.02, 1e-3);
}

Test(physics_commands, pull_in_is_reported) {
    const shell_result result =
        run_shell("dynode simulate memcapacitor --wave constant:0.4,10s -o out.csv");
    cr_expect(result.status == 0 && strstr(result.err, "pulled in"), "%s", result.err);
}

Test(physics_commands, every_command_accepts_a_calibrated_model) {
    run_checked("dynode simulate colloid --set tau=2s " SWEEPS " --noise 0.5%% -o data.csv && "
                "dynode fit data.csv --physics colloid --effort quick --threads 1 -o m.h5 && "
                "dynode export m.h5 --to c -o m.h && dynode characterize m.h5 -o tables && "
                "dynode simulate m.h5 --wave pulses:4.5,1s -o pulses.csv");
    cr_expect_lt(
        get_json_number(run_dynode_json("eval colloid --set tau=2s pulses.csv --between hold"),
                        "nrmse"),
        0.01);
    cr_expect_str_eq(run_checked("head -n 1 tables/loops.csv"),
                     "frequency (Hz),time (s),voltage (V),current (A),charge (C)\n");
}

Test(physics_commands, compare_ranks_the_true_model_first_on_test_samples) {
    run_checked("dynode simulate colloid " SWEEPS " --noise 0.5%% -o data.csv");
    const json_t *result = run_dynode_json(
        "compare data.csv --models threshold,state,colloid --effort quick --threads 1");
    const json_t *best = json_array_get(json_object_get(result, "models"), 0);
    cr_expect_eq(json_array_size(json_object_get(result, "models")), 3);
    cr_expect_str_eq(get_json_string(best, "name"), "colloid");
    cr_expect_eq(get_json_number(best, "parameter_count"), 7);
    cr_expect_gt(get_json_number(result, "ratio"), 1);

    /* Corrupting the test quarter must not change the fitted model. */
    run_checked("awk -F, -v OFS=, 'NR > 302 { $3 *= 2 } 1' data.csv >corrupted.csv");
    const char *command = "dynode compare $f.csv --models colloid --effort quick --threads 1 -o "
                          "m.h5 >/dev/null && dynode inspect m.h5 | grep G_on";
    const char *lines[2];
    for (int i = 0; i < 2; i++)
        lines[i] = run_checked("f=%s; %s", i ? "corrupted" : "data", command);
    cr_expect_str_eq(lines[0], lines[1]);
}

Test(physics_commands, errors_name_the_invalid_argument) {
    run_checked("dynode simulate memcapacitor --wave sine:0.2,1 -o cv.csv");
    expect_dynode_error("simulate nanowire --wave sine:1,1 -o o.csv", 2,
                        "nanowire*memcapacitor, wox");
    expect_dynode_error("inspect memristor", 2, "memristor*memcapacitor, wox");
    expect_dynode_error("simulate wox -o o.csv", 2, "--drive*--wave");
    expect_dynode_error("simulate wox --wave sine:1,1 --dt 1p -o o.csv", 2, "samples");
    expect_dynode_error("simulate wox --wave sine:1,1 --tolerance 1 -o o.csv", 2,
                        "tolerance*1e-13");
    expect_dynode_error("simulate wox --set lambda=1e300 --wave sine:9,1 -o o.csv", 1,
                        "t = * s, where w = ");
    expect_dynode_error("fit cv.csv --physics wox -o m.h5", 1, "wox cannot give*in F");
    expect_dynode_error("fit cv.csv --physics memcapacitor --fix R1 -o m.h5", 2, "R1*k_ew");
    expect_dynode_error("fit cv.csv --physics memcapacitor --hidden 8 -o m.h5", 2, "surrogate");
    expect_dynode_error("compare cv.csv --models lstm", 2, "lstm*state, delay, memcapacitor");
    expect_dynode_error("characterize wox --range 1,0", 2, "LOW,HIGH");
}

#define CALIBRATE "fit data.csv --effort quick --threads 1 -o m.h5"
#define COLLOID " --physics colloid --set tau=9s,n=0.11 --fix n"
enum { K_INDEX = 0, TAU_INDEX = 1, N_INDEX = 4 };

static const json_t *calibrate_colloid(void) {
    run_checked("dynode simulate colloid --set tau=2s " SWEEPS " --noise 0.5%% -o data.csv");
    return run_dynode_json(CALIBRATE COLLOID);
}

static const json_t *get_parameter(const json_t *result, size_t index) {
    return json_array_get(json_object_get(result, "parameters"), index);
}

Test(physics_commands, an_override_keeps_the_provenance_and_the_other_standard_errors) {
    const json_t *fitted = calibrate_colloid();
    const json_t *changed = run_dynode_json("inspect m.h5 --set tau=3s");
    cr_expect_str_eq(get_json_string(changed, "data_checksum"),
                     get_json_string(fitted, "data_checksum"));
    cr_expect(json_equal(get_parameter(changed, K_INDEX), get_parameter(fitted, K_INDEX)));
    cr_expect_str_eq(get_json_string(get_parameter(changed, TAU_INDEX), "status"), "set");
    cr_expect(json_is_null(json_object_get(get_parameter(changed, TAU_INDEX), "standard_error")));
    cr_expect_not(json_is_number(json_object_get(changed, "held_out_nrmse")));
    cr_expect_eq(get_json_number(run_dynode_json("inspect m.h5 --set x=0.5"), "held_out_nrmse"),
                 get_json_number(fitted, "held_out_nrmse"));
    run_checked("dynode export m.h5 --set tau=3s --to c -o m.h && dynode characterize m.h5 --set "
                "tau=3s -o tables");
}

Test(physics_commands, a_calibrated_file_resumes_as_a_calibration) {
    const json_t *previous = calibrate_colloid();
    const char *const options[] = {COLLOID, ""};
    for (size_t i = 0; i < 2; i++) {
        const json_t *resumed = run_dynode_json(CALIBRATE "%s --resume", options[i]);
        cr_expect_gt(get_json_number(resumed, "iterations"),
                     get_json_number(previous, "iterations"));
        cr_expect_lt(get_json_number(resumed, "held_out_nrmse"),
                     1.2 * get_json_number(previous, "held_out_nrmse"));
        cr_expect_float_eq(get_json_number(get_parameter(resumed, TAU_INDEX), "value"), 2, 0.1);
        cr_expect(json_equal(get_parameter(resumed, N_INDEX), get_parameter(previous, N_INDEX)));
        cr_expect(json_equal(json_object_get(run_dynode_json("inspect m.h5"), "parameters"),
                             json_object_get(resumed, "parameters")));
        /* Retraining the weights as a surrogate would leave the printed estimate unchanged. */
        cr_expect_not(
            json_equal(get_parameter(resumed, TAU_INDEX), get_parameter(previous, TAU_INDEX)));
        previous = resumed;
    }
    expect_dynode_error(CALIBRATE " --physics wox --resume", 2, "colloid*wox");
    run_checked("sed -i '$d' data.csv");
    expect_dynode_error(CALIBRATE " --resume", 1, "data.csv");
}

Test(physics_commands, a_printed_equation_file_works_wherever_its_model_does) {
    run_checked("dynode inspect colloid --set tau=2s --equations >my.eq && "
                "dynode simulate my.eq " SWEEPS " --noise 0.5%% -o data.csv && "
                "dynode export my.eq --to c -o my.h && dynode characterize my.eq -o tables && "
                "dynode network lattice:2x2 --device my.eq -o network.csv && "
                "dynode fit data.csv --physics my.eq:tau=9s --effort quick --threads 1 -o m.h5 && "
                "rm my.eq");
    cr_expect_lt(get_json_number(run_dynode_json("eval colloid --set tau=2s data.csv"), "nrmse"),
                 0.006);
    cr_expect_float_eq(
        get_json_number(get_parameter(run_dynode_json(CALIBRATE " --resume"), TAU_INDEX), "value"),
        2, 0.1);
    expect_dynode_error("simulate my.eq --wave sine:1,1 -o o.csv", 1, "my.eq: cannot open");
    expect_dynode_error("fit data.csv --hybrid -o h.h5", 2, "--hybrid belongs to --physics");
}

Test(physics_commands, compare_includes_equation_files_and_their_hybrid) {
    run_checked(
        "dynode simulate mms --wave 'triangle:0.5,100,2' --dt 0.1ms --noise 0.5%% -o data.csv && "
        "dynode inspect mms --equations | sed 's|^switches = v|switches = sinh(4*v)/4|' >wrong.eq");
    const json_t *models = json_object_get(
        run_dynode_json(
            "compare data.csv --models wrong.eq:R_s=0,hybrid --effort quick --threads 1"),
        "models");
    const json_t *hybrid = json_array_get(models, 0), *equations = json_array_get(models, 1);
    cr_expect_str_eq(get_json_string(hybrid, "kind"), "hybrid");
    cr_expect_str_eq(get_json_string(hybrid, "physics_model"), "wrong.eq");
    cr_expect_str_eq(get_json_string(hybrid, "passivity"), "passive");
    cr_expect_lt(get_json_number(hybrid, "nrmse"), 0.4 * get_json_number(equations, "nrmse"));
}
