/* forecast.h: closed-loop forecasts, in which each prediction is the next input. */
#ifndef DN_RESERVOIR_STUDIES_FORECAST_H
#define DN_RESERVOIR_STUDIES_FORECAST_H

#include "reservoir/engine/feature_stream.h"
#include "reservoir/engine/readout.h"

/* Applies dn_add_input_noise to the training rows of `dataset` [in, out], for the error of a
 * readout of `features` [in, out], and has `stream` compute those again. */
dn_status dn_recompute_features_with_input_noise(dn_feature_stream *stream,
                                                 const dn_reservoir *reservoir,
                                                 dn_task_dataset *dataset, uint64_t seed,
                                                 dn_arena *arena, dn_feature_matrix *features,
                                                 dn_error *err);

/* Starts forecasts at rows spread over the first half of the test rows, and stores the mean number
 * of steps for which their RMS error stays within 0.4 standard deviations. A forecast ends with the
 * test rows of its sequence. If not NULL, first_forecast[row][output] receives the first one, and
 * NaN in other rows. */
dn_status dn_measure_valid_steps(dn_feature_stream *stream, const dn_linear_readout *readout,
                                 const dn_task_dataset *dataset, double *valid_step_count,
                                 double *first_forecast, dn_error *err);

#endif
