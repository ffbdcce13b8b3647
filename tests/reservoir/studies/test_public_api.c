/* test_public_api.c: the reservoir API's defaults, caveats and cancellation. */
#include "dynode/physics.h"
#include "dynode/reservoir.h"
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <math.h>

static dn_task *task;
static dn_model *model;
static dn_network *network;
static dn_reservoir *reservoir;
static dn_reservoir_result *result;

static void create_reservoir(dn_reservoir_options options) {
    ASSERT_OK(dn_task_create(&(dn_task_options){DN_TASK_SONDS, .step_count = 200}, &task, &err));
    ASSERT_OK(dn_physics_create("wox", NULL, 0, &model, &err));
    options.models[0] = options.network ? NULL : model;
    ASSERT_OK(dn_reservoir_create(&options, task, &reservoir, &err));
}

static bool cancel_at_once(void *context, const dn_progress *progress) {
    (void)context;
    (void)progress;
    return false;
}

static bool cancel_after_one_trial(void *context, const dn_progress *progress) {
    (void)context;
    return progress->fraction == 0;
}

Test(reservoir_api, gives_the_same_scores_as_the_command) {
    create_reservoir((dn_reservoir_options){.duty_cycle = {true, 0.5}});
    ASSERT_OK(dn_reservoir_evaluate(reservoir, task, &(dn_reservoir_evaluation_options){0}, &result,
                                    &err));
    const json_t *json = run_dynode_json("reservoir sonds --steps 200 --device wox --duty 0.5");
    cr_expect_eq(result->primary_metric, DN_METRIC_PE);
    cr_expect_float_eq(result->test.mean[DN_METRIC_PE] /
                           get_json_number(json_object_get(json, "test"), "pe"),
                       1, 1e-9);
    cr_expect_eq(result->caveat != DN_CAVEAT_NONE, json_object_get(json, "caveat") != NULL);
}

Test(reservoir_api, a_noisy_reservoir_has_no_gain_over_the_control) {
    create_reservoir((dn_reservoir_options){.read_noise = {true, 1}});
    ASSERT_OK(dn_reservoir_evaluate(reservoir, task, &(dn_reservoir_evaluation_options){0}, &result,
                                    &err));
    cr_expect_eq(result->caveat, DN_CAVEAT_NO_GAIN_OVER_CONTROL);
}

static void expect_cancellation(void) {
    const dn_reservoir_evaluation_options options = {.progress.update = cancel_at_once};
    cr_expect_eq(dn_reservoir_evaluate(reservoir, task, &options, &result, NULL), DN_ERR_CANCELLED);
    cr_expect_null(result);
    const dn_sweep sweep = {
        reservoir, task, options, 1, {{DN_HYPERPARAMETER_DUTY, 2, (double[]){0.5, 1}}}};
    dn_sweep_point points[2];
    cr_expect_eq(dn_sweep_run(&sweep, 0, 1, points, NULL), DN_ERR_CANCELLED);
}

Test(reservoir_api, a_monitor_cancels_separate_devices) {
    create_reservoir((dn_reservoir_options){0});
    expect_cancellation();
}

Test(reservoir_api, a_monitor_cancels_a_network) {
    ASSERT_OK(dn_network_create("cube", NULL, &network, &err));
    create_reservoir((dn_reservoir_options){.network = network});
    expect_cancellation();
}

Test(reservoir_api, cancelled_tuning_keeps_the_best_configuration, .timeout = 60) {
    create_reservoir((dn_reservoir_options){0});
    const dn_tune_options options = {.trial_count = 100000000,
                                     .progress.update = cancel_after_one_trial};
    dn_tune_result tuning;
    ASSERT_OK(dn_reservoir_tune(reservoir, task, &options, &tuning, &err));
    cr_expect(tuning.trial_count > 0 && tuning.trial_count < options.trial_count);
    cr_expect(isfinite(tuning.final_loss) && tuning.final_loss <= tuning.initial_loss);
}
