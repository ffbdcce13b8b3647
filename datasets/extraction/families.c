/* families.c: making the stepped parameter of a family of curves an input. */
#include "datasets/extraction/families.h"

#include "datasets/step_value.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* In a matrix, the corner heading names both axes, as in "Vd \ Vg". */
static bool parse_column_step(const dn_table *table, const dn_column *column, dn_step_value *step) {
    const char *corner = strstr(table->columns->key, "\\ ");
    char text[DN_NAME_SIZE];
    snprintf(text, sizeof text, "%s%s%s", corner ? corner + 2 : "", corner ? "=" : "",
             *column->key == '/' ? dn_column_get_name(column) : column->key);
    return !column->is_unnamed && column->numeric_count > 0 && column->role == DN_ROLE_NONE &&
           dn_parse_step_value(text, step);
}

static bool have_equal_labels(const dn_label *a, const dn_label *b) {
    return strcmp(a->name, b->name) == 0 && strcmp(a->unit, b->unit) == 0;
}

/* A curve that is headed only by its step is a drain current if gate and drain are the axes. */
static const char *get_default_output_name(const dn_table *table) {
    const char *step = table->step_label.name, *axis = dn_column_get_name(table->columns);
    return dn_is_gate_name(step) || (dn_is_drain_name(step) && dn_is_gate_name(axis))
               ? "drain current"
               : "output";
}

static void remove_step_from_heading(const dn_table *table, dn_column *column,
                                     const dn_step_value *step) {
    dn_heading heading =
        dn_parse_heading(*step->remainder ? step->remainder : get_default_output_name(table));
    const dn_heading from_key = dn_parse_heading(column->key);
    /* Keeps a unit from a unit row, the cells or an attribute. */
    if (!*heading.label.unit && *column->heading.label.unit &&
        (*column->key == '/' || strcmp(from_key.label.unit, column->heading.label.unit) != 0 ||
         from_key.divisor != column->heading.divisor)) {
        memcpy(heading.label.unit, column->heading.label.unit, DN_UNIT_SIZE);
        heading.multiplier = column->heading.multiplier;
        heading.divisor = column->heading.divisor;
    }
    column->heading = heading;
    column->has_step = true;
    column->step = step->value;
}

/* Whether another column holds the same quantity without a step, as the complete data may. */
static bool has_unstepped_column(const dn_table *table, const dn_step_value *step) {
    const dn_heading heading = dn_parse_heading(step->remainder);
    for (const dn_column *column = table->columns; column < table->columns + table->column_count;
         column++)
        if (dn_score_output_column(column) &&
            strcmp(dn_column_get_name(column), heading.label.name) == 0)
            return true;
    return false;
}

void dn_extract_step_values(dn_table *table) {
    dn_column *const end = table->columns + table->column_count;
    dn_step_value first = {0}, step;
    bool is_family = false;
    for (dn_column *column = table->columns; column < end; column++) {
        if (!parse_column_step(table, column, &step))
            continue;
        dn_sampling_metadata_set_number(&column->metadata, step.label.name, step.value,
                                        step.label.unit);
        first = *first.label.name ? first : step;
        is_family |= have_equal_labels(&step.label, &first.label) && step.value != first.value;
    }
    if (!is_family || *table->step_label.name || has_unstepped_column(table, &first))
        return;
    table->step_label = first.label;
    char *corner = strstr(table->columns->heading.label.name, " \\ ");
    if (corner)
        *corner = '\0';

    for (dn_column *column = table->columns; column < end; column++)
        if (parse_column_step(table, column, &step) && have_equal_labels(&step.label, &first.label))
            remove_step_from_heading(table, column, &step);
}

double dn_get_group_step(const dn_table *table, const dn_column_groups *groups, size_t group) {
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].has_step && dn_get_group_index(groups, i) == group)
            return table->columns[i].step;
    return NAN;
}

/* Whether the step only describes a column: a measured copy of it, or a sweep's amplitude. */
static bool is_step_redundant(const dn_role_search *search) {
    const dn_table *table = search->table;
    const dn_column_groups *groups = &search->roles->groups;
    for (size_t i = 0; i < table->column_count; i++) {
        bool matches = dn_get_group_index(groups, i) == 0 &&
                       dn_column_has_unit(&table->columns[i], table->step_label.unit);
        for (size_t group = 0; matches && group < groups->count; group++) {
            const size_t index = i + group * groups->width;
            const dn_column_statistics values =
                index < table->column_count
                    ? dn_compute_column_statistics(search->file, table, &table->columns[index])
                    : (dn_column_statistics){0};
            const double step = dn_get_group_step(table, groups, group);
            matches = fmin(fabs(values.maximum - step), fabs(values.minimum - step)) <=
                      0.05 * fabs(step) + 1e-3;
        }
        if (matches)
            return true;
    }
    return false;
}

void dn_find_step_input(const dn_role_search *search) {
    const dn_table *table = search->table;
    const dn_label *label = &table->step_label;
    bool acts_on_device =
        dn_is_word_in_list(label->unit, strlen(label->unit), "V K degC T W W/m2 Pa") ||
        (strcmp(label->unit, "A") == 0 && dn_matches_letters(label->name, "ib ibase"));
    for (size_t i = 0; i < table->column_count && strcmp(label->unit, "Hz") == 0; i++)
        acts_on_device |= dn_column_has_unit(&table->columns[i], "F"); /* a test frequency */
    if (acts_on_device && search->roles->groups.count > 1 && !is_step_redundant(search))
        search->roles->step =
            (dn_column){.heading.label = *label, .key = "", .is_constant = true, .has_step = true};
}
