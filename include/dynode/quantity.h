/* quantity.h: parsing and formatting numbers with SI prefixes, and parsing grid dimensions. */
#ifndef DYNODE_QUANTITY_H
#define DYNODE_QUANTITY_H

#include "dynode/error.h"

#include <stdbool.h>
#include <stddef.h>

/* Parses `text`, such as "0.18", "180m", "180ms" or "0.1%", into `value` [out], in SI units.
 * Returns false unless the number is finite and its unit, if written, is `unit` (NULL: any). */
DN_API bool dn_parse_quantity(const char *text, const char *unit, double *value);

typedef struct {
    char text[64];
} dn_quantity_text;

/* Formats `value`, in SI units, to four digits, such as "12.5 µA". Uses no prefix if `unit` is
 * empty or compound, or if `value` is outside the range from femto to giga. */
DN_API dn_quantity_text dn_format_quantity(double value, const char *unit);

/* Parses `text`, such as "8x8" or "3x3x3", into `dimensions` [out]; unspecified ones are 1. Returns
 * the dimension count, or 0 if the syntax is invalid or a dimension is outside [1, 1000000]. */
DN_API int dn_parse_grid_dimensions(const char *text, size_t dimensions[3]);

#endif
