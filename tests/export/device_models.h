/* device_models.h: hand-built models whose behaviour in a circuit has a closed form. Their states
 * and signals are in SI units, and they live until the test ends. */
#ifndef DN_TESTS_EXPORT_DEVICE_MODELS_H
#define DN_TESTS_EXPORT_DEVICE_MODELS_H

#include "tests/export/export_fixture.h"

static inline dn_model *begin_model(dn_signals signals, dn_terminals terminals, int state_count) {
    dn_model *model = keep_model(dn_model_create("test", &signals));
    dn_model_declare_inputs(model, state_count);
    model->time_unit = 1e-3;
    model->info.terminals = terminals;
    model->info.provenance.sample_count = 1000;
    model->info.min_sample_interval = model->info.max_sample_interval = 5e-5;
    model->info.inputs[0] = (dn_input_info){-1.5, 1.5, INFINITY};
    return model;
}

static inline dn_model *end_model(dn_model *model) {
    ASSERT_OK(dn_model_allocate_arrays(model, &err));
    for (size_t i = 0; i < model->info.state_count; i++)
        model->states[i] = (dn_state_info){.initial = -0.9, .minimum = -1, .maximum = 1};
    return model;
}

/* factor * exp(slope * x) */
static inline dn_value record_exponential(dn_graph *g, double factor, double slope, dn_value x) {
    return dn_record_mul_constant(
        g, factor, dn_record_unary(g, DN_OP_EXP, dn_record_mul_constant(g, slope, x)));
}

/* The state that a long pulse of `magnitude` volts writes, times the sign of the pulse. */
static inline double compute_cell_envelope(double magnitude) {
    return tanh(2 * log((magnitude - 0.5) / 0.3));
}

static inline double compute_cell_conductance(double state) { return 1e-4 * exp(1.5 * state); }

/* Beyond +/-0.5 V the state moves to the envelope, with a time constant of `time_constant` seconds.
 * In between its derivative is exactly 0, although its rate is as high. */
static inline void record_switching_state(dn_model *model, dn_value voltage, double time_constant) {
    dn_system *system = &model->system;
    dn_graph *g = &system->graph;
    const dn_value sign =
        dn_record_select(g, voltage, dn_record_constant(g, 1), dn_record_constant(g, -1));
    const dn_value overdrive = dn_record_add_constant(g, dn_record_mul(g, sign, voltage), -0.5);
    const dn_value logarithm =
        dn_record_unary(g, DN_OP_LOG,
                        dn_record_max(g, dn_record_mul_constant(g, 1 / 0.3, overdrive),
                                      dn_record_constant(g, 1e-9)));
    const dn_value envelope = dn_record_select(
        g, overdrive, dn_record_unary(g, DN_OP_TANH, dn_record_mul_constant(g, 2, logarithm)),
        dn_record_constant(g, -1));
    system->steady_state =
        dn_record_mul(g, sign, dn_record_max(g, dn_record_mul(g, sign, system->state), envelope));
    system->log_rate = dn_record_constant(g, log(model->time_unit / time_constant));
    system->derivative = dn_record_mul(g, dn_record_unary(g, DN_OP_EXP, system->log_rate),
                                       dn_record_sub(g, system->steady_state, system->state));
    system->stepper = DN_STEPPER_EXPONENTIAL;
}

/* A memory cell whose output has `unit`. In A, S and Ohm it has compute_cell_conductance; in C and
 * C/m2 it is a ferroelectric with the output 1e-9 (x + 0.3 v). */
static inline dn_model *create_cell(const char *unit, double time_constant) {
    dn_signals signals = {1, 1, {{"voltage", "V"}}, {{"response", ""}}};
    snprintf(signals.outputs[0].unit, DN_UNIT_SIZE, "%s", unit);
    dn_model *model = begin_model(signals, *unit == 'A' ? DN_TWO_TERMINAL : DN_SIGNAL_BLOCK, 1);
    dn_system *system = &model->system;
    dn_graph *g = &system->graph;
    record_switching_state(model, system->inputs, time_constant);
    if (*unit == 'C')
        system->output = dn_record_mul_constant(
            g, 1e-9,
            dn_record_add(g, system->state, dn_record_mul_constant(g, 0.3, system->inputs)));
    else if (*unit == 'O')
        system->output = record_exponential(g, 1e4, -1.5, system->state);
    else
        system->output = record_exponential(g, 1e-4, 1.5, system->state);
    if (*unit == 'A')
        system->output = dn_record_mul(g, system->output, system->inputs);
    return end_model(model);
}

/* A p-type transistor measured at -0.6 V: Id = -1e-5 exp(-2 Vg), Ig = 1e-9 Vg and Qg = 1e-12 Vg. */
static inline dn_model *create_transistor(void) {
    dn_model *model = begin_model(
        (dn_signals){1, 3, {{"Vg", "V"}}, {{"Id", "A"}, {"Ig", "A"}, {"gate charge", "C"}}},
        DN_TRANSISTOR, 0);
    dn_graph *g = &model->system.graph;
    const dn_value gate = model->system.inputs;
    const dn_value outputs[] = {record_exponential(g, -1e-5, -2, gate),
                                dn_record_mul_constant(g, 1e-9, gate),
                                dn_record_mul_constant(g, 1e-12, gate)};
    model->system.output = dn_record_concat(g, outputs, DN_ARRAY_LENGTH(outputs));
    model->info.drain_bias = -0.6;
    return end_model(model);
}

/* I = 1e-4 exp(0.01 T) v, trained from 20 to 80 in `unit`. */
static inline dn_model *create_thermistor(const char *unit) {
    dn_signals signals = {2, 1, {{"voltage", "V"}, {"temperature", ""}}, {{"current", "A"}}};
    snprintf(signals.inputs[1].unit, DN_UNIT_SIZE, "%s", unit);
    dn_model *model = begin_model(signals, DN_TWO_TERMINAL, 0);
    dn_graph *g = &model->system.graph;
    model->system.output = dn_record_mul(
        g, dn_value_get_element(model->system.inputs, 0),
        record_exponential(g, 1e-4, 0.01, dn_value_get_element(model->system.inputs, 1)));
    model->info.inputs[1] = (dn_input_info){20, 80, INFINITY};
    return end_model(model);
}

#endif
