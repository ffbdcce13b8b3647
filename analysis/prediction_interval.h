/* prediction_interval.h: the 95 % prediction interval of a fitted model's output 0. */
#ifndef DN_ANALYSIS_PREDICTION_INTERVAL_H
#define DN_ANALYSIS_PREDICTION_INTERVAL_H

#include "dynode/trust.h"

/* Fills the zeroed bound columns of `uncertainty`. `predicted` is the model's response to
 * `stimulus` under `options`. Stores the number of ensemble members used, the model included. */
dn_status dn_compute_prediction_interval(const dn_model *model, const dn_traces *stimulus,
                                         const dn_solve_options *options,
                                         const dn_traces *predicted, dn_traces *uncertainty,
                                         size_t *member_count, dn_error *err);

#endif
