/* test_guarantees.c: the physical properties that each architecture has for any weights. */
#include "dynode/run.h"
#include "node/forms/neural_model.h"
#include "tests/support/memristor.h"
#include "training/preprocessing.h"

enum { DRAW_COUNT = 12, MAX_STATE_COUNT = 3 };
static const double TEN_YEARS = 3.2e8;

static dn_traces traces;
static dn_training_data data;
static dn_model *model;
static dn_runner *runner;
static dn_random generator;

static void prepare_data(void) {
    ASSERT_OK(dn_prepare_training_data(&data, &traces, &(dn_fit_options){0}, &err));
}

static void prepare_memristor(void) {
    append_memristor(&traces, (memristor_options){0});
    prepare_data();
}

static double draw_uniform(double minimum, double maximum) {
    return minimum + (maximum - minimum) * dn_random_draw_uniform(&generator);
}

/* Moves every weight by a standard normal value, and starts the runner at 0 V in a random state. */
static void draw_model(dn_architecture architecture, int draw, double *state) {
    dn_runner_destroy(runner);
    dn_model_destroy(model);
    generator = dn_random_create_stream(7, (uint64_t)draw);
    const int min_count = 1 + (architecture.has_drift || architecture.has_retained_state);
    const int state_count = min_count + draw % (MAX_STATE_COUNT - min_count + 1);
    architecture.state_count = state_count - architecture.has_drift;
    architecture.hidden_widths[0] = 4;
    architecture.stream = (uint64_t)draw;
    architecture.input_interpolation = DN_INTERPOLATION_LINEAR;
    const dn_prior *priors;
    ASSERT_OK(dn_build_neural_model(&architecture, &data, &model, &priors, &err));
    for (size_t i = 0; i < model->info.parameter_count; i++)
        model->params[i] += dn_random_draw_normal(&generator);
    for (int i = 0; i < state_count; i++) {
        state[i] = draw_uniform(-0.9, 0.9);
        model->states[i] = (dn_state_info){.minimum = -1, .maximum = 1};
    }
    ASSERT_OK(dn_runner_create(model, NULL, &runner, &err));
    dn_runner_start(runner, state, (double[2]){0}, &(double){0});
}

/* Steps to `voltage` at once, holds it and returns the current. */
static double hold_voltage(double voltage, double duration) {
    double current;
    dn_runner_step(runner, &voltage, 0, &current);
    dn_runner_step(runner, &voltage, duration, &current);
    return current;
}

static const dn_architecture RESISTIVE[] = {
    {DN_DYNAMICS_SWITCHING, DN_READOUT_CONDUCTANCE},
    {DN_DYNAMICS_SWITCHING, DN_READOUT_CONDUCTANCE, .is_rate_independent = true},
    {DN_DYNAMICS_SWITCHING, DN_READOUT_CONDUCTANCE, .has_simple_kinetics = true},
    {DN_DYNAMICS_SWITCHING, DN_READOUT_CONDUCTANCE, .has_drift = true},
    {DN_DYNAMICS_COUPLED, DN_READOUT_CONDUCTANCE},
    {DN_DYNAMICS_SWITCHING, DN_READOUT_CONDUCTANCE, .is_volatile = true,
     .has_retained_state = true},
    {DN_DYNAMICS_SWITCHING, DN_READOUT_CONDUCTANCE, .is_volatile = true},
    {DN_DYNAMICS_CASCADE, DN_READOUT_CONDUCTANCE, .is_volatile = true}};
enum { MONOTONIC_COUNT = 4, NON_VOLATILE_COUNT = 5 }; /* the first so many */

TestSuite(guarantees, .init = prepare_memristor);

Test(guarantees, a_resistive_model_is_passive_and_bounded_far_outside_its_range) {
    for (size_t kind = 0; kind < DN_ARRAY_LENGTH(RESISTIVE); kind++)
        for (int draw = 0; draw < DRAW_COUNT; draw++) {
            double state[MAX_STATE_COUNT] = {0};
            draw_model(RESISTIVE[kind], draw, state);
            for (int step = 0; step < 10; step++) {
                const double voltage = draw_uniform(-5, 5);
                cr_assert_geq(voltage * hold_voltage(voltage, pow(10, draw_uniform(-6, 0))), 0);
                cr_assert_eq(hold_voltage(0, 0), 0);
                dn_runner_get_state(runner, state);
                for (int i = 0; i < MAX_STATE_COUNT; i++)
                    cr_assert_leq(fabs(state[i]), 1 + 1e-4, "architecture %zu, draw %d: %g", kind,
                                  draw, state[i]);
            }
        }
}

Test(guarantees, a_non_volatile_state_survives_ten_years_of_rest_and_of_small_reads) {
    for (size_t kind = 0; kind < NON_VOLATILE_COUNT; kind++)
        for (int draw = 0; draw < DRAW_COUNT; draw++) {
            double state[MAX_STATE_COUNT] = {0}, after[MAX_STATE_COUNT] = {0};
            draw_model(RESISTIVE[kind], draw, state);
            hold_voltage(0, TEN_YEARS);
            hold_voltage(1e-5, TEN_YEARS);
            hold_voltage(-1e-5, TEN_YEARS);
            dn_runner_get_state(runner, after);
            cr_assert_arr_eq(after, state, sizeof state, "architecture %zu, draw %d", kind, draw);
        }
}

Test(guarantees, a_stronger_pulse_never_switches_less) {
    int switched_count = 0;
    for (size_t kind = 0; kind < MONOTONIC_COUNT; kind++)
        for (int draw = 0; draw < DRAW_COUNT; draw++) {
            double state[MAX_STATE_COUNT];
            draw_model(RESISTIVE[kind], draw, state);
            const double initial = hold_voltage(1e-5, 0), polarity = draw % 2 ? 1 : -1;
            double previous_change = 0;
            for (int level = 1; level <= 12; level++) {
                dn_runner_start(runner, state, &(double){0}, &(double){0});
                hold_voltage(polarity * 0.2 * level, 1e-3);
                const double change = fabs(log(hold_voltage(1e-5, 0) / initial));
                cr_assert_geq(change, previous_change * (1 - 1e-2), "draw %d, level %d", draw,
                              level);
                previous_change = change;
            }
            switched_count += previous_change > 1e-3;
        }
    cr_expect_gt(switched_count, DRAW_COUNT);
}

/* Less the leakage, the current of a closed cycle must integrate to zero at any sweep rate. */
Test(guarantees, a_capacitor_conserves_charge_and_keeps_its_remanence) {
    enum { STEP_COUNT = 4000 };
    for (int draw = 0; draw < DRAW_COUNT; draw++) {
        double state[MAX_STATE_COUNT] = {0}, after[MAX_STATE_COUNT] = {0};
        draw_model((dn_architecture){DN_DYNAMICS_SWITCHING, DN_READOUT_CHARGE,
                                     .is_rate_independent = true},
                   draw, state);
        dn_system *system = &model->system;
        system->output = dn_record_sub(&system->graph, system->output, model->conduction);
        dn_runner_destroy(runner);
        ASSERT_OK(dn_runner_create(model, NULL, &runner, &err));
        dn_runner_start(runner, state, &(double){0}, &(double){0});
        double current, net_charge = 0, moved_charge = 0;
        for (int k = 1; k <= 2 * STEP_COUNT; k++) {
            dn_runner_step(runner, &(double){1.2 * sin(2 * M_PI * k / STEP_COUNT)}, 1e-4, &current);
            net_charge += k > STEP_COUNT ? current : 0;
            moved_charge += k > STEP_COUNT ? fabs(current) : 0;
        }
        cr_expect_lt(fabs(net_charge), 0.01 * moved_charge, "draw %d", draw);
        dn_runner_get_state(runner, state);
        cr_expect_eq(hold_voltage(0, TEN_YEARS), 0);
        dn_runner_get_state(runner, after);
        cr_expect_arr_eq(after, state, sizeof state);
    }
}

Test(transistor_guarantees, the_drain_current_has_the_sign_of_the_drain_voltage) {
    traces.signals = (dn_signals){
        2, 1, {{"gate voltage", "V"}, {"drain voltage", "V"}}, {{"drain current", "A"}}};
    dn_trace *trace;
    ASSERT_OK(dn_traces_append(&traces, 200, "simulated", &trace, &err));
    for (size_t k = 0; k < trace->length; k++) {
        trace->time[k] = 1e-3 * (double)k;
        trace->inputs[0][k] = sin(0.1 * (double)k);
        trace->inputs[1][k] = 0.6 + 0.3 * sin(0.037 * (double)k);
        trace->outputs[0][k] = 1e-6 * exp(trace->inputs[0][k]) * trace->inputs[1][k];
    }
    prepare_data();
    for (size_t kind = 0; kind < DN_ARRAY_LENGTH(RESISTIVE); kind++)
        for (int draw = 0; draw < DRAW_COUNT; draw++) {
            double state[MAX_STATE_COUNT], current;
            draw_model(RESISTIVE[kind], draw, state);
            const double gate = draw_uniform(-3, 3), drain = draw_uniform(-3, 3);
            dn_runner_step(runner, (double[]){gate, drain}, 1e-3, &current);
            cr_assert_geq(current * drain, 0);
            dn_runner_step(runner, (double[]){gate, 0}, 1e-3, &current);
            cr_assert_eq(current, 0);
        }
}
