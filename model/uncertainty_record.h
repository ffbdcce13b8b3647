/* uncertainty_record.h: what a fit stores for range flags, prediction intervals and designs. */
#ifndef DN_MODEL_UNCERTAINTY_RECORD_H
#define DN_MODEL_UNCERTAINTY_RECORD_H

#include "dynode/util/memory.h"

enum { DN_MAX_CONDITION_GAPS = 16, DN_RESIDUAL_TERM_COUNT = 3, DN_MAX_PARAMETER_DRAWS = 64 };

/* Values of an input that is constant in each trace, far from those of all training traces. */
typedef struct {
    int input_index;
    double minimum, maximum;
} dn_condition_gap;

/* It is zeroed in a model that was not fitted or was stored in format 1. Times are seconds. */
typedef struct {
    double min_sweep_period, max_sweep_period; /* over the traces; see dn_compute_sweep_period */
    double max_rest_duration;                  /* the longest dn_dwell at rest */
    double max_dwell_duration;                 /* and at any other level */
    bool is_data_passive;                      /* input 0 times output 0 has a positive mean */
    bool has_all_levels; /* input 0 spends time throughout its range, as in a sweep */
    size_t gap_count;
    dn_condition_gap gaps[DN_MAX_CONDITION_GAPS];

    /* The variance of output 0's residual is the sum of these times dn_compute_residual_terms. */
    double residual_coefficients[DN_RESIDUAL_TERM_COUNT];
    double independent_cycle_count; /* in the training data */
    /* [draw_count][draw_width]: deviations of the parameters, drawn from their posterior. They are
     * valid while draw_width is the model's parameter count. */
    size_t draw_count, draw_width;
    double *parameter_draws;
} dn_uncertainty_record;

/* Gives a shallow copy of a record its own draws, in `arena`. */
static inline void dn_copy_uncertainty_draws(dn_uncertainty_record *record, dn_arena *arena) {
    if (record->draw_count > 0)
        record->parameter_draws =
            dn_arena_copy(arena, record->parameter_draws, record->draw_count * record->draw_width,
                          sizeof(double));
}

#endif
