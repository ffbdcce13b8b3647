/* test_reservoir_classification.c: `reservoir` on directories of audio and of traces. */
#include "tests/support/audio.h"
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <math.h>
#include <string.h>

#define DIGITS "reservoir digits --threads 1 --data spoken --seeds 1 --segments 2 "

static double get_test_accuracy(const json_t *result) {
    return get_json_number(json_object_get(result, "test"), "accuracy");
}

/* Three speakers, with a rising chirp for 0 and a falling one for 1, at indices 4 to 7. */
static void write_digit_recordings(void) {
    run_checked("mkdir spoken");
    for (int example = 0; example < 24; example++) {
        const int digit = example % 2, speaker = example / 2 % 3, index = 4 + example / 6;
        const double low = 500 + 10 * example, high = 2000 + 10 * example;
        write_chirp_file(format_text("spoken/%d_speaker%d_%d.wav", digit, speaker, index),
                         digit ? (chirp_options){high, low, 8000, 1}
                               : (chirp_options){low, high, 8000, 1});
    }
}

Test(digits, are_classified_in_every_scenario) {
    write_digit_recordings();
    const json_t *all = run_dynode_json(DIGITS "--device sefet --save r.h5");
    cr_expect(get_test_accuracy(all) == 1 && get_json_number(all, "test_rows") == 6);
    const json_t *row = json_array_get(json_object_get(all, "confusion"), 1);
    cr_expect_eq(json_integer_value(json_array_get(json_object_get(row, "predicted"), 1)), 3);

    const json_t *per_speaker =
        run_dynode_json(DIGITS "--device sefet --nodes 1 --scenario per-speaker");
    cr_expect(get_test_accuracy(per_speaker) == 1 &&
              get_json_number(per_speaker, "training_rows") == 6);
    const json_t *cross =
        run_dynode_json(DIGITS "--device colloid --scenario cross-speaker --speakers 2");
    cr_expect(get_test_accuracy(cross) > 0.8 && get_json_number(cross, "test_rows") == 8);
    cr_expect_str_eq(
        get_json_string(json_array_get(json_object_get(cross, "folds"), 2), "trained_on"),
        "speaker1+speaker2");

    write_chirp_file("new.wav", (chirp_options){2050, 640, 8000, 1});
    cr_expect(
        strstr(run_checked("dynode reservoir apply --load r.h5 --data new.wav"), "new.wav: 1"));
}

Test(digits, an_invalid_recording_is_named_in_the_error) {
    write_digit_recordings();
    write_chirp_file("spoken/0_speaker0_0.wav", (chirp_options){500, 2000, 16000, 1});
    expect_dynode_error(DIGITS "--device sefet", 1, "0_speaker0_0.wav*16000 Hz*8000 Hz");
    write_temporary_file("spoken/0_speaker0_0.wav", "not sound");
    expect_dynode_error(DIGITS "--device sefet", 1, "0_speaker0_0.wav*cannot be read");
    run_checked("mv spoken/0_speaker0_0.wav spoken/zero.wav");
    expect_dynode_error(DIGITS "--device sefet", 1, "zero.wav is not named");
    expect_dynode_error("reservoir digits --device sefet --data absent", 1, "absent");
}

/* The classes have the same mean, so only a nonlinear device separates them. */
Test(classify, reservoir_outperforms_control_on_trace_directories) {
    run_checked("mkdir -p waves/loud waves/=soft && touch waves/README.md waves/.hidden");
    for (int example = 0; example < 40; example++) {
        FILE *file = fopen(get_temporary_path(format_text("waves/%s/%d.csv",
                                                          example % 2 ? "loud" : "=soft", example)),
                           "w");
        cr_assert_not_null(file);
        fputs("time (s),voltage (V)\n", file);
        for (int k = 0; k < 24; k++)
            fprintf(file, "%d,%g\n", k,
                    (example % 2 ? 1 : 0.5) * sin(k * M_PI / 4 + example) +
                        0.1 * sin(example * example));
        fclose(file);
    }
    const json_t *result =
        run_dynode_json("reservoir classify --threads 1 --data waves --device memcapacitor "
                        "--segments 1 --seeds 3 -o classes.csv --save r.h5");
    cr_expect_gt(get_test_accuracy(result), 0.95);
    cr_expect_lt(get_json_number(json_object_get(result, "control"), "accuracy"), 0.75);
    cr_expect_eq(get_json_number(result, "test_rows"), 12);
    cr_expect(strstr(read_text_file(get_temporary_path("classes.csv")), ",'=soft,"),
              "a label stays text");

    const char *apply = "dynode reservoir apply --load r.h5 --data";
    run_checked("sed -E '2,$s/,/0,/' waves/loud/1.csv >slow.csv");
    cr_expect_null(strstr(run_shell("%s waves", apply).err, "sample interval"));
    cr_expect(strstr(run_shell("%s slow.csv", apply).err, "sample interval of 10 s"));
}
