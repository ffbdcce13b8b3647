/* input_smoothing.c: a smoothing spline whose stiffness is reweighted to preserve corners. */
#include "training/input_smoothing.h"

#include "dynode/error.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { REWEIGHTING_COUNT = 8, BAND_COUNT = 3, MIN_LENGTH = 16 };
static const double STIFFNESS = 120; /* averages about seven samples */
/* Of the range. Less is rounding error, and more is a broadband stimulus. */
static const double MIN_NOISE = 1e-5, MAX_NOISE = 0.01;
static const double MAX_CORRELATION = 0.5; /* of the removed slope with the current */

/* The weights of samples k - 1, k and k + 1 in the deviation of sample k from the line through its
 * neighbors. */
static void get_stencil(const double *time, size_t k, double stencil[BAND_COUNT]) {
    const double span = time[k + 1] - time[k - 1];
    const bool is_edge = !(time[k] > time[k - 1] && time[k + 1] > time[k]);
    stencil[0] = is_edge ? 0 : (time[k] - time[k + 1]) / span;
    stencil[1] = is_edge ? 0 : 1;
    stencil[2] = is_edge ? 0 : (time[k - 1] - time[k]) / span;
}

static double compute_deviation(const double *time, const double *values, size_t k) {
    double stencil[BAND_COUNT];
    get_stencil(time, k, stencil);
    return stencil[0] * values[k - 1] + stencil[1] * values[k] + stencil[2] * values[k + 1];
}

/* From fourth differences, to which a smooth waveform adds little. Jitter may affect only a few
 * samples, so this takes a high quantile instead of the median. */
static double estimate_input_noise(const dn_trace *trace, double *scratch) {
    const double *t = trace->time, *v = trace->inputs[0];
    for (size_t k = 2; k + 2 < trace->length; k++)
        scratch[k - 2] = fabs(compute_deviation(t, v, k - 1) - 2 * compute_deviation(t, v, k) +
                              compute_deviation(t, v, k + 1));
    return dn_compute_quantile(scratch, trace->length - 4, 0.9) / (1.645 * sqrt(70) / 2);
}

/* Deviations of `smoothed` [in, out] above `scale` count as corners. */
static bool solve_spline(const dn_trace *trace, double scale, double *bands, double *smoothed) {
    const size_t count = trace->length;
    for (size_t i = 0; i < BAND_COUNT * count; i++)
        bands[i] = i % BAND_COUNT == 0;
    for (size_t k = 1; k + 1 < count; k++) {
        double stencil[BAND_COUNT];
        get_stencil(trace->time, k, stencil);
        const double weight =
            STIFFNESS / (1 + pow(compute_deviation(trace->time, smoothed, k) / scale, 2));
        for (size_t column = 0; column < BAND_COUNT; column++)
            for (size_t row = column; row < BAND_COUNT; row++)
                bands[(k - 1 + column) * BAND_COUNT + row - column] +=
                    weight * stencil[row] * stencil[column];
    }
    memcpy(smoothed, trace->inputs[0], count * sizeof(double));
    return LAPACKE_dpbsv(LAPACK_COL_MAJOR, 'L', (int)count, BAND_COUNT - 1, 1, bands, BAND_COUNT,
                         smoothed, (int)count) == 0;
}

dn_status dn_smooth_input(dn_trace *trace, dn_arena *arena, dn_error *err) {
    if (!trace->time || trace->length < MIN_LENGTH)
        return DN_OK;
    DN_SCOPED_ARENA(scratch);
    double *bands = DN_NEW(&scratch, double, trace->length *BAND_COUNT);
    double *smoothed = dn_arena_copy(arena, trace->inputs[0], trace->length, sizeof(double));
    if (!bands || !smoothed)
        return dn_fail_out_of_memory(err);
    dn_moments voltage = {0};
    dn_moments_add_all(&voltage, smoothed, trace->length);
    const double noise = estimate_input_noise(trace, bands),
                 range = voltage.maximum - voltage.minimum;
    bool is_valid =
        voltage.count == trace->length && noise > MIN_NOISE * range && noise < MAX_NOISE * range;
    for (int i = 0; is_valid && i < REWEIGHTING_COUNT; i++)
        is_valid = solve_spline(trace, (i == 0 ? 3 : 0.25) * noise, bands, smoothed);
    trace->inputs[0] = is_valid ? smoothed : trace->inputs[0];
    return DN_OK;
}

dn_status dn_remove_voltage_noise(dn_training_data *data, dn_error *err) {
    if (data->port_index != 0 || data->has_only_reads || !dn_is_capacitive(data))
        return DN_OK;
    double **smoothed = DN_NEW(&data->arena, double *, data->segments.count);
    if (!smoothed)
        return dn_fail_out_of_memory(err);
    dn_moments corrections = {0};
    double product_sum = 0, slope_sum = 0, current_sum = 0;
    for (size_t p = 0; p < data->segments.count; p++) {
        dn_trace trace = data->segments.items[p].trace;
        const double *v = trace.inputs[0], *y = trace.outputs[0];
        DN_TRY(dn_smooth_input(&trace, &data->arena, err));
        const double *z = smoothed[p] = trace.inputs[0];
        for (size_t k = 2; z != v && k < trace.length; k++) {
            dn_moments_add(&corrections, v[k] - z[k]);
            const double slope_change =
                             (v[k] - z[k] - 2 * (v[k - 1] - z[k - 1]) + v[k - 2] - z[k - 2]) /
                             dn_get_sample_interval(&trace, k),
                         current_change = y[k] - y[k - 1];
            if (!isfinite(slope_change * current_change))
                continue;
            product_sum += slope_change * current_change;
            slope_sum += slope_change * slope_change;
            current_sum += current_change * current_change;
        }
    }
    if (!(product_sum < MAX_CORRELATION * sqrt(slope_sum * current_sum)))
        return DN_OK;
    data->info.setup.voltage_noise = dn_get_root_mean_square(&corrections);
    for (size_t p = 0; p < data->segments.count; p++)
        data->segments.items[p].trace.inputs[0] = smoothed[p];
    return DN_OK;
}
