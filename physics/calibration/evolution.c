/* evolution.c: differential evolution (current-to-pbest/1/bin) of the logarithms of the parameters.
 * The scale of output 0 is not evolved, since each rollout gives its least-squares value. */
#include "physics/calibration/evolution.h"

#include "dynode/error.h"
#include "physics/calibration/batch_rollout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MEMBER_COUNT = 32, ELITE_COUNT = 6, DRAW_COUNT = 96, EPOCH_GENERATION_COUNT = 20 };
enum { MIN_GENERATION_COUNT = 80 }; /* an island that cannot afford these only screens */
enum { RESULT_STRIDE = 3 };         /* in rank; the very best starts are too similar */
/* An epoch must lower the mean fitness of the better half by more than this. */
static const double STALL_TOLERANCE = 0.02;
/* A set that never switches scores as well as a resistor, but its rates have no effect. The
 * screening adds the first to its NRMSE, and the evolution multiplies that by the second. */
static const double INACTIVITY_OFFSET = 0.5, INACTIVITY_FACTOR = 1.5;

typedef struct {
    const dn_calibration_problem *problem;
    const dn_island_options *options;
    dn_parameter_estimate structure;
    dn_batch_rollout *batch, *finer_batch; /* the second is compiled on first use */
    dn_parameter_set *members, *trials;    /* [DRAW_COUNT], of which `trials` is the second part */
    size_t parameter_count, state_value_count;
    bool fits_gain;
    double cost;
    dn_random random;
} island;

static void copy_set(const island *s, const dn_parameter_set *source, dn_parameter_set *target) {
    memcpy(target->values, source->values, s->parameter_count * sizeof(double));
    memcpy(target->initial_states, source->initial_states, s->state_value_count * sizeof(double));
}

/* The first local start is the best estimate itself. */
static dn_status draw_start(island *s, size_t index, dn_error *err) {
    const dn_parameter_estimate *best = s->options->best;
    dn_parameter_set *set = &s->members[index];
    dn_physics_config config = best->config;
    if (!s->options->is_local)
        DN_TRY(dn_draw_global_start(s->options->distribution, &s->random, &config, err));
    else if (index > 0)
        config = dn_draw_local_start(s->problem, &best->config, &s->random);
    memcpy(set->values, config.values, sizeof config.values);
    for (size_t k = 0; k < s->state_value_count; k++) {
        const size_t i = k % s->batch->model->info.state_count;
        set->initial_states[k] = s->options->is_local ? best->initial_states[k]
                                 : i < config.state_count
                                     ? dn_physics_config_get_initial_state(&config, i)
                                     : 0;
    }
    return DN_OK;
}

/* Scales the free parameters so that they multiply output 0 by `gain`. Returns whether they are
 * then valid. */
static bool apply_gain(const island *s, double gain, double *values) {
    dn_physics_config config = s->structure.config;
    for (size_t i = 0; i < s->parameter_count; i++) {
        const dn_parameter_definition *parameter = dn_physics_config_get_parameter(&config, i);
        const double exponent = parameter->scaling_exponents.output;
        const bool changes_sign = gain < 0 && parameter->sign == DN_SIGN_ANY && exponent == 1;
        if (!s->problem->is_fixed[i] && exponent != 0)
            values[i] *= (changes_sign ? -1 : 1) * pow(fabs(gain), exponent);
        config.values[i] = values[i];
    }
    return (gain > 0 || config.definition->terminals != DN_TWO_TERMINAL) &&
           dn_physics_config_validate(&config, NULL) == DN_OK;
}

static void score_sets(island *s, dn_parameter_set *sets, size_t count) {
    dn_batch_rollout_score(s->batch, sets, count, s->fits_gain);
    for (dn_parameter_set *set = sets; set < sets + count; set++) {
        if (isfinite(set->error) && !apply_gain(s, set->gain, set->values))
            set->error = INFINITY;
        const double fitness =
            log(set->error * (set->has_reversible_state ? 1 : INACTIVITY_FACTOR)) +
            dn_compute_range_penalty(s->options->distribution, set->values);
        set->fitness = isnan(fitness) ? INFINITY : fitness;
    }
    s->cost += (double)count * s->batch->cost;
}

static int compare_fitness(const void *left, const void *right) {
    const dn_parameter_set *a = left, *b = right;
    if (a->fitness != b->fitness)
        return a->fitness < b->fitness ? -1 : 1;
    return (a->initial_states > b->initial_states) - (a->initial_states < b->initial_states);
}

static void sort_members(island *s, size_t count) {
    qsort(s->members, count, sizeof *s->members, compare_fitness);
}

/* A new resistor would saturate a start that conducts too well, so its gain is found without. */
static dn_status screen_starts(island *s, dn_error *err) {
    for (size_t i = 0; i < DRAW_COUNT; i++)
        DN_TRY(draw_start(s, i, err));
    score_sets(s, s->members, DRAW_COUNT);
    for (dn_parameter_set *set = s->members; set < s->members + DRAW_COUNT; set++) {
        set->fitness = set->error + (set->has_reversible_state ? 0 : INACTIVITY_OFFSET);
        if (s->options->distribution->adds_resistor && !s->options->is_local)
            set->values[s->structure.config.parameter_count] =
                dn_draw_series_resistance(s->problem, &s->random);
    }
    sort_members(s, DRAW_COUNT);
    return DN_OK;
}

static void copy_best_to_trials(island *s) {
    for (size_t i = 0; i < DN_BATCH_LANE_COUNT; i++)
        copy_set(s, s->members, &s->trials[i]);
}

/* A fixed parameter can keep the scaling exponents from giving the gain exactly. */
static bool is_gain_exact(island *s) {
    copy_best_to_trials(s);
    apply_gain(s, 2, s->trials[1].values);
    dn_batch_rollout_score(s->batch, s->trials, DN_BATCH_LANE_COUNT, true);
    return fabs(s->trials[0].gain / s->trials[1].gain - 2) < 1e-3;
}

/* Evolution exploits the discretisation error of a fast rate, so the step is divided as soon as the
 * best member's error depends on it. */
static dn_status adapt_step(island *s, dn_error *err) {
    dn_parameter_estimate finer = s->structure;
    if (!dn_divide_search_step(&finer))
        return DN_OK;
    if (!s->finer_batch->model)
        DN_TRY(
            dn_batch_rollout_init(s->finer_batch, s->problem, &finer, s->options->segments, err));
    copy_best_to_trials(s);
    dn_batch_rollout_score(s->finer_batch, s->trials, DN_BATCH_LANE_COUNT, s->fits_gain);
    s->cost += DN_BATCH_LANE_COUNT * s->finer_batch->cost;
    if (!dn_is_step_dependent(s->members->error, s->trials->error))
        return DN_OK;
    s->structure = finer;
    dn_batch_rollout_free(s->batch);
    *s->batch = *s->finer_batch;
    *s->finer_batch = (dn_batch_rollout){0};
    score_sets(s, s->members, MEMBER_COUNT);
    sort_members(s, MEMBER_COUNT);
    return DN_OK;
}

/* x + factor * (elite - x + first - second), in the logarithm for a parameter of constant sign.
 * Correlated parameters must move together, so three trials in four change every parameter. */
static void create_trial(island *s, const dn_parameter_set *parent, dn_parameter_set *trial) {
    dn_random *random = &s->random;
    const size_t index = dn_random_draw_index(random, MEMBER_COUNT),
                 offset = 1 + dn_random_draw_index(random, MEMBER_COUNT - 1);
    const double *elite = s->members[dn_random_draw_index(random, ELITE_COUNT)].values,
                 *first = s->members[index].values,
                 *second = s->members[(index + offset) % MEMBER_COUNT].values;
    const double factor = 0.4 + 0.6 * dn_random_draw_uniform(random),
                 crossover_probability = dn_random_draw_index(random, 4) > 0 ? 1 : 0.4;
    copy_set(s, parent, trial);
    for (size_t i = 0; i < s->parameter_count; i++) {
        double *x = &trial->values[i];
        if (s->problem->is_fixed[i] || dn_random_draw_uniform(random) >= crossover_probability)
            continue;
        if (dn_physics_config_get_parameter(&s->structure.config, i)->sign == DN_SIGN_ANY)
            *x += factor * (elite[i] - *x + first[i] - second[i]);
        else
            *x *= pow(elite[i] / *x * (first[i] / second[i]), factor);
    }
}

/* Returns false once the cost limit is reached or the calibration is cancelled. */
static bool evolve_generation(island *s) {
    for (size_t i = 0; i < MEMBER_COUNT; i++)
        create_trial(s, &s->members[i], &s->trials[i]);
    score_sets(s, s->trials, MEMBER_COUNT);
    for (size_t i = 0; i < MEMBER_COUNT; i++)
        if (s->trials[i].fitness <= s->members[i].fitness) {
            const dn_parameter_set replaced = s->members[i];
            s->members[i] = s->trials[i];
            s->trials[i] = replaced;
        }
    sort_members(s, MEMBER_COUNT);
    return dn_budget_consume(s->problem->budget, MEMBER_COUNT * s->batch->cost, NAN) &&
           s->cost < s->options->cost_limit;
}

static double compute_better_half_fitness(const island *s) {
    double sum = 0;
    for (size_t i = 0; i < MEMBER_COUNT / 2; i++)
        sum += s->members[i].fitness;
    return 2 * sum / MEMBER_COUNT;
}

static dn_status evolve_members(island *s, dn_error *err) {
    s->fits_gain = is_gain_exact(s);
    score_sets(s, s->members, MEMBER_COUNT);
    sort_members(s, MEMBER_COUNT);
    for (bool is_improving = true; is_improving;) {
        const double previous_fitness = compute_better_half_fitness(s);
        const int substep_count = s->structure.substep_count;
        for (size_t i = 0; i < EPOCH_GENERATION_COUNT; i++)
            if (!evolve_generation(s))
                return DN_OK;
        is_improving = previous_fitness - compute_better_half_fitness(s) > STALL_TOLERANCE;
        DN_TRY(adapt_step(s, err));
        is_improving |= s->structure.substep_count > substep_count;
    }
    return DN_OK;
}

static void store_result(const island *s, const dn_parameter_set *set, double error,
                         dn_parameter_estimate *result) {
    double *initial_states = result->initial_states;
    *result = s->structure;
    memcpy(result->config.values, set->values, s->parameter_count * sizeof(double));
    result->segments = s->options->segments;
    result->initial_states =
        memcpy(initial_states, set->initial_states, s->state_value_count * sizeof(double));
    result->errors.training = error;
}

dn_status dn_evolve_island(const dn_island_options *options, dn_parameter_estimate *results,
                           size_t result_count, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    DN_SCOPED_BATCH_ROLLOUT(batch);
    DN_SCOPED_BATCH_ROLLOUT(finer_batch);
    const dn_calibration_problem *problem = options->distribution->problem;
    island s = {problem,
                options,
                {options->best->config, options->best->input_interpolation, .substep_count = 1},
                &batch,
                &finer_batch,
                .fits_gain = true,
                .random = options->random};
    s.structure.config.is_reversed = options->is_reversed;
    if (options->distribution->adds_resistor)
        s.structure.config.values[s.structure.config.parameter_count] = 1; /* any value above 0 */
    DN_TRY(dn_batch_rollout_init(&batch, problem, &s.structure, options->segments, err));
    s.parameter_count = batch.model->info.parameter_count;
    s.state_value_count = options->segments.count * batch.model->info.state_count;
    s.members = DN_NEW(&arena, dn_parameter_set, DRAW_COUNT);
    double *states = DN_NEW(&arena, double, (s.state_value_count + 1) * DRAW_COUNT);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < DRAW_COUNT; i++)
        s.members[i].initial_states = states + i * (s.state_value_count + 1);
    s.trials = s.members + MEMBER_COUNT;
    DN_TRY(screen_starts(&s, err));
    for (size_t i = 0; i < result_count; i++)
        store_result(&s, &s.members[i * RESULT_STRIDE], s.members[i * RESULT_STRIDE].fitness,
                     &results[i]);
    if (s.cost + MIN_GENERATION_COUNT * MEMBER_COUNT * batch.cost < options->cost_limit) {
        DN_TRY(evolve_members(&s, err));
        store_result(&s, s.members, s.members->error, results);
    }
    results->cost = s.cost;
    return DN_OK;
}
