/* reader.c: evaluating a model's output map at fixed read levels along a simulation. */
#include "analysis/summary/reader.h"

#include <math.h>

static bool has_charge(const dn_model *model) {
    return model->charge.width > 0 && model->conduction.width > 0;
}

dn_status dn_memory_reader_init(dn_memory_reader *reader, const dn_model *model, dn_error *err) {
    *reader = (dn_memory_reader){.model = model};
    const dn_input_info range = dn_get_probe_range(model, 0);
    const double rest = dn_get_idle_level(model, 0),
                 amplitude = range.maximum >= -range.minimum ? range.maximum : range.minimum;
    /* A two-terminal device carries no current at 0 V. */
    const double levels[DN_READ_COUNT] = {dn_has_current_output(model) && rest == 0 ? amplitude / 10
                                                                                    : rest,
                                          range.minimum, range.maximum, rest};
    for (size_t read = 0; read < DN_READ_COUNT; read++)
        for (size_t i = 0; i < model->info.signals.input_count; i++)
            reader->inputs[read][i] = ((i ? dn_get_idle_level(model, i) : levels[read]) -
                                       model->input_scalings[i].offset) /
                                      model->input_scalings[i].scale;
    if (model->timing.tap_count > 1)
        return DN_OK;
    reader->results[0] = has_charge(model) ? model->conduction : model->system.output;
    reader->results[1] = model->charge;
    const dn_requested_outputs requested = {reader->results,
                                            .forward_count = has_charge(model) ? 2 : 1};
    DN_TRY(dn_executor_init(&reader->executor, &model->system.graph, &requested,
                            &(dn_executor_options){DN_F64, .lane_count = 1}, &reader->arena, err));
    dn_executor_set_parameters(&reader->executor, model->params);
    return DN_OK;
}

static void read_state(void *context, const double *state) {
    static const double slope[DN_MAX_SIGNALS] = {0};
    dn_memory_reader *reader = context;
    const dn_model *model = reader->model;
    const dn_scaling scaling = model->output_scalings[0];
    for (size_t read = 0; read < (has_charge(model) ? DN_READ_COUNT : DN_READ_CHARGE); read++) {
        double values[DN_MAX_SIGNALS];
        dn_executor_set_lane(&reader->executor, model->system.state, 0, state);
        dn_executor_set_lane(&reader->executor, model->system.inputs, 0, reader->inputs[read]);
        dn_executor_set_lane(&reader->executor, model->system.input_slope, 0, slope);
        dn_executor_run(&reader->executor, DN_SECTION_FORWARD);
        dn_executor_get_lane(&reader->executor, reader->results[read == DN_READ_CHARGE], 0, values);
        reader->next_reads[read] = read == DN_READ_CHARGE
                                       ? scaling.scale * values[0] * model->time_unit /
                                             (dn_get_probe_periods(model).typical / 4)
                                       : scaling.offset + scaling.scale * values[0];
    }
    reader->next_reads += DN_READ_COUNT;
}

dn_status dn_simulate_with_reads(dn_memory_reader *reader, const dn_traces *stimulus,
                                 dn_traces *response, const double **reads, dn_error *err) {
    const bool has_delays = reader->model->timing.tap_count > 1;
    size_t sample_count = 0;
    for (size_t t = 0; t < stimulus->count; t++)
        sample_count += stimulus->traces[t].length;
    *reads = reader->next_reads = DN_NEW(&reader->arena, double, sample_count *DN_READ_COUNT);
    if (!*reads)
        return dn_fail_out_of_memory(err);
    const dn_solve_options options = {{.input_interpolation = DN_INTERPOLATION_LINEAR,
                                       .state_observer = has_delays ? NULL : read_state,
                                       .observer_context = reader}};
    DN_TRY(dn_solve_model(reader->model, stimulus, &options, response, err));
    for (size_t t = 0; has_delays && t < response->count; t++)
        for (size_t k = 0; k < response->traces[t].length; k++, reader->next_reads += DN_READ_COUNT)
            reader->next_reads[DN_READ_SMALL_SIGNAL] = response->traces[t].outputs[0][k];
    return DN_OK;
}
