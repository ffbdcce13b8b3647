/* branch_evaluator.c: groups the branches by model and evaluates them in blocks of SIMD lanes. */
#include "circuits/solver/branch_evaluator.h"

#include "autodiff/executor.h"
#include "dynode/error.h"
#include "model/drawn_states.h"

#include <math.h>
#include <omp.h>
#include <string.h>

/* A group uses threads from MIN_PARALLEL_WORK multiplications per kernel call. */
enum { BLOCK_SIZE = 64, MIN_PARALLEL_WORK = 400000 };

/* A parameter with per-branch values, which the program reads as an input. */
typedef struct {
    dn_value value;
    size_t first_index;
} parameter_input;

typedef struct {
    dn_branch_tape tape;
    parameter_input *parameter_inputs;
    size_t parameter_input_count;
    dn_executor *executors; /* [thread] */
} kernel_program;

struct dn_branch_group {
    const dn_model *model;
    size_t count;
    int *branch_indices; /* [member] */
    size_t state_offset; /* of its [state][member] block in the state arrays */
    double *params;      /* [parameter][member], or NULL without overrides */
    bool *is_overridden; /* [parameter] */
    int thread_count;
    kernel_program programs[DN_BRANCH_KERNEL_COUNT];
};

static void convert_overrides_to_inputs(const dn_branch_group *group, dn_graph *graph,
                                        kernel_program *program) {
    for (size_t i = 0; i < graph->op_count; i++) {
        dn_op *op = &graph->ops[i];
        if (op->code == DN_OP_PARAM &&
            dn_is_any_slot_marked(group->is_overridden, (dn_value){op->offset, op->width})) {
            op->code = DN_OP_INPUT;
            program->parameter_inputs[program->parameter_input_count++] =
                (parameter_input){dn_op_get_result(op), op->offset};
        }
    }
}

static dn_status compile_kernel(dn_branch_group *group, dn_branch_kernel kernel, dn_arena *arena,
                                dn_error *err) {
    kernel_program *program = &group->programs[kernel];
    DN_SCOPED_GRAPH(graph);
    program->tape = dn_record_branch_kernel(&graph, group->model, kernel);
    program->parameter_inputs = DN_NEW(arena, parameter_input, graph.op_count);
    program->executors = DN_NEW(arena, dn_executor, group->thread_count);
    if (arena->failed || graph.failed)
        return dn_fail_out_of_memory(err);
    convert_overrides_to_inputs(group, &graph, program);
    const dn_requested_outputs outputs = {.forward = program->tape.results,
                                          .forward_count =
                                              1 + (kernel == DN_BRANCH_KERNEL_CURRENT)};
    const dn_executor_options options = {.precision = DN_F64,
                                         .lane_count = group->count < BLOCK_SIZE ? (int)group->count
                                                                                 : BLOCK_SIZE,
                                         .uses_jit = true};
    for (int thread = 0; thread < group->thread_count; thread++) {
        DN_TRY(
            dn_executor_init(&program->executors[thread], &graph, &outputs, &options, arena, err));
        dn_executor_set_parameters(&program->executors[thread], group->model->params);
    }
    return DN_OK;
}

static void fill_row(double *rows, size_t row, size_t count, double value) {
    for (size_t i = 0; i < count; i++)
        rows[row * count + i] = value;
}

static void set_default_states(dn_branch_evaluator *evaluator, const dn_branch_group *group) {
    for (size_t k = 0; k < group->model->info.state_count; k++) {
        const dn_state_info *state = &group->model->states[k];
        double range = state->maximum - state->minimum;
        double scale = isfinite(range) && range > 0 ? 0.1 * range : 1e-3;
        fill_row(evaluator->initial_states + group->state_offset, k, group->count, state->initial);
        fill_row(evaluator->min_state_scales + group->state_offset, k, group->count,
                 state->initial != 0 ? fmin(scale, fabs(state->initial)) : scale);
    }
    for (size_t i = 0; dn_has_drawn_states(group->model) && i < group->count; i++)
        dn_model_draw_state(group->model,
                            (uint64_t)evaluator->topology->branches[group->branch_indices[i]].seed,
                            evaluator->initial_states + group->state_offset + i, group->count);
}

static dn_status apply_override(dn_branch_evaluator *evaluator, const dn_branch_override *override,
                                size_t member, dn_arena *arena, dn_error *err) {
    dn_branch_group *group =
        &evaluator->groups[evaluator->topology->branches[override->branch_index].device_index];
    size_t offset = override->index * group->count + member;
    if (override->is_state) {
        evaluator->initial_states[group->state_offset + offset] = override->value;
        return DN_OK;
    }
    if (!group->params) {
        size_t count = group->model->info.parameter_count;
        group->params = DN_NEW(arena, double, count * group->count);
        if (!group->params)
            return dn_fail_out_of_memory(err);
        for (size_t k = 0; k < count; k++)
            fill_row(group->params, k, group->count, group->model->params[k]);
    }
    group->is_overridden[override->index] = true;
    group->params[offset] = override->value;
    return DN_OK;
}

/* Assigns the branches to groups; `member_indices` [out] receives each branch's index in its group.
 */
static dn_status build_groups(dn_branch_evaluator *evaluator, size_t *member_indices,
                              dn_arena *arena, dn_error *err) {
    const dn_topology *topology = evaluator->topology;
    for (size_t i = 0; i < topology->branch_count; i++)
        if (topology->branches[i].device_index != DN_RESISTOR)
            member_indices[i] = evaluator->groups[topology->branches[i].device_index].count++;
    for (size_t d = 0; d < topology->device_count; d++) {
        dn_branch_group *group = &evaluator->groups[d];
        group->model = topology->models[d];
        group->branch_indices = DN_NEW(arena, int, group->count);
        group->is_overridden = DN_NEW(arena, bool, group->model->info.parameter_count);
        group->state_offset = evaluator->state_count;
        evaluator->state_count += group->count * group->model->info.state_count;
    }
    evaluator->initial_states = DN_NEW(arena, double, evaluator->state_count);
    evaluator->min_state_scales = DN_NEW(arena, double, evaluator->state_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < topology->branch_count; i++) {
        const dn_network_branch *branch = &topology->branches[i];
        evaluator->gains[i] = branch->gain;
        if (branch->device_index != DN_RESISTOR) {
            evaluator->inverse_time_scales[i] = 1 / branch->time_scale;
            evaluator->groups[branch->device_index].branch_indices[member_indices[i]] = (int)i;
        }
    }
    return DN_OK;
}

/* A state that starts at 0 has no natural scale. Reduces each scale so that a perturbation of that
 * size about doubles the conductance at most. */
static dn_status reduce_state_scales(dn_branch_evaluator *evaluator, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    size_t count = evaluator->topology->branch_count;
    double *voltages = DN_NEW(&scratch, double, count), *currents = DN_NEW(&scratch, double, count);
    double *conductances = DN_NEW(&scratch, double, count),
           *perturbed_conductances = DN_NEW(&scratch, double, count);
    double *perturbed_states = DN_NEW(&scratch, double, evaluator->state_count);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < evaluator->state_count; i++)
        perturbed_states[i] = evaluator->initial_states[i] + evaluator->min_state_scales[i];
    dn_branch_evaluator_compute_currents(evaluator, evaluator->initial_states, voltages, currents,
                                         conductances);
    dn_branch_evaluator_compute_currents(evaluator, perturbed_states, voltages, currents,
                                         perturbed_conductances);
    for (const dn_branch_group *b = evaluator->groups;
         b < evaluator->groups + evaluator->topology->device_count; b++) {
        for (size_t i = 0; i < b->count * b->model->info.state_count; i++) {
            int branch = b->branch_indices[i % b->count];
            double change = fabs(perturbed_conductances[branch] / conductances[branch] - 1);
            evaluator->min_state_scales[b->state_offset + i] /=
                isfinite(change) && change > 1 ? change : 1;
        }
    }
    return DN_OK;
}

static bool needs_kernel(const dn_branch_group *group, dn_branch_kernel kernel) {
    return group->count > 0 &&
           (kernel == DN_BRANCH_KERNEL_CURRENT || group->model->info.state_count > 0);
}

dn_status dn_branch_evaluator_init(dn_branch_evaluator *evaluator, const dn_topology *topology,
                                   int thread_count, dn_arena *arena, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    size_t *member_indices = DN_NEW(&scratch, size_t, topology->branch_count);
    *evaluator = (dn_branch_evaluator){
        .topology = topology, .groups = DN_NEW(arena, dn_branch_group, topology->device_count)};
    evaluator->gains = DN_NEW(arena, double, topology->branch_count);
    evaluator->inverse_time_scales = DN_NEW(arena, double, topology->branch_count);
    evaluator->time_steps = DN_NEW(arena, double, topology->branch_count);
    if (arena->failed || scratch.failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(build_groups(evaluator, member_indices, arena, err));
    for (size_t d = 0; d < topology->device_count; d++)
        set_default_states(evaluator, &evaluator->groups[d]);
    for (size_t i = 0; i < topology->override_count; i++) {
        const dn_branch_override *override = &topology->overrides[i];
        DN_TRY(apply_override(evaluator, override, member_indices[override->branch_index], arena,
                              err));
    }
    for (size_t d = 0; d < topology->device_count; d++) {
        dn_branch_group *group = &evaluator->groups[d];
        size_t work = group->model->system.graph.op_count + group->model->info.parameter_count;
        group->thread_count = group->count * work >= MIN_PARALLEL_WORK ? thread_count : 1;
        for (dn_branch_kernel kernel = 0; kernel < DN_BRANCH_KERNEL_COUNT; kernel++)
            if (needs_kernel(group, kernel))
                DN_TRY(compile_kernel(group, kernel, arena, err));
    }
    return reduce_state_scales(evaluator, err);
}

/* Consecutive members of a group, in the lanes of an executor. */
typedef struct {
    const dn_branch_group *group;
    dn_executor *executor;
    size_t first_index, count;
} lane_block;

static void load_table(const lane_block *b, dn_value value, const double *table) {
    double *rows = dn_executor_get_buffer(b->executor, value);
    for (size_t k = 0; rows && k < (size_t)value.width; k++)
        memcpy(rows + k * b->executor->shape.stride, table + k * b->group->count + b->first_index,
               b->count * sizeof *rows);
}

static void store_table(const lane_block *b, dn_value value, double *table) {
    const double *rows = dn_executor_get_buffer(b->executor, value);
    for (size_t k = 0; k < (size_t)value.width; k++)
        memcpy(table + k * b->group->count + b->first_index, rows + k * b->executor->shape.stride,
               b->count * sizeof *rows);
}

static void gather_operand(const lane_block *b, dn_value value, const double *branch_values) {
    double *row = dn_executor_get_buffer(b->executor, value);
    for (size_t i = 0; row && i < b->count; i++)
        row[i] = branch_values[b->group->branch_indices[b->first_index + i]];
}

static void scatter_result(const lane_block *b, dn_value value, double *branch_values) {
    const double *row = dn_executor_get_buffer(b->executor, value);
    for (size_t i = 0; i < b->count; i++)
        branch_values[b->group->branch_indices[b->first_index + i]] = row[i];
}

/* The arrays of one kernel call. Operands that the kernel does not read are NULL. */
typedef struct {
    dn_branch_kernel kernel;
    const double *operands[DN_BRANCH_OPERAND_COUNT];
    double *results[2];
} kernel_call;

static void run_block(const dn_branch_group *group, const kernel_call *call, size_t first_index,
                      int thread) {
    const kernel_program *program = &group->programs[call->kernel];
    size_t remaining_count = group->count - first_index;
    const lane_block b = {group, &program->executors[thread], first_index,
                          remaining_count < BLOCK_SIZE ? remaining_count : BLOCK_SIZE};
    for (int i = 0; i < DN_BRANCH_OPERAND_COUNT; i++) {
        if (call->operands[i] && i <= DN_OPERAND_TRIAL_STATE)
            load_table(&b, program->tape.operands[i], call->operands[i] + group->state_offset);
        else if (call->operands[i])
            gather_operand(&b, program->tape.operands[i], call->operands[i]);
    }
    for (size_t i = 0; i < program->parameter_input_count; i++)
        load_table(&b, program->parameter_inputs[i].value,
                   group->params + program->parameter_inputs[i].first_index * group->count);
    dn_executor_run(b.executor, DN_SECTION_FORWARD);
    if (call->kernel != DN_BRANCH_KERNEL_CURRENT) {
        store_table(&b, program->tape.results[0], call->results[0] + group->state_offset);
        return;
    }
    scatter_result(&b, program->tape.results[0], call->results[0]);
    scatter_result(&b, program->tape.results[1], call->results[1]);
}

static void run_group(const dn_branch_group *group, const kernel_call *call) {
    if (group->thread_count == 1) {
        for (size_t first_index = 0; first_index < group->count; first_index += BLOCK_SIZE)
            run_block(group, call, first_index, 0);
        return;
    }
#pragma omp parallel for num_threads(group->thread_count) schedule(static)
    for (size_t first_index = 0; first_index < group->count; first_index += BLOCK_SIZE)
        run_block(group, call, first_index, omp_get_thread_num());
}

static void run_groups(const dn_branch_evaluator *evaluator, const kernel_call *call) {
    for (size_t d = 0; d < evaluator->topology->device_count; d++)
        if (needs_kernel(&evaluator->groups[d], call->kernel))
            run_group(&evaluator->groups[d], call);
}

void dn_branch_evaluator_compute_currents(const dn_branch_evaluator *evaluator,
                                          const double *states, const double *voltages,
                                          double *currents, double *conductances) {
    /* The values for resistors; the groups overwrite those of devices. */
    for (size_t i = 0; i < evaluator->topology->branch_count; i++) {
        conductances[i] = evaluator->gains[i];
        currents[i] = evaluator->gains[i] * voltages[i];
    }
    const kernel_call call = {DN_BRANCH_KERNEL_CURRENT,
                              {[DN_OPERAND_TRIAL_STATE] = states,
                               [DN_OPERAND_END_VOLTAGE] = voltages,
                               [DN_OPERAND_GAIN] = evaluator->gains},
                              {currents, conductances}};
    run_groups(evaluator, &call);
}

void dn_branch_evaluator_step(dn_branch_evaluator *evaluator, dn_branch_kernel kernel,
                              const dn_branch_step_inputs *inputs, double time_step,
                              double *states) {
    for (size_t i = 0; i < evaluator->topology->branch_count; i++)
        evaluator->time_steps[i] = time_step * evaluator->inverse_time_scales[i];
    const kernel_call call = {kernel,
                              {inputs->state, inputs->trial, inputs->start, inputs->middle,
                               inputs->end, evaluator->time_steps},
                              {states}};
    run_groups(evaluator, &call);
}
