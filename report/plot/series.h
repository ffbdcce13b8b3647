/* series.h: rendering each type of series, in the frame and in the legend. */
#ifndef DN_REPORT_PLOT_SERIES_H
#define DN_REPORT_PLOT_SERIES_H

#include "report/plot/scale.h"

void plot_draw_series(FILE *svg, const plot_frame *frame, const plot_series *series);
/* A sample of the series, 20 pixels wide from x. */
void plot_draw_legend_key(FILE *svg, const plot_series *series, double x, double y);
/* The colour of a value of z: blue above 0 and red below it. */
int plot_get_diverging_colour(const plot_scale *z, double value);

#endif
