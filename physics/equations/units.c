/* units.c: parsing products and quotients of SI units, and dimensional analysis. */
#include "physics/equations/units.h"

#include "dynode/util/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const struct {
    const char *symbol, *si_symbol;
    int exponents[DN_DIMENSION_COUNT];
} symbols[] = {
    {"V", "V", {1, 0, 0, 0, 0}},
    {"A", "A", {0, 1, 0, 0, 0}},
    {"m", "m", {0, 0, 1, 0, 0}},
    {"K", "K", {0, 0, 0, 1, 0}},
    {"s", "s", {0, 0, 0, 0, 1}},
    {"Hz", "Hz", {0, 0, 0, 0, -1}},
    {"Ohm", "Ohm", {1, -1, 0, 0, 0}},
    {"ohm", "Ohm", {1, -1, 0, 0, 0}},
    {"\u03a9", "Ohm", {1, -1, 0, 0, 0}},
    {"\u2126", "Ohm", {1, -1, 0, 0, 0}},
    {"S", "S", {-1, 1, 0, 0, 0}},
    {"F", "F", {-1, 1, 0, 0, 1}},
    {"C", "C", {0, 1, 0, 0, 1}},
    {"H", "H", {1, -1, 0, 0, 1}},
    {"W", "W", {1, 1, 0, 0, 0}},
    {"J", "J", {1, 1, 0, 0, 1}},
    {"eV", "eV", {1, 0, 0, 0, 0}},
    {"N", "N", {1, 1, -1, 0, 1}},
    {"Pa", "Pa", {1, 1, -3, 0, 1}},
    {"T", "T", {1, 0, -2, 0, 1}},
    {"kg", "kg", {1, 1, -2, 0, 3}},
    {"mol", "mol", {0}},
    {"rad", "rad", {0}},
    {"1", "1", {0}},
};

static const struct {
    const char *symbol;
    int decade_count;
} prefixes[] = {{"", 0},   {"a", -18},     {"f", -15},     {"p", -12}, {"n", -9},
                {"u", -6}, {"\u00b5", -6}, {"\u03bc", -6}, {"m", -3},  {"c", -2},
                {"k", 3},  {"M", 6},       {"G", 9},       {"T", 12}};

static bool multiply_by_symbol(dn_compound_unit *unit, const char *text, size_t length, int power) {
    for (size_t p = 0; p < DN_ARRAY_LENGTH(prefixes); p++)
        for (size_t s = 0; s < DN_ARRAY_LENGTH(symbols); s++) {
            const size_t prefix_length = strlen(prefixes[p].symbol);
            if (prefix_length + strlen(symbols[s].symbol) != length ||
                strncmp(text, prefixes[p].symbol, prefix_length) != 0 ||
                strncmp(text + prefix_length, symbols[s].symbol, length - prefix_length) != 0)
                continue;
            dn_append(unit->si_text, "", "%s", symbols[s].si_symbol);
            unit->decade_count += power * prefixes[p].decade_count;
            for (int i = 0; i < DN_DIMENSION_COUNT; i++)
                unit->exponents[i] += power * symbols[s].exponents[i];
            return true;
        }
    return false;
}

/* Parses a symbol with an optional power of one digit, as in "m2", "m^2" or "s-1". Returns its end,
 * or NULL. */
static const char *parse_factor(dn_compound_unit *unit, const char *text, const char *end,
                                int sign) {
    const char *symbol_end = text + (*text == '1');
    while (*text != '1' && symbol_end < end &&
           (isalpha((unsigned char)*symbol_end) || (*symbol_end & 0x80)))
        symbol_end++;
    const char *digit = symbol_end + (symbol_end < end && *symbol_end == '^');
    const bool is_negative = digit < end && *digit == '-';
    digit += is_negative;
    const bool has_power = *text != '1' && digit < end && isdigit((unsigned char)*digit);
    const int power = has_power ? (is_negative ? -1 : 1) * (*digit - '0') : 1;
    if (!multiply_by_symbol(unit, text, (size_t)(symbol_end - text), sign * power))
        return NULL;
    if (has_power)
        dn_append(unit->si_text, "", "%d", power);
    const char *next = has_power ? digit + 1 : symbol_end;
    return next == end || strchr(" */)", *next) ? next : NULL;
}

/* A slash divides by the next symbol or parenthesised product. Parentheses do not nest. */
const char *dn_parse_compound_unit(const char *text, size_t length, dn_compound_unit *unit) {
    *unit = (dn_compound_unit){0};
    if (length >= DN_UNIT_SIZE - 1)
        return text;
    int sign = 1, group_sign = 0;
    const char *cursor = text, *end = text + length;
    while (cursor < end) {
        if (!strchr(" */()", *cursor)) {
            const char *next = parse_factor(unit, cursor, end, group_sign < 0 ? -sign : sign);
            if (!next)
                return cursor;
            cursor = next;
            sign = 1;
            continue;
        }
        if ((*cursor == '(' && group_sign) || (*cursor == ')' && !group_sign))
            return cursor;
        group_sign = *cursor == '(' ? sign : *cursor == ')' ? 0 : group_sign;
        sign = *cursor == '/' ? -1 : *cursor == '(' ? 1 : sign;
        dn_append(unit->si_text, "", "%s%c", cursor == text && sign < 0 ? "1" : "", *cursor);
        cursor++;
    }
    return group_sign || sign < 0 ? end : NULL;
}

/* A positive power of ten is exact where a negative one is not. */
double dn_convert_to_si(double value, const dn_compound_unit *unit) {
    const double factor = pow(10, abs(unit->decade_count));
    return unit->decade_count < 0 ? value / factor : value * factor;
}

/* Solves parameter = input^a output^c time^b in two dimensions that separate the input from the
 * output. Without such a pair, only time scales. */
dn_scaling_exponents dn_derive_scaling_exponents(const char *parameter_unit, const char *input_unit,
                                                 const char *output_unit) {
    dn_compound_unit units[3];
    const char *const texts[] = {parameter_unit, input_unit, output_unit};
    for (int i = 0; i < 3; i++)
        dn_parse_compound_unit(texts[i], strlen(texts[i]), &units[i]);
    const int *p = units[0].exponents, *u = units[1].exponents, *y = units[2].exponents;
    for (int i = 0; i < DN_TIME_DIMENSION; i++)
        for (int j = i + 1; j < DN_TIME_DIMENSION; j++) {
            const double determinant = u[i] * y[j] - u[j] * y[i];
            if (determinant == 0)
                continue;
            const double a = (p[i] * y[j] - p[j] * y[i]) / determinant,
                         c = (u[i] * p[j] - u[j] * p[i]) / determinant;
            return (dn_scaling_exponents){
                a, p[DN_TIME_DIMENSION] - a * u[DN_TIME_DIMENSION] - c * y[DN_TIME_DIMENSION], c};
        }
    return (dn_scaling_exponents){.time = p[DN_TIME_DIMENSION]};
}
