/* export.h: the report of an export's verification. */
#ifndef DYNODE_REPORT_EXPORT_H
#define DYNODE_REPORT_EXPORT_H

#include "dynode/export.h"
#include "dynode/report.h"

/* Adds to `report` [in, out] the tool results and the operating points of `verification` [in],
 * which dn_verify_export computed for `model` [in]. */
DN_API dn_status dn_report_add_export(dn_report *report, const dn_model *model,
                                      const dn_export_verification *verification, dn_error *err);

#endif
