/* waveform_shapes.c: generates the control points of each waveform shape. */
#include "datasets/waveform_shapes.h"

#include "dynode/error.h"
#include "dynode/util/memory.h"

#include <math.h>

enum { SAMPLES_PER_CYCLE = 200, SAMPLES_PER_PULSE = 20, SAMPLES_PER_LEVEL = 5 };

static void append_point(dn_waveform_term *term, double time, double value) {
    if (term->point_count == term->capacity) {
        dn_control_point *grown =
            reallocarray(term->points, 2 * term->capacity + 16, sizeof *grown);
        if ((term->failed |= !grown))
            return;
        term->points = grown;
        term->capacity = 2 * term->capacity + 16;
    }
    /* Rounding must not put the start of a repetition before the end of the last. */
    time = term->point_count ? fmax(time, term->points[term->point_count - 1].time) : time;
    term->points[term->point_count++] = (dn_control_point){time, value};
}

static void append_level(dn_waveform_term *term, double start_time, double end_time, double value) {
    append_point(term, start_time, value);
    append_point(term, end_time, value);
}

enum { AMPLITUDE, FREQUENCY, CYCLES, OFFSET, PHASE };

/* NOLINTNEXTLINE(readability-non-const-parameter): the table's signature */
static dn_status validate_cycle(double *values, double *period, dn_error *err) {
    (void)err;
    *period = 1 / values[FREQUENCY];
    return DN_OK;
}

static void generate_sine(dn_waveform_term *term, const double *values, double count) {
    append_level(term, 0, count / values[FREQUENCY], values[OFFSET]);
    term->amplitude = values[AMPLITUDE];
    term->frequency = values[FREQUENCY];
    term->phase = values[PHASE] * M_PI / 180;
    term->sample_interval = 1 / (values[FREQUENCY] * SAMPLES_PER_CYCLE);
}

static void generate_triangle(dn_waveform_term *term, const double *values, double count) {
    static const double vertices[] = {0, 1, 0, -1};
    for (size_t quarter = 0; (double)quarter <= ceil(4 * count); quarter++)
        append_point(term, (double)quarter / (4 * values[FREQUENCY]),
                     values[OFFSET] + values[AMPLITUDE] * vertices[quarter % 4]);
    term->sample_interval = 1 / (values[FREQUENCY] * SAMPLES_PER_CYCLE);
}

enum { WIDTH = 1, PULSE_PERIOD, PULSE_COUNT, BASE };

static dn_status validate_pulses(double *values, double *period, dn_error *err) {
    *period = values[PULSE_PERIOD] =
        values[PULSE_PERIOD] > 0 ? values[PULSE_PERIOD] : 2 * values[WIDTH];
    if (*period < values[WIDTH])
        return dn_fail(err, DN_ERR_ARG, "period=%g s must be at least the width of %g s", *period,
                       values[WIDTH]);
    return DN_OK;
}

static void generate_pulses(dn_waveform_term *term, const double *values, double count) {
    append_point(term, 0, values[BASE]);
    for (size_t i = 0; (double)i < count; i++) {
        const double start = (double)i * values[PULSE_PERIOD];
        append_level(term, start, start + values[WIDTH], values[BASE] + values[AMPLITUDE]);
        append_level(term, start + values[WIDTH], (double)(i + 1) * values[PULSE_PERIOD],
                     values[BASE]);
    }
    term->sample_interval = values[WIDTH] / SAMPLES_PER_PULSE;
}

enum { LOW, HIGH, PERIOD };

/* NOLINTNEXTLINE(readability-non-const-parameter): the table's signature */
static dn_status validate_range(double *values, double *period, dn_error *err) {
    *period = values[PERIOD];
    if (!(values[LOW] < values[HIGH]))
        return dn_fail(err, DN_ERR_ARG, "low must be below high; got low=%g, high=%g", values[LOW],
                       values[HIGH]);
    return DN_OK;
}

static double interpolate_range(const double *values, double fraction) {
    return values[LOW] + fraction * (values[HIGH] - values[LOW]);
}

static void generate_random(dn_waveform_term *term, const double *values, double count) {
    for (size_t i = 0; (double)i < count; i++)
        append_level(term, (double)i * values[PERIOD], (double)(i + 1) * values[PERIOD],
                     interpolate_range(values, dn_random_draw_uniform(&term->random)));
    term->sample_interval = values[PERIOD] / SAMPLES_PER_LEVEL;
}

/* First-order reversal curves: sweeps from `high` to successively lower levels and back, at one
 * rate. */
static void generate_reversal(dn_waveform_term *term, const double *values, double count) {
    double time = 0;
    append_point(term, time, values[HIGH]);
    for (size_t i = 1; (double)i <= ceil(count); i++) {
        const double depth = (double)i / ceil(count);
        append_point(term, time += depth * values[PERIOD] / 2,
                     interpolate_range(values, 1 - depth));
        append_point(term, time += depth * values[PERIOD] / 2, values[HIGH]);
    }
    term->sample_interval = values[PERIOD] / SAMPLES_PER_CYCLE;
}

enum { FASTEST = PERIOD, SLOWEST };

static dn_status validate_training(double *values, double *period, dn_error *err) {
    DN_TRY(validate_range(values, period, err));
    if (!(values[SLOWEST] >= values[FASTEST] && values[SLOWEST] <= 1e4 * values[FASTEST]))
        return dn_fail(err, DN_ERR_ARG, "slowest=%g s must be from 1 to 10,000 times fastest=%g s",
                       values[SLOWEST], values[FASTEST]);
    return DN_OK;
}

/* Appends a ramp to `value` and a dwell, both rounded to sample intervals. */
static void append_ramp(dn_waveform_term *term, double *sample_count, double value, double ramp,
                        double dwell_time) {
    append_point(term,
                 (*sample_count += fmax(round(ramp / term->sample_interval), 1)) *
                     term->sample_interval,
                 value);
    append_point(
        term, (*sample_count += round(dwell_time / term->sample_interval)) * term->sample_interval,
        value);
}

/* Each round has full sweeps, long dwells at both extremes with a rest after each, and steps and
 * ramps between random levels at every time scale. The waveform is continuous, so its samples
 * define it exactly. Every round contains each feature, so the held-out samples are representative.
 */
static void generate_training(dn_waveform_term *term, const double *values, double count) {
    enum { ROUNDS = 3, TRANSITIONS = 60 };
    const double rest_level = fmin(fmax(0, values[LOW]), values[HIGH]), slow = values[SLOWEST],
                 fast = values[FASTEST];
    double sample_count = 0;
    term->sample_interval = fast / 4;
    append_point(term, 0, rest_level);
    append_ramp(term, &sample_count, rest_level, 0, slow / 2);
    for (int round = 0; round < ROUNDS * count; round++) {
        const double ramp = slow * pow(fast / slow, (round % ROUNDS) / (double)ROUNDS);
        for (int end = 0; end < 2; end++)
            append_ramp(term, &sample_count, values[(end + round) % 2 ? LOW : HIGH], ramp, 0);
        append_ramp(term, &sample_count, rest_level, ramp / 2, 0);
        for (int end = 0; end < 2; end++) {
            append_ramp(term, &sample_count, values[(end + round) % 2 ? LOW : HIGH], 0, slow);
            append_ramp(term, &sample_count, rest_level, 0, slow);
        }
        for (int i = 0; i < TRANSITIONS; i++) {
            /* Short transitions are more frequent, so that long ones do not dominate the duration.
             */
            const double length =
                fast * pow(slow / fast, pow(dn_random_draw_uniform(&term->random), 2));
            const double fraction =
                fmin(fmax(1.2 * dn_random_draw_uniform(&term->random) - 0.1, 0), 1);
            append_ramp(term, &sample_count,
                        i % 7 == 6 ? rest_level : interpolate_range(values, fraction),
                        i % 3 ? 0 : length, i % 3 ? length : 0);
        }
    }
    append_ramp(term, &sample_count, rest_level, 0, slow / 2);
}

enum { DURATION = 1 };

/* NOLINTNEXTLINE(readability-non-const-parameter): the table's signature */
static dn_status validate_constant(double *values, double *period, dn_error *err) {
    (void)err;
    *period = values[DURATION];
    return DN_OK;
}

static void generate_constant(dn_waveform_term *term, const double *values, double count) {
    (void)count;
    append_level(term, 0, values[DURATION], values[0]);
    term->sample_interval = INFINITY;
}

#define LEVEL(name, default_value)                                                                 \
    { name, DN_FIELD_LEVEL, default_value }
#define SECONDS(name, default_value)                                                               \
    { name, DN_FIELD_SECONDS, default_value }
#define COUNT(name, default_value)                                                                 \
    { name, DN_FIELD_COUNT, default_value }
#define CYCLE                                                                                      \
    LEVEL("amplitude", NAN), {"frequency", DN_FIELD_HERTZ, NAN}, COUNT("cycles", 2),               \
        LEVEL("offset", 0)
#define RANGE LEVEL("low", NAN), LEVEL("high", NAN)
#define DELAY                                                                                      \
    { "delay", DN_FIELD_DELAY, 0 }

const dn_waveform_shape dn_waveform_shapes[] = {
    {"sine", {CYCLE, LEVEL("phase", 0), DELAY}, validate_cycle, generate_sine, true},
    {"triangle", {CYCLE, DELAY}, validate_cycle, generate_triangle, true},
    {"pulses",
     {LEVEL("amplitude", NAN), SECONDS("width", NAN), SECONDS("period", 0), COUNT("count", 8),
      LEVEL("offset", 0), DELAY},
     validate_pulses,
     generate_pulses,
     true},
    {"random",
     {RANGE, SECONDS("hold", NAN), COUNT("count", 200), DELAY},
     validate_range,
     generate_random,
     true},
    {"reversal",
     {RANGE, SECONDS("period", NAN), COUNT("count", 10), DELAY},
     validate_range,
     generate_reversal,
     false},
    {"training",
     {RANGE, SECONDS("fastest", NAN), SECONDS("slowest", NAN), COUNT("count", 1)},
     validate_training,
     generate_training,
     false},
    {"constant",
     {LEVEL("level", NAN), SECONDS("duration", 0)},
     validate_constant,
     generate_constant,
     false},
    {0},
};
