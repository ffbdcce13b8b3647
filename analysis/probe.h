/* probe.h: the levels and speeds at which a model is tested, and simulating those tests. */
#ifndef DN_ANALYSIS_PROBE_H
#define DN_ANALYSIS_PROBE_H

#include "dynode/solve.h"
#include "model/model.h"

/* The trained range of an input. For input 0 of a model that was not fitted it is the model's
 * characteristic range, and for its other inputs the rest level. */
dn_input_info dn_get_probe_range(const dn_model *model, size_t input_index);

/* The level of an input that is not driven: its rest level, or for a drain voltage the larger end
 * of its range, where a current flows. */
double dn_get_idle_level(const dn_model *model, size_t input_index);

/* Periods of triangular sweeps of the probe range, in seconds. */
typedef struct {
    double shortest, typical, longest;
} dn_probe_periods;

/* Those that the training data covered, or else the model's characteristic one. */
dn_probe_periods dn_get_probe_periods(const dn_model *model);

/* Whether the model is a two-terminal device whose output is its current. */
bool dn_has_current_output(const dn_model *model);

/* Appends to `stimulus` a trace of `length` samples with every input at its idle level. */
dn_status dn_append_idle_trace(const dn_model *model, size_t length, dn_traces *stimulus,
                               dn_trace **out, dn_error *err);

/* The longest time, in seconds, for which a probe simulates the model. Only a model with delays
 * takes fixed steps, whose cost grows with the time. */
double dn_get_max_probe_duration(const dn_model *model);

/* The last of `times` [count] at which `values` [count] differ from `final_value` by 1/e of their
 * first difference, interpolated exponentially. NaN if they never come that close. */
double dn_find_decay_time(const double *times, const double *values, size_t count,
                          double final_value);

#endif
