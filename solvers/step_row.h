/* step_row.h: the rows of a step table, each one integration step and the sample that follows
 * it. */
#ifndef DN_SOLVERS_STEP_ROW_H
#define DN_SOLVERS_STEP_ROW_H

#include "autodiff/executor.h"
#include "solvers/step.h"

/* The offset of each field in a row. A row holds a step (its size, and the inputs at both ends) and
 * the sample after it (inputs, their slope, and a target and a weight for each output). A row of
 * zeros leaves the state unchanged and has no residual. */
typedef struct {
    size_t step_size, start_inputs, end_inputs, sample_inputs, input_slope, target, weight;
    size_t width;
} dn_step_row_layout;

dn_step_row_layout dn_get_step_row_layout(const dn_system *system);

/* Consecutive rows, and the state before the first. */
typedef struct {
    const double *rows;
    size_t row_count;
    const double *initial_state;
    const double *dropout_mask; /* only if the system has one */
} dn_window;

/* A row as inputs of a tape. */
typedef struct {
    dn_step_inputs step;
    dn_value sample_inputs, input_slope, target, weight;
    dn_step_row_layout layout;
} dn_step_row_inputs;

dn_step_row_inputs dn_record_step_row_inputs(dn_graph *graph, const dn_system *system);
dn_value dn_record_step_row_output(dn_graph *graph, const dn_system *system,
                                   const dn_step_row_inputs *row, dn_value state);
/* weight * (output - target) */
dn_value dn_record_step_row_residual(dn_graph *graph, const dn_step_row_inputs *row,
                                     dn_value output);

/* Loads the row sources[k] into lane k, for each k < lane_count. */
void dn_load_step_rows(dn_executor *executor, const dn_step_row_inputs *row,
                       const double *const *sources, int lane_count);

#endif
