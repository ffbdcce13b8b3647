/* circuits.h: the reports of networks and of the Hopfield memory. */
#ifndef DYNODE_REPORT_CIRCUITS_H
#define DYNODE_REPORT_CIRCUITS_H

#include "dynode/hopfield.h"
#include "dynode/network.h"
#include "dynode/report.h"

/* If `options` [in, out] records no signals, makes it record those that a report may plot, up to 10
 * million values. Calling it before dn_network_run usually saves the report a second run. */
DN_API void dn_report_prepare_network_run(dn_network_run_options *options);
/* Adds the ranking, the sources and the leading signals of `result`. If those were not recorded, it
 * repeats the run with `options`, which must be the options of `result`, or NULL if those were. */
DN_API dn_status dn_report_add_network(dn_report *report, const dn_network_result *result,
                                       const dn_network_run_options *options, dn_error *err);

/* Adds the recall rates, the energy landscape, the interaction matrix and the first patterns. */
DN_API dn_status dn_report_add_hopfield(dn_report *report, const dn_hopfield_result *result,
                                        dn_error *err);

#endif
