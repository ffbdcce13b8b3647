/* device.c: the simulated device and its tiny models. */
#include "tests/support/device.h"

#include "base/random.h"
#include "dynode/trace_io.h"
#include "model/model.h"

#include <math.h>
#include <string.h>

static double evaluate_input(int wave, double ms) {
    return sin((0.11 + 0.004 * wave) * ms) + 0.5 * sin((0.037 + 0.003 * wave) * ms);
}

void append_device_trace(dn_traces *set, trace_options options) {
    enum { SUBSTEPS = 8 };
    set->signals = (dn_signals){1, 1, {{"voltage", "V"}}, {{"current", "A"}}};
    dn_trace *trace = NULL;
    ASSERT_OK(
        dn_traces_append(set, options.length ? options.length : 400, "simulated", &trace, &err));
    dn_random random = dn_random_create_stream(1, options.wave);
    double ms = 0, x = 0;
    for (size_t k = 0; k < trace->length; k++) {
        trace->time[k] = 1e-3 * ms;
        trace->inputs[0][k] = evaluate_input(options.wave, ms);
        trace->outputs[0][k] = 1e-6 * x;
        double h = (1 + options.jitter * (2 * dn_random_draw_uniform(&random) - 1)) / SUBSTEPS;
        for (int i = 0; i < SUBSTEPS; i++)
            x -= expm1(-h / 5) * (tanh(evaluate_input(options.wave, ms + (i + 0.5) * h)) - x);
        ms += SUBSTEPS * h;
    }
}

const char *write_device_file(const char *name, trace_options options) {
    DN_SCOPED_TRACES(set);
    append_device_trace(&set, options);
    ASSERT_OK(dn_traces_write(get_temporary_path(name), &set, false, &err));
    return get_temporary_path(name);
}

dn_fit_options get_tiny_fit_options(void) {
    return (dn_fit_options){.structure = DN_STRUCTURE_DELAY,
                            .optimizer = DN_OPTIMIZER_ADAM,
                            .delay_count = 2,
                            .hidden_widths = {8},
                            .iteration_count = 200,
                            .thread_count = 1};
}

dn_model *fit_model(const dn_traces *traces, dn_fit_options options) {
    static dn_model *models[16];
    static size_t count;
    cr_assert_lt(count, DN_ARRAY_LENGTH(models));
    ASSERT_OK(dn_fit(traces, &options, &models[count], NULL, &err));
    return models[count++];
}

dn_model *fit_tiny_model(void) {
    DN_SCOPED_TRACES(set);
    append_device_trace(&set, (trace_options){0});
    return fit_model(&set, get_tiny_fit_options());
}

double compute_test_error(const dn_model *model) {
    DN_SCOPED_TRACES(set);
    append_device_trace(&set, (trace_options){.wave = 9});
    dn_evaluation result = {0};
    ASSERT_OK(dn_evaluate(
        model, &set, &(dn_evaluate_options){.is_warmup_specified = true, .skip_baselines = true},
        &result, NULL, &err));
    return result.nrmse;
}

bool have_equal_weights(const dn_model *a, const dn_model *b) {
    size_t count = a->info.parameter_count;
    return count == b->info.parameter_count &&
           memcmp(a->params, b->params, count * sizeof(double)) == 0;
}
