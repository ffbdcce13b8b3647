/* fuzz_model.c: the reader of model files. */
#include "datasets/checksum_trailer.h"
#include "dynode/model.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *image = size > DN_CHECKSUM_TRAILER_SIZE ? malloc(size) : NULL;
    if (!image)
        return 0;
    /* With a valid trailer the file is read in this process, where the fuzzer observes it. */
    dn_append_checksum_trailer(DN_MODEL_TRAILER, memcpy(image, data, size),
                               size - DN_CHECKSUM_TRAILER_SIZE);
    write_bytes(get_input_path(), image, size);
    free(image);
    dn_model *model = NULL;
    dn_model_load(get_input_path(), &model, &(dn_error){0});
    dn_model_destroy(model);
    return 0;
}
