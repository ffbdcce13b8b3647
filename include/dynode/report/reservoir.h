/* reservoir.h: report sections for reservoir results. */
#ifndef DYNODE_REPORT_RESERVOIR_H
#define DYNODE_REPORT_RESERVOIR_H

#include "dynode/report.h"
#include "dynode/reservoir.h"

/* Adds the scores and predictions of an evaluated or applied reservoir to `report` [in, out]. */
DN_API dn_status dn_report_add_reservoir(dn_report *report, const dn_reservoir_result *result,
                                         dn_error *err);
/* Adds the scores of a sweep, as heat maps and cross-sections through its best point. */
DN_API dn_status dn_report_add_sweep(dn_report *report, const dn_sweep_result *result,
                                     dn_error *err);

#endif
