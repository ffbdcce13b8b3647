/* cycles.c: the loops of a measurement, and the distribution and trend of each feature. */
#include "dynode/report/cycles.h"

#include "base/sort.h"
#include "dynode/quantity.h"
#include "report/figures.h"

#include <math.h>

enum { MAX_LOOPS = 8, SET_COUNT = 2 }; /* the sets are the measurement and the model */
static const char *const set_names[SET_COUNT] = {"measured", "model"};
static const int set_colours[SET_COUNT] = {PLOT_BLUE, PLOT_RED};

static void draw_loops(dn_report *report, const dn_cycles *measured, const dn_cycles *simulated) {
    plot_figure figure = {.x.label = measured->x_label, .y.label = measured->y_label};
    const size_t count = measured->count < MAX_LOOPS ? measured->count : MAX_LOOPS;
    double peak = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t index = count > 1 ? i * (measured->count - 1) / (count - 1) : 0;
        const dn_cycle *cycle = &measured->cycles[index];
        for (size_t k = 0; k < cycle->point_count; k++)
            peak = fmax(peak, fabs(cycle->y[k]));
        plot_add_series(&figure,
                        (plot_series){PLOT_LINE, dn_report_format(report, "%zu", index + 1),
                                      plot_get_sequential_colour(i, count), cycle->point_count,
                                      cycle->x, cycle->y});
    }
    if (simulated && simulated->count > 0) {
        const size_t index = simulated->count / 2;
        const dn_cycle *cycle = &simulated->cycles[index];
        plot_add_series(&figure,
                        (plot_series){PLOT_LINE,
                                      dn_report_format(report, "model, cycle %zu", index + 1),
                                      PLOT_BLACK, cycle->point_count, cycle->x, cycle->y});
    }
    dn_report_add_heading(report, "Cycles");
    dn_report_add_figure(report, &figure, "%zu of the %zu cycles, by their number.", count,
                         measured->count);
    const double ratio = measured->statistics[DN_FEATURE_ON_OFF_RATIO].maximum;
    figure.y = (plot_axis){plot_derive_label("|", &measured->y_label, "|"), .is_logarithmic = true,
                           .log_floor = peak / ratio / 30};
    if (ratio > 3)
        dn_report_add_figure(report, &figure, "The same on a logarithmic scale.");
}

static void draw_feature(dn_report *report, const dn_cycles *const sets[SET_COUNT],
                         dn_feature feature, dn_arena *arena) {
    const dn_feature_statistics *statistics = &sets[0]->statistics[feature];
    const plot_axis axis = {statistics->label,
                            .is_logarithmic = dn_is_feature_logarithmic(feature) &&
                                              statistics->maximum > 5 * statistics->minimum};
    plot_figure distribution = {.x = axis, .y.label = {"cumulative fraction", ""}};
    plot_figure trend = {.x = {{"cycle", ""}, .integer_ticks = true}, .y = axis};
    for (size_t s = 0; s < SET_COUNT && sets[s]; s++) {
        const size_t count = sets[s]->count, defined_count = sets[s]->statistics[feature].count;
        double *values = DN_NEW(arena, double, count), *sorted = DN_NEW(arena, double, count),
               *fractions = DN_NEW(arena, double, count);
        if (arena->failed)
            return;
        for (size_t i = 0, rank = 0; i < count; i++)
            if (!isnan(values[i] = sets[s]->cycles[i].features[feature])) {
                fractions[rank] = ((double)rank + 0.5) / (double)defined_count;
                sorted[rank++] = values[i];
            }
        dn_sort_numbers(sorted, defined_count);
        const char *name = sets[1] ? set_names[s] : NULL;
        plot_add_series(&distribution, (plot_series){PLOT_MARKED_LINE, name, set_colours[s],
                                                     defined_count, sorted, fractions});
        plot_add_series(&trend, (plot_series){PLOT_DOTS, name, set_colours[s], count, NULL, values,
                                              .first_index = 1});
    }
    dn_report_add_figure(report, &distribution, "The distribution of the %s.",
                         statistics->label.name);
    dn_report_add_figure(report, &trend, "The %s of each cycle.", statistics->label.name);
}

dn_status dn_report_add_cycles(dn_report *report, const dn_cycles *measured,
                               const dn_cycles *simulated, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    char medians[2 * DN_TEXT_SIZE] = "";
    for (const dn_feature_statistics *s = measured->statistics;
         s < measured->statistics + DN_FEATURE_COUNT; s++)
        if (s->count > 0)
            dn_append(medians, ", ", "%s %s", s->label.name,
                      dn_format_quantity(s->median, s->label.unit).text);
    dn_report_add_summary(report, "The traces have %zu cycle%s of the type '%s'.", measured->count,
                          measured->count == 1 ? "" : "s",
                          dn_get_cycle_type_name(measured->options.type));
    if (*medians)
        dn_report_add_summary(report, "The medians are: %s.", medians);
    if (simulated)
        dn_report_add_summary(report, "The model was driven with the same inputs, and its "
                                      "simulated output was measured by the same definitions.");
    draw_loops(report, measured, simulated);
    dn_report_add_heading(report, "Distributions and trends");
    for (dn_feature f = 0; f < DN_FEATURE_COUNT; f++)
        if (measured->statistics[f].count > 1)
            draw_feature(report, (const dn_cycles *[]){measured, simulated}, f, &arena);
    return arena.failed ? dn_fail_out_of_memory(err) : DN_OK;
}
