/* test_waveform.c: waveforms against their definitions. */
#include "base/statistics.h"
#include "dynode/util/memory.h"
#include "dynode/wave.h"
#include "tests/support/device.h"

#include <math.h>
#include <string.h>

static const dn_trace *sample_waveform(const char *description, double step, uint64_t seed) {
    static dn_traces set = {.signals.input_count = 1};
    dn_waveform *waveform;
    ASSERT_OK(dn_waveform_create(description, 0, seed, &waveform, &err));
    ASSERT_OK(dn_sample_waveforms((const dn_waveform *[]){waveform}, step, &set, &err));
    dn_waveform_destroy(waveform);
    return &set.traces[set.count - 1];
}

static void expect_samples(const char *description, double step, const double *expected,
                           size_t count) {
    const dn_trace *trace = sample_waveform(description, step, 0);
    cr_assert_eq(trace->length, count, "%s: %zu", description, trace->length);
    for (size_t k = 0; k < count; k++)
        cr_expect_float_eq(trace->inputs[0][k], expected[k], 1e-12, "%s, sample %zu", description,
                           k);
}

#define EXPECT_SAMPLES(description, step, ...)                                                     \
    expect_samples(description, step, (double[]){__VA_ARGS__},                                     \
                   DN_ARRAY_LENGTH(((double[]){__VA_ARGS__})))

Test(waveform, each_shape_has_its_values) {
    EXPECT_SAMPLES("sine:2V,1kHz,cycles=1,offset=500mV,phase=90", 250e-6, 2.5, 0.5, -1.5, 0.5, 2.5);
    EXPECT_SAMPLES("triangle:amplitude=4,frequency=1,cycles=1", 0.125, 0, 2, 4, 2, 0, -2, -4, -2,
                   0);
    EXPECT_SAMPLES("pulses:2,width=180ms,period=270ms,count=2,delay=90ms", 0.09, 0, 2, 2, 0, 2, 2,
                   0, 0);
    EXPECT_SAMPLES("reversal:-1,1,4s,2", 1, 1, 0, 1, 0, -1, 0, 1);
}

Test(waveform, a_term_with_no_count_lasts_as_long_as_the_sum) {
    EXPECT_SAMPLES("constant:1e+1,5s + pulses:1,1s", 1, 11, 10, 11, 10, 11, 11);
}

Test(waveform, random_levels_fill_their_range_and_follow_the_seed) {
    const dn_trace *trace = sample_waveform("random:-1,3,100ms,2400", 0.1, 7);
    dn_moments moments = {0};
    dn_moments_add_all(&moments, trace->inputs[0], trace->length);
    cr_expect(moments.minimum >= -1 && moments.maximum <= 3);
    cr_expect_float_eq(dn_get_standard_deviation(&moments), 4 / sqrt(12), 0.05);
    const double first_run_sample = trace->inputs[0][5];
    cr_expect_eq(sample_waveform("random:-1,3,100ms,2400", 0.1, 7)->inputs[0][5], first_run_sample);
    cr_expect_neq(sample_waveform("random:-1,3,100ms,2400", 0.1, 8)->inputs[0][5],
                  first_run_sample);
}

Test(waveform, the_training_wave_reaches_both_ends_and_no_further_and_ends_at_rest) {
    const dn_trace *trace = sample_waveform("training:-1.5,2,1ms,50ms", 0, 0);
    dn_moments moments = {0};
    dn_moments_add_all(&moments, trace->inputs[0], trace->length);
    cr_expect_float_eq(moments.minimum, -1.5, 1e-9);
    cr_expect_float_eq(moments.maximum, 2, 1e-9);
    cr_expect(trace->inputs[0][0] == 0 && trace->inputs[0][trace->length - 1] == 0);
}

Test(waveform, errors_list_the_valid_values) {
    static const char *const cases[][2] = {
        {"saw:1,1", "sine, triangle, pulses"},    {"sine:1", "required field 'frequency'"},
        {"sine:1,5ms", "hertz above 0"},          {"sine:1,1,hz=3", "amplitude, frequency"},
        {"pulses:1,2s,1s", "at least the width"}, {"random:2,1,1", "low must be below high"},
        {"random:0,1,1,1e12", "the limit is"},    {"constant:1", "duration"},
        {"sine:1,1,1,1,1,1,1,1", "no field"},     {"", "there is no waveform"}};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(cases); i++) {
        dn_waveform *waveform;
        dn_error err = {0};
        cr_expect_eq(dn_waveform_create(cases[i][0], 0, 0, &waveform, &err), DN_ERR_ARG, "%s",
                     cases[i][0]);
        cr_expect(strstr(err.message, cases[i][1]), "%s", err.message);
    }
}
