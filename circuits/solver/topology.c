/* topology.c: validation of branch models, and random variation of branches. */
#include "circuits/solver/topology.h"

#include "dynode/error.h"

#include <math.h>
#include <string.h>

static dn_status validate_current_dependencies(const dn_model *model, const char *name,
                                               dn_error *err) {
    const dn_system *system = &model->system;
    DN_SCOPED_ARENA(scratch);
    bool *is_dependency = DN_NEW(&scratch, bool, system->graph.slot_count);
    if (!is_dependency)
        return dn_fail_out_of_memory(err);
    dn_mark_slots(is_dependency, dn_value_get_element(system->output, 0));
    dn_graph_mark_dependencies(&system->graph, is_dependency);
    if (dn_is_any_slot_marked(is_dependency, system->input_slope))
        return dn_fail(err, DN_ERR_DATA,
                       "%s: the current depends on dV/dt, but a branch must be resistive; fit it "
                       "with the state form and the conductance readout",
                       name);
    if (model->timing.tap_count > 1 || !dn_is_any_slot_marked(is_dependency, system->inputs))
        return dn_fail(
            err, DN_ERR_DATA,
            "%s: the current has no instantaneous dependence on the voltage, which nodal analysis "
            "requires; fit it with the state form and the conductance readout",
            name);
    return DN_OK;
}

dn_status dn_validate_branch_model(const dn_model *model, const char *name, dn_error *err) {
    const dn_signals *signals = &model->info.signals;
    if (model->info.terminals != DN_TWO_TERMINAL || signals->input_count != 1)
        return dn_fail(err, DN_ERR_DATA,
                       "%s: a branch must be a two-terminal device whose only input is its voltage",
                       name);
    const dn_label *output = &signals->outputs[0];
    if (*output->unit && strcmp(output->unit, "A") != 0)
        return dn_fail(err, DN_ERR_DATA,
                       "%s: the output %s is in %s, but a branch must output a current in A", name,
                       output->name, output->unit);
    return validate_current_dependencies(model, name, err);
}

void dn_topology_apply_variation(dn_topology *topology, double log_deviation, dn_random *random) {
    for (size_t i = 0; i < topology->branch_count; i++) {
        dn_network_branch *branch = &topology->branches[i];
        if (branch->device_index == DN_RESISTOR)
            continue;
        branch->gain *= exp(log_deviation * dn_random_draw_normal(random));
        branch->time_scale *= exp(log_deviation * dn_random_draw_normal(random));
    }
}
