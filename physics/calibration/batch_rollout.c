/* batch_rollout.c: a step whose parameters are inputs, so that each lane has its own. */
#include "physics/calibration/batch_rollout.h"

#include "dynode/error.h"
#include "physics/calibration/workspace.h"

#include <math.h>
#include <string.h>

enum { LANES = DN_BATCH_LANE_COUNT };
static const double MIN_REVERSIBLE_FRACTION = 0.2;
/* For one lane, of a row and of each of its operations, in the units of dn_compute_budget. */
static const double ROW_COST = 12e-9, OPERATION_COST = 0.3e-9;
/* A target beyond this fraction of a current limit does not determine the gain. */
static const double LIMITED_FRACTION = 0.95;

static dn_value keep_stored_value(const void *context, dn_graph *graph, size_t index,
                                  dn_value stored) {
    (void)context, (void)graph, (void)index;
    return stored;
}

static dn_status compile_step(dn_batch_rollout *b, dn_error *err) {
    const dn_system *system = &b->model->system;
    DN_SCOPED_GRAPH(graph);
    b->row = dn_record_step_row_inputs(&graph, system);
    b->next_state =
        system->state.width ? dn_record_step(&graph, system, &b->row.step) : (dn_value){0};
    b->output = dn_record_step_row_output(&graph, system, &b->row, b->next_state);
    for (dn_op *op = graph.ops; op < graph.ops + graph.op_count; op++)
        if (op->code == DN_OP_PARAM) {
            b->parameters[op->offset] = dn_op_get_result(op);
            op->code = DN_OP_INPUT;
        }
    const dn_value results[] = {b->next_state, b->output};
    return dn_executor_init(
        &b->executor, &graph, &(dn_requested_outputs){results, .forward_count = 2},
        &(dn_executor_options){DN_F64, .lane_count = LANES, .uses_jit = true}, &b->arena, err);
}

dn_status dn_batch_rollout_init(dn_batch_rollout *b, const dn_calibration_problem *problem,
                                const dn_parameter_estimate *structure, dn_segment_list segments,
                                dn_error *err) {
    *b = (dn_batch_rollout){.is_periodic = problem->data->is_periodic};
    DN_TRY(dn_build_training_model(problem, structure, keep_stored_value, NULL, &b->model, err));
    DN_TRY(dn_step_table_build(&b->step_table, b->model, &b->model->system, segments,
                               problem->uses_held_out, &b->arena, err));
    b->first_outputs = DN_NEW(&b->arena, double, b->step_table.row_count *LANES);
    const dn_step_table *table = &b->step_table;
    for (size_t k = 0; k < table->row_count; k++)
        for (int i = 0; i < b->model->system.output.width; i++)
            b->weight_sum +=
                pow(table->rows[k * table->layout.width + table->layout.weight + i], 2);
    DN_TRY(compile_step(b, err));
    const dn_program *program = &b->executor.program;
    b->cost = ROW_COST;
    for (size_t i = program->section_offsets[DN_SECTION_FORWARD];
         i < program->section_offsets[DN_SECTION_FORWARD + 1]; i++)
        b->cost += OPERATION_COST * dn_op_get_result(&program->ops[i]).width;
    b->cost *= (double)table->row_count;
    return DN_OK;
}

void dn_batch_rollout_free(dn_batch_rollout *b) {
    dn_model_destroy(b->model);
    dn_arena_free(&b->arena);
}

/* Sums over the rows, for each lane. */
typedef struct {
    double squared_errors[LANES]; /* of the outputs after the first */
    double rises[DN_MAX_CALIBRATION_STATES][LANES], falls[DN_MAX_CALIBRATION_STATES][LANES],
        peaks[DN_MAX_CALIBRATION_STATES][LANES];
} lane_sums;

static void advance_states(double *restrict states, const double *restrict next_states,
                           size_t index, lane_sums *restrict sums) {
    for (int lane = 0; lane < LANES; lane++) {
        const double change = next_states[lane] - states[lane], magnitude = fabs(states[lane]);
        sums->rises[index][lane] += change > 0 ? change : 0;
        sums->falls[index][lane] -= change < 0 ? change : 0;
        sums->peaks[index][lane] =
            magnitude > sums->peaks[index][lane] ? magnitude : sums->peaks[index][lane];
        states[lane] = next_states[lane];
    }
}

/* Stores the address of the lanes that read each field of a row; NULL for an unused field. */
static void find_row_destinations(const dn_batch_rollout *b, double **destinations) {
    const dn_step_row_layout *layout = &b->row.layout;
    const struct {
        dn_value value;
        size_t offset;
    } fields[] = {{b->row.step.step_size, layout->step_size},
                  {b->row.step.start_inputs, layout->start_inputs},
                  {b->row.step.end_inputs, layout->end_inputs},
                  {b->row.sample_inputs, layout->sample_inputs},
                  {b->row.input_slope, layout->input_slope}};
    for (size_t k = 0; k < DN_ARRAY_LENGTH(fields); k++) {
        double *buffer = dn_executor_get_buffer(&b->executor, fields[k].value);
        for (int i = 0; buffer && i < fields[k].value.width; i++)
            destinations[fields[k].offset + i] = buffer + i * b->executor.shape.stride;
    }
}

static void integrate_window(dn_batch_rollout *b, const dn_window *window, double *first_outputs,
                             lane_sums *sums) {
    const dn_step_row_layout *layout = &b->row.layout;
    const size_t stride = b->executor.shape.stride;
    double *destinations[1 + 4 * DN_MAX_SIGNALS] = {0};
    find_row_destinations(b, destinations);
    double *states = dn_executor_get_buffer(&b->executor, b->row.step.state);
    const double *next_states = dn_executor_get_buffer(&b->executor, b->next_state),
                 *outputs = dn_executor_get_buffer(&b->executor, b->output);
    for (size_t k = 0; k < window->row_count; k++) {
        const double *row = window->rows + k * layout->width;
        for (size_t field = 0; field < layout->target; field++) {
            double *const lanes = destinations[field];
            const double value = row[field];
            if (lanes)
                for (int lane = 0; lane < LANES; lane++)
                    lanes[lane] = value;
        }
        dn_executor_run(&b->executor, DN_SECTION_FORWARD);
        memcpy(first_outputs + k * LANES, outputs, LANES * sizeof(double));
        for (int i = 1; i < b->output.width; i++)
            for (int lane = 0; lane < LANES; lane++)
                sums->squared_errors[lane] +=
                    pow(row[layout->weight + i] *
                            (outputs[i * stride + lane] - row[layout->target + i]),
                        2);
        for (int i = 0; states && i < b->next_state.width; i++)
            advance_states(states + i * stride, next_states + i * stride, i, sums);
    }
}

/* The limits of output 0 in its scaled unit. */
typedef struct {
    double lower, upper;
} output_limits;

static output_limits get_output_limits(const dn_model *model) {
    const dn_measurement_setup *setup = &model->info.setup;
    const double scale = model->output_scalings[0].scale;
    return (output_limits){setup->min_current != 0 ? setup->min_current / scale : -INFINITY,
                           setup->max_current != 0 ? setup->max_current / scale : INFINITY};
}

static void compute_gains(const dn_batch_rollout *b, double *restrict gains) {
    const dn_step_table *table = &b->step_table;
    const output_limits limits = get_output_limits(b->model);
    double products[LANES] = {0}, energies[LANES] = {0};
    for (size_t k = 0; k < table->row_count; k++) {
        const double *row = table->rows + k * table->layout.width,
                     *outputs = b->first_outputs + k * LANES;
        const double target = row[table->layout.target], weight = pow(row[table->layout.weight], 2);
        if (target < LIMITED_FRACTION * limits.lower || target > LIMITED_FRACTION * limits.upper)
            continue;
        for (int lane = 0; lane < LANES; lane++) {
            products[lane] += weight * outputs[lane] * target;
            energies[lane] += weight * outputs[lane] * outputs[lane];
        }
    }
    for (int lane = 0; lane < LANES; lane++)
        gains[lane] = products[lane] / energies[lane];
}

static void add_first_output_errors(const dn_batch_rollout *b, const double *restrict gains,
                                    double *restrict squared_errors) {
    const dn_step_table *table = &b->step_table;
    const output_limits limits = get_output_limits(b->model);
    for (size_t k = 0; k < table->row_count; k++) {
        const double *row = table->rows + k * table->layout.width;
        for (int lane = 0; lane < LANES; lane++) {
            double output = gains[lane] * b->first_outputs[k * LANES + lane];
            output = output < limits.lower ? limits.lower : output;
            output = output > limits.upper ? limits.upper : output;
            const double residual =
                row[table->layout.weight] * (output - row[table->layout.target]);
            squared_errors[lane] += residual * residual;
        }
    }
}

static void score_lanes(dn_batch_rollout *b, dn_parameter_set *sets, bool fits_gain) {
    const dn_step_table *table = &b->step_table;
    const size_t state_count = b->model->info.state_count;
    lane_sums sums = {0};
    for (int lane = 0; lane < LANES; lane++)
        for (size_t i = 0; i < b->model->info.parameter_count; i++)
            dn_executor_set_lane(&b->executor, b->parameters[i], lane, &sets[lane].values[i]);
    dn_executor_run(&b->executor, DN_SECTION_INVARIANT);
    for (size_t w = 0, row_index = 0; w < table->window_count;
         row_index += table->windows[w++].row_count) {
        for (int lane = 0; lane < LANES; lane++)
            dn_executor_set_lane(&b->executor, b->row.step.state, lane,
                                 sets[lane].initial_states + w * state_count);
        integrate_window(b, &table->windows[w], b->first_outputs + row_index * LANES, &sums);
        for (int lane = 0; b->is_periodic && lane < LANES; lane++)
            dn_executor_get_lane(&b->executor, b->next_state, lane,
                                 sets[lane].initial_states + w * state_count);
    }
    double gains[LANES];
    for (int lane = 0; lane < LANES; lane++)
        gains[lane] = 1;
    if (fits_gain)
        compute_gains(b, gains);
    add_first_output_errors(b, gains, sums.squared_errors);
    for (int lane = 0; lane < LANES; lane++) {
        dn_parameter_set *set = &sets[lane];
        const double error = sqrt(sums.squared_errors[lane] / b->weight_sum);
        set->gain = gains[lane];
        set->error = isfinite(error) && isnormal(set->gain) ? error : INFINITY;
        set->has_reversible_state = false;
        for (size_t i = 0; i < state_count; i++)
            set->has_reversible_state |= fmin(sums.rises[i][lane], sums.falls[i][lane]) >
                                         MIN_REVERSIBLE_FRACTION * sums.peaks[i][lane];
    }
}

void dn_batch_rollout_score(dn_batch_rollout *b, dn_parameter_set *sets, size_t count,
                            bool fits_gain) {
    for (size_t first = 0; first < count; first += LANES)
        score_lanes(b, sets + first, fits_gain);
}
