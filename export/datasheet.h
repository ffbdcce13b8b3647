/* datasheet.h: the description of a model at the top of every exported file. */
#ifndef DN_EXPORT_DATASHEET_H
#define DN_EXPORT_DATASHEET_H

#include "model/model.h"

#include <stdio.h>

/* Prints untrusted `text`, with '_' for each character that could end a comment or a string in any
 * target. */
void dn_print_sanitized(FILE *stream, const char *text);
/* Whether dn_print_sanitized prints `text` unchanged. */
bool dn_is_sanitized(const char *text);

/* Prints units, trained ranges, the physical summary, errors and provenance, with `prefix` before
 * each line. */
void dn_print_datasheet(FILE *stream, const char *prefix, const dn_model *model);

#endif
