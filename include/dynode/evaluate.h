/* evaluate.h: scoring a model's free run against measured traces. */
#ifndef DYNODE_EVALUATE_H
#define DYNODE_EVALUATE_H

#include "dynode/trust.h"

/* A model's error relative to its baselines. The first grade that applies is used. */
typedef enum {
    DN_ACCURACY_NOT_BELOW_CONSTANT,
    DN_ACCURACY_NOT_BELOW_MEMORYLESS,
    DN_ACCURACY_NEAR_MEMORYLESS, /* above 90 % of the memoryless baseline */
    DN_ACCURACY_APPROXIMATE,     /* NRMSE above 0.3 */
    DN_ACCURACY_NEAR_NOISE,      /* at most 1.5 times the noise floor */
    DN_ACCURACY_BELOW_MEMORYLESS,
    DN_ACCURACY_BELOW_CONSTANT /* the memoryless baseline is unknown */
} dn_accuracy_grade;

/* All arguments are NRMSEs on the same samples. A baseline may be NaN if it is unknown. */
DN_API dn_accuracy_grade dn_grade_accuracy(double nrmse, double constant_nrmse,
                                           double memoryless_nrmse, double noise_nrmse);

/* Over the samples after each trace's warm-up that are neither missing nor at a compliance limit.
 */
typedef struct {
    size_t sample_count;
    size_t compliance_sample_count; /* samples excluded for being at that limit */
    double rmse;                    /* in the output's unit */
    double nrmse;                   /* rmse over the standard deviation of the measured output */
    double rmse_decades; /* RMS error of asinh(output / asinh_scale) / ln 10; NaN without a scale */
} dn_output_score;

/* NRMSEs to compare a model's with. A constant scores 1. */
typedef struct {
    double memoryless_nrmse; /* of a static network that is fitted to the scored samples */
    double noise_nrmse;      /* of output 0, estimated from neighbouring samples */
} dn_baselines;

/* A zeroed struct gives the defaults of `dynode eval`. */
typedef struct {
    /* If simulation.warmup_sample_count is 0, dn_get_default_warmup replaces it, unless
     * is_warmup_specified or simulation.initial_state is set, or `solve` rules out a warm-up. */
    dn_solve_options solve;
    bool is_warmup_specified;
    bool compute_coverage;  /* requires dn_model_has_prediction_interval */
    bool skip_baselines;    /* saves the fit of the memoryless baseline */
    dn_traces *uncertainty; /* NULL, or an empty set to fill as dn_solve_with_uncertainty does */
} dn_evaluate_options;

typedef struct {
    dn_output_score outputs[DN_MAX_SIGNALS];
    double nrmse; /* the root mean square of the outputs' NRMSEs */
    size_t warmup_sample_count;
    bool is_warmup_short;   /* above 0, but below half of the model's warmup_sample_count */
    dn_baselines baselines; /* NaN if skipped */
    dn_accuracy_grade grade;
    double coverage; /* fraction of output 0's samples inside the prediction interval, or NaN */
    dn_range_summary range;
} dn_evaluation;

/* Simulates the model with the inputs of `measured` and scores its outputs. `options` may be NULL.
 * If `predicted` is not NULL, the simulated traces are appended to it. */
DN_API dn_status dn_evaluate(const dn_model *model, const dn_traces *measured,
                             const dn_evaluate_options *options, dn_evaluation *out,
                             dn_traces *predicted, dn_error *err);

/* Both baselines are NaN if the traces are too short. noise_nrmse is also NaN if `model_nrmse` is
 * far below it, which shows that the estimate was mostly signal. */
DN_API dn_status dn_compute_baselines(const dn_traces *measured, size_t warmup_sample_count,
                                      double model_nrmse, dn_baselines *out, dn_error *err);

#endif
