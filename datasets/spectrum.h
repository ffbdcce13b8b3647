/* spectrum.h: Fourier transforms of evenly sampled signals, accurate to 1e-7 of their range. */
#ifndef DN_DATASETS_SPECTRUM_H
#define DN_DATASETS_SPECTRUM_H

#include "dynode/error.h"
#include "dynode/util/memory.h"

/* For signals of one length, and one thread. Bin k is at k / (fft_length * dt) hertz. */
typedef struct {
    size_t sample_count;
    size_t fft_length; /* sample_count, padded if it is large and has a large prime factor */
    size_t bin_count;  /* from 0 Hz to the Nyquist frequency */
    void *plan, *in, *out;
} dn_spectrum;

/* Allocates all buffers in `arena`. */
dn_status dn_spectrum_init(dn_spectrum *spectrum, size_t sample_count, dn_arena *arena,
                           dn_error *err);

/* Stores amplitudes[bin_count] of signal[sample_count], with no window. Bin 0 is the mean. */
void dn_spectrum_compute_amplitudes(const dn_spectrum *spectrum, const double *signal,
                                    double *amplitudes);

/* The sine phase in radians of `bin`, after dn_spectrum_compute_amplitudes. */
double dn_spectrum_get_phase(const dn_spectrum *spectrum, size_t bin);

/* Delays each frequency component of signal[sample_count] by a quarter period, in place. */
void dn_spectrum_apply_hilbert_transform(const dn_spectrum *spectrum, double *signal);

#endif
