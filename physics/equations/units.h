/* units.h: the compound units of an equation file, and their dimensions. */
#ifndef DN_PHYSICS_EQUATIONS_UNITS_H
#define DN_PHYSICS_EQUATIONS_UNITS_H

#include "physics/definition.h"

/* The base dimensions are volt, ampere, metre, kelvin and second, in that order. */
enum { DN_TIME_DIMENSION = 4, DN_DIMENSION_COUNT };

typedef struct {
    char si_text[DN_UNIT_SIZE]; /* the unit without its prefixes */
    int decade_count;           /* the SI value is the number times 10^decade_count */
    int exponents[DN_DIMENSION_COUNT];
} dn_compound_unit;

/* Parses `length` bytes such as "uC/cm2" or "1/(V s)". Returns NULL, or the position of an error.
 */
const char *dn_parse_compound_unit(const char *text, size_t length, dn_compound_unit *unit);

double dn_convert_to_si(double value, const dn_compound_unit *unit);

/* The exponents that dimensional analysis gives a parameter. The arguments are valid units. */
dn_scaling_exponents dn_derive_scaling_exponents(const char *parameter_unit, const char *input_unit,
                                                 const char *output_unit);

#endif
