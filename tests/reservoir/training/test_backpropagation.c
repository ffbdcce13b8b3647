/* test_backpropagation.c: the training gradient against finite differences. */
#include "dynode/physics.h"
#include "reservoir/engine/encoder.h"
#include "reservoir/tasks/draw.h"
#include "reservoir/training/backpropagation.h"
#include "tests/support/device.h"

#include <string.h>

/* Compares the derivative along each timing parameter, and along a random direction in the weights.
 */
static void expect_correct_gradient(const dn_model *model, dn_reservoir_options options,
                                    bool is_memoryless) {
    DN_SCOPED_ARENA(arena);
    dn_task *task;
    dn_reservoir *reservoir;
    dn_task_dataset dataset;
    dn_coupling coupling;
    dn_training_batch batch;
    options.models[0] = model;
    options.coupling_gain = (dn_optional_number){true, 0.3};
    options.variation = options.read_noise = (dn_optional_number){true, 0.01};
    ASSERT_OK(dn_task_create(&(dn_task_options){DN_TASK_SONDS}, &task, &err));
    ASSERT_OK(dn_task_draw_dataset(task, 0, &arena, &dataset, &err));
    ASSERT_OK(dn_reservoir_create(&options, task, &reservoir, &err));
    dn_device_array *array = reservoir->arrays;
    array->is_memoryless = is_memoryless;
    array->input_gain = 0.25;
    ASSERT_OK(dn_draw_coupling(array, 1, 0, NULL, &arena, &coupling, &err));
    coupling.input_ranges = dn_compute_input_ranges(&dataset, &arena);
    ASSERT_OK(dn_training_batch_init(&batch, array, &coupling, &dataset, 0, &arena, &err));
    const size_t count =
        DN_PARAMETER_WEIGHTS + dn_coupling_count_sources(&coupling) * coupling.feature_count;
    double *parameters = DN_NEW(&arena, double, count), *gradient = DN_NEW(&arena, double, count),
           *shifted = DN_NEW(&arena, double, count), *unused = DN_NEW(&arena, double, count);
    parameters[DN_PARAMETER_LOG_STEP] = log(array->step_duration);
    parameters[DN_PARAMETER_LOG_DUTY] = log(array->duty_cycle);
    memcpy(parameters + DN_PARAMETER_WEIGHTS, coupling.weights,
           (count - DN_PARAMETER_WEIGHTS) * sizeof(double));
    for (int i = 0; i < 2; i++) { /* the second batch continues the first */
        dn_training_batch_advance(&batch);
        dn_training_batch_compute_gradient(&batch, parameters, gradient);
    }
    for (size_t axis = 0; axis <= DN_PARAMETER_WEIGHTS; axis++) {
        const double h = axis < DN_PARAMETER_WEIGHTS ? 1e-2 : 1e-3;
        double actual = 0, expected = 0;
        if (axis == DN_PARAMETER_LOG_DUTY && array->duty_cycle == 1)
            continue;
        for (int sign = -1; sign <= 1; sign += 2) {
            dn_random random = dn_random_create_stream(1, 0);
            for (size_t i = 0; i < count; i++) {
                const double direction = axis < DN_PARAMETER_WEIGHTS || i < axis
                                             ? i == axis
                                             : dn_random_draw_normal(&random);
                shifted[i] = parameters[i] + sign * h * direction;
                actual += gradient[i] * direction / 2;
            }
            expected +=
                sign * dn_training_batch_compute_gradient(&batch, shifted, unused) / (2 * h);
        }
        cr_expect(fabs(expected) > 1e-3 && fabs(actual - expected) < 0.02 * fabs(expected) + 2e-4,
                  "axis %zu: %g, expected %g", axis, actual, expected);
    }
    dn_reservoir_destroy(reservoir);
    dn_task_destroy(task);
}

Test(backpropagation, gradient_with_slots_and_a_rest_interval) {
    DN_SCOPED_MODEL model = NULL;
    ASSERT_OK(dn_physics_create("wox", NULL, 0, &model, &err));
    const dn_reservoir_options options = {.node_count = 3,
                                          .slot_count = 2,
                                          .low_level = {true, 0.8},
                                          .high_level = {true, 1.2},
                                          .duty_cycle = {true, 0.6}};
    expect_correct_gradient(model, options, false);
    expect_correct_gradient(model, options, true);
}

Test(backpropagation, gradient_through_runge_kutta_substeps) {
    DN_SCOPED_MODEL model = NULL;
    ASSERT_OK(dn_physics_create("memcapacitor", NULL, 0, &model, &err));
    expect_correct_gradient(model,
                            (dn_reservoir_options){.node_count = 40,
                                                   .low_level = {true, 0.05},
                                                   .step_duration = {true, 1}},
                            false);
}

/* After a pulse of duration t from x = 0, x = log(1 + 10 k t) / 10, where k is the initial rate. */
Test(backpropagation, the_tape_resolves_logarithmic_switching) {
    DN_SCOPED_ARENA(arena);
    DN_SCOPED_MODEL model = NULL;
    ASSERT_OK(dn_device_open(
        write_temporary_file(
            "log.eq",
            "input v V\noutput I A\nparam k = 1000\nstate x = 0\nx' = k*v*exp(-10*x)\nI = x*v\n"),
        NULL, 0, NULL, &model, &err));
    const dn_device_array array = {
        model,           .node_count = 1,    .encoding = DN_ENCODE_COUPLED,
        .high_level = 1, .step_duration = 1, .duty_cycle = 1,
        .slot_count = 1, .read_count = 1,    .is_memoryless = true};
    dn_pulse_tape tape;
    ASSERT_OK(
        dn_pulse_tape_init(&tape, &array, (dn_value_range){-1, 1}, DN_PROBE_NODES, &arena, &err));
    const float node_arguments[DN_NODE_ROW_COUNT][DN_PROBE_NODES] = {
        [DN_NODE_ON_DURATION] = {1}, [DN_NODE_GAIN] = {1}, [DN_NODE_LEVEL_SCALE] = {1}};
    const float arguments[DN_PULSE_STATE + 1][DN_PROBE_NODES] = {[DN_PULSE_ACTIVATION] = {1}};
    cr_expect_float_eq(
        dn_pulse_tape_run(&tape, (const float *)node_arguments, (const float *)arguments)[0],
        log1p(1e4) / 10, 0.02);
}

Test(backpropagation, gradient_through_a_model_with_delays) {
    DN_SCOPED_MODEL model = NULL;
    ASSERT_OK(dn_model_load(DN_SOURCE_DIR "/tests/stored/format1/delay.h5", &model, &err));
    expect_correct_gradient(model,
                            (dn_reservoir_options){.node_count = 4,
                                                   .low_level = {true, 0.2},
                                                   .high_level = {true, 1},
                                                   .step_duration = {true, 2e-3}},
                            false);
}
