/* expression_printer.c: printing expressions with the functions common to all simulators. */
#include "codegen/expression_printer.h"

#include <math.h>

/* A, B and C denote the operands, and L the logarithm. The arguments of log and sqrt are clamped,
 * because Newton iterates can leave their domain, which aborts a simulator. */
static const char *const templates[DN_OP_COUNT] = {
    [DN_OP_MUL] = "(A*B)",
    [DN_OP_DIV] = "(A/(B))",
    [DN_OP_SELECT] = "(A>0 ? B : C)",
    [DN_OP_ROUND] = "floor(A+0.5)",
    [DN_OP_EXP] = "exp(A)",
    [DN_OP_EXPM1] = "(exp(A)-1)",
    [DN_OP_LOG] = "L(max(A,1e-300))",
    [DN_OP_SQRT] = "sqrt(max(A,1e-300))",
    [DN_OP_TANH] = "tanh(A)",
    [DN_OP_SINH] = "sinh(A)",
    [DN_OP_SOFTPLUS] = "(0.5*(A+abs(A))+L(1+exp(-abs(A))))",
};

bool dn_repeats_operand(dn_op_code code) { return code == DN_OP_SOFTPLUS; }

dn_affine_operand dn_substitute_variable(const dn_expression_printer *printer,
                                         dn_affine_operand a) {
    if (a.expression == DN_NO_EXPRESSION || !*printer->variables[a.expression].text)
        return a;
    const dn_expression_variable *variable = &printer->variables[a.expression];
    return (dn_affine_operand){a.expression, a.factor * variable->scale,
                               dn_add_with_cancellation(a.constant, a.factor * variable->offset)};
}

/* Prints factor * expression + constant without parentheses; a continuation starts with its
 * sign. */
static void print_terms(const dn_expression_printer *printer, dn_affine_operand a,
                        bool is_continuation) {
    if (a.expression != DN_NO_EXPRESSION) {
        fputs(a.factor < 0 ? "-" : is_continuation ? "+" : "", printer->stream);
        if (fabs(a.factor) != 1)
            fprintf(printer->stream, "%.16e*", fabs(a.factor));
        if (*printer->variables[a.expression].text)
            fputs(printer->variables[a.expression].text, printer->stream);
        else
            dn_print_expression(printer, a.expression);
    }
    if (a.expression == DN_NO_EXPRESSION && !is_continuation)
        fprintf(printer->stream, "%.16e", a.constant);
    else if (a.constant != 0)
        fprintf(printer->stream, "%+.16e", a.constant);
}

void dn_print_operand(const dn_expression_printer *printer, dn_affine_operand a) {
    a = dn_substitute_variable(printer, a);
    const bool is_atomic = a.constant == 0 && a.factor >= 0;
    fputs(is_atomic ? "" : "(", printer->stream);
    print_terms(printer, a, false);
    fputs(is_atomic ? "" : ")", printer->stream);
}

static void print_sum(const dn_expression_printer *printer, const dn_scalar_expression *sum) {
    fputc('(', printer->stream);
    for (int i = 0; i < sum->operand_count; i++) {
        fputs(i && i % 2 == 0 ? printer->term_separator : "", printer->stream);
        print_terms(printer, dn_substitute_variable(printer, sum->operands[i]), i > 0);
    }
    fputc(')', printer->stream);
}

static const char *get_template(const dn_expression_printer *printer, dn_op_code code) {
    if (code == DN_OP_SELECT && printer->uses_if_function)
        return "if(A>0,B,C)";
    return code == DN_OP_EXP && printer->limits_exponent ? "exp(min(A,50))" : templates[code];
}

void dn_print_expression(const dn_expression_printer *printer, int index) {
    const dn_scalar_expression *expression = &printer->expressions->items[index];
    if (expression->code == DN_OP_SUM) {
        print_sum(printer, expression);
        return;
    }
    for (const char *cursor = get_template(printer, expression->code); *cursor; cursor++) {
        if (*cursor >= 'A' && *cursor <= 'C')
            dn_print_operand(printer, expression->operands[*cursor - 'A']);
        else if (*cursor == 'L')
            fputs(printer->log_function, printer->stream);
        else
            fputc(*cursor, printer->stream);
    }
}
