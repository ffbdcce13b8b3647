/* compiled_model.c: selecting how a runner steps a model, and compiling its programs. */
#include "runtime/compiled_model.h"

#include "autodiff/slot_allocation.h"
#include "solvers/adaptive_step.h"

typedef struct {
    const dn_model *model;
    dn_executor_options options;
    dn_arena *arena;
    dn_error *err;
} program_compiler;

/* `values` includes the inputs, so that even an unused input has a slot for the runtime to write.
 */
static dn_status compile_program(const program_compiler *c, dn_executor *executor,
                                 const dn_graph *graph, const dn_value *values, size_t count) {
    const dn_requested_outputs requested = {.forward = values, .forward_count = count};
    DN_TRY(dn_executor_init(executor, graph, &requested, &c->options, c->arena, c->err));
    if (c->options.lane_count > 1 && !executor->native_functions[DN_SECTION_FORWARD])
        dn_program_reuse_slots(&executor->program, values, count);
    dn_executor_set_parameters(executor, c->model->params);
    return DN_OK;
}

static dn_status compile_output(dn_compiled_model *compiled, const program_compiler *c) {
    DN_SCOPED_GRAPH(graph);
    const dn_output_function f = compiled->output = dn_record_output_function(&graph, c->model);
    const dn_value values[] = {f.state, f.inputs, f.input_slope, f.outputs};
    compiled->output_uses_slope = dn_graph_depends_on(&graph, f.outputs, f.input_slope);
    return compile_program(c, &compiled->readout, &graph, values, DN_ARRAY_LENGTH(values));
}

static dn_status compile_fixed_step(dn_compiled_model *compiled, const program_compiler *c,
                                    bool holds_inputs) {
    DN_SCOPED_GRAPH(graph);
    const dn_fixed_step_function f = compiled->fixed_step = dn_record_fixed_step_function(
        &graph, c->model, holds_inputs, c->options.precision == DN_F32);
    const dn_value values[] = {f.state,      f.carry,      f.step_size, f.start_inputs,
                               f.end_inputs, f.next_state, f.next_carry};
    return compile_program(c, &compiled->stepper, &graph, values, DN_ARRAY_LENGTH(values));
}

static dn_status compile_dynamics(dn_compiled_model *compiled, program_compiler c) {
    DN_SCOPED_GRAPH(graph);
    const dn_system *system = &c.model->system;
    const dn_dynamics_function f = compiled->dynamics =
        dn_record_dynamics_function(&graph, c.model);
    compiled->dynamics_results =
        dn_record_concat(&graph, (dn_value[]){f.derivative, f.rate, f.steady_state}, 3);
    const dn_value values[] = {f.state, f.inputs, compiled->dynamics_results};
    c.options.lane_count = compiled->readout.kernels->vector_width;
    compiled->has_bounds = system->lower_bound.width || system->upper_bound.width;
    DN_TRY(dn_system_compute_state_bounds(system, c.model->params, compiled->lower_bounds,
                                          compiled->upper_bounds, c.err));
    return compile_program(&c, &compiled->stepper, &graph, values, DN_ARRAY_LENGTH(values));
}

dn_status dn_compiled_model_init(dn_compiled_model *compiled, const dn_model *model,
                                 const dn_runner_options *options, dn_arena *arena, dn_error *err) {
    const program_compiler c = {model,
                                {options->single_precision ? DN_F32 : DN_F64,
                                 (int)options->instance_count, .uses_jit = true},
                                arena,
                                err};
    const bool holds_inputs = dn_holds_inputs(model, options->input_interpolation);
    const dn_system *system = &model->system;
    /* Inputs that are held make one fixed step of a linear system exact. */
    const bool is_fixed_step_exact = holds_inputs && dn_system_is_linear(system);
    compiled->control = dn_select_error_control(model);
    compiled->controls_error = compiled->control.is_supported && !options->fixed_steps &&
                               !is_fixed_step_exact && system->state.width > 0;
    compiled->takes_single_step = is_fixed_step_exact && compiled->control.is_supported;
    DN_TRY(compile_output(compiled, &c));
    return compiled->controls_error ? compile_dynamics(compiled, c)
                                    : compile_fixed_step(compiled, &c, holds_inputs);
}
