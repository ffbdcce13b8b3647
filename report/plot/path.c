/* path.c: decimating a long series to the pixel resolution. */
#include "report/plot/path.h"

#include <stdint.h>

enum { MAX_POINT_COUNT = 4000, GRID_WIDTH = 1024, GRID_HEIGHT = 512 };

typedef struct {
    double x, y;
} point;

static point get_point(const plot_frame *f, const plot_series *s, size_t k) {
    return (point){plot_get_pixel(&f->x, plot_get_value(s, s->x, k)),
                   plot_get_pixel(&f->y, plot_get_value(s, s->y, k))};
}

static bool is_gap(point p) { return isnan(p.x + p.y); }

/* A new stroke starts with a dot, so that a sample between two gaps shows. */
static void write_point(FILE *svg, point p, bool is_connected) {
    if (svg)
        fprintf(svg, is_connected ? "L%.1f %.1f" : "M%.1f %.1fh0", p.x, p.y);
}

static bool is_increasing(const plot_series *s) {
    for (size_t k = 1; s->x && k < s->count; k++)
        if (!(plot_get_value(s, s->x, k) >= plot_get_value(s, s->x, k - 1)))
            return false;
    return true;
}

static double get_pixel_column(const plot_frame *f, const plot_series *s, size_t k) {
    return floor(plot_get_pixel(&f->x, plot_get_value(s, s->x, k)));
}

/* The end of the samples that share a column of pixels with sample k. */
static size_t find_column_end(const plot_frame *f, const plot_series *s, size_t k) {
    const double column = get_pixel_column(f, s, k);
    while (++k < s->count && get_pixel_column(f, s, k) == column)
        continue;
    return k;
}

/* Each column's first, highest, lowest and last sample give the same picture as all of them. */
static void write_column_extrema(FILE *svg, const plot_frame *f, const plot_series *s) {
    bool is_connected = false;
    for (size_t k = 0; k < s->count;) {
        point first = {NAN, NAN}, last = first, top = first, bottom = first;
        for (const size_t end = find_column_end(f, s, k); k < end; k++) {
            const point p = get_point(f, s, k);
            if (is_gap(p))
                continue;
            first = is_gap(first) ? p : first;
            top = p.y >= top.y ? top : p;
            bottom = p.y <= bottom.y ? bottom : p;
            last = p;
        }
        const bool top_first = top.x < bottom.x;
        const point extrema[] = {first, top_first ? top : bottom, top_first ? bottom : top, last};
        for (size_t i = 0; i < 4 && !is_gap(first); i++)
            if (i == 0 || extrema[i].x != extrema[i - 1].x || extrema[i].y != extrema[i - 1].y)
                write_point(svg, extrema[i], is_connected || i > 0);
        is_connected = !is_gap(first);
    }
}

/* A bitmap of the grid cells that have been drawn on. */
typedef struct {
    double cell_size;
    uint64_t bits[GRID_HEIGHT][GRID_WIDTH / 64];
} grid;

/* Returns whether the cell was unmarked. */
static bool mark_cell(grid *g, double x, double y) {
    const unsigned column = (unsigned)(int)(x / g->cell_size) % GRID_WIDTH;
    uint64_t *word = &g->bits[(unsigned)(int)(y / g->cell_size) % GRID_HEIGHT][column / 64];
    const uint64_t before = *word;
    *word |= (uint64_t)1 << column % 64;
    return *word != before;
}

static bool mark_segment(grid *g, point a, point b) {
    const int steps = (int)((fabs(b.x - a.x) + fabs(b.y - a.y)) / g->cell_size) + 1;
    bool is_new = false;
    for (int i = 1; i <= steps; i++)
        is_new |= mark_cell(g, a.x + (b.x - a.x) * i / steps, a.y + (b.y - a.y) * i / steps);
    return is_new;
}

/* Draws the points that reach an unmarked cell, and returns their count. `svg` may be NULL. */
static size_t draw_new_points(FILE *svg, const plot_frame *f, const plot_series *s, bool is_line,
                              double cell_size) {
    grid g = {.cell_size = cell_size};
    size_t drawn_count = 0;
    point previous = {NAN, NAN};
    bool is_at_previous = false;
    for (size_t k = 0; k < s->count && drawn_count <= MAX_POINT_COUNT; k++) {
        const point p = get_point(f, s, k);
        const bool is_segment = is_line && !is_gap(previous) && !is_gap(p);
        if (is_segment && fabs(p.x - previous.x) < cell_size && fabs(p.y - previous.y) < cell_size)
            continue;
        const bool is_new =
            is_segment ? mark_segment(&g, previous, p) : !is_gap(p) && mark_cell(&g, p.x, p.y);
        if (is_new && is_segment && !is_at_previous)
            write_point(svg, previous, false);
        if (is_new)
            write_point(svg, p, is_segment);
        drawn_count += is_new;
        is_at_previous = is_new;
        previous = p;
    }
    return drawn_count;
}

static void draw_decimated(FILE *svg, const plot_frame *f, const plot_series *s, bool is_line) {
    double cell_size = 1;
    while (draw_new_points(NULL, f, s, is_line, cell_size) > MAX_POINT_COUNT)
        cell_size *= 1.5;
    draw_new_points(svg, f, s, is_line, cell_size);
}

void plot_write_line_path(FILE *svg, const plot_frame *f, const plot_series *s) {
    if (is_increasing(s)) {
        write_column_extrema(svg, f, s);
    } else if (s->count > MAX_POINT_COUNT) {
        draw_decimated(svg, f, s, true);
    } else {
        for (size_t k = 0; k < s->count; k++)
            if (!is_gap(get_point(f, s, k)))
                write_point(svg, get_point(f, s, k), k > 0 && !is_gap(get_point(f, s, k - 1)));
    }
}

void plot_write_dots_path(FILE *svg, const plot_frame *f, const plot_series *s) {
    draw_decimated(svg, f, s, false);
}

void plot_write_band_path(FILE *svg, const plot_frame *f, const plot_series *s) {
    point lower[GRID_WIDTH];
    size_t count = 0;
    for (size_t k = 0; k < s->count && count < GRID_WIDTH;) {
        point top = {get_point(f, s, k).x, NAN}, bottom = top;
        for (const size_t end = find_column_end(f, s, k); k < end; k++) {
            top.y = fmin(top.y, plot_get_pixel(&f->y, plot_get_value(s, s->z, k)));
            bottom.y = fmax(bottom.y, get_point(f, s, k).y);
        }
        if (!is_gap(top) && !is_gap(bottom)) {
            write_point(svg, top, count > 0);
            lower[count++] = bottom;
        }
    }
    while (count > 0)
        write_point(svg, lower[--count], true);
}

void plot_write_spans_path(FILE *svg, const plot_frame *f, const plot_series *s) {
    double start = NAN, stop = NAN;
    for (size_t k = 0; k <= s->count; k++) {
        if (k < s->count && s->z && plot_get_value(s, s->z, k) == 0)
            continue;
        const double before = k < s->count ? get_pixel_column(f, s, k ? k - 1 : 0) : INFINITY;
        if (before > stop)
            fprintf(svg, "M%.0f %.1fH%.0fV%.1fH%.0fz", start, f->y.start_pixel, stop,
                    f->y.end_pixel, start);
        start = before <= stop ? start : before;
        stop = k < s->count ? get_pixel_column(f, s, k) + 1 : stop;
    }
}
