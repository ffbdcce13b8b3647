/* closed_form_models.h: small models whose solutions are known. Each outputs its first state. */
#ifndef DN_TESTS_RUNTIME_CLOSED_FORM_MODELS_H
#define DN_TESTS_RUNTIME_CLOSED_FORM_MODELS_H

#include "model/model.h"
#include "tests/support/device.h"

#include <math.h>

static inline dn_model *begin_model(int state_count) {
    dn_model *model = dn_model_create("state", &(dn_signals){1, 1, {{"u", ""}}, {{"y", ""}}});
    cr_assert(model);
    dn_model_declare_inputs(model, state_count);
    return model;
}

static inline dn_model *end_model(dn_model *model) {
    dn_system *s = &model->system;
    if (s->steady_state.width) {
        s->stepper = DN_STEPPER_EXPONENTIAL;
        s->derivative = dn_record_mul(&s->graph, dn_record_unary(&s->graph, DN_OP_EXP, s->log_rate),
                                      dn_record_sub(&s->graph, s->steady_state, s->state));
    }
    s->output = dn_value_get_element(s->state, 0);
    ASSERT_OK(dn_model_allocate_arrays(model, &err));
    return model;
}

/* dx/dt = exp(10 u) (1 - x) for u > 0.5, and 0 otherwise, where its rate is still not small. */
static inline dn_model *create_threshold_model(void) {
    dn_model *model = begin_model(1);
    dn_system *s = &model->system;
    dn_graph *g = &s->graph;
    s->log_rate = dn_record_mul_constant(g, 10, s->inputs);
    s->steady_state = dn_record_select(g, dn_record_add_constant(g, s->inputs, -0.5),
                                       dn_record_constant(g, 1), s->state);
    return end_model(model);
}

/* dx/dt = 1e4 exp(u) (max(x, tanh(u)) - x), which follows tanh(u) upwards only. */
static inline dn_model *create_envelope_model(void) {
    dn_model *model = begin_model(1);
    dn_system *s = &model->system;
    s->log_rate = dn_record_add_constant(&s->graph, s->inputs, log(1e4));
    s->steady_state =
        dn_record_max(&s->graph, s->state, dn_record_unary(&s->graph, DN_OP_TANH, s->inputs));
    return end_model(model);
}

/* dx/dt = exp(-30 x) (1 - x), which grows with the logarithm of time. */
static inline dn_model *create_self_limiting_model(void) {
    dn_model *model = begin_model(1);
    dn_system *s = &model->system;
    s->log_rate = dn_record_mul_constant(&s->graph, -30, s->state);
    s->steady_state = dn_record_constant(&s->graph, 1);
    return end_model(model);
}

/* dx/dt = 1e-6 (y - x) and dy/dt = 1e6 (u - 3 y - y): a stiff feedback that follows u / 4. */
static inline dn_model *create_stiff_model(void) {
    dn_model *model = begin_model(2);
    dn_system *s = &model->system;
    dn_graph *g = &s->graph;
    const dn_value y = dn_value_get_element(s->state, 1);
    s->log_rate = dn_record_constants(g, (double[]){-13.815510557964274, 13.815510557964274}, 2);
    s->steady_state =
        dn_record_concat_pair(g, y, dn_record_sub(g, s->inputs, dn_record_mul_constant(g, 3, y)));
    return end_model(model);
}

/* dx/dt = 2 y - x and dy/dt = 3 (u - y): a cascade, which has no feedback. */
static inline dn_model *create_cascade_model(void) {
    dn_model *model = begin_model(2);
    dn_system *s = &model->system;
    dn_graph *g = &s->graph;
    s->log_rate = dn_record_constants(g, (double[]){0, log(3)}, 2);
    s->steady_state = dn_record_concat_pair(
        g, dn_record_mul_constant(g, 2, dn_value_get_element(s->state, 1)), s->inputs);
    return end_model(model);
}

/* x'' = u - x - 0.2 x' */
static inline dn_model *create_resonant_model(void) {
    dn_model *model = begin_model(2);
    dn_system *s = &model->system;
    dn_graph *g = &s->graph;
    const dn_value x = dn_value_get_element(s->state, 0), speed = dn_value_get_element(s->state, 1);
    s->derivative = dn_record_concat_pair(
        g, speed,
        dn_record_sub(g, dn_record_sub(g, s->inputs, x), dn_record_mul_constant(g, 0.2, speed)));
    return end_model(model);
}

/* dx/dt = u within [0, 1]. */
static inline dn_model *create_bounded_model(void) {
    dn_model *model = begin_model(1);
    dn_system *s = &model->system;
    s->derivative = s->inputs;
    s->lower_bound = dn_record_constant(&s->graph, 0);
    s->upper_bound = dn_record_constant(&s->graph, 1);
    return end_model(model);
}

/* From the default state and inputs[0], the input ramps to inputs[1], ... over the intervals, and
 * this is repeated. */
typedef struct {
    const char *name;
    dn_model *(*create_model)(void);
    double inputs[4], intervals[3];
    int repeat_count;
    double expected; /* the last output */
} closed_form_case;

enum { CLOSED_FORM_CASE_COUNT = 15 };

static inline closed_form_case get_closed_form_case(size_t index) {
    const double ten_years = 3.2e8, damped_frequency = sqrt(0.99);
    /* The mean of the threshold model's rate over a ramp between 0 and 1, 2 or 4. */
    const double mean_rates[] = {(exp(10) - exp(5)) / 10, (exp(20) - exp(5)) / 20,
                                 (exp(40) - exp(5)) / 40};
    const closed_form_case cases[CLOSED_FORM_CASE_COUNT] = {
        {"a pulse, then a read for ten years",
         create_threshold_model,
         {1, 1, 0.4, 0.4},
         {3e-5, 0, ten_years},
         1,
         -expm1(-3e-5 * exp(10))},
        {"a triangular pulse",
         create_threshold_model,
         {0, 1, 0, 0},
         {1e-4, 2e-4, 1},
         1,
         -expm1(-3e-4 * mean_rates[0])},
        {"a rate that collapses early in a ramp",
         create_threshold_model,
         {4, 0, 0, 0},
         {1 / mean_rates[2]},
         1,
         -expm1(-1)},
        {"many narrow pulses",
         create_threshold_model,
         {0, 2, 0, 0},
         {1e-11, 1e-11, 1},
         1000,
         -expm1(-2e-8 * mean_rates[1])},
        {"a threshold in a ten-year ramp",
         create_threshold_model,
         {0, 3, 0, 0},
         {ten_years, ten_years},
         1,
         1},
        /* t = exp(30) (E1(30 (1 - x)) - E1(30)), with E1(15) = 1.918628e-8 and E1(30) = 3.02e-15 */
        {"logarithmic growth",
         create_self_limiting_model,
         {0},
         {exp(30) * (1.918628e-8 - 3.02e-15)},
         1,
         0.5},
        {"a concave envelope", create_envelope_model, {0, 0.6, 0.9, 0}, {1, 1, 1}, 1, tanh(0.9)},
        {"a stiff step response", create_stiff_model, {2, 2, 2, 2}, {1e6}, 1, -0.5 * expm1(-1)},
        {"a stiff ten-year ramp",
         create_stiff_model,
         {0, 2, 2, 2},
         {ten_years},
         1,
         0.5 * (1 - 1e6 / ten_years)},
        {"the step response of a cascade",
         create_cascade_model,
         {0.5, 0.5, 0.5, 0.5},
         {2},
         1,
         1 - 1.5 * exp(-2) + 0.5 * exp(-6)},
        {"a ten-year ramp through a cascade",
         create_cascade_model,
         {0, 0.02, 0.02, 0.02},
         {ten_years},
         1,
         0.04},
        {"ringing",
         create_resonant_model,
         {1, 1, 1, 1},
         {10},
         1,
         1 - exp(-1) * (cos(10 * damped_frequency) +
                        0.1 / damped_frequency * sin(10 * damped_frequency))},
        {"ten years after ringing", create_resonant_model, {1, 1, 1, 1}, {ten_years}, 1, 1},
        {"leaving a bound within an interval", create_bounded_model, {3, -1, -1, -1}, {4}, 1, 0.5},
        {"ten years at a bound",
         create_bounded_model,
         {1, 1, -1, -1},
         {ten_years, 0, 0.25},
         1,
         0.75}};
    return cases[index];
}

#endif
