/* system.c: evaluating a system on another tape. */
#include "solvers/system.h"

#include "dynode/util/memory.h"

dn_value dn_record_system_value(dn_graph *graph, const dn_system *system, dn_value result,
                                dn_system_point point) {
    const dn_binding bindings[] = {
        {dn_value_slice(system->state, 0, point.state.width), point.state},
        {dn_value_slice(system->inputs, 0, point.inputs.width), point.inputs},
        {dn_value_slice(system->input_slope, 0, point.input_slope.width), point.input_slope},
        {dn_value_slice(system->dropout_mask, 0, point.dropout_mask.width), point.dropout_mask},
    };
    dn_record_call(graph, &system->graph, bindings, DN_ARRAY_LENGTH(bindings), &result, 1);
    return result;
}

dn_value dn_record_state_clamp(dn_graph *graph, const dn_system *system, dn_value state) {
    if (system->lower_bound.width)
        state = dn_record_max(
            graph, state,
            dn_record_system_value(graph, system, system->lower_bound, (dn_system_point){0}));
    if (system->upper_bound.width)
        state = dn_record_min(
            graph, state,
            dn_record_system_value(graph, system, system->upper_bound, (dn_system_point){0}));
    return state;
}

bool dn_system_is_linear(const dn_system *system) {
    return system->stepper == DN_STEPPER_EXPONENTIAL &&
           !dn_graph_depends_on(&system->graph, system->steady_state, system->state) &&
           !dn_graph_depends_on(&system->graph, system->log_rate, system->state);
}

dn_system dn_system_copy(const dn_system *system) {
    dn_system copy = *system;
    copy.graph = dn_graph_copy(&system->graph);
    return copy;
}
