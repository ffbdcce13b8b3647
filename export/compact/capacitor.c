/* capacitor.c: q = v * (a weighted mean of C over [0, v]), at the current state.
 *
 * The chord definition evaluates C at v only. The differential definition uses the smallest
 * Gauss-Legendre rule for which dq/dv matches C. In both, q is a function of v and the state, so
 * charge is conserved. */
#include "export/compact/capacitor.h"

#include "autodiff/reverse.h"
#include "dynode/error.h"
#include "dynode/run.h"
#include "export/compact/evaluator.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { MAX_POINT_COUNT = 64, SAMPLE_STRIDE = 3 };
/* Limits on |dq/dv - C|, as fractions of the peak capacitance. Above CHORD_TOLERANCE, C depends on
 * the voltage directly rather than through a state, so the device is a varactor. */
static const double CHORD_TOLERANCE = 0.25, QUADRATURE_TOLERANCE = 2e-4;

typedef struct {
    int count;
    double abscissas[MAX_POINT_COUNT], weights[MAX_POINT_COUNT];
} quadrature_rule;

/* Golub and Welsch (1969), on the interval [0, 1]. */
static quadrature_rule compute_gauss_legendre(int count) {
    quadrature_rule rule = {.count = count};
    double off_diagonal[MAX_POINT_COUNT], eigenvectors[MAX_POINT_COUNT * MAX_POINT_COUNT];
    for (int k = 1; k < count; k++)
        off_diagonal[k - 1] = k / sqrt(4.0 * k * k - 1);
    LAPACKE_dstev(LAPACK_COL_MAJOR, 'V', count, rule.abscissas, off_diagonal, eigenvectors, count);
    for (int k = 0; k < count; k++) {
        rule.abscissas[k] = (1 + rule.abscissas[k]) / 2;
        rule.weights[k] = eigenvectors[k * count] * eigenvectors[k * count];
    }
    return rule;
}

static double evaluate_charge(const dn_compact_model *c, int output, dn_runner *runner,
                              const quadrature_rule *rule, size_t sample, double voltage) {
    const size_t input_count = c->model->info.signals.input_count;
    double u[DN_MAX_SIGNALS], y[DN_MAX_SIGNALS], mean = 0;
    memcpy(u, c->trajectory.inputs + sample * input_count, input_count * sizeof *u);
    for (int k = 0; k < rule->count; k++) {
        u[0] = rule->abscissas[k] * voltage;
        dn_runner_start(runner, c->trajectory.states + sample * c->state.width, u, y);
        mean += rule->weights[k] * y[output];
    }
    return mean * voltage;
}

/* The maximum of |dq/dv - C| along the reference trajectory, as a fraction of the peak C. */
static double compute_capacitance_error(const dn_compact_model *c, int output, dn_runner *runner,
                                        const quadrature_rule *rule) {
    const dn_signals *signals = &c->model->info.signals;
    const double step = 1e-5 * c->input_scales[0];
    double max_error = 0;
    for (size_t k = 0; k < c->trajectory.sample_count; k += SAMPLE_STRIDE) {
        const double voltage = c->trajectory.inputs[k * signals->input_count];
        const double charge_difference =
            evaluate_charge(c, output, runner, rule, k, voltage + step) -
            evaluate_charge(c, output, runner, rule, k, voltage - step);
        max_error =
            fmax(max_error, fabs(charge_difference / (2 * step) -
                                 c->trajectory.outputs[k * signals->output_count + output]));
    }
    return max_error / c->output_scales[output];
}

static dn_status select_quadrature(dn_compact_model *c, int output,
                                   dn_capacitance_definition requested, quadrature_rule *rule,
                                   dn_error *err) {
    dn_runner *runner;
    DN_TRY(dn_runner_create(c->model, NULL, &runner, err));
    *rule = (quadrature_rule){1, {1}, {1}};
    const bool is_chord =
        requested ? requested == DN_CAPACITANCE_CHORD
                  : c->state.width &&
                        compute_capacitance_error(c, output, runner, rule) < CHORD_TOLERANCE;
    c->capacitance_definition = is_chord ? DN_CAPACITANCE_CHORD : DN_CAPACITANCE_DIFFERENTIAL;
    for (int count = 1; !is_chord && count <= MAX_POINT_COUNT; count += 1 + count / 4) {
        *rule = compute_gauss_legendre(count);
        c->capacitance_error = compute_capacitance_error(c, output, runner, rule);
        if (c->capacitance_error < QUADRATURE_TOLERANCE)
            break;
    }
    dn_runner_destroy(runner);
    return DN_OK;
}

dn_status dn_record_capacitor_charge(dn_compact_model *c, int output,
                                     dn_capacitance_definition requested, dn_value *charge,
                                     dn_error *err) {
    quadrature_rule rule;
    DN_TRY(select_quadrature(c, output, requested, &rule, err));
    dn_graph *g = &c->graph;
    DN_SCOPED_GRAPH(source_graph);
    source_graph = dn_graph_copy(g);
    const dn_value voltage = dn_value_get_element(c->inputs, 0);
    dn_value mean = dn_record_constant(g, 0);
    for (int k = 0; k < rule.count; k++) {
        dn_value capacitance = dn_value_get_element(c->resistive_output, output);
        const dn_binding bindings[] = {
            {c->inputs, c->inputs},
            {voltage, dn_record_mul_constant(g, rule.abscissas[k], voltage)},
            {c->state, c->state}};
        dn_record_call(g, &source_graph, bindings, DN_ARRAY_LENGTH(bindings), &capacitance, 1);
        mean = dn_record_add(g, mean, dn_record_mul_constant(g, rule.weights[k], capacitance));
    }
    *charge = dn_record_mul(g, mean, voltage);
    return DN_OK;
}

dn_status dn_find_min_capacitance(const dn_compact_model *c, int output, double *capacitance,
                                  double *voltage, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    DN_SCOPED_GRAPH(graph);
    graph = dn_graph_copy(&c->graph);
    const dn_value slope = dn_record_jacobian(&graph, dn_value_get_element(c->charge, output),
                                              dn_value_get_element(c->inputs, 0));
    dn_compact_evaluator evaluator;
    DN_TRY(dn_compact_evaluator_init(&evaluator, c, &graph, slope, &scratch, err));
    *capacitance = INFINITY;
    for (size_t k = 0; k < c->trajectory.sample_count; k++) {
        dn_compact_evaluator_load_sample(&evaluator, k);
        const double value = dn_compact_evaluator_run(&evaluator)[0] * c->output_scales[output] *
                             c->time_unit / c->input_scales[0];
        if (value < *capacitance) {
            *capacitance = value;
            *voltage = evaluator.inputs[0] * c->input_scales[0];
        }
    }
    return DN_OK;
}
