/* test_hdf5.c: valid and damaged HDF5 files as other programs write them. */
#include "datasets/hdf5_io.h"
#include "dynode/error.h"
#include "tests/datasets/read_assertions.h"

#include <unistd.h>

/* Uses HDF5's defaults, as h5py does, so members are listed in alphabetical order. */
static const char *write_measurement_file(const char *output, const char *unit,
                                          size_t output_length) {
    const char *path = get_temporary_path("lab.dat");
    DN_SCOPED_HID file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    DN_SCOPED_HID group = H5Gcreate2(file, "run", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    dn_hdf5_write_array(group, "time_ms", H5T_NATIVE_INT, (int[]){0, 1, 2}, 3, NULL);
    dn_hdf5_write_array(group, "bias", H5T_NATIVE_FLOAT, (float[]){1, 2, 3}, 3, NULL);
    dn_hdf5_write_array(group, output, H5T_NATIVE_DOUBLE, (double[]){0.1, 0.2, 0.7}, output_length,
                        NULL);
    DN_SCOPED_HID dataset = H5Dopen2(group, output, H5P_DEFAULT);
    dn_hdf5_write_string_attribute(dataset, "units", unit, NULL);
    H5Lcreate_external(get_temporary_path("other.h5"), "/", file, "elsewhere", H5P_DEFAULT,
                       H5P_DEFAULT);
    return path;
}

Test(hdf5, gives_the_same_numbers_as_csv) {
    double from_csv =
        assert_read_traces(write_csv("t,V,I (uA)\n0,1,0.7\n"), NULL)->traces->outputs[0][0];
    const dn_traces *set = assert_read_traces(write_measurement_file("a", "uA", 3), NULL);
    cr_expect_str_eq(set->signals.outputs[0].unit, "A");
    cr_expect(set->traces->time[2] == 0.002 && set->traces->inputs[0][2] == 3);
    cr_expect_eq(set->traces->outputs[0][2], from_csv);
}

Test(hdf5, alphabetical_order_does_not_select_the_output) {
    const char *path = write_measurement_file("a", "", 3);
    expect_read_error(path, NULL, "any of '/run/a', '/run/bias'");
    dn_read_options options = {.output_columns = {"/run/a"}, .output_count = 1};
    cr_expect_eq(assert_read_traces(path, &options)->traces->outputs[0][0], 0.1);
    expect_read_error(write_measurement_file("a", "", 2), &options,
                      "/run/bias has 3 samples and /run/a has 2");
}

Test(hdf5, numbered_arrays_are_sweeps) {
    const char *path = get_temporary_path("flat.h5");
    {
        DN_SCOPED_HID file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
        const char *const names[] = {"time", "voltage_2", "current_2", "voltage_10", "current_10"};
        for (int i = 0; i < 5; i++)
            dn_hdf5_write_array(file, names[i], H5T_NATIVE_INT, (int[]){i, 9}, 2, NULL);
    }
    expect_trace_values(path, NULL, "0,9: 1,9 > 2,9 | 0,9: 3,9 > 4,9");
    const dn_read_options across_sweeps = {.input_columns = {"voltage_2"},
                                           .output_columns = {"current_10"},
                                           .input_count = 1,
                                           .output_count = 1};
    expect_trace_values(path, &across_sweeps, "0,9: 1,9 > 4,9");
}

Test(hdf5, truncation_is_reported_and_the_error_handler_is_restored) {
    const char *path = write_measurement_file("current", "A", 3);
    cr_assert_eq(truncate(path, 1500), 0);
    expect_read_error(path, NULL, "truncated: it is shorter");
    H5E_auto2_t print = NULL;
    H5Eget_auto2(H5E_DEFAULT, &print, &(void *){NULL});
    cr_expect(print != NULL);
}

static dn_status read_out_of_bounds(hid_t file, void *context, dn_error *err) {
    (void)context;
    double values[2];
    char text[2];
    DN_SCOPED_HID dataset = H5I_INVALID_HID;
    DN_TRY(dn_hdf5_open_object(file, "run/a", &dataset, err));
    cr_expect_eq(dn_hdf5_read_array(file, "run/a", H5T_NATIVE_DOUBLE, values, 2, err), DN_ERR_DATA);
    cr_expect_eq(dn_hdf5_read_string_attribute(dataset, "units", text, sizeof text, err),
                 DN_ERR_DATA);
    cr_expect_eq(dn_hdf5_read_scalar_attribute(dataset, "units", H5T_NATIVE_DOUBLE, values, err),
                 DN_ERR_DATA);
    DN_SCOPED_HID linked = H5I_INVALID_HID;
    return dn_hdf5_open_object(file, "elsewhere", &linked, err);
}

Test(hdf5, bounds_and_links_are_checked) {
    dn_error err = {0};
    cr_expect_eq(
        dn_hdf5_read_file(write_measurement_file("a", "uA", 3), read_out_of_bounds, NULL, &err),
        DN_ERR_DATA);
    cr_expect(strstr(err.message, "refers to another file"), "%s", err.message);
    cr_expect_eq(dn_hdf5_read_file(write_csv("t,V,I\n"), read_out_of_bounds, NULL, &err),
                 DN_ERR_DATA);
    cr_expect(strstr(err.message, "not an HDF5 file"), "%s", err.message);
}
