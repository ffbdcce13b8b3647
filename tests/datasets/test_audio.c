/* test_audio.c: audio files, and Lyon's cochlear model. */
#include "datasets/cochlea.h"
#include "tests/support/audio.h"
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <math.h>
#include <string.h>

Test(audio, channels_are_averaged) {
    DN_SCOPED_ARENA(arena);
    dn_audio audio;
    ASSERT_OK(dn_audio_read(write_chirp_file("a.wav", (chirp_options){1000, 1000, 16000, 2}),
                            &arena, &audio, &err));
    cr_expect(audio.sample_rate == 16000 && audio.sample_count == 1280);
    for (size_t k = 0; k < audio.sample_count; k++)
        cr_assert_float_eq(audio.samples[k], 0.25 * sin(2 * M_PI * (double)k / 16), 1e-4);
}

Test(audio, damaged_files_are_named) {
    DN_SCOPED_ARENA(arena);
    dn_audio audio;
    dn_error err;
    write_chirp_file("whole.wav", (chirp_options){500, 500, 8000, 1});
    run_checked("head -c 900 whole.wav >cut.wav");
    cr_expect_eq(dn_audio_read(get_temporary_path("cut.wav"), &arena, &audio, &err), DN_ERR_DATA);
    cr_expect(strstr(err.message, "cut.wav: is truncated"), "%s", err.message);
    cr_expect_eq(dn_audio_read(write_temporary_file("text.wav", "hello"), &arena, &audio, &err),
                 DN_ERR_DATA);
    cr_expect(strstr(err.message, "text.wav: cannot be read as audio"), "%s", err.message);
}

static size_t find_peak_channel(double frequency) {
    DN_SCOPED_ARENA(arena);
    dn_audio audio;
    dn_cochleagram cochleagram;
    ASSERT_OK(
        dn_audio_read(write_chirp_file("tone.wav", (chirp_options){frequency, frequency, 8000, 1}),
                      &arena, &audio, &err));
    ASSERT_OK(dn_compute_cochleagram(&audio, 80, &arena, &cochleagram, &err));
    cr_assert(cochleagram.channel_count == 64 && cochleagram.frame_count == 8);
    const double *frame = cochleagram.values + 7 * cochleagram.channel_count;
    size_t peak_channel = 0;
    for (size_t n = 0; n < cochleagram.channel_count; n++)
        peak_channel = frame[n] > frame[peak_channel] ? n : peak_channel;
    return peak_channel;
}

/* Channel n is centred on 1000 sinh(asinh(3.935576) - n / 32) Hz. */
Test(cochlea, a_tone_peaks_near_its_centre_frequency) {
    for (int frequency = 400; frequency <= 3200; frequency *= 2) {
        const double expected = 32 * (asinh(3.935576) - asinh(frequency / 1000.0));
        cr_expect_float_eq((double)find_peak_channel(frequency) + 1, expected, 5, "%d Hz",
                           frequency);
    }
}

/* The numbers after the first line. */
static size_t read_csv_numbers(const char *path, double *values, size_t capacity) {
    char *cursor = strchr(read_text_file(path), '\n');
    size_t count = 0;
    for (; count < capacity && cursor[0] && cursor[1]; cursor += *cursor == '\r')
        values[count++] = strtod(cursor + 1, &cursor);
    return count;
}

Test(cochlea, matches_the_reference) {
    static double samples[4301], expected[53 * 64];
    const char *stem = "golden/lyon_7_jackson_32";
    cr_assert_eq(
        read_csv_numbers(get_shared_path(format_text("%s_input.csv", stem)), samples, 4301), 4301);
    cr_assert_eq(read_csv_numbers(get_shared_path(format_text("%s_cochleagram.csv", stem)),
                                  expected, DN_ARRAY_LENGTH(expected)),
                 DN_ARRAY_LENGTH(expected));
    for (size_t k = 0; k < DN_ARRAY_LENGTH(samples); k++)
        samples[k] /= 32768;
    DN_SCOPED_ARENA(arena);
    dn_cochleagram cochleagram;
    ASSERT_OK(dn_compute_cochleagram(&(dn_audio){8000, DN_ARRAY_LENGTH(samples), samples}, 80,
                                     &arena, &cochleagram, &err));
    cr_assert_eq(cochleagram.frame_count * cochleagram.channel_count, DN_ARRAY_LENGTH(expected));
    double peak = 0, max_error = 0;
    for (size_t i = 0; i < DN_ARRAY_LENGTH(expected); i++) {
        peak = fmax(peak, expected[i]);
        max_error = fmax(max_error, fabs(cochleagram.values[i] - expected[i]));
    }
    cr_expect_lt(max_error, 1e-9 * peak, "%g of the peak", max_error / peak);
}
