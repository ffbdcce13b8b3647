/* test_array_formats.c: the layouts of traces in HDF5, MATLAB and Excel files. */
#include "datasets/hdf5_io.h"
#include "tests/datasets/read_assertions.h"

#include <matio.h>
#include <unistd.h>

static const char *get_file_path(void) { return get_temporary_path("lab.h5"); }
static hid_t create_file(void) {
    return H5Fcreate(get_file_path(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
}

/* Creates intermediate groups. `column_count` is 0 for a vector. */
static void write_dataset(hid_t file, const char *name, hid_t type, hsize_t row_count,
                          hsize_t column_count, const void *values) {
    DN_SCOPED_HID links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, true);
    DN_SCOPED_HID space =
        H5Screate_simple(column_count ? 2 : 1, (hsize_t[]){row_count, column_count}, NULL);
    DN_SCOPED_HID dataset = H5Dcreate2(file, name, type, space, links, H5P_DEFAULT, H5P_DEFAULT);
    cr_assert_geq(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), 0);
}

static void write_two_values(hid_t file, const char *name, double first, double second) {
    write_dataset(file, name, H5T_NATIVE_DOUBLE, 2, 0, (double[]){first, second});
}

static void write_text_attribute(hid_t file, const char *object, const char *name,
                                 const char *text) {
    DN_SCOPED_HID target = H5Oopen(file, object, H5P_DEFAULT);
    dn_hdf5_write_string_attribute(target, name, text, NULL);
}

static void write_number_attribute(hid_t file, const char *object, const char *name, double value) {
    DN_SCOPED_HID target = H5Oopen(file, object, H5P_DEFAULT);
    dn_hdf5_write_scalar_attribute(target, name, H5T_NATIVE_DOUBLE, &value, NULL);
}

Test(array_formats, groups_are_sweeps_in_numeric_order) {
    hid_t file = create_file();
    write_two_values(file, "time", 0, 1);
    for (int k = 9; k <= 10; k++) {
        write_two_values(file, format_text("sweep_%d/voltage", k), 1, 2);
        write_two_values(file, format_text("sweep_%d/current", k), k, 3);
    }
    H5Fclose(file);
    expect_trace_values(get_file_path(), NULL, "0,1: 1,2 > 9,3 | 0,1: 1,2 > 10,3");
    cr_expect_str_eq(assert_read_traces(get_file_path(), NULL)->traces[1].source,
                     format_text("%s, /sweep_10", get_file_path()));
    expect_trace_values(
        get_file_path(),
        &(dn_read_options){.output_columns = {"/sweep_10/current"}, .output_count = 1},
        "0,1: 1,2 > 10,3");
    expect_trace_values(get_file_path(), &(dn_read_options){.trace_selection = "0"},
                        "0,1: 1,2 > 9,3");
    expect_read_error(get_file_path(), &(dn_read_options){.trace_selection = "1-2"},
                      "the traces are 0 to 1");
}

Test(array_formats, stimuli_pair_with_responses_across_groups) {
    hid_t file = create_file();
    for (int k = 1; k <= 2; k++) {
        const char *group = format_text("acquisition/series_%d", k),
                   *data = format_text("%s/data", group);
        write_two_values(file, format_text("stimulus/command_%d/data", k), k, 0);
        write_two_values(file, data, 10 * k, 30);
        write_number_attribute(file, data, "conversion", 0.5);
        write_text_attribute(file, data, "unit", "amperes");
        write_number_attribute(file, group, "rate", 4);
    }
    H5Fclose(file);
    expect_trace_values(get_file_path(), NULL, "0,0.25: 1,0 > 5,15 | 0,0.25: 2,0 > 10,15");
}

Test(array_formats, oscilloscope_counts_are_scaled) {
    hid_t file = create_file();
    for (short k = 1; k <= 2; k++) {
        const char *group = format_text("Waveforms/Channel %d", k);
        write_dataset(file, format_text("%s/Channel %dData", group, k), H5T_NATIVE_SHORT, 2, 0,
                      (short[]){k, 8});
        write_number_attribute(file, group, "XInc", 2);
        write_number_attribute(file, group, "XOrg", -1);
        write_number_attribute(file, group, "YInc", 0.25);
        write_number_attribute(file, group, "YOrg", 1);
    }
    H5Fclose(file);
    expect_trace_values(get_file_path(), NULL, "-1,1: 1.25,3 > 1.5,3");
}

Test(array_formats, matrices_hold_columns_or_sweeps) {
    const int values[] = {0, 1, 2, 3, 4, 5};
    hid_t file = create_file();
    write_dataset(file, "data", H5T_NATIVE_INT, 2, 3, values);
    write_text_attribute(file, "data", "columns", "t (ms), I, V");
    H5Fclose(file);
    expect_trace_values(get_file_path(), NULL, "0,0.003: 2,5 > 1,4");

    file = create_file();
    write_dataset(file, "current", H5T_NATIVE_INT, 2, 3, values);
    write_dataset(file, "voltage", H5T_NATIVE_INT, 6, 0, values);
    write_number_attribute(file, "current", "_FillValue", 4);
    H5Fclose(file);
    expect_trace_values(get_file_path(), &(dn_read_options){.time_optional = true},
                        "0,1,2 > 0,1,2 | 3,4,5 > 3,nan,5");
}

Test(array_formats, a_pandas_table_is_named_from_its_pickle) {
    const double rows[2][3] = {{0, 1, 2}, {3, 4, 5}};
    DN_SCOPED_HID block = H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &(hsize_t){2});
    DN_SCOPED_HID type = H5Tcreate(H5T_COMPOUND, sizeof *rows);
    H5Tinsert(type, "time", 0, H5T_NATIVE_DOUBLE);
    H5Tinsert(type, "values_block_0", sizeof(double), block);
    hid_t file = create_file();
    write_dataset(file, "frame/table", type, 2, 0, rows);
    write_text_attribute(file, "frame/table", "values_block_0_kind",
                         "(lp0\nVCurrent\np1\naVVoltage\np2\na.");
    H5Fclose(file);
    expect_trace_values(get_file_path(), NULL, "0,3: 2,5 > 1,4");
}

Test(array_formats, a_small_file_cannot_declare_a_huge_dataset) {
    hid_t file = create_file();
    DN_SCOPED_HID space = H5Screate_simple(1, &(hsize_t){900000000}, NULL);
    for (const char *name = "tVI"; *name; name++)
        H5Dclose(H5Dcreate2(file, (char[]){*name, 0}, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT,
                            H5P_DEFAULT, H5P_DEFAULT));
    H5Fclose(file);
    expect_read_error(get_file_path(), NULL, "declares 900000000 samples that were never written");
}

static void write_variable(mat_t *file, const char *name, size_t row_count, size_t column_count,
                           double *data) {
    matvar_t *variable = Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, 2,
                                       (size_t[]){row_count, column_count}, data, 0);
    Mat_VarWrite(file, variable, MAT_COMPRESSION_ZLIB);
    Mat_VarFree(variable);
}

Test(array_formats, matlab_5_and_7_3_give_equal_traces) {
    const char *matlab_path = get_temporary_path("lab.mat");
    for (int is_version_5 = 0; is_version_5 < 2; is_version_5++) {
        mat_t *file = Mat_CreateVer(matlab_path, NULL, is_version_5 ? MAT_FT_MAT5 : MAT_FT_MAT73);
        write_variable(file, "V", 1, 3, (double[]){1, 2, 3});
        write_variable(file, "I", 3, 2, (double[]){4, 5, 6, 7, 8, 9});
        write_variable(file, "fs", 1, 1, (double[]){2});
        Mat_Close(file);
        expect_trace_values(matlab_path, NULL, "0,0.5,1: 1,2,3 > 4,5,6 | 0,0.5,1: 1,2,3 > 7,8,9");
    }
    cr_assert_eq(truncate(matlab_path, 200), 0);
    expect_read_error(matlab_path, NULL, "truncated");
}

Test(array_formats, matlab_7_3_has_complex_and_1_by_1_by_n_arrays) {
    const char *matlab_path = get_temporary_path("lab.mat");
    mat_t *file = Mat_CreateVer(matlab_path, NULL, MAT_FT_MAT73);
    write_variable(file, "t", 1, 2, (double[]){0, 1});
    write_variable(file, "V", 2, 1, (double[]){2, 3});
    mat_complex_split_t parts = {(double[]){4, 5}, (double[]){6, 7}};
    matvar_t *variable = Mat_VarCreate("Z", MAT_C_DOUBLE, MAT_T_DOUBLE, 3, (size_t[]){1, 1, 2},
                                       &parts, MAT_F_COMPLEX);
    Mat_VarWrite(file, variable, MAT_COMPRESSION_NONE);
    Mat_VarFree(variable);
    Mat_Close(file);
    expect_trace_values(matlab_path,
                        &(dn_read_options){.output_columns = {"/Z:imag"}, .output_count = 1},
                        "0,1: 2,3 > 6,7");
}

/* Saved by LibreOffice from sweeps.fods. */
Test(array_formats, a_workbook_gives_a_trace_for_each_sheet_of_data) {
    const char *workbook_path = DN_SOURCE_DIR "/tests/datasets/samples/sweeps.xls";
    expect_trace_values(workbook_path, NULL,
                        "0,1,2: 0,0.5,1 > 1e-06,2e-06,3e-06 | 0,1,2: 0,0.5,1 > 4e-06,5e-06,6e-06");
    expect_trace_values(workbook_path, &(dn_read_options){.table_name = "Append1"},
                        "0,1,2: 0,0.5,1 > 4e-06,5e-06,6e-06");
}
