/* number_parse.cpp: a C interface to fast_float. It must not depend on the C++ runtime library. */
#include "datasets/number.h"

#include <cstring>

/* A private namespace keeps the linker from merging this copy with a host program's. */
#define fast_float dn_fast_float
#include <fast_float/fast_float.h>

static inline const char *parse_prefix(const char *text, const char *end, char decimal_mark,
                                       double *value) {
    if (end - text > 1 && text[0] == '+' && text[1] != '-') /* fast_float rejects a plus sign */
        text++;
    const fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
    const auto result = fast_float::from_chars_advanced(text, end, *value, options);
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

/* Inlining all of fast_float keeps the parsed digits in registers. */
__attribute__((flatten)) const char *dn_parse_number_prefix(const char *text, const char *end,
                                                            char decimal_mark, double *value) {
    return parse_prefix(text, end, decimal_mark, value);
}

__attribute__((flatten)) const char *dn_parse_numeric_line(const char *line, const char *end,
                                                           char delimiter, char decimal_mark,
                                                           double *values, size_t value_count) {
    for (size_t i = 0; i < value_count; i++) {
        while (*line == ' ')
            line++;
        line = parse_prefix(line, end, decimal_mark, &values[i]);
        if (!line || !__builtin_isfinite(values[i]))
            return nullptr;
        if (*line == delimiter)
            line++;
        else if (i + 1 < value_count)
            return nullptr;
    }
    line += *line == '\r';
    return *line == '\n' ? line + 1 : nullptr;
}

bool dn_parse_number(const char *text, double *value) {
    const char *end = text + std::strlen(text);
    return dn_parse_number_prefix(text + std::strspn(text, " \t\n\v\f\r"), end, '.', value) == end;
}
