/* column_names.c: word matching, name stems and unit inference. */
#include "datasets/column_names.h"

#include "dynode/util/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

bool dn_is_word_in_list(const char *word, size_t length, const char *list) {
    while (*list) {
        size_t word_length = strcspn(list, " ");
        if (word_length == length && strncasecmp(word, list, length) == 0)
            return true;
        list += word_length + (list[word_length] == ' ');
    }
    return false;
}

static bool is_letter(char c) { return isalpha((unsigned char)c); }

/* Moves *text to the start of the next word and returns its length; 0 at the end. */
static size_t find_next_word(const char **text) {
    while (**text && !is_letter(**text))
        ++*text;
    const unsigned char *word = (const unsigned char *)*text;
    size_t length = 0;
    while (isalpha(word[length]) &&
           !(length > 0 && islower(word[length - 1]) && isupper(word[length])))
        length++;
    return length;
}

bool dn_contains_word(const char *name, const char *list) {
    char symbol[8] = ""; /* the previous word if it is a quantity's letter, then the current word */
    for (size_t length; *list && (length = find_next_word(&name)) > 0; name += length) {
        const bool is_subscript = *symbol && !dn_is_word_in_list(name, length, "n") &&
                                  /* not "in" */ length < sizeof symbol;
        if (is_subscript)
            memcpy(symbol + 1, name, length);
        if (dn_is_word_in_list(name, length, list) ||
            (is_subscript && dn_is_word_in_list(symbol, length + 1, list)))
            return true;
        *symbol = (char)(length == 1 && strchr("VvIiE", *name) && name[1] && strchr("_ (", name[1])
                             ? *name
                             : 0);
    }
    return false;
}

bool dn_matches_letters(const char *name, const char *list) {
    char letters[32];
    size_t length = 0;
    for (; *name && length < sizeof letters; name++)
        if (is_letter(*name))
            letters[length++] = *name;
    return length > 0 && dn_is_word_in_list(letters, length, list);
}

int dn_compare_stems(const char *a, const char *b) {
    static const char ignored_characters[] = "0123456789.+- _";
    for (;; a++, b++) {
        a += strspn(a, ignored_characters);
        b += strspn(b, ignored_characters);
        int difference = tolower((unsigned char)*a) - tolower((unsigned char)*b);
        if (difference != 0 || !*a)
            return difference;
    }
}

bool dn_have_same_stem(const char *a, const char *b) { return dn_compare_stems(a, b) == 0; }

bool dn_is_channel_name(const char *name) {
    return dn_contains_word(name, "ch chan channel ai ao adc smu memory function math probe port");
}

/* A symbol is a quantity's letter with a subscript, such as Vgs, IC or Vbias. */
static const char *infer_symbol_unit(const char *word, size_t length) {
    static const char non_symbols[] = "val var vel ver via in is it idx ind int inc inp ch col cnt "
                                      "cyc cos cv com cal usb use up";
    static const char subscripts[] =
        "out gate drain source bias meas set top bot force src sub "
        "subst read dut mem app pulse dev abs leak mon hall shunt sense write";
    if (dn_is_word_in_list(word, length, non_symbols) && strncmp(word, "Is", 2) != 0 &&
        strncmp(word, "IT", 2) != 0 && strncmp(word, "IS", 2) != 0)
        return "";
    if (length > 3 && !dn_is_word_in_list(word + 1, length - 1, subscripts))
        return "";
    switch (tolower((unsigned char)*word)) {
    case 'v':
        return "V";
    case 'i':
        return "A";
    case 'u': /* a lone lower-case u or c is more often a generic variable */
        return *word == 'U' ? "V" : "";
    case 'c':
        return *word == 'C' || length > 1 ? "F" : "";
    default:
        return "";
    }
}

static const char *infer_word_unit(const char *name) {
    /* Words take precedence over symbols: "voltage at I limit" is a voltage. */
    static const struct {
        const char *words, *unit;
    } quantities[] = {
        {"time times timestamp timestamps", "s"},
        {"temperature temp", "K"},
        {"current currents curr cur", "A"},
        {"capacitance cap", "F"},
        {"voltage voltages volt volts potential", "V"},
        {"charge", "C"},
        {"conductance", "S"},
        {"resistance reactance impedance", "Ohm"},
        {"frequency freq", "Hz"},
        {"v vg vgs vd vds vin vout av bv bias ewe ece", "V"},
        {"i ids ig igs iin iout", "A"},
        {"t", "s"},
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(quantities); i++)
        if (dn_contains_word(name, quantities[i].words))
            return quantities[i].unit;
    if (dn_matches_letters(name, "pulsewidth pulseduration pulselength"))
        return "s";
    if (strcmp(name, "AI") == 0 || strcmp(name, "BI") == 0 || strncmp(name + !!*name, "I(", 2) == 0)
        return "A"; /* at terminal A or B of a parameter analyser */
    if (*name == 'R' && dn_matches_letters(name, "r rs rp res"))
        return "Ohm";
    if (*name == 'G' && dn_matches_letters(name, "g gp gm"))
        return "S";
    size_t length = find_next_word(&name);
    return length > 0 ? infer_symbol_unit(name, length) : "";
}

/* Returns the unit of the word [start, end), which may have the d of a derivative. */
static const char *infer_operand_unit(const char *start, const char *end) {
    char word[DN_UNIT_SIZE];
    snprintf(word, sizeof word, "%.*s", (int)(end - start), start);
    return infer_word_unit(
        word + (*word == 'd' && word[1] && (isupper((unsigned char)word[1]) || !word[2])));
}

/* Returns the first operator between two quantities, and writes their units; or returns 0. */
static char find_operation(const char *name, const char *units[2]) {
    for (const char *sign = name; (sign = strpbrk(sign, "/*-")); sign++) {
        const char *left_end = sign, *right = sign + 1 + strspn(sign + 1, " "), *right_end = right;
        while (left_end > name && left_end[-1] == ' ')
            left_end--;
        const char *left = left_end;
        while (left > name && (isalnum((unsigned char)left[-1]) || left[-1] == '_'))
            left--;
        while (isalnum((unsigned char)*right_end) || *right_end == '_')
            right_end++;
        units[0] = infer_operand_unit(left, left_end);
        units[1] = infer_operand_unit(right, right_end);
        if (*units[0] && *units[1] && (*sign != '-' || strcmp(units[0], units[1]) == 0))
            return *sign;
    }
    return 0;
}

char dn_find_formula_operator(const char *name) {
    const char *units[2];
    return find_operation(name, units);
}

const char *dn_infer_unit(const char *name) {
    const char *units[2];
    const char sign = find_operation(name, units);
    if (!sign || sign == '-')
        return infer_word_unit(name);
    if (sign == '/' && strcmp(units[0], "V") == 0 && strcmp(units[1], "A") == 0)
        return "Ohm";
    return sign == '/' && strcmp(units[0], "A") == 0 && strcmp(units[1], "V") == 0 ? "S" : "";
}

bool dn_have_same_terminal(const char *current, const char *voltage) {
    for (; *current && *current == *voltage; current++)
        voltage++;
    if (strncasecmp(current, "current", 7) == 0 && strncasecmp(voltage, "voltage", 7) == 0)
        return strcmp(current + 7, voltage + 7) == 0;
    return toupper((unsigned char)*current) == 'I' && *voltage &&
           strcmp(current + 1, voltage + 1) == 0;
}

bool dn_normalize_text(const char *text, char *normalized, size_t size) {
    enum { CAPACITY = 512 };
    size_t ascii_length = 0;
    while (text[ascii_length] && (unsigned char)text[ascii_length] < 0x80)
        ascii_length++;
    if (!text[ascii_length])
        return ascii_length < size && memcpy(normalized, text, ascii_length + 1);
    UChar source[CAPACITY], result[CAPACITY];
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = 0;
    u_strFromUTF8(source, CAPACITY, &length, text, -1, &status);
    const UNormalizer2 *normalizer = unorm2_getNFKCInstance(&status);
    length = unorm2_normalize(normalizer, source, length, result, CAPACITY, &status);
    for (int32_t i = 0; U_SUCCESS(status) && i < length; i++)
        result[i] = result[i] == u'\u2212' || result[i] == u'\u2013' ? '-'
                    : result[i] == u'\u2019'                         ? '\''
                                                                     : result[i];
    u_strToUTF8(normalized, (int32_t)size, &length, result, length, &status);
    return U_SUCCESS(status) && (size_t)length < size;
}

bool dn_is_drain_name(const char *name) {
    return strcasestr(name, "drain") || dn_contains_word(name, "vd vds") ||
           dn_matches_letters(name, "vd vds");
}

bool dn_is_gate_name(const char *name) {
    return !dn_is_drain_name(name) &&
           (strcasestr(name, "gate") || dn_contains_word(name, "vg vgs") ||
            dn_matches_letters(name, "vg vgs vtg vbg vtgs vbgs"));
}

const char *dn_label_infer_unit(const dn_label *label) {
    return *label->unit ? label->unit : dn_infer_unit(label->name);
}

dn_setting dn_classify_setting(const dn_label *label) {
    static const struct {
        const char *unit, *names;
    } settings[] = {
        [DN_SETTING_PULSE_NUMBER] =
            {"",
             "pulse pulses pulsenumber pulsenum pulseno pulsenr pulsen pulseindex pulseidx pulseid "
             "pulsecount pulsecounter npulse npulses numpulses numberofpulses noofpulses ofpulses"},
        [DN_SETTING_PULSE_WIDTH] = {"s", "pulsewidth width pw pulseduration pulselength tpulse tpw "
                                         "twidth writewidth writepulsewidth"},
        [DN_SETTING_READ_VOLTAGE] =
            {"V", "readvoltage readv vread vrd readbias voltageread readoutvoltage readingvoltage "
                  "readlevel readamplitude readpulsevoltage readpulseamplitude read"},
        [DN_SETTING_DRAIN_BIAS] = {"V", "vd vds vdrain drainv drainvoltage drainbias "
                                        "drainsourcevoltage sourcedrainvoltage ud uds"},
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(settings); i++)
        if ((*label->unit ? strcmp(label->unit, settings[i].unit) == 0
                          : !dn_matches_letters(label->name, "width read")) &&
            dn_matches_letters(label->name, settings[i].names))
            return (dn_setting)i;
    return DN_SETTING_COUNT;
}
