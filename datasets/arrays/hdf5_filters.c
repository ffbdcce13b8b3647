/* hdf5_filters.c: decompressing chunks with liblzf and Blosc. Debian's LZF plugin does not load. */
#include "datasets/arrays/hdf5_filters.h"

#include <blosc.h>
#include <lzf.h>
#include <stdlib.h>

enum { LZF_FILTER = 32000, BLOSC_FILTER = 32001, MAX_LZF_RATIO = 90 };

/* Replaces the chunk with `output`, and returns `size`, which is 0 after a failure. */
static size_t replace_chunk(void **chunk, size_t *capacity, void *output, size_t size) {
    H5free_memory(size ? *chunk : output);
    *chunk = size ? output : *chunk;
    *capacity = size ? size : *capacity;
    return size;
}

/* The third parameter is the chunk's size, but a preceding filter may have added to it. */
static size_t decompress_lzf(unsigned flags, size_t parameter_count, const unsigned parameters[],
                             size_t size, size_t *capacity, void **chunk) {
    (void)flags;
    const size_t output_size = parameter_count > 2 && parameters[2] ? 2 * (size_t)parameters[2] + 64
                                                                    : MAX_LZF_RATIO * size;
    void *output = output_size <= UINT32_MAX ? H5allocate_memory(output_size, false) : NULL;
    return replace_chunk(
        chunk, capacity, output,
        output ? lzf_decompress(*chunk, (unsigned)size, output, (unsigned)output_size) : 0);
}

static size_t decompress_blosc(unsigned flags, size_t parameter_count, const unsigned parameters[],
                               size_t size, size_t *capacity, void **chunk) {
    (void)flags, (void)parameter_count, (void)parameters;
    size_t output_size = 0;
    void *output = blosc_cbuffer_validate(*chunk, size, &output_size) == 0
                       ? H5allocate_memory(output_size, false)
                       : NULL;
    const int result = output ? blosc_decompress_ctx(*chunk, output, output_size, 1) : 0;
    return replace_chunk(chunk, capacity, output, result > 0 ? (size_t)result : 0);
}

void dn_hdf5_register_filters(void) {
    H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, LZF_FILTER, .decoder_present = true,
                                .name = "lzf", .filter = decompress_lzf});
    H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, BLOSC_FILTER, .decoder_present = true,
                                .name = "blosc", .filter = decompress_blosc});
}

dn_status dn_hdf5_diagnose_read_failure(hid_t dataset, const char *path, dn_error *err) {
    DN_SCOPED_HID creation = H5Dget_create_plist(dataset);
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[32] = "";
        const H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return dn_fail(err, DN_ERR_DATA,
                           "dataset %s is compressed with filter %d (%s), which is not installed; "
                           "save it with gzip, or set HDF5_PLUGIN_PATH to the filter's directory",
                           path, filter, name);
    }
    return dn_fail(err, DN_ERR_DATA, "dataset %s is damaged", path);
}
