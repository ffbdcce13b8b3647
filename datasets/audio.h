/* audio.h: reading an audio file. */
#ifndef DN_DATASETS_AUDIO_H
#define DN_DATASETS_AUDIO_H

#include "dynode/error.h"
#include "dynode/util/memory.h"

typedef struct {
    int sample_rate; /* in hertz */
    size_t sample_count;
    double *samples; /* the mean of the file's channels; full scale is 1 */
} dn_audio;

/* Compares the extension of `path`, ignoring case, with those of common audio formats. */
bool dn_has_audio_extension(const char *path);

/* Allocates the samples in `arena`. Rejects a truncated file. */
dn_status dn_audio_read(const char *path, dn_arena *arena, dn_audio *out, dn_error *err);

#endif
