/* trust.h: a simulation with out-of-range flags and a prediction interval for each sample. */
#ifndef DYNODE_TRUST_H
#define DYNODE_TRUST_H

#include "dynode/solve.h"

/* What lies outside its trained range. A sample's flags are the bitwise OR of these. */
enum {
    DN_OUT_OF_RANGE_INPUT = 1,
    DN_OUT_OF_RANGE_SLEW_RATE = 2,
    DN_OUT_OF_RANGE_STATE = 4,
    DN_OUT_OF_RANGE_REST = 8,      /* a rest that is longer than any in training */
    DN_OUT_OF_RANGE_DWELL = 16,    /* a sweep that is slower, or a level that is held for longer */
    DN_OUT_OF_RANGE_CONDITION = 32 /* an input far between its few trained values */
};

/* The output columns of the uncertainty traces. The bounds are those of the model's output 0. */
enum {
    DN_UNCERTAINTY_FLAGS,
    DN_UNCERTAINTY_LOWER_BOUND,
    DN_UNCERTAINTY_UPPER_BOUND,
    DN_UNCERTAINTY_COLUMN_COUNT
};

typedef struct {
    size_t sample_count, flagged_count; /* in total, and with any flag */
    size_t input_flag_count, slew_rate_flag_count, state_flag_count;
    double first_flag_time;       /* seconds; NaN if there is no flag or no time axis */
    size_t ensemble_member_count; /* models used for the prediction interval; 0 without one */
    size_t rest_flag_count, dwell_flag_count, condition_flag_count;
} dn_range_summary;

/* Whether the model has the held-out error that a prediction interval needs. */
DN_API bool dn_model_has_prediction_interval(const dn_model *model);

/* Appends to `out` as dn_solve_model does, and fills the empty set `uncertainty` with a trace of
 * flags for each trace of `stimulus`. If `with_interval`, these also hold a 95 % prediction
 * interval, from the residuals at that level and slope, the spread of the ensemble and the
 * uncertainty of the parameters. `options` may be NULL; its state_observer is not called. */
DN_API dn_status dn_solve_with_uncertainty(const dn_model *model, const dn_traces *stimulus,
                                           const dn_solve_options *options, bool with_interval,
                                           dn_traces *out, dn_traces *uncertainty,
                                           dn_range_summary *summary, dn_error *err);

#endif
