/* model.c: creating, copying, querying and destroying models. */
#include "model/model.h"

#include "dynode/util/text.h"

#include "autodiff/reverse.h"
#include "datasets/terminals.h"

#include <math.h>
#include <stdio.h>

dn_model *dn_model_create(const char *structure_name, const dn_signals *signals) {
    dn_model *model = calloc(1, sizeof *model);
    if (!model)
        return NULL;
    dn_model_info *info = &model->info;
    snprintf(info->structure_name, sizeof info->structure_name, "%s", structure_name);
    info->signals = *signals;
    info->input_interpolation = DN_INTERPOLATION_LINEAR;
    info->scores = (dn_scores){NAN, NAN, NAN, NAN, NAN};
    info->max_sample_interval = INFINITY;
    model->time_unit = 1;
    model->timing =
        (dn_timing){.tap_count = 1, .tap_stride = 1, .grid_interval = 1, .substep_count = 1};
    model->timing.min_step = model->timing.max_step = INFINITY;
    for (size_t i = 0; i < DN_MAX_SIGNALS; i++) {
        model->input_scalings[i].scale = model->output_scalings[i].scale = 1;
        info->inputs[i] = (dn_input_info){-INFINITY, INFINITY, INFINITY};
        info->outputs[i] = (dn_output_info){.minimum = -INFINITY, .maximum = INFINITY};
    }
    return model;
}

void dn_model_declare_inputs(dn_model *model, int state_count) {
    dn_system *system = &model->system;
    int inputs = (int)model->info.signals.input_count;
    system->state = dn_record_input(&system->graph, state_count);
    system->inputs = dn_record_input(&system->graph, inputs * model->timing.tap_count);
    system->input_slope = dn_record_input(&system->graph, inputs);
}

dn_status dn_model_allocate_arrays(dn_model *model, dn_error *err) {
    dn_model_info *info = &model->info;
    info->state_count = model->system.state.width;
    info->parameter_count = model->system.graph.parameter_count;
    model->params = DN_NEW(&model->arena, double, info->parameter_count);
    model->states = DN_NEW(&model->arena, dn_state_info, info->state_count);
    if (model->arena.failed || model->system.graph.failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < info->state_count; i++)
        model->states[i] = (dn_state_info){.minimum = -INFINITY, .maximum = INFINITY};
    return DN_OK;
}

dn_value dn_record_charge_current(dn_model *model, int state_count) {
    dn_system *system = &model->system;
    dn_graph *g = &system->graph;
    dn_value gradients[] = {dn_value_slice(system->state, 0, state_count), system->inputs};
    dn_record_reverse_sweep(g, model->charge, dn_record_constant(g, 1), gradients,
                            DN_ARRAY_LENGTH(gradients), NULL);
    const dn_value derivative_terms =
        dn_record_mul(g, dn_record_concat_pair(g, gradients[0], gradients[1]),
                      dn_record_concat_pair(g, dn_value_slice(system->derivative, 0, state_count),
                                            system->input_slope));
    return dn_record_add(g, dn_record_sum(g, derivative_terms), model->conduction);
}

dn_status dn_model_copy(const dn_model *model, dn_model **out, dn_error *err) {
    *out = NULL;
    DN_SCOPED_MODEL copy = malloc(sizeof *copy);
    if (!copy)
        return dn_fail_out_of_memory(err);
    const dn_model_info *info = &model->info;
    *copy = *model;
    copy->next_member = NULL;
    copy->arena = (dn_arena){0};
    copy->system = dn_system_copy(&model->system);
    dn_arena *arena = &copy->arena;
    copy->params = dn_arena_copy(arena, model->params, info->parameter_count, sizeof(double));
    copy->states = dn_arena_copy(arena, model->states, info->state_count, sizeof(dn_state_info));
    if (info->parameters)
        copy->info.parameters =
            dn_arena_copy(arena, info->parameters, info->parameter_count, sizeof(dn_parameter));
    dn_copy_uncertainty_draws(&copy->uncertainty, arena);
    if (model->variation.devices.loadings)
        copy->variation.devices.loadings =
            dn_arena_copy(arena, model->variation.devices.loadings,
                          info->parameter_count * DN_DEVICE_LATENT_COUNT, sizeof(double));
    if (model->equation_text)
        copy->equation_text = dn_arena_format(arena, "%s", model->equation_text);
    if (arena->failed || copy->system.graph.failed)
        return dn_fail_out_of_memory(err);
    *out = dn_model_move(&copy);
    return DN_OK;
}

dn_status dn_model_check_duration(const dn_model *model, const dn_trace *trace, double time_scale,
                                  dn_error *err) {
    const double max_step_count = 2e9, step = model->timing.max_step * time_scale;
    const double duration = trace->time ? trace->time[trace->length - 1] - trace->time[0] : 0;
    if (duration / step > max_step_count)
        return dn_fail(
            err, DN_ERR_DATA,
            "%s: lasts %g s, which is %.2g steps of this model's %g s; the limit is %.0e. "
            "Check the unit of time",
            trace->source, duration, duration / step, step, max_step_count);
    return DN_OK;
}

dn_status dn_model_check_traces(const dn_model *model, const dn_traces *traces, bool with_outputs,
                                dn_error *err) {
    const dn_signals *expected = &model->info.signals, *actual = &traces->signals;
    if (traces->count == 0)
        return dn_fail(err, DN_ERR_ARG, "the set of traces is empty");
    const char *source = traces->traces[0].source;
    if (actual->input_count != expected->input_count)
        return dn_fail(err, DN_ERR_DATA, "%s: has %zu inputs, but the model takes %zu", source,
                       actual->input_count, expected->input_count);
    if (with_outputs && actual->output_count != expected->output_count)
        return dn_fail(err, DN_ERR_DATA, "%s: has %zu measured outputs, but the model gives %zu",
                       source, actual->output_count, expected->output_count);
    for (size_t i = 0; i < traces->count; i++)
        if (!traces->traces[i].time && !traces->traces[i].pulse_widths &&
            model->info.state_count > 0 && !model->info.is_speed_assumed)
            return dn_fail(
                err, DN_ERR_DATA,
                "%s: has no time axis, which a model with states requires; set options.dt",
                traces->traces[i].source);
    return DN_OK;
}

const dn_model_info *dn_model_describe(const dn_model *model) { return &model->info; }

double dn_model_get_initial_state(const dn_model *model, size_t state_index) {
    return model->states[state_index].initial;
}

static bool is_in_range(double value, double minimum, double maximum, double margin_fraction) {
    const double margin =
        margin_fraction * (maximum - minimum) + 1e-9 * fmax(fabs(minimum), fabs(maximum));
    return !(value < minimum - margin || value > maximum + margin);
}

bool dn_model_is_input_in_range(const dn_model *model, size_t input_index, double value,
                                double margin_fraction) {
    const dn_input_info *input = &model->info.inputs[input_index];
    return is_in_range(value, input->minimum, input->maximum, margin_fraction);
}

bool dn_model_is_state_in_range(const dn_model *model, size_t state_index, double value,
                                double margin_fraction) {
    const dn_state_info *state = &model->states[state_index];
    return is_in_range(value, state->minimum, state->maximum, margin_fraction);
}

bool dn_model_has_fixed_drain_bias(const dn_model *model) {
    const dn_signals *signals = &model->info.signals;
    return model->info.terminals == DN_TRANSISTOR &&
           (signals->input_count < 2 || !dn_is_drain_voltage(&signals->inputs[1]));
}

const dn_model *dn_model_get_next_member(const dn_model *model) { return model->next_member; }

void dn_model_destroy(dn_model *model) {
    while (model) {
        dn_model *next = model->next_member;
        dn_graph_free(&model->system.graph);
        dn_arena_free(&model->arena);
        free(model);
        model = next;
    }
}
