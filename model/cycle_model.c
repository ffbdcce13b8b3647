/* cycle_model.c: a discrete random process as differential equations, so that every solver and
 * export runs it.
 *
 * The states are master-slave latches. While the drive is beyond one threshold, the counter and the
 * scores of that half cycle relax at once to values that depend only on states that are then
 * constant. So they change once per half cycle, whatever the time step. Their rate rises from 0 at
 * the threshold, which keeps the derivative continuous for Newton's method and for error control.
 */
#include "model/cycle_model.h"

#include "dynode/error.h"
#include "model/latent_model.h"
#include "model/seeded_normal.h"

#include <math.h>

enum { LATENT_COUNT = DN_CYCLE_LATENT_COUNT };
static const double MAX_SCORE = 4;
static const double LATCH_RATE_FACTOR = 1e3; /* over the highest sample rate of the training data */
static const double ASSUMED_LATCH_TIME = 1e-10; /* seconds, if that data had no time axis */
/* The excess drive at which a latch has its full rate, over the distance between the thresholds. */
static const double GATE_WIDTH = 0.05;

static dn_value record_clamp(dn_graph *g, dn_value value, double minimum, double maximum) {
    return dn_record_min(g, dn_record_max(g, value, dn_record_constant(g, minimum)),
                         dn_record_constant(g, maximum));
}

/* Interpolates the quantiles, and holds the outermost ones. The rate latents are 0. */
static dn_value record_latents(dn_graph *g, const dn_cycle_process *process, dn_value scores) {
    dn_value latents = {0}, by_latent[LATENT_COUNT];
    for (int i = 0; i < LATENT_COUNT; i++)
        by_latent[dn_get_score_latent(i)] = dn_value_get_element(scores, i);
    scores = dn_record_concat(g, by_latent, LATENT_COUNT);
    for (int q = 0; q < DN_QUANTILE_COUNT; q++) {
        double slopes[LATENT_COUNT];
        for (int i = 0; i < LATENT_COUNT; i++)
            slopes[i] =
                q ? (process->quantiles[i][q] - process->quantiles[i][q - 1]) / DN_QUANTILE_SPACING
                  : process->quantiles[i][0];
        const dn_value constants = dn_record_constants(g, slopes, LATENT_COUNT);
        const dn_value excess = dn_record_add_constant(g, scores, -dn_get_quantile_score(q - 1));
        latents = q ? dn_record_add(g, latents,
                                    dn_record_mul(g, constants,
                                                  record_clamp(g, excess, 0, DN_QUANTILE_SPACING)))
                    : constants;
    }
    return dn_record_concat_pair(g, latents, dn_record_constants(g, (double[]){0, 0}, 2));
}

/* The values that the latches relax to while they are open. */
static dn_value record_steady_state(dn_graph *g, const dn_cycle_process *process, dn_value states) {
    const dn_value seed = dn_value_get_element(states, DN_CYCLE_STATE_SEED),
                   scores = dn_value_slice(states, DN_CYCLE_STATE_SCORES, LATENT_COUNT),
                   previous = dn_value_slice(states, DN_CYCLE_STATE_PREVIOUS_SCORES, LATENT_COUNT);
    dn_value counters[2], drawn[2];
    for (int half = 0; half < 2; half++) {
        const dn_value count = dn_record_unary(
            g, DN_OP_ROUND, dn_value_get_element(states, DN_CYCLE_STATE_COUNTERS + 1 - half));
        counters[half] =
            dn_record_select(g, dn_record_add_constant(g, count, -DN_SEED_PERIOD),
                             dn_record_constant(g, 0), dn_record_add_constant(g, count, 1));
        const dn_value history =
            dn_record_concat_pair(g, dn_value_slice(half ? scores : previous, 0, 2),
                                  dn_value_slice(half ? previous : scores, 2, 2));
        const double *transition = (const double *)process->transition + 2 * half * LATENT_COUNT,
                     *innovation = (const double *)process->innovation + 4 * half;
        const dn_value sum = dn_record_add(
            g, dn_record_matrix_product(g, transition, 2, history),
            dn_record_matrix_product(g, innovation, 2, dn_record_normal_pair(g, seed, count)));
        drawn[half] = record_clamp(g, sum, -MAX_SCORE, MAX_SCORE);
    }
    const dn_value parts[] = {seed, counters[0], counters[1], drawn[0], drawn[1], scores};
    return dn_record_concat(g, parts, DN_ARRAY_LENGTH(parts));
}

/* A half cycle opens the latches of its counter and scores, and of the other's previous scores. */
static dn_value record_rates(dn_model *model) {
    dn_graph *g = &model->system.graph;
    const dn_variation_record *variation = &model->variation;
    const double *thresholds = variation->info.cycle_thresholds,
                 polarity = variation->drive.polarity;
    const double width = GATE_WIDTH * polarity * (thresholds[0] - thresholds[1]);
    const double latch_time = model->info.is_speed_assumed
                                  ? ASSUMED_LATCH_TIME
                                  : model->info.min_sample_interval / LATCH_RATE_FACTOR;
    const dn_value drive = dn_record_drive(model);
    dn_value rates[2], pairs[2];
    for (int half = 0; half < 2; half++) {
        const dn_value excess = dn_record_add_constant(g, drive, -polarity * thresholds[half]);
        const dn_value gate =
            record_clamp(g, dn_record_mul_constant(g, (half ? -1 : 1) / width, excess), 0, 1);
        rates[half] =
            dn_record_mul_constant(g, model->time_unit / latch_time, dn_record_mul(g, gate, gate));
        pairs[half] = dn_record_broadcast(g, rates[half], 2);
    }
    const dn_value parts[] = {
        dn_record_constant(g, 0), rates[0], rates[1], pairs[0], pairs[1], pairs[1], pairs[0]};
    return dn_record_concat(g, parts, DN_ARRAY_LENGTH(parts));
}

dn_status dn_create_cycle_model(const dn_model *model, dn_model **out, dn_error *err) {
    *out = NULL;
    if (model->system.stepper != DN_STEPPER_EXPONENTIAL)
        return dn_fail(err, DN_ERR_ARG,
                       "cycle-to-cycle variation requires switching or relaxing states");
    DN_SCOPED_MODEL result = NULL;
    DN_TRY(dn_begin_latent_model(model, DN_CYCLE_STATE_COUNT, &result, err));
    dn_graph *g = &result->system.graph;
    const dn_cycle_process *process = &model->variation.cycles;
    const dn_value states =
        dn_value_slice(result->system.state, model->system.state.width, DN_CYCLE_STATE_COUNT);
    dn_latent_equations equations = {
        record_latents(g, process, dn_value_slice(states, DN_CYCLE_STATE_SCORES, LATENT_COUNT)),
        &process->level};
    equations.steady_state = record_steady_state(g, process, states);
    equations.rate = record_rates(result);
    DN_TRY(dn_finish_latent_model(result, model, &equations, err));
    result->variation.info.has_seed_state = true;
    result->variation.info.seed_state = model->info.state_count + DN_CYCLE_STATE_SEED;
    *out = dn_model_move(&result);
    return DN_OK;
}
