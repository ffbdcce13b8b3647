/* quantity.c: parsing and formatting quantities, and parsing grid dimensions. */
#include "dynode/quantity.h"

#include "base/c_locale.h"
#include "datasets/units.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static dn_heading parse_unit(const char *suffix, const char *appended_unit) {
    char heading[DN_NAME_SIZE];
    snprintf(heading, sizeof heading, "x (%s%s)", suffix, appended_unit);
    return dn_parse_heading(heading);
}

bool dn_parse_quantity(const char *text, const char *unit, double *value) {
    DN_SCOPED_C_LOCALE;
    char *suffix;
    *value = strtod(text, &suffix);
    if (suffix == text || !isfinite(*value))
        return false;
    suffix += *suffix == ' ';
    if (strcmp(suffix, "%") == 0) {
        *value /= 100;
        return true;
    }
    /* Appending "Hz" turns a prefix without a unit, or an empty suffix, into a valid unit. */
    dn_heading parsed = parse_unit(suffix, "Hz");
    if (strcmp(parsed.label.unit, "Hz") != 0) {
        parsed = parse_unit(suffix, "");
        if (!*parsed.label.unit || (unit && strcmp(parsed.label.unit, unit) != 0))
            return false;
    }
    *value = *value * parsed.multiplier / parsed.divisor;
    return true;
}

dn_quantity_text dn_format_quantity(double value, const char *unit) {
    static const char *const prefixes[] = {"f", "p", "n", "\u00b5", "m", "", "k", "M", "G"};
    enum { NO_PREFIX_INDEX = 5, LAST_INDEX = 8 };
    dn_quantity_text out;
    /* The factor formats 999.97 as "1 k", because four digits round it to 1000. */
    double power_of_1000 = floor(log10(fabs(value) * 1.00005) / 3);
    bool has_prefix = *unit && !strpbrk(unit, "/23") && strcmp(unit, "degC") != 0 &&
                      power_of_1000 >= -NO_PREFIX_INDEX &&
                      power_of_1000 <= LAST_INDEX - NO_PREFIX_INDEX;
    int index = has_prefix ? NO_PREFIX_INDEX + (int)power_of_1000 : NO_PREFIX_INDEX;
    snprintf(out.text, sizeof out.text, "%.4g%s%s%s", value / pow(1000, index - NO_PREFIX_INDEX),
             *unit ? " " : "", prefixes[index], unit);
    return out;
}

int dn_parse_grid_dimensions(const char *text, size_t dimensions[3]) {
    dimensions[0] = dimensions[1] = dimensions[2] = 1;
    for (int i = 0; i < 3 && isdigit((unsigned char)*text); i++) {
        char *end;
        dimensions[i] = strtoul(text, &end, 10);
        if (dimensions[i] < 1 || dimensions[i] > 1000000 || (*end && *end != 'x' && *end != 'X'))
            return 0;
        if (!*end)
            return i + 1;
        text = end + 1;
    }
    return 0;
}
