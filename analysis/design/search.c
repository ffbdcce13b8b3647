/* search.c: an evolution strategy on the Bayesian I-optimality criterion.
 *
 * With basis responses B to a waveform, the weights have the posterior covariance
 * S = (P + B B' / noise^2)^-1, and the mean variance under the targets is trace(T S). */
#include "analysis/design/search.h"

#include "analysis/triangle_sweep.h"
#include "base/parallel.h"
#include "datasets/sampling.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { LANE_COUNT = 16, MIN_GENERATIONS = 4, MAX_GENERATIONS = 60, RANDOM_GENERATIONS = 3 };
enum { MAX_TARGET_TRACES = 16, MAX_TARGET_SAMPLES = 200000, MAX_TARGET_OBSERVATIONS = 2000 };
/* In samples times lanes times parameters, each model counting STEP_OVERHEAD parameters more. */
static const double COST_BUDGET = 2.5e9, STEP_OVERHEAD = 100, MAX_STEP_FACTOR = 5;
/* Residuals are correlated over several samples, so a sample informs less than its noise suggests.
 */
static const double NOISE_FACTOR = 3, MIN_NOISE = 0.005;

typedef struct {
    const dn_design_basis *basis;
    const dn_waveform_limits *limits;
    dn_basis_stimulus stimulus; /* of the candidates */
    double *levels, *responses;
    double noise_precision;
    /* [size][size], of which only the lower triangles are used: P, T, and S for each lane. */
    double *prior_precision, *target_moments, *covariances;
    dn_design_candidate *candidates; /* [LANE_COUNT] */
    double variances[LANE_COUNT];
} design_search;

/* Adds `factor` times B B' of one lane's responses to `matrix`. */
static void add_gram_matrix(const dn_design_basis *basis, const dn_basis_stimulus *stimulus,
                            const double *responses, size_t lane, double factor, double *matrix) {
    const size_t count = dn_count_observations(stimulus);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, (int)basis->size, (int)count, factor,
                responses + lane * (basis->size + 1) * count, (int)count, 1, matrix,
                (int)basis->size);
}

/* Adds `weight` times the mean of b b' over the samples of `trace`, up to `max_length`. */
static dn_status add_trace_moments(const dn_design_basis *basis, dn_trace trace, size_t max_length,
                                   double weight, double *matrix, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    trace.length = trace.length < max_length ? trace.length : max_length;
    DN_TRY(dn_interpolate_missing_inputs(&trace, &basis->best->info.signals, &arena, err));
    const dn_basis_stimulus stimulus = {1,
                                        trace.length,
                                        trace.time,
                                        trace.inputs[0],
                                        trace.inputs,
                                        trace.length / MAX_TARGET_OBSERVATIONS + 1};
    const size_t count = dn_count_observations(&stimulus);
    double *responses = DN_NEW(&arena, double, (basis->size + 1) * count);
    if (!responses)
        return dn_fail_out_of_memory(err);
    DN_TRY(dn_compute_basis_responses(basis, &stimulus, responses, err));
    add_gram_matrix(basis, &stimulus, responses, 0, weight / (double)count, matrix);
    return DN_OK;
}

/* The model file does not hold the training data, so a sweep at their speed stands for them. It
 * constrains only the discrepancy: the models were fitted to those data already. */
static dn_status compute_prior_precision(design_search *s, dn_error *err) {
    const dn_design_basis *basis = s->basis;
    const dn_input_info range = dn_get_probe_range(basis->best, 0);
    DN_SCOPED_TRACES(sweep);
    if (range.maximum > range.minimum) {
        DN_TRY(dn_append_triangle_sweep(basis->best, range, dn_get_sweep_period(basis->best),
                                        &sweep, err));
        DN_TRY(add_trace_moments(basis, *sweep.traces, DN_SWEEP_CYCLE_LENGTH + 1,
                                 DN_SWEEP_CYCLE_LENGTH * s->noise_precision, s->prior_precision,
                                 err));
    }
    for (size_t i = 0; i < basis->size; i++) {
        memset(s->prior_precision + i * basis->size, 0, basis->model_count * sizeof(double));
        s->prior_precision[i * basis->size + i] += 1;
    }
    return DN_OK;
}

static dn_status simulate_candidates(design_search *s, dn_error *err) {
    for (size_t lane = 0; lane < LANE_COUNT; lane++)
        dn_render_design_candidate(s->limits, &s->candidates[lane], s->levels + lane, LANE_COUNT);
    return dn_compute_basis_responses(s->basis, &s->stimulus, s->responses, err);
}

static dn_status compute_target_moments(design_search *s, dn_random *random, dn_error *err) {
    enum { BATCH_COUNT = 2 };
    const dn_traces *target = s->basis->options->target;
    if (target) {
        const size_t count = target->count < MAX_TARGET_TRACES ? target->count : MAX_TARGET_TRACES;
        for (size_t t = 0; t < count; t++)
            DN_TRY(add_trace_moments(s->basis, target->traces[t * target->count / count],
                                     MAX_TARGET_SAMPLES / count, 1 / (double)count,
                                     s->target_moments, err));
    }
    for (size_t batch = 0; !target && batch < BATCH_COUNT; batch++) {
        for (size_t lane = 0; lane < LANE_COUNT; lane++)
            dn_draw_design_candidate(s->limits, random, &s->candidates[lane]);
        DN_TRY(simulate_candidates(s, err));
        for (size_t lane = 0; lane < LANE_COUNT; lane++)
            add_gram_matrix(s->basis, &s->stimulus, s->responses, lane,
                            1 / (double)(s->limits->length * BATCH_COUNT * LANE_COUNT),
                            s->target_moments);
    }
    return DN_OK;
}

/* Inverts in place. The row-major lower triangle is LAPACK's upper one. */
static bool invert_precision(double *matrix, size_t size) {
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)size, matrix, (int)size) == 0 &&
           LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', (int)size, matrix, (int)size) == 0;
}

/* trace(T S) over the basis responses from `first` to before `end`. */
static double compute_target_variance(const design_search *s, const double *covariance,
                                      size_t first, size_t end) {
    double variance = 0;
    for (size_t i = first; i < end; i++)
        for (size_t j = first, row = i * s->basis->size; j <= i; j++)
            variance += (i == j ? 1 : 2) * s->target_moments[row + j] * covariance[row + j];
    return variance;
}

static dn_status score_candidate(void *context, size_t lane, dn_error *err) {
    (void)err;
    design_search *s = context;
    const size_t size = s->basis->size;
    double *matrix = memcpy(s->covariances + lane * size * size, s->prior_precision,
                            size * size * sizeof(double));
    add_gram_matrix(s->basis, &s->stimulus, s->responses, lane, s->noise_precision, matrix);
    s->variances[lane] =
        invert_precision(matrix, size) ? compute_target_variance(s, matrix, 0, size) : INFINITY;
    return DN_OK;
}

static void store_spreads(const design_search *s, const double *covariance, bool is_after,
                          dn_design *design) {
    const size_t *ends = s->basis->question_ends;
    for (size_t q = 0; q <= DN_QUESTION_COUNT; q++) {
        const bool is_total = q == DN_QUESTION_COUNT;
        dn_design_spread *spread = is_total ? &design->total : &design->spreads[q];
        const double variance =
            compute_target_variance(s, covariance, is_total || q == 0 ? 0 : ends[q - 1],
                                    is_total ? s->basis->size : ends[q]);
        *(is_after ? &spread->after : &spread->before) =
            s->basis->output_scale * sqrt(fmax(variance, 0));
    }
}

static size_t select_generation_count(const design_search *s) {
    double cost = DN_DISCREPANCY_COUNT * STEP_OVERHEAD / 10;
    for (size_t i = 0; i < s->basis->model_count; i++)
        cost += (double)s->basis->models[i].model->info.parameter_count + STEP_OVERHEAD;
    /* An interval far longer than those of training needs several error-controlled steps. */
    const double interval_ratio =
        (s->stimulus.time[1] - s->stimulus.time[0]) / s->basis->best->info.max_sample_interval;
    cost *= fmin(fmax(sqrt(interval_ratio), 1), MAX_STEP_FACTOR);
    return (size_t)fmin(
        fmax(COST_BUDGET / (cost * (double)(s->limits->length * LANE_COUNT)), MIN_GENERATIONS),
        MAX_GENERATIONS);
}

static dn_status run_generations(design_search *s, dn_random *random, dn_design_candidate *best,
                                 dn_design *design, dn_error *err) {
    const dn_design_options *options = s->basis->options;
    const size_t generation_count = select_generation_count(s), size = s->basis->size;
    double best_variance = INFINITY;
    for (size_t generation = 0; generation < generation_count && !design->was_interrupted;
         generation++) {
        for (size_t lane = 0; lane < LANE_COUNT; lane++) {
            if (generation < RANDOM_GENERATIONS || isinf(best_variance)) {
                dn_draw_design_candidate(s->limits, random, &s->candidates[lane]);
                continue;
            }
            s->candidates[lane] = *best;
            for (size_t i = 0; i <= lane % 3; i++)
                dn_mutate_design_candidate(s->limits, random, &s->candidates[lane]);
        }
        DN_TRY(simulate_candidates(s, err));
        DN_TRY(dn_run_parallel(score_candidate, s, LANE_COUNT, options->thread_count, err));
        for (size_t lane = 0; lane < LANE_COUNT; lane++)
            if (s->variances[lane] < best_variance) {
                best_variance = s->variances[lane];
                *best = s->candidates[lane];
                store_spreads(s, s->covariances + lane * size * size, true, design);
            }
        design->was_interrupted = !dn_update_progress(
            &options->progress, (double)(generation + 1) / (double)generation_count, NAN);
    }
    return isfinite(best_variance)
               ? DN_OK
               : dn_fail(err, DN_ERR_DIVERGED,
                         "the model diverges between options.min_input=%g and options.max_input=%g",
                         options->min_input, options->max_input);
}

dn_status dn_search_designs(const dn_design_basis *basis, const dn_waveform_limits *limits,
                            const double *time, double *levels, dn_design *design, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    const size_t matrix_size = basis->size * basis->size;
    const double noise =
        NOISE_FACTOR *
        fmax(basis->best->info.outputs[0].residual_rms / basis->output_scale, MIN_NOISE);
    design_search s = {basis,
                       limits,
                       .levels = DN_NEW(&arena, double, limits->length *LANE_COUNT),
                       .responses =
                           DN_NEW(&arena, double, (basis->size + 1) * limits->length * LANE_COUNT),
                       .noise_precision = 1 / (noise * noise),
                       .prior_precision = DN_NEW(&arena, double, matrix_size),
                       .target_moments = DN_NEW(&arena, double, matrix_size),
                       .covariances = DN_NEW(&arena, double, matrix_size *LANE_COUNT),
                       .candidates = DN_NEW(&arena, dn_design_candidate, LANE_COUNT)};
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    s.stimulus = (dn_basis_stimulus){LANE_COUNT, limits->length, time, s.levels, .stride = 1};
    dn_random random = dn_random_create_stream(basis->options->seed, 1);
    DN_TRY(compute_prior_precision(&s, err));
    DN_TRY(compute_target_moments(&s, &random, err));
    memcpy(s.covariances, s.prior_precision, matrix_size * sizeof(double));
    if (invert_precision(s.covariances, basis->size))
        store_spreads(&s, s.covariances, false, design);
    dn_design_candidate best;
    DN_TRY(run_generations(&s, &random, &best, design, err));
    dn_render_design_candidate(limits, &best, levels, 1);
    return DN_OK;
}
