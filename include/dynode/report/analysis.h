/* analysis.h: reports of simulations, evaluations, comparisons and characterisations. */
#ifndef DYNODE_REPORT_ANALYSIS_H
#define DYNODE_REPORT_ANALYSIS_H

#include "dynode/characterize.h"
#include "dynode/compare.h"
#include "dynode/report.h"

/* Traces to plot. The sets that are not NULL have the same trace count and lengths. */
typedef struct {
    const dn_model *model;        /* NULL if nothing was simulated */
    const dn_traces *measured;    /* NULL if nothing was measured */
    const dn_traces *predicted;   /* the model's outputs are last; states may precede them */
    const dn_traces *uncertainty; /* from dn_solve_with_uncertainty; may be NULL */
    size_t warmup_sample_count;
} dn_trace_plot_data;

/* Each adds a summary and figures to `report`, and keeps no pointer to its arguments. */
DN_API dn_status dn_report_add_simulation(dn_report *report, const dn_trace_plot_data *traces,
                                          const dn_range_summary *range, dn_error *err);
DN_API dn_status dn_report_add_evaluation(dn_report *report, const dn_trace_plot_data *traces,
                                          const dn_evaluation *evaluation, dn_error *err);
DN_API dn_status dn_report_add_comparison(dn_report *report, const dn_comparison *comparison,
                                          dn_error *err);
DN_API dn_status dn_report_add_characteristics(dn_report *report, const dn_model *model,
                                               const dn_characteristics *characteristics,
                                               dn_error *err);

#endif
