/* cell_values.c: converting the cells of a row to the values of the open block's columns. */
#include "datasets/text/block_parser.h"
#include "datasets/text/line_reader.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

bool dn_has_unit_column(const dn_table *table, size_t index) {
    const dn_column *column = &table->columns[index];
    return index + 1 < table->column_count && (*column[1].key | ' ') == 'u' &&
           dn_matches_letters(column[1].key, "unit units") &&
           column->heading.multiplier == column->heading.divisor;
}

/* Returns the cell that holds the date of cell `index`: itself, or the nearest without a clock. */
static const dn_cell *find_date(const dn_text_row *row, size_t index) {
    for (size_t distance = 1; distance <= 2 && !dn_cell_has_date(&row->cells[index]); distance++)
        for (size_t side = 0; side < 2; side++) {
            const dn_cell *cell =
                dn_text_row_get_cell(row, side ? index + distance : index - distance);
            if (dn_cell_has_date(cell) && !cell->clock_period)
                return cell;
        }
    return &row->cells[index];
}

/* "12:30" is a time only if the heading or a date shows whether it has hours or seconds. */
static dn_cell complete_short_clock(const dn_column *column, const dn_text_row *row, size_t index) {
    const dn_cell *cell = &row->cells[index];
    const bool has_hours = strcasestr(column->key, "h:m") || find_date(row, index) != cell;
    if (!has_hours && !strcasestr(column->key, "m:s"))
        return *cell;
    char text[DN_INVALID_TEXT_SIZE];
    snprintf(text, sizeof text, has_hours ? "%s:00" : "%s.0", cell->text);
    dn_cell completed = dn_parse_cell(text, '.');
    completed.text = cell->text;
    return completed.kind == DN_CELL_TIMESTAMP ? completed : *cell;
}

static double compute_elapsed_time(dn_block_parser *parser, const dn_text_row *row, size_t index,
                                   dn_cell cell) {
    dn_column *column = &parser->table->columns[index];
    dn_clock *clock = &parser->column_states[index].clock;
    if (index + 1 < parser->table->column_count && /* some instruments store the fraction apart */
        dn_contains_word(dn_column_get_name(column + 1), "fractional fraction"))
        cell.value += dn_text_row_get_cell(row, index + 1)->value;
    column->has_clock |= cell.clock_period > 0;
    const bool was_order_assumed = clock->is_order_assumed;
    const double seconds = dn_clock_advance(clock, &cell, find_date(row, index));
    if (clock->is_order_assumed && !was_order_assumed)
        dn_trace_file_warn(parser->file,
                           "line %zu, column '%s': the order of day and month is ambiguous, so the "
                           "shorter interval is assumed; write dates as YYYY-MM-DD to avoid this",
                           row->line_number, dn_column_get_name(column));
    return seconds;
}

/* Returns the factor from a cell's `unit` to the column's, or NaN if they are incompatible. */
static double compute_unit_factor(dn_column *column, const char *unit, double *divisor) {
    dn_heading heading = column->heading;
    const char *expected = dn_heading_infer_unit(&heading);
    const bool is_kilo = strcmp(unit, "K") == 0 && strcmp(expected, "Ohm") == 0;
    const double prefix_factor = dn_get_prefix_factor(is_kilo ? "k" : unit);
    *divisor = 1;
    if (prefix_factor && strcmp(unit, expected) != 0)
        return prefix_factor;
    if (!dn_parse_unit(unit, &heading))
        return *column->heading.label.unit ? NAN : 1;
    if (!*column->heading.label.unit) {
        memcpy(column->heading.label.unit, heading.label.unit, DN_UNIT_SIZE);
        column->heading.has_unknown_unit = false;
    }
    column->has_cell_units = true;
    *divisor = heading.divisor * column->heading.multiplier;
    return strcmp(heading.label.unit, column->heading.label.unit) == 0
               ? heading.multiplier * column->heading.divisor
               : NAN;
}

/* The unit may change from row to row, as when a meter switches range. Returns NaN if it is
 * incompatible, or if only some numbers have a unit and the heading has none. */
static double apply_unit(dn_column *column, dn_column_state *state, const char *unit,
                         double value) {
    if (column->numeric_count == 0)
        state->has_heading_unit = *column->heading.label.unit;
    state->has_bare_number |= !*unit && value != 0;
    if (*unit && strncmp(unit, state->unit, sizeof state->unit) != 0) {
        snprintf(state->unit, sizeof state->unit, "%s", unit);
        state->multiplier = compute_unit_factor(column, unit, &state->divisor);
        state->has_scaled_number |= column->has_cell_units && state->multiplier != state->divisor;
    }
    if (state->has_bare_number && state->has_scaled_number && !state->has_heading_unit)
        return NAN;
    return !*unit || state->multiplier == state->divisor
               ? value
               : value * state->multiplier / state->divisor;
}

dn_status dn_store_cell(dn_block_parser *parser, const dn_text_row *row, size_t index,
                        dn_error *err) {
    dn_table *table = parser->table;
    dn_column *column = &table->columns[index];
    dn_cell cell = *dn_text_row_get_cell(row, index);
    if (cell.kind == DN_CELL_TEXT && strchr(cell.text, ':'))
        cell = complete_short_clock(column, row, index);
    if (column->numeric_count == 0)
        column->is_timestamp = cell.kind == DN_CELL_TIMESTAMP;
    if (column->numeric_count == 0 && column->is_timestamp) { /* ignores a unit such as (hh:mm) */
        column->heading.multiplier = column->heading.divisor = 1;
        column->heading.has_unknown_unit = false;
        snprintf(column->heading.label.unit, DN_UNIT_SIZE, "s");
    }
    const char *adjacent_unit = "";
    double value = NAN;
    if (cell.kind == DN_CELL_TIMESTAMP && column->is_timestamp) {
        value = compute_elapsed_time(parser, row, index, cell);
    } else if (cell.kind == DN_CELL_NUMBER && !column->is_timestamp) {
        adjacent_unit =
            dn_has_unit_column(table, index) ? dn_text_row_get_cell(row, index + 1)->text : "";
        value = apply_unit(column, &parser->column_states[index],
                           *cell.unit ? cell.unit : adjacent_unit, cell.value);
    }
    column->numeric_count += dn_cell_is_value(&cell);
    if (!column->is_discarded)
        column->values[table->row_count] = value;
    const bool is_ambiguous = cell.ambiguous_separator == ',';
    if (cell.kind <= DN_CELL_MISSING || (!isnan(value) && !is_ambiguous) || column->invalid_text)
        return DN_OK;
    char text[DN_INVALID_TEXT_SIZE];
    snprintf(text, sizeof text, "%s%s%s", cell.text, *adjacent_unit ? " " : "", adjacent_unit);
    column->invalid_row = table->row_count;
    column->invalid_reason = is_ambiguous                  ? DN_INVALID_SEPARATOR
                             : column->is_timestamp        ? DN_INVALID_TIMESTAMP
                             : cell.kind == DN_CELL_NUMBER ? DN_INVALID_UNIT
                                                           : DN_INVALID_NUMBER;
    column->invalid_text = dn_copy_as_utf8(text);
    return column->invalid_text ? DN_OK : dn_fail_out_of_memory(err);
}
