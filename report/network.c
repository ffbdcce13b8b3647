/* network.c: the report of a network: its sources, and the signals most dissimilar to them. */
#include "circuits/network/probes.h"
#include "datasets/spectrum.h"
#include "dynode/report/circuits.h"
#include "report/figures.h"

#include <math.h>
#include <string.h>

enum {
    MAX_RANKING_BARS = 12,
    MAX_PLOTTED_SIGNALS = 3,
    MAX_PLOTTED_SOURCES = 3,
    RECORD_CAPACITY = 10000000
};

static void add_summary(dn_report *report, const dn_network_result *result) {
    const double MAX_LINEAR_DELTA = 1e-3;
    if (result->ranked_count == 0) {
        dn_report_add_summary(report, "No internal signal could be ranked against the sources.");
        return;
    }
    const dn_dissimilarity *top = result->ranking;
    if (top->delta < MAX_LINEAR_DELTA)
        dn_report_add_summary(
            report,
            "The network is almost linear: every signal is a linear function of the sources.");
    dn_report_add_summary(
        report,
        "Of %zu simulated signals, %s is the most dissimilar to the sources, with a δ of %.3g.",
        result->ranked_count, dn_network_get_probe_label(result->network, top->probe).name,
        top->delta);
    dn_report_add_summary(
        report, "δ is the fraction of a signal's variation that a scaled and phase-shifted sum of "
                "the sources does not explain. A network of resistors gives 0.");
}

static void draw_ranking(dn_report *report, const dn_network_result *result) {
    plot_bar_chart bars = {0};
    for (size_t i = 0; i < result->ranked_count && i < MAX_RANKING_BARS; i++)
        plot_add_bar(
            &bars,
            dn_report_format(
                report, "%s",
                dn_network_get_probe_label(result->network, result->ranking[i].probe).name),
            result->ranking[i].delta, NAN, PLOT_BLUE);
    const plot_figure figure = plot_create_bar_figure(&bars, "dissimilarity δ", false);
    dn_report_add_figure(report, &figure, "The signals that are most dissimilar to the sources.");
}

/* Returns the signal list: the sources, then the leading voltages and resistances. */
static const char *select_signals(dn_report *report, const dn_network_result *result,
                                  size_t *source_count) {
    char list[(MAX_PLOTTED_SOURCES + 2 * MAX_PLOTTED_SIGNALS) * (DN_NAME_SIZE + 2)] = "";
    dn_label node;
    for (*source_count = 0; *source_count < MAX_PLOTTED_SOURCES &&
                            dn_network_get_source(result->network, *source_count, &node);
         ++*source_count)
        dn_append(list, ",", "v%s", node.name);
    size_t selected_counts[2] = {0};
    for (const dn_dissimilarity *d = result->ranking; d < result->ranking + result->ranked_count;
         d++)
        if (selected_counts[d->probe.quantity == DN_NODE_VOLTAGE]++ < MAX_PLOTTED_SIGNALS)
            dn_append(list, ",", "%s", dn_network_get_probe_label(result->network, d->probe).name);
    return dn_report_format(report, "%s", list);
}

/* Plots the time series and spectra of those probes in [first, end) that measure `quantity`. */
static dn_status draw_signals(dn_report *report, const dn_network_result *result, size_t first,
                              size_t end, dn_network_quantity quantity, const char *heading,
                              dn_error *err) {
    const double RELATIVE_LOG_FLOOR = 1e-5;
    DN_SCOPED_ARENA(scratch);
    dn_spectrum spectrum;
    DN_TRY(dn_spectrum_init(&spectrum, result->sample_count - 1, &scratch, err));
    double *frequencies = DN_NEW(&scratch, double, spectrum.bin_count), peak = 0;
    double *amplitudes = DN_NEW(&scratch, double, spectrum.bin_count * result->probe_count);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    for (size_t k = 0; k < spectrum.bin_count; k++)
        frequencies[k] = (double)k / ((double)spectrum.fft_length * result->times[1]);
    const dn_label label =
        quantity == DN_NODE_VOLTAGE ? (dn_label){"voltage", "V"} : (dn_label){"resistance", "Ohm"};
    plot_figure series = {.x.label = {"time", "s"}, .y.label = label};
    plot_figure spectra = {
        .x = {{"frequency", "Hz"}, .is_logarithmic = true},
        .y = {plot_derive_label("", &label, " amplitude"), .is_logarithmic = true}};
    for (size_t i = first; i < end && i < result->probe_count; i++) {
        if (result->probes[i].quantity != quantity)
            continue;
        const double *values = result->values + i * result->sample_count;
        double *signal_amplitudes = amplitudes + i * spectrum.bin_count;
        dn_spectrum_compute_amplitudes(&spectrum, values, signal_amplitudes);
        for (size_t k = 1; k < spectrum.bin_count; k++)
            peak = fmax(peak, signal_amplitudes[k]);
        const char *name = dn_report_format(
            report, "%s", dn_network_get_probe_label(result->network, result->probes[i]).name);
        const int colour = plot_get_colour(series.series_count);
        plot_add_series(&series, (plot_series){PLOT_LINE, name, colour, result->sample_count,
                                               result->times, .y = values});
        plot_add_series(&spectra, (plot_series){PLOT_LINE, name, colour, spectrum.bin_count - 1,
                                                frequencies + 1, .y = signal_amplitudes + 1});
    }
    spectra.y.log_floor = RELATIVE_LOG_FLOOR * peak;
    dn_report_add_heading(report, "%s", heading);
    dn_report_add_figure(report, &series, "Over time.");
    dn_report_add_figure(report, &spectra, "Amplitude spectra, with no window.");
    return DN_OK;
}

/* Copies the series of destination->probes from `source`. Returns false if one was not recorded. */
static bool copy_series(const dn_network_result *source, dn_network_result *destination) {
    const dn_network_probe *end = source->probes + source->probe_count;
    for (size_t i = 0; i < destination->probe_count; i++) {
        const dn_network_probe *found = source->probes, requested = destination->probes[i];
        while (found < end &&
               (found->quantity != requested.quantity || found->index != requested.index))
            found++;
        if (found == end)
            return false;
        memcpy(destination->values + i * source->sample_count,
               source->values + (found - source->probes) * source->sample_count,
               source->sample_count * sizeof(double));
    }
    return true;
}

static dn_status draw_series(dn_report *report, const dn_network_result *result,
                             size_t source_count, dn_error *err) {
    DN_TRY(draw_signals(report, result, 0, source_count, DN_NODE_VOLTAGE, "Sources", err));
    DN_TRY(draw_signals(report, result, source_count, result->probe_count, DN_NODE_VOLTAGE,
                        "Leading voltages", err));
    return draw_signals(report, result, source_count, result->probe_count, DN_BRANCH_RESISTANCE,
                        "Leading resistances", err);
}

void dn_report_prepare_network_run(dn_network_run_options *options) {
    if (options->recorded_signals)
        return;
    options->recorded_signals = "voltages,resistances";
    options->record_capacity = RECORD_CAPACITY;
}

dn_status dn_report_add_network(dn_report *report, const dn_network_result *result,
                                const dn_network_run_options *options, dn_error *err) {
    add_summary(report, result);
    draw_ranking(report, result);
    DN_SCOPED_ARENA(scratch);
    size_t source_count;
    const char *signals = select_signals(report, result, &source_count);
    dn_network_result subset = *result;
    DN_TRY(dn_network_find_probes(subset.network, signals, &scratch, &subset.probes,
                                  &subset.probe_count, err));
    subset.values =
        dn_arena_allocate(&scratch, subset.probe_count * subset.sample_count, sizeof(double));
    if (!subset.values)
        return dn_fail_out_of_memory(err);
    if (result->probe_count > 0 && copy_series(result, &subset))
        return draw_series(report, &subset, source_count, err);

    /* The leading signals are known only after a run, and a large network cannot record all. */
    dn_network_run_options rerun_options = options ? *options : (dn_network_run_options){0};
    rerun_options.recorded_signals = signals;
    rerun_options.record_capacity = 0;
    rerun_options.logger = (dn_logger){0};
    dn_network_result *rerun;
    DN_TRY(dn_network_run(result->network, &rerun_options, &rerun, err));
    const dn_status status = draw_series(report, rerun, source_count, err);
    dn_network_result_destroy(rerun);
    return status;
}
