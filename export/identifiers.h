/* identifiers.h: identifiers that are valid in every target. */
#ifndef DN_EXPORT_IDENTIFIERS_H
#define DN_EXPORT_IDENTIFIERS_H

#include "dynode/export.h"

/* Converts the first `length` bytes of `text` to an identifier, prepending `prefix` unless it
 * starts with a letter. Leaves capacity for a suffix of 8 characters. */
void dn_make_identifier(const char *text, size_t length, const char *prefix,
                        char name[DN_EXPORT_NAME_SIZE]);

/* Validates and copies options->name or, if that is NULL, derives a name from `path`. */
dn_status dn_select_export_name(const dn_export_options *options, const char *path,
                                char name[DN_EXPORT_NAME_SIZE], dn_error *err);

#endif
