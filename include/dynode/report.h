/* report.h: a self-contained HTML page with a summary and SVG plots of results. */
#ifndef DYNODE_REPORT_H
#define DYNODE_REPORT_H

#include "dynode/error.h"

#include <stdbool.h>
#include <stdio.h>

/* Collects content in memory until it is saved. Use it from one thread at a time. */
typedef struct dn_report dn_report;

/* `title` is copied. The caller owns *out, which is NULL on failure. */
DN_API dn_status dn_report_create(const char *title, dn_report **out, dn_error *err);
DN_API void dn_report_destroy(dn_report *report); /* accepts NULL */

/* Adds a paragraph to the summary. The first paragraph is the headline. */
DN_API DN_PRINTF(2) void dn_report_add_summary(dn_report *report, const char *format, ...);
DN_API void dn_report_add_warning(dn_report *report, const char *message);
/* A stream, owned by `report`, whose text is shown verbatim below the figures. */
DN_API FILE *dn_report_get_transcript(dn_report *report);

/* Whether no result has been added. */
DN_API bool dn_report_is_empty(const dn_report *report);
/* Writes the page, of at most 2 MB, atomically to `path`. */
DN_API dn_status dn_report_save(const dn_report *report, const char *path, dn_error *err);

#endif
