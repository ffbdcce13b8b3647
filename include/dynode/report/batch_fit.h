/* batch_fit.h: the report of a batch fit. */
#ifndef DYNODE_REPORT_BATCH_FIT_H
#define DYNODE_REPORT_BATCH_FIT_H

#include "dynode/batch_fit.h"
#include "dynode/report.h"

/* Adds the fit errors and the population statistics of `batch` [in], after dn_batch_summarize. */
DN_API dn_status dn_report_add_batch_fit(dn_report *report, const dn_batch *batch, dn_error *err);

#endif
