/* pulses.c: the steady state, paired pulses, pulse trains and their decay. */
#include "analysis/characterize/context.h"
#include "dynode/error.h"

#include <math.h>

enum { LEVEL_COUNT = 41, PULSE_COUNT = 8, DECAY_TIME_COUNT = 50 };

/* In time constants. A physics model's adaptive steps grow as it settles, so it can run longer. */
static double get_settling_factor(const dn_characterization_context *context) {
    return context->model->info.parameters ? 1000 : 50;
}

dn_status dn_measure_steady_state(dn_characterization_context *context, dn_error *err) {
    const dn_characterize_options *o = &context->options;
    const dn_label columns[] = {context->input, context->output, {"settled", ""}, {"", ""}};
    dn_measurement_table *table =
        dn_create_measurement_table(context, DN_MEASUREMENT_STEADY_STATE, columns, LEVEL_COUNT);
    if (context->failed)
        return dn_fail_out_of_memory(err);
    const double settling_time = get_settling_factor(context) * o->time_constant;
    double outputs[LEVEL_COUNT][3], peak = 0, inputs[LEVEL_COUNT];
    for (int i = 0; i < LEVEL_COUNT; i++) {
        const double v = inputs[i] =
            (o->min_input * (LEVEL_COUNT - 1 - i) + o->max_input * i) / (LEVEL_COUNT - 1);
        DN_TRY(dn_apply_input_levels(
            context, (dn_input_level[]){{0, v}, {settling_time / 2, v}, {settling_time, v}}, 3,
            outputs[i], err));
        peak = fmax(peak, fabs(outputs[i][2]));
    }
    for (int i = 0; i < LEVEL_COUNT; i++)
        dn_measurement_table_add_row(
            table, (double[]){inputs[i], outputs[i][2],
                              fabs(outputs[i][2] - outputs[i][1]) <= 1e-3 * peak});
    return DN_OK;
}

/* Three levels per pulse: its start, its end, and the return to `rest`. Returns the level count. */
static size_t add_pulses(dn_input_level *levels, size_t count, double rest, double amplitude,
                         double width, double interval) {
    levels[0] = (dn_input_level){0, rest};
    for (size_t i = 0; i < count; i++) {
        const double start = (double)i * (width + interval);
        levels[3 * i + 1] = (dn_input_level){start, amplitude};
        levels[3 * i + 2] = (dn_input_level){start + width, amplitude};
        levels[3 * i + 3] = (dn_input_level){start + width, rest};
    }
    return 3 * count + 1;
}

static size_t get_pulse_end_index(size_t index) { return 3 * index + 2; }

static double compute_percent_change(double from, double to) {
    return from != 0 ? 100 * (to / from - 1) : NAN;
}

/* `sign` is 1 for facilitation and -1 for depression. */
static const double *find_extreme_pair(const dn_measurement_table *pairs, double sign) {
    const double *extreme = NULL;
    for (size_t i = 0; i < pairs->row_count; i++) {
        const double *row = pairs->values + i * pairs->column_count;
        if (sign * row[DN_PAIR_CHANGE] > (extreme ? sign * extreme[DN_PAIR_CHANGE] : 0.01))
            extreme = row;
    }
    return extreme;
}

static void grade_plasticity(dn_characteristics *result) {
    const dn_measurement_table *pairs = &result->tables[DN_MEASUREMENT_PAIRED_PULSES];
    result->max_facilitation_row = find_extreme_pair(pairs, 1);
    result->max_depression_row = find_extreme_pair(pairs, -1);
    if (result->max_facilitation_row && result->max_facilitation_row[DN_PAIR_CHANGE] >= 1)
        result->plasticity |= DN_PLASTICITY_FACILITATION;
    if (result->max_depression_row && result->max_depression_row[DN_PAIR_CHANGE] <= -1)
        result->plasticity |= DN_PLASTICITY_DEPRESSION;
}

dn_status dn_measure_paired_pulses(dn_characterization_context *context, dn_error *err) {
    static const double factors[] = {0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5};
    double intervals[DN_ARRAY_LENGTH(factors)];
    dn_scale_pulse_times(context, factors, DN_ARRAY_LENGTH(factors), intervals);
    const dn_characterize_options *o = &context->options;
    const double rest = context->result->rest_level;
    const double amplitudes[] = {o->min_input, (o->min_input + rest) / 2, (o->max_input + rest) / 2,
                                 o->max_input};
    const dn_label columns[] = {dn_make_measurement_label("amplitude", &context->input, NULL),
                                {"width", "s"},
                                {"interval", "s"},
                                dn_make_measurement_label("first", &context->output, NULL),
                                dn_make_measurement_label("second", &context->output, NULL),
                                {"change", "%"},
                                {"", ""}};
    const size_t case_count = o->pulse_width_count * DN_ARRAY_LENGTH(intervals);
    dn_measurement_table *table = dn_create_measurement_table(
        context, DN_MEASUREMENT_PAIRED_PULSES, columns, DN_ARRAY_LENGTH(amplitudes) * case_count);
    if (context->failed)
        return dn_fail_out_of_memory(err);
    for (size_t a = 0; a < DN_ARRAY_LENGTH(amplitudes); a++)
        for (size_t i = 0;
             i < case_count && fabs(amplitudes[a] - rest) > 0.02 * (o->max_input - o->min_input);
             i++) {
            const double width = o->pulse_widths[i / DN_ARRAY_LENGTH(intervals)];
            const double interval = intervals[i % DN_ARRAY_LENGTH(intervals)];
            dn_input_level levels[7];
            double y[7];
            DN_TRY(dn_apply_input_levels(
                context, levels, add_pulses(levels, 2, rest, amplitudes[a], width, interval), y,
                err));
            const double first = y[get_pulse_end_index(0)], second = y[get_pulse_end_index(1)];
            dn_measurement_table_add_row(table,
                                         (double[]){amplitudes[a], width, interval, first, second,
                                                    compute_percent_change(first, second)});
        }
    grade_plasticity(context->result);
    return DN_OK;
}

/* The decay time that the physical summary's class of retention allows. */
static double find_decay_time(const dn_physical_summary *summary, const double *times,
                              const double *excess) {
    if (isnan(summary->relaxation_time))
        return NAN;
    return dn_find_decay_time(
        times, excess, DECAY_TIME_COUNT,
        summary->retention == DN_RETENTION_VOLATILE ? 0 : excess[DECAY_TIME_COUNT - 1]);
}

/* From a thousandth of the time constant, or of the relaxation time, to well beyond both. */
static void select_decay_times(const dn_characterization_context *context, double *times) {
    const double time_constant = context->options.time_constant,
                 relaxation_time = context->result->summary.relaxation_time;
    const double first = 1e-3 * fmin(time_constant, relaxation_time),
                 last = fmax(get_settling_factor(context) * time_constant, 20 * relaxation_time);
    for (int k = 0; k < DECAY_TIME_COUNT; k++)
        times[k] = k ? first * pow(last / first, (k - 1.0) / (DECAY_TIME_COUNT - 2)) : 0;
}

/* The excess is relative to a reference instance with the same read level and no pulses. */
static dn_status measure_train(dn_characterization_context *context, double amplitude, double width,
                               dn_error *err) {
    enum { TRAIN_LENGTH = 3 * PULSE_COUNT + 1, TOTAL_LENGTH = TRAIN_LENGTH + 2 * DECAY_TIME_COUNT };
    dn_characteristics *result = context->result;
    dn_input_level levels[TOTAL_LENGTH];
    double y[2][TOTAL_LENGTH], times[DECAY_TIME_COUNT], excess[DECAY_TIME_COUNT];
    select_decay_times(context, times);
    /* A read takes no time, so the device rests in between. A model with delays needs time to
     * respond, so its read level stays on. */
    const double idle_level =
        context->model->timing.tap_count > 1 ? result->read_level : result->rest_level;
    for (int is_reference = 0; is_reference < 2; is_reference++) {
        add_pulses(levels, PULSE_COUNT, result->rest_level,
                   is_reference ? result->rest_level : amplitude, width, width);
        for (int k = 0; k < 2 * DECAY_TIME_COUNT; k++)
            levels[TRAIN_LENGTH + k] =
                (dn_input_level){levels[TRAIN_LENGTH - 1].time + times[k / 2],
                                 k % 2 ? idle_level : result->read_level};
        DN_TRY(dn_apply_input_levels(context, levels, TOTAL_LENGTH, y[is_reference], err));
    }
    for (size_t i = 0; i < PULSE_COUNT; i++)
        dn_measurement_table_add_row(
            &result->tables[DN_MEASUREMENT_PULSE_TRAINS],
            (double[]){width, (double)i + 1, y[0][get_pulse_end_index(i)]});
    for (int k = 0; k < DECAY_TIME_COUNT; k++) {
        excess[k] = y[0][TRAIN_LENGTH + 2 * k] - y[1][TRAIN_LENGTH + 2 * k];
        dn_measurement_table_add_row(
            &result->tables[DN_MEASUREMENT_DECAY],
            (double[]){width, times[k], y[0][TRAIN_LENGTH + 2 * k], excess[k]});
    }
    const double first = y[0][get_pulse_end_index(0)],
                 last = y[0][get_pulse_end_index(PULSE_COUNT - 1)];
    dn_measurement_table_add_row(&result->tables[DN_MEASUREMENT_RETENTION],
                                 (double[]){width, first, last, excess[0],
                                            find_decay_time(&result->summary, times, excess)});
    return DN_OK;
}

/* The end of the input range at which the second response differs most from the first. */
static double select_train_amplitude(const dn_characterization_context *context) {
    const dn_measurement_table *pairs = &context->result->tables[DN_MEASUREMENT_PAIRED_PULSES];
    double amplitude = context->options.max_input, max_change = -1;
    for (size_t row = pairs->row_count; row-- > 0;) {
        const double *v = pairs->values + row * pairs->column_count;
        if ((v[DN_PAIR_AMPLITUDE] == context->options.min_input ||
             v[DN_PAIR_AMPLITUDE] == context->options.max_input) &&
            fabs(v[DN_PAIR_SECOND] - v[DN_PAIR_FIRST]) > 1.01 * max_change) {
            max_change = fabs(v[DN_PAIR_SECOND] - v[DN_PAIR_FIRST]);
            amplitude = v[DN_PAIR_AMPLITUDE];
        }
    }
    return amplitude;
}

dn_status dn_measure_pulse_trains(dn_characterization_context *context, dn_error *err) {
    const dn_characterize_options *o = &context->options;
    dn_characteristics *result = context->result;
    result->train_amplitude = select_train_amplitude(context);
    /* A two-terminal device carries no current at 0 V, so it is read at a small voltage. */
    result->read_level = dn_has_current_output(context->model) && result->rest_level == 0
                             ? result->train_amplitude / 10
                             : result->rest_level;
    const dn_label width = {"width", "s"},
                   excess = dn_make_measurement_label("excess", &context->output, NULL), end = {0};
    dn_create_measurement_table(context, DN_MEASUREMENT_PULSE_TRAINS,
                                (dn_label[]){width, {"pulse", ""}, context->output, end},
                                o->pulse_width_count * PULSE_COUNT);
    dn_create_measurement_table(context, DN_MEASUREMENT_DECAY,
                                (dn_label[]){width, {"time", "s"}, context->output, excess, end},
                                o->pulse_width_count * DECAY_TIME_COUNT);
    dn_create_measurement_table(
        context, DN_MEASUREMENT_RETENTION,
        (dn_label[]){width,
                     dn_make_measurement_label("first", &context->output, NULL),
                     dn_make_measurement_label("last", &context->output, NULL),
                     excess,
                     {"decay time", "s"},
                     end},
        o->pulse_width_count);
    if (context->failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < o->pulse_width_count; i++)
        DN_TRY(measure_train(context, result->train_amplitude, o->pulse_widths[i], err));
    return DN_OK;
}
