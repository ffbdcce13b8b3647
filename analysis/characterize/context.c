/* context.c: applying stimuli to the model, and building the measurement tables. */
#include "analysis/characterize/context.h"

#include "base/c_locale.h"
#include "dynode/error.h"
#include "dynode/util/text.h"

#include <math.h>
#include <string.h>

static void warn_once(void *opaque, const char *message) {
    dn_characterization_context *context = opaque;
    if (!context->has_warned)
        dn_log_warning(&context->options.logger, "%s", message);
    context->has_warned = true;
}

dn_status dn_apply_input_levels(dn_characterization_context *context, const dn_input_level *levels,
                                size_t count, double *outputs, dn_error *err) {
    DN_SCOPED_TRACES(stimulus);
    DN_SCOPED_TRACES(response);
    dn_trace *trace;
    DN_TRY(dn_append_idle_trace(context->model, 2 * count, &stimulus, &trace, err));
    /* Each level is sampled twice, so that its edge has zero duration and the input slope is 0. */
    for (size_t k = 0; k < trace->length; k++) {
        trace->time[k] = levels[k / 2].time;
        trace->inputs[0][k] = levels[k / 2 - (k > 0 && k % 2 == 0)].value;
    }
    const dn_solve_options options = {.simulation.input_interpolation = DN_INTERPOLATION_HOLD,
                                      .logger = {warn_once, context}};
    DN_TRY(dn_solve_model(context->model, &stimulus, &options, &response, err));
    for (size_t k = 0; k < count; k++)
        outputs[k] = response.traces->outputs[0][2 * k + 1];
    return DN_OK;
}

dn_status dn_apply_input_waveform(dn_characterization_context *context, const char *description,
                                  double step, dn_traces *out, dn_error *err) {
    DN_SCOPED_C_LOCALE;
    DN_SCOPED_TRACES(stimulus);
    dn_waveform *waveforms[DN_MAX_SIGNALS] = {0};
    stimulus.signals = context->model->info.signals;
    stimulus.signals.output_count = 0;
    dn_status status = dn_waveform_create(description, 0, 0, &waveforms[0], err);
    for (size_t i = 1; i < stimulus.signals.input_count && status == DN_OK; i++) {
        char constant[DN_TEXT_SIZE] = "";
        dn_append(constant, "", "constant:%.17g", dn_get_idle_level(context->model, i));
        status = dn_waveform_create(constant, dn_waveform_get_info(waveforms[0])->duration, 0,
                                    &waveforms[i], err);
    }
    const dn_solve_options options = {.waveforms = (const dn_waveform *const *)waveforms,
                                      .logger = {warn_once, context}};
    if (status == DN_OK)
        status = dn_sample_waveforms(options.waveforms, step, &stimulus, err);
    if (status == DN_OK)
        status = dn_solve_model(context->model, &stimulus, &options, out, err);
    for (size_t i = 0; i < stimulus.signals.input_count; i++)
        dn_waveform_destroy(waveforms[i]);
    return status;
}

dn_measurement_table *dn_create_measurement_table(dn_characterization_context *context,
                                                  dn_measurement_type type, const dn_label *columns,
                                                  size_t row_capacity) {
    static const char *const names[DN_MEASUREMENT_COUNT] = {
        "loops",         "hysteresis", "harmonics", "steady_state",
        "paired_pulses", "trains",     "decay",     "retention"};
    dn_measurement_table *table = &context->result->tables[type];
    for (table->name = names[type]; *columns[table->column_count].name; table->column_count++)
        table->columns[table->column_count] = columns[table->column_count];
    table->values = dn_allocate_zeroed(row_capacity * table->column_count, sizeof(double));
    context->failed |= !table->values;
    return table;
}

void dn_measurement_table_add_row(dn_measurement_table *table, const double *values) {
    memcpy(table->values + table->row_count++ * table->column_count, values,
           table->column_count * sizeof(double));
}

dn_label dn_make_measurement_label(const char *name, const dn_label *unit, const dn_label *factor) {
    dn_label label = {0};
    dn_append(label.name, "", "%s", name);
    if (*unit->unit && (!factor || *factor->unit))
        dn_append(label.unit, "", "%s%s%s", unit->unit, factor ? " " : "",
                  factor ? factor->unit : "");
    return label;
}

void dn_scale_pulse_times(const dn_characterization_context *context, const double *factors,
                          size_t count, double *times) {
    const dn_model_info *info = &context->model->info;
    const double time_constant = context->options.time_constant,
                 shortest = info->provenance.sample_count > 0 ? info->min_sample_interval : 0;
    const double longest = fmax(factors[count - 1] * time_constant, (double)count * shortest);
    for (size_t i = 0; i < count; i++)
        times[i] = factors[0] * time_constant >= shortest
                       ? factors[i] * time_constant
                       : shortest * pow(longest / shortest, (double)i / (double)(count - 1));
}
