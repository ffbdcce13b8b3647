/* reservoir.c: the report of a reservoir's scores and predictions. */
#include "dynode/report/reservoir.h"

#include "report/figures.h"
#include "report/metric_label.h"

#include <math.h>
#include <string.h>

enum { MAX_PLOTTED_STEPS = 200, MAX_TARGETS = 3 };

static const char *format_score(dn_report *report, dn_metric metric,
                                const dn_metric_summary *score) {
    return metric == DN_METRIC_ACCURACY
               ? dn_report_format(report, "%.1f %%", 100 * score->mean[metric])
               : dn_report_format(report, "%.3g", score->mean[metric]);
}

static void add_summary(dn_report *report, const dn_reservoir_result *result, dn_metric metric) {
    const bool has_control = !isnan(result->control.mean[metric]);
    if (result->caveat != DN_CAVEAT_NONE)
        dn_report_add_summary(report, "%s", result->caveat_text);
    if (isnan(result->test.mean[metric])) {
        dn_report_add_summary(
            report, "These are predictions only: the data has no targets to score them against.");
        return;
    }
    dn_report_add_summary(report, "The reservoir's %s on test data is %s%s.",
                          dn_get_metric_label(metric), format_score(report, metric, &result->test),
                          has_control
                              ? dn_report_format(report, ", against %s without a reservoir",
                                                 format_score(report, metric, &result->control))
                              : "");
    if (!isnan(result->delay_line.mean[metric]))
        dn_report_add_summary(report, "A linear filter of the last %zu inputs scores %s.",
                              result->tap_count, format_score(report, metric, &result->delay_line));
    if (!isnan(result->esn.mean[metric]))
        dn_report_add_summary(report, "An echo state network with as many features scores %s.",
                              format_score(report, metric, &result->esn));
    if (!isnan(result->memoryless.mean[metric]))
        dn_report_add_summary(report,
                              "The same wiring trained around devices without memory scores %s.",
                              format_score(report, metric, &result->memoryless));
    if (!result->has_measured_states)
        dn_report_add_summary(report, "The devices are simulated.");
}

static void add_score_bar(plot_bar_chart *bars, const char *name, const dn_metric_summary *score,
                          dn_metric metric, int colour) {
    const double scale = metric == DN_METRIC_ACCURACY ? 100 : 1;
    plot_add_bar(bars, name, scale * score->mean[metric], scale * score->standard_deviation[metric],
                 colour);
}

static void draw_scores(dn_report *report, const dn_reservoir_result *result, dn_metric metric) {
    plot_bar_chart bars = {0};
    add_score_bar(&bars, "test", &result->test, metric, PLOT_RED);
    add_score_bar(&bars, "training", &result->training, metric, PLOT_PALE_RED);
    add_score_bar(&bars, "no reservoir", &result->control, metric, PLOT_GREY);
    add_score_bar(&bars, "linear filter", &result->delay_line, metric, PLOT_GREY);
    add_score_bar(&bars, "echo state network", &result->esn, metric, PLOT_GREY);
    add_score_bar(&bars, "memoryless devices", &result->memoryless, metric, PLOT_GREY);
    const plot_figure figure = plot_create_bar_figure(
        &bars, metric == DN_METRIC_ACCURACY ? "accuracy (%)" : dn_get_metric_label(metric),
        dn_is_error_metric(metric));
    dn_report_add_figure(
        report, &figure, "The reservoir beside its controls; %s is better.%s",
        dn_is_error_metric(metric) ? "shorter" : "longer",
        result->seed_count > 1
            ? dn_report_format(report, " Mean and deviation over %zu seeds.", result->seed_count)
            : "");
}

static dn_status draw_confusion(dn_report *report, const dn_reservoir_result *result,
                                dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const size_t cell_count = result->output_count * result->output_count;
    double *counts = DN_NEW(&scratch, double, cell_count);
    if (!counts)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < cell_count; i++)
        counts[i] = (double)result->confusion[i];
    plot_figure figure = {.x = {{"predicted class", ""},
                                .names = result->output_names,
                                .name_count = result->output_count},
                          .y = {{"true class", ""},
                                .names = result->output_names,
                                .name_count = result->output_count},
                          .z = {"recordings", ""}};
    plot_add_series(&figure, (plot_series){PLOT_HEATMAP, .count = cell_count, .z = counts});
    dn_report_add_figure(report, &figure,
                         "The confusion matrix of the test recordings, summed over the seeds.");
    return DN_OK;
}

static void draw_predicted_classes(dn_report *report, const dn_reservoir_result *result) {
    plot_bar_chart bars = {0};
    for (size_t c = 0; c < result->output_count; c++) {
        size_t count = 0;
        for (size_t row = 0; row < result->row_count; row++)
            count += dn_reservoir_result_get_predicted_class(result, row) == c;
        plot_add_bar(&bars, result->output_names[c], count ? (double)count : NAN, NAN, PLOT_BLUE);
    }
    plot_figure figure = plot_create_bar_figure(&bars, "recordings", false);
    figure.x.integer_ticks = true;
    dn_report_add_figure(report, &figure, "The predicted classes.");
}

static void draw_memory_capacity(dn_report *report, const dn_reservoir_result *result) {
    plot_figure figure = {.x = {{"delay in steps", ""}, .integer_ticks = true},
                          .y.label = {"fraction of variance explained", ""}};
    plot_add_series(&figure, (plot_series){PLOT_MARKED_LINE, NULL, PLOT_RED, DN_MEMORY_DELAYS,
                                           .y = result->capacities, .first_index = 1});
    dn_report_add_figure(report, &figure, "How well the readout recalls an earlier input.");
}

/* One output on the test rows, or on all rows if there is no test row. Other rows are NaN. */
typedef struct {
    size_t first_row, count;
    double *expected, *predicted;
} target_series;

static target_series extract_target(const dn_reservoir_result *result, size_t output,
                                    dn_arena *arena) {
    target_series target = {0};
    while (target.first_row < result->row_count && result->roles[target.first_row] != DN_ROW_TEST)
        target.first_row++;
    const bool has_test_rows = target.first_row < result->row_count;
    target.first_row = has_test_rows ? target.first_row : 0;
    target.expected = DN_NEW(arena, double, result->row_count - target.first_row);
    target.predicted = DN_NEW(arena, double, result->row_count - target.first_row);
    for (size_t row = target.first_row; row < result->row_count && !arena->failed;
         row++, target.count++) {
        const bool is_plotted = !has_test_rows || result->roles[row] == DN_ROW_TEST;
        target.expected[target.count] =
            is_plotted ? result->expected[row * result->output_count + output] : NAN;
        target.predicted[target.count] =
            is_plotted ? result->predicted[row * result->output_count + output] : NAN;
    }
    return target;
}

static void draw_attractor(dn_report *report, const target_series *target) {
    plot_figure figure = {.x.label = {"x(n)", ""}, .y.label = {"x(n + 1)", ""}};
    plot_add_series(&figure, (plot_series){PLOT_DOTS, "true", PLOT_BLACK, target->count - 1,
                                           target->expected, .y = target->expected + 1});
    plot_add_series(&figure, (plot_series){PLOT_DOTS, "predicted", PLOT_RED, target->count - 1,
                                           target->expected, .y = target->predicted + 1});
    dn_report_add_figure(
        report, &figure,
        "The Hénon attractor: the true and the predicted next step, over the true x(n).");
}

static void draw_target(dn_report *report, const target_series *target, const dn_label *label,
                        bool is_scored) {
    double limits[] = {INFINITY, -INFINITY};
    for (size_t k = 0; k < target->count; k++) {
        limits[0] = fmin(limits[0], target->expected[k]);
        limits[1] = fmax(limits[1], target->expected[k]);
    }
    plot_figure figure = {.x.label = plot_derive_label("true ", label, ""),
                          .y.label = plot_derive_label("predicted ", label, "")};
    plot_add_series(&figure, (plot_series){PLOT_LINE, NULL, PLOT_GREY, 2, limits, .y = limits});
    plot_add_series(&figure, (plot_series){PLOT_DOTS, NULL, PLOT_RED, target->count,
                                           target->expected, .y = target->predicted});
    if (is_scored)
        dn_report_add_figure(report, &figure,
                             "Every test step of the first seed. The line is a perfect score.");
    const size_t count =
        is_scored && target->count > MAX_PLOTTED_STEPS ? MAX_PLOTTED_STEPS : target->count;
    figure =
        (plot_figure){PLOT_WIDE, .x = {{"step", ""}, .integer_ticks = true}, .y.label = *label};
    plot_add_series(&figure,
                    (plot_series){PLOT_THICK_LINE, "true", PLOT_SLATE, is_scored ? count : 0,
                                  .y = target->expected, .first_index = target->first_row});
    plot_add_series(&figure,
                    (plot_series){PLOT_LINE, "predicted", PLOT_RED, count, .y = target->predicted,
                                  .first_index = target->first_row});
    dn_report_add_figure(report, &figure,
                         is_scored ? "The first %zu test steps." : "All %zu steps.", count);
}

/* Shows the first forecast for up to three times the mean valid time. */
static void draw_forecast(dn_report *report, const dn_reservoir_result *result, size_t output,
                          const dn_label *label) {
    const size_t stride = result->output_count;
    const double max_count = fmax(MAX_PLOTTED_STEPS, 3 * result->test.mean[DN_METRIC_VALID_STEPS]);
    size_t first_row = 0, count = 0;
    while (first_row < result->row_count && isnan(result->forecast[first_row * stride]))
        first_row++;
    while (first_row + count < result->row_count && (double)count < max_count &&
           !isnan(result->forecast[(first_row + count) * stride]))
        count++;
    plot_figure figure = {PLOT_WIDE, .x = {{"step", ""}, .integer_ticks = true}, .y.label = *label};
    plot_add_series(&figure, (plot_series){PLOT_THICK_LINE, "true", PLOT_SLATE, count,
                                           .y = result->expected + first_row * stride + output,
                                           .first_index = first_row, .stride = stride});
    plot_add_series(&figure, (plot_series){PLOT_LINE, "forecast", PLOT_RED, count,
                                           .y = result->forecast + first_row * stride + output,
                                           .first_index = first_row, .stride = stride});
    dn_report_add_figure(
        report, &figure,
        "The first closed-loop forecast, which receives no true input after its first step.");
}

static dn_label find_signal_label(const dn_signals *signals, const char *name) {
    dn_label label = {0};
    snprintf(label.name, sizeof label.name, "%s", name);
    for (size_t i = 0; i < signals->input_count; i++)
        label = strcmp(signals->inputs[i].name, name) ? label : signals->inputs[i];
    for (size_t i = 0; i < signals->output_count; i++)
        label = strcmp(signals->outputs[i].name, name) ? label : signals->outputs[i];
    return label;
}

dn_status dn_report_add_reservoir(dn_report *report, const dn_reservoir_result *result,
                                  dn_error *err) {

    const dn_metric metric = result->primary_metric;
    add_summary(report, result, metric);
    draw_scores(report, result, metric);
    if (result->capacities)
        draw_memory_capacity(report, result);
    else if (result->is_classification && result->confusion && !isnan(result->test.mean[metric]))
        DN_TRY(draw_confusion(report, result, err));
    else if (result->is_classification)
        draw_predicted_classes(report, result);
    for (size_t i = 0; !result->is_classification && !result->capacities &&
                       i < result->output_count && i < MAX_TARGETS;
         i++) {
        DN_SCOPED_ARENA(scratch);
        const target_series target = extract_target(result, i, &scratch);
        if (scratch.failed)
            return dn_fail_out_of_memory(err);
        if (result->task_kind == DN_TASK_HENON && target.count > 0)
            draw_attractor(report, &target);
        const dn_label label = find_signal_label(result->signals, result->output_names[i]);
        if (result->forecast)
            draw_forecast(report, result, i, &label);
        else
            draw_target(report, &target, &label, !isnan(result->test.mean[metric]));
    }
    return DN_OK;
}
