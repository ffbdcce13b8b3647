/* test_hopfield.c: the stages from forces to recall, against the paper's results. */
#include "base/random.h"
#include "dynode/hopfield.h"
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <math.h>
#include <string.h>

static const char *format_counts(const json_t *result) {
    char *text = json_dumps(json_object_get(result, "counts"), JSON_COMPACT);
    const char *copy = format_text("%s", text);
    free(text);
    return copy;
}

static const char *get_warnings(const char *arguments) {
    shell_result result = run_shell("dynode hopfield --trials 10 %s", arguments);
    cr_assert_eq(result.status, 0, "%s", result.err);
    return result.err;
}

Test(hopfield, defaults_reproduce_the_published_counts_and_recall) {
    const json_t *result = run_dynode_json("hopfield");
    cr_expect_str_eq(format_counts(result), "[1,2,3,3,2,1]");
    cr_expect_float_eq(get_json_number(result, "recall"), 0.974, 0.01);
    cr_expect_eq(get_json_number(json_object_get(result, "ideal"), "recall"),
                 get_json_number(result, "recall"));
    const json_t *minima = json_object_get(result, "attractors");
    cr_assert_eq(json_array_size(minima), 2);
    cr_expect_eq(get_json_number(json_array_get(minima, 0), "energy"), -10);
    cr_expect_eq(get_json_number(json_array_get(minima, 1), "energy"), -2);
}

Test(hopfield, read_voltages_match_an_independent_solution) {
    /* 1.5 V minus 500 Ohm times the currents of an order-8 solution at a tolerance of 1e-11. */
    run_checked("dynode hopfield -o pairs.csv --landscape energy.csv");
    const char *cells = run_checked("awk -F, '$1 == 1 && $2 == 4 {print $4, $5, $6}' pairs.csv");
    const double currents[] = {0.000278210191995, 0.000437013122794, 0.000540972130819};
    for (int i = 0; i < 3; i++)
        cr_expect_lt(fabs(strtod(cells, (char **)&cells) - (1.5 - 500 * currents[i])), 1e-5);
    cr_expect_str_eq(run_checked("awk -F, 'NR > 1 {n++; m += $4} END {print n, m}' energy.csv"),
                     "16 4\n");
}

Test(hopfield, measured_counts_give_the_reference_recall) {
    const char *counts[] = {"1,2,3,3,0,1", "1,4,3,3,1,0", "1,2,3,3,1,1", "1,2,3,3,1,0"};
    const double recalls[] = {0.98, 0.86, 0.975, 0.896};
    for (int i = 0; i < 4; i++)
        cr_expect_float_eq(
            get_json_number(run_dynode_json("hopfield --counts %s --trials 30000", counts[i]),
                            "recall"),
            recalls[i], 0.006);
    write_temporary_file("matrix.csv", "0,1,4,3\n1,0,3,1\n4,3,0,0\n3,1,0,0\n");
    cr_expect_str_eq(format_counts(run_dynode_json("hopfield --counts matrix.csv")),
                     "[1,4,3,3,1,0]");
    cr_expect(json_is_null(json_object_get(run_dynode_json("hopfield --counts 1,2,1"), "recall")));
}

Test(hopfield, thresholds_match_the_published_forces) {
    write_temporary_file("loads.txt", "16 0 0 0\n18 0 0 0\n22 0 0 0\n");
    cr_expect_eq(get_json_number(run_dynode_json("hopfield --forces loads.txt"), "presentations"),
                 2);
    const json_t *thick = run_dynode_json("hopfield --forces loads.txt --thickness 0.9mm");
    cr_expect_eq(get_json_number(thick, "presentations"), 1);
    cr_expect_gt(get_json_number(thick, "cubic_threshold"), 22);
}

Test(hopfield, subthreshold_forces_and_sensors_store_nothing) {
    const char *arguments[] = {"--force 16", "--sensor-rise 5%"};
    for (int i = 0; i < 2; i++) {
        const json_t *result = run_dynode_json("hopfield %s", arguments[i]);
        cr_expect_str_eq(format_counts(result), "[0,0,0,0,0,0]");
        cr_expect_eq(get_json_number(result, "recall"), 0);
        cr_expect(strstr(get_warnings(arguments[i]), "nothing is stored"));
    }
}

Test(hopfield, an_8x8_array_recalls_three_patterns) {
    char patterns[3 * (8 * 9 + 1) + 1] = {0}, *next = patterns;
    dn_random random = dn_random_create_stream(5, 0);
    for (int dome = 1; dome <= 3 * 64; dome++) {
        *next++ = ".X"[dn_random_draw_index(&random, 2)];
        for (int breaks = (dome % 8 == 0) + (dome % 64 == 0); breaks > 0; breaks--)
            *next++ = '\n';
    }
    write_temporary_file("three.txt", patterns);
    const char *rules[] = {"", "--update sync"};
    for (int i = 0; i < 2; i++) {
        const json_t *result = run_dynode_json(
            "hopfield --patterns three.txt --variation 0 --read-noise 0 --trials 500 %s", rules[i]);
        cr_expect_eq(get_json_number(result, "rows"), 8);
        cr_expect_eq(get_json_number(result, "miscounted"), 0);
        cr_expect_gt(get_json_number(result, "recall_same"), 0.99);
    }
}

Test(hopfield, saturation_is_reported_and_shorter_pulses_avoid_it) {
    write_temporary_file("five.txt", "+-++\n+-++\n+-++\n+-++\n+-++\n");
    cr_expect_eq(get_json_number(run_dynode_json("hopfield --patterns five.txt"), "lost_counts"),
                 3);
    cr_expect(strstr(get_warnings("--patterns five.txt"), "saturate"));
    cr_expect_eq(get_json_number(run_dynode_json("hopfield --patterns five.txt --write-time 0.5"),
                                 "miscounted"),
                 0);
    expect_dynode_error("hopfield --write 2", 1, "cannot count");
}

Test(hopfield, count_errors_grow_with_variation) {
    double miscounted_fractions[2];
    for (int i = 0; i < 2; i++)
        miscounted_fractions[i] = get_json_number(
            json_object_get(
                run_dynode_json("hopfield --read-noise 0 --variation %s", i ? "30%" : "0.5%"),
                "varied"),
            "wrong_counts");
    cr_expect_eq(miscounted_fractions[0], 0);
    cr_expect_gt(miscounted_fractions[1], 0.05);
}

Test(hopfield, monte_carlo_counts_are_exact_and_independent_of_thread_count) {
    const char *command = "dynode hopfield --json --sheets 400 --trials 10 --variation";
    cr_expect_str_eq(run_checked("%s 20%% --threads 1", command),
                     run_checked("%s 20%% --threads 2", command));
    const json_t *result =
        run_dynode_json("hopfield --sheets 400 --read-noise 0 --variation 0.1%%");
    cr_expect_eq(get_json_number(json_object_get(result, "varied"), "wrong_counts"), 0);
}

Test(hopfield, equivalent_pattern_formats_give_equal_counts) {
    const char *files[] = {"+-+-\n++--\n--++\n", "0 1\n0 1\n\n0 0\n1 1\n\n1 1\n0 0",
                           "\xEF\xBB\xBF"
                           ";a;b;c;d\r\n0;1;-1;1;-1\r\n1;1;1;-1;-1\r\n2;-1;-1;1;1\r\n"};
    for (int i = 0; i < 3; i++)
        cr_expect_str_eq(format_counts(run_dynode_json("hopfield --patterns %s",
                                                       write_temporary_file("p.txt", files[i]))),
                         "[1,2,3,3,2,1]");
}

Test(hopfield, invalid_input_errors_name_the_line) {
    write_temporary_file("short.txt", "# two\n1 -1 1 -1\n1 1 -1\n");
    expect_dynode_error("hopfield --patterns short.txt", 1, "short.txt: line 3: has 3 values");
    write_temporary_file("rows.txt", "+-\n-+\n\n++\n\n--\n+-\n");
    expect_dynode_error("hopfield --patterns rows.txt", 1, "line 4: the pattern that ends here");
    write_temporary_file("two.txt", "1 -1 2 -1\n");
    expect_dynode_error("hopfield --patterns two.txt", 1, "line 1: '2' is not");
    write_temporary_file("error.csv", "1,0,1,0\n#DIV/0!,1,1,0\n");
    expect_dynode_error("hopfield --patterns error.csv", 1, "line 2: '#DIV/0!' is not");
    expect_dynode_error("hopfield --counts 1,2,3,3", 1, "4 counts");
    expect_dynode_error("hopfield --thickness 0.9", 2, "0.9mm");
    expect_dynode_error("hopfield --device memcapacitor", 1, "must output a current");
}

Test(hopfield, library_defaults_match_the_command) {
    dn_dome_array array = {0};
    const char *path = write_temporary_file("patterns.txt", "+-+-+-\n++--++\n");
    ASSERT_OK(dn_dome_array_read_patterns(&array, path, DN_DOME_DEFAULT_FORCE, &err));
    const dn_hopfield_options options = dn_hopfield_get_default_options();
    dn_hopfield_result *result;
    ASSERT_OK(dn_hopfield_run(&array, &options, &result, &err));
    const json_t *expected = run_dynode_json("hopfield --patterns patterns.txt");
    cr_expect_eq(result->update_rule, DN_UPDATE_ASYNC);
    cr_expect_float_eq(result->recall.same_pattern, get_json_number(expected, "recall_same"), 1e-9);
    dn_hopfield_result_destroy(result);
    dn_dome_array_clear(&array);
}
