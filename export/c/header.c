/* header.c: a model as one C99 header: its functions as straight-line code, and the text of the
 * integrator that the library itself runs. */
#include "export/c/header.h"

#include "autodiff/reverse.h"
#include "codegen/c_function.h"
#include "dynode/run.h"
#include "export/datasheet.h"
#include "model/drawn_states.h"
#include "solvers/adaptive_step.h"

#define DN_FLOAT 0
#define DN_SINGLE_INSTANCE 1
#include "autodiff/kernels/variant.h"
#include "runtime/delay_line.h"

#include <string.h>

static const char delay_line_text[] = {
#include "runtime/delay_line.inc.bytes"
};
static const char exponential_text[] = {
#include "runtime/integrator/exponential.inc.bytes"
};
static const char runge_kutta_text[] = {
#include "runtime/integrator/runge_kutta.inc.bytes"
};
static const char rosenbrock_text[] = {
#include "runtime/integrator/rosenbrock.inc.bytes"
};
static const char control_text[] = {
#include "runtime/integrator/control.inc.bytes"
};
static const char integrator_support_text[] = {
#include "export/c/integrator_support.inc.bytes"
};
static const char interface_text[] = {
#include "export/c/interface.inc.bytes"
};
static const char api_text[] = {
#include "export/c/api.inc.bytes"
};

typedef struct {
    dn_c_writer writer;
    const dn_model *model;
    dn_c_model_options options;
    dn_error_control control;
    bool controls_error, takes_fixed_steps; /* neither, for a model without states */
    bool is_exponential, has_bounds, uses_rosenbrock;
    size_t constant_count, stack_value_count;
} header_context;

static void write_template(const header_context *h, const char *text) {
    const char *const features[] = {
        h->controls_error ? "ERROR_CONTROL" : NULL, h->takes_fixed_steps ? "FIXED_STEPS" : NULL,
        h->has_bounds ? "BOUNDS" : NULL, h->uses_rosenbrock ? "ROSENBROCK" : NULL,
        dn_has_drawn_states(h->model) ? "SEED" : NULL};
    dn_c_write_template(&h->writer, text, features, DN_ARRAY_LENGTH(features));
}

/* The library runs the integrator on vectors of instances. This writes it for one scalar. */
static dn_status write_scalar_template(const header_context *h, const char *text, dn_error *err) {
    static const char *const substitutions[][2] = {{"rt_vec", "rt_real"},
                                                   {"rt_splat(", "(rt_real)("},
                                                   {"RT_MAX_STATES", "RT_STATES"},
                                                   {"rt_any(", "0 < ("},
                                                   {"RT_FUNCTION", "static inline"},
                                                   {"rt_exp(-z)", "rt_exp_minus(-z, 0)"}};
    DN_SCOPED_ARENA(scratch);
    char *const result = DN_NEW(&scratch, char, 2 * strlen(text) + 1), *end = result;
    if (!result)
        return dn_fail_out_of_memory(err);
    while (*text) {
        size_t i = 0;
        while (i < DN_ARRAY_LENGTH(substitutions) &&
               strncmp(text, substitutions[i][0], strlen(substitutions[i][0])) != 0)
            i++;
        if (i == DN_ARRAY_LENGTH(substitutions)) {
            *end++ = *text++;
            continue;
        }
        end = stpcpy(end, substitutions[i][1]);
        text += strlen(substitutions[i][0]);
    }
    write_template(h, result);
    return DN_OK;
}

static void write_number_macro(const dn_c_writer *writer, const char *name, double value) {
    dn_c_write_format(writer, "#define RT_%s (", name);
    dn_c_write_number(writer, value);
    fputs(")\n", writer->stream);
}

static void write_declarations(const header_context *h) {
    const dn_c_writer *writer = &h->writer;
    const dn_model_info *info = &h->model->info;
    const dn_timing *timing = &h->model->timing;
    dn_c_write_format(writer,
                      "#ifndef RT_MODEL_HEADER\n#define RT_MODEL_HEADER\n"
                      "#ifndef RT_FLOAT\n#define RT_FLOAT %d\n#endif\n"
                      "#define RT_INPUTS %zu\n#define RT_OUTPUTS %zu\n#define RT_STATES %zu\n"
                      "#define RT_TAPS %d\n#define RT_DELAY %.17g\n",
                      h->options.is_float, info->signals.input_count, info->signals.output_count,
                      info->state_count, timing->tap_count,
                      timing->tap_count > 1 ? timing->tap_stride * timing->grid_interval : 0);
    if (dn_has_drawn_states(h->model))
        dn_c_write_format(writer, "#define RT_DEVICE_STATES %d\n#define RT_SEED_PERIOD %dUL\n",
                          dn_count_device_states(h->model), DN_SEED_PERIOD);
    dn_c_write_real_type(writer);
    if (h->takes_fixed_steps) {
        dn_c_write_format(writer,
                          "#define RT_STRIDE %d\n#define RT_RESTRICT\n#define RT_SIMD_LOOP\n\n",
                          timing->tap_stride);
        write_template(h, delay_line_text);
    }
    fputc('\n', writer->stream);
    write_template(h, interface_text);
}

/* The values that `results` depend on, which bounds the locals of their function. */
static size_t count_local_values(const dn_graph *graph, dn_value results, dn_arena *arena) {
    bool *needed = DN_NEW(arena, bool, graph->slot_count);
    size_t count = 0;
    if (!needed)
        return 0;
    dn_mark_slots(needed, results);
    dn_graph_mark_dependencies(graph, needed);
    for (const dn_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        if (op->width > 1 && op->code > DN_OP_PARAM && needed[op->out])
            count += (size_t)op->width;
    return count;
}

static dn_status write_functions(header_context *h, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    DN_SCOPED_GRAPH(graph);
    const dn_model *model = h->model;
    const dn_dynamics_function dynamics = dn_record_dynamics_function(&graph, model);
    const dn_output_function output = dn_record_output_function(&graph, model);
    const dn_value results = dn_record_concat(
        &graph, (dn_value[]){dynamics.derivative, dynamics.rate, dynamics.steady_state}, 3);
    const dn_value seed = dn_record_input(&graph, dynamics.state.width);
    dn_value gradient = dynamics.state;
    if (seed.width)
        dn_record_reverse_sweep(&graph, dynamics.derivative, seed, &gradient, 1, NULL);
    const dn_fixed_step_function step =
        h->takes_fixed_steps
            ? dn_record_fixed_step_function(
                  &graph, model, dn_holds_inputs(model, h->options.input_interpolation), true)
            : (dn_fixed_step_function){0};
    const dn_value draw_seed = dn_record_input(&graph, 1);
    dn_c_function functions[] = {
        {"compute_dynamics",
         h->is_exponential
             ? "k holds dx/dt = rate * (steady_state - x) per model time unit, rate and "
               "steady_state. A seed adds the gradient of sum(seed * dx/dt)."
             : "k is dx/dt per model time unit. A seed adds the gradient of sum(seed * dx/dt).",
         &graph,
         {{"x", dynamics.state}, {"u", dynamics.inputs}, {"seed", seed}},
         {{"k", results}, {"gradient", gradient}},
         .has_optional_output = true,
         .needs_exp = h->controls_error && h->is_exponential,
         .needs_extrema = h->controls_error || h->has_bounds},
        {"compute_outputs",
         NULL,
         &graph,
         {{"x", output.state}, {"u", output.inputs}, {"slope", output.input_slope}},
         {{"y", output.outputs}}},
        {"take_step",
         "One step of length h, over which the inputs go from `from` to `to`.",
         &graph,
         {{"x", step.state},
          {"carry", step.carry},
          {"h", step.step_size},
          {"from", step.start_inputs},
          {"to", step.end_inputs}},
         {{"next_x", step.next_state}, {"next_carry", step.next_carry}}},
        {0}};
    size_t function_count = DN_ARRAY_LENGTH(functions) - 1 - !h->takes_fixed_steps;
    if (dn_has_drawn_states(model))
        functions[function_count++] =
            (dn_c_function){"draw_states",
                            NULL,
                            &graph,
                            {{"seed", draw_seed}},
                            {{"drawn", dn_record_drawn_states(&graph, model, draw_seed)}}};
    const size_t state_count = model->info.state_count;
    const size_t integrator_value_count =
        (h->controls_error ? 15 * state_count : 2 * (state_count + dynamics.inputs.width)) +
        (h->uses_rosenbrock ? state_count * (state_count + 15) : 0);
    h->stack_value_count =
        integrator_value_count + count_local_values(&graph, output.outputs, &scratch) +
        count_local_values(&graph, h->takes_fixed_steps ? step.next_state : dynamics.derivative,
                           &scratch);
    return dn_c_write_functions(&h->writer, functions, function_count, model->params,
                                &h->constant_count, err);
}

static dn_status write_state_constants(header_context *h, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const dn_model *model = h->model;
    const size_t state_count = model->info.state_count;
    double *initial = DN_NEW(&scratch, double, state_count + 1),
           *lower_bounds = DN_NEW(&scratch, double, state_count),
           *upper_bounds = DN_NEW(&scratch, double, state_count);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < state_count; i++)
        initial[i] = model->states[i].initial;
    fputc('\n', h->writer.stream);
    write_number_macro(&h->writer, "PER_SECOND", 1 / model->time_unit);
    dn_c_write_constants(&h->writer, "initial_state", initial, state_count ? state_count : 1);
    h->constant_count += (h->has_bounds ? 3 : 1) * state_count;
    if (!h->has_bounds)
        return DN_OK;
    DN_TRY(dn_system_compute_state_bounds(&model->system, model->params, lower_bounds, upper_bounds,
                                          err));
    dn_c_write_constants(&h->writer, "lower_bounds", lower_bounds, state_count);
    dn_c_write_constants(&h->writer, "upper_bounds", upper_bounds, state_count);
    dn_c_write_text(&h->writer, "RT_INLINE rt_real rt_clamp_state(int i, rt_real x) { return "
                                "rt_min(rt_upper_bounds[i], rt_max(rt_lower_bounds[i], x)); }\n");
    return DN_OK;
}

static void write_timing(const header_context *h) {
    const double step_limit = 1e30;
    const rt_timing timing = rt_get_timing(h->model, h->options.input_interpolation);
    dn_c_write_format(&h->writer,
                      "/* holds_inputs, tap_count, tap_stride, substep_count, grid_interval, "
                      "min_step, max_step */\n"
                      "static const rt_timing rt_model_timing = {%d, RT_TAPS, RT_STRIDE, %d, "
                      "(rt_real)%.16e, (rt_real)%.16e, (rt_real)%.16e};\n",
                      timing.holds_inputs, timing.substep_count, timing.grid_interval,
                      fmin(timing.min_step, step_limit), fmin(timing.max_step, step_limit));
}

static dn_status write_integrator(const header_context *h, dn_error *err) {
    const dn_c_writer *writer = &h->writer;
    dn_c_write_format(
        writer,
        "#ifndef RT_TOLERANCE\n#define RT_TOLERANCE %g\n#endif\n"
        "enum { RT_HOLDS_INPUTS = %d, RT_HAS_FEEDBACK = %d };\n#define RT_DAMPED_ERROR %g\n#define "
        "RT_ATTEMPT_EXPLICIT rt_attempt_%s\n",
        DN_DEFAULT_STEP_TOLERANCE, dn_holds_inputs(h->model, h->options.input_interpolation),
        h->uses_rosenbrock, h->control.damped_error,
        h->is_exponential ? "exponential" : "runge_kutta");
    write_number_macro(writer, "MIN_STATE_SCALE", h->control.min_state_scale);
    if (h->uses_rosenbrock)
        dn_c_write_format(writer, "#define RT_EXPLICIT_ATTEMPTS %ld\n",
                          h->control.explicit_attempt_count);
    write_template(h, integrator_support_text);
    DN_TRY(write_scalar_template(h, h->is_exponential ? exponential_text : runge_kutta_text, err));
    if (h->uses_rosenbrock)
        DN_TRY(write_scalar_template(h, rosenbrock_text, err));
    return write_scalar_template(h, control_text, err);
}

static dn_status write_definitions(header_context *h, dn_error *err) {
    dn_c_write_text(&h->writer, "\n#if defined(RT_DEFINE) || !defined(RT_DECLARE)\n");
    DN_TRY(write_functions(h, err));
    DN_TRY(write_state_constants(h, err));
    if (h->takes_fixed_steps)
        write_timing(h);
    if (h->controls_error)
        DN_TRY(write_integrator(h, err));
    write_template(h, api_text);
    fputs("#endif\n#endif\n", h->writer.stream);
    return DN_OK;
}

static void write_preamble(const header_context *h, dn_export_result *sizes) {
    enum { INSTANCE_PARAMETER_COUNT = 3, CLOCK_MEMBER_COUNT = 3 };
    const dn_model_info *info = &h->model->info;
    const dn_timing *timing = &h->model->timing;
    const size_t real_size = h->options.is_float ? sizeof(float) : sizeof(double);
    const size_t history_count = h->takes_fixed_steps
                                     ? RT_DELAY_LINE_ROWS(timing->tap_count, timing->tap_stride) *
                                               info->signals.input_count +
                                           CLOCK_MEMBER_COUNT
                                     : info->signals.input_count;
    sizes->table_bytes = real_size * h->constant_count;
    sizes->state_bytes =
        real_size * (2 * (info->state_count + 1) + history_count + INSTANCE_PARAMETER_COUNT);
    sizes->stack_bytes = real_size * h->stack_value_count;
    fputs("/*\n", h->writer.stream);
    dn_print_datasheet(h->writer.stream, " * ", h->model);
    dn_c_write_format(&h->writer,
                      " * In %s: %zu bytes of constant arrays, %zu of RAM per instance, and about "
                      "%zu of stack for arrays.\n"
                      " * Values are in SI units. Define RT_FLOAT as 1 or 0 before including this "
                      "file for float or double.\n"
                      " * To share one copy among source files, define RT_DEFINE in one and "
                      "RT_DECLARE in the others.\n"
                      " */\n",
                      h->options.is_float ? "float" : "double", sizes->table_bytes,
                      sizes->state_bytes, sizes->stack_bytes);
}

static dn_status write_source(const dn_c_writer *writer, const dn_model *model,
                              const dn_c_model_options *options, dn_export_result *sizes,
                              dn_error *err) {
    const dn_system *system = &model->system;
    const bool has_states = model->info.state_count > 0;
    header_context h = {
        .model = model, .options = *options, .control = dn_select_error_control(model)};
    h.controls_error = has_states && h.control.is_supported && !options->fixed_steps;
    h.takes_fixed_steps = has_states && !h.controls_error;
    h.is_exponential = has_states && system->stepper == DN_STEPPER_EXPONENTIAL;
    h.has_bounds = system->lower_bound.width || system->upper_bound.width;
    h.uses_rosenbrock =
        h.controls_error && h.control.explicit_attempt_count != DN_UNLIMITED_ATTEMPTS;

    /* The preamble states sizes that are known only when the definitions have been written. */
    char *definitions = NULL;
    size_t size = 0;
    h.writer = (dn_c_writer){open_memstream(&definitions, &size), writer->prefix};
    if (!h.writer.stream)
        return dn_fail_out_of_memory(err);
    dn_status status = write_definitions(&h, err);
    if (fclose(h.writer.stream) != 0 && status == DN_OK)
        status = dn_fail_out_of_memory(err);
    if (status == DN_OK) {
        h.writer = *writer;
        write_preamble(&h, sizes);
        write_declarations(&h);
        fputs(definitions, writer->stream);
    }
    free(definitions);
    return status;
}

dn_status dn_write_c_model(const dn_c_writer *writer, const dn_model *model,
                           const dn_c_model_options *options, dn_error *err) {
    dn_export_result sizes;
    return write_source(writer, model, options, &sizes, err);
}

static dn_status write_header(FILE *stream, const void *user_data, dn_error *err) {
    dn_export_context *context = *(dn_export_context *const *)user_data;
    const dn_export_precision precision = context->options.precision;
    const dn_c_model_options options = {.is_float = precision ? precision == DN_PRECISION_FLOAT
                                                              : !context->model->info.parameters};
    return write_source(&(dn_c_writer){stream, context->result.name}, context->model, &options,
                        &context->result, err);
}

dn_status dn_export_c(dn_export_context *context, dn_error *err) {
    return dn_write_atomically(context->path, write_header, &context, err);
}
