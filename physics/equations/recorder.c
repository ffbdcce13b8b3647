/* recorder.c: the left-hand sides of equations, and the check that none is missing. */
#include "physics/equations/recorder.h"

#include "physics/equations/expression.h"
#include "physics/equations/implicit.h"

#include <stdio.h>
#include <string.h>

/* The index of the state x for which `name` is x + `suffix`, or -1. */
static int find_state(const dn_equation_recorder *r, const char *name, const char *suffix) {
    const dn_physics_definition *d = r->operands->definition;
    for (size_t i = 0; i < d->state_count; i++) {
        const size_t length = strlen(d->states[i].name);
        if (strncmp(name, d->states[i].name, length) == 0 && strcmp(name + length, suffix) == 0)
            return (int)i;
    }
    return -1;
}

static void check_new_name(dn_equation_recorder *r, const char *name, const char *suffix,
                           const char *position) {
    const dn_equation_symbol *existing = dn_recorder_find_symbol(r, name, suffix);
    if (existing && existing->equation)
        dn_scanner_fail(&r->scanner, position, "%s%s is already defined on line %zu", name, suffix,
                        existing->equation->line_number);
    else if (existing)
        dn_scanner_fail(&r->scanner, position,
                        "'%s' is an input, a parameter or a state, so no equation can define it",
                        name);
}

static void define_rate(dn_equation_recorder *r, int index, dn_value rate,
                        const dn_equation *equation) {
    const char *name = r->operands->definition->states[index].name;
    check_new_name(r, name, "'", equation->text);
    if (dn_graph_depends_on(r->graph, rate, r->operands->system->input_slope))
        dn_scanner_fail(&r->scanner, equation->text,
                        "%s' cannot depend on the derivative of an input; use a charge or another "
                        "integral of that term as the state",
                        name);
    dn_recorder_bind_symbol(r, name, "'",
                            (dn_equation_symbol){.value = rate, .equation = equation});
}

static dn_value apply_rate_factor(dn_equation_recorder *r, int state_index, dn_value rate) {
    return state_index >= 0 && r->operands->rate_factors[state_index].width
               ? dn_record_mul(r->graph, rate, r->operands->rate_factors[state_index])
               : rate;
}

/* x' = x_speed (x_inf - x), once both are defined. */
static void define_relaxation(dn_equation_recorder *r, int index, const dn_equation *equation) {
    const char *name = r->operands->definition->states[index].name;
    const dn_value speed = dn_recorder_find_value(r, name, "_speed"),
                   steady_state = dn_recorder_find_value(r, name, "_inf");
    if (speed.width && steady_state.width)
        define_rate(
            r, index,
            dn_record_mul(r->graph, speed,
                          dn_record_sub(r->graph, steady_state, r->operands->states[index])),
            equation);
}

static void define_value(dn_equation_recorder *r, const char *name, dn_value value,
                         const dn_equation *equation) {
    const int speed_index = find_state(r, name, "_speed"),
              steady_index = find_state(r, name, "_inf");
    if (r->has_time_derivative &&
        (find_state(r, name, "_min") >= 0 || find_state(r, name, "_max") >= 0))
        dn_scanner_fail(&r->scanner, equation->text,
                        "the limit %s must precede the equations that use time derivatives", name);
    dn_recorder_bind_symbol(r, name, "",
                            (dn_equation_symbol){.value = apply_rate_factor(r, speed_index, value),
                                                 .equation = equation});
    if (speed_index >= 0 || steady_index >= 0)
        define_relaxation(r, speed_index >= 0 ? speed_index : steady_index, equation);
}

static void record_equation(dn_equation_recorder *r, const dn_equation *equation) {
    dn_scanner *s = &r->scanner;
    s->line = equation->line;
    s->cursor = equation->text;
    s->line_number = equation->line_number;
    dn_name_token name = dn_scanner_read_name(s);
    if (strcmp(name.text, "solve") != 0 && dn_scanner_is_at_name(s))
        dn_scanner_fail(s, name.position,
                        "'%s' starts neither a declaration (input, output, param, state, ...) nor "
                        "an equation NAME = EXPRESSION",
                        name.text);
    const bool is_implicit = dn_scanner_is_at_name(s);
    name = is_implicit ? dn_scanner_read_name(s) : name;
    if (!is_implicit && dn_scanner_accept(s, "'")) {
        const int index = find_state(r, name.text, "");
        if (index < 0)
            dn_scanner_fail(s, name.position, "'%s' is not a state; declare 'state %s = VALUE'",
                            name.text, name.text);
        dn_scanner_expect(s, "=");
        const dn_value rate = dn_parse_expression(r);
        if (index >= 0)
            define_rate(r, index, apply_rate_factor(r, index, rate), equation);
    } else {
        check_new_name(r, name.text, "", name.position);
        if (!is_implicit && dn_scanner_accept(s, "(")) {
            dn_recorder_bind_symbol(
                r, name.text, "",
                (dn_equation_symbol){.equation = equation, .argument_list = s->cursor});
            return;
        }
        if (!is_implicit)
            dn_scanner_expect(s, "=");
        const dn_value value =
            is_implicit ? dn_parse_implicit_equation(r, name.text) : dn_parse_expression(r);
        define_value(r, name.text, value, equation);
    }
    if (*dn_scanner_skip_spaces(s))
        dn_scanner_fail_expected(s, "an operator or the end of the line");
}

static bool is_active(const dn_equation_operands *operands, int choice_index) {
    return choice_index == DN_UNCONDITIONAL || operands->is_choice_active[choice_index];
}

static void move_to_line(dn_equation_recorder *r, size_t line_number) {
    r->scanner.line = r->scanner.cursor = "";
    r->scanner.line_number = line_number;
}

static void check_completeness(dn_equation_recorder *r) {
    const dn_physics_definition *d = r->operands->definition;
    for (const dn_state_definition *x = d->states; x < d->states + d->state_count; x++) {
        move_to_line(r, x->line_number);
        if (!dn_recorder_find_symbol(r, x->name, "'"))
            dn_scanner_fail(&r->scanner, r->scanner.line,
                            "the state '%s' needs an equation for %s', or for %s_inf and %s_speed",
                            x->name, x->name, x->name, x->name);
    }
    for (const dn_signal_definition *y = d->outputs; y < d->outputs + d->output_count; y++) {
        move_to_line(r, y->line_number);
        if (is_active(r->operands, y->choice_index) &&
            !dn_recorder_find_value(r, y->name, "").width)
            dn_scanner_fail(&r->scanner, r->scanner.line, "no equation defines the output '%s'",
                            y->name);
    }
}

dn_status dn_record_equations(dn_equation_recorder *r, const dn_equation_operands *operands,
                              dn_error *err) {
    const dn_physics_definition *d = operands->definition;
    dn_graph *g = &operands->system->graph;
    *r =
        (dn_equation_recorder){operands, g, {d->origin, .err = err}, .first_op_index = g->op_count};
    for (size_t i = 0; i < d->input_count; i++)
        if (operands->inputs[i].width)
            dn_recorder_bind_symbol(r, d->inputs[i].name, "",
                                    (dn_equation_symbol){.value = operands->inputs[i]});
    for (size_t i = 0; i < d->parameter_count; i++)
        dn_recorder_bind_symbol(r, d->parameters[i].name, "",
                                (dn_equation_symbol){.value = operands->parameters[i]});
    for (size_t i = 0; i < d->state_count; i++)
        dn_recorder_bind_symbol(r, d->states[i].name, "",
                                (dn_equation_symbol){.value = operands->states[i]});
    for (size_t i = 0; i < d->equation_count && !r->scanner.has_failed; i++)
        if (is_active(operands, d->equations[i].choice_index))
            record_equation(r, &d->equations[i]);
    check_completeness(r);
    if (g->failed)
        return dn_fail_out_of_memory(err);
    return r->scanner.has_failed ? DN_ERR_DATA : DN_OK;
}
