/* fuzz_traces.c: the trace readers. The seeds determine which format is exercised. */
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    write_bytes(get_input_path(), data, size);
    read_traces(get_input_path(), size);
    return 0;
}
