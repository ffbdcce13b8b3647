/* hopfield.c: the report of a Hopfield memory: recall, energy landscape, weights and patterns. */
#include "dynode/report/circuits.h"
#include "report/figures.h"

#include <math.h>

enum { MAX_PATTERNS = 4, MAX_ATTRACTORS = 12, MAX_MARKED_MINIMA = 200 };

static void add_summary(dn_report *report, const dn_hopfield_result *result) {
    if (result->presentation_count == 0) {
        dn_report_add_summary(report, "The array stored nothing.");
        return;
    }
    if (isnan(result->recall.any_pattern)) {
        dn_report_add_summary(report,
                              "Without the patterns, recall is unknown. Energy minima: %zu.",
                              result->attractor_count);
        return;
    }
    size_t stable_count = 0;
    for (size_t i = 0; i < result->pattern_count; i++)
        stable_count += result->is_stable[i];
    dn_report_add_summary(report,
                          "The array converges to a stored pattern in %.1f %% of the trials, and "
                          "to the original one in %.1f %%.",
                          100 * result->recall.any_pattern, 100 * result->recall.same_pattern);
    dn_report_add_summary(
        report,
        "Ideal Hebbian weights give %.1f %% and %.1f %%. Of the %zu patterns, %zu are "
        "energy minima. The recall is simulated.",
        100 * result->ideal_recall.any_pattern, 100 * result->ideal_recall.same_pattern,
        result->pattern_count, stable_count);
}

static void draw_recall(dn_report *report, const dn_hopfield_result *result) {
    const char *const names[] = {"this array", "ideal weights", "Monte Carlo arrays"};
    const dn_recall_rates recalls[] = {result->recall, result->ideal_recall,
                                       result->monte_carlo.recall};
    for (int same = 0; same < 2; same++) {
        plot_bar_chart bars = {0};
        for (size_t i = 0; i < (result->monte_carlo.array_count ? 3 : 2); i++)
            plot_add_bar(&bars, names[i],
                         100 * (same ? recalls[i].same_pattern : recalls[i].any_pattern), NAN,
                         i ? PLOT_GREY : PLOT_RED);
        const plot_figure figure = plot_create_bar_figure(&bars, "recall (%)", false);
        dn_report_add_figure(report, &figure, "Trials that end on %s, or on its negative.",
                             same ? "the pattern that was corrupted" : "any stored pattern");
    }
}

static int compare_energies_descending(const void *left, const void *right) {
    const dn_landscape_point *a = left, *b = right;
    return (a->energy < b->energy) - (a->energy > b->energy);
}

static void draw_landscape(dn_report *report, const dn_hopfield_result *result, dn_arena *scratch) {
    const size_t count = result->point_count, stride = sizeof *result->points / sizeof(double);
    dn_landscape_point *points = dn_arena_copy(scratch, result->points, count, sizeof *points);
    if (!points)
        return;
    qsort(points, count, sizeof *points, compare_energies_descending); /* low energies on top */
    double x[MAX_MARKED_MINIMA], y[MAX_MARKED_MINIMA];
    size_t minimum_count = 0;
    for (size_t i = count; i-- > 0 && minimum_count < MAX_MARKED_MINIMA;) {
        x[minimum_count] = points[i].x;
        y[minimum_count] = points[i].y;
        minimum_count += points[i].is_minimum;
    }
    plot_figure figure = {.x.label = {"along the first eigenvector", ""},
                          .y.label = {"along the second eigenvector", ""},
                          .z = {"energy", ""}};
    plot_add_series(&figure, (plot_series){PLOT_SHADED_DOTS, NULL, PLOT_GREY, count, &points->x,
                                           &points->y, &points->energy, .stride = stride});
    plot_add_series(
        &figure, (plot_series){PLOT_RINGS, "energy minimum", PLOT_BLACK, minimum_count, x, .y = y});
    dn_report_add_figure(
        report, &figure,
        "The energy of %zu states, on the plane of the interaction matrix's two leading "
        "eigenvectors.",
        count);
}

static void draw_basins(dn_report *report, const dn_hopfield_result *result) {
    plot_bar_chart bars = {0};
    for (size_t i = 0; i < result->attractor_count && i < MAX_ATTRACTORS; i++) {
        const dn_attractor *a = &result->attractors[i];
        const char *kind = !result->pattern_count ? "" : a->is_stored ? "stored, " : "spurious, ";
        plot_add_bar(&bars, dn_report_format(report, "%sE = %g", kind, a->energy),
                     100 * a->basin_fraction, NAN, a->is_stored ? PLOT_BLUE : PLOT_GREY);
    }
    const plot_figure figure = plot_create_bar_figure(&bars, "basin (%)", false);
    dn_report_add_figure(
        report, &figure,
        "The fraction of those states that converge to each of the lowest minima.");
}

static void draw_heatmap(dn_report *report, plot_figure figure, const double *values,
                         const char *caption, dn_arena *scratch) {
    const size_t label_count =
        (size_t)fmax((double)figure.x.name_count, (double)figure.y.name_count);
    const char **labels = DN_NEW(scratch, const char *, label_count);
    if (scratch->failed)
        return;
    for (size_t i = 0; i < label_count; i++)
        labels[i] = dn_report_format(report, "%zu", i + 1);
    figure.x.names = figure.y.names = labels;
    plot_add_series(&figure,
                    (plot_series){PLOT_HEATMAP, .count = figure.x.name_count * figure.y.name_count,
                                  .z = values});
    dn_report_add_figure(report, &figure, "%s", caption);
}

static void draw_weights_and_patterns(dn_report *report, const dn_hopfield_result *result,
                                      dn_arena *scratch) {
    double *values = DN_NEW(scratch, double, result->unit_count * result->unit_count);
    if (!values)
        return;
    for (size_t i = 0; i < result->unit_count * result->unit_count; i++)
        values[i] = result->interactions[i];
    const plot_axis unit_axis = {{"dome", ""}, .name_count = result->unit_count};
    dn_report_add_heading(report, "Stored weights and patterns");
    draw_heatmap(report, (plot_figure){.x = unit_axis, .y = unit_axis, .z = {"interaction J", ""}},
                 values, "The interaction matrix.", scratch);
    const plot_figure pattern_figure = {PLOT_TILE,
                                        .x = {{"column", ""}, .name_count = result->column_count},
                                        .y = {{"row", ""}, .name_count = result->row_count}};
    for (size_t p = 0; p < result->pattern_count && p < MAX_PATTERNS; p++) {
        for (size_t i = 0; i < result->unit_count; i++)
            values[i] = result->patterns[p * result->unit_count + i] < 0;
        draw_heatmap(report, pattern_figure, values,
                     dn_report_format(
                         report,
                         "Pattern %zu of %zu, which is %s energy minimum. Inverted domes are dark.",
                         p + 1, result->pattern_count, result->is_stable[p] ? "an" : "not an"),
                     scratch);
    }
}

dn_status dn_report_add_hopfield(dn_report *report, const dn_hopfield_result *result,
                                 dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    add_summary(report, result);
    draw_landscape(report, result, &scratch);
    draw_basins(report, result);
    draw_recall(report, result);
    draw_weights_and_patterns(report, result, &scratch);
    return scratch.failed ? dn_fail_out_of_memory(err) : DN_OK;
}
