/* outliers.c: plateaus at a current limit, isolated spikes, and settling. */
#include "training/outliers.h"

#include "dynode/error.h"

#include <math.h>
#include <string.h>

/* Relative. A compliance limit is this flat; a device's saturation is not. */
static const double PLATEAU_TOLERANCE = 1e-3;
/* The minimum ratio of a spike to the typical change around it. */
static const double OUTLIER_THRESHOLD = 8;
enum { MIN_PLATEAU_LENGTH = 4, MEDIAN_RADIUS = 2, NEIGHBORHOOD_RADIUS = 12 };

/* Whether the voltage varies over the samples at `limit` and the current reaches the limit
 * abruptly; a saturating device approaches it asymptotically. */
static bool is_compliance(const dn_trace *trace, const double *y, double limit) {
    dn_moments on_plateau = {0}, voltage = {0};
    size_t near_limit_count = 0;
    for (size_t k = 0; k < trace->length; k++) {
        double relative_gap = 1 - y[k] / limit;
        dn_moments_add(&voltage, trace->inputs[0][k]);
        if (relative_gap < PLATEAU_TOLERANCE)
            dn_moments_add(&on_plateau, trace->inputs[0][k]);
        else
            near_limit_count += relative_gap < 10 * PLATEAU_TOLERANCE;
    }
    /* A capacitor under a triangle has a flat current too, but at both signs of the voltage. */
    const double span = on_plateau.maximum - on_plateau.minimum;
    if (fmin(on_plateau.maximum, -on_plateau.minimum) > 0.2 * span)
        return false;
    bool is_flat =
        on_plateau.count > 4 * near_limit_count && on_plateau.count >= MIN_PLATEAU_LENGTH;
    return is_flat && span > 0.02 * (voltage.maximum - voltage.minimum);
}

/* A plateau at a limit of `setup` stays. */
static size_t exclude_plateaus(dn_trace *trace, const dn_signals *signals, size_t output,
                               const dn_measurement_setup *setup) {
    double *y = trace->outputs[output];
    dn_moments range = {0};
    dn_moments_add_all(&range, y, trace->length);
    if (strcmp(signals->outputs[output].unit, "A") != 0 || !(range.maximum > range.minimum))
        return 0;
    const double limits[] = {fmin(range.minimum, 0), fmax(range.maximum, 0)};
    size_t excluded_count = 0;
    for (size_t side = 0; side < DN_ARRAY_LENGTH(limits); side++) {
        const double modelled_limit = side ? setup->max_current : setup->min_current;
        if (limits[side] == 0 || fabs(modelled_limit / limits[side] - 1) < 0.05 ||
            !is_compliance(trace, y, limits[side]))
            continue;
        for (size_t k = 0; k < trace->length; k++)
            if (1 - y[k] / limits[side] < PLATEAU_TOLERANCE) {
                y[k] = NAN;
                excluded_count++;
            }
    }
    return excluded_count;
}

size_t dn_exclude_compliance_samples(dn_trace *trace, const dn_signals *signals, size_t output) {
    return exclude_plateaus(trace, signals, output, &(dn_measurement_setup){0});
}

/* The signed distance of sample k from the local median; 0 where the values are monotonic. */
static double compute_prominence(const double *values, size_t length, size_t k) {
    double window[2 * MEDIAN_RADIUS + 1];
    size_t first_index = k < MEDIAN_RADIUS ? 0 : k - MEDIAN_RADIUS;
    first_index = first_index + DN_ARRAY_LENGTH(window) > length ? length - DN_ARRAY_LENGTH(window)
                                                                 : first_index;
    memcpy(window, values + first_index, sizeof window);
    size_t increase_count = 0; /* at either end of a trace the window is not centred */
    for (size_t j = 1; j < DN_ARRAY_LENGTH(window); j++)
        increase_count += window[j] > window[j - 1];
    if (first_index + MEDIAN_RADIUS != k &&
        (increase_count == 0 || increase_count == DN_ARRAY_LENGTH(window) - 1))
        return 0;
    return values[k] - dn_compute_quantile(window, DN_ARRAY_LENGTH(window), 0.5);
}

/* The 70th percentile of the absolute first differences near sample k. */
static double estimate_local_change(const double *values, size_t length, size_t k) {
    double changes[2 * NEIGHBORHOOD_RADIUS];
    size_t count = 0;
    for (size_t j = k > NEIGHBORHOOD_RADIUS ? k - NEIGHBORHOOD_RADIUS : 0;
         j + 1 < length && count < DN_ARRAY_LENGTH(changes); j++)
        changes[count++] = fabs(values[j + 1] - values[j]);
    return dn_compute_quantile(changes, count, 0.7);
}

/* Whether an input has an edge or a pulse at sample k or just before. With include_slope_changes, a
 * discontinuous slope counts too: a capacitive current jumps there, and a nonlinear one peaks. */
static bool has_input_edge(const dn_trace *trace, const dn_signals *signals, size_t k,
                           bool include_slope_changes) {
    for (size_t i = 0; i < signals->input_count; i++) {
        const double *u = trace->inputs[i];
        const double typical_change = estimate_local_change(u, trace->length, k);
        for (size_t j = k > MEDIAN_RADIUS ? k - MEDIAN_RADIUS : 1; j <= k + 1 && j < trace->length;
             j++) {
            const double change = u[j] - u[j - 1],
                         slope_change = j > 1 ? change - (u[j - 1] - u[j - 2]) : 0;
            if (fabs(change) > 3 * typical_change ||
                (include_slope_changes &&
                 fabs(slope_change) > 0.5 * typical_change + 0.005 * fabs(u[j])))
                return true;
        }
    }
    return false;
}

enum { MAX_LISTED_SPIKES = 256 };

typedef struct {
    const dn_trace *trace;
    long index;
    double input, height;
} spike;

typedef struct {
    spike items[MAX_LISTED_SPIKES];
    size_t count; /* may exceed the number listed */
} spike_list;

/* Finds spikes of one or two samples that no input edge explains. */
static void find_spikes(dn_trace *trace, const dn_signals *signals, size_t output,
                        spike_list *spikes, bool should_exclude) {
    double *y = trace->outputs[output];
    dn_moments all = {0};
    dn_moments_add_all(&all, y, trace->length);
    const double deviation = dn_get_standard_deviation(&all);
    for (size_t k = 0; k < trace->length; k++) {
        const double prominence = compute_prominence(y, trace->length, k),
                     height = fabs(prominence);
        if (!(height > 0.02 * deviation &&
              height > OUTLIER_THRESHOLD * estimate_local_change(y, trace->length, k)) ||
            has_input_edge(trace, signals, k, height < 10 * deviation))
            continue;
        if (spikes->count < MAX_LISTED_SPIKES)
            spikes->items[spikes->count] = (spike){trace, (long)k, trace->inputs[0][k], prominence};
        spikes->count++;
        y[k] = should_exclude ? NAN : y[k];
    }
}

/* Excludes the first samples of a sweep if they change fast and then abruptly become steady. */
static size_t exclude_settling_samples(const dn_trace *trace, double *y) {
    enum { STEADY_LENGTH = 8 };
    for (size_t last = trace->length / 30; last > 0; last--) {
        double max_steady_change = 0, level = fabs(y[last]);
        for (size_t k = last; k < last + STEADY_LENGTH; k++)
            max_steady_change = fmax(max_steady_change, fabs(y[k + 1] - y[k]));
        if (fabs(y[last] - y[last - 1]) > OUTLIER_THRESHOLD * max_steady_change + 0.01 * level) {
            for (size_t k = 0; k < last; k++)
                y[k] = NAN;
            return last;
        }
    }
    return 0;
}

/* Whether most spikes recur with their sign and height at the same input value. They are then a
 * response of the device. */
static bool are_spikes_repeatable(const dn_training_data *data, const spike *spikes, size_t count) {
    const double tolerance =
        0.01 * (data->input_moments[0].maximum - data->input_moments[0].minimum);
    size_t repeated_count = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_repeated = false;
        for (size_t j = 0; j < count; j++)
            is_repeated |= fabs(spikes[j].input - spikes[i].input) <= tolerance &&
                           fabs(spikes[j].height / spikes[i].height - 1) < 0.3 &&
                           (spikes[j].trace != spikes[i].trace ||
                            labs(spikes[j].index - spikes[i].index) > MEDIAN_RADIUS);
        repeated_count += is_repeated;
    }
    return 4 * repeated_count > 3 * count;
}

static size_t exclude_output_spikes(dn_training_data *data, size_t output) {
    spike_list spikes = {0};
    for (size_t p = 0; p < data->segments.count; p++)
        find_spikes(&data->segments.items[p].trace, &data->info.signals, output, &spikes, false);
    if (spikes.count == 0 ||
        are_spikes_repeatable(data, spikes.items,
                              spikes.count < MAX_LISTED_SPIKES ? spikes.count : MAX_LISTED_SPIKES))
        return 0;
    spikes.count = 0;
    for (size_t p = 0; p < data->segments.count; p++)
        find_spikes(&data->segments.items[p].trace, &data->info.signals, output, &spikes, true);
    return spikes.count;
}

void dn_exclude_spikes(dn_training_data *data, const dn_logger *logger) {
    const dn_signals *signals = &data->info.signals;
    for (size_t i = 0; i < signals->output_count; i++) {
        size_t settling_count = 0;
        /* In a device with memory, an initial transient may be part of the response. */
        for (size_t p = 0; data->is_static && p < data->segments.count; p++)
            settling_count += exclude_settling_samples(&data->segments.items[p].trace,
                                                       data->segments.items[p].trace.outputs[i]);
        if (settling_count)
            dn_log_warning(logger, "samples of '%s' excluded while the instrument settled: %zu",
                           signals->outputs[i].name, settling_count);
        const size_t spike_count = exclude_output_spikes(data, i);
        if (spike_count)
            dn_log_warning(
                logger,
                "samples of '%s' excluded as spikes that the inputs do not account for: %zu",
                signals->outputs[i].name, spike_count);
    }
}

size_t dn_exclude_other_compliance(dn_training_data *data, const dn_logger *logger) {
    const dn_signals *signals = &data->info.signals;
    const dn_measurement_setup no_setup = {0};
    size_t total_count = 0;
    for (size_t i = 0; i < signals->output_count; i++) {
        size_t count = 0;
        for (size_t p = 0; p < data->segments.count; p++)
            count += exclude_plateaus(&data->segments.items[p].trace, signals, i,
                                      i == 0 ? &data->info.setup : &no_setup);
        if (count)
            dn_log_warning(logger,
                           "samples of '%s' excluded because they sit at a compliance limit: %zu",
                           signals->outputs[i].name, count);
        total_count += count;
    }
    return total_count;
}
