/* read_assertions.h: reading a trace file in a test, expecting given values or a given error. */
#ifndef DN_TESTS_DATASETS_READ_ASSERTIONS_H
#define DN_TESTS_DATASETS_READ_ASSERTIONS_H

#include "dynode/trace_io.h"
#include "tests/support/files.h"

#include <criterion/criterion.h>
#include <string.h>

/* The set lives until the next call. */
static inline const dn_traces *assert_read_traces(const char *path,
                                                  const dn_read_options *options) {
    static dn_traces set;
    dn_traces_clear(&set);
    dn_error err = {0};
    cr_assert_eq(dn_traces_read(path, options, &set, &err), DN_OK, "%s", err.message);
    return &set;
}

static inline void expect_read_error(const char *path, const dn_read_options *options,
                                     const char *expected_message) {
    dn_traces set = {0};
    dn_error err = {0};
    cr_assert_neq(dn_traces_read(path, options, &set, &err), DN_OK, "expected an error with: %s",
                  expected_message);
    cr_expect(strstr(err.message, path) == err.message && strstr(err.message, expected_message),
              "'%s' lacks the file or '%s'", err.message, expected_message);
    cr_expect_eq(set.count, 0);
}

static inline const char *append_values(const char *text, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        text = format_text("%s%s%g", text, i ? "," : "", values[i]);
    return text;
}

/* `expected` is "TIMES: INPUTS > OUTPUTS" for each trace, with " | " between traces. */
static inline void expect_trace_values(const char *path, const dn_read_options *options,
                                       const char *expected) {
    const dn_traces *set = assert_read_traces(path, options);
    const char *text = "";
    for (const dn_trace *trace = set->traces; trace < set->traces + set->count; trace++) {
        text = format_text("%s%s", text, *text ? " | " : "");
        if (trace->time)
            text = format_text("%s: ", append_values(text, trace->time, trace->length));
        for (size_t i = 0; i < set->signals.input_count; i++)
            text = format_text("%s ", append_values(text, trace->inputs[i], trace->length));
        text = append_values(format_text("%s> ", text), trace->outputs[0], trace->length);
    }
    cr_expect_str_eq(text, expected, "%s gave %s, not %s", path, text, expected);
}

static inline const char *write_csv(const char *content) {
    return write_temporary_file("trace.csv", content);
}

/* Each case is a file's text and its expected values. Time and inputs are optional. */
static inline void expect_text_cases(const char *const cases[][2], size_t case_count) {
    const dn_read_options options = {.time_optional = true, .input_optional = true};
    for (size_t i = 0; i < case_count; i++) {
        const char *path = write_temporary_file(format_text("case%zu.csv", i), cases[i][0]);
        DN_SCOPED_TRACES(set);
        dn_error err = {0};
        if (dn_traces_read(path, &options, &set, &err) == DN_OK)
            expect_trace_values(path, &options, cases[i][1]);
        else
            cr_expect_fail("%s", err.message);
    }
}

#endif
