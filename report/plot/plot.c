/* plot.c: the layout of a figure: its frame, axes, legend and colour bar. */
#include "report/plot/series.h"
#include "report/plot/text.h"

enum {
    LINE_HEIGHT = 17,
    KEY_WIDTH = 25,
    MAX_LABEL_WIDTH = 200,
    MAX_CATEGORY_LABELS = 16,
    COLOUR_BAR_STEPS = 48
};

typedef struct {
    plot_frame frame;
    double width, height;
    bool has_colour_bar, has_rotated_labels;
} layout;

void plot_add_series(plot_figure *figure, plot_series series) {
    if (series.count > 0 && figure->series_count < PLOT_MAX_SERIES)
        figure->series[figure->series_count++] = series;
}

static bool has_series_type(const plot_figure *figure, plot_series_type type) {
    for (size_t i = 0; i < figure->series_count; i++)
        if (figure->series[i].type == type)
            return true;
    return false;
}

static void include_series(plot_frame *f, const plot_series *s) {
    for (size_t k = 0; k < s->count; k++) {
        const double x = plot_get_value(s, s->x, k), z = s->z ? plot_get_value(s, s->z, k) : NAN;
        if (s->type != PLOT_HORIZONTAL_LINE)
            plot_scale_include(&f->x, x);
        if (s->y)
            plot_scale_include(&f->y, plot_get_value(s, s->y, k));
        if (s->type == PLOT_BARS) {
            plot_scale_include(&f->x, x + z);
            plot_scale_include(&f->x, f->x.axis.is_logarithmic ? x / 2 : 0);
        } else if (s->z && s->type != PLOT_SPANS) {
            plot_scale_include(s->type == PLOT_BAND ? &f->y : &f->z, z);
        }
    }
}

static void fit_scales(plot_frame *f, const plot_figure *figure) {
    const bool panel = figure->shape == PLOT_PANEL, bars = has_series_type(figure, PLOT_BARS);
    const double margin = panel || has_series_type(figure, PLOT_DOTS) ? 0.04 : 0;
    plot_scale_begin(&f->x, &figure->x);
    plot_scale_begin(&f->y, &figure->y);
    plot_scale_begin(&f->z, &(plot_axis){.label = figure->z});
    for (size_t i = 0; i < figure->series_count; i++)
        include_series(f, &figure->series[i]);
    const int category_label_count =
        figure->shape == PLOT_TILE ? MAX_CATEGORY_LABELS / 2 : MAX_CATEGORY_LABELS;
    const int x_label_count = figure->x.names ? category_label_count : panel ? 5 : 9;
    const int y_label_count = bars ? PLOT_MAX_TICKS : figure->y.names ? category_label_count : 5;
    plot_scale_finish(&f->x, bars ? 0 : margin, bars ? 0.35 : margin, x_label_count);
    plot_scale_finish(&f->y, 0.06, 0.06, figure->shape == PLOT_STRIP ? 3 : y_label_count);
    plot_scale_finish(&f->z, 0, 0, 5);
}

static double get_max_tick_width(const plot_scale *scale) {
    double max_width = 0;
    for (size_t i = 0; i < scale->tick_count; i++)
        max_width = fmax(max_width, plot_estimate_text_width(scale->ticks[i].text));
    return fmin(max_width, MAX_LABEL_WIDTH);
}

/* In rows above the frame. Returns their height; `svg` may be NULL. */
static double draw_legend(FILE *svg, const layout *l, const plot_figure *figure) {
    const double left = fmin(l->frame.x.start_pixel, 70);
    double x = left, y = 0;
    for (const plot_series *s = figure->series; s < figure->series + figure->series_count; s++) {
        if (!s->name)
            continue;
        const double max_width =
            fmin(plot_estimate_text_width(s->name), l->width - left - KEY_WIDTH);
        if (y == 0 || x + KEY_WIDTH + max_width > l->width) {
            x = left;
            y += LINE_HEIGHT;
        }
        if (svg) {
            plot_draw_legend_key(svg, s, x, y - 6);
            plot_write_text(svg, x + KEY_WIDTH, y - 6, "start", 0, max_width, s->name, "");
        }
        x += KEY_WIDTH + max_width + 12;
    }
    return y;
}

static void compute_layout(layout *l, const plot_figure *figure) {
    static const struct {
        double width, frame_height;
    } shapes[] = {[PLOT_PANEL] = {440, 260},
                  [PLOT_WIDE] = {900, 210},
                  [PLOT_STRIP] = {900, 100},
                  [PLOT_TILE] = {210, 140}};
    plot_frame *f = &l->frame;
    fit_scales(f, figure);
    l->has_colour_bar = *figure->z.name;
    l->width = shapes[figure->shape].width;
    f->x.start_pixel = fmax(figure->shape == PLOT_TILE ? 50 : 68,
                            get_max_tick_width(&f->y) + (*figure->y.label.name ? 32 : 12));
    f->x.end_pixel = l->width - (l->has_colour_bar ? 50 + get_max_tick_width(&f->z) : 20);
    l->has_rotated_labels =
        figure->x.names && (get_max_tick_width(&f->x) + 3) * (double)f->x.tick_count >
                               f->x.end_pixel - f->x.start_pixel;
    const double top = draw_legend(NULL, l, figure) + 10;
    const double bottom =
        top + (has_series_type(figure, PLOT_BARS) ? 26 * (double)figure->y.name_count + 8
                                                  : shapes[figure->shape].frame_height);
    const bool downwards = figure->y.names && !figure->y.is_bottom_up;
    f->y.start_pixel = downwards ? top : bottom;
    f->y.end_pixel = downwards ? bottom : top;
    f->z.start_pixel = bottom;
    f->z.end_pixel = top;
    l->height = bottom + (l->has_rotated_labels ? 36 + 0.7 * get_max_tick_width(&f->x) : 44);
}

static double get_tick_length(const plot_scale *scale, const plot_tick *tick) {
    return scale->axis.names ? 0 : *tick->text ? 5 : 2.5;
}

static void draw_frame(FILE *svg, const plot_frame *f) {
    const double left = f->x.start_pixel, right = f->x.end_pixel, top = f->z.end_pixel,
                 bottom = f->z.start_pixel;
    fprintf(svg, "<path fill='none' stroke='#000' stroke-width='.9' d='M%.1f %.1fH%.1fV%.1fH%.1fz",
            left, top, right, bottom, left);
    for (const plot_tick *t = f->x.ticks; t < f->x.ticks + f->x.tick_count; t++) {
        const double x = plot_get_pixel(&f->x, t->value), length = get_tick_length(&f->x, t);
        fprintf(svg, "M%.1f %.1fv%gM%.1f %.1fv%g", x, top, length, x, bottom, -length);
    }
    for (const plot_tick *t = f->y.ticks; t < f->y.ticks + f->y.tick_count; t++) {
        const double y = plot_get_pixel(&f->y, t->value), length = get_tick_length(&f->y, t);
        fprintf(svg, "M%.1f %.1fh%gM%.1f %.1fh%g", left, y, length, right, y, -length);
    }
    fputs("'/>\n", svg);
}

static void label_vertical_axis(FILE *svg, const plot_scale *s, double tick_x, const char *anchor,
                                double title_x, double height) {
    for (const plot_tick *t = s->ticks; t < s->ticks + s->tick_count; t++)
        if (*t->text)
            plot_write_text(svg, tick_x, plot_get_pixel(s, t->value), anchor, 0, MAX_LABEL_WIDTH,
                            t->text, "");
    const double half =
        fmin(plot_estimate_text_width(s->axis.label.name) + plot_estimate_text_width(s->unit),
             height) /
        2;
    plot_write_text(svg, title_x, fmax((s->start_pixel + s->end_pixel) / 2, half), "middle", -90,
                    height, s->axis.label.name, s->unit);
}

static void label_axes(FILE *svg, const layout *l) {
    const plot_frame *f = &l->frame;
    for (const plot_tick *t = f->x.ticks; t < f->x.ticks + f->x.tick_count; t++)
        if (*t->text)
            plot_write_text(svg, plot_get_pixel(&f->x, t->value),
                            f->z.start_pixel + (l->has_rotated_labels ? 8 : 13),
                            l->has_rotated_labels ? "end" : "middle",
                            l->has_rotated_labels ? -45 : 0, MAX_LABEL_WIDTH, t->text, "");
    plot_write_text(svg, (f->x.start_pixel + f->x.end_pixel) / 2, l->height - 11, "middle", 0,
                    l->width - f->x.start_pixel, f->x.axis.label.name, f->x.unit);
    label_vertical_axis(svg, &f->y, f->x.start_pixel - 6, "end", 12, l->height);
}

static void draw_colour_bar(FILE *svg, const layout *l) {
    const plot_scale *z = &l->frame.z;
    const double x = l->frame.x.end_pixel + 10,
                 step = (z->start_pixel - z->end_pixel) / COLOUR_BAR_STEPS;
    for (int i = 0; i < COLOUR_BAR_STEPS; i++)
        fprintf(svg, "<path fill='#%06x' d='M%.1f %.1fh12V%.1fh-12z'/>",
                plot_get_diverging_colour(z, z->minimum + (z->maximum - z->minimum) * (i + 0.5) /
                                                              COLOUR_BAR_STEPS),
                x, z->start_pixel - i * step, z->end_pixel);
    fprintf(svg, "<path fill='none' stroke='#000' stroke-width='.6' d='M%.1f %.1fh12V%.1fh-12z'/>",
            x, z->start_pixel, z->end_pixel);
    label_vertical_axis(svg, z, x + 16, "start", l->width - 10, l->height);
}

void plot_write_svg(FILE *svg, const plot_figure *figure) {
    layout l;
    compute_layout(&l, figure);
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%.0f' height='%.0f' "
            "viewBox='0 0 %.0f %.0f' font-family='Helvetica,Arial,sans-serif' font-size='13' "
            "stroke-linecap='round' stroke-linejoin='round'>\n"
            "<rect width='100%%' height='100%%' fill='#fff'/>\n",
            l.width, l.height, l.width, l.height);
    for (size_t i = 0; i < figure->series_count; i++)
        plot_draw_series(svg, &l.frame, &figure->series[i]);
    draw_frame(svg, &l.frame);
    label_axes(svg, &l);
    draw_legend(svg, &l, figure);
    if (l.has_colour_bar)
        draw_colour_bar(svg, &l);
    fputs("\n</svg>", svg);
}
