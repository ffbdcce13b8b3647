/* trace_plots.h: the plots of traces that several reports share. */
#ifndef DN_REPORT_TRACE_PLOTS_H
#define DN_REPORT_TRACE_PLOTS_H

#include "dynode/report/analysis.h"

/* Plots the traces over time and as loops, with residuals, prediction interval and range flags. */
dn_status dn_report_draw_traces(dn_report *report, const dn_trace_plot_data *data, dn_error *err);

/* Adds a paragraph for each line of the summary. */
void dn_report_summarize_physics(dn_report *report, const dn_physical_summary *summary);

/* Plots the hysteresis loop at each frequency. */
void dn_report_draw_loops(dn_report *report, const dn_characteristics *characteristics);

#endif
