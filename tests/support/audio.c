/* audio.c: writing linear chirps with libsndfile. */
#include "tests/support/audio.h"

#include "tests/support/files.h"

#include <criterion/criterion.h>
#include <math.h>
#include <sndfile.h>

const char *write_chirp_file(const char *name, chirp_options options) {
    const double duration = 0.08;
    SF_INFO info = {.samplerate = options.sample_rate,
                    .channels = options.channel_count,
                    .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
    const char *path = get_temporary_path(name);
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);
    cr_assert_not_null(file, "%s", sf_strerror(NULL));
    for (long k = 0; k < lround(duration * info.samplerate); k++) {
        const double t = (double)k / info.samplerate;
        const double cycles =
            t * (options.start_frequency +
                 (options.end_frequency - options.start_frequency) * t / (2 * duration));
        sf_writef_double(file, (const double[8]){0.5 * sin(2 * M_PI * cycles)}, 1);
    }
    sf_close(file);
    return path;
}
