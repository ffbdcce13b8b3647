/* time_axis.c: time axes from rounded timestamps, a sweep rate or a stimulus frequency. */
#include "datasets/extraction/time_axis.h"

#include "base/statistics.h"

#include <math.h>

/* The printed precision: either the significant digits or the decimal places were limited. */
typedef struct {
    int digit_count;   /* maximum number of significant digits */
    int last_exponent; /* minimum decimal exponent of the last digit */
} decimal_precision;

static int compute_decimal_exponent(double value) { return (int)floor(log10(fabs(value)) + 1e-12); }

static decimal_precision estimate_precision(const double *time, size_t count) {
    enum { SAMPLE_GROUP_COUNT = 997, MAX_DIGITS = 13 };
    decimal_precision found = {1, 300};
    for (size_t i = 0; i < count; i += i % 8 < 7 ? 1 : 1 + count / SAMPLE_GROUP_COUNT * 8) {
        if (fabs(time[i]) < 1e-30)
            continue;
        int exponent = compute_decimal_exponent(time[i]), digit_count = 1;
        for (; digit_count < MAX_DIGITS; digit_count++) {
            double scaled = time[i] * pow(10, digit_count - 1 - exponent);
            if (fabs(scaled - round(scaled)) < 1e-14 * fabs(scaled))
                break;
        }
        found.digit_count = digit_count > found.digit_count ? digit_count : found.digit_count;
        found.last_exponent = exponent + 1 - digit_count < found.last_exponent
                                  ? exponent + 1 - digit_count
                                  : found.last_exponent;
    }
    return found;
}

static double compute_resolution(decimal_precision precision, double value) {
    int last_exponent = fabs(value) < 1e-30
                            ? precision.last_exponent
                            : compute_decimal_exponent(value) + 1 - precision.digit_count;
    return pow(10,
               last_exponent > precision.last_exponent ? last_exponent : precision.last_exponent);
}

bool dn_rebuild_rounded_time(double *time, size_t count) {
    enum { MIN_SAMPLES = 16, MIN_REPEATS = 4 };
    if (count < MIN_SAMPLES)
        return false;
    double first = time[0], last = time[count - 1], step = (last - first) / (double)(count - 1);
    double max_deviation = 0;
    size_t repeat_count = 0;
    for (size_t i = 1; i < count; i++) {
        double interval = time[i] - time[i - 1];
        if (interval < 0)
            return false;
        repeat_count += interval == 0;
        max_deviation =
            fabs(interval - step) > max_deviation ? fabs(interval - step) : max_deviation;
    }
    if (max_deviation <= 0.005 * step || !(step > 0))
        return false;
    decimal_precision precision = estimate_precision(time, count);
    double max_resolution =
        fmax(compute_resolution(precision, first), compute_resolution(precision, last));
    /* If the step is near the resolution, a duplicated or dropped row resembles rounding. */
    if (repeat_count ? repeat_count < MIN_REPEATS || step > 0.95 * max_resolution
                     : step < 2.2 * max_resolution)
        return false;
    for (size_t i = 0; i < count; i++)
        if (fabs(time[i] - (first + (double)i * step)) >
            0.501 * (max_resolution + compute_resolution(precision, time[i])))
            return false;
    for (size_t i = 1; i + 1 < count; i++)
        time[i] = first + (double)i * step;
    return true;
}

bool dn_compute_sweep_time(const double *input, size_t count, double rate, double *time) {
    dn_moments steps = {0};
    for (size_t i = 1; i < count; i++)
        if (input[i] != input[i - 1])
            dn_moments_add(&steps, fabs(input[i] - input[i - 1]));
    /* A repeated or missing point takes the duration of the mean step. */
    time[0] = 0;
    for (size_t i = 1; i < count; i++) {
        double step = fabs(input[i] - input[i - 1]);
        time[i] = time[i - 1] + (step > 0.02 * steps.mean ? step : steps.mean) / rate;
    }
    return steps.count > 0;
}

double dn_estimate_samples_per_period(const double *input, size_t count) {
    dn_moments values = {0};
    dn_moments_add_all(&values, input, count);
    double middle = (values.minimum + values.maximum) / 2,
           hysteresis = (values.maximum - values.minimum) / 4;
    /* Counts crossings of the middle with hysteresis. Crossings in the same direction are an
     * integer number of periods apart. */
    double first[2] = {0}, latest[2] = {0}, crossing = -1;
    size_t crossing_counts[2] = {0};
    int previous_side = -1;
    for (size_t i = 1; i < count; i++) {
        double previous = input[i - 1] - middle, current = input[i] - middle;
        if (previous * current <= 0 && previous != current)
            crossing = (double)i - current / (current - previous);
        int side = current > 0;
        if (!(fabs(current) > hysteresis) || side == previous_side)
            continue;
        previous_side = side;
        if (crossing < 0)
            continue;
        first[side] = crossing_counts[side]++ ? first[side] : crossing;
        latest[side] = crossing;
    }
    int direction = crossing_counts[1] > crossing_counts[0];
    if (crossing_counts[direction] > 1)
        return (latest[direction] - first[direction]) / (double)(crossing_counts[direction] - 1);
    bool is_closed = count > 1 && fabs(input[count - 1] - input[0]) <= hysteresis / (double)count;
    return (double)(count - is_closed);
}
