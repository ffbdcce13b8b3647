/* series.h: reads columns of numbers from the command's output, ngspice or a golden file. */
#ifndef DN_TESTS_CIRCUITS_SERIES_H
#define DN_TESTS_CIRCUITS_SERIES_H

#include "datasets/tokenized_lines.h"
#include "dynode/trace_io.h"
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <math.h>
#include <string.h>

enum { MAX_SAMPLES = 1001 };

typedef struct {
    const char *name;
    size_t column_index, count;
    double values[MAX_SAMPLES];
} series;

static inline dn_status append_line_value(void *context, const dn_tokenized_line *line,
                                          dn_error *err) {
    (void)err;
    series *s = context;
    if (line->line_number > 1) {
        cr_assert_lt(s->count, MAX_SAMPLES);
        s->values[s->count++] = strtod(line->tokens[s->column_index], NULL);
        return DN_OK;
    }
    for (s->column_index = 0; s->column_index < line->token_count; s->column_index++)
        if (strcmp(strtok(line->tokens[s->column_index], " "), s->name) == 0)
            return DN_OK;
    cr_assert_fail("there is no column %s", s->name);
    return DN_ERR_DATA;
}

/* Reads the column whose heading, without its unit, is `name`. A relative path is in the temporary
 * directory. */
static inline series read_column(const char *path, const char *name) {
    series s = {.name = name};
    ASSERT_OK(dn_read_tokenized_lines(*path == '/' ? path : get_temporary_path(path),
                                      append_line_value, &s, &err));
    return s;
}

/* The largest difference between expected[i] and actual[i * stride], divided by the peak of
 * `expected`. */
static inline double compute_relative_error(series actual, size_t stride, series expected) {
    double max_error = 0, peak = 0;
    cr_assert(expected.count > 1 && (expected.count - 1) * stride < actual.count);
    for (size_t i = 0; i < expected.count; i++) {
        cr_assert(isfinite(actual.values[i * stride]));
        max_error = fmax(max_error, fabs(actual.values[i * stride] - expected.values[i]));
        peak = fmax(peak, fabs(expected.values[i]));
    }
    return peak > 0 ? max_error / peak : max_error;
}

#endif
