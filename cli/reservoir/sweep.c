/* sweep.c: parsing the axes of a sweep, and printing its scores. */
#include "cli/reservoir/sweep.h"

#include "cli/mpi_jobs.h"
#include "cli/print.h"
#include "cli/reservoir/summary.h"
#include "dynode/report/reservoir.h"

#include <math.h>
#include <string.h>

/* Parses FROM:TO:COUNT. */
static dn_status parse_range(cli_session *cli, const char *text, dn_sweep_axis *axis) {
    char *list_text = dn_arena_copy(&cli->arena, text, strlen(text) + 1, 1);
    for (char *colon; list_text && (colon = strchr(list_text, ':'));)
        *colon = ',';
    double *parts;
    size_t count;
    if (!list_text || cli_parse_number_list(cli, "sweep", list_text, &parts, &count) != DN_OK ||
        count != 3 || parts[2] < 2 || parts[2] > DN_MAX_SWEEP_POINTS || parts[2] != floor(parts[2]))
        return dn_fail(cli->err, DN_ERR_ARG,
                       "--sweep takes a range FROM:TO:COUNT with COUNT in [2, %d], not '%s'",
                       DN_MAX_SWEEP_POINTS, text);
    axis->value_count = (size_t)parts[2];
    double *values = DN_NEW(&cli->arena, double, axis->value_count);
    for (size_t i = 0; values && i < axis->value_count; i++)
        values[i] = parts[0] + (parts[1] - parts[0]) * (double)i / (parts[2] - 1);
    axis->values = values;
    return values ? DN_OK : dn_fail_out_of_memory(cli->err);
}

static dn_status add_axis(cli_session *cli, const char *text, dn_sweep *sweep) {
    const size_t length = strcspn(text, "=");
    dn_hyperparameter hyperparameter = 0;
    while (hyperparameter < DN_HYPERPARAMETER_COUNT &&
           (strlen(dn_get_hyperparameter_name(hyperparameter)) != length ||
            strncmp(text, dn_get_hyperparameter_name(hyperparameter), length) != 0))
        hyperparameter++;
    if (hyperparameter == DN_HYPERPARAMETER_COUNT || !text[length])
        return dn_fail(
            cli->err, DN_ERR_ARG,
            "--sweep takes NAME=A,B,C or NAME=FROM:TO:COUNT, where NAME is step, duty, "
            "low, high, offset, nodes, variation, read-noise, coupling or rest; not '%s'",
            text);
    dn_sweep_axis *axis = &sweep->axes[sweep->axis_count++];
    axis->hyperparameter = hyperparameter;
    text += length + 1;
    if (strchr(text, ':'))
        return parse_range(cli, text, axis);
    double *values;
    DN_TRY(cli_parse_number_list(cli, "sweep", text, &values, &axis->value_count));
    axis->values = values;
    return DN_OK;
}

static void print_point(cli_session *cli, const dn_sweep *sweep, const dn_sweep_point *point,
                        dn_metric metric) {
    json_t *entry = cli_json_append_object(cli->json, "sweep");
    for (size_t axis_index = 0; axis_index < sweep->axis_count; axis_index++) {
        cli_json_set_number(entry,
                            dn_get_hyperparameter_name(sweep->axes[axis_index].hyperparameter),
                            point->coordinates[axis_index]);
        cli_print_text(cli, "%-11.4g", point->coordinates[axis_index]);
    }
    cli_json_set_metric_summary(entry, "test", &point->test);
    cli_json_set_metric_summary(entry, "control", &point->control);
    char deviation[DN_IDENTIFIER_SIZE] = "none"; /* of a single seed */
    if (!isnan(point->test.standard_deviation[metric]))
        snprintf(deviation, sizeof deviation, "%.2g", point->test.standard_deviation[metric]);
    if (isnan(point->test.mean[metric]))
        cli_print_text(cli, "diverged\n");
    else
        cli_print_text(cli, "%-16.3g%-11s%.3g\n", point->test.mean[metric], deviation,
                       point->control.mean[metric]);
}

static void print_sweep(cli_session *cli, const dn_sweep_result *result) {
    const dn_sweep *sweep = result->sweep;
    const dn_sweep_point *best = &result->points[result->best_index];
    const dn_metric metric = result->primary_metric;
    cli_print_reservoir(cli, sweep->reservoir, result->drive_ranges, NULL);
    cli_print_text(cli, "\n");
    for (size_t axis_index = 0; axis_index < sweep->axis_count; axis_index++)
        cli_print_text(cli, "%-11s",
                       dn_get_hyperparameter_name(sweep->axes[axis_index].hyperparameter));
    cli_print_text(cli, "%-16s%-11s%s\n", dn_get_metric_name(metric), "deviation", "control");
    for (size_t i = 0; i < result->point_count; i++)
        print_point(cli, sweep, &result->points[i], metric);
    cli_print_text(cli, "Best: %.3g, at", best->test.mean[metric]);
    for (size_t axis_index = 0; axis_index < sweep->axis_count; axis_index++)
        cli_print_text(cli, " %s %.4g",
                       dn_get_hyperparameter_name(sweep->axes[axis_index].hyperparameter),
                       best->coordinates[axis_index]);
    cli_print_text(
        cli,
        ". It is selected on test data and optimistically biased; --tune uses no test data.\n");
    cli_json_set_count(cli->json, "best", result->best_index);
    cli_json_set_metric_summary(cli->json, "test", &best->test);
    cli_json_set_metric_summary(cli->json, "control", &best->control);
}

dn_status cli_sweep_reservoir(cli_session *cli, const cli_list *axes, dn_sweep *sweep,
                              const char *output_path) {
    if (axes->count > DN_HYPERPARAMETER_COUNT)
        return dn_fail(cli->err, DN_ERR_ARG, "--sweep may be given at most %d times",
                       DN_HYPERPARAMETER_COUNT);
    for (size_t i = 0; i < axes->count; i++)
        DN_TRY(add_axis(cli, axes->items[i], sweep));
    size_t point_count;
    DN_TRY(dn_sweep_count_points(sweep, &point_count, cli->err));
    dn_sweep_point *points = DN_NEW(&cli->arena, dn_sweep_point, point_count);
    if (!points)
        return dn_fail_out_of_memory(cli->err);
    DN_TRY(dn_sweep_run(sweep, cli->rank, cli->rank_count, points, cli->err));
    DN_TRY(cli_gather_results(cli, points, point_count, sizeof *points));
    if (cli->rank > 0)
        return DN_OK;
    dn_sweep_result result;
    DN_TRY(dn_sweep_summarize(sweep, points, &result, cli->err));
    print_sweep(cli, &result);
    if (cli->report)
        DN_TRY(dn_report_add_sweep(cli->report, &result, cli->err));
    return output_path ? dn_sweep_result_write_table(&result, output_path, cli->err) : DN_OK;
}
