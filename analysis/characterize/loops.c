/* loops.c: hysteresis loops under a sine, with their lobe areas, pinch point and harmonics. */
#include "analysis/characterize/context.h"
#include "base/c_locale.h"
#include "datasets/spectrum.h"
#include "dynode/error.h"
#include "dynode/util/text.h"

#include <math.h>
#include <string.h>

enum {
    POINT_COUNT = 400,
    BRANCH_LENGTH = POINT_COUNT / 2,
    HARMONIC_COUNT = 10,
    MIN_CYCLES = 3,
    MAX_CYCLES = 60
};

/* One cycle of POINT_COUNT + 1 samples. The input starts at its midpoint and rises. */
typedef struct {
    double frequency;
    const double *input, *output;
} hysteresis_loop;

/* Sample k of each branch, counted from the minimum input to the maximum. */
static size_t get_rising_index(size_t k) { return (3 * POINT_COUNT / 4 + k) % POINT_COUNT; }
static size_t get_falling_index(size_t k) { return 3 * POINT_COUNT / 4 - k; }
static double get_branch_difference(const hysteresis_loop *loop, size_t k) {
    return loop->output[get_falling_index(k)] - loop->output[get_rising_index(k)];
}

/* The fractional branch index of the crossing or contact nearest to an input of 0; else NaN. */
static double find_pinch(const hysteresis_loop *loop) {
    double max_difference = 0, peak = 0, pinch_index = NAN, min_distance = INFINITY;
    for (size_t k = 0; k <= BRANCH_LENGTH; k++) {
        max_difference = fmax(max_difference, fabs(get_branch_difference(loop, k)));
        peak = fmax(peak, fabs(loop->output[get_rising_index(k)]));
    }
    for (size_t k = 2; k + 2 < BRANCH_LENGTH && max_difference > 1e-9 * peak; k++) {
        const double previous = get_branch_difference(loop, k - 1),
                     current_difference = get_branch_difference(loop, k),
                     next = get_branch_difference(loop, k + 1);
        const bool crosses = current_difference * next < 0;
        const bool touches = fabs(current_difference) <=
                             fmin(fmin(fabs(previous), fabs(next)), 2e-3 * max_difference);
        if (!crosses && !touches)
            continue;
        const double fraction = crosses ? current_difference / (current_difference - next) : 0;
        const double input =
            loop->input[get_rising_index(k)] +
            fraction * (loop->input[get_rising_index(k + 1)] - loop->input[get_rising_index(k)]);
        if (fabs(input) < min_distance) {
            min_distance = fabs(input);
            pinch_index = (double)k + fraction;
        }
    }
    return pinch_index;
}

static double interpolate_rising_branch(const double *values, double index) {
    if (isnan(index))
        return NAN;
    const size_t k = (size_t)index;
    return values[get_rising_index(k)] +
           (index - (double)k) * (values[get_rising_index(k + 1)] - values[get_rising_index(k)]);
}

/* Adds the rows of the harmonics and returns the total harmonic distortion. That is NaN if the
 * fundamental is negligible, as in a response that is even in the input. */
static double add_harmonics(dn_measurement_table *table, const dn_spectrum *spectrum,
                            const hysteresis_loop *loop) {
    double amplitudes[BRANCH_LENGTH + 1], harmonic_rss = 0;
    dn_spectrum_compute_amplitudes(spectrum, loop->output, amplitudes);
    for (int order = 1; order <= HARMONIC_COUNT; order++) {
        harmonic_rss = order == 1 ? 0 : hypot(harmonic_rss, amplitudes[order]);
        dn_measurement_table_add_row(
            table, (double[]){loop->frequency, order, amplitudes[order],
                              dn_spectrum_get_phase(spectrum, order) * 180 / M_PI});
    }
    const double first = amplitudes[1];
    return first > 1e-2 * harmonic_rss ? harmonic_rss / first : NAN;
}

static void add_summary(dn_measurement_table *table, const hysteresis_loop *loop,
                        double distortion) {
    const double pinch = find_pinch(loop), split_index = isnan(pinch) ? BRANCH_LENGTH / 2.0 : pinch;
    double areas[2] = {0};
    for (size_t k = 0; k < BRANCH_LENGTH; k++)
        areas[(double)k + 0.5 > split_index] +=
            (fabs(get_branch_difference(loop, k)) + fabs(get_branch_difference(loop, k + 1))) / 2 *
            (loop->input[get_rising_index(k + 1)] - loop->input[get_rising_index(k)]);
    const double input_span =
        loop->input[get_rising_index(BRANCH_LENGTH)] - loop->input[get_rising_index(0)];
    double input = interpolate_rising_branch(loop->input, pinch),
           output = interpolate_rising_branch(loop->output, pinch);
    if (fabs(input) < 1e-12 * input_span) { /* rounding error of the sine */
        input = 0;
        output =
            fabs(output) < 1e-9 * fabs(loop->output[get_rising_index(BRANCH_LENGTH)]) ? 0 : output;
    }
    dn_measurement_table_add_row(
        table, (double[]){loop->frequency, areas[0], areas[1], input, output, distortion});
}

/* A membrane's charge is its capacitance times the sum of the input and its offset v_phi. */
static double get_offset_voltage(const dn_model_info *info) {
    for (size_t i = 0; info->parameters && i < info->parameter_count; i++)
        if (strcmp(info->parameters[i].name, "v_phi") == 0)
            return info->parameters[i].value;
    return 0;
}

static bool has_output_unit(const dn_characterization_context *context, const char *unit) {
    return strcmp(context->input.unit, "V") == 0 && strcmp(context->output.unit, unit) == 0;
}

static void add_points(const dn_characterization_context *context, dn_measurement_table *table,
                       const hysteresis_loop *loop) {
    const double step = 1 / (loop->frequency * POINT_COUNT),
                 offset = get_offset_voltage(&context->model->info);
    double charge = 0;
    for (size_t k = 0; k <= POINT_COUNT; k++) {
        const size_t previous = (k + POINT_COUNT - 1) % POINT_COUNT, next = k % POINT_COUNT + 1;
        const double *v = loop->input, *y = loop->output;
        double current = NAN;
        if (has_output_unit(context, "F")) {
            charge = y[k] * (v[k] + offset);
            current =
                (y[next] * (v[next] + offset) - y[previous] * (v[previous] + offset)) / (2 * step);
        } else if (k > 0) {
            charge += (y[k] + y[k - 1]) / 2 * step;
        }
        dn_measurement_table_add_row(
            table, (double[]){loop->frequency, (double)k * step, v[k], y[k], charge, current});
    }
}

dn_status dn_measure_loops(dn_characterization_context *context, dn_error *err) {
    DN_SCOPED_C_LOCALE;
    const dn_characterize_options *o = &context->options;
    const dn_label frequency = {"frequency", "Hz"}, end = {0};
    const dn_label charge = has_output_unit(context, "F") || has_output_unit(context, "A")
                                ? (dn_label){"charge", "C"}
                                : end;
    const dn_label current = has_output_unit(context, "F") ? (dn_label){"current", "A"} : end;
    const dn_label loop_columns[] = {
        frequency, {"time", "s"}, context->input, context->output, charge, current, end};
    const dn_label summary_columns[] = {
        frequency,
        dn_make_measurement_label("lower lobe", &context->input, &context->output),
        dn_make_measurement_label("upper lobe", &context->input, &context->output),
        dn_make_measurement_label("pinch input", &context->input, NULL),
        dn_make_measurement_label("pinch output", &context->output, NULL),
        {"THD", ""},
        end};
    const dn_label harmonic_columns[] = {
        frequency,
        {"order", ""},
        dn_make_measurement_label("amplitude", &context->output, NULL),
        {"phase", "deg"},
        end};
    dn_measurement_table *points = dn_create_measurement_table(
        context, DN_MEASUREMENT_LOOPS, loop_columns, o->frequency_count * (POINT_COUNT + 1));
    dn_measurement_table *summary = dn_create_measurement_table(
        context, DN_MEASUREMENT_HYSTERESIS, summary_columns, o->frequency_count);
    dn_measurement_table *harmonics = dn_create_measurement_table(
        context, DN_MEASUREMENT_HARMONICS, harmonic_columns, o->frequency_count * HARMONIC_COUNT);
    if (context->failed)
        return dn_fail_out_of_memory(err);
    DN_SCOPED_ARENA(arena);
    dn_spectrum spectrum;
    DN_TRY(dn_spectrum_init(&spectrum, POINT_COUNT, &arena, err));
    for (size_t i = 0; i < o->frequency_count; i++) {
        DN_SCOPED_TRACES(response);
        const double frequency_hz = o->frequencies[i];
        const double cycle_count =
            fmin(MIN_CYCLES + floor(10 * frequency_hz * o->time_constant), MAX_CYCLES);
        char sine[DN_TEXT_SIZE] = "";
        dn_append(sine, "", "sine:%.17g,%.17g,%g,%.17g", (o->max_input - o->min_input) / 2,
                  frequency_hz, cycle_count, (o->max_input + o->min_input) / 2);
        DN_TRY(dn_apply_input_waveform(context, sine, 1 / (frequency_hz * POINT_COUNT), &response,
                                       err));
        const dn_trace *trace = response.traces;
        const size_t first = trace->length - 1 - POINT_COUNT;
        const hysteresis_loop loop = {frequency_hz, trace->inputs[0] + first,
                                      trace->outputs[0] + first};
        add_points(context, points, &loop);
        add_summary(summary, &loop, add_harmonics(harmonics, &spectrum, &loop));
    }
    return DN_OK;
}
