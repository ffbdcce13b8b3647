/* sensitivity_worker.h: one thread's sensitivities, over chunks of rows in vector lanes. */
#ifndef DN_SOLVERS_SENSITIVITY_WORKER_H
#define DN_SOLVERS_SENSITIVITY_WORKER_H

#include "solvers/sensitivity.h"

/* Consecutive rows of one window. Both results are [state][width], in the columns of
 * dn_normal_equations, relative to the chunk's own initial state. */
typedef struct {
    const dn_window *window;
    size_t first_row, row_count; /* within the window */
    size_t global_first_row;     /* first_row, counted over all windows */
    double *cross_products;      /* (d residuals / d initial state)' times the full rows */
    double *final_sensitivity;   /* of the state after the last row */
} dn_sensitivity_chunk;

enum { DN_MAX_CHUNK_LANES = 16 };

/* The derivatives of a value with `row_count` elements. */
typedef struct {
    dn_value by_state;     /* [row_count][state] */
    dn_value by_parameter; /* [row_count][width] */
    size_t row_count;
    size_t used_parameter_count; /* the value does not depend on later parameters */
} dn_partial_derivatives;

typedef struct {
    dn_step_row_inputs row;
    dn_value end_state;
    dn_partial_derivatives step, residual;
    dn_executor executor;
    size_t parameter_count, width;
    /* In the executor's precision, with a row of lanes for each element: the state sensitivities
     * [state][width] before and after a step, and its Jacobian rows [output][width]. */
    void *current, *next, *jacobian_rows;
    const dn_kernels *gram_kernels;
    size_t gram_stride;
    double *gram_matrix;  /* [width][gram_stride]; the initial-state rows are workspace */
    double *pending_rows; /* [lane][row][gram_stride]: Jacobian rows not yet in gram_matrix */
    size_t pending_capacity, pending_counts[DN_MAX_CHUNK_LANES];
    /* Lane k processes the chunks from lane_chunks[k] up to lane_chunks[k + 1]. */
    const dn_sensitivity_chunk *lane_chunks[DN_MAX_CHUNK_LANES + 1];
} dn_sensitivity_worker;

dn_status dn_sensitivity_worker_init(dn_sensitivity_worker *worker, const dn_system *system,
                                     const dn_sensitivity_options *options, dn_arena *arena,
                                     dn_error *err);
void dn_sensitivity_worker_run(dn_sensitivity_worker *worker, const double *parameters,
                               const double *states);

#endif
