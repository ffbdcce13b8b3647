/* scale.c: ranges, round ticks and SI prefixes. */
#include "report/plot/scale.h"

#include "dynode/quantity.h"
#include "dynode/util/text.h"

#include <string.h>

#define MINUS "\u2212"

/* Keeps every range, and every power of ten around it, finite. */
static const double MAX_MAGNITUDE = 1e300, MIN_MAGNITUDE = 1e-290;

static double transform_value(const plot_axis *axis, double value) {
    if (!(fabs(value) < MAX_MAGNITUDE))
        return NAN;
    if (!axis->is_logarithmic)
        return value;
    value = fmax(fabs(value), axis->log_floor);
    return value > MIN_MAGNITUDE ? log10(value) : NAN;
}

void plot_scale_begin(plot_scale *scale, const plot_axis *axis) {
    *scale = (plot_scale){.axis = *axis, .minimum = INFINITY, .maximum = -INFINITY};
}

void plot_scale_include(plot_scale *scale, double value) {
    const double position = transform_value(&scale->axis, value);
    scale->minimum = position < scale->minimum ? position : scale->minimum;
    scale->maximum = position > scale->maximum ? position : scale->maximum;
}

double plot_get_pixel(const plot_scale *s, double value) {
    return s->start_pixel + (transform_value(&s->axis, value) - s->minimum) /
                                (s->maximum - s->minimum) * (s->end_pixel - s->start_pixel);
}

static plot_tick *add_tick(plot_scale *s, double value) {
    s->tick_count += s->tick_count < PLOT_MAX_TICKS;
    s->ticks[s->tick_count - 1] = (plot_tick){.value = value};
    return &s->ticks[s->tick_count - 1];
}

static void append_power(char *text, size_t size, int exponent) {
    static const char *const superscripts[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    char digits[16];
    snprintf(digits, sizeof digits, "%d", exponent);
    dn_append_text(text, size, "", "10");
    for (const char *c = digits; *c; c++)
        dn_append_text(text, size, "", "%s", *c == '-' ? "⁻" : superscripts[*c - '0']);
}

/* Formats scale->unit, and returns the factor that divides the tick values. */
static double format_axis_unit(plot_scale *s, double peak) {
    const char *unit = strcmp(s->axis.label.unit, "Ohm") == 0 ? "Ω" : s->axis.label.unit;
    const bool takes_prefix = *unit && strcmp(unit, "%") != 0 && !strchr(unit, ' ');
    const bool is_unscaled = takes_prefix ? peak >= 0.5 && peak < (strcmp(unit, "s") ? 2e3 : 1e5)
                                          : peak >= 0.01 && peak < 1e5;
    const int exponent = is_unscaled ? 0 : 3 * (int)floor(log10(peak) / 3);
    const dn_quantity_text one = dn_format_quantity(pow(10, exponent), unit);
    char unit_text[sizeof one.text] = "";
    if (takes_prefix && strncmp(one.text, "1 ", 2) == 0)
        unit = one.text + 2;
    else if (exponent)
        append_power(unit_text, sizeof unit_text, exponent);
    dn_append(unit_text, *unit ? " " : "", "%s", unit);
    if (*unit_text)
        dn_append(s->unit, "", " (%s)", unit_text);
    return pow(10, exponent);
}

static void add_category_ticks(plot_scale *s, int label_count) {
    const size_t count = s->axis.name_count, stride = (count + label_count - 1) / label_count;
    s->minimum = -0.5;
    s->maximum = (double)count - 0.5;
    for (size_t i = 0; i < count; i += stride)
        snprintf(add_tick(s, (double)i)->text, DN_NAME_SIZE, "%s", s->axis.names[i]);
    format_axis_unit(s, 1);
}

static void add_log_ticks(plot_scale *s, int label_count) {
    if (s->maximum - s->minimum < 2) { /* so that there are two labels */
        s->minimum = floor(s->minimum + 1e-9);
        s->maximum = fmax(ceil(s->maximum - 1e-9), s->minimum + 1);
    }
    const int stride = (int)ceil((s->maximum - s->minimum) / (label_count + 2));
    for (int decade = (int)floor(s->minimum); decade <= s->maximum; decade++) {
        if (decade % stride == 0 && decade >= s->minimum)
            append_power(add_tick(s, pow(10, decade))->text, DN_NAME_SIZE, decade);
        for (int k = 2; k < 10 && stride == 1; k++)
            if (decade + log10(k) > s->minimum && decade + log10(k) < s->maximum)
                add_tick(s, k * pow(10, decade));
    }
    format_axis_unit(s, 1);
}

static void add_linear_ticks(plot_scale *s, int label_count) {
    const double raw_step = fmax((s->maximum - s->minimum) / label_count, s->axis.integer_ticks);
    const double power = pow(10, floor(log10(raw_step))), mantissa = raw_step / power;
    const double step = power * (mantissa < 1.5 ? 1 : mantissa < 3.3 ? 2 : mantissa < 7 ? 5 : 10);
    /* Values that differ only in their last digits, such as clock times, get a round offset. */
    const bool needs_offset = s->maximum - s->minimum < 1e-5 * fabs(s->minimum);
    const double origin = needs_offset ? 10 * power * round(s->minimum / (10 * power)) : 0;
    if (needs_offset)
        dn_append(s->unit, "", " %s %.15g%s%s", origin < 0 ? "+" : MINUS, fabs(origin),
                  *s->axis.label.unit ? " " : "", s->axis.label.unit);
    const double low = s->minimum - origin, high = s->maximum - origin;
    const double factor = format_axis_unit(s, fmax(fabs(low), fabs(high)));
    const int decimals = (int)fmax(0, ceil(-log10(step / factor) - 1e-9));
    const double last = s->axis.max_tick != 0 ? fmin(s->axis.max_tick, high) : high;
    for (long i = lround(ceil(low / step)); (double)i <= last / step + 1e-9; i++)
        snprintf(add_tick(s, origin + (double)i * step)->text, DN_NAME_SIZE, "%s%.*f",
                 i < 0 ? MINUS : "", i ? decimals : 0, fabs((double)i) * step / factor);
}

void plot_scale_finish(plot_scale *s, double below, double above, int label_count) {
    if (s->axis.names) {
        add_category_ticks(s, label_count);
        return;
    }
    if (s->minimum > s->maximum)
        s->minimum = s->maximum = 0;
    const double peak = fmax(fabs(s->minimum), fabs(s->maximum)), range = s->maximum - s->minimum;
    const bool is_constant = range <= 1e-13 * peak || peak < MIN_MAGNITUDE;
    const double padding = peak < MIN_MAGNITUDE ? 1 : 0.1 * peak;
    if (s->axis.is_logarithmic) {
        s->minimum -= range < 2 || s->axis.log_floor > 0 ? 0 : below * range;
        s->maximum += range < 2 && above < 0.1 ? 0 : above * range;
        add_log_ticks(s, label_count);
        s->axis.log_floor = s->axis.log_floor > 0 ? pow(10, s->minimum) : 0;
        return;
    }
    s->minimum -= is_constant ? padding : below * range;
    s->maximum += is_constant ? padding : above * range;
    add_linear_ticks(s, label_count);
}
