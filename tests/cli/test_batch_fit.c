/* test_batch_fit.c: `fit --each`, and its and `reservoir --sweep`'s use of threads and MPI ranks.
 */
#include "datasets/hdf5_io.h"
#include "dynode/batch_fit.h"
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <string.h>

#define FIXED_ARCHITECTURE                                                                         \
    "--form state --readout free --states 1 --hidden 4 --iterations 40 --threads 1"

/* The test device with its current multiplied. */
static void write_device(const char *name, double gain, int wave) {
    DN_SCOPED_TRACES(set);
    append_device_trace(&set, (trace_options){.wave = wave});
    for (size_t k = 0; k < set.traces->length; k++)
        set.traces->outputs[0][k] *= gain;
    ASSERT_OK(dn_traces_write(get_temporary_path(name), &set, false, &err));
}

static void write_wafer(void) {
    run_checked("mkdir wafer");
    write_device("wafer/d1.csv", 1, 0);
    write_device("wafer/d2.csv", 0.8, 1);
    write_device("wafer/d10.csv", 1.2, 2);
}
TestSuite(batch_fit, .init = write_wafer, .timeout = 300);

static const json_t *get_array_item(const json_t *result, const char *key, size_t index) {
    return json_array_get(json_object_get(result, key), index);
}

Test(batch_fit, statistics_match_the_simulated_variation) {
    const json_t *result = run_dynode_json("fit --each wafer -o models " FIXED_ARCHITECTURE);
    static const double gains[] = {1, 0.8, 1.2};
    for (size_t i = 0; i < 3; i++)
        cr_expect_float_eq(get_json_number(get_array_item(result, "devices", i), "gain"), gains[i],
                           0.02);
    cr_expect_str_eq(get_json_string(get_array_item(result, "spread", 3), "name"), "gain");
    cr_expect_float_eq(get_json_number(get_array_item(result, "spread", 3), "deviation"), 0.2,
                       0.02);
    cr_expect_str_eq(run_checked("cut -d, -f1,2 models/summary.csv"),
                     "device,status\nd1,ok\nd2,ok\nd10,ok\n");
    run_checked("grep ^gain,3, models/spread.csv");
    run_checked("dynode fit wafer/d2.csv -o alone.h5 " FIXED_ARCHITECTURE
                " && cmp alone.h5 models/d2.h5");
}

Test(batch_fit, an_invalid_file_fails_alone_and_its_name_is_escaped) {
    write_temporary_file("wafer/=1+1.csv", "time (s),voltage (V),current (A)\n0,1,oops\n");
    expect_dynode_error("fit --each wafer wafer/absent.csv -o models " FIXED_ARCHITECTURE, 1,
                        "absent*No such file");
    cr_expect_str_eq(run_checked("cut -d, -f1,2 models/summary.csv"),
                     "device,status\n'=1+1,failed\nd1,ok\nd2,ok\nd10,ok\nabsent,failed\n");
}

Test(batch_fit, an_option_that_every_device_rejects_is_a_usage_error) {
    expect_dynode_error("fit --each wafer -o models --physics nonsense", 2, "no physics model");
    expect_dynode_error("fit wafer/d1.csv -o m.h5 --depth 1", 2, "--depth belongs to --each");
}

Test(batch_fit, outputs_never_replace_inputs_or_each_other) {
    expect_dynode_error("fit --each wafer/d1.csv -o wafer " FIXED_ARCHITECTURE, 1,
                        "wafer: *contains the input");
    run_checked("mkdir other && cp wafer/d1.csv other && cp wafer/d1.csv other/d1.txt && "
                "dynode fit --each wafer/d1.csv other -o models " FIXED_ARCHITECTURE);
    cr_expect_str_eq(run_checked("cd models && LC_ALL=C ls *.h5"),
                     "other-d1-2.h5\nother-d1.h5\nwafer-d1.h5\n");
}

Test(batch_fit, a_rerun_fits_only_what_has_changed) {
    run_checked("dynode fit --each wafer -o models " FIXED_ARCHITECTURE);
    write_device("wafer/d2.csv", 0.7, 1);
    run_checked("echo damaged >models/d10.h5");
    const json_t *result = run_dynode_json("fit --each wafer -o models " FIXED_ARCHITECTURE);
    cr_expect_eq(get_json_number(result, "kept"), 1);
    cr_expect_float_eq(get_json_number(get_array_item(result, "devices", 1), "gain"), 0.7, 0.02);
    cr_expect_eq(
        get_json_number(run_dynode_json("fit --each wafer -o models --seed 1 " FIXED_ARCHITECTURE),
                        "kept"),
        0);
}

Test(batch_fit, a_killed_run_is_resumed_to_the_same_files) {
    /* The run waits at the second file, a pipe, until it is killed. */
    run_checked("dynode fit --each wafer -o whole " FIXED_ARCHITECTURE
                "; mv wafer/d2.csv .; mkfifo wafer/d2.csv; "
                "dynode fit --each wafer -o resumed " FIXED_ARCHITECTURE " & "
                "exec 3>wafer/d2.csv; kill -KILL $!; wait; mv d2.csv wafer");
    const json_t *result = run_dynode_json("fit --each wafer -o resumed " FIXED_ARCHITECTURE);
    cr_expect_eq(get_json_number(result, "kept"), 1);
    cr_expect_eq(get_json_number(result, "fitted"), 2);
    run_checked("diff -r whole resumed");
}

static dn_status write_groups(hid_t file, const void *context, dn_error *err) {
    static const char *const names[] = {"lot", "lot/die 1", "lot/die 1 aged", "lot/short", "notes"};
    static const size_t lengths[] = {0, 400, 300, 3, 1};
    const dn_trace *trace = context;
    for (size_t i = 0; i < 5; i++) {
        DN_SCOPED_HID group = H5I_INVALID_HID;
        dn_status status = dn_hdf5_create_group(file, names[i], &group, err);
        const double *const columns[] = {trace->time, trace->inputs[0], trace->outputs[0]};
        for (size_t c = 0; c < 3 && lengths[i] && status == DN_OK; c++)
            status = dn_hdf5_write_array(group, (const char *[]){"time", "voltage", "current"}[c],
                                         H5T_NATIVE_DOUBLE, columns[c], lengths[i], err);
        if (status != DN_OK)
            return status;
    }
    return DN_OK;
}

Test(batch_fit, each_group_with_arrays_is_a_device) {
    DN_SCOPED_TRACES(set);
    append_device_trace(&set, (trace_options){0});
    ASSERT_OK(dn_hdf5_write_file(get_temporary_path("w.h5"), write_groups, set.traces, &err));
    expect_dynode_error("fit --each w.h5 -o models " FIXED_ARCHITECTURE, 1, "w-lot-short failed");
    cr_expect_str_eq(run_checked("cut -d, -f1,2 models/summary.csv"),
                     "device,status\nw-lot-die 1,ok\nw-lot-die 1 aged,ok\nw-lot-short,failed\n");
    run_checked("dynode inspect 'models/w-lot-die 1.h5' | grep ' 400 samples'");
    run_shell("dynode fit --each w.h5 --depth 0 -o whole " FIXED_ARCHITECTURE);
    cr_expect_str_eq(run_checked("cut -d, -f1 whole/summary.csv"), "device\nw\n");
}

/* Opening the link's target, a named pipe without a writer, would block. */
static dn_status write_linked_groups(hid_t file, const void *context, dn_error *err) {
    H5Lcreate_external(get_temporary_path("pipe"), "/", file, "elsewhere", H5P_DEFAULT,
                       H5P_DEFAULT);
    H5Lcreate_soft("/elsewhere/current", file, "shortcut", H5P_DEFAULT, H5P_DEFAULT);
    return write_groups(file, context, err);
}

Test(batch_fit, damaged_files_and_external_links_do_not_end_a_batch, .timeout = 300) {
    DN_SCOPED_TRACES(set);
    append_device_trace(&set, (trace_options){0});
    run_checked("mkfifo pipe && mkdir lab");
    ASSERT_OK(
        dn_hdf5_write_file(get_temporary_path("lab/w.h5"), write_linked_groups, set.traces, &err));
    run_checked("head -c 100 lab/w.h5 >lab/a.h5 && seq 20000 >>lab/a.h5");
    expect_dynode_error("fit --each lab -o models " FIXED_ARCHITECTURE, 1, "a failed");
    cr_expect_str_eq(run_checked("cut -d, -f2 models/summary.csv"),
                     "status\nfailed\nok\nok\nfailed\n");
    expect_dynode_error("fit --each lab/w.h5 --table /elsewhere/a -o none " FIXED_ARCHITECTURE, 1,
                        "w failed");
}

Test(batch_fit, physics_fits_give_the_spread_of_their_parameters) {
    run_checked("mkdir cells && for tau in 40 50 60; do dynode simulate wox --set tau=${tau}ms "
                "--wave sine:1.5V,5Hz,cycles=1 --dt 2ms -o cells/$tau.csv || exit; done");
    const json_t *result =
        run_dynode_json("fit --each cells -o models --physics wox --effort quick");
    for (size_t i = 0; i < 3; i++)
        cr_expect_float_eq(get_json_number(get_array_item(result, "devices", i), "tau"),
                           0.04 + 0.01 * (double)i, 0.002);
}

Test(batch_fit, an_edited_equation_file_is_fitted_again) {
    run_checked("mkdir diodes && dynode simulate diode --wave sine:0.6V,5Hz,cycles=1 --dt 2ms "
                "-o diodes/a.csv && dynode inspect diode --equations >own.eq");
    const char *command = "fit --each diodes -o models --physics own.eq --effort quick";
    cr_expect_eq(get_json_number(run_dynode_json("%s", command), "fitted"), 1);
    cr_expect_eq(get_json_number(run_dynode_json("%s", command), "kept"), 1);
    run_checked("sed -i 's/^summary .*/& edited/' own.eq && grep edited own.eq");
    cr_expect_eq(get_json_number(run_dynode_json("%s", command), "fitted"), 1);
}

/* Two ranks on this machine. Open MPI leaks, and is not meant to be run by root. */
static const char *get_mpirun_prefix(void) {
#ifndef DN_MPIEXEC
    cr_skip_test("skipped: built without MPI");
    return NULL;
#else
    return format_text(
        "%s env ASAN_OPTIONS=detect_leaks=0 " DN_MPIEXEC " -n 2 --host localhost:2 "
        "--bind-to none --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo",
        get_unprivileged_prefix());
#endif
}

Test(batch_fit, threads_and_ranks_give_the_same_models) {
    const char *mpirun = get_mpirun_prefix();
    run_checked("dynode fit --each wafer -o m --json " FIXED_ARCHITECTURE
                " >one.json && mv m one && "
                "dynode fit --each wafer -o m " FIXED_ARCHITECTURE
                " --threads 2 && diff -r m one && rm -r m");
    run_checked("%s dynode fit --each wafer -o m --json " FIXED_ARCHITECTURE
                " | cmp - one.json && diff -r m one",
                mpirun);
}

Test(batch_fit, ranks_give_the_same_population) {
    const char *mpirun = get_mpirun_prefix();
    write_device("wafer/d3.csv", 0.9, 3);
    run_checked("dynode fit --population wafer -o one.h5 " FIXED_ARCHITECTURE);
    const char *output = run_checked(
        "%s dynode fit --population wafer -o two.h5 " FIXED_ARCHITECTURE " && cmp one.h5 two.h5",
        mpirun);
    const char *summary = strstr(output, "Population");
    cr_assert(summary && !strstr(summary + 1, "Population"), "%s", output);
    cr_expect_neq(
        run_shell("%s dynode fit --population wafer -o absent/m.h5 " FIXED_ARCHITECTURE, mpirun)
            .status,
        0);
}

#define SWEEP                                                                                      \
    "dynode reservoir sonds --device sefet --nodes 3 --steps 200 --seeds 2 --json --sweep "

Test(batch_fit, ranks_give_the_same_sweep) {
    const char *mpirun = get_mpirun_prefix();
    run_checked(SWEEP "duty=0.3:0.9:5 -o one.csv --threads 1 >one.json");
    run_checked("%s " SWEEP "duty=0.3:0.9:5 -o two.csv | cmp - one.json && cmp one.csv two.csv",
                mpirun);
}

Test(batch_fit, a_failure_on_one_rank_ends_all_with_its_message) {
    const shell_result result = run_shell("%s " SWEEP "duty=0.5,7", get_mpirun_prefix());
    cr_expect_neq(result.status, 0);
    const char *message = strstr(result.err, "dynode reservoir: ");
    cr_assert(message && strstr(message, "duty"), "%s", result.err);
    cr_expect_null(strstr(message + 1, "dynode reservoir: "));
}

Test(batch_fit, the_library_fits_a_stride_of_devices_and_matches_the_command) {
    const char *directory = get_temporary_path("wafer");
    const dn_fit_options fit = {DN_STRUCTURE_STATE,    .readout = DN_READOUT_FREE,
                                .state_count = 1,      .hidden_widths = {4},
                                .iteration_count = 40, .thread_count = 1};
    const dn_batch_options options = {get_temporary_path("library"), .fit = &fit};
    dn_batch *batch;
    ASSERT_OK(dn_batch_create(&directory, 1, &options, &batch, &err));
    ASSERT_OK(dn_batch_fit_devices(batch, 0, 2, NULL, &err));
    cr_expect_eq(batch->outcomes[1].status, DN_BATCH_PENDING);
    cr_expect_eq(dn_batch_summarize(batch, NULL, NULL), DN_ERR_ARG);
    ASSERT_OK(dn_batch_fit_devices(batch, 1, 2, NULL, &err));
    cr_expect_eq(dn_batch_count_devices(batch, DN_BATCH_FITTED), 3);
    ASSERT_OK(dn_batch_summarize(batch, NULL, &err));
    ASSERT_OK(dn_batch_write_tables(batch, &err));
    dn_batch_destroy(batch);
    run_checked("dynode fit --each wafer -o command " FIXED_ARCHITECTURE
                " && cmp library/spread.csv command/spread.csv");
}
