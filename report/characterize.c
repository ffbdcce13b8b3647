/* characterize.c: the report of a device's loops, harmonics and pulse responses. */
#include "report/figures.h"
#include "report/trace_plots.h"

#include "dynode/quantity.h"
#include "dynode/util/memory.h"

#include <math.h>

enum { MAX_CURVES = 8 };
enum { LOOP_INPUT = 2, LOOP_OUTPUT, LOOP_CHARGE };

static double get_cell(const dn_measurement_table *table, size_t row, size_t column) {
    return table->values[row * table->column_count + column];
}

static plot_figure make_figure(const dn_measurement_table *table, size_t x, size_t y) {
    return (plot_figure){.x.label = table->columns[x], .y.label = table->columns[y]};
}

static plot_series make_series(const dn_measurement_table *table, plot_series_type type, size_t x,
                               size_t y, size_t row, size_t rows) {
    const double *values = table->values + row * table->column_count;
    return (plot_series){
        type, NULL, PLOT_BLUE, rows, values + x, values + y, .stride = table->column_count};
}

/* The table has `curve_count` equal groups of rows, each labelled by its first column. */
static plot_figure make_curve_family(dn_report *report, const dn_measurement_table *table,
                                     size_t curve_count, plot_series_type type, size_t x,
                                     size_t y) {
    plot_figure figure = make_figure(table, x, y);
    const size_t rows = table->row_count / curve_count,
                 plotted_count = curve_count < MAX_CURVES ? curve_count : MAX_CURVES;
    for (size_t i = 0; i < plotted_count; i++) {
        const size_t row =
            (plotted_count > 1 ? i * (curve_count - 1) / (plotted_count - 1) : 0) * rows;
        plot_series series = make_series(table, type, x, y, row, rows);
        series.name = dn_report_format(
            report, "%s", dn_format_quantity(get_cell(table, row, 0), table->columns[0].unit).text);
        series.colour = plot_get_sequential_colour(i, plotted_count);
        plot_add_series(&figure, series);
    }
    return figure;
}

void dn_report_draw_loops(dn_report *report, const dn_characteristics *c) {
    const dn_measurement_table *loops = &c->tables[DN_MEASUREMENT_LOOPS];
    const size_t count = c->tables[DN_MEASUREMENT_HYSTERESIS].row_count;
    plot_figure figure =
        make_curve_family(report, loops, count, PLOT_LINE, LOOP_INPUT, LOOP_OUTPUT);
    dn_report_add_figure(report, &figure, "One steady cycle at each frequency.");
    double peak = 0, min_magnitude = INFINITY;
    for (size_t row = 0; row < loops->row_count; row++) {
        peak = fmax(peak, fabs(get_cell(loops, row, LOOP_OUTPUT)));
        if (fabs(get_cell(loops, row, LOOP_INPUT)) > 0.01 * (c->max_input - c->min_input))
            min_magnitude = fmin(min_magnitude, fabs(get_cell(loops, row, LOOP_OUTPUT)));
    }
    figure.y = (plot_axis){plot_derive_label("|", &figure.y.label, "|"), .is_logarithmic = true,
                           .log_floor = fmax(min_magnitude, 1e-12 * peak)};
    if (peak > 10 * min_magnitude)
        dn_report_add_figure(report, &figure, "The same on a logarithmic scale.");
    if (loops->column_count > LOOP_CHARGE && (*loops->columns[LOOP_OUTPUT].unit == 'F' ||
                                              c->cycles.options.type == DN_CYCLE_FERROELECTRIC)) {
        figure = make_curve_family(report, loops, count, PLOT_LINE, LOOP_INPUT, LOOP_CHARGE);
        dn_report_add_figure(report, &figure, "The charge in those cycles%s.",
                             *loops->columns[LOOP_OUTPUT].unit == 'F'
                                 ? ""
                                 : ": the integral of the current, with its leakage");
    }
}

static void draw_sine_measurements(dn_report *report, const dn_characteristics *c) {
    const dn_measurement_table *lobes = &c->tables[DN_MEASUREMENT_HYSTERESIS];
    dn_report_add_heading(report, "Sines and the steady state");
    dn_report_draw_loops(report, c);
    plot_figure figure = make_figure(lobes, 0, 1);
    figure.x.is_logarithmic = true;
    snprintf(figure.y.label.name, DN_NAME_SIZE, "area");
    for (size_t i = 1; i <= 2; i++) {
        plot_series series = make_series(lobes, i == 1 ? PLOT_THICK_LINE : PLOT_MARKED_LINE, 0, i,
                                         0, lobes->row_count);
        series.name = lobes->columns[i].name;
        series.colour = i == 1 ? PLOT_SLATE : PLOT_RED;
        plot_add_series(&figure, series);
    }
    if (lobes->row_count > 1)
        dn_report_add_figure(report, &figure,
                             "The areas of a loop's lobes, at the lower and the higher inputs.");
    figure = make_curve_family(report, &c->tables[DN_MEASUREMENT_HARMONICS], lobes->row_count,
                               PLOT_DOTS, 1, 2);
    double peak = 0;
    for (size_t row = 0; row < c->tables[DN_MEASUREMENT_HARMONICS].row_count; row++)
        peak = fmax(peak, get_cell(&c->tables[DN_MEASUREMENT_HARMONICS], row, 2));
    figure.x.integer_ticks = figure.y.is_logarithmic = true;
    figure.y.log_floor = 1e-5 * peak;
    dn_report_add_figure(report, &figure,
                         "Harmonics of the output. Those on the lower edge are smaller still.");
}

static void draw_steady_state(dn_report *report, const dn_measurement_table *steady,
                              dn_arena *arena) {
    plot_figure figure = make_figure(steady, 0, 1);
    plot_add_series(&figure, make_series(steady, PLOT_MARKED_LINE, 0, 1, 0, steady->row_count));
    bool has_unsettled = false;
    double *unsettled = DN_NEW(arena, double, steady->row_count * steady->column_count);
    for (size_t row = 0; unsettled && row < steady->row_count; row++) {
        unsettled[row * steady->column_count] =
            get_cell(steady, row, 2) != 0 ? NAN : get_cell(steady, row, 1);
        has_unsettled |= get_cell(steady, row, 2) == 0;
    }
    if (has_unsettled)
        plot_add_series(&figure,
                        (plot_series){PLOT_DOTS, "not settled", PLOT_RED, steady->row_count,
                                      steady->values, unsettled, .stride = steady->column_count});
    dn_report_add_figure(report, &figure, "The output after the settling time at each level.");
}

/* The rows are ordered [amplitude][width][interval]. */
static void draw_pair_maps(dn_report *report, const dn_measurement_table *table, size_t width_count,
                           dn_arena *arena) {
    size_t interval_count = 1;
    while (interval_count < table->row_count &&
           get_cell(table, interval_count, DN_PAIR_INTERVAL) >
               get_cell(table, interval_count - 1, DN_PAIR_INTERVAL))
        interval_count++;
    const char **names = DN_NEW(arena, const char *, interval_count + width_count);
    if (!names || table->row_count == 0)
        return;
    for (size_t i = 0; i < interval_count + width_count; i++) {
        const double seconds =
            i < interval_count
                ? get_cell(table, i, DN_PAIR_INTERVAL)
                : get_cell(table, (i - interval_count) * interval_count, DN_PAIR_WIDTH);
        names[i] = dn_report_format(report, "%s", dn_format_quantity(seconds, "s").text);
    }
    for (size_t row = 0; row < table->row_count; row += interval_count * width_count) {
        plot_figure figure = {.x = {{"interval", ""}, .names = names, .name_count = interval_count},
                              .y = {{"width", ""},
                                    .names = names + interval_count,
                                    .name_count = width_count,
                                    .is_bottom_up = true},
                              .z = table->columns[DN_PAIR_CHANGE]};
        plot_add_series(
            &figure, (plot_series){PLOT_HEATMAP, .count = interval_count * width_count,
                                   .z = table->values + row * table->column_count + DN_PAIR_CHANGE,
                                   .stride = table->column_count});
        dn_report_add_figure(report, &figure,
                             "Paired pulses of %s: how much the second response exceeds the first.",
                             dn_format_quantity(get_cell(table, row, DN_PAIR_AMPLITUDE),
                                                table->columns[DN_PAIR_AMPLITUDE].unit)
                                 .text);
    }
}

static void draw_pulse_measurements(dn_report *report, const dn_characteristics *c,
                                    const char *unit, dn_arena *arena) {
    const size_t width_count = c->tables[DN_MEASUREMENT_RETENTION].row_count;
    dn_report_add_heading(report, "Pulses");
    if (c->max_facilitation_row || c->max_depression_row)
        draw_pair_maps(report, &c->tables[DN_MEASUREMENT_PAIRED_PULSES], width_count, arena);
    plot_figure figure = make_curve_family(report, &c->tables[DN_MEASUREMENT_PULSE_TRAINS],
                                           width_count, PLOT_MARKED_LINE, 1, 2);
    figure.x.integer_ticks = true;
    dn_report_add_figure(report, &figure,
                         "The output at the end of each pulse of %s, for each width.",
                         dn_format_quantity(c->train_amplitude, unit).text);
    figure =
        make_curve_family(report, &c->tables[DN_MEASUREMENT_DECAY], width_count, PLOT_LINE, 1, 3);
    figure.x.is_logarithmic = true;
    bool has_excess = false;
    for (size_t row = 0; row < c->tables[DN_MEASUREMENT_DECAY].row_count; row++)
        has_excess |= get_cell(&c->tables[DN_MEASUREMENT_DECAY], row, 3) != 0;
    if (has_excess)
        dn_report_add_figure(
            report, &figure,
            "The excess output after each train, read at %s, over an unpulsed device.",
            dn_format_quantity(c->read_level, unit).text);
}

static void summarize_plasticity(dn_report *report, const dn_model_info *info,
                                 const dn_characteristics *c) {
    static const char *const names[] = {"facilitation", "depression"};
    static const dn_plasticity effects[] = {DN_PLASTICITY_FACILITATION, DN_PLASTICITY_DEPRESSION};
    const double *const rows[] = {c->max_facilitation_row, c->max_depression_row};
    char text[DN_TEXT_SIZE] = "";
    for (size_t i = 0; i < DN_ARRAY_LENGTH(effects); i++)
        if (c->plasticity & effects[i]) {
            const double percent = fabs(rows[i][DN_PAIR_CHANGE]);
            dn_append(text, " and ", "%s of up to %.*f %%", names[i], percent < 10, percent);
        }
    if (c->plasticity == DN_PLASTICITY_NONE)
        dn_report_add_summary(
            report, "%sthe second of two pulses gives the same response as the first, within 1 %%.",
            c->summary.retention >= DN_RETENTION_VOLATILE
                ? dn_report_format(report, "The model is %s, but ",
                                   dn_get_retention_name(c->summary.retention))
                : "In this model, ");
    else
        dn_report_add_summary(report, "On a time scale of %s, paired pulses show %s.",
                              dn_format_quantity(c->time_constant, "s").text, text);
    dn_report_add_summary(report, "Everything here is simulated with the %s model%s.",
                          info->structure_name,
                          info->provenance.sample_count
                              ? ", and extrapolates at rates that its training traces did not cover"
                              : ", whose parameters are as given and were not fitted");
}

void dn_report_summarize_physics(dn_report *report, const dn_physical_summary *summary) {
    for (size_t i = 0; i < summary->line_count; i++)
        dn_report_add_summary(report, "%s: %s.", summary->lines[i].label, summary->lines[i].text);
}

dn_status dn_report_add_characteristics(dn_report *report, const dn_model *model,
                                        const dn_characteristics *characteristics, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    const dn_model_info *info = dn_model_describe(model);
    summarize_plasticity(report, info, characteristics);
    dn_report_summarize_physics(report, &characteristics->summary);
    draw_sine_measurements(report, characteristics);
    draw_steady_state(report, &characteristics->tables[DN_MEASUREMENT_STEADY_STATE], &arena);
    draw_pulse_measurements(report, characteristics, info->signals.inputs[0].unit, &arena);
    return arena.failed ? dn_fail_out_of_memory(err) : DN_OK;
}
