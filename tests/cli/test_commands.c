/* test_commands.c: the commands that use a model, and mistakes on the command line. */
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <string.h>

static const dn_model *model;

static void write_files(void) {
    model = fit_tiny_model();
    ASSERT_OK(dn_model_save(model, get_temporary_path("m.h5"), &err));
    write_device_file("unseen.csv", (trace_options){.wave = 9});
}
TestSuite(commands, .init = write_files);

Test(commands, eval_reports_the_error_of_a_free_run) {
    const json_t *result = run_dynode_json("eval m.h5 unseen.csv --warmup 0");
    cr_expect_float_eq(get_json_number(result, "nrmse"), compute_test_error(model), 1e-12);
    cr_expect_eq(get_json_number(run_dynode_json("eval m.h5 unseen.csv --warmup 50"), "samples"),
                 350);
}

Test(commands, simulate_needs_only_the_inputs_and_writes_what_eval_scores) {
    run_checked("cut -d, -f1,2 unseen.csv >drive.csv && "
                "dynode simulate m.h5 --drive drive.csv -o out.csv");
    cr_expect_str_eq(run_checked("head -n 1 out.csv"), "time (s),voltage (V),current (A)\n");
    cr_expect_eq(get_json_number(run_dynode_json("eval m.h5 out.csv --warmup 0"), "rmse"), 0);
}

Test(commands, inspect_tells_models_from_traces) {
    cr_expect_str_eq(get_json_string(run_dynode_json("inspect unseen.csv"), "kind"), "traces");
    const json_t *result = run_dynode_json("inspect m.h5");
    cr_expect_str_eq(get_json_string(result, "kind"), "model");
    cr_expect_str_eq(get_json_string(result, "form"), "delay");
}

Test(commands, export_passes_on_the_name_and_precision) {
    run_checked("dynode export m.h5 --to c -o dev.h --name fet --precision double");
    cr_expect(strstr(read_text_file(get_temporary_path("dev.h")), "#define FET_FLOAT 0\n"));
}

Test(commands, a_drive_that_does_not_suit_leaves_the_output) {
    const char *output = write_temporary_file("out.csv", "kept");
    write_temporary_file("long.csv", "time (s),voltage (V)\n0,0\n1e9,1\n");
    expect_dynode_error("simulate m.h5 --drive long.csv -o out.csv", 1, "long.csv*unit of time");
    expect_dynode_error("simulate m.h5 --drive unseen.csv --warmup 999 -o out.csv", 1,
                        "unseen.csv*warm-up");
    expect_dynode_error("simulate m.h5 --drive unseen.csv --state 1 -o out.csv", 2, "2 states");
    cr_expect_str_eq(read_text_file(output), "kept");
}

Test(usage, mistakes_exit_with_2) {
    expect_dynode_error("fitt", 2, "no command 'fitt'");
    expect_dynode_error("fit a.csv", 2, "-o*is required");
    expect_dynode_error("fit a.csv -o m.h5 --nonsense", 2, "--nonsense");
    expect_dynode_error("fit a.csv -o m.h5 --delays 1.5", 2, "--delays*whole number");
    expect_dynode_error("fit a.csv -o m.h5 --hidden 8,0", 2, "--hidden*8,0");
    expect_dynode_error("fit a.csv -o m.h5 --form del", 2, "--form*delay*del");
    expect_dynode_error("eval m.h5", 2, "too few arguments");
}
