/* timestamps.c: a timestamp is a sequence of date fields, a clock, and words such as PM or UTC. */
#include "datasets/text/timestamps.h"

#include "datasets/column_names.h"
#include "datasets/number.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SECONDS_PER_HOUR = 3600, SECONDS_PER_DAY = 86400 };
static const char digits[] = "0123456789";

typedef struct {
    int fields[3], field_count; /* the numbers outside the clock */
    int month;                  /* from 1 if it is given by name, else 0 */
    bool has_full_year, is_duration, has_meridiem;
    int clock_period;
    bool lacks_seconds;
    double seconds, utc_offset;
} timestamp_parts;

static int parse_digits(const char *text, size_t length) {
    int value = 0;
    for (size_t i = 0; i < length; i++)
        value = 10 * value + text[i] - '0';
    return value;
}

/* The following functions return the end of the token, or NULL if it is invalid. */

static const char *parse_fraction(const char *text, timestamp_parts *parts) {
    double fraction = 0;
    if (*text && strchr(".,:", *text) && isdigit((unsigned char)text[1]))
        text = dn_parse_number_prefix(text, text + 1 + strspn(text + 1, digits), *text, &fraction);
    parts->seconds += fraction;
    return text;
}

/* Parses h:mm, h:mm:ss or, as spreadsheets abbreviate a time with a fraction, mm:ss.f. */
static const char *parse_clock(const char *text, timestamp_parts *parts) {
    int count = 0;
    do {
        const size_t length = strspn(text += count > 0, digits);
        if (length > (count ? 2 : 4) || (count > 0 && parse_digits(text, length) > 60))
            return NULL;
        parts->seconds = 60 * parts->seconds + parse_digits(text, length);
        text += length;
    } while (++count < 3 && *text == ':' && isdigit((unsigned char)text[1]));
    const bool has_fraction = (*text == '.' || *text == ',') && isdigit((unsigned char)text[1]);
    parts->clock_period = count == 2 && has_fraction ? SECONDS_PER_HOUR : SECONDS_PER_DAY;
    parts->lacks_seconds = count == 2 && !has_fraction;
    parts->seconds *= parts->lacks_seconds ? 60 : 1;
    return parse_fraction(text, parts);
}

/* Parses 20260331T235950. */
static const char *parse_compact(const char *text, timestamp_parts *parts) {
    if (!text[8] || !strchr("T_- ", text[8]) || strspn(text + 9, digits) != 6)
        return NULL;
    *parts = (timestamp_parts){
        .fields = {parse_digits(text, 4), parse_digits(text + 4, 2), parse_digits(text + 6, 2)},
        .field_count = 3,
        .clock_period = SECONDS_PER_DAY,
        .seconds = parse_digits(text + 9, 2) * SECONDS_PER_HOUR + parse_digits(text + 11, 2) * 60 +
                   parse_digits(text + 13, 2)};
    return parse_fraction(text + 15, parts);
}

static const char *parse_numeric_token(const char *text, timestamp_parts *parts) {
    const size_t length = strspn(text, digits);
    const bool is_year =
        length == 4 && parts->field_count > 0 && parts->field_count < 3 - !!parts->month;
    if (length == 8 && parts->field_count == 0)
        return parse_compact(text, parts);
    if (!parts->clock_period && !is_year && text[length] == ':' &&
        isdigit((unsigned char)text[length + 1]))
        return parse_clock(text, parts);
    if (length > 4 || parts->field_count == 3)
        return NULL;
    parts->has_full_year |= length == 4;
    parts->is_duration |= parts->field_count == 0 && text[length] == '.' && /* 1.02:03:04 */
                          strspn(text + length + 1, digits) == 2 && text[length + 3] == ':';
    parts->fields[parts->field_count++] = parse_digits(text, length);
    return text + length;
}

/* Parses +1, +0100 or +01:00. The offset replaces that of a zone's name. */
static const char *parse_utc_offset(const char *text, timestamp_parts *parts) {
    const int sign = *text++ == '-' ? -1 : 1;
    const size_t length = strspn(text, digits), hour_length = length > 2 ? length - 2 : length;
    const char *minutes = text + hour_length + (text[hour_length] == ':');
    const size_t minute_length = strspn(minutes, digits);
    if (length > 4 || minute_length > 2)
        return NULL;
    parts->utc_offset = sign * (parse_digits(text, hour_length) * SECONDS_PER_HOUR +
                                parse_digits(minutes, minute_length) * 60);
    return minutes + minute_length;
}

static const char *parse_word(const char *text, timestamp_parts *parts) {
    static const char *const months[] = {"jan january", "feb february", "mar march",
                                         "apr april",   "may",          "jun june",
                                         "jul july",    "aug august",   "sep sept september",
                                         "oct october", "nov november", "dec december"};
    size_t length = 0;
    while (isalpha((unsigned char)text[length]))
        length++;
    for (int i = 0; i < 12; i++)
        if (length > 2 && dn_is_word_in_list(text, length, months[i])) {
            parts->month = i + 1;
            return text + length;
        }
    if (parts->clock_period && dn_is_word_in_list(text, length, "am pm")) {
        parts->has_meridiem = true;
        parts->seconds = fmod(parts->seconds, SECONDS_PER_DAY / 2.0) +
                         (tolower((unsigned char)*text) == 'p' ? SECONDS_PER_DAY / 2.0 : 0);
    } else if (dn_is_word_in_list(text, length, "d day days")) {
        parts->is_duration = true;
    } else if (dn_is_word_in_list(text, length, "bst cest eest west edt cdt mdt pdt aedt nzdt")) {
        parts->utc_offset = SECONDS_PER_HOUR; /* relative to standard time; only changes matter */
    } else if (!dn_is_word_in_list(text, length,
                                   "t z at st nd rd th utc gmt cet eet wet est cst mst pst aest "
                                   "nzst jst kst ist sgt hkt "
                                   "mon tue wed thu fri sat sun monday tuesday wednesday thursday "
                                   "friday saturday sunday")) {
        return NULL;
    }
    return text + length;
}

/* Returns a positive day number, or 0 if the date is invalid. */
static int32_t compute_day_number(int year, int month, int day) {
    enum { DAYS_BEFORE_1970 = 719528 };
    struct tm parts = {
        .tm_year = year < 100 ? year + 100 : year - 1900, .tm_mon = month - 1, .tm_mday = day};
    const time_t seconds = timegm(&parts);
    return parts.tm_mon == month - 1 && parts.tm_mday == day && (year < 100 || year >= 1800)
               ? (int32_t)(seconds / SECONDS_PER_DAY + DAYS_BEFORE_1970)
               : 0;
}

static bool set_date(const timestamp_parts *parts, dn_cell *cell) {
    const int *fields = parts->fields;
    if (parts->month) { /* the year may be absent */
        const bool is_year_first = fields[0] > 31;
        cell->days[0] =
            compute_day_number(fields[!is_year_first], parts->month, fields[is_year_first]);
    } else if (fields[0] > 31) {
        cell->days[2] = compute_day_number(fields[0], fields[1], fields[2]);
    } else {
        cell->days[0] = compute_day_number(fields[2], fields[1], fields[0]);
        cell->days[1] = compute_day_number(fields[2], fields[0], fields[1]);
        cell->days[2] = compute_day_number(fields[0], fields[1], fields[2]);
    }
    if (parts->month || fields[0] > 31) /* such a date is compatible with any order */
        cell->days[0] = cell->days[1] = cell->days[2] = cell->days[0] + cell->days[2];
    return dn_cell_has_date(cell);
}

/* Without a clock or a month's name, three numbers might be a version or a list. */
static bool is_complete_date(const char *text, const timestamp_parts *parts) {
    if (parts->month)
        return parts->field_count == 2 || (parts->field_count == 1 && parts->clock_period);
    return parts->field_count == 3 &&
           (parts->clock_period ||
            (!strpbrk(text, " ,") && (parts->has_full_year || strchr(text, '/'))));
}

bool dn_parse_timestamp(const char *text, dn_cell *cell) {
    timestamp_parts parts = {0};
    for (const char *rest = text; *rest;) {
        if (isdigit((unsigned char)*rest))
            rest = parse_numeric_token(rest, &parts);
        else if (parts.clock_period && strchr("+-", *rest) && isdigit((unsigned char)rest[1]))
            rest = parse_utc_offset(rest, &parts);
        else if (isalpha((unsigned char)*rest))
            rest = parse_word(rest, &parts);
        else
            rest = strchr(" -+/.,_:[]", *rest) ? rest + 1 : NULL;
        if (!rest)
            return false;
    }
    const int sign = *text == '-' ? -1 : 1;
    if (parts.is_duration && parts.field_count == 1 && parts.clock_period)
        parts.seconds += sign * parts.fields[0] * (double)SECONDS_PER_DAY;
    else if (parts.field_count == 0 && !parts.month && parts.clock_period &&
             (!parts.lacks_seconds || parts.has_meridiem))
        parts.seconds *= sign;
    else if (!is_complete_date(text, &parts) || !set_date(&parts, cell))
        return false;
    cell->kind = DN_CELL_TIMESTAMP;
    cell->value = parts.seconds - parts.utc_offset;
    cell->clock_period = parts.clock_period;
    return true;
}

dn_cell dn_make_date_cell(double serial_days) {
    enum { MIN_DATE = 366, MAX_DATE = 3000000 }; /* a smaller number is a duration */
    if (!(fabs(serial_days) < MAX_DATE))
        return dn_make_number_cell(NAN);
    const int32_t day = serial_days < MIN_DATE ? 0 : (int32_t)serial_days;
    const double seconds = round((serial_days - day) * SECONDS_PER_DAY * 1e6) / 1e6;
    return (dn_cell){.kind = DN_CELL_TIMESTAMP,
                     .value = seconds,
                     .text = "",
                     .days = {day, day, day},
                     .clock_period = day && seconds == 0 ? 0 : SECONDS_PER_DAY};
}

bool dn_cell_has_date(const dn_cell *cell) {
    return cell->days[0] || cell->days[1] || cell->days[2];
}

/* Returns the days since the previous date, or NaN. Of the field orders that fit all dates so far,
 * uses the one with the shortest interval: 01/02 to 02/02 is a day, not a month. */
static double count_days(dn_clock *clock, const int32_t *days, double clock_interval) {
    double best = NAN, intervals[DN_DATE_ORDER_COUNT];
    for (size_t i = 0; i < DN_DATE_ORDER_COUNT; i++) {
        intervals[i] = days[i] && clock->days[i] ? (double)(days[i] - clock->days[i]) : NAN;
        if (isnan(best) || (intervals[i] >= 0 && (best < 0 || intervals[i] < best)))
            best = intervals[i];
    }
    for (size_t i = 0; i < DN_DATE_ORDER_COUNT && !isnan(best); i++) {
        clock->is_order_assumed |=
            intervals[i] > best && best * SECONDS_PER_DAY + clock_interval > SECONDS_PER_HOUR;
        clock->days[i] = intervals[i] == best ? days[i] : 0;
    }
    return best;
}

double dn_clock_advance(dn_clock *clock, const dn_cell *time, const dn_cell *date) {
    const double interval = time->value - clock->last_seconds;
    if (!clock->is_started) {
        clock->is_started = true;
        clock->first_seconds = time->value;
        memcpy(clock->days, date->days, sizeof clock->days);
    } else if (dn_cell_has_date(date) && (clock->days[0] || clock->days[1] || clock->days[2])) {
        clock->midnight_offset += SECONDS_PER_DAY * count_days(clock, date->days, interval);
    } else if (interval < -0.5 * time->clock_period && clock->last_seconds < time->clock_period) {
        clock->midnight_offset += time->clock_period;
    }
    clock->last_seconds = time->value;
    /* Rounding removes the error of subtracting two decimal fractions. */
    return round((clock->midnight_offset + time->value - clock->first_seconds) * 1e9) / 1e9;
}
