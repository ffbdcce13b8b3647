/* signal_roles.c: detecting the inputs and outputs that the options do not select. */
#include "datasets/extraction/signal_roles.h"

#include "datasets/column_names.h"
#include "datasets/extraction/conditions.h"
#include "datasets/extraction/measurement.h"
#include "dynode/error.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static bool has_name(const dn_column *column, const char *name) {
    return strcasecmp(dn_column_get_name(column), name) == 0;
}

static bool is_setpoint(const dn_column *column) {
    return dn_column_has_class(column, DN_NAME_SETPOINT);
}

static bool is_readback(const dn_column *column) {
    return dn_column_has_class(column, DN_NAME_READBACK);
}

static bool is_terminal_name(const char *name) {
    return dn_is_gate_name(name) || dn_is_drain_name(name);
}

/* Fills an empty `list` if each label names exactly one candidate column. */
static void select_by_name(const dn_role_search *search, const dn_label *labels, size_t count,
                           dn_column_list *list) {
    if (list->count > 0)
        return;
    for (size_t k = 0; k < count; k++) {
        size_t match_count = list == &search->roles->inputs && search->roles->step.has_step &&
                             has_name(&search->roles->step, labels[k].name);
        list->items[k] = match_count ? &search->roles->step : NULL;
        for (size_t i = 0; i < search->table->column_count; i++) {
            dn_column *column = &search->table->columns[i];
            if (dn_is_role_candidate(search, column) && has_name(column, labels[k].name)) {
                list->items[k] = column;
                match_count++;
            }
        }
        list->count = match_count == 1 ? k + 1 : 0;
        if (match_count != 1)
            return;
    }
}

static int score_any(const dn_role_search *search, dn_column *column) { return search && column; }

static int score_output(const dn_role_search *search, dn_column *column) {
    if (search->file->options->from_reactance)
        return dn_column_has_class(column, DN_NAME_REACTANCE);
    return dn_score_output_column(column);
}

static double compute_peak(const dn_role_search *search, dn_column *column) {
    const dn_column_statistics values =
        dn_compute_column_statistics(search->file, search->table, column);
    return fmax(values.maximum, -values.minimum);
}

/* Returns the largest magnitude in the measured columns of `unit`. */
static double compute_max_peak(const dn_role_search *search, const char *unit) {
    double peak = 0;
    for (dn_column *column = search->table->columns;
         column < search->table->columns + search->table->column_count; column++)
        if (dn_column_has_unit(column, unit) && dn_is_role_candidate(search, column) &&
            !dn_is_auxiliary_column(column) && !dn_is_processed_column(column))
            peak = fmax(peak, compute_peak(search, column));
    return peak;
}

/* The device's current flows at the swept terminal, unless that carries only leakage, as a gate
 * does; it then flows at the terminal that is held at a bias. */
static int score_terminal(const dn_role_search *search, dn_column *current) {
    static const double LEAKAGE_FRACTION = 0.05;
    for (dn_column *voltage = search->table->columns;
         voltage < search->table->columns + search->table->column_count; voltage++) {
        if (!dn_have_same_terminal(dn_column_get_name(current), dn_column_get_name(voltage)) ||
            !dn_column_has_unit(voltage, "V") || voltage->is_discarded ||
            !dn_is_in_reference_group(search, voltage))
            continue;
        if (search->table->row_count < 2 ||
            compute_peak(search, current) < LEAKAGE_FRACTION * compute_max_peak(search, "A") ||
            compute_peak(search, voltage) < 1e-3 * compute_max_peak(search, "V"))
            return 0;
        return dn_is_steady(dn_compute_column_statistics(search->file, search->table, voltage))
                   ? 4
                   : 10;
    }
    return 0;
}

/* Among several candidates, a constant one is a setting, such as a thermometer's bias current. */
static int score_competing_output(const dn_role_search *search, dn_column *column) {
    int score = score_output(search, column);
    if (score == 0 || score == DN_OUTPUT_SCORE_DECLARED)
        return score;
    if (search->table->row_count > 2 && !column->invalid_text &&
        dn_compute_column_statistics(search->file, search->table, column).change_count == 0)
        return 1;
    return score +
           (dn_column_has_class(column, DN_NAME_LEAKAGE) ? 0 : score_terminal(search, column));
}

static int has_output_score(const dn_role_search *search, dn_column *column) {
    return score_output(search, column) > 0;
}

/* Whether the column is a formula, or is named after another column, as "b smoothed" is. */
static bool is_derived_from_other_column(const dn_table *table, const dn_column *column) {
    const char *name = dn_column_get_name(column);
    for (const dn_column *other = table->columns;
         other < table->columns + table->column_count && dn_is_processed_column(column); other++)
        if (other != column && dn_contains_word(name, dn_column_get_name(other)))
            return true;
    return false;
}

static int score_fallback_output(const dn_role_search *search, dn_column *column) {
    if (dn_has_input_name(column) || column->is_timestamp ||
        dn_score_time_column(column) >= DN_TIME_SCORE_NAME)
        return 0;
    return dn_is_auxiliary_column(column) || is_derived_from_other_column(search->table, column) ||
                   dn_column_has_unit(column, "K") || dn_score_trace_column(column)
               ? 1
               : 2;
}

static dn_status find_outputs(const dn_role_search *search, const dn_signals *known_signals) {
    const dn_read_options *options = search->file->options;
    bool is_optional = options->output_optional, has_inputs = search->roles->inputs.count > 0;
    size_t reserved_count =
        !has_inputs && !options->input_optional && !search->roles->step.has_step;
    size_t expected_count = known_signals ? known_signals->output_count : 1, tie_count = 0;
    if (is_optional && known_signals && !has_inputs)
        reserved_count = known_signals->input_count -
                         (search->roles->step.has_step && known_signals->input_count > 0);
    dn_column_list found;
    dn_find_best_columns(search, score_any, &found, &tie_count);
    if (tie_count == 1 && !has_inputs) {
        search->roles->outputs = found;
        if (dn_is_retention_table(search))
            return DN_OK;
        search->roles->outputs = (dn_column_list){0};
    }
    if (tie_count <= reserved_count)
        return is_optional
                   ? DN_OK
                   : dn_fail_missing_role(search,
                                          tie_count && !has_inputs ? "second signal" : "output",
                                          "a trace needs an input and an output");
    int best_score = dn_find_best_columns(search, has_output_score, &found, NULL);
    if (found.count > 0)
        best_score = dn_find_best_columns(
            search, found.count > 1 ? score_competing_output : score_output, &found, NULL);
    while (best_score < DN_OUTPUT_SCORE_DECLARED && expected_count == 1 && found.count > 1 &&
           dn_column_has_unit(found.items[found.count - 1],
                              dn_heading_infer_unit(&found.items[0]->heading)) &&
           dn_are_columns_equal(search->file, search->table, found.items[0],
                                found.items[found.count - 1],
                                1e-6 * compute_peak(search, found.items[0])) &&
           search->table->row_count > 2)
        found.count--; /* the same values in another unit */
    if (best_score == DN_OUTPUT_SCORE_DECLARED ||
        (best_score > 0 && found.count == expected_count)) {
        search->roles->outputs = found;
        return DN_OK;
    }
    if (is_optional && (has_inputs || !known_signals))
        return DN_OK;
    if (best_score > 0)
        return dn_fail_ambiguous_role(search, &found, DN_ROLE_OUTPUT);
    dn_find_best_columns(search, score_fallback_output, &found, &tie_count);
    if (tie_count == 0 || options->from_reactance)
        return dn_fail_missing_role(search, options->from_reactance ? "reactance" : "output",
                                    "select one with options.output_columns");
    if (tie_count > found.count || (tie_count > 1 && search->table->is_unordered &&
                                    !dn_is_channel_name(dn_column_get_name(found.items[0]))))
        return dn_fail_ambiguous_role(search, &found, DN_ROLE_OUTPUT);
    search->roles->outputs = (dn_column_list){.count = 1, .items = {found.items[found.count - 1]}};
    return DN_OK;
}

enum {
    INPUT_SCORE_FALLBACK = 1,
    INPUT_SCORE_UNKNOWN,
    INPUT_SCORE_INDIRECT, /* a voltage that is processed, or that responds to the current */
    INPUT_SCORE_STIMULUS,
    INPUT_SCORE_DECLARED
};

/* A second output or time column is never an input, as it would leak the target. */
static int score_input(const dn_role_search *search, dn_column *column) {
    const dn_column *output = search->roles->outputs.items[0];
    bool is_voltage_output = output && dn_column_has_unit(output, "V");
    if (column->role != DN_ROLE_NONE)
        return column->role == DN_ROLE_INPUT ? INPUT_SCORE_DECLARED : 0;
    if (column->is_timestamp || dn_score_time_column(column) >= DN_TIME_SCORE_NAME ||
        dn_score_trace_column(column))
        return 0;
    /* In the layout of dn_traces_write, the columns before the final output are inputs. */
    if (search->roles->trace == search->table->columns &&
        strcmp(search->roles->trace->key, "trace") == 0 &&
        output == search->table->columns + search->table->column_count - 1 &&
        !dn_score_output_column(column))
        return INPUT_SCORE_DECLARED;
    const char *name = dn_column_get_name(column);
    const char formula_operator = dn_find_formula_operator(name);
    if (formula_operator && formula_operator != '-')
        return 0;
    if (dn_is_auxiliary_column(column) || dn_matches_letters(name, "power energy"))
        return INPUT_SCORE_FALLBACK;
    if (dn_column_has_class(column, DN_NAME_VOLTAGE_RESPONSE) ||
        (dn_is_processed_column(column) && (formula_operator || !is_terminal_name(name)) &&
         !dn_column_has_class(column, DN_NAME_NONELECTRICAL_INPUT)))
        return dn_column_has_unit(column, is_voltage_output ? "A" : "V") ||
                       dn_has_input_name(column)
                   ? INPUT_SCORE_INDIRECT
                   : INPUT_SCORE_FALLBACK;
    if (dn_has_input_name(column) || dn_column_has_class(column, DN_NAME_NONELECTRICAL_INPUT))
        return INPUT_SCORE_STIMULUS;
    if (dn_column_has_unit(column, is_voltage_output ? "A" : "V"))
        return is_voltage_output || (output && dn_score_output_column(output))
                   ? INPUT_SCORE_STIMULUS
                   : INPUT_SCORE_UNKNOWN;
    if (dn_score_output_column(column))
        return output && dn_column_has_unit(column, dn_heading_infer_unit(&output->heading))
                   ? 0
                   : INPUT_SCORE_FALLBACK;
    return INPUT_SCORE_UNKNOWN;
}

/* Keeps the voltages that vary, and only the first of any that are nearly equal. */
static void remove_auxiliary_voltages(const dn_role_search *search, dn_column_list *list) {
    dn_column_statistics statistics[DN_MAX_SIGNALS];
    double max_span = 0;
    bool has_setpoint = false; /* a readback voltage then also contains the response */
    for (size_t i = 0; i < list->count; i++) {
        statistics[i] = dn_compute_column_statistics(search->file, search->table, list->items[i]);
        if (!dn_column_has_unit(list->items[i], "V") || dn_is_steady(statistics[i]))
            continue;
        max_span = fmax(max_span, statistics[i].maximum - statistics[i].minimum);
        has_setpoint |= is_setpoint(list->items[i]) && !is_readback(list->items[i]);
    }
    dn_column_list kept = {0};
    for (size_t i = 0; i < list->count; i++) {
        dn_column *column = list->items[i];
        bool voltage = dn_column_has_unit(column, "V"), keep = true;
        bool has_input_name =
            dn_has_input_name(column) || is_terminal_name(dn_column_get_name(column));
        if (voltage && max_span > 0)
            keep = !dn_is_steady(statistics[i]) && !(has_setpoint && is_readback(column)) &&
                   (has_input_name ||
                    statistics[i].maximum - statistics[i].minimum > DN_STEADY_FRACTION * max_span);
        for (size_t k = 0; keep && voltage && k < kept.count; k++)
            keep = !dn_are_columns_equal(search->file, search->table, kept.items[k], column,
                                         DN_STEADY_FRACTION * max_span) ||
                   max_span == 0;
        for (size_t k = 0; keep && !voltage && k < list->count;
             k++) /* a field computed from a voltage */
            keep = !dn_column_has_unit(list->items[k], "V") ||
                   !dn_is_linear_copy(search->file, search->table, list->items[k], column);
        if (keep)
            kept.items[kept.count++] = column;
    }
    *list = kept;
}

/* A voltage behind a series resistance, or across one, contains the output and would leak it. */
static dn_status remove_dependent_inputs(const dn_role_search *search) {
    dn_column_list *inputs = &search->roles->inputs;
    dn_column *output = search->roles->outputs.items[0];
    for (size_t i = inputs->count; output && i-- > 1;) {
        dn_column *const columns[] = {inputs->items[0], inputs->items[i], output};
        dn_correlations correlations;
        const bool is_dependent =
            dn_column_has_unit(columns[0], "V") && dn_column_has_unit(columns[1], "V") &&
            dn_column_has_unit(output, "A") && !dn_has_input_name(columns[1]) &&
            !is_terminal_name(dn_column_get_name(columns[1])) &&
            !dn_has_discrete_levels(search->file, search->table, columns[1]) &&
            dn_compute_correlations(search->file, search->table, columns, &correlations) &&
            fabs(correlations.partial) > 0.999;
        if (is_dependent && (dn_has_input_name(columns[0]) || is_setpoint(columns[0])))
            memmove(inputs->items + i, inputs->items + i + 1,
                    (--inputs->count - i) * sizeof(dn_column *));
        else if (is_dependent)
            return dn_fail(search->err, DN_ERR_DATA,
                           "the output '%s' is a linear function of '%s' and '%s', so one of these "
                           "may be a response; choose the inputs with options.input_columns",
                           dn_column_get_selector(output), dn_column_get_selector(columns[0]),
                           dn_column_get_selector(columns[1]));
    }
    return DN_OK;
}

static dn_status find_inputs(const dn_role_search *search, const dn_signals *known_signals) {
    dn_column_list *inputs = &search->roles->inputs;
    if (dn_is_retention_table(search)) {
        search->roles->rest_voltage =
            (dn_column){.heading.label = {"voltage", "V"}, .key = "", .is_constant = true};
        do
            inputs->items[inputs->count++] = &search->roles->rest_voltage;
        while (known_signals && inputs->count < known_signals->input_count &&
               strcmp(known_signals->inputs[inputs->count].unit, "V") == 0);
        if (!known_signals || inputs->count == known_signals->input_count)
            return DN_OK;
        dn_column_list conditions = {0};
        select_by_name(search, known_signals->inputs + inputs->count,
                       known_signals->input_count - inputs->count, &conditions);
        for (size_t i = 0; i < conditions.count; i++)
            inputs->items[inputs->count++] = conditions.items[i];
        return DN_OK;
    }
    size_t tie_count = 0;
    int best_score = dn_find_best_columns(search, score_input, inputs, &tie_count);
    if (tie_count == 0 && !search->file->options->input_optional && !search->roles->step.has_step)
        return dn_fail_missing_role(search, "input", "select one with options.input_columns");
    if (tie_count > DN_MAX_SIGNALS)
        return dn_fail(
            search->err, DN_ERR_DATA,
            "%zu columns could be inputs and the limit is %d; choose with options.input_columns",
            tie_count, DN_MAX_SIGNALS);
    const size_t expected_count =
        known_signals ? known_signals->input_count -
                            (search->roles->step.has_step && known_signals->input_count > tie_count)
                      : 1;
    if (known_signals && tie_count < expected_count) { /* they include other quantities */
        inputs->count = 0;
        dn_find_best_columns(search, score_any, inputs, NULL);
        return DN_OK;
    }
    if ((best_score == INPUT_SCORE_FALLBACK || best_score == INPUT_SCORE_INDIRECT) && tie_count > 1)
        return dn_fail_ambiguous_role(search, inputs, DN_ROLE_INPUT);
    if (best_score == INPUT_SCORE_STIMULUS && tie_count > expected_count)
        remove_auxiliary_voltages(search, inputs);
    return known_signals || best_score == INPUT_SCORE_DECLARED ? DN_OK
                                                               : remove_dependent_inputs(search);
}

static int score_current_setpoint(const dn_role_search *search, dn_column *column) {
    dn_column *const columns[] = {column, search->roles->outputs.items[0], column};
    dn_correlations correlations;
    return dn_column_has_unit(column, "A") && is_setpoint(column) &&
           dn_compute_correlations(search->file, search->table, columns, &correlations) &&
           correlations.direct > 0.99 && fabs(correlations.slope - 1) < 0.1;
}

/* Swaps input and output if the current is or follows a setpoint, or takes a few exact levels while
 * the voltage varies continuously. */
static void detect_current_stimulus(const dn_role_search *search) {
    dn_column_roles *roles = search->roles;
    dn_column *voltage = roles->inputs.items[0], *current = roles->outputs.items[0];
    if (roles->inputs.count != 1 || roles->outputs.count != 1 || voltage->is_constant ||
        !dn_column_has_unit(voltage, "V") || !dn_column_has_unit(current, "A") ||
        dn_has_input_name(voltage) || current->role != DN_ROLE_NONE)
        return;
    dn_column_list setpoints;
    if (!dn_find_best_columns(search, score_current_setpoint, &setpoints, NULL) &&
        !(is_readback(voltage) && is_setpoint(current)) &&
        !dn_column_has_class(voltage, DN_NAME_VOLTAGE_RESPONSE)) {
        if (!dn_has_discrete_levels(search->file, search->table, current) ||
            dn_compute_column_statistics(search->file, search->table, voltage).change_count <
                4 * dn_compute_column_statistics(search->file, search->table, current).change_count)
            return;
        roles->inference_warning =
            "the current takes a few exact levels while the voltage varies, so it is read as the "
            "input; options.input_columns and options.output_columns override this";
    }
    roles->inputs.items[0] = current;
    roles->outputs.items[0] = voltage;
}

static int score_label_match(const dn_column *column, const dn_label *label) {
    return has_name(column, label->name) ? 2
                                         : *label->unit && dn_column_has_unit(column, label->unit);
}

/* Orders detected columns to match `labels`, first by name and then by unit. */
static void order_by_labels(const dn_label *labels, size_t count, dn_column_list *list) {
    if (list->count != count)
        return;
    dn_column_list ordered = {.count = count};
    for (int min_score = 2; min_score >= 0; min_score--)
        for (size_t k = 0; k < count; k++)
            for (size_t i = 0; i < count && !ordered.items[k]; i++)
                if (list->items[i] && score_label_match(list->items[i], &labels[k]) >= min_score) {
                    ordered.items[k] = list->items[i];
                    list->items[i] = NULL;
                }
    *list = ordered;
}

dn_status dn_find_signal_roles(const dn_role_search *search) {
    dn_column_roles *roles = search->roles;
    const dn_signals *known_signals = search->file->known_signals;
    if (known_signals) {
        select_by_name(search, known_signals->inputs, known_signals->input_count, &roles->inputs);
        select_by_name(search, known_signals->outputs, known_signals->output_count,
                       &roles->outputs);
    }
    bool is_unconstrained = !known_signals && roles->inputs.count == 0 && roles->outputs.count == 0;
    if (roles->outputs.count == 0) {
        DN_TRY(find_outputs(search, known_signals));
        if (known_signals)
            order_by_labels(known_signals->outputs, known_signals->output_count, &roles->outputs);
    }
    if (roles->inputs.count == 0) {
        DN_TRY(find_inputs(search, known_signals));
        if (roles->step.has_step &&
            roles->inputs.count < (known_signals ? known_signals->input_count : DN_MAX_SIGNALS))
            roles->inputs.items[roles->inputs.count++] = &roles->step;
        if (known_signals)
            order_by_labels(known_signals->inputs, known_signals->input_count, &roles->inputs);
    }
    if (is_unconstrained)
        detect_current_stimulus(search);
    if (search->file->conditions)
        dn_add_condition_candidates(search);
    return DN_OK;
}
