/* triangle_sweep.h: the sweep on which a model's cycles are measured. */
#ifndef DN_ANALYSIS_TRIANGLE_SWEEP_H
#define DN_ANALYSIS_TRIANGLE_SWEEP_H

#include "analysis/probe.h"
#include "dynode/cycles.h"

/* A cycle has four ramps: from rest to the maximum and back, and to the minimum and back. */
enum {
    DN_SWEEP_RAMP_LENGTH = 60,
    DN_SWEEP_CYCLE_LENGTH = 4 * DN_SWEEP_RAMP_LENGTH,
    DN_SWEEP_CYCLE_COUNT = 3
};

/* The default period, in seconds. */
double dn_get_sweep_period(const dn_model *model);

/* Sweeps input 0 over `range`, which must not be empty, at one rate. `period` is in seconds. */
dn_status dn_append_triangle_sweep(const dn_model *model, dn_input_info range, double period,
                                   dn_traces *stimulus, dn_error *err);

/* As dn_measure_cycles, after limiting the current of `response` in place as the instrument of the
 * training data did. */
dn_status dn_measure_simulated_cycles(const dn_model *model, dn_traces *response,
                                      const dn_cycle_options *options, dn_cycles *out,
                                      dn_error *err);

#endif
