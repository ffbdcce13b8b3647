/* text.h: formatting into bounded buffers and arenas. */
#ifndef DYNODE_UTIL_TEXT_H
#define DYNODE_UTIL_TEXT_H

#include "dynode/util/memory.h"

#include <stdarg.h>

/* Appends to the string `text` [in, out] of capacity `size` bytes, after `separator` unless `text`
 * is empty. The result is truncated to fit. */
DN_API DN_PRINTF(4) void dn_append_text(char *text, size_t size, const char *separator,
                                        const char *format, ...);

/* The same for a char array, whose capacity is known. */
#define dn_append(array, ...) dn_append_text(array, sizeof(array), __VA_ARGS__)

/* Return a new string in `arena`. On failure they return NULL and set arena->failed. */
DN_API DN_PRINTF(2) char *dn_arena_format(dn_arena *arena, const char *format, ...);
DN_API __attribute__((format(printf, 2, 0))) char *
dn_arena_format_list(dn_arena *arena, const char *format, va_list arguments);

#endif
