/* test_fit_command.c: `dynode fit` on good and bad input, and when it is interrupted. */
#include "dynode/trace_io.h"
#include "model/model.h"
#include "tests/support/command.h"
#include "tests/support/device.h"

static void write_trace(void) { write_device_file("good.csv", (trace_options){0}); }
TestSuite(fit_command, .init = write_trace);

Test(fit_command, csv_and_hdf5_give_the_same_model) {
    write_device_file("good.h5", (trace_options){0});
    run_checked("dynode fit good.csv -o a.h5 " TINY_FIT " && dynode fit good.h5 -o b.h5 " TINY_FIT);
    DN_SCOPED_MODEL a = NULL;
    DN_SCOPED_MODEL b = NULL;
    ASSERT_OK(dn_model_load(get_temporary_path("a.h5"), &a, &err));
    ASSERT_OK(dn_model_load(get_temporary_path("b.h5"), &b, &err));
    cr_expect(have_equal_weights(a, b));
    cr_expect_eq(a->info.provenance.data_checksum, b->info.provenance.data_checksum);
}

Test(fit_command, the_seed_decides_the_file) {
    run_checked("for run in 5a 5b 6a; do dynode fit good.csv -o $run.h5 --seed ${run%%?} " TINY_FIT
                " || exit; done; cmp 5a.h5 5b.h5 && ! cmp 5a.h5 6a.h5");
}

Test(fit_command, invalid_traces_fail_and_keep_the_output_file) {
    static const char *const cases[][2] = {
        {":", "bad.csv*empty"},
        {"head -n 1 good.csv", "bad.csv: "},
        {"head -n 99 good.csv; printf 0.2,0.", "bad.csv*line 100"},
        {"sed '50s/[^,]*$/oops/' good.csv", "bad.csv*line 50*oops"},
        {"sed '70s/^[^,]*/0.01/' good.csv", "bad.csv*line 70*time"},
        {"sed '2,$s/[^,]*$/1e-6/' good.csv", "bad.csv*current*constant"},
        {"head -n 6 good.csv", "bad.csv*5 samples*window"},
    };
    const char *output = write_temporary_file("m.h5", "kept");
    expect_dynode_error("fit bad.csv -o m.h5 " TINY_FIT, 1, "bad.csv*No such file");
    for (size_t i = 0; i < DN_ARRAY_LENGTH(cases); i++) {
        run_checked("{ %s; } >bad.csv", cases[i][0]);
        expect_dynode_error("fit bad.csv -o m.h5 " TINY_FIT, 1, cases[i][1]);
    }
    expect_dynode_error("fit good.csv -o m.h5 --window 1000 " TINY_FIT, 1, "good.csv*window");
    expect_dynode_error("fit good.csv -o m.h5 --resume " TINY_FIT, 1, "m.h5: ");
    cr_expect_str_eq(read_text_file(output), "kept");
    cr_expect_str_eq(run_checked("ls"), "bad.csv\ngood.csv\nm.h5\n");
}

Test(fit_command, rejects_an_unusable_output_path) {
    expect_dynode_error("fit good.csv -o good.csv " TINY_FIT, 1, "good.csv*also an input");
    expect_dynode_error("fit good.csv -o absent/m.h5 " TINY_FIT, 1, "absent/m.h5*No such file");
}

Test(fit_command, sigint_saves_a_resumable_model, .timeout = 300) {
    /* The first line of output shows that the fit has begun. `timeout` also signals twice. */
    shell_result stopped = run_shell(
        "mkfifo pipe; dynode fit good.csv -o m.h5 " TINY_FIT " --iterations 1000000 >pipe &\n"
        "{ read -r line; kill -INT $!; kill -INT $!; cat; } <pipe; wait $!");
    cr_assert_eq(stopped.status, 130, "%s", stopped.err);
    const json_t *interrupted = run_dynode_json("inspect m.h5");
    double completed_count = get_json_number(interrupted, "iterations");
    cr_assert_lt(completed_count, 1000000);

    write_device_file("other.csv", (trace_options){.wave = 1});
    expect_dynode_error("fit other.csv -o m.h5 --resume " TINY_FIT, 1, "other.csv*not the traces");
    const json_t *resumed = run_dynode_json(
        "fit good.csv -o m.h5 --resume " TINY_FIT " --iterations %.0f", completed_count + 200);
    cr_expect_eq(get_json_number(resumed, "iterations"), completed_count + 200);
    cr_expect_leq(get_json_number(resumed, "held_out_nrmse"),
                  get_json_number(interrupted, "held_out_nrmse"));
    cr_expect_lt(get_json_number(resumed, "held_out_nrmse"), 0.3);
}

Test(fit_command, resume_recalibrates_a_physics_model, .timeout = 300) {
    run_checked("dynode simulate wox --wave sine:1.2V,2Hz --duration 1 --dt 4e-3 -o wox.csv && "
                "dynode fit wox.csv --physics wox --effort quick -o a.h5 && cp a.h5 b.h5 && "
                "dynode fit wox.csv --physics wox --effort quick -o a.h5 --resume && "
                "dynode fit wox.csv --effort quick -o b.h5 --resume && cmp a.h5 b.h5");
    DN_SCOPED_MODEL calibrated = NULL;
    DN_SCOPED_MODEL neural = NULL;
    DN_SCOPED_TRACES(traces);
    ASSERT_OK(dn_model_load(get_temporary_path("b.h5"), &calibrated, &err));
    cr_expect_str_eq(calibrated->info.structure_name, "wox");
    ASSERT_OK(dn_traces_read(get_temporary_path("wox.csv"), NULL, &traces, &err));
    const dn_fit_options options = {.resume_model = calibrated};
    cr_expect_eq(dn_fit(&traces, &options, &neural, NULL, NULL), DN_ERR_ARG);
}
