/* characterize.c: selecting the ranges of a characterisation, and running its measurements. */
#include "analysis/characterize/context.h"
#include "analysis/triangle_sweep.h"
#include "datasets/rounding.h"
#include "datasets/stimulus_timing.h"
#include "datasets/table_write.h"
#include "dynode/error.h"
#include "dynode/util/text.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_FREQUENCY_COUNT = 7, DEFAULT_WIDTH_COUNT = 6, MAX_LIST_LENGTH = 200 };

/* The 63 % rise time, to one digit, of the larger step response to an end of the input range. */
static dn_status find_time_constant(dn_characterization_context *context, dn_error *err) {
    enum { TIME_COUNT = 160 };
    const dn_model_info *info = &context->model->info;
    const bool is_fitted = info->provenance.sample_count > 0;
    const double default_time = is_fitted ? 10 * info->min_sample_interval
                                          : dn_get_probe_periods(context->model).typical / 4;
    const double first_time = is_fitted ? info->min_sample_interval : 1e-9 * default_time;
    const double last_time = is_fitted ? fmin((double)info->provenance.sample_count, 3000) *
                                             fmin(info->max_sample_interval, 1e3 * first_time)
                                       : 1e7 * default_time;
    double max_change = 0, outputs[TIME_COUNT];
    context->options.time_constant = default_time; /* for a model without memory */
    for (int end = 0; end < 2 && info->state_count > 0; end++) {
        dn_input_level levels[TIME_COUNT];
        for (int k = 0; k < TIME_COUNT; k++)
            levels[k] = (dn_input_level){
                k ? first_time * pow(last_time / first_time, (k - 1.0) / (TIME_COUNT - 2)) : 0,
                end ? context->options.min_input : context->options.max_input};
        DN_TRY(dn_apply_input_levels(context, levels, TIME_COUNT, outputs, err));
        double change = 0;
        for (int k = 0; k < TIME_COUNT; k++)
            change = fmax(change, fabs(outputs[k] - outputs[0]));
        int k = 1;
        while (fabs(outputs[k] - outputs[0]) < -expm1(-1) * change)
            k++;
        if (change > fmax(1.01 * max_change, 1e-9 * fabs(outputs[0]))) {
            context->options.time_constant = dn_round_to_one_digit(levels[k].time);
            max_change = change;
        }
    }
    return DN_OK;
}

static dn_status select_input_range(dn_characterization_context *context, dn_error *err) {
    dn_characterize_options *o = &context->options;
    const dn_input_info *trained = &context->model->info.inputs[0];
    if (o->min_input == o->max_input) {
        o->min_input = dn_get_probe_range(context->model, 0).minimum;
        o->max_input = dn_get_probe_range(context->model, 0).maximum;
    }
    if (!(o->min_input < o->max_input && isfinite(o->max_input - o->min_input)))
        return dn_fail(err, DN_ERR_ARG,
                       "the input range requires finite min_input < max_input; got [%g, %g]",
                       o->min_input, o->max_input);
    if (!dn_model_is_input_in_range(context->model, 0, o->min_input, DN_DEFAULT_RANGE_MARGIN) ||
        !dn_model_is_input_in_range(context->model, 0, o->max_input, DN_DEFAULT_RANGE_MARGIN))
        dn_log_warning(&o->logger,
                       "the input range [%g, %g] exceeds the trained range [%g, %g], so the model "
                       "extrapolates",
                       o->min_input, o->max_input, trained->minimum, trained->maximum);
    return DN_OK;
}

static dn_status check_list(const char *field_name, const double *values, size_t count,
                            dn_error *err) {
    if (count > MAX_LIST_LENGTH)
        return dn_fail(err, DN_ERR_ARG, "options.%s has %zu values; the maximum is %d", field_name,
                       count, MAX_LIST_LENGTH);
    for (size_t i = 0; i < count; i++)
        if (!(values[i] > 0))
            return dn_fail(err, DN_ERR_ARG, "options.%s must be above 0; got %g", field_name,
                           values[i]);
    return DN_OK;
}

/* Two a decade: those of the training data, or else around the time constant. Returns the count. */
static size_t select_frequencies(const dn_characterization_context *context,
                                 bool uses_trained_speeds,
                                 double frequencies[DEFAULT_FREQUENCY_COUNT]) {
    static const double factors[DEFAULT_FREQUENCY_COUNT] = {0.01, 0.03, 0.1, 0.3, 1, 3, 10};
    const dn_probe_periods periods = dn_get_probe_periods(context->model);
    const double ratio = periods.longest / periods.shortest;
    const size_t count = uses_trained_speeds
                             ? (size_t)fmin(1 + round(2 * log10(ratio)), DEFAULT_FREQUENCY_COUNT)
                             : DEFAULT_FREQUENCY_COUNT;
    for (size_t i = 0; i < count; i++)
        frequencies[i] = !uses_trained_speeds ? factors[i] / context->options.time_constant
                         : count == 1
                             ? 1 / periods.typical
                             : pow(ratio, (double)i / (double)(count - 1)) / periods.longest;
    return count;
}

static dn_status measure_cycles(dn_characterization_context *context, dn_error *err) {
    DN_SCOPED_TRACES(stimulus);
    DN_SCOPED_TRACES(response);
    const dn_characterize_options *o = &context->options;

    DN_TRY(dn_append_triangle_sweep(context->model, (dn_input_info){o->min_input, o->max_input},
                                    dn_get_sweep_period(context->model), &stimulus, err));
    DN_TRY(dn_solve_model(context->model, &stimulus, NULL, &response, err));
    return dn_measure_simulated_cycles(context->model, &response, &o->cycles,
                                       &context->result->cycles, err);
}

dn_status dn_characterize_model(const dn_model *model, const dn_characterize_options *options,
                                dn_characteristics *out, dn_error *err) {
    static const double relative_widths[DEFAULT_WIDTH_COUNT] = {0.02, 0.05, 0.1, 0.2, 0.5, 1};
    *out = (dn_characteristics){0};
    dn_characterization_context context = {.model = model,
                                           .result = out,
                                           .input = model->info.signals.inputs[0],
                                           .output = model->info.signals.outputs[0]};
    dn_characterize_options *o = &context.options;
    if (options)
        *o = *options;
    DN_TRY(check_list("frequencies", o->frequencies, o->frequency_count, err));
    DN_TRY(check_list("pulse_widths", o->pulse_widths, o->pulse_width_count, err));
    DN_TRY(select_input_range(&context, err));
    const bool uses_trained_speeds =
        model->info.provenance.sample_count > 0 && !(o->time_constant > 0);
    if (!(o->time_constant > 0))
        DN_TRY(find_time_constant(&context, err));
    double frequencies[DEFAULT_FREQUENCY_COUNT], widths[DEFAULT_WIDTH_COUNT];
    const size_t frequency_count = select_frequencies(&context, uses_trained_speeds, frequencies);
    dn_scale_pulse_times(&context, relative_widths, DEFAULT_WIDTH_COUNT, widths);
    o->frequencies = o->frequency_count ? o->frequencies : frequencies;
    o->frequency_count = o->frequency_count ? o->frequency_count : frequency_count;
    o->pulse_widths = o->pulse_width_count ? o->pulse_widths : widths;
    o->pulse_width_count = o->pulse_width_count ? o->pulse_width_count : DEFAULT_WIDTH_COUNT;
    *out = (dn_characteristics){
        o->min_input, o->max_input, o->time_constant,
        .rest_level = dn_get_rest_level(&(dn_input_info){o->min_input, o->max_input})};
    DN_TRY(dn_compute_physical_summary(model, &out->summary, err));
    DN_TRY(measure_cycles(&context, err));
    DN_TRY(dn_measure_loops(&context, err));
    DN_TRY(dn_measure_steady_state(&context, err));
    DN_TRY(dn_measure_paired_pulses(&context, err));
    return dn_measure_pulse_trains(&context, err);
}

void dn_characteristics_clear(dn_characteristics *characteristics) {
    for (size_t i = 0; i < DN_MEASUREMENT_COUNT; i++)
        free(characteristics->tables[i].values);
    dn_cycles_clear(&characteristics->cycles);
    *characteristics = (dn_characteristics){0};
}

dn_status dn_measurement_table_write(const dn_measurement_table *table, const char *path,
                                     dn_error *err) {
    dn_output_column columns[DN_MAX_MEASUREMENT_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++)
        columns[i] =
            (dn_output_column){table->columns[i], table->values + i, .stride = table->column_count};
    return dn_write_columns(path, columns, table->column_count, table->row_count, err);
}
