/* waveform_shapes.h: the shapes of the terms whose sum is a waveform. */
#ifndef DN_DATASETS_WAVEFORM_SHAPES_H
#define DN_DATASETS_WAVEFORM_SHAPES_H

#include "base/random.h"
#include "dynode/wave.h"

enum { DN_MAX_WAVEFORM_FIELDS = 7 }; /* including the terminator */

typedef struct {
    double time, value;
} dn_control_point;

/* Linear interpolation of the control points, plus a sine between the first and the last. Two
 * points at one time form an edge. Outside the points, the value is that of the nearest one. */
typedef struct {
    dn_control_point *points;
    size_t point_count, capacity;
    bool failed; /* an allocation failed */
    double amplitude, frequency, phase;
    double sample_interval; /* the default, in seconds */
    dn_random random;
} dn_waveform_term;

typedef enum {
    DN_FIELD_LEVEL,
    DN_FIELD_SECONDS, /* above 0, like the next two */
    DN_FIELD_HERTZ,
    DN_FIELD_COUNT,
    DN_FIELD_DELAY, /* at least 0 seconds */
} dn_waveform_field_kind;

/* The functions take the fields' values in order. */
typedef struct {
    const char *name; /* NULL ends the table */
    struct {
        const char *name;
        dn_waveform_field_kind kind;
        double default_value; /* NaN if the field is required */
    } fields[DN_MAX_WAVEFORM_FIELDS];
    /* Also fills in derived values, and stores the duration of one repetition in `period`. */
    dn_status (*validate)(double *values, double *period, dn_error *err);
    /* Appends the control points of `count` repetitions, from time 0. */
    void (*generate)(dn_waveform_term *term, const double *values, double count);
    bool repeats; /* until the waveform ends, if no count is specified */
} dn_waveform_shape;

extern const dn_waveform_shape dn_waveform_shapes[];

#endif
