/* step_table.h: the inputs, targets and weights of every integration step of a set of segments. */
#ifndef DN_TRAINING_STEP_TABLE_H
#define DN_TRAINING_STEP_TABLE_H

#include "solvers/step_row.h"
#include "training/data.h"

/* The model's system with the loss outputs: the model's outputs, followed by the rest of the delay
 * vector if states_are_taps, or by output 0 on its asinh scale if it has one. Free its graph
 * afterwards. */
dn_system dn_create_loss_system(const dn_model *model);
bool dn_has_asinh_loss(const dn_model *model);
/* Converts an error on the asinh scale to decades; NaN if the model has no such scale. */
double dn_convert_to_decades(const dn_model *model, double error);

typedef struct {
    dn_step_row_layout layout;
    double *rows;
    size_t row_count, sample_count;
    size_t *sample_rows; /* the row that ends at each sample of each segment, in order */
    bool *is_held_out;   /* for each of those samples */
    dn_window *windows;  /* one for each segment; the caller sets initial_state */
    size_t window_count;
} dn_step_table;

/* Missing samples have a weight of zero, and so have held-out ones unless `use_held_out`. The
 * target of a held-out sample is kept, for scoring; that of a missing one is zero. */
dn_status dn_step_table_build(dn_step_table *table, const dn_model *model,
                              const dn_system *loss_system, dn_segment_list segments,
                              bool use_held_out, dn_arena *arena, dn_error *err);

/* Stores in taps[tap][output] the scaled outputs before `sample`: a delay model's state there.
 * Returns false if a tap depends on a missing or held-out sample; a missing one is replaced by the
 * nearest earlier value. */
bool dn_read_output_taps(const dn_model *model, const dn_segment *segment, size_t sample,
                         double *taps);

/* Divides each sample interval into substep_count steps, and scales the step limits to match. */
void dn_model_set_substeps(dn_model *model, int substep_count);

#endif
