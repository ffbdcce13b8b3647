/* evolution.c: generations of candidates, which are screened briefly before the better ones are
 * trained. */
#include "node/search/evolution.h"

#include "node/search/search_space.h"

#include <math.h>

enum {
    GENERATION_SIZE = 8,   /* fixed, so that the result is independent of the thread count */
    STALL_GENERATIONS = 4, /* without a better model, after which evolution stops */
    SCREENING_ITERATIONS = 16,
    INITIAL_ITERATIONS = 35,
};
static const double LOW_NRMSE = 2e-3;
/* Over the best screening score: for any candidate, and for the best of its family. */
static const double MAX_SCREENING_RATIO = 2, MAX_FAMILY_RATIO = 4;

static bool is_neural_relaxation(const dn_architecture *a) {
    return a->dynamics == DN_DYNAMICS_CASCADE || a->dynamics == DN_DYNAMICS_COUPLED;
}

static bool are_same_family(const dn_architecture *a, const dn_architecture *b) {
    return a->readout == b->readout && a->has_retained_state == b->has_retained_state &&
           a->has_drift == b->has_drift && a->is_volatile == b->is_volatile &&
           (a->dynamics == b->dynamics || (is_neural_relaxation(a) && is_neural_relaxation(b)));
}

/* By held-out error. It may yet overcome the penalties of its structure. */
static const dn_candidate *find_min_error_candidate(const dn_candidate *candidates, size_t count) {
    const dn_candidate *best = candidates;
    for (const dn_candidate *c = candidates; c < candidates + count; c++)
        if (isfinite(c->score) && !c->is_resumed && c->errors.held_out < best->errors.held_out)
            best = c;
    return best;
}

/* Selects among the best few, within DN_PRUNE_FACTOR of the best score. A quarter of each
 * generation descends from the best of another family, which may only have been initialized badly,
 * and one child from the most accurate. */
static const dn_candidate *select_parent(const dn_search_state *s, size_t count,
                                         dn_random *random) {
    const dn_candidate *best = s->candidates;
    if (s->count == count + 1 && !best->is_resumed)
        return find_min_error_candidate(best, count);
    for (const dn_candidate *c = best; (s->count - count) % 4 == 0 && c < best + count; c++)
        if (!c->is_resumed && c->score < 8 * best->score &&
            !are_same_family(&c->architecture, &best->architecture))
            return c;
    size_t index = (size_t)(pow(dn_random_draw_uniform(random), 2) * fmin((double)count, 8));
    while (index > 0 && !(s->candidates[index].score < DN_PRUNE_FACTOR * s->candidates->score))
        index /= 2;
    if (s->candidates[index].is_resumed && count > 1)
        index = index ? index - 1 : 1;
    return &s->candidates[index];
}

static dn_status screen_candidates(dn_search_state *s, size_t first_index, dn_error *err) {
    const size_t count = s->count - first_index;
    const dn_candidate_training_options options = {
        .segments = s->small_subsample,
        .is_screening = true,
        .max_iterations = SCREENING_ITERATIONS,
        .max_cost = dn_get_remaining_cost(s, s->schedule.evolution) / (double)count};
    s->report->candidate_count += count;
    DN_TRY(dn_run_on_candidates(s, first_index, dn_continue_training, options, err));
    s->best_screening_score = fmin(s->best_screening_score, s->candidates[first_index].score);
    return DN_OK;
}

bool dn_is_best_of_family(const dn_candidate *candidates, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (are_same_family(&candidates[i].architecture, &candidates[index].architecture))
            return false;
    return true;
}

/* Discards the screened candidates from first_index on that lag behind, and trains the others. A
 * state model always remains, for simulators without delays. */
static dn_status promote_candidates(dn_search_state *s, size_t first_index, dn_error *err) {
    const size_t max_count = first_index + (s->count - first_index + 1) / 2;
    const dn_candidate *min_error_candidate =
        first_index == 0 ? find_min_error_candidate(s->candidates, s->count) : NULL;
    size_t kept_count = first_index;
    for (size_t i = first_index; i < s->count; i++) {
        dn_candidate *c = &s->candidates[i];
        s->candidates[kept_count] = *c;
        const double ratio = c->score / s->best_screening_score;
        const bool lacks_state_model =
            kept_count <= 1 && i > 0 && s->candidates->architecture.dynamics == DN_DYNAMICS_DELAY;
        if (kept_count == 0 || c->is_resumed || c == min_error_candidate ||
            (ratio < MAX_SCREENING_RATIO && kept_count < max_count) ||
            (dn_is_best_of_family(s->candidates, kept_count) &&
             (ratio < MAX_FAMILY_RATIO || lacks_state_model)))
            kept_count++;
        else
            dn_candidate_free(c);
    }
    s->count = kept_count;
    const double fraction = s->schedule.evolution;
    const dn_candidate_training_options options = {
        .segments = s->small_subsample,
        .max_iterations = INITIAL_ITERATIONS,
        .max_cost =
            fmax(dn_get_remaining_cost(s, fraction), fraction * s->budget.planned_cost / 3) /
            fmax((double)(kept_count - first_index), 4)};
    if (kept_count > first_index)
        DN_TRY(dn_run_on_candidates(s, first_index, dn_continue_training, options, err));
    dn_sort_candidates(s);
    return DN_OK;
}

/* The first two candidates differ only in input_interpolation, if both values are possible. A clear
 * difference in score eliminates half of the population. */
static dn_status screen_initial_population(dn_search_state *s, dn_error *err) {
    dn_candidate population[DN_MAX_INITIAL_CANDIDATES];
    const size_t count = dn_create_initial_population(s->data, s->options, population);
    for (; s->count < count && s->count < 2; s->count++)
        s->candidates[s->count] = population[s->count];
    DN_TRY(screen_candidates(s, 0, err));
    const size_t first_index = s->count;
    const dn_candidate *best = s->candidates, *second = best + first_index - 1;
    const bool is_interpolation_known =
        best->architecture.input_interpolation != second->architecture.input_interpolation &&
        2 * best->score < second->score;
    for (size_t i = first_index; i < count; i++)
        if (!is_interpolation_known || population[i].architecture.input_interpolation ==
                                           best->architecture.input_interpolation)
            s->candidates[s->count++] = population[i];
    if (s->options->resume_model)
        DN_TRY(dn_candidate_init_from_model(&s->candidates[s->count++], s->options->resume_model,
                                            err));
    if (s->count > first_index)
        DN_TRY(screen_candidates(s, first_index, err));
    dn_sort_candidates(s);
    return DN_OK;
}

dn_status dn_evolve_population(dn_search_state *s, dn_error *err) {
    static const size_t max_counts[] = {[DN_EFFORT_NORMAL] = 96,
                                        [DN_EFFORT_QUICK] = 24,
                                        [DN_EFFORT_HIGH] = DN_MAX_CANDIDATES - GENERATION_SIZE};
    const size_t max_count = max_counts[s->options->effort];
    const double fraction = s->schedule.evolution;
    dn_random random = dn_random_create_stream(s->options->seed, UINT64_MAX);
    DN_TRY(screen_initial_population(s, err));
    DN_TRY(promote_candidates(s, 0, err));
    double generation_cost = 0, best_score = s->candidates->score;
    for (int stall_count = 0;
         stall_count < STALL_GENERATIONS && s->report->candidate_count < max_count &&
         dn_get_remaining_cost(s, fraction) > generation_cost / 2 && !s->budget.is_interrupted;
         stall_count++) {
        /* At an error this low, longer training gains more than further candidates. */
        if (s->candidates->errors.held_out < LOW_NRMSE &&
            s->consumed_cost > 0.5 * fraction * s->budget.planned_cost)
            break;
        const size_t first_index = s->count;
        for (; s->count < first_index + GENERATION_SIZE; s->count++)
            s->candidates[s->count] = dn_mutate_candidate(
                s->data, s->options, select_parent(s, first_index, &random), &random);
        const double previous_cost = s->consumed_cost;
        DN_TRY(screen_candidates(s, first_index, err));
        DN_TRY(promote_candidates(s, first_index, err));
        generation_cost = s->consumed_cost - previous_cost;
        if (s->candidates->score < 0.97 * best_score) {
            best_score = s->candidates->score;
            stall_count = -1;
        }
    }
    return DN_OK;
}
