/* c_source.c: writing text, templates and numbers as C source. */
#include "codegen/c_source.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

void dn_c_write_text(const dn_c_writer *writer, const char *text) {
    for (const char *cursor = text; *cursor; cursor++) {
        bool starts_word =
            cursor == text || !(is_lower((char)(cursor[-1] | 32)) || cursor[-1] == '_');
        bool is_macro = starts_word && strncmp(cursor, "RT_", 3) == 0;
        if (!is_macro && !(starts_word && strncmp(cursor, "rt_", 3) == 0)) {
            fputc(*cursor, writer->stream);
            continue;
        }
        for (const char *letter = writer->prefix; *letter; letter++)
            fputc(is_macro && is_lower(*letter) ? *letter - 32 : *letter, writer->stream);
        const char *suffix = cursor + 3;
        while (is_lower((char)(*suffix | 32)))
            suffix++;
        fputs(*suffix == '_' ? "_" : "", writer->stream);
        cursor++;
    }
}

void dn_c_write_format(const dn_c_writer *writer, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    dn_c_write_text(writer, line);
}

static bool has_feature(const char *name, const char *const *features, size_t feature_count) {
    const size_t length = strcspn(name, "\n");
    for (size_t i = 0; i < feature_count; i++)
        for (const char *word = features[i]; word && *word; word += strspn(word, " ")) {
            const size_t word_length = strcspn(word, " ");
            if (word_length == length && strncmp(word, name, length) == 0)
                return true;
            word += word_length;
        }
    return false;
}

static bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

void dn_c_write_template(const dn_c_writer *writer, const char *text, const char *const *features,
                         size_t feature_count) {
    static const char condition[] = "#if RT_USES_";
    /* One bit for each enclosing conditional, the innermost lowest. */
    unsigned resolved_bits = 0, skipped_bits = 0;
    for (const char *line = text; *line; line += strspn(line, "\n") > 0) {
        const int length = (int)strcspn(line, "\n");
        const bool is_start = has_prefix(line, "#if"), is_else = has_prefix(line, "#else"),
                   is_end = has_prefix(line, "#endif");
        if (is_start) {
            resolved_bits = resolved_bits << 1 | has_prefix(line, condition);
            skipped_bits = skipped_bits << 1 |
                           ((resolved_bits & 1) &&
                            !has_feature(line + strlen(condition), features, feature_count));
        }
        if (!skipped_bits && !((resolved_bits & 1) && (is_start || is_else || is_end)))
            dn_c_write_format(writer, "%.*s\n", length, line);
        skipped_bits ^= is_else & resolved_bits;
        resolved_bits >>= is_end;
        skipped_bits >>= is_end;
        line += length;
    }
}

static void write_literal(const dn_c_writer *writer, double value, const char *cast) {
    if (!isfinite(value)) {
        fputs(isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "-INFINITY", writer->stream);
        return;
    }
    const bool is_float =
        fabs(value) < 1e38 && (value == 0 || fabs(value) > 1e-37) && (float)value == value;
    char text[32];
    for (int digit_count = 6; digit_count <= 17; digit_count++) {
        snprintf(text, sizeof text, "%.*g", digit_count, value);
        if ((is_float ? strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
    dn_c_write_format(writer, "%s%s%s%s", is_float ? "" : cast, text,
                      strpbrk(text, ".e") ? "" : ".0", is_float ? "F" : "");
}

void dn_c_write_number(const dn_c_writer *writer, double value) {
    write_literal(writer, value, "(rt_real)");
}

void dn_c_write_constants(const dn_c_writer *writer, const char *name, const double *values,
                          size_t count) {
    enum { VALUES_PER_LINE = 6 };
    dn_c_write_format(writer, "static const rt_real rt_%s[] = {", name);
    for (size_t i = 0; i < count; i++) {
        fputs(i == 0 ? "" : i % VALUES_PER_LINE ? ", " : ",\n    ", writer->stream);
        write_literal(writer, values[i], fabs(values[i]) < 1e38 ? "" : "(rt_real)");
    }
    fputs("};\n", writer->stream);
}
