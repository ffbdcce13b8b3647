/* calibration.c: the method of simulated quantiles. Least squares on waveforms weighs the currents
 * at high voltage, so it leaves a bias in the resistances at the read voltage. */
#include "node/variation/calibration.h"

#include "base/sort.h"
#include "dynode/cycles.h"
#include "dynode/run.h"
#include "node/variation/copula.h"
#include "solvers/least_squares.h"
#include "training/measurement_setup.h"

#include <math.h>
#include <string.h>

enum {
    LATENT_COUNT = DN_CYCLE_LATENT_COUNT,
    INSTANCE_COUNT = 16,
    SIMULATED_CYCLE_COUNT = 60, /* for each instance */
    ROUND_COUNT = 3,
    MIN_CYCLE_COUNT = 8
};
static const double STEP_FACTOR = 0.7;
static const double SHIFT_STEP = 0.02, WIDTH_STEP = 0.15, RIDGE = 2e-4; /* of a Gauss-Newton step */
static const double SUFFICIENT_COST = 0.06; /* four distances at the sampling error of 100 cycles */
/* A median energy that errs by this fraction costs as much as a distance of 1. It keeps a switching
 * voltage from being matched at the expense of the currents. */
static const double ENERGY_TOLERANCE = 0.3;
static const double MIN_NOTABLE_SPREAD = 0.05; /* standard deviation over mean */

typedef struct {
    dn_model *model;
    const dn_training_data *data;
    const dn_traces *traces;
    const dn_progress_monitor *progress;
    dn_cycles measured;
    dn_feature features[LATENT_COUNT]; /* whose magnitude falls as that latent rises */
    dn_traces simulated;               /* [trace][instance] */
    double *states;                    /* [state][instance] */
    dn_runner *runner;
    dn_arena arena;
} calibration;

static void free_calibration(calibration *c) {
    dn_cycles_clear(&c->measured);
    dn_runner_destroy(c->runner);
    dn_arena_free(&c->arena);
}

/* The leading part of the measurement, with outputs of its own for each instance. */
static void allocate_simulated_traces(calibration *c) {
    const dn_cycles *measured = &c->measured;
    const dn_cycle *end =
        measured->count > SIMULATED_CYCLE_COUNT ? &measured->cycles[SIMULATED_CYCLE_COUNT] : NULL;
    const size_t trace_count = end ? end->trace_index + (end->sample_index > 0) : c->traces->count;
    c->simulated = (dn_traces){c->traces->signals, trace_count * INSTANCE_COUNT,
                               DN_NEW(&c->arena, dn_trace, trace_count * INSTANCE_COUNT)};
    for (size_t i = 0; !c->arena.failed && i < c->simulated.count; i++) {
        dn_trace *trace = &c->simulated.traces[i];
        *trace = c->traces->traces[i / INSTANCE_COUNT];
        if (end && end->trace_index == i / INSTANCE_COUNT)
            trace->length = end->sample_index;
        for (size_t j = 0; j < c->traces->signals.output_count; j++)
            trace->outputs[j] = DN_NEW(&c->arena, double, trace->length);
    }
}

static void simulate_trace(calibration *c, const dn_model *drawn, size_t index) {
    const dn_trace *stimulus = &c->data->segments.items[index].trace;
    dn_trace *results = c->simulated.traces + index * INSTANCE_COUNT;
    double inputs[DN_MAX_SIGNALS * INSTANCE_COUNT], outputs[DN_MAX_SIGNALS * INSTANCE_COUNT];
    for (size_t lane = 0; lane < INSTANCE_COUNT; lane++)
        dn_model_draw_state(drawn, index * INSTANCE_COUNT + lane, c->states + lane, INSTANCE_COUNT);
    for (size_t k = 0; k < results->length; k++) {
        for (size_t i = 0; i < c->traces->signals.input_count * INSTANCE_COUNT; i++)
            inputs[i] = stimulus->inputs[i / INSTANCE_COUNT][k];
        if (k == 0)
            dn_runner_start(c->runner, c->states, inputs, outputs);
        else
            dn_runner_step(c->runner, inputs, dn_get_sample_interval(stimulus, k), outputs);
        for (size_t lane = 0; lane < INSTANCE_COUNT; lane++)
            results[lane].outputs[0][k] = outputs[lane];
    }
    dn_trace measured = c->traces->traces[index];
    measured.length = results->length;
    for (size_t lane = 0; lane < INSTANCE_COUNT; lane++)
        dn_apply_measurement_setup(&drawn->info.setup, &measured, results[lane].outputs[0]);
}

static dn_status simulate_cycles(calibration *c, dn_cycles *out, dn_error *err) {
    DN_SCOPED_MODEL drawn = NULL;
    DN_TRY(dn_model_draw(c->model, &(dn_draw_options){.is_stochastic = true}, &drawn, err));
    if (!(c->states = DN_NEW(&c->arena, double, drawn->info.state_count *INSTANCE_COUNT)))
        return dn_fail_out_of_memory(err);
    /* Error control would resolve each instantaneous switching event, at great cost. */
    const dn_runner_options options = {INSTANCE_COUNT, .fixed_steps = c->data->is_rate_independent};
    DN_TRY(dn_runner_create(drawn, &options, &c->runner, err));
    for (size_t t = 0; t < c->simulated.count / INSTANCE_COUNT; t++)
        simulate_trace(c, drawn, t);
    dn_runner_destroy(c->runner);
    c->runner = NULL;
    dn_add_read_noise(drawn, 0, &c->simulated);
    return dn_measure_cycles(&c->simulated, &c->measured.options, out, err);
}

/* Of minus the logarithm of the feature's magnitude. Returns false if too few cycles define it. */
static bool fit_feature_quantiles(const dn_cycles *cycles, dn_feature feature, double *quantiles) {
    DN_SCOPED_ARENA(arena);
    double *values = DN_NEW(&arena, double, cycles->count);
    size_t count = 0;
    for (size_t i = 0; values && i < cycles->count; i++) {
        values[count] = -log(fabs(cycles->cycles[i].features[feature]));
        count += isfinite(values[count]) != 0;
    }
    if (count >= MIN_CYCLE_COUNT)
        dn_fit_quantiles(values, count, quantiles);
    return count >= MIN_CYCLE_COUNT;
}

/* Quantiles of the latents, and how the cycles that they give differ from the measured ones. */
typedef struct {
    double quantiles[LATENT_COUNT][DN_QUANTILE_COUNT];
    double errors[LATENT_COUNT][DN_QUANTILE_COUNT]; /* of the quantiles of each latent's feature */
    double residuals[LATENT_COUNT][DN_QUANTILE_COUNT]; /* the errors, weighted like a distance */
    double cost;                                       /* the sum of the squared distances */
} trial;

static dn_status evaluate_trial(calibration *c, trial *t, dn_error *err) {
    DN_SCOPED_CYCLES(simulated);
    t->cost = INFINITY;
    if (!dn_update_progress(c->progress, 1, NAN))
        return DN_OK;
    for (int i = 0; i < LATENT_COUNT; i++)
        dn_sort_numbers(t->quantiles[i], DN_QUANTILE_COUNT);
    memcpy(c->model->variation.cycles.quantiles, t->quantiles, sizeof t->quantiles);
    DN_TRY(simulate_cycles(c, &simulated, err));
    const double ratio = simulated.statistics[DN_FEATURE_ENERGY].median /
                         c->measured.statistics[DN_FEATURE_ENERGY].median;
    t->cost = ratio > 0 ? pow(log(ratio) / ENERGY_TOLERANCE, 2) : 0;
    for (int i = 0; i < LATENT_COUNT; i++) {
        double expected[DN_QUANTILE_COUNT], actual[DN_QUANTILE_COUNT], distance;
        if (!fit_feature_quantiles(&c->measured, c->features[i], expected))
            continue;
        if (!fit_feature_quantiles(&simulated, c->features[i], actual)) {
            t->cost = INFINITY;
            continue;
        }
        DN_TRY(
            dn_compute_feature_distance(&c->measured, &simulated, c->features[i], &distance, err));
        t->cost += isnan(distance) ? 0 : distance * distance;
        const double range = fmax(expected[DN_QUANTILE_COUNT - 1] - expected[0], 1e-3);
        for (int q = 0; q < DN_QUANTILE_COUNT; q++) {
            t->errors[i][q] = expected[q] - actual[q];
            t->residuals[i][q] =
                t->errors[i][q] / range * exp(-pow(dn_get_quantile_score(q), 2) / 4);
        }
    }
    return DN_OK;
}

static dn_status keep_if_better(calibration *c, trial *candidate, trial *best, dn_error *err) {
    DN_TRY(evaluate_trial(c, candidate, err));
    *best = candidate->cost < best->cost ? *candidate : *best;
    return DN_OK;
}

/* Moves the quantiles of latents [first, end) as if each feature followed only its own latent. */
static dn_status try_direct_step(calibration *c, int first, int end, trial *best, dn_error *err) {
    trial candidate = *best;
    for (int i = first; i < end; i++)
        for (int q = 0; q < DN_QUANTILE_COUNT; q++)
            candidate.quantiles[i][q] += STEP_FACTOR * best->errors[i][q];
    return keep_if_better(c, &candidate, best, err);
}

/* An even `parameter` shifts a latent, and an odd one widens it. */
static void move_parameter(trial *t, int parameter, double step_count) {
    double *quantiles = t->quantiles[parameter / 2];
    const double median = quantiles[DN_QUANTILE_COUNT / 2];
    for (int q = 0; q < DN_QUANTILE_COUNT; q++)
        quantiles[q] += parameter % 2 ? expm1(WIDTH_STEP * step_count) * (quantiles[q] - median)
                                      : SHIFT_STEP * step_count;
}

/* A Gauss-Newton step on the location and the width of every latent. It allows for a drive that
 * also moves a resistance, and for correlated latents whose effects cancel. */
static dn_status try_newton_step(calibration *c, trial *best, dn_error *err) {
    enum { ROW_COUNT = LATENT_COUNT * DN_QUANTILE_COUNT, PARAMETER_COUNT = 2 * LATENT_COUNT };
    const trial start = *best;
    double jacobian[ROW_COUNT][PARAMETER_COUNT], residuals[ROW_COUNT], steps[PARAMETER_COUNT],
        ridge = RIDGE;
    memcpy(residuals, start.residuals, sizeof residuals);
    for (int p = 0; p < PARAMETER_COUNT; p++) {
        trial candidate = start;
        move_parameter(&candidate, p, 1);
        DN_TRY(keep_if_better(c, &candidate, best, err));
        for (int row = 0; row < ROW_COUNT; row++)
            jacobian[row][p] =
                residuals[row] -
                candidate.residuals[row / DN_QUANTILE_COUNT][row % DN_QUANTILE_COUNT];
    }
    DN_TRY(dn_solve_least_squares(
        &(dn_regression_data){ROW_COUNT, PARAMETER_COUNT, 1, (double *)jacobian, residuals}, &ridge,
        steps, err));
    for (int divisor = 1; divisor <= 2; divisor++) {
        trial candidate = start;
        for (int p = 0; p < PARAMETER_COUNT; p++)
            move_parameter(&candidate, p, steps[p] / divisor);
        DN_TRY(keep_if_better(c, &candidate, best, err));
    }
    return DN_OK;
}

static dn_status search_quantiles(calibration *c, dn_error *err) {
    trial best = {0};
    memcpy(best.quantiles, c->model->variation.cycles.quantiles, sizeof best.quantiles);
    DN_TRY(evaluate_trial(c, &best, err));
    for (int round = 0; round < ROUND_COUNT && best.cost > SUFFICIENT_COST; round++) {
        DN_TRY(try_direct_step(c, 0, LATENT_COUNT, &best, err));
        for (int i = 0; i < LATENT_COUNT; i++)
            DN_TRY(try_direct_step(c, i, i + 1, &best, err));
        if (best.cost > SUFFICIENT_COST && round + 1 < ROUND_COUNT)
            DN_TRY(try_newton_step(c, &best, err));
    }
    memcpy(c->model->variation.cycles.quantiles, best.quantiles, sizeof best.quantiles);
    return DN_OK;
}

dn_status dn_calibrate_quantiles(dn_model *model, const dn_training_data *data,
                                 const dn_traces *traces, const dn_fit_options *options,
                                 dn_error *err) {
    __attribute__((cleanup(free_calibration)))
    calibration c = {model, data, traces, &options->progress};
    if (data->samples_per_row != 1 || !model->variation.drive.is_bipolar ||
        dn_measure_cycles(traces, NULL, &c.measured, NULL) != DN_OK ||
        c.measured.options.type != DN_CYCLE_RESISTIVE || c.measured.count < MIN_CYCLE_COUNT)
        return DN_OK;
    const int set = c.measured.statistics[DN_FEATURE_SET_VOLTAGE].median > 0 ? 0 : 2;
    c.features[set] = DN_FEATURE_SET_VOLTAGE;
    c.features[set + 1] = DN_FEATURE_ON_RESISTANCE;
    c.features[2 - set] = DN_FEATURE_RESET_VOLTAGE;
    c.features[3 - set] = DN_FEATURE_OFF_RESISTANCE;
    allocate_simulated_traces(&c);
    if (c.arena.failed)
        return dn_fail_out_of_memory(err);
    return search_quantiles(&c, err);
}

void dn_suggest_stochastic_fit(const dn_traces *traces, const dn_logger *logger) {
    DN_SCOPED_CYCLES(cycles);
    if (!logger->warn || dn_measure_cycles(traces, NULL, &cycles, NULL) != DN_OK)
        return;
    for (dn_feature feature = 0; feature <= DN_FEATURE_OFF_RESISTANCE; feature++) {
        /* Successive differences ignore the trend that a changing stimulus causes. */
        dn_moments differences = {0};
        for (size_t i = 1; i < cycles.count; i++)
            if (cycles.cycles[i].trace_index == cycles.cycles[i - 1].trace_index ||
                cycles.count == traces->count)
                dn_moments_add(&differences, log(cycles.cycles[i].features[feature] /
                                                 cycles.cycles[i - 1].features[feature]));
        const double spread = dn_get_standard_deviation(&differences) / M_SQRT2;
        if (differences.count >= 2 * MIN_CYCLE_COUNT && spread > MIN_NOTABLE_SPREAD) {
            dn_log_warning(logger,
                           "the %s varies by %.0f %% between the %zu cycles, and this model is the "
                           "typical one; options.is_stochastic learns how they differ",
                           cycles.statistics[feature].label.name, 100 * spread, cycles.count);
            return;
        }
    }
}
