/* readout.c: standardising the training rows, fitting, predicting and scoring. */
#include "reservoir/engine/readout.h"

#include "base/statistics.h"
#include "dynode/error.h"
#include "solvers/least_squares.h"
#include "solvers/softmax_regression.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* Selected rows of a matrix, as (value - mean) * factor per column. */
typedef struct {
    double *values, *means, *factors;
} centered_matrix;

dn_status dn_validate_split(const dn_task_dataset *dataset, size_t fold, dn_error *err) {
    size_t counts[3] = {0};
    for (size_t row = 0; row < dataset->row_count; row++)
        counts[dataset->roles[fold * dataset->row_count + row]]++;
    const size_t min_count = dataset->is_classification ? 1 : 5;
    if (counts[DN_ROW_TRAINING] >= 2 * min_count && counts[DN_ROW_TEST] >= min_count)
        return DN_OK;
    return dn_fail(
        err, DN_ERR_DATA,
        "%s%s%zu training %s and %zu for testing are too few; at least %zu and %zu are required",
        dataset->fold_names ? dataset->fold_names[fold] : "", dataset->fold_names ? ": " : "",
        counts[DN_ROW_TRAINING], dataset->is_classification ? "recordings" : "samples",
        counts[DN_ROW_TEST], 2 * min_count, min_count);
}

static centered_matrix center_rows(const double *matrix, size_t column_count, const size_t *rows,
                                   size_t row_count, bool is_standardized, dn_arena *arena) {
    centered_matrix c = {DN_NEW(arena, double, row_count *column_count),
                         DN_NEW(arena, double, column_count), DN_NEW(arena, double, column_count)};
    if (arena->failed)
        return c;
    for (size_t r = 0; r < row_count; r++)
        for (size_t i = 0; i < column_count; i++)
            c.means[i] += matrix[rows[r] * column_count + i] / (double)row_count;
    for (size_t r = 0; r < row_count; r++)
        for (size_t i = 0; i < column_count; i++) {
            const double value = c.values[r * column_count + i] =
                matrix[rows[r] * column_count + i] - c.means[i];
            c.factors[i] += value * value;
        }
    for (size_t i = 0; i < column_count; i++) {
        /* A column that varies only by rounding error gets a factor of 0. */
        const double deviation = sqrt(c.factors[i] / (double)row_count);
        c.factors[i] = !is_standardized                       ? 1
                       : deviation > 1e-11 * fabs(c.means[i]) ? 1 / deviation
                                                              : 0;
    }
    for (size_t r = 0; r < row_count; r++)
        for (size_t i = 0; i < column_count; i++)
            c.values[r * column_count + i] *= c.factors[i];
    return c;
}

static dn_status fit_classifier(const dn_task_dataset *dataset, const size_t *rows,
                                size_t row_count, const double *x, bool uses_l1_penalty,
                                dn_progress_tracker *tracker, dn_linear_readout *out,
                                dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    size_t *labels = DN_NEW(&scratch, size_t, row_count);
    if (!labels)
        return dn_fail_out_of_memory(err);
    for (size_t r = 0; r < row_count; r++)
        labels[r] = dn_get_class_index(dataset, rows[r]);
    const dn_classification_data data = {row_count,
                                         out->feature_count,
                                         dataset->output_count,
                                         x,
                                         labels,
                                         uses_l1_penalty,
                                         dn_create_nested_monitor(tracker)};
    return dn_fit_softmax_regression(&data, &out->regularization, out->weights, err);
}

/* Adds factor * inputs to matrix[row][output] if the readout predicts increments. */
static void add_inputs(const dn_task_dataset *dataset, double factor, double *matrix) {
    for (size_t i = 0; dataset->predicts_increments && i < dataset->sequence_count; i++) {
        const dn_input_sequence *sequence = &dataset->sequences[i];
        cblas_daxpy((int)(sequence->length * dataset->output_count), factor, sequence->inputs, 1,
                    matrix + sequence->first_row * dataset->output_count, 1);
    }
}

static dn_status fit_regression(const dn_task_dataset *dataset, const size_t *rows,
                                size_t row_count, double *x, dn_linear_readout *out,
                                dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const size_t output_count = dataset->output_count;
    double *targets = dataset->predicts_increments
                          ? dn_arena_copy(&scratch, dataset->targets,
                                          dataset->row_count * output_count, sizeof(double))
                          : dataset->targets;
    if (!targets)
        return dn_fail_out_of_memory(err);
    add_inputs(dataset, -1, targets);
    const centered_matrix y = center_rows(targets, output_count, rows, row_count, false, &scratch);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    memcpy(out->weights + out->feature_count * output_count, y.means,
           output_count * sizeof(double));
    const dn_regression_data data = {row_count, out->feature_count, output_count, x, y.values};
    return dn_solve_least_squares(&data, &out->regularization, out->weights, err);
}

dn_status dn_linear_readout_fit(const dn_reservoir *reservoir, const dn_task_dataset *dataset,
                                size_t fold, const dn_feature_matrix *features,
                                dn_progress_tracker *tracker, dn_arena *arena,
                                dn_linear_readout *out, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const size_t column_count = features->column_count, output_count = dataset->output_count;
    *out =
        (dn_linear_readout){column_count, DN_NEW(arena, double, (column_count + 1) * output_count),
                            reservoir->has_regularization ? reservoir->regularization : -1};
    size_t *rows = DN_NEW(&scratch, size_t, dataset->row_count), row_count = 0;
    if (!rows || !out->weights)
        return dn_fail_out_of_memory(err);
    for (size_t row = 0; row < dataset->row_count; row++)
        if (dataset->roles[fold * dataset->row_count + row] == DN_ROW_TRAINING)
            rows[row_count++] = row;
    dn_random order = dn_create_reservoir_random_stream(0, DN_RANDOM_ROW_ORDER, 0);
    dn_random_shuffle(&order, rows, row_count);
    const centered_matrix x =
        center_rows(features->values, column_count, rows, row_count, true, &scratch);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(dn_check_cancellation(tracker, err));
    DN_TRY(dataset->is_classification
               ? fit_classifier(dataset, rows, row_count, x.values, reservoir->uses_l1_penalty,
                                tracker, out, err)
               : fit_regression(dataset, rows, row_count, x.values, out, err));
    for (size_t i = 0; i < column_count; i++)
        for (size_t o = 0; o < output_count; o++) {
            out->weights[i * output_count + o] *= x.factors[i];
            out->weights[column_count * output_count + o] -=
                x.means[i] * out->weights[i * output_count + o];
        }
    return DN_OK;
}

void dn_linear_readout_predict(const dn_linear_readout *readout, const dn_task_dataset *dataset,
                               const dn_feature_matrix *features, double *predicted) {
    const size_t column_count = readout->feature_count, output_count = dataset->output_count;
    for (size_t row = 0; row < dataset->row_count; row++)
        memcpy(predicted + row * output_count, readout->weights + column_count * output_count,
               output_count * sizeof(double));
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)dataset->row_count,
                (int)output_count, (int)column_count, 1, features->values, (int)column_count,
                readout->weights, (int)output_count, 1, predicted, (int)output_count);
    add_inputs(dataset, 1, predicted);
    for (size_t row = 0; dataset->is_classification && row < dataset->row_count; row++)
        dn_apply_softmax(predicted + row * output_count, output_count, 0);
}

size_t dn_find_argmax(const double *probabilities, size_t class_count) {
    return cblas_idamax((int)class_count, probabilities, 1);
}

static void compute_classification_metrics(const dn_task_dataset *dataset,
                                           const unsigned char *roles, dn_row_role role,
                                           const double *predicted, dn_metric_values *metrics) {
    double row_count = 0, correct_count = 0, entropy = 0;
    for (size_t row = 0; row < dataset->row_count; row++) {
        if (roles[row] != role)
            continue;
        const double *probabilities = predicted + row * dataset->output_count;
        const size_t label = dn_get_class_index(dataset, row);
        row_count++;
        correct_count += dn_find_argmax(probabilities, dataset->output_count) == label;
        entropy -= log(fmax(probabilities[label], 1e-12));
    }
    metrics->values[DN_METRIC_ACCURACY] = correct_count / row_count;
    metrics->loss = entropy / row_count;
}

static void compute_regression_metrics(const dn_task_dataset *dataset, const unsigned char *roles,
                                       dn_row_role role, const double *predicted,
                                       double *capacities, dn_metric_values *metrics) {
    const size_t output_count = dataset->output_count;
    double pe = 0, nmse = 0, capacity[2] = {0};
    for (size_t o = 0; o < output_count; o++) {
        dn_moments target = {0};
        double squared_error = 0;
        for (size_t row = 0; row < dataset->row_count; row++)
            if (roles[row] == role) {
                const double value = dataset->targets[row * output_count + o];
                const double residual = predicted[row * output_count + o] - value;
                dn_moments_add(&target, value);
                squared_error += residual * residual;
            }
        pe += squared_error /
              (target.squared_deviation_sum + (double)target.count * target.mean * target.mean);
        nmse += squared_error / target.squared_deviation_sum;
        if (capacities)
            capacity[o >= DN_MEMORY_DELAYS] += capacities[o] =
                fmax(0, 1 - squared_error / target.squared_deviation_sum);
    }
    metrics->loss = nmse / (double)output_count;
    if (capacities) {
        metrics->values[DN_METRIC_LINEAR_CAPACITY] = capacity[0];
        metrics->values[DN_METRIC_NONLINEAR_CAPACITY] = capacity[1];
    }
    metrics->values[DN_METRIC_PE] = pe / (double)output_count;
    metrics->values[DN_METRIC_NRMSE] = sqrt(metrics->values[DN_METRIC_PE]);
    metrics->values[DN_METRIC_NMSE] = metrics->loss;
}

dn_metric_values dn_compute_metrics(const dn_task_dataset *dataset, size_t fold, dn_row_role role,
                                    const double *predicted, double *capacities) {
    dn_metric_values metrics;
    for (int metric = 0; metric < DN_METRIC_COUNT; metric++)
        metrics.values[metric] = NAN;
    const unsigned char *roles = dataset->roles + fold * dataset->row_count;
    if (dataset->is_classification)
        compute_classification_metrics(dataset, roles, role, predicted, &metrics);
    else
        compute_regression_metrics(dataset, roles, role, predicted, capacities, &metrics);
    return metrics;
}

dn_status dn_score_features(const dn_reservoir *reservoir, const dn_task_dataset *dataset,
                            const dn_feature_matrix *features, dn_progress_tracker *tracker,
                            double *loss, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    dn_linear_readout readout;
    double *predicted = DN_NEW(&scratch, double, dataset->row_count * dataset->output_count);
    if (!predicted)
        return dn_fail_out_of_memory(err);
    DN_TRY(
        dn_linear_readout_fit(reservoir, dataset, 0, features, tracker, &scratch, &readout, err));
    dn_linear_readout_predict(&readout, dataset, features, predicted);
    *loss = fmin(dn_compute_metrics(dataset, 0, DN_ROW_TEST, predicted, NULL).loss,
                 INFINITY); /* never NaN */
    return DN_OK;
}

dn_status dn_score_reservoir(const dn_reservoir_realization *realization,
                             const dn_task_dataset *dataset, dn_progress_tracker *tracker,
                             double *loss, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    dn_feature_matrix features;
    *loss = INFINITY;
    const dn_status status = dn_compute_reservoir_features(realization, dataset, ~realization->seed,
                                                           tracker, &scratch, &features, err);
    if (status != DN_OK)
        return status == DN_ERR_DIVERGED ? DN_OK : status;
    return dn_score_features(realization->reservoir, dataset, &features, tracker, loss, err);
}
