/* batch_fit.c: the report of a batch fit: each device's error, and the variation between devices.
 */
#include "dynode/report/batch_fit.h"
#include "report/page.h"

#include <math.h>

enum { MAX_CURVES = 12, MAX_LABELLED_DEVICES = 16, MAX_PLOTTED_QUANTITIES = 20 };

static void add_summary(dn_report *report, const dn_batch *batch) {
    const dn_batch_quantity *errors = &batch->quantities[DN_BATCH_HELD_OUT_NRMSE],
                            *gains = &batch->quantities[DN_BATCH_GAIN];
    size_t unimproved_count = 0;
    for (size_t i = 0; i < batch->device_count; i++) {
        const double *values = batch->devices[i].values;
        unimproved_count +=
            values[DN_BATCH_HELD_OUT_NRMSE] >= fmin(values[DN_BATCH_MEMORYLESS_NRMSE], 1);
    }
    dn_report_add_summary(report, "%zu of %zu devices were fitted, with a median NRMSE of %.3g.",
                          errors->device_count, batch->device_count, errors->median);
    dn_report_add_summary(report,
                          "The errors are on held-out samples. The largest is %.3g, and the median "
                          "of the memoryless baseline is %.3g. Models that do not improve on the "
                          "memoryless or the constant baseline: %zu.",
                          errors->maximum, batch->quantities[DN_BATCH_MEMORYLESS_NRMSE].median,
                          unimproved_count);
    if (gains->device_count > 1)
        dn_report_add_summary(
            report,
            "Under one stimulus, the gains of %zu models have a standard deviation of %.3g %%.",
            gains->device_count, 100 * gains->standard_deviation);
}

/* Draws up to MAX_CURVES evenly spaced responses, and their median, against `x`. */
static void draw_responses(dn_report *report, const dn_batch *batch, plot_figure figure,
                           const double *x) {
    const dn_batch_stimulus *stimulus = &batch->stimulus;
    const size_t stride =
        (batch->quantities[DN_BATCH_GAIN].device_count + MAX_CURVES - 1) / MAX_CURVES;
    for (size_t i = 0, response_index = 0; stride && i < batch->device_count; i++)
        if (batch->devices[i].response && response_index++ % stride == 0)
            plot_add_series(
                &figure, (plot_series){PLOT_LINE, figure.series_count ? NULL : "devices", PLOT_SKY,
                                       stimulus->sample_count, x, .y = batch->devices[i].response});
    const size_t curve_count = figure.series_count;
    plot_add_series(&figure, (plot_series){PLOT_LINE, "median", PLOT_BLACK,
                                           curve_count ? stimulus->sample_count : 0, x,
                                           .y = stimulus->median_response});
    figure.y.label = stimulus->output_label;
    dn_report_add_figure(report, &figure,
                         "%zu of the models under the stimulus of %s, at %zu of its samples.",
                         curve_count, stimulus->source->name, stimulus->sample_count);
}

static plot_series create_device_series(const dn_batch *batch, size_t quantity_index,
                                        const char *name, int colour) {
    return (plot_series){PLOT_DOTS,
                         name,
                         colour,
                         batch->quantities[quantity_index].device_count ? batch->device_count : 0,
                         .y = &batch->devices->values[quantity_index],
                         .first_index = batch->device_count > MAX_LABELLED_DEVICES,
                         .stride = sizeof *batch->devices / sizeof(double)};
}

static void draw_quantities(dn_report *report, const dn_batch *batch) {
    const char *names[MAX_LABELLED_DEVICES];
    plot_axis axis = {{"device, by its row in summary.csv", ""}, .integer_ticks = true};
    if (batch->device_count <= MAX_LABELLED_DEVICES) {
        for (size_t i = 0; i < batch->device_count; i++)
            names[i] = batch->devices[i].name;
        axis = (plot_axis){{"device", ""}, .names = names, .name_count = batch->device_count};
    }
    dn_report_add_heading(report, "Device by device");
    plot_figure figure = {.x = axis,
                          .y = {{"NRMSE on held-out samples", ""}, .is_logarithmic = true}};
    plot_add_series(
        &figure, create_device_series(batch, DN_BATCH_MEMORYLESS_NRMSE, "memoryless", PLOT_GREY));
    plot_add_series(&figure,
                    create_device_series(batch, DN_BATCH_HELD_OUT_NRMSE, "model", PLOT_RED));
    dn_report_add_figure(report, &figure, "The error of each fit and of its baseline.");
    for (size_t i = DN_BATCH_GAIN; i < batch->quantity_count && i < MAX_PLOTTED_QUANTITIES; i++) {
        const dn_batch_quantity *quantity = &batch->quantities[i];
        figure = (plot_figure){.x = axis, .y.label = quantity->label};
        plot_add_series(&figure, (plot_series){PLOT_HORIZONTAL_LINE, "median", PLOT_GREY,
                                               quantity->device_count > 0, .y = &quantity->median});
        plot_add_series(&figure, create_device_series(batch, i, NULL, PLOT_BLUE));
        if (i == DN_BATCH_GAIN)
            dn_report_add_figure(report, &figure, "Each response as a multiple of the median one.");
        else if (i == DN_BATCH_RELATIVE_DEVIATION)
            dn_report_add_figure(report, &figure, "Each response's NRMSE from the median one.");
        else
            dn_report_add_figure(report, &figure, "The spread of %s.", quantity->label.name);
    }
}

dn_status dn_report_add_batch_fit(dn_report *report, const dn_batch *batch, dn_error *err) {
    const dn_batch_stimulus *stimulus = &batch->stimulus;
    if (batch->quantity_count == 0)
        return dn_fail(err, DN_ERR_ARG, "batch has no statistics; call dn_batch_summarize first");
    if (!stimulus->source) {
        dn_report_add_summary(report, "None of the %zu devices could be fitted.",
                              batch->device_count);
        return DN_OK;
    }
    add_summary(report, batch);
    if (stimulus->time)
        draw_responses(report, batch, (plot_figure){PLOT_WIDE, .x.label = {"time", "s"}},
                       stimulus->time);
    draw_responses(report, batch, (plot_figure){.x.label = stimulus->input_label}, stimulus->input);
    draw_quantities(report, batch);
    return DN_OK;
}
