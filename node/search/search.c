/* search.c: the stages of the search: evolution, successive halving and the ensemble. */
#include "node/search/search.h"

#include "dynode/error.h"
#include "node/search/evolution.h"
#include "training/excitation.h"
#include "training/finalize.h"
#include "training/holdout.h"
#include "training/interpolated_traces.h"
#include "training/test_inputs.h"

#include <math.h>
#include <stdio.h>

enum {
    MAX_ROUND_ITERATIONS = 400,
    MIN_ROUND_ITERATIONS = 12,
    MAX_ROWS = 1500000,
    MAX_ROUND_CANDIDATES = 10,
    ENSEMBLE_SIZE = 5,
    SUBSAMPLE_SEGMENT_COUNT = 3, /* few and long, so that slow dynamics are still visible */
};
static const double INSTABILITY_PENALTY = 3;
static const dn_budget_schedule FULL_DATA_SCHEDULE = {0.5, 0.65, 0.75, 1},
                                SUBSAMPLED_SCHEDULE = {0.38, 0.52, 0.66, 0.74};

/* Keeps up to max_count candidates within `factor` of the best score, at least two, and always the
 * best state model, for simulators without delays. A small subsample may lack what tells the
 * families apart, so until they have seen the large one, the best of each stays too. */
static void prune_candidates(dn_search_state *s, size_t max_count, double factor) {

    size_t kept_count = 0;
    bool has_state_model = false;
    for (size_t i = 0; i < s->count; i++) {
        dn_candidate *c = &s->candidates[i];
        bool is_state_model = c->architecture.dynamics != DN_DYNAMICS_DELAY;
        s->candidates[kept_count] = *c;
        const bool is_untested = c->segments.items != s->large_subsample.items &&
                                 c->score < factor * s->candidates->score &&
                                 dn_is_best_of_family(s->candidates, kept_count);
        bool is_competitive =
            kept_count < max_count && (kept_count < 2 || c->score < factor * s->candidates->score);
        if (i > 0 && (!isfinite(c->score) ||
                      !(is_competitive || is_untested || (is_state_model && !has_state_model)))) {
            dn_candidate_free(c);
            continue;
        }
        has_state_model |= is_state_model;
        kept_count++;
    }
    s->count = kept_count;
}

/* The number of best candidates for which `cost` covers MIN_ROUND_ITERATIONS each. */
static size_t count_trainable_candidates(const dn_search_state *s, dn_segment_list segments,
                                         double cost) {
    const size_t sample_count = dn_count_samples(segments);
    size_t count = 0;
    for (; count < s->count && isfinite(s->candidates[count].score); count++) {
        const dn_model *model = s->candidates[count].model;
        cost -= MIN_ROUND_ITERATIONS *
                dn_estimate_iteration_cost(model, sample_count * model->timing.substep_count,
                                           sample_count);
        if (cost < 0)
            break;
    }
    return count < 2 ? 2 : count;
}

static dn_status run_round(dn_search_state *s, double fraction, dn_segment_list segments,
                           bool use_held_out, dn_error *err) {
    if (s->budget.is_interrupted)
        return DN_OK;
    const double cost = dn_get_remaining_cost(s, fraction);
    const size_t count = count_trainable_candidates(s, segments, cost);
    prune_candidates(s, count < MAX_ROUND_CANDIDATES ? count : MAX_ROUND_CANDIDATES,
                     DN_PRUNE_FACTOR);
    const dn_candidate_training_options options = {
        .segments = segments,
        .use_held_out = use_held_out,
        .synthetic_traces = use_held_out ? s->interpolated_traces : (dn_synthetic_traces){0},
        .max_iterations = MAX_ROUND_ITERATIONS,
        .max_cost = cost / (double)s->count};
    return dn_run_on_candidates(s, 0, dn_continue_training, options, err);
}

/* A model that leaves the trained range by ten times its width under random levels is a last
 * resort. */
static dn_status penalize_instability(dn_candidate *c, const dn_candidate_training_options *options,
                                      dn_error *err) {
    DN_SCOPED_ARENA(arena);
    dn_segment levels;
    DN_TRY(dn_create_random_input(options->data, &arena, &levels, err));
    double *outputs = DN_NEW(&arena, double, levels.trace.length);
    if (!outputs)
        return dn_fail_out_of_memory(err);
    const dn_moments *y = &options->data->output_moments[0];
    const double margin = 10 * (y->maximum - y->minimum);
    bool is_stable = isfinite(c->score) && dn_simulate_segment(c->model, &levels, c->initial_states,
                                                               outputs, NULL, NULL) == DN_OK;
    for (size_t k = 0; is_stable && k < levels.trace.length; k++)
        is_stable = fabs(outputs[k] * c->model->output_scalings[0].scale - y->mean) < margin;
    c->score *= is_stable ? 1 : INSTABILITY_PENALTY;
    return DN_OK;
}

static dn_status run_successive_halving(dn_search_state *s, dn_error *err) {
    DN_TRY(run_round(s, s->schedule.first_round, s->small_subsample, false, err));
    if (s->large_subsample.items != s->small_subsample.items)
        DN_TRY(run_round(s, s->schedule.second_round, s->large_subsample, false, err));
    prune_candidates(s, ENSEMBLE_SIZE, DN_PRUNE_FACTOR);
    DN_TRY(run_round(s, s->schedule.refitting, s->large_subsample, true, err));
    if (!s->budget.is_interrupted)
        DN_TRY(dn_run_on_candidates(s, 0, penalize_instability, (dn_candidate_training_options){0},
                                    err));
    prune_candidates(s, ENSEMBLE_SIZE, INFINITY);
    return isfinite(s->candidates->score)
               ? DN_OK
               : dn_fail(err, DN_ERR_DIVERGED,
                         "%s: every candidate model diverged; check the time axis and the units",
                         s->data->info.provenance.source_names);
}

/* Long data is now used in full, up to MAX_ROWS steps. */
static dn_status train_best_model(dn_search_state *s, dn_error *err) {
    if (s->budget.is_interrupted || s->large_subsample.items == s->data->segments.items)
        return DN_OK;
    dn_candidate_training_options options = {.use_held_out = true,
                                             .max_iterations = MAX_ROUND_ITERATIONS,
                                             .max_cost = dn_get_remaining_cost(s, 1)};
    options.segments =
        dn_subsample_segments(s->data, MAX_ROWS / s->candidates->model->timing.substep_count,
                              SUBSAMPLE_SEGMENT_COUNT, &s->arena);
    if (s->arena.failed)
        return dn_fail_out_of_memory(err);
    const size_t count = s->count;
    s->count = 1;
    dn_status status = dn_run_on_candidates(s, 0, dn_continue_training, options, err);
    s->count = count;
    return status;
}

/* Relaxation is selected only where it predicts better. Retention shows only in long rests. */
static dn_evidence get_retention_evidence(const dn_search_state *s, const dn_architecture *a) {
    const double MIN_REST_FRACTION = 0.5;
    if (s->options->volatility)
        return DN_EVIDENCE_USER;
    if (a->state_count == 0)
        return s->data->is_static || s->options->structure ? DN_EVIDENCE_ASSUMED : DN_EVIDENCE_DATA;
    return (a->is_volatile || dn_compute_rest_fraction(s->data) > MIN_REST_FRACTION)
               ? DN_EVIDENCE_DATA
               : DN_EVIDENCE_ASSUMED;
}

static dn_status finalize_ensemble(dn_search_state *s, dn_model **out, dn_error *err) {
    dn_trained_model *results = DN_NEW(&s->arena, dn_trained_model, s->count);
    if (!results)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < s->count; i++) {
        results[i] = dn_candidate_get_result(&s->candidates[i]);

        results[i].model->info.retention_evidence =
            get_retention_evidence(s, &s->candidates[i].architecture);
        results[i].planned_iteration_count += s->budget.is_interrupted;
        snprintf(results[i].hyperparameters, sizeof results[i].hyperparameters,
                 "penalty %.2g; ranked %zu of %zu candidates", s->candidates[i].regularization,
                 i + 1, s->report->candidate_count);
    }
    DN_TRY(dn_finalize_fit(s->data, results, s->count, err));
    for (size_t i = 0; i < s->count; i++, out = &(*out)->next_member)
        *out = dn_model_move(&s->candidates[i].model);
    return DN_OK;
}

static dn_status run_search(dn_search_state *s, dn_model **out, dn_error *err) {
    static const size_t subsample_sizes[] = {
        [DN_EFFORT_NORMAL] = 4500, [DN_EFFORT_QUICK] = 2000, [DN_EFFORT_HIGH] = 9000};
    s->candidates = DN_NEW(&s->arena, dn_candidate, DN_MAX_CANDIDATES);
    s->small_subsample = dn_subsample_segments(s->data, subsample_sizes[s->options->effort],
                                               SUBSAMPLE_SEGMENT_COUNT, &s->arena);
    s->large_subsample = dn_subsample_segments(s->data, 4 * subsample_sizes[s->options->effort],
                                               SUBSAMPLE_SEGMENT_COUNT, &s->arena);
    s->interpolated_traces = dn_interpolate_traces(s->data, s->large_subsample, &s->arena);
    if (s->arena.failed)
        return dn_fail_out_of_memory(err);
    s->schedule = s->large_subsample.items == s->data->segments.items ? FULL_DATA_SCHEDULE
                                                                      : SUBSAMPLED_SCHEDULE;
    DN_TRY(dn_evolve_population(s, err));
    DN_TRY(run_successive_halving(s, err));
    DN_TRY(train_best_model(s, err));
    dn_sort_candidates(
        s); /* changes the order only if the best model diverged on the complete data */
    return finalize_ensemble(s, out, err);
}

dn_status dn_search_architectures(const dn_training_data *data, const dn_fit_options *options,
                                  dn_model **out, dn_fit_report *report, dn_error *err) {
    dn_search_state s = {
        .data = data, .options = options, .best_screening_score = INFINITY, .report = report};
    const double fraction = options->budget_fraction > 0 ? options->budget_fraction : 1;
    dn_budget_init(&s.budget, options,
                   fraction * dn_get_cost_limit(options->effort, data->sample_count));
    const double start_time = omp_get_wtime();
    dn_status status = run_search(&s, out, err);
    report->optimizer_seconds = omp_get_wtime() - start_time;
    report->was_interrupted = s.budget.is_interrupted;
    for (size_t i = 0; i < s.count; i++)
        dn_candidate_free(&s.candidates[i]);
    dn_budget_free(&s.budget);
    dn_arena_free(&s.arena);
    return status;
}
