/* base_unit.c: the dimensions of the units that a trace can have. */
#include "export/fmu/base_unit.h"

#include "dynode/util/memory.h"
#include "export/compact/pins.h"

#include <string.h>

enum { BASE_COUNT = 6 };
static const char *const base_names[BASE_COUNT] = {"kg", "m", "s", "A", "K", "rad"};

static const struct {
    const char *symbol;
    int exponents[BASE_COUNT];
} units[] = {
    {"1", {0}},
    {"m", {0, 1}},
    {"s", {0, 0, 1}},
    {"A", {0, 0, 0, 1}},
    {"K", {0, 0, 0, 0, 1}},
    {"degC", {0, 0, 0, 0, 1}},
    {"rad", {0, 0, 0, 0, 0, 1}},
    {"Hz", {0, 0, -1}},
    {"C", {0, 0, 1, 1}},
    {"V", {1, 2, -3, -1}},
    {"Ohm", {1, 2, -3, -2}},
    {"S", {-1, -2, 3, 2}},
    {"F", {-1, -2, 4, 2}},
    {"H", {1, 2, -2, -2}},
    {"T", {1, 0, -2, -1}},
    {"W", {1, 2, -3}},
    {"J", {1, 2, -2}},
    {"N", {1, 1, -2}},
    {"Pa", {1, -1, -2}},
};

/* Adds the exponents of a symbol with an optional power, such as "m2". Returns false if unknown. */
static bool add_factor(const char *text, size_t length, int sign, int exponents[BASE_COUNT]) {
    if (length > 1 && strchr("23456789", text[length - 1]))
        sign *= text[--length] - '0';
    for (size_t i = 0; i < DN_ARRAY_LENGTH(units); i++) {
        if (strlen(units[i].symbol) != length || strncmp(text, units[i].symbol, length) != 0)
            continue;
        for (int k = 0; k < BASE_COUNT; k++)
            exponents[k] += sign * units[i].exponents[k];
        return true;
    }
    return false;
}

void dn_write_base_unit(FILE *stream, const char *unit) {
    int exponents[BASE_COUNT] = {0};
    for (const char *factor = unit, *end; *factor; factor = end + (*end == '/')) {
        end = strchrnul(factor, '/');
        if (!add_factor(factor, (size_t)(end - factor), factor == unit ? 1 : -1, exponents))
            return;
    }
    fputs("<BaseUnit", stream);
    for (int k = 0; k < BASE_COUNT; k++)
        if (exponents[k])
            fprintf(stream, " %s=\"%d\"", base_names[k], exponents[k]);
    if (strcmp(unit, "degC") == 0)
        fprintf(stream, " offset=\"%g\"", DN_ZERO_CELSIUS);
    fputs("/>", stream);
}
