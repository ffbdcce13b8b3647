/* series.c: lines, dots, bars and cells, and their colours. */
#include "report/plot/series.h"

#include "base/statistics.h"
#include "dynode/util/memory.h"
#include "report/plot/path.h"

enum { MAX_LARGE_DOT_COUNT = 150 };

static int interpolate_colour(const int *stops, size_t count, double fraction) {
    const double position = fmin(fmax(fraction, 0), 1) * (double)(count - 1);
    const size_t i = (size_t)fmin(position, (double)count - 2);
    int colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        const int a = stops[i] >> shift & 255, b = stops[i + 1] >> shift & 255;
        colour |= (int)lround(a + (b - a) * (position - (double)i)) << shift;
    }
    return colour;
}

int plot_get_colour(size_t index) {
    static const int colours[] = {PLOT_BLUE,   PLOT_RED,    PLOT_GREEN,
                                  PLOT_PURPLE, PLOT_ORANGE, PLOT_SKY};
    return colours[index % DN_ARRAY_LENGTH(colours)];
}

int plot_get_sequential_colour(size_t index, size_t count) {
    static const int stops[] = {0x3b0f70, PLOT_BLUE, PLOT_GREEN, PLOT_ORANGE, 0xc0301c};
    return interpolate_colour(stops, DN_ARRAY_LENGTH(stops),
                              count > 1 ? (double)index / (double)(count - 1) : 0.25);
}

/* From 0 for the palest colour to 1 for the deepest blue, and -1 for the deepest red. */
static double get_intensity(const plot_scale *z, double value) {
    return z->minimum < 0 && z->maximum > 0 ? value / fmax(-z->minimum, z->maximum)
           : z->minimum < 0                 ? (value - z->maximum) / (z->maximum - z->minimum)
                                            : (value - z->minimum) / (z->maximum - z->minimum);
}

int plot_get_diverging_colour(const plot_scale *z, double value) {
    static const int blues[] = {0xf4f8fc, 0x8fc0e0, 0x2a7ab9, 0x0a2f66};
    static const int reds[] = {0xf4f8fc, 0xf3b08a, 0xd0502c, 0x7a0f18};
    const double fraction = get_intensity(z, value);
    return isnan(value) ? PLOT_GREY
                        : interpolate_colour(fraction < 0 ? reds : blues, DN_ARRAY_LENGTH(blues),
                                             fabs(fraction));
}

static void open_stroke(FILE *svg, int colour, double width, bool dashed) {
    fprintf(svg, "<path fill='none' stroke='#%06x' stroke-width='%g'%s d='", colour, width,
            dashed ? " stroke-dasharray='5 4'" : "");
}

static void open_fill(FILE *svg, int colour) { fprintf(svg, "<path fill='#%06x' d='", colour); }

static void draw_path(FILE *svg, const plot_frame *f, const plot_series *s,
                      void (*path)(FILE *, const plot_frame *, const plot_series *)) {
    path(svg, f, s);
    fputs("'/>", svg);
}

static void draw_circle(FILE *svg, double x, double y, const plot_series *s, int fill_colour) {
    if (isnan(x + y))
        return;
    fprintf(svg, "<circle cx='%.1f' cy='%.1f' stroke='#%06x' ", x, y, s->colour);
    if (s->type == PLOT_RINGS)
        fputs("r='6' fill='none' stroke-width='1.5'/>", svg);
    else
        fprintf(svg, "r='%d' fill='#%06x' stroke-width='.3'/>",
                s->count > MAX_LARGE_DOT_COUNT ? 3 : 5, fill_colour);
}

static void draw_circles(FILE *svg, const plot_frame *f, const plot_series *s) {
    for (size_t k = 0; k < s->count; k++)
        draw_circle(svg, plot_get_pixel(&f->x, plot_get_value(s, s->x, k)),
                    plot_get_pixel(&f->y, plot_get_value(s, s->y, k)), s,
                    s->z ? plot_get_diverging_colour(&f->z, plot_get_value(s, s->z, k)) : 0);
}

static void draw_bars(FILE *svg, const plot_frame *f, const plot_series *s) {
    const double height =
        fmin(0.66 * fabs(plot_get_pixel(&f->y, 1) - plot_get_pixel(&f->y, 0)), 26);
    const double base = f->x.axis.is_logarithmic ? f->x.start_pixel : plot_get_pixel(&f->x, 0);
    for (size_t k = 0; k < s->count; k++) {
        const double value = plot_get_value(s, s->x, k), end = plot_get_pixel(&f->x, value);
        const double y = plot_get_pixel(&f->y, plot_get_value(s, NULL, k));
        const double error = s->z ? plot_get_value(s, s->z, k) : NAN;
        if (!isfinite(value))
            continue;
        double right = fmax(base, end);
        open_fill(svg, s->colour);
        fprintf(svg, "M%.1f %.1fH%.1fv%.1fH%.1fz'/>", base, y - height / 2, isnan(end) ? base : end,
                height, base);
        if (error > 0) {
            right = fmax(right, plot_get_pixel(&f->x, value + error));
            open_stroke(svg, PLOT_BLACK, 1, false);
            fprintf(svg, "M%.1f %.1fv8m0-4H%.1fm0-4v8'/>",
                    error < value ? fmax(base, plot_get_pixel(&f->x, value - error)) : base, y - 4,
                    right);
        }
        fprintf(svg, "<text x='%.1f' y='%.1f' dy='.35em' font-size='11'>%.3g</text>", right + 5, y,
                value);
    }
}

static void draw_horizontal_line(FILE *svg, const plot_frame *f, const plot_series *s) {
    const double position = plot_get_pixel(&f->y, *s->y);
    if (isnan(position))
        return;
    open_stroke(svg, s->colour, 1, true);
    fprintf(svg, "M%.1f %.1fH%.1f'/>", f->x.start_pixel, position, f->x.end_pixel);
}

static void draw_cell(FILE *svg, const plot_frame *f, const plot_series *s, size_t row,
                      size_t row_end, size_t column, size_t column_end) {
    dn_moments values = {0};
    for (size_t i = row; i < row_end; i++)
        for (size_t j = column; j < column_end; j++)
            dn_moments_add(&values, plot_get_value(s, s->z, i * f->x.axis.name_count + j));
    const double value = values.count ? values.mean : NAN;
    const double x = plot_get_pixel(&f->x, (double)column - 0.5),
                 y = plot_get_pixel(&f->y, (double)row - 0.5);
    const double width = plot_get_pixel(&f->x, (double)column_end - 0.5) - x,
                 height = plot_get_pixel(&f->y, (double)row_end - 0.5) - y;
    open_fill(svg, plot_get_diverging_colour(&f->z, value));
    fprintf(svg, "M%.2f %.2fh%.2fv%.2fH%.2fz'/>", x, y, width, height, x);
    char text[32];
    const int length = snprintf(text, sizeof text,
                                fabs(value) < 10 && fabs(value) >= 0.01 ? "%.2g" : "%.0f", value);
    if (*f->z.axis.label.name && values.count && fabs(height) > 14 &&
        width > fmax(20, 5.6 * length + 2))
        fprintf(svg,
                "<text x='%.1f' y='%.1f' dy='.35em' text-anchor='middle' font-size='10' "
                "fill='%s'>%s</text>",
                x + width / 2, y + height / 2,
                fabs(get_intensity(&f->z, value)) > 0.55 ? "#fff" : "#000", text);
}

static void draw_heatmap(FILE *svg, const plot_frame *f, const plot_series *s) {
    const size_t rows = f->y.axis.name_count, columns = f->x.axis.name_count;
    const size_t cell_row_count = rows < PLOT_MAX_CELLS ? rows : PLOT_MAX_CELLS;
    const size_t cell_column_count = columns < PLOT_MAX_CELLS ? columns : PLOT_MAX_CELLS;
    fputs("<g shape-rendering='crispEdges'>", svg);
    for (size_t i = 0; i < cell_row_count; i++)
        for (size_t j = 0; j < cell_column_count; j++)
            draw_cell(svg, f, s, i * rows / cell_row_count, (i + 1) * rows / cell_row_count,
                      j * columns / cell_column_count, (j + 1) * columns / cell_column_count);
    fputs("</g>", svg);
}

static bool is_line(const plot_series *s) {
    return s->type == PLOT_LINE || s->type == PLOT_THICK_LINE || s->type == PLOT_MARKED_LINE;
}

static double get_line_width(const plot_series *s) {
    return (s->count > 2000 ? 0.9 : 1.3) * (s->type == PLOT_THICK_LINE ? 2.8 : 1);
}

void plot_draw_series(FILE *svg, const plot_frame *f, const plot_series *s) {
    if (is_line(s)) {
        open_stroke(svg, s->colour, get_line_width(s), false);
        draw_path(svg, f, s, plot_write_line_path);
    }
    switch (s->type) {
    case PLOT_LINE:
    case PLOT_THICK_LINE:
        break;
    case PLOT_MARKED_LINE:
    case PLOT_DOTS:
        open_stroke(svg, s->colour, s->count > MAX_LARGE_DOT_COUNT ? 2.8 : 5.5, false);
        draw_path(svg, f, s, plot_write_dots_path);
        break;
    case PLOT_RINGS:
    case PLOT_SHADED_DOTS:
        draw_circles(svg, f, s);
        break;
    case PLOT_BAND:
    case PLOT_SPANS:
        open_fill(svg, s->colour);
        draw_path(svg, f, s, s->type == PLOT_BAND ? plot_write_band_path : plot_write_spans_path);
        break;
    case PLOT_BARS:
        draw_bars(svg, f, s);
        break;
    case PLOT_HORIZONTAL_LINE:
        draw_horizontal_line(svg, f, s);
        break;
    case PLOT_HEATMAP:
        draw_heatmap(svg, f, s);
        break;
    }
    fputc('\n', svg);
}

void plot_draw_legend_key(FILE *svg, const plot_series *s, double x, double y) {
    if (s->type == PLOT_RINGS) {
        draw_circle(svg, x + 10, y, s, 0);
    } else if (s->type == PLOT_DOTS) {
        open_stroke(svg, s->colour, 5.5, false);
        fprintf(svg, "M%.1f %.1fh0'/>", x + 14, y);
    } else if (is_line(s) || s->type == PLOT_HORIZONTAL_LINE) {
        open_stroke(svg, s->colour, fmax(get_line_width(s), 1.5), s->type == PLOT_HORIZONTAL_LINE);
        fprintf(svg, "M%.1f %.1fh20'/>", x, y);
    } else {
        open_fill(svg, s->colour);
        fprintf(svg, "M%.1f %.1fh20v10h-20z'/>", x, y - 5);
    }
}
