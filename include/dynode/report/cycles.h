/* cycles.h: the report of a measurement's cycles. */
#ifndef DYNODE_REPORT_CYCLES_H
#define DYNODE_REPORT_CYCLES_H

#include "dynode/cycles.h"
#include "dynode/report.h"

/* Adds the loops of `measured` (in), and each feature's distribution and trend, to `report` (in and
 * out). `simulated` (in) holds a model's cycles to show beside them, or is NULL. */
DN_API dn_status dn_report_add_cycles(dn_report *report, const dn_cycles *measured,
                                      const dn_cycles *simulated, dn_error *err);

#endif
