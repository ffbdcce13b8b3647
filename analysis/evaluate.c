/* evaluate.c: the errors of a free run, their baselines and their grade. */
#include "dynode/evaluate.h"

#include "dynode/error.h"
#include "training/baseline.h"
#include "training/noise.h"
#include "training/outliers.h"
#include "training/preprocessing.h"

#include <math.h>

typedef struct {
    dn_moments values, errors, log_errors;
    size_t compliance_sample_count;
} error_moments;

static dn_status accumulate_trace_errors(const dn_traces *measured, size_t index,
                                         const double *predicted, size_t output,
                                         size_t warmup_sample_count, double asinh_scale,
                                         error_moments *sums, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    dn_trace trace = measured->traces[index];
    double *y = trace.outputs[output] =
        dn_arena_copy(&arena, trace.outputs[output], trace.length, sizeof(double));
    if (!y)
        return dn_fail_out_of_memory(err);
    sums->compliance_sample_count +=
        dn_exclude_compliance_samples(&trace, &measured->signals, output);
    for (size_t k = warmup_sample_count; k < trace.length; k++) {
        dn_moments_add(&sums->values, y[k]);
        dn_moments_add(&sums->errors, predicted[k] - y[k]);
        if (asinh_scale > 0)
            dn_moments_add(&sums->log_errors,
                           asinh(predicted[k] / asinh_scale) - asinh(y[k] / asinh_scale));
    }
    return DN_OK;
}

static dn_status score_output(const dn_traces *measured, const dn_trace *predicted,
                              size_t first_column, size_t output, size_t warmup_sample_count,
                              double asinh_scale, dn_output_score *score, dn_error *err) {
    error_moments sums = {0};
    for (size_t t = 0; t < measured->count; t++)
        DN_TRY(accumulate_trace_errors(measured, t, predicted[t].outputs[first_column + output],
                                       output, warmup_sample_count, asinh_scale, &sums, err));
    const char *source = measured->traces[0].source, *name = measured->signals.outputs[output].name;
    if (sums.values.count == 0)
        return dn_fail(err, DN_ERR_DATA,
                       "%s: no sample of '%s' is left after options.warmup_sample_count=%zu",
                       source, name, warmup_sample_count);
    if (sums.values.maximum == sums.values.minimum)
        return dn_fail(err, DN_ERR_DATA,
                       "%s: the output '%s' is constant at %g, so its NRMSE is undefined", source,
                       name, sums.values.mean);
    const double rmse = dn_get_root_mean_square(&sums.errors);
    *score = (dn_output_score){sums.values.count, sums.compliance_sample_count, rmse,
                               rmse / dn_get_standard_deviation(&sums.values),
                               asinh_scale > 0 ? dn_get_root_mean_square(&sums.log_errors) / M_LN10
                                               : NAN};
    return DN_OK;
}

static double compute_coverage(const dn_traces *measured, const dn_traces *uncertainty,
                               size_t warmup_sample_count) {
    size_t inside_count = 0, sample_count = 0;
    for (size_t t = 0; t < measured->count; t++) {
        const double *y = measured->traces[t].outputs[0];
        double *const *columns = uncertainty->traces[t].outputs;
        for (size_t k = warmup_sample_count; k < measured->traces[t].length; k++) {
            inside_count += y[k] >= columns[DN_UNCERTAINTY_LOWER_BOUND][k] &&
                            y[k] <= columns[DN_UNCERTAINTY_UPPER_BOUND][k];
            sample_count += !isnan(y[k]);
        }
    }
    return (double)inside_count / (double)sample_count;
}

static bool uses_default_warmup(const dn_evaluate_options *options) {
    const dn_solve_options *solve = &options->solve;
    return !options->is_warmup_specified && solve->simulation.warmup_sample_count == 0 &&
           !solve->simulation.initial_state && solve->solver != DN_SOLVER_ADAPTIVE &&
           solve->solver != DN_SOLVER_STIFF && solve->tolerance == 0 && !solve->waveforms &&
           !solve->include_states;
}

dn_status dn_evaluate(const dn_model *model, const dn_traces *measured,
                      const dn_evaluate_options *options, dn_evaluation *out, dn_traces *predicted,
                      dn_error *err) {
    DN_SCOPED_TRACES(local_predicted);
    DN_SCOPED_TRACES(local_uncertainty);
    dn_evaluate_options o = options ? *options : (dn_evaluate_options){0};
    predicted = predicted ? predicted : &local_predicted;
    o.uncertainty = o.uncertainty ? o.uncertainty : &local_uncertainty;
    if (uses_default_warmup(&o))
        o.solve.simulation.warmup_sample_count = dn_get_default_warmup(model, measured);
    const size_t warmup = o.solve.simulation.warmup_sample_count, first_trace = predicted->count;
    const size_t output_count = model->info.signals.output_count;
    *out = (dn_evaluation){.warmup_sample_count = warmup,
                           .is_warmup_short =
                               warmup > 0 && 2 * warmup < model->info.warmup_sample_count,
                           .baselines = {NAN, NAN},
                           .coverage = NAN};
    DN_TRY(dn_model_check_traces(model, measured, true, err));
    DN_TRY(dn_solve_with_uncertainty(model, measured, &o.solve, o.compute_coverage, predicted,
                                     o.uncertainty, &out->range, err));
    for (size_t i = 0; i < output_count; i++) {
        DN_TRY(score_output(measured, predicted->traces + first_trace,
                            predicted->signals.output_count - output_count, i, warmup,
                            model->info.outputs[i].asinh_scale, &out->outputs[i], err));
        out->nrmse = hypot(out->nrmse, out->outputs[i].nrmse / sqrt((double)output_count));
    }
    if (o.compute_coverage)
        out->coverage = compute_coverage(measured, o.uncertainty, warmup);
    if (!o.skip_baselines)
        DN_TRY(dn_compute_baselines(measured, warmup, out->outputs[0].nrmse, &out->baselines, err));
    out->grade = dn_grade_accuracy(out->nrmse, 1, out->baselines.memoryless_nrmse,
                                   output_count == 1 ? out->baselines.noise_nrmse : NAN);
    return DN_OK;
}

dn_status dn_compute_baselines(const dn_traces *measured, size_t warmup_sample_count,
                               double model_nrmse, dn_baselines *out, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    dn_traces scored = {measured->signals, 0, DN_NEW(&arena, dn_trace, measured->count)};
    if (!scored.traces)
        return dn_fail_out_of_memory(err);
    for (const dn_trace *trace = measured->traces; trace < measured->traces + measured->count;
         trace++)
        if (trace->length > warmup_sample_count)
            scored.traces[scored.count++] =
                dn_segment_slice(&(dn_segment){.trace = *trace}, warmup_sample_count,
                                 trace->length - warmup_sample_count)
                    .trace;
    *out = (dn_baselines){NAN, NAN};
    dn_training_data data;
    dn_scores scores;
    dn_status status = dn_prepare_training_data(&data, &scored, &(dn_fit_options){0}, err);
    if (status == DN_OK && (status = dn_score_baselines(&data, false, &scores, err)) == DN_OK)
        *out = (dn_baselines){
            scores.memoryless_baseline,
            dn_validate_noise_estimate(data.info.outputs[0].noise_rms /
                                           dn_get_standard_deviation(&data.output_moments[0]),
                                       model_nrmse)};
    dn_arena_free(&data.arena);
    return status == DN_ERR_MEMORY ? status : DN_OK;
}

dn_accuracy_grade dn_grade_accuracy(double nrmse, double constant_nrmse, double memoryless_nrmse,
                                    double noise_nrmse) {
    const double MAX_GOOD_NRMSE = 0.3, NOISE_FACTOR = 1.5, MIN_IMPROVEMENT_RATIO = 0.9;
    if (!(nrmse < fmin(constant_nrmse, 1)))
        return DN_ACCURACY_NOT_BELOW_CONSTANT;
    if (nrmse >= memoryless_nrmse)
        return DN_ACCURACY_NOT_BELOW_MEMORYLESS;
    if (nrmse > MIN_IMPROVEMENT_RATIO * memoryless_nrmse)
        return DN_ACCURACY_NEAR_MEMORYLESS;
    if (nrmse > MAX_GOOD_NRMSE)
        return DN_ACCURACY_APPROXIMATE;
    if (nrmse <= NOISE_FACTOR * noise_nrmse)
        return DN_ACCURACY_NEAR_NOISE;
    return isfinite(memoryless_nrmse) ? DN_ACCURACY_BELOW_MEMORYLESS : DN_ACCURACY_BELOW_CONSTANT;
}
