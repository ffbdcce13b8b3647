/* voltage_monitor.h: detects branch voltages and slew rates at which a model is not valid. */
#ifndef DN_CIRCUITS_NETWORK_VOLTAGE_MONITOR_H
#define DN_CIRCUITS_NETWORK_VOLTAGE_MONITOR_H

#include "circuits/network/network.h"
#include "circuits/solver/transient.h"

/* Statistics of the branch voltages of one device. Start from a zeroed struct. */
typedef struct {
    double minimum, maximum;
    /* Of the sum of their magnitudes, from which the slew rate is estimated. */
    double last_sum, max_sum, total_variation;
    double duration;
} dn_voltage_monitor;

/* Updates `monitors` [in, out, device]. `elapsed_time` is the simulated time since the last call.
 */
void dn_update_voltage_monitors(const dn_network *network, const dn_transient_solver *solver,
                                double elapsed_time, dn_voltage_monitor *monitors);
void dn_merge_voltage_monitor(dn_voltage_monitor *total, const dn_voltage_monitor *part);
/* Fails if an omitted displacement current exceeds both 5 % and the model's NRMSE. */
dn_status dn_check_displacement_currents(const dn_network *network,
                                         const dn_voltage_monitor *monitors, dn_error *err);
/* Warns of each omitted capacitance, and of voltages outside a trained range. */
void dn_log_voltage_warnings(const dn_network *network, const dn_voltage_monitor *monitors,
                             const dn_logger *logger);

#endif
