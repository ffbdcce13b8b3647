/* multistart.c: refines the given values, then generations of starts. Each generation takes its
 * starts from three islands: one around the best estimate so far, and one for each polarity. */
#include "physics/calibration/multistart.h"

#include "base/cpu.h"
#include "base/parallel.h"
#include "dynode/error.h"
#include "physics/calibration/evolution.h"

#include "physics/calibration/workspace.h"

#include <math.h>
#include <string.h>

enum { ISLAND_COUNT = 3, STARTS_PER_ISLAND = 6, START_COUNT = ISLAND_COUNT * STARTS_PER_ISLAND };
enum { FINAL_ITERATIONS = 60, FINE_SUBSTEP_COUNT = 4 };
/* A larger error is not mainly that of the time step. */
static const double MAX_STEP_LIMITED_NRMSE = 0.06;
static const struct {
    size_t start_count, max_iterations;
    double stall_tolerance;
} rounds[] = {{12, 10, 2e-2}, {4, 20, 4e-3}, {1, 40, 1e-3}};
/* Of the cost limit of the search, for one island. */
static const double ISLAND_COST_FRACTION = 0.3;
/* At normal effort, the search ends after STALL_GENERATIONS without a small gain. It may exceed its
 * cost limit by MAX_COST_FACTOR for ADVANCE_GENERATIONS after a large gain by evolution. */
static const double SMALL_GAIN_RATIO = 0.99, LARGE_GAIN_RATIO = 0.8;
static const double STALL_GENERATIONS = 6, MAX_COST_FACTOR = 3;
enum { ADVANCE_GENERATIONS = 4 };
/* The reversed polarity is preferred only if it divides the error by more than this. */
static const double REVERSAL_PENALTY = 1.01;

typedef struct {
    const dn_calibration_problem *problem;
    const dn_multistart_options *options;
    dn_parameter_estimate *estimates; /* [START_COUNT] */
    dn_parameter_estimate *best;
    size_t count, state_capacity;
    double cost;
    dn_random random;
    dn_refinement_options refinement; /* of the current round */
    dn_workspace_cache *caches;       /* [worker_count] */
    size_t worker_count;
    dn_start_distribution distribution; /* initialised for the first generation */
    dn_island_options islands[ISLAND_COUNT];
} start_population;

bool dn_is_search_complete(const dn_calibration_problem *problem,
                           const dn_parameter_estimate *best) {
    return !problem->is_search_exhaustive && dn_is_at_noise_floor(best);
}

static double compute_score(const dn_parameter_estimate *estimate) {
    const double error = estimate->errors.training;
    return isnan(error) ? INFINITY : error * (estimate->config.is_reversed ? REVERSAL_PENALTY : 1);
}

static int compare_scores(const void *left, const void *right) {
    const dn_parameter_estimate *a = left, *b = right;
    if (compute_score(a) != compute_score(b))
        return compute_score(a) < compute_score(b) ? -1 : 1;
    return (a->initial_states > b->initial_states) - (a->initial_states < b->initial_states);
}

static void copy_estimate(const start_population *population, const dn_parameter_estimate *source,
                          dn_parameter_estimate *target) {
    double *initial_states = target->initial_states;
    *target = *source;
    target->initial_states =
        memcpy(initial_states, source->initial_states, population->state_capacity * sizeof(double));
}

static void add_start(start_population *population, const dn_physics_config *config,
                      dn_input_interpolation input_interpolation) {
    dn_parameter_estimate *estimate = &population->estimates[population->count++];
    *estimate = (dn_parameter_estimate){*config, input_interpolation, .substep_count = 1,
                                        .initial_states = estimate->initial_states};
    double *resistance = &estimate->config.values[config->parameter_count];
    if (population->options->adds_resistor && *resistance == 0)
        *resistance = dn_draw_series_resistance(population->problem, &population->random);
}

/* Each worker takes a fixed subset of the starts, so the result does not depend on scheduling. */
static dn_status process_starts(void *context, size_t worker_index, dn_error *err) {
    const start_population *population = context;
    dn_refinement_options options = population->refinement;
    options.cache = &population->caches[worker_index];
    omp_set_num_threads(1); /* for the matrix library; applies only inside the parallel loop */
    for (size_t i = worker_index; i < population->count; i += population->worker_count) {
        dn_parameter_estimate *estimate = &population->estimates[i];
        if (isfinite(estimate->errors.training))
            DN_TRY(dn_refine_estimate(population->problem, estimate, &options, err));
    }
    return DN_OK;
}

/* Sorts the estimates, and moves their costs to the population. */
static void rank_estimates(start_population *population) {
    for (size_t i = 0; i < population->count; i++) {
        population->cost += population->estimates[i].cost;
        population->estimates[i].cost = 0;
    }
    qsort(population->estimates, population->count, sizeof(dn_parameter_estimate), compare_scores);
}

/* Divides the step of `estimate` for as long as its error is an artefact of that step. */
static dn_status verify_step(start_population *population, dn_parameter_estimate *estimate,
                             dn_error *err) {
    dn_refinement_options options = population->refinement;
    options.cache = population->caches;
    options.max_iterations = 0;
    for (dn_parameter_estimate finer = *estimate;
         !dn_is_at_noise_floor(estimate) && dn_divide_search_step(&finer); *estimate = finer) {
        DN_TRY(dn_refine_estimate(population->problem, &finer, &options, err));
        if (!dn_is_step_dependent(estimate->errors.training, finer.errors.training))
            break;
    }
    return DN_OK;
}

/* Refines the starts, sorts them, and updates the best. */
static dn_status run_round(start_population *population, size_t max_iterations,
                           double stall_tolerance, dn_error *err) {
    population->refinement = (dn_refinement_options){population->options->segments, max_iterations,
                                                     stall_tolerance, .thread_count = 1};
    DN_TRY(dn_run_parallel(process_starts, population, population->worker_count,
                           (int)population->worker_count, err));
    rank_estimates(population);

    for (dn_parameter_estimate *estimate = population->estimates;
         estimate < population->estimates + population->count &&
         compute_score(estimate) < compute_score(population->best);
         estimate++) {
        DN_TRY(verify_step(population, estimate, err));
        if (compute_score(estimate) < compute_score(population->best))
            copy_estimate(population, estimate, population->best);
    }

    return DN_OK;
}

/* Refines the best estimate, a copy with the other input interpolation, and one with substeps.
 * These can be compared only once the parameters are approximately correct. One step per sample
 * resolves a steep ramp poorly, which favours held inputs and keeps a good fit above the noise
 * floor. */
static dn_status refine_best(start_population *population, size_t max_iterations,
                             double stall_tolerance, dn_error *err) {
    const dn_parameter_estimate *best = population->best;
    if (!isfinite(best->errors.training))
        return DN_OK;
    copy_estimate(population, best, population->estimates);
    population->count = 1;
    if (best->config.state_count == 0 || dn_is_search_complete(population->problem, best))
        return run_round(population, max_iterations, stall_tolerance, err);
    const dn_input_interpolation requested =
        population->problem->budget->options->input_interpolation;
    const bool is_held = best->input_interpolation == DN_INTERPOLATION_HOLD;
    if (!requested)
        add_start(population, &best->config,
                  is_held ? DN_INTERPOLATION_LINEAR : DN_INTERPOLATION_HOLD);
    if (best->substep_count == 1 && (is_held || best->errors.training < MAX_STEP_LIMITED_NRMSE)) {
        dn_parameter_estimate *finer = &population->estimates[population->count++];
        copy_estimate(population, best, finer);
        finer->input_interpolation = requested ? requested : DN_INTERPOLATION_LINEAR;
        finer->substep_count = FINE_SUBSTEP_COUNT;
    }
    return run_round(population, max_iterations, stall_tolerance, err);
}

static dn_status evolve_island(void *context, size_t index, dn_error *err) {
    const start_population *population = context;
    return dn_evolve_island(&population->islands[index],
                            population->estimates + index * STARTS_PER_ISLAND, STARTS_PER_ISLAND,
                            err);
}

static dn_status run_generation(start_population *population, double island_cost_limit,
                                dn_error *err) {
    const dn_parameter_estimate *best = population->best;
    const dn_physics_config *config = &best->config;
    const bool tries_reversal = !config->is_polarity_specified &&
                                !config->definition->is_symmetric &&
                                config->definition->terminals != DN_SIGNAL_BLOCK;
    if (!population->distribution.device)
        DN_TRY(dn_start_distribution_init(&population->distribution, population->problem,
                                          population->options->adds_resistor, &population->random,
                                          err));
    for (size_t i = 0; i < ISLAND_COUNT; i++)
        population->islands[i] = (dn_island_options){
            &population->distribution,
            population->options->segments,
            best,
            .is_local = i == 0 && isfinite(best->errors.training),
            .is_reversed = config->is_reversed != (i == ISLAND_COUNT - 1 && tries_reversal),
            .cost_limit = island_cost_limit,
            .random = {dn_random_draw_bits(&population->random)}};
    DN_TRY(dn_run_parallel(evolve_island, population, ISLAND_COUNT, (int)population->worker_count,
                           err));
    population->count = START_COUNT;
    rank_estimates(population);
    for (size_t i = 0;
         i < DN_ARRAY_LENGTH(rounds) && !dn_is_search_complete(population->problem, best); i++) {
        population->count = rounds[i].start_count;
        DN_TRY(run_round(population, rounds[i].max_iterations, rounds[i].stall_tolerance, err));
    }

    return DN_OK;
}

/* The number of generations since the score last fell by a given ratio. */
typedef struct {
    double ratio, score;
    size_t generation_count;
} stall_counter;

static void update_stall_counter(stall_counter *counter, double score) {
    counter->generation_count++;
    if (score < counter->ratio * counter->score)
        *counter = (stall_counter){counter->ratio, .score = score};
}

static dn_status run_search(start_population *population, const dn_physics_config *given,
                            dn_error *err) {
    const dn_calibration_problem *problem = population->problem;
    const double cost_limit = population->options->cost_limit;
    const dn_parameter_estimate *best = population->best;
    while (
        population->count <
        (population->options->adds_resistor && given->values[given->parameter_count] == 0 ? 3 : 1))
        add_start(population, given, best->input_interpolation);
    DN_TRY(run_round(population, rounds[2].max_iterations, rounds[1].stall_tolerance, err));
    stall_counter small_gain = {SMALL_GAIN_RATIO, .score = INFINITY},
                  large_gain = {LARGE_GAIN_RATIO, .score = INFINITY};
    for (size_t generation = 0; !dn_is_search_complete(problem, best); generation++) {
        if (compute_score(best) < large_gain.ratio * large_gain.score)
            DN_TRY(
                refine_best(population, rounds[1].max_iterations, rounds[1].stall_tolerance, err));
        update_stall_counter(&small_gain, compute_score(best));
        update_stall_counter(&large_gain, compute_score(best));
        const bool is_advancing = large_gain.generation_count + 1 < generation &&
                                  large_gain.generation_count < ADVANCE_GENERATIONS;
        const bool is_exhausted =
            population->cost >= cost_limit * (is_advancing ? MAX_COST_FACTOR : 1) ||
            (double)small_gain.generation_count >= STALL_GENERATIONS * sqrt(problem->effort_factor);
        if (dn_is_search_complete(problem, best) || problem->budget->is_interrupted ||
            (generation > 0 && is_exhausted))
            break;
        /* Every other generation only screens its starts, which suits smooth equations. */
        DN_TRY(run_generation(population, generation % 2 ? ISLAND_COST_FRACTION * cost_limit : 0,
                              err));
    }
    return refine_best(population,
                       dn_is_search_complete(population->problem, best) ? 5 : FINAL_ITERATIONS,
                       3e-4, err);
}

dn_status dn_run_multistart(const dn_calibration_problem *problem,
                            const dn_multistart_options *options, dn_arena *arena,
                            dn_parameter_estimate *best, dn_error *err) {
    const dn_fit_options *fit = problem->budget->options;
    const dn_parameter_estimate *previous = options->previous;
    const dn_physics_config *given = previous ? &previous->config : &problem->initial_config;
    start_population population = {
        problem,
        options,
        DN_NEW(arena, dn_parameter_estimate, START_COUNT),
        best,
        .state_capacity = options->segments.count * (given->state_count + 1),
        .random = dn_random_create_stream(fit->seed,
                                          options->adds_resistor + 2U * problem->uses_held_out)};
    population.worker_count =
        (size_t)fmin(dn_get_thread_count(fit->thread_count), (double)rounds[0].start_count);
    population.caches = DN_NEW(arena, dn_workspace_cache, population.worker_count);
    double *states = DN_NEW(arena, double, (START_COUNT + 1) * population.state_capacity);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < START_COUNT; i++)
        population.estimates[i].initial_states = states + (i + 1) * population.state_capacity;
    *best = (dn_parameter_estimate){*given,
                                    previous                   ? previous->input_interpolation
                                    : fit->input_interpolation ? fit->input_interpolation
                                                               : DN_INTERPOLATION_LINEAR,
                                    .initial_states = states, .errors.training = INFINITY};

    const dn_status status = run_search(&population, given, err);
    for (size_t i = 0; i < population.worker_count; i++)
        dn_workspace_cache_free(&population.caches[i]);
    best->cost = population.cost;
    dn_model_destroy(population.distribution.device);
    return status;
}
