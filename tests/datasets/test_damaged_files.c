/* test_damaged_files.c: seeded mutations of every format, and readers that crash or hang. */
#include "base/random.h"
#include "datasets/binary/bytes.h"
#include "datasets/binary/child_process.h"
#include "tests/datasets/read_assertions.h"
#include "tests/fuzz/input.h"

#include <glob.h>

#define SAMPLES DN_SOURCE_DIR "/tests/datasets/samples/"

/* Makes up to three changes in place, and returns the new size. */
static size_t mutate_bytes(dn_random *random, uint8_t *data, size_t size) {
    static const uint8_t special_bytes[] = "\0\1\x7f\x80\xff\n\t,.-9\"";
    for (size_t count = 1 + dn_random_draw_index(random, 3); count > 0 && size > 1; count--) {
        const size_t index = dn_random_draw_index(random, size);
        const size_t kind = dn_random_draw_index(random, 8),
                     other = dn_random_draw_index(random, size);
        if (kind < 3)
            data[index] ^= (uint8_t)(1 << dn_random_draw_index(random, 8));
        else if (kind < 6)
            data[index] = special_bytes[dn_random_draw_index(random, sizeof special_bytes)];
        else if (kind == 6 && index + 8 <= size && other + 8 <= size)
            memmove(data + index, data + other, 8);
        else
            size = index + 1;
    }
    return size;
}

typedef void file_writer(const char *path, const uint8_t *data, size_t size);

/* A crash, a leak or a sanitizer's report fails the test. That some copies are accepted and some
 * rejected shows that the mutations reach the reader. */
static void read_mutations(const char *pattern, size_t count_per_file, file_writer *write_file) {
    glob_t paths;
    cr_assert_eq(glob(format_text(SAMPLES "%s", pattern), GLOB_BRACE, NULL, &paths), 0);
    const char *path = get_temporary_path("mutated");
    size_t accepted_count = 0;
    for (size_t i = 0; i < paths.gl_pathc * count_per_file; i++) {
        dn_random random = dn_random_create_stream(1, i);
        DN_SCOPED_BYTES(content);
        cr_assert_eq(dn_bytes_read_file(&content, paths.gl_pathv[i / count_per_file], NULL), DN_OK);
        write_file(path, content.data, mutate_bytes(&random, content.data, content.size));
        accepted_count += read_traces(path, i) == DN_OK;
    }
    cr_expect(accepted_count > 0 && accepted_count < paths.gl_pathc * count_per_file, "%s: %zu",
              pattern, accepted_count);
    globfree(&paths);
}

Test(mutations, text) { read_mutations("*.txt", 100, write_bytes); }
Test(mutations, xls_records) { read_mutations("binary/same_{bare,biff2}.xls", 500, write_bytes); }
Test(mutations, xls_container) { read_mutations("*.xls", 15, write_bytes); }
Test(mutations, xlsx) { read_mutations("xlsx_parts.xml", 1000, write_xlsx_parts); }
Test(mutations, numpy) { read_mutations("binary/*.np[yz]", 200, write_bytes); }
Test(mutations, tdms) { read_mutations("binary/*.tdms", 400, write_bytes); }
Test(mutations, compressed_text) { read_mutations("binary/*.{gz,zip}", 100, write_bytes); }
Test(mutations, hdf5) { read_mutations("binary/*.{h5,nc,nxs}", 8, write_bytes); }
Test(mutations, matlab) { read_mutations("binary/*.mat", 25, write_bytes); }

Test(damaged_files, every_flipped_bit_of_a_written_trace_file_is_detected) {
    const char *path = get_temporary_path("written.h5");
    const dn_traces *set = assert_read_traces(write_csv("t,V,I\n0,1,2\n1,3,4\n"), NULL);
    cr_assert_eq(dn_traces_write(path, set, false, NULL), DN_OK);
    expect_trace_values(path, NULL, "0,1: 1,3 > 2,4");
    DN_SCOPED_BYTES(content);
    cr_assert_eq(dn_bytes_read_file(&content, path, NULL), DN_OK);
    for (size_t step = 0; step < 100; step++) {
        /* The signature, the trailer, and positions between them. */
        const size_t index =
            step < 16 ? content.size - 1 - step : (step - 16) * (content.size / 84);
        content.data[index] ^= (uint8_t)(1 << step % 8);
        write_bytes(path, content.data, content.size);
        expect_read_error(path, NULL, "does not match its checksum");
        content.data[index] ^= (uint8_t)(1 << step % 8);
    }
}

Test(damaged_files, a_compressed_matlab_variable_must_match_its_checksum) {
    DN_SCOPED_BYTES(content);
    cr_assert_eq(dn_bytes_read_file(&content, SAMPLES "binary/same_deep.mat", NULL), DN_OK);
    content.data[content.size - 1] ^= 1;
    write_bytes(get_temporary_path("a.mat"), content.data, content.size);
    expect_read_error(get_temporary_path("a.mat"), NULL, "is damaged");
}

static dn_status crash_reader(dn_channel *parent, void *context, dn_error *err) {
    (void)parent, (void)context, (void)err;
    abort();
}

Test(damaged_files, a_crash_of_a_reader_is_an_error) {
    DN_SCOPED_CHILD(child);
    dn_error err = {0};
    cr_assert_eq(dn_start_child("HDF5", crash_reader, NULL, &child, &err), DN_OK);
    cr_expect_eq(dn_receive_status(&child, NULL, &err), DN_ERR_DATA);
    cr_expect(strstr(err.message, "the HDF5 file is damaged"), "%s", err.message);
}

/* A string's heap object becomes free space of size zero, past which HDF5 1.10 never advances. */
Test(damaged_files, a_hang_of_hdf5_is_an_error) {
    DN_SCOPED_BYTES(content);
    cr_assert_eq(dn_bytes_read_file(&content, SAMPLES "binary/same_nexus.nxs", NULL), DN_OK);
    uint8_t *heap = memmem(content.data, content.size, "GCOL", 4);
    memset(heap + 16, 0, 16);
    write_bytes(get_temporary_path("hang.h5"), content.data, content.size);
    expect_read_error(get_temporary_path("hang.h5"), NULL, "damaged");
}
