/* copula.c: quantiles, normal scores, and their regression on the preceding half cycles. */
#include "node/variation/copula.h"

#include "base/sort.h"
#include "dynode/util/memory.h"
#include "solvers/least_squares.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { LATENT_COUNT = DN_CYCLE_LATENT_COUNT };
static const double RIDGE = 1; /* in samples of unit variance */

/* Tukey's lambda approximation of the inverse normal distribution function. */
static double compute_normal_score(double rank, size_t count) {
    const double p = (rank + 0.5) / (double)count;
    return 4.91 * (pow(p, 0.14) - pow(1 - p, 0.14));
}

void dn_fit_quantiles(double *values, size_t count, double *quantiles) {
    dn_sort_numbers(values, count);
    for (int q = 0; q < DN_QUANTILE_COUNT; q++) {
        double total = 0, x_sum = 0, y_sum = 0, xx_sum = 0, xy_sum = 0;
        for (size_t k = 0; k < count; k++) {
            const double x = compute_normal_score((double)k, count) - dn_get_quantile_score(q);
            const double weight = exp(-pow(1.5 * x / DN_QUANTILE_SPACING, 2));
            total += weight;
            x_sum += weight * x;
            y_sum += weight * values[k];
            xx_sum += weight * x * x;
            xy_sum += weight * x * values[k];
        }
        const double slope = (total * xy_sum - x_sum * y_sum) /
                             (total * xx_sum * (1 + 1e-6) - x_sum * x_sum + 1e-300);
        quantiles[q] = (y_sum - slope * x_sum) / total;
    }
    dn_sort_numbers(quantiles, DN_QUANTILE_COUNT);
}

/* The latents that one half cycle draws, in the order of their scores. NaN if not measured. */
typedef struct {
    int half;
    double latents[2];
} draw;

/* Stores at most 2 * count draws, and returns their number. */
static size_t collect_draws(const dn_half_cycle *halves, size_t count, draw *draws) {
    size_t draw_count = 0;
    for (size_t h = 0; h < count; h++) {
        if (h == 0 || halves[h - 1].half == halves[h].half)
            draws[draw_count++] = (draw){1 - halves[h].half, {NAN, NAN}};
        draws[draw_count - 1].latents[1] = halves[h].latents[0];
        draws[draw_count++] = (draw){halves[h].half, {halves[h].latents[1], NAN}};
    }
    return draw_count;
}

/* Stores one latent's quantiles, and its normal scores in scores[draw][2]. */
static void fit_marginal(const draw *draws, size_t count, int score_index, double *workspace,
                         double *quantiles, double *scores) {
    size_t value_count = 0;
    for (size_t h = 0; h < count; h++)
        if (draws[h].half == score_index / 2 && !isnan(draws[h].latents[score_index % 2]))
            workspace[value_count++] = draws[h].latents[score_index % 2];
    if (value_count > 0)
        dn_fit_quantiles(workspace, value_count, quantiles);
    for (size_t h = 0; h < count; h++) {
        const double value = draws[h].latents[score_index % 2];
        double rank = -0.5; /* ties share their mean rank */
        for (size_t k = 0; k < value_count; k++)
            rank += workspace[k] < value ? 1 : workspace[k] == value ? 0.5 : 0;
        if (draws[h].half == score_index / 2 && !isnan(draws[h].latents[score_index % 2]))
            scores[2 * h + (size_t)score_index % 2] = compute_normal_score(rank, value_count);
    }
}

static dn_status fit_transition(const draw *draws, size_t count, const double *scores, int half,
                                dn_cycle_process *process, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    double *x = DN_NEW(&arena, double, count *LATENT_COUNT), *y = DN_NEW(&arena, double, 2 * count);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    double history[LATENT_COUNT] = {0}, weights[LATENT_COUNT][2], ridge = RIDGE;
    size_t row_count = 0;
    for (size_t h = 0; h < count; h++) {
        if (draws[h].half == half) {
            memcpy(x + row_count * LATENT_COUNT, history, sizeof history);
            memcpy(y + 2 * row_count++, scores + 2 * h, 2 * sizeof(double));
        }
        memcpy(history + 2 * draws[h].half, scores + 2 * h, 2 * sizeof(double));
    }
    if (row_count == 0)
        return DN_OK;
    const dn_regression_data regression = {
        row_count, LATENT_COUNT, 2,
        dn_arena_copy(&arena, x, row_count * LATENT_COUNT, sizeof(double)), y};
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(dn_solve_least_squares(&regression, &ridge, (double *)weights, err));
    double variances[2] = {0}, covariance = 0;
    for (size_t row = 0; row < row_count; row++) {
        double *residuals = y + 2 * row;
        for (int i = 0; i < 2; i++) {
            for (int j = 0; j < LATENT_COUNT; j++)
                residuals[i] -= weights[j][i] * x[row * LATENT_COUNT + (size_t)j];
            variances[i] += pow(residuals[i], 2) / (double)row_count;
        }
        covariance += residuals[0] * residuals[1] / (double)row_count;
    }
    for (int j = 0; j < 2 * LATENT_COUNT; j++)
        process->transition[2 * half + j % 2][j / 2] = weights[j / 2][j % 2];
    double(*factor)[2] = process->innovation + 2 * half;
    factor[0][0] = sqrt(variances[0] + 1e-12);
    factor[1][0] = covariance / factor[0][0];
    factor[1][1] = sqrt(fmax(variances[1] - pow(factor[1][0], 2), 0));
    return DN_OK;
}

/* From the second moments of the scores that precede a half cycle. */
static void fit_initial_factor(const draw *draws, size_t count, const double *scores,
                               dn_cycle_process *process) {
    double history[LATENT_COUNT] = {0}, (*factor)[LATENT_COUNT] = process->initial_factor;
    for (size_t h = 0; h < count; h++) {
        memcpy(history + 2 * draws[h].half, scores + 2 * h, 2 * sizeof(double));
        for (int i = 0; i < LATENT_COUNT; i++)
            for (int j = 0; j <= i; j++)
                factor[i][j] += (history[i] * history[j] + 1e-6 * (i == j)) / (double)count;
    }
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', LATENT_COUNT, (double *)factor, LATENT_COUNT);
}

dn_status dn_fit_copula(const dn_half_cycle *halves, size_t half_count, dn_cycle_process *process,
                        dn_error *err) {
    DN_SCOPED_ARENA(arena);
    draw *draws = DN_NEW(&arena, draw, 2 * half_count);
    double *scores = DN_NEW(&arena, double, 4 * half_count),
           *workspace = DN_NEW(&arena, double, 2 * half_count);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    const size_t count = collect_draws(halves, half_count, draws);
    *process = (dn_cycle_process){process->level};
    for (int i = 0; i < LATENT_COUNT; i++)
        fit_marginal(draws, count, i, workspace, process->quantiles[dn_get_score_latent(i)],
                     scores);
    fit_initial_factor(draws, count, scores, process);
    DN_TRY(fit_transition(draws, count, scores, 0, process, err));
    return fit_transition(draws, count, scores, 1, process, err);
}
