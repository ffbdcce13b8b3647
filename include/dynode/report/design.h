/* design.h: the report of a designed waveform. */
#ifndef DYNODE_REPORT_DESIGN_H
#define DYNODE_REPORT_DESIGN_H

#include "dynode/design.h"
#include "dynode/report.h"

/* Adds the waveform of `design` (in) and the spread of its predicted responses to `report` (in and
 * out). */
DN_API void dn_report_add_design(dn_report *report, const dn_design *design);

#endif
