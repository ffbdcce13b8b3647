/* memristor.h: short traces of a simulated memristor, and fits that take milliseconds. */
#ifndef DN_TESTS_SUPPORT_MEMRISTOR_H
#define DN_TESTS_SUPPORT_MEMRISTOR_H

#include "base/random.h"
#include "model/model.h"
#include "tests/support/device.h"

#include <math.h>

typedef struct {
    size_t length;              /* default 500 */
    double step, initial_state; /* default 1 ms and 0 */
    double frequency;           /* of the stimulus, in radians per sample; default 0.1 */
    bool is_single_sine;        /* instead of a sum of two */
    double (*current)(double x, double v, double slope);
} memristor_options;

static inline double compute_ohmic_current(double x, double v, double slope) {
    (void)slope;
    return 1e-6 * v * (1.5 + x);
}

/* 20 ms dx/dt = tanh(2 v) - x, with noise of 0.2 %. */
static inline dn_trace *append_memristor(dn_traces *set, memristor_options options) {
    enum { SUBSTEP_COUNT = 20 };
    set->signals = (dn_signals){1, 1, {{"voltage", "V"}}, {{"current", "A"}}};
    const double step = options.step > 0 ? options.step : 1e-3,
                 frequency = options.frequency > 0 ? options.frequency : 0.1;
    dn_trace *trace = NULL;
    ASSERT_OK(
        dn_traces_append(set, options.length ? options.length : 500, "simulated", &trace, &err));
    dn_random random = dn_random_create_stream(3, set->count);
    double x = options.initial_state, *v = trace->inputs[0];
    for (size_t k = 0; k < trace->length; k++) {
        const double angle = frequency * (double)k;
        trace->time[k] = step * (double)k;
        v[k] = options.is_single_sine ? sin(angle) : 0.6 * sin(angle) + 0.4 * sin(0.23 * angle);
        const double change = k ? v[k] - v[k - 1] : 0;
        for (int j = 0; k > 0 && j < SUBSTEP_COUNT; j++)
            x += expm1(-step / SUBSTEP_COUNT / 0.02) *
                 (x - tanh(2 * (v[k - 1] + change * (j + 0.5) / SUBSTEP_COUNT)));
        trace->outputs[0][k] =
            (options.current ? options.current : compute_ohmic_current)(x, v[k], change / step) *
            (1 + 0.002 * dn_random_draw_normal(&random));
    }
    return trace;
}

static inline dn_fit_options get_one_state_options(void) {
    return (dn_fit_options){
        .state_count = 1, .hidden_widths = {3}, .iteration_count = 60, .thread_count = 1};
}

static inline dn_output_score score_model(const dn_model *model, memristor_options options,
                                          size_t warmup_length) {
    DN_SCOPED_TRACES(test);
    append_memristor(&test, options);
    dn_evaluation result = {0};
    ASSERT_OK(
        dn_evaluate(model, &test,
                    &(dn_evaluate_options){.solve.simulation.warmup_sample_count = warmup_length,
                                           .solve.solver = DN_SOLVER_RUNTIME,
                                           .is_warmup_specified = true,
                                           .skip_baselines = true},
                    &result, NULL, &err));
    return result.outputs[0];
}

static inline double compute_error_at_new_frequency(const dn_model *model) {
    return score_model(model, (memristor_options){.frequency = 0.06}, 20).nrmse;
}

#endif
