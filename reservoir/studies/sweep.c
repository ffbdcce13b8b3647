/* sweep.c: evaluating a reservoir at every point of a grid of hyperparameters. */
#include "base/parallel.h"
#include "dynode/error.h"
#include "reservoir/engine/validate.h"
#include "reservoir/studies/result.h"

#include <math.h>
#include <string.h>

typedef struct {
    const dn_sweep *sweep;
    size_t first_index, stride;
    dn_sweep_point *points;
    dn_progress_tracker tracker;
} sweep_job;

dn_status dn_sweep_count_points(const dn_sweep *sweep, size_t *point_count, dn_error *err) {
    bool is_swept[DN_HYPERPARAMETER_COUNT] = {0};
    *point_count = 1;
    for (size_t i = 0; i < sweep->axis_count; i++) {
        const dn_hyperparameter hyperparameter = sweep->axes[i].hyperparameter;
        const char *name = dn_get_hyperparameter_name(hyperparameter);
        if (is_swept[hyperparameter])
            return dn_fail(err, DN_ERR_ARG, "%s is swept twice", name);
        is_swept[hyperparameter] = true;
        if (sweep->reservoir->arrays[0].backend_factory &&
            (hyperparameter == DN_HYPERPARAMETER_NODES ||
             hyperparameter == DN_HYPERPARAMETER_VARIATION))
            return dn_fail(err, DN_ERR_ARG, "%s cannot be swept with options.network", name);
        if (__builtin_mul_overflow(*point_count, sweep->axes[i].value_count, point_count) ||
            *point_count == 0 || *point_count > DN_MAX_SWEEP_POINTS)
            return dn_fail(err, DN_ERR_ARG, "a sweep must have 1 to %d points",
                           DN_MAX_SWEEP_POINTS);
    }
    return DN_OK;
}

static dn_status evaluate_point(void *context, size_t local_index, dn_error *err) {
    sweep_job *job = context;
    size_t index = job->first_index + local_index * job->stride;
    dn_sweep_point *point = &job->points[index];
    dn_reservoir reservoir = *job->sweep->reservoir;
    *point = (dn_sweep_point){.test = dn_summarize_metrics(NULL, 0, 0),
                              .control = dn_summarize_metrics(NULL, 0, 0)};
    for (size_t a = job->sweep->axis_count; a-- > 0;) {
        const dn_sweep_axis *axis = &job->sweep->axes[a];
        point->coordinates[a] = axis->values[index % axis->value_count];
        dn_reservoir_set_hyperparameter(&reservoir, axis->hyperparameter, point->coordinates[a]);
        index /= axis->value_count;
    }
    dn_reservoir_evaluation_options options = job->sweep->evaluation;
    options.logger = (dn_logger){0}; /* dn_sweep_summarize warns once for all points */
    options.skips_esn = true;
    options.progress = dn_create_nested_monitor(&job->tracker);
    dn_reservoir_result *result;
    const dn_status status =
        dn_reservoir_evaluate(&reservoir, job->sweep->task, &options, &result, err);
    job->tracker.completed_count++;
    if (status != DN_OK)
        return status == DN_ERR_DIVERGED ? DN_OK : status;
    point->test = result->test;
    point->control = result->control;
    memcpy(point->drive_ranges, result->drive_ranges, sizeof point->drive_ranges);
    dn_reservoir_result_destroy(result);
    return DN_OK;
}

dn_status dn_sweep_run(const dn_sweep *sweep, size_t first_index, size_t stride,
                       dn_sweep_point *points, dn_error *err) {
    size_t point_count;
    DN_TRY(dn_sweep_count_points(sweep, &point_count, err));
    if (stride == 0)
        return dn_fail(err, DN_ERR_ARG, "stride=0 must be at least 1");
    const size_t local_count =
        first_index < point_count ? (point_count - first_index - 1) / stride + 1 : 0;
    sweep_job job = {sweep,
                     first_index,
                     stride,
                     points,
                     {sweep->evaluation.progress, .total_count = local_count}};
    return dn_run_parallel(evaluate_point, &job, local_count, 0, err);
}

static bool is_better(dn_metric metric, double score, double reference) {
    return dn_is_error_metric(metric) ? score < reference : score > reference;
}

dn_status dn_sweep_summarize(const dn_sweep *sweep, const dn_sweep_point *points,
                             dn_sweep_result *out, dn_error *err) {
    *out = (dn_sweep_result){.sweep = sweep, .points = points};
    DN_TRY(dn_sweep_count_points(sweep, &out->point_count, err));
    const dn_sweep_point *best = NULL;
    for (const dn_sweep_point *point = points; point < points + out->point_count; point++) {
        const dn_metric metric = dn_select_primary_metric(sweep->task);
        if (isnan(point->test.mean[metric]))
            continue;
        for (size_t i = 0; i < sweep->reservoir->array_count; i++) {
            const dn_value_range range = point->drive_ranges[i],
                                 total = best ? out->drive_ranges[i] : range;
            out->drive_ranges[i] = (dn_value_range){fmin(total.minimum, range.minimum),
                                                    fmax(total.maximum, range.maximum)};
        }
        if (!best || is_better(metric, point->test.mean[metric], best->test.mean[metric]))
            best = point;
    }
    if (!best)
        return dn_fail(err, DN_ERR_DIVERGED, "the devices diverged at every point of the sweep");
    out->best_index = (size_t)(best - points);
    const dn_metric metric = out->primary_metric = dn_select_primary_metric(sweep->task);
    if (!isnan(best->control.mean[metric]) &&
        !is_better(metric, best->test.mean[metric], best->control.mean[metric]))
        out->caveat = DN_CAVEAT_NO_GAIN_OVER_CONTROL;
    dn_log_drive_warnings(sweep->reservoir, out->drive_ranges, &sweep->evaluation.logger);
    return DN_OK;
}
