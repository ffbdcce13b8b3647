/* simulation.c: the reports of a simulation, and of its evaluation against measured traces. */
#include "report/figures.h"
#include "report/trace_plots.h"

#include <math.h>

static void summarize_range(dn_report *report, const dn_model *model,
                            const dn_range_summary *range) {
    if (dn_model_describe(model)->provenance.sample_count == 0)
        dn_report_add_summary(report, "The parameters of this physics model are as given and were "
                                      "not fitted, so it has no trained range and no interval.");
    else if (range->flagged_count > 0)
        dn_report_add_summary(report, "The samples shaded yellow lie outside the trained range.");
    else
        dn_report_add_summary(report,
                              "Every sample lies inside the range that the model was trained on.");
}

dn_status dn_report_add_simulation(dn_report *report, const dn_trace_plot_data *traces,
                                   const dn_range_summary *range, dn_error *err) {
    const dn_model_info *info = dn_model_describe(traces->model);
    if (range->flagged_count > 0)
        dn_report_add_summary(report,
                              "This simulation extrapolates: %zu of its %zu samples are untested.",
                              range->flagged_count, range->sample_count);
    else
        dn_report_add_summary(
            report, "A simulation of %zu samples with the %s model; nothing here is measured.",
            range->sample_count, info->structure_name);
    summarize_range(report, traces->model, range);
    if (!isnan(info->scores.held_out))
        dn_report_add_summary(report,
                              "When it was fitted, the model's NRMSE on held-out samples was %.3g, "
                              "where a constant scored %.3g and a fit without memory %.3g.",
                              info->scores.held_out, info->scores.constant_baseline,
                              info->scores.memoryless_baseline);
    return dn_report_draw_traces(report, traces, err);
}

dn_status dn_report_add_evaluation(dn_report *report, const dn_trace_plot_data *traces,
                                   const dn_evaluation *evaluation, dn_error *err) {
    const bool has_one_output = traces->measured->signals.output_count == 1;
    const dn_error_scores errors = {evaluation->nrmse, 1, evaluation->baselines.memoryless_nrmse,
                                    has_one_output ? evaluation->baselines.noise_nrmse : NAN};
    dn_report_summarize_errors(
        report, &errors,
        dn_report_format(report, "%zu samples", evaluation->outputs[0].sample_count));
    dn_report_add_summary(report,
                          "Both baselines are fitted to the scored samples, which favours them.");
    summarize_range(report, traces->model, &evaluation->range);
    dn_report_draw_errors(report, &errors);
    return dn_report_draw_traces(report, traces, err);
}
