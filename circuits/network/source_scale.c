/* source_scale.c: estimates the source scale from two operating points of the network. */
#include "circuits/network/source_scale.h"

#include "base/statistics.h"
#include "circuits/solver/transient.h"

#include <math.h>
#include <string.h>

static dn_source_scale get_device_scale(const dn_branch_device *device) {
    const dn_input_info *trained = &device->model->info.inputs[0];
    const dn_physics_definition *physics = device->configuration.definition;
    dn_source_scale scale = {.voltage = 1, .time_constant = device->model->time_unit};
    if (physics)
        scale = (dn_source_scale){.voltage = physics->inputs[0].typical_magnitude,
                                  .time_constant = physics->typical_time};
    if (isfinite(trained->maximum - trained->minimum))
        scale.voltage = trained->minimum < 0 && trained->maximum > 0
                            ? fmin(-trained->minimum, trained->maximum)
                            : fmax(fabs(trained->minimum), fabs(trained->maximum));
    return scale;
}

/* The ratio of the first device's time step, with the overrides of one branch, to that of its
 * model's defaults. */
static double compute_time_scale_ratio(const dn_network *network) {
    const dn_topology *topology = &network->topology;
    dn_physics_config config = network->devices[0].configuration;
    if (!config.definition)
        return 1;
    for (size_t i = 0; i < topology->override_count &&
                       topology->overrides[i].branch_index == topology->overrides[0].branch_index;
         i++)
        if (!topology->overrides[i].is_state &&
            topology->branches[topology->overrides[i].branch_index].device_index == 0)
            config.values[topology->overrides[i].index] = topology->overrides[i].value;
    const dn_physics_config defaults = dn_get_default_physics_config(config.definition);
    for (size_t i = 0; i < config.parameter_count;
         i++) /* voltage thresholds do not set the time scale */
        if (strcmp(dn_physics_config_get_parameter(&config, i)->unit, "V") == 0)
            config.values[i] = defaults.values[i];
    double ratio = dn_compute_physics_time_step(&config) / dn_compute_physics_time_step(&defaults);
    return isfinite(ratio) ? ratio : 1;
}

/* Adds each device branch's voltage, divided by the typical voltage of its device. */
static void add_relative_voltages(const dn_network *network, const dn_transient_solver *solver,
                                  dn_moments *relative_voltages) {
    for (size_t i = 0; i < network->topology.branch_count; i++) {
        int device = network->topology.branches[i].device_index;
        double voltage =
            dn_transient_solver_read_probe(solver, (dn_network_probe){DN_BRANCH_VOLTAGE, i});
        if (device != DN_RESISTOR)
            dn_moments_add(relative_voltages,
                           fabs(voltage) / get_device_scale(&network->devices[device]).voltage);
    }
}

dn_status dn_network_estimate_source_scale(const dn_network *network,
                                           const dn_progress_monitor *progress,
                                           dn_source_scale *scale, dn_error *err) {
    *scale = (dn_source_scale){1, 1, 1};
    if (network->topology.device_count == 0)
        return DN_OK;
    *scale = get_device_scale(network->devices);
    scale->mean_time_constant = scale->time_constant *= compute_time_scale_ratio(network);
    DN_SCOPED_ARENA(scratch);
    const dn_network_solver_options solver_options = {.thread_count = 1};
    dn_transient_solver *solver;
    dn_moments relative_voltages = {0};
    double *voltages = DN_NEW(&scratch, double, network->topology.terminal_count);
    DN_TRY(dn_transient_solver_create(&network->topology, &solver_options, &scratch, &solver, err));
    if (progress)
        dn_transient_solver_set_monitor(solver, *progress, 0);
    for (int sign = 1; sign >= -1; sign -= 2) {
        double voltage = scale->voltage;
        for (size_t i = 0; i < network->topology.terminal_count; i++)
            if (network->terminals[i].specification)
                voltages[i] = voltage *= sign;
        DN_TRY((sign > 0 ? dn_transient_solver_start
                         : dn_transient_solver_set_voltages)(solver, voltages, err));
        add_relative_voltages(network, solver, &relative_voltages);
    }
    if (!(relative_voltages.maximum > 1e-6))
        return DN_OK;
    scale->voltage *= 0.9 / relative_voltages.maximum;
    /* The whole source voltage can end up across one branch, and a neural model can diverge outside
     * its trained range. */
    for (size_t i = 0; i < network->topology.device_count; i++)
        if (!network->devices[i].configuration.definition)
            scale->voltage = fmin(scale->voltage, get_device_scale(&network->devices[i]).voltage);
    /* A relaxation time is independent of the voltage, but a drift rate is proportional to it. */
    if (network->devices[0].model->system.stepper != DN_STEPPER_EXPONENTIAL)
        scale->mean_time_constant *= relative_voltages.maximum / relative_voltages.mean;
    return DN_OK;
}
