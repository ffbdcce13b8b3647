/* preprocess.h: the transformations that dn_read_options applies to traces as they are read. */
#ifndef DN_DATASETS_EXTRACTION_PREPROCESS_H
#define DN_DATASETS_EXTRACTION_PREPROCESS_H

#include "dynode/trace_io.h"

dn_status dn_validate_read_options(const dn_read_options *options, dn_error *err);

/* Replaces the column labels in `signals` with those of the derived signals. */
dn_status dn_derive_signals(const dn_read_options *options, dn_signals *signals, dn_error *err);

/* Computes the derived signals in place. `frequencies` [trace->length], in Hz, may be NULL. */
void dn_derive_values(const dn_read_options *options, const double *frequencies, dn_trace *trace);

/* The resulting trace->length may be 0. */
void dn_crop_and_decimate(const dn_read_options *options, dn_trace *trace);

/* Whether `selection`, such as "0,2-5", contains `index`. *max_index receives its largest index, or
 * SIZE_MAX if it is malformed. */
bool dn_is_trace_selected(const char *selection, size_t index, size_t *max_index);

#endif
