/* dynamics.c: evaluates a model's derivative, Jacobian and outputs at a given state. */
#include "dynode/dynamics.h"

#include "autodiff/executor.h"
#include "autodiff/reverse.h"
#include "runtime/model_functions.h"

typedef struct {
    dn_value state, inputs, result; /* `result` is empty if it has a value for each of no states */
    dn_executor executor;
} compiled_function;

struct dn_dynamics {
    const dn_model *model;
    compiled_function derivative, jacobian, outputs;
    dn_value input_slope; /* of `outputs` */
    dn_arena arena;
};

static dn_status compile_function(dn_dynamics *dynamics, const dn_graph *graph,
                                  compiled_function *function, dn_error *err) {
    const dn_requested_outputs requested = {.forward = &function->result, .forward_count = 1};
    const dn_executor_options options = {.precision = DN_F64, .lane_count = 1};
    DN_TRY(
        dn_executor_init(&function->executor, graph, &requested, &options, &dynamics->arena, err));
    dn_executor_set_parameters(&function->executor, dynamics->model->params);
    return DN_OK;
}

static dn_status init_dynamics(dn_dynamics *dynamics, dn_error *err) {
    DN_SCOPED_GRAPH(graph);
    const dn_output_function output = dn_record_output_function(&graph, dynamics->model);
    dynamics->outputs = (compiled_function){output.state, output.inputs, output.outputs};
    dynamics->input_slope = output.input_slope;
    DN_TRY(compile_function(dynamics, &graph, &dynamics->outputs, err));
    if (output.state.width == 0)
        return DN_OK;
    const dn_dynamics_function f = dn_record_dynamics_function(&graph, dynamics->model);
    const dn_value per_second =
        dn_record_mul_constant(&graph, 1 / dynamics->model->time_unit, f.derivative);
    dynamics->derivative = (compiled_function){f.state, f.inputs, per_second};
    dynamics->jacobian =
        (compiled_function){f.state, f.inputs, dn_record_jacobian(&graph, per_second, f.state)};
    DN_TRY(compile_function(dynamics, &graph, &dynamics->derivative, err));
    return compile_function(dynamics, &graph, &dynamics->jacobian, err);
}

dn_status dn_dynamics_create(const dn_model *model, dn_dynamics **out, dn_error *err) {
    *out = NULL;
    dn_dynamics *dynamics = calloc(1, sizeof *dynamics);
    if (!dynamics)
        return dn_fail_out_of_memory(err);
    dynamics->model = model;
    const dn_status status = init_dynamics(dynamics, err);
    if (status == DN_OK)
        *out = dynamics;
    else
        dn_dynamics_destroy(dynamics);
    return status;
}

void dn_dynamics_destroy(dn_dynamics *dynamics) {
    if (dynamics)
        dn_arena_free(&dynamics->arena);
    free(dynamics);
}

dn_input_taps dn_dynamics_get_taps(const dn_dynamics *dynamics) {
    const dn_timing *timing = &dynamics->model->timing;
    return (dn_input_taps){timing->tap_count,
                           timing->tap_count > 1 ? timing->tap_stride * timing->grid_interval : 0};
}

static void evaluate_function(compiled_function *function, const double *state,
                              const double *inputs, double *result) {
    if (function->result.width == 0)
        return;
    dn_executor_set_lane(&function->executor, function->state, 0, state);
    dn_executor_set_lane(&function->executor, function->inputs, 0, inputs);
    dn_executor_run(&function->executor, DN_SECTION_FORWARD);
    dn_executor_get_lane(&function->executor, function->result, 0, result);
}

void dn_dynamics_compute_derivative(dn_dynamics *dynamics, const double *state,
                                    const double *inputs, double *derivative) {
    evaluate_function(&dynamics->derivative, state, inputs, derivative);
}

void dn_dynamics_compute_jacobian(dn_dynamics *dynamics, const double *state, const double *inputs,
                                  double *jacobian) {
    evaluate_function(&dynamics->jacobian, state, inputs, jacobian);
}

void dn_dynamics_compute_outputs(dn_dynamics *dynamics, const double *state, const double *inputs,
                                 const double *input_slopes, double *outputs) {
    double slopes[DN_MAX_SIGNALS] = {0}; /* per time unit of the model */
    for (size_t i = 0; i < dynamics->model->info.signals.input_count; i++)
        slopes[i] = input_slopes[i] * dynamics->model->time_unit;
    dn_executor_set_lane(&dynamics->outputs.executor, dynamics->input_slope, 0, slopes);
    evaluate_function(&dynamics->outputs, state, inputs, outputs);
}
