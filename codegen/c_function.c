/* c_function.c: printing a folded tape as C statements, with a loop for each vector operation. */
#include "codegen/c_function.h"

#include "codegen/folded_tape.h"

#include <string.h>

static const char real_type_text[] = {
#include "codegen/c_real.inc.bytes"
};

static const char helper_text[] = {
#include "codegen/c_helpers.inc.bytes"
};

/* Bounds the length of a statement. */
enum { MAX_INLINED_OPS = 7 };

/* The C form of an operation, in which A, B and C are its operands and V is its value. `features`
 * names the sections of c_helpers.inc that it needs. */
static const struct {
    const char *format, *features;
} op_forms[DN_OP_COUNT] = {
    [DN_OP_ADD] = {"(A + B)"},
    [DN_OP_SUB] = {"(A - B)"},
    [DN_OP_MUL] = {"(A * B)"},
    [DN_OP_DIV] = {"(A / B)"},
    [DN_OP_MIN] = {"rt_min(B, A)", "MIN"},
    [DN_OP_MAX] = {"rt_max(B, A)", "MAX"},
    [DN_OP_CLAMP] = {"rt_min(C, rt_max(B, A))", "MIN MAX"},
    [DN_OP_SCALE] = {"(VB * A)"},
    [DN_OP_AXPY] = {"(A + VC * B)"},
    [DN_OP_SELECT] = {"(A > 0 ? B : C)"},
    [DN_OP_ROUND] = {"rt_round(A)", "ROUND"},
    [DN_OP_EXP] = {"rt_exp_minus(A, 0)", "MIN MAX EXP"},
    [DN_OP_EXPM1] = {"rt_exp_minus(A, 1)", "MIN MAX EXP"},
    [DN_OP_LOG] = {"rt_log(A)", "ATANH LOG"},
    [DN_OP_SQRT] = {"rt_sqrt(A)", "SQRT"},
    [DN_OP_TANH] = {"rt_tanh(A)", "MIN MAX EXP TANH"},
    [DN_OP_SINH] = {"rt_sinh(A)", "MIN MAX EXP SINH"},
    [DN_OP_SOFTPLUS] = {"rt_softplus(A)", "MIN MAX EXP ATANH SOFTPLUS"},
    [DN_OP_TANH_BACK] = {"(A * (1 - B * B))"},
    [DN_OP_LINEAR] = {NULL, "LAYER"},
    [DN_OP_DENSE] = {NULL, "LAYER"},
    [DN_OP_DENSE_TANH] = {NULL, "MIN MAX EXP TANH LAYER TANH_LAYER"},
    [DN_OP_LINEAR_BACK] = {NULL, "TRANSPOSE"},
};

/* What the functions of one file share. */
typedef struct {
    bool is_op_used[DN_OP_COUNT];
    struct {
        size_t count; /* of the parameters from this offset on; 0 if no layer starts here */
        char name[64];
    } * layers;    /* [parameter offset] */
    double *table; /* the vectors of constants other than layers */
    int table_length;
    size_t constant_count;
} file_context;

typedef struct {
    int use_count; /* a use that needs a variable counts as two */
    int size;      /* operations in its expression; 0 until it is printed */
    bool is_inlined;
    int number;                    /* of its variable */
    int gathered[DN_MAX_OPERANDS]; /* of each operand: its array's number, ~(its table offset), or 0
                                    */
    const char *name;              /* of an input */
} op_record;

typedef struct {
    dn_c_writer writer;
    file_context *file;
    dn_folded_tape tape;
    op_record *records; /* [op] */
    const char *name;   /* of the function, without its verb */
    int variable_count, layer_count;
} function_printer;

#define PRINT(...) dn_c_write_format(&p->writer, __VA_ARGS__)

static op_record *get_record(const function_printer *p, const dn_op *op) {
    return &p->records[op - p->tape.graph->ops];
}

static bool is_elementwise(const dn_op *op) { return op_forms[op->code].format != NULL; }

static dn_value skip_run(dn_value value, dn_source_run run) {
    return dn_value_slice(value, run.width, value.width - run.width);
}

/* `loop_width` is that of the loop that reads `value`; 0 for a copy, and -1 if it needs an address.
 */
static void count_uses(function_printer *p, dn_value value, int loop_width) {
    for (dn_source_run run; value.width > 0; value = skip_run(value, run)) {
        run = dn_get_source_run(&p->tape, value);
        if (!run.first.op)
            continue;
        const bool reads_each_element_once = run.width == run.first.op->width &&
                                             (run.width == 1 || !run.is_broadcast) &&
                                             (loop_width == 0 || loop_width == run.width);
        get_record(p, run.first.op)->use_count += reads_each_element_once ? 1 : 2;
    }
}

static void count_operand_uses(function_printer *p, const dn_op *op) {
    for (int k = 0; k < DN_MAX_OPERANDS; k++) {
        const dn_value operand = dn_op_get_operand(op, k);
        if (operand.width == 0)
            continue;
        const bool is_gathered = dn_get_source_run(&p->tape, operand).width < operand.width;
        const bool is_read_once = is_elementwise(op) && !(op->code == DN_OP_TANH_BACK && k == 1);
        count_uses(p, operand, is_gathered ? 0 : is_read_once ? op->width : -1);
    }
}

static void print_expression(function_printer *p, const dn_op *op, bool is_statement);

/* Prints element i of `run`. */
static void print_run(function_printer *p, dn_source_run run, bool is_statement) {
    const dn_op *op = run.first.op;
    const op_record *record = op ? get_record(p, op) : NULL;
    if (!op || (op->code == DN_OP_INPUT && !record->name)) {
        dn_c_write_number(&p->writer, run.first.constant);
        return;
    }
    if (record->is_inlined) {
        print_expression(p, op, is_statement);
        return;
    }
    if (record->name)
        PRINT("%s", record->name);
    else
        PRINT("t%d", record->number);
    if (is_elementwise(op) && op->width == 1)
        return;
    if (run.is_broadcast)
        PRINT("[%d]", run.first.element);
    else if (run.first.element > 0)
        PRINT("[%d + i]", run.first.element);
    else
        PRINT("[i]");
}

static void print_operand(function_printer *p, const dn_op *op, int index) {
    const int gathered = get_record(p, op)->gathered[index];
    if (gathered < 0)
        PRINT("rt_fitted_constants[%d + i]", ~gathered);
    else if (gathered)
        PRINT("t%d[i]", gathered);
    else
        print_run(p, dn_get_source_run(&p->tape, dn_op_get_operand(op, index)), false);
}

static void print_expression(function_printer *p, const dn_op *op, bool is_statement) {
    const char *format = op_forms[op->code].format;
    const bool omits_parentheses = is_statement && *format == '(';
    const char *const end = format + strlen(format) - omits_parentheses;
    for (const char *cursor = format + omits_parentheses; cursor < end;) {
        const size_t length = strcspn(cursor, "ABCV");
        if (length > 0) {
            PRINT("%.*s", (int)(cursor + length < end ? length : (size_t)(end - cursor)), cursor);
        } else if (*cursor != 'V') {
            print_operand(p, op, *cursor - 'A');
        } else if (op->value != 1) {
            dn_c_write_number(&p->writer, op->value);
            PRINT(" * ");
        }
        cursor += length > 0 ? length : 1;
    }
}

/* Prints the statements, each after a space, that copy `value` to the array `name`. */
static void print_copy(function_printer *p, const char *name, dn_value value) {
    dn_source_run run;
    for (int offset = 0; value.width > 0; offset += run.width, value = skip_run(value, run)) {
        run = dn_get_source_run(&p->tape, value);
        if (run.width == 1)
            PRINT(" %s[%d] = ", name, offset);
        else if (offset == 0)
            PRINT(" RT_FOR (int i = 0; i < %d; i++) { %s[i] = ", run.width, name);
        else
            PRINT(" RT_FOR (int i = 0; i < %d; i++) { %s[%d + i] = ", run.width, name, offset);
        print_run(p, run, true);
        PRINT("%s", run.width == 1 ? ";" : "; }");
    }
}

/* The number of an array that an operation before `op` has gathered `value` into, or 0. */
static int find_gathered_array(const function_printer *p, const dn_op *op, dn_value value) {
    for (const dn_op *earlier = p->tape.graph->ops; earlier < op; earlier++)
        for (int k = 0; k < DN_MAX_OPERANDS; k++)
            if (get_record(p, earlier)->gathered[k] &&
                dn_op_get_operand(earlier, k).slot == value.slot &&
                dn_op_get_operand(earlier, k).width == value.width)
                return get_record(p, earlier)->gathered[k];
    return 0;
}

/* Finds the constant `value` in the file's table, or appends it. */
static int intern_constants(function_printer *p, dn_value value) {
    file_context *file = p->file;
    const dn_slot_source *sources = p->tape.sources + value.slot;
    for (int offset = 0; offset + value.width <= file->table_length; offset++) {
        int length = 0;
        while (length < value.width && file->table[offset + length] == sources[length].constant)
            length++;
        if (length == value.width)
            return offset;
    }
    for (int i = 0; i < value.width; i++)
        file->table[file->table_length++] = sources[i].constant;
    return file->table_length - value.width;
}

static int gather_operand(function_printer *p, dn_value value) {
    if (dn_is_constant_value(&p->tape, value))
        return ~intern_constants(p, value);
    char name[16];
    snprintf(name, sizeof name, "t%d", ++p->variable_count);
    PRINT("    rt_real %s[%d];", name, value.width);
    print_copy(p, name, value);
    PRINT("\n");
    return p->variable_count;
}

/* Whether a layer can take the address of `run`. */
static bool is_addressable(const function_printer *p, dn_source_run run) {
    return run.first.op && (run.width == 1 || !run.is_broadcast) &&
           (run.first.op->code != DN_OP_INPUT || get_record(p, run.first.op)->name);
}

/* Copies the operands that are not one run to arrays, and sizes the expression of `op`. */
static void prepare_operands(function_printer *p, const dn_op *op) {
    op_record *record = get_record(p, op);
    record->size = 1;
    for (int k = 0; k < DN_MAX_OPERANDS; k++) {
        const dn_value operand = dn_op_get_operand(op, k);
        if (operand.width == 0)
            continue;
        const dn_source_run run = dn_get_source_run(&p->tape, operand);
        if (run.width < operand.width || (op->code >= DN_OP_LINEAR && !is_addressable(p, run))) {
            const int number = find_gathered_array(p, op, operand);
            record->gathered[k] = number ? number : gather_operand(p, operand);
        } else if (run.first.op && get_record(p, run.first.op)->is_inlined) {
            record->size += get_record(p, run.first.op)->size;
        }
    }
}

static void print_layer(function_printer *p, const dn_op *op) {
    const op_record *record = get_record(p, op);
    file_context *file = p->file;
    char *const weights = file->layers[op->offset].name;
    if (!*weights)
        snprintf(weights, sizeof file->layers->name, "%s_weights_%d", p->name, ++p->layer_count);
    if (file->layers[op->offset].count < dn_op_count_parameters(op))
        file->layers[op->offset].count = dn_op_count_parameters(op);
    PRINT("    rt_real t%d[%d]; ", record->number, op->width);
    if (op->code == DN_OP_LINEAR_BACK)
        PRINT("rt_apply_transpose(rt_%s, ", weights);
    else
        PRINT("rt_apply_layer(rt_%s, %d, ", weights, op->code != DN_OP_LINEAR);
    if (record->gathered[0] < 0) {
        PRINT("rt_fitted_constants + %d", ~record->gathered[0]);
    } else if (record->gathered[0]) {
        PRINT("t%d", record->gathered[0]);
    } else {
        PRINT("&");
        print_run(p, dn_get_source_run(&p->tape, (dn_value){op->a, 1}), false);
    }
    PRINT(", %d, t%d, %d);", op->inner, record->number, op->width);
    if (op->code == DN_OP_DENSE_TANH)
        PRINT(" rt_apply_tanh(t%d, %d);", record->number, op->width);
    PRINT("\n");
}

static void print_op(function_printer *p, const dn_op *op) {
    op_record *record = get_record(p, op);
    p->file->is_op_used[op->code] = true;
    prepare_operands(p, op);
    record->is_inlined =
        is_elementwise(op) && record->use_count == 1 && record->size < MAX_INLINED_OPS;
    if (record->is_inlined)
        return;
    const int number = record->number = ++p->variable_count;
    if (op->code >= DN_OP_LINEAR) {
        print_layer(p, op);
        return;
    }
    if (op->code == DN_OP_SUM)
        PRINT("    rt_real t%d[1] = {0}; RT_FOR (int i = 0; i < %d; i++) t%d[0] += ", number,
              op->inner, number);
    else if (op->width > 1)
        PRINT("    rt_real t%d[%d]; RT_FOR (int i = 0; i < %d; i++) t%d[i] = ", number, op->width,
              op->width, number);
    else
        PRINT("    const rt_real t%d = ", number);
    if (op->code == DN_OP_SUM)
        print_operand(p, op, 0);
    else
        print_expression(p, op, true);
    PRINT(";\n");
}

static size_t count_arguments(const dn_c_argument *arguments) {
    size_t count = 0;
    while (count < DN_MAX_C_ARGUMENTS && arguments[count].name)
        count++;
    return count;
}

/* Also names the records of the inputs. */
static void print_signature(function_printer *p, const dn_c_function *f) {
    const size_t input_count = count_arguments(f->inputs),
                 output_count = count_arguments(f->outputs);
    if (f->comment)
        PRINT("/* %s */\n", f->comment);
    PRINT("static inline void rt_%s(", f->name);
    for (size_t i = 0; i < input_count; i++)
        PRINT("const rt_real *%s, ", f->inputs[i].name);
    for (size_t i = 0; i < output_count; i++)
        PRINT("rt_real *%s%s", f->outputs[i].name, i + 1 < output_count ? ", " : ") {\n");
    for (size_t i = 0; i < input_count; i++) {
        const dn_op *input = dn_graph_find_producer(f->graph, f->inputs[i].value, DN_OP_INPUT);
        if (input)
            get_record(p, input)->name = f->inputs[i].name;
        if (!input || get_record(p, input)->use_count == 0)
            PRINT("    (void)%s;\n", f->inputs[i].name);
    }
}

/* Prints the operations that `outputs` need, unless they have been printed, and stores the results.
 */
static void print_outputs(function_printer *p, const dn_c_argument *outputs, size_t count,
                          bool *needed) {
    const dn_graph *graph = p->tape.graph;
    for (size_t i = 0; i < count; i++)
        dn_mark_slots(needed, outputs[i].value);
    dn_graph_mark_dependencies(graph, needed);
    for (const dn_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        if (get_record(p, op)->use_count > 0 && get_record(p, op)->size == 0 &&
            op->code != DN_OP_INPUT && dn_is_any_slot_marked(needed, dn_op_get_result(op)))
            print_op(p, op);
    for (size_t i = 0; i < count; i++) {
        PRINT("   ");
        if (outputs[i].value.width == 0)
            PRINT(" (void)%s;", outputs[i].name);
        print_copy(p, outputs[i].name, outputs[i].value);
        PRINT("\n");
    }
}

static dn_status print_function(function_printer *p, const dn_c_function *f,
                                const double *parameters, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const dn_graph *graph = f->graph;
    const size_t output_count = count_arguments(f->outputs);
    dn_value outputs[DN_MAX_C_ARGUMENTS];
    for (size_t i = 0; i < output_count; i++)
        outputs[i] = f->outputs[i].value;
    p->name = strchr(f->name, '_') ? strchr(f->name, '_') + 1 : f->name;
    p->records = DN_NEW(&scratch, op_record, graph->op_count);
    bool *needed = DN_NEW(&scratch, bool, graph->slot_count);
    DN_TRY(dn_fold_tape(&p->tape, graph, parameters, outputs, output_count, &scratch, err));
    for (size_t i = 0; i < output_count; i++)
        count_uses(p, outputs[i], 0);
    for (size_t i = graph->op_count; i-- > 0;)
        if (p->records[i].use_count > 0)
            count_operand_uses(p, &graph->ops[i]);

    print_signature(p, f);
    const size_t required_count = output_count - f->has_optional_output;
    print_outputs(p, f->outputs, required_count, needed);
    if (f->has_optional_output) {
        PRINT("    if (!%s) return;\n", f->inputs[count_arguments(f->inputs) - 1].name);
        print_outputs(p, f->outputs + required_count, 1, needed);
    }
    PRINT("}\n");
    p->file->is_op_used[DN_OP_EXP] |= f->needs_exp;
    p->file->is_op_used[DN_OP_CLAMP] |= f->needs_extrema;
    return DN_OK;
}

static void write_shared_definitions(const dn_c_writer *writer, file_context *file,
                                     const double *parameters, int parameter_count) {
    const char *features[DN_OP_COUNT];
    for (dn_op_code code = 0; code < DN_OP_COUNT; code++)
        features[code] = file->is_op_used[code] ? op_forms[code].features : NULL;
    dn_c_write_template(writer, helper_text, features, DN_OP_COUNT);
    if (file->table_length > 0)
        dn_c_write_constants(writer, "fitted_constants", file->table, (size_t)file->table_length);
    file->constant_count = (size_t)file->table_length;
    for (int offset = 0; offset < parameter_count; offset++) {
        if (file->layers[offset].count == 0)
            continue;

        dn_c_write_constants(writer, file->layers[offset].name, parameters + offset,
                             file->layers[offset].count);
        file->constant_count += file->layers[offset].count;
    }
}

void dn_c_write_real_type(const dn_c_writer *writer) { dn_c_write_text(writer, real_type_text); }

dn_status dn_c_write_functions(const dn_c_writer *writer, const dn_c_function *functions,
                               size_t function_count, const double *parameters,
                               size_t *constant_count, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    int parameter_count = 0;
    size_t table_capacity = 0;
    for (size_t i = 0; i < function_count; i++) {
        const dn_graph *graph = functions[i].graph;
        parameter_count =
            parameter_count < graph->parameter_count ? graph->parameter_count : parameter_count;
        for (size_t k = 0; k < graph->op_count; k++)
            table_capacity += (size_t)(DN_MAX_OPERANDS * graph->ops[k].width + graph->ops[k].inner);
    }
    file_context file = {
        .layers = dn_arena_allocate(&scratch, (size_t)parameter_count, sizeof *file.layers)};
    file.table = DN_NEW(&scratch, double, table_capacity);
    /* The bodies are printed first, because they determine the definitions that precede them. */
    char *bodies = NULL;
    size_t size = 0;
    FILE *stream = scratch.failed ? NULL : open_memstream(&bodies, &size);
    if (!stream)
        return dn_fail_out_of_memory(err);
    dn_status status = DN_OK;
    for (size_t i = 0; i < function_count && status == DN_OK; i++)
        status = print_function(&(function_printer){{stream, writer->prefix}, &file}, &functions[i],
                                parameters, err);
    if (fclose(stream) != 0 && status == DN_OK)
        status = dn_fail_out_of_memory(err);
    if (status == DN_OK) {
        write_shared_definitions(writer, &file, parameters, parameter_count);
        fprintf(writer->stream, "\n%s", bodies);
    }
    free(bodies);
    if (constant_count)
        *constant_count = file.constant_count;
    return status;
}
