/* trace_plots.c: measured and predicted traces, over time and as loops. */
#include "report/trace_plots.h"
#include "base/statistics.h"
#include "dynode/trust.h"
#include "dynode/util/memory.h"
#include "report/figures.h"

#include <assert.h>
#include <math.h>

enum { MAX_TRACES = 6, MAX_SIGNALS = 4, ZOOM_THRESHOLD = 5000, ZOOM_LENGTH = 400 };

/* Samples of one output in one trace. An array that is unavailable is NULL. */
typedef struct {
    size_t first, count, warmup;
    const double *time, *input, *measured, *predicted, *flags, *lower_bound, *upper_bound;
    dn_label input_label, label;
} trace_view;

static const dn_traces *get_primary_traces(const dn_trace_plot_data *data) {
    return data->measured ? data->measured : data->predicted;
}

static size_t count_state_columns(const dn_trace_plot_data *data) {
    return data->model && data->predicted ? data->predicted->signals.output_count -
                                                dn_model_describe(data->model)->signals.output_count
                                          : 0;
}

static trace_view get_view(const dn_trace_plot_data *data, size_t t, size_t output) {
    const dn_traces *set = get_primary_traces(data);
    const dn_trace *trace = &set->traces[t];
    const size_t column = count_state_columns(data) + output;
    trace_view v = {.count = trace->length,
                    .warmup = data->warmup_sample_count < trace->length ? data->warmup_sample_count
                                                                        : trace->length,
                    .time = trace->time,
                    .input = set->signals.input_count ? trace->inputs[0] : NULL,
                    .measured = data->measured ? trace->outputs[output] : NULL,
                    .predicted =
                        data->predicted ? data->predicted->traces[t].outputs[column] : NULL,
                    .input_label = set->signals.inputs[0],
                    .label = set->signals.outputs[data->measured ? output : column]};
    if (data->uncertainty)
        v.flags = data->uncertainty->traces[t].outputs[DN_UNCERTAINTY_FLAGS];
    if (data->uncertainty && output == 0 &&
        data->uncertainty->signals.output_count == DN_UNCERTAINTY_COLUMN_COUNT) {
        v.lower_bound = data->uncertainty->traces[t].outputs[DN_UNCERTAINTY_LOWER_BOUND];
        v.upper_bound = data->uncertainty->traces[t].outputs[DN_UNCERTAINTY_UPPER_BOUND];
    }
    return v;
}

static trace_view slice_view(trace_view v, size_t first, size_t count) {
    const double **arrays[] = {&v.time,  &v.input,       &v.measured,   &v.predicted,
                               &v.flags, &v.lower_bound, &v.upper_bound};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(arrays); i++)
        *arrays[i] = *arrays[i] ? *arrays[i] + first : NULL;
    v.warmup = v.warmup > first ? v.warmup - first : 0;
    v.warmup = v.warmup < count ? v.warmup : count;
    v.first += first;
    v.count = count;
    return v;
}

static trace_view skip_warmup(const trace_view *v) {
    return slice_view(*v, v->warmup, v->count - v->warmup);
}

static plot_series make_time_series(const trace_view *v, plot_series_type type, const char *name,
                                    int colour, const double *y, const double *z) {
    return (plot_series){type, name, colour, v->count, v->time, y, z, .first_index = v->first};
}

/* The background shades the warm-up and the flagged samples. */
static plot_figure make_time_figure(const trace_view *v, plot_shape shape, dn_label label) {
    const bool has_legend = shape == PLOT_WIDE;
    plot_figure figure = {shape,
                          .x.label = v->time ? (dn_label){"time", "s"} : (dn_label){"sample", ""},
                          .x.integer_ticks = !v->time, .y.label = label};
    bool has_flags = false;
    for (size_t k = 0; v->flags && k < v->count; k++)
        has_flags |= v->flags[k] != 0;
    if (has_flags)
        plot_add_series(&figure, make_time_series(v, PLOT_SPANS,
                                                  has_legend ? "outside the trained range" : NULL,
                                                  PLOT_PALE_YELLOW, NULL, v->flags));
    const trace_view warmup = slice_view(*v, 0, v->warmup);
    plot_add_series(&figure, make_time_series(&warmup, PLOT_SPANS, has_legend ? "warm-up" : NULL,
                                              PLOT_PALE_GREY, NULL, NULL));
    return figure;
}

static void add_outputs(plot_figure *figure, const trace_view *v, bool is_loop) {
    const trace_view free_run = skip_warmup(v);
    const bool has_both = v->measured && v->predicted;
    const trace_view *plotted = is_loop && has_both ? &free_run : v;
    plot_series measured = make_time_series(
        plotted, has_both ? PLOT_THICK_LINE : PLOT_LINE, has_both ? "measured" : NULL,
        has_both ? PLOT_SLATE : PLOT_BLUE, plotted->measured, NULL);
    plot_series predicted = make_time_series(&free_run, PLOT_LINE, has_both ? "model" : NULL,
                                             PLOT_RED, free_run.predicted, NULL);
    if (is_loop) {
        plot_add_series(figure,
                        (plot_series){PLOT_THICK_LINE, "warm-up", PLOT_LIGHT_GREY,
                                      has_both && v->warmup ? v->warmup + (free_run.count > 0) : 0,
                                      v->input, .y = v->measured});
        measured.x = plotted->input;
        predicted.x = free_run.input;
    }
    if (v->measured)
        plot_add_series(figure, measured);
    if (v->predicted)
        plot_add_series(figure, predicted);
}

static void draw_output(dn_report *report, const trace_view *v, const char *caption) {
    plot_figure figure = make_time_figure(v, PLOT_WIDE, v->label);
    const trace_view run = skip_warmup(v);
    if (v->lower_bound)
        plot_add_series(&figure, make_time_series(&run, PLOT_BAND, "95 % interval", PLOT_PALE_RED,
                                                  run.lower_bound, run.upper_bound));
    add_outputs(&figure, v, false);
    dn_report_add_figure(report, &figure, "%s", caption);
}

/* For a trace longer than ZOOM_THRESHOLD, also zooms in on the largest residual. */
static dn_status draw_residuals(dn_report *report, const trace_view *v, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    double *residuals = DN_NEW(&arena, double, v->count), max_error = 0;
    double *above = DN_NEW(&arena, double, v->count), *below = DN_NEW(&arena, double, v->count);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    size_t worst_index = 0;
    for (size_t k = 0; k < v->count; k++) {
        residuals[k] = k < v->warmup ? NAN : v->predicted[k] - v->measured[k];
        above[k] = v->lower_bound && k >= v->warmup ? v->predicted[k] - v->lower_bound[k] : NAN;
        below[k] = v->lower_bound && k >= v->warmup ? v->predicted[k] - v->upper_bound[k] : NAN;
        worst_index = fabs(residuals[k]) > max_error ? k : worst_index;
        max_error = fmax(max_error, fabs(residuals[k]));
    }
    plot_figure figure = make_time_figure(v, PLOT_STRIP, v->label);
    snprintf(figure.y.label.name, DN_NAME_SIZE, "residual");
    plot_add_series(&figure, make_time_series(v, PLOT_BAND, NULL, PLOT_PALE_RED, below, above));
    plot_add_series(&figure,
                    (plot_series){PLOT_HORIZONTAL_LINE, NULL, PLOT_GREY, 1, .y = &(double){0}});
    plot_add_series(&figure, make_time_series(v, PLOT_LINE, NULL, PLOT_BLACK, residuals, NULL));
    dn_report_add_figure(report, &figure, "The model minus the measurement%s.",
                         v->lower_bound ? ", over the 95 % interval" : "");
    if (v->count > ZOOM_THRESHOLD) {
        const double start =
            fmin((double)worst_index - ZOOM_LENGTH / 2.0, (double)(v->count - ZOOM_LENGTH));
        const trace_view zoomed = slice_view(*v, (size_t)fmax(start, 0), ZOOM_LENGTH);
        draw_output(report, &zoomed, "A close-up around the largest residual.");
    }
    return DN_OK;
}

/* The axis omits the smallest 1 % of the magnitudes, which are zero crossings. is_logarithmic is
 * false for an output that spans less than a decade. */
static dn_status select_log_axis(const trace_view *v, plot_axis *axis, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    double *magnitudes = DN_NEW(&arena, double, v->count), peak = 0;
    if (!magnitudes)
        return dn_fail_out_of_memory(err);
    const double *y = v->measured ? v->measured : v->predicted;
    size_t count = 0;
    assert(y);
    for (size_t k = 0; k < v->count; k++)
        peak = fmax(peak, fabs(y[k]));
    for (size_t k = 0; k < v->count; k++)
        if (fabs(y[k]) > 1e-13 * peak)
            magnitudes[count++] = fabs(y[k]);
    const double log_floor = dn_compute_quantile(magnitudes, count, 0.01);
    *axis = (plot_axis){plot_derive_label("|", &v->label, "|"),
                        .is_logarithmic = peak > 10 * log_floor, .log_floor = log_floor};
    return DN_OK;
}

/* A loop needs an input with levels between its extremes. */
static bool has_loop(const trace_view *v) {
    dn_moments range = {0};
    dn_moments_add_all(&range, v->input, v->input ? v->count : 0);
    for (size_t k = 0; v->input && k < v->count; k++)
        if (v->input[k] > range.minimum && v->input[k] < range.maximum)
            return true;
    return false;
}

static dn_status draw_log_and_loops(dn_report *report, const trace_view *v, dn_error *err) {
    plot_axis log;
    DN_TRY(select_log_axis(v, &log, err));
    plot_figure figure = make_time_figure(v, PLOT_WIDE, log.label);
    figure.y = log;
    add_outputs(&figure, v, false);
    if (log.is_logarithmic)
        dn_report_add_figure(report, &figure,
                             "The magnitude of the output, on a logarithmic scale.");
    if (!has_loop(v))
        return DN_OK;
    figure = (plot_figure){.x.label = v->input_label, .y.label = v->label};
    add_outputs(&figure, v, true);
    dn_report_add_figure(report, &figure, "The output against the input.");
    figure.y = log;
    if (log.is_logarithmic)
        dn_report_add_figure(report, &figure, "The same on a logarithmic scale.");
    return DN_OK;
}

static void draw_strips(dn_report *report, const trace_view *v, const char *title,
                        const dn_label *labels, double *const *signals, size_t count) {
    for (size_t i = 0; i < count && i < MAX_SIGNALS; i++) {
        plot_figure figure = make_time_figure(v, PLOT_STRIP, labels[i]);
        plot_add_series(&figure, make_time_series(v, PLOT_LINE, NULL, PLOT_BLUE, signals[i], NULL));
        dn_report_add_figure(
            report, &figure, "%s.",
            count > 1 ? dn_report_format(report, "%s %zu of %zu", title, i + 1, count) : title);
    }
}

static dn_status draw_trace(dn_report *report, const dn_trace_plot_data *data, size_t t,
                            dn_error *err) {
    const dn_traces *set = get_primary_traces(data);
    const size_t outputs =
        set->signals.output_count - (data->measured ? 0 : count_state_columns(data));
    const trace_view first = get_view(data, t, 0);
    dn_report_add_heading(
        report, "%s%s%s",
        set->count > 1 ? dn_report_format(report, "Trace %zu of %zu: ", t + 1, set->count) : "",
        data->measured ? "" : "Under ", set->traces[t].source);
    draw_strips(report, &first, "Input", set->signals.inputs, set->traces[t].inputs,
                set->signals.input_count);
    for (size_t i = 0; i < outputs && i < MAX_SIGNALS; i++) {
        const trace_view v = get_view(data, t, i);
        draw_output(report, &v,
                    !v.predicted  ? "The output as it was read."
                    : !v.measured ? "The simulated output."
                                  : "The measured output and the model's free run.");
        if (v.measured && v.predicted)
            DN_TRY(draw_residuals(report, &v, err));
        if (i == 0)
            DN_TRY(draw_log_and_loops(report, &v, err));
    }
    if (data->predicted)
        draw_strips(report, &first, "State", data->predicted->signals.outputs,
                    data->predicted->traces[t].outputs, count_state_columns(data));
    return DN_OK;
}

static dn_status draw_trace_errors(dn_report *report, const dn_trace_plot_data *data,
                                   size_t *worst_index, dn_error *err) {
    const size_t count = data->measured->count;
    DN_SCOPED_ARENA(arena);
    double *errors = DN_NEW(&arena, double, count), max_error = 0;
    if (!errors)
        return dn_fail_out_of_memory(err);
    for (size_t t = 0; t < count; t++) {
        const trace_view v = get_view(data, t, 0);
        dn_moments residuals = {0};
        for (size_t k = v.warmup; k < v.count; k++)
            dn_moments_add(&residuals, v.predicted[k] - v.measured[k]);
        errors[t] = residuals.count ? dn_get_root_mean_square(&residuals) : NAN;
        *worst_index = errors[t] > max_error ? t : *worst_index;
        max_error = fmax(max_error, errors[t]);
    }
    plot_figure figure = {
        .x = {{"trace", ""}, .integer_ticks = true},
        .y.label = plot_derive_label("RMS residual of ", data->measured->signals.outputs, "")};
    plot_add_series(&figure,
                    (plot_series){PLOT_HORIZONTAL_LINE, NULL, PLOT_GREY, 1, .y = &(double){0}});
    plot_add_series(&figure,
                    (plot_series){PLOT_DOTS, NULL, PLOT_RED, count, .y = errors, .first_index = 1});
    dn_report_add_figure(report, &figure, "The error of each trace. The worst is number %zu.",
                         *worst_index + 1);
    return DN_OK;
}

dn_status dn_report_draw_traces(dn_report *report, const dn_trace_plot_data *data, dn_error *err) {
    const size_t count = get_primary_traces(data)->count,
                 plotted = count < MAX_TRACES ? count : MAX_TRACES;
    const bool has_residuals = data->measured && data->predicted;
    size_t worst_index = 0;
    if (has_residuals && count > 1)
        DN_TRY(draw_trace_errors(report, data, &worst_index, err));
    if (plotted < count)
        dn_report_add_summary(report, "%zu of the %zu traces are drawn%s.", plotted, count,
                              has_residuals ? ", the worst among them" : "");
    for (size_t i = 0; i < plotted; i++) {
        const size_t from = i * count / plotted, to = (i + 1) * count / plotted;
        DN_TRY(draw_trace(report, data,
                          worst_index >= from && worst_index < to ? worst_index : from, err));
    }
    return DN_OK;
}
