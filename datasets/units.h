/* units.h: parsing a column heading into a name, an SI unit and a scale factor. */
#ifndef DN_DATASETS_UNITS_H
#define DN_DATASETS_UNITS_H

#include "dynode/trace.h"

#include <stdbool.h>

typedef struct {
    dn_label label;
    /* SI = value * multiplier / divisor. Two numbers, as 1000 is exact and 0.001 is not. */
    double multiplier, divisor;
    bool has_unknown_unit; /* the unit text was not recognised and remains in the name */
} dn_heading;

/* Parses `I (mA)`, `I [mA]`, `I/mA` and `I_mA`. Long names are truncated between characters. */
dn_heading dn_parse_heading(const char *text);

/* Sets the unit of `heading` from `text`, such as "mA", "[V]" or "Volt DC". Returns false, and
 * leaves `heading` unchanged, if the unit is unknown. */
bool dn_parse_unit(const char *text, dn_heading *heading);

/* Returns the factor of a prefix without a unit, as in SPICE's "10u", or 0 if `text` is not one. */
double dn_get_prefix_factor(const char *text);

/* As dn_parse_unit, for text that the file declares to be a unit: an unknown one sets
 * has_unknown_unit. */
void dn_heading_declare_unit(dn_heading *heading, const char *unit);

/* Returns the heading's unit, or else the unit that its name implies, or "". */
const char *dn_heading_infer_unit(const dn_heading *heading);

#endif
