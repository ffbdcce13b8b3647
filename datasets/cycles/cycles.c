/* cycles.c: selecting the type of a measurement's cycles, and the statistics of their features. */
#include "base/sort.h"
#include "base/statistics.h"
#include "datasets/cycles/context.h"
#include "datasets/table_write.h"
#include "datasets/terminals.h"

#include <math.h>
#include <string.h>

static const double SWEEP_FRACTION = 0.1; /* of the largest input; a smaller excursion is noise */

static const dn_label feature_labels[DN_FEATURE_COUNT] = {{"set voltage", "V"},
                                                          {"reset voltage", "V"},
                                                          {"on resistance", "Ohm"},
                                                          {"off resistance", "Ohm"},
                                                          {"on off ratio", ""},
                                                          {"energy", "J"},
                                                          {"remanent charge", "C"},
                                                          {"remanent polarization", "C/m2"},
                                                          {"coercive voltage", "V"},
                                                          {"imprint voltage", "V"},
                                                          {"coercive field", "V/m"},
                                                          {"threshold voltage", "V"},
                                                          {"subthreshold swing", "V/decade"},
                                                          {"hysteresis window", "V"},
                                                          {"potentiation nonlinearity", ""},
                                                          {"depression nonlinearity", ""}};

const char *dn_get_cycle_type_name(dn_cycle_type type) {
    static const char *const names[] = {"auto", "resistive", "ferroelectric", "transfer", "pulses"};
    return names[type];
}

bool dn_is_feature_logarithmic(dn_feature feature) {
    return feature == DN_FEATURE_ON_RESISTANCE || feature == DN_FEATURE_OFF_RESISTANCE ||
           feature == DN_FEATURE_ON_OFF_RATIO;
}

static dn_output_quantity identify_output(const dn_signals *signals) {
    static const struct {
        const char *unit;
        dn_output_quantity quantity;
    } quantities[] = {{"A", DN_QUANTITY_CURRENT},
                      {"S", DN_QUANTITY_CONDUCTANCE},
                      {"Ohm", DN_QUANTITY_CONDUCTANCE},
                      {"C", DN_QUANTITY_CHARGE},
                      {"C/m2", DN_QUANTITY_POLARIZATION}};
    const dn_terminals terminals = dn_infer_terminals(signals);
    if (terminals == DN_TRANSISTOR)
        return DN_QUANTITY_DRAIN_CURRENT;
    for (size_t i = 0; i < DN_ARRAY_LENGTH(quantities); i++)
        if (strcmp(signals->outputs[0].unit, quantities[i].unit) == 0 &&
            dn_is_unit_compatible(&signals->inputs[0], "V"))
            return quantities[i].quantity;
    return terminals == DN_TWO_TERMINAL && !dn_is_capacitance(&signals->outputs[0])
               ? DN_QUANTITY_CURRENT
               : DN_QUANTITY_OTHER;
}

static dn_cycle_type select_sweep_type(const dn_cycle_context *context, dn_excursions excursions) {
    bool has_complete = false;
    for (size_t i = 0; i < excursions.count; i++)
        has_complete |= excursions.items[i].is_complete;
    if (!has_complete || context->quantity == DN_QUANTITY_OTHER ||
        context->quantity == DN_QUANTITY_DRAIN_CURRENT)
        return DN_CYCLE_TRANSFER;
    const bool is_resistive =
        context->quantity == DN_QUANTITY_CONDUCTANCE ||
        (context->quantity == DN_QUANTITY_CURRENT && !dn_has_capacitive_current(excursions));
    return is_resistive ? DN_CYCLE_RESISTIVE : DN_CYCLE_FERROELECTRIC;
}

static void measure_features(dn_cycle_context *context) {
    dn_cycle_type *type = &context->result->options.type;
    if (*type == DN_CYCLE_TRANSFER && context->quantity == DN_QUANTITY_CURRENT)
        context->quantity = DN_QUANTITY_DRAIN_CURRENT; /* whatever its columns are called */
    if (*type == DN_CYCLE_PULSES || (*type == DN_CYCLE_AUTO && dn_has_pulse_trains(context))) {
        *type = DN_CYCLE_PULSES;
        dn_measure_pulse_cycles(context);
        return;
    }
    if (*type == DN_CYCLE_RESISTIVE || *type == DN_CYCLE_FERROELECTRIC ||
        (*type == DN_CYCLE_AUTO && context->quantity != DN_QUANTITY_OTHER &&
         context->quantity != DN_QUANTITY_DRAIN_CURRENT))
        dn_rotate_single_periods(context);
    const dn_excursions excursions = dn_find_excursions(context, SWEEP_FRACTION);
    if (*type == DN_CYCLE_AUTO)
        *type = select_sweep_type(context, excursions);
    if (*type == DN_CYCLE_RESISTIVE)
        dn_measure_resistive_cycles(context, excursions);
    else if (*type == DN_CYCLE_FERROELECTRIC)
        dn_measure_ferroelectric_cycles(context, excursions);
    else
        dn_measure_transfer_cycles(context);
}

static void compute_statistics(dn_cycles *cycles) {
    double *values = DN_NEW(&cycles->arena, double, cycles->count);
    for (size_t f = 0; values && f < DN_FEATURE_COUNT; f++) {
        dn_moments moments = {0};
        for (size_t i = 0; i < cycles->count; i++) {
            double *value = &cycles->cycles[i].features[f];
            dn_moments_add(&moments, values[i] = *value = isfinite(*value) ? *value + 0 : NAN);
        }
        const double count = (double)moments.count;
        /* Both middle values, so that the median of an even count is their mean. */
        const double lower = dn_compute_quantile(values, cycles->count, 0.5 - 0.25 / (count + 1)),
                     upper = dn_compute_quantile(values, moments.count, 0.5 + 0.25 / (count + 1));
        cycles->statistics[f] = (dn_feature_statistics){
            feature_labels[f],
            moments.count,
            (lower + upper) / 2,
            count > 0 ? moments.mean : NAN,
            count > 1 ? sqrt(moments.squared_deviation_sum / (count - 1)) : NAN,
            count > 0 ? moments.minimum : NAN,
            count > 0 ? moments.maximum : NAN};
    }
}

static dn_status check_option(const char *field, double value, dn_error *err) {
    return value >= 0 && isfinite(value)
               ? DN_OK
               : dn_fail(err, DN_ERR_ARG, "options.%s must be above 0; got %g", field, value);
}

dn_status dn_measure_cycles(const dn_traces *traces, const dn_cycle_options *options,
                            dn_cycles *out, dn_error *err) {
    const dn_signals *signals = &traces->signals;
    *out = (dn_cycles){.options = options ? *options : (dn_cycle_options){0},
                       .x_label = signals->inputs[0],
                       .y_label = signals->outputs[0]};
    DN_TRY(check_option("read_voltage", out->options.read_voltage, err));
    DN_TRY(check_option("area", out->options.area, err));
    DN_TRY(check_option("thickness", out->options.thickness, err));
    if ((unsigned)out->options.type > DN_CYCLE_PULSES)
        return dn_fail(err, DN_ERR_ARG, "options.type=%d is not a dn_cycle_type",
                       out->options.type);
    if (traces->count == 0 || signals->input_count == 0 || signals->output_count == 0)
        return dn_fail(err, DN_ERR_ARG, "cycles need a trace with an input and an output");
    dn_cycle_context context = {signals, identify_output(signals), .result = out};
    dn_create_recordings(&context, traces);
    if (!out->arena.failed)
        measure_features(&context);
    compute_statistics(out);
    memcpy(out->statistics[DN_FEATURE_HYSTERESIS_WINDOW].label.unit, signals->inputs[0].unit,
           DN_UNIT_SIZE);
    return out->arena.failed ? dn_fail_out_of_memory(err) : DN_OK;
}

void dn_cycles_clear(dn_cycles *cycles) {
    dn_arena_free(&cycles->arena);
    *cycles = (dn_cycles){0};
}

static double *sort_feature(const dn_cycles *cycles, dn_feature feature, dn_arena *arena) {
    double *values = DN_NEW(arena, double, cycles->count);
    size_t count = 0;
    for (size_t i = 0; values && i < cycles->count; i++) {
        const double value = cycles->cycles[i].features[feature];
        if (!isnan(value))
            values[count++] = dn_is_feature_logarithmic(feature) ? log(value) : value;
    }
    if (values)
        dn_sort_numbers(values, count);
    return values;
}

dn_status dn_compute_feature_distance(const dn_cycles *reference, const dn_cycles *other,
                                      dn_feature feature, double *distance, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    const double *a = sort_feature(reference, feature, &arena),
                 *b = sort_feature(other, feature, &arena);
    const size_t a_count = reference->statistics[feature].count,
                 b_count = other->statistics[feature].count;
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    /* The integral of the difference between the quantile functions, in steps of 1 / (a b). */
    double integral = 0;
    for (size_t i = 0, j = 0, position = 0; i < a_count && j < b_count;) {
        const size_t a_end = (i + 1) * b_count, b_end = (j + 1) * a_count;
        const size_t end = a_end < b_end ? a_end : b_end;
        integral += fabs(a[i] - b[j]) * (double)(end - position);
        position = end;
        i += a_end == end;
        j += b_end == end;
    }
    dn_moments moments = {0};
    dn_moments_add_all(&moments, a, a_count);
    *distance = b_count > 0 && moments.maximum > moments.minimum
                    ? integral / (double)(a_count * b_count) / dn_get_standard_deviation(&moments)
                    : NAN;
    return DN_OK;
}

dn_status dn_cycles_write(const dn_cycles *cycles, const char *path, dn_error *err) {
    enum { INDEX_COUNT = 3, WIDTH = INDEX_COUNT + DN_FEATURE_COUNT };
    static const dn_label index_labels[INDEX_COUNT] = {
        {"cycle", ""}, {"trace", ""}, {"sample", ""}};
    DN_SCOPED_ARENA(arena);
    double *rows = DN_NEW(&arena, double, (cycles->count + 1) * WIDTH);
    if (!rows)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < cycles->count; i++) {
        double *row = rows + i * WIDTH;
        row[0] = (double)i + 1;
        row[1] = (double)cycles->cycles[i].trace_index + 1;
        row[2] = (double)cycles->cycles[i].sample_index + 1;
        memcpy(row + INDEX_COUNT, cycles->cycles[i].features, sizeof cycles->cycles->features);
    }
    dn_output_column columns[WIDTH];
    size_t column_count = 0;
    for (size_t i = 0; i < WIDTH; i++)
        if (i < INDEX_COUNT || cycles->statistics[i - INDEX_COUNT].count > 0)
            columns[column_count++] = (dn_output_column){
                i < INDEX_COUNT ? index_labels[i] : cycles->statistics[i - INDEX_COUNT].label,
                rows + i, .stride = WIDTH};
    return dn_write_columns(path, columns, column_count, cycles->count, err);
}
