/* text.h: text in a figure. */
#ifndef DN_REPORT_PLOT_TEXT_H
#define DN_REPORT_PLOT_TEXT_H

#include "report/plot/plot.h"

/* In pixels. */
double plot_estimate_text_width(const char *text);

/* `anchor` is start, middle or end. A text wider than `max_width` pixels is truncated before
 * `suffix`. */
void plot_write_text(FILE *svg, double x, double y, const char *anchor, int degrees,
                     double max_width, const char *text, const char *suffix);

#endif
