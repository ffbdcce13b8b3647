/* pulse_reading.h: the readings of a device array after one pulse. */
#ifndef DN_RESERVOIR_ENGINE_PULSE_READING_H
#define DN_RESERVOIR_ENGINE_PULSE_READING_H

#include "reservoir/engine/encoder.h"

/* Appends one pulse of levels[node] to `stimulus`, simulates it, and fills readings[node]. */
dn_status dn_apply_pulse(dn_reservoir_backend *backend, const dn_device_array *array,
                         const double *levels, bool is_continuation, dn_pulse_train *stimulus,
                         double *readings, dn_error *err);

/* Fails with DN_ERR_DIVERGED, naming the range of `levels`, unless readings[count] are finite. */
dn_status dn_check_readings(const dn_device_array *array, dn_value_range levels,
                            const double *readings, size_t count, dn_error *err);

#endif
