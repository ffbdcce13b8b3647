/* verify.c: running a reservoir's header on this machine and on an emulated Cortex-M4. */
#include "base/subprocess.h"
#include "codegen/c_source.h"
#include "dynode/error.h"
#include "dynode/util/atomic_file.h"
#include "export/identifiers.h"
#include "export/verify/c_commands.h"

#include "reservoir/studies/result.h"

#include <math.h>
#include <string.h>

enum { STEP_COUNT = 200 };
static const double min_tolerance = 1e-4, max_tolerance = 0.05; /* of the peak output */

static const char testbench_text[] = {
#include "reservoir/export/testbench.inc.bytes"
};

static const char startup_text[] = {
#include "export/verify/cortex_m4_startup.inc.bytes"
};

typedef struct {
    char name[DN_EXPORT_NAME_SIZE];
    dn_task_dataset dataset; /* its targets are the library's predictions without read noise */
    double peak, tolerance;
} testbench;

static dn_status predict_outputs(const dn_trained_reservoir *trained,
                                 const dn_task_dataset *dataset, bool has_noise, double *outputs,
                                 dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    dn_reservoir reservoir = trained->reservoir;
    dn_feature_matrix features;
    dn_reservoir_set_hyperparameter(&reservoir, DN_HYPERPARAMETER_READ_NOISE,
                                    has_noise ? DN_DEFAULT_READ_NOISE : 0);
    DN_TRY(dn_compute_reservoir_features(
        &(dn_reservoir_realization){&reservoir, trained->input_ranges, trained->seed}, dataset, 0,
        NULL, &scratch, &features, err));
    dn_linear_readout_predict(&trained->readout, dataset, &features, outputs);
    return DN_OK;
}

/* The readout amplifies rounding and integration errors as it does noise, so the tolerance is the
 * largest effect of the default read noise. */
static dn_status prepare_testbench(const dn_trained_reservoir *trained, dn_arena *arena,
                                   testbench *out, dn_error *err) {
    const size_t channel_count = trained->task->dataset.channel_count,
                 output_count = trained->task->dataset.output_count;
    const dn_input_sequence sequence = {STEP_COUNT, 0,
                                        DN_NEW(arena, double, STEP_COUNT *channel_count)};
    out->dataset =
        (dn_task_dataset){.predicts_increments = trained->task->options.is_closed_loop,
                          .channel_count = channel_count,
                          .output_count = output_count,
                          .sequence_count = 1,
                          .row_count = STEP_COUNT,
                          .sequences = dn_arena_copy(arena, &sequence, 1, sizeof sequence),
                          .targets = DN_NEW(arena, double, STEP_COUNT *output_count)};
    double *noisy = DN_NEW(arena, double, STEP_COUNT *output_count), max_difference = 0;
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t step = 0; step < STEP_COUNT; step++)
        for (size_t c = 0; c < channel_count; c++) {
            const dn_value_range range = trained->input_ranges[c];
            const double phase = (double)step * (0.11 + 0.04 * (double)c);
            sequence.inputs[step * channel_count + c] =
                range.minimum + (range.maximum - range.minimum) *
                                    (0.5 + 0.35 * sin(phase) + 0.1 * sin(2.7 * phase));
        }
    DN_TRY(predict_outputs(trained, &out->dataset, false, out->dataset.targets, err));
    DN_TRY(predict_outputs(trained, &out->dataset, true, noisy, err));
    out->peak = 1e-30;
    for (size_t i = 0; i < STEP_COUNT * output_count; i++) {
        out->peak = fmax(out->peak, fabs(out->dataset.targets[i]));
        max_difference = fmax(max_difference, fabs(noisy[i] - out->dataset.targets[i]));
    }
    out->tolerance = fmin(max_tolerance, fmax(min_tolerance, max_difference / out->peak));
    return DN_OK;
}

static dn_status write_testbench(FILE *stream, const void *context, dn_error *err) {
    (void)err;
    const testbench *bench = context;
    const dn_c_writer writer = {stream, bench->name};
    fputs("#include \"reservoir\"\n#include <math.h>\n#include <stdio.h>\n", stream);
    dn_c_write_constants(&writer, "test_inputs", bench->dataset.sequences->inputs,
                         STEP_COUNT * bench->dataset.channel_count);
    dn_c_write_constants(&writer, "expected_outputs", bench->dataset.targets,
                         STEP_COUNT * bench->dataset.output_count);
    dn_c_write_constants(&writer, "peak_output", &bench->peak, 1);
    dn_c_write_text(&writer, testbench_text);
    return DN_OK;
}

static dn_status run_testbench(dn_temporary_directory *directory, bool on_cortex_m4,
                               double tolerance, dn_verification_run *run, dn_error *err) {
    static const char marker[] = "deviation ";
    dn_subprocess_result process;
    *run = (dn_verification_run){on_cortex_m4 ? "C on an emulated Cortex-M4" : "C on this machine",
                                 "output",
                                 DN_VERIFICATION_TOOL_FAILED,
                                 NAN,
                                 NAN,
                                 tolerance};
    DN_TRY(dn_run_subprocess(directory, on_cortex_m4 ? DN_CORTEX_M4_COMMAND : DN_HOST_COMMAND,
                             &process, err));
    const char *report = strstr(process.output, marker);
    if (process.command_not_found) {
        run->status = DN_VERIFICATION_SKIPPED;
        snprintf(run->detail, sizeof run->detail, "needs %s",
                 on_cortex_m4 ? "arm-none-eabi-gcc with newlib, and qemu-system-arm"
                              : "a C compiler");
    } else if (!process.succeeded || !report) {
        snprintf(run->detail, sizeof run->detail, "%s", process.output);
    } else {
        run->deviation = run->refined_deviation =
            1e-9 * (double)strtol(report + strlen(marker), NULL, 10);
        run->status =
            run->deviation <= tolerance ? DN_VERIFICATION_PASSED : DN_VERIFICATION_MISMATCH;
    }
    return DN_OK;
}

dn_status dn_trained_reservoir_verify_export(const dn_trained_reservoir *trained,
                                             const dn_export_options *options, const char *path,
                                             dn_export_verification *out, dn_error *err) {
    DN_SCOPED_TEMPORARY_DIRECTORY(directory);
    testbench bench;
    *out = (dn_export_verification){.run_count = 2};
    DN_TRY(dn_select_export_name(options, path, bench.name, err));
    DN_TRY(dn_temporary_directory_create(&directory, err));
    DN_TRY(dn_temporary_directory_link_file(&directory, path, "reservoir", err));
    DN_TRY(prepare_testbench(trained, &directory.arena, &bench, err));
    DN_TRY(dn_write_atomically(dn_temporary_directory_get_path(&directory, "bench.c"),
                               write_testbench, &bench, err));
    DN_TRY(dn_write_bytes(dn_temporary_directory_get_path(&directory, "startup.c"), startup_text,
                          strlen(startup_text), err));
    for (size_t i = 0; i < out->run_count; i++) {
        DN_TRY(run_testbench(&directory, i == 1, bench.tolerance, &out->runs[i], err));
        if (out->runs[i].status > out->status && out->runs[0].status != DN_VERIFICATION_SKIPPED)
            out->status = out->runs[i].status;
    }
    return DN_OK;
}
