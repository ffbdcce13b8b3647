/* retention.c: a state is non-volatile if its own derivative at rest has several stable zeros,
 * whatever the other states are. That includes an interval of zeros and a double well, and
 * excludes the position of an oscillator and a state that follows another. */
#include "export/compact/retention.h"

#include "dynode/error.h"
#include "export/compact/evaluator.h"

#include <math.h>

enum { GRID_INTERVAL_COUNT = 32, CONTEXT_SAMPLE_COUNT = 7 };
/* A time constant at rest counts as infinite above both of these. */
static const double MIN_RETENTION_SECONDS = 86400, MIN_RETENTION_TIME_UNITS = 1e4;
static const double DEFAULT_GRID_WIDTH = 0.5; /* for a state that has no range */
/* A state this close to its steady state is stationary. Without that dead zone, a simulator's
 * rounding error times a high rate would move the state during a long rest. */
static const double DEAD_ZONE = 1e-9;
/* Within this distance the derivative is quadratic rather than linear in it. At a kink, Newton's
 * method would alternate between moving and stationary whenever the step exceeds the time constant.
 */
static const double ROUNDING_WIDTH = 3e-5;

/* An end of the grid at which the state moves outwards counts as an equilibrium beyond it. */
static int count_equilibria(dn_compact_evaluator *e, int index) {
    const dn_compact_model *c = e->compact;
    const dn_compact_state *state = &c->states[index];
    const double width =
        state->maximum > state->minimum ? state->maximum - state->minimum : DEFAULT_GRID_WIDTH;
    const double spacing = width / GRID_INTERVAL_COUNT;
    const double min_rate =
        spacing / fmax(MIN_RETENTION_SECONDS / c->time_unit, MIN_RETENTION_TIME_UNITS);
    int count = 0, previous_sign = 1;
    for (int k = 0; k <= GRID_INTERVAL_COUNT; k++) {
        e->state[index] = (state->minimum + state->maximum - width) / 2 + k * spacing;
        const double rate = dn_compact_evaluator_run(e)[index];
        if (isnan(rate))
            continue;
        const int sign = (rate > min_rate) - (rate < -min_rate);
        count += sign == 0 || (sign < 0 && previous_sign > 0);
        previous_sign = sign;
    }
    return count + (previous_sign > 0);
}

static bool is_non_volatile(dn_compact_evaluator *e, int index) {
    for (size_t k = 0; k < CONTEXT_SAMPLE_COUNT; k++) {
        dn_compact_evaluator_load_sample(e, k * e->compact->trajectory.sample_count /
                                                CONTEXT_SAMPLE_COUNT);
        dn_compact_evaluator_set_bias(e, 0);
        if (count_equilibria(e, index) < 2)
            return false;
    }
    return true;
}

static dn_value record_rate(dn_graph *g, dn_value residual, dn_value log_time_constant) {
    if (!log_time_constant.width)
        return residual;
    return dn_record_mul(
        g, residual,
        dn_record_unary(g, DN_OP_EXP, dn_record_mul_constant(g, -1, log_time_constant)));
}

static dn_value record_rate_with_dead_zone(dn_graph *g, dn_value distance,
                                           dn_value log_time_constant) {
    const dn_value excess =
        dn_record_add_constant(g, dn_record_mul(g, distance, distance), -DEAD_ZONE * DEAD_ZONE);
    const dn_value width = dn_record_select(g, distance, dn_record_constant(g, ROUNDING_WIDTH),
                                            dn_record_constant(g, -ROUNDING_WIDTH));
    const dn_value rounded = dn_record_div(g, excess, dn_record_add(g, distance, width));
    return dn_record_select(g, excess, record_rate(g, rounded, log_time_constant),
                            dn_record_constant(g, 0));
}

dn_value dn_record_convergence_monitors(dn_graph *g, dn_value distances) {

    if (!distances.width)
        return distances;
    const dn_value squares = dn_record_add_constant(g, dn_record_mul(g, distances, distances),
                                                    DEAD_ZONE * DEAD_ZONE / 100);
    return dn_record_unary(g, DN_OP_LOG, squares);
}

static dn_status find_max_rates(dn_compact_model *c, dn_arena *arena, dn_error *err) {
    dn_compact_evaluator evaluator;
    DN_TRY(dn_compact_evaluator_init(&evaluator, c, &c->graph, c->log_time_constant, arena, err));
    for (size_t k = 0; k < c->trajectory.sample_count; k++) {
        dn_compact_evaluator_load_sample(&evaluator, k);
        const double *log_time_constants = dn_compact_evaluator_run(&evaluator);
        for (int i = 0; i < c->state.width; i++)
            if (c->states[i].is_non_volatile && !dn_is_constant_drawn_state(c->model, i))
                c->states[i].max_rate = fmax(c->states[i].max_rate, exp(-log_time_constants[i]));
    }
    return DN_OK;
}

dn_status dn_separate_non_volatile_states(dn_compact_model *c, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    dn_graph *g = &c->graph;
    dn_compact_evaluator evaluator;
    DN_TRY(dn_compact_evaluator_init(
        &evaluator, c, g, record_rate(g, c->state_residual, c->log_time_constant), &scratch, err));
    for (int i = 0; i < c->state.width; i++)
        c->states[i].is_non_volatile = dn_is_drawn_state(c, i) || is_non_volatile(&evaluator, i);

    if (!c->log_time_constant.width ||
        !(dn_has_non_volatile_state(c) || dn_has_drawn_states(c->model)))
        return DN_OK;
    DN_TRY(find_max_rates(c, &scratch, err));
    dn_value residuals = {0}, log_time_constants = {0};
    for (int i = 0; i < c->state.width; i++) {
        dn_value residual = dn_value_get_element(c->state_residual, i),
                 log_time_constant = dn_value_get_element(c->log_time_constant, i);
        if (c->states[i].is_non_volatile && !dn_is_drawn_state(c, i)) {
            c->distances = dn_record_concat_pair(g, c->distances, residual);
            residual = record_rate_with_dead_zone(g, residual, log_time_constant);
        }
        if (c->states[i].is_non_volatile)
            log_time_constant = dn_record_constant(g, 0);
        residuals = dn_record_concat_pair(g, residuals, residual);
        log_time_constants = dn_record_concat_pair(g, log_time_constants, log_time_constant);
    }
    c->state_residual = residuals;
    c->log_time_constant = dn_has_volatile_state(c) ? log_time_constants : (dn_value){0};
    return DN_OK;
}
