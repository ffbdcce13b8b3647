/* input.h: writing a fuzzer's input to a file, and reading that file as traces. */
#ifndef DN_TESTS_FUZZ_INPUT_H
#define DN_TESTS_FUZZ_INPUT_H

#include "dynode/trace_io.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns the path of this process's input file under TMPDIR. */
static inline const char *get_input_path(void) {
    static char path[4096];
    snprintf(path, sizeof path, "%s/input-%d", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp",
             (int)getpid());
    return path;
}

static inline void write_bytes(const char *path, const uint8_t *data, size_t size) {
    unlink(path); /* some file systems flush a file that is truncated and rewritten */
    FILE *stream = fopen(path, "we");
    if (!stream || fwrite(data, 1, size, stream) != size || fclose(stream) != 0)
        abort();
}

/* Writes a zip archive whose members `names` hold the parts of `data` between form feeds. */
static inline void write_archive(const char *path, const char *const *names, size_t name_count,
                                 const uint8_t *data, size_t size) {
    unlink(path);
    zip_t *archive = zip_open(path, ZIP_CREATE, NULL);
    for (size_t i = 0; i < name_count; i++) {
        const uint8_t *separator = memchr(data, '\f', size);
        const size_t length = separator ? (size_t)(separator - data) : size;
        zip_file_add(archive, names[i], zip_source_buffer(archive, data, length, 0), 0);
        zip_set_file_compression(archive, i, ZIP_CM_STORE, 0);
        data += length + (separator != NULL);
        size -= length + (separator != NULL);
    }
    if (zip_close(archive) != 0)
        abort();
}

static inline void write_xlsx_parts(const char *path, const uint8_t *data, size_t size) {
    static const char *const names[] = {"xl/workbook.xml", "xl/_rels/workbook.xml.rels",
                                        "xl/styles.xml", "xl/strings.xml", "xl/sheet.xml"};
    write_archive(path, names, sizeof names / sizeof *names, data, size);
}

static inline void ignore_column(void *context, const dn_column_info *column) {
    (void)context, (void)column;
}

/* Reads with the options that `selector` selects, and aborts if the time of an accepted trace does
 * not increase. */
static inline dn_status read_traces(const char *path, size_t selector) {
    static const char *const units[] = {"2=mV"};
    static const dn_signals model = {1, 1, {{"voltage", "V"}}, {{"current", "A"}}};
    static const dn_read_options option_sets[] = {
        {.time_optional = true, .input_optional = true, .column_callback = ignore_column},
        {.sweep_rate = 1,
         .restore_sign = true,
         .decimation_factor = 2,
         .unit_overrides = units,
         .unit_override_count = 1},
        {.stimulus_frequency = 1,
         .output_columns = {"3"},
         .output_count = 1,
         .shunt_resistance = 10,
         .crop_range = ":5"},
        {.dt = 1, .expected_signals = &model, .output_optional = true},
    };
    dn_read_options options = option_sets[selector % 4];

    DN_SCOPED_TRACES(set);
    DN_TRY(dn_traces_read(path, &options, &set, &(dn_error){0}));
    dn_traces_check_quality(&set, NULL);
    for (const dn_trace *trace = set.traces; trace < set.traces + set.count; trace++)
        for (size_t i = 1; trace->time && i < trace->length; i++)
            if (!(trace->time[i] > trace->time[i - 1]))
                abort();
    return DN_OK;
}

#endif
