/* audio.h: small audio files for tests. */
#ifndef DN_TESTS_SUPPORT_AUDIO_H
#define DN_TESTS_SUPPORT_AUDIO_H

/* A 16-bit WAV file of 80 ms with a linear chirp, at half of full scale. With more
 * channels the others are silent. */
typedef struct {
    double start_frequency, end_frequency; /* hertz */
    int sample_rate, channel_count;
} chirp_options;

/* Writes get_temporary_path(name), whose directory must exist, and returns the path. */
const char *write_chirp_file(const char *name, chirp_options options);

#endif
