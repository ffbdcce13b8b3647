/* verilog_a.c: a model as one flat module, in a portable subset of Verilog-A: no arrays, no
 * conditional contributions, no hidden state and no analysis(), whose result differs among
 * compilers.
 *
 * The module can therefore tell an operating point from a time step, but not the operating point of
 * a transient from that of another analysis. */
#include "codegen/expression_printer.h"
#include "dynode/error.h"
#include "export/circuit/branches.h"
#include "export/circuit/interface_comment.h"
#include "export/circuit/writers.h"
#include "export/instance_parameters.h"

#include <math.h>

typedef struct {
    FILE *stream;
    const dn_export_context *context;
    const dn_branch_equations *branches;
    dn_expression_printer printer;
} module_writer;

/* Formats an access function such as V(p,n) or I(x0). */
static dn_expression_variable format_access_function(const dn_branch_equations *b, char nature,
                                                     dn_port port) {
    dn_expression_variable variable = {.scale = 1};
    const bool is_grounded = port.minus == DN_GROUND_PIN;
    snprintf(variable.text, sizeof variable.text, "%c(%s%s%s)", nature, b->node_names[port.plus],
             is_grounded ? "" : ",", is_grounded ? "" : b->node_names[port.minus]);
    return variable;
}

static dn_expression_variable *get_input_variable(const module_writer *m, dn_value input,
                                                  int index) {
    return &m->printer.variables
                [dn_expression_graph_get_operand(m->printer.expressions, input, index).expression];
}

static bool is_assigned(const module_writer *m, int expression) {
    const dn_scalar_expression *f = &m->printer.expressions->items[expression];
    return f->use_count && f->code != DN_OP_INPUT && *m->printer.variables[expression].text;
}

/* An expression used only by one branch of a conditional is inlined, so it is evaluated lazily. */
static void name_variables(const module_writer *m) {
    const dn_branch_equations *b = m->branches;
    const dn_expression_graph *f = m->printer.expressions;
    enum { TEXT_SIZE = sizeof(dn_expression_variable){0}.text };
    for (int k = 0; k < f->count; k++) {
        m->printer.variables[k].scale = 1;
        if (f->items[k].use_count > 1 || f->items[k].operand_count > DN_MAX_OPERANDS)
            snprintf(m->printer.variables[k].text, TEXT_SIZE, "n%d", k);
        const int first_operand =
            f->items[k].operand_count ? f->items[k].operands[0].expression : DN_NO_EXPRESSION;
        if (dn_repeats_operand(f->items[k].code) && first_operand != DN_NO_EXPRESSION)
            snprintf(m->printer.variables[first_operand].text, TEXT_SIZE, "n%d", first_operand);
    }
    for (int i = 0; i < b->voltages.width; i++)
        *get_input_variable(m, b->voltages, i) = format_access_function(b, 'V', b->sensed_ports[i]);
    for (int i = 0; i < b->parameters.width; i++)
        snprintf(get_input_variable(m, b->parameters, i)->text, TEXT_SIZE, "%s",
                 dn_get_circuit_parameter(&m->context->compact, i).name);
    snprintf(get_input_variable(m, b->temperature, 0)->text, TEXT_SIZE, "$temperature");
    snprintf(get_input_variable(m, b->is_static, 0)->text, TEXT_SIZE, "is_static");
    snprintf(get_input_variable(m, b->is_initial_point, 0)->text, TEXT_SIZE, "is_initial_point");
}

static void write_node_list(const module_writer *m, const char *before, int count,
                            const char *after) {
    for (int i = 0; i < count; i++)
        fprintf(m->stream, "%s%s", i ? ", " : before, m->branches->node_names[i]);
    fputs(after, m->stream);
}

static void write_parameter(const module_writer *m, dn_instance_parameter_info p) {
    fprintf(m->stream, "    (* desc=\"%s\", type=\"instance\" *)\n    parameter real %s = %#.17g",
            p.description, p.name, p.default_value);
    if (isfinite(p.minimum) && isfinite(p.maximum))
        fprintf(m->stream, " from [%.9g:%.9g]", fmin(p.minimum, p.default_value), p.maximum);
    else if (isfinite(p.minimum))
        fprintf(m->stream, " from [%.9g:inf)", p.minimum);
    if (p.default_value < p.minimum)
        fprintf(m->stream, " exclude (%.9g:%.9g)", p.default_value, p.minimum);
    fputs(";\n", m->stream);
}

static void write_declarations(const module_writer *m) {
    const dn_compact_model *c = &m->context->compact;
    dn_print_interface_comment(m->stream, "// ", m->context);
    if (dn_has_volatile_state(c))
        fputs("// A volatile state starts from its steady state, unless an initial state is given "
              "or\n"
              "// preset=1. Then every operating point, in any analysis, has the initial state.\n",
              m->stream);
    fprintf(m->stream, "`include \"disciplines.vams\"\n\nmodule %s", m->context->result.name);
    write_node_list(m, "(", c->pins.count, ");\n");
    write_node_list(m, "    inout ", c->pins.count, ";\n");
    write_node_list(m, "    electrical ", m->branches->node_count, ";\n");
    for (int i = 0; i < dn_count_circuit_parameters(c); i++)
        write_parameter(m, dn_get_circuit_parameter(c, i));
    write_parameter(m, (dn_instance_parameter_info){
                           "preset", 0, 0, 1, "1 starts the volatile states from s0, s1, ..."});
    for (int i = 0; i < m->branches->probes.width; i++) {
        const dn_probe_info probe = dn_get_probe(c, i);
        fprintf(m->stream, "    (* desc=\"%s\", units=\"\" *) real %s;\n", probe.description,
                probe.name);
    }
    fputs("    real is_static, is_initial_point;\n", m->stream);
    for (int k = 0; k < m->printer.expressions->count; k++)
        if (is_assigned(m, k))
            fprintf(m->stream, "    real %s;\n", m->printer.variables[k].text);
}

static void write_analysis_flags(const module_writer *m) {
    const dn_compact_model *c = &m->context->compact;
    fputs("        is_static = $abstime > 0.0 ? 0.0 : 1.0;\n"
          "        is_initial_point = (preset > 0.5",
          m->stream);
    if (c->resistance.segment_count && !dn_has_non_volatile_state(c))
        fputs(" || r0 > 0.0", m->stream);
    for (int i = 0; i < c->state.width; i++)
        if (!c->states[i].is_non_volatile)
            fprintf(m->stream, "\n            || s%d != %#.17g", i, c->model->states[i].initial);
    fputs(") ? is_static : 0.0;\n", m->stream);
}

static void write_contribution(const module_writer *m, dn_port port, const char *function,
                               dn_affine_operand value) {
    if (value.expression == DN_NO_EXPRESSION && value.constant == 0)
        return;
    fprintf(m->stream, "        %s <+ %s(", format_access_function(m->branches, 'I', port).text,
            function);
    dn_print_operand(&m->printer, value);
    fputs(");\n", m->stream);
}

static void write_analog_block(const module_writer *m) {
    const dn_branch_equations *b = m->branches;
    const dn_expression_graph *f = m->printer.expressions;
    fputs("\n    analog begin\n", m->stream);
    write_analysis_flags(m);
    for (int k = 0; k < f->count; k++) {
        if (!is_assigned(m, k))
            continue;
        fprintf(m->stream, "        %s = ", m->printer.variables[k].text);
        dn_print_expression(&m->printer, k);
        fputs(";\n", m->stream);
    }
    for (int i = 0; i < b->currents.width; i++) {
        write_contribution(m, b->driven_ports[i], "",
                           dn_expression_graph_get_operand(f, b->currents, i));
        write_contribution(m, b->driven_ports[i], "ddt",
                           dn_expression_graph_get_operand(f, b->charges, i));
    }
    if (b->noise_density.width) {
        fprintf(m->stream, "        %s <+ white_noise(",
                format_access_function(b, 'I', m->context->compact.pins.outputs[0]).text);
        dn_print_operand(&m->printer, dn_expression_graph_get_operand(f, b->noise_density, 0));
        fputs(", \"white\");\n", m->stream);
    }
    for (int i = 0; i < b->probes.width; i++) {
        fprintf(m->stream, "        %s = ", dn_get_probe(&m->context->compact, i).name);
        dn_print_operand(&m->printer, dn_expression_graph_get_operand(f, b->probes, i));
        fputs(";\n", m->stream);
    }
    fputs("    end\nendmodule\n", m->stream);
}

static dn_status write_module(FILE *stream, const void *user_data, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    DN_SCOPED_BRANCH_EQUATIONS(branches);
    DN_SCOPED_EXPRESSION_GRAPH(expressions);
    const dn_export_context *context = user_data;
    DN_TRY(dn_branch_equations_init(&branches, &context->compact, DN_BRANCHES_FOR_VERILOG_A, err));
    const dn_value results[] = {branches.currents, branches.charges, branches.probes,
                                branches.noise_density};
    DN_TRY(dn_expression_graph_init(&expressions, &branches.graph, context->model->params, results,
                                    DN_ARRAY_LENGTH(results), err));
    dn_expression_variable *variables = DN_NEW(&scratch, dn_expression_variable, expressions.count);
    if (!variables)
        return dn_fail_out_of_memory(err);
    const module_writer m = {stream,
                             context,
                             &branches,
                             {stream, &expressions, variables, "ln", false, "\n            "}};
    name_variables(&m);
    write_declarations(&m);
    write_analog_block(&m);
    return DN_OK;
}

dn_status dn_export_verilog_a(dn_export_context *context, dn_error *err) {
    return dn_write_atomically(context->path, write_module, context, err);
}
