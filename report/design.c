/* design.c: a designed waveform, and the responses that its measurement will decide between. */
#include "dynode/report/design.h"

#include "dynode/quantity.h"
#include "report/figures.h"

void dn_report_add_design(dn_report *report, const dn_design *design) {
    const dn_signals *signals = &design->responses.signals;
    const dn_trace *trace = design->responses.traces;
    const char *unit = signals->outputs[0].unit;
    dn_report_add_summary(report,
                          "Measuring these %zu samples is expected to reduce the spread of the "
                          "predictions from %s to %s.",
                          design->waveform.traces->length,
                          dn_format_quantity(design->total.before, unit).text,
                          dn_format_quantity(design->total.after, unit).text);
    dn_report_add_summary(report, "Every response here is simulated. The measurement informs where "
                                  "the predictions disagree.");
    plot_figure figure = {PLOT_WIDE, .x.label = {"time", "s"}, .y.label = signals->inputs[0]};
    plot_add_series(&figure, (plot_series){PLOT_LINE, NULL, PLOT_BLACK, trace->length, trace->time,
                                           trace->inputs[0]});
    dn_report_add_figure(report, &figure, "The waveform to measure.");
    figure = (plot_figure){PLOT_WIDE, figure.x, .y.label = signals->outputs[0]};
    plot_add_series(&figure, (plot_series){PLOT_BAND, "spread", PLOT_PALE_RED, trace->length,
                                           trace->time, trace->outputs[DN_DESIGN_LOWER_BOUND],
                                           trace->outputs[DN_DESIGN_UPPER_BOUND]});
    if (design->spreads[DN_QUESTION_RETENTION].before > 0)
        plot_add_series(&figure,
                        (plot_series){PLOT_LINE, "the other retention", PLOT_BLUE, trace->length,
                                      trace->time, trace->outputs[DN_DESIGN_OTHER_RETENTION]});
    plot_add_series(&figure, (plot_series){PLOT_LINE, "model", PLOT_RED, trace->length, trace->time,
                                           trace->outputs[DN_DESIGN_PREDICTION]});
    dn_report_add_figure(
        report, &figure,
        "The predicted response, with two standard deviations of the models that fit the data.");
}
