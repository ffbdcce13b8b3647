/* memristor_counters.h: memristors that count the patterns in which two units differ. */
#ifndef DN_CIRCUITS_HOPFIELD_MEMRISTOR_COUNTERS_H
#define DN_CIRCUITS_HOPFIELD_MEMRISTOR_COUNTERS_H

#include "circuits/hopfield/progress.h"
#include "dynode/hopfield.h"

/* The amplifier outputs, applied to each of `array_count` arrays. */
typedef struct {
    size_t unit_count, pair_count, pattern_count;
    const signed char *patterns; /* [pattern][unit] */
    size_t array_count;
    double variation, read_noise;
} dn_hopfield_pulse_input;

/* Simulates initialisation, calibration and training, and sets read_voltages and count in `pairs`
 * [array][pair]. It is a phase of `progress` that ends at `end_fraction`. */
dn_status dn_simulate_memristor_counters(const dn_hopfield_pulse_input *input,
                                         const dn_hopfield_options *options,
                                         dn_phase_progress *progress, double end_fraction,
                                         dn_unit_pair *pairs, dn_error *err);

#endif
