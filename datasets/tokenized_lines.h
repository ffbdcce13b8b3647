/* tokenized_lines.h: reading small text tables, typed or saved from a spreadsheet, as tokens.
 *
 * A line's tokens are separated by semicolons, commas, tabs or spaces, in that order of preference;
 * commas after a : or = belong to their token. A # begins a comment at the start of a line, or
 * before a space. Between semicolons a decimal comma becomes a point. */
#ifndef DN_DATASETS_TOKENIZED_LINES_H
#define DN_DATASETS_TOKENIZED_LINES_H

#include "dynode/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t line_number; /* from 1 */
    size_t token_count; /* at least 1. An empty cell is an empty token, but never the last. */
    char **tokens;      /* valid during the call */
    char separator;
    bool follows_blank_line; /* comment lines do not count as blank */
} dn_tokenized_line;

typedef dn_status dn_tokenized_line_handler(void *context, const dn_tokenized_line *line,
                                            dn_error *err);

/* Calls `handler` for each line with tokens. Prefixes its errors with the path and line number. */
dn_status dn_read_tokenized_lines(const char *path, dn_tokenized_line_handler *handler,
                                  void *context, dn_error *err);

#endif
