/* add_noise.c: Gaussian measurement noise on simulated traces. */
#include "dynode/solve.h"

#include "base/random.h"
#include "base/statistics.h"

void dn_traces_add_noise(dn_traces *traces, size_t output_count, double noise_fraction,
                         uint64_t seed) {
    enum { FIRST_STREAM = 1000 }; /* above the random streams of a waveform's terms */
    const size_t end = traces->signals.output_count;
    for (size_t i = end - output_count; i < end; i++) {
        dn_random random = dn_random_create_stream(seed, FIRST_STREAM + end - i);
        dn_moments moments = {0};
        for (size_t t = 0; t < traces->count; t++)
            dn_moments_add_all(&moments, traces->traces[t].outputs[i], traces->traces[t].length);
        const double noise_rms = noise_fraction * dn_get_standard_deviation(&moments);
        for (size_t t = 0; t < traces->count; t++)
            for (size_t k = 0; k < traces->traces[t].length; k++)
                traces->traces[t].outputs[i][k] += noise_rms * dn_random_draw_normal(&random);
    }
}
