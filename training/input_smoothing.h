/* input_smoothing.h: removing the instrument's noise and timing jitter from a measured voltage,
 * whose slope would otherwise carry them into a capacitive current. */
#ifndef DN_TRAINING_INPUT_SMOOTHING_H
#define DN_TRAINING_INPUT_SMOOTHING_H

#include "training/data.h"

/* Replaces input 0 of `trace` by a smoothed copy in `arena`. Corners and edges stay sharp. A
 * waveform without noise is not changed, and neither is one without a time axis. */
dn_status dn_smooth_input(dn_trace *trace, dn_arena *arena, dn_error *err);

/* Smooths the voltage of a capacitive two-terminal device if its current does not follow the noise,
 * and stores the RMS correction in data->info.setup.voltage_noise. */
dn_status dn_remove_voltage_noise(dn_training_data *data, dn_error *err);

#endif
