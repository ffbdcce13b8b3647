/* cells.c: parsing numbers as people and spreadsheets format them, and missing-value markers. */
#include "datasets/text/cells.h"

#include "datasets/column_names.h"
#include "datasets/number.h"
#include "datasets/text/line_reader.h"
#include "datasets/text/timestamps.h"
#include "datasets/units.h"
#include "dynode/util/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NUMBER_LENGTH = 400 };
static const char digits[] = "0123456789";

/* Whether the first `length` characters are digits in groups, as in 1,234,567 or 12,34,567. */
static bool has_valid_grouping(const char *text, size_t length) {
    size_t index = strspn(text, digits), group_length = index;
    const char separator = text[index];
    if (index == 0 || index > 3 || *text == '0')
        return false;
    for (; index < length; index += 1 + group_length) {
        group_length = strspn(text + index + 1, digits);
        if (text[index] != separator ||
            (group_length != 3 && (group_length != 2 || separator != ',')))
            return false;
    }
    return group_length == 3;
}

/* Copies the digits at `text` to `out`, with a point for the decimal mark and without thousands
 * separators. Returns their end, or NULL if they are not a number under `decimal_mark`. */
static const char *parse_mantissa(const char *text, char decimal_mark, dn_cell *cell, char *out) {
    size_t length = 0, separator_count = 0, last = 0;
    for (; isdigit((unsigned char)text[length]) || (text[length] && strchr(".,' ", text[length]) &&
                                                    isdigit((unsigned char)text[length + 1]));
         length++)
        if (!isdigit((unsigned char)text[length])) {
            separator_count++;
            last = length;
        }
    const bool ends_with_mark = separator_count > 0 && strchr(".,", text[last]);
    bool has_fraction = ends_with_mark && !has_valid_grouping(text, length);
    if (ends_with_mark && !has_fraction && separator_count == 1) {
        const bool has_exponent = text[length] && strchr("eE", text[length]);
        has_fraction = has_exponent || !decimal_mark || decimal_mark == text[last];
        cell->ambiguous_separator = (char)(decimal_mark || has_exponent ? 0 : text[last]);
    }
    if (length == 0 || (separator_count > has_fraction &&
                        (!has_valid_grouping(text, has_fraction ? last : length) ||
                         (has_fraction && text[strspn(text, digits)] == text[last]))))
        return NULL;
    if (ends_with_mark && !cell->ambiguous_separator)
        cell->implied_mark = (char)(has_fraction ? text[last] : text[last] == '.' ? ',' : '.');
    if (cell->implied_mark && decimal_mark && cell->implied_mark != decimal_mark)
        return NULL;
    for (size_t i = 0; i < length; i++)
        if (isdigit((unsigned char)text[i]) || (has_fraction && i == last))
            *out++ = (char)(isdigit((unsigned char)text[i]) ? text[i] : '.');
    *out = '\0';
    return text + length + (separator_count == 0 && text[length] == '.');
}

/* Appends the exponent at `text`, if there is one, to `out`, and returns its end. */
static const char *parse_exponent(const char *text, char *out) {
    static const char *const markers[] = {"e",         "E",        "d",    "D", /* Fortran */
                                          "\u00d710^", "\u00d710", "x10^", "*10^"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(markers); i++) {
        if (strncmp(text, markers[i], strlen(markers[i])) != 0)
            continue;
        const char *exponent = text + strlen(markers[i]);
        const size_t sign_length = *exponent == '-' || *exponent == '+',
                     length = sign_length + strspn(exponent + sign_length, digits);
        if (length == sign_length || (!sign_length && tolower((unsigned char)*text) == 'd'))
            continue;
        snprintf(out + strlen(out), length + 2, "e%s", exponent);
        return exponent + length;
    }
    return text;
}

/* Parses "1,234.5", "(0.5)", "0.5-" or "0.5 mA" from `text`, which is normalised and is modified.
 */
static bool parse_formatted_number(char *text, char decimal_mark, dn_cell *cell) {
    const size_t length = strlen(text);
    const bool is_bracketed = length > 2 && *text == '(' && text[length - 1] == ')';
    const bool has_minus_suffix = length > 1 && text[length - 1] == '-';
    bool is_negative = is_bracketed || has_minus_suffix;
    text[length - is_negative] = '\0';
    const char *rest = text + is_bracketed;
    if (!is_negative && (*rest == '-' || *rest == '+'))
        is_negative = *rest++ == '-';
    char number[MAX_NUMBER_LENGTH + 2];
    if (!(rest = parse_mantissa(rest + (*rest == ' '), decimal_mark, cell, number)))
        return false;
    rest = parse_exponent(rest, number);
    rest += strspn(rest, " ");
    dn_heading heading = {0};
    if (!dn_parse_number(number, &cell->value) || strlen(rest) >= DN_CELL_UNIT_SIZE ||
        (*rest && (isdigit((unsigned char)*rest) ||
                   (!dn_get_prefix_factor(rest) && !dn_parse_unit(rest, &heading)))))
        return false;
    memcpy(cell->unit, rest, strlen(rest) + 1);
    cell->value = is_negative ? -cell->value : cell->value;
    cell->kind = isfinite(cell->value) ? DN_CELL_NUMBER : DN_CELL_MISSING;
    return true;
}

static bool is_ascii(const char *text) {
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

static bool parse_formatted_value(const char *text, char decimal_mark, dn_cell *cell) {
    char normalized[MAX_NUMBER_LENGTH];
    char *decoded = is_ascii(text) ? NULL : dn_copy_as_utf8(text);
    const bool is_valid =
        dn_normalize_text(decoded ? decoded : text, normalized, sizeof normalized);
    free(decoded);
    const dn_cell original = *cell;
    if (!is_valid || !strpbrk(normalized, digits))
        return false;
    if (dn_parse_timestamp(normalized, cell))
        return true;
    *cell = original;
    return parse_formatted_number(normalized, decimal_mark, cell);
}

dn_cell dn_parse_cell(const char *text, char decimal_mark) {
    static const char missing_markers[] =
        "NA N/A #N/A <NA> NaT null None - -- --- #REF #REF! #DIV/0! #VALUE! #NUM! "
        "1.#INF -1.#INF 1.#QNAN -1.#IND overflow OVLD \u221e -\u221e \u2013 \u2014";
    dn_cell cell = {.kind = *text ? DN_CELL_TEXT : DN_CELL_EMPTY, .value = NAN, .text = text};
    if (!*text)
        return cell;
    double value = 0;
    const char *end = dn_parse_number_prefix(text, text + strlen(text),
                                             decimal_mark ? decimal_mark : '.', &value);
    dn_cell parsed = cell;
    if (end && !*end && (decimal_mark || !strchr(text, '.')))
        parsed = dn_make_number_cell(value);
    else if (!parse_formatted_value(text, decimal_mark, &parsed))
        parsed = cell;
    parsed.text = text;
    if (parsed.kind == DN_CELL_TEXT && dn_is_word_in_list(text, strlen(text), missing_markers))
        parsed.kind = DN_CELL_MISSING;
    parsed.value = dn_cell_is_value(&parsed) ? parsed.value : NAN;
    return parsed;
}

const dn_cell *dn_text_row_get_cell(const dn_text_row *row, size_t index) {
    static const dn_cell empty = {.kind = DN_CELL_EMPTY, .value = NAN, .text = ""};
    return index < row->cell_count ? &row->cells[index] : &empty;
}

void dn_decimal_evidence_add_cell(dn_decimal_evidence *evidence, const dn_cell *cell,
                                  size_t column_index) {
    const uint64_t bit = UINT64_C(1) << column_index % 64;
    if (cell->kind != DN_CELL_NUMBER)
        return;
    if (cell->implied_mark) {
        evidence->vote_counts[cell->implied_mark == ',']++;
    } else if (cell->ambiguous_separator) {
        evidence->ambiguous_columns[cell->ambiguous_separator == ','] |= bit;
    } else if (fabs(cell->value) >= 100 && fabs(cell->value) < 1000) {
        evidence->hundreds_columns[0] |= evidence->hundreds_columns[1] & bit;
        evidence->hundreds_columns[1] |= bit;
    }
}

char dn_infer_decimal_mark(const dn_decimal_evidence *evidence, char delimiter) {
    const uint64_t *ambiguous = evidence->ambiguous_columns;
    if (evidence->vote_counts[0] + evidence->vote_counts[1] > 0)
        return evidence->vote_counts[1] > evidence->vote_counts[0] ? ',' : '.';
    /* In a column of 591, 1,129 and 1,567 the separator groups thousands. */
    if (ambiguous[1] & evidence->hundreds_columns[1])
        return '.';
    if (ambiguous[0] & evidence->hundreds_columns[0] && delimiter != ',')
        return ',';
    if (!ambiguous[1])
        return '.';
    return delimiter == ';' && !ambiguous[0] ? ',' : 0;
}
