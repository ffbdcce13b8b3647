/* path.h: the SVG path of a series, decimated to the pixel resolution. */
#ifndef DN_REPORT_PLOT_PATH_H
#define DN_REPORT_PLOT_PATH_H

#include "report/plot/scale.h"

/* Each writes the commands of one path. Decimation preserves one-sample spikes and spans. */
void plot_write_line_path(FILE *svg, const plot_frame *frame, const plot_series *series);
/* Zero-length strokes, rendered by their round caps. */
void plot_write_dots_path(FILE *svg, const plot_frame *frame, const plot_series *series);
void plot_write_band_path(FILE *svg, const plot_frame *frame, const plot_series *series);
void plot_write_spans_path(FILE *svg, const plot_frame *frame, const plot_series *series);

#endif
