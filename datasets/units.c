/* units.c: splitting headings into names and units, and converting units to SI. */
#include "datasets/units.h"

#include "datasets/column_names.h"
#include "dynode/util/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define UNIT_SEPARATORS "/_ .:-"

typedef struct {
    const char *spellings, *si_unit;
    double factor;
} base_unit;

/* Ohm and degree signs are in UTF-8, in their compatibility form. */
static const base_unit base_units[] = {
    {"s sec secs second seconds", "s", 1},
    {"min mins minute minutes", "s", 60},
    {"h hr hrs hour hours", "s", 3600},
    {"day days", "s", 86400},
    {"V v volt volts VDC Vrms", "V", 1},
    {"A amp amps ampere amperes ADC Arms", "A", 1},
    {"F farad farads", "F", 1},
    {"C coulomb coulombs", "C", 1},
    {"S siemens mho mhos", "S", 1},
    {"ohm ohms \u03a9", "Ohm", 1},
    {"Hz hertz sps", "Hz", 1},
    {"W watt watts", "W", 1},
    {"J joule joules", "J", 1},
    {"K kelvin kelvins", "K", 1},
    {"T tesla", "T", 1},
    {"H", "H", 1},
    {"N", "N", 1},
    {"Pa", "Pa", 1},
    {"m", "m", 1},
    {"rad", "rad", 1},
    {"degC \u00b0C oC celsius degreesC degreescelsius", "degC", 1},
};

static const struct {
    const char *symbol;
    int exponent;
} prefixes[] = {{"", 0},        {"f", -15},    {"p", -12},   {"n", -9},     {"u", -6},
                {"\u03bc", -6}, {"m", -3},     {"c", -2},    {"k", 3},      {"M", 6},
                {"G", 9},       {"pico", -12}, {"nano", -9}, {"micro", -6}, {"milli", -3},
                {"femto", -15}, {"kilo", 3},   {"mega", 6},  {"meg", 6},    {"giga", 9}};

/* Symbols are case-sensitive unless `ignore_case` is set; words never are. */
static bool matches_spelling(const char *text, size_t length, const base_unit *base,
                             bool ignore_case) {
    for (const char *word = base->spellings; *word; word += strspn(word, " ")) {
        size_t size = strcspn(word, " ");
        if (size == length &&
            (ignore_case || size > 2 ? strncasecmp : strncmp)(text, word, size) == 0)
            return true;
        word += size;
    }
    return false;
}

/* Finds a prefixed unit such as "mA". `implied_unit` matches in either case, so that "Time (mS)" is
 * not a conductance and "CURRENT (UA)" is accepted. */
static const base_unit *find_unit(const char *text, size_t length, const char *implied_unit,
                                  int *exponent) {
    for (size_t p = 0; p < DN_ARRAY_LENGTH(prefixes); p++) {
        const char *symbol = prefixes[p].symbol;
        size_t prefix_length = strlen(symbol);
        if (prefix_length >= length || strncasecmp(text, symbol, prefix_length) != 0)
            continue;
        bool is_exact_prefix = prefix_length > 1 || strncmp(text, symbol, prefix_length) == 0;
        if (!is_exact_prefix && strchr("mMG", *symbol))
            continue;
        const base_unit *found = NULL;
        for (const base_unit *base = base_units; base < base_units + DN_ARRAY_LENGTH(base_units);
             base++) {
            bool is_implied = strcmp(base->si_unit, implied_unit) == 0;
            if ((is_implied || (is_exact_prefix && !found)) &&
                matches_spelling(text + prefix_length, length - prefix_length, base, is_implied))
                found = base;
        }
        *exponent = prefixes[p].exponent;
        if (found)
            return found;
    }
    return NULL;
}

/* Removes the exponent of  "cm2" or "cm^2"  from *length, and returns it. */
static int strip_power(const char *text, size_t *length) {
    static const char *const suffixes[] = {"^2", "^3", "2", "3"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(suffixes); i++) {
        size_t size = strlen(suffixes[i]);
        if (*length > size && strncmp(text + *length - size, suffixes[i], size) == 0) {
            *length -= size;
            return 2 + (int)(i % 2);
        }
    }
    return 1;
}

/* Parses a unit or a quotient of units, such as "mA/cm2", into `heading`. */
static bool parse_quotient(const char *text, const char *implied_unit, dn_heading *heading) {
    double factor = 1;
    int decades = 0;
    for (int sign = 1;; sign = -1) {
        size_t span = strcspn(text, "/"), length = span;
        int power = strip_power(text, &length), exponent = 0;
        const base_unit *base = find_unit(text, length, sign > 0 ? implied_unit : "", &exponent);
        size_t unit_length = strlen(heading->label.unit);
        if (!base || unit_length + 8 > DN_UNIT_SIZE)
            return false;
        snprintf(heading->label.unit + unit_length, DN_UNIT_SIZE - unit_length, "%s%s%.0d",
                 sign > 0 ? "" : "/", base->si_unit, power > 1 ? power : 0);
        /* A lone MS, MV, MA or MF is an upper-cased milli; MV/cm is mega. */
        if (exponent == 6 && sign > 0 && length <= 2 && !text[span] &&
            dn_matches_letters(base->si_unit, "s V A F"))
            exponent = -3;
        factor *= pow(base->factor, sign * power);
        decades += sign * power * exponent;
        if (!text[span])
            break;
        text += span + 1;
    }
    heading->multiplier = factor * pow(10, fmax(decades, 0));
    heading->divisor = pow(10, fmax(-decades, 0));
    return true;
}

/* Copies `text` without surrounding spaces, and truncates only between UTF-8 characters. */
static void copy_trimmed(char name[DN_NAME_SIZE], const char *text, size_t length) {
    for (; length > 0 && *text == ' '; length--)
        text++;
    if (length >= DN_NAME_SIZE)
        for (length = DN_NAME_SIZE - 1; length > 0 && (text[length] & 0xc0) == 0x80;)
            length--;
    while (length > 0 && text[length - 1] == ' ')
        length--;
    for (size_t i = 0; i < length; i++)
        name[i] = (char)((unsigned char)text[i] < ' ' ? ' ' : text[i]);
    memset(name + length, 0, DN_NAME_SIZE - length);
}

double dn_get_prefix_factor(const char *text) {
    for (size_t i = 1; i < DN_ARRAY_LENGTH(prefixes); i++)
        if (strlen(text) < 4 && *text != 'c' &&
            (strlen(text) == 3 ? strcasecmp : strcmp)(text, prefixes[i].symbol) == 0)
            return pow(10, prefixes[i].exponent);
    return 0;
}

static void remove_characters(char *text, size_t count) {
    memmove(text, text + count, strlen(text + count) + 1);
}

/* `replacement` must be shorter than `pattern`. */
static void replace_all(char *text, const char *pattern, const char *replacement) {
    while ((text = strstr(text, pattern))) {
        text = mempcpy(text, replacement, strlen(replacement));
        remove_characters(text, strlen(pattern) - strlen(replacement));
    }
}

/* Removes a leading power of ten, as in "1e-6 A" or "x10^-6 A", and returns it; otherwise 1. */
static double strip_scale(char *text) {
    char *rest = text + (strncmp(text, "\u00d7", 2) == 0 ? 2 : *text == 'x' || *text == '*');
    rest += *rest == ' ';
    const size_t base_length = strncmp(rest, "10^", 3) == 0 ? 3
                               : strncasecmp(rest, "1e", 2) == 0 || strncmp(rest, "10-", 3) == 0
                                   ? 2
                                   : 0;
    if (base_length == 0)
        return 1;
    const double scale = pow(10, (double)strtol(rest + base_length, &rest, 10));
    remove_characters(text, (size_t)(rest - text) + (*rest == ' '));
    return scale;
}

/* Rewrites "in milli ampere", "V vs. Ref", "mA cm^-2" and "kSa/s" in the syntax of parse_quotient.
 */
static void simplify_unit(char text[DN_NAME_SIZE]) {
    static const char *const replacements[][2] = {
        {"\\g(m)", "u"}, {"$\\mu$", "u"}, {"\u00b7", " "},     {"\u22c5", " "},
        {" per ", "/"},  {" / ", "/"},    {"samples/s", "Hz"}, {"Samples/s", "Hz"},
        {"Sa/s", "Hz"},  {"S/s", "Hz"},   {"^-", "-"}};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(replacements); i++)
        replace_all(text, replacements[i][0], replacements[i][1]);
    remove_characters(text, strncasecmp(text, "in ", 3) == 0 ? 3 : 0);
    const size_t first_length = strcspn(text, " -");
    if (text[first_length] &&
        dn_is_word_in_list(
            text, first_length,
            "m u \u03bc n p k deg degrees \u00b0 femto pico nano micro milli kilo mega giga") &&
        !dn_matches_letters(text + first_length, "m"))
        remove_characters(text + first_length, 1);
    char *space = strchr(text, ' '), *minus = space ? strchr(space, '-') : NULL;
    if (space && dn_is_word_in_list(space + 1, strcspn(space + 1, " ."), "dc ac rms vs since")) {
        *space = '\0';
    } else if (minus && minus[1] && !minus[2]) {
        *space = '/';
        remove_characters(minus, minus[1] == '1' ? 2 : 1);
    }
}

bool dn_parse_unit(const char *source_text, dn_heading *heading) {
    char normalized[DN_NAME_SIZE], text[DN_NAME_SIZE];
    if (!*source_text || !dn_normalize_text(source_text, normalized, sizeof normalized))
        return false;
    size_t length = strlen(normalized);
    bool is_bracketed =
        length > 1 && strchr("([{<", *normalized) && strchr(")]}>", normalized[length - 1]);
    copy_trimmed(text, normalized + is_bracketed, length - 2 * (size_t)is_bracketed);
    const double scale = strip_scale(text);
    simplify_unit(text);
    dn_heading parsed = *heading;
    parsed.has_unknown_unit = false;
    char *unit = memset(parsed.label.unit, 0, DN_UNIT_SIZE);
    const char *implied_unit = *heading->label.name ? dn_infer_unit(heading->label.name) : "";
    bool is_celsius = strcmp(implied_unit, "K") == 0 && strcmp(text, "C") == 0;
    if (!isnormal(scale) || !parse_quotient(is_celsius ? "degC" : text, implied_unit, &parsed))
        return false;
    if (strcmp(unit, "V/A") == 0 || strcmp(unit, "A/V") == 0)
        strncpy(unit, *unit == 'V' ? "Ohm" : "S", DN_UNIT_SIZE);
    parsed.multiplier *= scale;
    *heading = parsed;
    return true;
}

void dn_heading_declare_unit(dn_heading *heading, const char *unit) {
    if (dn_parse_unit(unit, heading) || *heading->label.unit || !unit[strspn(unit, " #-1()[]")] ||
        dn_matches_letters(unit, "au arb arbunits none na dimensionless unitless"))
        return;
    char name[2 * DN_NAME_SIZE];
    snprintf(name, sizeof name, "%s (%s)", heading->label.name, unit);
    copy_trimmed(heading->label.name, name, strlen(name));
    heading->has_unknown_unit = true;
}

/* Copies `text` with ASCII for full-width parentheses, and a micro sign for Origin's markup. */
static size_t normalize_brackets(const char *text, char *normalized, size_t size) {
    snprintf(normalized, size, "%s", text);
    replace_all(normalized, "\uff08", "(");
    replace_all(normalized, "\uff09", ")");
    replace_all(normalized, "\\g(m)", "\u00b5");
    return strlen(normalized);
}

/* Parses the unit in the brackets at `separator`; text after them stays in the name. */
static bool split_at_bracket(const char *text, const char *separator, dn_heading *heading) {
    const char *end = strchr(separator, *separator == '(' ? ')' : ']');
    if (!end)
        return false;
    dn_heading split = {.multiplier = 1, .divisor = 1};
    char unit[DN_NAME_SIZE], name[2 * DN_NAME_SIZE];
    copy_trimmed(split.label.name, text, (size_t)(separator - text));
    copy_trimmed(unit, separator + 1, (size_t)(end - separator - 1));
    const char *implied_unit = dn_infer_unit(split.label.name);
    /* The s of V(s) is a terminal, so after a symbol the unit must equal implied_unit. */
    bool is_unit_position = separator[-1] == ' ' || !*implied_unit || *implied_unit == 's' ||
                            (strlen(split.label.name) > 2 && separator[-1] != ']');
    if (!dn_parse_unit(unit, &split) ||
        (!is_unit_position && strcmp(split.label.unit, implied_unit) != 0)) {
        heading->has_unknown_unit |= is_unit_position && !end[1] && !strchr(unit, '=') &&
                                     unit[strspn(unit, "0123456789")] &&
                                     !dn_matches_letters(unit, "utc unix epoch");
        return false;
    }
    snprintf(name, sizeof name, "%s%s", split.label.name, end + 1);
    copy_trimmed(split.label.name, name, strlen(name));
    *heading = split;
    return true;
}

/* Parses "I/mA", "I_mA", "I, mA", "I in mA", "I..mA." or "currentMa", whose unit starts at `start`.
 * The unit must match the name, unlike in V_s. */
static bool split_at_separator(const char *text, const char *start, dn_heading *heading) {
    dn_heading split = {.multiplier = 1, .divisor = 1};
    size_t length = (size_t)(start - text);
    if (length > 4 && strchr(" _", start[-4]) && strncasecmp(start - 3, "in", 2) == 0 &&
        start[-1] == start[-4])
        length -= 3;
    while (length > 1 && strchr(UNIT_SEPARATORS ",", text[length - 1]))
        length--;
    copy_trimmed(split.label.name, text, length);
    char unit_text[DN_NAME_SIZE];
    copy_trimmed(unit_text, start, strlen(start) - (start[strlen(start) - 1] == '.'));
    const bool is_joined = !strchr(UNIT_SEPARATORS, start[-1]);
    const char *implied_unit = dn_infer_unit(split.label.name), *unit = split.label.unit;
    if ((is_joined && (length < 4 || !*implied_unit)) || !dn_parse_unit(unit_text, &split))
        return false;
    bool is_unambiguous = start[-1] == '/' || (strlen(start) > 1 && split.multiplier == 1 &&
                                               dn_is_word_in_list(unit, strlen(unit), "V A F s"));
    if (*implied_unit ? strncmp(unit, implied_unit, strcspn(unit, "/")) != 0 : !is_unambiguous)
        return false;
    *heading = split;
    return true;
}

dn_heading dn_parse_heading(const char *source_text) {
    char normalized[8 * DN_NAME_SIZE] = "";
    size_t length = normalize_brackets(source_text, normalized, sizeof normalized);
    while (length > 0 && normalized[length - 1] == ' ')
        normalized[--length] = '\0';
    dn_heading heading = {.multiplier = 1, .divisor = 1};
    copy_trimmed(heading.label.name, normalized, length);
    for (size_t i = length; i-- > 1;)
        if (strchr("([", normalized[i]) && split_at_bracket(normalized, normalized + i, &heading))
            return heading;
    for (size_t i = 1; i < length && !heading.has_unknown_unit; i++)
        if (((i > 1 && strchr(UNIT_SEPARATORS, normalized[i - 1]) && normalized[i] != '/') ||
             (islower((unsigned char)normalized[i - 1]) &&
              isupper((unsigned char)normalized[i]))) &&
            split_at_separator(normalized, normalized + i, &heading))
            break;
    return heading;
}

const char *dn_heading_infer_unit(const dn_heading *heading) {
    return dn_label_infer_unit(&heading->label);
}
