/* measurement_setup.c: the current limit, the zero offset and the stray capacitance. */
#include "training/measurement_setup.h"

#include "dynode/quantity.h"

#include <math.h>

static const double MIN_PLATEAU_TOLERANCE = 1e-3, MAX_PLATEAU_TOLERANCE = 0.05; /* of its level */
/* Beyond these fractions of the current's deviation, the effect belongs to the device. */
static const double MAX_OFFSET_FRACTION = 0.05, MAX_STRAY_FRACTION = 0.1;
enum { MIN_PLATEAU_LENGTH = 8, MIN_PLATEAU_RUN = 5 };

/* The level of the plateau among the largest currents of that sign, or 0 if there is none. A device
 * that saturates approaches its level gradually, and keeps rising with the voltage. */
static double find_plateau(const dn_training_data *data, double sign, double *currents) {
    size_t count = 0;
    for (size_t p = 0; p < data->segments.count; p++) {
        const dn_trace *trace = &data->segments.items[p].trace;
        for (size_t k = 0; k < trace->length; k++)
            if (sign * trace->outputs[0][k] > 0)
                currents[count++] = sign * trace->outputs[0][k];
    }
    const dn_moments *y = &data->output_moments[0];
    const double top = dn_compute_quantile(currents, count, 0.98);
    const double tolerance =
        top * fmin(fmax(4 * data->info.outputs[0].noise_rms / top, MIN_PLATEAU_TOLERANCE),
                   MAX_PLATEAU_TOLERANCE);
    dn_moments voltage = {0}, level = {0};
    double product_sum = 0;
    size_t near_count = 0, longest_run = 0;
    for (size_t p = 0; p < data->segments.count; p++) {
        const dn_trace *trace = &data->segments.items[p].trace;
        for (size_t k = 0, run = 0; k < trace->length; k++) {
            const double current = sign * trace->outputs[0][k], v = sign * trace->inputs[0][k];
            const double distance = fabs(current - top) / tolerance;
            near_count += distance >= 2 && distance < 6;
            run = distance < 2 ? run + 1 : 0;
            longest_run = run > longest_run ? run : longest_run;
            if (distance < 2) {
                dn_moments_add(&voltage, v);
                dn_moments_add(&level, current);
                product_sum += v * (current - top);
            }
        }
    }
    /* A peak that recurs in many cycles has many samples, but few consecutive ones. */
    if (level.count < MIN_PLATEAU_LENGTH || longest_run < MIN_PLATEAU_RUN ||
        level.count < 3 * near_count || top < 1e-3 * fmax(y->maximum, -y->minimum) ||
        !(dn_get_standard_deviation(&voltage) > 0.04 * voltage.mean && voltage.minimum > 0))
        return 0;
    const double slope = (product_sum - (double)level.count * voltage.mean * (level.mean - top)) /
                         voltage.squared_deviation_sum;
    return fabs(slope) * voltage.mean < 0.04 * level.mean ? sign * level.mean : 0;
}

dn_status dn_detect_current_limits(dn_training_data *data, const dn_logger *logger, dn_error *err) {
    if (data->port_index != 0 || data->info.terminals != DN_TWO_TERMINAL || data->has_only_reads ||
        dn_is_capacitive(data))
        return DN_OK;
    DN_SCOPED_ARENA(arena);
    double *currents = DN_NEW(&arena, double, data->sample_count);
    if (!currents)
        return dn_fail_out_of_memory(err);
    double *limits[] = {&data->info.setup.min_current, &data->info.setup.max_current};
    for (size_t side = 0; side < DN_ARRAY_LENGTH(limits); side++)
        if ((*limits[side] = find_plateau(data, side ? 1 : -1, currents)) != 0)
            dn_log_warning(logger,
                           "the current stays at %s while the voltage changes; this is fitted as "
                           "the instrument's compliance limit, and the device has no such limit",
                           dn_format_quantity(*limits[side], "A").text);
    return DN_OK;
}

static double get_slew_rate(const dn_trace *trace, size_t k) {
    const double interval = k > 0 && trace->time ? dn_get_sample_interval(trace, k) : 0;
    return interval > 0 ? (trace->inputs[0][k] - trace->inputs[0][k - 1]) / interval : 0;
}

static double compute_parasitic_current(const dn_measurement_setup *setup, const dn_trace *trace,
                                        size_t k) {
    return setup->current_offset + setup->stray_capacitance * get_slew_rate(trace, k);
}

/* The currents where the voltage crosses 0, as a regression on the slew rate. */
typedef struct {
    dn_moments slew_rate, current, uncertainty;
    double product_sum, max_slew_rate;
} zero_crossings;

static void add_zero_crossings(const dn_training_data *data, const dn_trace *trace,
                               zero_crossings *crossings) {
    const double *v = trace->inputs[0], *y = trace->outputs[0];
    const double max_step = 0.1 * (data->input_moments[0].maximum - data->input_moments[0].minimum);
    for (size_t k = 2; k + 1 < trace->length; k++) {
        const double slew_rate = data->info.is_speed_assumed ? 0 : get_slew_rate(trace, k);
        crossings->max_slew_rate = fmax(crossings->max_slew_rate, fabs(slew_rate));
        const double fraction = v[k] == v[k - 1] ? 0 : v[k - 1] / (v[k - 1] - v[k]);
        const double current = y[k - 1] + fraction * (y[k] - y[k - 1]);
        const double curvature = y[k + 1] - y[k] - y[k - 1] + y[k - 2];
        if (v[k - 1] * v[k] > 0 || fabs(v[k] - v[k - 1]) > max_step || isnan(current + curvature))
            continue;
        dn_moments_add(&crossings->slew_rate, slew_rate);
        dn_moments_add(&crossings->current, current);
        dn_moments_add(&crossings->uncertainty, curvature / 2);
        crossings->product_sum += slew_rate * current;
    }
}

void dn_subtract_parasitic_current(dn_training_data *data) {
    if (data->port_index != 0 || data->info.terminals != DN_TWO_TERMINAL || dn_is_capacitive(data))
        return;
    zero_crossings c = {0};
    for (size_t p = 0; p < data->segments.count; p++)
        add_zero_crossings(data, &data->segments.items[p].trace, &c);
    if (c.current.count < 4)
        return;
    /* An estimate counts if it exceeds three standard errors. */
    const double count = (double)c.current.count, spread = c.slew_rate.squared_deviation_sum;
    const double error = 3 * dn_get_root_mean_square(&c.uncertainty);
    const double deviation = dn_get_standard_deviation(&data->output_moments[0]);
    const double capacitance = (c.product_sum - count * c.slew_rate.mean * c.current.mean) / spread;
    dn_measurement_setup *setup = &data->info.setup;
    if (capacitance * sqrt(spread) > error &&
        capacitance * c.max_slew_rate < MAX_STRAY_FRACTION * deviation)
        setup->stray_capacitance = capacitance;
    const double offset = c.current.mean - setup->stray_capacitance * c.slew_rate.mean;
    if (fabs(offset) * sqrt(count) > fmax(error, dn_get_standard_deviation(&c.current)) &&
        fabs(offset) > fabs(c.uncertainty.mean) && /* the bias of interpolating a curve */
        fabs(offset) < MAX_OFFSET_FRACTION * deviation)
        setup->current_offset = offset;
    for (size_t p = 0; p < data->segments.count; p++) {
        const dn_trace *trace = &data->segments.items[p].trace;
        for (size_t k = 0; k < trace->length; k++)
            trace->outputs[0][k] -= compute_parasitic_current(setup, trace, k);
    }
    setup->min_current -= setup->min_current != 0 ? setup->current_offset : 0;
    setup->max_current -= setup->max_current != 0 ? setup->current_offset : 0;
}

/* `limit`, or infinity of that sign if it is absent or over 2 % of the samples exceed it. */
static double get_effective_limit(double limit, double sign, const dn_trace *measured) {
    size_t excess_count = 0;
    for (size_t k = 0; k < measured->length; k++)
        excess_count += measured->outputs[0][k] / limit > 1 + 2 * MAX_PLATEAU_TOLERANCE;
    return limit == 0 || 50 * excess_count > measured->length ? sign * INFINITY : limit;
}

void dn_apply_measurement_setup(const dn_measurement_setup *setup, const dn_trace *measured,
                                double *current) {
    if (setup->min_current == 0 && setup->max_current == 0 && setup->current_offset == 0 &&
        setup->stray_capacitance == 0)
        return;
    const double minimum = get_effective_limit(setup->min_current, -1, measured),
                 maximum = get_effective_limit(setup->max_current, 1, measured);
    for (size_t k = 0; k < measured->length; k++)
        current[k] = fmin(fmax(current[k], minimum), maximum) +
                     compute_parasitic_current(setup, measured, k);
}
