/* plot.h: a figure as standalone SVG. Its size does not grow with the number of samples. */
#ifndef DN_REPORT_PLOT_PLOT_H
#define DN_REPORT_PLOT_PLOT_H

#include "dynode/trace.h"

#include <stdbool.h>
#include <stdio.h>

enum { PLOT_MAX_SERIES = 24 };
enum { PLOT_MAX_CELLS = 64 }; /* per heatmap axis; more are averaged in blocks */

/* After Okabe and Ito's colours, which colour-blind readers can tell apart; with pale fills. */
enum {
    PLOT_BLACK = 0x1a1a1a,
    PLOT_GREY = 0x8c8c8c,
    PLOT_LIGHT_GREY = 0xd4d4d4,
    PLOT_SLATE = 0x9db4c8,
    PLOT_BLUE = 0x0072b2,
    PLOT_RED = 0xc84400,
    PLOT_GREEN = 0x009e73,
    PLOT_PURPLE = 0xcc79a7,
    PLOT_ORANGE = 0xe69f00,
    PLOT_SKY = 0x56b4e9,
    PLOT_PALE_GREY = 0xececec,
    PLOT_PALE_YELLOW = 0xfbeeb0,
    PLOT_PALE_RED = 0xf5cdb0,
};

typedef enum {
    PLOT_LINE,
    PLOT_THICK_LINE, /* stays visible under a line drawn over it */
    PLOT_MARKED_LINE,
    PLOT_DOTS,
    PLOT_RINGS,
    PLOT_SHADED_DOTS, /* coloured by z */
    PLOT_BAND,        /* from y to z, along an increasing x */
    PLOT_SPANS,       /* of an increasing x, wherever z is not 0; everywhere without z */
    PLOT_BARS,        /* from the left to x, one for each name of the y axis; z is an error bar */
    PLOT_HORIZONTAL_LINE, /* a dashed line across the frame, at the one y */
    PLOT_HEATMAP,         /* z[name of the y axis][name of the x axis] */
} plot_series_type;

/* A value that is not finite leaves a gap. */
typedef struct {
    plot_series_type type;
    const char *name; /* in the legend; may be NULL */
    int colour;
    size_t count;
    const double *x, *y, *z;    /* a missing x or y counts up from first_index */
    size_t first_index, stride; /* a stride of 0 is 1 */
} plot_series;

typedef struct {
    dn_label label;
    bool is_logarithmic;      /* shows magnitudes */
    double log_floor;         /* on a log axis, smaller magnitudes are drawn at this value */
    double max_tick;          /* if not 0, there are no ticks beyond it */
    bool integer_ticks;       /* ticks only at integers */
    const char *const *names; /* of categories, at 0, 1, ...; the first is on the left or on top */
    size_t name_count;
    bool is_bottom_up; /* the first category is at the bottom instead */
} plot_axis;

typedef enum { PLOT_PANEL, PLOT_WIDE, PLOT_STRIP, PLOT_TILE } plot_shape;

typedef struct {
    plot_shape shape;
    plot_axis x, y;
    dn_label z; /* of the colour bar; without a name, neither that nor values are shown */
    size_t series_count;
    plot_series series[PLOT_MAX_SERIES]; /* the last is drawn on top */
} plot_figure;

/* Skips an empty series, and any beyond PLOT_MAX_SERIES. */
void plot_add_series(plot_figure *figure, plot_series series);
void plot_write_svg(FILE *svg, const plot_figure *figure);

/* Colours for unrelated series, and for the members of an ordered family. */
int plot_get_colour(size_t index);
int plot_get_sequential_colour(size_t index, size_t count);

/* Writes `text`, or its characters before `end`, escaped for HTML and SVG. */
void plot_write_escaped(FILE *stream, const char *text);
void plot_write_escaped_span(FILE *stream, const char *text, const char *end);

#endif
