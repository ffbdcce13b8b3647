/* data_quality.c: summary statistics of traces, and warnings about probable measurement faults. */
#include "base/statistics.h"
#include "datasets/column_names.h"
#include "dynode/quantity.h"
#include "dynode/trace_io.h"

#include <math.h>
#include <string.h>

static dn_sample_summary summarize_moments(dn_moments moments) {
    return (dn_sample_summary){moments.count, moments.minimum, moments.maximum, moments.mean};
}

size_t dn_traces_count_samples(const dn_traces *set) {
    size_t sample_count = 0;
    for (size_t i = 0; i < set->count; i++)
        sample_count += set->traces[i].length;
    return sample_count;
}

dn_sample_summary dn_traces_summarize_signal(const dn_traces *set, dn_column_role role,
                                             size_t index) {
    dn_moments moments = {0};
    for (const dn_trace *t = set->traces; t < set->traces + set->count; t++)
        dn_moments_add_all(&moments, role == DN_ROLE_OUTPUT ? t->outputs[index] : t->inputs[index],
                           t->length);
    return summarize_moments(moments);
}

dn_sample_summary dn_trace_summarize_intervals(const dn_trace *trace) {
    dn_moments moments = {0};
    for (size_t k = 1; trace->time && k < trace->length; k++)
        dn_moments_add(&moments, trace->time[k] - trace->time[k - 1]);
    return summarize_moments(moments);
}

/* A sample is clipped if it stays within 1e-4 * span of the extreme `level` as the input varies. */
static void check_clipping(const dn_traces *set, size_t output, double level, double span,
                           const dn_logger *logger) {
    enum { MIN_CLIPPED_COUNT = 5 };
    size_t clipped_count = 0;
    for (const dn_trace *t = set->traces; t < set->traces + set->count; t++) {
        const double *y = t->outputs[output], *u = t->inputs[0];
        for (size_t i = 1; i < t->length; i++)
            clipped_count += fabs(y[i] - level) < 1e-4 * span &&
                             fabs(y[i - 1] - level) < 1e-4 * span && (!u || u[i] != u[i - 1]);
    }
    const dn_label *label = &set->signals.outputs[output];
    if (clipped_count >= MIN_CLIPPED_COUNT && clipped_count * 200 >= dn_traces_count_samples(set) &&
        fabs(level) > 0.05 * span)
        dn_log_warning(logger, "'%s' stays at %s for %zu samples: clipping, or a compliance limit",
                       label->name, dn_format_quantity(level, label->unit).text, clipped_count);
}

static bool is_current(const dn_label *label) {
    return strcmp(*label->unit ? label->unit : dn_infer_unit(label->name), "A") == 0;
}

/* Whether the output's mean at negative input is over twice its mean near zero input. */
static bool is_rectified(const dn_traces *set, size_t output) {
    const dn_sample_summary input = dn_traces_summarize_signal(set, DN_ROLE_INPUT, 0);
    const double amplitude = fmin(-input.minimum, input.maximum);
    dn_moments negative = {0}, near_zero = {0};
    for (const dn_trace *t = set->traces; t < set->traces + set->count; t++)
        for (size_t i = 0; i < t->length; i++)
            if (t->inputs[0][i] < amplitude / 10)
                dn_moments_add(t->inputs[0][i] < -amplitude / 10 ? &negative : &near_zero,
                               t->outputs[output][i]);
    return amplitude > 0 && near_zero.count > 0 && negative.mean > 2 * near_zero.mean;
}

static void check_output(const dn_traces *set, size_t output, const dn_logger *logger) {
    const dn_label *label = &set->signals.outputs[output];
    const dn_sample_summary values = dn_traces_summarize_signal(set, DN_ROLE_OUTPUT, output);
    const double span = values.maximum - values.minimum;
    const double peak = fmax(values.maximum, -values.minimum);
    if (span == 0) {
        dn_log_warning(logger, "'%s' is constant", label->name);
        return;
    }
    check_clipping(set, output, values.maximum, span, logger);
    check_clipping(set, output, values.minimum, span, logger);
    if (!is_current(label))
        return;
    if (set->signals.input_count > 0 && values.minimum >= 0 && is_rectified(set, output))
        dn_log_warning(logger,
                       "'%s' is positive at negative input; if it is a magnitude, set "
                       "options.restore_sign",
                       label->name);
    if (!*label->unit && peak > 10)
        dn_log_warning(logger,
                       "'%s' has no unit and reaches %g, which is implausible in amperes; specify "
                       "its unit with options.unit_overrides",
                       label->name, peak);
}

/* A gap is an interval over GAP_RATIO times as long as both adjacent intervals. */
static void check_time_gaps(const dn_traces *set, const dn_logger *logger) {
    enum { GAP_RATIO = 5 };
    size_t gap_count = 0;
    double max_gap = 0, max_gap_start = 0;
    const char *source = "";
    for (const dn_trace *t = set->traces; t < set->traces + set->count; t++)
        for (size_t i = 2; t->time && i + 1 < t->length; i++) {
            const double *time = t->time + i;
            double interval = time[0] - time[-1];
            if (interval <= GAP_RATIO * fmax(fabs(time[-1] - time[-2]), fabs(time[1] - time[0])))
                continue;
            gap_count++;
            if (interval > max_gap) {
                max_gap = interval;
                max_gap_start = time[-1];
                source = t->source;
            }
        }
    if (gap_count > 0)
        dn_log_warning(logger, "time has %zu gap%s; the longest lasts %s, from %s in %s", gap_count,
                       gap_count == 1 ? "" : "s", dn_format_quantity(max_gap, "s").text,
                       dn_format_quantity(max_gap_start, "s").text, source);
}

void dn_traces_check_quality(const dn_traces *set, const dn_logger *logger) {
    for (size_t i = 0; i < set->signals.output_count; i++)
        check_output(set, i, logger);
    check_time_gaps(set, logger);
}
