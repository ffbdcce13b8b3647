/* switching.c: the state model for devices that switch beyond two thresholds.
 *
 *     dx/dt = rate(d, y) (s max(y, envelope(d)) - x)        s = sign(v),  y = s x
 *
 * d is the drive v beyond the threshold of its polarity. The envelope rises with d from -1 at
 * d = 0 towards 1, and the rate rises with d. So a state stays in [-1, 1], is exactly constant
 * between the thresholds, and never moves less under a stronger pulse. A high rate gives a
 * rate-independent hysteresis loop, and a steep envelope gives rate-limited switching. The states
 * are not coupled. */
#include "node/forms/threshold.h"

#include <math.h>

static const double MAX_RATE_FACTOR = 1e4; /* over the sample rate; prevents overflow */
static const double MIN_DECAY = 0.03;      /* over the longest trace */
static const double NEGLIGIBLE_RATE = 1e-18, MIN_DISTANCE = 1e-9;
static const double ASSUMED_TIME_CONSTANT = 1e-9; /* seconds, if the data has no time axis */
static const double INSTANT_RATE_FACTOR = 30;     /* over the sample rate, if it has one */

/* A log-logistic distribution of switching voltages. */
static dn_value record_envelope(dn_mlp_builder *b, const dn_model_inputs *inputs,
                                dn_overdrive overdrive) {
    dn_graph *g = b->graph;
    const int width = inputs->state.width;
    const dn_value log_median =
        dn_record_polar_parameters(b, inputs, width, (dn_prior){-1.5, -1.5, 0.1}, 0.8);
    const dn_value log_steepness =
        dn_record_polar_parameters(b, inputs, width, (dn_prior){0.3, 0.3, 0.1}, 0.5);
    const dn_value argument = dn_record_mul(
        g, dn_record_add_constant(g, dn_record_unary(g, DN_OP_EXP, log_steepness), 0.5),
        dn_record_sub(g, overdrive.logarithm, log_median));
    return dn_record_select(g, overdrive.value, dn_record_unary(g, DN_OP_TANH, argument),
                            dn_record_constant(g, -1));
}

/* log(1 + y), softened at y = -1 and finite where a simulator's iteration passes it. */
static dn_value record_log_window(dn_graph *g, dn_value y) {
    return dn_record_unary(
        g, DN_OP_LOG,
        dn_record_max(g, dn_record_add_constant(g, y, 1.03), dn_record_constant(g, 0.01)));
}

/* A power law times an exponential in the overdrive, times a window function of the state. Simple
 * kinetics have no window, which one sweep rate could not tell from the
 * envelope. */
static dn_value record_log_rate(dn_mlp_builder *b, const dn_model_inputs *inputs, bool is_simple,
                                dn_overdrive overdrive, dn_value y) {
    dn_graph *g = b->graph;
    enum { EXPONENT_COUNT = 2 };
    const double typical_overdrive = 0.3;
    const double typical_log_rate = log(b->model->time_unit / b->data->median_interval) - 1.5;
    const dn_value features[] = {
        dn_record_add_constant(g, overdrive.logarithm, -log(typical_overdrive)),
        dn_record_mul_constant(g, 3,
                               dn_record_add_constant(g, overdrive.value, -typical_overdrive)),
        y, record_log_window(g, y), record_log_window(g, dn_record_mul_constant(g, -1, y))};
    /* A pulse table usually shows gradual switching, and a saturated state has no gradient. */
    const double initial_log_rate = typical_log_rate - (b->data->has_only_reads ? 3.5 : 1);
    dn_value log_rate = dn_record_polar_parameters(
        b, inputs, y.width, (dn_prior){initial_log_rate, typical_log_rate + 2, 0.3}, 1.5);
    log_rate = dn_record_add(g, log_rate, dn_record_condition_effect(b, inputs));
    for (size_t i = 0; i < (is_simple ? EXPONENT_COUNT : DN_ARRAY_LENGTH(features)); i++) {
        const bool is_positive = i < EXPONENT_COUNT;
        dn_value weight = dn_record_polar_parameters(
            b, inputs, y.width, (dn_prior){0, i == 1 ? 1 : 0, is_simple ? 5 : 0.5}, 0.1);
        weight = is_positive ? dn_record_unary(g, DN_OP_EXP, weight) : weight;
        log_rate = dn_record_add(g, log_rate, dn_record_mul(g, weight, features[i]));
    }
    const double limit = log(MAX_RATE_FACTOR * b->model->time_unit / b->data->short_interval);
    return dn_record_min(g, log_rate, dn_record_constant(g, dn_round_to_float(limit)));
}

/* Adds a decay of constant rate towards a rest state, to the states after retained_count. A decay
 * too slow for the data to show is none. */
static void record_decay(dn_mlp_builder *b, dn_overdrive overdrive, int retained_count,
                         dn_relaxation *relaxation) {
    dn_graph *g = b->graph;
    const int width = relaxation->log_rate.width - retained_count;
    const dn_relaxation retained = {dn_value_slice(relaxation->steady_state, 0, retained_count),
                                    dn_value_slice(relaxation->log_rate, 0, retained_count)};
    *relaxation = (dn_relaxation){dn_value_slice(relaxation->steady_state, retained_count, width),
                                  dn_value_slice(relaxation->log_rate, retained_count, width)};
    overdrive.value =
        dn_value_slice(overdrive.value, retained_count, overdrive.value.width - retained_count);
    const dn_value rest_state =
        dn_record_unary(g, DN_OP_TANH, dn_record_trainable_parameters(b, width));
    const double min_rate =
        dn_round_to_float(MIN_DECAY * b->model->time_unit / b->data->max_duration);
    const dn_value decay_rate = dn_record_max(
        g,
        dn_record_add_constant(g, dn_record_unary(g, DN_OP_EXP, dn_record_log_rates(b, width, 10)),
                               -min_rate),
        dn_record_constant(g, NEGLIGIBLE_RATE));
    const dn_value switching_rate =
        dn_record_select(g, overdrive.value, dn_record_unary(g, DN_OP_EXP, relaxation->log_rate),
                         dn_record_constant(g, 0));
    const dn_value rate = dn_record_add(g, switching_rate, decay_rate);
    relaxation->steady_state =
        dn_record_add(g, rest_state,
                      dn_record_mul(g, dn_record_div(g, switching_rate, rate),
                                    dn_record_sub(g, relaxation->steady_state, rest_state)));
    relaxation->steady_state =
        dn_record_concat_pair(g, retained.steady_state, relaxation->steady_state);
    relaxation->log_rate =
        dn_record_concat_pair(g, retained.log_rate, dn_record_unary(g, DN_OP_LOG, rate));
    dn_append_description(b, retained_count ? " with decay of all but one" : " with decay");
}

/* The drift state rises towards 1 in proportion to the motion of the first state. */
static dn_relaxation record_wear(dn_mlp_builder *b, const dn_model_inputs *inputs,
                                 dn_relaxation switching) {
    dn_graph *g = b->graph;
    const dn_value difference =
        dn_value_get_element(dn_record_sub(g, switching.steady_state, inputs->state), 0);
    const dn_value distance =
        dn_record_max(g, difference, dn_record_mul_constant(g, -1, difference));
    const dn_value log_speed = dn_record_add(
        g, dn_value_get_element(switching.log_rate, 0),
        dn_record_unary(g, DN_OP_LOG, dn_record_add_constant(g, distance, MIN_DISTANCE)));
    const dn_value log_gain = dn_record_trainable_parameters(b, 1);
    const double mean = -log(2 * b->data->output_travel);
    dn_set_prior(b, 0, (dn_prior){mean, mean, 0.3});
    return (dn_relaxation){dn_record_select(g, distance, dn_record_constant(g, 1), inputs->drift),
                           dn_record_add(g, log_gain, log_speed)};
}

/* Scales the rates of each polarity by the drift state, and appends that state's equation. */
static void record_drift(dn_mlp_builder *b, const dn_model_inputs *inputs,
                         dn_relaxation *relaxation) {
    dn_graph *g = b->graph;
    const dn_value effect = dn_record_polar_parameters(b, inputs, 1, (dn_prior){-0.3, 0, 0.3}, 0.1);
    relaxation->log_rate =
        dn_record_add(g, relaxation->log_rate, dn_record_mul(g, effect, inputs->drift));
    b->model->has_wear_state = dn_can_show_wear(b->data);
    const dn_relaxation drift = b->model->has_wear_state
                                    ? record_wear(b, inputs, *relaxation)
                                    : (dn_relaxation){inputs->drift, dn_record_constant(g, 0)};
    relaxation->steady_state =
        dn_record_concat_pair(g, relaxation->steady_state, drift.steady_state);
    relaxation->log_rate = dn_record_concat_pair(g, relaxation->log_rate, drift.log_rate);
    dn_append_description(b,
                          b->model->has_wear_state ? " with wear" : " with drift between traces");
}

dn_relaxation dn_record_switching(dn_mlp_builder *b, const dn_architecture *architecture,
                                  const dn_model_inputs *inputs) {
    dn_graph *g = b->graph;
    /* Short- and long-term memory are separate mechanisms, each with its own thresholds. */
    const dn_overdrive overdrive = dn_record_overdrive(
        b, inputs, architecture->has_retained_state ? inputs->state.width : 1, 0);
    const dn_value sign =
        dn_record_select(g, inputs->drive, dn_record_constant(g, 1), dn_record_constant(g, -1));
    const dn_value y = dn_record_mul(g, sign, inputs->state);
    dn_relaxation relaxation = {
        dn_record_mul(g, sign, dn_record_max(g, y, record_envelope(b, inputs, overdrive)))};
    const double time_constant = b->data->is_rate_independent
                                     ? ASSUMED_TIME_CONSTANT
                                     : b->data->short_interval / INSTANT_RATE_FACTOR;
    const double instant_log_rate = dn_round_to_float(log(b->model->time_unit / time_constant));
    relaxation.log_rate =
        architecture->is_rate_independent
            ? dn_record_broadcast(g, dn_record_constant(g, instant_log_rate), y.width)
            : record_log_rate(b, inputs, architecture->has_simple_kinetics, overdrive, y);
    if (architecture->is_volatile)
        record_decay(b, overdrive, architecture->has_retained_state, &relaxation);
    if (architecture->has_drift)
        record_drift(b, inputs, &relaxation);
    return relaxation;
}
