/* test_stored_files.c: files of each format open, whole, and give the outputs that they gave. */
#include "tests/support/command.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define STORED DN_SOURCE_DIR "/tests/stored/format%d/" /* takes the format version */

/* Compares two CSV files cell by cell, to `tolerance` of the peak of each expected column, or to
 * `band_tolerance` in the columns of a prediction interval. */
static void expect_equal_tables(const char *actual_path, const char *expected_path,
                                double tolerance, double band_tolerance) {
    enum { MAX_COLUMNS = 16 };
    const char *actual = read_text_file(actual_path), *expected = read_text_file(expected_path);
    const size_t header_size = strcspn(expected, "\n") + 1;
    cr_assert_eq(strncmp(actual, expected, header_size), 0, "%s: other columns", expected_path);
    double tolerances[MAX_COLUMNS] = {0};
    const char *name = expected;
    for (size_t column = 0; name < expected + header_size; column++) {
        const int length = (int)strcspn(name, ",\n");
        const char *heading = format_text("%.*s", length, name);
        tolerances[column] =
            strstr(heading, " low ") || strstr(heading, " high ") ? band_tolerance : tolerance;
        name += length + 1;
    }
    actual += header_size;
    expected += header_size;
    double peaks[MAX_COLUMNS] = {0}, errors[MAX_COLUMNS] = {0};
    for (size_t column = 0; *expected;) {
        char *actual_end, *expected_end;
        const double value = strtod(expected, &expected_end);
        const double error = fabs(strtod(actual, &actual_end) - value);
        cr_assert(*actual_end == *expected_end && !isnan(error), "%s: at %.40s", expected_path,
                  expected);
        peaks[column] = fmax(peaks[column], fabs(value));
        errors[column] = fmax(errors[column], error);
        column = *expected_end == '\n' ? 0 : column + 1;
        actual = actual_end + 1;
        expected = expected_end + 1;
    }
    cr_expect_str_empty(actual, "%s: more rows than expected", expected_path);
    for (size_t column = 0; column < MAX_COLUMNS; column++)
        cr_expect_leq(errors[column], tolerances[column] * peaks[column],
                      "%s: column %zu differs by %g", expected_path, column, errors[column]);
}

/* Every member of `expected` is in `actual`, which may have gained others. */
static void expect_json_subset(const json_t *actual, json_t *expected, const char *path) {
    const char *key;
    size_t index;
    json_t *member;
    json_object_foreach(expected, key, member)
        expect_json_subset(json_object_get(actual, key), member, format_text("%s.%s", path, key));
    json_array_foreach(expected, index, member) expect_json_subset(
        json_array_get(actual, index), member, format_text("%s[%zu]", path, index));
    if (!json_is_object(expected) && !json_is_array(expected))
        cr_expect(json_equal(actual, expected), "%s differs", path);
}

static void expect_stored_model(int version, const char *name, double tolerance,
                                double band_tolerance) {
    run_checked("dynode simulate '" STORED "%s.h5' --drive '" STORED "trace.csv' --states --band "
                "--solver %s -o actual.csv",
                version, name, version, version == 1 ? "fixed" : "runtime");
    expect_equal_tables(get_temporary_path("actual.csv"),
                        format_text(STORED "%s.csv", version, name), tolerance, band_tolerance);

    json_t *expected = json_load_file(format_text(STORED "%s.json", version, name), 0, NULL);
    cr_assert(json_is_object(expected));
    json_object_del(expected, "source"); /* these describe the built-in model, not the file */
    json_object_del(expected, "equations");
    json_object_del(expected, "physical"); /* simulated, not stored */
    expect_json_subset(run_dynode_json("inspect '" STORED "%s.h5'", version, name), expected, name);
    json_decref(expected);
}

static void expect_stored_reservoir(int version, const char *name, double tolerance) {
    run_checked("dynode reservoir apply --load '" STORED "%s.h5' --data '" STORED "trace.csv' "
                "-o actual.csv",
                version, name, version);
    expect_equal_tables(get_temporary_path("actual.csv"),
                        format_text(STORED "%s.csv", version, name), tolerance, 0);
}

/* The stored band is 1.4 % from a converged solution: the substeps suit only the best member. */
Test(format1, state_model_with_ensemble) { expect_stored_model(1, "state", 1e-3, 2e-2); }
Test(format1, delay_model) { expect_stored_model(1, "delay", 1e-9, 1e-9); }
Test(format1, calibrated_physics_model) { expect_stored_model(1, "physics", 1e-3, 1e-3); }
Test(format1, reservoir_of_separate_nodes) { expect_stored_reservoir(1, "reservoir", 1e-4); }
Test(format1, reservoir_of_a_network) { expect_stored_reservoir(1, "network_reservoir", 1e-4); }

/* Error control can select other steps on another processor. */
Test(format2, state_model_with_ensemble) { expect_stored_model(2, "state", 1e-3, 2e-2); }
Test(format2, delay_model) { expect_stored_model(2, "delay", 1e-9, 1e-6); }
Test(format2, calibrated_physics_model) { expect_stored_model(2, "physics", 1e-3, 1e-3); }
Test(format2, reservoir_of_separate_nodes) { expect_stored_reservoir(2, "reservoir", 1e-2); }
Test(format2, reservoir_of_a_network) { expect_stored_reservoir(2, "network_reservoir", 1e-2); }
