/* test_drive_batch.c: each drive of a batch gives the outputs of a separate simulation. */
#include "dynode/drive_batch.h"
#include "dynode/physics.h"
#include "tests/support/device.h"

#include <math.h>

enum { DRIVE_COUNT = 35, SAMPLE_COUNT = 40 };

static bool cancel_call(void *context, const dn_progress *progress) {
    (void)context, (void)progress;
    return false;
}

Test(drive_batch, matches_separate_simulations_and_can_be_cancelled) {
    DN_SCOPED_MODEL model = NULL;
    ASSERT_OK(dn_physics_create("sefet", NULL, 0, &model, &err));
    static double time[SAMPLE_COUNT], inputs[DRIVE_COUNT][SAMPLE_COUNT],
        outputs[DRIVE_COUNT][SAMPLE_COUNT];
    dn_trace traces[DRIVE_COUNT];
    for (int drive = 0; drive < DRIVE_COUNT; drive++) {
        for (int k = 0; k < SAMPLE_COUNT; k++) {
            time[k] = 0.1 * k + 0.001 * k * k;
            inputs[drive][k] = 2 + sin(0.3 * k + drive);
        }
        traces[drive] = (dn_trace){.length = SAMPLE_COUNT, .time = time, .inputs = {inputs[drive]}};
    }
    const dn_instance_parameters instance = {.time_scale = 2, .gain = 3, .offset = 0.1};
    const double state[] = {0.3, 0.1};
    DN_SCOPED_TRACES(expected);
    const dn_traces stimulus = {{.input_count = 1}, DRIVE_COUNT, traces};
    const dn_simulate_options single = {.initial_state = state, .instance_parameters = &instance};
    ASSERT_OK(dn_simulate(model, &stimulus, &single, &expected, &err));

    const dn_drive_batch batch = {DRIVE_COUNT, SAMPLE_COUNT, time, *inputs};
    dn_drive_batch_options options = {.initial_state = state, .instance_parameters = &instance};
    ASSERT_OK(dn_simulate_batch(model, &batch, &options, *outputs, &err));
    double max_error = 0;
    for (int drive = 0; drive < DRIVE_COUNT; drive++)
        for (int k = 0; k < SAMPLE_COUNT; k++)
            max_error =
                fmax(max_error, fabs(outputs[drive][k] / expected.traces[drive].outputs[0][k] - 1));
    cr_expect_lt(max_error, 1e-3);
    options.progress.update = cancel_call;
    cr_expect_eq(dn_simulate_batch(model, &batch, &options, *outputs, NULL), DN_ERR_CANCELLED);
}
