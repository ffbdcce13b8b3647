/* waveform.h: candidate waveforms, as lists of ramps and holds. */
#ifndef DN_ANALYSIS_DESIGN_WAVEFORM_H
#define DN_ANALYSIS_DESIGN_WAVEFORM_H

#include "base/random.h"

#include <stdbool.h>

enum { DN_MAX_DESIGN_SEGMENTS = 96 };

typedef struct {
    size_t length;           /* in samples */
    double minimum, maximum; /* of the level */
    double rest;
    double max_change; /* from one sample to the next */
} dn_waveform_limits;

typedef struct {
    double level;
    size_t length; /* in samples */
    bool is_ramp;  /* it reaches `level` at its end, instead of as soon as it may */
} dn_design_segment;

/* Segments that do not fit into the waveform's length are unused. */
typedef struct {
    dn_design_segment segments[DN_MAX_DESIGN_SEGMENTS];
} dn_design_candidate;

void dn_draw_design_candidate(const dn_waveform_limits *limits, dn_random *random,
                              dn_design_candidate *out);
/* Changes one of the used segments. */
void dn_mutate_design_candidate(const dn_waveform_limits *limits, dn_random *random,
                                dn_design_candidate *candidate);

/* Writes levels[limits->length * stride]. They keep every limit, and start and end at rest. */
void dn_render_design_candidate(const dn_waveform_limits *limits,
                                const dn_design_candidate *candidate, double *levels,
                                size_t stride);

#endif
