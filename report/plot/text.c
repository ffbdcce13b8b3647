/* text.c: escaping, measuring and positioning text. */
#include "report/plot/text.h"

#include <string.h>

enum { ELLIPSIS_WIDTH = 13 };

/* In pixels, for the widest common fallback font. A UTF-8 continuation byte has no width. */
static double estimate_byte_width(char byte) {
    return (byte & 0xc0) == 0x80             ? 0
           : strchr("mwMW%", byte)           ? 12
           : strchr("fijlrt .,:;|()-", byte) ? 4.6
                                             : 8.2;
}

void plot_write_escaped_span(FILE *stream, const char *text, const char *end) {
    for (; text < end; text++)
        if (strchr("&<>\"", *text))
            fprintf(stream, "&#%d;", *text);
        else /* XML cannot represent control characters */
            fputc((unsigned char)*text < ' ' && *text != '\n' ? ' ' : *text, stream);
}

void plot_write_escaped(FILE *stream, const char *text) {
    plot_write_escaped_span(stream, text, strchr(text, 0));
}

double plot_estimate_text_width(const char *text) {
    double width = 0;
    for (; *text; text++)
        width += estimate_byte_width(*text);
    return width;
}

void plot_write_text(FILE *svg, double x, double y, const char *anchor, int degrees,
                     double max_width, const char *text, const char *suffix) {
    fprintf(svg, "<text x='%.1f' y='%.1f' dy='.35em' text-anchor='%s'", x, y, anchor);
    if (degrees)
        fprintf(svg, " transform='rotate(%d %.1f %.1f)'", degrees, x, y);
    fputc('>', svg);
    const char *end = strchr(text, 0);
    double excess = plot_estimate_text_width(text) + plot_estimate_text_width(suffix) - max_width;
    for (excess += excess > 0 ? ELLIPSIS_WIDTH : 0; excess > 0 && end > text;)
        excess -= estimate_byte_width(*--end);
    plot_write_escaped_span(svg, text, end);
    fputs(*end ? "…" : "", svg);
    plot_write_escaped(svg, suffix);
    fputs("</text>", svg);
}
