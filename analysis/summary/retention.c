/* retention.c: writing a model with each extreme of its inputs, and following it at rest. */
#include "analysis/summary/context.h"
#include "base/statistics.h"

#include <math.h>

enum { MAX_WRITTEN_INPUTS = 4, POINTS_PER_DECADE = 8, MAX_REST_POINTS = 320 };
enum { REST_START = 2 };        /* the samples before it are the start and the end of the pulse */
enum { MAX_REVIVAL_COUNT = 3 }; /* more rises of the spread mean an oscillation, which never ends */
static const double MIN_RELATIVE_CHANGE = 1e-3, RELAXED_FRACTION = 0.01;
static const double MAX_VOLATILE_FRACTION = 0.05, MIN_NON_VOLATILE_FRACTION = 0.9;

typedef struct {
    size_t count;
    double times[MAX_REST_POINTS]; /* from the end of the pulse: 0, then in geometric steps */
    /* The largest difference between the reads of differently written instances. */
    double spreads[DN_READ_COUNT][MAX_REST_POINTS];
    double magnitudes[DN_READ_COUNT]; /* the largest read at time 0 */
} rest_curves;

/* A pulse of `level` on one input, and the rest. */
static dn_status append_write(const dn_model *model, const rest_curves *curves, size_t input,
                              double level, dn_traces *stimulus, dn_error *err) {
    const double width =
        fmin(dn_get_probe_periods(model).longest / 4, dn_get_max_probe_duration(model));
    dn_trace *trace;
    DN_TRY(dn_append_idle_trace(model, REST_START + curves->count, stimulus, &trace, err));
    trace->inputs[input][0] = trace->inputs[input][1] = level;
    /* The pulse ends at time 0, so that short rests keep their precision. */
    trace->time[0] = -width;
    for (size_t k = 0; k < curves->count; k++)
        trace->time[REST_START + k] = curves->times[k];
    return DN_OK;
}

static dn_status simulate_rests(dn_summary_context *context, double duration, rest_curves *curves,
                                dn_error *err) {
    const dn_model *model = context->model;
    const double first_time = 1e-5 * fmin(dn_get_probe_periods(model).shortest, duration);
    *curves = (rest_curves){
        (size_t)fmin(3 + POINTS_PER_DECADE * log10(duration / first_time), MAX_REST_POINTS)};
    for (size_t k = 1; k < curves->count; k++)
        curves->times[k] = duration * pow(first_time / duration, (double)(curves->count - 1 - k) /
                                                                     (double)(curves->count - 2));
    DN_SCOPED_TRACES(stimulus);
    DN_TRY(append_write(model, curves, 0, dn_get_idle_level(model, 0), &stimulus, err));
    for (size_t i = 0; i < model->info.signals.input_count && i < MAX_WRITTEN_INPUTS; i++) {
        const dn_input_info range = dn_get_probe_range(model, i);
        DN_TRY(append_write(model, curves, i, range.minimum, &stimulus, err));
        DN_TRY(append_write(model, curves, i, range.maximum, &stimulus, err));
    }
    const double *reads;
    dn_traces_clear(&context->rest_response);
    DN_TRY(
        dn_simulate_with_reads(&context->reader, &stimulus, &context->rest_response, &reads, err));
    for (size_t type = 0; type < DN_READ_COUNT; type++)
        for (size_t k = 0; k < curves->count; k++) {
            dn_moments values = {0};
            for (size_t t = 0; t < stimulus.count; t++)
                dn_moments_add(
                    &values,
                    reads[(t * stimulus.traces->length + REST_START + k) * DN_READ_COUNT + type]);
            curves->spreads[type][k] = values.maximum - values.minimum;
            if (k == 0)
                curves->magnitudes[type] = fmax(values.maximum, -values.minimum);
        }
    return DN_OK;
}

/* The charge if it carries the larger part of the memory, else the small-signal read, unless the
 * memory shows only at a large input. */
static dn_read_type select_read_type(const rest_curves *curves) {
    dn_read_type largest = DN_READ_SMALL_SIGNAL;
    for (dn_read_type type = 0; type < DN_READ_COUNT; type++)
        largest = curves->spreads[type][0] > curves->spreads[largest][0] ? type : largest;
    const bool shows_at_small_signal =
        curves->spreads[DN_READ_SMALL_SIGNAL][0] >
        MIN_RELATIVE_CHANGE * curves->magnitudes[DN_READ_SMALL_SIGNAL];
    return largest != DN_READ_CHARGE && shows_at_small_signal ? DN_READ_SMALL_SIGNAL : largest;
}

static bool is_oscillating(const double *spreads, size_t count) {
    size_t revival_count = 0;
    for (size_t k = 2; k < count; k++)
        revival_count += spreads[k - 1] < spreads[k - 2] &&
                         spreads[k] - spreads[k - 1] > RELAXED_FRACTION * spreads[0];
    return revival_count > MAX_REVIVAL_COUNT;
}

dn_status dn_test_retention(dn_summary_context *context, dn_error *err) {
    dn_physical_summary *summary = context->summary;
    const double max_duration = dn_get_max_probe_duration(context->model);
    rest_curves curves;
    double *spreads, duration = 10 * dn_get_probe_periods(context->model).longest;
    for (;;) {
        duration = fmin(duration, max_duration);
        DN_TRY(simulate_rests(context, duration, &curves, err));
        context->read_type = select_read_type(&curves);
        spreads = curves.spreads[context->read_type];
        if (!(spreads[0] > MIN_RELATIVE_CHANGE * curves.magnitudes[context->read_type])) {
            summary->retention = DN_RETENTION_NO_MEMORY;
            return DN_OK;
        }
        if (duration == max_duration || spreads[curves.count - 1] < RELAXED_FRACTION * spreads[0] ||
            is_oscillating(spreads, curves.count))
            break;
        duration *= 100;
    }
    const double retained = spreads[curves.count - 1];
    summary->probed_rest_duration = duration;
    summary->retained_fraction = retained / spreads[0];
    summary->retention = summary->retained_fraction <= MAX_VOLATILE_FRACTION ? DN_RETENTION_VOLATILE
                         : summary->retained_fraction < MIN_NON_VOLATILE_FRACTION
                             ? DN_RETENTION_PARTLY_VOLATILE
                             : DN_RETENTION_NON_VOLATILE;
    if (summary->retention != DN_RETENTION_NON_VOLATILE)
        summary->relaxation_time =
            dn_find_decay_time(curves.times, spreads, curves.count,
                               summary->retention == DN_RETENTION_VOLATILE ? 0 : retained);
    /* What relaxes within a small part of a sweep is a reversible response, as of a dielectric. */
    size_t settled = 0;
    while (settled + 1 < curves.count &&
           curves.times[settled] < dn_get_probe_periods(context->model).typical / 10)
        settled++;
    if (summary->retention == DN_RETENTION_PARTLY_VOLATILE &&
        retained >= MIN_NON_VOLATILE_FRACTION * spreads[settled])
        summary->retention = DN_RETENTION_NON_VOLATILE;
    return DN_OK;
}
