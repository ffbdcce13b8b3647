/* statements.c: the syntax of each kind of declaration. */
#include "physics/equations/statements.h"

#include "dynode/util/text.h"
#include "physics/equations/units.h"

#include <math.h>
#include <string.h>

enum { MAX_TEXT_LENGTH = 200, MAX_LABEL_LENGTH = DN_NAME_SIZE - 1 };

int dn_definition_find_parameter(const dn_physics_definition *definition, const char *name) {
    for (size_t i = 0; i < definition->parameter_count; i++)
        if (strcmp(definition->parameters[i].name, name) == 0)
            return (int)i;
    return -1;
}

/* Returns "" on failure, which arena->failed records. */
static const char *copy_text(dn_statement_parser *p, const char *text, size_t length) {
    const char *copy = dn_arena_format(p->arena, "%.*s", (int)length, text);
    return copy ? copy : "";
}

static bool has_capacity(dn_statement_parser *p, size_t count, size_t limit, const char *kind) {
    if (count >= limit)
        dn_scanner_fail(&p->scanner, p->scanner.line, "the limit is %zu %s", limit, kind);
    return count < limit;
}

static bool has_signal(const dn_signal_definition *signals, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(signals[i].name, name) == 0)
            return true;
    return false;
}

static const char *read_new_name(dn_statement_parser *p) {
    const dn_physics_definition *d = p->definition;
    const dn_name_token name = dn_scanner_read_name(&p->scanner);
    bool is_declared = dn_definition_find_parameter(d, name.text) >= 0 ||
                       has_signal(d->inputs, d->input_count, name.text);
    for (size_t i = 0; i < d->state_count; i++)
        is_declared |= strcmp(d->states[i].name, name.text) == 0;
    if (is_declared)
        dn_scanner_fail(&p->scanner, name.position, "'%s' is already declared", name.text);
    if (strcmp(name.text, "R_s") == 0)
        dn_scanner_fail(&p->scanner, name.position,
                        "'R_s' is reserved for the series resistor that every model accepts");
    return copy_text(p, name.text, strlen(name.text));
}

/* The unit extends to a comma, a quoted label or the end of the line. */
static dn_compound_unit read_unit(dn_statement_parser *p) {
    const char *text = dn_scanner_skip_spaces(&p->scanner);
    size_t length = strcspn(text, ",\"");
    p->scanner.cursor += length;
    while (length > 0 && text[length - 1] == ' ')
        length--;
    dn_compound_unit unit;
    const char *error_position = dn_parse_compound_unit(text, length, &unit);
    if (error_position)
        dn_scanner_fail(&p->scanner, error_position,
                        "'%.*s' is not a unit; expected SI symbols with optional prefixes and "
                        "powers, as in mV, kOhm, uC/cm2 or 1/(V s)",
                        (int)length, text);
    return unit;
}

static double read_quantity(dn_statement_parser *p, dn_compound_unit *unit) {
    const char *position = dn_scanner_skip_spaces(&p->scanner);
    const double number = dn_scanner_read_number(&p->scanner);
    *unit = read_unit(p);
    const double value = dn_convert_to_si(number, unit);
    if (!isfinite(value))
        dn_scanner_fail(&p->scanner, position, "the value overflows in SI units");
    return value;
}

static double read_positive_quantity(dn_statement_parser *p) {
    const char *position = dn_scanner_skip_spaces(&p->scanner);
    const double value = read_quantity(p, &(dn_compound_unit){0});
    if (!(value > 0 && isnormal(value)))
        dn_scanner_fail(&p->scanner, position, "expected a positive value; got %g", value);
    return value;
}

static const char *read_quoted_text(dn_statement_parser *p) {
    dn_scanner_expect(&p->scanner, "\"");
    const char *text = p->scanner.cursor;
    const size_t length = strcspn(text, "\"");
    if (length == 0 || length > MAX_LABEL_LENGTH)
        dn_scanner_fail(&p->scanner, text, "a quoted text has 1 to %d bytes", MAX_LABEL_LENGTH);
    p->scanner.cursor += length;
    dn_scanner_expect(&p->scanner, "\"");
    return copy_text(p, text, length);
}

static const char *read_remaining_text(dn_statement_parser *p) {
    const char *text = dn_scanner_skip_spaces(&p->scanner);
    p->scanner.cursor += strlen(text);
    if (strlen(text) > MAX_TEXT_LENGTH)
        dn_scanner_fail(&p->scanner, text, "the text exceeds %d bytes", MAX_TEXT_LENGTH);
    return text;
}

static const char *get_default_label(const char *name, const char *unit) {
    static const char *const conventions[][3] = {
        {"vV", "V", "voltage"}, {"iI", "A", "current"}, {"C", "F", "capacitance"}};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(conventions); i++)
        if (strlen(name) == 1 && strchr(conventions[i][0], *name) &&
            strcmp(unit, conventions[i][1]) == 0)
            return conventions[i][2];
    return name;
}

static dn_signal_definition read_signal(dn_statement_parser *p, const char *name) {
    dn_signal_definition signal = {name, .choice_index = p->choice_index,
                                   .line_number = p->scanner.line_number};
    const char *position = dn_scanner_skip_spaces(&p->scanner);
    const dn_compound_unit unit = read_unit(p);
    if (unit.decade_count != 0)
        dn_scanner_fail(&p->scanner, position,
                        "the equations are in SI units, so declare '%s' in %s, without a prefix",
                        name, unit.si_text);
    dn_append(signal.label.unit, "", "%s", unit.si_text);
    dn_append(signal.label.name, "", "%s",
              *p->scanner.cursor == '"' ? read_quoted_text(p)
                                        : get_default_label(name, unit.si_text));
    return signal;
}

static void parse_input(dn_statement_parser *p) {
    dn_physics_definition *d = p->definition;
    const dn_signal_definition signal = read_signal(p, read_new_name(p));
    if (has_capacity(p, d->input_count, DN_MAX_SIGNALS, "inputs"))
        d->inputs[d->input_count++] = signal;
}

static dn_signal_definition read_result(dn_statement_parser *p) {
    const dn_name_token name = dn_scanner_read_name(&p->scanner);
    return read_signal(p, copy_text(p, name.text, strlen(name.text)));
}

static void parse_output(dn_statement_parser *p) {
    dn_physics_definition *d = p->definition;
    if (has_capacity(p, d->output_count, DN_MAX_SIGNALS, "outputs"))
        d->outputs[d->output_count++] = read_result(p);
}

static void parse_report(dn_statement_parser *p) {
    p->definition->reported_quantity = read_result(p);
}

static const char *accept_status(dn_scanner *scanner) {
    static const char *const statuses[] = {"published", "transcribed", "calibrated", "assumed"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(statuses); i++)
        if (dn_scanner_accept(scanner, statuses[i]))
            return statuses[i];
    return NULL;
}

/* Reads the name of a parameter that an earlier line declares. Returns its index, or -1. */
static int read_parameter_index(dn_statement_parser *p) {
    const dn_name_token name = dn_scanner_read_name(&p->scanner);
    const int index = dn_definition_find_parameter(p->definition, name.text);
    if (index < 0)
        dn_scanner_fail(&p->scanner, name.position,
                        "'%s' is not a parameter declared above this line", name.text);
    return index;
}

static void parse_parameter_attribute(dn_statement_parser *p, dn_parameter_definition *parameter) {
    dn_scanner *s = &p->scanner;
    const char *status = accept_status(s);
    if (status) {
        parameter->status = status;
    } else if (dn_scanner_accept(s, "fixed")) {
        parameter->is_fixed = true;
    } else if (dn_scanner_accept(s, "signed")) {
        parameter->sign = DN_SIGN_ANY;
    } else if (dn_scanner_accept(s, "typical")) {
        parameter->typical_magnitude = read_positive_quantity(p);
    } else if (dn_scanner_accept(s, "scaling")) {
        parameter->scaling_exponents.input = dn_scanner_read_number(s);
        parameter->scaling_exponents.time = dn_scanner_read_number(s);
        parameter->scaling_exponents.output = dn_scanner_read_number(s);
    } else if (!dn_scanner_accept(s, "below")) {
        dn_scanner_fail_expected(s, "published, transcribed, calibrated, assumed, fixed, signed, "
                                    "below, typical or scaling");
    } else if (dn_scanner_is_at_name(s)) {
        const dn_name_token name = dn_scanner_read_name(s);
        parameter->upper_bound_parameter = copy_text(p, name.text, strlen(name.text));
    } else {
        parameter->upper_bound = read_quantity(p, &(dn_compound_unit){0});
    }
}

/* Under an option, `param` gives another value to a declared parameter. */
static void parse_assignment(dn_statement_parser *p) {
    dn_choice_definition *choice = &p->definition->choices[p->choice_index];
    const int index = read_parameter_index(p);
    dn_scanner_expect(&p->scanner, "=");
    const double value = read_quantity(p, &(dn_compound_unit){0});
    const char *status = dn_scanner_accept(&p->scanner, ",") ? accept_status(&p->scanner) : NULL;
    if (index < 0 || !has_capacity(p, choice->assignment_count, DN_MAX_CHOICE_ASSIGNMENTS,
                                   "parameter values for one option"))
        return;
    choice->assignments[choice->assignment_count].parameter_index = (size_t)index;
    choice->assignments[choice->assignment_count].value = value;
    choice->assignments[choice->assignment_count++].status = status ? status : "assumed";
}

static void parse_parameter(dn_statement_parser *p) {
    if (p->choice_index != DN_UNCONDITIONAL) {
        parse_assignment(p);
        return;
    }
    dn_physics_definition *d = p->definition;
    dn_parameter_definition parameter = {read_new_name(p), .status = "assumed",
                                         .description = p->comment, .scaling_exponents = {NAN},
                                         .upper_bound = INFINITY};
    dn_compound_unit unit;
    dn_scanner_expect(&p->scanner, "=");
    const double value = parameter.default_value = read_quantity(p, &unit);
    parameter.unit = copy_text(p, unit.si_text, strlen(unit.si_text));
    parameter.sign = value > 0 ? DN_SIGN_POSITIVE : value < 0 ? DN_SIGN_NEGATIVE : DN_SIGN_ANY;
    while (dn_scanner_accept(&p->scanner, ","))
        parse_parameter_attribute(p, &parameter);
    if (has_capacity(p, d->parameter_count, DN_MAX_PHYSICS_PARAMETERS, "parameters"))
        d->parameters[d->parameter_count++] = parameter;
}

static void parse_state(dn_statement_parser *p) {
    dn_physics_definition *d = p->definition;
    dn_state_definition state = {read_new_name(p), p->comment, .scale = 1,
                                 .line_number = p->scanner.line_number};
    state.label = state.name;
    dn_scanner_expect(&p->scanner, "=");
    if (dn_scanner_is_at_name(&p->scanner)) {
        const int index = read_parameter_index(p);
        state.initial_parameter = index < 0 ? NULL : d->parameters[index].name;
    } else {
        state.initial_value = read_quantity(p, &(dn_compound_unit){0});
    }
    if ((state.starts_at_rest = dn_scanner_accept(&p->scanner, ",")))
        dn_scanner_expect(&p->scanner, "rest");
    if (has_capacity(p, d->state_count, DN_MAX_PHYSICS_STATES, "states"))
        d->states[d->state_count++] = state;
}

static void parse_summary(dn_statement_parser *p) {
    p->definition->summary = read_remaining_text(p);
}

static void parse_source(dn_statement_parser *p) { p->definition->source = read_remaining_text(p); }

static void parse_warning(dn_statement_parser *p) {
    p->definition->state_limit_warning = read_remaining_text(p);
}

static void parse_symmetric(dn_statement_parser *p) { p->definition->is_symmetric = true; }

static void parse_terminals(dn_statement_parser *p) {
    p->has_terminals = true;
    if (dn_scanner_accept(&p->scanner, "two-terminal"))
        p->definition->terminals = DN_TWO_TERMINAL;
    else if (dn_scanner_accept(&p->scanner, "transistor"))
        p->definition->terminals = DN_TRANSISTOR;
    else if (!dn_scanner_accept(&p->scanner, "signal"))
        dn_scanner_fail_expected(&p->scanner, "two-terminal, transistor or signal");
}

static void parse_typical(dn_statement_parser *p) {
    p->typical_input = read_positive_quantity(p);
    if (dn_scanner_accept(&p->scanner, ","))
        p->definition->typical_time = read_positive_quantity(p);
    if (dn_scanner_accept(&p->scanner, ","))
        p->typical_output = read_positive_quantity(p);
}

static void parse_set(dn_statement_parser *p) {
    const char *overrides = dn_scanner_skip_spaces(&p->scanner);
    p->scanner.cursor += strlen(overrides);
    const char *list =
        dn_arena_format(p->arena, "%s,%s", p->definition->default_overrides, overrides);
    p->definition->default_overrides = list ? list : "";
}

static void parse_correction(dn_statement_parser *p) {
    dn_physics_definition *d = p->definition;
    if (!d->correction_values)
        d->correction_values = DN_NEW(p->arena, double, DN_MAX_CORRECTION_VALUES);
    while (d->correction_values && !p->scanner.has_failed && *dn_scanner_skip_spaces(&p->scanner) &&
           has_capacity(p, d->correction_value_count, DN_MAX_CORRECTION_VALUES, "weights"))
        d->correction_values[d->correction_value_count++] = dn_scanner_read_number(&p->scanner);
}

static void parse_determined(dn_statement_parser *p) {
    dn_physics_definition *d = p->definition;
    if (!has_capacity(p, d->combination_count, DN_MAX_DETERMINED_COMBINATIONS, "combinations"))
        return;
    dn_determined_combination *combination = &d->combinations[d->combination_count++];
    dn_append(combination->expression, "", "%s", read_quoted_text(p));
    combination->value = dn_scanner_read_number(&p->scanner);
    combination->standard_error = dn_scanner_read_number(&p->scanner);
}

static const struct {
    const char *keyword;
    void (*parse)(dn_statement_parser *parser);
    bool may_be_conditional, is_rewritten;
} statement_kinds[] = {
    {"input", parse_input, true, false},           {"output", parse_output, true, false},
    {"param", parse_parameter, true, false},       {"state", parse_state, false, false},
    {"summary", parse_summary, false, false},      {"source", parse_source, false, false},
    {"terminals", parse_terminals, false, false},  {"typical", parse_typical, false, false},
    {"symmetric", parse_symmetric, false, false},  {"warning", parse_warning, false, false},
    {"report", parse_report, false, false},        {"set", parse_set, false, true},
    {"correction", parse_correction, false, true}, {"determined", parse_determined, false, true},
};

/* A word that an equation defines, as in "set = 1", is not a keyword. */
static bool accept_keyword(dn_scanner *scanner, const char *keyword) {
    const char *position = scanner->cursor;
    if (dn_scanner_accept(scanner, keyword) && strspn(dn_scanner_skip_spaces(scanner), "='(") == 0)
        return true;
    scanner->cursor = position;
    return false;
}

static int parse_option(dn_statement_parser *p) {
    dn_physics_definition *d = p->definition;
    const dn_name_token name = dn_scanner_read_name(&p->scanner);
    dn_scanner_expect(&p->scanner, "=");
    const char *text = dn_scanner_skip_spaces(&p->scanner);
    const size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_-");
    if (length == 0 || length >= DN_IDENTIFIER_SIZE)
        dn_scanner_fail_expected(&p->scanner, "a value of up to 31 lower-case letters and digits");
    p->scanner.cursor += length;
    const char *value = copy_text(p, text, length);
    for (size_t i = 0; i < d->choice_count; i++)
        if (strcmp(d->choices[i].name, name.text) == 0 && strcmp(d->choices[i].value, value) == 0)
            return (int)i;
    if (!has_capacity(p, d->choice_count, DN_MAX_PHYSICS_CHOICES, "option values"))
        return DN_UNCONDITIONAL;
    d->choices[d->choice_count] =
        (dn_choice_definition){copy_text(p, name.text, strlen(name.text)), .value = value};
    return (int)d->choice_count++;
}

bool dn_parse_statement(dn_statement_parser *p) {
    dn_scanner *s = &p->scanner;
    dn_physics_definition *d = p->definition;
    p->choice_index = accept_keyword(s, "option") ? parse_option(p) : DN_UNCONDITIONAL;
    if (p->choice_index != DN_UNCONDITIONAL && *dn_scanner_skip_spaces(s))
        dn_scanner_expect(s, ":");
    const char *text = dn_scanner_skip_spaces(s);
    for (size_t i = 0; i < DN_ARRAY_LENGTH(statement_kinds); i++) {
        if (!accept_keyword(s, statement_kinds[i].keyword))
            continue;
        if (p->choice_index != DN_UNCONDITIONAL && !statement_kinds[i].may_be_conditional)
            dn_scanner_fail(s, text, "'%s' cannot depend on an option", statement_kinds[i].keyword);
        statement_kinds[i].parse(p);
        dn_scanner_expect_end(s);
        return statement_kinds[i].is_rewritten;
    }
    if (*text && has_capacity(p, d->equation_count, DN_MAX_EQUATIONS, "equations"))
        d->equations[d->equation_count++] =
            (dn_equation){s->line, text, s->line_number, p->choice_index};
    return false;
}
