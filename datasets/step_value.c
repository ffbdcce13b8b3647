/* step_value.c: a step is a number that follows "name =" or has a unit. */
#include "datasets/step_value.h"

#include "datasets/column_names.h"
#include "datasets/units.h"
#include "dynode/util/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char separators[] = " _,;:@|=";

static const char *trim_end(const char *start, const char *end, const char *characters) {
    while (end > start && strchr(characters, end[-1]))
        end--;
    return end;
}

/* Returns the start of the symbol, such as Vg or V_GS, or the two words, such as "gate voltage",
 * that end at `end`. */
static const char *find_name_start(const char *text, const char *end) {
    const char *start = end;
    while (start > text && isalnum((unsigned char)start[-1]))
        start--;
    const bool is_subscript = start - text >= 2 && start[-1] == '_' && strchr("VvUT", start[-2]) &&
                              (start - text == 2 || !isalpha((unsigned char)start[-3]));
    if (is_subscript)
        return start - 2;
    if (start == text || start[-1] != ' ' ||
        !dn_is_word_in_list(start, (size_t)(end - start), "voltage bias rate"))
        return start;
    const char *qualifier = start - 1;
    while (qualifier > text && isalpha((unsigned char)qualifier[-1]))
        qualifier--;
    return dn_is_word_in_list(qualifier, (size_t)(start - 1 - qualifier),
                              "gate drain scan sweep read")
               ? qualifier
               : start;
}

static void set_remainder(const char *text, const char *start, const char *end,
                          dn_step_value *step) {
    start = trim_end(text, start, separators);
    if (start - text > 2 && strncmp(start - 3, " at", 3) == 0)
        start -= 3;
    if (start > text && strchr("([", start[-1]) && (*end == ')' || *end == ']')) {
        start = trim_end(text, start - 1, separators);
        end++;
    }
    if (start == text || strchr("([", start[-1]))
        end += strspn(end, separators);
    snprintf(step->remainder, DN_NAME_SIZE, "%.*s%s", (int)(start - text), text, end);
}

static const char *get_default_name(const char *unit) {
    static const char *const names[][2] = {{"V", "step voltage"},   {"K", "temperature"},
                                           {"degC", "temperature"}, {"Hz", "frequency"},
                                           {"V/s", "scan rate"},    {"T", "field"}};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(names); i++)
        if (strcmp(unit, names[i][0]) == 0)
            return names[i][1];
    return "step";
}

/* Parses the step whose number starts at `number`. */
static bool parse_step_at(const char *text, const char *number, dn_step_value *step) {
    char digits[DN_NAME_SIZE], unit[DN_NAME_SIZE], *digits_end = NULL;
    snprintf(digits, sizeof digits, "%s", number);
    char *mark = digits + strspn(digits, "+-0123456789");
    if ((*mark == ',' || *mark == 'p') && isdigit((unsigned char)mark[1])) /* 0,5 and 0p5 */
        *mark = '.';
    const double value = strtod(digits, &digits_end);
    const char *end = number + (digits_end - digits), *word = end + (*end == ' ');
    const size_t word_length = strcspn(word, " _,;:()[]");
    snprintf(unit, sizeof unit, "%.*s", (int)word_length, word);

    const char *name_end = trim_end(text, number, " ");
    const bool has_equals_sign = name_end > text && name_end[-1] == '=';
    name_end = trim_end(text, name_end, " =_:");
    const char *start = find_name_start(text, name_end);
    dn_heading heading = {.multiplier = 1, .divisor = 1};
    snprintf(heading.label.name, DN_NAME_SIZE, "%.*s", (int)(name_end - start), start);
    const char *name = heading.label.name,
               *implied_unit = strcmp(name, "T") == 0 ? "K" : dn_infer_unit(name);
    dn_heading parsed = {0};
    if (strcmp(implied_unit, "K") == 0 || strcmp(unit, "C") == 0) /* Celsius, not coulombs */
        snprintf(parsed.label.name, DN_NAME_SIZE, "temperature");
    const bool has_unit =
        word_length > 0 && !isdigit((unsigned char)*unit) && dn_parse_unit(unit, &parsed);
    if (!isfinite(value) || (!has_unit && (!has_equals_sign || (word == end && word_length > 0))))
        return false;
    const bool is_named =
        has_equals_sign ? *name
                        : strcmp(implied_unit, parsed.label.unit) == 0 &&
                              (start > text || dn_is_gate_name(name) || dn_is_drain_name(name)) &&
                              start < name_end;
    if (!is_named && number > text && isalpha((unsigned char)number[-1])) /* as in SMU1V */
        return false;
    snprintf(step->label.unit, DN_UNIT_SIZE, "%s", has_unit ? parsed.label.unit : implied_unit);
    snprintf(step->label.name, DN_NAME_SIZE, "%s",
             is_named ? name : get_default_name(step->label.unit));
    step->value = has_unit ? value * parsed.multiplier / parsed.divisor : value;

    set_remainder(text, is_named ? start : number, has_unit ? word + word_length : end, step);
    return true;
}

bool dn_parse_step_value(const char *source_text, dn_step_value *step) {
    char text[DN_NAME_SIZE];
    *step = (dn_step_value){0};
    if (!strpbrk(source_text, "0123456789") || !dn_normalize_text(source_text, text, sizeof text))
        return false;
    for (const char *number = text; *number; number++)
        if (isdigit((unsigned char)number[*number == '-' || *number == '+']) &&
            (number == text || !strchr("0123456789.+-^", number[-1])) &&
            parse_step_at(text, number, step))
            return true;
    return false;
}
