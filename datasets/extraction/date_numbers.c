/* date_numbers.c: time that is stored as a serial date or as a count of ticks since 1970. */
#include "datasets/extraction/date_numbers.h"

#include <math.h>

enum { SECONDS_PER_DAY = 86400 };

/* The ranges cover the years from about 1990 to 2100. */
static const struct {
    double minimum, maximum, seconds;
    const char *description;
} encodings[] = {
    {32874, 73051, SECONDS_PER_DAY, "spreadsheet serial dates"},
    {726834, 767011, SECONDS_PER_DAY, "MATLAB date numbers"},
    {2447892, 2488070, SECONDS_PER_DAY, "Julian dates"},
    {6e11, 4.2e12, 1e-3, "milliseconds since 1970"},
    {6e14, 4.2e15, 1e-6, "microseconds since 1970"},
    {6e17, 4.2e18, 1e-9, "nanoseconds since 1970"},
};
enum { ENCODING_COUNT = sizeof encodings / sizeof *encodings };

/* Returns the index of the encoding that spans `minimum` to `maximum`, or ENCODING_COUNT. */
static size_t find_encoding(double minimum, double maximum) {
    size_t index = 0;
    while (index < ENCODING_COUNT &&
           !(minimum >= encodings[index].minimum && maximum <= encodings[index].maximum))
        index++;
    return index;
}

static bool has_date_name(const dn_column *column) {
    return dn_contains_word(dn_column_get_name(column), "date datetime datenum datum");
}

bool dn_is_date_number_column(const dn_trace_file *file, const dn_table *table, dn_column *column) {
    if (!has_date_name(column) || *column->heading.label.unit)
        return false;
    const dn_column_statistics values = dn_compute_column_statistics(file, table, column);
    return find_encoding(values.minimum, values.maximum) < ENCODING_COUNT;
}

/* Whether each value's distance from the first is a multiple of `step`. */
static bool is_on_grid(const double *values, size_t count, double step, double tolerance) {
    for (size_t i = 1; i < count; i++)
        if (fabs(remainder(values[i] - values[0], step)) > tolerance)
            return false;
    return true;
}

/* Seconds since power-on can lie in the same range, but are short decimals with larger steps. */
static bool are_days(const double *values, size_t count, bool is_on_millisecond_grid) {
    const double step = (values[count - 1] - values[0]) / (double)(count - 1);
    if (!is_on_grid(values, count, 1e-6, 2e-9))
        return is_on_millisecond_grid || step < 1e-3;
    return step > 0 && step < 1e-3 && !is_on_grid(values, count, step, 1e-9);
}

/* A spreadsheet's time of day is a fraction of a day, beside a column of whole dates. */
static const double *find_whole_dates(const dn_trace_file *file, const dn_table *table,
                                      const dn_column *time, size_t count) {
    for (dn_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (column == time || !dn_is_date_number_column(file, table, column) ||
            dn_column_load_checked(file, table, column, count, NULL) != DN_OK)
            continue;
        size_t row = 0;
        while (row < count && time->values[row] >= 0 && time->values[row] < 1 &&
               column->values[row] == floor(column->values[row]))
            row++;
        if (row == count)
            return column->values;
    }
    return NULL;
}

void dn_convert_date_numbers(const dn_trace_file *file, const dn_table *table, dn_column *time,
                             size_t count) {
    if (*time->heading.label.unit || time->is_timestamp || count < 2)
        return;
    double *values = time->values;
    const double *dates = find_whole_dates(file, table, time, count);
    for (size_t i = 0; dates && i < count; i++)
        values[i] += dates[i];
    const size_t index =
        find_encoding(fmin(values[0], values[count - 1]), fmax(values[0], values[count - 1]));
    if (index == ENCODING_COUNT)
        return;
    const double unit = encodings[index].seconds, origin = values[0];
    const bool is_rounded = unit > 1 && is_on_grid(values, count, 1e-3 / unit, 1e-4 / unit);
    if (unit > 1 && !dates && !has_date_name(time) && !are_days(values, count, is_rounded)) {
        dn_trace_file_warn(file,
                           "'%s' is read as seconds; if it holds %s, give it the unit day with "
                           "options.unit_overrides",
                           dn_column_get_name(time), encodings[index].description);
        return;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = is_rounded ? round((values[i] - origin) * unit * 1e3) / 1e3
                               : (values[i] - origin) * unit;
    time->is_timestamp = true;
    time->is_increasing = false; /* unknown, so it is checked */
    dn_trace_file_warn(file, "'%s' is read as %s; options.unit_overrides overrides this",
                       dn_column_get_name(time), encodings[index].description);
}
