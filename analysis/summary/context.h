/* context.h: what the tests behind a physical summary share. */
#ifndef DN_ANALYSIS_SUMMARY_CONTEXT_H
#define DN_ANALYSIS_SUMMARY_CONTEXT_H

#include "analysis/summary/reader.h"
#include "dynode/physical_summary.h"

typedef struct {
    const dn_model *model;
    dn_memory_reader reader;
    dn_read_type read_type;  /* the one that shows the memory; set by dn_test_retention */
    dn_traces rest_response; /* to its pulses and rests; trace 0 has no pulse */
    dn_physical_summary *summary;
} dn_summary_context;

dn_status dn_test_retention(dn_summary_context *context, dn_error *err);
/* Finds the switching voltages, the read range and the passivity. Follows dn_test_retention. */
dn_status dn_test_sweep(dn_summary_context *context, dn_error *err);

void dn_format_summary_lines(const dn_model *model, dn_physical_summary *summary);

#endif
