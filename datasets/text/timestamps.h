/* timestamps.h: parsing dates, times of day and durations, and converting them to elapsed time. */
#ifndef DN_DATASETS_TEXT_TIMESTAMPS_H
#define DN_DATASETS_TEXT_TIMESTAMPS_H

#include "datasets/text/cell_value.h"

/* Sets the kind, value, days and clock_period of `cell` if `text` is a timestamp. */
bool dn_parse_timestamp(const char *text, dn_cell *cell);

/* A worksheet's number that is formatted as a date or time: days since any midnight. */
dn_cell dn_make_date_cell(double serial_days);

bool dn_cell_has_date(const dn_cell *cell);

/* The state of one column of timestamps. A zeroed struct is the initial state. */
typedef struct {
    bool is_started;
    bool is_order_assumed;              /* a gap depends on the order of the date's fields */
    int32_t days[DN_DATE_ORDER_COUNT];  /* of the previous date; 0 for an excluded order */
    double first_seconds, last_seconds; /* times of day */
    double midnight_offset;             /* seconds from the first row's midnight to the latest */
} dn_clock;

/* Returns the seconds since the column's first timestamp, or NaN if the date in `date` contradicts
 * the earlier ones. `date` may be a cell without a date. */
double dn_clock_advance(dn_clock *clock, const dn_cell *time, const dn_cell *date);

#endif
