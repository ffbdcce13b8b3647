/* conditions.c: finding measurement conditions, and keeping those that vary. */
#include "datasets/extraction/conditions.h"

#include "datasets/column_names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Variation below these fractions of a signal's magnitude or of the stimulus span is ignored. */
static const double NOISE_FRACTION = 0.02, OFFSET_FRACTION = 0.002;
static const double MAX_AMBIENT_DRIFT = 2; /* kelvins */

static bool is_temperature(const dn_label *label) {
    return strcmp(label->unit, "K") == 0 || strcmp(label->unit, "degC") == 0 ||
           (!*label->unit && dn_contains_word(label->name, "temperature temp"));
}

static bool is_terminal_voltage(const dn_label *label) {
    return strcmp(*label->unit ? label->unit : dn_infer_unit(label->name), "V") == 0 &&
           (dn_is_gate_name(label->name) || dn_is_drain_name(label->name));
}

/* Returns the index of the label named `name`, or `count`. */
static size_t find_label(const dn_label *labels, size_t count, const char *name) {
    size_t index = 0;
    while (index < count && strcasecmp(labels[index].name, name) != 0)
        index++;
    return index;
}

static bool is_condition(const dn_role_search *search, dn_column *column, double stimulus_span) {
    const dn_label *label = &column->heading.label;
    /* The listed words describe the stimulus or the result; they do not act on the device. */
    if (column->role != DN_ROLE_NONE || column->invalid_text || !column->numeric_count ||
        dn_is_auxiliary_column(column) || dn_score_output_column(column) ||
        dn_find_formula_operator(label->name) ||
        dn_column_has_class(column, DN_NAME_VOLTAGE_RESPONSE) || dn_score_time_column(column) ||
        dn_contains_word(label->name,
                         "amplitude amp peak vpp start stop step rate speed reset vreset "
                         "vset forming threshold vth"))
        return false;
    if (dn_column_has_unit(column, "V")) { /* a varying voltage is a copy of the stimulus */
        const dn_column_statistics statistics =
            dn_compute_column_statistics(search->file, search->table, column);
        return statistics.maximum - statistics.minimum <=
               NOISE_FRACTION * fmax(stimulus_span, fmax(statistics.maximum, -statistics.minimum));
    }
    if (dn_column_has_unit(column, "Hz")) /* only as a capacitance meter's test frequency */
        return dn_column_has_unit(search->roles->outputs.items[0], "F");
    return is_temperature(label) || dn_matches_letters(label->unit, "t pa w wm") ||
           dn_contains_word(label->name, "humidity pressure strain concentration ph");
}

void dn_add_condition_candidates(const dn_role_search *search) {
    dn_column_roles *roles = search->roles;
    dn_condition_search *conditions = search->file->conditions;
    const dn_signals *allowed = conditions->allowed;
    if (roles->inputs.count == 0 || roles->outputs.count == 0)
        return;
    double stimulus_span = NAN; /* computed on demand, as that loads the entire stimulus */
    for (size_t i = 0; i < search->table->column_count && roles->inputs.count < DN_MAX_SIGNALS;
         i++) {
        dn_column *column = &search->table->columns[i];
        const dn_label *label = &column->heading.label;
        if (!dn_is_role_candidate(search, column) ||
            (allowed && find_label(allowed->inputs, allowed->input_count, label->name) ==
                            allowed->input_count))
            continue;
        if (isnan(stimulus_span) && dn_column_has_unit(column, "V")) {
            const dn_column_statistics stimulus =
                dn_compute_column_statistics(search->file, search->table, roles->inputs.items[0]);
            stimulus_span = stimulus.maximum - stimulus.minimum;
        }
        if (search->file->known_signals) {
            conditions->has_extra_condition |=
                is_terminal_voltage(label) || is_condition(search, column, stimulus_span);
        } else if (is_condition(search, column, stimulus_span)) {
            roles->inputs.items[roles->inputs.count++] = column;
            roles->condition_count++;
        }
    }
}

static const dn_input_range empty_range = {INFINITY, -INFINITY, 0};

static double compute_span(dn_input_range range) { return range.maximum - range.minimum; }

static dn_input_range merge_ranges(dn_input_range a, dn_input_range b) {
    return (dn_input_range){fmin(a.minimum, b.minimum), fmax(a.maximum, b.maximum),
                            fmax(a.max_trace_span, b.max_trace_span)};
}

static dn_input_range compute_input_range(const dn_traces *set, size_t input) {
    dn_input_range total = empty_range;
    for (const dn_trace *trace = set->traces; trace < set->traces + set->count; trace++) {
        dn_input_range range = empty_range;
        for (size_t k = 0; k < trace->length; k++) {
            range.minimum = fmin(range.minimum, trace->inputs[input][k]);
            range.maximum = fmax(range.maximum, trace->inputs[input][k]);
        }
        range.max_trace_span = compute_span(range);
        total = merge_ranges(total, range);
    }
    return total;
}

static bool is_significant(const dn_label *label, dn_input_range range, double stimulus_span) {
    const double span = compute_span(range), magnitude = fmax(range.maximum, -range.minimum);
    const bool is_stepped = span > 5 * range.max_trace_span;
    if (is_temperature(label))
        return span > MAX_AMBIENT_DRIFT || (is_stepped && range.max_trace_span == 0) ||
               (strcmp(label->unit, "K") == 0 && span > NOISE_FRACTION * magnitude);
    if (strcmp(*label->unit ? label->unit : dn_infer_unit(label->name), "V") == 0)
        return span > (is_stepped ? OFFSET_FRACTION * stimulus_span
                                  : NOISE_FRACTION * fmax(stimulus_span, magnitude));
    return is_stepped;
}

void dn_condition_table_add_file(dn_condition_table *table, const dn_traces *set,
                                 size_t candidate_count) {
    for (size_t i = 0; i < set->signals.input_count; i++) {
        const dn_label *label = &set->signals.inputs[i];
        const dn_input_range range = compute_input_range(set, i);
        const bool is_stimulus = i + candidate_count < set->signals.input_count;
        if (is_stimulus)
            table->stimulus_span = fmax(table->stimulus_span, compute_span(range));
        const size_t index = find_label(table->labels, table->count, label->name);
        if (index == DN_MAX_SIGNALS ||
            (is_stimulus && !is_temperature(label) && !is_terminal_voltage(label)))
            continue;
        if (index == table->count) {
            table->labels[table->count++] = *label;
            table->ranges[index] = empty_range;
        }
        table->ranges[index] = merge_ranges(table->ranges[index], range);
        table->file_counts[index]++;
    }
}

bool dn_condition_table_is_varying(const dn_condition_table *table, size_t index) {
    return is_significant(&table->labels[index], table->ranges[index], table->stimulus_span);
}

/* Moves input `from` to index `to`, and shifts the inputs between them. */
static void move_input(dn_traces *set, size_t from, size_t to) {
    for (size_t next; from != to; from = next) {
        next = from < to ? from + 1 : from - 1;
        const dn_label label = set->signals.inputs[from];
        set->signals.inputs[from] = set->signals.inputs[next];
        set->signals.inputs[next] = label;
        for (dn_trace *trace = set->traces; trace < set->traces + set->count; trace++) {
            double *values = trace->inputs[from];
            trace->inputs[from] = trace->inputs[next];
            trace->inputs[next] = values;
        }
    }
}

static void remove_input(dn_traces *set, size_t input) {
    const size_t last = --set->signals.input_count;
    move_input(set, input, last);
    set->signals.inputs[last] = (dn_label){0};
    for (dn_trace *trace = set->traces; trace < set->traces + set->count; trace++) {
        free(trace->inputs[last]);
        trace->inputs[last] = NULL;
    }
}

/* A transistor's model takes the gate first, whichever terminal was swept. */
static void move_gate_first(dn_traces *set) {
    const dn_signals *signals = &set->signals;
    if (!dn_is_drain_name(signals->inputs[0].name))
        return;
    for (size_t i = 1; i < signals->input_count; i++)
        if (dn_is_gate_name(signals->inputs[i].name)) {
            move_input(set, i, 0);
            return;
        }
}

void dn_select_conditions(const dn_trace_file *file, size_t candidate_count, dn_traces *set) {
    const size_t count = set->signals.input_count, stimulus_count = count - candidate_count;
    if (count < 2)
        return;
    dn_input_range ranges[DN_MAX_SIGNALS] = {0};
    double stimulus_span = 0;
    for (size_t i = 0; i < count; i++) {
        ranges[i] = compute_input_range(set, i);
        stimulus_span =
            i < stimulus_count ? fmax(stimulus_span, compute_span(ranges[i])) : stimulus_span;
    }
    const bool is_for_model = file->options->condition_policy == DN_CONDITIONS_FOR_MODEL;
    for (size_t i = count; i-- > 0;) {
        const dn_label *label = &set->signals.inputs[i];
        if (i < stimulus_count ? !is_for_model || compute_span(ranges[i]) > 0 || stimulus_span == 0
                               : is_significant(label, ranges[i], stimulus_span))
            continue;
        dn_trace_file_warn(
            file, "not used: '%s', which %s; options.input_columns selects the inputs", label->name,
            compute_span(ranges[i]) > 0 ? "only drifts" : "is the same in every trace");
        remove_input(set, i);
    }
    if (is_for_model)
        move_gate_first(set);
}
