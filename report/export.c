/* export.c: the report of an export's verification. */
#include "dynode/report/export.h"
#include "report/figures.h"

#include <math.h>

static void add_summary(dn_report *report, const dn_export_verification *verification) {
    const dn_verification_run *runs = verification->runs, *end = runs + verification->run_count;
    const dn_verification_run *worst = runs;
    while (worst + 1 < end && worst->status != verification->status)
        worst++;
    if (verification->status == DN_VERIFICATION_SKIPPED)
        dn_report_add_summary(report, "The file was written, but its tool has not run it.");
    else if (verification->status == DN_VERIFICATION_PASSED)
        dn_report_add_summary(report,
                              "The exported file agrees with the model in every tool that ran it.");
    else
        dn_report_add_summary(
            report, "The exported file %s in %s.",
            worst->status == DN_VERIFICATION_TOOL_FAILED ? "failed" : "differs from the model",
            worst->tool);
    for (const dn_verification_run *run = runs; run < end; run++)
        if (isnan(run->deviation))
            dn_report_add_summary(report, "%s: %s.", run->tool, run->detail);
        else
            dn_report_add_summary(
                report, "%s: the %s deviates by %.2g of its peak; the tolerance is %g. %s",
                run->tool, run->quantity, run->refined_deviation, run->tolerance, run->detail);
    dn_report_add_summary(
        report, "This compares the file with the model, not the model with a measurement.");
}

static void draw_deviations(dn_report *report, const dn_export_verification *verification) {
    plot_bar_chart bars = {0};
    for (size_t i = 0; i < verification->run_count; i++) {
        const dn_verification_run *run = &verification->runs[i];
        if (!isfinite(run->refined_deviation))
            continue;
        plot_add_bar(&bars, run->tool, run->refined_deviation, NAN,
                     run->status == DN_VERIFICATION_PASSED ? PLOT_BLUE : PLOT_RED);
        plot_add_bar(&bars, "tolerance", run->tolerance, NAN, PLOT_GREY);
    }
    const plot_figure figure = plot_create_bar_figure(&bars, "maximum deviation / peak", true);
    dn_report_add_figure(report, &figure,
                         "The deviation of each tool from the library's simulation.");
}

static void draw_operating_points(dn_report *report, const dn_signals *signals,
                                  const dn_bias_point *points) {
    enum {
        SERIES_COUNT = DN_STABILITY_MARGINAL + 1,
        CAPACITY = DN_VERIFICATION_BIAS_COUNT * DN_MAX_OPERATING_POINTS
    };
    static const char *const names[SERIES_COUNT] = {[DN_STABILITY_STABLE] = "stable",
                                                    [DN_STABILITY_UNSTABLE] = "unstable",
                                                    [DN_STABILITY_MARGINAL] = "marginally stable"};
    double x[SERIES_COUNT][CAPACITY], y[SERIES_COUNT][CAPACITY];
    size_t counts[SERIES_COUNT] = {0};
    for (const dn_bias_point *point = points; point < points + DN_VERIFICATION_BIAS_COUNT; point++)
        for (size_t i = 0; i < point->root_count; i++) {
            const dn_stability series = point->roots[i].stability;
            x[series][counts[series]] = point->bias;
            y[series][counts[series]++] = point->roots[i].output;
        }
    plot_figure figure = {.x.label = signals->inputs[0], .y.label = signals->outputs[0]};
    for (size_t i = 0; i < SERIES_COUNT; i++)
        plot_add_series(&figure,
                        (plot_series){i == DN_STABILITY_UNSTABLE ? PLOT_RINGS : PLOT_DOTS, names[i],
                                      plot_get_colour(i), counts[i], x[i], .y = y[i]});
    dn_report_add_figure(report, &figure, "The DC operating points that a simulator may find.");
}

dn_status dn_report_add_export(dn_report *report, const dn_model *model,
                               const dn_export_verification *verification, dn_error *err) {
    (void)err; /* dn_report_save reports an allocation failure */
    add_summary(report, verification);
    draw_operating_points(report, &dn_model_describe(model)->signals, verification->bias_points);
    draw_deviations(report, verification);
    return DN_OK;
}
