/* audio.c: reads audio files with libsndfile. */
#include "datasets/audio.h"

#include "dynode/error.h"

#include <math.h>
#include <sndfile.h>
#include <string.h>
#include <strings.h>

enum { MAX_SAMPLES = 1 << 27 };

bool dn_has_audio_extension(const char *path) {
    static const char *const extensions[] = {".wav",  ".flac", ".ogg", ".opus", ".mp3", ".aif",
                                             ".aiff", ".au",   ".caf", ".w64",  ".sph"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < DN_ARRAY_LENGTH(extensions); i++)
        if (strcasecmp(dot, extensions[i]) == 0)
            return true;
    return false;
}

/* libsndfile reads a truncated WAV file and reports the size mismatch only in its log. A streaming
 * recorder declares the maximum size, which is not truncation. */
static bool is_truncated(SNDFILE *file) {
    char log[4096] = "", *suffix;
    sf_command(file, SFC_GET_LOG_INFO, log, sizeof log);
    const char *line = strstr(log, "\ndata : ");
    if (!line)
        return false;
    long long declared_size = strtoll(line + strlen("\ndata : "), &suffix, 10);
    return declared_size < 0x7fff0000 && strncmp(suffix, " (should be", strlen(" (should be")) == 0;
}

static dn_status read_samples(SNDFILE *file, const SF_INFO *info, dn_arena *arena, dn_audio *out,
                              dn_error *err) {
    if (info->frames > MAX_SAMPLES / info->channels)
        return dn_fail(err, DN_ERR_DATA, "the sample count exceeds the limit of %d", MAX_SAMPLES);
    const size_t sample_count = (size_t)info->frames, channel_count = (size_t)info->channels;
    double *samples = DN_NEW(arena, double, sample_count *channel_count);
    if (!samples)
        return dn_fail_out_of_memory(err);
    if (is_truncated(file) || sf_readf_double(file, samples, info->frames) != info->frames)
        return dn_fail(err, DN_ERR_DATA,
                       "is truncated: it has fewer samples than its header declares");
    for (size_t t = 0; t < sample_count; t++) {
        double sum = 0;
        for (size_t c = 0; c < channel_count; c++)
            sum += samples[t * channel_count + c];
        if (!isfinite(sum))
            return dn_fail(err, DN_ERR_DATA, "sample %zu is not a finite number", t + 1);
        samples[t] = sum / (double)channel_count;
    }
    *out = (dn_audio){info->samplerate, sample_count, samples};
    return DN_OK;
}

dn_status dn_audio_read(const char *path, dn_arena *arena, dn_audio *out, dn_error *err) {
    SF_INFO info = {0};
    SNDFILE *file;
    dn_error cause;
    /* libsndfile stores the error of a failed sf_open in a global. */
#pragma omp critical(dn_sndfile)
    if (!(file = sf_open(path, SFM_READ, &info)))
        dn_set_error(&cause, DN_ERR_DATA, "cannot be read as audio: %s", sf_strerror(NULL));
    dn_status status = DN_ERR_DATA;
    if (file) {
        status = read_samples(file, &info, arena, out, &cause);
        sf_close(file);
    }
    return status == DN_OK ? DN_OK : dn_fail(err, status, "%s: %s", path, cause.message);
}
