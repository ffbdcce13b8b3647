/* column_heuristics.c: scoring columns by their headings, and computing statistics of their values.
 */
#include "datasets/extraction/column_heuristics.h"

#include "datasets/column_names.h"
#include "dynode/error.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool path_ends_with(const char *path, const char *end) {
    size_t length = strlen(path), size = strlen(end);
    return *path == '/' && size < length && strcmp(path + length - size, end) == 0 &&
           strchr("/:", path[length - size - 1]);
}

/* A name takes precedence over a position, as oscilloscopes name their channels 1 and 2. */
static int score_selector_match(const dn_table *table, const dn_column *column,
                                const char *selector) {
    char *end = NULL;
    if (*selector && strcmp(column->key, selector) == 0)
        return 5;
    if (strcmp(dn_column_get_name(column), selector) == 0 || path_ends_with(column->key, selector))
        return 4 - column->is_excluded;
    if (strtoul(selector, &end, 10) == (size_t)(column - table->columns) + 1 && !*end)
        return 2;
    return strcasecmp(column->key, selector) == 0 ||
           strcasecmp(dn_column_get_name(column), selector) == 0;
}

dn_column *dn_find_column(const dn_table *table, const char *selector, int *match_score) {
    dn_column *found = NULL;
    *match_score = 0;
    for (dn_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        int value = score_selector_match(table, column, selector);
        if (value > abs(*match_score)) {
            *match_score = value;
            found = column;
        } else if (value == *match_score) {
            *match_score = -value;
        }
    }
    return found;
}

dn_status dn_apply_unit_overrides(const dn_trace_file *file, dn_table *table, dn_error *err) {
    for (size_t i = 0; i < file->options->unit_override_count; i++) {
        const char *override = file->options->unit_overrides[i], *unit = strrchr(override, '=');
        char name[DN_SOURCE_SIZE];
        snprintf(name, sizeof name, "%.*s", (int)(unit - override), override);
        int match_score = 0;
        dn_find_column(table, name, &match_score);
        for (dn_column *column = table->columns; column < table->columns + table->column_count;
             column++)
            if (match_score && score_selector_match(table, column, name) == abs(match_score) &&
                !column->converted_count && !column->has_cell_units && !column->is_timestamp &&
                !dn_parse_unit(unit + 1, &column->heading))
                return dn_fail(err, DN_ERR_ARG,
                               "options.unit_overrides %s: '%s' is not a known unit", override,
                               unit + 1);
    }
    return DN_OK;
}

bool dn_column_has_unit(const dn_column *column, const char *unit) {
    return strcmp(dn_heading_infer_unit(&column->heading), unit) == 0;
}

bool dn_column_has_class(const dn_column *column, dn_name_class name_class) {
    return dn_has_name_class(dn_column_get_name(column), name_class);
}

bool dn_is_counter_column(const dn_table *table, const dn_column *column) {
    bool is_first = column == table->columns && table->column_count > 1;
    return column->role == DN_ROLE_NONE && !*column->heading.label.unit &&
           (dn_column_has_class(column, DN_NAME_COUNTER) || strcmp(column->key, "#") == 0 ||
            (is_first && !*column->key && *column[1].key));
}

/* An HDF5 path counts as part of the name: /stimulus/data is an input. */
static bool has_class_in_path(const dn_column *column, dn_name_class name_class) {
    return dn_column_has_class(column, name_class) ||
           (*column->key == '/' && dn_has_name_class(column->key, name_class));
}

bool dn_has_input_name(const dn_column *column) {
    return column->role == DN_ROLE_INPUT || has_class_in_path(column, DN_NAME_INPUT);
}

bool dn_is_auxiliary_column(const dn_column *column) {
    return dn_column_has_class(column, DN_NAME_AUXILIARY);
}

bool dn_is_processed_column(const dn_column *column) {
    const char *name = dn_column_get_name(column);
    return dn_column_has_class(column, DN_NAME_PROCESSED) || dn_find_formula_operator(name) ||
           strpbrk(name, "|^") || strncmp(name, "1/", 2) == 0 || strstr(name, "\u0394");
}

int dn_score_time_column(const dn_column *column) {
    const char *name = dn_column_get_name(column), *unit = column->heading.label.unit;
    if (column->role != DN_ROLE_NONE)
        return column->role == DN_ROLE_TIME ? 2 * DN_TIME_SCORE_NAME : 0;
    if (*unit && strcmp(unit, "s") != 0)
        return 0;
    if (column->is_timestamp)
        return DN_TIME_SCORE_UNIT + column->has_clock;
    if (dn_column_has_class(column, DN_NAME_DURATION) || dn_contains_word(name, "date") ||
        dn_find_formula_operator(name))
        return *unit != '\0';
    if (dn_matches_letters(name, "time") || strcmp(name, "t") == 0)
        return DN_TIME_SCORE_NAME + 2;
    if (dn_column_has_class(column, DN_NAME_TIME))
        return DN_TIME_SCORE_NAME + dn_column_has_class(column, DN_NAME_TOTAL_TIME);
    if (dn_column_has_class(column, DN_NAME_HORIZONTAL_AXIS) && column->numeric_count &&
        column->metadata.time_unit >= 0)
        return DN_TIME_SCORE_NAME;
    return *unit ? DN_TIME_SCORE_UNIT : 0;
}

int dn_score_trace_column(const dn_column *column) {
    static const char *const prefixes[] = {"trace", "cycle", "sweep",  "run",    "loop",
                                           "curve", "scan",  "repeat", "segment"};
    if (column->role != DN_ROLE_NONE)
        return column->role == DN_ROLE_TRACE;
    const int count = sizeof prefixes / sizeof *prefixes;
    const char *name = dn_column_get_name(column);
    for (int i = 0; i < count && !*column->heading.label.unit; i++) {
        size_t length = strlen(prefixes[i]);
        if (strncasecmp(name, prefixes[i], length) == 0 &&
            (!name[length + strspn(name + length, " #")] ||
             dn_matches_letters(name + length, "number num no nr index idx id count")))
            return count - i;
    }
    return 0;
}

/* A leakage current ties with a resistance, as either may be the subject of the measurement. */
int dn_score_output_column(const dn_column *column) {
    enum { DERIVED_SCORE = 100, PROCESSED_SCORE = 150, MEASURED_SCORE = 200, NAMED_SCORE = 400 };
    if (column->role != DN_ROLE_NONE)
        return column->role == DN_ROLE_OUTPUT ? DN_OUTPUT_SCORE_DECLARED : 0;
    const char *name = dn_column_get_name(column), *unit = dn_heading_infer_unit(&column->heading);
    bool is_measured = dn_is_word_in_list(unit, strlen(unit), "A F A/m2 F/m2");
    bool has_output_name = has_class_in_path(column, DN_NAME_OUTPUT) || strcasecmp(name, "y") == 0;
    bool is_derived =
        (strcmp(unit, "s") != 0 && dn_is_word_in_list(unit, strlen(unit), "C S Ohm C/m2")) ||
        dn_column_has_class(column, DN_NAME_MATERIAL_RESPONSE);
    if (dn_has_input_name(column) || dn_score_time_column(column) >= DN_TIME_SCORE_NAME ||
        dn_contains_word(name, "temperature temp"))
        return 0;
    /* A source's "output voltage" is the device's input, so it scores no higher than a current. */
    int score = has_output_name ? (strcmp(unit, "V") == 0 ? MEASURED_SCORE : NAMED_SCORE)
                : is_measured   ? MEASURED_SCORE
                : is_derived    ? DERIVED_SCORE
                                : 0;
    if (score == 0 || dn_is_auxiliary_column(column))
        return score / 10;
    const bool is_main =
        strcasestr(name, "drain") || dn_column_has_class(column, DN_NAME_MAIN_TERMINAL);
    if (!is_main && strcmp(unit, "A") == 0 && dn_column_has_class(column, DN_NAME_LEAKAGE))
        score = DERIVED_SCORE;
    if (dn_is_processed_column(column))
        score = score > PROCESSED_SCORE ? PROCESSED_SCORE : score / 2;
    const bool is_plain =
        dn_matches_letters(name, "current i capacitance c") && !strpbrk(name, "0123456789|");
    return score + 20 * is_main + 15 * dn_column_has_class(column, DN_NAME_READBACK) -
           20 * (!is_main && dn_column_has_class(column, DN_NAME_SETPOINT)) + 5 * is_plain -
           5 * (strchr(unit, '/') != NULL);
}

dn_column_statistics dn_compute_column_statistics(const dn_trace_file *file, const dn_table *table,
                                                  dn_column *column) {
    dn_column_statistics statistics = {0};
    if (column->is_constant)
        return (dn_column_statistics){.minimum = column->constant, .maximum = column->constant};
    bool was_loaded = column->values != NULL;
    if (dn_column_load(file, table, column, NULL) != DN_OK)
        return statistics;
    double previous = NAN;
    for (const double *value = column->values; value < column->values + table->row_count; value++) {
        if (isnan(*value))
            continue;
        if (isnan(previous))
            previous = statistics.minimum = statistics.maximum = *value;
        statistics.minimum = *value < statistics.minimum ? *value : statistics.minimum;
        statistics.maximum = *value > statistics.maximum ? *value : statistics.maximum;
        *(*value > previous ? &statistics.total_increase : &statistics.total_decrease) +=
            fabs(*value - previous);
        statistics.change_count += *value != previous;
        previous = *value;
    }
    if (!was_loaded)
        dn_column_unload(file, column);
    return statistics;
}

bool dn_is_steady(dn_column_statistics statistics) {
    return statistics.maximum - statistics.minimum <=
           DN_STEADY_FRACTION * fmax(fabs(statistics.maximum), fabs(statistics.minimum));
}

bool dn_are_columns_equal(const dn_trace_file *file, const dn_table *table, dn_column *a,
                          dn_column *b, double tolerance) {
    if (dn_column_load(file, table, a, NULL) != DN_OK ||
        dn_column_load(file, table, b, NULL) != DN_OK)
        return false;
    size_t row = 0, compared_count = 0;
    for (; row < table->row_count && !(fabs(a->values[row] - b->values[row]) > tolerance); row++)
        compared_count += !isnan(a->values[row] - b->values[row]);
    dn_column_unload(file, b);
    return row == table->row_count && compared_count > 0;
}

bool dn_compute_correlations(const dn_trace_file *file, const dn_table *table,
                             dn_column *const columns[3], dn_correlations *out) {
    enum { MIN_ROWS = 8, MAX_ROWS = 1 << 16 };
    double count = 0, means[3] = {0}, moments[3][3] = {{0}};
    for (size_t i = 0; i < 3; i++)
        if (columns[i]->is_constant || dn_column_load(file, table, columns[i], NULL) != DN_OK)
            return false;
    for (size_t row = 0; row < table->row_count; row += 1 + table->row_count / MAX_ROWS) {
        double deviations[3];
        for (size_t i = 0; i < 3; i++)
            deviations[i] = columns[i]->values[row] - means[i];
        if (isnan(deviations[0] + deviations[1] + deviations[2]))
            continue;
        count++;
        for (size_t i = 0; i < 3; i++) {
            means[i] += deviations[i] / count;
            for (size_t k = 0; k < 3; k++)
                moments[i][k] += deviations[i] * deviations[k] * (count - 1) / count;
        }
    }
    const double r01 = moments[0][1] / sqrt(moments[0][0] * moments[1][1]),
                 r02 = moments[0][2] / sqrt(moments[0][0] * moments[2][2]),
                 r12 = moments[1][2] / sqrt(moments[1][1] * moments[2][2]);
    *out =
        (dn_correlations){.direct = r01,
                          .slope = moments[0][1] / moments[0][0],
                          .partial = (r12 - r01 * r02) / sqrt((1 - r01 * r01) * (1 - r02 * r02))};
    return count >= MIN_ROWS;
}

bool dn_is_linear_copy(const dn_trace_file *file, const dn_table *table, dn_column *a,
                       dn_column *b) {
    dn_correlations correlations;
    return dn_compute_correlations(file, table, (dn_column *[]){a, b, b}, &correlations) &&
           correlations.direct > 1 - 1e-7;
}

bool dn_has_discrete_levels(const dn_trace_file *file, const dn_table *table, dn_column *column) {
    enum { MAX_LEVELS = 8, MIN_SAMPLES_PER_CHANGE = 7, MIN_ROWS = 32 };
    if (table->row_count < MIN_ROWS || dn_column_load(file, table, column, NULL) != DN_OK)
        return false;
    double levels[MAX_LEVELS];
    size_t count = 0, change_count = 0;
    for (size_t row = 0; row < table->row_count; row++) {
        if (row > 0 && column->values[row] == column->values[row - 1])
            continue;
        size_t level = 0;
        while (level < count && levels[level] != column->values[row])
            level++;
        if (level == MAX_LEVELS)
            return false;
        levels[level] = column->values[row];
        count += level == count;
        change_count++;
    }
    return count > 1 && change_count * MIN_SAMPLES_PER_CHANGE <= table->row_count;
}
