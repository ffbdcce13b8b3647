/* prediction_interval.c: combining residual variance, ensemble spread and parameter uncertainty. */
#include "analysis/prediction_interval.h"

#include "analysis/ensemble.h"
#include "datasets/sampling.h"
#include "training/uncertainty_residuals.h"

#include <math.h>

enum { MAX_DRAW_COUNT = 8 };
/* Few cycles cannot show how much a device varies. The relative deviation of its gain is assumed to
 * be this, over one more than their count. */
static const double PRIOR_GAIN_DEVIATION = 0.3;
/* Until the bounds are computed, their columns hold these sums of squared deviations. */
enum { MEMBER_SUM = DN_UNCERTAINTY_LOWER_BOUND, DRAW_SUM = DN_UNCERTAINTY_UPPER_BOUND };

typedef struct {
    const dn_model *model;
    const dn_traces *stimulus, *predicted;
    dn_traces *uncertainty;
    dn_solve_options options;
    double gain;
    size_t member_count, draw_count; /* in the sums */
} interval_context;

static const double *get_prediction(const interval_context *c, size_t trace) {
    return c->predicted->traces[trace]
        .outputs[c->predicted->signals.output_count - c->model->info.signals.output_count];
}

/* Adds to `column` the squared deviations of `alternative`, and counts it, unless it diverges. A
 * draw is extrapolated linearly, but by no more than the trained range of the output. */
static dn_status add_deviations(interval_context *c, const dn_model *alternative, size_t column,
                                dn_error *err) {
    DN_SCOPED_TRACES(response);
    const dn_status status = dn_solve_model(alternative, c->stimulus, &c->options, &response, err);
    if (status != DN_OK)
        return status == DN_ERR_DIVERGED ? DN_OK : status;
    const dn_output_info *output = &c->model->info.outputs[0];
    const double max_deviation = fabs(c->gain) * (output->maximum - output->minimum);
    for (size_t t = 0; t < response.count; t++) {
        const double *best = get_prediction(c, t);
        for (size_t k = 0; k < response.traces[t].length; k++) {
            const double deviation = fabs(response.traces[t].outputs[0][k] - best[k]);
            c->uncertainty->traces[t].outputs[column][k] += pow(
                column == DRAW_SUM ? fmin(deviation / DN_DRAW_FRACTION, max_deviation) : deviation,
                2);
        }
    }
    ++*(column == DRAW_SUM ? &c->draw_count : &c->member_count);
    return DN_OK;
}

static dn_status simulate_alternatives(interval_context *c, dn_error *err) {
    for (size_t i = 0; i < dn_get_draw_count(c->model) && i < MAX_DRAW_COUNT; i++) {
        DN_SCOPED_MODEL drawn = NULL;
        DN_TRY(dn_create_drawn_model(c->model, i, &drawn, err));
        DN_TRY(add_deviations(c, drawn, DRAW_SUM, err));
    }
    c->options.simulation.initial_state = NULL; /* each member has its own state space */
    for (const dn_model *member = c->model; (member = dn_find_comparable_member(c->model, member));)
        DN_TRY(add_deviations(c, member, MEMBER_SUM, err));
    return DN_OK;
}

/* The 97.5 % quantile of Student's t distribution, by its Cornish-Fisher expansion. Successive
 * cycles are correlated, so only the square root of their count adds degrees of freedom. */
static double compute_coverage_factor(double cycle_count) {
    const double z = 1.96, degrees = 2 + sqrt(cycle_count);
    return z + (pow(z, 3) + z) / (4 * degrees) +
           (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / (96 * degrees * degrees);
}

/* The fastest input change of `trace` over the fastest in training, within [1, MAX_SPEED_RATIO].
 * The members share their structure, so they can agree on the wrong kinetics. */
static double compute_speed_ratio(const dn_model_info *info, const dn_trace *trace) {
    const double MAX_SPEED_RATIO = 4;
    double ratio = 1;
    if (!trace->time || info->is_speed_assumed ||
        info->input_interpolation == DN_INTERPOLATION_HOLD)
        return ratio;
    for (size_t i = 0; i < info->signals.input_count; i++)
        for (size_t k = 1; k < trace->length; k++)
            ratio =
                fmax(ratio, fabs(trace->inputs[i][k] - trace->inputs[i][k - 1]) /
                                dn_get_sample_interval(trace, k) / info->inputs[i].max_slew_rate);
    return fmin(ratio, MAX_SPEED_RATIO);
}

static dn_status store_bounds(const interval_context *c, size_t trace_index, dn_error *err) {
    const dn_uncertainty_record *record = &c->model->uncertainty;
    const dn_trace *trace = &c->predicted->traces[trace_index];
    const double *y = get_prediction(c, trace_index), *coefficients = record->residual_coefficients;
    double *const *columns = c->uncertainty->traces[trace_index].outputs;
    DN_SCOPED_ARENA(arena);
    double *terms = DN_NEW(&arena, double, trace->length *DN_RESIDUAL_TERM_COUNT),
           *variances = DN_NEW(&arena, double, trace->length);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    /* Format 1 stores only the held-out error. */
    const bool has_record = coefficients[0] > 0;
    const double constant =
        c->gain * c->gain *
        (has_record ? coefficients[0] : pow(c->model->info.outputs[0].residual_rms, 2));
    dn_compute_residual_terms(trace->time, y, trace->length,
                              dn_get_timing_window(trace, &c->model->info), terms);
    double residual_sum = 0, member_sum = 0;
    for (size_t k = 0; k < trace->length; k++, terms += DN_RESIDUAL_TERM_COUNT) {
        residual_sum += variances[k] =
            constant + coefficients[1] * terms[1] + coefficients[2] * terms[2];
        member_sum += columns[MEMBER_SUM][k] /= fmax((double)c->member_count, 1);
    }
    /* Members that disagree on a stimulus show that it is unlike the training data, also at the
     * samples where they happen to agree. */
    const double novelty_factor =
        has_record && residual_sum > 0
            ? compute_speed_ratio(&c->model->info, trace) + member_sum / residual_sum
            : 1;
    const double coverage_factor =
        has_record ? compute_coverage_factor(record->independent_cycle_count) : 2;
    const dn_output_info *output = &c->model->info.outputs[0];
    const double origin = c->gain * fmin(fmax(0, output->minimum), output->maximum),
                 gain_deviation =
                     has_record ? PRIOR_GAIN_DEVIATION / (1 + record->independent_cycle_count) : 0;
    for (size_t k = 0; k < trace->length; k++) {
        const double half_width =
            coverage_factor *
            sqrt(novelty_factor * variances[k] + pow(gain_deviation * (y[k] - origin), 2) +
                 columns[MEMBER_SUM][k] + columns[DRAW_SUM][k] / fmax((double)c->draw_count, 1));
        columns[DN_UNCERTAINTY_LOWER_BOUND][k] = y[k] - half_width;
        columns[DN_UNCERTAINTY_UPPER_BOUND][k] = y[k] + half_width;
    }
    return DN_OK;
}

dn_status dn_compute_prediction_interval(const dn_model *model, const dn_traces *stimulus,
                                         const dn_solve_options *options,
                                         const dn_traces *predicted, dn_traces *uncertainty,
                                         size_t *member_count, dn_error *err) {
    const dn_instance_parameters *instance = options->simulation.instance_parameters;
    interval_context c = {model,
                          stimulus,
                          predicted,
                          uncertainty,
                          {options->simulation, .waveforms = options->waveforms},
                          instance ? instance->gain : 1};
    c.options.simulation.state_observer = NULL;
    DN_TRY(simulate_alternatives(&c, err));
    for (size_t t = 0; t < predicted->count; t++)
        DN_TRY(store_bounds(&c, t, err));
    *member_count = c.member_count + 1;
    return DN_OK;
}
