/* number.h: exact conversion between doubles and decimal text. */
#ifndef DN_DATASETS_NUMBER_H
#define DN_DATASETS_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { DN_NUMBER_SIZE = 32 };

/* Parses the decimal number, NaN or infinity at the start of [text, end). Returns the end of the
 * number, or NULL if there is none. */
const char *dn_parse_number_prefix(const char *text, const char *end, char decimal_mark,
                                   double *value);

/* The fast path for a line of exactly `value_count` finite numbers that ends in LF or CRLF before
 * `end`, where there must be a zero. Returns the next line, or NULL for any other line. */
const char *dn_parse_numeric_line(const char *line, const char *end, char delimiter,
                                  char decimal_mark, double *values, size_t value_count);

/* Returns whether all of `text`, after any leading white space, is such a number. */
bool dn_parse_number(const char *text, double *value);

/* Writes text that parses back to `value`, with 15 significant digits if they suffice and otherwise
 * 17, and returns its length. Requires the C locale. */
size_t dn_format_number(double value, char text[DN_NUMBER_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
