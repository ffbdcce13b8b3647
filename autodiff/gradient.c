/* gradient.c: outer products for the parameter gradient, by SIMD kernels or by GEMM. */
#include "autodiff/gradient.h"

#include "dynode/error.h"

#include <cblas.h>
#include <dnnl.h>
#include <string.h>

/* At this weight count, a block's per-lane sums no longer fit in the cache. */
enum { MIN_WIDE_WEIGHT_COUNT = 96 * 96 };

/* The terms of one block of parameters. */
typedef struct {
    const dn_gradient_term *terms;
    size_t count;
    size_t height, width; /* of the block, with its bias */
    bool is_wide;
} term_block;

/* Advances `b` to the next block; a zeroed `b` starts the iteration. Returns false at the end. */
static bool advance_block(const dn_program *program, term_block *b) {
    const dn_gradient_term *first = b->terms ? b->terms + b->count : program->terms;
    const dn_gradient_term *end = program->terms + program->term_count, *last = first;
    if (first == end)
        return false;
    while (last < end && last->offset == first->offset && last->rows.width == first->rows.width &&
           last->columns.width == first->columns.width && last->has_bias == first->has_bias)
        last++;
    *b = (term_block){first, last - first, first->rows.width + first->has_bias,
                      first->columns.width, false};
    b->is_wide = b->height * b->width >= MIN_WIDE_WEIGHT_COUNT;
    return true;
}

dn_status dn_gradient_accumulator_init(dn_gradient_accumulator *gradient,
                                       const dn_executor *executor, dn_arena *arena,
                                       dn_error *err) {
    size_t max_factor_size = 0, size = executor->real_size;
    for (term_block b = {0}; advance_block(&executor->program, &b);) {
        size_t factor =
            (b.height > b.width ? b.height : b.width) * b.count * executor->shape.lane_count;
        if (b.is_wide && factor > max_factor_size)
            max_factor_size = factor;
    }
    size_t parameter_count = executor->program.parameter_count;
    gradient->lane_sums =
        dn_arena_allocate(arena, parameter_count, size * executor->kernels->vector_width);
    gradient->wide_sums = dn_arena_allocate(arena, parameter_count, size);
    gradient->packed_rows = dn_arena_allocate(arena, max_factor_size, size);
    gradient->packed_columns = dn_arena_allocate(arena, max_factor_size, size);
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

/* Copies the active lanes of one term's factor into matrix[slot][term][lane]. */
static void pack_factor(const dn_executor *executor, dn_value factor, size_t term,
                        size_t term_count, char *matrix) {
    size_t active_bytes = executor->shape.lane_count * executor->real_size;
    size_t stride = executor->shape.stride * executor->real_size;
    const char *rows = (const char *)executor->frame + factor.slot * stride;
    for (size_t i = 0; i < (size_t)factor.width; i++)
        memcpy(matrix + (i * term_count + term) * active_bytes, rows + i * stride, active_bytes);
}

static void accumulate_wide_block(dn_gradient_accumulator *gradient, const dn_executor *executor,
                                  const term_block *b) {
    int m = (int)b->height, n = (int)b->width, k = (int)b->count * executor->shape.lane_count;
    for (size_t i = 0; i < b->count; i++) {
        pack_factor(executor, b->terms[i].rows, i, b->count, gradient->packed_rows);
        pack_factor(executor, b->terms[i].columns, i, b->count, gradient->packed_columns);
    }
    size_t bias_row = (size_t)b->terms->rows.width * k, end = (size_t)m * k;
    if (executor->kernels->precision == DN_F32) {
        for (size_t i = bias_row; i < end; i++)
            ((float *)gradient->packed_rows)[i] = 1;
        dnnl_sgemm('N', 'T', m, n, k, 1, gradient->packed_rows, k, gradient->packed_columns, k, 1,
                   (float *)gradient->wide_sums + b->terms->offset, n);
    } else {
        for (size_t i = bias_row; i < end; i++)
            ((double *)gradient->packed_rows)[i] = 1;
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, n, k, 1, gradient->packed_rows, k,
                    gradient->packed_columns, k, 1,
                    (double *)gradient->wide_sums + b->terms->offset, n);
    }
}

void dn_gradient_accumulator_add(dn_gradient_accumulator *gradient, const dn_executor *executor) {
    int stride = executor->shape.stride;
    for (term_block b = {0}; advance_block(&executor->program, &b);)
        if (b.is_wide)
            accumulate_wide_block(gradient, executor, &b);
        else
            executor->kernels->accumulate_terms(b.terms, b.count, executor->frame, stride,
                                                stride / executor->kernels->vector_width,
                                                gradient->lane_sums);
}

void dn_gradient_accumulator_flush(dn_gradient_accumulator *gradient, const dn_executor *executor,
                                   double *total) {
    for (term_block b = {0}; advance_block(&executor->program, &b);) {
        size_t lane_count = b.is_wide ? 1 : executor->kernels->vector_width,
               count = b.height * b.width;
        void *sums = (char *)(b.is_wide ? gradient->wide_sums : gradient->lane_sums) +
                     b.terms->offset * lane_count * executor->real_size;
        double *block_total = total + b.terms->offset;
        for (size_t lane = 0; lane < lane_count; lane++)
            if (executor->kernels->precision == DN_F32)
                for (size_t i = 0; i < count; i++)
                    block_total[i] += ((const float *)sums)[i * lane_count + lane];
            else
                for (size_t i = 0; i < count; i++)
                    block_total[i] += ((const double *)sums)[i * lane_count + lane];
        memset(sums, 0, count * lane_count * executor->real_size);
    }
}
