/* test_interpolated_traces.c: the traces between those of a family, against closed forms. */
#include "tests/support/device.h"
#include "training/interpolated_traces.h"
#include "training/preprocessing.h"

#include <math.h>

enum { LENGTH = 50 };

static dn_traces traces;
static dn_training_data data;

/* The response is linear in the amplitude, and a power law of the speed. */
static double compute_response(double input, double interval) { return input / sqrt(interval); }

static void append_sine(double amplitude, double interval, double phase) {
    traces.signals = (dn_signals){1, 1, {{"force", "N"}}, {{"position", "m"}}};
    dn_trace *trace;
    ASSERT_OK(dn_traces_append(&traces, LENGTH, "simulated", &trace, &err));
    for (size_t k = 0; k < LENGTH; k++) {
        trace->time[k] = interval * (double)k;
        trace->inputs[0][k] = amplitude * sin(0.3 * (double)k + phase);
        trace->outputs[0][k] = compute_response(trace->inputs[0][k], interval);
    }
}

static dn_synthetic_traces interpolate_family(void) {
    ASSERT_OK(dn_prepare_training_data(&data, &traces, &(dn_fit_options){0}, &err));
    return dn_interpolate_traces(&data, data.segments, &data.arena);
}

Test(interpolated_traces, neighbors_in_amplitude_or_speed_are_averaged) {
    append_sine(1, 1, 0);
    append_sine(4, 1, 0);
    append_sine(2, 1, 0);
    append_sine(4, 9, 0);
    const dn_synthetic_traces means = interpolate_family();
    const double expected[][2] = {{4, 3}, {3, 1}, {1.5, 1}}; /* amplitude and interval */
    cr_assert_eq(means.count, DN_ARRAY_LENGTH(expected));
    for (size_t i = 0; i < means.count; i++)
        for (size_t k = 0; k < LENGTH; k++) {
            const dn_trace *trace = &means.items[i].segment.trace;
            const double input = expected[i][0] * sin(0.3 * (double)k);
            cr_assert_float_eq(trace->time[k], expected[i][1] * (double)k, 1e-9);
            cr_assert_float_eq(trace->inputs[0][k], input, 1e-9);
            cr_assert_float_eq(trace->outputs[0][k], compute_response(input, expected[i][1]), 1e-9);
        }
}

Test(interpolated_traces, repetitions_other_shapes_and_opposite_polarities_are_not) {
    append_sine(1, 1, 0);
    append_sine(1.01, 1, 0);
    append_sine(-2, 1, 0);
    append_sine(2, 1, 1);
    cr_expect_eq(interpolate_family().count, 0);
}
