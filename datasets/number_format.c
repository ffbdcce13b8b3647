/* number_format.c: formatting doubles without printf, which would dominate the time to write CSV.
 */
#include "datasets/number.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EXACT_POWER = 22, SHORT_DIGIT_COUNT = 15, FULL_DIGIT_COUNT = 17 };

static const double powers_of_ten[MAX_EXACT_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Formats digits * 10^-decimal_count in the style of %g. */
static size_t format_digits(bool is_negative, uint64_t digits, int decimal_count, char *text) {
    for (; digits % 10000 == 0 && decimal_count >= 4; decimal_count -= 4)
        digits /= 10000;
    for (; digits % 10 == 0 && decimal_count > 0; decimal_count--)
        digits /= 10;
    int digit_count = 1;
    while ((double)digits >= powers_of_ten[digit_count])
        digit_count++;
    int exponent = decimal_count - digit_count >= 4 ? decimal_count - digit_count + 1 : 0;
    decimal_count -= exponent;

    char buffer[DN_NUMBER_SIZE];
    char *const end = buffer + sizeof buffer;
    char *first = end;
    if (exponent) {
        *--first = (char)('0' + exponent % 10);
        *--first = (char)('0' + exponent / 10);
        *--first = '-';
        *--first = 'e';
    }
    for (int position = 0; digits || position <= decimal_count; position++, digits /= 10) {
        if (position > 0 && position == decimal_count)
            *--first = '.';
        *--first = (char)('0' + digits % 10);
    }
    if (is_negative)
        *--first = '-';
    size_t length = (size_t)(end - first);
    memcpy(text, first, length);
    text[length] = '\0';
    return length;
}

/* Returns the `digit_count` digits for which `magnitude` is about digits * 10^-(*decimal_count). */
static uint64_t round_to_digits(double magnitude, int exponent, int digit_count,
                                int *decimal_count) {
    /* The error of two 64-bit roundings is well within the margin that 17 digits leave. */
    const int power = *decimal_count = digit_count - 1 - exponent;
    long double scaled =
        (long double)magnitude * powers_of_ten[power / 2] * powers_of_ten[power - power / 2];
    if (scaled < powers_of_ten[digit_count - 1]) { /* log10 rounded up to an integer */
        scaled *= 10;
        ++*decimal_count;
    }
    return (uint64_t)llrintl(scaled);
}

static bool parses_back_to(const char *text, double value) {
    double parsed = 0;
    return dn_parse_number(text, &parsed) && parsed == value;
}

size_t dn_format_number(double value, char text[DN_NUMBER_SIZE]) {
    const double magnitude = fabs(value);
    if (LDBL_MANT_DIG < 64 || !(magnitude >= 1e-25 && magnitude < 1e14)) {
        const int length = snprintf(text, DN_NUMBER_SIZE, "%.*g", SHORT_DIGIT_COUNT, value);
        return (size_t)(parses_back_to(text, value)
                            ? length
                            : snprintf(text, DN_NUMBER_SIZE, "%.*g", FULL_DIGIT_COUNT, value));
    }
    const int exponent = (int)floor(log10(magnitude));
    int decimal_count;
    uint64_t digits = round_to_digits(magnitude, exponent, SHORT_DIGIT_COUNT, &decimal_count);
    /* Both operands are exact, so the quotient is the double that the text would parse to. */
    const bool is_exact = decimal_count <= MAX_EXACT_POWER;
    if (!is_exact || (double)digits / powers_of_ten[decimal_count] == magnitude) {
        const size_t length = format_digits(value < 0, digits, decimal_count, text);
        if (is_exact || parses_back_to(text, value))
            return length;
    }
    digits = round_to_digits(magnitude, exponent, FULL_DIGIT_COUNT, &decimal_count);
    return format_digits(value < 0, digits, decimal_count, text);
}
