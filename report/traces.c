/* traces.c: the report of traces that were read from files. */
#include "dynode/report/traces.h"
#include "dynode/trace_io.h"
#include "dynode/util/text.h"
#include "report/page.h"
#include "report/trace_plots.h"

static const char *format_labels(dn_report *report, const dn_label *labels, size_t count) {
    enum { MAX_LISTED = 3 };
    char text[MAX_LISTED * (sizeof(dn_label) + 8)] = "";
    for (size_t i = 0; i < count && i < MAX_LISTED; i++)
        dn_append(text, ", ", *labels[i].unit ? "%s (%s)" : "%s%s", labels[i].name, labels[i].unit);
    return dn_report_format(report, "%s%s", count ? text : "nothing",
                            count > MAX_LISTED ? " and more" : "");
}

dn_status dn_report_add_traces(dn_report *report, const dn_traces *set, dn_error *err) {
    const dn_signals *signals = &set->signals;
    dn_report_add_summary(report, "%zu samples in %zu trace%s, with %s as input and %s as output.",
                          dn_traces_count_samples(set), set->count, set->count == 1 ? "" : "s",
                          format_labels(report, signals->inputs, signals->input_count),
                          format_labels(report, signals->outputs, signals->output_count));
    if (signals->output_count)
        dn_report_add_summary(report, "Check the roles and units of the columns before you fit.");
    return dn_report_draw_traces(report, &(dn_trace_plot_data){.measured = set}, err);
}
