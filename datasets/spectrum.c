/* spectrum.c: transforms by KISS FFT. It works in floats, so signals are centred and scaled. */
#include "datasets/spectrum.h"

#include "base/statistics.h"
#include "dynode/error.h"

#include <kiss_fft.h>
#include <math.h>

/* A prime length takes quadratic time. */
enum { MAX_UNPADDED_LENGTH = 4096 };

dn_status dn_spectrum_init(dn_spectrum *spectrum, size_t sample_count, dn_arena *arena,
                           dn_error *err) {
    int length = sample_count > MAX_UNPADDED_LENGTH ? kiss_fft_next_fast_size((int)sample_count)
                                                    : (int)sample_count;
    size_t plan_size = 0;
    kiss_fft_alloc(length, 0, NULL, &plan_size);
    *spectrum =
        (dn_spectrum){sample_count, length, length / 2 + 1, .plan = DN_NEW(arena, char, plan_size)};
    spectrum->in = DN_NEW(arena, kiss_fft_cpx, length);
    spectrum->out = DN_NEW(arena, kiss_fft_cpx, length);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    kiss_fft_alloc(length, 0, spectrum->plan, &plan_size);
    return DN_OK;
}

/* Leaves the transform of (signal - mean) / (maximum - minimum) in `out`. */
static dn_moments compute_normalized_fft(const dn_spectrum *spectrum, const double *signal) {
    dn_moments moments = {0};
    dn_moments_add_all(&moments, signal, spectrum->sample_count);
    kiss_fft_cpx *in = spectrum->in;
    for (size_t i = 0; i < spectrum->fft_length; i++) {
        bool varies = i < spectrum->sample_count && moments.maximum > moments.minimum;
        in[i] = (kiss_fft_cpx){
            varies ? (float)((signal[i] - moments.mean) / (moments.maximum - moments.minimum)) : 0,
            0};
    }
    kiss_fft(spectrum->plan, in, spectrum->out);
    return moments;
}

void dn_spectrum_compute_amplitudes(const dn_spectrum *spectrum, const double *signal,
                                    double *amplitudes) {
    const dn_moments moments = compute_normalized_fft(spectrum, signal);
    const kiss_fft_cpx *out = spectrum->out;
    amplitudes[0] = moments.mean;
    for (size_t k = 1; k < spectrum->bin_count; k++)
        amplitudes[k] = (2 * k == spectrum->fft_length ? 1 : 2) *
                        (moments.maximum - moments.minimum) / (double)spectrum->sample_count *
                        hypotf(out[k].r, out[k].i);
}

double dn_spectrum_get_phase(const dn_spectrum *spectrum, size_t bin) {
    const kiss_fft_cpx *out = spectrum->out;
    return atan2f(out[bin].r, 0 - out[bin].i);
}

/* The forward transform of a conjugate is the conjugate of the inverse, and the result is real. */
void dn_spectrum_apply_hilbert_transform(const dn_spectrum *spectrum, double *signal) {
    const dn_moments moments = compute_normalized_fft(spectrum, signal);
    kiss_fft_cpx *in = spectrum->in, *out = spectrum->out;
    for (size_t k = 0; k < spectrum->fft_length; k++) {
        float sign =
            k == 0 ? 0 : (float)((2 * k < spectrum->fft_length) - (2 * k > spectrum->fft_length));
        in[k] = (kiss_fft_cpx){sign * out[k].i, sign * out[k].r};
    }
    kiss_fft(spectrum->plan, in, out);
    for (size_t i = 0; i < spectrum->sample_count; i++)
        signal[i] = out[i].r * (moments.maximum - moments.minimum) / (double)spectrum->fft_length;
}
