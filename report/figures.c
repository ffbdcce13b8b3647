/* figures.c: bar charts, and an error beside its baselines. */
#include "report/figures.h"

#include "base/statistics.h"
#include "dynode/evaluate.h"
#include "dynode/util/text.h"

#include <math.h>
#include <string.h>

dn_label plot_derive_label(const char *before, const dn_label *label, const char *after) {
    dn_label derived = *label;
    snprintf(derived.name, sizeof derived.name, "%s%s%s", before, label->name, after);
    return derived;
}

void plot_add_bar(plot_bar_chart *bars, const char *name, double value, double deviation,
                  int colour) {
    if (!isfinite(value) || bars->count == PLOT_MAX_BARS)
        return;
    bars->names[bars->count] = name;
    bars->values[bars->count] = value;
    bars->deviations[bars->count] = deviation;
    bars->colours[bars->count++] = colour;
}

plot_figure plot_create_bar_figure(const plot_bar_chart *bars, const char *quantity,
                                   bool may_be_log) {
    dn_moments values = {0};
    dn_moments_add_all(&values, bars->values, bars->count);
    plot_figure figure = {.x.is_logarithmic = may_be_log && values.minimum > 0 &&
                                              values.maximum > 30 * values.minimum,
                          .y = {.names = bars->names, .name_count = bars->count}};
    figure.x.max_tick = strstr(quantity, "(%)") ? 100 : 0;
    dn_append(figure.x.label.name, "", "%s", quantity);
    for (size_t i = 0, end; i < bars->count; i = end) {
        for (end = i + 1; end < bars->count && bars->colours[end] == bars->colours[i];)
            end++;
        plot_add_series(&figure,
                        (plot_series){PLOT_BARS, NULL, bars->colours[i], end - i, bars->values + i,
                                      .z = bars->deviations + i, .first_index = i});
    }
    return figure;
}

void dn_report_summarize_errors(dn_report *report, const dn_error_scores *e, const char *samples) {
    static const char *const phrases[] = {
        [DN_ACCURACY_NOT_BELOW_CONSTANT] = "does no better than a constant",
        [DN_ACCURACY_NOT_BELOW_MEMORYLESS] = "does no better than a fit without memory",
        [DN_ACCURACY_NEAR_MEMORYLESS] = "does hardly better than a fit without memory",
        [DN_ACCURACY_APPROXIMATE] = "follows the device only roughly",
        [DN_ACCURACY_NEAR_NOISE] = "follows the device to about its noise",
        [DN_ACCURACY_BELOW_MEMORYLESS] = "clearly beats a fit without memory",
        [DN_ACCURACY_BELOW_CONSTANT] = "clearly beats a constant"};
    const char *grade = phrases[dn_grade_accuracy(e->model, e->constant, e->memoryless, e->noise)];
    dn_report_add_summary(report,
                          "The model %s: its error is %.3g %% of the output's standard deviation.",
                          grade, 100 * e->model);
    char text[DN_TEXT_SIZE] = "";
    dn_append(text, "", "That is an NRMSE of %.3g in free run on %s, where a constant scores %.3g",
              e->model, samples, e->constant);
    if (isfinite(e->memoryless))
        dn_append(text, " ", "and a fit without memory %.3g", e->memoryless);
    if (isfinite(e->noise))
        dn_append(text, ". ", "The noise floor is about %.2g", e->noise);
    dn_report_add_summary(report, "%s.", text);
}

void dn_report_draw_errors(dn_report *report, const dn_error_scores *e) {
    plot_bar_chart bars = {0};
    plot_add_bar(&bars, "this model", e->model, NAN, PLOT_RED);
    plot_add_bar(&bars, "without memory", e->memoryless, NAN, PLOT_GREY);
    plot_add_bar(&bars, "constant", e->constant, NAN, PLOT_GREY);
    plot_add_bar(&bars, "noise floor", e->noise > 0 ? e->noise : NAN, NAN, PLOT_LIGHT_GREY);
    const plot_figure figure = plot_create_bar_figure(&bars, "NRMSE", true);
    dn_report_add_figure(report, &figure, "The error beside its baselines; shorter is better.");
}
