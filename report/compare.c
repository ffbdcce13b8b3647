/* compare.c: the report of a model comparison. */
#include "report/figures.h"

#include "report/trace_plots.h"

#include <math.h>

static const char *get_kind_name(const dn_compared_model *m) {
    return m->is_hybrid ? "model" : m->is_physics ? "physics model" : "surrogate";
}

static void summarize_ranking(dn_report *report, const dn_comparison *c) {
    const dn_compared_model *best = c->models, *best_of_other_kind = best + 1,
                            *end = best + c->model_count;
    while (best_of_other_kind < end &&
           (best_of_other_kind->is_physics == best->is_physics || best_of_other_kind->is_hybrid ||
            best_of_other_kind->error.status != DN_OK))
        best_of_other_kind++;
    const double error = best->score.nrmse;
    if (c->grade == DN_ACCURACY_NOT_BELOW_CONSTANT)
        dn_report_add_summary(
            report, "No model does better than a constant: the best has an NRMSE of %.3g.", error);
    else if (c->grade == DN_ACCURACY_NOT_BELOW_MEMORYLESS)
        dn_report_add_summary(
            report, "No model beats a fit without memory: the best has an NRMSE of %.3g.", error);
    else
        dn_report_add_summary(report,
                              "The %s %s ranks first, with an NRMSE of %.3g on unseen samples.",
                              best->name, get_kind_name(best), error);
    if (best_of_other_kind < end)
        dn_report_add_summary(report, "The best %s, %s, scores %.3g, which is %.2f times as much.",
                              get_kind_name(best_of_other_kind), best_of_other_kind->name,
                              best_of_other_kind->score.nrmse,
                              best_of_other_kind->score.nrmse / error);
    dn_report_add_summary(
        report, "A constant scores 1%s.",
        isfinite(c->memoryless_nrmse)
            ? dn_report_format(report, ", and a fit to the same samples without memory %.3g",
                               c->memoryless_nrmse)
            : "");
}

static void summarize_behaviour(dn_report *report, const dn_comparison *c) {
    const dn_compared_model *best = c->models;
    if (best->is_hybrid)
        dn_report_add_summary(
            report,
            "The hybrid is %s with a neural correction that carries %.3g %% of the response.",
            dn_model_describe(best->model)->structure_name,
            100 * dn_model_describe(best->model)->correction_fraction);
    dn_report_add_summary(report, "Retention of the first model: %s. Passivity: %s.",
                          dn_get_retention_name(best->retention),
                          dn_get_passivity_name(best->passivity));
}

static void draw_ranking(dn_report *report, const dn_comparison *c) {
    plot_bar_chart bars = {0};
    for (const dn_compared_model *m = c->models; m < c->models + c->model_count; m++)
        plot_add_bar(&bars, m->name, m->score.nrmse, NAN, m->is_physics ? PLOT_BLUE : PLOT_RED);
    plot_add_bar(&bars, "without memory", c->memoryless_nrmse, NAN, PLOT_GREY);
    plot_add_bar(&bars, "constant", 1, NAN, PLOT_GREY);
    const plot_figure figure = plot_create_bar_figure(&bars, "NRMSE on unseen samples", true);
    dn_report_add_figure(report, &figure,
                         "The ranking: surrogates in red, physics models and the hybrid in blue, "
                         "and baselines in grey.");
}

/* The leading models on the first test trace. */
static void draw_predictions(dn_report *report, const dn_comparison *c) {
    enum { MAX_PLOTTED_MODELS = 4 };
    DN_SCOPED_ARENA(arena);
    const dn_trace *trace = c->test_traces.traces;
    size_t first = c->warmup_sample_count;
    while (first < trace->length && isnan(trace->outputs[0][first]))
        first++;
    if (first >= trace->length)
        return;
    plot_figure figure = {PLOT_WIDE, .x.label = {"time", "s"},
                          .y.label = c->test_traces.signals.outputs[0]};
    double *times = trace->time ? trace->time : DN_NEW(&arena, double, trace->length);
    if (!times)
        return;
    for (size_t k = 0; !trace->time && k < trace->length; k++)
        times[k] = (double)k;
    if (!trace->time)
        figure.x.label = (dn_label){.name = "sample"};
    plot_series series = {PLOT_THICK_LINE,       "measured",    PLOT_SLATE,
                          trace->length - first, times + first, .y = trace->outputs[0] + first};
    plot_add_series(&figure, series);
    for (size_t i = 0; i < c->model_count && i < MAX_PLOTTED_MODELS; i++) {
        if (c->models[i].error.status != DN_OK)
            break;
        series.type = PLOT_LINE;
        series.name = c->models[i].name;
        series.colour = plot_get_colour(i < 2 ? 1 - i : i);
        series.y = c->models[i].predicted.traces->outputs[0] + first;
        plot_add_series(&figure, series);
    }
    dn_report_add_figure(
        report, &figure,
        "The leading models on the unseen samples of %s. The figures below are of the "
        "first, and leave out measurements that it was fitted to.",
        trace->source);
}

dn_status dn_report_add_comparison(dn_report *report, const dn_comparison *comparison,
                                   dn_error *err) {
    const dn_compared_model *best = comparison->models;
    summarize_ranking(report, comparison);
    draw_ranking(report, comparison);
    if (best->error.status != DN_OK)
        return DN_OK;
    summarize_behaviour(report, comparison);
    draw_predictions(report, comparison);
    const dn_trace_plot_data traces = {best->model, &comparison->test_traces, &best->predicted,
                                       NULL, comparison->warmup_sample_count};
    return dn_report_draw_traces(report, &traces, err);
}
