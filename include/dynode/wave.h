/* wave.h: waveforms, from a description such as "sine:1V,5Hz + pulses:2V,width=180ms,count=8".
 * Times are in seconds from the start of the waveform; values are in the SI unit of the input. */
#ifndef DYNODE_WAVE_H
#define DYNODE_WAVE_H

#include "dynode/trace.h"

#include <stdbool.h>
#include <stdint.h>

/* Immutable after creation, so threads may use one concurrently. */
typedef struct dn_waveform dn_waveform;

typedef struct {
    double duration;
    double default_sample_interval;
    /* The longest step over which linear interpolation is accurate; infinite without a sine. */
    double max_linear_step;
    bool is_piecewise_constant;
} dn_waveform_info;

/* Parses `description`. A `duration` of 0 selects that of the longest term; terms without a count
 * repeat to the end. `seed` determines random levels. The caller owns *out [out], which is NULL on
 * failure. */
DN_API dn_status dn_waveform_create(const char *description, double duration, uint64_t seed,
                                    dn_waveform **out, dn_error *err);
/* Interpolates linearly between `values` [in, count] at `times` [in, count], skipping NaN values.
 * times[0] becomes time 0. */
DN_API dn_status dn_waveform_create_from_samples(const double *times, const double *values,
                                                 size_t count, dn_waveform **out, dn_error *err);
DN_API void dn_waveform_destroy(dn_waveform *waveform); /* accepts NULL */
DN_API const dn_waveform_info *dn_waveform_get_info(const dn_waveform *waveform);

/* Evaluates at `time` the smooth segment that contains `segment_time`, which selects the side of a
 * discontinuity. */
DN_API double dn_waveform_evaluate(const dn_waveform *waveform, double time, double segment_time);
/* The first discontinuity of the value or the slope after `time`; infinite if there is none. */
DN_API double dn_waveform_find_next_breakpoint(const dn_waveform *waveform, double time);

/* The frequency in hertz of term `index`, or 0 for a constant. NaN if `index` is past the last
 * term, or if the waveform is not a sum of sines and constants over its entire duration. */
DN_API double dn_waveform_get_term_frequency(const dn_waveform *waveform, size_t index);

/* Appends to `set` [in, out] a trace sampled from `waveforms` [in, set->signals.input_count]. A
 * `sample_interval` of 0 selects the shortest default. A sample on an edge has the new value. */
DN_API dn_status dn_sample_waveforms(const dn_waveform *const *waveforms, double sample_interval,
                                     dn_traces *set, dn_error *err);

#endif
