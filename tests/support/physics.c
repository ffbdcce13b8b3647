/* physics.c: building and simulating physics models in tests. */
#include "tests/support/physics.h"

#include "dynode/util/memory.h"

#include <math.h>

/* Keeping the allocations reachable prevents leak reports. */
static dn_model *volatile models[64];
static dn_traces responses[64];
static size_t model_count, response_count;

const dn_model *retain_model(dn_model *model) {
    cr_assert_lt(model_count, DN_ARRAY_LENGTH(models));
    models[model_count++] = model;
    return model;
}

const dn_model *create_physics_model(const char *specification) {
    dn_model *model;
    ASSERT_OK(dn_physics_create(specification, NULL, 0, &model, &err));
    return retain_model(model);
}

dn_traces *simulate_waveform(const dn_model *model, const char *description, double sample_interval,
                             dn_solve_options options) {
    DN_SCOPED_TRACES(stimulus);
    dn_waveform *waveform;
    cr_assert_lt(response_count, DN_ARRAY_LENGTH(responses));
    ASSERT_OK(dn_waveform_create(description, 0, 0, &waveform, &err));
    options.waveforms = (const dn_waveform *[]){waveform};
    stimulus.signals.input_count = 1;
    ASSERT_OK(dn_sample_waveforms(options.waveforms, sample_interval, &stimulus, &err));
    ASSERT_OK(dn_solve_model(model, &stimulus, &options, &responses[response_count], &err));
    dn_waveform_destroy(waveform);
    return &responses[response_count++];
}

double compute_max_relative_error(const double *expected, const double *actual, size_t count) {
    double max_error = 0, peak = 0;
    for (size_t k = 0; k < count; k++) {
        max_error = isnan(actual[k]) ? INFINITY : fmax(max_error, fabs(actual[k] - expected[k]));
        peak = fmax(peak, fabs(expected[k]));
    }
    return max_error / peak;
}
