/* test_model_file.c: model files round-trip exactly, and damage is reported. */
#include "base/random.h"
#include "dynode/util/atomic_file.h"
#include "model/model.h"
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <hdf5.h>
#include <math.h>
#include <string.h>

static dn_model *model;
static const char *path;

static void save_model(void) {
    model = fit_tiny_model();
    path = get_temporary_path("m.h5");
    ASSERT_OK(dn_model_save(model, path, &err));
}
TestSuite(model_file, .init = save_model);

static void overwrite_attribute(const char *group, const char *name, double value) {
    hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
    hid_t object = H5Oopen(file, group, H5P_DEFAULT);
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    cr_assert_geq(H5Awrite(attribute, H5T_NATIVE_DOUBLE, &value), 0);
    H5Aclose(attribute);
    H5Oclose(object);
    H5Fclose(file);
}

Test(model_file, reads_back_exactly) {
    DN_SCOPED_MODEL loaded = NULL;
    ASSERT_OK(dn_model_load(path, &loaded, &err));
    cr_expect(have_equal_weights(model, loaded));
    cr_expect_eq(compute_test_error(model), compute_test_error(loaded));
    cr_expect_str_eq(loaded->info.signals.outputs[0].unit, "A");
    ASSERT_OK(dn_model_save(loaded, get_temporary_path("again.h5"), &err));
    run_checked("cmp m.h5 again.h5");
}

Test(model_file, weights_that_are_not_finite_are_never_saved) {
    run_checked("cp m.h5 before.h5");
    const double corrupt[] = {NAN, INFINITY};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(corrupt); i++) {
        model->params[3] = corrupt[i];
        dn_error err = {0};
        cr_expect_neq(dn_model_save(model, path, &err), DN_OK);
        cr_expect(strstr(err.message, "not finite"), "%s", err.message);
    }
    cr_expect_str_eq(run_checked("cmp m.h5 before.h5 && ls"), "before.h5\nm.h5\n");
}

Test(model_file, a_newer_version_is_reported) {
    overwrite_attribute("/", "format_version", 999);
    expect_dynode_error("inspect m.h5", 1, "m.h5*version 999*newer");
}

Test(model_file, a_changed_value_is_detected) {
    overwrite_attribute("/model0/output0", "scale", 2);
    expect_dynode_error("inspect m.h5", 1, "m.h5*damaged*checksum");
}

Test(model_file, an_invalid_size_is_rejected) {
    overwrite_attribute("/model0", "input_count", 1e6);
    expect_dynode_error("inspect m.h5", 1, "m.h5*damaged*input_count");
}

Test(model_file, bit_flips_and_truncation_are_detected) {
    static unsigned char bytes[1 << 18];
    FILE *stream = fopen(path, "re");
    cr_assert(stream);
    const size_t size = fread(bytes, 1, sizeof bytes, stream);
    fclose(stream);
    cr_assert(size > 1000 && size < sizeof bytes);
    const char *corrupt = get_temporary_path("corrupt.h5");
    dn_random random = dn_random_create_stream(1, 0);
    for (size_t iteration = 0; iteration < 400; iteration++) {
        /* The first iterations cover the checksum trailer. Odd ones flip a bit, and even ones
         * truncate. */
        const size_t offset =
            iteration < 30 ? size - 1 - iteration / 2 : dn_random_draw_index(&random, size - 16);
        const unsigned char bit_mask = (unsigned char)(iteration % 2 << iteration / 2 % 8);
        bytes[offset] ^= bit_mask;
        ASSERT_OK(dn_write_bytes(corrupt, bytes, bit_mask ? size : offset, &err));
        bytes[offset] ^= bit_mask;
        DN_SCOPED_MODEL loaded = NULL;
        cr_assert_eq(dn_model_load(corrupt, &loaded, NULL), DN_ERR_DATA, "byte %zu", offset);
        cr_assert(!bit_mask || dn_is_model_file(corrupt), "byte %zu", offset);
    }
    expect_dynode_error("inspect corrupt.h5", 1, "corrupt.h5*damaged");
}

Test(model_file, other_files_are_rejected_and_preserve_the_output) {
    write_device_file("trace.h5", (trace_options){0});
    run_checked("head -c 3000 m.h5 >cut.h5 && : >empty.h5 && echo kept >dev.h");
    expect_dynode_error("export cut.h5 --to c -o dev.h", 1, "cut.h5*truncated");
    expect_dynode_error("export empty.h5 --to c -o dev.h", 1, "empty.h5: ");
    expect_dynode_error("export absent.h5 --to c -o dev.h", 1, "absent.h5*No such file");
    expect_dynode_error("export trace.h5 --to c -o dev.h", 1, "trace.h5*not a model");
    cr_expect_str_eq(read_text_file(get_temporary_path("dev.h")), "kept\n");
}
