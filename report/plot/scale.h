/* scale.h: an axis that is fitted to its data, with its ticks and its title. */
#ifndef DN_REPORT_PLOT_SCALE_H
#define DN_REPORT_PLOT_SCALE_H

#include "report/plot/plot.h"

#include <math.h>

enum { PLOT_MAX_TICKS = 128 };

typedef struct {
    double value;
    char text[DN_NAME_SIZE]; /* empty for a minor tick */
} plot_tick;

typedef struct {
    plot_axis axis;
    double minimum, maximum;       /* in decades, on a log axis */
    double start_pixel, end_pixel; /* the pixel coordinates of minimum and maximum */
    char unit[DN_NAME_SIZE];       /* what follows the name in the title, such as " (mV)" */
    size_t tick_count;
    plot_tick ticks[PLOT_MAX_TICKS];
} plot_scale;

typedef struct {
    plot_scale x, y, z;
} plot_frame;

void plot_scale_begin(plot_scale *scale, const plot_axis *axis);
void plot_scale_include(plot_scale *scale, double value);
/* Extends the range by the fractions `below` and `above`, and selects about `label_count` ticks. */
void plot_scale_finish(plot_scale *scale, double below, double above, int label_count);
/* NaN for a value that cannot be shown. */
double plot_get_pixel(const plot_scale *scale, double value);

static inline double plot_get_value(const plot_series *series, const double *values, size_t k) {
    return values ? values[k * (series->stride ? series->stride : 1)]
                  : (double)(series->first_index + k);
}

#endif
