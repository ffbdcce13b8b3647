/* rollout.c: computes the states with one slice of the rows per lane, then the outputs with one row
 * per lane. */
#include "solvers/rollout.h"

#include "dynode/error.h"

#include <string.h>

enum { MIN_STEP_LANE_COUNT = 4, OUTPUT_LANE_COUNT = 24 };

dn_status dn_rollout_init(dn_rollout *rollout, const dn_system *system, dn_arena *arena,
                          dn_error *err) {
    DN_SCOPED_GRAPH(graph);
    dn_step_row_inputs *row = &rollout->row;
    *row = dn_record_step_row_inputs(&graph, system);
    rollout->next_state = dn_record_step(&graph, system, &row->step);
    rollout->output = dn_record_step_row_output(&graph, system, row, row->step.state);
    rollout->zeros = DN_NEW(arena, double, row->layout.width + system->state.width);

    dn_requested_outputs requested = {.forward = &rollout->next_state, .forward_count = 1};
    dn_isa isa;
    DN_TRY(dn_isa_select(&isa, err));
    dn_executor_options options = {.kernels = dn_get_kernels(isa, DN_F64, false), .uses_jit = true};
    options.lane_count = options.kernels->vector_width > MIN_STEP_LANE_COUNT
                             ? options.kernels->vector_width
                             : MIN_STEP_LANE_COUNT;
    DN_TRY(dn_executor_init(&rollout->step_executor, &graph, &requested, &options, arena, err));
    requested.forward = &rollout->output;
    options.lane_count = OUTPUT_LANE_COUNT;
    return dn_executor_init(&rollout->output_executor, &graph, &requested, &options, arena, err);
}

/* Rows are numbered over all windows. */
typedef struct {
    const dn_window *window;
    const double *fields; /* of `row`; zeros once the lane has finished */
    size_t row, window_end, slice_end;
} lane_cursor;

static void enter_window(dn_rollout *r, lane_cursor *cursor, int lane) {
    while (cursor->window_end <= cursor->row)
        cursor->window_end += (++cursor->window)->row_count;
    cursor->fields =
        cursor->window->rows +
        (cursor->window->row_count - (cursor->window_end - cursor->row)) * r->row.layout.width;
    dn_executor_set_lane(&r->step_executor, r->row.step.state, lane, cursor->window->initial_state);
}

/* Gives each lane an equal slice of the rows. Returns the number of slices that are not empty. */
static int partition_rows(dn_rollout *r, const dn_window *windows, size_t window_count,
                          lane_cursor *cursors) {
    const int lane_count = r->step_executor.shape.lane_count;
    size_t row_count = 0;
    int slice_count = 0;
    for (size_t i = 0; i < window_count; i++)
        row_count += windows[i].row_count;
    for (int lane = 0; lane < lane_count; lane++) {
        cursors[lane] =
            (lane_cursor){windows, r->zeros, row_count * lane / lane_count,
                          row_count ? windows->row_count : 0, row_count * (lane + 1) / lane_count};
        if (cursors[lane].row < cursors[lane].slice_end) {
            enter_window(r, &cursors[lane], lane);
            slice_count++;
        }
    }
    return slice_count;
}

/* A slice that begins inside a window starts from an estimate, the window's initial state. The lane
 * before it therefore continues into that slice, and overwrites its states until it finds one that
 * is bit-identical to its own, or the window ends. The result is that of a serial rollout, and with
 * fading memory all lanes contribute to it. */
static void integrate_windows(dn_rollout *r, const dn_window *windows, size_t window_count,
                              double *states) {
    dn_executor *executor = &r->step_executor;
    const dn_step_inputs *step = &r->row.step;
    const dn_step_row_layout layout = r->row.layout;
    const size_t width = step->state.width, input_count = step->start_inputs.width,
                 stride = executor->shape.stride;
    const int lane_count = executor->shape.lane_count;
    double *state = dn_executor_get_buffer(executor, step->state);
    double *step_size = dn_executor_get_buffer(executor, step->step_size);
    double *start_inputs = dn_executor_get_buffer(executor, step->start_inputs),
           *end_inputs = dn_executor_get_buffer(executor, step->end_inputs);
    const double *next_state = dn_executor_get_buffer(executor, r->next_state);
    lane_cursor cursors[DN_ROLLOUT_LANE_COUNT];
    for (int active_count = partition_rows(r, windows, window_count, cursors); active_count > 0;) {
        for (int lane = 0; lane < lane_count; lane++) {
            const double *fields = cursors[lane].fields;
            step_size[lane] = fields[layout.step_size];
            for (size_t i = 0; start_inputs && i < input_count; i++)
                start_inputs[i * stride + lane] = fields[layout.start_inputs + i];
            for (size_t i = 0; end_inputs && i < input_count; i++)
                end_inputs[i * stride + lane] = fields[layout.end_inputs + i];
        }
        dn_executor_run(executor, DN_SECTION_FORWARD);
        memcpy(state, next_state, width * stride * sizeof(double));
        for (int lane = 0; lane < lane_count; lane++) {
            lane_cursor *cursor = &cursors[lane];
            if (cursor->fields == r->zeros)
                continue;
            double *stored = states + cursor->row * width;
            bool has_merged = cursor->row >= cursor->slice_end;
            for (size_t i = 0; i < width; i++) {
                has_merged = has_merged && stored[i] == next_state[i * stride + lane];
                stored[i] = next_state[i * stride + lane];
            }
            cursor->fields += layout.width;
            const bool is_window_end = ++cursor->row == cursor->window_end;
            if (has_merged || (is_window_end && cursor->row >= cursor->slice_end))
                cursor->fields = r->zeros, active_count--;
            else if (is_window_end)
                enter_window(r, cursor, lane);
        }
    }
}

static double compute_outputs(dn_rollout *r, const dn_window *window, const double *states,
                              double *outputs) {
    const dn_step_row_layout *layout = &r->row.layout;
    const size_t width = r->output.width;
    double sum = 0;
    for (size_t first = 0; first < window->row_count; first += OUTPUT_LANE_COUNT) {
        const double *rows[OUTPUT_LANE_COUNT], *row_states[OUTPUT_LANE_COUNT];
        int lane_count = 0;
        for (; lane_count < OUTPUT_LANE_COUNT && first + lane_count < window->row_count;
             lane_count++) {
            rows[lane_count] = window->rows + (first + lane_count) * layout->width;
            row_states[lane_count] = states + (first + lane_count) * r->next_state.width;
        }
        dn_load_step_rows(&r->output_executor, &r->row, rows, lane_count);
        dn_executor_gather_lanes(&r->output_executor, r->row.step.state, row_states, lane_count, 0);
        dn_executor_run(&r->output_executor, DN_SECTION_FORWARD);
        const double *lane_outputs = dn_executor_get_buffer(&r->output_executor, r->output);
        for (size_t i = 0; i < width; i++)
            for (int lane = 0; lane < lane_count; lane++) {
                double output = outputs[(first + lane) * width + i] =
                    lane_outputs[i * r->output_executor.shape.stride + lane];
                double residual =
                    rows[lane][layout->weight + i] * (output - rows[lane][layout->target + i]);
                sum += residual * residual;
            }
    }
    return sum;
}

double dn_rollout_run(dn_rollout *rollout, const double *parameters, const dn_window *windows,
                      size_t window_count, double *states, double *outputs) {
    dn_executor_set_parameters(&rollout->step_executor, parameters);
    if (rollout->next_state.width > 0)
        integrate_windows(rollout, windows, window_count, states);
    dn_executor_set_parameters(&rollout->output_executor, parameters);
    double sum = 0;
    for (size_t i = 0; i < window_count; i++) {
        sum += compute_outputs(rollout, &windows[i], states, outputs);
        states += windows[i].row_count * rollout->next_state.width;
        outputs += windows[i].row_count * rollout->output.width;
    }
    return sum;
}
