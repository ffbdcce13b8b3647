/* cell_value.h: the kind and value of one cell. */
#ifndef DN_DATASETS_TEXT_CELL_VALUE_H
#define DN_DATASETS_TEXT_CELL_VALUE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    DN_CELL_EMPTY,
    DN_CELL_MISSING, /* NaN, N/A or a similar marker */
    DN_CELL_NUMBER,
    DN_CELL_TIMESTAMP, /* a date, a time of day, both, or a duration */
    DN_CELL_TEXT,
} dn_cell_kind;

/* A date is held as a day number for each order of its fields: day, month or year first. */
enum { DN_DATE_ORDER_COUNT = 3, DN_CELL_UNIT_SIZE = 16 };

typedef struct {
    dn_cell_kind kind;
    double value;     /* a number, or a timestamp's seconds from midnight UTC; otherwise NaN */
    const char *text; /* may be empty in a cell that has a value */

    char unit[DN_CELL_UNIT_SIZE]; /* the unit or prefix after a number, not applied to `value` */
    char implied_mark;            /* the decimal mark that a number's format proves, or 0 */
    char ambiguous_separator;     /* in "1,250", which may be either mark; otherwise 0 */

    int32_t days[DN_DATE_ORDER_COUNT]; /* 0 if there is no valid date in that order */
    int32_t clock_period;              /* seconds after which the clock wraps; 0 if no clock */
} dn_cell;

static inline dn_cell dn_make_number_cell(double value) {
    return (dn_cell){.kind = isfinite(value) ? DN_CELL_NUMBER : DN_CELL_MISSING,
                     .value = isfinite(value) ? value : NAN,
                     .text = ""};
}

static inline bool dn_cell_is_value(const dn_cell *cell) {
    return cell->kind == DN_CELL_NUMBER || cell->kind == DN_CELL_TIMESTAMP;
}

#endif
