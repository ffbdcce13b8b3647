/* figures.h: the figures and summaries that several reports share. */
#ifndef DN_REPORT_FIGURES_H
#define DN_REPORT_FIGURES_H

#include "report/page.h"

/* NRMSEs on the same samples; NaN where unknown. */
typedef struct {
    double model, constant, memoryless, noise;
} dn_error_scores;

/* Adds the headline. `samples` describes what the errors were measured on. */
void dn_report_summarize_errors(dn_report *report, const dn_error_scores *errors,
                                const char *samples);
void dn_report_draw_errors(dn_report *report, const dn_error_scores *errors);

enum { PLOT_MAX_BARS = 24 };

/* A zeroed struct is empty. */
typedef struct {
    size_t count;
    const char *names[PLOT_MAX_BARS];
    double values[PLOT_MAX_BARS], deviations[PLOT_MAX_BARS];
    int colours[PLOT_MAX_BARS];
} plot_bar_chart;

/* Skips a value that is not finite. */
void plot_add_bar(plot_bar_chart *bars, const char *name, double value, double deviation,
                  int colour);
/* Refers to `bars`. The axis is logarithmic if `may_be_log` and the values span a factor of 30. */
plot_figure plot_create_bar_figure(const plot_bar_chart *bars, const char *quantity,
                                   bool may_be_log);

/* A label with the same unit, and with `before` and `after` around the name. */
dn_label plot_derive_label(const char *before, const dn_label *label, const char *after);

#endif
