/* base_unit.h: a unit as powers of the SI base units. */
#ifndef DN_EXPORT_FMU_BASE_UNIT_H
#define DN_EXPORT_FMU_BASE_UNIT_H

#include <stdio.h>

/* Writes the BaseUnit element of an SI unit such as "V" or "C/m2", or nothing if it is unknown. */
void dn_write_base_unit(FILE *stream, const char *unit);

#endif
