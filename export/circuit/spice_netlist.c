/* spice_netlist.c: assigning a node to each expression, and writing its source. */
#include "export/circuit/spice_netlist.h"

#include "dynode/error.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

const dn_dialect_info *dn_get_dialect_info(dn_spice_dialect dialect) {
    /* By default a top-level .param of HSPICE overrides every instance parameter of that name, and
     * an inductor of LTspice has a series resistance of 1 milliohm. */
    static const dn_dialect_info dialects[] = {
        [DN_DIALECT_NGSPICE] = {"ngspice", " params:", "{", "}", "B", "V=", "", "ln", "temper", "",
                                "", .declares_multiplier = true},
        [DN_DIALECT_LTSPICE] = {"LTspice", " params:", "{", "}", "B", "V=", "", "ln", "temp", "",
                                " Rser=0", .uses_if_function = true, .declares_multiplier = true},
        [DN_DIALECT_XYCE] = {"Xyce", " params:", "{", "}", "B", "V={", "}", "ln", "temp", "", "",
                             .uses_if_function = true, .enforces_ic_at_dc = true,
                             .lacks_ac_delay = true},
        [DN_DIALECT_HSPICE] = {"HSPICE", "", "'", "'", "E", "VOL='", "'", "log", "temper",
                               "* Instance parameters must take precedence over a top-level .param "
                               "of the same name.\n"
                               ".option parhier=local\n",
                               ""},
    };
    return &dialects[dialect];
}

static void name_node(dn_netlist *n, int expression, const char *name) {
    snprintf(n->node_names[expression], DN_PIN_NAME_SIZE, "%s", name);
    dn_expression_variable *variable = &n->printer.variables[expression];
    snprintf(variable->text, sizeof variable->text, "V(%s)", name);
}

void dn_netlist_name_input(dn_netlist *n, dn_value input, int index, const char *format, ...) {
    char name[DN_PIN_NAME_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    name_node(n, dn_expression_graph_get_operand(&n->expressions, input, index).expression, name);
}

static void assign_node(dn_netlist *n, dn_affine_operand a) {
    if (a.expression == DN_NO_EXPRESSION || *n->node_names[a.expression])
        return;
    char name[DN_PIN_NAME_SIZE];
    snprintf(name, sizeof name, "n%d", a.expression);
    name_node(n, a.expression, name);
}

/* Simulators differentiate long expressions slowly, but Newton's method linearises every node, and
 * diverges easily through a deep chain of them. So a layer's sums and their terms are nodes, and
 * any other shared expression only if it is long. `sizes` is a workspace. */
static void assign_nodes(dn_netlist *n, dn_value results, double *sizes) {
    enum { MAX_INLINE_TERM_COUNT = 2, MAX_REPEATED_SIZE = 12 };
    const dn_expression_graph *expressions = n->printer.expressions;
    for (int i = 0; i < results.width; i++)
        assign_node(n, dn_expression_graph_get_operand(expressions, results, i));
    for (int k = 0; k < expressions->count; k++) {
        const dn_scalar_expression *expression = &expressions->items[k];
        if (!expression->use_count)
            continue;
        const bool is_long_sum =
            expression->code == DN_OP_SUM && expression->operand_count > MAX_INLINE_TERM_COUNT;
        sizes[k] = 1;
        for (int i = 0; i < expression->operand_count; i++) {
            const dn_affine_operand operand = expression->operands[i];
            if (is_long_sum || dn_repeats_operand(expression->code))
                assign_node(n, operand);
            if (operand.expression != DN_NO_EXPRESSION)
                sizes[k] += *n->node_names[operand.expression] ? 1 : sizes[operand.expression];
        }
        if (is_long_sum || (expression->use_count > 1 && sizes[k] > MAX_REPEATED_SIZE))
            assign_node(n, (dn_affine_operand){k, 1, 0});
    }
}

static bool sums_nodes(const dn_netlist *n, const dn_scalar_expression *expression) {
    bool result = expression->code == DN_OP_SUM;
    for (int i = 0; result && i < expression->operand_count; i++)
        result = *n->node_names[expression->operands[i].expression];
    return result;
}

/* The values of a neural model are already of order 1; those of a physics model are in SI units. */
static void scale_nodes(dn_netlist *n, const dn_compact_model *c, double *values) {
    const dn_expression_graph *expressions = n->printer.expressions;
    dn_expression_variable *variables = n->printer.variables;

    dn_expression_graph_evaluate(expressions, values);
    for (int k = 0; k < expressions->count; k++)
        variables[k].offset = isfinite(values[k]) ? values[k] : 0;
    for (size_t sample = 0; c->model->info.parameters && sample < c->trajectory.sample_count;
         sample++) {
        /* The inputs and the state are the first expressions. All later inputs are of order 1. */
        for (int k = 0; k < expressions->count; k++)
            values[k] = 1;
        dn_compact_model_get_sample(c, sample, values, values + c->inputs.width);
        dn_expression_graph_evaluate(expressions, values);
        for (int k = 0; k < expressions->count; k++)
            if (expressions->items[k].code != DN_OP_INPUT && isfinite(values[k]))
                variables[k].scale = fmax(variables[k].scale, fabs(values[k]));
    }
    for (int k = 0; k < expressions->count; k++)
        variables[k].scale = variables[k].scale > 0 ? variables[k].scale : 1;
}

static void write_expression(dn_netlist *n, int index) {
    const dn_scalar_expression *expression = &n->printer.expressions->items[index];
    const dn_expression_variable *variable = &n->printer.variables[index];
    const char *node = n->node_names[index];
    if (sums_nodes(n, expression)) {
        dn_netlist_write_unit_load(n, node);
        for (int i = 0; i < expression->operand_count;
             i++) { /* term offsets sum to the node's offset */
            const dn_affine_operand term =
                dn_substitute_variable(&n->printer, expression->operands[i]);
            dn_netlist_write_vccs(n, "0", node, n->node_names[term.expression],
                                  term.factor / variable->scale, "");
        }
        return;
    }
    fprintf(n->stream, "%s%s %s 0 %s", n->dialect->source, node, node, n->dialect->source_open);
    if (variable->scale != 1)
        fprintf(n->stream, "%.16e*", 1 / variable->scale);
    dn_print_expression(&n->printer, index);
    if (variable->offset != 0)
        fprintf(n->stream, "%+.16e", -variable->offset / variable->scale);
    fprintf(n->stream, "%s\n", n->dialect->source_close);
}

dn_status dn_netlist_init(dn_netlist *n, const dn_compact_model *c, const dn_graph *graph,
                          dn_value results, dn_error *err) {
    dn_expression_graph *expressions = &n->expressions;
    DN_TRY(dn_expression_graph_init(expressions, graph, c->model->params, &results, 1, err));
    DN_TRY(dn_expression_graph_split_cases(expressions, results, err));
    n->printer = (dn_expression_printer){
        n->stream,
        expressions,
        DN_NEW(&expressions->arena, dn_expression_variable, expressions->count),
        n->dialect->log_function,
        n->dialect->uses_if_function,
        ""};
    /* ngspice retries a step from the last iterate, so it never recovers from an overflow. The
     * exponents of a neural model are far below the limit; those of a physics model need not be. */
    n->printer.limits_exponent = !c->model->info.parameters;

    n->node_names =
        dn_arena_allocate(&expressions->arena, expressions->count, sizeof *n->node_names);
    double *values = DN_NEW(&expressions->arena, double, expressions->count);
    if (expressions->arena.failed)
        return dn_fail_out_of_memory(err);
    assign_nodes(n, results, values);
    memset(values, 0, expressions->count * sizeof *values);
    scale_nodes(n, c, values);
    return DN_OK;
}

void dn_netlist_free(dn_netlist *n) { dn_expression_graph_free(&n->expressions); }

void dn_netlist_set_min_scale(dn_netlist *n, dn_value value, double scale) {
    const int expression = dn_expression_graph_get_operand(&n->expressions, value, 0).expression;
    if (expression != DN_NO_EXPRESSION)
        n->printer.variables[expression].scale =
            fmax(n->printer.variables[expression].scale, scale);
}

void dn_netlist_print_value(const dn_netlist *n, double number, const char *factor) {
    if (*factor)
        fprintf(n->stream, "%s(%.17g)*%s%s", n->dialect->open, number, factor, n->dialect->close);
    else
        fprintf(n->stream, "%.17g", number);
}

void dn_netlist_write_vccs(dn_netlist *n, const char *from, const char *to, const char *control,
                           double gain, const char *factor) {
    if (gain == 0)
        return;
    fprintf(n->stream, "G%d %s %s %s 0 ", ++n->source_count, from, to, control);
    dn_netlist_print_value(n, gain, factor);
    fputc('\n', n->stream);
}

void dn_netlist_write_current(dn_netlist *n, const char *from, const char *to, dn_value value,
                              double gain, const char *factor) {
    const dn_affine_operand a = dn_substitute_variable(
        &n->printer, dn_expression_graph_get_operand(&n->expressions, value, 0));
    if (a.expression != DN_NO_EXPRESSION)
        dn_netlist_write_vccs(n, from, to, n->node_names[a.expression], gain * a.factor, factor);
    dn_netlist_write_vccs(n, from, to, "one", gain * a.constant, factor);
}

void dn_netlist_write_unit_load(dn_netlist *n, const char *node) {
    dn_netlist_write_vccs(n, node, "0", node, 1, "");
}

void dn_netlist_write_expressions(dn_netlist *n) {
    for (int k = 0; k < n->expressions.count; k++)
        if (n->expressions.items[k].use_count && *n->node_names[k] &&
            n->expressions.items[k].code != DN_OP_INPUT)
            write_expression(n, k);
}
