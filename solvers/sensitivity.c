/* sensitivity.c: partitions the rows into chunks, and chains the chunks of each window. */
#include "solvers/sensitivity.h"

#include "base/cpu.h"
#include "dynode/error.h"
#include "solvers/sensitivity_worker.h"

#include <cblas.h>
#include <omp.h>
#include <string.h>

struct dn_sensitivity {
    dn_sensitivity_options options;
    dn_sensitivity_worker *workers; /* one for each thread */
    dn_sensitivity_chunk *chunks;
    size_t chunk_count;
    double *chain, *workspace; /* [state][width] */
};

/* Gives every lane an equal number of rows, and starts a new chunk at each window. */
static void partition_rows(dn_sensitivity *s, size_t lane_count, dn_arena *arena) {
    const dn_window *window = s->options.windows;
    const size_t total_lane_count = lane_count * s->options.thread_count;
    const size_t size = s->workers->end_state.width * s->workers->width;
    size_t total_row_count = 0, row = 0, first = 0;
    for (size_t w = 0; w < s->options.window_count; w++)
        total_row_count += window[w].row_count;
    for (size_t lane = 0; lane < total_lane_count; lane++) {
        const dn_sensitivity_chunk **bounds =
            s->workers[lane / lane_count].lane_chunks + lane % lane_count;
        bounds[0] = s->chunks + s->chunk_count;
        for (size_t end = total_row_count * (lane + 1) / total_lane_count; row < end;) {
            size_t count =
                window->row_count - first < end - row ? window->row_count - first : end - row;
            dn_sensitivity_chunk *chunk = &s->chunks[s->chunk_count++];
            *chunk = (dn_sensitivity_chunk){window, first, count, .global_first_row = row};
            chunk->cross_products = DN_NEW(arena, double, size);
            chunk->final_sensitivity = DN_NEW(arena, double, size);
            row += count;
            first = (first + count) % window->row_count;
            window += first == 0;
        }
        bounds[1] = s->chunks + s->chunk_count;
    }
}

dn_status dn_sensitivity_create(const dn_system *system, const dn_sensitivity_options *options,
                                dn_arena *arena, dn_sensitivity **out, dn_error *err) {
    dn_sensitivity *s = *out = DN_NEW(arena, dn_sensitivity, 1);
    if (!s)
        return dn_fail_out_of_memory(err);
    s->options = *options;
    const size_t thread_count = s->options.thread_count =
        dn_get_thread_count(options->thread_count);
    s->workers = DN_NEW(arena, dn_sensitivity_worker, thread_count);
    s->chunks = DN_NEW(arena, dn_sensitivity_chunk,
                       options->window_count + thread_count * DN_MAX_CHUNK_LANES);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < thread_count; i++)
        DN_TRY(dn_sensitivity_worker_init(&s->workers[i], system, options, arena, err));
    s->chain = DN_NEW(arena, double, system->state.width * s->workers->width);
    s->workspace = DN_NEW(arena, double, system->state.width * s->workers->width);
    partition_rows(s, s->workers->executor.shape.lane_count, arena);
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

/* out = (`local` with its initial-state columns zeroed) + factor * (those columns) * chain */
static void apply_chain_rule(const dn_normal_equations *n, const double *local, double factor,
                             const double *chain, double *out) {
    const int state_count = (int)n->state_count, width = (int)n->width;
    memcpy(out, local, n->state_count * n->width * sizeof(double));
    for (size_t i = 0; i < n->state_count; i++)
        memset(out + i * n->width + n->parameter_count + 1, 0, n->state_count * sizeof(double));
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, state_count, width, state_count, factor,
                local + n->parameter_count + 1, width, chain, width, 1, out, width);
}

/* `chain` is the sensitivity M of the chunk's initial state, so the chunk's full Jacobian rows are
 * J + Jx M. Their Gram matrix is that of J plus M'Y + Y'M, with Y = Jx'J + Jx'Jx M / 2. */
static void accumulate_chunk(dn_sensitivity *s, const dn_sensitivity_chunk *chunk,
                             dn_normal_equations *n) {
    const int width = (int)n->width;
    apply_chain_rule(n, chunk->cross_products, 0.5, s->chain, s->workspace);
    cblas_dsyr2k(CblasRowMajor, CblasLower, CblasTrans, width, (int)n->state_count, 1, s->chain,
                 width, s->workspace, width, 1, n->shared_block, width);
    apply_chain_rule(n, chunk->final_sensitivity, 1, s->chain, s->workspace);
    memcpy(s->chain, s->workspace, n->state_count * n->width * sizeof(double));
}

static void accumulate_periodicity(dn_sensitivity *s, const double *initial_state,
                                   const double *final_state, dn_normal_equations *n) {
    for (size_t i = 0; i < n->state_count; i++) {
        s->chain[i * n->width + n->parameter_count] = final_state[i] - initial_state[i];
        s->chain[i * n->width + n->parameter_count + 1 + i] -= 1;
    }
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)n->width, (int)n->state_count,
                s->options.periodicity_weight * s->options.periodicity_weight, s->chain,
                (int)n->width, 1, n->shared_block, (int)n->width);
}

static void chain_chunks(dn_sensitivity *s, const double *states, dn_normal_equations *n) {
    DN_SCOPED_THREAD_COUNT(1); /* these products are too small for a second thread */
    const size_t size = n->state_count * n->width;
    double *initial_state_rows = n->shared_block + (n->parameter_count + 1) * n->width;
    for (const dn_sensitivity_chunk *chunk = s->chunks; chunk < s->chunks + s->chunk_count;
         chunk++) {
        if (chunk->first_row == 0) {
            memset(initial_state_rows, 0, size * sizeof(double));
            memset(s->chain, 0, size * sizeof(double));
            for (size_t i = 0; i < n->state_count; i++)
                s->chain[i * n->width + n->parameter_count + 1 + i] = 1;
        }
        accumulate_chunk(s, chunk, n);
        if (chunk->first_row + chunk->row_count < chunk->window->row_count)
            continue;
        if (s->options.periodicity_weight != 0)
            accumulate_periodicity(
                s, chunk->window->initial_state,
                states + (chunk->global_first_row + chunk->row_count - 1) * n->state_count, n);
        memcpy(n->window_blocks + (chunk->window - s->options.windows) * size, initial_state_rows,
               size * sizeof(double));
    }
}

void dn_sensitivity_assemble(dn_sensitivity *s, const double *parameters, const double *states,
                             dn_normal_equations *equations) {
    const size_t worker_count = s->options.thread_count, width = equations->width;
#pragma omp parallel for schedule(static) num_threads(s->options.thread_count)
    for (size_t worker = 0; worker < worker_count; worker++) {
        omp_set_num_threads(1); /* for BLAS, inside this region only */
        dn_sensitivity_worker_run(&s->workers[worker], parameters, states);
    }
    memset(equations->shared_block, 0, width * width * sizeof(double));
    for (const dn_sensitivity_worker *w = s->workers; w < s->workers + worker_count; w++)
        for (size_t i = 0; i <= equations->parameter_count; i++)
            for (size_t j = 0; j <= i; j++)
                equations->shared_block[i * width + j] += w->gram_matrix[i * w->gram_stride + j];
    if (equations->state_count > 0)
        chain_chunks(s, states, equations);
}
