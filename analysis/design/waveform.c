/* waveform.c: drawing, mutating and sampling candidate waveforms. */
#include "analysis/design/waveform.h"

#include <math.h>
#include <string.h>

enum { MIN_SEGMENT_LENGTH = 3 };

static double clamp(double value, double minimum, double maximum) {
    return fmin(fmax(value, minimum), maximum);
}

/* Rest and the two ends are more likely than any other level. */
static double draw_level(const dn_waveform_limits *limits, dn_random *random) {
    if (dn_random_draw_uniform(random) < 0.2)
        return limits->rest;
    const double fraction = clamp(1.2 * dn_random_draw_uniform(random) - 0.1, 0, 1);
    return limits->minimum + fraction * (limits->maximum - limits->minimum);
}

/* Lengths are uniform in their logarithm, up to a fifth of the waveform. */
static dn_design_segment draw_segment(const dn_waveform_limits *limits, dn_random *random) {
    const double ratio = fmax((double)limits->length / 5 / MIN_SEGMENT_LENGTH, 1);
    dn_design_segment segment = {draw_level(limits, random)};
    segment.length = (size_t)(MIN_SEGMENT_LENGTH * pow(ratio, dn_random_draw_uniform(random)));
    segment.is_ramp = dn_random_draw_uniform(random) < 0.35;
    return segment;
}

void dn_draw_design_candidate(const dn_waveform_limits *limits, dn_random *random,
                              dn_design_candidate *out) {
    for (size_t i = 0; i < DN_MAX_DESIGN_SEGMENTS; i++)
        out->segments[i] = draw_segment(limits, random);
}

void dn_mutate_design_candidate(const dn_waveform_limits *limits, dn_random *random,
                                dn_design_candidate *candidate) {
    enum { REPLACE, MOVE_LEVEL, RESIZE, TOGGLE_RAMP, INSERT, DELETE, MUTATION_COUNT };
    size_t used_count = 0;
    for (size_t end = 0; end < limits->length && used_count < DN_MAX_DESIGN_SEGMENTS;)
        end += candidate->segments[used_count++].length;
    const size_t index = dn_random_draw_index(random, used_count),
                 mutation = dn_random_draw_index(random, MUTATION_COUNT);
    dn_design_segment *segment = &candidate->segments[index];
    const size_t tail_size = (DN_MAX_DESIGN_SEGMENTS - 1 - index) * sizeof *segment;
    const double step = dn_random_draw_normal(random);
    if (mutation == INSERT)
        memmove(segment + 1, segment, tail_size);
    if (mutation == DELETE)
        memmove(segment, segment + 1, tail_size);
    if (mutation == INSERT || mutation == REPLACE)
        *segment = draw_segment(limits, random);
    if (mutation == MOVE_LEVEL)
        segment->level = clamp(segment->level + 0.2 * step * (limits->maximum - limits->minimum),
                               limits->minimum, limits->maximum);
    if (mutation == RESIZE)
        segment->length = (size_t)clamp((double)segment->length * exp(0.6 * step),
                                        MIN_SEGMENT_LENGTH, (double)limits->length / 2);
    if (mutation == TOGGLE_RAMP)
        segment->is_ramp = !segment->is_ramp;
}

void dn_render_design_candidate(const dn_waveform_limits *limits,
                                const dn_design_candidate *candidate, double *levels,
                                size_t stride) {
    double level = levels[0] = limits->rest;
    for (size_t k = 1, index = 0; k < limits->length; index++) {
        const dn_design_segment *segment = &candidate->segments[index % DN_MAX_DESIGN_SEGMENTS];
        for (size_t remaining = segment->length; remaining > 0 && k < limits->length;
             remaining--, k++) {
            const double target = segment->is_ramp && remaining > 1
                                      ? level + (segment->level - level) / (double)remaining
                                      : segment->level;
            const double reach =
                limits->max_change *
                (double)(limits->length - 1 - k); /* from which rest can be reached */
            level = clamp(target, level - limits->max_change, level + limits->max_change);
            level = clamp(level, fmax(limits->rest - reach, limits->minimum),
                          fmin(limits->rest + reach, limits->maximum));
            levels[k * stride] = level;
        }
    }
}
