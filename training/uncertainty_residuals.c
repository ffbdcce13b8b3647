/* uncertainty_residuals.c: regressing the squared residuals on level and slope. */
#include "training/uncertainty_residuals.h"

#include "datasets/stimulus_timing.h"

#include <math.h>

enum { TERM_COUNT = DN_RESIDUAL_TERM_COUNT, ITERATION_COUNT = 40, MAX_REGRESSION_SAMPLES = 20000 };
static const double WINDOW_FRACTION = 0.01; /* of a cycle */

static double get_time(const double *time, size_t k) { return time ? time[k] : (double)k; }

double dn_get_timing_window(const dn_trace *trace, const dn_model_info *info) {
    const double duration = get_time(trace->time, trace->length - 1) - get_time(trace->time, 0);
    return WINDOW_FRACTION * fmin(dn_compute_sweep_period(trace, info), duration);
}

void dn_compute_residual_terms(const double *time, const double *y, size_t length, double window,
                               double *terms) {
    for (size_t k = 0, earlier = 0, later = 0; k < length; k++, terms += TERM_COUNT) {
        while (earlier + 1 < k && get_time(time, earlier) < get_time(time, k) - window)
            earlier++;
        while (later + 1 < length &&
               (later <= k || get_time(time, later + 1) <= get_time(time, k) + window))
            later++;
        terms[0] = 1;
        terms[1] = y[k] * y[k];
        terms[2] = pow(fmax(fabs(y[earlier] - y[k]), fabs(y[later] - y[k])), 2);
    }
}

/* Of the samples that have a measured output, in scaled units. */
typedef struct {
    size_t count;
    double *squares, *terms;
} residual_table;

static dn_status collect_residuals(const dn_training_context *training, dn_arena *arena,
                                   residual_table *table, dn_error *err) {
    const dn_model *model = training->model;
    const dn_scaling scaling = model->output_scalings[0];
    const size_t capacity = training->step_table.sample_count,
                 *rows = training->step_table.sample_rows;
    double *time = DN_NEW(arena, double, capacity), *y = DN_NEW(arena, double, capacity);
    *table = (residual_table){0, DN_NEW(arena, double, capacity),
                              DN_NEW(arena, double, capacity *TERM_COUNT)};
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t s = 0; s < training->segments.count; s++) {
        const dn_trace *trace = &training->segments.items[s].trace;
        size_t count = 0;
        for (size_t k = 0; k < trace->length; k++, rows++) {
            if (isnan(trace->outputs[0][k]))
                continue;
            time[count] = get_time(trace->time, k);
            y[count] = scaling.offset / scaling.scale +
                       training->outputs[*rows * training->loss_system.output.width];
            table->squares[table->count + count] =
                pow(trace->outputs[0][k] / scaling.scale - y[count], 2);
            count++;
        }
        dn_compute_residual_terms(time, y, count, dn_get_timing_window(trace, &model->info),
                                  table->terms + table->count * TERM_COUNT);
        table->count += count;
    }
    return DN_OK;
}

static double predict_variance(const double *coefficients, const double *terms) {
    double variance = 0;
    for (size_t i = 0; i < TERM_COUNT; i++)
        variance += coefficients[i] * terms[i];
    return variance;
}

/* Maximises the Gaussian likelihood by multiplicative updates, which keep the coefficients
 * positive. */
static void fit_coefficients(const residual_table *table, double mean_square,
                             double *coefficients) {
    const size_t stride = table->count / MAX_REGRESSION_SAMPLES + 1;
    for (size_t i = 0; i < TERM_COUNT; i++) {
        dn_moments values = {0};
        for (size_t k = 0; k < table->count; k += stride)
            dn_moments_add(&values, table->terms[k * TERM_COUNT + i]);
        coefficients[i] = values.mean > 0 ? mean_square / TERM_COUNT / values.mean : 0;
    }
    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
        double observed[TERM_COUNT] = {0}, expected[TERM_COUNT] = {0};
        for (size_t k = 0; k < table->count; k += stride) {
            const double *terms = table->terms + k * TERM_COUNT,
                         precision = 1 / predict_variance(coefficients, terms);
            for (size_t i = 0; i < TERM_COUNT; i++) {
                observed[i] += terms[i] * precision * (table->squares[k] * precision);
                expected[i] += terms[i] * precision;
            }
        }
        for (size_t i = 0; i < TERM_COUNT; i++)
            coefficients[i] *= expected[i] > 0 ? sqrt(observed[i] / expected[i]) : 0;
        coefficients[0] = fmax(coefficients[0], 1e-12 * mean_square); /* no variance is 0 */
    }
}

dn_status dn_store_residual_variance(const dn_training_context *training, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    dn_model *model = training->model;
    residual_table table;
    DN_TRY(collect_residuals(training, &arena, &table, err));
    dn_moments squares = {0};
    dn_moments_add_all(&squares, table.squares, table.count);
    if (!(squares.mean > 0))
        return DN_OK;
    double coefficients[TERM_COUNT];
    fit_coefficients(&table, squares.mean, coefficients);
    /* Residuals have heavier tails than a normal distribution, so their own quantile sets the
     * scale. */
    for (size_t k = 0; k < table.count; k++)
        table.squares[k] /= predict_variance(coefficients, table.terms + k * TERM_COUNT);
    const double tail_factor =
        dn_compute_quantile(table.squares, table.count, 0.95) / (1.96 * 1.96);
    /* The model has now seen every sample; the held-out error is from before it did. */
    const double scale = model->output_scalings[0].scale;
    const double optimism =
        fmax(pow(model->info.outputs[0].residual_rms / scale, 2) / squares.mean, 1);
    coefficients[0] *= scale * scale;
    for (size_t i = 0; i < TERM_COUNT && isfinite(optimism); i++)
        model->uncertainty.residual_coefficients[i] = coefficients[i] * tail_factor * optimism;
    return DN_OK;
}
