/* page.h: adding headings and figures to a report. */
#ifndef DN_REPORT_PAGE_H
#define DN_REPORT_PAGE_H

#include "dynode/report.h"
#include "dynode/util/text.h"
#include "report/plot/plot.h"

/* The heading is written only if a figure follows it. */
DN_PRINTF(2) void dn_report_add_heading(dn_report *report, const char *format, ...);
/* Renders `figure` at once, with a printf-style caption. Skips a figure without series. */
DN_PRINTF(3)
void dn_report_add_figure(dn_report *report, const plot_figure *figure, const char *caption, ...);

/* Returns a string owned by `report`. If memory runs out it is empty, and saving fails. */
DN_PRINTF(2) const char *dn_report_format(dn_report *report, const char *format, ...);

#endif
