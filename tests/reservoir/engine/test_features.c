/* test_features.c: a device array's readings against the closed form of the WOx memristor. */
#include "dynode/physics.h"
#include "reservoir/engine/device_array.h"
#include "reservoir/engine/encoder.h"
#include "reservoir/engine/features.h"
#include "reservoir/tasks/draw.h"
#include "tests/support/device.h"

#include <math.h>
#include <omp.h>
#include <string.h>

static dn_task *task;
static dn_model *model;
static dn_arena arena;
static dn_task_dataset dataset;
static dn_reservoir reservoir;
static dn_device_array *const array = reservoir.arrays;

static void build_reservoir(dn_encoding encoding, size_t node_count) {
    ASSERT_OK(dn_task_create(&(dn_task_options){DN_TASK_SONDS, .step_count = 200}, &task, &err));
    ASSERT_OK(dn_task_draw_dataset(task, 0, &arena, &dataset, &err));
    ASSERT_OK(dn_physics_create("wox:clamp=off", NULL, 0, &model, &err));
    ASSERT_OK(dn_reservoir_add_devices(&reservoir, model, task, encoding, node_count, &err));
    array->read_noise = 0;
}

static dn_feature_matrix compute_features(void) {
    dn_feature_matrix out;
    const dn_reservoir_realization realization = {&reservoir, &dataset.known_range, 0};
    ASSERT_OK(dn_compute_reservoir_features(&realization, &dataset, 0, NULL, &arena, &out, &err));
    return out;
}

static dn_pulse_train encode_stimulus(void) {
    dn_encoder encoder;
    dn_pulse_train out;
    ASSERT_OK(dn_encoder_init(&encoder, array, &dataset, &dataset.known_range, 0, &arena, &err));
    ASSERT_OK(dn_encode_sequence(&encoder, dataset.sequences, &arena, &out, &err));
    return out;
}

static double relax_state(double w, double volts, double seconds) {
    const double steady_state = 1e-3 * 0.05 * sinh(8 * volts);
    return steady_state + (w - steady_state) * exp(-seconds / 0.05);
}

static double compute_current(double w, double volts) {
    return (1 - w) * 1e-8 * (1 - exp(-0.5 * volts)) + w * 1e-5 * sinh(4 * volts);
}

Test(features, follow_the_closed_form_with_offsets_duty_and_time_scales) {
    build_reservoir(DN_ENCODE_OFFSETS, 35);
    array->duty_cycle = 0.6;
    array->read_count = 2;
    array->time_scales = (dn_node_profile){2, {1, 2}};
    const dn_feature_matrix conductance = compute_features();
    array->feature = DN_FEATURE_CURRENT;
    const dn_feature_matrix amperes = compute_features();
    cr_expect_float_eq(amperes.drive_ranges[0].minimum, -0.2, 1e-12);
    for (size_t node = 0; node < 35; node += 17) {
        const double offset = 0.4 * (double)node / 34 - 0.2, step = 0.02 / (1 + (double)node / 34);
        double w = relax_state(0, offset, 100);
        for (size_t k = 0; k < dataset.row_count; k++) {
            const double volts = 0.8 + 2 * dataset.sequences->inputs[k] + offset;
            cr_assert_float_eq(amperes.values[70 * k + node] / compute_current(w, volts), 1, 1e-6);
            w = relax_state(w, volts, 0.6 * step);
            cr_assert_float_eq(conductance.values[70 * k + 35 + node] * volts /
                                   compute_current(w, volts),
                               1, 1e-6);
            w = relax_state(w, offset, 0.4 * step);
        }
    }
}

Test(features, read_lines_sum_their_nodes_for_any_thread_count) {
    build_reservoir(DN_ENCODE_MASK, 100);
    array->slot_count = 1;
    array->variation = 0.05;
    omp_set_num_threads(1);
    const dn_feature_matrix per_node = compute_features();
    array->read_line_count = 2;
    const dn_feature_matrix serial = compute_features();
    omp_set_num_threads(3);
    cr_expect_arr_eq(compute_features().values, serial.values,
                     2 * dataset.row_count * sizeof(double));
    double sum = 0;
    for (size_t node = 50; node < 100; node++)
        sum += per_node.values[199 * per_node.column_count + node];
    cr_expect_float_eq(serial.values[199 * serial.column_count + 1] / sum, 1, 1e-12);
}

Test(features, read_noise_has_the_configured_deviation) {
    build_reservoir(DN_ENCODE_OFFSETS, 20);
    const dn_feature_matrix clean = compute_features();
    array->read_noise = 0.01;
    const dn_feature_matrix noisy = compute_features();
    double squares = 0;
    for (size_t i = 0; i < 4000; i++)
        squares += pow(noisy.values[i] / clean.values[i] - 1, 2);
    cr_expect_float_eq(sqrt(squares / 4000), 0.01, 5e-4);
}

Test(encoder, spikes_count_the_input) {
    build_reservoir(DN_ENCODE_SPIKES, 1);
    const dn_pulse_train s = encode_stimulus();
    double accumulated_error = 0;
    for (size_t i = 0; i < s.interval_count; i++) {
        cr_assert(s.levels[i] == 0.8 || s.levels[i] == 1.8);
        accumulated_error +=
            2 * dataset.sequences->inputs[i / array->slot_count] - (s.levels[i] == 1.8);
        cr_assert_leq(fabs(accumulated_error), 0.5 + 1e-9);
    }
}

Test(encoder, masks_differ_between_slots_and_stay_in_range) {
    build_reservoir(DN_ENCODE_MASK, 3);
    const dn_pulse_train s = encode_stimulus();
    cr_assert(s.port_count == 3 && s.read_count == 8 * dataset.row_count);
    cr_expect(s.levels[0] != s.levels[1] && s.levels[0] != s.levels[3]);
    for (size_t i = 0; i < s.interval_count * s.port_count; i++)
        if (s.levels[i] < 0.8 || s.levels[i] > 1.8)
            cr_assert_fail("level %g", s.levels[i]);
}

Test(encoder, bipolar_slots_mirror_each_other) {
    build_reservoir(DN_ENCODE_BIPOLAR, 1);
    const dn_pulse_train s = encode_stimulus();
    cr_expect_float_eq(s.levels[10], 0.8 + 2 * dataset.sequences->inputs[5], 1e-12);
    cr_expect_float_eq(s.levels[10] + s.levels[11], 2.6, 1e-12);
}
