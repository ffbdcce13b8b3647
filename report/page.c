/* page.c: collects the sections of a report in memory, and writes them as one HTML file. */
#include "report/page.h"

#include "dynode/util/atomic_file.h"

#include <string.h>

/* Together these limits keep a page under 2 MB, even if all its text is escaped. */
enum { MAX_FIGURE_BYTES = 1500000, MAX_TRANSCRIPT_BYTES = 50000, MAX_WARNING_COUNT = 30 };

typedef struct {
    FILE *stream;
    char *text;
    size_t size;
} section;

enum { SUMMARY, WARNINGS, FIGURES, TRANSCRIPT, SECTION_COUNT };

struct dn_report {
    section sections[SECTION_COUNT];
    const char *title, *pending_heading;
    size_t warning_count, omitted_figure_count;
    dn_arena arena;
};

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
    "<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
    "<link rel='icon' href='data:,'>\n<style>\n"
    "body{font:15px/1.45 Helvetica,Arial,sans-serif;color:#1a1a1a;background:#fff;"
    "max-width:900px;margin:2em auto;padding:0 1em;overflow-wrap:anywhere}\n"
    "h1{font-size:1.5em;line-height:1.25}\n"
    "h2{font-size:1.1em;width:100%;margin:1.2em 0 0;border-bottom:1px solid #ccc}\n"
    "main{display:flex;flex-wrap:wrap;gap:12px 20px;margin-bottom:2em}\n"
    "figure{margin:0;max-width:100%;break-inside:avoid}\n"
    "svg{display:block;max-width:100%;height:auto}\n"
    "figcaption{font-size:13px;color:#444;width:0;min-width:100%}\n"
    "button{font:inherit;color:#0072b2;background:none;border:0;padding:0;cursor:pointer}\n"
    ".note{background:#fdf6d8;padding:.4em .8em}\n"
    "pre{font-size:12px;background:#f6f6f6;padding:1em;white-space:pre-wrap}\n"
    "footer{font-size:13px;color:#666}\n@media print{button{display:none}}\n</style>\n";

static const char SCRIPT[] =
    "<script>\ndocument.querySelectorAll('figure').forEach((figure, index) => {\n"
    "  figure.querySelector('button').onclick = () => {\n"
    "    const text = new XMLSerializer().serializeToString(figure.querySelector('svg'));\n"
    "    const link = document.createElement('a');\n"
    "    link.href = URL.createObjectURL(new Blob([text], {type: 'image/svg+xml'}));\n"
    "    link.download = `figure-${index + 1}.svg`;\n"
    "    link.click();\n  };\n});\n</script>\n";

dn_status dn_report_create(const char *title, dn_report **out, dn_error *err) {
    dn_report *report = calloc(1, sizeof *report);
    bool is_complete = report != NULL;
    for (size_t i = 0; i < SECTION_COUNT && is_complete; i++) {
        section *s = &report->sections[i];
        s->stream = open_memstream(&s->text, &s->size);
        is_complete = s->stream != NULL;
    }
    *out = is_complete ? report : NULL;
    if (!is_complete) {
        dn_report_destroy(report);
        return dn_fail_out_of_memory(err);
    }
    report->title = dn_report_format(report, "%s", title);
    return DN_OK;
}

void dn_report_destroy(dn_report *report) {
    if (!report)
        return;
    for (section *s = report->sections; s < report->sections + SECTION_COUNT; s++) {
        if (s->stream)
            fclose(s->stream);
        free(s->text);
    }
    dn_arena_free(&report->arena);
    free(report);
}

/* Declares `text` as the variadic arguments formatted into the report's arena. */
#define FORMAT_ARGUMENTS(format)                                                                   \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    const char *text = dn_arena_format_list(&report->arena, format, arguments);                    \
    va_end(arguments);                                                                             \
    text = text ? text : ""

const char *dn_report_format(dn_report *report, const char *format, ...) {
    FORMAT_ARGUMENTS(format);
    return text;
}

static void write_element(FILE *html, const char *open, const char *text, const char *close) {
    fputs(open, html);
    plot_write_escaped(html, text);
    fprintf(html, "%s\n", close);
}

bool dn_report_is_empty(const dn_report *report) {
    return ftell(report->sections[SUMMARY].stream) == 0;
}

void dn_report_add_summary(dn_report *report, const char *format, ...) {
    FORMAT_ARGUMENTS(format);
    const bool is_headline = dn_report_is_empty(report);
    write_element(report->sections[SUMMARY].stream, is_headline ? "<h1>" : "<p>", text,
                  is_headline ? "</h1>" : "</p>");
}

void dn_report_add_warning(dn_report *report, const char *message) {
    if (report->warning_count++ < MAX_WARNING_COUNT)
        write_element(report->sections[WARNINGS].stream, "<p class='note'>Note: ", message, "</p>");
}

FILE *dn_report_get_transcript(dn_report *report) { return report->sections[TRANSCRIPT].stream; }

void dn_report_add_heading(dn_report *report, const char *format, ...) {
    FORMAT_ARGUMENTS(format);
    report->pending_heading = text;
}

void dn_report_add_figure(dn_report *report, const plot_figure *figure, const char *caption, ...) {
    FORMAT_ARGUMENTS(caption);
    FILE *html = report->sections[FIGURES].stream;
    const long start = ftell(html);
    if (figure->series_count == 0)
        return;
    if (report->pending_heading)
        write_element(html, "<h2>", report->pending_heading, "</h2>");
    fputs("<figure>\n", html);
    plot_write_svg(html, figure);
    const bool is_averaged =
        figure->x.name_count > PLOT_MAX_CELLS || figure->y.name_count > PLOT_MAX_CELLS;
    write_element(html, "\n<figcaption>", text,
                  is_averaged ? " Neighbouring cells are averaged." : "");
    fputs("<button>Save as SVG</button></figcaption></figure>\n", html);
    if (ftell(html) <= MAX_FIGURE_BYTES) {
        report->pending_heading = NULL;
        return;
    }
    fseek(html, start, SEEK_SET);
    report->omitted_figure_count++;
}

/* A long transcript is truncated after a complete line. */
static void write_transcript(FILE *html, const section *transcript) {
    const char *text = transcript->text;
    const bool is_truncated = transcript->size > MAX_TRANSCRIPT_BYTES;
    const char *end =
        is_truncated ? memrchr(text, '\n', MAX_TRANSCRIPT_BYTES) : text + transcript->size;
    fputs("<h2>Transcript</h2>\n<pre>", html);
    plot_write_escaped_span(html, text, end ? end : text);
    fputs(is_truncated ? "\n…</pre>\n" : "</pre>\n", html);
}

static dn_status write_page(FILE *html, const void *context, dn_error *err) {
    (void)err;
    const dn_report *report = context;
    const section *sections = report->sections;
    fputs(HEAD, html);
    write_element(html, "<title>", report->title, "</title></head><body>");
    fputs(sections[SUMMARY].text, html);
    fputs(sections[WARNINGS].text, html);
    if (report->warning_count > MAX_WARNING_COUNT)
        fprintf(html, "<p class='note'>%zu more notes are omitted.</p>\n",
                report->warning_count - MAX_WARNING_COUNT);
    fputs("<main>\n", html);
    fwrite(sections[FIGURES].text, 1, sections[FIGURES].size, html);
    fputs("</main>\n", html);
    if (report->omitted_figure_count)
        fprintf(html, "<p class='note'>%zu more figures are omitted to limit the file size.</p>\n",
                report->omitted_figure_count);
    if (sections[TRANSCRIPT].size)
        write_transcript(html, &sections[TRANSCRIPT]);
    fprintf(html, "<footer>Made by dynode " DN_VERSION ".</footer>\n%s</body></html>\n", SCRIPT);
    return DN_OK;
}

dn_status dn_report_save(const dn_report *report, const char *path, dn_error *err) {
    for (const section *s = report->sections; s < report->sections + SECTION_COUNT; s++)
        if (fflush(s->stream) != 0 || ferror(s->stream) || report->arena.failed)
            return dn_fail_out_of_memory(err);
    return dn_write_atomically(path, write_page, report, err);
}
