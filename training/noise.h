/* noise.h: the measurement noise of each output, and the asinh scale of a current that spans
 * decades. */
#ifndef DN_TRAINING_NOISE_H
#define DN_TRAINING_NOISE_H

#include "training/data.h"

/* Sets noise_rms and asinh_scale in data->info.outputs. */
dn_status dn_estimate_noise(dn_training_data *data, dn_error *err);

/* Returns `estimate`, or NaN if a model's RMS `error` is well below it: the estimate then measured
 * a signal that changes from sample to sample. */
double dn_validate_noise_estimate(double estimate, double error);

#endif
