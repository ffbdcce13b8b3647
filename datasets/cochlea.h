/* cochlea.h: Lyon's cochlear model (Lyon 1982, in the variant of Slaney 1998). */
#ifndef DN_DATASETS_COCHLEA_H
#define DN_DATASETS_COCHLEA_H

#include "datasets/audio.h"

typedef struct {
    size_t frame_count, channel_count; /* 64 channels at 8 kHz; by decreasing frequency */
    double *values;                    /* [frame][channel] */
} dn_cochleagram;

/* Computes one frame per `decimation` samples, dropping a remainder. Allocates in `arena`. */
dn_status dn_compute_cochleagram(const dn_audio *audio, size_t decimation, dn_arena *arena,
                                 dn_cochleagram *out, dn_error *err);

#endif
