/* sweep.c: the report of a hyperparameter sweep. */
#include "dynode/report/reservoir.h"

#include "dynode/quantity.h"
#include "report/figures.h"
#include "report/metric_label.h"

#include <assert.h>
#include <math.h>

typedef struct {
    const dn_sweep *sweep;
    const dn_sweep_point *points, *best;
    dn_metric metric;
    dn_label score;
} sweep_plot;

static dn_label get_axis_label(const dn_sweep *sweep, size_t axis) {
    const dn_hyperparameter hyperparameter = sweep->axes[axis].hyperparameter;
    const dn_model *model = sweep->reservoir->arrays[0].model;
    const bool is_level =
        hyperparameter == DN_HYPERPARAMETER_LOW || hyperparameter == DN_HYPERPARAMETER_HIGH ||
        hyperparameter == DN_HYPERPARAMETER_OFFSET || hyperparameter == DN_HYPERPARAMETER_REST;
    dn_label label = hyperparameter == DN_HYPERPARAMETER_STEP ? (dn_label){"", "s"}
                     : !is_level                              ? (dn_label){"", ""}
                     : model ? dn_model_describe(model)->signals.inputs[0]
                             : (dn_label){"", "V"};
    snprintf(label.name, sizeof label.name, "%s", dn_get_hyperparameter_name(hyperparameter));
    return label;
}

/* The difference in index between adjacent points on `axis`. */
static size_t compute_axis_stride(const dn_sweep *sweep, size_t axis) {
    size_t stride = 1;
    while (++axis < sweep->axis_count)
        stride *= sweep->axes[axis].value_count;
    return stride;
}

/* The point with index 0 on `axis` and the other coordinates of `point`. */
static const dn_sweep_point *find_axis_start(const sweep_plot *plot, const dn_sweep_point *point,
                                             size_t axis) {
    const size_t stride = compute_axis_stride(plot->sweep, axis);
    assert(stride > 0 && plot->sweep->axes[axis].value_count > 0);
    return point -
           (size_t)(point - plot->points) / stride % plot->sweep->axes[axis].value_count * stride;
}

static void draw_cross_section(dn_report *report, const sweep_plot *plot, size_t x_axis) {
    const dn_sweep_axis *axis = &plot->sweep->axes[x_axis];
    const dn_sweep_point *first = find_axis_start(plot, plot->best, x_axis);
    const size_t stride = compute_axis_stride(plot->sweep, x_axis) * sizeof *first / sizeof(double);
    plot_figure figure = {
        .x = {get_axis_label(plot->sweep, x_axis),
              .is_logarithmic = axis->values[0] > 0 &&
                                axis->values[axis->value_count - 1] >= 20 * axis->values[0]},
        .y = {plot->score, .is_logarithmic = dn_is_error_metric(plot->metric)}};
    plot_add_series(&figure, (plot_series){PLOT_LINE, "no reservoir", PLOT_GREY, axis->value_count,
                                           &first->coordinates[x_axis],
                                           &first->control.mean[plot->metric], .stride = stride});
    plot_add_series(&figure, (plot_series){PLOT_MARKED_LINE, "test", PLOT_RED, axis->value_count,
                                           &first->coordinates[x_axis],
                                           &first->test.mean[plot->metric], .stride = stride});
    dn_report_add_figure(report, &figure, "The score against %s%s.", figure.x.label.name,
                         plot->sweep->axis_count > 1 ? ", through the best point" : "");
}

static plot_axis create_category_axis(dn_report *report, const dn_sweep *sweep, size_t x_axis,
                                      dn_arena *arena) {
    plot_axis axis = {get_axis_label(sweep, x_axis), .name_count = sweep->axes[x_axis].value_count,
                      .is_bottom_up = true};
    const char **names = DN_NEW(arena, const char *, axis.name_count);
    for (size_t i = 0; names && i < axis.name_count; i++)
        names[i] = dn_report_format(
            report, "%s", dn_format_quantity(sweep->axes[x_axis].values[i], axis.label.unit).text);
    *axis.label.unit = 0;
    axis.names = names;
    return axis;
}

static dn_status draw_heatmap(dn_report *report, const sweep_plot *plot, size_t x_axis,
                              size_t y_axis, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    plot_figure figure = {.x = create_category_axis(report, plot->sweep, x_axis, &scratch),
                          .y = create_category_axis(report, plot->sweep, y_axis, &scratch),
                          .z = dn_is_error_metric(plot->metric)
                                   ? plot_derive_label("log₁₀ ", &plot->score, "")
                                   : plot->score};
    const size_t column_count = figure.x.name_count, row_count = figure.y.name_count;
    double *scores = DN_NEW(&scratch, double, column_count *row_count);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    const dn_sweep_point *corner =
        find_axis_start(plot, find_axis_start(plot, plot->best, x_axis), y_axis);
    for (size_t i = 0; i < column_count * row_count; i++) {
        const size_t index = i % column_count * compute_axis_stride(plot->sweep, x_axis) +
                             i / column_count * compute_axis_stride(plot->sweep, y_axis);
        const double score = corner[index].test.mean[plot->metric];
        scores[i] = dn_is_error_metric(plot->metric) ? log10(score) : score;
    }
    plot_add_series(&figure,
                    (plot_series){PLOT_HEATMAP, .count = column_count * row_count, .z = scores});
    dn_report_add_figure(report, &figure,
                         "The test score%s. Where a cell is grey, the devices diverged.",
                         plot->sweep->axis_count > 2 ? " on a plane through the best point" : "");
    return DN_OK;
}

dn_status dn_report_add_sweep(dn_report *report, const dn_sweep_result *result, dn_error *err) {
    const dn_sweep *sweep = result->sweep;
    const dn_sweep_point *best = &result->points[result->best_index];
    sweep_plot plot = {sweep, result->points, best, .metric = result->primary_metric};
    snprintf(plot.score.name, sizeof plot.score.name, "%s", dn_get_metric_label(plot.metric));
    const double score = best->test.mean[plot.metric], control = best->control.mean[plot.metric];
    if (result->caveat == DN_CAVEAT_NO_GAIN_OVER_CONTROL)
        dn_report_add_summary(report, "The reservoir adds nothing at any of these settings.");
    dn_report_add_summary(report,
                          "The best %s of %zu settings is %.3g, against %.3g without a reservoir.",
                          plot.score.name, result->point_count, score, control);
    char coordinates[DN_TEXT_SIZE] = "";
    for (size_t x_axis = 0; x_axis < sweep->axis_count; x_axis++) {
        const dn_label label = get_axis_label(sweep, x_axis);
        dn_append(coordinates, ", ", "%s %s", label.name,
                  dn_format_quantity(best->coordinates[x_axis], label.unit).text);
        for (size_t y_axis = x_axis + 1; y_axis < sweep->axis_count; y_axis++)
            DN_TRY(draw_heatmap(report, &plot, x_axis, y_axis, err));
    }
    dn_report_add_summary(
        report,
        "It lies at %s. It is selected on test data, so its score is optimistically biased.",
        coordinates);
    for (size_t x_axis = 0; x_axis < sweep->axis_count; x_axis++)
        draw_cross_section(report, &plot, x_axis);
    return DN_OK;
}
