/* sensitivity_worker.c: the Jacobians of a step on the tape, and the sensitivity recursion. */
#include "solvers/sensitivity_worker.h"

#include "autodiff/slot_map.h"
#include "dynode/error.h"

#include <cblas.h>
#include <string.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

enum {
    MIN_LANE_COUNT = 8,
    MIN_BLAS_WIDTH = 192, /* from here on, packing the rows costs less than it saves */
    KERNEL_BLOCK_ROWS = 48,
    BLAS_BLOCK_ROWS = 192,
};

/* Records one reverse sweep per element of `output`. The column after the parameters holds `output`
 * itself if is_residual is set. */
static dn_partial_derivatives record_partial_derivatives(const dn_sensitivity_worker *worker,
                                                         dn_graph *graph, dn_value output,
                                                         dn_value state, bool is_residual) {
    DN_SCOPED_ARENA(scratch);
    const int width = (int)worker->width;
    dn_partial_derivatives result = {.row_count = output.width};
    int *elements = dn_slot_map_create(&scratch, output.width * width);
    graph->failed |= scratch.failed;
    for (int i = 0; !graph->failed && i < output.width; i++) {
        DN_SCOPED_GRADIENT_TERMS(terms);
        dn_value row = state;
        dn_record_reverse_sweep(graph, dn_value_get_element(output, i),
                                dn_record_constant(graph, 1), &row, 1,
                                worker->parameter_count ? &terms : NULL);
        result.by_state = dn_record_concat_pair(graph, result.by_state, row);
        const size_t end = dn_record_gradient_terms(graph, &terms, elements + (size_t)i * width);
        if (end > result.used_parameter_count)
            result.used_parameter_count = end;
        if (is_residual)
            elements[(size_t)i * width + worker->parameter_count] = output.slot + i;
    }
    if (!graph->failed)
        result.by_parameter =
            dn_slot_map_gather(graph, elements, (dn_value){0, output.width * width});
    return result;
}

dn_status dn_sensitivity_worker_init(dn_sensitivity_worker *worker, const dn_system *system,
                                     const dn_sensitivity_options *options, dn_arena *arena,
                                     dn_error *err) {
    DN_SCOPED_GRAPH(graph);
    const size_t state_count = system->state.width, output_count = system->output.width;
    *worker = (dn_sensitivity_worker){
        .parameter_count = options->initial_states_only ? 0 : system->graph.parameter_count};
    const size_t width = worker->width = worker->parameter_count + 1 + state_count;
    worker->row = dn_record_step_row_inputs(&graph, system);
    worker->end_state = dn_record_input(&graph, system->state.width);
    const dn_value residual = dn_record_step_row_residual(
        &graph, &worker->row,
        dn_record_step_row_output(&graph, system, &worker->row, worker->end_state));
    worker->residual =
        record_partial_derivatives(worker, &graph, residual, worker->end_state, true);
    const dn_value next = dn_record_step(&graph, system, &worker->row.step);
    worker->step = record_partial_derivatives(worker, &graph, next, worker->row.step.state, false);

    dn_isa isa;
    DN_TRY(dn_isa_select(&isa, err));
    const dn_kernels *kernels =
        dn_get_kernels(isa, options->single_precision ? DN_F32 : DN_F64, false);
    const int lane_count =
        kernels->vector_width > MIN_LANE_COUNT ? kernels->vector_width : MIN_LANE_COUNT;
    const dn_value results[] = {worker->step.by_state, worker->step.by_parameter,
                                worker->residual.by_state, worker->residual.by_parameter};
    DN_TRY(dn_executor_init(
        &worker->executor, &graph,
        &(dn_requested_outputs){.backward = results, .backward_count = DN_ARRAY_LENGTH(results)},
        &(dn_executor_options){.lane_count = lane_count, .kernels = kernels, .uses_jit = true},
        arena, err));

    const size_t row_size = width * lane_count * worker->executor.real_size;
    worker->current = dn_arena_allocate(arena, state_count, row_size);
    worker->next = dn_arena_allocate(arena, state_count, row_size);
    worker->jacobian_rows = dn_arena_allocate(arena, output_count, row_size);
    worker->gram_kernels = dn_get_kernels(isa, DN_F64, false);
    const size_t stride = worker->gram_stride =
        (width + DN_GRAM_ALIGNMENT - 1) / DN_GRAM_ALIGNMENT * DN_GRAM_ALIGNMENT;
    worker->pending_capacity = width < MIN_BLAS_WIDTH ? KERNEL_BLOCK_ROWS : BLAS_BLOCK_ROWS;
    worker->pending_rows = DN_NEW(arena, double, lane_count * worker->pending_capacity * stride);
    worker->gram_matrix = DN_NEW(arena, double, stride *stride);
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

/* A lane's position in its chunks. A finished lane is idle and stays on its last row. */
typedef struct {
    const dn_sensitivity_chunk *chunk;
    size_t index;
    bool is_idle;
} lane_cursor;

static const double *get_row(const dn_sensitivity_worker *worker, lane_cursor cursor) {
    return cursor.chunk->window->rows +
           (cursor.chunk->first_row + cursor.index) * worker->row.layout.width;
}

static void execute_step(dn_sensitivity_worker *worker, const lane_cursor *cursors,
                         const double *states) {
    const double *rows[DN_MAX_CHUNK_LANES], *start_states[DN_MAX_CHUNK_LANES],
        *end_states[DN_MAX_CHUNK_LANES];
    const int lane_count = worker->executor.shape.lane_count;
    for (int i = 0; i < lane_count; i++) {
        const dn_sensitivity_chunk *chunk = cursors[i].chunk;
        rows[i] = get_row(worker, cursors[i]);
        end_states[i] =
            states + (chunk->global_first_row + cursors[i].index) * worker->end_state.width;
        start_states[i] = chunk->first_row + cursors[i].index
                              ? end_states[i] - worker->end_state.width
                              : chunk->window->initial_state;
    }
    dn_load_step_rows(&worker->executor, &worker->row, rows, lane_count);
    dn_executor_gather_lanes(&worker->executor, worker->row.step.state, start_states, lane_count,
                             0);
    dn_executor_gather_lanes(&worker->executor, worker->end_state, end_states, lane_count, 0);
    dn_executor_run(&worker->executor, DN_SECTION_FORWARD);
    dn_executor_run(&worker->executor, DN_SECTION_BACKWARD);
}

/* out = by_parameter + by_state * current, in the columns from first_column up to end_column. */
static void apply_derivatives(const dn_sensitivity_worker *worker,
                              const dn_partial_derivatives *derivatives, size_t first_column,
                              size_t end_column, void *out) {
    const dn_executor *executor = &worker->executor;
    const void *addend = dn_executor_get_buffer(executor, derivatives->by_parameter),
               *factors = dn_executor_get_buffer(executor, derivatives->by_state);
    executor->kernels->multiply_lanes(&(dn_lane_product){
        out, addend, factors ? factors : addend, worker->current, derivatives->row_count,
        worker->end_state.width, worker->width, first_column, end_column, executor->shape.stride});
}

static void propagate_sensitivity(dn_sensitivity_worker *worker) {
    void *propagated = worker->next;
    apply_derivatives(worker, &worker->step, 0, worker->step.used_parameter_count, propagated);
    apply_derivatives(worker, &worker->step, worker->parameter_count + 1, worker->width,
                      propagated);
    worker->next = worker->current;
    worker->current = propagated;
    apply_derivatives(worker, &worker->residual, 0, worker->width, worker->jacobian_rows);
}

static void begin_chunk(dn_sensitivity_worker *worker, int lane,
                        const dn_sensitivity_chunk *chunk) {
    const size_t state_count = worker->end_state.width, size = state_count * worker->width;
    memset(chunk->cross_products, 0, size * sizeof(double));
    memset(chunk->final_sensitivity, 0, size * sizeof(double));
    for (size_t i = 0; i < state_count; i++)
        chunk->final_sensitivity[i * worker->width + worker->parameter_count + 1 + i] = 1;
    dn_executor_write_lane(&worker->executor, worker->current, lane, chunk->final_sensitivity,
                           size);
}

static double *get_pending_row(const dn_sensitivity_worker *worker, int lane, size_t index) {
    return worker->pending_rows + (lane * worker->pending_capacity + index) * worker->gram_stride;
}

/* The products are in double precision, because their sum must stay positive definite. */
static void flush_pending_rows(dn_sensitivity_worker *worker, int lane,
                               const dn_sensitivity_chunk *chunk) {
    const size_t width = worker->width, stride = worker->gram_stride,
                 first = worker->parameter_count + 1, row_count = worker->pending_counts[lane];
    const double *rows = get_pending_row(worker, lane, 0);
    double *gram = worker->gram_matrix;
    if (width < MIN_BLAS_WIDTH)
        worker->gram_kernels->accumulate_gram(rows, row_count, width, stride, gram);
    else
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)width, (int)row_count, 1, rows,
                    (int)stride, 1, gram, (int)stride);
    for (size_t i = first; i < width; i++)
        for (size_t j = 0; j < width; j++)
            chunk->cross_products[(i - first) * width + j] +=
                j <= i ? gram[i * stride + j] : gram[j * stride + i];
    memset(gram + first * stride, 0, (width - first) * stride * sizeof(double));
    worker->pending_counts[lane] = 0;
}

/* Collects the lane's results for the step that has just run, and moves to its next row. */
static void finish_step(dn_sensitivity_worker *worker, int lane, lane_cursor *cursor) {
    const dn_executor *executor = &worker->executor;
    const size_t row_size = worker->width * executor->shape.stride * executor->real_size;
    const double *weights = get_row(worker, *cursor) + worker->row.layout.weight;
    for (size_t j = 0; j < worker->residual.row_count; j++) {
        if (weights[j] == 0)
            continue;
        dn_executor_read_lane(executor, (const char *)worker->jacobian_rows + j * row_size, lane,
                              get_pending_row(worker, lane, worker->pending_counts[lane]++),
                              worker->width);
        if (worker->pending_counts[lane] == worker->pending_capacity)
            flush_pending_rows(worker, lane, cursor->chunk);
    }
    if (cursor->index + 1 < cursor->chunk->row_count) {
        cursor->index++;
        return;
    }
    flush_pending_rows(worker, lane, cursor->chunk);
    dn_executor_read_lane(executor, worker->current, lane, cursor->chunk->final_sensitivity,
                          worker->end_state.width * worker->width);
    if (cursor->chunk + 1 < worker->lane_chunks[lane + 1])
        *cursor = (lane_cursor){.chunk = cursor->chunk + 1};
    else
        cursor->is_idle = true;
}

static void process_chunks(dn_sensitivity_worker *worker, const double *states) {
    const int lane_count = worker->executor.shape.lane_count;
    lane_cursor cursors[DN_MAX_CHUNK_LANES];
    for (int lane = 0; lane < lane_count; lane++) {
        const bool is_idle = worker->lane_chunks[lane] == worker->lane_chunks[lane + 1];
        cursors[lane] = (lane_cursor){worker->lane_chunks[is_idle ? 0 : lane], 0, is_idle};
    }
    for (bool has_work = true; has_work;) {
        for (int lane = 0; lane < lane_count; lane++)
            if (!cursors[lane].is_idle && cursors[lane].index == 0)
                begin_chunk(worker, lane, cursors[lane].chunk);
        execute_step(worker, cursors, states);
        propagate_sensitivity(worker);
        has_work = false;
        for (int lane = 0; lane < lane_count; lane++) {
            if (!cursors[lane].is_idle)
                finish_step(worker, lane, &cursors[lane]);
            has_work |= !cursors[lane].is_idle;
        }
    }
}

void dn_sensitivity_worker_run(dn_sensitivity_worker *worker, const double *parameters,
                               const double *states) {
    memset(worker->gram_matrix, 0, worker->gram_stride * worker->gram_stride * sizeof(double));
    if (worker->lane_chunks[0] == worker->lane_chunks[worker->executor.shape.lane_count])
        return;
    dn_executor_set_parameters(&worker->executor, parameters);
#ifdef __x86_64__ /* sensitivities decay to subnormal numbers, whose arithmetic is slow here */
    const unsigned control_register = _mm_getcsr();
    _mm_setcsr(control_register | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    process_chunks(worker, states);
    _mm_setcsr(control_register);
#else
    process_chunks(worker, states);
#endif
}
