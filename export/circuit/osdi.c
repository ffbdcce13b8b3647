/* osdi.c: a model as the C source of an OSDI library, with Jacobians from the tape. */
#include "autodiff/reverse.h"
#include "codegen/c_function.h"
#include "codegen/expression_graph.h"
#include "codegen/shared_library.h"
#include "dynode/error.h"
#include "export/circuit/branches.h"
#include "export/circuit/interface_comment.h"
#include "export/circuit/writers.h"
#include "export/instance_parameters.h"

#include <float.h>
#include <math.h>

static const char abi_text[] = {
#include "export/circuit/osdi_abi.inc.bytes"
};

static const char device_text[] = {
#include "export/circuit/osdi_device.inc.bytes"
};

/* The branch equations summed by node, for all parallel devices. */
typedef struct {
    dn_branch_equations *branches;
    dn_value multiplier;
    dn_value currents, charges;          /* [node] */
    dn_value conductances, capacitances; /* [entry]; only the first entries have a capacitance */
    dn_port *entries;                    /* row and column */
    bool *has_charge;                    /* [node] */
} nodal_equations;

/* +1 if `node` is the positive end of `port`, -1 if it is the negative end, else 0. */
static int get_incidence(dn_port port, int node) {
    return (port.plus == node) - (port.minus == node);
}

static bool is_zero(const dn_expression_graph *expressions, dn_value value, int index) {
    const dn_affine_operand operand = dn_expression_graph_get_operand(expressions, value, index);
    return operand.expression == DN_NO_EXPRESSION && operand.constant == 0;
}

/* Sums elements of `values`, which has a row for each driven port and a column for each sensed
 * port, or one column if `column` is DN_GROUND_PIN. The result is absent if all are zero. */
static dn_value record_nodal_sum(const nodal_equations *e, const dn_expression_graph *expressions,
                                 dn_value values, int row, int column) {
    dn_branch_equations *b = e->branches;
    const int column_count = values.width / b->currents.width;
    dn_value sum = {0};
    for (int k = 0; k < values.width; k++) {
        const int sign =
            get_incidence(b->driven_ports[k / column_count], row) *
            (column == DN_GROUND_PIN ? 1
                                     : get_incidence(b->sensed_ports[k % column_count], column));
        if (sign == 0 || is_zero(expressions, values, k))
            continue;
        const dn_value term =
            dn_record_scale(&b->graph, sign, e->multiplier, dn_value_get_element(values, k));
        sum = sum.width ? dn_record_add(&b->graph, sum, term) : term;
    }
    return sum;
}

static void append_or_zero(dn_graph *graph, dn_value *list, dn_value value) {
    *list = dn_record_concat_pair(graph, *list, value.width ? value : dn_record_constant(graph, 0));
}

/* Omits the matrix entries that are always zero, but for the first, so that there is one. */
static dn_status record_nodal_equations(nodal_equations *e, const dn_model *model, dn_error *err) {
    DN_SCOPED_EXPRESSION_GRAPH(expressions);
    dn_branch_equations *b = e->branches;
    dn_graph *g = &b->graph;
    const int node_count = b->node_count;
    const dn_value conductances = dn_record_jacobian(g, b->currents, b->voltages);
    const dn_value capacitances = dn_record_jacobian(g, b->charges, b->voltages);
    DN_TRY(dn_expression_graph_init(&expressions, g, model->params,
                                    (dn_value[]){b->currents, b->charges}, 2, err));
    e->multiplier = dn_record_input(g, 1);
    e->entries = DN_NEW(&b->arena, dn_port, (size_t)node_count * node_count);
    e->has_charge = DN_NEW(&b->arena, bool, node_count);
    if (b->arena.failed)
        return dn_fail_out_of_memory(err);
    for (int node = 0; node < node_count; node++) {
        const dn_value charge = record_nodal_sum(e, &expressions, b->charges, node, DN_GROUND_PIN);
        e->has_charge[node] = charge.width;
        append_or_zero(g, &e->charges, charge);
        append_or_zero(g, &e->currents,
                       record_nodal_sum(e, &expressions, b->currents, node, DN_GROUND_PIN));
    }
    for (int is_reactive = 1; is_reactive >= 0; is_reactive--)
        for (int k = 0; k < node_count * node_count; k++) {
            const int row = k / node_count, column = k % node_count;
            const dn_value capacitance =
                               record_nodal_sum(e, &expressions, capacitances, row, column),
                           conductance =
                               record_nodal_sum(e, &expressions, conductances, row, column);
            if (capacitance.width != is_reactive || (k > 0 && !is_reactive && !conductance.width))
                continue;
            e->entries[e->conductances.width] = (dn_port){row, column};
            append_or_zero(g, &e->conductances, conductance);
            e->capacitances = dn_record_concat_pair(g, e->capacitances, capacitance);
        }
    return g->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

static dn_status write_functions(FILE *stream, const dn_model *model, const nodal_equations *e,
                                 dn_error *err) {
    dn_branch_equations *b = e->branches;
    const dn_c_writer writer = {stream, "rt"};
    const dn_c_argument voltages = {"voltages", b->voltages},
                        parameters = {"parameters", b->parameters},
                        multiplier = {"multiplier", e->multiplier},
                        temperature = {"temperature", b->temperature},
                        initial_state = {"initial_state", b->initial_state};
    const dn_value noise_density = b->noise_density.width
                                       ? dn_record_mul(&b->graph, e->multiplier, b->noise_density)
                                       : b->noise_density;
    const dn_c_function functions[] = {
        {"setup", .graph = &b->graph, .inputs = {parameters},
         .outputs = {{"initial_state", b->requested_state}}},
        {"equations", .graph = &b->graph,
         .inputs = {voltages,
                    parameters,
                    multiplier,
                    temperature,
                    initial_state,
                    {"is_static", b->is_static},
                    {"is_initial_point", b->is_initial_point}},
         .outputs = {{"currents", e->currents},
                     {"charges", e->charges},
                     {"conductances", e->conductances},
                     {"capacitances", e->capacitances},
                     {"probes", b->probes},
                     {"distances", b->distances}}},
        {"noise", .graph = &b->graph,
         .inputs = {voltages, parameters, multiplier, temperature, initial_state},
         .outputs = {{"density", noise_density}}},
    };
    dn_c_write_text(&writer, "#define RT_FLOAT 0\n");
    dn_c_write_real_type(&writer);
    return dn_c_write_functions(&writer, functions, DN_ARRAY_LENGTH(functions), model->params, NULL,
                                err);
}

static void write_port(FILE *stream, dn_port port) {
    if (port.minus == DN_GROUND_PIN)
        fprintf(stream, "%d, OSDI_NONE", port.plus);
    else
        fprintf(stream, "%d, %d", port.plus, port.minus);
}

static void write_topology(FILE *stream, const dn_compact_model *c, const nodal_equations *e) {
    const dn_branch_equations *b = e->branches;
    fprintf(stream,
            "#define PIN_COUNT %d\n#define STATE_COUNT %d\n#define REACTIVE_COUNT %d\n"
            "#define DISTANCE_COUNT %d\n#define NOISE_COUNT %d\n#define NOISE_PORT ",
            c->pins.count, c->state.width, e->capacitances.width, b->distances.width,
            b->noise_density.width);
    write_port(stream, c->pins.outputs[0]);
    fputs("\n#define NODES(X) /* index, name, has a charge */", stream);
    for (int i = 0; i < b->node_count; i++)
        fprintf(stream, " \\\n    X(%d, \"%s\", %d)", i, b->node_names[i], e->has_charge[i]);
    fputs("\n#define ENTRIES(X) /* index, row, column */", stream);
    for (int i = 0; i < e->conductances.width; i++)
        fprintf(stream, " \\\n    X(%d, %d, %d)", i, e->entries[i].plus, e->entries[i].minus);
    fputs("\nstatic const osdi_node_pair sensed_ports[] = {", stream);
    for (int i = 0; i < b->voltages.width; i++) {
        fputs(i ? ", {" : "{", stream);
        write_port(stream, b->sensed_ports[i]);
        fputc('}', stream);
    }
    fputs("};\n", stream);
}

static void write_variables(FILE *stream, const dn_compact_model *c, const dn_branch_equations *b) {
    fputs("#define PARAMETERS(X) /* name, default, minimum, maximum, description */", stream);
    for (int i = 0; i < b->parameters.width; i++) {
        const dn_instance_parameter_info p = dn_get_circuit_parameter(c, i);
        fprintf(stream, " \\\n    X(\"%s\", %.17g, %.17g, %.17g, \"%s\")", p.name, p.default_value,
                fmax(p.minimum, -DBL_MAX), fmin(p.maximum, DBL_MAX), p.description);
    }
    fputs(
        " \\\n    X(\"$mfactor\", 1, DBL_MIN, DBL_MAX, \"devices in parallel\")\n#define PROBES(X)",
        stream);
    for (int i = 0; i < b->probes.width; i++) {
        const dn_probe_info probe = dn_get_probe(c, i);
        fprintf(stream, " \\\n    X(\"%s\", \"%s\")", probe.name, probe.description);
    }
    fputc('\n', stream);
}

static dn_status write_source(FILE *stream, const void *user_data, dn_error *err) {
    DN_SCOPED_BRANCH_EQUATIONS(branches);
    const dn_export_context *context = user_data;
    const char *name = context->result.name;
    nodal_equations equations = {&branches};
    DN_TRY(dn_branch_equations_init(&branches, &context->compact, DN_BRANCHES_FOR_OSDI, err));
    DN_TRY(record_nodal_equations(&equations, context->model, err));
    fputs("/*\n", stream);
    dn_print_interface_comment(stream, " * ", context);
    fprintf(stream,
            " *\n * Build:   cc -O3 -shared -fPIC THIS_FILE -o %s.osdi -lm\n"
            " * Load:    pre_osdi ./%s.osdi, in ngspice's .control block\n"
            " * Use:     .model my_model %s\n *          N1 %s my_model\n */\n",
            name, name, name, context->result.pins);
    DN_TRY(write_functions(stream, context->model, &equations, err));
    fprintf(stream, "\n%s\n#define NAME \"%s\"\n", abi_text, name);
    write_topology(stream, &context->compact, &equations);
    write_variables(stream, &context->compact, &branches);
    fprintf(stream, "\n%s", device_text);
    return DN_OK;
}

dn_status dn_export_osdi(dn_export_context *context, dn_error *err) {
    DN_SCOPED_TEMPORARY_DIRECTORY(directory);
    dn_export_result *result = &context->result;
    bool is_built;
    DN_TRY(dn_write_atomically(result->source_path, write_source, context, err));
    DN_TRY(dn_temporary_directory_create(&directory, err));
    DN_TRY(dn_temporary_directory_link_file(&directory, result->source_path, "model.c", err));
    DN_TRY(dn_compile_shared_library(&directory, &is_built, err));
    if (!is_built) {
        dn_log_warning(&context->options.logger,
                       "no C compiler was found; the first comment of %s gives the build command",
                       result->source_path);
        result->library_path[0] = 0;
        return DN_OK;
    }
    const char *bytes;
    size_t size;
    DN_TRY(dn_temporary_directory_read_file(&directory, "model.so", &bytes, &size, err));
    return dn_write_bytes(result->library_path, bytes, size, err);
}
