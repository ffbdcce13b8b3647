/* search.h: finding the waveform that leaves the least variance under the target stimuli. */
#ifndef DN_ANALYSIS_DESIGN_SEARCH_H
#define DN_ANALYSIS_DESIGN_SEARCH_H

#include "analysis/design/basis.h"
#include "analysis/design/waveform.h"

/* Writes the best waveform to levels[limits->length], whose samples are at time[limits->length].
 * Sets the spreads of `design`, and was_interrupted. */
dn_status dn_search_designs(const dn_design_basis *basis, const dn_waveform_limits *limits,
                            const double *time, double *levels, dn_design *design, dn_error *err);

#endif
