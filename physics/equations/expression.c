/* expression.c: a recursive-descent parser of expressions. */
#include "physics/equations/expression.h"

#include "physics/equations/functions.h"
#include "physics/equations/time_derivative.h"

#include <math.h>
#include <string.h>

/* Function calls and implicit equations are expanded, so the limits apply after expansion. */
enum { MAX_DEPTH = 64, MAX_OPERAND_COUNT = 10000, MAX_OP_COUNT = 10000, MAX_ARGUMENTS = 8 };

static dn_value record_placeholder(dn_equation_recorder *r) {
    return dn_record_constant(r->graph, 0);
}

static dn_value record_symbol(dn_equation_recorder *r, const dn_name_token *name) {
    const bool is_derivative = dn_scanner_accept(&r->scanner, "'");
    const dn_equation_symbol *symbol = dn_recorder_find_symbol(r, name->text, "");
    if (symbol && symbol->value.width) {
        if (!is_derivative)
            return symbol->value;
        const dn_value rate = dn_recorder_find_value(r, name->text, "'");
        return rate.width ? rate : dn_record_time_derivative(r, symbol->value, name->position);
    }
    if (!symbol && !is_derivative && strcmp(name->text, "pi") == 0)
        return dn_record_constant(r->graph, M_PI);
    dn_scanner_fail(&r->scanner, name->position,
                    symbol || dn_find_equation_function(name->text)
                        ? "'%s' is a function, and needs arguments in parentheses"
                        : "'%s' is not declared, and no equation above this line defines it",
                    name->text);
    return record_placeholder(r);
}

static bool check_argument_count(dn_equation_recorder *r, const dn_name_token *name,
                                 size_t expected_count, size_t count) {
    if (count != expected_count)
        dn_scanner_fail(&r->scanner, name->position, "'%s' takes %zu argument%s; got %zu",
                        name->text, expected_count, expected_count == 1 ? "" : "s", count);
    return count == expected_count;
}

/* NOLINTBEGIN(misc-no-recursion): parse_factor limits the depth */
static dn_value expand_function(dn_equation_recorder *r, const dn_equation_symbol *function,
                                const dn_name_token *name, const dn_value *arguments,
                                size_t count) {
    const dn_scanner caller = r->scanner;
    const size_t symbol_count = r->symbol_count, hidden_begin = r->hidden_begin,
                 hidden_end = r->hidden_end;
    r->hidden_begin = (size_t)(function - r->symbols);
    r->hidden_end = symbol_count;
    r->scanner.line = function->equation->line;
    r->scanner.line_number = function->equation->line_number;
    r->scanner.cursor = function->argument_list;
    size_t expected_count = 0;
    do {
        const dn_value value = arguments[expected_count < count ? expected_count : 0];
        dn_recorder_bind_symbol(r, dn_scanner_read_name(&r->scanner).text, "",
                                (dn_equation_symbol){.value = value});
        expected_count++;
    } while (dn_scanner_accept(&r->scanner, ","));
    dn_scanner_expect(&r->scanner, ")");
    dn_scanner_expect(&r->scanner, "=");
    const dn_value result = dn_parse_expression(r);
    dn_scanner_expect_end(&r->scanner);
    const bool has_failed = r->scanner.has_failed;
    r->scanner = caller;
    r->scanner.has_failed = has_failed;
    r->symbol_count = symbol_count;
    r->hidden_begin = hidden_begin;
    r->hidden_end = hidden_end;
    check_argument_count(r, name, expected_count, count);
    return result;
}

static dn_value parse_call(dn_equation_recorder *r, const dn_name_token *name) {
    dn_value arguments[MAX_ARGUMENTS];
    size_t count = 0;
    do
        arguments[count++] = dn_parse_expression(r);
    while (count < MAX_ARGUMENTS && dn_scanner_accept(&r->scanner, ","));
    dn_scanner_expect(&r->scanner, ")");
    const dn_equation_symbol *symbol = dn_recorder_find_symbol(r, name->text, "");
    const dn_equation_function *function = dn_find_equation_function(name->text);
    if (r->scanner.has_failed)
        return record_placeholder(r);
    if (symbol && symbol->argument_list)
        return expand_function(r, symbol, name, arguments, count);
    if (!function)
        dn_scanner_fail(&r->scanner, name->position,
                        symbol ? "'%s' is not a function; a product needs '*'"
                               : "there is no function '%s'",
                        name->text);
    else if (check_argument_count(r, name, function->argument_count, count))
        return dn_record_function(r->graph, function, arguments);
    return record_placeholder(r);
}

static dn_value parse_atom(dn_equation_recorder *r) {
    dn_scanner *s = &r->scanner;
    if (dn_scanner_accept(s, "(")) {
        const dn_value value = dn_parse_expression(r);
        dn_scanner_expect(s, ")");
        return value;
    }
    if (strspn(s->cursor, "0123456789.") > 0)
        return dn_record_constant(r->graph, dn_scanner_read_number(s));
    if (!dn_scanner_is_at_name(s)) {
        dn_scanner_fail_expected(s, "a number, a name or '('");
        return record_placeholder(r);
    }
    const dn_name_token name = dn_scanner_read_name(s);
    return dn_scanner_accept(s, "(") ? parse_call(r, &name) : record_symbol(r, &name);
}

static dn_value parse_factor(dn_equation_recorder *r) {
    dn_scanner *s = &r->scanner;
    if (r->depth == MAX_DEPTH)
        dn_scanner_fail(s, s->cursor, "the nesting exceeds the limit of %d levels", MAX_DEPTH);
    if (++r->operand_count > MAX_OPERAND_COUNT ||
        r->graph->op_count > r->first_op_index + MAX_OP_COUNT)
        dn_scanner_fail(s, s->cursor, "the expanded equations exceed the limit of %d operations",
                        MAX_OP_COUNT);
    if (s->has_failed)
        return record_placeholder(r);
    r->depth++;
    dn_value value;
    if (dn_scanner_accept(s, "-")) {
        value = dn_record_negation(r->graph, parse_factor(r));
    } else if (dn_scanner_accept(s, "+")) {
        value = parse_factor(r);
    } else {
        value = parse_atom(r);
        if (dn_scanner_accept(s, "^") || dn_scanner_accept(s, "**"))
            value = dn_record_power(r->graph, value, parse_factor(r));
    }
    r->depth--;
    return value;
}

static dn_value parse_product(dn_equation_recorder *r) {
    for (dn_value value = parse_factor(r);;)
        if (dn_scanner_accept(&r->scanner, "*"))
            value = dn_record_mul(r->graph, value, parse_factor(r));
        else if (dn_scanner_accept(&r->scanner, "/"))
            value = dn_record_quotient(r->graph, value, parse_factor(r));
        else
            return value;
}

static dn_value parse_sum(dn_equation_recorder *r) {
    for (dn_value value = parse_product(r);;)
        if (dn_scanner_accept(&r->scanner, "+"))
            value = dn_record_fused_add(r->graph, value, 1, parse_product(r));
        else if (dn_scanner_accept(&r->scanner, "-"))
            value = dn_record_fused_add(r->graph, value, -1, parse_product(r));
        else
            return value;
}

/* A comparison is 1 or 0. "a >= b" is the negation of "b > a". */
dn_value dn_parse_expression(dn_equation_recorder *r) {
    static const struct {
        const char *token;
        bool is_swapped, is_negated;
    } comparisons[] = {
        {">=", true, true}, {"<=", false, true}, {">", false, false}, {"<", true, false}};
    const dn_value left = parse_sum(r);
    for (size_t i = 0; i < DN_ARRAY_LENGTH(comparisons); i++) {
        if (!dn_scanner_accept(&r->scanner, comparisons[i].token))
            continue;
        const dn_value right = parse_sum(r);
        const dn_value difference = comparisons[i].is_swapped
                                        ? dn_record_sub(r->graph, right, left)
                                        : dn_record_sub(r->graph, left, right);
        const dn_value if_positive = dn_record_constant(r->graph, !comparisons[i].is_negated);
        return dn_record_select(r->graph, difference, if_positive,
                                dn_record_constant(r->graph, comparisons[i].is_negated));
    }
    return left;
}
/* NOLINTEND(misc-no-recursion) */
