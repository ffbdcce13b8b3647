/* stimulus.h: the input signals with which an export is scaled and verified. */
#ifndef DN_EXPORT_STIMULUS_H
#define DN_EXPORT_STIMULUS_H

#include "model/model.h"

/* Returns the trained range of an input, or +/- the characteristic voltage if there is none. */
dn_input_info dn_get_stimulus_range(const dn_model *model, size_t input_index);

/* Appends to `out` sines that span the trained ranges, at a frequency like that of the training
 * data. */
dn_status dn_generate_sine_stimulus(const dn_model *model, dn_traces *out, dn_error *err);

/* The run time of ngspice is quadratic in the length of the stimulus. */
enum { DN_MAX_STIMULUS_SAMPLES = 10000 };

/* Appends to `out` the first of `traces`, truncated to DN_MAX_STIMULUS_SAMPLES and shifted to start
 * at time 0. With `is_uniform`, its inputs are interpolated onto a uniform grid. */
dn_status dn_resample_stimulus(const dn_model *model, const dn_traces *traces, bool is_uniform,
                               dn_traces *out, dn_error *err);

#endif
