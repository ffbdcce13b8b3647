/* measurement_setup.h: separating what the instrument adds to a current from the device. */
#ifndef DN_TRAINING_MEASUREMENT_SETUP_H
#define DN_TRAINING_MEASUREMENT_SETUP_H

#include "training/data.h"

/* Sets the limits in data->info.setup at which the current of a two-terminal device stays flat
 * while its voltage rises. A fit then compares its output with the data through those limits. */
dn_status dn_detect_current_limits(dn_training_data *data, const dn_logger *logger, dn_error *err);

/* If the device is resistive, estimates the zero offset and the stray capacitance from the current
 * at 0 V, stores them in data->info.setup and subtracts them from the data. */
void dn_subtract_parasitic_current(dn_training_data *data);

/* Adds to `current` [in, out], which a device gives under the inputs of `measured`, what `setup`
 * added to the measurement. A limit that `measured` exceeds was not in force, and is not applied.
 */
void dn_apply_measurement_setup(const dn_measurement_setup *setup, const dn_trace *measured,
                                double *current);

#endif
