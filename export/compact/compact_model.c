/* compact_model.c: accessing a compact model. */
#include "export/compact/compact_model.h"

void dn_compact_model_free(dn_compact_model *c) {
    dn_graph_free(&c->graph);
    dn_arena_free(&c->arena);
}

void dn_compact_model_record(dn_graph *graph, const dn_compact_model *c, dn_compact_point point,
                             dn_value *results, size_t result_count) {
    const dn_binding bindings[] = {{c->inputs, point.inputs},
                                   {c->state, point.state},
                                   {c->drain_voltage, point.drain_voltage}};
    dn_record_call(graph, &c->graph, bindings, DN_ARRAY_LENGTH(bindings), results, result_count);
}

void dn_compact_model_get_sample(const dn_compact_model *c, size_t sample, double *inputs,
                                 double *state) {
    const size_t input_count = c->model->info.signals.input_count;
    for (int k = 0; k < c->inputs.width; k++)
        inputs[k] = c->trajectory.inputs[sample * input_count + k % input_count] /
                    c->input_scales[k % input_count];
    for (int i = 0; i < c->state.width; i++)
        state[i] =
            (c->trajectory.states[sample * c->state.width + i] - c->model->states[i].initial) /
            c->states[i].scale;
}

int dn_count_non_volatile_states(const dn_compact_model *c) {
    int count = 0;
    for (int i = 0; i < dn_count_device_states(c->model); i++)
        count += c->states[i].is_non_volatile;
    return count;
}

bool dn_has_non_volatile_state(const dn_compact_model *c) {
    return dn_count_non_volatile_states(c) > 0;
}

bool dn_has_volatile_state(const dn_compact_model *c) {
    return dn_count_non_volatile_states(c) < dn_count_device_states(c->model);
}
