/* fit.h: reports of a fit and of a stored model. */
#ifndef DYNODE_REPORT_FIT_H
#define DYNODE_REPORT_FIT_H

#include "dynode/model.h"
#include "dynode/report.h"

/* Adds the scores of a fitted `model` (in) and plots of its simulation on the training `traces`
 * (in) to `report` (in and out). */
DN_API dn_status dn_report_add_fit(dn_report *report, const dn_model *model,
                                   const dn_traces *traces, dn_error *err);

/* Adds the scores of `model` (in), if it was fitted, and its simulated hysteresis loops. */
DN_API dn_status dn_report_add_model(dn_report *report, const dn_model *model, dn_error *err);

#endif
