/* fuzz_xlsx.c: the XML parts of an .xlsx workbook, which the archive's checksums would protect. */
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    write_xlsx_parts(get_input_path(), data, size);
    read_traces(get_input_path(), size);
    return 0;
}
