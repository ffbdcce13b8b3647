/* fit.c: the reports of a fit and of a stored model. */
#include "dynode/report/fit.h"

#include "dynode/physical_summary.h"
#include "dynode/trust.h"
#include "report/figures.h"
#include "report/trace_plots.h"

#include <math.h>

static void add_scores(dn_report *report, const dn_model_info *info) {
    const dn_output_info *output = &info->outputs[0];
    /* residual_rms / held_out is the output's standard deviation. */
    const double noise = info->signals.output_count > 1
                             ? NAN
                             : info->scores.held_out * output->noise_rms / output->residual_rms;
    const dn_error_scores errors = {info->scores.held_out, info->scores.constant_baseline,
                                    info->scores.memoryless_baseline, noise};
    dn_report_summarize_errors(report, &errors, "held-out samples");
    dn_report_add_summary(
        report, "Those samples come from the training measurement and also chose the model. "
                "For an independent figure, run dynode eval on another measurement.");
    dn_report_draw_errors(report, &errors);
}

static dn_status add_physical_summary(dn_report *report, const dn_model *model, dn_error *err) {
    dn_physical_summary summary;
    DN_TRY(dn_compute_physical_summary(model, &summary, err));
    dn_report_summarize_physics(report, &summary);
    return DN_OK;
}

dn_status dn_report_add_fit(dn_report *report, const dn_model *model, const dn_traces *traces,
                            dn_error *err) {
    DN_SCOPED_TRACES(predicted);
    DN_SCOPED_TRACES(uncertainty);
    const dn_model_info *info = dn_model_describe(model);
    const size_t warmup_length = dn_get_default_warmup(model, traces);
    const dn_solve_options options = {.simulation.warmup_sample_count = warmup_length};
    add_scores(report, info);
    DN_TRY(add_physical_summary(report, model, err));
    dn_error cause;
    if (dn_solve_with_uncertainty(model, traces, &options, info->outputs[0].residual_rms > 0,
                                  &predicted, &uncertainty, &(dn_range_summary){0},
                                  &cause) != DN_OK) {
        dn_report_add_summary(report, "The model cannot run through its training traces: %s.",
                              cause.message);
        return dn_report_draw_traces(report, &(dn_trace_plot_data){.measured = traces}, err);
    }
    dn_report_add_summary(
        report, "The figures show the whole of the training traces, most of which the model "
                "was fitted to.");
    return dn_report_draw_traces(
        report, &(dn_trace_plot_data){model, traces, &predicted, &uncertainty, warmup_length}, err);
}

dn_status dn_report_add_model(dn_report *report, const dn_model *model, dn_error *err) {

    const dn_model_info *info = dn_model_describe(model);
    if (!isnan(info->scores.held_out))
        add_scores(report, info);
    else if (info->provenance.sample_count > 0)
        dn_report_add_summary(
            report, "This fitted model has no held-out score for its current parameters.");
    else
        dn_report_add_summary(report,
                              "%s is a physics model, with its parameters as given and not fitted.",
                              info->structure_name);
    DN_TRY(add_physical_summary(report, model, err));
    __attribute__((cleanup(dn_characteristics_clear))) dn_characteristics characteristics = {0};
    dn_error cause;
    dn_report_add_heading(report, "Simulated response to a sine");
    if (dn_characterize_model(model, NULL, &characteristics, &cause) == DN_OK)
        dn_report_draw_loops(report, &characteristics);
    else
        dn_report_add_summary(report, "Its loops cannot be drawn: %s.", cause.message);
    return DN_OK;
}
