/* traces.h: the report of traces that were read from files. */
#ifndef DYNODE_REPORT_TRACES_H
#define DYNODE_REPORT_TRACES_H

#include "dynode/report.h"
#include "dynode/trace.h"

/* Adds a summary and plots of `set` [in] to `report` [in, out]. */
DN_API dn_status dn_report_add_traces(dn_report *report, const dn_traces *set, dn_error *err);

#endif
