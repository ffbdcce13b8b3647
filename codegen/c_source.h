/* c_source.h: generating C source whose identifiers have a given prefix. */
#ifndef DN_CODEGEN_C_SOURCE_H
#define DN_CODEGEN_C_SOURCE_H

#include "autodiff/program.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    const char *prefix;
} dn_c_writer;

/* Writes trusted `text`, replacing rt_ and RT_ by writer->prefix. A multi-word identifier, which is
 * always internal, gets a double underscore, so that rt_line_step with the prefix `dev` does not
 * collide with rt_step with the prefix `dev_line`. */
void dn_c_write_text(const dn_c_writer *writer, const char *text);
/* Formats up to 1023 characters for dn_c_write_text. Never pass user-supplied text. */
DN_PRINTF(2) void dn_c_write_format(const dn_c_writer *writer, const char *format, ...);

/* As dn_c_write_text, and resolves each `#if RT_USES_NAME` with its #else and #endif. The condition
 * holds if NAME is a word of one of `features`, whose entries may be NULL. */
void dn_c_write_template(const dn_c_writer *writer, const char *text, const char *const *features,
                         size_t feature_count);

/* Writes an expression that converts to rt_real without double arithmetic, and is exact in double.
 */
void dn_c_write_number(const dn_c_writer *writer, double value);
/* Writes `static const rt_real rt_NAME[] = {...};`. `count` must be positive. */
void dn_c_write_constants(const dn_c_writer *writer, const char *name, const double *values,
                          size_t count);

#endif
