/* noise.c: noise estimated from third differences, which suppress a smooth signal. */
#include "training/noise.h"

#include "dynode/error.h"

#include <math.h>
#include <string.h>

/* Uses the samples up to max_magnitude. The median is robust to edges and switching. */
static double estimate_noise_below(const dn_training_data *data, size_t output,
                                   double max_magnitude, double *buffer) {
    size_t count = 0;
    for (size_t p = 0; p < data->segments.count; p++) {
        const dn_trace *trace = &data->segments.items[p].trace;
        const double *y = trace->outputs[output];
        for (size_t k = 3; k < trace->length; k++)
            if (fabs(y[k - 1]) <= max_magnitude)
                buffer[count++] = fabs(y[k] - 3 * y[k - 1] + 3 * y[k - 2] - y[k - 3]);
    }
    /* The median of |N(0, 1)|, and the noise of a third difference. */
    double noise = dn_compute_quantile(buffer, count, 0.5) / (0.6745 * sqrt(20));
    return isfinite(noise) ? noise : 0;
}

/* Samples near zero input do not measure the off state, so they are skipped. */
static size_t collect_driven_magnitudes(const dn_training_data *data, double *magnitudes) {
    const dn_moments *input = &data->input_moments[0];
    const double min_input = 0.05 * fmax(fabs(input->minimum), fabs(input->maximum));
    size_t count = 0;
    for (size_t p = 0; p < data->segments.count; p++) {
        const dn_trace *trace = &data->segments.items[p].trace;
        for (size_t k = 0; k < trace->length; k++)
            if (fabs(trace->inputs[0][k]) > min_input)
                magnitudes[count++] = fabs(trace->outputs[0][k]);
    }
    return count;
}

/* On the asinh scale, the noise floor then weighs as much as a relative error of a few percent. */
static double select_asinh_scale(const dn_training_data *data, double *buffer) {
    const double peak =
        fmax(fabs(data->output_moments[0].minimum), fabs(data->output_moments[0].maximum));
    const double low_quantile =
        dn_compute_quantile(buffer, collect_driven_magnitudes(data, buffer), 0.15);
    if (!(low_quantile < 3e-3 * peak))
        return 0;
    double noise_floor = estimate_noise_below(data, 0, low_quantile, buffer);
    double asinh_scale = fmax(fmax(30 * noise_floor, 0.3 * low_quantile), 1e-12 * peak);
    return asinh_scale < 3e-3 * peak ? asinh_scale : 0;
}

dn_status dn_estimate_noise(dn_training_data *data, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    double *buffer = DN_NEW(&arena, double, data->sample_count);
    if (!buffer)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < data->info.signals.output_count; i++)
        data->info.outputs[i].noise_rms = estimate_noise_below(data, i, INFINITY, buffer);
    if (strcmp(data->info.signals.outputs[0].unit, "A") == 0)
        data->info.outputs[0].asinh_scale = select_asinh_scale(data, buffer);
    return DN_OK;
}

double dn_validate_noise_estimate(double estimate, double error) {
    return estimate > 1.5 * error ? NAN : estimate;
}
