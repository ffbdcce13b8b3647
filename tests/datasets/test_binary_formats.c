/* test_binary_formats.c: the files that samples/write_binary.py writes, and format detection. */
#include "datasets/binary/bytes.h"
#include "tests/datasets/read_assertions.h"
#include "tests/fuzz/input.h"

#include <glob.h>

#define SAMPLES DN_SOURCE_DIR "/tests/datasets/samples/"

static const char SAME_VALUES[] = "0,0.01,0.02,0.03: 0,0.5,-1,1.5 > 0.001,0.002,0.003,0.004";

static void append_warning(void *warnings, const char *message) {
    *(const char **)warnings = format_text("%s%s\n", *(const char **)warnings, message);
}

static void expect_read_warning(const char *path, const char *expected) {
    const char *warnings = "";
    DN_SCOPED_TRACES(set);
    dn_traces_read(path, &(dn_read_options){.logger = {append_warning, &warnings}}, &set, NULL);
    cr_expect(strstr(warnings, expected), "'%s' lacks '%s'", warnings, expected);
}

static const char *write_binary_file(const void *content, size_t size) {
    write_bytes(get_temporary_path("input"), content, size);
    return get_temporary_path("input");
}

Test(binary_formats, every_format_gives_the_same_trace) {
    glob_t paths;
    cr_assert_eq(glob(SAMPLES "binary/same_*", 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        expect_trace_values(paths.gl_pathv[i], NULL, SAME_VALUES);
    globfree(&paths);
}

Test(binary_formats, any_format_may_be_compressed_once) {
    const char *const names[] = {"same_lzf.h5", "same_formulas.xls", "same_vectors.npz"};
    for (size_t i = 0; i < 3; i++) {
        cr_assert_eq(run_shell("gzip <'" SAMPLES "binary/%s' >once", names[i]).status, 0);
        expect_trace_values(get_temporary_path("once"), NULL, SAME_VALUES);
    }
    run_shell("gzip <once >twice; head -c 200 once >short");
    expect_read_error(get_temporary_path("twice"), NULL, "compressed twice");
    expect_read_error(get_temporary_path("short"), NULL, "the gzip file is truncated");
}

/* One has an empty shared string, and the other ends within a sector. */
Test(binary_formats, keithley_4200_workbooks_are_read) {
    const char *const paths[] = {SAMPLES "k4200_empty_string.xls",
                                 SAMPLES "k4200_short_last_sector.xls"};
    for (size_t i = 0; i < 2; i++) {
        const dn_trace *trace = assert_read_traces(paths[i], NULL)->traces;
        cr_assert_eq(trace->length, 30);
        cr_expect_float_eq(trace->time[29], 7.25, 1e-12);
        cr_expect_float_eq(trace->inputs[0][29], 2.9, 1e-12);
        cr_expect_float_eq(trace->outputs[0][29], 1.8e-6, 1e-18);
    }
}

Test(binary_formats, a_workbook_may_end_before_its_declared_padding) {
    DN_SCOPED_BYTES(content);
    dn_bytes_read_file(&content, SAMPLES "k4200_short_last_sector.xls", NULL);
    cr_expect_eq(
        assert_read_traces(write_binary_file(content.data, content.size - 3), NULL)->traces->length,
        30);
    expect_read_error(write_binary_file(content.data, content.size - 100), NULL, "of its records");
}

Test(binary_formats, xlsx_may_have_prefixes_rich_text_and_implicit_positions) {
    const char *parts = read_text_file(SAMPLES "xlsx_parts.xml"), *path = get_temporary_path("a");
    write_xlsx_parts(path, (const uint8_t *)parts, strlen(parts));
    expect_trace_values(path, NULL, "0,1,2: 0,0.5,1 > 0.001,nan,0.003");
    write_xlsx_parts(path, (const uint8_t *)parts, strlen(parts) - 20);
    expect_read_error(path, NULL, "of xl/sheet.xml");
}

Test(binary_formats, a_formula_without_a_result_is_an_error_if_it_is_used) {
    const char *const paths[] = {SAMPLES "binary/uncalculated.xlsx",
                                 SAMPLES "binary/placeholder_results.xlsx"};
    const dn_read_options options = {.input_columns = {"1"},
                                     .input_count = 1,
                                     .output_columns = {"2"},
                                     .output_count = 1,
                                     .time_optional = true};
    for (size_t i = 0; i < 2; i++) {
        expect_read_error(paths[i], NULL, "formula without a stored result");
        expect_read_warning(paths[i], "has 4 formulas");
        cr_expect_eq(assert_read_traces(paths[i], &options)->traces->outputs[0][3], 1.5);
    }
}

Test(binary_formats, netcdf_fill_and_missing_values_are_missing) {
    expect_trace_values(
        SAMPLES "binary/fill_values.nc",
        &(dn_read_options){.input_columns = {"voltage_a", "voltage_b"}, .input_count = 2},
        "0,0.01,0.02,0.03: 0,0.5,-1,nan nan,0.5,-1,1.5 > nan,nan,nan,4");
    expect_trace_values(SAMPLES "binary/unlimited.nc", NULL,
                        "0,0.01,0.02,0.03: 0,0.5,-1,1.5 > 0.001,0.002,0.003,nan");
}

Test(binary_formats, complex_arrays_are_reported_and_read_by_part) {
    const char *const paths[] = {SAMPLES "binary/complex.mat", SAMPLES "binary/complex.h5"};
    dn_read_options options = {.output_count = 1};
    for (size_t i = 0; i < 2; i++) {
        expect_read_warning(paths[i], "/current (complex");
        options.output_columns[0] = "/current:real";
        expect_trace_values(paths[i], &options, SAME_VALUES);
        options.output_columns[0] = "/current:imag";
        cr_expect_eq(assert_read_traces(paths[i], &options)->traces->outputs[0][2], -1);
    }
    expect_read_warning(paths[0], "/cube (more than two dimensions), /mask (sparse)");
}

Test(binary_formats, unfinished_files_are_reported) {
    expect_read_warning(SAMPLES "binary/same_swmr.h5", "SWMR");
    expect_read_warning(SAMPLES "binary/same_interrupted.tdms", "byte 0 is truncated");
    const char *const names[] = {"same_matrix.npy",   "same_vectors.npz", "same_formulas.xlsx",
                                 "same_formulas.xls", "same_bare.xls",    "same_daqmx.tdms"};
    for (size_t i = 0; i < 6; i++) {
        DN_SCOPED_BYTES(content);
        dn_bytes_read_file(&content, format_text(SAMPLES "binary/%s", names[i]), NULL);
        expect_read_error(write_binary_file(content.data, content.size * 2 / 3), NULL, "truncated");
    }
}

Test(binary_formats, unsupported_formats_are_named) {
    static const char *const cases[][2] = {{"PAR1\x15\x04", "is Parquet, which is not"},
                                           {"CDF\1", "classic netCDF"},
                                           {"\x80\4\x95", "pickle"},
                                           {"BZh9\1", "bzip2"},
                                           {"%PDF-1.4\n1 0 obj\n2 0 obj\n%%EOF\n", "PDF"},
                                           {"[\n [0, 1, 2],\n [1, 2, 3]\n]\n", "JSON"},
                                           {"<?xml version=\"1.0\"?>\n<Workbook/>", "XML"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_read_error(write_csv(cases[i][0]), NULL, cases[i][1]);
    expect_read_error(write_binary_file("\xfe\xed\xfa\0\xce\x99\x91", 7), NULL,
                      "supported binary format");
    const char *const members[] = {"content.xml", "a.csv", "b.csv"},
                      *path = get_temporary_path("a");
    write_archive(path, members, 3, (const uint8_t *)"", 0);
    expect_read_error(path, NULL, "OpenDocument");
    write_archive(path, members + 1, 2, (const uint8_t *)"", 0);
    expect_read_error(path, NULL, "a zip archive of 2 files");
    expect_read_error(SAMPLES "binary/version4.mat", NULL, "is MATLAB version 4");
    expect_read_error(SAMPLES "binary/objects.npy", NULL, "pickled");
    expect_trace_values(write_csv("PAR1,t,V,I\na,0,1,2\nb,1,2,3\n"), NULL, "0,1: 1,2 > 2,3");
}

Test(binary_formats, size_limits_are_checked_before_reading) {
    static const char *const cases[][2] = {{"t,V,I\n", "text files is 32 GiB"},
                                           {"TDSm", "TDMS files is 4 GiB"},
                                           {"\x93NUMPY", "NumPy files is 4 GiB"},
                                           {"MATLAB 5.0 MAT", "MATLAB files is 4 GiB"},
                                           {"\xd0\xcf\x11\xe0", ".xls files is 1 GiB"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *path = write_csv(cases[i][0]);
        cr_assert_eq(truncate(path, 33 * DN_GIBIBYTE), 0); /* a sparse file */
        expect_read_error(path, NULL, cases[i][1]);
    }
    cr_assert_eq(run_shell("head -c 4M /dev/zero | gzip >a; for k in 1 2 3 4 5; do "
                           "cat a a a a >b; mv b a; done")
                     .status,
                 0);
    expect_read_error(get_temporary_path("a"), NULL, "expands to more than the limit of 2 GiB");

    DN_SCOPED_BYTES(archive);
    dn_bytes_read_file(&archive, SAMPLES "binary/same_vectors.npz", NULL);
    uint8_t *entry = memmem(archive.data, archive.size, "PK\1\2", 4);
    entry[27] = 0xF0; /* the high byte of the first member's expanded size */
    expect_read_error(write_binary_file(archive.data, archive.size), NULL, "limit of 2 GiB");
}
