/* voltage_monitor.c: accumulates and checks the voltages across fitted devices. */
#include "circuits/network/voltage_monitor.h"

#include "circuits/network/branch_model.h"
#include "dynode/error.h"
#include "dynode/quantity.h"

#include <math.h>
#include <string.h>

static const double MAX_DISPLACEMENT_FRACTION = 0.05;

static bool is_fitted(const dn_model *model) { return model->info.provenance.sample_count > 0; }

void dn_update_voltage_monitors(const dn_network *network, const dn_transient_solver *solver,
                                double elapsed_time, dn_voltage_monitor *monitors) {
    const dn_topology *topology = &network->topology;
    double sums[DN_MAX_BRANCH_DEVICES];
    memset(sums, 0, topology->device_count * sizeof *sums);
    for (size_t i = 0; i < topology->branch_count; i++) {
        int device = topology->branches[i].device_index;
        if (device == DN_RESISTOR || !is_fitted(topology->models[device]))
            continue;
        const double voltage =
            dn_transient_solver_read_probe(solver, (dn_network_probe){DN_BRANCH_VOLTAGE, i});
        monitors[device].minimum = fmin(monitors[device].minimum, voltage);
        monitors[device].maximum = fmax(monitors[device].maximum, voltage);
        sums[device] += fabs(voltage);
    }
    for (size_t i = 0; i < topology->device_count; i++) {
        monitors[i].total_variation +=
            monitors[i].duration + elapsed_time > 0 ? fabs(sums[i] - monitors[i].last_sum) : 0;
        monitors[i].max_sum = fmax(monitors[i].max_sum, monitors[i].last_sum = sums[i]);
        monitors[i].duration += elapsed_time;
    }
}

void dn_merge_voltage_monitor(dn_voltage_monitor *total, const dn_voltage_monitor *part) {
    total->minimum = fmin(total->minimum, part->minimum);
    total->maximum = fmax(total->maximum, part->maximum);
    total->max_sum = fmax(total->max_sum, part->max_sum);
    total->total_variation += part->total_variation;
    total->duration += part->duration;
}

/* Uses a sine with the same voltage range and the same total variation per second. */
static dn_status estimate_displacement_fraction(const dn_branch_device *device,
                                                const dn_voltage_monitor *monitor, double *fraction,
                                                dn_error *err) {
    const double voltage_variation =
        monitor->total_variation / monitor->max_sum * fmax(monitor->maximum, -monitor->minimum);
    const double frequency =
        voltage_variation / (2 * (monitor->maximum - monitor->minimum) * monitor->duration);
    return dn_compute_displacement_fraction(device, monitor->minimum, monitor->maximum, frequency,
                                            fraction, err);
}

dn_status dn_check_displacement_currents(const dn_network *network,
                                         const dn_voltage_monitor *monitors, dn_error *err) {
    for (size_t i = 0; i < network->topology.device_count; i++) {
        const dn_branch_device *device = &network->devices[i];
        double fraction;
        DN_TRY(estimate_displacement_fraction(device, &monitors[i], &fraction, err));
        if (fraction > fmax(MAX_DISPLACEMENT_FRACTION, dn_get_fitted_nrmse(device->model)))
            return dn_fail(err, DN_ERR_DATA,
                           "%s: at this slew rate its capacitance carries about %.0f %% of the "
                           "current, but a branch must be resistive; lower the source frequency, "
                           "or fit it with the state form and the conductance readout",
                           device->name, 100 * fraction);
    }
    return DN_OK;
}

static void warn_of_capacitance(const dn_branch_device *device, const dn_voltage_monitor *monitor,
                                const dn_logger *logger) {
    double fraction;
    if (device->capacitive_model &&
        estimate_displacement_fraction(device, monitor, &fraction, NULL) == DN_OK)
        dn_log_warning(logger,
                       "%s: the branches omit its capacitance, which at this slew rate adds an "
                       "error of about %.2g to the model's NRMSE of %.3g",
                       device->name, fraction, dn_get_fitted_nrmse(device->model));
}

static void warn_of_extrapolation(const dn_branch_device *device, const dn_voltage_monitor *monitor,
                                  const dn_logger *logger) {
    const dn_input_info *trained = &device->model->info.inputs[0];
    const dn_model *model = device->model;
    if (!is_fitted(model) ||
        (dn_model_is_input_in_range(model, 0, monitor->minimum, DN_DEFAULT_RANGE_MARGIN) &&
         dn_model_is_input_in_range(model, 0, monitor->maximum, DN_DEFAULT_RANGE_MARGIN)))
        return;
    dn_log_warning(logger,
                   "%s was trained from %s to %s, but its branch voltages range from %s to %s, so "
                   "the model extrapolates",
                   device->name, dn_format_quantity(trained->minimum, "V").text,
                   dn_format_quantity(trained->maximum, "V").text,
                   dn_format_quantity(monitor->minimum, "V").text,
                   dn_format_quantity(monitor->maximum, "V").text);
}

void dn_log_voltage_warnings(const dn_network *network, const dn_voltage_monitor *monitors,
                             const dn_logger *logger) {
    for (size_t i = 0; i < network->topology.device_count; i++) {
        warn_of_capacitance(&network->devices[i], &monitors[i], logger);
        warn_of_extrapolation(&network->devices[i], &monitors[i], logger);
    }
}
