/* statistics.c: the covariance of an estimate from the curvature of its loss. */
#include "physics/calibration/statistics.h"

#include "physics/correction.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

static const double MAX_LOG_ERROR = 100; /* the standard error of an unconstrained unknown */

/* Samples without weight are skipped, so that the reads of a pulse table are adjacent. */
void dn_summarize_residuals(const dn_training_context *training, dn_parameter_estimate *estimate) {
    estimate->residual_autocorrelation = -1;
    estimate->residual_kurtosis = 0;
    estimate->residual_count = 0;
    for (size_t output = 0; output < training->model->info.signals.output_count; output++) {
        double product_sum = 0, square_sum = 0, fourth_power_sum = 0, count = 0, previous = 0;
        for (size_t k = 0; k < training->step_table.sample_count; k++) {
            const double residual = dn_training_get_residual(training, k, output);
            if (residual == 0)
                continue;
            product_sum += residual * previous;
            square_sum += residual * residual;
            fourth_power_sum += pow(residual, 4);
            previous = residual;
            count++;
        }
        estimate->residual_count += (size_t)count;
        estimate->residual_kurtosis =
            fmax(estimate->residual_kurtosis, count * fourth_power_sum / (square_sum * square_sum));
        estimate->residual_autocorrelation =
            fmax(estimate->residual_autocorrelation, square_sum > 0 ? product_sum / square_sum : 0);
    }
}

/* Autocorrelation reduces the effective sample count; the variance is inflated as for AR(1).  */
static void compute_covariance(const dn_calibration_problem *problem,
                               const dn_parameter_estimate *estimate, dn_lm_solver *lm, int n,
                               double *matrix, dn_estimate_statistics *statistics) {

    const double count = (double)estimate->residual_count;
    const double autocorrelation = fmax(estimate->residual_autocorrelation, 0);
    bool is_valid = dn_lm_compute_hessian(lm, matrix);
    const double squared_error = lm->squared_error + lm->loss_floor;
    const double variance = squared_error / fmax(count - (double)lm->value_count, 1) *
                            fmin((1 + autocorrelation) / (1 - autocorrelation), fmax(count, 1));
    for (int i = 0; is_valid && i < n; i++) {
        matrix[i * n + i] =
            matrix[i * n + i] * (1 + 1e-13) + variance / (MAX_LOG_ERROR * MAX_LOG_ERROR);
        for (int j = 0; problem->is_fixed[i] && j < n; j++)
            matrix[i * n + j] = matrix[j * n + i] = i == j;
    }
    is_valid = is_valid && LAPACKE_dpotrf(LAPACK_ROW_MAJOR, 'L', n, matrix, n) == 0 &&
               LAPACKE_dpotri(LAPACK_ROW_MAJOR, 'L', n, matrix, n) == 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            statistics->covariance[i][j] = statistics->covariance[j][i] =
                is_valid ? variance * matrix[i * n + j] : (i == j) * MAX_LOG_ERROR * MAX_LOG_ERROR;
}

/* The RMS change of the scaled outputs when the network's output weights are set to 0. */
static dn_status measure_correction_fraction(const dn_physics_config *config,
                                             dn_training_context *training, double *fraction,
                                             dn_error *err) {
    const dn_step_table *table = &training->step_table;
    const size_t width = (size_t)training->loss_system.output.width;
    const dn_correction_layout layout = dn_get_correction_layout(config);
    const double *corrected = dn_arena_copy(&training->arena, training->outputs,
                                            table->row_count * width, sizeof(double));
    if (!corrected)
        return dn_fail_out_of_memory(err);
    memset(training->model->params + dn_physics_config_count_parameters(config) +
               layout.hidden_weight_count,
           0, (layout.weight_count - layout.hidden_weight_count) * sizeof(double));
    dn_training_evaluate(training);
    dn_moments changes = {0};
    for (size_t k = 0; k < table->sample_count; k++)
        for (size_t i = 0, row = table->sample_rows[k]; i < width; i++)
            if (table->rows[row * table->layout.width + table->layout.weight + i] != 0)
                dn_moments_add(&changes,
                               corrected[row * width + i] - training->outputs[row * width + i]);
    *fraction = dn_get_root_mean_square(&changes);
    return DN_OK;
}

dn_status dn_compute_estimate_statistics(const dn_calibration_problem *problem,
                                         const dn_parameter_estimate *estimate,
                                         dn_workspace *workspace,
                                         dn_estimate_statistics *statistics, dn_error *err) {
    dn_training_context *training = &workspace->training;
    dn_lm_solver *lm = &workspace->lm;
    const dn_physics_config *config = &estimate->config;
    if (config->correction)
        return measure_correction_fraction(config, training, &statistics->correction_fraction, err);
    const size_t n = training->model->info.parameter_count,
                 state_count = training->model->info.state_count;
    double *matrix = DN_NEW(&training->arena, double, n *n);
    if (!matrix)
        return dn_fail_out_of_memory(err);
    memset(statistics, 0, sizeof *statistics);
    compute_covariance(problem, estimate, lm, (int)n, matrix, statistics);
    for (size_t i = 0; i < dn_physics_config_count_parameters(config); i++) {
        const dn_parameter_definition *parameter = dn_physics_config_get_parameter(config, i);
        const double magnitude = fabs(config->values[i]);
        statistics->absolute_errors[i] =
            problem->is_fixed[i] ? NAN
                                 : sqrt(statistics->covariance[i][i]) *
                                       dn_workspace_get_derivative(workspace, i, lm->values[i]);
        statistics->relative_errors[i] =
            statistics->absolute_errors[i] /
            fmax(magnitude, parameter->sign == DN_SIGN_ANY ? parameter->typical_magnitude : 0);
    }
    for (size_t k = 0; k < training->step_table.row_count * state_count; k++)
        dn_moments_add(&statistics->state_moments[k % state_count], training->states[k]);
    return DN_OK;
}
