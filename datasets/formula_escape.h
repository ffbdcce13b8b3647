/* formula_escape.h: prevents spreadsheets from evaluating a CSV cell as a formula. */
#ifndef DN_DATASETS_FORMULA_ESCAPE_H
#define DN_DATASETS_FORMULA_ESCAPE_H

#include <stdbool.h>
#include <string.h>

/* Whether `text` is written with a leading apostrophe, which the reader removes. */
static inline bool dn_needs_formula_escape(const char *text) {
    return *text && strchr("=+-@' \t\r\n", *text);
}

#endif
