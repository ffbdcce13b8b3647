/* scanner.h: the tokens of one line of an equation file, and errors with their position. */
#ifndef DN_PHYSICS_EQUATIONS_SCANNER_H
#define DN_PHYSICS_EQUATIONS_SCANNER_H

#include "dynode/model.h"

/* Only the first error is stored. After it no token is accepted, so every loop ends. */
typedef struct {
    const char *origin, *line, *cursor;
    size_t line_number;
    dn_error *err;
    bool has_failed;
} dn_scanner;

typedef struct {
    char text[DN_IDENTIFIER_SIZE];
    const char *position;
} dn_name_token;

/* Stores "ORIGIN:LINE:COLUMN: MESSAGE" for `position`, which points into the line. */
DN_PRINTF(3)
void dn_scanner_fail(dn_scanner *scanner, const char *position, const char *format, ...);
/* Fails with "expected `description`", and quotes the text at the cursor. */
void dn_scanner_fail_expected(dn_scanner *scanner, const char *description);

/* Skips spaces, and returns the cursor. */
const char *dn_scanner_skip_spaces(dn_scanner *scanner);
/* Consumes `token` if it is next. A token that ends in a letter matches only a whole word. */
bool dn_scanner_accept(dn_scanner *scanner, const char *token);
void dn_scanner_expect(dn_scanner *scanner, const char *token);
void dn_scanner_expect_end(dn_scanner *scanner);
bool dn_scanner_is_at_name(dn_scanner *scanner);
dn_name_token dn_scanner_read_name(dn_scanner *scanner);
/* A finite decimal number with an optional sign. */
double dn_scanner_read_number(dn_scanner *scanner);

#endif
